from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import lively_network, tiny_run, torch

from fogline import envs
from fogline.envs.actions import FACE
from fogline.envs.observations.layout import LAYOUT
from fogline.training import TrainConfig
from fogline.training.algorithms.critic import StateCritic
from fogline.training.algorithms.muon import orthogonalised
from fogline.training.algorithms.ppo import advantages, update
from fogline.training.algorithms.rollout import Collector
from fogline.training.league import League, Lineup


def collector(scenario="skirmish", horizon=60, seat=0, **options):
    league = League({"rush": envs.make_policy("rush")}, 6, 0)
    league.seat(Lineup({"rush": 1.0}, {}))
    return Collector(envs.Arena(scenario, 6, threads=1, **options), league, seat=seat, horizon=horizon, seed=0)


def test_advantages_stop_at_an_ending_and_bootstrap_at_a_truncation():
    # World 0 goes on, world 1 terminates after the first tick, and world 2 is truncated there.
    rollout = SimpleNamespace(
        values=np.array([[1.0] * 3, [2] * 3, [4] * 3]),
        rewards=np.array([[1.0] * 3, [3] * 3]),
        ended=np.array([[False, True, True], [False] * 3]),
        final_values=np.array([[0, 0, 10.0], [0] * 3]),
    )
    assert advantages(rollout, gamma=0.5, gae_lambda=0.5).tolist() == [[1 + 3 / 4, 0, 5], [3, 3, 3]]


def test_a_truncated_game_is_valued_by_its_last_observation_not_by_the_next_game():
    network = lively_network()
    cut = collector(horizon=3, max_cycles=3).collect(network)
    uncut = collector(horizon=3).collect(network)
    assert cut.ended.tolist() == [[False] * 6, [False] * 6, [True] * 6]
    np.testing.assert_allclose(cut.final_values[2], uncut.values[3], atol=1e-5)
    assert not np.allclose(cut.final_values[2], cut.values[3])


def test_units_without_a_choice_get_no_row_but_every_tick_has_a_value():
    rollout = collector(seat=1).collect(lively_network())
    assert len(rollout.actions) < 60 * 6 * 3
    assert len(np.unique(rollout.moments)) == 60 * 6
    assert rollout.observations[rollout.chooses, LAYOUT["me.alive"]].all()
    assert (np.bincount(rollout.moments)[rollout.moments[~rollout.chooses]] == 1).all()
    assert rollout.masks[np.arange(len(rollout.actions)), rollout.actions].all()
    assert rollout.ended.any()
    assert not rollout.final_values.any()


@pytest.mark.parametrize("spec", [{}, {"kind": "mlp"}, {"memory": 8}, {"blind": True}])
def test_the_update_sees_the_policy_that_collected(spec):
    network, games = lively_network(**spec), collector(horizon=25, max_cycles=15)
    critic = StateCritic(games.arena.state_space.shape[0], 8)
    games.collect(network, critic)  # So that memory is carried into the second rollout.
    rollout = games.collect(network, critic)
    frozen = torch.optim.SGD([*network.parameters(), *critic.parameters()], lr=0)
    config, rng = TrainConfig(minibatch=128), np.random.default_rng(0)
    assert update(network, critic, frozen, [rollout], config, rng, entropy_weight=0)["kl"] < 1e-7
    assert critic.head.weight.grad.any()


def test_dead_steps_do_not_move_the_policy():
    network = lively_network(blind=True, memory=4)  # Unmasked, and with a row for every unit.
    rollout = collector().collect(network)
    assert not rollout.chooses.all()

    def gradient():
        frozen, config = torch.optim.SGD(network.parameters(), lr=0), TrainConfig(value_weight=0)
        update(network, None, frozen, [rollout], config, np.random.default_rng(0), entropy_weight=0.1)
        return network.head.weight.grad.clone()

    before = gradient()
    rollout.actions[~rollout.chooses] = 5
    assert torch.equal(gradient(), before)
    rollout.actions[rollout.chooses] = 5
    assert not torch.equal(gradient(), before)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_orthogonalising_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(100 * torch.randn(shape) * torch.linspace(0.2, 1, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.3


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_training_learns_to_beat_an_idle_opponent(tmp_path, algo):
    settings = {"worlds": 128, "minibatch": 512, "hidden": 32, "learning_rate": 0.01, "steps": 70_000}
    history = tiny_run(tmp_path, algo=algo, opponent="idle", **settings).history
    points, games = (history.score.fillna(0) * history.games).to_numpy(), history.games.to_numpy()
    assert points[-20:].sum() / games[-20:].sum() > 0.85


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_shaping_scales_the_rewards(tmp_path, algo):
    plain, shaped = (tiny_run(tmp_path / str(k), algo=algo, updates=4, shaping=k).history for k in (1, 100))
    assert shaped.value_loss.sum() > 5 * plain.value_loss.sum()


def test_the_learning_rate_is_held_back_while_the_policy_moves_too_far(tmp_path):
    free, held = (tiny_run(tmp_path / str(kl), target_kl=kl).history.learning_rate for kl in (10, 1e-12))
    assert list(held / free) == pytest.approx([1, 0.8, 0.64])


def test_imitation_learns_the_teacher(tmp_path):
    def face_east(observations, masks):
        return np.full(masks.shape[:2], FACE + 2)

    policy = tiny_run(tmp_path, updates=15, imitate=face_east, learning_rate=0.03).policy()
    arena = envs.Arena("duel", 50, threads=1)
    arena.reset(seed=0)
    assert (policy.act(arena.teams[0].world_state) == FACE + 2).mean() > 0.8
