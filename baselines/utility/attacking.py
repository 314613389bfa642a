"""The Actions that take the fight to the enemy."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fogline.baselines.common.agent import NOBODY, Agent, Other
from fogline.baselines.common.casting import candidates, own_skill, own_traits, skill_slot
from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, lowest_bit, signed
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.terrain import cell_at, door_ahead, is_hazard, safe_heading, way
from fogline.baselines.utility.curves import Curve, Ramp, respond
from fogline.baselines.utility.footwork import Stance, footwork
from fogline.baselines.utility.routines import IN_A_FIGHT, CompiledSystem
from fogline.baselines.utility.sensing import (
    has_ready,
    is_marked,
    kit,
    nearest_enemy,
    odds,
    rounded,
    sway,
    victim,
    wound_up_traits,
)
from fogline.baselines.utility.steering import step_to
from fogline.baselines.utility.worth import Valuation, damage_factor, dash_worth, exposure_price, side_effects
from fogline.envs.actions import CAST, RUN
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import NO_STATUS, Skills
from fogline.envs.tables.rules import Rules

_TABULATED = 256  # the slowness up to which a skill's tempo is looked up, and not computed


class Aim(Component):
    cast = column()  # that the agent would make. It is chosen afresh each tick, while scoring.


@dataclass(frozen=True, kw_only=True)
class Casting(CompiledSystem):
    """An Action that takes its aim while scoring."""

    component = Aim

    def _perform(self, data: Aim, agent: Agent) -> int:
        return CAST + data.cast


@dataclass(frozen=True, kw_only=True)
class Attack(Casting):
    """Cast the hostile skill that is worth most, at the enemy who is best removed first.

    It scores 1 if any legal cast is worth more than its price. A cast's worth is its damage and its other effects on
    every enemy that it hits, in points of health. Among such casts it prefers quick skills, and targets with much
    firepower and little health.

    Attributes:
        mana_price: The price of each tick that the cast's mana takes to return. It counts for less when mana is
            plentiful.
        tick_price: The price of each tick of wind-up.
        stun_worth: The worth of each tick of stun.
        slow_worth: The worth of each tick of slow.
        reserve: The price of using a skill that interrupts or stuns, which could be kept for an enemy's wind-up.
        escape: The share of its worth that a cast loses if the target has time to step out of range.
        finish: What a killing blow is worth in addition.
        focus: Added to a target's health when targets are compared. The smaller it is, the more the weakest is
            preferred.
        carrier: Multiplies the preference for a target that carries something.
        rhythm: How strongly quick, frequent skills go first, so that slow ones fill their cooldowns. With 0 they don't.
        whim: The share by which chance can raise or lower each skill's worth.
        parry: The share of its worth that a cast with a wind-up loses if the target has a block or an interrupt ready.
        pinned_price: A further price for each tick of wind-up, while an enemy of shorter reach is within 2 cells.
        healer: Multiplies the preference for a target that can heal.
        assist: Multiplies the preference for the enemy that the agent's squad has marked, in `goap`.
        values: What statuses, pushes and dashes are worth: a [`Valuation`][fogline.baselines.utility.Valuation].
    """

    _TABLES: ClassVar[Any] = {"tempo": (_TABULATED,)}

    weight: float = 1.03
    priority: int = 5
    mana_price: float = 0.414
    tick_price: float = 1.78
    stun_worth: float = 19.6
    slow_worth: float = 0.576
    reserve: float = 1.86
    escape: float = 0.324
    finish: float = 4.99
    focus: float = 26.0
    carrier: float = 1.89
    rhythm: float = 1.98
    whim: float = 0.23
    parry: float = 0.449
    pinned_price: float = 0.642
    healer: float = 1.02
    assist: float = 2.57
    values: Valuation = Valuation()

    def _tables(self, rules: Rules) -> dict[str, Array]:
        return {"tempo": np.arange(1, 1 + _TABULATED, dtype=f32) ** f32(-self.rhythm)}

    def _rate(self: Any, data: Aim, agent: Agent) -> float:
        casts, best, data.cast = agent.casts & agent.styles[at(agent.me.kit)].attacks, ZERO, 0
        while casts:
            cast, casts = lowest_bit(casts), casts & casts - 1
            skill, effect, urgency = own_skill(agent, cast), ZERO, ZERO
            for turn in range(candidates(agent, skill)):
                enemy = victim(agent, cast, turn)
                if enemy.unit != NOBODY:
                    effect += _effect(self, agent, cast, enemy)
                    urgency = max(urgency, _urgency(self, agent, enemy))
            if skill.dash:
                effect += dash_worth(agent, self.values, cast)
            worth = effect * sway(agent, self.whim, _draw(skill_slot(agent, cast))) - _price(self, agent, skill)
            worth = rounded(worth * _tempo(self, agent, cast) * urgency)
            if worth > best:
                best, data.cast = worth, cast
        return best > 0


@inline
def _draw(slot: int) -> int:
    """Which of the six draws of `sway` a skill has."""
    return 1 + slot if slot < 5 else slot - 5


@inline
def _tempo(attack: Any, agent: Agent, cast: int) -> float:
    """What makes quick, frequent skills go first. For a tireless kit only the ticks that a cast takes count."""
    if agent.styles[at(agent.me.kit)].tireless:
        return ONE / f32(1 + own_skill(agent, cast).windup)
    slowness = own_traits(agent, cast).slowness
    return attack.tempo[at(slowness - 1)] if slowness <= _TABULATED else f32(slowness) ** f32(-attack.rhythm)


@inline
def _effect(attack: Attack, agent: Agent, cast: int, enemy: Other) -> float:
    """What a cast is worth on one enemy that it hits."""
    skill = own_skill(agent, cast)
    blocked = _is_blocked(skill, enemy)
    dealt = f32(skill.damage) * (ONE + f32(_from_behind(skill, enemy)) * f32(agent.game.back_percent / 100 - 1))
    dealt *= (ONE - f32(blocked) * f32(1 - agent.game.block_percent / 100)) * own_traits(agent, cast).boost
    if len(agent.statuses):
        dealt *= damage_factor(agent, enemy)
    # Between kits of equal reach a slow decides no race, but it still hinders a dodge. Plain kits ignore that.
    matters = agent.styles[at(enemy.kit)].reach != agent.reach or not agent.styles[at(agent.me.kit)].plain
    effects = f32(max(skill.stun - enemy.stun, 0)) * f32(attack.stun_worth)
    effects += f32(skill.slow * (matters and enemy.slow == 0)) * f32(attack.slow_worth)
    if skill.status != NO_STATUS or skill.push:
        effects += side_effects(agent, attack.values, cast, signed(enemy.unit))
    worth = min(dealt, f32(enemy.health)) + effects * f32(not blocked) + f32(dealt >= enemy.health) * f32(attack.finish)
    if skill.leech:
        worth += min(dealt * f32(skill.leech) / f32(100), f32(kit(agent).health - agent.me.health))
    if attack.parry and skill.windup and _can_answer(agent, skill, enemy):
        worth *= ONE - f32(attack.parry)
    free_steps = skill.windup - max(enemy.windup, enemy.stun)
    escapes = free_steps > (skill.area if skill.area else max(skill.range + 1 - enemy.distance, 0))
    rooted = agent.roster[at(enemy.unit)].statuses & agent.game.rooting
    return worth * (ONE - f32(escapes and not rooted) * f32(attack.escape))


@inline
def _from_behind(skill: Skills, enemy: Other) -> bool:
    return (enemy.exposed > 0) & (skill.area == 0)


@inline
def _is_blocked(skill: Skills, enemy: Other) -> bool:
    return enemy.block > skill.windup and not skill.pierce and not _from_behind(skill, enemy)


@inline
def _can_answer(agent: Agent, skill: Skills, enemy: Other) -> bool:
    for slot in range(agent.kits[at(enemy.kit)].skills):
        answer, reach = agent.skills[at(enemy.kit), slot], agent.traits[at(enemy.kit), slot].strike_range
        blocks = answer.block > 0 and not skill.pierce and not _from_behind(skill, enemy)
        breaks = answer.interrupt + answer.stun > 0 and reach >= enemy.distance
        if (blocks or breaks) and has_ready(agent, enemy, slot, skill.windup - answer.windup - (not blocks)):
            return True
    return False


@inline
def mana_price(agent: Agent, skill: Skills, per_tick: float) -> float:
    """Of the ticks that a skill's mana takes to return. Mana that would overflow is cheap."""
    scarcity = (f32(1.5) - f32(agent.me.mana) / f32(max(kit(agent).mana, 1))) / f32(max(kit(agent).mana_regen, 1))
    return f32(skill.cost) * (scarcity * f32(per_tick)) * agent.styles[at(agent.me.kit)].mana_need


