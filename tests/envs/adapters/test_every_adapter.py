"""What must hold through every adapter: endings, rewards, fresh arrays, bad input, copies."""

import copy
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from adapter_rigs import ADAPTERS, JAB, Rig, face_to_face
from gymnasium.utils.env_checker import data_equivalence
from shapes import SHAPES

from fogline import envs
from fogline.envs.actions import IDLE, RUN
from fogline.envs.adapters.infos import REWARD_KEYS
from fogline.envs.tables.records import REWARD_COMPONENTS

pytestmark = pytest.mark.parametrize("adapter", ADAPTERS)


def jab(observations, masks):
    return np.full(masks.shape[:-1], JAB)


def flags(results):
    return [(bool(result.terminated), bool(result.truncated)) for result in results]


def test_max_cycles_truncates(adapter):
    rig = Rig(adapter, face_to_face(), max_cycles=3)
    rig.stage(health=100)
    results = [rig.step(IDLE) for _ in range(3)]
    assert flags(results) == [(False, False), (False, False), (False, True)]
    assert results[-1].info["winner"] == -1


def test_a_wipe_on_the_last_cycle_terminates(adapter):
    rig = Rig(adapter, face_to_face(), max_cycles=3)
    rig.stage(health=[100, 30])
    assert flags([rig.step(JAB) for _ in range(3)]) == [(False, False), (False, False), (True, False)]


def test_the_games_own_clock_terminates(adapter):
    rig = Rig(adapter, face_to_face(clock=2))
    rig.stage(health=100)
    assert flags([rig.step(IDLE) for _ in range(2)]) == [(False, False), (True, False)]


@pytest.mark.parametrize(("action", "opponent", "sign", "winner"), [(JAB, "idle", 1, 0), (IDLE, jab, -1, 1)])
def test_the_last_kill_and_the_outcome_are_paid_once_to_the_right_side(adapter, action, opponent, sign, winner):
    rig = Rig(adapter, face_to_face(rewards={"outcome": 1, "kills": 0.25, "damage": 0}), opponent)
    rig.stage(health=20)
    first, last = rig.step(action), rig.step(action)
    assert (first.reward, last.reward, last.info["winner"]) == (0, sign * 1.25, winner)
    if adapter == "sb3":
        assert (last.info["episode"]["r"], last.info["episode"]["l"]) == (sign * 1.25, 2)
    else:
        paid = {name: last.info[key] for name, key in zip(REWARD_COMPONENTS, REWARD_KEYS, strict=True)}
        assert paid == {"outcome": sign, "kills": sign * 0.25, "damage": 0, "objective": 0}
        assert last.info["rank"] == winner
    if adapter in ("next_step", "same_step", "sb3"):
        after = rig.step(IDLE)
        assert (after.reward, *flags([after])) == (0, (False, False))


def test_the_final_observation_is_that_of_a_world_that_does_not_restart(adapter):
    rig, arena = Rig(adapter, "duel", "random", max_cycles=5), envs.Arena("duel", autoreset=False, max_cycles=5)
    rig.reset(seed=3)
    arena.reset(seed=3)
    blue = envs.make_policy("random")
    for _ in range(5):
        result = rig.step(RUN)
        step = arena.step([[RUN, blue.act(arena.teams[1].world_state)[0, 0]]])
        np.testing.assert_array_equal(result.observation, step.observations[0, 0])
    assert result.truncated


def test_what_was_returned_never_changes(adapter):
    rig = Rig(adapter, "duel", "random", max_cycles=4)
    kept = [rig.reset()]
    copies = copy.deepcopy(kept)
    for action in range(RUN, RUN + 4):
        kept.append(vars(rig.step(action)))
        copies.append(copy.deepcopy(kept[-1]))
    rig.reset(seed=1)
    rig.step(RUN)
    assert data_equivalence(tuple(kept), tuple(copies), exact=True)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (43, "out of range"),
        (-1, "out of range"),
        (1.5, "integer"),
        ("run", "integer"),
        ([1, 2], "one"),
        ([1.0], "integer"),
    ],
)
def test_a_bad_action_is_refused_before_anything_happens(adapter, action, cause):
    asked = []
    rig = Rig(adapter, "duel", lambda observations, masks: asked.append(1) or jab(observations, masks))
    rig.reset()
    before = rig.arena.state()
    with pytest.raises(envs.InputError, match=cause):
        rig.step(action)
    np.testing.assert_array_equal(rig.arena.state(), before)
    assert not asked
    rig.step(np.int32(IDLE))
    assert asked == [1]


