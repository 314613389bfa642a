"""What the learners are paid."""

import numpy as np
import pytest
from tiny_training import same_weights, torch  # noqa: F401
from watched_training import SELF_PLAY, quick_run, watched

from fogline import envs

OUTCOMES_ONLY = {"shaping": 0, "final_shaping": 0, "minibatch": 4096}


def scenarios_own(state):
    return np.broadcast_to(state.reward_components.sum(-1)[:, None], state.shape)


def nothing(state):
    return np.zeros(state.shape)


def royale_with(*frail):
    """The zone wipes out these teams at once, and in the same tick."""
    royale = envs.load_scenario("royale")
    return royale.override(
        name="doomed",
        teams={team.name: {"kits": ["frail" if team.name in frail else "guard"]} for team in royale.teams},
        kits={"frail": royale.kits["guard"].model_dump() | {"health": 1, "potions": 0}},
        zone={"start": 1, "end": 2, "radius": 0},
    )


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("skirmish", {}),
        pytest.param("skirmish", {"vision": "private"}, marks=pytest.mark.slow),
        pytest.param("skirmish", {"algo": "sb3"}, marks=pytest.mark.slow),
        ("royale", SELF_PLAY | {"steps": 4800}),
    ],
)
def test_the_scenarios_own_reward_as_a_function_gives_the_same_run(tmp_path, scenario, settings):
    small = {"steps": 1500, "worlds": 4, "horizon": 50, "minibatch": 512}
    plain, own = (quick_run(tmp_path, scenario, reward=reward, **small | settings) for reward in (None, scenarios_own))
    assert plain.history.games.sum() > 0
    assert same_weights(plain, own)


@pytest.mark.parametrize("scenario", ["skirmish", royale_with("red", "blue")], ids=["skirmish", "royale"])
def test_a_reward_that_is_always_0_gets_neither_shaping_nor_credit(tmp_path, scenario):
    small = {"worlds": 4, "horizon": 60, "minibatch": 512, "reward": nothing}
    plain, helped = (watched(tmp_path, scenario, shaping=k, credit=k, **small) for k in (0, 5))
    assert helped.joined("scenario_rewards").any()
    assert not plain.joined("rewards").any()
    assert not helped.joined("rewards").any()
    assert same_weights(plain.run, helped.run)


def test_under_a_reward_of_ones_own_each_unit_has_its_own_value(tmp_path):
    def by_slot(state):
        return state.slots + np.zeros(state.shape)

    own, shared = (watched(tmp_path, "skirmish", updates=2, reward=each).rollouts[1] for each in (by_slot, None))
    assert (own.rewards == [0, 1, 2]).all()
    assert np.ptp(own.values, axis=2).all()
    assert not np.ptp(shared.values, axis=2).any()


def test_in_self_play_both_teams_learn_and_their_outcomes_cancel(tmp_path):
    outcomes = watched(tmp_path, "duel", worlds=6, horizon=100, **OUTCOMES_ONLY, **SELF_PLAY).joined("rewards")
    assert outcomes.shape == (100, 6, 2)
    assert abs(outcomes).max() == pytest.approx(1)
    np.testing.assert_allclose(outcomes.sum(axis=2), 0, atol=1e-6)


def test_a_team_that_is_out_gets_at_once_the_outcome_that_the_game_later_pays(tmp_path, monkeypatch):
    paid, step = [], envs.Arena.step

    def noting(arena, actions):
        paid.append((done := step(arena, actions)).reward_components[..., 0].copy())
        return done

    monkeypatch.setattr(envs.Arena, "step", noting)
    rollout = watched(tmp_path, "royale", worlds=6, horizon=150, **OUTCOMES_ONLY, **SELF_PLAY).rollouts[0]
    first_game = (np.cumsum(rollout.over, axis=0) - rollout.over == 0)[..., None]
    early = rollout.rewards[..., ::2] * first_game
    assert early[~rollout.over].any()
    np.testing.assert_allclose(early.sum(axis=0), (np.array(paid) * first_game).sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("settings", [{}, {"seat": 1, "vision": "private", "reward": scenarios_own}])
@pytest.mark.parametrize(("with_another", "outcome"), [(False, -1), (True, -2 / 3)])
def test_a_team_that_is_wiped_out_with_a_scripted_one_shares_its_place(tmp_path, with_another, outcome, settings):
    frail = ["blue" if settings else "red", *["green"] * with_another]
    rollout = watched(tmp_path, royale_with(*frail), opponent="idle", worlds=2, **OUTCOMES_ONLY, **settings).rollouts[0]
    assert not rollout.over.any()
    assert rollout.ended[-1].all()
    np.testing.assert_allclose(rollout.rewards.sum(axis=0), outcome, atol=1e-6)
