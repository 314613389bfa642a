"""No effect favours a side, a direction or a place in the order of the units."""

import numpy as np
import pytest
from random_games import random_scenario
from staging import BACKENDS

from fogline import envs

WORLDS, SIZE, SIDE = 64, 5, 7
MAP = "11111..\n.......\n..h.#..\n.......\n..#.h..\n.......\n..22222"
OUTCOMES = ("health", "mana", "dealt", "taken", "healed", "kills", "stun", "slow", "block", "windup", "statuses")


def melee(generator):
    """The columns of a crowd in which every unit is about to land a random skill, and its scenario."""
    book = random_scenario(generator)
    skills = {
        name: skill.model_dump() | {"range": skill.range and 5, "windup": 1} for name, skill in book.skills.items()
    }
    scenario = envs.Scenario(
        map=MAP,
        teams=[{"name": "red", "size": SIZE}, {"name": "blue", "size": SIZE, "rotation": 180}],
        kits={"hero": {"skills": list(skills)[:8]}},
        skills=skills,
        statuses=book.statuses,
        tiles={"h": {"heal": 9, "returns": 5, "status": "status0"}},
    )
    floor, shape = np.flatnonzero([sign != "#" for sign in MAP.replace("\n", "")]), (WORLDS, 2 * SIZE)
    y, x = np.divmod(generator.permuted(np.tile(floor, (WORLDS, 1)), axis=1)[:, : 2 * SIZE], SIDE)
    highs = {"facing": 8, "skill": 8, "target": 2 * SIZE, "luck": 2**63}
    columns = {name: generator.integers(high, size=shape) for name, high in highs.items()}
    return scenario, columns | {
        "x": x,
        "y": y,
        "windup": np.ones(shape, int),
        "health": generator.integers(1, 99, shape),
    }


def played(scenario, backend, columns):
    arena = envs.Arena(scenario, WORLDS, backend=backend, autoreset=False)
    arena.reset(seed=0)
    with arena.edit(restart=True) as world:
        for name, values in columns.items():
            getattr(world.units, name)[:] = values
    for _ in range(2):  # Skills land in the first tick, and their statuses act in the second.
        arena.step(np.zeros((WORLDS, 2 * SIZE), int))
        yield arena.world.units


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("seed", range(6))
def test_a_melee_goes_the_same_with_the_sides_swapped_the_map_turned_and_the_units_reordered(backend, seed):
    generator = np.random.default_rng(seed)
    scenario, columns = melee(generator)
    order = np.r_[SIZE + generator.permutation(SIZE), generator.permutation(SIZE)]  # whom each unit stands in for
    twin = {name: values[:, order] for name, values in columns.items()}
    twin |= {"x": SIDE - 1 - twin["x"], "y": SIDE - 1 - twin["y"], "facing": (twin["facing"] + 4) % 8}
    twin["target"] = order.argsort()[twin["target"]]
    for ours, theirs in zip(played(scenario, backend, columns), played(scenario, backend, twin), strict=True):
        for name in OUTCOMES:
            assert np.array_equal(ours.columns[name][:, order], theirs.columns[name]), name
        assert np.array_equal([ours.x[:, order], ours.y[:, order]], [SIDE - 1 - theirs.x, SIDE - 1 - theirs.y])
    assert (ours.x != columns["x"]).any()
    assert (ours.health != columns["health"]).any()
