"""Real clients run unmodified."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from fogline import envs

DUEL = "fogline.envs:fogline/Duel-v0"
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "device": "cpu"}


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


class CountIllegal(gymnasium.Wrapper):
    illegal = steps = 0

    def step(self, action):
        result = super().step(action)
        self.illegal += result[-1]["illegal"]
        self.steps += 1
        return result


def test_plain_ppo_trains_on_an_id():
    model = PPO("MlpPolicy", DUEL, seed=0, **SMALL)
    before = weights(model)
    model.learn(128)
    assert not torch.equal(before, weights(model))
    assert model.ep_info_buffer


def test_maskable_ppo_trains_and_evaluates_with_masks():
    training, evaluating = (CountIllegal(gymnasium.make(DUEL, opponent="rush")) for _ in range(2))
    callback = MaskableEvalCallback(Monitor(evaluating), eval_freq=64, n_eval_episodes=2, verbose=0)
    MaskablePPO("MlpPolicy", training, seed=0, **SMALL).learn(64, callback=callback)
    assert np.isfinite(callback.best_mean_reward)
    assert training.steps == 64
    assert evaluating.steps > 0
    assert training.illegal == evaluating.illegal == 0


@pytest.mark.parametrize("start_method", ["fork", pytest.param("forkserver", marks=pytest.mark.slow)])
def test_subproc_vec_env(start_method):
    vec = make_vec_env(
        DUEL,
        n_envs=2,
        env_kwargs={"opponent": "rush", "max_cycles": 20, "render_mode": None},
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": start_method},
    )
    try:
        model = MaskablePPO("MlpPolicy", vec, seed=0, **SMALL).learn(64)
        assert len(model.ep_info_buffer) >= 2
        assert get_action_masks(vec).shape == (2, vec.action_space.n)
    finally:
        vec.close()


def test_async_vector_env_plays_as_the_native_one_after_threads_have_run():
    make = partial(gymnasium.make_vec, DUEL, 2, opponent="rush", max_cycles=10)
    busy = envs.Arena("duel", 512, threads=2)
    busy.reset(seed=0)
    busy.step(np.zeros((512, 2), int))
    native, forked = make(), make(vectorization_mode="async")
    try:
        np.testing.assert_array_equal(native.reset(seed=1)[0], forked.reset(seed=1)[0])
        for tick in range(25):
            np.testing.assert_array_equal(native.step([tick, 1])[0], forked.step([tick, 1])[0])
    finally:
        forked.close()


def test_supersuit_vectorises_the_parallel_env_for_sb3():
    supersuit = pytest.importorskip("supersuit")
    one = supersuit.pettingzoo_env_to_vec_env_v1(envs.parallel_env("skirmish", max_cycles=10))
    vec = supersuit.concat_vec_envs_v1(one, 2, num_cpus=0, base_class="stable_baselines3")
    assert vec.num_envs == 12
    model = PPO("MlpPolicy", vec, **SMALL)
    before = weights(model)
    model.learn(12 * 32)
    assert model.rollout_buffer.episode_starts.sum() == 12 * 4
    assert not torch.equal(before, weights(model))


def test_record_video(tmp_path):
    import imageio_ffmpeg

    env = gymnasium.make(DUEL, opponent="rush", render_mode="rgb_array", max_cycles=6)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), episode_trigger=lambda _: True)
    env.reset(seed=0)
    for _ in range(6):
        env.step(1)
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] == 7


def test_vector_record_episode_statistics():
    vec = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(DUEL, 4, opponent="rush", threads=1))
    vec.reset(seed=0)
    returns, games = np.zeros(4), 0
    for _ in range(120):
        _, rewards, terminated, _, infos = vec.step(np.zeros(4, int))
        returns += rewards
        if terminated.any():
            np.testing.assert_allclose(infos["episode"]["r"][terminated], returns[terminated])
            assert (returns[terminated] < -1).all()
            returns[terminated] = 0
            games += terminated.sum()
    assert games >= 4


@pytest.mark.parametrize(
    "options",
    [{}, {"observation": "entities", "reward": "dense"}, {"observation": "grid", "vision": "private"}],
    ids=["slots", "entities", "grid"],
)
@pytest.mark.parametrize("masked", [False, True])
def test_torchrl_rolls_out_with_masks(options, masked):
    from torchrl.envs.libs.pettingzoo import PettingZooWrapper

    game = envs.parallel_env("skirmish", max_cycles=12, mask_in_observation=masked, **options)
    env = PettingZooWrapper(game, categorical_actions=True, seed=0)
    rollout = env.rollout(30)
    assert len(rollout) == 12
    for team in ("red", "blue"):
        masks, actions = rollout[team, "action_mask"], rollout[team, "action"]
        assert masks.shape == (12, 3, 43)
        assert not masks.all()
        assert masks.gather(-1, actions[..., None]).all()
        assert not rollout["next", team, "info", "illegal"].any()
