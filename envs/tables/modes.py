"""Each mode's numbers. Its rules are in `engine/numpy/modes` and `engine/numba/modes`."""

from typing import NamedTuple

from fogline.envs.scenario import Scenario

MODES = ("elimination", "control", "raid")
ELIMINATION, CONTROL, RAID = range(len(MODES))
WORK_DONE, EXTRACTED = 1, 2  # A team's score in a raid.


class Stakes(NamedTuple):
    score_limit: int = EXTRACTED  # the score that wins
    full_lead: int = 1  # the `objective_lead` at which the objective reward has paid its whole weight
    nearest_first: bool = False  # A session's objective slots are sorted by the way there.
    secret_sites: bool = False  # Each team is sent to a site.


def stakes_of(scenario: Scenario) -> Stakes:
    goal = scenario.objective
    return {
        "elimination": Stakes(score_limit=goal.score, full_lead=goal.score) if scenario.respawn else Stakes(),
        "control": Stakes(score_limit=goal.score, full_lead=goal.score, nearest_first=True),
        "raid": Stakes(full_lead=2 * goal.work * goal.extract, secret_sites=True),
    }[scenario.mode]
