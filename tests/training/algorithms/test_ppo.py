from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import UPDATE, lively_network, same_weights, tiny_run, torch

from fogline import envs
from fogline.agents.checkpoint import load_checkpoint
from fogline.envs.actions import FACE
from fogline.envs.observations.layout import LAYOUT
from fogline.training import TrainConfig
from fogline.training.algorithms.critic import TALLIES, StateCritic, tallies
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.learners import LaneLearner
from fogline.training.algorithms.muon import orthogonalised
from fogline.training.algorithms.ppo import update
from fogline.training.algorithms.rollout import Collector, Judge
from fogline.training.algorithms.samples import Samples, advantages, credits, samples_of
from fogline.training.algorithms.table import Table
from fogline.training.algorithms.tallies import add_readings
from fogline.training.league import Lineup


def collector(network, scenario="skirmish", horizon=61, self_play=False, reward=None, **settings):
    """A function that collects the next rollout from six worlds against rush, and its table."""
    config = TrainConfig(worlds=6, horizon=horizon, **settings)
    games = Games((), config, {"rush": envs.make_policy("rush")}, None, network.observation, reward, 0, 1)
    table, collector = Table(games, envs.load_scenario(scenario), self_play, 0), Collector(horizon, 0)
    table.seat(Lineup({"rush": 1.0}, {}))
    return lambda critic=None: collector.collect(table, network, Judge(critic)), table


def rollout_of(network, *args, **kwargs):
    return collector(network, *args, **kwargs)[0]()


def gradients(network, shares, config, critic=None, lanes=1):
    """After an update that changes nothing."""
    weights = [*network.parameters(), *(critic.parameters() if critic else ())]
    frozen, rng = torch.optim.SGD(weights, lr=0), np.random.default_rng(0)
    losses = update(network, critic, frozen, shares, config, rng, Lanes(lanes), entropy_weight=0.1)
    return torch.cat([weight.grad.flatten() for weight in weights]), losses


def test_advantages_stop_at_an_ending_and_bootstrap_at_a_truncation():
    # World 0 goes on, world 1 terminates after the first tick, and world 2 is truncated there.
    rollout = SimpleNamespace(
        values=np.array([[1.0] * 3, [2] * 3, [4] * 3]),
        rewards=np.array([[1.0] * 3, [3] * 3]),
        shaped=np.zeros((2, 3)),
        ended=np.array([[False, True, True], [False] * 3]),
        final_values=np.array([[0, 0, 10.0], [0] * 3]),
    )
    assert advantages(rollout, gamma=0.5, gae_lambda=0.5).tolist() == [[1 + 3 / 4, 0, 5], [3, 3, 3]]


def test_credit_is_a_units_lead_over_its_own_team_within_one_game():
    merits = np.array([[[8, 0, 5]], [[0, 8, 5]], [[100, 0, 5]]])
    rollout = SimpleNamespace(merits=merits, over=np.array([[False], [True], [False]]), stream_of=np.array([0, 0, 1]))
    assert credits(rollout, 0.5)[:, 0].tolist() == [[2, -2, 0], [-4, 4, 0], [50, -50, 0]]


def test_damage_taken_counts_against_a_unit_by_its_weight():
    network = lively_network(kind="mlp")
    none, half, whole = (rollout_of(network, credit_taken=weight).merits for weight in (0.0, 0.5, 1.0))
    assert whole.min() < 0 == none.min()
    assert (2 * half == none + whole).all()


def test_healing_counts_only_as_far_as_there_was_a_wound():
    table = collector(lively_network(kind="mlp"), "duel")[1]
    with table.arena.edit() as world:
        world.units.health[:, 0] -= 3
    actions = np.zeros((6, 2), np.int64)
    table.play(actions)
    actions[:, 0] = envs.actions.POTION
    assert table.play(actions).merits.tolist() == [[3]] * 6
    assert (table.teams[0].world_state.me.healed > 3).all()


