"""Scenarios of other shapes than the built-in ones."""

from fogline import envs

MAP = """
.........22222
.~~..#...22222
.~~..+..h.....
.....#....^...
..e..o..o..e..
...^....#.....
.....h..+..~~.
11111...#..~~.
11111.........
"""
_SKILLS = {
    "fireball": {"target": "enemy", "range": 5, "windup": 2, "damage": 20, "area": 1, "leech": 20, "status": "blind"},
    "venom": {"target": "enemy", "range": 3, "status": "poisoned"},
    "gust": {"target": "enemy", "range": 2, "push": 2, "cooldown": 3},
    "blink": {"target": "enemy", "range": 4, "damage": 8, "dash": 3, "cooldown": 4},
    "veil": {"target": "self", "status": "veiled", "dash": -2, "cooldown": 9},
    "nova": {"target": "self", "area": 2, "damage": 15, "stun": 1, "windup": 1, "cooldown": 5},
    "rally": {"target": "ally", "range": 4, "area": 2, "heal": 3, "status": "enraged", "windup": 1, "cooldown": 7},
    "drain": {"target": "enemy", "damage": 12, "leech": 50, "critical": {"chance": 15}},
    "hook": {"target": "enemy", "range": 5, "area": 2, "push": -3, "windup": 3, "cooldown": 6},
}

# 8 skills and 6 target slots make 75 actions. It has statuses, tiles, kits with and without a role, and drawn sizes.
WIDE = envs.Scenario(
    name="wide",
    map=MAP,
    clock=60,
    respawn=6,
    target_slots=6,
    teams=[{"name": "red", "size": [3, 7]}, {"name": "blue", "size": 7, "rotation": 180}],
    kits={
        "mage": {"skills": ["spark", "fireball", "venom", "gust", "blink", "veil", "nova", "rally"]},
        "leech": {"role": "blade", "skills": ["drain", "hook", "block"]},
        "bomber": {"health": 60, "skills": ["fireball"]},
    },
    skills=_SKILLS,
    statuses={
        "poisoned": {"ticks": 6, "health": -4},
        "veiled": {"ticks": 8, "hidden": True},
        "enraged": {"ticks": 8, "damage_percent": 130, "sight": 10},
        "blind": {"ticks": 4, "sight": 1},
    },
    tiles={
        "h": {"heal": 40, "returns": 30},
        "~": {"status": "veiled"},
        "e": {"status": "enraged", "returns": 9},
        "^": {"status": "poisoned"},
    },
)
# One skill and one target slot make 28 actions.
NARROW = envs.Scenario(
    name="narrow",
    map="11.....\n1..#..2\n.....22",
    clock=40,
    target_slots=1,
    teams=[{"name": "red", "size": 3}, {"name": "blue", "size": 3, "rotation": 180}],
    kits={"pawn": {"skills": ["poke"]}},
    skills={"poke": {"target": "enemy", "range": 2, "damage": 20, "windup": 1, "cooldown": 2}},
)
SHAPES = {"wide": WIDE, "narrow": NARROW}
