"""The sampling and the critic's tallies, and their compiled twins."""

import os
import subprocess
import sys

import numpy as np
import pytest
from tiny_training import tiny_arguments

from fogline import envs
from fogline.envs.actions import NUM_ACTIONS
from fogline.training.rollouts import sampling
from fogline.training.rollouts.numba import sampling as twin
from fogline.training.rollouts.tallies import add_readings
from fogline.training.rollouts.truth import TALLIES, tallies


def drawn(module, logits, legal, uniform):
    actions, log_probs = np.empty(len(logits), np.int64), np.empty_like(logits)
    module.sample(logits, legal, uniform.astype(np.float32), actions, log_probs)
    return actions, log_probs


@pytest.mark.parametrize("module", [sampling, twin])
def test_sampling_follows_the_probabilities_and_never_picks_an_illegal_or_impossible_action(module):
    logits, legal = np.zeros((1002, NUM_ACTIONS), np.float32), np.full(1002, 1 << 3 | 1 << 20 | 1 << 42, np.uint64)
    logits[:, 20], logits[:, 0], logits[:, 42] = np.log(3), 500, -500
    actions, log_probs = drawn(module, logits, legal, np.array([0, 1 - 2**-24, *(np.arange(1000) + 0.5) / 1000]))
    assert (np.sum(actions == 3), np.sum(actions == 20)) == (251, 751)
    assert np.exp(log_probs[0, [3, 20]]) == pytest.approx([0.25, 0.75])


def test_the_compiled_sampling_agrees_with_its_definition():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(300, NUM_ACTIONS)).astype(np.float32)
    legal, uniform = rng.integers(2**NUM_ACTIONS, size=300, dtype=np.uint64) | np.uint64(1), rng.random(300)
    defined, compiled = (drawn(module, logits, legal, uniform) for module in (sampling, twin))
    assert (compiled[0] == defined[0]).all()
    np.testing.assert_allclose(compiled[1], defined[1], rtol=1e-5, atol=1e-5)


def test_the_tallies_tell_a_team_of_its_hidden_rivals():
    arena = envs.Arena("royale", 1, backend="numpy")
    arena.reset(seed=0)
    before = tallies(arena, range(4))
    with arena.edit() as world:
        world.units.health[0, 2] = 1
    arena.step(np.zeros((1, 8), int))
    lead = (tallies(arena, range(4)) - before)[0, :, 1]  # in health
    assert before.shape == (1, 4, TALLIES)
    assert lead[1] < 0
    np.testing.assert_allclose(lead[[0, 2, 3]], -lead[1] / 3, atol=1e-6)


def test_the_compiled_tallies_agree_with_their_definition(monkeypatch):
    arena = envs.Arena("royale", 7)
    arena.reset(seed=0)
    compiled = tallies(arena, [2, 0])
    monkeypatch.setattr("fogline.training.rollouts.truth.add_readings", add_readings)
    np.testing.assert_allclose(compiled, tallies(arena, range(4))[:, [2, 0]], atol=1e-6)
    assert abs(compiled).max() > 1


def test_training_needs_no_compiler(tmp_path):
    command = [
        sys.executable,
        "-m",
        "fogline.cli.main",
        "train",
        "duel",
        f"--out={tmp_path}",
        *tiny_arguments(steps=128),
    ]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert "Trained for 128 agent-steps" in done.stdout, done.stderr
