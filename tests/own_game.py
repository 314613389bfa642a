"""A small game of a user's own, with every effect, for the tests of what records, shows and plays games."""

from functools import cache

import numpy as np
from staging import Fight

from fogline import envs
from fogline.envs.actions import CAST

_SURE = {"chance": 100}
SKILLS = {
    "dart": {"target": "enemy", "range": 4, "damage": 10},
    "fireball": {"target": "enemy", "range": 5, "windup": 2, "damage": 20, "area": 1, "critical": _SURE},
    "venom": {"target": "enemy", "range": 3, "status": "poisoned"},
    "gust": {"target": "enemy", "range": 2, "push": 2},
    "pounce": {"target": "enemy", "range": 4, "damage": 8, "dash": 3, "leech": 50},
    "veil": {"target": "self", "cooldown": 9, "status": "veiled"},
    "dazzle": {"target": "enemy", "range": 4, "cooldown": 9, "status": "dazzled"},
    "rally": {"target": "ally", "range": 4, "cooldown": 9, "area": 1, "heal": 3, "push": -1},
    "hook": {"target": "enemy", "range": 5, "damage": 15, "push": -3, "status": "rooted"},
}
KITS = {"mage": {"skills": list(SKILLS)[:8]}, "brute": {"role": "guard", "skills": ["dart", "hook"]}}
STATUSES = {
    "poisoned": {"ticks": 6, "health": -4},
    "veiled": {"ticks": 8, "hidden": True},
    "dazzled": {"ticks": 3, "sight": 2, "silenced": True},
    "rooted": {"ticks": 2, "rooted": True},
    "enraged": {"ticks": 5, "damage_percent": 150},
}
TILES = {"h": {"heal": 30, "returns": 6}, "e": {"status": "enraged", "returns": 4}, "~": {"status": "veiled"}}
_MAP = """
    .~..#.222
    .~h.+..e.
    ...e.....
    .e....h~.
    111...o~.
"""


def own_game(**settings):
    """Its sizes are drawn, its kills score, and blue's frame is turned by a quarter."""
    teams = [{"name": "red", "size": [1, 3]}, {"name": "blue", "size": 3, "rotation": 90}]
    tables = {"kits": KITS, "skills": SKILLS, "statuses": STATUSES, "tiles": TILES, "teams": teams}
    return envs.Scenario(**{"map": _MAP, "clock": 40, "respawn": 4, "target_slots": 6, **tables, **settings})


def fight_on(drawing, units=None, skills=(), statuses=(), tiles=(), **settings):
    """A staged fight of mages. `skills`, `statuses` and `tiles` are added to the game's."""
    tables = {"skills": SKILLS | dict(skills), "statuses": STATUSES | dict(statuses), "tiles": TILES | dict(tiles)}
    return Fight(drawing, units={"kit": "mage", **(units or {})}, kits=KITS, **tables, **settings)


class Busy:
    """Plays at random, with a liking for skills."""

    name = "busy"

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def act(self, state):
        liking = np.where(np.arange(state.masks.shape[-1]) >= CAST, 1.15, 1)
        return (state.masks * liking * (0.01 + self.generator.random(state.masks.shape))).argmax(axis=-1)


SEED = 10  # In this game red has two of its three units.


@cache
def recorded(vision="fog"):
    return envs.record(Busy(), scenario=own_game(vision=vision), seed=SEED, backend="numpy")
