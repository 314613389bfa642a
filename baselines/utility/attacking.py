"""The Actions that take the fight to the enemy."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.common.components import Component
from fogline.baselines.common.ranking import best_of
from fogline.baselines.utility.action import Rows, System
from fogline.baselines.utility.curves import Curve, Ramp, Scores
from fogline.baselines.utility.footwork import Stance, footwork
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import go
from fogline.envs.actions import CAST, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.support.columns import Array

_CASTS = np.arange(SKILL_SLOTS * TARGET_SLOTS, dtype=np.uint16).reshape(SKILL_SLOTS, TARGET_SLOTS, 1)
_DRAWS = 1 + np.arange(SKILL_SLOTS, dtype=np.int16)[:, None, None]  # one for each skill


def offered(casts: Array) -> Array:
    """(skill slots, target slots, rows) bool, from a bit per cast."""
    return casts >> _CASTS & 1 == 1


def _enemies(senses: Senses, rows: Rows, *fields: str) -> list[Array]:
    return [getattr(senses.enemies, field).take(rows, axis=1) for field in fields]


class Aim(Component):
    """The cast that each agent would make. It is chosen afresh each tick, while scoring."""

    cast: Array


@dataclass(frozen=True, kw_only=True)
class Casting(System[Senses]):
    """An Action that takes its aim while scoring."""

    component = Aim

    def execute(self, senses: Senses, data: Aim, rows: Rows) -> Array:
        return CAST + data.cast[rows]


@dataclass(frozen=True, kw_only=True)
class Attack(Casting):
    """Cast the skill that is worth most, at the enemy who is best removed first. Worths are in points of damage."""

    weight: float = 0.9
    priority: int = 5
    mana_price: float = 0.55  # of each tick that the mana takes to return
    tick_price: float = 1.8  # of each tick spent winding up
    stun_worth: float = 4.0  # per tick
    slow_worth: float = 0.6  # per tick, on an enemy whose reach differs from one's own
    reserve: float = 3.0  # of keeping an interrupt for a wind-up
    escape: float = 0.3  # the chance that a target which is free to step out of range does
    finish: float = 15.0  # of a killing blow
    focus: float = 40.0  # the smaller, the more the weakest target is preferred
    carrier: float = 1.5  # how much more a raid's carrier counts
    rhythm: float = 0.6  # how much quick, frequent skills go first, so that the slow ones fill their cooldowns
    whim: float = 0.95  # how far chance sways each skill's worth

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
        tables = kits.damage, kits.windup, kits.range, kits.cost, kits.stun, kits.slow, kits.pierce, kits.breaks
        damage, windup, reach, cost, stun, slow, pierce, breaks = (each.take(kit, axis=1)[:, None] for each in tables)
        health, distance, exposed, block = _enemies(senses, rows, "health", "distance", "exposed", "block")
        casting, stunned, slowed, carrying = _enemies(senses, rows, "windup", "stun", "slow", "carrying")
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
        worth *= senses.sway(rows, self.whim, _DRAWS)
        # Mana that would overflow is free.
        scarcity = 1.5 - senses.me.mana[rows] / np.maximum(senses.rules.kits.mana.take(kit), 1).astype(f)
        scarcity /= np.maximum(senses.rules.kits.mana_regen.take(kit), 1).astype(f)
        worth -= cost * (scarcity * f(self.mana_price)) + windup * f(self.tick_price) + breaks * f(self.reserve)
        worth *= (kits.slowness ** f(-self.rhythm)).take(kit, axis=1)[:, None]
        return worth * (
            kits.firepower.take(their_kit) / (health + f(self.focus)) * (1 + carrying * f(self.carrier - 1))
        )


@dataclass(frozen=True, kw_only=True)
class Interrupt(Casting):
    """Break an enemy's wind-up that is worth breaking, while there is still time."""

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
            casting, block, exposed = _enemies(senses, rows, "windup", "block", "exposed")
            in_time, guarded = casting > windup + 1, block * (1 - exposed) > windup
            works = offered(casts[rows]) & in_time & (~guarded | kits.pierce.take(kit, axis=1)[:, None])
            saved, data.cast[rows] = best_of((skills.damage.take(skill) + skills.heal.take(skill)) * works)
            scores[rows] = self.worth(saved)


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
    stance: Stance = Stance(pursuit=3.3, flank=2.0, caution=0.3, evasion=0.3, leash=8.0)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        distance = senses.nearest_enemy(self.memory)
        cornered = distance <= senses.reach
        scores[:] = self.nearness(distance) * np.maximum(self.courage(senses.odds), cornered)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        known, age, health, distance = _enemies(senses, rows, "known", "age", "health", "distance")
        dx, dy, clear = _enemies(senses, rows, "dx", "dy", "clear")
        here = senses.me.cell[rows]
        cells = here + senses.rules.cell(dx, dy)
        way, heading = senses.rules.path(senses.board[rows], here, cells)
        reach = senses.reach[rows]
        steps = np.maximum(way - reach, 1) * ((distance > reach) | (clear == 0)) + age
        _, target = best_of((known * (age <= self.memory)) / (1 + health + steps * np.float32(self.detour)))
        pick = target * len(rows) + np.arange(len(rows))
        goal, clear = cells.take(pick), clear.take(pick) > 0
        close = (distance.take(pick) <= reach + 3) & (clear | (age.take(pick) == 0))
        close &= (clear & (distance.take(pick) <= reach)) | ~senses.door_ahead(rows, heading.take(pick))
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
        rows = ((senses.in_sight <= senses.reach) & (senses.enemies.clear[0] > 0)).nonzero()[0]
        theirs = senses.kits.reach.take(senses.recall("kit", senses.enemies.unit[0, rows], rows))
        scores[rows] = (theirs < senses.reach[rows]) & (senses.in_sight[rows] <= theirs + self.room)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return footwork(senses, rows, self.stance)