@pytest.mark.parametrize("kind", ["entity", "team"])
def test_a_truncated_game_is_valued_by_its_last_observation_not_by_the_next_game(kind):
    network = lively_network(kind=kind)
    cut, uncut = rollout_of(network, horizon=3, max_cycles=3), rollout_of(network, horizon=3)
    assert cut.over.tolist() == [[False] * 6, [False] * 6, [True] * 6]
    np.testing.assert_allclose(cut.final_values[2], uncut.values[3], atol=1e-5)
    assert not np.allclose(cut.final_values[2], cut.values[3])


def test_units_without_a_choice_get_no_row_but_every_tick_has_a_value():
    rollout = rollout_of(lively_network(kind="mlp"), seat=1)
    assert len(rollout.actions) < 61 * 6 * 3
    assert len(np.unique(rollout.moments)) == 61 * 6
    assert rollout.cues[None][rollout.chooses, LAYOUT["me.alive"]].all()
    assert (np.bincount(rollout.moments)[rollout.moments[~rollout.chooses]] == 1).all()
    assert (rollout.legal >> rollout.actions.astype(np.uint64) & 1).all()
    assert rollout.ended.any()
    assert not rollout.final_values.any()


def test_in_self_play_both_teams_are_streams_whose_outcomes_cancel():
    rollout = rollout_of(lively_network(), "duel", horizon=100, self_play=True)
    outcomes = rollout.rewards - rollout.shaped
    assert outcomes.shape == (100, 6, 2)
    assert abs(outcomes).max() == pytest.approx(1)
    np.testing.assert_allclose(outcomes.sum(axis=2), 0, atol=1e-6)


def test_a_team_that_is_out_gets_at_once_the_outcome_that_the_game_later_pays():
    collect, table = collector(lively_network(), "royale", horizon=150, self_play=True)
    paid, step = [], table.arena.step
    table.arena.step = lambda actions: (paid.append((done := step(actions)).reward_components[..., 0].copy()), done)[1]
    rollout = collect()
    first_game = np.cumsum(rollout.over, axis=0) - rollout.over == 0
    early = (rollout.rewards - rollout.shaped) * first_game[..., None]
    assert early[~rollout.over].any()
    np.testing.assert_allclose(early.sum(axis=0), (np.array(paid) * first_game[..., None]).sum(axis=0), atol=1e-5)


def test_under_a_reward_of_ones_own_each_unit_is_a_stream():
    rollout = rollout_of(lively_network(), horizon=2, reward=lambda state: state.slots + np.zeros(state.shape))
    assert (rollout.rewards == [0, 1, 2]).all()
    assert rollout.values.shape == (3, 6, 3)
    assert not rollout.shaped.any()


def test_first_games_are_restarted_at_different_ticks():
    collect, table = collector(lively_network(), "control", horizon=40, self_play=True)
    for _ in range(4):
        collect()
    assert set(table.arena.world.match.tick.tolist()) >= {0, 40, 80, 120, 160}


@pytest.mark.parametrize("spec", [{}, {"kind": "mlp"}, {"kind": "team", "memory": 8}, {"memory": 8}, {"blind": True}])
def test_the_update_sees_the_policy_that_collected(spec):
    network = lively_network(**spec)
    collect, table = collector(network, horizon=25, max_cycles=15, self_play=True)
    critic, config = StateCritic(table.arena.state_space.shape[0] + 3, 8), TrainConfig(minibatch=128)
    collect(critic)  # So that memory is carried into the second rollout.
    samples = samples_of(collect(critic), config, 1)
    sent = Samples.joined([samples.part(slice(5)), samples.part(slice(5, None))])
    for share in (samples, sent):
        assert abs(gradients(network, [share], config, critic)[1]["kl"]) < 1e-6
        assert critic.head.weight.grad.any()


def test_two_lanes_find_the_gradient_that_one_does():
    network, config = lively_network(kind="team"), TrainConfig(minibatch=10**6)
    samples = samples_of(rollout_of(network), config, 1)
    whole, _ = gradients(network, [samples], config)
    shared, _ = gradients(network, [samples.part(slice(40)), samples.part(slice(40, None))], config, lanes=2)
    torch.testing.assert_close(shared, whole)


