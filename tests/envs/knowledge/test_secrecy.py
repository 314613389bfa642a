"""A team, or under private sight a session, knows only what its own events told it."""

import copy
from collections import Counter

import numpy as np
import pytest
from secrecy import assert_equal, check_rebuilt_from_events, gets, surely_unseen
from staging import BACKENDS, seated

from fogline import envs
from fogline.envs.actions import FACE, IDLE, POTION, SNEAK
from fogline.envs.scenario import FLOOR

SCENARIOS = envs.scenario_names()


def leak(arena):
    """Spoil the broker's filter, so that the first knower also gets the second's events: an enemy's, or an ally's."""
    arena.broker._routes[1, 1] = 0


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_observations_are_rebuilt_from_a_subscription_alone(name, backend):
    check_rebuilt_from_events(envs.Arena(name, 4, backend=backend, max_cycles=35, reward="dense"), 45)


def sessions(quick):
    """Every session of a scenario's first two teams, or in `battle` every fifth. Most are for the long run."""
    cases = [
        (name, backend, team, slot)
        for name in SCENARIOS
        for team in (0, 1)
        for slot in range(0, envs.load_scenario(name).teams[team].size, 5 if name == "battle" else 1)
        for backend in BACKENDS
        if backend == "numba" or (team, slot) == (1, 0)  # The back ends agree bit for bit, which is tested apart.
    ]
    return [pytest.param(*case, marks=() if case in quick else pytest.mark.slow) for case in cases]


EACH_SESSION = sessions({("skirmish", "numpy", 1, 0), ("control", "numba", 0, 3), ("raid", "numba", 1, 1)})


@pytest.mark.parametrize(("name", "backend", "team", "session"), EACH_SESSION)
def test_a_sessions_observations_are_rebuilt_from_its_own_subscription_alone(name, backend, team, session):
    arena = envs.Arena(name, 4, backend=backend, max_cycles=35, vision="private")
    check_rebuilt_from_events(arena, 45, team, session)


def test_under_private_sight_a_teams_rewards_are_rebuilt_from_its_sessions_events():
    check_rebuilt_from_events(envs.Arena("skirmish", 4, max_cycles=35, vision="private", reward="dense"), 45)


def test_a_whole_history_can_be_folded_at_once():
    arena, heard = envs.Arena("raid", 3, max_cycles=12), []
    arena.broker.subscribe(heard.append, team=1)
    arena.reset(seed=0)
    seating = seated(arena, "rush")
    for _ in range(20):
        arena.step(seating.act())
    rebuilt = envs.TeamWorldState.blank("raid", 1, 3)
    rebuilt.fold(envs.Events.concatenate(heard))
    assert np.array_equal(rebuilt.observations, arena.teams[1].world_state.observations)


def change_the_hidden(arena, actions, generator, own):
    """Change what the units `own` cannot perceive in the coming tick, in the worlds and in `actions`. Counts that."""
    scenario, rules, theirs = arena.scenario, arena.rules, np.delete(np.arange(arena.num_units), own)
    team = rules.team_of[own[0]]
    ahead = copy.deepcopy(arena)
    ahead.step(actions)
    after, changes = ahead.world.units, {"moved": 0, "doors": 0, "allies": 0}
    with arena.edit() as world:
        units = world.units
        for name in ("mana", "potions"):
            getattr(units, name)[:, theirs] = generator.integers(getattr(rules.kits, name)[units.kit[:, theirs]] + 1)
        units.cooldown[:, theirs] = generator.integers(3, size=units.cooldown[:, theirs].shape)
        if scenario.mode == "raid":
            world.sides.site[:, 1 - team] = generator.integers(rules.num_points, size=arena.num_worlds)
        for w in range(arena.num_worlds):
            game_map = rules.maps[arena.world.match.map[w]]
            watchers = [(after.x[w, u], after.y[w, u], after.facing[w, u]) for u in own if after.health[w, u]]
            # Standing on a point, on a spawn cell or in somebody's way can be felt without being seen.
            felt = [*game_map.objectives] * (scenario.mode == "control")
            felt += [divmod(cell, rules.side)[::-1] for cell in arena.world.goals.cell[w].ravel() if cell >= 0]
            spawns = {cell for cells in game_map.spawns for cell in cells} if scenario.respawn else set()

            def hidden(x, y, unit, w=w, game_map=game_map, watchers=watchers, felt=felt, spawns=spawns):
                near = [
                    (units.x[w, u], units.y[w, u]) for u in range(rules.num_units) if u != unit and units.health[w, u]
                ]
                return (
                    all(max(abs(x - a), abs(y - b)) > 1 for a, b in near)
                    and all(max(abs(x - a), abs(y - b)) > scenario.objective.radius for a, b in felt)
                    and (x, y) not in spawns
                    and surely_unseen(scenario, game_map.terrain, watchers, x, y)
                )

            floor = np.argwhere(game_map.terrain == FLOOR)
            for u in theirs:
                involved = units.windup[w, u] or u in (*units.target[w], *after.target[w]) or units.carrying[w, u]
                y, x = generator.choice(floor)
                if (
                    involved
                    or units.health[w, u] < 30
                    or not (hidden(units.x[w, u], units.y[w, u], u) and hidden(x, y, u))
                ):
                    continue
                units.x[w, u], units.y[w, u], units.facing[w, u] = x, y, generator.integers(8)
                units.health[w, u] -= generator.integers(10)
                actions[w, u] = generator.choice([IDLE, POTION, FACE])
                changes["moved"] += 1
                changes["allies"] += int(rules.team_of[u] == team)
            board = arena.world.match.board[w]
            for door, cell in enumerate(rules.boards.door_cell[board, : rules.boards.doors[board]]):
                y, x = divmod(int(cell), rules.side)
                # Even a door out of sight may stand on a line to something in sight, unless it is well behind.
                wide = scenario.sight.model_copy(update={"cone": 220, "near": scenario.sight.near + 1})
                behind = surely_unseen(
                    scenario.model_copy(update={"sight": wide}), 0 * game_map.terrain, watchers, x, y
                )
                if behind and hidden(x, y, None) and not units.windup[w].any() and (after.skill[w] < 0).all():
                    world.match.closed[w] ^= 1 << door
                    changes["doors"] += 1
    return changes


