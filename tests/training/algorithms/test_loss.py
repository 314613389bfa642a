"""The compiled sampling and loss against their definitions."""

import os
import subprocess
import sys

import numpy as np
import pytest
from tiny_training import tiny_arguments

from fogline.envs.actions import NUM_ACTIONS
from fogline.training.algorithms import loss
from fogline.training.algorithms.numba import loss as twin


def drawn(module, logits, legal, uniform):
    actions, log_probs = np.empty(len(logits), np.int64), np.empty_like(logits)
    module.sample(logits, legal, uniform.astype(np.float32), actions, log_probs)
    return actions, log_probs


@pytest.mark.parametrize("module", [loss, twin])
def test_sampling_follows_the_probabilities_and_never_picks_an_illegal_or_impossible_action(module):
    logits, legal = np.zeros((1002, NUM_ACTIONS), np.float32), np.full(1002, 1 << 3 | 1 << 20 | 1 << 42, np.uint64)
    logits[:, 20], logits[:, 0], logits[:, 42] = np.log(3), 500, -500
    actions, log_probs = drawn(module, logits, legal, np.array([0, 1 - 2**-24, *(np.arange(1000) + 0.5) / 1000]))
    assert (np.sum(actions == 3), np.sum(actions == 20)) == (251, 751)
    assert np.exp(log_probs[0, [3, 20]]) == pytest.approx([0.25, 0.75])


def test_the_compiled_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.normal(size=shape).astype(np.float32)

    before, legal = 2 * normal(300, NUM_ACTIONS), rng.integers(2**NUM_ACTIONS, size=300, dtype=np.uint64) | np.uint64(1)
    played = drawn(twin, before, legal, rng.random(300))
    labels, rows = rng.integers(-20, NUM_ACTIONS, 300).clip(-1), rng.permutation(300)[:200]
    targets = loss.Targets(legal, *played, rng.random(300) < 0.8, normal(300), normal(300), labels)
    logits, values = before[rows] + 0.3 * normal(200, NUM_ACTIONS), normal(200)  # far enough for the clip to bite
    found = []
    for module in (loss, twin):
        found.append([np.empty_like(logits), np.empty_like(values), np.zeros(len(loss.STATISTICS))])
        module.loss_gradient(
            logits, values, targets, rows, loss.Weights(0.2, 2.0, 0.3, 0.7, 0.5), 0.5, 0.25, *found[-1]
        )
    assert found[0][2].all()
    for defined, compiled in zip(*found, strict=True):
        np.testing.assert_allclose(compiled, defined, rtol=1e-4, atol=1e-5)


def test_training_needs_no_compiler(tmp_path):
    command = [sys.executable, "-m", "fogline.cli.main", "train", "duel", f"--out={tmp_path}", *tiny_arguments(steps=1)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert "Trained for 128 agent-steps" in done.stdout, done.stderr
