"""Team-mates: a policy plays the first `learners` units of its team, and an ally plays the others."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, whole_number
from fogline.training.evaluation.entrant import Entrant
from fogline.training.identity.namesakes import numbered


def checked_learners(scenario: Scenario, teams: Iterable[int], has_allies: bool, learners: int | None) -> int | None:
    """How many units a policy plays in each of `teams`, which are Team IDs. None, without allies, stands for all."""
    if learners is None and not has_allies:
        return None
    count = 1 if learners is None else whole_number("learners", learners, 1)
    for team in (scenario.teams[index] for index in teams):
        size = f"team {team.name} of {scenario.name} has {team.size} unit{'s' * (team.size > 1)}"
        if has_allies and count >= team.size:
            raise InputError(f"learners={count} leaves no unit to an ally: {size}")
        if not has_allies and count > team.size:
            raise InputError(f"learners={count} is too many: {size}")
        if not has_allies and count < team.size:
            raise InputError(f"learners={count} needs allies to play the rest of the team: {size}")
    return count if has_allies else None


def listed_allies(allies: Any) -> tuple[Any, ...]:
    """What a user gave as `allies`: None, one policy, or a list of them."""
    if allies is None:
        return ()
    if not isinstance(allies, list | tuple):
        return (allies,)
    if not allies:
        raise InputError("the list of allies is empty: name one or more, or leave it out")
    return tuple(allies)


def enter_allies(allies: Sequence[Any], seed: int) -> tuple[Entrant, ...]:
    """An entrant for each. Different allies of one name are numbered, to tell their games apart."""
    entrants = tuple(Entrant(ally, seed) for ally in allies)
    policies = [each.spec if isinstance(each.spec, str | os.PathLike) else id(each.spec) for each in entrants]
    for entrant, name in zip(entrants, numbered([each.name for each in entrants], policies), strict=True):
        entrant.name = name
    return entrants
