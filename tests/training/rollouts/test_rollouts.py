"""What a rollout holds, and who plays which games."""

import numpy as np
import pytest
from staging import KITS, SKILLS, scenario_on
from tiny_training import torch  # noqa: F401
from watched_training import SELF_PLAY, by_tick, watched

from fogline import envs
from fogline.envs.observations.layout import LAYOUT
from fogline.training import TrainConfig
from fogline.training.rollouts.games import Games
from fogline.training.rollouts.league import Lineup


def rollout_of(folder, scenario="skirmish", **settings):
    return watched(folder, scenario, **{"worlds": 6, "horizon": 61, "minibatch": 4096} | settings).rollouts[0]


def test_healing_counts_only_as_far_as_there_was_a_wound(tmp_path):
    brawler = KITS["brawler"]
    kits = {"meek": brawler | {"skills": ["shield", "kick", "cower", "duck"]}, "pricker": brawler | {"potions": 0}}
    teams = [{"name": "red", "size": 1, "kits": ["meek"]}, {"name": "blue", "size": 1, "kits": ["pricker"]}]
    pricks = dict.fromkeys(("jab", "slam", "bash"), SKILLS["jab"] | {"damage": 1})
    skills = SKILLS | pricks | dict.fromkeys(("cower", "duck"), SKILLS["shield"])
    scenario = scenario_on("12", kits=kits, teams=teams, skills=skills)
    rollout = rollout_of(tmp_path, scenario, horizon=12, worlds=16, lively=False, truth=("me.health",))
    assert 0 < rollout.dealt.max() < 20  # less than a potion can heal
    health = by_tick(rollout, ("truth", "me.health"))
    assert (np.diff(health, axis=0) == (rollout.dealt - rollout.taken)[:-1]).all()


@pytest.mark.parametrize("settings", [{}, {"max_cycles": 50}, {"vision": "private"}])
def test_the_winning_blow_counts_for_credit(tmp_path, settings):
    scenario = scenario_on("12", kits={"frail": KITS["brawler"] | {"health": 4, "potions": 0}})
    rollout = rollout_of(tmp_path, scenario, horizon=30, lively=False, **SELF_PLAY, **settings)
    won, lost = (rollout.ended & (sign * rollout.rewards > 0.5) for sign in (1, -1))
    assert won.sum() > 5
    assert (rollout.dealt[won] > 0).all()
    assert (rollout.taken[lost] > 0).all()


@pytest.mark.parametrize("network", ["entity", "team", "skill"])
def test_a_truncated_game_is_valued_by_its_last_observation_not_by_the_next_game(tmp_path, network):
    cut, uncut = (rollout_of(tmp_path, network=network, horizon=3, max_cycles=most) for most in (3, None))
    assert cut.over.tolist() == [[False] * 6, [False] * 6, [True] * 6]
    np.testing.assert_allclose(cut.final_values[2], uncut.values[3], atol=1e-5)
    assert not np.allclose(cut.final_values[2], cut.values[3])


def test_units_without_a_choice_get_no_sample_but_every_tick_has_a_value(tmp_path):
    rollout = rollout_of(tmp_path, network="mlp", seat=1)
    columns, moments = rollout.columns, rollout.places // 3
    assert len(moments) < 61 * 6 * 3
    assert len(np.unique(moments)) == 61 * 6
    assert columns["features", None][columns["has_choice"], LAYOUT["me.alive"]].all()
    assert (np.bincount(moments)[moments[~columns["has_choice"]]] == 1).all()
    assert np.take_along_axis(columns["masks"], columns["actions"][:, None], axis=1).all()
    assert rollout.ended.any()
    assert not rollout.final_values.any()


def test_first_games_are_restarted_at_different_ticks(tmp_path):
    small = {"worlds": 6, "horizon": 40, "minibatch": 4096, "network": "mlp"}
    last = watched(tmp_path, "control", updates=5, **small, **SELF_PLAY).rollouts[-1]
    clocks = np.nanmax(by_tick(last, ("features", None))[0, ..., LAYOUT["game.clock"]].reshape(6, -1), axis=1)
    assert len(set(clocks)) == 5
    np.testing.assert_allclose(np.diff(np.unique(clocks)), 40 / 200, atol=1e-3)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_together_the_workers_play_every_scenario_as_often_as_it_is_listed(workers):
    scenarios = tuple(map(envs.load_scenario, ("duel", "skirmish", "duel", "control")))
    games = Games(scenarios, TrainConfig(agents=6000), None, {}, {}, None, None, None, 0, 1)
    agents = np.zeros(4)
    for update in range(100):
        by_worker = games.assignments(update, Lineup({"rush": 1.0}, {}), [1] * 4, workers)
        assert [sum(each.agents for each in own) for own in by_worker] == [6000 / workers] * workers
        assignments = [each for own in by_worker for each in own]
        assert {each.scenario for each in assignments} == {0, 1, 2, 3}
        for each in assignments:
            agents[each.scenario] += each.agents
    assert agents / agents.sum() == pytest.approx([0.25] * 4, abs=0.005)
