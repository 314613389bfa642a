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
    """Outmatched by the enemies ahead, keep out of their reach and fall back on the allies."""

    _WHEN = IN_A_FIGHT

    weight: float = 0.707
    margin: float = 0.05
    decay: Curve | None = HalfLife(76.9)
    priority: int = 3
    fear: Curve = Ramp(0.0791, 0.173)  # of the share of the health around that is on its side
    memory: int = 5  # ticks for which an enemy out of sight counts
    radius: int = 5  # within this many cells
    backing: int = 6  # and an ally, within this many
    caught: int = 13  # With an enemy this near, it is too late.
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
    """Ahead of its squad, wait for it, so that all come through a door or upon the enemy at once."""

    weight: float = 0.8
    decay: Curve | None = HalfLife(14.5)
    priority: int = 3
    slack: float = 3.17  # steps by which a member may lag
    hopeless: float = 19.5  # and beyond which it is not waited for
    quorum: float = 0.502  # the share of the squad that must be up with it
    nearest: float = 6.51  # It waits no nearer to the objective than this many steps,
    farthest: float = 9.67  # and no farther.
    caught: int = 2  # With an enemy this near, it is too late.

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
