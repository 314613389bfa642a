"""The sampling and the critic's tallies."""

import os
import subprocess
import sys

import numpy as np
import pytest
from tiny_training import tiny_arguments, torch

from fogline import envs
from fogline.agents.draws import masked_log_probs, sample
from fogline.envs.actions import NUM_ACTIONS
from fogline.training.rollouts.truth import TALLIES, tallies


def test_sampling_follows_the_probabilities_and_never_picks_an_illegal_or_impossible_action():
    logits, masks = torch.zeros(1002, NUM_ACTIONS), torch.zeros(1002, NUM_ACTIONS, dtype=torch.bool)
    logits[:, 20], logits[:, 0], logits[:, 42], masks[:, [3, 20, 42]] = np.log(3), 500, -500, True
    log_probs = masked_log_probs(logits, masks)
    actions = sample(log_probs.softmax(1), np.array([0, 1 - 2**-24, *(np.arange(1000) + 0.5) / 1000], np.float32))
    assert (np.sum(actions == 3), np.sum(actions == 20)) == (251, 751)
    assert log_probs[0, [3, 20]].exp().tolist() == pytest.approx([0.25, 0.75])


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


def test_a_teams_tallies_are_the_same_whichever_others_are_asked_for():
    arena = envs.Arena("royale", 7)
    arena.reset(seed=0)
    some = tallies(arena, [2, 0])
    np.testing.assert_array_equal(some, tallies(arena, range(4))[:, [2, 0]])
    assert abs(some).max() > 1


@pytest.mark.slow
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
