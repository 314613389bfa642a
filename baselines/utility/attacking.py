"""The Actions that take the fight to the enemy."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.utility.action import Component, Rows, System
from fogline.baselines.utility.curves import Curve, Ramp, Scores
from fogline.baselines.utility.footwork import Stance, footwork
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import go
from fogline.envs.actions import CAST, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.table import Array

_CASTS = np.arange(SKILL_SLOTS * TARGET_SLOTS, dtype=np.uint16).reshape(SKILL_SLOTS, TARGET_SLOTS, 1)
_WHIMS = 6 + 3 * np.arange(SKILL_SLOTS, dtype=np.int16)[:, None, None]  # where each skill's bits of the dice begin


def offered(casts: Array) -> Array:
    """(skill slots, target slots, rows) bool, from a bit per cast."""
    return casts >> _CASTS & 1 == 1


def best_of(worth: Array) -> tuple[Array, Array]:
    """The greatest worth of (..., rows), with at most 16 choices, and its flat index. Below 0 counts as 0."""
    worth = worth.reshape(-1, worth.shape[-1])
    order = np.arange(len(worth), dtype=np.int32)[::-1, None]
    # Non-negative floats sort as their bits do, and the index rides in the last four.
    keys = (np.maximum(worth.astype(np.float32, copy=False).view(np.int32), 0) & ~15 | order).max(axis=0)
    return (keys & ~15).view(np.float32), len(worth) - 1 - (keys & 15)


class Aim(Component):
    """The cast that each agent would make. It is chosen afresh each tick, while scoring."""

    cast: Array


@dataclass(frozen=True, kw_only=True)
class Attack(System[Senses]):
    """Cast the skill that is worth most, at the enemy who is best removed first. Worths are in points of damage."""

    component = Aim

    weight: float = 0.9
    priority: int = 5
    mana_price: float = 0.3
    tick_price: float = 1.5  # of each tick spent winding up
    stun_worth: float = 4.0  # per tick
    slow_worth: float = 0.8  # per tick, on an enemy whose reach differs from one's own
    reserve: float = 3.0  # of keeping an interrupt for a wind-up
    escape: float = 0.3  # the chance that a target which is free to step out of range does
    finish: float = 15.0  # of a killing blow
    focus: float = 40.0  # the smaller, the more the weakest target is preferred
    carrier: float = 1.5  # how much more a raid's carrier counts
    whim: float = 0.3  # how far chance sways each skill's worth, so that it cannot be read like a clock

    def update_utility(self, senses: Senses, data: Aim, scores: Scores) -> None:
        casts = senses.casts & senses.kits.attacks.take(senses.kit)
        rows = casts.nonzero()[0]
        data.cast = np.zeros(senses.agents, np.int16)
        if len(rows):
            worth, data.cast[rows] = best_of(self.worths(senses, rows) * offered(casts[rows]))
            scores[rows] = worth > 0

    def worths(self, senses: Senses, rows: Rows) -> Array:
        """(skill slots, target slots, rows)"""
        kits, game, kit, f = senses.kits, senses.rules.game, senses.kit[rows], np.float32
        damage, windup, reach, cost, stun, slow, pierce, breaks = (
            table.take(kit, axis=1)[:, None]
            for table in (
                kits.damage,
                kits.windup,
                kits.range,
                kits.cost,
                kits.stun,
                kits.slow,
                kits.pierce,
                kits.breaks,
            )
        )
        health, distance, exposed, block, casting, stunned, slowed, carrying = (
            getattr(senses.enemies, field).take(rows, axis=1)
            for field in ("health", "distance", "exposed", "block", "windup", "stun", "slow", "carrying")
        )
        their_kit = senses.enemy_kit(rows)
        blocked = (block * (1 - exposed) > windup) & ~pierce
        dealt = damage * (1 + exposed * f(game.back_percent / 100 - 1))
        dealt *= 1 - blocked * f(1 - game.block_percent / 100)
        kills = dealt >= health
        unlike = (kits.reach.take(their_kit) != senses.reach[rows]) & (slowed == 0)
        effects = np.maximum(stun - stunned, 0) * f(self.stun_worth) + slow * (unlike * f(self.slow_worth))
        worth = np.minimum(dealt, health) + effects * ~blocked + kills * f(self.finish)
        free_steps = np.maximum(windup - np.maximum(casting, stunned), 0)
        worth *= 1 - ((free_steps > 0) & (distance + free_steps > reach + 1)) * f(self.escape)
        worth *= 1 + ((senses.dice[rows] >> _WHIMS & 7).astype(f) - f(3.5)) * f(self.whim / 3.5)
        # Mana that would overflow is free.
        scarcity = 1.5 - senses.me.mana[rows] / np.maximum(senses.rules.kits.mana.take(kit), 1).astype(f)
        worth -= cost * (scarcity * f(self.mana_price)) + windup * f(self.tick_price) + breaks * f(self.reserve)
        return worth * (
            kits.firepower.take(their_kit) / (health + f(self.focus)) * (1 + carrying * f(self.carrier - 1))
        )

    def execute(self, senses: Senses, data: Aim, rows: Rows) -> Array:
        return CAST + data.cast[rows]


@dataclass(frozen=True, kw_only=True)
class Interrupt(System[Senses]):
    """Break an enemy's wind-up that is worth breaking, while there is still time."""

    component = Aim

    weight: float = 1.0
    priority: int = 7
    worth: Curve = Ramp(8, 20)  # of the damage and healing that the broken skill would have done

    def update_utility(self, senses: Senses, data: Aim, scores: Scores) -> None:
        kits, enemies, skills = senses.kits, senses.enemies, senses.rules.skills
        casts = senses.casts & kits.interrupts.take(senses.kit)
        rows = ((casts > 0) & (enemies.windup.max(axis=0) > 1)).nonzero()[0]
        data.cast = np.zeros(senses.agents, np.int16)
        if len(rows):
            kit, skill = senses.kit[rows], senses.skill_of(enemies.unit.take(rows, axis=1), rows)
            windup = kits.windup.take(kit, axis=1)[:, None]
            in_time = enemies.windup.take(rows, axis=1) > windup + 1
            guarded = enemies.block.take(rows, axis=1) * (1 - enemies.exposed.take(rows, axis=1)) > windup
            works = offered(casts[rows]) & in_time & (~guarded | kits.pierce.take(kit, axis=1)[:, None])
            saved, data.cast[rows] = best_of((skills.damage.take(skill) + skills.heal.take(skill)) * works)
            scores[rows] = self.worth(saved)

    def execute(self, senses: Senses, data: Aim, rows: Rows) -> Array:
        return CAST + data.cast[rows]


