"""The one way in which all tricks move: to their goal, after an enemy or away from one, and ahead of the zone."""

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.compiled import at, inline, signed
from fogline.baselines.common.goals import NO_GOAL
from fogline.baselines.common.terrain import (
    bearing,
    cell_at,
    door_ahead,
    ground,
    heading,
    step_round,
    way,
    zone_ahead,
)
from fogline.baselines.gauntlet.orders import Orders
from fogline.baselines.gauntlet.view import Style, Tables, delivery_of, objective, sees, tracks
from fogline.envs.actions import FACE, IDLE, INTERACT, RUN, SNEAK
from fogline.envs.support.geometry import NOWHERE
from fogline.envs.tables.modes import TO_WORK


@inline
def move(agent: Agent, tables: Tables, style: Style, orders: Orders) -> int:
    """A step, a door, work or a turn. It may be one that the unit can't take now."""
    enemy, goal = agent.enemies[0], orders.goal
    if tracks(agent) and enemy.distance <= orders.leash:
        in_range = enemy.clear > 0 and enemy.distance <= tables.armoury.reach[at(agent.me.kit)]
        goal = agent.cell if in_range else cell_at(agent, enemy)
    backs_off = enemy.clear > 0 and enemy.distance < orders.spacing
    if delivery_of(agent) != NO_GOAL:
        goal, backs_off = objective(agent, tables.places), False
    if agent.game.zone_damage:
        zone = zone_ahead(agent, style.lead)
        if ground(agent, goal).ring > zone:
            goal = signed(tables.places.centre[agent.now.map, agent.slot])
        backs_off = backs_off and ground(agent, agent.cell).ring < zone

    toward, dice = bearing(agent, enemy.dx, enemy.dy), agent.dice >> 16
    action = signed(tables.swerves[dice & 1, toward + 4 & 7, agent.moves]) if backs_off else _step(agent, goal, dice)
    if action != IDLE:
        return action + (SNEAK - RUN) * (orders.sneaks and RUN <= action < SNEAK)
    if _at_work(agent):
        return INTERACT
    return FACE + (toward if sees(agent) else _look(agent, orders.watches, style.spin))


@inline
def _step(agent: Agent, goal: int, dice: int) -> int:
    """A run along the shortest path, round whoever is in the way and through doors; idle on arrival."""
    direction = heading(agent, agent.cell, goal)
    if door_ahead(agent, direction):
        return INTERACT
    if direction != NOWHERE and not agent.moves >> direction & 1:
        direction = step_round(agent, goal, agent.moves, dice)
    return IDLE if direction == NOWHERE else RUN + direction


@inline
def _at_work(agent: Agent) -> bool:
    now = agent.now
    for goal in range(now.goals):
        if now.goal_kind[goal] == TO_WORK and way(agent, agent.cell, now.goal_cell[goal]) <= now.goal_radius[goal]:
            return True
    return False


@inline
def _look(agent: Agent, watches: int, spin: int) -> int:
    """Where a unit that stands and sees nobody turns: to the cell that it watches, or on by `spin`."""
    if watches < 0:
        return signed(agent.me.facing) + spin & 7
    return bearing(agent, watches % agent.game.side - agent.me.x, watches // agent.game.side - agent.me.y)