def check_twin_worlds(arena, seed, team=0, session=None):
    generator, seating = np.random.default_rng(seed), seated(arena, "rush")
    own = arena.teams[team].world_state.select(sessions=session).units
    for each in arena.teams:  # Wanderers stay hidden for longer.
        seating.seat("random", each.id, worlds=slice(None, None, 2))
    arena.reset(seed=seed)
    changes = Counter()
    for _ in range(4):
        for _ in range(generator.integers(1, 6)):
            arena.step(seating.act())
        actions = generator.choice([IDLE, FACE + 3], (arena.num_worlds, arena.num_units))
        actions[:, own] = seating.act()[:, own]
        twin, other_actions = copy.deepcopy(arena), actions.copy()
        changes.update(change_the_hidden(twin, other_actions, generator, own))
        assert_equal(gets(arena, actions, team, session), gets(twin, other_actions, team, session))
    return changes


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_twin_worlds_that_differ_only_in_the_hidden_look_the_same(name, backend, seed):
    arena = envs.Arena(name, 4 if name == "battle" else 16, backend=backend, autoreset=False, reward="dense")
    changes = check_twin_worlds(arena, seed)
    assert changes["moved"] > 0
    assert changes["doors"] > 0 or name not in ("control", "raid")


@pytest.mark.parametrize(("name", "backend", "team", "session"), EACH_SESSION)
def test_twin_worlds_that_differ_in_what_only_allies_know_look_the_same_to_a_session(name, backend, team, session):
    options = {"backend": backend, "autoreset": False, "vision": "private", "reward": "dense"}
    # With its own radius, the scout of `recon` never loses sight of its allies.
    scenario = envs.load_scenario(name).override(**{"sight": {"radius": 8, "cone": 120}} if name == "recon" else {})
    changes = check_twin_worlds(envs.Arena(scenario, 4 if name == "battle" else 16, **options), session, team, session)
    assert changes["moved"] > 0
    assert changes["allies"] > 0 or name == "duel"


def test_twin_worlds_give_the_same_infos():
    env = envs.parallel_env("raid")
    env.reset(seed=0)
    twin, actions = copy.deepcopy(env), np.zeros((1, len(env.agents)), int)
    actions[0, 0] = SNEAK
    other_actions, own = actions.copy(), env.unwrapped.arena.teams[0].world_state.units
    assert sum(change_the_hidden(twin.unwrapped.arena, other_actions, np.random.default_rng(0), own).values()) > 0
    results = [
        e.step(dict(zip(e.agents, a[0].tolist(), strict=True))) for e, a in ((env, actions), (twin, other_actions))
    ]
    for agent in (session.name for session in env.unwrapped.arena.teams[0].sessions):
        np.testing.assert_equal(*([part[agent] for part in result] for result in results))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("vision", "session"), [("fog", None), ("private", 0)])
@pytest.mark.parametrize("check", [check_rebuilt_from_events, check_twin_worlds])
def test_a_leak_from_an_enemy_or_between_allies_fails_these_checks(backend, vision, session, check):
    sound, leaky = (envs.Arena("skirmish", 16, backend=backend, vision=vision, reward="dense") for _ in range(2))
    leak(leaky)
    check(sound, 5, 0, session)
    with pytest.raises(AssertionError):
        check(leaky, 5, 0, session)


def test_a_teams_key_is_its_own_and_not_the_games_seed():
    arena = envs.Arena("duel", 100)
    arena.reset(seed=list(range(100)))
    keys = np.concatenate([team.world_state.key for team in arena.teams])
    assert len({*keys.tolist(), *range(100)}) == 300