def test_only_the_largest_advantages_are_kept():
    samples = samples_of(rollout_of(lively_network()), TrainConfig(keep=0.25), 1)
    sizes, kept = abs(samples.targets.advantages), samples.sequences[0]
    assert len(kept) == pytest.approx(len(sizes) / 4, abs=3)
    assert sizes[kept].min() > np.delete(sizes, kept).max()


def test_dead_steps_do_not_move_the_policy():
    network = lively_network(blind=True, memory=4)  # Unmasked, and with a row for every unit.
    rollout, config = rollout_of(network), TrainConfig(value_weight=0)
    assert not rollout.chooses.all()

    def gradient(changed):
        actions = np.where(changed, 5, rollout.actions)
        return gradients(network, [samples_of(replace(rollout, actions=actions), config, 1)], config)[0]

    assert torch.equal(gradient(~rollout.chooses), gradient(False))
    assert not torch.equal(gradient(rollout.chooses), gradient(False))


def test_a_run_in_two_lanes_gives_the_same_weights_every_time(tmp_path):
    settings = {"opponent": "league", "baselines": ("rush",), "worlds": 64, "minibatch": 1024, "snapshot_every": 1}
    a, b, alone = (
        tiny_run(tmp_path / name, "skirmish", steps=25_000, threads=threads, **settings)
        for name, threads in (("a", 2), ("b", 2), ("alone", 1))
    )
    assert same_weights(a, b)
    assert not same_weights(a, alone)
    assert a.steps == alone.steps


def test_the_policy_that_is_saved_is_an_average_of_the_weights(tmp_path):
    seen = []
    run = tiny_run(tmp_path, updates=4, average=1, callback=lambda row: seen.append(row["network"].head.bias.clone()))
    torch.testing.assert_close(load_checkpoint(run)[0].head.bias, torch.stack(seen).mean(0))
    assert not torch.equal(seen[0], seen[-1])


@pytest.mark.parametrize("floor", [0.0, 0.5])
def test_the_entropy_bonus_falls_to_its_floor(tmp_path, monkeypatch, floor):
    weights, learn = [], LaneLearner.learn
    monkeypatch.setattr(LaneLearner, "learn", lambda *call: (weights.append(call[-1]), learn(*call))[1])
    tiny_run(tmp_path, steps=10 * UPDATE, entropy=1, entropy_floor=floor)
    assert (weights[0], weights[-1]) == pytest.approx((1, floor), abs=0.011)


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
    free, held = (tiny_run(tmp_path / str(kl), target_kl=kl, keep=1).history.learning_rate for kl in (10, 1e-12))
    assert list(held / free) == pytest.approx([1, 0.8, 0.64])


def test_imitation_learns_the_teacher(tmp_path):
    def face_east(observations, masks):
        return np.full(masks.shape[:2], FACE + 2)

    policy = tiny_run(tmp_path, updates=15, imitate=face_east, learning_rate=0.03).policy()
    arena = envs.Arena("duel", 50, threads=1)
    arena.reset(seed=0)
    assert (policy.act(arena.teams[0].world_state) == FACE + 2).mean() > 0.8


@pytest.mark.parametrize("lanes", [1, 2, 5])
def test_together_the_lanes_play_every_scenario_as_often_as_it_is_listed(lanes):
    games = Games(("a", "b", "a", "c"), TrainConfig(), {}, None, None, None, 0, 1)
    portions = [lane.portions(0) for lane in games.split(lanes, 1)]
    assert [sum(own.values()) for own in portions] == pytest.approx([1] * lanes)
    assert [sum(own.get(name, 0) for own in portions) / lanes for name in "abc"] == pytest.approx([0.5, 0.25, 0.25])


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
    monkeypatch.setattr("fogline.training.algorithms.critic.add_readings", add_readings)
    np.testing.assert_allclose(compiled, tallies(arena, range(4))[:, [2, 0]], atol=1e-6)
    assert abs(compiled).max() > 1
