"""The Actions that keep an agent and its allies alive."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.common.components import Component
from fogline.baselines.common.ranking import best_of
from fogline.baselines.utility.action import Rows, System
from fogline.baselines.utility.attacking import Aim, Casting, offered
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, Scores
from fogline.baselines.utility.footwork import Stance, footwork, incoming
from fogline.baselines.utility.senses import Senses
from fogline.envs.actions import POTION
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.tables.modes import CONTROL


def _party(senses: Senses, rows: Rows, mine: Array, theirs: Array) -> Array:
    """(target slots, rows): the casters' own values, then their allies', as a skill for allies numbers them."""
    return np.concatenate([mine[None], theirs.take(rows, axis=1)])


@dataclass(frozen=True, kw_only=True)
class Block(Casting):
    """Raise a block, on oneself or an ally, against wind-ups about to land or a rain of quick blows."""

    weight: float = 1.0
    priority: int = 6
    worth: Curve = Ramp(6, 17)  # of the damage that it would meet
    rain: float = 0.55  # how much of the last tick's damage is expected again
    whim: float = 0.4  # how far chance sways that

    def update_utility(self, senses: Senses, data: Aim, scores: Scores) -> None:
        kits = senses.kits
        casts = senses.casts & kits.blocks.take(senses.kit)
        alarm = senses.enemies.windup.max(axis=0) | senses.allies.hurt.max(axis=0) | senses.me.hurt
        rows = ((casts > 0) & (alarm > 0)).nonzero()[0]
        data.cast = np.zeros(senses.agents, np.int16)
        if len(rows):
            unit = _party(senses, rows, senses.me.slot[rows] + np.int16(senses.own.start), senses.allies.unit)
            hurt = _party(senses, rows, senses.me.hurt[rows], senses.allies.hurt)
            expected = self._wound_up(senses, rows, unit) + hurt * np.float32(self.rain)
            expected *= senses.recall("block", unit, rows) == 0
            quick = kits.windup.take(senses.kit[rows], axis=1)[:, None] <= 1
            met, data.cast[rows] = best_of(expected * (offered(casts[rows]) & quick))
            scores[rows] = self.worth(met * senses.sway(rows, self.whim))

    @staticmethod
    def _wound_up(senses: Senses, rows: Rows, unit: Array) -> Array:
        """(target slots, rows): the damage about to land on each `unit` that a block would meet."""
        skills, enemies = senses.rules.skills, senses.enemies
        caster, windup = enemies.unit.take(rows, axis=1), enemies.windup.take(rows, axis=1)
        skill, victim = senses.skill_of(caster, rows), senses.recall("target", caster, rows)
        facing = senses.recall("facing", victim, rows)
        dx = senses.recall("x", victim, rows) - senses.me.x[rows] - enemies.dx.take(rows, axis=1)
        dy = senses.recall("y", victim, rows) - senses.me.y[rows] - enemies.dy.take(rows, axis=1)
        from_front = DX.take(facing) * dx + DY.take(facing) * dy <= 0
        meets = (windup > 0) & (windup <= 2) & from_front & (skills.pierce.take(skill) == 0)
        harm = (skills.damage.take(skill) + 4 * skills.stun.take(skill)) * meets
        return (harm * (victim == unit[:, None])).sum(axis=1, dtype=np.int16)


@dataclass(frozen=True, kw_only=True)
class Dodge(System[Senses]):
    """Run out of range or out of sight of a wind-up."""

    weight: float = 0.95
    priority: int = 5
    worth: Curve = Ramp(4, 18)  # of the damage that the best step would avoid
    post: int = 2  # within this many steps of a control point it takes the blow instead
    stance: Stance = Stance(caution=0.3, evasion=1.0, hurry=True)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        rows = senses.threatened
        rows = rows[(senses.moves[rows] > 0) & (senses.me.block[rows] < 2)]
        # A step back from a control point is time given to the enemy.
        if senses.rules.game.mode == CONTROL:
            rows = rows[(senses.way[rows] > senses.orders.radius[rows] + self.post) | ~senses.orders.task[rows]]
        if len(rows):
            harm = incoming(senses, rows)
            least, threat = harm.min(axis=0), senses.enemies.threat.take(rows, axis=1).sum(axis=0)
            scores[rows] = self.worth((threat - least) * (harm[NOWHERE] > least))

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return footwork(senses, rows, self.stance)


@dataclass(frozen=True, kw_only=True)
class Heal(Casting):
    """Heal whoever in reach needs it most, unless much of it would be wasted."""

    weight: float = 0.95
    priority: int = 5
    need: Curve = Ramp(0.0, 0.45)  # of the share of its health that the patient has lost
    whim: float = 0.6  # how far chance sways that

    def update_utility(self, senses: Senses, data: Aim, scores: Scores) -> None:
        casts = senses.casts & senses.kits.heals.take(senses.kit)
        rows = casts.nonzero()[0]
        data.cast = np.zeros(senses.agents, np.int16)
        if len(rows):
            kit, own = senses.kit[rows], senses.me.health[rows]
            health = _party(senses, rows, own, senses.allies.health)
            wounds = _party(senses, rows, senses.rules.kits.health.take(kit) - own, senses.allies.wounds)
            useful = 4 * wounds >= 3 * senses.kits.heal.take(kit, axis=1)[:, None]
            share = wounds / np.maximum(health + wounds, 1).astype(np.float32)
            lost, data.cast[rows] = best_of(share * (offered(casts[rows]) & useful))
            scores[rows] = self.need(lost * senses.sway(rows, self.whim)) * (lost > 0)


@dataclass(frozen=True, kw_only=True)
class Drink(System[Senses]):
    """Drink a potion that will not be wasted: in a spare moment, or at once when near death."""

    weight: float = 1.0
    priority: int = 6
    spare: float = 0.75  # the score when it is not urgent
    urgency: Curve = Ramp(0.5, 0.3)  # of the share of health left

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        rows = senses.can_drink.nonzero()[0]
        full, health = senses.rules.kits.health.take(senses.kit[rows]), senses.me.health[rows]
        fits = full - health >= np.minimum(senses.rules.game.potion, full // 2)
        scores[rows] = np.maximum(self.urgency(senses.health_share[rows]), np.float32(self.spare)) * fits

    def execute(self, senses: Senses, data: Component, rows: Rows) -> int:
        return POTION


@dataclass(frozen=True, kw_only=True)
class Retreat(System[Senses]):
    """Badly hurt, fall back behind the allies. The urge wears off, since running for ever wins nothing."""

    weight: float = 0.75
    margin: float = 0.1
    decay: Curve | None = HalfLife(8)
    priority: int = 2
    fear: Curve = Ramp(0.4, 0.2)  # of the share of health left
    stance: Stance = Stance(caution=1.0, evasion=1.0, company=0.3)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        covered = (senses.allies.health[0] > senses.me.health) & (senses.allies.distance[0] <= 6)
        scores[:] = self.fear(senses.health_share) * (covered & (senses.in_sight <= 3))

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return footwork(senses, rows, self.stance)
