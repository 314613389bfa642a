"""How squads share out the control points."""

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import f32, inline, shared, signed
from fogline.baselines.common.roster import member
from fogline.baselines.common.terrain import cell_of, way
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.reports import Campaign, Report, enemies_near, serves
from fogline.envs.support.columns import Rows


@shared
def post(agent: Agent, doctrine: Doctrine, campaign: Campaign, squads: Rows[Report]) -> None:
    """They choose in turn, each knowing where the others have gone."""
    for number in range(len(squads)):
        squad, best = squads[number], -(1 << 40)
        for point in range(agent.board.objectives):
            cell, sent = signed(agent.board.objective_cell[point]), 0
            for earlier in range(number):
                sent += (squads[earlier].end - squads[earlier].first) * (squads[earlier].point == point)
            foes = enemies_near(agent, doctrine, cell, doctrine.vicinity)
            merit = _worth(agent, doctrine, point, foes) - _mean_way(agent, doctrine, squad, cell)
            merit += f32(point == campaign.point[number]) * f32(doctrine.loyalty)
            merit -= f32(max(foes - sent - (squad.end - squad.first), 0)) * f32(doctrine.resistance)
            merit -= f32(max(sent - foes, 0)) * f32(doctrine.crowding)
            if signed(merit * 16) > best:
                best, squad.point = signed(merit * 16), point
        campaign.point[number] = squad.point


@inline
def _worth(agent: Agent, doctrine: Doctrine, point: int, foes: int) -> float:
    owner, from_home = agent.now.owner[point], way(agent, agent.frame.home, agent.board.objective_cell[point])
    ours = owner == agent.team
    worth = f32(not ours) * f32(doctrine.prize) + f32(not ours and owner >= 0) * f32(doctrine.theirs)
    return worth + (f32(ours * min(foes, 2)) * f32(doctrine.guard) - f32(from_home) * f32(doctrine.central))


@inline
def _mean_way(agent: Agent, doctrine: Doctrine, squad: Report, cell: int) -> float:
    """The dead will set out from home. Under private sight a squad is where its known members are, if it has any."""
    total = count = 0
    for slot in range(squad.first, squad.end):
        unit, known = member(agent, slot), serves(agent, doctrine, slot)
        if known or not agent.game.private or not squad.strength:
            total += way(agent, cell_of(agent, unit) if known else agent.frame.home, cell) + unit.respawn
            count += 1
    return f32(total) / f32(count)
