"""The Actions that keep a team together and alert."""

from dataclasses import dataclass

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import ZERO, at, f32, inline, signed
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.roster import living, living_foes
from fogline.baselines.common.terrain import cell_at, cell_near, way
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, respond
from fogline.baselines.utility.routines import ALWAYS, CompiledSystem
from fogline.baselines.utility.sensing import heard
from fogline.baselines.utility.steering import step_to, turn_to
from fogline.envs.actions import RUN
from fogline.envs.support.geometry import DX, DY


@dataclass(frozen=True, kw_only=True)
class Regroup(CompiledSystem):
    """Run to the nearest ally.

    Attributes:
        loneliness: The score, as a curve of the distance in cells to that ally.
    """

    weight: float = 0.402
    margin: float = 0.12
    loneliness: Curve = Ramp(1.81, 10.6)

    def _rate(self, data: Component, agent: Agent) -> float:
        return respond(self.loneliness, agent.allies[0].distance) if agent.team_size > 1 else ZERO

    def _perform(self, data: Component, agent: Agent) -> int:
        return step_to(agent, cell_at(agent, agent.allies[0]), signed(RUN))


class Lead(Component):
    cell = column()  # where something happened: an ally was hurt, or a noise may have come from
    left = column()  # ticks for which it is still worth going there


@dataclass(frozen=True, kw_only=True)
class AssistAlly(CompiledSystem):
    """Run to where an ally was hurt, until it is 2 steps away.

    Under private sight nobody feels an ally's wounds, so this Action never runs.

    Attributes:
        memory: For how many ticks after the blow it is worth going there.
        nearness: The score, as a curve of the steps to that place.
    """

    component = Lead
    _WHEN = ALWAYS

    weight: float = 0.436
    margin: float = 0.05
    memory: int = 5
    nearness: Curve = Ramp(18, 8)

    def _rate(self, data: Lead, agent: Agent) -> float:
        data.left -= data.left > 0
        for slot in range(agent.present):
            if agent.allies[slot].hurt:
                data.cell, data.left = cell_at(agent, agent.allies[slot]), signed(self.memory)
                break
        steps = way(agent, agent.cell, data.cell) if data.left else 0
        return respond(self.nearness, steps) if steps > 2 else ZERO

    def _perform(self, data: Lead, agent: Agent) -> int:
        return step_to(agent, signed(data.cell), signed(RUN))


@dataclass(frozen=True, kw_only=True)
class InvestigateNoise(CompiledSystem):
    """Go a few cells toward a noise, while no enemy is in sight within 5 cells. An agent that is hurt turns first.

    Attributes:
        memory: For how many ticks a noise is worth a look.
        boldness: The score, as a curve of the team's living units divided by the living enemies.
        alarm: The least score of an agent that is hurt in the tick in which it hears the noise.
    """

    component = Lead
    _WHEN = ALWAYS

    weight: float = 0.418
    margin: float = 0.02
    decay: Curve | None = HalfLife(16)
    priority: int = 1
    memory: int = 8
    boldness: Curve = Ramp(0.857, 2.15)
    alarm: float = 0.715

    def _rate(self, data: Lead, agent: Agent) -> float:
        data.left -= data.left > 0
        fresh = heard(agent, 1) and agent.in_sight > 5
        if fresh:
            data.cell, data.left = _guess(agent), signed(self.memory)
        if not data.left:
            return ZERO
        data.left *= data.cell != agent.cell and agent.in_sight > 5
        bold = respond(self.boldness, living(agent, agent.team) / max(living_foes(agent), 1))
        return max(bold * f32(data.left > 0), f32(fresh and agent.me.hurt > 0) * f32(self.alarm))

    def _perform(self, data: Lead, agent: Agent) -> int:
        turn = turn_to(agent, agent.me.heard_direction * (agent.noise > 0))
        return turn if turn and agent.me.hurt else step_to(agent, signed(data.cell), signed(RUN))


@inline
def _guess(agent: Agent) -> int:
    """A noise tells only a direction: take the farthest of a few cells that way that is not far round."""
    direction = at(agent.me.heard_direction)
    for paces in range(5, 2, -1):
        cell = cell_near(agent, DX[direction] * paces, DY[direction] * paces)
        if way(agent, agent.cell, cell) <= 12:
            return cell
    return agent.cell
