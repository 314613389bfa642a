"""Observations and rewards of a user's own, and `dense`."""

import copy
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from staging import BACKENDS, Fight, fingerprint, seated

from fogline import envs


class Clocked:
    def space(self, rules):
        tick, place = spaces.Discrete(rules.game.clock + 1), spaces.Box(0, 1, (2,), np.float32)
        return spaces.Dict({"tick": tick, "place": place})

    def __call__(self, state):
        place = np.stack([state.me.x, state.me.y], axis=-1) / state.rules.side
        return {"tick": np.broadcast_to(state.tick[:, None], state.shape), "place": place}


def ticks(state):
    return state.tick[:, None] + state.slots / 8


def scenarios_own(state):
    return np.broadcast_to(state.reward_components.sum(-1)[:, None], state.shape)


def test_an_observation_of_ones_own_does_not_get_the_layout_of_slots():
    with pytest.raises(KeyError, match=r"me\.health"):
        envs.Arena("duel", observation=Clocked()).layout["me.health"]


def idle(arena):
    return arena.step(np.zeros((arena.num_worlds, arena.num_units), int))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("vision", ["fog", "private"])
def test_both_see_a_games_last_tick_before_it_restarts(backend, vision):
    arena = envs.Arena("skirmish", 2, backend=backend, vision=vision, max_cycles=3, observation=Clocked(), reward=ticks)
    assert (arena.reset(seed=0).observations["tick"] == 0).all()
    for _ in range(3):
        step = idle(arena)
    assert step.rewards[0].tolist() == [3, 3.125, 3.25] * 2
    assert (step.final_observations["tick"] == 3).all()
    assert (step.observations["tick"] == 0).all()
    assert {key: values[1, 4] for key, values in step.observations.items()} in arena.observation_space


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("autoreset", [True, False])
def test_the_game_and_its_events_are_as_without_them(backend, autoreset):
    options = {"backend": backend, "autoreset": autoreset, "max_cycles": 40}
    plain, own = (
        envs.Arena("duel", 6, **options),
        envs.Arena("duel", 6, observation=Clocked, reward=scenarios_own, **options),
    )
    heard, seating = ([], []), seated(plain, "rush")
    for arena, events in zip((plain, own), heard, strict=True):
        arena.broker.subscribe(events.append)
        arena.reset(seed=1)
    for _ in range(60):
        actions = seating.act()
        plain.step(actions), own.step(actions)
        own._batch.final_observations[:] = plain._batch.final_observations  # Only the chosen ones are kept.
        assert fingerprint(own) == fingerprint(plain)
    assert [(e.id.tobytes(), e.payload.tobytes()) for e in heard[0]] == [
        (e.id.tobytes(), e.payload.tobytes()) for e in heard[1]
    ]


def test_a_world_that_stands_still_earns_nothing():
    arena = envs.Arena(autoreset=False, max_cycles=1, reward=ticks)
    arena.reset(seed=0)
    assert [idle(arena).rewards[0, 0] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda arena: pickle.loads(pickle.dumps(arena))])
def test_copies_and_snapshots_keep_the_task(duplicate):
    arena = envs.Arena(max_cycles=2, observation=Clocked(), reward=ticks)
    arena.reset(seed=0)
    idle(arena), idle(arena)
    saved, twin = arena.snapshot(), duplicate(arena)
    assert (idle(twin).observations["tick"][0, 0], idle(twin).rewards[0, 0]) == (1, 2)
    other = envs.Arena(observation=Clocked())
    step = other.restore(saved)
    assert (step.observations["tick"][0, 0], step.final_observations["tick"][0, 0]) == (0, 2)


def test_they_can_be_named_by_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Clocked=Clocked, ticks=ticks))
    arena = envs.Arena(observation="mine:Clocked", reward="mine:ticks")
    arena.reset(seed=0)
    step = idle(arena)
    assert (step.observations["tick"][0, 0], step.rewards[0, 0]) == (1, 1)


def test_under_private_sight_an_observation_is_given_one_session_at_a_time():
    class Known:
        def space(self, rules):
            return spaces.Discrete(rules.num_units + 1)

        def __call__(self, state):
            return (state.roster.seen >= 0).sum(axis=1, keepdims=True)

    arena = envs.Arena("control", 8, vision="private", observation=Known)
    counts = arena.reset(seed=0).observations
    assert counts.min() >= 1
    assert len(np.unique(counts[:, :5])) > 1


