"""Every adapter takes another observation, another reward, private sight, and masks in the observation."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from adapter_rigs import ADAPTERS, JAB, Parts, Rig, face_to_face
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from fogline import envs, training

pytestmark = pytest.mark.filterwarnings("error")


def by_session(state):
    return state.tick[:, None] + state.slots / 8


def leaves(value):
    return [leaf for part in value.values() for leaf in leaves(part)] if isinstance(value, dict) else [value]


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("adapter", ADAPTERS)
def test_observations_are_fresh_and_in_their_space_up_to_the_final_one(adapter, masked):
    rig = Rig(adapter, face_to_face(), observation=Parts, reward=by_session, mask_in_observation=masked)
    rig.stage([100, 25])
    results = [rig.step(JAB) for _ in range(3)]
    assert [(result.reward, result.terminated) for result in results] == [(1, False), (2, False), (3, True)]
    for tick, result in enumerate(results, 1):
        assert result.observation in rig.space
        parts = result.observation.get("observation", result.observation)
        assert isinstance(parts["tick"], np.int64)
        assert (parts["tick"], parts["legal"][JAB]) == (tick, tick < 3)
        if masked:
            assert ("observation" in result.observation) == (adapter != "sb3")
            assert result.observation["action_mask"].dtype == np.int8
            assert result.observation["action_mask"].tolist() == parts["legal"].tolist()


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_masks_in_the_observation_change_nothing_else(adapter):
    plain, masked = (Rig(adapter, "duel", "rush", max_cycles=4, mask_in_observation=each) for each in (False, True))
    plain.reset(), masked.reset()
    for _ in range(4 if adapter in ("parallel", "aec", "gymnasium") else 11):
        expected, result = plain.step(1), masked.step(1)
        assert np.array_equal(result.observation["observation"], expected.observation)
        assert (result.reward, result.truncated) == (expected.reward, expected.truncated)
        assert np.array_equal(masked.arena.state(), plain.arena.state())


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_vector_env_plays_another_task_as_gymnasiums_own_would(mode):
    task = {"observation": Parts, "reward": by_session, "vision": "private", "mask_in_observation": True}
    options = task | {"opponent": "rush", "allies": "random", "agent": "red_1", "max_cycles": 3}
    native = gymnasium.make_vec("fogline/Skirmish-v0", 2, autoreset_mode=mode, threads=1, **options)
    synced = gymnasium.make_vec("fogline/Skirmish-v0", 2, "sync", {"autoreset_mode": mode}, **options)
    assert native.observation_space == synced.observation_space
    assert data_equivalence(native.reset(seed=0)[0], synced.reset(seed=0)[0], exact=True)
    for _ in range(8):
        ours, theirs = native.step([1, 2]), synced.step([1, 2])
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert data_equivalence(*(tuple(each[4].get("final_obs", ())) for each in (ours, theirs)), exact=True)
        if mode == "Disabled" and ours[3].any():
            assert data_equivalence(*(each.reset(options={"reset_mask": ours[3]})[0] for each in (native, synced)))


@pytest.mark.parametrize("masked", [False, True])
def test_each_sb3_slot_has_its_own_return_and_observation(masked):
    task = {"observation": Parts, "reward": by_session, "vision": "private", "mask_in_observation": masked}
    vec = training.sb3_vec_env("skirmish", 2, "rush", max_cycles=2, threads=1, **task)
    vec.reset()
    for _ in range(4):
        observations, rewards, _, infos = vec.step(np.zeros(6, int))
    assert rewards.tolist() == [2, 2.125, 2.25] * 2
    assert [info["episode"]["r"] for info in infos] == [3, 3.25, 3.5] * 2
    assert [info["terminal_observation"]["tick"] for info in infos] == [2] * 6
    assert observations["tick"].tolist() == [0] * 6
    assert vec.env_method("reset", indices=4)[0][0] in vec.observation_space


def test_pettingzoo_agents_have_their_own_rewards_spaces_and_arrays():
    env = envs.env("skirmish", observation=Parts, reward=by_session, mask_in_observation=True)
    env.reset(seed=0)
    for _ in env.agents:
        env.step(0)
    assert list(env.rewards.values()) == [1, 1.125, 1.25] * 2
    assert not any(map(np.shares_memory, leaves(env.observe("red_0")), leaves(env.observe("red_0"))))
    assert env.observation_space("red_0")["action_mask"] is not env.observation_space("red_1")["action_mask"]


@pytest.mark.parametrize("make", [envs.env, envs.parallel_env])
def test_the_state_can_be_had_in_a_teams_frame(make):
    env = make("skirmish")
    env.reset(seed=0)
    assert np.array_equal(env.state(team="blue"), env.arena.state(1)[0])
    assert not np.array_equal(env.state(team="blue"), env.state())


class Count:
    """Right, but at one tick."""

    bad = None

    def space(self, rules):
        return spaces.Discrete(100)

    def __call__(self, state):
        return np.full(state.shape, -1 if state.tick[0] == self.bad else state.tick[0])

    def reward(self, state):
        return np.where(self(state) < 0, np.nan, 1)


@pytest.mark.parametrize("option", ["observation", "reward"])
@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_refused_observation_or_reward_is_named_and_a_reset_goes_on(adapter, option):
    counts = Count(), Count()
    rig, unharmed = (
        Rig(adapter, "duel", "rush", **{option: count if option == "observation" else count.reward}) for count in counts
    )
    counts[0].bad = 2
    rig.reset(), rig.step(1)
    with pytest.raises(envs.InputError, match=f"{option} '(Count|reward)' is (-1|NaN).* for red_0"):
        rig.step(1)
    with pytest.raises(envs.InputError, match=r"results are lost: call reset\(\)"):
        rig.step(1)
    if option == "observation":
        counts[0].bad = 0
        with pytest.raises(envs.InputError, match="'Count' is -1"):
            rig.reset()
    counts[0].bad = None
    rig.reset(), unharmed.reset()
    for _ in range(3):
        result = rig.step(1)
        assert result.observation in rig.space
        assert data_equivalence(vars(result), vars(unharmed.step(1)), exact=True)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda rig: pickle.loads(pickle.dumps(rig))])
@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_copy_keeps_the_task(adapter, duplicate):
    rig = Rig(adapter, "duel", "rush", observation=Parts, reward="dense", mask_in_observation=True)
    rig.reset()
    twin = duplicate(rig)
    assert data_equivalence(vars(twin.step(1)), vars(rig.step(1)), exact=True)


def test_sb3_refuses_a_second_action_mask():
    class Masks(Count):
        def space(self, rules):
            return spaces.Dict(action_mask=spaces.MultiBinary(43))

    with pytest.raises(envs.InputError, match="'action_mask' of its own"):
        training.sb3_vec_env(num_worlds=1, observation=Masks, mask_in_observation=True)
