"""What makes each trick: what it tells a unit, for the fighter and the mover to carry out."""

from typing import NamedTuple

from fogline.baselines.common.agent import NO_CELL, Agent
from fogline.baselines.common.compiled import at, inline, signed
from fogline.baselines.common.terrain import offset, way
from fogline.baselines.gauntlet.view import Settings, Tables, dealt, is_past, objective, tracks
from fogline.envs.knowledge.records import Roster
from fogline.envs.tables.modes import CONTROL, MODDED

CAMPER, SENTRY, LATECOMER, KITER, RUNNER, AMBUSHER = range(6)
_LEASH = 10  # how far an ambusher goes to join a fight
_NEVER = 100  # ticks of silence, more than any pursuit
_BRAWL = 3  # ticks for which a fight goes on after a unit's last cooldown


class Orders(NamedTuple):
    goal: int  # the cell to go to and stand on
    leash: int  # Leave it for an enemy who is at most this far away.
    spacing: int  # Unless it attacks, back away from an enemy who is nearer than this.
    fires: bool
    sneaks: bool
    watches: int  # The cell to face while there is nothing to see. With NO_CELL, turn on the spot.


@inline
def _orders(
    goal: int, leash: int = 0, spacing: int = 0, fires: bool = True, sneaks: bool = False, watches: int = NO_CELL
) -> Orders:
    """Always of the same types, as compiled code needs."""
    return Orders(signed(goal), signed(leash), signed(spacing), bool(fires), bool(sneaks), signed(watches))


@inline
def orders_of(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    if trick.kind == CAMPER:
        return _orders(tables.places.road[agent.now.map, trick.depth, agent.slot], trick.leash)
    if trick.kind == SENTRY:
        return _sentry(agent, tables, trick)
    if trick.kind == LATECOMER:
        return _latecomer(agent, tables, trick)
    if trick.kind == KITER:
        return _kiter(agent, tables, trick)
    if trick.kind == RUNNER:
        return _runner(agent, tables, trick)
    return _ambusher(agent, tables, trick)


@inline
def _sentry(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    turn, posts = agent.slot + trick.first, min(trick.posts, tables.places.posts.shape[1])
    cell = signed(tables.places.posts[agent.now.map, turn % posts, trick.nook, agent.slot // posts])
    if agent.game.mode == MODDED:  # Its goals need not lie on the map's objectives.
        cell = dealt(agent, turn, trick.posts, cell)
    return _orders(cell, trick.leash)


@inline
def _latecomer(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    places = tables.places
    if is_past(agent, trick.wait):
        return _orders(objective(agent, places), trick.leash, sneaks=trick.sneaks > 0 and not tracks(agent))
    if trick.hideout:
        return _orders(places.flanks[agent.now.map, trick.hideout - 1], trick.leash)
    return _orders(places.home[agent.now.map, agent.slot], trick.leash)


@inline
def _kiter(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    enemy, spacing = agent.enemies[0], min(trick.spacing, tables.armoury.reach[at(agent.me.kit)])
    close = enemy.clear > 0 and enemy.distance < spacing
    fires = not close or agent.tick & 3 >= trick.retreats
    return _orders(objective(agent, tables.places), trick.leash, spacing, fires, close and trick.backpedals > 0)


@inline
def _runner(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    if trick.flank and agent.tick < trick.detour:
        goal = signed(tables.places.flanks[agent.now.map, trick.flank - 1])
    else:
        goal = objective(agent, tables.places)
    return _orders(goal, fires=agent.enemies[0].distance <= trick.temper or way(agent, agent.cell, goal) <= 1)


@inline
def _ambusher(agent: Agent, tables: Tables, trick: Settings) -> Orders:
    places, board, enemy = tables.places, agent.now.map, agent.enemies[0]
    lurks = not is_past(agent, trick.patience) and agent.slot >= min(trick.bait, agent.team_size - 1)
    if agent.game.mode == CONTROL:
        # Units are dealt out to the points, and hide by theirs while the team owns it. The rest stay on it.
        haunts = min(trick.posts, places.lairs.shape[1])
        haunt, rank = (agent.slot + 1) % haunts, agent.slot // haunts
        goal = trail = signed(places.posts[board, haunt, 0, rank])
        lurks = roams = lurks and _owns(agent, tables, places.lookouts[board, haunt, 0])
    else:
        haunt, rank, goal, roams = 0, agent.slot, objective(agent, places), True
        trail = signed(places.trails[board, agent.cell, agent.me.heard_direction & 7])
    brawling = _brawling(agent)
    leash = (_LEASH if brawling else signed(trick.leash)) * roams
    if not lurks:
        return _orders(goal, leash)

    silence = agent.tick - agent.me.heard if agent.me.heard > 0 else _NEVER
    follows = trick.delay <= silence < trick.pursuit
    goal = trail if follows else signed(places.lairs[board, haunt, trick.shyness, trick.depth, rank])
    watches = trail if follows else signed(places.lookouts[board, haunt, trick.depth])
    sprung = brawling or (enemy.clear > 0 and (enemy.distance <= trick.trigger or _spotted(agent, tables)))
    stalks = follows or (tracks(agent) and enemy.distance <= leash)
    return _orders(goal, leash, fires=sprung, sneaks=stalks and not sprung and trick.creeps > 0, watches=watches)


@inline
def _owns(agent: Agent, tables: Tables, cell: int) -> bool:
    """Whether the team owns the point on a cell."""
    for point in range(tables.num_points):
        if agent.board.objective_cell[point] == cell and agent.now.owner[point] == agent.team:
            return True
    return False


@inline
def _spotted(agent: Agent, tables: Tables) -> bool:
    """Whether the unit is in the nearest enemy's field of view."""
    enemy = agent.enemies[0]
    return signed(tables.cone[offset(agent, -enemy.dx, -enemy.dy)]) >> agent.roster[enemy.unit].facing & 1 > 0


@inline
def _brawling(agent: Agent) -> bool:
    """Whether the unit fights, or an ally who is near."""
    for slot in range(agent.present):
        if agent.allies[slot].distance <= _LEASH and _fights(agent, agent.roster[agent.allies[slot].unit]):
            return True
    return _fights(agent, agent.me)


@inline
def _fights(agent: Agent, unit: Roster) -> bool:
    """Whether it was hurt just now or has used a skill lately."""
    for slot in range(agent.game.skill_slots):
        if unit.ready[slot] > max(agent.tick - _BRAWL, 0):
            return True
    return unit.hurt > 0
