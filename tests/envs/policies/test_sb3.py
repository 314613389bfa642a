"""A Stable-Baselines3 model plays as in the environment that it was trained in."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

from adapter_rigs import Parts, Pictured
from sb3_contrib import MaskablePPO, RecurrentPPO
from shapes import WIDE
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import CombinedExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from fogline import envs
from fogline.training import sb3_vec_env

pytestmark = pytest.mark.filterwarnings("ignore:Treating image space")
WRAPPERS = {
    "bare": lambda vec: vec,
    "normalized": VecNormalize,
    "rewards": lambda vec: VecNormalize(vec, norm_obs=False),
    "stacked": lambda vec: VecFrameStack(vec, 4),
    "normalized, then stacked": lambda vec: VecFrameStack(VecNormalize(vec), 4),
    "stacked, then normalized": lambda vec: VecNormalize(VecFrameStack(vec, 4)),
}


class Flattening(CombinedExtractor):
    """SB3's own would give an image to a CNN that needs 36 pixels a side."""

    def __init__(self, space):
        flat = {key: gymnasium.spaces.Box(0, 1, (gymnasium.spaces.flatdim(part),)) for key, part in space.items()}
        super().__init__(gymnasium.spaces.Dict(flat))


def trained(algorithm, wrappers="bare", scenario="skirmish", **options):
    """A model, in games that are cut off after 5 ticks."""
    vec = WRAPPERS[wrappers](sb3_vec_env(scenario, 3, "idle", team=0, max_cycles=5, threads=1, **options))
    shape = {"net_arch": []} | ({"lstm_hidden_size": 8, "n_lstm_layers": 2} if algorithm is RecurrentPPO else {})
    settings = {"buffer_size": 90} if algorithm is DQN else {"n_steps": 4, "batch_size": 36, "n_epochs": 1}
    kind = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    if isinstance(vec.observation_space, gymnasium.spaces.Dict):
        kind, shape = kind.replace("Mlp", "MultiInput"), shape | {"features_extractor_class": Flattening}
    model = algorithm(kind, vec, policy_kwargs=shape, seed=0, device="cpu", **settings).learn(36)
    if algorithm is RecurrentPPO:
        for weight in model.policy.lstm_actor.parameters():
            weight.data *= 5  # So that what it remembers decides.
    if scaler := model.get_vec_normalize_env():
        scaler.training = False
    return model


def reloaded(model, folder, **options):
    model.save(folder / "model.zip")
    return type(model).load(folder / "model.zip", device="cpu", **options)


def assert_plays_as(model, policy):
    vec = model.get_env()
    state = vec.unwrapped.arena.teams[0].world_state
    observations, lstm, starts, chosen = vec.reset(), None, None, set()
    for moves in np.random.default_rng(0).integers(1, 9, (17, vec.num_envs)):
        masks = {"action_masks": vec.unwrapped.action_masks()} if isinstance(model, MaskablePPO) else {}
        actions, lstm = model.predict(observations, lstm, starts, deterministic=True, **masks)
        expected, saved = actions.reshape(state.shape), policy.snapshot()
        assert policy.act(state).tolist() == expected.tolist()
        policy.restore(saved)
        for worlds in ([2, 0], [1]):
            assert policy.act(state.select(worlds)).tolist() == expected[worlds].tolist()
        observations, _, starts, _ = vec.step(moves)
        chosen |= set(actions.tolist())
    assert len(chosen) > 3


@pytest.mark.parametrize("wrappers", WRAPPERS)
@pytest.mark.parametrize("algorithm", [MaskablePPO, RecurrentPPO])
def test_a_model_plays_as_under_its_wrappers_from_game_to_game(algorithm, wrappers, tmp_path):
    model = trained(algorithm, wrappers)
    assert_plays_as(model, pickle.loads(pickle.dumps(envs.as_policy(model))))
    frames, scaler = 4 if "stacked" in wrappers else 1, copy.deepcopy(model.get_vec_normalize_env())
    assert_plays_as(model, envs.as_policy(reloaded(model, tmp_path), frame_stack=frames, normalize=scaler))


@pytest.mark.parametrize(
    ("algorithm", "wrappers"), [*((PPO, each) for each in WRAPPERS), (DQN, "bare"), (DQN, "normalized")]
)
def test_a_loaded_model_is_refused_only_if_it_has_lost_its_normalisation(algorithm, wrappers, tmp_path):
    model = trained(algorithm, wrappers)
    loaded = reloaded(model, tmp_path)
    if "normalized" in wrappers:
        with pytest.raises(envs.InputError, match=r"VecNormalize.*normalize="):
            envs.make_policy(loaded)
        envs.as_policy(loaded, normalize=False)
    else:
        assert_plays_as(model, envs.make_policy(loaded))


@pytest.mark.parametrize("wrappers", WRAPPERS)
@pytest.mark.parametrize("options", [{"observation": Pictured()}, {"mask_in_observation": True}], ids=["own", "masks"])
def test_a_model_of_a_dict_plays_as_under_its_wrappers(options, wrappers, tmp_path):
    model = trained(MaskablePPO, wrappers, **options)
    assert_plays_as(model, pickle.loads(pickle.dumps(envs.as_policy(model))))
    scaler, loaded = copy.deepcopy(model.get_vec_normalize_env()), reloaded(model, tmp_path)
    assert_plays_as(model, envs.as_policy(loaded, observation=options.get("observation"), normalize=scaler))
    if "normalized" in wrappers:
        with pytest.raises(envs.InputError, match=r"VecNormalize.*normalize="):
            envs.as_policy(loaded, observation=options.get("observation"))


