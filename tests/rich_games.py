"""A scenario with every effect and more than 64 actions, and versions of it that are the same game."""

import numpy as np
from shapes import MAP

from fogline import envs


def rich_scenario(scale=1, backwards=False, **changes):
    """`scale` multiplies all health, damage and healing. `backwards` reverses and renames all that has an order."""

    def named(name):
        return name[::-1] if backwards else name

    def table(rows, rename=named):
        return {rename(name): rows[name] for name in (reversed(rows) if backwards else rows)}

    def skill(target="enemy", damage=0, heal=0, status=None, **others):
        given = {"status": named(status)} if status else {}
        return {"target": target, "damage": damage * scale, "heal": heal * scale, "cooldown": 5, **given, **others}

    def kit(health, skills, **others):
        return {
            "health": health * scale,
            "skills": [named(each) for each in skills[:: -1 if backwards else 1]],
            **others,
        }

    skills = {
        "zap": skill(range=3, windup=1, damage=12, cooldown=2),
        "fireball": skill(range=5, windup=3, damage=20, area=1, critical={"chance": 50}, status="blind", cost=30),
        "venom": skill(range=3, status="poisoned"),
        "gust": skill(range=2, push=2, slow=2, interrupt=True),
        "blink": skill(range=4, damage=8, dash=3, pierce=True),
        "drain": skill(damage=12, leech=50),
        "veil": skill("self", range=0, status="veiled", dash=-2),
        "nova": skill("self", area=2, damage=16, push=2, stun=1, windup=2),
        "rally": skill("ally", range=4, area=2, heal=4, windup=2, status="enraged"),
        "hook": skill(range=5, area=2, push=-3, status="rooted"),
        "parry": skill("self", range=0, block=2, cost=10),
    }
    statuses = {
        "poisoned": {"ticks": 6, "health": -4 * scale},
        "veiled": {"ticks": 8, "hidden": True},
        "enraged": {"ticks": 8, "damage_percent": 200, "taken_percent": 200, "sight": 10},
        "blind": {"ticks": 4, "sight": 1, "silenced": True},
        "rooted": {"ticks": 2, "rooted": True, "health": scale},
    }
    tiles = {
        "h": {"heal": 40 * scale, "returns": 30, "mana": 4},
        "e": {"status": named("enraged"), "returns": 9},
        "~": {"status": named("veiled")},
        "^": {"status": named("poisoned")},
    }
    kits = {
        "mage": kit(100, ["zap", "fireball", "venom", "gust", "blink", "veil", "nova", "rally"]),
        "brute": kit(140, ["drain", "hook", "parry"], mana=30, role="guard" if backwards else "blade"),
    }
    deck = [named("mage"), named("brute")]
    settings = {
        "map": MAP.strip(),
        "clock": 60,
        "respawn": 6,
        "target_slots": 6,
        "teams": [
            {"name": "red", "size": [3, 7], "kits": deck},
            {"name": "blue", "size": 6, "kits": deck, "rotation": 180},
        ],
        "kits": table(kits),
        "skills": table(skills),
        "statuses": table(statuses),
        "tiles": table(tiles, str),
        "combat": {"potion": 30 * scale},
        "zone": {"start": 5, "end": 50, "damage": 2 * scale},
        "rewards": {"damage": 0.3},
    }
    return envs.Scenario(**settings | changes)


def action_order(arena, backwards):
    """(worlds, units, actions): the number in `arena` of each action of the version that is not `backwards`."""
    rules, cast = arena.rules, envs.actions.CAST
    skill, target = np.divmod(np.arange(rules.num_actions - cast), rules.target_slots)
    count = rules.kits.skills[arena.world.units.kit][..., None]
    casts = cast + np.where(backwards & (skill < count), count - 1 - skill, skill) * rules.target_slots + target
    return np.concatenate([np.broadcast_to(np.arange(cast), (*casts.shape[:2], cast)), casts], axis=2)


def brawl(arenas, ticks, backwards=(), seed=0):
    """The arenas' steps through the same games, in which units lean to casts and to their first goal.

    The arenas in `backwards` have that version of the first one's scenario.
    """
    generator, steps = np.random.default_rng(seed), [arena.reset(seed=seed) for arena in arenas]
    for _ in range(ticks):
        yield steps
        states = [team.world_state for team in arenas[0].teams]
        way = np.hstack([state.path(state.me.cell, state.objectives.cell[..., 0])[1] for state in states])
        masks = steps[0].masks
        wish = generator.random(masks.shape) + 0.4 * (np.arange(masks.shape[2]) == envs.actions.RUN + way[..., None])
        wish[..., envs.actions.INTERACT :] += 0.3
        actions = (wish * masks).argmax(axis=-1)[..., None]
        orders = [action_order(arena, arena in backwards) for arena in arenas]
        steps = [
            arena.step(np.take_along_axis(order, actions, 2)[..., 0])
            for arena, order in zip(arenas, orders, strict=True)
        ]
