"""The Actions that keep an agent and its allies alive."""

from dataclasses import dataclass

from fogline.baselines.common.agent import NOBODY, Agent
from fogline.baselines.common.casting import aim_of, candidates, covers, own_skill, own_traits, struck
from fogline.baselines.common.compiled import ZERO, at, f32, inline, lowest_bit, signed
from fogline.baselines.common.components import Component
from fogline.baselines.common.goals import has_goal
from fogline.baselines.common.terrain import cell_of
from fogline.baselines.utility.attacking import Aim, Casting
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, respond
from fogline.baselines.utility.footwork import Stance, footwork, incoming, is_free
from fogline.baselines.utility.routines import IN_A_FIGHT, CompiledSystem
from fogline.baselines.utility.sensing import health_share, kit, rounded, sway, wound_up, wound_up_traits
from fogline.envs.actions import POTION
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.tables.modes import TO_STAND


@dataclass(frozen=True, kw_only=True)
class Block(Casting):
    """Cast a block, on the agent or on an ally, against wind-ups that are about to land or a run of quick blows.

    Attributes:
        worth: The score, as a curve of the damage that the block is expected to meet.
        rain: The share of the last tick's damage that is expected again.
        whim: The share by which chance can raise or lower the expected damage.
    """

    weight: float = 2.2
    priority: int = 6
    worth: Curve = Ramp(2.07, 20.9)
    rain: float = 0.0727
    whim: float = 0.247

    def _rate(self, data: Aim, agent: Agent) -> float:
        casts, met, data.cast = agent.casts & agent.styles[at(agent.me.kit)].blocks, ZERO, 0
        if not casts or not _alarmed(agent):
            return ZERO
        while casts:
            cast, casts = lowest_bit(casts), casts & casts - 1
            skill, expected = own_skill(agent, cast), ZERO
            for turn in range(candidates(agent, skill) if skill.windup <= 1 else 0):
                number = struck(agent, cast, turn)
                if number != NOBODY and agent.roster[at(number)].block == 0:
                    rain = f32(agent.roster[at(number)].hurt) * f32(self.rain)
                    expected += rounded(f32(_blockable(agent, number)) + rain)
            if expected > met:
                met, data.cast = expected, cast
        return respond(self.worth, met * sway(agent, self.whim, 0))


@inline
def _alarmed(agent: Agent) -> bool:
    alarm = signed(agent.me.hurt)
    for slot in range(agent.known):
        alarm |= agent.enemies[slot].windup
    for slot in range(agent.present):
        alarm |= agent.allies[slot].hurt
    return alarm > 0


@inline
def _blockable(agent: Agent, number: int) -> int:
    """The damage about to land on a unit that a block would meet."""
    total, victim = 0, agent.roster[at(number)]
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        caster, skill = agent.roster[at(enemy.unit)], wound_up(agent, enemy)
        if not 0 < enemy.windup <= 2 or skill.pierce:
            continue
        if skill.area:  # It never comes from behind.
            meets = caster.aim_x >= 0 and covers(agent, skill, aim_of(agent, caster), cell_of(agent, victim))
        else:
            facing = at(victim.facing)
            from_front = DX[facing] * (victim.x - caster.x) + DY[facing] * (victim.y - caster.y) <= 0
            meets = caster.target == number and from_front
        total += (wound_up_traits(agent, enemy).threat + 4 * skill.stun) * meets
    return total


@dataclass(frozen=True, kw_only=True)
class Dodge(CompiledSystem):
    """Run out of the range or the line of fire of a wind-up, or out of the area where it will land.

    Attributes:
        worth: The score, as a curve of the damage that the best step would avoid.
        post: Within this many steps of ground that it is to win by standing there, the agent takes the blow instead. It
            still dodges while a hostile area is winding up.
        stance: How it weighs its steps: a [`Stance`][fogline.baselines.utility.footwork.Stance].
    """

    _WHEN = IN_A_FIGHT

    weight: float = 1.61
    priority: int = 5
    worth: Curve = Ramp(1.49, 10.2)
    post: int = 0
    stance: Stance = Stance(pursuit=0.231, caution=0.233, hurry=True)

    def _rate(self, data: Component, agent: Agent) -> float:
        if not agent.threat or not agent.moves or agent.me.block >= 2:
            return ZERO
        # A step back from there is time given to the enemy.
        at_post = agent.order.task > 0 and agent.way <= agent.order.radius + self.post
        if at_post and has_goal(agent, signed(TO_STAND)) and not agent.blasts:
            return ZERO
        least = standing = incoming(agent, signed(NOWHERE))
        for step in range(NOWHERE):
            if is_free(agent, step):
                least = min(least, incoming(agent, step))
        return respond(self.worth, (agent.threat - least) * (standing > least))

    def _perform(self, data: Component, agent: Agent) -> int:
        return footwork(agent, self.stance, agent.enemies[0])


