"""What a bot needs to know of the kits, worked out once from the scenario's numbers, so that any kit can be played."""

from functools import lru_cache

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.support.geometry import DISTANCE
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.tables.rules import Rules

FAR = int(DISTANCE.max()) + 1  # further than any two cells are apart
_FADE = np.array([1.0, 0.6, 0.3, 0.0])  # how much a skill matters from 0, 1, 2 and more cells beyond its range


class Style(Table[T]):
    """A kit's row of the KitTables, for compiled thinking."""

    reach = Column()
    attacks = interrupts = heals = blocks = Column(np.int32)
    firepower = Column(np.float32)


class KitTables:
    """Skill numbers are (skill slots, kits), so that `take(kit, axis=1)` leaves the agents last."""

    def __init__(self, rules: Rules) -> None:
        skills = rules.skills
        self.range, self.windup, self.damage = skills.range.T.copy(), skills.windup.T.copy(), skills.damage.T.copy()
        self.cost, self.heal, self.block = skills.cost.T.copy(), skills.heal.T.copy(), skills.block.T.copy()
        self.stun, self.slow, self.pierce = skills.stun.T.copy(), skills.slow.T.copy(), skills.pierce.T > 0
        self.hostile = skills.target.T == AT_ENEMY
        self.breaks = (skills.interrupt.T > 0) | (self.stun > 0)

        # (kits,): the bits of `legal >> CAST` that belong to each kind of skill
        self.attacks, self.blows, self.interrupts = _bits(self.hostile), _bits(self.damage > 0), _bits(self.breaks)
        self.heals, self.blocks = _bits(self.heal > 0), _bits(self.block > 0)

        # Damage per tick, where a skill that costs mana is cast no faster than the mana returns.
        period = np.maximum(skills.cooldown, skills.windup).T + 1.0
        self.slowness = ((self.windup + 1) * period).astype(np.float32)  # least for a quick, frequent skill
        rate = self.damage / np.maximum(period, self.cost / np.maximum(rules.kits.mana_regen, 0.5))
        self.firepower = rate.sum(axis=0).astype(np.float32)  # (kits,)
        self.reach = np.maximum(self.range[rate.argmax(axis=0), np.arange(rate.shape[1])], 1)  # of the main attack
        offsets = np.arange(-rules.game.reach, rules.game.reach + 1) ** 2
        distance = DISTANCE.take(offsets[:, None] + offsets).ravel()
        beyond = np.clip(distance - self.range[..., None], 0, len(_FADE) - 1)
        # (1 + kits, offsets as `rules.offset` numbers them): the damage per tick to expect. Row 0 is for nobody.
        self.menace = np.pad((rate[..., None] * _FADE[beyond]).sum(axis=0), ((1, 0), (0, 0))).astype(np.float32)
        self.doorway = (rules.cells.door_bit | rules.cells.doors_beside) > 0  # (boards, cells): in or before a door
        self.styles = Style.fill(len(self.reach), **{name: getattr(self, name) for name in Style.dtype.names or ()})


def _bits(chosen: Array) -> Array:
    per_skill = ((1 << TARGET_SLOTS) - 1) << TARGET_SLOTS * np.arange(SKILL_SLOTS)
    return (chosen * per_skill[:, None]).sum(axis=0).astype(np.uint16)


kit_tables = lru_cache(maxsize=8)(KitTables)