@pytest.mark.parametrize(("algorithm", "wrappers"), [(DQN, "bare"), (DQN, "rewards"), (PPO, "rewards")])
def test_a_loaded_model_of_a_users_observation_that_was_never_normalised_plays(algorithm, wrappers, tmp_path):
    model = trained(algorithm, wrappers, observation=Pictured())
    assert_plays_as(model, envs.as_policy(reloaded(model, tmp_path), observation=Pictured))


def test_frames_are_stacked_along_the_axis_that_the_model_knows(monkeypatch):
    monkeypatch.setitem(WRAPPERS, "first", lambda vec: VecFrameStack(vec, 2, channels_order="first"))
    model = trained(RecurrentPPO, "first", observation=Pictured(), mask_in_observation=True)
    assert_plays_as(model, envs.as_policy(model))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("observation", ["entities", "grid"])
def test_a_loaded_model_of_a_built_in_observation_is_recognised(observation, masked, tmp_path):
    model = trained(MaskablePPO, observation=observation, mask_in_observation=masked)
    assert_plays_as(model, envs.make_policy(reloaded(model, tmp_path)))


def test_a_loaded_model_of_an_unknown_observation_asks_for_it(arena, tmp_path):
    loaded = reloaded(trained(PPO, observation=Pictured()), tmp_path)
    with pytest.raises(envs.InputError, match=r"trained on .*'table': \(8, 22\).*observation="):
        envs.make_policy(loaded)
    with pytest.raises(envs.InputError, match=r"observation 'Parts' has shape .*observation="):
        envs.as_policy(loaded, observation=Parts, frame_stack=1).act(arena.teams[0].world_state)


def test_a_model_loaded_into_an_environment_without_its_normalisation_is_refused(tmp_path):
    model = trained(PPO, "normalized")
    bare = model.get_env().unwrapped
    for env, cause in ((bare, "trained under a VecNormalize"), (VecNormalize(bare), "seen no observation")):
        with pytest.raises(envs.InputError, match=cause):
            envs.as_policy(reloaded(model, tmp_path, env=env))


def test_wrappers_that_do_not_fit_the_model_are_refused():
    model, stacked = trained(PPO), trained(PPO, "stacked, then normalized")
    for player, options, cause in [
        (model, {"frame_stack": 4}, r"trained on observations of shape \(176,\).*frame_stack=4"),
        (stacked, {"frame_stack": 2, "normalize": False}, r"shape \(704,\).*frame_stack=2"),
        (model, {"normalize": stacked.get_env()}, r"statistics of shape \(704,\)"),
        (PPO("MlpPolicy", "CartPole-v1", device="cpu"), {}, r"trained on observations of shape \(4,\)"),
    ]:
        with pytest.raises(envs.InputError, match=cause):
            envs.as_policy(player, **options)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, RecurrentPPO, DQN])
def test_an_environment_with_a_trained_opponent_can_be_copied(algorithm, duplicate):
    env = envs.parallel_env("skirmish", opponent=trained(algorithm, "stacked, then normalized"))
    env.reset(seed=0)
    copies = [duplicate(env)]  # Before the model has played, and in mid-game.
    for tick in range(8):
        copies += [duplicate(env)] if tick == 3 else []
        for each in (env, *copies):
            each.step(dict.fromkeys(each.agents, 0))
        assert all(np.array_equal(each.state(), env.state()) for each in copies)


def test_a_gymnasium_id_with_a_trained_opponent_can_be_copied_though_its_spec_holds_the_model():
    env = gymnasium.make("fogline/Duel-v0", opponent=trained(PPO))
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert all(np.array_equal(env.step(0)[0], twin.step(0)[0]) for _ in range(5))


def test_a_policy_can_be_copied_after_its_model_has_trained_on(arena):
    model, state = trained(PPO), arena.teams[0].world_state
    policy = envs.as_policy(model)
    model.learn(36)
    assert copy.deepcopy(policy).act(state).tolist() == policy.act(state).tolist()


def first_state(scenario):
    arena = envs.Arena(scenario, 2)
    arena.reset(seed=0)
    return arena.teams[0].world_state


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
@pytest.mark.parametrize("observation", ["slots", "grid"])
def test_a_model_of_another_shape_plays_its_own_scenario_and_no_other(observation, tmp_path):
    model = trained(MaskablePPO, "stacked", WIDE, observation=observation)
    for player in (model, reloaded(model, tmp_path)):
        policy, state = envs.as_policy(player), first_state(WIDE)
        assert np.take_along_axis(state.masks, policy.act(state)[..., None], axis=-1).all()
        assert policy.inputs.frames == 4
        with pytest.raises(envs.InputError, match="trained with 75 actions, but duel-v0 has 43"):
            policy.act(first_state("duel"))
    with pytest.raises(envs.InputError, match="trained under a VecNormalize"):
        envs.as_policy(reloaded(trained(PPO, "normalized", WIDE, observation=observation), tmp_path))


def test_a_model_is_refused_where_slots_is_wider(tmp_path):
    marsh = envs.Scenario(name="marsh", map="1~2", teams=envs.load_scenario("duel").teams, tiles={"~": {"heal": 1}})
    model = trained(PPO)
    for player in (model, reloaded(model, tmp_path)):
        with pytest.raises(envs.InputError, match=r"in marsh, this model .* \(176,\).* \(185,\)"):
            envs.as_policy(player).act(first_state(marsh))
