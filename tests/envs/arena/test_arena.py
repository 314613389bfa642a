"""Resets, restarts, snapshots and bad input."""

import copy
import pickle

import numpy as np
import pytest
from staging import BACKENDS, Fight, fingerprint, seated

from fogline import envs


def started(name="duel", worlds=2, **options):
    arena = envs.Arena(name, worlds, **options)
    arena.reset(seed=0)
    return arena


def play(arena, ticks):
    seating = seated(arena, "random")
    for _ in range(ticks):
        step = arena.step(seating.act())
    return step


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 0], r"shape \(2, 2\)"),
        ([[0, 0], [0]], r"shape \(2, 2\)"),
        (np.zeros((2, 2)), "integers from 0 to 42, not of type float64"),
        (np.zeros((2, 2), bool), "not of type bool"),
        (None, "shape"),
        ([[0, 0], [0, 43]], "action 43 of blue_0 in world 1 is out of range: actions are 0 to 42"),
        ([[-1, 0], [0, 0]], "action -1 of red_0 in world 0"),
        (np.full((2, 2), 2**63 + 1, np.uint64), "out of range"),
    ],
)
def test_bad_actions_are_named_and_change_nothing(backend, actions, cause):
    arena = started(backend=backend)
    before = fingerprint(arena)
    with pytest.raises(envs.InputError, match=cause):
        arena.step(actions)
    assert fingerprint(arena) == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: envs.Arena("dual"), "duel"),
        (lambda: envs.Arena(backend="cuda"), "choose from: numba, numpy"),
        (lambda: envs.Arena(num_worlds=0), "num_worlds must be a whole number of 1 or more"),
        (lambda: envs.Arena("battle", 10**9), "GB of memory"),
        (lambda: envs.Arena(threads=0), "threads"),
        (lambda: envs.Arena(max_cycles=0), "max_cycles"),
        (lambda: envs.Arena().step([[0, 0]]), r"call reset\(\) first"),
        (lambda: envs.Arena().state(), r"call reset\(\) first"),
        (lambda: envs.Arena().reset(seed=-1), "seed"),
        (lambda: envs.Arena().reset(seed=1.5), "seed"),
        (lambda: envs.Arena().reset(seed=[1, 2]), "one for each of the 1 worlds"),
        (lambda: started().reset(worlds=[0, 1]), "bool mask"),
        (lambda: envs.Arena(num_worlds=2).reset(worlds=[True, False]), r"call reset\(\) first"),
        (lambda: started().restore(started(worlds=3).snapshot()), "doesn't fit"),
        (lambda: started().teams[0].world_state.select(worlds=[5]), "of the 2 shown"),
        (lambda: started().teams[0].world_state.path(np.array([0, 0]), np.array([5, -1])), "must be cells"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(envs.InputError, match=cause):
        call()


@pytest.mark.parametrize("backend", BACKENDS)
def test_final_observations_and_state_are_those_of_an_arena_that_stands_still(backend):
    restarting, still = (started("control", backend=backend, max_cycles=9, autoreset=on) for on in (True, False))
    after, last = play(restarting, 9), play(still, 9)
    assert after.truncated.all()
    assert np.array_equal(after.final_observations, last.observations)
    assert np.array_equal(after.final_state, still.state())
    assert restarting.teams[0].world_state.restarted.all()
    assert np.array_equal(after.observations, still.reset().observations)


@pytest.mark.parametrize("backend", BACKENDS)
def test_resetting_some_worlds_leaves_the_others(backend):
    arena = started("skirmish", backend=backend)
    before = play(arena, 5).observations.copy()
    after = arena.reset(seed=0, worlds=np.array([False, True])).observations
    assert np.array_equal(after[0], before[0])
    assert np.array_equal(after[1], envs.Arena("skirmish", 2).reset(seed=0).observations[1])


def test_seeds_vary_spawns_and_line_ups():
    arena = started("skirmish", 200)
    assert len(np.unique(arena.world.units.kit, axis=0)) > 100
    assert len(np.unique(arena.world.units.x, axis=0)) > 50
    assert set(arena.teams[0].sessions[0].kit) == set(arena.scenario.kits)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("other", BACKENDS)
def test_a_snapshot_replays_the_same_future_any_number_of_times(backend, other):
    arena = started("raid", backend=backend, max_cycles=8)
    play(arena, 5)
    saved, planner = arena.snapshot(), envs.Arena("raid", 2, backend=other, max_cycles=8)
    play(arena, 6)
    for _ in range(2):
        planner.restore(saved)
        play(planner, 6)
        assert fingerprint(planner) == fingerprint(arena)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda arena: pickle.loads(pickle.dumps(arena))])
def test_a_copy_plays_on_alike_and_apart(backend, duplicate):
    arena = started("control", backend=backend)
    play(arena, 5)
    twin, before = duplicate(arena), fingerprint(arena)
    step = play(twin, 5)
    assert fingerprint(arena) == before
    assert np.array_equal(step.observations, play(arena, 5).observations)


@pytest.mark.parametrize("backend", BACKENDS)
def test_writing_into_a_steps_arrays_cannot_unlock_actions(backend):
    fight = Fight("1........2", backend)
    fight.last.masks[:] = True
    assert fight.play("jab").illegal[0, 0]
    with pytest.raises(ValueError, match="read-only"):
        fight.arena.world.units.x[0, 0] = 500


def test_a_team_refuses_to_fold_another_teams_events():
    arena, heard = envs.Arena(), []
    arena.broker.subscribe(heard.append)
    arena.reset(seed=0)
    with pytest.raises(envs.InputError, match="subscribe with team=1"):
        envs.TeamWorldState.blank("duel", "blue").fold(heard[0])


def test_a_selection_shows_its_own_share():
    state = started("control", 5).teams[1].world_state
    part = state.select(worlds=[4, 0, 2], sessions=[3, 1]).select(worlds=np.array([True, False, True]))
    assert (part.worlds.tolist(), part.slots.tolist(), part.shape) == ([4, 2], [3, 1], (2, 2))
    for read in (lambda s: s.observations, lambda s: s.enemies.dx, lambda s: s.me.x, lambda s: s.random(3)):
        assert np.array_equal(read(part), read(state)[[4, 2]][:, [3, 1]])


def test_the_layout_names_every_observed_value_once():
    arena = started()
    covered = np.zeros(arena.observation_space.shape, int)
    for place in arena.layout.values():
        covered[place] += 1
    assert (covered == 1).all()
    with pytest.raises(KeyError, match=r"enemies\.health"):
        arena.layout["enemy.health"]
