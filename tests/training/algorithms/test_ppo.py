"""PPO's advantages, its loss, and what it learns."""

from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import same_weights, torch
from watched_training import by_tick, quick_run, watched

from fogline import envs
from fogline.agents.checkpoint import load_checkpoint
from fogline.envs.actions import FACE
from fogline.training import PPO, TrainConfig
from fogline.training.learning.muon import orthogonalised


def ppo(**settings):
    return PPO(TrainConfig(critic="observation", **settings), network=None, sizes=None)


def staged_rollout(ticks, worlds, learners, **arrays):
    """Every unit has a sample and a choice. What is not given is 0."""
    shape = (ticks, worlds, learners)
    blank = {name: np.zeros(shape) for name in ("rewards", "scenario_rewards", "final_values", "dealt", "taken")}
    blank |= {"values": np.zeros((ticks + 1, worlds, learners)), "ended": np.zeros(shape, bool)}
    blank |= {"over": np.zeros((ticks, worlds), bool), "team_of": np.arange(learners)}
    columns = {"has_choice": np.ones(np.prod(shape), bool)}
    return SimpleNamespace(columns=columns, by_sample=np.ravel, **blank | arrays)


def standardised(values):
    return (np.ravel(values) - np.mean(values)) / np.std(values)


def test_advantages_stop_at_an_ending_and_bootstrap_at_a_truncation():
    # World 0 goes on, world 1 terminates after the first tick, and world 2 is truncated there.
    arrays = {
        "values": [[1.0] * 3, [2] * 3, [4] * 3],
        "rewards": [[1.0] * 3, [3] * 3],
        "ended": [[False, True, True], [False] * 3],
        "final_values": [[0, 0, 10.0], [0] * 3],
    }
    rollout = staged_rollout(2, 3, 1, **{name: np.array(rows)[..., None] for name, rows in arrays.items()})
    advantages, returns = ppo(gamma=0.5, gae_lambda=0.5).advantages(rollout)
    expected = np.array([1 + 3 / 4, 0, 5, 3, 3, 3])
    np.testing.assert_allclose(advantages, standardised(expected), atol=1e-6)
    np.testing.assert_allclose(returns, expected + rollout.values[:-1].ravel())


@pytest.mark.parametrize(("credit_taken", "lead"), [(0, 50), (0.5, 40), (1, 30)])
def test_credit_is_a_units_lead_over_its_own_team_within_one_game(credit_taken, lead):
    rollout = staged_rollout(3, 1, 3, team_of=np.array([0, 0, 1]), over=np.array([[False], [True], [False]]))
    rollout.dealt[:, 0], rollout.taken[2, 0, 0] = [[8, 0, 5], [0, 8, 5], [100, 0, 5]], 40
    advantages, _ = ppo(gamma=1, gae_lambda=0.5, credit=1, credit_taken=credit_taken).advantages(rollout)
    leads = [[2, -2, 0], [-4, 4, 0], [lead, -lead, 0]]
    np.testing.assert_allclose(advantages, standardised(leads) / 2**0.5, atol=1e-6)


def test_the_loss_is_that_of_the_paper(tmp_path):
    weights = {"clip": 0.1, "value_weight": 0.7, "entropy": 0.3, "entropy_floor": 0.3, "kl_weight": 0.4}

    def look(algorithm, batch):
        names = ("logits", "masks", "actions", "old_log_probs", "advantages", "teacher_actions")
        terms, clipped = [], 0
        for row in batch.has_choice.nonzero()[:, 0]:
            logits, legal, action, old, advantage, label = (getattr(batch, name)[row].detach() for name in names)
            now, before = (torch.distributions.Categorical(logits=each[legal].double()) for each in (logits, old))
            taken, taught = legal[:action].sum(), legal[:label].sum()
            ratio = float(now.probs[taken] / before.probs[taken])
            objective = advantage * (min(ratio, 1.1) if advantage > 0 else max(ratio, 0.9))
            clipped += objective != advantage * ratio
            cross_entropy = -now.probs[taught].log() if legal[label] else 0
            terms.append([objective, now.entropy(), torch.distributions.kl_divergence(now, before), cross_entropy])
        objective, entropy, kl, cross_entropy = np.mean(terms, axis=0)
        expected = {
            "policy_loss": -objective,
            "value_loss": 0.7 * torch.nn.functional.mse_loss(batch.values, batch.returns).item(),
            "own_value_loss": 0.07 * torch.nn.functional.mse_loss(batch.own_values, batch.returns).item(),
            "entropy_loss": -0.3 * entropy,
            "kl_loss": 0.4 * kl,
            "imitation_loss": 0.5 * cross_entropy,
        }
        found = {name: loss.item() for name, loss in PPO.losses(algorithm, batch).items()}
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-5)
        return clipped, len(batch.actions) - len(terms)

    teacher = {"imitate": "rush", "imitate_steps": 0, "imitate_floor": 0.125}  # It is asked in every fourth update.
    sizes = {"worlds": 4, "horizon": 50, "memory": 4, "minibatch": 200}
    seen = watched(tmp_path, "skirmish", look=look, learning_rate=0.05, **sizes, **teacher, **weights)
    clipped, without_choice = np.sum(seen.batches, axis=0)
    assert clipped > 0
    assert without_choice > 0


