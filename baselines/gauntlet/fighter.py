"""The one way in which all tricks fight: drink when low, answer a wind-up, and else hit what is in range."""

from functools import lru_cache

import numpy as np

from fogline.baselines.gauntlet.orders import Value
from fogline.baselines.gauntlet.view import View, choose, turned
from fogline.envs.actions import CAST, IDLE, POTION, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.tables.rules import Rules

_SKILLS = np.arange(SKILL_SLOTS)
_TARGETS = np.arange(TARGET_SLOTS, dtype=np.int32)[:, None]
_OUT_OF_RANGE = np.int32(1 << 16)  # more than any health
_FIRST_TARGETS = sum(1 << skill * TARGET_SLOTS for skill in range(SKILL_SLOTS))  # in a mask with a bit per cast


class Armoury:
    """Each kit's skills, sorted by what they are good for."""

    def __init__(self, rules: Rules) -> None:
        skills = rules.skills
        attacks = (skills.target == AT_ENEMY) & (skills.damage > 0)
        self.attacks = (attacks * (2**TARGET_SLOTS - 1) << _SKILLS * TARGET_SLOTS).sum(axis=1).astype(np.int32)
        # The range of the cheapest attack, which the kit can keep up.
        self.reach = np.take_along_axis(skills.range, np.lexsort((skills.cost, ~attacks))[:, :1], axis=1)[:, 0]
        self.quick = _best(attacks * (skills.damage + 1000 * (skills.windup == skills.windup.min(1, keepdims=True))))
        self.heavy = _best(attacks * skills.damage)
        self.breaker = _best((skills.target == AT_ENEMY) * (skills.interrupt + skills.stun > 0) * (skills.windup < 2))
        self.shield = _best((skills.target != AT_ENEMY) * skills.block)


def _best(worth: Array) -> Array:
    """(kits, masks): the worthiest cast among those of a mask at its first target, or idle if none is worth it."""
    offered = (np.arange(_FIRST_TARGETS + 1)[:, None] >> _SKILLS * TARGET_SLOTS & 1) * worth[:, None]
    return np.where(offered.any(axis=-1), CAST + offered.argmax(axis=-1) * TARGET_SLOTS, IDLE).astype(np.int16)


armoury_of = lru_cache(maxsize=8)(Armoury)


def fight(view: View, fires: Value, heavy: Value, focus: Value, parries: Value, drinks: Value) -> Array:
    """Each session's cast or potion, or idle where it has none to use."""
    rules, armoury, enemies = view.rules, armoury_of(view.rules), view.state.enemies
    # Most units see nobody, so the skills are looked up only for those who do.
    rows = np.flatnonzero(view.sees & fires & (view.legal >> np.uint64(CAST) > 0))
    session = rows // len(view.tick)
    world = rows - session * len(view.tick)
    kit, casts = view.kit.take(rows), (view.legal.take(rows) >> np.uint64(CAST)).astype(np.int32)

    def setting(value: Value) -> Array:
        return (value.take(world) if np.ndim(value) else value) > 0

    def by_target(field: Array) -> Array:
        return turned(field).reshape(TARGET_SLOTS, -1).take(rows, axis=1)

    def cast(table: Array, target: Array | int) -> Array:
        action = table.take(kit * table.shape[1] + (casts >> target & _FIRST_TARGETS))
        return action + target * (action != IDLE)

    in_range = (casts & armoury.attacks.take(kit)) >> _TARGETS & _FIRST_TARGETS > 0
    rank = choose(in_range, by_target(enemies.health) * setting(focus), _OUT_OF_RANGE) * TARGET_SLOTS + _TARGETS
    target = rank.min(axis=0) % TARGET_SLOTS
    chosen = choose(setting(heavy), cast(armoury.heavy, target), cast(armoury.quick, target))
    if np.any(parries):
        breaks = cast(armoury.breaker, 0) * (enemies.windup[world, session, 0] > 1)
        answer = choose(breaks != IDLE, breaks, cast(armoury.shield, 0) * by_target(enemies.threat).any(axis=0))
        chosen = choose(setting(parries) & (answer != IDLE), answer, chosen)

    actions = np.zeros(view.cell.shape, np.int16)
    actions.put(rows, chosen)
    wounds = rules.kits.health.take(view.kit) - turned(view.state.me.health)
    return choose(view.may(POTION) & (wounds >= rules.game.potion) & (drinks > 0), POTION, actions)
