"""Capture the flag, in staged fights."""

import ast
import inspect

import pytest
from staging import BACKENDS, Fight

from fogline import envs
from fogline.envs import GoalKind
from fogline.envs.mods import ctf

FIELD = "1*.......*2\n1.........2"
RED_BASE, BLUE_BASE = 1, 9


@pytest.fixture(params=BACKENDS)
def game(request):
    def staged(x, y=(0, 1, 0, 1), **units):
        settings = {"mods": [ctf.CaptureTheFlag(returns=4)], "respawn": 50, "objective": {"score": 2}}
        return Fight(FIELD, request.param, units={"x": x, "y": y, **units}, rewards={"objective": 0.4}, **settings)

    return staged


def goals(fight, team):
    known = fight.state(team).goals
    return list(zip(known.cell[known.present].tolist(), known.kind[known.present].tolist(), strict=True))


def test_a_flag_is_taken_carried_home_and_scores(game):
    fight = game(x=[7, 0, 10, 10])
    assert goals(fight, 0) == [(BLUE_BASE, GoalKind.STAND), (RED_BASE, GoalKind.STAND)]
    taking = fight.play("run E").reward_components[0, :, 3].tolist()
    assert (fight.carrying, taking) == ([1, 0, 0, 0], pytest.approx([0.1, 0]))
    assert goals(fight, 0) == [(RED_BASE, GoalKind.CARRY), (RED_BASE, GoalKind.STAND)]
    fight.play("run W", times=5)
    assert goals(fight, 1) == [(RED_BASE, GoalKind.STAND)] * 2  # It is told where the thief is bound, not where it is.
    assert fight.state().scores.tolist() == [[0, 0]]
    fight.play("run W")
    assert (fight.state().scores.tolist(), fight.carrying) == ([[1, 0]], [0] * 4)
    assert fight.state(1).latest("captured").owner[0] == 1
    assert fight.state(1).latest("dropped").cell[0] == -1  # None has come, and 0 would be a real cell.
    assert fight.last.observations[0, :, fight.arena.layout["events.captured.owner"]].ravel().tolist() == [-1, -1, 1, 1]
    fight.play("run E", times=6)
    assert fight.play("run W", times=6).winner[0] == 0


def dropped_at_5(game, ally):
    fight = game(x=[8, ally, 3, 10], health=[1, 100, 100, 100], kit="ranger", facing=["E", "E", "E", "W"])
    fight.play()
    fight.play("run W", times=3)
    fight.play("idle", "idle", "lance")
    assert (fight.health[0], fight.carrying, fight.state().scores.tolist()) == (0, [0] * 4, [[0, 0]])
    assert fight.state().latest("dropped").cell[0] == goals(fight, 0)[0][0] == 5
    return fight


def test_an_ally_takes_on_a_dropped_flag(game):
    fight = dropped_at_5(game, ally=7)
    fight.play("idle", "run W")
    assert fight.carrying == [0, 1, 0, 0]


def test_its_own_team_returns_it_even_as_an_enemy_reaches_it(game):
    fight = dropped_at_5(game, ally=7)
    fight.play("idle", "run W", "run E")
    assert (fight.carrying, goals(fight, 0)[0][0]) == ([0] * 4, BLUE_BASE)


def test_it_returns_by_itself(game):
    fight = dropped_at_5(game, ally=0)
    fight.play(times=3)
    assert goals(fight, 0)[0][0] == 5
    fight.play()
    assert goals(fight, 0)[0][0] == BLUE_BASE


@pytest.mark.parametrize("maps", ["fixed", "test"])
def test_both_teams_begin_with_the_same_goals_in_their_own_frames(maps):
    arena = envs.Arena("ctf", 64, maps=maps)
    arena.reset(seed=0)
    red, blue = (team.world_state.goals.cell for team in arena.teams)
    assert (red == blue).all()
    assert (red[:, 0] != red[:, 1]).all()


@pytest.mark.parametrize("scenario", ["duel", "royale"])
def test_it_needs_two_teams_and_two_bases(scenario):
    with pytest.raises(envs.InputError, match="mod 'ctf-v0' says: it needs two teams, and a map with two objectives"):
        envs.Arena(scenario, mods=["ctf-v0"]).reset()


def test_it_uses_only_public_names():
    tree = ast.parse(inspect.getsource(ctf))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and "fogline" in node.module]
    assert {node.module for node in imports} == {"fogline.envs"}
    assert {alias.name for node in imports for alias in node.names} <= set(envs.__all__)
    assert not [node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr[0] == "_"]
