"""The sampling and the critic's tallies."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import tiny_arguments, torch

from fogline import envs
from fogline.envs.actions import NUM_ACTIONS
from fogline.training.rollouts import categorical
from fogline.training.rollouts.tallies import TALLIES, Tallies


@pytest.mark.parametrize("compiled", [True, False])
def test_sampling_follows_the_probabilities_and_never_picks_an_illegal_or_impossible_action(compiled, monkeypatch):
    monkeypatch.setattr(categorical, "numba_compiles", lambda: compiled)
    logits, masks = torch.zeros(1002, NUM_ACTIONS), np.zeros((1002, NUM_ACTIONS), bool)
    logits[:, 20], logits[:, 0], logits[:, 42], masks[:, [3, 20, 42]] = np.log(3), 500, -500, True
    uniform = np.array([0, 1 - 2**-24, *(np.arange(1000) + 0.5) / 1000], np.float32)
    log_probs = np.empty(masks.shape, np.float32)
    actions = categorical.draw(logits, masks, SimpleNamespace(random=lambda *_: uniform), log_probs)
    assert (np.sum(actions == 3), np.sum(actions == 20)) == (251, 751)
    assert np.exp(log_probs[0, [0, 3, 20]]).tolist() == pytest.approx([0, 0.25, 0.75])


@pytest.mark.parametrize("choices", [1, 5, 43, 91])
def test_the_compiled_terms_and_their_gradient_are_those_in_torch(choices, monkeypatch):
    generator = torch.Generator().manual_seed(choices)
    logits, old, weights = torch.randn(3, 50, choices, generator=generator)
    masks = torch.rand(50, choices, generator=generator) < 0.5
    masks[:, 0], logits, found = True, (logits * torch.logspace(-1, 2, 50)[:, None]).requires_grad_(), []
    for compiled in (True, False):
        monkeypatch.setattr(categorical, "numba_compiles", lambda compiled=compiled: compiled)
        terms = categorical.terms_of(logits, masks, categorical.masked_log_probs(old, masks))
        assert ("Compiled" in terms.kl.grad_fn.name()) == compiled
        found.append([*terms, *torch.autograd.grad(terms, logits, [weights[:, 0].roll(n) for n in range(3)])])
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-4)


def test_the_tallies_tell_a_team_of_its_hidden_rivals():
    arena = envs.Arena("royale", 1, backend="numpy")
    tallies = Tallies(arena, range(4))
    arena.reset(seed=0)
    before = tallies()
    with arena.edit() as world:
        world.units.health[0, 2] = 1
    arena.step(np.zeros((1, 8), int))
    lead = (tallies() - before)[0, :, 1]  # in health
    assert before.shape == (1, 4, TALLIES)
    assert lead[1] < 0
    np.testing.assert_allclose(lead[[0, 2, 3]], -lead[1] / 3, atol=1e-6)


def test_a_teams_tallies_are_the_same_whichever_others_are_asked_for():
    arena = envs.Arena("royale", 7)
    some, everyone = Tallies(arena, [2, 0]), Tallies(arena, range(4))
    arena.reset(seed=0)
    np.testing.assert_array_equal(some(), everyone()[:, [2, 0]])
    assert abs(some()).max() > 1


@pytest.mark.parametrize("scenario", ["royale", "control", "raid", "ctf"])
def test_the_compiled_tallies_are_those_of_the_slots_observation(scenario):
    vision = ("private", "fog") if scenario == "control" else None
    arenas = [envs.Arena(scenario, 4, backend=backend, vision=vision) for backend in ("numba", "numpy")]
    compiled, plain = (Tallies(arena, range(len(arena.teams))) for arena in arenas)
    seating = envs.Seating(arenas[0])
    for team in arenas[0].teams:
        seating.seat("rush", team.id)
    for arena in arenas:
        arena.reset(seed=0)
    for _ in range(60):
        actions = seating.act()
        for arena in arenas:
            arena.step(actions)
        np.testing.assert_allclose(compiled(), plain(), atol=1e-5)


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
