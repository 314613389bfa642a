"""Each mode's numbers. Its rules are in `engine/numpy/modes` and `engine/numba/modes`."""

from enum import IntEnum
from typing import NamedTuple

from fogline.envs.scenario import Scenario

MODES = ("elimination", "control", "raid")
ELIMINATION, CONTROL, RAID, MODDED = range(len(MODES) + 1)  # In the last, a mod sets the goals and the score.
WORK_DONE, EXTRACTED = 1, 2  # A team's score in a raid.
FULL_PROGRESS = 100  # of a goal


class GoalKind(IntEnum):
    """What there is to do at a goal. It is the `kind` of `state.goals`, and of a mod's `world.goals`."""

    LANDMARK = 0
    """Nothing. It only helps to find the way."""
    STAND = 1
    """Stand there."""
    WORK = 2
    """Work there, with the action `INTERACT`. A mod sees who did in `world.units.worked`."""
    CARRY = 3
    """Bring a unit that is `carrying` there."""


LANDMARK, TO_STAND, TO_WORK, TO_CARRY = range(len(GoalKind))  # for compiled code


class Stakes(NamedTuple):
    score_limit: int = EXTRACTED  # the score that wins
    full_lead: int = 1  # the `objective_lead` at which the objective reward has paid its whole weight
    nearest_first: bool = False  # A session's objective slots are sorted by the way there.
    secret_sites: bool = False  # Each team is sent to a site.


def mode_of(scenario: Scenario) -> int:
    return MODDED if scenario.mode_mod else MODES.index(scenario.mode)


def stakes_of(scenario: Scenario) -> Stakes:
    goal = scenario.objective
    return {
        ELIMINATION: Stakes(goal.score, full_lead=goal.score) if scenario.respawn or scenario.mods else Stakes(),
        CONTROL: Stakes(goal.score, full_lead=goal.score, nearest_first=True),
        RAID: Stakes(full_lead=2 * goal.work * goal.extract, secret_sites=True),
        MODDED: Stakes(goal.score, full_lead=goal.score * FULL_PROGRESS, nearest_first=True),
    }[mode_of(scenario)]