@dataclass(frozen=True, kw_only=True)
class Engage(System[Senses]):
    """Close to striking range of the most rewarding enemy, behind it if possible, and stay there between casts."""

    weight: float = 0.6
    margin: float = 0.08
    priority: int = 3
    nearness: Curve = Ramp(12, 4)  # of the distance to the nearest enemy
    courage: Curve = Ramp(0.15, 0.45)  # of the odds
    memory: int = 3  # ticks for which it follows an enemy out of sight
    detour: float = 15.0  # points of a target's health that one more step to reach it is worth
    stance: Stance = Stance(pursuit=4.0, flank=2.0, caution=0.3, evasion=0.3, leash=2.0)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        distance = senses.nearest_enemy(self.memory)
        cornered = distance <= senses.reach
        scores[:] = self.nearness(distance) * np.maximum(self.courage(senses.odds), cornered)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        known, age, health, distance, dx, dy, clear = (
            getattr(senses.enemies, field).take(rows, axis=1)
            for field in ("known", "age", "health", "distance", "dx", "dy", "clear")
        )
        steps = np.maximum(distance - senses.reach[rows], 0) + 2 * (1 - clear) + age
        _, target = best_of((known * (age <= self.memory)) / (1 + health + steps * np.float32(self.detour)))
        pick = target * len(rows) + np.arange(len(rows))
        close = (distance.take(pick) <= senses.reach[rows] + 3) & ((clear.take(pick) > 0) | (age.take(pick) == 0))
        goal = senses.me.cell[rows] + senses.rules.cell(dx.take(pick), dy.take(pick))
        _, heading = senses.rules.path(senses.board[rows], senses.me.cell[rows], goal)
        close &= (clear.take(pick) > 0) | ~senses.door_ahead(rows, heading)
        actions = np.empty(len(rows), np.int16)
        if close.any():
            actions[close] = footwork(senses, rows[close], self.stance, target[close])
        if not close.all():
            actions[~close] = go(senses, rows[~close], goal[~close])
        return actions


@dataclass(frozen=True, kw_only=True)
class Kite(System[Senses]):
    """Between casts, back away from an enemy of shorter reach, without turning from it or leaving one's own range."""

    weight: float = 0.7
    margin: float = 0.05
    priority: int = 4
    room: int = 3  # it begins when the enemy is within this many cells of its own reach
    stance: Stance = Stance(pursuit=2.0, caution=1.0, evasion=0.5, leash=1.0)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        theirs = senses.kits.reach.take(senses.recall("kit", senses.enemies.unit[0], np.arange(senses.agents)))
        scores[:] = (theirs < senses.reach) & (senses.in_sight <= np.minimum(theirs + self.room, senses.reach))

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return footwork(senses, rows, self.stance)
