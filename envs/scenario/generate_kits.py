"""Drawing one kit from a seed.

All draws come from `random.Random.random`, the one stream that Python promises never to change.
"""

import random
from typing import Any, NamedTuple

from fogline.envs.scenario.skills import Kit, Skill, Status

STATUSES = {
    "generated poison": Status(ticks=5, health=-3),
    "generated regeneration": Status(ticks=6, health=3),
    "generated rage": Status(ticks=8, damage_percent=140),
    "generated exposure": Status(ticks=6, taken_percent=130),
    "generated root": Status(ticks=3, rooted=True),
    "generated silence": Status(ticks=2, silenced=True),
    "generated veil": Status(ticks=8, hidden=True, damage_percent=150),
    "generated blindness": Status(ticks=4, sight=1),
}
_SPECIALS: dict[str, dict[str, Any]] = {
    "blast": {"range": 4, "windup": 2, "damage": 20, "area": 1},
    "nova": {"target": "self", "range": 0, "damage": 14, "area": 2},
    "shove": {"range": 2, "damage": 8, "push": 2},
    "charge": {"range": 4, "damage": 10, "dash": 3},
    "drain": {"range": 2, "damage": 14, "leech": 50},
    "gamble": {"range": 3, "damage": 14, "critical": {"chance": 30, "percent": 200}},
    "venom": {"range": 3, "status": "generated poison"},
    "snare": {"range": 4, "damage": 6, "status": "generated root"},
    "rage": {"target": "self", "range": 0, "status": "generated rage"},
    "veil": {"target": "self", "range": 0, "status": "generated veil"},
    "mend": {"target": "ally", "range": 3, "heal": 18},
}


class GeneratedKit(NamedTuple):
    kit: Kit
    skills: dict[str, Skill]


def generate_kit(seed: str) -> GeneratedKit:
    """A free attack, and two to five other skills."""
    uniform = random.Random(seed).random

    def draw(low: int, high: int) -> int:
        return low + int(uniform() * (high - low + 1))

    skills = {"attack": Skill(target="enemy", range=draw(1, 4), cooldown=3, damage=draw(10, 13))}
    for name in sorted(_SPECIALS, key=lambda _: uniform())[: draw(2, 5)]:
        skills[name] = Skill(**{"target": "enemy", "cooldown": draw(6, 12), "cost": draw(10, 20), **_SPECIALS[name]})
    return GeneratedKit(Kit(health=draw(100, 135), skills=tuple(skills)), skills)
