"""Every policy plays legally, and reads nothing out of bounds, in any shape of game."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from staging import seated

from fogline import envs
from fogline.baselines.utility import Attack, System, cast
from fogline.envs.actions import CAST

MAP = """
.........22222
.~~..#...22222
.~~..+..h..*..
.*...#....^...
..e..o..o..e..
...^....#.s.*.
..*..h..+..~~.
11111...#..~~.
11111.........
"""
SKILLS = {
    "fireball": {"target": "enemy", "range": 5, "windup": 2, "cooldown": 6, "damage": 20, "area": 1, "status": "blind"},
    "venom": {"target": "enemy", "range": 3, "cooldown": 4, "status": "poisoned"},
    "gust": {"target": "enemy", "range": 2, "cooldown": 5, "push": 2},
    "blink": {"target": "enemy", "range": 4, "cooldown": 5, "damage": 8, "dash": 3},
    "drain": {"target": "enemy", "cooldown": 2, "damage": 12, "leech": 50, "critical": {"chance": 15}},
    "veil": {"target": "self", "range": 0, "cooldown": 9, "status": "veiled", "dash": -2},
    "nova": {"target": "self", "area": 2, "cooldown": 9, "damage": 15, "push": 2, "stun": 1, "windup": 1},
    "rally": {"target": "ally", "range": 4, "cooldown": 9, "area": 2, "heal": 9, "block": 1, "status": "enraged"},
    "hook": {"target": "enemy", "range": 5, "cooldown": 7, "area": 2, "push": -3, "dash": 1, "status": "rooted"},
    "halo": {"target": "enemy", "range": 4, "cooldown": 7, "area": 3, "heal": 5, "block": 2, "push": -1},
    "thorns": {"target": "ally", "range": 4, "cooldown": 7, "area": 1, "damage": 9, "interrupt": True},
}
EFFECTS = {
    "map": MAP,
    "clock": 40,
    "skills": SKILLS,
    "statuses": {
        "poisoned": {"ticks": 6, "health": -4},
        "veiled": {"ticks": 8, "hidden": True},
        "enraged": {"ticks": 8, "damage_percent": 130, "taken_percent": 120, "sight": 10},
        "blind": {"ticks": 2, "sight": 1, "silenced": True},
        "rooted": {"ticks": 2, "rooted": True},
    },
    "tiles": {
        "h": {"heal": 40, "mana": 4, "returns": 30},
        "e": {"status": "enraged", "returns": 9},
        "s": {"heal": 2},
        "~": {"status": "veiled"},
        "^": {"status": "poisoned"},
    },
}
RAGGED = {
    "mage": {"skills": ["fireball", "venom", "gust", "blink", "veil", "nova", "rally", "spark"]},
    "rogue": {"skills": ["drain", "hook", "halo", "thorns", "block"]},
    "pacifist": {"skills": ["heal"]},
}


def shape(mode, kits, sizes=(5, 5), **settings):
    teams = [{"name": "red", "size": sizes[0]}, {"name": "blue", "size": sizes[1], "rotation": 180}]
    drawing = MAP.replace("*", ".") if mode == "elimination" else MAP
    return envs.Scenario(**EFFECTS | {"map": drawing}, mode=mode, kits=kits, teams=teams, **settings)


def many_kits(count):
    names = [*SKILLS, "spark", "shot"]
    return {f"kit{n}": {"skills": [names[(n + i) % len(names)] for i in range(1 + n % 8)]} for n in range(count)}


SHAPES = {
    "91 actions": lambda: shape("elimination", RAGGED, ([7, 9], 9), target_slots=8, respawn=4),
    "28 actions": lambda: shape("control", {"archer": {"skills": ["shot"]}}, ([1, 5], [2, 3]), target_slots=1),
    "raid with respawn": lambda: shape("raid", RAGGED, ([1, 6], 4), target_slots=3, respawn=3),
    "1024 kits": lambda: shape("control", many_kits(1024), target_slots=5, respawn=5),
    "private sight": lambda: shape("elimination", RAGGED, ([2, 3], 2), target_slots=2, vision="private"),
    "generated kits": lambda: envs.load_scenario("skirmish", kits="test"),
}
COMPILED = ["rush", "utility", "utility-v0:easy", "goap", "goap-v0"]
OTHERS = ["random", "phantom", "phantom-v0", "oracle", "tricks"]
OTHERS += ["camper", "sentry", "latecomer", "kiter", "runner", "ambusher"]


def play(scenario, *policies, worlds=4, ticks=30, **options):
    """All actions (ticks, worlds, units), none of which was masked."""
    arena = envs.Arena(scenario, worlds, **options)
    seating, played = seated(arena, *policies), []
    arena.reset(seed=5)
    for _ in range(ticks):
        played.append(seating.act().copy())
        assert not arena.step(played[-1]).illegal.any()
    return np.array(played)


@pytest.mark.parametrize("name", SHAPES)
def test_every_policy_plays_legally(name):
    scenario, policies = SHAPES[name](), COMPILED + OTHERS
    for pair in zip(policies[::2], policies[1::2], strict=True):
        assert play(scenario, *pair).any()


@pytest.mark.parametrize("policy", ["rush", "utility", "goap", "oracle", "kiter"])
def test_actions_beyond_the_first_64_are_used(policy):
    kits = {"mage": {"skills": ["heal", "ward", "block", "veil", "rally", "gust", "kick", "spark"]}}
    actions = play(shape("elimination", kits, target_slots=8), policy, "rush")
    assert (actions[..., :5] >= CAST + 7 * 8).any()


def test_an_own_action_casts_the_last_skill_at_the_last_target():
    class Farthest(System):
        def update_utility(self, senses, data, scores):
            scores[:] = 9 * senses.targets("spark")[7] * senses.enemies.visible[7]

        def execute(self, senses, data, rows):
            return cast(senses, rows, "spark", 7)

    kits = {"mage": {"health": 2000, "skills": ["heal", "ward", "block", "veil", "rally", "halo", "kick", "spark"]}}
    policy = envs.make_policy("goap").extended(actions=[Farthest()])
    assert (play(shape("elimination", kits, (9, 9), target_slots=8), policy, "rush") == 90).any()


class LastCast(Attack):
    def _rate(self, data, agent):
        data.cast = 63
        return 9 * (agent.casts >> 63 & 1) * (agent.enemies[7].unit >= 0)


def test_an_own_routine_casts_the_last_skill_at_the_last_target():
    kits = {"mage": {"health": 2000, "skills": ["heal", "ward", "block", "veil", "rally", "halo", "kick", "spark"]}}
    policy = envs.make_policy("utility").extended(actions=[LastCast(), Attack(weight=0)])
    assert (play(shape("elimination", kits, (9, 9), target_slots=8), policy, "rush") == 90).any()


def test_a_phantom_mimes_a_player_of_generated_kits(tmp_path):
    scenario = SHAPES["generated kits"]()
    envs.record("goap", "rush", scenario=scenario, seed=5).save(tmp_path / "game.fogreplay")
    assert (play(scenario, f"phantom:{tmp_path}", "rush")[..., :3] >= CAST).any()


def digests():
    return [play(make(), "goap", "rush", worlds=1, ticks=25, backend="numpy").tolist() for make in SHAPES.values()]


@pytest.mark.slow
def test_as_python_where_indices_are_checked_the_bots_play_the_same():
    program = "from test_shapes import digests; print(digests())"
    folder = Path(__file__).parent
    environment = os.environ | {
        "NUMBA_DISABLE_JIT": "1",
        "PYTHONPATH": os.pathsep.join(map(str, [folder, folder.parent])),
    }
    told = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False)
    assert told.stdout.strip() == str(digests()), told.stderr
