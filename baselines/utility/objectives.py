"""The objective that each agent takes for itself when no squad gives it one."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import NO_CELL, Agent, draw, next_world
from fogline.baselines.common.compiled import at, boxed, inline, shared, signed
from fogline.baselines.common.minds import Stamped, outdated
from fogline.baselines.common.roster import counts, freshest, member, rivals
from fogline.baselines.common.terrain import cell_of, ground, walk, way, zone_ahead
from fogline.envs.knowledge.records import NEVER
from fogline.envs.support.columns import Array, Column, T
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import CONTROL, RAID

_TRAIL = 12  # ticks for which an enemy's last known place is worth a visit
_LEG = 40  # the most ticks spent on reaching one place of a search
_SHORTEST_LEG = 3  # Without it, a team with a unit at every place of its round would only dither.
_OWNED = 100  # steps added to the way to a point that the team has already


class Search(Stamped[T]):
    """The team's sweep of the map."""

    legs = Column()  # how many places it has been to
    since = Column()  # the tick at which it sets out for the next
    cold = Column()  # sightings up to this tick have been followed up in vain


@inline
def resumed(search: Search, agent: Agent) -> bool:
    """Whether the search is of this game. If not, it begins anew."""
    if not outdated(search, agent):
        return True
    search.legs, search.since, search.cold = 0, 0, NEVER
    return False


@inline
def leg(search: Search, agent: Agent) -> int:
    """The number of the place that it is heading for."""
    return search.legs - (search.since > agent.tick)


def own_orders(fields: Any, searches: Array, orders: Array) -> None:
    """Control: the nearest point still to win. Raid: the site, then home. Elimination: find the enemy."""
    agent = boxed(fields)
    while next_world(agent):
        game, search = agent.game, searches[agent.world, agent.body]
        resumed(search, agent)
        cell, radius, task = NO_CELL, game.radius, True
        if game.mode == RAID:
            cell = raid_goal(agent)
        elif game.mode != CONTROL:
            cell, radius, task = quarry(agent, search, next_place(agent, search)), 1, False
            if game.zone_damage and rivals(agent) > 1:  # Teams rank by how long they stand: let the others fight.
                cell = lair(agent)
        for column in range(len(agent.sessions)):
            if game.mode == CONTROL:
                point = _nearest_point(agent, cell_of(agent, member(agent, agent.sessions[column])))
                cell, task = signed(agent.board.objective_cell[point]), agent.now.owner[point] != agent.team
            order = orders[agent.row, column]
            order.cell, order.radius, order.task = cell, radius, task


@inline
def _nearest_point(agent: Agent, cell: int) -> int:
    nearest, least = 0, 2 * NO_PATH
    for point in range(agent.board.objectives):
        steps = way(agent, cell, agent.board.objective_cell[point]) + _OWNED * (agent.now.owner[point] == agent.team)
        if steps < least:
            nearest, least = point, steps
    return nearest


@shared
def lair(agent: Agent) -> int:
    """A place to lie low: at home, or just inside the coming zone on the way from there to the centre."""
    cell, centre, ring = signed(agent.frame.home), signed(agent.board.centre), max(zone_ahead(agent, 6) - 1, 0)
    for _ in range(way(agent, cell, centre) + 1):
        if not agent.game.zone_damage or ground(agent, cell).ring <= ring:
            return cell
        cell = walk(agent, cell, centre)
    return centre


@inline
def raid_goal(agent: Agent) -> int:
    """The site while there is work to do, and then home."""
    done = agent.now.work >= agent.game.work
    return signed(agent.frame.home if done else agent.board.objective_cell[agent.now.site])


@shared
def next_place(agent: Agent, search: Search) -> int:
    """The centre, the enemy's home, and then one cell after another at random."""
    number, centre = leg(search, agent), signed(agent.board.centre)
    anywhere = signed(draw(np.uint64(agent.now.key), np.uint64(number)) % np.uint64(agent.num_cells))
    place = anywhere if number > 1 else signed(agent.frame.rival_home) if number else centre
    return place if way(agent, centre, place) < NO_PATH else centre


@shared
def quarry(agent: Agent, search: Search, place: int) -> int:
    """Where to look for the enemy: at the freshest trail, or else at the `place` of the search's leg."""
    # The search moves on with the next tick, so that all sessions are told the same, however they are asked.
    if agent.tick - search.since > (_SHORTEST_LEG if _steps_from_team(agent, place) <= 2 else _LEG):
        search.legs, search.since = search.legs + 1, agent.tick + 1
    enemy = agent.roster[at(freshest(agent))]
    if enemy.seen < agent.tick and _steps_from_team(agent, cell_of(agent, enemy)) <= 1:
        search.cold = enemy.seen
    if enemy.seen > search.cold and agent.tick - enemy.seen <= _TRAIL:
        place = cell_of(agent, enemy)
    doomed = agent.game.zone_damage and ground(agent, place).ring >= zone_ahead(agent, 10)
    return signed(agent.board.centre) if doomed else place


@shared
def _steps_from_team(agent: Agent, cell: int) -> int:
    least = NO_PATH
    for slot in range(agent.team_size):
        if counts(agent, member(agent, slot), 0):
            least = min(least, way(agent, cell_of(agent, member(agent, slot)), cell))
    return least
