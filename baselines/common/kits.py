"""What a bot needs to know of the kits, worked out once from the scenario's numbers, so that any kit can be played."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.support.geometry import DISTANCE
from fogline.envs.tables.records import AT_ENEMY, NO_ROLE, NO_STATUS
from fogline.envs.tables.rules import Rules, per_rules

FAR = int(DISTANCE.max()) + 1  # further than any two cells are apart
_FADE = np.array([1.0, 0.6, 0.3, 0.0])  # how much a skill matters from 0, 1, 2 and more cells beyond its range
_MOST = 4000  # points of health. So much from each target slot still fits 16 bits.
_FIGHT = 25  # ticks over which a kit spends the mana that it starts with
_LEAST_FIREPOWER = 0.5  # Even a kit that does no damage is worth attacking.
_RANGED = 3  # the reach from which a kit is "ranged"

# Whose numbers a kit is played by. A plain kit has a role and four skills, none with an area, a push, a dash, leech,
# criticals or a status: the bots have numbers for each role. All other kits are told apart by their reach.
ARCHETYPES = (*ROLES, "melee", "ranged")


class Style(Table[T]):
    """A kit's row of the KitTables, for compiled thinking."""

    reach = plain = archetype = tireless = Column()
    attacks = interrupts = heals = blocks = bolsters = Column(np.int64)
    firepower = mana_need = Column(np.float32)


class Traits(Table[T]):
    """Likewise for a skill."""

    harm = poison = cure = threat = stake = strike_range = Column()
    slowness = Column(np.int32)
    boost = Column(np.float32)


class KitTables:
    """Skill numbers are (skill slots, kits), so that `take(kit, axis=1)` leaves the agents last."""

    def __init__(self, rules: Rules) -> None:
        skills = rules.skills.T
        self.range, self.windup, self.damage = skills.range.copy(), skills.windup.copy(), skills.damage.copy()
        self.cost, self.heal, self.block = skills.cost.copy(), skills.heal.copy(), skills.block.copy()
        self.stun, self.slow, self.pierce = skills.stun.copy(), skills.slow.copy(), skills.pierce > 0
        self.hostile, self.at_enemy = skills.hostile > 0, skills.target == AT_ENEMY
        self.breaks = (skills.interrupt > 0) | (self.stun > 0)
        # How far away an enemy can be hit. An area around the caster reaches as far as it is wide.
        self.strike_range = np.where(self.at_enemy, self.range, skills.area)

        # In points of health, for one unit that is hit
        self.boost = 1 + skills.critical_chance / 100 * (skills.critical_percent / 100 - 1)  # by criticals, on average
        status_ticks = _of_status(rules.statuses.ticks, skills.status)
        drain = -_of_status(rules.statuses.health, skills.status) * self.hostile
        self.poison = _points(status_ticks * drain.astype(float))
        self.harm, self.cure = _points(self.damage * self.boost + self.poison), _points(self.heal * self.boost)

        # (kits,): the bits of `state.casts` that belong to each kind of skill
        moves_or_marks = (skills.push != 0) | (skills.dash != 0) | (skills.status != NO_STATUS)
        self.attacks, self.blows = casts_of(rules, self.hostile), casts_of(rules, self.at_enemy & (self.harm > 0))
        self.heals, self.blocks = casts_of(rules, self.heal > 0), casts_of(rules, self.block > 0)
        self.interrupts, self.bolsters = casts_of(rules, self.breaks), casts_of(rules, moves_or_marks & ~self.hostile)

        effects = moves_or_marks | (skills.area + skills.leech + skills.critical_chance > 0)
        self.plain = plain = (rules.kits.skills == SKILL_SLOTS) & (rules.kits.role != NO_ROLE) & ~effects.any(axis=0)
        period = np.maximum(skills.cooldown, skills.windup) + 1.0
        self.slowness = (self.windup + 1) * period  # least for a quick, frequent skill
        # A tireless kit has an attack that is always ready, so it has no idle ticks for its other skills to fill.
        self.tireless = ~plain & ((self.harm > 0) & (self.cost == 0) & (skills.cooldown <= self.windup)).any(axis=0)

        # Damage per tick, where a skill that costs mana is cast no faster than the mana returns.
        regen = np.maximum(rules.kits.mana_regen, 0.5)
        pace = np.maximum(np.maximum(period, self.cost / regen), status_ticks * (self.poison > 0))
        income = regen + rules.kits.mana / _FIGHT
        overdrawn = np.maximum((self.cost * (self.harm > 0) / pace).sum(axis=0) / income, 1)  # by its attacks together
        # (kits,): how much of its mana a kit has use for, at most 1. The rest is free to spend.
        self.mana_need = np.where(plain, 1, np.minimum((self.cost / period).sum(axis=0) / income, 1) ** 2)
        rate = self.harm / np.where(plain | (self.cost == 0), pace, pace * overdrawn)
        self.firepower = np.maximum(rate.sum(axis=0), _LEAST_FIREPOWER * ~plain).astype(np.float32)  # (kits,)
        self.reach = np.maximum(self.strike_range[rate.argmax(axis=0), np.arange(len(plain))], 1)  # of the main attack
        self.archetype = np.where(plain, rules.kits.role, ARCHETYPES.index("melee") + (self.reach >= _RANGED))
        self.menace = _menace(rules, rate, self.strike_range)

        self.status_worth = _status_worth(rules, float(self.firepower.mean()))
        gift = _of_status(self.status_worth, skills.status)
        blow = self.damage * self.boost
        self.threat = _points(blow - gift * self.hostile)  # what the unit that it hits stands to lose
        self.stake = _points(np.where(self.hostile, self.threat, self.cure + gift))  # and its caster, if it is broken

        self.doorway = (rules.cells.door_bit | rules.cells.doors_beside) > 0  # (boards, cells): in or before a door
        self.styles = Style.fill(len(plain), **{name: getattr(self, name) for name in Style.dtype.names or ()})
        traits = {name: getattr(self, name).T for name in Traits.dtype.names or ()}
        self.traits = Traits.fill(rules.skills.target.shape, **traits)