class Spoilt:
    """Right, but for one tick."""

    def __init__(self, spoil):
        self.spoil = spoil

    def space(self, rules):
        return spaces.Box(-1, 1, (3,), np.float32)

    def __call__(self, state):
        values = np.zeros((*state.shape, 3))
        return self.spoil(values) if state.tick[0] == 2 else values


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda v: v[:, 0], r"observation 'Spoilt' has the shape \(2, 3\), but must have \(2, 1, 3\)"),
        (lambda v: np.add(v, [0, 0, 1.5]), r"is 1.5, outside its bounds of -1 to 1, for red_0 in world 0, at \[2\]"),
        (lambda v: np.add(v, [[[0]], [[np.nan]]]), "'Spoilt' is NaN for red_0 in world 1"),
        (lambda v: None, "must be an array of float32, not NoneType"),
        (lambda v: {"a": v}, "not dict"),
        (lambda v: 1 / 0, r"'Spoilt' raised ZeroDivisionError.*test_task.py"),
    ],
)
def test_a_bad_observation_is_refused_by_name_and_the_arena_goes_on(backend, spoil, cause):
    arena, heard = envs.Arena("duel", 2, backend=backend, max_cycles=2, observation=Spoilt(spoil)), []
    arena.broker.subscribe(lambda events: heard.append(sorted(set(events.tick.tolist()))))
    arena.reset(seed=0)
    idle(arena)
    with pytest.raises(envs.InputError, match=cause):
        idle(arena)
    assert idle(arena).observations.shape == (2, 2, 3)
    assert heard == [[0], [1], [0, 2], [1]]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.zeros(2), r"reward 'once' has the shape \(2,\), but must have \(2, 3\)"),
        (np.zeros((2, 1)), r"has the shape \(2, 1\)"),
        (np.full((2, 3), np.nan), "reward 'once' is NaN for red_0 in world 0"),
        (np.full((2, 3), 1e300), "reward 'once' is inf"),
        ("1", "must be an array of float32"),
    ],
)
def test_a_bad_reward_is_refused_by_name_and_the_arena_goes_on(value, cause):
    def once(state):
        return value if state.tick[0] == 1 else np.ones(state.shape)

    arena = envs.Arena("skirmish", 2, reward=once)
    arena.reset(seed=0)
    with pytest.raises(envs.InputError, match=cause):
        idle(arena)
    assert (idle(arena).rewards == 1).all()


def with_space(space, values=None):
    return type("Odd", (), {"space": lambda *_: space, "__call__": lambda _, state: values})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"observation": "slot"}, "did you mean 'slots'"),
        ({"reward": "dens"}, "did you mean 'dense'"),
        ({"reward": "no_such_module:f"}, "importing reward 'no_such_module:f' raised ModuleNotFoundError"),
        ({"reward": 3}, "must be callable"),
        ({"observation": ticks}, r"needs a method space\(rules\)"),
        ({"observation": with_space(spaces.Text(3))}, "must be a Box"),
        ({"observation": with_space(spaces.Discrete(3), np.ones((1, 1)))}, "array of int64, not float64"),
        ({"observation": with_space(spaces.Box(0, 255, (), np.uint8), np.full((1, 1), 256))}, "is 256, outside"),
        ({"observation": with_space(spaces.Dict(a=spaces.Discrete(3)), {"b": 1})}, r"has the keys \['b'\]"),
    ],
)
def test_what_cannot_be_an_observation_or_reward_is_named(options, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.Arena(**options).reset()


def test_a_reward_may_read_the_arena_but_not_step_it():
    arena = envs.Arena(reward=lambda state: arena.state()[:, -1:] if state.tick[0] == 1 else idle(arena))
    arena.reset(seed=0)
    assert idle(arena).rewards[0, 0] > 0
    with pytest.raises(envs.InputError, match="cannot step inside"):
        idle(arena)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("vision", ["fog", "private"])
def test_dense_pays_for_damage_kills_and_a_win_and_twenty_for_a_perfect_game(backend, vision):
    fight = Fight("112", backend, options={"reward": "dense"}, vision=vision)
    paid = np.array([fight.play("idle", "jab", "jab" if tick < 3 else "idle").rewards[0].copy() for tick in range(10)])
    assert fight.last.winner[0] == 0
    assert paid[0] == pytest.approx([10 * 20 / 310] * 2 + [10 * 20 / 420])
    assert paid.sum(axis=0) == pytest.approx([20, 20, 30 * 20 / 420])


def test_dense_pays_for_an_objective():
    fight = Fight("1*...2", options={"reward": "dense"}, mode="control", objective={"capture": 1, "score": 4})
    paid = np.array([fight.play().rewards[0].copy() for _ in range(4)])
    assert paid[:, 0] * 510 / 20 == pytest.approx([50, 50, 50, 250])


def test_a_scenario_can_lift_the_cap_on_shaping():
    with pytest.raises(envs.InputError, match="uncapped = true"):
        Fight("12", rewards={"damage": 5})
    fight = Fight("12", units={"kit": ["brawler", "ranger"]}, rewards={"damage": 5, "uncapped": True})
    assert sum(fight.play("jab", "mend" if tick else "idle").rewards[0, 0] for tick in range(15)) == pytest.approx(7.5)
    assert envs.Scenario(**fight.arena.scenario.model_dump()) == fight.arena.scenario
