"""The Actions that take an agent to its objective and see it through."""

from dataclasses import dataclass

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, signed
from fogline.baselines.common.components import Component
from fogline.baselines.common.goals import at_work
from fogline.baselines.common.roster import freshest, lead, living_foes
from fogline.baselines.common.terrain import ground, zone_ahead
from fogline.baselines.utility.curves import quest, wait
from fogline.baselines.utility.detours import Route, travel
from fogline.baselines.utility.routines import CompiledSystem
from fogline.baselines.utility.sensing import heard, nearest_enemy
from fogline.baselines.utility.steering import make_room, step_to, suspicion, turn_to
from fogline.envs.actions import INTERACT, RUN, SNEAK
from fogline.envs.tables.modes import LANDMARK


@dataclass(frozen=True, kw_only=True)
class Wait(CompiledSystem):
    """Stand and keep watch. It is the fall-back when no other Action scores.

    It scores 1 near an objective that has no task, and else 0.001. The agent looks toward the likeliest danger, and
    makes room for its allies.
    """

    weight: float = 0.2
    priority: int = -1

    def _rate(self, data: Component, agent: Agent) -> float:
        return wait(not agent.order.task, agent.near)

    def _perform(self, data: Component, agent: Agent) -> int:
        return make_room(agent, turn_to(agent, suspicion(agent)))


@dataclass(frozen=True, kw_only=True)
class _Quest(CompiledSystem):
    """The urge to reach the objective climbs sharply near the end; without its `floor`, nobody would set out."""

    weight: float = 0.65
    floor: float = 0.35


@inline
def urge(agent: Agent, floor: float) -> float:
    return f32(floor) * f32(not agent.near) + (ONE - f32(floor)) * quest(agent.progress, agent.near)


@dataclass(frozen=True, kw_only=True)
class GotoObjective(_Quest):
    """Run to the objective, with a detour if allies keep holding the agent up.

    It scores `floor + (1 - floor) * progress ** 4`, where `progress` is the share of the way that is covered. So the
    score climbs sharply toward the end. It is 0 once the agent is near, and while a closed door is next.

    Attributes:
        floor: The score at the start of the way.
    """

    component = Route

    margin: float = 0.05
    floor: float = 0.363

    def _rate(self, data: Route, agent: Agent) -> float:
        return ZERO if agent.at_door else urge(agent, self.floor)

    def _leave(self, data: Route, agent: Agent) -> int:
        data.left = 0
        return 0

    def _perform(self, data: Route, agent: Agent) -> int:
        return travel(agent, data, signed(RUN))


@dataclass(frozen=True, kw_only=True)
class GotoObjectiveCareful(GotoObjective):
    """Sneak to the objective where an unseen enemy is suspected, and between steps look toward the likeliest danger.

    It scores as `GotoObjective` does, but only while the agent suspects an enemy. `noise`, `memory` and `silence` each
    give a reason to.

    Attributes:
        floor: The score at the start of the way.
        noise: It suspects an enemy for this many ticks after a noise.
        memory: It suspects an enemy that was seen within this many ticks, and within `radius`.
        radius: Within how many cells such an enemy counts, and an ally counts as company.
        outnumbered: It sneaks only if at least this many enemies live for each unit of its company, itself included.
        hidden: With an enemy in sight within this many cells it is too late to hide, and the score is 0.
        silence: When no enemy has been seen for this many ticks, it suspects an ambush.
        lead: Sneaking halves the pace. So in a game with goals or respawn, it sneaks only with this lead in the score.
    """

    weight: float = 0.905
    priority: int = 1
    floor: float = 0.569
    noise: int = 3
    memory: int = 0
    radius: int = 9
    outnumbered: float = 0.2
    hidden: int = 9
    silence: float = 1.06
    lead: int = 1

    def _rate(self, data: Route, agent: Agent) -> float:
        if agent.at_door or agent.in_sight <= self.hidden:
            return ZERO
        suspects = heard(agent, self.noise) or nearest_enemy(agent, self.memory) <= self.radius
        if not suspects and (agent.tick < self.silence or _unseen_for(agent) < self.silence):
            return ZERO
        party = 1
        for slot in range(agent.present):
            party += agent.allies[slot].distance <= self.radius
        affords = (agent.goal_kinds <= 1 << LANDMARK and not agent.game.respawn) or lead(agent) >= self.lead
        exposed = f32(party) * f32(self.outnumbered) <= living_foes(agent)
        return urge(agent, self.floor) if exposed and affords else ZERO

    def _perform(self, data: Route, agent: Agent) -> int:
        step = travel(agent, data, signed(SNEAK))
        return turn_to(agent, suspicion(agent)) if agent.me.lag else step


@inline
def _unseen_for(agent: Agent) -> int:
    return agent.tick - agent.roster[at(freshest(agent))].seen


@dataclass(frozen=True, kw_only=True)
class OpenDoor(_Quest):
    """Open the closed door that is next on the way to the objective. There it scores as `GotoObjective` would.

    Attributes:
        floor: The score at the start of the way.
    """

    def _rate(self, data: Component, agent: Agent) -> float:
        return urge(agent, self.floor) if agent.at_door else ZERO

    def _perform(self, data: Component, agent: Agent) -> int:
        return INTERACT * agent.at_door


@dataclass(frozen=True, kw_only=True)
class CompleteObjective(CompiledSystem):
    """Work at the objective, or hold the ground until it counts. It scores 1 near an objective that has a task."""

    weight: float = 0.55
    margin: float = 0.03
    priority: int = 2

    def _rate(self, data: Component, agent: Agent) -> float:
        return agent.near and agent.order.task > 0

    def _perform(self, data: Component, agent: Agent) -> int:
        return make_room(agent, INTERACT if at_work(agent) else turn_to(agent, suspicion(agent)))


@dataclass(frozen=True, kw_only=True)
class EscapeZone(CompiledSystem):
    """Run for the centre. It scores 1 if the agent's cell will be outside the closing zone in 3 ticks."""

    weight: float = 0.811
    priority: int = 4

    def _rate(self, data: Component, agent: Agent) -> float:
        return agent.game.zone_damage > 0 and zone_ahead(agent, 3) < ground(agent, agent.cell).ring

    def _perform(self, data: Component, agent: Agent) -> int:
        return step_to(agent, signed(agent.board.centre), signed(RUN))