@inline
def _price(attack: Attack, agent: Agent, skill: Skills) -> float:
    price = mana_price(agent, skill, attack.mana_price) + f32(skill.windup) * f32(attack.tick_price)
    if agent.me.statuses | agent.blasts:
        price += exposure_price(agent, attack.values, skill)
    if attack.pinned_price and agent.in_sight <= 2 and agent.styles[at(agent.enemies[0].kit)].reach < agent.reach:
        price += f32(skill.windup) * f32(attack.pinned_price)
    return price + f32(skill.interrupt > 0 or skill.stun > 0) * f32(attack.reserve)


@inline
def _urgency(attack: Attack, agent: Agent, enemy: Other) -> float:
    danger = agent.styles[at(enemy.kit)].firepower / (f32(enemy.health) + f32(attack.focus))
    danger *= f32(attack.healer if agent.styles[at(enemy.kit)].heals else 1)
    danger *= f32(attack.assist if is_marked(agent, enemy) else 1)
    return danger * (ONE + f32(enemy.carrying) * f32(attack.carrier - 1))


@dataclass(frozen=True, kw_only=True)
class Interrupt(Casting):
    """Break an enemy's wind-up with a skill that interrupts or stuns, if that would land in time.

    Attributes:
        worth: The score, as a curve of the points of health that the broken skills would have been worth.
    """

    weight: float = 2.69
    priority: int = 7
    worth: Curve = Ramp(3.15, 22.5)

    def _rate(self, data: Aim, agent: Agent) -> float:
        casts, saved, data.cast = agent.casts & agent.styles[at(agent.me.kit)].interrupts, 0, 0
        longest = 0
        for slot in range(agent.known if casts else 0):
            longest = max(longest, agent.enemies[slot].windup)
        if longest <= 1:
            return ZERO
        while casts:
            cast, casts = lowest_bit(casts), casts & casts - 1
            skill, stake = own_skill(agent, cast), 0
            for turn in range(candidates(agent, skill)):
                enemy = victim(agent, cast, turn)
                if enemy.unit != NOBODY and enemy.windup > skill.windup + 1 and not _is_blocked(skill, enemy):
                    stake += wound_up_traits(agent, enemy).stake
            if stake > saved:
                saved, data.cast = stake, cast
        return respond(self.worth, saved)