@dataclass(frozen=True, kw_only=True)
class Heal(Casting):
    """Heal the unit in reach that needs it most, or with an area the crowd that does.

    A unit counts only if it lacks at least three quarters of the health that the skill gives.

    Attributes:
        need: The score, as a curve of the share of its health that the patient lacks. For an area the shares add up.
        whim: The share by which chance can raise or lower that.
    """

    weight: float = 0.608
    priority: int = 5
    need: Curve = Ramp(0.0284, 1.04)
    whim: float = 0.211

    def _rate(self, data: Aim, agent: Agent) -> float:
        casts, lost, data.cast = agent.casts & agent.styles[at(agent.me.kit)].heals, ZERO, 0
        while casts:
            cast, casts = lowest_bit(casts), casts & casts - 1
            shares = ZERO
            for turn in range(candidates(agent, own_skill(agent, cast))):
                number = struck(agent, cast, turn)
                if number != NOBODY:
                    unit = agent.roster[at(number)]
                    full = agent.kits[at(unit.kit)].health
                    if 4 * (full - unit.health) >= 3 * own_traits(agent, cast).cure:
                        shares += rounded(f32(full - unit.health) / f32(full))
            if shares > lost:
                lost, data.cast = shares, cast
        return respond(self.need, lost * sway(agent, self.whim, 0)) if lost else ZERO


@dataclass(frozen=True, kw_only=True)
class Drink(CompiledSystem):
    """Drink a potion: in a spare moment, or at once when near death.

    It scores the greater of `spare` and `urgency`, once the agent lacks a whole potion's health or half of its own.

    Attributes:
        spare: The score when it is not urgent.
        urgency: A curve of the share of its health that the agent has left.
    """

    weight: float = 1.25
    priority: int = 6
    spare: float = 0.534
    urgency: Curve = Ramp(0.896, 0.255)

    def _rate(self, data: Component, agent: Agent) -> float:
        full = kit(agent).health
        if agent.legal >> POTION & 1 and full - agent.me.health >= min(agent.game.potion, full // 2):
            return max(respond(self.urgency, health_share(agent)), f32(self.spare))
        return ZERO

    def _perform(self, data: Component, agent: Agent) -> int:
        return POTION


@dataclass(frozen=True, kw_only=True)
class Retreat(CompiledSystem):
    """Fall back toward a healthier ally. The score decays quickly, so that the agent doesn't run for ever.

    It scores only with an enemy in sight within 3 cells, while the nearest ally has more health and is within 6.

    Attributes:
        fear: The score, as a curve of the share of its health that the agent has left.
        stance: How it weighs its steps: a [`Stance`][fogline.baselines.utility.footwork.Stance].
    """

    _WHEN = IN_A_FIGHT

    weight: float = 0.636
    margin: float = 0.1
    decay: Curve | None = HalfLife(1.84)
    priority: int = 2
    fear: Curve = Ramp(1.49, 0.54)
    stance: Stance = Stance(pursuit=0.892, caution=0.845, company=0.189, dash=8.74)

    def _rate(self, data: Component, agent: Agent) -> float:
        covered = agent.allies[0].health > agent.me.health and agent.allies[0].distance <= 6
        return respond(self.fear, health_share(agent)) if covered and agent.in_sight <= 3 else ZERO

    def _perform(self, data: Component, agent: Agent) -> int:
        return footwork(agent, self.stance, agent.enemies[0])
