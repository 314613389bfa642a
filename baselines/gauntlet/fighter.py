"""The one way in which all tricks fight: drink when low, answer a wind-up, hit what is in range, or else heal."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fogline.baselines.common.kits import casts_of, kit_tables
from fogline.baselines.common.ranking import argmax_first, argmin_first
from fogline.baselines.gauntlet.orders import Value
from fogline.baselines.gauntlet.view import View, choose, turned
from fogline.envs.actions import CAST, IDLE, POTION
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules

_OUT_OF_RANGE = np.array(1 << 16, np.int32)  # more than any health


class Style(NamedTuple):
    """The parameters of these names that every trick has."""

    heavy: Value
    thrift: Value
    focus: Value
    parries: Value
    mends: Value


class Armoury:
    """Each kit's skills, sorted by what they are good for. Tricks use those that are aimed at whom they affect."""

    def __init__(self, rules: Rules) -> None:
        kits, every_kit = kit_tables(rules), np.arange(len(rules.kit_names))
        hostile, friendly = kits.hostile & kits.at_enemy, ~kits.hostile & ~kits.at_enemy
        attacks, cures = hostile & (kits.harm > 0), friendly & (kits.heal > 0)
        staple = np.lexsort((kits.cost, ~attacks), axis=0)[0]  # the cheapest attack, which the kit can keep up
        self.reach = kits.range[staple, every_kit]
        self.attacks, self.cures = casts_of(rules, attacks), casts_of(rules, cures)
        self.worthy = casts_of(rules, attacks & (kits.harm >= kits.harm[staple, every_kit]))
        self.quick = _best(rules, attacks * (kits.harm + (staple == np.arange(len(attacks))[:, None]) * _OUT_OF_RANGE))
        self.heavy = _best(rules, attacks * kits.harm)
        self.breaker = _best(rules, hostile & kits.breaks & (kits.windup < 2))
        self.shield = _best(rules, friendly * kits.block)
        self.cure, self.most_healed = _best(rules, cures * kits.heal), (cures * kits.heal).max(axis=0)
        # Each set of skills, in the order of `_best`, as the mask of their casts at the first target
        self.skill_sets = (_sets(rules) << rules.target_slots * np.arange(rules.skill_slots)).sum(axis=1)
        self.first_targets = int(self.skill_sets[-1])


def _sets(rules: Rules) -> Array:
    """(sets of skills, skill slots): whether each is in the set."""
    return np.arange(1 << rules.skill_slots)[:, None] >> np.arange(rules.skill_slots) & 1


def _best(rules: Rules, worth: Array) -> Array:
    """(kits, sets of skills): the worthiest skill of each set, as its cast at the first target; or idle if none is.

    `worth` is (skill slots, kits).
    """
    offered = _sets(rules) * worth.T[:, None]
    return np.where(offered.any(axis=-1), CAST + offered.argmax(axis=-1) * rules.target_slots, IDLE).astype(np.int16)


armoury_of = lru_cache(maxsize=8)(Armoury)


def fight(view: View, fires: Value, style: Style) -> Array:
    """Each session's cast or potion, or idle where it has none to use."""
    rules, actions = view.rules, np.zeros(view.cell.shape, np.int16)
    casts = view.casts.view(np.int64)
    wounds = rules.kits.health.take(view.kit) - turned(view.state.me.health)
    # Most units see nobody, so the skills are looked up only for those who could use one.
    if np.any(style.mends):
        menders = _Casters(
            view, casts, (casts & armoury_of(rules).cures.take(view.kit) != 0) & (style.mends > 0) & fires
        )
        actions.put(menders.rows, _mend(menders, wounds))
    fighters = _Casters(view, casts, view.sees & fires & (casts != 0))
    blows = _strike(fighters, style)
    actions.put(fighters.rows, choose(blows != IDLE, blows, actions.take(fighters.rows)))
    return choose(view.may(POTION) & (wounds >= rules.game.potion), POTION, actions)


class _Casters:
    """Some of a view's units. Arrays are (casters,), or (targets, casters)."""

    def __init__(self, view: View, casts: Array, chosen: Array) -> None:
        self.state, self.armoury, self.rows = view.state, armoury_of(view.rules), np.flatnonzero(chosen)
        self.session, self.world = np.divmod(self.rows, len(view.tick))
        self.kit, self.casts = view.kit.take(self.rows), casts.take(self.rows)

    def setting(self, value: Value) -> Value:
        return value.take(self.world) if np.ndim(value) else value

    def by_target(self, field: Array) -> Array:
        return turned(field[self.world, self.session])

    def in_range(self, skills: Array) -> Array:
        """Whether one of these skills can be cast at each target."""
        targets = np.arange(self.state.rules.target_slots)[:, None]
        return (self.casts & skills) >> targets & self.armoury.first_targets > 0

    def cast(self, table: Array, target: Array | int, skills: Array | int = -1) -> Array:
        """The best of these skills by one of the armoury's tables, or idle."""
        offered = (self.casts & skills) >> target & self.armoury.first_targets
        action = table.take(self.kit * table.shape[1] + self.armoury.skill_sets.searchsorted(offered))
        return action + target * (action != IDLE)


def _strike(units: _Casters, style: Style) -> Array:
    armoury, enemies = units.armoury, units.state.enemies
    heavy, thrift, focus, parries = map(units.setting, (style.heavy, style.thrift, style.focus, style.parries))
    skills = choose(thrift > 0, armoury.worthy.take(units.kit), armoury.attacks.take(units.kit))
    _, target = argmin_first(choose(units.in_range(skills), units.by_target(enemies.health) * focus, _OUT_OF_RANGE))
    hard = heavy + enemies.exposed[units.world, units.session, target] > 1
    blow = choose(hard, units.cast(armoury.heavy, target, skills), units.cast(armoury.quick, target, skills))
    if not np.any(parries):
        return blow
    breaks = units.cast(armoury.breaker, 0) * (enemies.windup[units.world, units.session, 0] > 1)
    answer = choose(breaks != IDLE, breaks, units.cast(armoury.shield, 0) * units.by_target(enemies.threat).any(axis=0))
    return choose((parries > 0) & (answer != IDLE), answer, blow)


def _mend(units: _Casters, wounds: Array) -> Array:
    """A heal for whoever needs it most, if none of it is wasted."""
    armoury = units.armoury
    needs = np.vstack([wounds.take(units.rows), units.by_target(units.state.allies.wounds)])
    need, target = argmax_first(needs * units.in_range(armoury.cures.take(units.kit)))
    return units.cast(armoury.cure, target) * (need >= armoury.most_healed.take(units.kit))
