"""IPPO, MAPPO, VDN and QMIX."""

from itertools import product

import numpy as np
import pytest
from tiny_training import UPDATE, lively_network, same_weights, tiny_run, torch

from fogline import envs
from fogline.envs.world.flat_state import UNIT_FEATURES
from fogline.training import TrainConfig, evaluate
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.lanes import Lanes
from fogline.training.algorithms.reference import METHODS, training
from fogline.training.algorithms.reference.method import Outcomes, Teams
from fogline.training.algorithms.rollout import Collector
from fogline.training.algorithms.table import Table
from fogline.training.config import REFERENCE
from fogline.training.league import Lineup


def method_of(algo, units=3, features=146, **settings):
    torch.manual_seed(0)
    config = TrainConfig(algo=algo, hidden=16, **METHODS[algo].DEFAULTS | settings)
    return METHODS[algo](config, units, features), config


def two_step_values(algo):
    """The team's values (state, first's action, second's) after learning from every joint action equally often.

    In state 0 the first unit picks state 1, which pays 7, or state 2, which pays [[0, 1], [1, 8]].
    """
    method, config = method_of(algo, units=2, features=3)
    table = torch.zeros(3, 2, 2, requires_grad=True)  # state, unit, action
    state, *chosen = torch.tensor(list(product(range(3), range(2), range(2)))).T
    actions, rewards = torch.stack(chosen, 1), torch.tensor([0.0] * 4 + [7] * 4 + [0, 1, 1, 8])
    optimizer = torch.optim.Adam([table, *method.parameters()], 0.03)

    def teams(states):
        return Teams(table[states], None, torch.ones(len(states), 2, 2, dtype=bool), torch.eye(3)[states])

    for step in range(600):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 600)
        later = method.values(teams(1 + actions[:, 0])).detach() * (state == 0)[:, None]
        outcomes = Outcomes(actions, None, None, rewards[:, None] + 0.99 * later, None)
        optimizer.zero_grad()
        method.losses(teams(state), outcomes, config, 0)["loss"].backward()
        optimizer.step()
    taken = table[state].gather(2, actions[..., None])[..., 0]
    return method.mixed(taken, torch.eye(3)[state]).detach().view(3, 2, 2).numpy()


def test_qmix_finds_the_best_line_of_the_two_step_game():
    expected = [[[6.93, 6.93], [7.92, 7.92]], [[7, 7], [7, 7]], [[0, 1], [1, 8]]]
    np.testing.assert_allclose(two_step_values("qmix"), expected, atol=0.05)


def test_vdn_settles_for_seven_in_the_two_step_game():
    """No sum can hold state 2. The nearest one makes it worth 6.5."""
    expected = [[[6.93, 6.93], [6.435, 6.435]], [[7, 7], [7, 7]], [[-1.5, 2.5], [2.5, 6.5]]]
    np.testing.assert_allclose(two_step_values("vdn"), expected, atol=0.05)


def test_the_mixer_is_monotonic():
    utilities = torch.randn(200, 3, requires_grad=True)
    method_of("qmix")[0].mixed(utilities, torch.randn(200, 146)).sum().backward()
    assert (utilities.grad > 0).all()


def test_exploration_is_epsilon_greedy_among_the_legal_actions():
    legal = torch.tensor([[[True, False, True, True]]])
    logits = method_of("vdn")[0].behaviour(Teams(torch.tensor([[[0.0, 9, 2, 1]]]), None, legal, None), 0.3)
    np.testing.assert_allclose(logits[legal].exp(), [0.1, 0.8, 0.1], atol=1e-6)


def test_mappos_critic_reads_the_state_and_blanks_it_for_the_dead():
    arena = envs.Arena("skirmish", 2, backend="numpy")
    arena.reset(seed=0)
    with arena.edit() as world:
        world.units.health[:, 4] = 0
    states = torch.from_numpy(arena.state(1))
    assert states[0, : 6 * UNIT_FEATURES : UNIT_FEATURES].tolist() == [1, 0, 1, 1, 1, 1]
    first, second = method_of("mappo")[0].values(Teams(None, torch.zeros(2, 3), None, states))
    assert first.isclose(second, atol=1e-6).tolist() == [False, True, False]


@pytest.mark.parametrize("memory", [0, 8])
@pytest.mark.parametrize("algo", REFERENCE)
def test_the_update_sees_the_teams_that_were_collected(algo, memory, monkeypatch):
    method, config = method_of(algo, worlds=5, horizon=12, memory=memory, max_cycles=15, minibatch=100)
    network = lively_network(kind="mlp", memory=memory, q_values=method.q_values)
    games = Games((), config, {}, None, network.observation, None, 0, 1)
    table, collector = Table(games, envs.load_scenario("skirmish"), True, 0), Collector(12, 0)
    table.seat(Lineup({}, {}))
    for _ in range(2):
        rollout = collector.collect(table, network, training.MethodJudge(method, 0.5))
    seen, losses = [], method.losses

    def checked(teams, outcomes, *rest):
        torch.testing.assert_close(method.values(teams), outcomes.values, atol=1e-4, rtol=1e-4)
        assert teams.legal.gather(2, outcomes.actions[..., None]).all()
        seen.append(len(teams.legal))
        return losses(teams, outcomes, *rest)

    monkeypatch.setattr(method, "losses", checked)
    monkeypatch.setattr(method, "adapt", lambda returns: setattr(method, "_old_scale", (0, 1)))
    frozen, shares = torch.optim.SGD(network.parameters(), lr=0), [training.team_samples(rollout, config, 1)]
    training.update(network, method, frozen, shares, config, np.random.default_rng(0), Lanes(), entropy_weight=0)
    assert sum(seen) == config.epochs * 12 * 5 * 2
    assert len(seen) > config.epochs


@pytest.mark.parametrize("algo", ["qmix", *(pytest.param(name, marks=pytest.mark.slow) for name in REFERENCE[:3])])
def test_it_trains_resumes_and_plays(algo, tmp_path):
    settings = {"algo": algo, "scenario": "duel,skirmish", "vision": "private", "memory": 4, "horizon": 30}
    first = tiny_run(tmp_path / "a", updates=4, **settings)
    assert same_weights(first, tiny_run(tmp_path / "b", updates=4, **settings))
    assert first.config["settings"]["optimizer"] == "adam"
    longer = tiny_run(tmp_path / "b", updates=20, resume=True, **settings)
    assert longer.steps >= 20 * UPDATE
    assert not same_weights(first, longer)
    assert evaluate(longer, "random", "skirmish", games=4, vision="private").illegal == 0
    chances = envs.record(longer, max_cycles=1).explanations[0][0]["probabilities"]
    assert (max(chances.values()) == 1) == METHODS[algo].q_values


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algo": "ippo", "critic": "state"}, "needs the ppo algorithm"),
        ({"algo": "qmix", "imitate": "rush"}, "qmix does not support"),
        ({"algo": "vdn", "init": "champion", "hidden": None}, "learns action values"),
    ],
)
def test_what_an_algorithm_lacks_is_refused(settings, cause, tmp_path):
    with pytest.raises(envs.InputError, match=cause):
        tiny_run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("algo", REFERENCE)
def test_it_learns_to_beat_rush(algo, tmp_path):
    from fogline.training import train

    options = {"opponent": "rush-v0", "vision": "private", "reward": "dense", "evaluations": 0, "gauntlet_games": 0}
    run = train("skirmish", algo=algo, steps=4_000_000, threads=1, out=tmp_path / "run", progress=False, **options)
    assert evaluate(run, "rush-v0", "skirmish", games=400, vision="private").low > 0.5
