"""Compiled Actions: they agree with their NumPy faces, with any number of threads, and with their source as Python."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.common.navigation import stride
from fogline.baselines.goap import STRATEGIES, GoapPolicy, Strategy
from fogline.baselines.utility import ACTIONS, Handicap, Logistic, Ramp, Senses, UtilityPolicy, go, v0, v1
from fogline.baselines.utility.routines import is_compiled
from fogline.envs.actions import IDLE, INTERACT, RUN
from fogline.envs.support.geometry import NOWHERE


def in_numpy(action):
    """A user's subclass that overrides a method, and calls the shipped one."""
    base = type(action)
    kind = type(action.name, (base,), {"execute": lambda *given: base.execute(*given)})
    return kind(**vars(action))


def agree(name, first, second, ticks=45, worlds=6, **options):
    arena = envs.Arena(name, worlds, **{"threads": 1, **options})
    arena.reset(seed=4)
    seating, state = seated(arena, first, "rush"), arena.teams[0].world_state
    for _ in range(ticks):
        actions = seating.act()
        if not np.array_equal(second.act(state), actions[:, state.units]) or first.explain(1) != second.explain(1):
            return False
        arena.step(actions)
    return True


@pytest.mark.parametrize(
    ("name", "every", "options"),
    [("skirmish", 1, {}), ("control", 2, {"handicap": Handicap(2, 0.1)}), ("raid", 3, {"ties": "undecided"})],
)
def test_a_numpy_subclass_of_a_shipped_action_plays_as_the_compiled_one(name, every, options):
    mixed = [action if number % every else in_numpy(action) for number, action in enumerate(v1.ACTIONS)]
    assert not is_compiled(mixed[0])
    assert agree(name, GoapPolicy(actions=v1.ACTIONS, **options), GoapPolicy(actions=mixed, **options))


def test_other_numbers_play_otherwise():
    assert not agree("skirmish", UtilityPolicy(v0.ACTIONS), UtilityPolicy(v1.ACTIONS))


@pytest.mark.parametrize("curve", [Logistic(0.4, -9), Ramp(0.9, 0.1, power=2.5), lambda share: np.exp(-share)])
def test_any_curve_can_be_given_to_a_compiled_action(curve):
    drink = replace(next(action for action in ACTIONS if action.name == "Drink"), urgency=curve, spare=0, weight=1)
    for health in (3, 29, 47):
        policy = UtilityPolicy([drink])
        policy.act(Fight("1.........2", units={"health": [health, 100]}).state())
        assert policy.explain(0)[0]["scores"]["Drink"] == pytest.approx(float(curve(health / 100)), abs=2e-4)


def test_a_curve_that_is_not_finite_is_refused():
    drink = replace(next(action for action in ACTIONS if action.name == "Drink"), urgency=lambda share: share * np.nan)
    with pytest.raises(envs.InputError, match="urgency of Drink"):
        UtilityPolicy([drink]).act(Fight("1.2").state())


def test_go_steps_round_others_without_losing_much_ground():
    arena, held = envs.Arena("battle", 4, threads=1), 0
    arena.reset(seed=0)
    seating = seated(arena, "rush", "rush")
    for _ in range(8):
        senses = Senses(arena.teams[0].world_state, 0)
        goal = senses.rules.boards.centre.take(senses.board)
        way, heading = senses.rules.path(senses.board, senses.me.cell, goal)
        found = go(senses, np.arange(senses.agents), goal)
        round_others = (senses.moves >> heading & 1 == 0) & (found != INTERACT) & (found != IDLE)
        step = np.where(round_others, found - RUN, NOWHERE)
        after, _ = senses.rules.path(senses.board, senses.me.cell + stride(senses.rules, step), goal)
        assert (senses.moves >> step & 1)[round_others].all()
        assert (after <= way)[senses.dice >> 3 & 3 > 0].all()  # Only by the throw of a die does one give way.
        held += round_others.sum()
        arena.step(seating.act())
    assert held > 20


@pytest.mark.parametrize("cell", [-1, 10_000])
def test_a_cell_off_the_board_is_refused(cell):
    state = Fight("1.........2").state()
    with pytest.raises(envs.InputError, match="a goal must be a cell"):
        go(Senses(state, 0), np.arange(1), np.array([cell]))
    astray = Strategy("stray", {}, {"enemy_beaten": True}, 0, lambda situation: cell)
    with pytest.raises(envs.InputError, match="Strategy 'stray' must be a cell"):
        GoapPolicy([*STRATEGIES, astray]).act(state)


@pytest.mark.parametrize("bot", ["rush", "goap"])
def test_two_threads_think_as_one_does(bot):
    games = []
    for threads in (1, 2):
        arena = envs.Arena("control", 300, threads=threads)
        arena.reset(seed=1)
        seating = seated(arena, bot, "utility")
        games.append([(actions := seating.act(), arena.step(actions))[0] for _ in range(25)])
    assert np.array_equal(*games)


_GAMES = """
from fogline import envs
for name, ticks in (("skirmish", 25), ("control", 30), ("raid", 25)):
    for bots in (("goap-v1", "rush-v0"), ("goap-v0", "utility-v1:easy"), ("tricks-v0", "ambusher-v0")):
        arena = envs.Arena(name, backend="numpy")
        seating = envs.Seating(arena)
        for team, bot in enumerate(bots):
            seating.seat(bot, team)
        arena.reset(seed=5)
        for _ in range(ticks):
            print(actions := seating.act())
            arena.step(actions)
"""


@pytest.mark.slow
def test_without_a_compiler_the_same_source_plays_the_same_games(capsys):
    exec(_GAMES, {})
    plain = subprocess.run(
        [sys.executable, "-c", _GAMES], capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    assert (plain.stderr, plain.stdout) == ("", capsys.readouterr().out)
