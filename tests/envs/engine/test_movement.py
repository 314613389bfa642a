"""Running, sneaking and doors."""

import numpy as np
import pytest
from staging import BACKENDS, Fight, scenario_on

from fogline import envs
from fogline.envs.actions import RUN

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def test_running_takes_a_cell_a_tick_and_turns(backend):
    fight = Fight("1...\n....\n...2", backend)
    fight.play("run SE", "run N")
    assert (fight.x, fight.y, fight.facing) == ([1, 3], [1, 1], [3, 0])


def test_sneaking_is_half_as_fast_and_keeps_the_facing(backend):
    fight = Fight("1..2\n....\n....\n....", backend)
    fight.play("sneak S")
    assert not fight.can(0, "sneak S")
    fight.play("sneak S", times=3)
    assert (fight.y[0], fight.facing[0]) == (2, 2)


def test_walls_cover_and_corners_are_masked(backend):
    fight = Fight(".#..\no1..\n...2", backend)
    free = [way for way in ("N", "NE", "E", "SE", "S", "SW", "W", "NW") if fight.can(0, f"run {way}")]
    assert free == ["E", "SE", "S"]


def test_a_masked_action_is_a_counted_no_op(backend):
    fight = Fight("1..2", backend)
    step = fight.play("run W", "run W")
    assert (fight.x, step.illegal.tolist()) == ([0, 2], [[True, False]])
    assert fight.state().last_actions.tolist() == [[0]]


def test_nobody_swaps_places_or_steps_where_another_just_stood(backend):
    fight = Fight("112.", backend)
    fight.play("run E", "run E", "run E")
    assert fight.x == [0, 1, 3]


def test_a_contested_cell_goes_to_one_unit_and_to_each_side_alike(backend):
    arena = envs.Arena(scenario_on("1.2"), 2000, backend=backend)
    arena.reset(seed=0)
    arena.step(np.tile([RUN + 2, RUN + 6], (2000, 1)))
    got_it = arena.world.units.x == 1
    assert (got_it.sum(axis=1) == 1).all()
    assert got_it[:, 0].mean() == pytest.approx(0.5, abs=0.04)


def test_a_door_blocks_until_it_is_opened(backend):
    fight = Fight("1+.2", backend)
    assert not fight.can(0, "run E")
    assert not fight.can(1, "interact")
    fight.play("interact")
    fight.play("run E")
    assert fight.x[0] == 1


def test_a_door_pushed_from_both_sides_swings_once(backend):
    fight = Fight("1+2", backend)
    fight.play("interact", "interact")
    assert fight.arena.world.match.closed[0] == 0


def test_a_door_does_not_close_on_a_unit(backend):
    fight = Fight("1+2", backend)
    fight.play("interact")
    fight.play("run E", "interact")
    assert (fight.x[0], fight.arena.world.match.closed[0]) == (1, 0)


def test_a_dead_unit_stays_put_while_its_ally_moves(backend):
    fight = Fight("1..2\n1...", backend, units={"health": [0, 100, 100]})
    assert np.flatnonzero(fight.last.masks[0, 0]).tolist() == [0]
    step = fight.play("run E", "run E")
    assert (fight.x, step.alive.tolist()) == ([0, 1, 3], [[False, True, True]])


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_team_sees_and_acts_in_its_own_frame(backend, rotation):
    teams = [{"name": "red", "size": 1, "rotation": rotation}, {"name": "blue", "size": 1}]
    fight = Fight("......\n.1....\n......\n.....2", backend, teams=teams)
    marked = np.zeros((4, 6))
    marked[1, 1] = 1
    y, x = np.argwhere(np.rot90(marked, -rotation // 90))[0]
    assert (fight.state().me.x[0, 0], fight.state().me.y[0, 0]) == (x, y)
    fight.play("run N")
    assert (fight.state().me.x[0, 0], fight.state().me.y[0, 0]) == (x, y - 1)
