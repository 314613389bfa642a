"""The truth for critics."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs


@pytest.mark.parametrize("mode", ["control", "raid"])
def test_teams_that_mirror_each_other_get_the_same_state(mode):
    teams = [{"name": "red", "size": 2}, {"name": "blue", "size": 2, "rotation": 180}]
    units = {"x": [0, 1, 8, 7], "y": [0, 1, 2, 1], "kit": ["ranger", "brawler"] * 2, "health": [50, 60] * 2}
    fight = Fight("1*.......\n.1+...+2.\n.......*2", units=units, teams=teams, mode=mode, objective={"capture": 2})
    for actions in (["idle", "interact"], ["run S", "idle"], ["idle", "run E"]):
        fight.play(*actions * 2)
        assert np.array_equal(fight.arena.state(team="red"), fight.arena.state(team=1))
    assert np.array_equal(fight.arena.state(team=0), fight.arena.state())


def test_a_state_from_the_other_side_is_the_same_position_with_the_roles_swapped():
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    ours, theirs = (Fight("*1+...+2*", teams=teams, mode="control", objective={"capture": 1}) for _ in range(2))
    for script in (("interact", "run E"), ("run E", "face N")):
        ours.play(*script), theirs.play(*script[::-1])
    assert np.array_equal(ours.arena.state(team=0), theirs.arena.state(team=1))
    assert not np.array_equal(ours.arena.state(team=0), ours.arena.state(team=1))


@pytest.mark.parametrize("name", envs.scenario_names())
def test_every_teams_state_lies_in_the_space(name):
    arena = envs.Arena(name, 2)
    seating = seated(arena, "rush")
    arena.reset(seed=0)
    for _ in range(20):
        arena.step(seating.act())
    assert all(row in arena.state_space for team in arena.teams for row in arena.state(team.id))
