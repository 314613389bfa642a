import json
import subprocess
import sys

import numpy as np
import pytest
from adapter_rigs import JAB, face_to_face

from fogline import envs
from fogline.envs.actions import IDLE, POTION
from fogline.training import Evaluation, evaluate
from fogline.training.evaluation.schedule import arrangements, make_schedule


class Script:
    def __init__(self, choose, name="script"):
        self.act, self.name = choose, name


def result_of(seats, ranks):
    games, teams = np.shape(seats)
    arrays = np.arange(games), np.array(seats, bool), np.array(ranks), np.ones(games, int)
    return Evaluation("a", "b", "s", "fixed", "fog", 0, list("wxyz"[:teams]), 0, 0, *arrays)


def test_counts_score_and_seats():
    result = result_of([[1, 0], [0, 1], [1, 0], [0, 1]], [[0, 1], [0, 1], [0, 0], [1, 0]])
    assert (result.games, result.wins, result.draws, result.losses, result.score) == (4, 2, 1, 1, 0.625)
    assert result.seat_scores == {"w": 0.625, "x": 0.375}
    assert result.table().to_dict("list")["teams"] == ["w", "x", "w", "x"]


def test_with_four_teams_each_pair_of_teams_is_a_quarter_of_a_game():
    result = result_of([[1, 1, 0, 0]], [[0, 2, 1, 2]])
    assert (result.wins, result.draws, result.losses, result.score) == (0.5, 0.25, 0.25, 0.625)
    assert result.score + result.flipped().score == 1
    assert result.seat_scores == pytest.approx({"w": 1, "x": 1 / 6, "y": 2 / 3, "z": 1 / 6})


@pytest.mark.parametrize(("teams", "count"), [(2, 2), (3, 6), (4, 6), (8, 70)])
def test_every_arrangement_is_played_and_every_seat_equally_often(teams, count):
    assert len(np.unique(arrangements(teams), axis=0)) == len(arrangements(teams)) == count
    schedule = make_schedule(teams, 99, seed=0)
    assert schedule.seats.sum(axis=0).tolist() == [50] * teams
    assert (schedule.seeds[:count] == schedule.seeds[0]).all()
    assert schedule.seeds[count] != schedule.seeds[0]
    np.testing.assert_array_equal(make_schedule(teams, 200, seed=0).seeds[:100], schedule.seeds)


@pytest.mark.parametrize("scenario", ["duel", pytest.param("royale", marks=pytest.mark.slow)])
def test_the_result_is_the_same_at_any_batch_size_and_from_either_side(scenario):
    result = evaluate("rush", "random", scenario, games=14, seed=1, threads=1)
    assert result.wins + result.draws + result.losses == result.games == 14
    assert result == evaluate("rush", "random", scenario, games=14, seed=1, num_worlds=2, threads=1)
    reverse = evaluate("random", "rush", scenario, games=14, seed=1, threads=1)
    assert (reverse.wins, reverse.draws, reverse.low) == (result.losses, result.draws, pytest.approx(1 - result.high))
    assert result != evaluate("rush", "random", scenario, games=14, seed=2, threads=1)


def test_in_royale_the_two_scores_sum_to_one():
    scores = [evaluate(*pair, "royale", games=2, threads=1).score for pair in (("rush", "idle"), ("idle", "rush"))]
    assert sum(scores) == 1


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["skirmish", "raid", "royale"])
def test_bots_with_memory_give_the_same_result_at_any_batch_size(scenario):
    results = [evaluate("goap", "utility:medium", scenario, games=14, num_worlds=worlds) for worlds in (None, 2)]
    assert results[0] == results[1]
    assert results[0].illegal == results[0].opponent_illegal == 0


def test_the_result_is_the_same_on_both_back_ends():
    assert evaluate("rush", "random", games=6, backend="numpy") == evaluate("rush", "random", games=6, threads=1)


def test_short_games_count_no_more_than_long_ones():
    # Red always wins: at once as the first policy, and after a wait as the second.
    quick = Script(lambda state: np.full(state.shape, JAB if state.team == 0 else IDLE))
    slow = Script(lambda state: np.where(state.tick[:, None] >= 40, quick.act(state), IDLE))
    result = evaluate(quick, slow, face_to_face(), games=20, num_worlds=4, threads=1)
    assert (result.wins, result.losses, result.score) == (10, 10, 0.5)
    assert result.ticks[::2].max() <= 10 < 40 < result.ticks[1::2].min()
    assert result.seat_scores == {"red": 1, "blue": 0}


def test_policies_are_shown_only_running_games():
    rush, shown = envs.make_policy("rush"), []
    spy = Script(lambda state: shown.append(len(state.worlds)) or rush.act(state))
    result = evaluate(spy, "random", games=14, num_worlds=4, threads=1)
    assert len(set(result.ticks)) > 1
    assert sum(shown) == result.ticks.sum()


def test_without_swapping_every_game_has_its_own_seed_and_can_be_replayed():
    result = evaluate("rush", "rush", games=9, swap_sides=False, threads=1)
    assert len(set(result.game_seeds)) == result.games == 9
    assert result.score == pytest.approx(result.seat_scores["red"])
    arena, rush, ticks = envs.Arena("duel", autoreset=False), envs.make_policy("rush"), 0
    step = arena.reset(seed=[result.game_seeds[4]])
    while not step.terminated[0]:
        step, ticks = arena.step(np.hstack([rush.act(team.world_state) for team in arena.teams])), ticks + 1
    assert (ticks, step.ranks[0].tolist()) == (result.ticks[4], result.ranks[4].tolist())


def test_illegal_actions_are_counted_for_whoever_chose_them():
    thirsty = Script(lambda state: np.full(state.shape, POTION), "thirsty")  # at full health
    result = evaluate("idle", thirsty, face_to_face(clock=5), games=6, num_worlds=2, threads=1)
    assert (result.illegal, result.opponent_illegal, result.draws) == (0, 30, 6)
    summary = json.loads(result.to_json())
    assert (summary["policy"], summary["opponent"], summary["opponent_illegal"]) == ("idle-v0", "thirsty", 30)


@pytest.mark.parametrize(
    ("choose", "cause"),
    [
        (lambda state: 1 / 0, "ZeroDivisionError"),
        (lambda state: np.zeros(len(state.worlds), int), "shape"),
        (lambda state: np.full(state.shape, 99), "out of range"),
    ],
)
def test_a_failing_policy_is_named(choose, cause):
    with pytest.raises(envs.InputError, match=f"'mine'.*{cause}"):
        evaluate("idle", Script(choose, "mine"), games=4)


@pytest.mark.parametrize("options", [{"games": 0}, {"games": 2.5}, {"seed": -1}, {"num_worlds": 0}])
def test_bad_numbers_are_refused(options):
    with pytest.raises(envs.InputError, match=f"{next(iter(options))} must be a whole number"):
        evaluate("idle", "idle", **options)


def test_evaluation_needs_no_torch_and_the_sb3_bridge_names_its_extra(tmp_path):
    program = """
import sys
sys.modules["torch"] = sys.modules["stable_baselines3"] = sys.modules["ray"] = None
from fogline.training import sb3_vec_env, tournament
print(tournament(["idle", "rush"], games=2, threads=1).names)
for needy in (sb3_vec_env, lambda: tournament(["idle", "rush"], ray="local")):
    try:
        needy()
    except ValueError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=tmp_path)
    names, train, ray = done.stdout.splitlines()
    assert names == "['rush', 'idle']"
    assert "[train]" in train
    assert "[ray]" in ray