@dataclass(frozen=True, kw_only=True)
class Engage(CompiledSystem):
    """Close in on an enemy until it is within reach, behind it if possible, and stay there between casts.

    It scores `nearness` times `courage`. Its target is the enemy with the least health, after the way there is counted.

    Attributes:
        nearness: A curve of the distance in cells to the nearest enemy.
        courage: A curve of the [odds][fogline.baselines.utility.Senses.odds]. It counts as 1 once an enemy is within
            reach.
        memory: For how many ticks it follows an enemy out of sight.
        detour: The points of health that each step to a target adds to that target's, when targets are compared.
        assist: Multiplies the preference for the enemy that the agent's squad has marked, in `goap`.
        stance: How it weighs its steps at close quarters: a [`Stance`][fogline.baselines.utility.footwork.Stance].
    """

    weight: float = 0.591
    margin: float = 0.08
    priority: int = 3
    nearness: Curve = Ramp(74.9, 5.8)
    courage: Curve = Ramp(0.0631, 0.272)
    memory: int = 2
    detour: float = 72.1
    assist: float = 1.55
    stance: Stance = Stance(
        pursuit=2.61,
        flank=3.64,
        caution=0.107,
        evasion=0.554,
        leash=7.24,
        company=0.119,
        doorway=0.321,
        dash=17.5,
        burst=0.116,
        wounded=0.54,
        rest=0.856,
        centre=0.0292,
    )

    def _rate(self, data: Component, agent: Agent) -> float:
        distance = nearest_enemy(agent, self.memory)
        nearness = respond(self.nearness, distance)
        return nearness * max(respond(self.courage, odds(agent)), f32(distance <= agent.reach)) if nearness else ZERO

    def _perform(self, data: Component, agent: Agent) -> int:
        best, target = ZERO, agent.enemies[0]
        for slot in range(agent.known):
            enemy = agent.enemies[slot]
            if enemy.age <= self.memory:
                short = max(way(agent, agent.cell, cell_at(agent, enemy)) - agent.reach, 1)
                steps = short * (enemy.distance > agent.reach or not enemy.clear) + enemy.age
                prize = f32(self.assist if is_marked(agent, enemy) else 1)
                merit = rounded(prize / (f32(1 + enemy.health) + f32(steps) * f32(self.detour)))
                if merit > best:
                    best, target = merit, enemy
        if at_close_quarters(agent, target):
            return footwork(agent, self.stance, target)
        return step_to(agent, cell_at(agent, target), signed(RUN))


