"""The two back ends are one game, at any batch size and thread count."""

import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest
from staging import all_arrays, seated

from fogline import envs
from fogline.envs.arena.transposed import feature_columns, roster_columns
from fogline.envs.observations.numba.writing import CACHED_BYTES


def assert_in_step(arenas, seating, ticks):
    """Step all arenas with the first one's actions, comparing every array and event. Returns the games that ended."""
    heard = [[] for _ in arenas]
    for arena, events in zip(arenas, heard, strict=True):
        arena.broker.subscribe(events.append)
        arena.reset(seed=5)
    ended = 0
    for tick in range(ticks):
        actions = seating.act()
        first, _ = (arena.step(actions) for arena in arenas)
        ended += first.terminated | first.truncated
        for number, (ours, theirs) in enumerate(zip(*map(all_arrays, arenas), strict=True)):
            assert ours.tobytes() == theirs.tobytes(), f"array {number} differs at tick {tick}"
    ours, theirs = map(envs.Events.concatenate, heard)
    assert np.array_equal(ours.id, theirs.id)
    assert np.array_equal(ours.payload, theirs.payload)
    assert np.array_equal(ours.session, theirs.session)
    return ended


@pytest.mark.parametrize("name", envs.scenario_names())
@pytest.mark.parametrize(
    ("worlds", "options"),
    [(6, {}), *(pytest.param(96, o, marks=pytest.mark.slow) for o in ({"maps": "train"}, {"vision": "full"}))],
)
def test_back_ends_agree_bit_for_bit_across_restarts(name, worlds, options):
    arenas = [envs.Arena(name, worlds, backend=backend, **options) for backend in ("numba", "numpy")]
    seating = seated(arenas[0], "rush")
    for team in range(len(arenas[0].teams)):
        seating.seat("random", team, worlds=[0, 1] if team else [0])
    assert assert_in_step(arenas, seating, arenas[0].scenario.clock + 10).min() >= 1


@pytest.mark.parametrize(
    ("name", "worlds", "ticks"),
    [
        ("control", 6, 50),
        ("raid", 6, 70),
        *(pytest.param(name, 16, 0, marks=pytest.mark.slow) for name in envs.scenario_names()),
    ],
)
def test_back_ends_agree_under_private_sight_with_the_dense_reward(name, worlds, ticks):
    options = {"vision": "private", "reward": "dense", "max_cycles": ticks or None}
    arenas = [envs.Arena(name, worlds, backend=backend, **options) for backend in ("numba", "numpy")]
    assert assert_in_step(arenas, seated(arenas[0], "rush"), (ticks or arenas[0].scenario.clock) + 5).min() >= 1


def test_back_ends_agree_on_a_batch_too_large_for_the_cache():
    arenas = [envs.Arena("control", 1000, backend=backend, max_cycles=3) for backend in ("numba", "numpy")]
    assert arenas[0].reset().observations.nbytes > CACHED_BYTES
    assert assert_in_step(arenas, seated(arenas[0], "random"), 4).min() == 1


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize("choice", [{}, {"worlds": [2]}, {"worlds": np.arange(75) % 3 > 0, "sessions": [4, 1]}])
def test_columns_are_the_state_with_the_worlds_last(backend, choice):
    arena = envs.Arena("control", 75, backend=backend)
    arena.reset(seed=1)
    seating = seated(arena, "rush")
    for _ in range(20):
        arena.step(seating.act())
    state = arena.teams[1].world_state.select(**choice)
    assert np.array_equal(feature_columns(state), state.features.T)
    columns = vars(roster_columns(state))
    assert sorted(columns) == dir(state.roster)
    for name, column in columns.items():
        assert np.array_equal(column, getattr(state.roster, name).T), name


def test_back_ends_agree_on_worlds_that_stand_still():
    arenas = [envs.Arena("duel", 8, backend=backend, autoreset=False, max_cycles=40) for backend in ("numba", "numpy")]
    assert assert_in_step(arenas, seated(arenas[0], "rush"), 45).min() > 1


def first_worlds(name, worlds, threads, seed, policy, rows):
    arena = envs.Arena(name, worlds, threads=threads, max_cycles=25)
    seating, ids = seated(arena, policy), []
    arena.broker.subscribe(lambda events: ids.append(events.id[events.world < 2]), kinds="hit")
    arena.reset(seed=seed)
    trace = [arena.step(seating.act()).observations[rows].copy() for _ in range(60)]
    return np.array(trace), np.concatenate([np.zeros(0, np.uint64), *ids])


@pytest.mark.parametrize("policy", ["random", "rush"])
def test_a_world_is_the_same_at_any_batch_size_and_thread_count(policy):
    small, large = (first_worlds("control", *size, 3, policy, [0, 1]) for size in ((2, 1), (160, 3)))
    assert all(map(np.array_equal, small, large))
    one, three = (first_worlds("control", 160, threads, 3, policy, [-1])[0] for threads in (1, 3))
    assert np.array_equal(one, three)


def test_a_game_is_the_same_anywhere_in_the_batch():
    here, _ = first_worlds("skirmish", 2, 1, [7, 8], "random", 0)
    there, _ = first_worlds("skirmish", 3, 1, [1, 2, 7], "random", 2)
    assert np.array_equal(here, there)


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_threads_survive_fork():
    arena = envs.Arena("control", 256, threads=2)
    arena.reset(seed=0)
    actions = np.ones((256, arena.num_units), int)
    arena.step(actions)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(arena.step(actions).observations), daemon=True)
    child.start()
    assert np.array_equal(queue.get(timeout=60), arena.step(actions).observations)


def test_without_numba_the_default_falls_back_with_a_notice():
    code = (
        "import sys; sys.modules['numba'] = None\n"
        "from fogline import envs\n"
        "arena = envs.Arena(); arena.reset(); arena.step([[0, 0]]); print(arena.backend)\n"
        "envs.Arena(backend='numba')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "numpy\n"
    assert "the slower 'numpy' back end runs" in done.stderr
    assert "choose backend 'numpy'" in done.stderr


@pytest.mark.parametrize("backend", [None, "numba"])
def test_with_the_jit_turned_off_the_numpy_back_end_runs(backend):
    code = (
        f"from fogline import envs; a = envs.Arena(backend={backend!r}); a.reset(); a.step([[0, 0]]); print(a.backend)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    assert done.stdout == "numpy\n"
    assert "NUMBA_DISABLE_JIT" in done.stderr


def test_a_thread_that_outlives_the_main_one_can_step():
    code = """
import threading, numpy as np
from fogline import envs

def play():
    threading.main_thread().join()
    arena.reset(seed=0)
    arena.step(np.ones((256, 10), int))
    print(arena.world.match.tick.min())

envs.Arena().reset()
arena = envs.Arena("control", 256, threads=2)
threading.Thread(target=play).start()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert done.stdout == "1\n", done.stderr
