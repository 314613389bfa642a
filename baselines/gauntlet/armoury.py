"""Each kit's skills, sorted by what they are good for. Tricks use those that are aimed at whom they affect."""

from typing import NamedTuple

import numpy as np

from fogline.baselines.common.kits import casts_of, kit_tables
from fogline.envs.actions import CAST, IDLE
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules

ABOVE_ALL = 1 << 16  # more than any health or harm


class Armoury(NamedTuple):
    # (kits,)
    reach: Array  # of the cheapest attack, which the kit can keep up
    most_healed: Array
    attacks: Array  # a bit for each cast
    worthy: Array  # those that are no weaker than the cheapest
    cures: Array
    # (kits, sets of skills): the best of each set, as its cast at the first target; or idle if none will do
    quick: Array
    heavy: Array
    breaker: Array
    shield: Array
    cure: Array


def armoury_of(rules: Rules) -> Armoury:
    kits, every_kit = kit_tables(rules), np.arange(len(rules.kit_names))
    hostile, friendly = kits.hostile & kits.at_enemy, ~kits.hostile & ~kits.at_enemy
    attacks, cures = hostile & (kits.harm > 0), friendly & (kits.heal > 0)
    staple = np.lexsort((kits.cost, ~attacks), axis=0)[0]
    armoury = Armoury(
        reach=kits.range[staple, every_kit],
        most_healed=(cures * kits.heal).max(axis=0),
        attacks=casts_of(rules, attacks),
        worthy=casts_of(rules, attacks & (kits.harm >= kits.harm[staple, every_kit])),
        cures=casts_of(rules, cures),
        quick=_best(rules, attacks * (kits.harm + (staple == np.arange(len(attacks))[:, None]) * ABOVE_ALL)),
        heavy=_best(rules, attacks * kits.harm),
        breaker=_best(rules, hostile & kits.breaks & (kits.windup < 2)),
        shield=_best(rules, friendly * kits.block),
        cure=_best(rules, cures * kits.heal),
    )
    return Armoury._make(np.array(table, np.int64, order="C") for table in armoury)


def _best(rules: Rules, worth: Array) -> Array:
    """`worth` is (skill slots, kits), and a set has a bit per skill slot."""
    sets = np.arange(1 << rules.skill_slots)[:, None] >> np.arange(rules.skill_slots) & 1
    offered = sets * worth.T[:, None]
    return np.where(offered.any(axis=-1), CAST + offered.argmax(axis=-1) * rules.target_slots, IDLE)
