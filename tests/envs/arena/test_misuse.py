"""Nothing that a user can do to an arena kills the process or corrupts a game."""

import contextlib
import copy
import pickle
import signal
import threading
import warnings

import numpy as np
import pytest
from staging import BACKENDS, Fight, fingerprint

from fogline import envs

LARGE = 2500  # `control` worlds whose observations are streamed past the cache


def started(worlds, **options):
    arena = envs.Arena("control", worlds, **options)
    arena.reset(seed=0)
    return arena


def north(arena):
    return np.ones((arena.num_worlds, arena.num_units), int)


def through_read_only_buffers(thing):
    """As Ray sends it."""
    buffers = []
    data = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[buffer.raw().tobytes() for buffer in buffers])


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a)), through_read_only_buffers]
)
def test_a_copy_of_a_large_arena_plays_on_alike(duplicate):
    arena = started(LARGE)
    twin, state = duplicate((arena, arena.teams[1].world_state))
    for each in (arena, twin):
        each.step(north(arena))
    assert fingerprint(twin) == fingerprint(arena)
    assert (state.tick == 1).all()


def test_a_memory_can_be_written_after_it_was_sent_read_only():
    state, memory = started(3).teams[0].world_state, envs.Memory(goal=np.zeros(2))
    memory.store(state, memory.load(state))
    sent = through_read_only_buffers(memory)
    sent.store(state, sent.load(state))


@pytest.mark.parametrize("backend", BACKENDS)
def test_reshaping_or_replacing_what_an_arena_gave_has_no_effect_on_it(backend):
    arena, twin = started(4, backend=backend), started(4, backend=backend)
    step = arena.step(north(arena))
    names = [name for name in dir(step) if not name.startswith("_")]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for array in (*(getattr(step, name) for name in names), arena.teams[0].world_state.masks):
            array.shape = (*array.shape, 1)
        arena.world.units.records.shape = (-1,)
    step.rewards = None
    twin.step(north(arena))
    ours, theirs = arena.step(north(arena)), twin.step(north(arena))
    for name in names:
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name


def test_the_rules_the_truth_and_what_a_team_knows_are_read_only():
    arena = started(1)
    rules, units = arena.teams[0].world_state.rules, arena.world.units
    tables = (rules.kits, rules.skills, rules.teams, rules.frames, rules.boards, rules.cells)
    state = arena.teams[0].world_state
    known = (state.tick, state.legal, state.features, state.me.kit, state.roster.kit, state.last_actions, state.scores)
    truth = (*known, units.x, units.T.x, units.columns["x"], units.records)
    arrays = [
        *(array for table in tables for array in table.columns.values()),
        *rules.packed,
        rules.terrain,
        rules.maps[0].terrain,
        *truth,
    ]
    assert not any(array.flags.writeable for array in arrays)
    with pytest.raises(ValueError, match="read-only"):
        rules.packed.skills["damage"][:] = 0
    for owner, name in ((rules, "side"), (rules.game, "clock"), (rules.skills, "damage"), (arena, "backend")):
        with pytest.raises(AttributeError):
            setattr(owner, name, 1)


@pytest.mark.parametrize("name", ["team", "units", "tick", "observations"])
def test_a_state_cannot_be_turned_into_another_teams(name):
    state = copy.copy(started(1).teams[0].world_state)
    with pytest.raises(AttributeError, match="cannot be changed"):
        setattr(state, name, 1)


@pytest.mark.parametrize("backend", BACKENDS)
def test_threads_that_share_an_arena_take_turns(backend):
    arena, twin, copies = started(256, backend=backend, threads=2), started(256, backend=backend), []

    def play(mine):
        for _ in range(10):
            mine.step(north(arena))

    jobs = [lambda: play(arena), lambda: play(copy.copy(arena)), lambda: copies.append(copy.deepcopy(arena))]
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for each in (twin, *copies):
        while each.world.match.tick[0] < 20:
            each.step(north(arena))
        assert fingerprint(each) == fingerprint(arena)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize(("backend", "subscribed"), [("numba", False), ("numba", True), ("numpy", False)])
def test_ctrl_c_leaves_a_whole_tick_or_asks_for_a_reset(backend, subscribed):
    arena, twin = started(256, backend=backend, threads=2, max_cycles=3), started(256, max_cycles=3)
    saved, actions, generator, asked = arena.snapshot(), north(arena), np.random.default_rng(0), 0
    whole = {0: fingerprint(twin)}
    for tick in (1, 2):
        twin.step(actions)
        whole[tick] = fingerprint(twin)
    if subscribed:
        arena.broker.subscribe(len)
    old = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in generator.uniform(1e-6, 1e-3, 60):
            arena.restore(saved)
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                arena.step(actions)
                arena.step(actions)
                signal.setitimer(signal.ITIMER_REAL, 0)
            try:
                arena.snapshot()
            except envs.InputError as error:
                asked += "call reset()" in str(error)
                arena.reset(seed=0)
                assert fingerprint(arena) == whole[0]
            else:
                assert fingerprint(arena) == whole[int(arena.world.match.tick[0])]
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old)
    assert asked or backend == "numba"


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_subscriber_that_raises_keeps_no_other_from_being_served(backend):
    fight, ticks = Fight("12", backend), []
    fight.arena.broker.subscribe(lambda events: 1 / int(events.tick[0] - 2))
    fight.arena.broker.subscribe(lambda events: ticks.append(int(events.tick[0])))
    fight.play()
    with pytest.raises(ZeroDivisionError):
        fight.play()
    fight.play()
    assert ticks == [1, 2, 3]


def restart(arena):
    with arena.edit(restart=True):
        pass


@pytest.mark.parametrize(
    "call", [lambda a: a.step([[0, 0]]), envs.Arena.reset, lambda a: a.restore(a.snapshot()), restart]
)
def test_a_subscriber_cannot_move_the_arena_on(call):
    fight, ticks = Fight("12"), []
    fight.arena.broker.subscribe(lambda _: call(fight.arena))
    fight.arena.broker.subscribe(lambda events: ticks.append(int(events.tick[0])))
    with pytest.raises(envs.InputError, match="inside a subscriber"):
        fight.play()
    assert ticks == fight.arena.world.match.tick.tolist() == [1]


def test_a_subscriber_can_edit_the_arena_and_play_a_copy():
    fight, ahead = Fight("12"), []

    def meddle(_):
        with fight.arena.edit() as world:
            world.units.health[0, 0] = 7
        ahead.append(copy.deepcopy(fight.arena))
        ahead[0].step([[0, 0]])

    fight.arena.broker.subscribe(meddle)
    fight.play()
    assert (fight.health[0], ahead[0].world.match.tick[0]) == (7, 2)
