"""Random scenarios, played with random actions, legal or not."""

import numpy as np
import pytest
from scipy import ndimage
from staging import BACKENDS

from fogline import envs
from fogline.envs.scenario import DOOR, FLOOR, ROLES


def random_scenario(generator):
    def number(low, high):
        return int(generator.integers(low, high + 1))

    sizes = [number(1, 4) for _ in range(number(2, 5))]
    mode = ("elimination", "control", "raid")[number(0, 2)]
    marks = [str(team + 1) for team, size in enumerate(sizes) for _ in range(size + number(0, 1))] + ["*"] * number(
        1, 5
    )
    while True:
        grid = generator.choice(list(".#o+"), (number(3, 12), number(3, 12)), p=[0.72, 0.12, 0.06, 0.1])
        regions, _ = ndimage.label(np.isin(grid, list(".+")))
        open_cells = np.flatnonzero(
            (regions == np.bincount(regions[regions > 0], minlength=1).argmax()) & (grid == ".")
        )
        if len(open_cells) >= len(marks):
            break
    grid.flat[generator.choice(open_cells, len(marks), replace=False)] = marks

    radius, skills = number(1, 9), {}
    for skill in range(8):
        target = ("enemy", "enemy", "ally", "self")[number(0, 3) if skill else 0]
        timing = {"windup": number(0, 3), "cooldown": number(0, 6), "cost": number(0, 15)}
        effects = {"heal": number(1, 40), "block": number(0, 4)}
        if target == "enemy":
            effects = {"damage": number(1, 60), "stun": number(0, 2), "slow": number(0, 3)}
            effects |= {"interrupt": bool(number(0, 1)), "pierce": bool(number(0, 1))}
        skills[f"s{skill}"] = {"target": target, "range": number(1, radius) * (target != "self"), **timing, **effects}
    kits = {
        f"k{kit}": {
            **{"role": ROLES[number(0, 3)], "health": number(1, 150), "mana": number(15, 60)},
            **{"mana_regen": number(0, 5), "potions": number(0, 3)},
            "skills": generator.choice(list(skills), 4, replace=False).tolist(),
        }
        for kit in range(number(1, 6))
    }
    return envs.Scenario(
        map="\n".join(map("".join, grid)),
        mode=mode,
        clock=number(20, 50),
        respawn=number(0, 4) * (mode == "control"),
        vision=("fog", "private", "full")[number(0, 2)],
        teams=[
            {"name": "team" + "abcde"[team], "size": size, "rotation": 90 * number(0, 3), "shuffle": bool(number(0, 1))}
            for team, size in enumerate(sizes)
        ],
        kits=kits,
        skills=skills,
        sight={"radius": radius, "near": number(1, radius), "cone": number(30, 360), "memory": number(1, 30)},
        zone={"start": 2, "end": 15, "radius": number(0, 3), "damage": number(1, 9)} if number(0, 1) else None,
        objective={"radius": number(0, 2), "capture": number(1, 4), "score": number(1, 40), "work": 2, "extract": 2},
        rewards={"damage": 0.3, "kills": 0.2, "objective": 0.3},
    )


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
    assert abs(step.observations).max() <= arena.observation_space.high[0]
    assert arena.state()[0] in arena.state_space
    assert step.masks[..., 0].all()
    assert abs(step.reward_components[..., 0].sum(axis=1)).max() < 1e-6


@pytest.mark.parametrize("seed", [*range(20), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(20, 200))])
def test_random_play_keeps_the_invariants_on_both_back_ends(seed):
    generator = np.random.default_rng(seed)
    scenario = random_scenario(generator)
    arenas = [envs.Arena(scenario, 6, backend=backend) for backend in BACKENDS]
    step, _ = (arena.reset(seed=seed) for arena in arenas)
    endings, shaping = np.zeros(6, int), np.zeros((6, len(scenario.teams)))
    for _ in range(scenario.clock):
        preference = generator.random(step.masks.shape) + step.masks * (generator.random((*step.alive.shape, 1)) < 0.8)
        preference[..., 25:] += 0.1  # Leaning to interactions and casts, so that things happen.
        actions = preference.argmax(axis=-1)
        illegal = ~np.take_along_axis(step.masks, actions[..., None], axis=-1)[..., 0]
        step, _ = (arena.step(actions) for arena in arenas)
        assert np.array_equal(step.illegal, illegal)
        check_invariants(arenas[0], step)
        for ours, theirs in zip(*(arena._batch.arrays() for arena in arenas), strict=True):
            assert np.array_equal(ours, theirs)
        shaping += step.reward_components[..., 1:].sum(axis=-1)
        assert abs(shaping).max() < 1
        shaping[step.terminated] = 0
        endings += step.terminated
    assert endings.min() >= 1
