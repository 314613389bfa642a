"""The budget, and what changes over it."""

import numpy as np
import pytest
from staging import scenario_on
from tiny_training import UPDATE, torch  # noqa: F401
from watched_training import ALGORITHMS, REFERENCE, quick_run, watched

from fogline import training

BRAWL = scenario_on("12", clock=10, rewards={"damage": 0.3})  # Blows land in every rollout.


def shaping_factors(seen):
    """Of each update. The scenario's own components are paid so many times over."""
    factors = []
    for rollout in seen.rollouts:
        shaped = (rollout.shaped_rewards != 0) & ~rollout.ended
        ratios = rollout.rewards[shaped] / rollout.shaped_rewards[shaped]
        np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)
        factors.append(float(ratios[0]))
    return factors


def test_the_last_part_of_a_run_optimises_the_scenarios_own_reward(tmp_path):
    seen = watched(tmp_path, BRAWL, updates=None, steps=10 * UPDATE)
    factors = shaping_factors(seen)
    assert factors[0] == pytest.approx(seen.run.config["settings"]["shaping"], rel=1e-3)
    assert factors[0] > factors[3] > 1
    assert factors[-2:] == pytest.approx([1, 1], rel=1e-3)


@pytest.mark.parametrize("algo", REFERENCE)
def test_a_reference_algorithm_always_does(tmp_path, algo):
    seen = watched(tmp_path, BRAWL, getattr(training, algo.upper()), updates=None, steps=3 * UPDATE)
    assert shaping_factors(seen) == pytest.approx([1] * 3, rel=1e-3)


def test_sb3_ends_on_the_scenarios_own_reward_too(tmp_path):
    largest, paid = [], []

    def reward(state):
        paid.append(abs(state.reward_components[:, 1:]).max())
        return state.reward_components.sum(-1)[:, None]

    def note(row):
        largest.append(max(paid))
        paid.clear()

    quick_run(tmp_path, BRAWL, algo="sb3", updates=5, shaping=1000, reward=reward, callback=note)
    assert largest[0] > 10 > 1 > largest[-1] > 0


@pytest.mark.parametrize("floor", [0.0, 0.5])
def test_the_entropy_bonus_falls_to_its_floor(tmp_path, floor):
    history = quick_run(tmp_path, steps=10 * UPDATE, entropy=1, entropy_floor=floor).history
    weights = list(-history.entropy_loss / history.entropy)
    assert (weights[0], weights[-1]) == pytest.approx((1, floor), abs=0.011)


def test_schedules_are_shares_of_the_budget(tmp_path):
    def schedules(updates):
        given = {"imitate": "rush", "imitate_share": 0.5, "imitate_floor": 0, "target_kl": 1e9, "shaping": 5}
        seen = watched(tmp_path, BRAWL, updates=None, steps=updates * UPDATE, **given)
        history = seen.run.history
        taught = history.imitation_loss.notna()
        return np.array([history.learning_rate, history.entropy_loss / history.entropy, shaping_factors(seen), taught])

    short, long = schedules(4), schedules(8)
    np.testing.assert_allclose(long[:, ::2], short, rtol=1e-3)
    assert short[-1].tolist() == [1, 1, 0, 0]
    assert (short[:, 0] != short[:, -1]).all()


def test_a_larger_budget_on_resuming_does_not_bring_the_teacher_back(tmp_path):
    teacher = {"imitate": "rush", "imitate_share": 0.5, "imitate_floor": 0}
    run = quick_run(tmp_path, updates=4, **teacher)
    resumed = quick_run(tmp_path, out=run.path, resume=True, updates=12, **teacher)
    assert list(resumed.history.imitation_loss.notna()) == [True] * 2 + [False] * 10


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("duel", {}),
        ("battle", {}),
        ("battle", {"opponent": "league"}),
        ("duel,skirmish,royale", {"opponent": "league"}),
        ("skirmish", {"worlds": 7}),
        ("skirmish", {"worlds": 64, "threads": 2, "opponent": "league"}),
        ("control", {"allies": "rush", "learners": 4, "worlds": 9}),
        *(("control", {"algo": algo}) for algo in ALGORITHMS),
    ],
    ids=str,
)
def test_a_small_budget_is_met_and_within_a_tenth(tmp_path, scenario, settings):
    defaults = {"worlds": None, "horizon": None, "minibatch": None, "network": "mlp"}
    assert 2000 <= quick_run(tmp_path, scenario, steps=2000, **defaults | settings).steps <= 2200


def test_the_steps_that_are_counted_are_those_that_were_played(tmp_path):
    seen = watched(tmp_path, "skirmish", updates=None, steps=1000, worlds=7)
    assert seen.run.steps == seen.joined("rewards").size == 1008
