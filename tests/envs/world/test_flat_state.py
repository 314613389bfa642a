"""The truth for critics."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.envs.world.flat_state import UNIT_FEATURES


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


def mirrored_effects():
    skills = {"blast": {"target": "enemy", "range": 6, "windup": 2, "area": 1, "status": "sick", "cooldown": 4}}
    return Fight(
        "1h....\n.h..h.\n....h2",
        teams=[{"name": "red", "size": [1, 1]}, {"name": "blue", "size": 1, "rotation": 180}],
        kits={"mage": {"skills": ["spark"] * 4 + ["blast"]}, "pawn": {"skills": ["spark"]}},
        skills=skills,
        statuses={"sick": {"ticks": 4, "health": -1}},
        tiles={"h": {"heal": 5, "returns": 9}},
        units={"health": 50},
        vision="full",
    )


def test_effects_and_pickups_are_in_the_teams_frame():
    ours, theirs = mirrored_effects(), mirrored_effects()
    for script in (("run E", "idle"), ("blast", "run N"), ("idle", "idle"), ("idle", "idle")):
        ours.play(*script), theirs.play(*script[::-1])
        assert np.array_equal(ours.arena.state(team=0), theirs.arena.state(team=1))
    assert ours.arena.world.statuses.ticks.any()
    assert ours.arena.world.pickups.wait.any()


@pytest.mark.parametrize(
    ("table", "column", "at"),
    [
        ("units", "cooldown", (0, 0, 4)),
        ("units", "aim_x", (0, 0)),
        ("units", "kit", (0, 1)),
        ("statuses", "ticks", (0, 1, 0)),
        ("pickups", "wait", (0, 3)),
    ],
)
def test_the_state_tells_of_every_effect(table, column, at):
    fight = mirrored_effects()
    fight.play("blast")
    before = fight.arena.state()
    with fight.arena.edit(restart=column == "kit") as world:
        getattr(getattr(world, table), column)[at] = 1
    assert np.flatnonzero(fight.arena.state() != before).min() >= 2 * UNIT_FEATURES


def test_generated_kits_differ_by_their_numbers_in_states_of_one_size():
    train, test = (envs.Arena("duel", 8, kits=pool, backend="numpy") for pool in ("train", "test"))
    train.reset(seed=0)
    assert train.state_space == test.state_space
    assert len(np.unique(train.state()[:, 2 * UNIT_FEATURES :], axis=0)) == 8