def casts_of(rules: Rules, chosen: Array) -> Array:
    """(kits,) int64: a bit for each cast of the `chosen` skills (skill slots, kits). The last may be the sign's."""
    per_skill = ((1 << rules.target_slots) - 1) << rules.target_slots * np.arange(rules.skill_slots)
    return np.bitwise_or.reduce(chosen * per_skill[:, None], axis=0)


def _of_status(column: Array, status: Array) -> Array:
    """A column's entries for these statuses, and 0 for NO_STATUS."""
    return np.append(column, 0)[status]


def _points(amounts: Array) -> Array:
    return np.rint(amounts).clip(0, _MOST).astype(np.int16)


def _menace(rules: Rules, rate: Array, strike_range: Array) -> Array:
    """(1 + kits, offsets as `rules.offset` numbers them): the damage per tick to expect. Row 0 is for nobody."""
    offsets = np.arange(-rules.game.reach, rules.game.reach + 1) ** 2
    distance = DISTANCE.take(offsets[:, None] + offsets).ravel()
    beyond = np.clip(distance - strike_range[..., None], 0, len(_FADE) - 1)
    return np.pad((rate[..., None] * _FADE[beyond]).sum(axis=0), ((1, 0), (0, 0))).astype(np.float32)


def _status_worth(rules: Rules, firepower: float) -> Array:
    """(statuses,): the health that each is worth to its bearer in an even fight between kits of this `firepower`."""
    statuses = rules.statuses
    sees_more = np.sign(statuses.sight - rules.game.sight) * (statuses.sight > 0)
    edge = (statuses.damage_percent - statuses.taken_percent) / 100 - statuses.silenced - 0.3 * statuses.rooted
    edge += 0.1 * statuses.hidden + 0.1 * sees_more
    return statuses.ticks * (statuses.health + edge * firepower)


kit_tables = per_rules(KitTables)
