"""Statuses, pickups and hidden units reach a team only as it could perceive them, with any generated kits."""

import copy
from collections import Counter

import numpy as np
import pytest
from random_games import eager_actions
from secrecy import check_rebuilt_from_events, gets, surely_unseen
from staging import BACKENDS, seated

from fogline import envs
from fogline.envs.actions import FACE, IDLE
from fogline.envs.scenario import FLOOR

MAP = """
    ..........222
    .~~..#...h...
    .~~..+.......
    ..h..#..~~...
    ........~~.^.
    ...o.....o...
    .^.~~........
    ...~~..#..h..
    .......+..~~.
    ...h...#..~~.
    111..........
"""
GAME = envs.Scenario(
    map=MAP,
    clock=80,
    respawn=5,
    kit_pool="train",
    teams=[{"name": "red", "size": [2, 3]}, {"name": "blue", "size": 3, "rotation": 180}],
    statuses={"brush": {"ticks": 6, "hidden": True}, "dazed": {"ticks": 5, "sight": 3, "health": -1}},
    tiles={"h": {"heal": 20, "returns": 12}, "~": {"status": "brush"}, "^": {"status": "dazed"}},
    sight={"radius": 6},
    rewards={"damage": 0.3, "kills": 0.2},
)
KNOWERS = [("fog", 0, None), ("fog", 1, None), ("private", 1, 1)]


def change_hidden_effects(arena, actions, generator, own):
    """Change what the units `own` cannot perceive in the coming tick: strangers' statuses and places, and pickups."""
    ahead, rules, changes = copy.deepcopy(arena), arena.rules, Counter()
    ahead.step(actions)
    after, terrain, hiding = ahead.world, rules.maps[0].terrain, rules.statuses.hidden > 0
    # With a status, a unit sees at most as far as the tables reach.
    scenario = GAME.model_copy(update={"sight": GAME.sight.model_copy(update={"radius": rules.game.reach})})
    plain = [(x, y) for y, x in np.argwhere(terrain == FLOOR) if rules.cells.tile[0, rules.cell(x, y)] < 0]
    plain = [cell for cell in plain if not any(cell in camp for camp in rules.maps[0].spawns)]
    team = np.flatnonzero(rules.team_of == rules.team_of[own[0]])
    with arena.edit() as world:
        units, ticks = world.units, world.statuses.ticks
        for w in np.flatnonzero(~units.windup.any(axis=1)):  # An area or a push could be felt by whom it meets.
            watchers = [(after.units.x[w, u], after.units.y[w, u], after.units.facing[w, u]) for u in own]

            def unseen(x, y, veiled=False, watchers=watchers):
                far = all(np.hypot(x - a, y - b) > GAME.sight.near + 1 for a, b, _ in watchers)
                return (veiled and far) or surely_unseen(scenario, terrain, watchers, x, y)

            for u in np.setdiff1d(np.flatnonzero(units.health[w] > 40), own):
                veiled = (ticks[w, u, hiding] > 1).any() and u not in team
                x, y = plain[generator.integers(len(plain))]
                crowded = (np.maximum(abs(units.x[w] - x), abs(units.y[w] - y)) <= 1).any()
                here = units.x[w, u], units.y[w, u]
                in_the_open = rules.cells.pickup[0, rules.cell(*here)] >= 0 or terrain[here[::-1]] != FLOOR
                if crowded or in_the_open or not (unseen(*here, veiled) and unseen(x, y, veiled)):
                    continue
                changes["veiled"] += not unseen(x, y)
                units.x[w, u], units.y[w, u] = x, y
                # The team's reward tells of the damage that its units take, and that their statuses deal.
                rewarded = (u in team) | np.isin(arena.world.statuses.source[w, u], team)
                free = ~(hiding & veiled) & ~(rewarded & (rules.statuses.health < 0))
                ticks[w, u, free] = generator.integers(rules.statuses.ticks + 1)[free]
                changes["statuses"] += 1
            for pickup, cell in enumerate(rules.boards.pickup_cell[0, : rules.num_pickups]):
                if unseen(cell % rules.side, cell // rules.side):
                    world.pickups.wait[w, pickup] = generator.integers(13)
                    changes["pickups"] += 1
                elif world.pickups.wait[w, pickup] > 1:  # How long it has yet to wait can't be seen.
                    world.pickups.wait[w, pickup] = generator.integers(2, 13)
    return changes


def check_twin_worlds(arena, seed, team, session):
    generator, changes = np.random.default_rng(seed), Counter()
    own, seating = arena.teams[team].world_state.select(sessions=session).units, seated(arena, "rush")
    step = arena.reset(seed=seed)
    for _ in range(4):
        for _ in range(generator.integers(3, 7)):
            wanders = generator.random(step.alive.shape) < 0.3
            step = arena.step(np.where(wanders, eager_actions(generator, step.masks), seating.act()))
        actions = generator.choice([IDLE, *range(FACE, FACE + 8)], step.alive.shape)
        twin = copy.deepcopy(arena)
        changes += change_hidden_effects(twin, actions, generator, own)
        for ours, theirs in zip(gets(arena, actions, team, session), gets(twin, actions, team, session), strict=True):
            assert np.array_equal(ours, theirs)
    return changes


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("vision", "team", "session"), KNOWERS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_twin_worlds_that_differ_only_in_hidden_effects_look_the_same(backend, vision, team, session, seed):
    arena = envs.Arena(GAME, 64, backend=backend, vision=vision, autoreset=False, reward="dense")
    assert set(check_twin_worlds(arena, seed, team, session)) == {"statuses", "pickups", "veiled"}


def test_a_leak_fails_this_check():
    arena = envs.Arena(GAME, 32, autoreset=False, reward="dense")
    arena.broker._routes[1, 1] = 0
    with pytest.raises(AssertionError):
        check_twin_worlds(arena, 0, 0, None)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("vision", "team", "session"), KNOWERS)
def test_all_that_is_known_of_effects_is_rebuilt_from_a_subscription_alone(backend, vision, team, session):
    arena = envs.Arena(GAME, 4, backend=backend, vision=vision, max_cycles=25, reward="dense")
    check_rebuilt_from_events(arena, 30, team, session)
