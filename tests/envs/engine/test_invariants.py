"""Random scenarios, played with random actions, legal or not."""

import os
import subprocess
import sys

import numpy as np
import pytest
from random_games import at_the_limits, eager_actions, random_scenario
from staging import BACKENDS, all_arrays

from fogline import envs
from fogline.envs.scenario import DOOR, FLOOR


def check_invariants(arena, step):
    match, units, rules = arena.world.match, arena.world.units, arena.rules
    for world in range(arena.num_worlds):
        alive, terrain = units.health[world] > 0, rules.maps[match.map[world]].terrain
        cells = list(zip(units.y[world, alive].tolist(), units.x[world, alive].tolist(), strict=True))
        doors = [tuple(door) for door in np.argwhere(terrain == DOOR).tolist()]
        opened = {door for number, door in enumerate(doors) if not match.closed[world] >> number & 1}
        assert len(set(cells)) == len(cells)
        assert all(min(cell) >= 0 and (terrain[cell] == FLOOR or cell in opened) for cell in cells)
    for name in ("health", "mana", "potions"):
        assert ((getattr(units, name) >= 0) & (getattr(units, name) <= getattr(rules.kits, name)[units.kit])).all()
    assert np.array_equal(step.alive, units.health > 0)
    assert not (step.alive & ~arena.world.taking_part(rules)).any()
    ticks = arena.world.statuses.ticks
    assert ((ticks >= 0) & (ticks <= rules.statuses.ticks * step.alive[..., None])).all()
    assert np.array_equal(units.statuses[..., None] >> np.arange(rules.num_statuses) & 1, ticks > 0)
    assert abs(step.observations).max() <= arena.observation_space.high[0]
    assert arena.state()[0] in arena.state_space
    assert step.masks[..., 0].all()
    assert abs(step.reward_components[..., 0].sum(axis=1)).max() < 1e-6


def check_random_play(scenario, generator, worlds, ticks):
    """Returns how many games each world ended."""
    arenas = [envs.Arena(scenario, worlds, backend=backend) for backend in BACKENDS]
    heard = [[] for _ in arenas]
    for arena, events in zip(arenas, heard, strict=True):
        arena.broker.subscribe(events.append)
    seed = int(generator.integers(1000))
    step, _ = (arena.reset(seed=seed) for arena in arenas)
    endings, shaping = np.zeros(worlds, int), np.zeros((worlds, len(scenario.teams)))
    for _ in range(ticks):
        actions = eager_actions(generator, step.masks)
        illegal = ~np.take_along_axis(step.masks, actions[..., None], axis=-1)[..., 0]
        step, _ = (arena.step(actions) for arena in arenas)
        assert np.array_equal(step.illegal, illegal)
        check_invariants(arenas[0], step)
        for ours, theirs in zip(*map(all_arrays, arenas), strict=True):
            assert np.array_equal(ours, theirs)
        shaping += step.reward_components[..., 1:].sum(axis=-1)
        assert abs(shaping).max() < 1
        shaping[step.terminated] = 0
        endings += step.terminated
    ours, theirs = map(envs.Events.concatenate, heard)
    assert all(map(np.array_equal, vars(ours).values(), vars(theirs).values()))
    assert len(np.unique(np.array([ours.id, ours.session.astype(np.uint64)]), axis=1).T) == len(ours)
    return endings


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 200))])
def test_random_play_keeps_the_invariants_on_both_back_ends(seed):
    generator = np.random.default_rng(seed)
    scenario = random_scenario(generator)
    assert check_random_play(scenario, generator, 6, scenario.clock).min() >= 1


@pytest.mark.parametrize("vision", ["fog", "full", pytest.param("private", marks=pytest.mark.slow)])
def test_a_game_at_all_the_limits_keeps_them_too(vision):
    assert check_random_play(at_the_limits(vision), np.random.default_rng(0), 1, 7).min() >= 1


@pytest.mark.slow
def test_no_index_of_the_compiled_step_is_out_of_bounds(tmp_path):
    """With its checks on, Numba raises where the step would read or write past an array."""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-m", "", "-k", "not out_of_bounds"]
    done = subprocess.run(command, env=checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert list(tmp_path.rglob("*advance*")), "the step was not compiled anew"
