"""The idle move."""

import numpy as np
import pytest
from staging import Fight

from fogline import envs
from fogline.baselines.phantom import Phantom


def trail(fight, phantom, ticks):
    """Where the phantom stands after each tick."""
    cells = []
    for _ in range(ticks):
        assert not fight.arena.step([[phantom.act(fight.state())[0, 0], 0]]).illegal.any()
        cells.append((fight.x[0], fight.y[0]))
    return cells


def walled_in():
    """With nothing to see, and no way to anywhere."""
    return Fight("1.2" + "#" * 9 + "....\n" + "#" * 12 + "....", units={"x": [13, 2]})


def test_it_waits_and_then_walks_a_little_way():
    ends = set()
    for seed in range(8):
        fight, phantom = walled_in(), Phantom(wander=2, delay=3, seed=seed)
        *waiting, first_step = trail(fight, phantom, 4)
        (note,) = phantom.explain()
        assert waiting == [(13, 0)] * 3
        assert first_step != (13, 0)
        assert (note["source"], note["action"]) == ("idle move", "run")
        assert tuple(note["location"]) in [first_step, *trail(fight, phantom, 1)]
        ends.add(tuple(note["location"]))
    assert len(ends) >= 3
    assert all(abs(x - 13) <= 2 for x, _ in ends)


def test_without_wander_it_stays_on_the_spot():
    assert set(trail(walled_in(), Phantom(wander=0), 12)) == {(13, 0)}


def test_with_no_room_it_looks_around():
    fight = Fight("1.2#.", units={"x": [4, 2]})
    assert set(trail(fight, Phantom(wander=2, delay=0), 1)) == {(4, 0)}
    assert fight.facing[0] != 2


@pytest.mark.parametrize(("policy", "wanders"), [("oracle-v0", False), ("oracle-v1", True)])
def test_in_a_whole_game_it_wanders_within_the_point_that_it_holds(policy, wanders):
    arena, phantom = envs.Arena("control-v0", 4, threads=1), envs.make_policy(policy)
    state, idling, steps = arena.teams[0].world_state, 0, 0
    arena.reset(seed=0)
    for _ in range(70):
        cell, holding = state.me.cell.copy(), state.me.on_objective > 0
        actions = phantom.act(state)
        for world in range(4):
            for session, note in enumerate(phantom.explain(world)):
                if note["source"] == "idle move" and "location" in note and holding[world, session]:
                    end = np.array([[arena.rules.cell(*note["location"])]])
                    ways, _ = state.select(worlds=world).path(end, state.points.cell[[world]])
                    assert ways.min() <= arena.rules.game.radius
                    idling, steps = idling + 1, steps + (end != cell[world, session]).sum()
        arena.step(np.hstack([actions, np.zeros_like(actions)]))
    assert idling > 3
    assert (steps > 0) == wanders


@pytest.mark.parametrize(
    "options", [{"wander": -1}, {"wander": 9}, {"wander": 1.5}, {"manner": "yes"}, {"reactive": 1}]
)
def test_a_bad_setting_is_refused(options):
    with pytest.raises(envs.InputError, match=next(iter(options))):
        Phantom(**options)
