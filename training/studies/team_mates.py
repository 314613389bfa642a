"""The allies beside which a study judges all its runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fogline.envs.support.errors import InputError, whole_number
from fogline.training.evaluation.allies import enter_allies, listed_allies
from fogline.training.identity.digests import policy_digest
from fogline.training.identity.fingerprint import fingerprint

_NO_ALLY = "self"


@dataclass(frozen=True)
class TeamMates:
    """A run plays the first `learners` units of its team, and one of `allies` the others. Without allies, all."""

    allies: tuple[Any, ...] = ()  # what each is made from
    learners: int | None = None

    def names(self) -> list[str]:
        return [ally.name for ally in enter_allies(self.allies, seed=0)]


def judged_team_mates(trained: Sequence[TeamMates], beside: Any, learners: int | None) -> TeamMates:
    """What the user named; and in place of a None, what all the methods were `trained` with."""
    if beside is None:
        if len({_identity(each.allies) for each in trained}) > 1:
            raise InputError(
                "the methods train with different allies, but all are judged beside the same: name those with "
                f'beside=, or let each run play its whole team with beside="{_NO_ALLY}"'
            )
        allies = trained[0].allies
    else:
        allies = () if isinstance(beside, str) and beside.lower() == _NO_ALLY else listed_allies(beside)
    if not allies:
        if learners is not None:
            raise InputError("beside_learners needs allies to play the rest of the team: name them with beside=")
        return TeamMates()
    if learners is not None:
        return TeamMates(allies, whole_number("beside_learners", learners, 1))
    counts = {each.learners or 1 for each in trained if each.allies}
    if len(counts) > 1:
        raise InputError(
            "the methods train with different numbers of learners, but all are judged with the same: "
            "name it with beside_learners="
        )
    return TeamMates(allies, min(counts, default=1))


def policies_digest(specs: Iterable[Any]) -> str | None:
    """None if that of any one can't be told."""
    digests = list(map(policy_digest, specs))
    return None if None in digests else fingerprint(digests)


def _identity(allies: Sequence[Any]) -> object:
    return policies_digest(allies) or tuple(map(id, allies))
