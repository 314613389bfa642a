"""A model that was trained under wrappers plays as it did there, or is refused."""

import cloudpickle
import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

pytest.importorskip("stable_baselines3")

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnvWrapper, VecNormalize

from fogline import envs


class Bonus(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *flags, info = self.env.step(action)
        return observation, reward + info["reward_damage"], *flags, info


class Blinded(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        observation[100:] = 0
        return observation, *rest


class Repeated(gymnasium.Wrapper):
    def step(self, action):
        return result if any((result := self.env.step(action))[2:4]) else self.env.step(action)


class Halved(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation / 2


class HalvedSlots:
    def space(self, rules):
        return gymnasium.spaces.Box(-8, 8, (176,))

    def __call__(self, state):
        return state.observations / 2


class VecScaled(VecEnvWrapper):
    def __init__(self, venv, observations=1, rewards=1):
        super().__init__(venv)
        self.observations, self.rewards = observations, rewards

    def reset(self):
        return self.venv.reset() * self.observations

    def step_wait(self):
        observations, rewards, *rest = self.venv.step_wait()
        return observations * self.observations, rewards * self.rewards, *rest


def stacked(env, **options):
    return wrappers.FrameStackObservation(env, 3, **options)


def doubled(env):
    return wrappers.TransformObservation(env, lambda observation: 2 * observation, env.observation_space)


REPEATABLE = {
    "normalized": (wrappers.NormalizeObservation, {}),
    "stacked": (stacked, {}),
    "stacked on zeros": (lambda env: stacked(env, padding_type="zero"), {}),
    "stacked on ones": (lambda env: stacked(env, padding_type=np.ones(176, np.float32)), {}),
    "normalized, stacked": (lambda env: stacked(wrappers.NormalizeObservation(env)), {}),
    "stacked, flattened": (lambda env: wrappers.FlattenObservation(stacked(env)), {}),
    "doubled": (doubled, {}),
    "rescaled": (lambda env: wrappers.RescaleObservation(env, np.float32(0), np.float32(1)), {}),
    "flattened entities": (wrappers.FlattenObservation, {"observation": "entities", "mask_in_observation": True}),
    "an observation of one's own": (lambda env: env, {"observation": HalvedSlots}),
    "other rewards": (lambda env: Bonus(wrappers.NormalizeReward(env)), {}),
    "both normalisations": (lambda env: VecNormalize(DummyVecEnv([lambda: wrappers.NormalizeObservation(env)])), {}),
    "other rewards, batched": (lambda env: VecScaled(DummyVecEnv([lambda: env]), rewards=2), {}),
}


def duel(**options):
    return gymnasium.make("fogline.envs:fogline/Duel-v0", opponent="idle", max_cycles=5, **options)


def trained(wrap, **options):
    settings = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "policy_kwargs": {"net_arch": []}}
    model = PPO("MlpPolicy", wrap(duel(**options)), seed=0, device="cpu", **settings).learn(16)
    if model.env.has_attr("update_running_mean"):
        model.env.env_method("set_wrapper_attr", "update_running_mean", False)
    if scaler := model.get_vec_normalize_env():
        scaler.training = False
    return model


def reloaded(model, folder, **options):
    model.save(folder / "model.zip")
    return PPO.load(folder / "model.zip", device="cpu", **options)


def assert_sees_as(model, policy):
    vec = model.get_env()
    state, observations = vec.get_attr("arena")[0].teams[0].world_state, vec.reset()
    for move in np.random.default_rng(0).integers(1, 9, (12, 1)):
        saved = policy.snapshot()
        np.testing.assert_allclose(policy.inputs.rows(state), observations, rtol=1e-5, atol=1e-6)
        policy.restore(saved)
        assert policy.act(state).item() == model.predict(observations, deterministic=True)[0].item()
        observations, *_ = vec.step(move)


@pytest.mark.parametrize("name", REPEATABLE)
def test_a_model_plays_as_under_its_gymnasium_wrappers(name, tmp_path):
    wrap, options = REPEATABLE[name]
    model = trained(wrap, **options)
    assert_sees_as(model, cloudpickle.loads(cloudpickle.dumps(envs.as_policy(model))))
    assert_sees_as(model, envs.as_policy(reloaded(model, tmp_path, env=model.get_env())))


@pytest.mark.parametrize("frame_stack", [None, 3])
def test_stacked_frames_are_known_by_their_shape(frame_stack, tmp_path):
    model = trained(stacked)
    for player in (model, reloaded(model, tmp_path)):
        assert_sees_as(model, envs.as_policy(player, frame_stack=frame_stack))


@pytest.mark.parametrize("name", ["normalized", "normalized, stacked", "doubled", "rescaled"])
def test_a_loaded_model_that_has_lost_its_wrappers_is_refused(name, tmp_path):
    model = trained(REPEATABLE[name][0])
    loaded = reloaded(model, tmp_path)
    with pytest.raises(envs.InputError, match="wrappers are not saved with a model"):
        envs.make_policy(loaded)
    if "normalized" in name:
        assert_sees_as(model, envs.as_policy(loaded, normalize=model.get_env().envs[0]))
        with pytest.raises(envs.InputError, match="seen no observation"):
            envs.as_policy(loaded, normalize=REPEATABLE[name][0](duel()))


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (Halved, "Halved"),
        (Blinded, "Blinded"),
        (Repeated, "Repeated"),
        (lambda env: wrappers.DelayObservation(env, 1), "DelayObservation"),
        (lambda env: wrappers.TransformAction(env, lambda action: 42 - action, env.action_space), "TransformAction"),
        (lambda env: VecScaled(DummyVecEnv([lambda: env]), observations=2), "VecScaled"),
    ],
)
def test_a_wrapper_that_cannot_be_repeated_is_refused_by_name(wrap, name):
    model = trained(wrap)
    for options in ({}, {"observation": "slots"}):
        with pytest.raises(envs.InputError, match=f"wrapped in {name}"):
            envs.as_policy(model, **options)


def test_an_observation_can_stand_for_such_a_wrapper():
    model = trained(Halved)
    assert_sees_as(model, envs.as_policy(model, observation=HalvedSlots))


@pytest.mark.parametrize("wrap", [stacked, Halved])
def test_wrappers_in_other_processes_are_repeated_or_refused(wrap):
    vec = SubprocVecEnv([lambda: wrap(duel())], start_method="fork")
    try:
        model = PPO("MlpPolicy", vec, device="cpu")
        if wrap is stacked:
            assert envs.as_policy(model).inputs.frames == 3
        else:
            with pytest.raises(envs.InputError, match=r"Halved.*in a SubprocVecEnv"):
                envs.as_policy(model)
    finally:
        vec.close()
