"""The objective that each agent takes for itself when no squad gives it one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.baselines.common.agent import ESCORT, NO_CELL, Agent, draw, next_world
from fogline.baselines.common.compiled import at, boxed, inline, shared, signed
from fogline.baselines.common.goals import NO_GOAL, delivery, is_open, list_posts
from fogline.baselines.common.minds import Stamped, outdated
from fogline.baselines.common.roster import counts, enemies_near, freshest, member, rivals
from fogline.baselines.common.terrain import cell_of, ground, walk, way, zone_ahead
from fogline.envs.knowledge.records import NEVER
from fogline.envs.support.columns import Array, Column, T
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import MODDED

_TRAIL = 12  # ticks for which an enemy's last known place is worth a visit
_LEG = 40  # the most ticks spent on reaching one place of a search
_SHORTEST_LEG = 3  # Without it, a team with a unit at every place of its round would only dither.
_EXTRA, _NEEDED = range(2)  # rows of the agent's `sums`


@dataclass(frozen=True, kw_only=True)
class Ambition:
    """How an agent of `utility` picks among several goals, such as control points. `goap` doesn't use it.

    The agent takes the goal of the least cost. A goal's cost is the steps to it, plus the steps that these settings
    add.

    Attributes:
        owned: The steps added for a goal that the team owns, with no enemy near it.
        contested: The steps added for a goal that the team owns, with an enemy near it.
        remote: The steps added for each step between the goal and the team's home.
        crowding: The steps added for each agent beyond those that the goal needs. It counts this agent, and the allies
            that are nearer to the goal.
        garrison: How many agents a goal needs that the team owns.
        claimants: How many agents a goal needs that nobody owns.
        attackers: How many agents a goal needs that an enemy owns.
        per_enemy: How many more agents a goal needs for each enemy near it.
        vicinity: Within how many cells of a goal an enemy is near it.
        memory: For how many ticks an enemy out of sight still counts.
        restless: Multiplies `crowding` at a mod's goal that the team owns, since holding one need not score.
    """

    owned: float = 4.96
    contested: float = 1.4
    remote: float = 0.242
    crowding: float = 7.43
    garrison: float = 0.513
    claimants: float = 1.1
    attackers: float = 0.121
    per_enemy: float = 0.102
    vicinity: float = 6.46
    memory: float = 5.74
    restless: float = 6


class Search(Stamped[T]):
    """The team's sweep of the map."""

    legs = Column()  # how many places it has been to
    since = Column()  # the tick at which it sets out for the next
    cold = Column()  # sightings up to this tick have been followed up in vain
    tip = Column()  # the latest goal that was said to be the one that counts, or NO_GOAL


@inline
def resumed(search: Search, agent: Agent) -> bool:
    """Whether the search is of this game. If not, it begins anew."""
    if not outdated(search, agent):
        return True
    search.legs, search.since, search.cold, search.tip = 0, 0, NEVER, NO_GOAL
    return False


@inline
def heeded(search: Search, tip: int) -> int:
    """The tip that holds, given this tick's."""
    if tip != NO_GOAL:
        search.tip = tip
    return signed(search.tip)


@inline
def leg(search: Search, agent: Agent) -> int:
    """The number of the place that it is heading for."""
    return search.legs - (search.since > agent.tick)


def own_orders(fields: Any, ambitions: Array, tips: Array, searches: Array, orders: Array) -> None:
    """A carrier delivers, and the others each pick a post, by Ambition. With none, they find the enemy."""
    agent = boxed(fields)
    while next_world(agent):
        search = searches[agent.world, agent.body]
        resumed(search, agent)
        list_posts(agent, heeded(search, tips[agent.row]))
        hunt = NO_CELL if agent.open_posts else _hunt(agent, search)
        several = agent.open_posts & agent.open_posts - 1 != 0
        for point in range(agent.last_post + 1 if several else 0):
            if is_open(agent, point):
                _weigh(agent, ambitions[0], point)
        for column in range(len(agent.sessions)):
            order, slot = orders[agent.row, column], agent.sessions[column]
            unit = member(agent, slot)
            goal = delivery(agent, cell_of(agent, unit)) if unit.carrying else NO_GOAL
            if goal != NO_GOAL:
                order.cell, order.radius, order.task = agent.now.goal_cell[goal], agent.now.goal_radius[goal], True
                order.weighting = 1
            elif agent.open_posts:
                post = agent.posts[_best_point(agent, ambitions[0], slot) if several else agent.last_post]
                order.cell, order.radius, order.task = post.cell, post.radius, post.owner != agent.team
            else:
                order.cell, order.radius, order.task = hunt, 1, False


@inline
def _hunt(agent: Agent, search: Search) -> int:
    cell = quarry(agent, search, next_place(agent, search))
    # Without respawn, teams rank by how long they stand: let the others fight.
    return lair(agent) if agent.game.zone_damage and not agent.game.respawn and rivals(agent) > 1 else cell


@inline
def _weigh(agent: Agent, ambition: Ambition, point: int) -> None:
    cell, owner = signed(agent.posts[point].cell), agent.posts[point].owner
    near, ours = enemies_near(agent, cell, ambition.vicinity, ambition.memory), owner == agent.team
    held = (ambition.contested if near else ambition.owned) * ours
    needed = ambition.garrison if ours else ambition.attackers if owner >= 0 else ambition.claimants
    agent.sums[_EXTRA, point] = held + ambition.remote * way(agent, agent.frame.home, cell)
    agent.sums[_NEEDED, point] = needed + ambition.per_enemy * near


@inline
def _best_point(agent: Agent, ambition: Ambition, slot: int) -> int:
    best, least = 0, np.inf
    for point in range(agent.last_post + 1):
        if not is_open(agent, point):
            continue
        cell, nearer = signed(agent.posts[point].cell), 0
        steps = way(agent, cell_of(agent, member(agent, slot)), cell)
        for other in range(agent.team_size if ambition.crowding else 0):
            theirs = way(agent, cell_of(agent, member(agent, other)), cell)
            nearer += counts(agent, member(agent, other), 4) and theirs - (other < slot) < steps
        kept = agent.game.mode == MODDED and agent.posts[point].owner == agent.team and point != ESCORT
        crowding = ambition.crowding * (ambition.restless if kept else 1)
        cost = steps + agent.sums[_EXTRA, point] + crowding * max(nearer + 1 - agent.sums[_NEEDED, point], 0)
        if cost < least:
            best, least = point, cost
    return best


@shared
def lair(agent: Agent) -> int:
    """A place to lie low: at home, or just inside the coming zone on the way from there to the centre."""
    cell, centre, ring = signed(agent.frame.home), signed(agent.board.centre), max(zone_ahead(agent, 6) - 1, 0)
    for _ in range(way(agent, cell, centre) + 1):
        if not agent.game.zone_damage or ground(agent, cell).ring <= ring:
            return cell
        cell = walk(agent, cell, centre)
    return centre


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
