"""Seeded random scenarios that use every key, for property tests."""

import itertools

import numpy as np
from scipy import ndimage

from fogline import envs
from fogline.envs.actions import INTERACT
from fogline.envs.scenario import ROLES
from fogline.envs.support import limits


class _Dice:
    def __init__(self, generator):
        self.generator = generator

    def number(self, low, high):
        return int(self.generator.integers(low, high + 1))

    def one_of(self, *options):
        return options[self.number(0, len(options) - 1)]

    def some(self, **values):
        """About two in five of them."""
        return {key: value for key, value in values.items() if self.generator.random() < 0.4}


def random_scenario(generator):
    """One in five deals generated kits."""
    dice = _Dice(generator)
    number, sizes = dice.number, [dice.number(1, 6) for _ in range(dice.number(2, 5))]
    statuses = {f"status{n}": _status(dice) for n in range(number(1, 6))}
    tiles = {sign: {"heal": number(1, 30)} | _tile_extras(dice, statuses) for sign in "abc"[: number(0, 3)]}
    marks = [str(team + 1) for team, size in enumerate(sizes) for _ in range(size + number(0, 1))]
    radius = number(1, 9)
    skills = {f"s{n}": _skill(dice, radius, list(statuses)) for n in range(10)}
    kits = {
        f"k{kit}": {
            **{"role": dice.one_of(None, *ROLES), "health": number(1, 150), "mana": number(15, 60)},
            **{"mana_regen": number(0, 5), "potions": number(0, 3)},
            "skills": generator.choice(list(skills), number(1, 8), replace=False).tolist(),
        }
        for kit in range(number(1, 6))
    }
    teams = [
        {"name": "team" + "abcde"[team], "size": dice.one_of(size, [number(1, size), size])}
        | {"rotation": 90 * number(0, 3), "shuffle": bool(number(0, 1))}
        for team, size in enumerate(sizes)
    ]
    return envs.Scenario(
        map=_map(dice, [*marks, *"*" * number(1, 5), *list(tiles) * 3]),
        mode=dice.one_of("elimination", "control", "raid"),
        clock=number(20, 50),
        respawn=dice.one_of(0, number(1, 4)),
        vision=dice.one_of("fog", "private", "full"),
        kit_pool="fixed" if number(0, 4) else dice.one_of("train", "test", "mixed"),
        target_slots=number(1, 8),
        teams=teams,
        kits=kits,
        skills=skills,
        statuses=statuses,
        tiles=tiles,
        sight={"radius": radius, "near": number(1, radius), "cone": number(30, 360), "memory": number(1, 30)},
        zone={"start": 2, "end": 15, "radius": number(0, 3), "damage": number(1, 9)} if number(0, 1) else None,
        objective={"radius": number(0, 2), "capture": number(1, 4), "score": number(1, 40), "work": 2, "extract": 2},
        rewards={"damage": 0.3, "kills": 0.2, "objective": 0.3},
    )


def _map(dice, marks):
    while True:
        grid = dice.generator.choice(list(".#o+"), (dice.number(3, 12), dice.number(3, 12)), p=[0.72, 0.12, 0.06, 0.1])
        regions, _ = ndimage.label(np.isin(grid, list(".+")))
        largest = np.bincount(regions[regions > 0], minlength=1).argmax()
        if len(open_cells := np.flatnonzero((regions == largest) & (grid == "."))) >= len(marks):
            grid.flat[dice.generator.choice(open_cells, len(marks), replace=False)] = marks
            return "\n".join(map("".join, grid))


def _status(dice):
    percents = {name: dice.number(0, 300) for name in ("damage_percent", "taken_percent")}
    effects = dice.some(health=dice.number(-9, 4), hidden=True, rooted=True, silenced=True, sight=dice.number(1, 12))
    effects = effects if any(effects.values()) else {"health": -3}
    return {"ticks": dice.number(1, 8), **dice.some(**percents), **effects}


def _tile_extras(dice, statuses):
    return dice.some(mana=dice.number(1, 20), status=dice.one_of(*statuses), returns=dice.number(1, 9))


def _skill(dice, radius, statuses):
    number, target = dice.number, dice.one_of("enemy", "enemy", "ally", "self")
    skill = {"target": target, "range": number(1, radius) * (target != "self")}
    skill |= {"windup": number(0, 3), "cooldown": number(0, 6), "cost": number(0, 15)}
    skill |= dice.some(area=number(1, 4), dash=number(-8, 8), status=dice.one_of(*statuses))
    skill |= dice.some(critical={"chance": number(1, 100), "percent": number(101, 300)})
    if "area" in skill or target != "self":
        skill |= dice.some(push=number(-8, 8))
    if not (number(0, 2) if "area" in skill else target == "enemy"):
        return skill | {"heal": number(1, 40), "block": number(0, 4)}
    effects = dice.some(stun=number(1, 2), slow=number(1, 3), interrupt=True, pierce=True, leech=number(1, 150))
    return skill | effects | {"damage": number(1, 60)}


def at_the_limits(vision):
    """The most units, skills, target slots, statuses, tiles and pickups, and the largest effects, in one crowd."""
    signs = [chr(ord("а") + n) for n in range(limits.MAX_TILES)]  # noqa: RUF001
    marks = ["1"] * 64 + ["2"] * 64 + signs + ["+"] * limits.MAX_DOORS + ["*"] * limits.MAX_OBJECTIVES
    rows = np.random.default_rng(0).permutation(marks + ["."] * (15 * 15 - len(marks))).reshape(15, 15)
    statuses = {
        f"status{n}": {"ticks": 250, "health": 2000 if n % 2 else -2000, "sight": 12 - n % 3, "hidden": n == 1}
        | {"damage_percent": 1000, "taken_percent": 1000}
        for n in range(limits.MAX_STATUSES)
    }
    status = itertools.cycle(statuses)
    huge = {"range": 12, "area": limits.MAX_AREA, "critical": {"chance": 50, "percent": 1000}}
    hurts, heals = {"target": "enemy", "damage": 2000, "leech": 1000}, {"target": "ally", "heal": 2000}
    skills = {
        f"s{n}": huge | (hurts if n % 2 else heals) | {"push": 8 - 16 * (n // 4), "dash": 8, "status": next(status)}
        for n in range(limits.MAX_SKILLS)
    }
    return envs.Scenario(
        map="\n".join(map("".join, rows)),
        mode="control",
        clock=6,
        respawn=1,
        vision=vision,
        target_slots=limits.MAX_TARGETS,
        teams=[{"name": "red", "size": 64}, {"name": "blue", "size": [63, 64], "rotation": 90}],
        kits={f"k{n}": {"health": 2000, "skills": list(skills)} for n in range(limits.MAX_KITS)},
        skills=skills,
        statuses=statuses,
        tiles={sign: {"heal": 2000, "status": next(status), "returns": 1} for sign in signs},
        sight={"radius": 12, "cone": 90},
        combat={"back_percent": 400},
    )


def eager_actions(generator, masks):
    """Mostly legal, and leaning to interactions and casts, so that things happen."""
    preference = generator.random(masks.shape) + masks * (generator.random((*masks.shape[:2], 1)) < 0.8)
    preference[..., INTERACT:] += 0.1
    return preference.argmax(axis=-1)
