import threading
from collections import Counter

import numpy as np
import pytest
from staging import scenario_on
from tiny_training import UPDATE, lively_network, torch
from watched_training import quick_run

from fogline import envs
from fogline.training import train
from fogline.training.rollouts.league import PAST, SELF, League, Lineup, Pool


def constant(action):
    return envs.as_policy(lambda observations, masks: np.full(masks.shape[:2], action))


def test_opponents_that_still_win_are_met_more_often_and_rated_higher():
    pool = Pool(["hard", "easy"], lively_network(), snapshots=0, self_play=0)
    for _ in range(100):
        pool.record({"hard": (100, 25.0), "easy": (100, 100.0)})
    probabilities = pool.lineup().probabilities
    assert probabilities["hard"] > 10 * probabilities["easy"] > 0
    assert pool.members["hard"].rating == 1000 > pool.rating > pool.members["easy"].rating


def test_a_steady_score_gives_its_elo_difference():
    pool = Pool(["bot"], lively_network(), snapshots=0, self_play=0)
    for _ in range(100):
        pool.record({"bot": (400, 300.0)})
    assert pool.rating == pytest.approx(1000 + 400 * np.log10(3), abs=1)


def test_self_follows_the_learner_while_snapshots_stay_frozen_and_the_weakest_is_dropped():
    learner = lively_network()
    pool = Pool([], learner, snapshots=2, self_play=0.5)
    pool.snapshot(1)
    pool.snapshot(2)
    torch.nn.init.zeros_(learner.head.weight)
    pool.record({"self@1": (10, 3.0), "self@2": (10, 9.0)})
    pool.snapshot(3)
    networks = pool.lineup().networks
    assert list(networks) == [SELF, "self@1", "self@3"]
    assert networks["self@1"].head.weight.any()
    assert not networks[SELF].head.weight.any()


def test_many_opponents_share_a_batch_keep_their_games_and_get_their_own_results():
    arena, league = envs.Arena("duel", 40, threads=1), League({"one": constant(1), "two": constant(2)}, 40, 0)
    arena.reset(seed=0)
    state = arena.teams[1].world_state
    league.seat(Lineup({"one": 0.5, "two": 0.5}, {}))
    played = league.act(state)[:, 0]
    assert set(played) == {1, 2}
    league.seat(Lineup({"two": 1.0}, {}))
    assert (league.act(state.select(worlds=[7, 3]))[:, 0] == played[[7, 3]]).all()
    league.record(np.arange(40), (played == 1) * 1.0)
    ones = int((played == 1).sum())
    assert league.take_results() == {"one": (ones, ones), "two": (40 - ones, 0)}
    assert league.take_results() == {}
    assert (league.act(state) == 2).all()


def test_self_play_gets_its_share_and_each_update_meets_one_kind_of_opponent():
    pool = Pool(["hard", "easy"], lively_network(), snapshots=2, self_play=0.8)
    pool.snapshot(1)
    pool.snapshot(2)
    pool.record({"hard": (100, 25.0), "easy": (100, 95.0)})
    turns = [pool.lineup().turn(update) for update in range(450)]
    met = Counter(turn.kind for turn in turns)
    assert met == pytest.approx({SELF: 315, PAST: 45, "hard": 80, "easy": 10}, abs=2)
    past = next(turn for turn in turns if turn.kind == PAST)
    assert past.probabilities == {"self@1": 0.5, "self@2": 0.5}
    assert list(past.networks) == list(past.probabilities)


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_both_algorithms_train_in_a_league(tmp_path, algo):
    settings = {"opponent": "league", "baselines": ("rush", "idle"), "snapshot_every": 2, "snapshots": 2}
    run = quick_run(tmp_path, "royale", algo=algo, max_cycles=4, self_play=0.4, steps=40 * UPDATE, **settings)
    league = run.league.set_index("name")
    assert list(league.index[:3]) == ["rush-v0", "idle-v0", SELF]
    assert len(league) == 5
    assert (league.games.iloc[:3] > 0).all()
    assert (run.history.games.iloc[:-1] == 16 * 8 // 4).all()  # The last update ends with the budget.


def test_the_default_is_a_league_on_generated_maps_and_a_named_opponent_is_only_that(tmp_path):
    small = {"steps": 1, "worlds": 4, "hidden": 8, "evaluations": 0, "progress": False}
    league, named = (
        train("duel", out=tmp_path / "a", map_count=2, **small),
        train("duel", out=tmp_path / "b", opponent="idle", **small),
    )
    assert (list(league.league.name), league.config["settings"]["maps"]) == (["tricks-v0", "utility-v1", SELF], "mixed")
    assert (list(named.league.name), named.config["settings"]["maps"]) == (["idle-v0"], None)


def test_a_map_too_small_to_vary_is_trained_on_as_it_is(tmp_path, caplog):
    run = quick_run(tmp_path, scenario_on("1..\n...\n..2"), updates=1, opponent="self", map_count=None)
    assert run.config["settings"]["maps"] is None
    assert "own map alone" in caplog.text


@pytest.mark.parametrize("settings", [{"opponent": "self"}, {"opponent": "league", "baselines": ()}])
def test_in_pure_self_play_every_seat_learns_and_the_run_is_still_evaluated(tmp_path, settings):
    run = quick_run(tmp_path, "royale", steps=8 * UPDATE, evaluations=1, evaluation_games=2, **settings)
    assert list(run.history.steps) == [8 * UPDATE]
    assert list(run.league.name) == [SELF]
    assert list(run.evaluations.opponent) == ["random-v0", "utility-v1"]


class OneTeamOnly:
    team = None

    def act(self, state):
        assert self.team in (None, state.team)
        self.team = state.team
        return np.zeros(state.shape, int)


class WithLock(OneTeamOnly):
    """`copy.deepcopy` refuses it."""

    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize("kind", [OneTeamOnly, WithLock])
@pytest.mark.parametrize(
    ("roles", "settings"),
    [
        (("opponent",), {}),
        (("opponent",), {"algo": "sb3"}),
        (("imitate",), {"opponent": "self"}),
        (("allies",), {"opponent": "self"}),
        (("opponent", "imitate", "allies"), {}),
        (("baselines", "imitate", "allies"), {"opponent": "league", "seat": 1, "snapshot_every": 1}),
    ],
)
def test_no_object_serves_two_teams_in_training(tmp_path, roles, settings, kind):
    small = {"steps": 100, "worlds": 2, "horizon": 1, "maps": "fixed", "map_count": None}
    assert quick_run(tmp_path, "royale", **small, **settings, **dict.fromkeys(roles, kind())).steps >= 100
