"""An observation or a reward that keeps state: each knower has its own, and it is called once a tick."""

import copy
import pickle
import threading
from collections import Counter, deque
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
from gymnasium import spaces

from fogline import envs


def frame(state):
    """(worlds, sessions): tells the world, the unit and the tick."""
    return 10_000.0 * (1 + state.worlds[:, None]) + 100 * state.units + state.tick[:, None]


class History:
    """The latest three frames of a game, with zeros before its first."""

    def space(self, rules):
        return spaces.Box(0, 1e6, (3,), np.float32)


class InAttributes(History):
    last = before = 0

    def __call__(self, state):
        now = frame(state)
        frames = np.broadcast_arrays(self.before, self.last, now)
        self.before, self.last = self.last, now
        return np.stack(frames, axis=-1)


class InDeque(History):
    def __init__(self):
        self.frames = deque([0, 0], maxlen=3)

    def __call__(self, state):
        self.frames.append(frame(state))
        return np.stack(np.broadcast_arrays(*self.frames), axis=-1)


class ByWorld(History):
    frames = None

    def __call__(self, state):
        if self.frames is None:
            self.frames = np.zeros((state.batch_size, state.shape[1], 3))
        older = self.frames[state.worlds, :, 1:] * ~state.restarted[:, None, None]
        self.frames[state.worlds] = np.dstack([older, frame(state)])
        return self.frames[state.worlds]


class InMemory(History):
    def __init__(self):
        self.memory = envs.Memory(frames=np.zeros(3))

    def __call__(self, state):
        kept = self.memory.load(state)
        kept.frames = np.dstack([kept.frames[..., 1:], frame(state)])
        self.memory.store(state, kept)
        return kept.frames


class OwnMemory(envs.Memory):
    pass


every_kind = pytest.mark.parametrize("kind", [InAttributes, InDeque, ByWorld, InMemory])


def history(ticks, units=range(6)):
    """What a History must be in worlds that are at these ticks."""
    past = np.reshape(ticks, (-1, 1, 1)) - [2, 1, 0]
    return (10_000 * (1 + np.arange(len(past)))[:, None, None] + 100 * np.c_[units] + past) * (past >= 0)


def assert_right(arena, step):
    np.testing.assert_array_equal(step.observations, history(arena.teams[0].world_state.tick))


def idle(arena):
    return arena.step(np.zeros((arena.num_worlds, arena.num_units), int))


def staggered(arena):
    """Steps and partial resets, so that the worlds begin and end their games at different times."""
    yield arena.reset(seed=0)
    for tick in range(12):
        yield idle(arena)
        if tick in (0, 1, 6, 7):
            yield arena.reset(worlds=np.arange(4) % 3 == tick % 2)


@every_kind
@pytest.mark.parametrize("autoreset", [True, False])
@pytest.mark.parametrize("vision", ["fog", "private"])
def test_each_knower_remembers_its_own_game_through_restarts_and_partial_resets(kind, autoreset, vision):
    arena, finals = envs.Arena("skirmish", 4, vision=vision, max_cycles=4, autoreset=autoreset, observation=kind()), 0
    for step in staggered(arena):
        assert_right(arena, step)
        np.testing.assert_array_equal(step.final_observations[step.truncated], history([4] * 4)[step.truncated])
        finals += step.truncated.sum()
    assert finals > 4


@pytest.mark.parametrize("autoreset", [True, False])
@pytest.mark.parametrize("memory", [envs.Memory, OwnMemory])
def test_an_observation_is_shown_each_tick_of_each_game_once(autoreset, memory):
    class Watched(InMemory):
        shown: ClassVar = Counter()
        calls: ClassVar = []

        def __init__(self):
            self.memory = memory(frames=np.zeros(3))

        def __call__(self, state):
            self.shown.update((state.team, *each) for each in zip(state.worlds, state.key, state.tick, strict=True))
            self.calls.append(state.team)
            return super().__call__(state)

    for _ in staggered(envs.Arena("skirmish", 4, max_cycles=4, autoreset=autoreset, observation=Watched)):
        assert len(Watched.calls) <= 4  # for each team: the worlds that stepped, and those that began
        Watched.calls.clear()
    assert set(Watched.shown.values()) == {1}


@every_kind
def test_snapshots_copies_and_edits_keep_the_memory_right(kind):
    arena = envs.Arena("skirmish", 4, observation=kind())
    arena.reset(seed=0), idle(arena), arena.reset(worlds=np.arange(4) == 2), idle(arena)
    saved, twins = arena.snapshot(), [copy.deepcopy(arena), pickle.loads(pickle.dumps(arena))]
    idle(arena)
    for each in (arena, arena, envs.Arena("skirmish", 4, observation=kind())):
        assert_right(each, each.restore(saved))
        assert_right(each, idle(each))
    for twin in twins:
        assert_right(twin, idle(twin))
    with arena.edit() as world:
        world.units.health[:] = 5
    assert_right(arena, idle(arena))
    with arena.edit(restart=True):
        pass
    assert (idle(arena).observations > 0).sum(axis=-1).tolist() == [[2] * 6] * 4


