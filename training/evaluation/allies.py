"""Team-mates: a policy plays the first `learners` units of its team, and an ally plays the others."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, whole_number
from fogline.training.evaluation.entrant import Entrant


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
    """An entrant for each that is not one yet. Different allies of one name are numbered, to tell their games apart."""
    entrants: list[Entrant] = []
    namesakes: Counter[str] = Counter()
    for ally in allies:
        entrant = ally if isinstance(ally, Entrant) else Entrant(ally, seed)
        if repeated := next((each for each in entrants if _same_policy(each.spec, entrant.spec)), None):
            entrant = repeated
        else:
            namesakes[entrant.name] += 1
            if namesakes[entrant.name] > 1:
                entrant.name += f" #{namesakes[entrant.name]}"
        entrants.append(entrant)
    return tuple(entrants)


def _same_policy(first: Any, second: Any) -> bool:
    return first is second or (isinstance(first, str | os.PathLike) and first == second)
