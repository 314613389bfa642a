"""`goap` reports by radio under private sight."""

import numpy as np
import pytest

from fogline import envs
from fogline.training import evaluate


def choices(policy, scenario="control", ticks=20, chatter=False, **options):
    """(ticks, worlds, sessions) of the first team, against `rush`. With `chatter`, two allies say any symbols."""
    arena = envs.Arena(scenario, 3, **options)
    seating, own, random = envs.Seating(arena), arena.teams[0].units, np.random.default_rng(0)
    seating.seat(policy, 0)
    seating.seat("rush", 1)
    arena.reset(seed=0)
    made, count = [], arena.rules.num_actions
    for _ in range(ticks):
        actions = seating.act()
        made.append(actions[:, own].copy())
        if chatter:
            symbols = random.integers(arena.rules.teams.symbols[0] + 1, size=(3, 2))
            actions[:, :2] = actions[:, :2] % count + count * symbols
        assert not arena.step(actions).illegal.any()
    return np.array(made)


def test_it_is_silent_and_unchanged_under_shared_sight_without_a_radio_and_in_v0():
    assert np.array_equal(choices("goap", radio=True), choices("goap"))
    assert np.array_equal(choices("goap", vision="private", radio=(False, True)), choices("goap", vision="private"))
    assert np.array_equal(choices("goap-v0", vision="private", radio=True), choices("goap-v0", vision="private"))


def test_it_acts_on_what_it_hears_and_on_nothing_else():
    silent = choices("goap", ticks=30, vision="private", maps="train")
    deaf, heard = (
        choices("goap", ticks=30, vision="private", maps="train", radio={"loss": loss}) for loss in (1.0, 0.0)
    )
    assert (deaf >= 43).any()
    assert np.array_equal(deaf % 43, silent)
    assert not np.array_equal(heard % 43, silent)


@pytest.mark.parametrize(("scenario", "symbols"), [("control", 1), ("control", 1024), ("ctf", 5), ("raid", 40)])
def test_it_speaks_with_any_number_of_symbols_and_bears_allies_that_use_them_otherwise(scenario, symbols):
    made = choices("goap", scenario, 30, chatter=True, vision="private", radio={"symbols": symbols, "delay": 1})
    assert 0 < (made // 43).max() <= symbols


def test_a_report_of_an_enemy_is_true_and_explained():
    arena = envs.Arena("control", vision="private", radio=True)
    seating = envs.Seating(arena)
    seat = seating.seat("goap", 0)
    arena.reset(seed=0)
    with arena.edit(restart=True) as world:
        world.units.x[0, [0, 5, 6]], world.units.y[0, [0, 5, 6]], world.units.facing[0, 0] = (8, 10, 10), (9, 9, 8), 2
    meant = set()
    for _ in range(3):
        actions = seating.act()
        told = seat.explanations(0)
        assert [each["says"] for each in told] == (actions[0, :5] // 43).tolist()
        meant.add(told[0]["means"])
        arena.step(np.zeros_like(actions))
    assert {each for each in meant if "enem" in each} == {"several enemies near point 1"}


def test_with_no_goals_it_goes_to_an_enemy_that_an_ally_reports():
    def way_left(radio):
        arena = envs.Arena("skirmish", vision="private", radio=radio)
        seating = envs.Seating(arena)
        seating.seat("goap", 0)
        arena.reset(seed=0)
        state = arena.teams[0].world_state
        enemy = arena.teams[1].units.start
        with arena.edit(restart=True) as world:  # The first unit stands eye to eye with an enemy, at the enemy's home.
            world.units.x[0, 0], world.units.y[0, 0] = world.units.x[0, enemy + 1], world.units.y[0, enemy + 1]
            world.units.health[0, enemy + 1] = 0
        for _ in range(16):
            actions = seating.act()
            actions[0, 0] += 17 + arena.world.match.tick[0] % 8 - actions[0, 0] % 43  # It only looks round.
            arena.step(actions)
        return state.path(state.me.cell[:, 1:], state.me.cell[:, :1])[0].mean()

    assert way_left(True) < way_left(False) - 3


@pytest.mark.slow
def test_a_radio_pays_in_control():
    assert evaluate("goap", "goap", "control", 600, vision="private", radio=(True, False)).score >= 0.58
