"""`random` and `rush`, and the fairness of the seats that `rush` reveals."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.training import evaluate


def test_random_is_uniform_over_the_legal_actions():
    arena = envs.Arena("duel", 2000)
    masks = arena.reset(seed=0).masks[:, :1]
    actions = envs.make_policy("random").act(arena.teams[0].world_state)
    assert np.take_along_axis(masks, actions[..., None], axis=-1).all()
    expected = (masks / masks.sum(axis=-1, keepdims=True)).sum(axis=(0, 1))
    assert (abs(np.bincount(actions.ravel(), minlength=len(expected)) - expected) <= 4 * np.sqrt(expected)).all()


def test_rush_opens_the_door_and_leads_with_its_strongest_attack():
    fight = Fight("1.+..2")
    seating = envs.Seating(fight.arena)
    seating.seat("rush", 0)
    while fight.health[1] == 100:
        assert not fight.arena.step(seating.act()).terminated[0]
    assert fight.health[1] == 60


@pytest.mark.parametrize("name", ["duel", "skirmish", "control", "raid", "battle"])
@pytest.mark.parametrize(("maps", "games"), [("fixed", 16), pytest.param("test", 256, marks=pytest.mark.slow)])
def test_rush_beats_an_idle_team_with_no_illegal_action(name, maps, games):
    result = evaluate("rush", "idle", scenario=name, games=games, maps=maps)
    assert result.score >= 0.9
    assert result.illegal == 0


def test_one_rush_team_beats_three_idle_ones():
    arena = envs.Arena("royale", 32, autoreset=False)
    seating, step = seated(arena, "rush", "idle", "idle", "idle"), arena.reset(seed=0)
    while not step.terminated.all():
        step = arena.step(seating.act())
    assert (step.winner == 0).mean() >= 0.9


def test_a_reused_rush_acts_as_a_fresh_one():
    arena = envs.Arena("skirmish", 4)
    seating, games = seated(arena, "rush", "idle"), []
    for _ in range(2):
        arena.reset(seed=2)
        games.append([arena.step(seating.act()).observations.copy() for _ in range(30)])
    assert np.array_equal(*games)


@pytest.mark.parametrize("name", envs.scenario_names())
@pytest.mark.parametrize(("games", "tolerance"), [(256, 0.12), pytest.param(4000, 0.03, marks=pytest.mark.slow)])
def test_no_seat_is_favoured(name, games, tolerance):
    scores = evaluate("rush", "rush", scenario=name, games=games, seed=11, swap_sides=False).seat_scores
    print(name, scores)
    assert all(abs(score - 0.5) <= tolerance for score in scores.values())