def test_only_the_largest_advantages_are_kept(tmp_path):
    seen = watched(tmp_path, "skirmish", look=lambda _, batch: batch.advantages.abs(), keep=0.25, horizon=30)
    sizes, kept = np.sort(abs(seen.rollouts[0].columns["advantages"])), np.sort(np.concatenate(seen.batches))
    assert len(kept) == pytest.approx(len(sizes) / 4, abs=3)
    assert (kept == sizes[-len(kept) :]).all()


def test_dead_steps_do_not_move_the_policy(tmp_path):
    def look(algorithm, batch):
        (gradient,) = torch.autograd.grad(sum(PPO.losses(algorithm, batch).values()), batch.logits, retain_graph=True)
        assert torch.equal(gradient.any(1), batch.has_choice)

    # Unmasked, and with a sample for every unit.
    seen = watched(tmp_path, "skirmish", look=look, blind=True, memory=4, worlds=6, horizon=61, minibatch=10**4)
    assert seen.batches
    assert not by_tick(seen.rollouts[0], "has_choice").all()


def test_a_run_in_two_threads_gives_the_same_weights_every_time(tmp_path):
    settings = {"opponent": "league", "baselines": ("rush",), "worlds": 64, "minibatch": 1024, "snapshot_every": 1}
    a, b, alone = (quick_run(tmp_path, "skirmish", steps=25_000, threads=threads, **settings) for threads in (2, 2, 1))
    assert same_weights(a, b)
    assert not same_weights(a, alone)
    assert a.steps == alone.steps


def test_the_policy_that_is_saved_is_an_average_of_the_weights(tmp_path):
    seen = []
    run = quick_run(tmp_path, updates=4, average=1, callback=lambda row: seen.append(row["network"].head.bias.clone()))
    torch.testing.assert_close(load_checkpoint(run)[0].head.bias, torch.stack(seen).mean(0))
    assert not torch.equal(seen[0], seen[-1])


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_orthogonalising_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(100 * torch.randn(shape) * torch.linspace(0.2, 1, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.3


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_training_learns_to_beat_an_idle_opponent(tmp_path, algo):
    settings = {"worlds": 128, "minibatch": 512, "hidden": 32, "learning_rate": 0.01, "steps": 90_000}
    settings |= {"imitate_steps": 0} if algo == "ppo" else {}  # without a teacher
    history = quick_run(tmp_path, algo=algo, opponent="idle", **settings).history
    points, games = (history.score.fillna(0) * history.games).to_numpy(), history.games.to_numpy()
    assert points[-20:].sum() / games[-20:].sum() > 0.85


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_shaping_scales_the_rewards(tmp_path, algo):
    plain, shaped = (quick_run(tmp_path, algo=algo, updates=4, shaping=k).history for k in (1, 100))
    assert shaped.value_loss.sum() > 5 * plain.value_loss.sum()


def test_the_learning_rate_is_held_back_while_the_policy_moves_too_far(tmp_path):
    class Moving(PPO):  # The first ticks have no reward, so nothing else would move it.
        def losses(self, batch):
            return super().losses(batch) | {"idling": -batch.logits[:, 0].mean()}

    runs = (quick_run(tmp_path, algo=Moving, target_kl=kl, keep=1, imitate_steps=0) for kl in (10, 1e-12))
    free, held = (run.history.learning_rate for run in runs)
    assert list(held / free) == pytest.approx([1, 0.8, 0.64])


def test_imitation_learns_the_teacher(tmp_path):
    def face_east(observations, masks):
        return np.full(masks.shape[:2], FACE + 2)

    policy = quick_run(tmp_path, updates=15, imitate=face_east, imitate_share=1, learning_rate=0.03).policy()
    arena = envs.Arena("duel", 50, threads=1)
    arena.reset(seed=0)
    assert (policy.act(arena.teams[0].world_state) == FACE + 2).mean() > 0.8
