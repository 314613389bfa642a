"""The Actions that put a fight off until it can be fought together."""

from dataclasses import dataclass

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import ZERO, at, inline, signed
from fogline.baselines.common.components import Component
from fogline.baselines.common.roster import counts, member
from fogline.baselines.common.terrain import cell_at, cell_of, way
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, respond
from fogline.baselines.utility.footwork import Stance, footwork
from fogline.baselines.utility.routines import IN_A_FIGHT, CompiledSystem
from fogline.baselines.utility.sensing import nearest_enemy
from fogline.baselines.utility.steering import step_to, suspicion, turn_to
from fogline.envs.actions import RUN

PARTY_BITS = 63


@dataclass(frozen=True, kw_only=True)
class StandOff(CompiledSystem):
    """Keep out of the reach of enemies that were lately near, and fall back on the nearest ally.

    It scores only if the agent knows of an ally, and of an enemy within `radius`.

    Attributes:
        fear: The score, as a curve of the share of the health around the agent that is on its side.
        memory: For how many ticks an enemy out of sight counts.
        radius: Within how many cells an enemy counts.
        backing: Within how many cells an ally counts. If the nearest is farther, the agent runs to it.
        caught: With an enemy in sight within this many cells it is too late, and the score is 0.
        stance: How it weighs its steps: a [`Stance`][fogline.baselines.utility.footwork.Stance].
    """

    _WHEN = IN_A_FIGHT

    weight: float = 0.707
    margin: float = 0.05
    decay: Curve | None = HalfLife(76.9)
    priority: int = 3
    fear: Curve = Ramp(0.0791, 0.173)
    memory: int = 5
    radius: int = 5
    backing: int = 6
    caught: int = 13
    stance: Stance = Stance(caution=1.21, company=0.875, dash=3.52)

    def _rate(self, data: Component, agent: Agent) -> float:
        ours, theirs = signed(agent.me.health), 0
        for slot in range(agent.known):
            enemy = agent.enemies[slot]
            theirs += enemy.health * (enemy.age <= self.memory and enemy.distance <= self.radius)
        if not theirs or not agent.present or agent.in_sight <= self.caught:
            return ZERO
        for slot in range(agent.present):
            ours += agent.allies[slot].health * (agent.allies[slot].distance <= self.backing)
        return respond(self.fear, ours / (ours + theirs))

    def _perform(self, data: Component, agent: Agent) -> int:
        if agent.allies[0].distance > self.backing and nearest_enemy(agent, 0) > 2:
            return step_to(agent, cell_at(agent, agent.allies[0]), signed(RUN))
        return footwork(agent, self.stance, agent.enemies[0])


@dataclass(frozen=True, kw_only=True)
class FormUp(CompiledSystem):
    """Wait for the rest of the party, so that all come through a door or upon the enemy at once.

    A **party** is the members of the `goap` squads that share a target, so in `utility` this Action never runs. It
    scores 1 while too few of the party are level with the agent, unless one of them is being hurt or the agent stands
    in a doorway.

    Attributes:
        slack: A member that is at most this many steps behind counts as level.
        hopeless: A member that is more than this many steps behind is not waited for.
        quorum: The share of the party that must be level, the agent included.
        nearest: It waits no nearer to the objective than this many steps.
        farthest: It waits no farther from the objective than this many steps.
        caught: With an enemy in sight within this many cells it is too late, and the score is 0.
    """

    weight: float = 0.8
    decay: Curve | None = HalfLife(14.5)
    priority: int = 3
    slack: float = 3.17
    hopeless: float = 19.5
    quorum: float = 0.502
    nearest: float = 6.51
    farthest: float = 9.67
    caught: int = 2

    def _rate(self, data: Component, agent: Agent) -> float:
        waits = agent.order.party != 0 and self.nearest <= agent.way <= self.farthest and agent.in_sight > self.caught
        return waits and not agent.doorway[at(agent.origin + agent.cell)] and _ahead(self, agent)

    def _perform(self, data: Component, agent: Agent) -> int:
        return turn_to(agent, suspicion(agent))


@inline
def _ahead(settings: FormUp, agent: Agent) -> bool:
    abreast = coming = 0
    for slot in range(min(agent.team_size, PARTY_BITS)):
        ally = member(agent, slot)
        if agent.order.party >> slot & 1 and counts(agent, ally, 2):
            if ally.hurt:  # The fight has begun.
                return False
            lag = way(agent, cell_of(agent, ally), agent.order.cell) - agent.way
            abreast, coming = abreast + (lag <= settings.slack), coming + (lag <= settings.hopeless)
    return abreast < settings.quorum * coming
