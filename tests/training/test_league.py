import numpy as np
import pytest
from tiny_training import UPDATE, lively_network, tiny_run, torch

from fogline import envs
from fogline.training.league import SELF, League, Lineup, Pool


def constant(action):
    return envs.as_policy(lambda observations, masks: np.full(masks.shape[:2], action))


def test_opponents_that_still_win_are_met_more_often_and_rated_higher():
    pool = Pool(["hard", "easy"], lively_network(), snapshots=0)
    for _ in range(100):
        pool.record({"hard": (100, 25.0), "easy": (100, 100.0)})
    chances = pool.lineup().chances
    assert chances["hard"] > 10 * chances["easy"] > 0
    assert pool.members["hard"].rating == 1000 > pool.rating > pool.members["easy"].rating


def test_a_steady_score_gives_its_elo_difference():
    pool = Pool(["bot"], lively_network(), snapshots=0)
    for _ in range(100):
        pool.record({"bot": (400, 300.0)})
    assert pool.rating == pytest.approx(1000 + 400 * np.log10(3), abs=1)


def test_self_follows_the_learner_while_snapshots_stay_frozen_and_the_weakest_is_dropped():
    learner = lively_network()
    pool = Pool([], learner, snapshots=2)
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


@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_both_algorithms_train_in_a_league(tmp_path, algo):
    settings = {"opponent": "league", "baselines": ("rush", "idle"), "snapshot_every": 2, "snapshots": 2}
    run = tiny_run(tmp_path, "royale", algo=algo, max_cycles=6, steps=7 * 2 * UPDATE, **settings)
    league = run.league.set_index("name")
    assert list(league.index[:3]) == ["rush-v0", "idle-v0", SELF]
    assert len(league) == 5
    assert (league.games.iloc[:3] > 0).all()
    assert run.history.games.sum() == 16 * (7 * 8 // 6)