@inline
def at_close_quarters(agent: Agent, target: Other) -> bool:
    """Whether it is a matter of footwork, and not of finding the way."""
    if target.distance > agent.reach + 3 or not (target.clear or target.age == 0):
        return False
    in_range = target.clear > 0 and target.distance <= agent.reach
    ahead = safe_heading(agent, cell_at(agent, target))
    return in_range or not (door_ahead(agent, ahead) or is_hazard(agent, agent.cell + agent.strides[at(ahead)]))


@dataclass(frozen=True, kw_only=True)
class Kite(CompiledSystem):
    """Between casts, back away from an enemy of shorter reach, without turning from it or losing it from range.

    It scores 1 if the nearest enemy has a shorter reach, and is within the agent's own on a free line of fire.

    Attributes:
        room: It scores only while the agent is at most this many cells beyond that enemy's reach.
        stance: How it weighs its steps: a [`Stance`][fogline.baselines.utility.footwork.Stance].
    """

    _WHEN = IN_A_FIGHT

    weight: float = 0.362
    margin: float = 0.05
    priority: int = 4
    room: int = 6
    stance: Stance = Stance(
        pursuit=1.12,
        caution=4.06,
        evasion=0.316,
        leash=1.82,
        company=0.203,
        doorway=10.7,
        dash=6.18,
        burst=0.072,
        wounded=0.242,
        rest=0.206,
        centre=0.0657,
    )

    def _rate(self, data: Component, agent: Agent) -> float:
        enemy = agent.enemies[0]
        theirs = agent.styles[at(enemy.kit)].reach
        return enemy.clear > 0 and theirs < agent.reach and agent.in_sight <= min(agent.reach, theirs + self.room)

    def _perform(self, data: Component, agent: Agent) -> int:
        return footwork(agent, self.stance, agent.enemies[0])