@pytest.mark.parametrize("observation", ["slots", "grid"])
@pytest.mark.parametrize(("shape", "actions"), [("wide", 75), ("narrow", 28)])
def test_spaces_masks_and_errors_follow_the_scenarios_shape(adapter, shape, actions, observation):
    options = {"allies": "random"} if adapter in ("gymnasium", "next_step", "same_step") else {}
    if adapter in ("parallel", "aec"):
        options["policies"] = {"red": "random", "red_0": None}
    rig = Rig(adapter, SHAPES[shape], "random", observation=observation, mask_in_observation=True, **options)
    rig.reset()
    with pytest.raises(envs.InputError, match=f"actions are 0 to {actions - 1}"):
        rig.step(actions)
    result = rig.step(actions - 1)
    assert result.observation in rig.space
    assert result.observation["action_mask"].shape == (actions,)


def test_an_action_may_keep_a_last_axis_of_one(adapter):
    played = []
    for action in (RUN + 2, np.array([RUN + 2]), [RUN + 2]):
        rig = Rig(adapter, "duel")
        rig.reset()
        played.append(rig.step(action).observation)
        assert rig.arena.teams[0].world_state.last_actions[0, 0] == RUN + 2
    np.testing.assert_array_equal(played[1:], [played[0]] * 2)


def spoil(returned):
    if isinstance(returned, np.ndarray) and returned.dtype != object:
        returned[...] = 1
    elif isinstance(returned, dict | tuple | list | np.ndarray):
        for part in returned.values() if isinstance(returned, dict) else returned:
            spoil(part)


def test_writing_into_what_was_returned_changes_nothing(adapter):
    spoilt, clean = (Rig(adapter, "duel", "utility", max_cycles=4) for _ in range(2))
    spoil(spoilt.reset())
    clean.reset()
    for action in range(RUN, RUN + 4):
        result, expected = vars(spoilt.step(action)), vars(clean.step(action))
        for info in (result["info"], expected["info"]):
            info.get("episode", {}).pop("t", None)
        assert data_equivalence(result, expected, exact=True)
        spoil(result)
        if adapter == "aec":
            assert data_equivalence(spoilt.env.last(), clean.env.last(), exact=True)
        elif adapter != "parallel":
            spoil(spoilt.env.unwrapped.action_masks())
            np.testing.assert_array_equal(spoilt.env.unwrapped.action_masks(), clean.env.unwrapped.action_masks())


def test_a_step_before_reset_or_after_the_end_is_refused(adapter):
    rig = Rig(adapter, "duel", max_cycles=1)
    with pytest.raises(envs.InputError, match="before the first reset"):
        rig.step(IDLE)
    rig.reset()
    rig.step(IDLE)
    if adapter in ("parallel", "aec", "gymnasium"):
        with pytest.raises(envs.InputError, match="has ended"):
            rig.step(IDLE)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scenario": "dual"}, "did you mean 'duel'"),
        ({"opponent": "rsuh"}, "did you mean 'rush'"),
        ({"render_mode": "rgb"}, "human, rgb_array, ansi"),
        ({"backend": "jax"}, "numba, numpy"),
        ({"max_cycles": 0}, "max_cycles must be"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_bad_options_are_refused_with_the_choices(adapter, options, cause):
    with pytest.raises(envs.InputError, match=cause):
        Rig(adapter, **{"scenario": "duel"} | options)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rig: pickle.loads(pickle.dumps(rig))])
def test_a_copy_made_mid_game_plays_on_alike_and_apart(adapter, clone):
    rig = Rig(adapter, "duel", "utility", render_mode="rgb_array")
    rig.reset()
    for _ in range(5):
        rig.step(RUN)
    rig.env.render()
    twin = clone(rig)
    played = [[each.step(RUN + tick % 3).observation for tick in range(10)] for each in (rig, twin)]
    np.testing.assert_array_equal(*played)
    np.testing.assert_array_equal(rig.env.render(), twin.env.render())


def test_an_opponents_factory_is_not_told_the_seed_of_the_games(adapter, monkeypatch):
    told = []
    monkeypatch.setitem(sys.modules, "spy", SimpleNamespace(make=lambda seed: told.append(seed) or jab))
    rig = Rig(adapter, "duel", "spy:make", **({"seed": 77} if adapter == "sb3" else {}))
    rig.reset(seed=77)
    (seed,) = told
    games = envs.Arena("duel")
    games.reset(seed=seed)
    assert seed != 77
    assert rig.arena.world.match.seed[0] not in (seed, games.world.match.seed[0])


def test_both_back_ends_give_the_same(adapter):
    rigs = [Rig(adapter, "duel", "rush", backend=backend) for backend in ("numpy", "numba")]
    assert [rig.arena.backend for rig in rigs] == ["numpy", "numba"]
    played = [(rig.reset(), *(vars(rig.step(RUN + tick % 3)) for tick in range(8))) for rig in rigs]
    assert data_equivalence(*played, exact=True)
