"""Outside models in games with a radio, with events of mods, or with sight by team."""

import pickle

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from fogline import envs
from fogline.training import sb3_vec_env

ACTIONS, RADIO = 43, {"symbols": 2}


def model_of(vec, kind=MaskablePPO, symbol=None):
    """An untrained model. With a `symbol`, it says that whenever it can."""
    network = "MlpPolicy" if vec.observation_space.shape else "MultiInputPolicy"
    model = kind(network, vec, n_steps=4, batch_size=12, n_epochs=1, seed=0, policy_kwargs={"net_arch": [8]})
    if symbol is not None:
        model.policy.action_net.bias.data[symbol * ACTIONS : (symbol + 1) * ACTIONS] += 10
    return model


def vec_of(scenario="skirmish", **options):
    return sb3_vec_env(scenario, 2, "idle", threads=1, **options)


def chosen(player, scenario="skirmish", team=0, **options):
    arena = envs.Arena(scenario, 2, **options)
    seating = envs.Seating(arena)
    seating.seat(player, team)
    arena.reset(seed=0)
    arena.step(actions := seating.act())
    return actions[:, arena.teams[team].units]


@pytest.mark.parametrize("options", [{}, {"observation": "entities-v1", "mask_in_observation": True}])
def test_maskable_ppo_trains_with_a_radio_and_speaks_when_seated(options):
    model = model_of(vec := vec_of(radio=RADIO, **options), symbol=2).learn(24)
    vec.seed(0)
    expected, _ = model.predict(vec.reset(), action_masks=vec.action_masks(), deterministic=True)
    assert (expected // ACTIONS == 2).all()
    for player in (model, model.policy):  # with its environment, and without
        assert chosen(player, radio=RADIO)[0].tolist() == expected[:3].tolist()


@pytest.mark.parametrize("kind", [MaskablePPO, PPO])
def test_a_model_is_silent_for_a_team_without_a_radio_and_refused_for_another_radio(kind):
    model = model_of(vec_of(radio=RADIO), kind, symbol=2)
    assert (chosen(model, team=1, radio=(RADIO, False)) < ACTIONS).all()
    for radio, found in ((False, "none"), (True, "8")):
        with pytest.raises(envs.InputError, match=f"trained with a radio of 2 symbols, but .* has {found}"):
            chosen(model, radio=radio)


@pytest.mark.parametrize("options", [{}, {"observation": "grid"}, {"mask_in_observation": True}])
def test_a_model_that_never_had_a_radio_plays_as_it_does_without(options):
    vec = VecNormalize(VecFrameStack(vec_of(**options), 2))
    policy = envs.as_policy(model_of(vec).learn(24))
    plain = chosen(policy)
    assert np.array_equal(chosen(policy, radio=True), plain)
    assert np.array_equal(chosen(pickle.loads(pickle.dumps(policy)), radio=True), plain)
    assert (chosen(policy, "ctf", radio=True) < ACTIONS).all()


def test_only_what_a_model_has_no_room_for_is_left_out():
    arena = envs.Arena("ctf", radio=RADIO)
    arena.reset(seed=0)
    whole = arena.step(np.full((1, 8), ACTIONS)).observations[:, :4]
    for vec, kept in ((vec_of("ctf"), np.r_[:191]), (vec_of("ctf", radio=RADIO), np.r_[:199])):
        assert np.array_equal(envs.as_policy(model_of(vec)).inputs(arena.teams[0].world_state), whole[..., kept])
    shown = envs.as_policy(lambda *_: 0, without="events").inputs(arena.teams[0].world_state)
    assert np.array_equal(shown, whole[..., np.r_[:176, 191:199]])
    with pytest.raises(envs.InputError, match=r"observations of shape \(191,\)"):
        chosen(model_of(vec_of("ctf")))


def test_a_function_gets_its_teams_masks():
    def last_legal(observations, masks):
        return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)

    plain = chosen(last_legal)
    assert np.array_equal(chosen(last_legal, radio=RADIO), plain + 2 * ACTIONS)
    assert np.array_equal(chosen(last_legal, radio=(False, RADIO)), plain)
    assert np.array_equal(chosen(envs.as_policy(last_legal, without="radio"), radio=RADIO), plain)


def test_a_module_speaks_if_it_has_logits_for_the_symbols():
    module = torch.nn.Linear(176 + 3 * 2, 3 * ACTIONS)
    module.weight.data[:], module.bias.data[:] = 0, torch.arange(3 * ACTIONS)
    assert (chosen(module, radio=RADIO) // ACTIONS == 2).all()
    assert (chosen(module, radio=({"symbols": 1}, RADIO)) // ACTIONS == 1).all()
    with pytest.raises(envs.InputError, match=r"logits of shape \(6, 43\) or \(6, 129\)"):
        chosen(torch.nn.Linear(182, 2 * ACTIONS), radio=RADIO)


def test_a_module_that_was_trained_without_is_told_how_to_play():
    module = torch.nn.Linear(176, ACTIONS)
    with pytest.raises(envs.InputError, match=r"as_policy\(model, without=\['events', 'radio'\]\)"):
        chosen(module, "ctf", radio=True)
    policy = envs.as_policy(module, without=["events", "radio"])
    assert np.array_equal(chosen(policy, "ctf", radio=True), chosen(policy, "ctf"))
    with pytest.raises(envs.InputError, match="radio"):
        envs.as_policy(module, without="messages")


class Counting:
    def __init__(self):
        self.memory, self.asked = envs.Memory(per_world={"ticks": 0}), 0

    def act(self, state):
        kept = self.memory.load(state)
        kept.ticks += 1
        self.memory.store(state, kept)
        self.asked += 1
        assert state.shape[1] == (1 if state.private else 3)
        assert (kept.ticks == self.asked).all()
        return np.full(state.shape, self.asked)


@pytest.mark.parametrize("vision", [("private", "fog"), ("full", "private")])
def test_under_sight_by_team_each_knower_has_its_own_copy_and_memory(vision):
    arena, policy = envs.Arena("skirmish", 2, vision=vision), Counting()
    seating = envs.Seating(arena)
    seating.seat(policy, 0), seating.seat(policy, 1)
    arena.reset(seed=0)
    for tick in (1, 2, 3):
        arena.step(actions := seating.act())
        assert (actions == tick).all()
