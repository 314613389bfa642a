"""IPPO, MAPPO, VDN and QMIX."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import SIX_AGAINST_ONE, UPDATE, same_weights, torch
from watched_training import REFERENCE, SELF_PLAY, quick_run, watched

from fogline import envs, training
from fogline.envs.world.flat_state import UNIT_FEATURES
from fogline.training import Batch, evaluate, train
from fogline.training.rollouts.truth import Sizes


def class_of(algo):
    return getattr(training, algo.upper())


def algorithm_of(algo, units=3, features=146, **settings):
    torch.manual_seed(0)
    return class_of(algo)(class_of(algo).Settings(hidden=16, **settings), None, Sizes(units, units, features))


def batch_of(logits, states, **columns):
    """Of whole teams. `logits` are (teams, units, actions), and the other columns likewise."""
    teams, units = logits.shape[:2]
    columns = {"masks": torch.ones_like(logits, dtype=bool), "slots": torch.arange(units).expand(teams, -1)} | columns
    columns = {name: column.flatten(0, 1) for name, column in columns.items()}
    columns |= {"states": states, "team": torch.arange(teams).repeat_interleave(units)}
    batch = Batch(columns, slice(None), SimpleNamespace(device=logits.device, products=None), teams)
    batch.set_outputs(logits.flatten(0, 1), None, dict)
    return batch


def two_step_values(algo):
    """The team's values (state, first's action, second's) after learning from every joint action equally often.

    In state 0 the first unit picks state 1, which pays 7, or state 2, which pays [[0, 1], [1, 8]].
    """
    algorithm = algorithm_of(algo, units=2, features=3)
    table = torch.zeros(3, 2, 2, requires_grad=True)  # state, unit, action
    state, *chosen = torch.tensor(list(product(range(3), range(2), range(2)))).T
    actions, rewards = torch.stack(chosen, 1), torch.tensor([0.0] * 4 + [7] * 4 + [0, 1, 1, 8])
    optimizer = torch.optim.Adam([table, *algorithm.parameters()], 0.03)

    def batch(states, **columns):
        return batch_of(table[states], torch.eye(3)[states], **columns)

    for step in range(600):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 600)
        later = algorithm.values(batch(1 + actions[:, 0])).detach().view(-1, 2) * (state == 0)[:, None]
        optimizer.zero_grad()
        sum(
            algorithm.losses(batch(state, actions=actions, returns=rewards[:, None] + 0.99 * later)).values()
        ).backward()
        optimizer.step()
    taken = table[state].gather(2, actions[..., None])[..., 0]
    return algorithm.mixed(taken, torch.eye(3)[state]).detach().view(3, 2, 2).numpy()


def test_qmix_finds_the_best_line_of_the_two_step_game():
    expected = [[[6.93, 6.93], [7.92, 7.92]], [[7, 7], [7, 7]], [[0, 1], [1, 8]]]
    np.testing.assert_allclose(two_step_values("qmix"), expected, atol=0.05)


def test_vdn_settles_for_seven_in_the_two_step_game():
    """No sum can hold state 2. The nearest one makes it worth 6.5."""
    expected = [[[6.93, 6.93], [6.435, 6.435]], [[7, 7], [7, 7]], [[-1.5, 2.5], [2.5, 6.5]]]
    np.testing.assert_allclose(two_step_values("vdn"), expected, atol=0.05)


def test_the_mixer_is_monotonic():
    utilities = torch.randn(200, 3, requires_grad=True)
    algorithm_of("qmix").mixed(utilities, torch.randn(200, 146)).sum().backward()
    assert (utilities.grad > 0).all()


@pytest.mark.parametrize(
    ("spent", "expected"), [(0, [1 / 3] * 3), (0.1, [0.65 / 3, 0.35 + 0.65 / 3, 0.65 / 3]), (0.7, [0.1, 0.8, 0.1])]
)
def test_exploration_is_epsilon_greedy_among_the_legal_actions(spent, expected):
    algorithm, legal = algorithm_of("vdn", exploration=0.2, final_epsilon=0.3), torch.tensor([[[1, 0, 1, 1]]]).bool()
    algorithm.spent = spent
    logits = algorithm.behaviour(batch_of(torch.tensor([[[0.0, 9, 2, 1]]]), None, masks=legal))
    np.testing.assert_allclose(logits[legal[0]].exp(), expected, atol=1e-6)


def test_mappos_critic_reads_the_state_and_blanks_it_for_the_dead():
    arena = envs.Arena("skirmish", 2, backend="numpy")
    arena.reset(seed=0)
    with arena.edit() as world:
        world.units.health[:, 4] = 0
    states = torch.from_numpy(arena.state(1))
    assert states[0, : 6 * UNIT_FEATURES : UNIT_FEATURES].tolist() == [1, 0, 1, 1, 1, 1]
    first, second = algorithm_of("mappo").values(batch_of(torch.zeros(2, 3, 1), states)).view(2, 3)
    assert first.isclose(second, atol=1e-6).tolist() == [False, True, False]


@pytest.mark.parametrize("memory", [0, 8])
@pytest.mark.parametrize("algo", REFERENCE)
@pytest.mark.parametrize(
    ("scenario", "sizes"), [(["duel", "skirmish"], {1, 3}), (SIX_AGAINST_ONE, {1, 6})], ids=["mixture", "unequal"]
)
def test_the_update_sees_the_teams_that_were_collected(scenario, sizes, algo, memory, tmp_path):
    class Unscaled(class_of(algo)):
        def _scale(self):  # MAPPO's would change between playing and learning.
            return torch.zeros(()), torch.ones(())

    def look(algorithm, batch):
        torch.testing.assert_close(batch.values, batch.old_values, atol=1e-4, rtol=1e-4)
        assert batch.masks.gather(1, batch.actions[:, None]).all()
        alive, present = (batch.by_team(each, max(sizes)) for each in (batch.truth["me.alive"], batch.slots >= 0))
        assert torch.equal(batch.by_sample(alive), batch.truth["team.alive"])
        if algorithm.critic_input:
            assert torch.equal(batch.states[:, : max(sizes) * UNIT_FEATURES : UNIT_FEATURES] * present, alive)
        return present.sum(1).tolist()

    small = {"worlds": 4, "horizon": 6, "max_cycles": 9, "minibatch": 40, "epochs": 2, "memory": memory}
    truth = ("me.alive", "team.alive")
    seen = watched(tmp_path, scenario, Unscaled, look, updates=2, frozen=True, truth=truth, **small, **SELF_PLAY)
    teams = np.concatenate(seen.batches)
    assert set(teams) == sizes
    assert (len(teams), teams.sum()) == (2 * (2 * 6) * 4 * 2, 2 * seen.run.steps)  # epochs, ticks, worlds, teams
    assert len(seen.batches) > 2 * 2


@pytest.mark.parametrize("algo", ["qmix", *(pytest.param(name, marks=pytest.mark.slow) for name in REFERENCE[:3])])
def test_it_trains_resumes_and_plays(algo, tmp_path):
    settings = {"algo": algo, "scenario": "duel,skirmish", "vision": "private", "memory": 4, "horizon": 30}
    first, second = (quick_run(tmp_path, updates=4, **settings) for _ in range(2))
    assert same_weights(first, second)
    assert first.config["settings"]["optimizer"] == "adam"
    longer = quick_run(tmp_path, out=second.path, updates=20, resume=True, **settings)
    assert longer.steps >= 20 * UPDATE
    assert not same_weights(first, longer)
    assert evaluate(longer, "random", "skirmish", games=4, vision="private").illegal == 0
    probabilities = envs.record(longer, max_cycles=1).explanations[0][0]["probabilities"]
    assert (max(probabilities.values()) == 1) == class_of(algo).q_values


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algo": "ippo", "critic": "state"}, "ippo has no setting 'critic'"),
        ({"algo": "qmix", "imitate": "rush"}, "qmix has no setting 'imitate'"),
        ({"algo": "vdn", "init": "champion", "hidden": None}, "learns action values"),
    ],
)
def test_what_an_algorithm_lacks_is_refused(settings, cause, tmp_path):
    with pytest.raises(envs.InputError, match=cause):
        quick_run(tmp_path, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("algo", REFERENCE)
def test_it_learns_to_beat_rush(algo, tmp_path):
    options = {"opponent": "rush-v0", "vision": "private", "reward": "dense", "evaluations": 0, "gauntlet_games": 0}
    run = train("skirmish", algo=algo, steps=4_000_000, threads=1, out=tmp_path / "run", progress=False, **options)
    assert evaluate(run, "rush-v0", "skirmish", games=400, vision="private").low > 0.5
