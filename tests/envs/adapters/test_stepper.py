"""No failure, Ctrl-C, thread or copy leaves an adapter silently inconsistent."""

import itertools
import linecache
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from adapter_rigs import ADAPTERS, Rig

from fogline import envs
from fogline.envs.actions import FACE, IDLE, RUN

every_adapter = pytest.mark.parametrize("adapter", ADAPTERS)


class Witness:
    """Notes the ticks at which it answers, after doing whatever is in `mishaps`."""

    def __init__(self, *mishaps):
        self.ticks, self.mishaps = [], list(mishaps)

    def act(self, state):
        if self.mishaps:
            self.mishaps.pop()()
        self.ticks.append(int(state.tick[0]))
        return np.full(state.shape, FACE)


def raising(error):
    def fail(*_):
        raise error

    return fail


def tick(rig):
    return int(rig.arena.teams[0].world_state.tick[0])


@every_adapter
def test_a_step_that_an_opponent_broke_off_can_be_tried_again(adapter):
    broken, clean = (Rig(adapter, "duel", opponent) for opponent in (Witness(raising(OSError("busy"))), Witness()))
    for rig in (broken, clean):
        rig.reset()
    with pytest.raises(envs.InputError, match="busy"):
        broken.step(IDLE)
    np.testing.assert_array_equal(broken.step(RUN).observation, clean.step(RUN).observation)
    np.testing.assert_array_equal(broken.arena.state(), clean.arena.state())


def test_those_who_answered_before_a_policy_failed_are_not_asked_twice():
    allies, opponent = Witness(), Witness(raising(OSError("busy")))
    env = gymnasium.make("fogline/Skirmish-v0", allies=allies, opponent=opponent).unwrapped
    env.reset(seed=0)
    with pytest.raises(envs.InputError, match="busy"):
        env.step(IDLE)
    env.step(IDLE)
    assert env.arena.teams[0].world_state.last_actions[0].tolist() == [IDLE, FACE, FACE]
    env.step(IDLE)
    assert allies.ticks == opponent.ticks == [0, 1]


def test_some_worlds_cannot_be_reset_while_a_step_is_half_asked():
    vec = gymnasium.make_vec("fogline/Skirmish-v0", 2, allies=Witness(), opponent=Witness(raising(OSError("busy"))))
    vec.reset(seed=0)
    with pytest.raises(envs.InputError, match="busy"):
        vec.step([IDLE, IDLE])
    with pytest.raises(envs.InputError, match="step again"):
        vec.reset(options={"reset_mask": np.array([True, False])})


@every_adapter
def test_a_step_whose_results_were_lost_asks_for_a_reset(adapter):
    rig = Rig(adapter, "duel")
    rig.reset()
    subscription = rig.arena.broker.subscribe(raising(OSError("disk full")))
    with pytest.raises(OSError, match="disk full"):
        rig.step(IDLE)
    subscription.cancel()
    with pytest.raises(envs.InputError, match="seed"):
        rig.reset(seed=-1)
    with pytest.raises(envs.InputError, match="did not finish"):
        rig.step(IDLE)
    rig.reset()
    rig.step(IDLE)
    assert tick(rig) == 1


def interrupted(call, line):
    """Whether a Ctrl-C at the adapter's `line`-th line of code came before `call` was over."""
    lines = itertools.count()

    def trace(frame, event, _):
        if not any(part in frame.f_code.co_filename for part in ("envs/adapters/", "arena_vec_env")):
            return None
        # Python checks for signals neither before nor while it leaves a `with`, so a real one leaves no lock held.
        in_with = linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")
        if event == "line" and not in_with and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@every_adapter
def test_a_ctrl_c_at_any_line_leaves_a_whole_step_or_asks_for_a_reset(adapter):
    rig, asked = Rig(adapter, "duel", opponent := Witness(), max_cycles=3), 0
    rig.reset()
    expected = [rig.step(RUN) for _ in range(3)][-1]
    for line in itertools.count():
        rig.reset()
        opponent.ticks.clear()
        if not interrupted(lambda: rig.step(RUN), line):
            break
        try:
            results = [rig.step(RUN) for _ in range(3 - tick(rig))]
        except envs.InputError as error:
            if "did not finish" not in str(error):
                raise
            asked += 1
        else:
            assert (opponent.ticks, results[-1].truncated) == ([0, 1, 2], True)
            assert results[-1].info.get("episode", {"l": 3})["l"] == 3
            np.testing.assert_array_equal(results[-1].observation, expected.observation)
    assert 0 < asked < line


@every_adapter
def test_two_threads_take_turns(adapter):
    rig = Rig(adapter, "duel", opponent := Witness(*[lambda: time.sleep(0.001)] * 20))
    rig.reset()
    together = threading.Barrier(2)

    def play(_):
        together.wait()
        for _ in range(10):
            rig.step(IDLE)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(play, range(2)))
    assert opponent.ticks == list(range(20))


@every_adapter
def test_an_opponent_cannot_step_the_environment_that_asks_it(adapter):
    rig = Rig(adapter, "duel", Witness(lambda: rig.step(IDLE)))
    rig.reset()
    with pytest.raises(envs.InputError, match="cannot step"):
        rig.step(IDLE)
    assert tick(rig) == 0


@every_adapter
def test_a_copy_has_games_of_its_own_unless_it_plays_on_or_is_seeded(adapter):
    rig = Rig(adapter, "duel")
    rig.reset()
    seeded, played_on, *others = (pickle.loads(pickle.dumps(rig)) for _ in range(4))
    seeded.reset()
    played_on.step(IDLE)
    for each in (rig, seeded, played_on, *others):
        each.env.reset()
    games = [each.arena.world.match.seed[0] for each in (rig, seeded, played_on, *others)]
    assert games[0] == games[1] == games[2]
    assert len(set(games)) == 3
