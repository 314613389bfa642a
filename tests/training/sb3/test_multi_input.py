"""SB3's MultiInputPolicy trains on the built-in Dict observations, unmodified."""

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from fogline.training import evaluate, sb3_vec_env


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
@pytest.mark.parametrize("observation", ["entities", "grid"])
def test_a_model_trains_and_is_evaluated(observation, algorithm):
    vec = sb3_vec_env("duel", 4, "idle", observation=observation, reward="dense", max_cycles=5, threads=1)
    model = algorithm("MultiInputPolicy", vec, n_steps=8, batch_size=32, n_epochs=1, seed=0, device="cpu")
    before = model.policy.action_net.weight.clone()
    model.learn(32)
    assert not torch.equal(before, model.policy.action_net.weight)
    result = evaluate(model, "rush", games=2, threads=1)
    assert result.games == 2
    assert algorithm is PPO or result.illegal == 0


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["entities", "grid"])
def test_a_model_learns_to_win(observation):
    vec = sb3_vec_env("duel", 64, "random", observation=observation, reward="dense", threads=1)
    settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 2, "learning_rate": 1e-3, "gamma": 0.97}
    model = MaskablePPO("MultiInputPolicy", vec, seed=0, device="cpu", **settings)
    before = evaluate(model, "random", games=100, threads=1).score
    after = evaluate(model.learn(80_000), "random", games=100, threads=1).score
    print(f"{observation}: {before:.2f} -> {after:.2f}")
    assert after > before + 0.5