@every_kind
@pytest.mark.parametrize("vision", ["fog", "private"])
def test_a_policy_that_plays_both_teams_in_changing_worlds_has_a_memory_for_each(kind, vision):
    arena, shown = envs.Arena("skirmish", 4, vision=vision, max_cycles=4), []
    policy = envs.as_policy(lambda observations, masks: shown.append(observations), observation=kind())
    for number, _ in enumerate(staggered(arena)):
        if isinstance(policy.inputs.source, InMemory) and number in (1, 3, 9, 11):
            continue  # A policy is asked once a tick, and these steps are followed by a reset.
        saved = policy.snapshot()
        for state in [each for team in arena.teams for each in team.world_state.apart()]:
            expected = history(state.tick, state.units)
            policy.act(state)
            np.testing.assert_array_equal(shown.pop(), expected)
        policy.restore(saved)
        for state in [each for team in arena.teams for each in team.world_state.apart()]:
            for worlds in ([3, 0], [1, 2]):
                policy.act(state.select(worlds))
                np.testing.assert_array_equal(shown.pop(), history(state.tick, state.units)[worlds])


class Scaled(History):
    def __init__(self, scale=1):
        self.settings, self.lock = {"scale": scale}, threading.Lock()

    def __call__(self, state):
        return np.full((*state.shape, 3), self.settings["scale"])


class Counting:
    def __init__(self):
        self.calls, self.weight = 0, 1

    def __call__(self, state):
        self.calls += 1
        return np.full(state.shape, self.weight * self.calls)


@pytest.mark.parametrize("as_given", [lambda reward: reward, lambda reward: reward.__call__], ids=["object", "method"])
def test_a_reward_has_a_memory_for_each_team_which_outlasts_games_and_is_in_snapshots(as_given):
    arena = envs.Arena("duel", 2, max_cycles=2, reward=as_given(Counting()))
    arena.reset(seed=0)
    assert [idle(arena).rewards.tolist() for _ in range(3)] == [[[calls] * 2] * 2 for calls in (1, 2, 3)]
    saved = arena.snapshot()
    idle(arena), arena.restore(saved)
    assert (idle(arena).rewards == 4).all()


def test_what_the_user_changes_later_reaches_the_copies():
    arena = envs.Arena(observation=(observation := Scaled()), reward=(reward := Counting()))
    arena.reset(seed=0), idle(arena)
    observation.settings["scale"], reward.weight = 5, 10
    step = idle(arena)
    assert (set(step.observations.flat), set(step.rewards.flat)) == ({5}, {20})


def test_a_snapshot_of_an_arena_with_other_settings_is_observed_anew():
    first, second = envs.Arena(observation=Scaled(2)), envs.Arena(observation=Scaled(8))
    first.reset(seed=0)
    assert (second.restore(first.snapshot()).observations == 8).all()


def test_an_object_can_ask_to_be_shared_by_the_copies():
    class Log(list):
        def __deepcopy__(self, memo):
            return self

    class Logging(Counting):
        def __call__(self, state):
            self.log.append(state.team)
            return super().__call__(state)

    (reward := Logging()).log = Log()
    arena = envs.Arena(reward=reward)
    arena.reset(seed=0), idle(arena)
    assert (idle(arena).rewards.tolist(), reward.log) == ([[2, 2]], [0, 1, 0, 1])


def test_the_copies_of_a_noisy_observation_draw_different_noise():
    class Noisy(InAttributes):
        def __init__(self):
            self.noise = np.random.default_rng(0)

        def __call__(self, state):
            return 0 * super().__call__(state) + self.noise.random()

    arena = envs.Arena(observation=Noisy)
    assert len({value for _ in range(2) for value in arena.reset().observations.flat}) == 4


@every_kind
def test_a_checkpoints_observation_has_a_memory_for_each_policy_and_team(kind):
    pytest.importorskip("torch")
    from tiny_training import lively_network

    from fogline.agents.neural import NeuralPolicy
    from fogline.agents.observation import OtherObservation

    class Showing(NeuralPolicy):
        def decide(self, observations, *others):
            self.shown = observations[None]
            return super().decide(observations, *others)

    network = lively_network(OtherObservation("mine:History", kind(), [envs.load_scenario("skirmish")]), kind="mlp")
    games = [(envs.Arena("skirmish", 2), Showing(network)) for _ in range(2)]
    for seed, (arena, _) in enumerate(games):
        arena.reset(seed=seed)
    for _ in range(3):
        for arena, policy in games:
            saved = policy.snapshot()
            for state in [team.world_state for team in arena.teams] * 2:
                policy.act(state)
                np.testing.assert_array_equal(policy.shown, np.concatenate(history(state.tick, state.units)))
                if state.team == 1 and saved:
                    saved = policy.restore(saved)
            idle(arena)


def test_the_arguments_of_a_partial_are_copied_for_each_team_too():
    def teams_met(state, met):
        met.add(state.team)
        return np.full(state.shape, len(met))

    arena = envs.Arena("duel", reward=partial(teams_met, met=set()))
    arena.reset(seed=0)
    assert arena.step([[0, 0]]).rewards.tolist() == [[1, 1]]
