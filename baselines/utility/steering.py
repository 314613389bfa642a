"""From intent to action: going by the shortest path, through doors and round other units, turning, and casting."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import NO_CELL, Agent, example_fields
from fogline.baselines.common.compiled import at, inline, routine, shared, signed
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.common.roster import counts, member
from fogline.baselines.common.terrain import (
    bearing,
    cell_of,
    door_ahead,
    ground,
    is_hazard,
    safe_heading,
    step_round,
    way,
)
from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.areas import blast_on
from fogline.baselines.utility.records import notes_dtype
from fogline.baselines.utility.running import run_compiled
from fogline.baselines.utility.senses import Senses
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.geometry import NOWHERE

_NO_SETTINGS = np.zeros(1, [("_", float)])


class _Trip(Component):
    goal = column()
    gait = column()


def go(senses: Senses, rows: Rows, goal: Array, gait: int = RUN) -> Array:
    """Take the next step of the shortest path to a cell.

    An agent opens a door that is in its way, steps round other units and harmful tiles, and waits outside an area that
    is about to land.

    Args:
        senses: The `Senses` of the batch.
        rows: The indices of the agents.
        goal: `(len(rows),)` cells, or one for them all.
        gait: `RUN` or `SNEAK`, of `fogline.envs.actions`.

    Returns:
        `(len(rows),)` game actions. An agent that has arrived, or can't get on, idles.
    """
    check_cells("a goal", np.asarray(goal), senses.rules.num_cells)
    notes = np.zeros(len(senses.kit[rows]), notes_dtype(_Trip))
    notes["goal"], notes["gait"] = goal, gait
    function = routine(_go, _NO_SETTINGS.dtype, notes.dtype, example_fields(senses.rules))
    return run_compiled(senses, rows, function, [_NO_SETTINGS] * len(ARCHETYPES), notes).astype(np.int16)


def _go(_: Any, data: Any, agent: Agent) -> int:
    return step_to(agent, signed(data.goal), signed(data.gait))


def face(senses: Senses, rows: Rows, direction: Array) -> Array:
    """Turn to a direction.

    Args:
        senses: The `Senses` of the batch.
        rows: The indices of the agents.
        direction: `(len(rows),)` directions from 0 (north) clockwise to 7, or one for them all.

    Returns:
        `(len(rows),)` game actions. An agent that faces that way already idles.
    """
    return (FACE + direction) * (direction != senses.me.facing[rows])


def cast(senses: Senses, rows: Rows, skill: str | int, target: Array | int | None = None) -> Array:
    """Cast a skill. Score by `senses.can_cast(skill)`, since a cast that is masked counts as illegal.

    Args:
        senses: The `Senses` of the batch.
        rows: The indices of the agents.
        skill: The skill's name, or its slot.
        target: `(len(rows),)` target slots, or one for them all. By default each takes the first that is in reach.

    Returns:
        `(len(rows),)` game actions.

    Raises:
        InputError: If an agent's kit lacks the skill, or a target is not one of the scenario's slots.
    """
    slot = senses.skill_slot(skill)[rows]
    if (slot < 0).any():
        raise InputError(f"an agent was to cast {skill!r}, which its kit lacks: score by senses.can_cast({skill!r})")
    aim = np.asarray(senses.targets(skill)[:, rows].argmax(axis=0) if target is None else target)
    slots = senses.rules.target_slots
    if (wrong := (aim < 0) | (aim >= slots)).any():
        raise InputError(f"a target must be a slot from 0 to {slots - 1}, not {aim[wrong][0]}")
    return CAST + slot * slots + aim


def check_cells(what: str, cells: Array, count: int) -> None:
    if cells.size and not 0 <= cells.min() <= cells.max() < count:
        raise InputError(f"{what} must be a cell from 0 to {count - 1}, not {cells.min()} to {cells.max()}")


@inline
def turn_to(agent: Agent, direction: int) -> int:
    """Return the game action that turns the `agent` to a `direction`, or `IDLE` if it faces that way already."""
    return IDLE if direction == agent.me.facing else FACE + direction


@shared
def step_to(agent: Agent, goal: int, gait: int) -> int:
    """Return the next game action of the `agent` on its way to the cell `goal`, as `go` does for a batch.

    `gait` is `RUN` or `SNEAK`.
    """
    direction = safe_heading(agent, goal)
    if agent.moves >> direction & 1:
        return IDLE if agent.blasts and _walks_into_blast(agent, direction) else gait + direction
    if direction == NOWHERE:
        return IDLE
    if door_ahead(agent, direction):
        return INTERACT
    moves = agent.moves if is_hazard(agent, agent.cell) else _harmless_moves(agent)
    direction = step_round(agent, goal, moves, agent.dice)
    return IDLE if direction == NOWHERE else gait + direction


@inline
def _walks_into_blast(agent: Agent, direction: int) -> bool:
    ticks = signed(2)
    return blast_on(agent, agent.cell + agent.strides[at(direction)], ticks) > blast_on(agent, agent.cell, ticks)


@inline
def _harmless_moves(agent: Agent) -> int:
    """A bit for each free direction that leads onto no hazard."""
    moves = agent.moves
    for direction in range(8 if agent.has_hazards else 0):
        if moves >> direction & 1 and is_hazard(agent, agent.cell + agent.strides[direction]):
            moves ^= 1 << direction
    return moves


@shared
def suspicion(agent: Agent) -> int:
    """The direction from which trouble is likeliest: an enemy near by, a noise, a last known threat, or a door."""
    enemy, here = agent.enemies[0], ground(agent, agent.cell)
    pressing = agent.known > 0 and enemy.age <= 1 and enemy.distance <= 7
    if agent.noise >= 5 and not pressing:
        return signed(agent.me.heard_direction)
    if agent.known > 0 and enemy.age <= 10:
        return bearing(agent, enemy.dx, enemy.dy)
    if here.door >= 0 and abs(here.door_dx) + abs(here.door_dy) <= 4 and agent.tick & 2 == 0:
        return bearing(agent, here.door_dx, here.door_dy)
    return (agent.tick // 2 * 3 + agent.slot * 3) & 7  # With nothing to go by, sweep the room.


@shared
def make_room(agent: Agent, action: int) -> int:
    """`action`, unless the agent can leave a doorway or a hazard, or move up for an ally, and stay at its objective."""
    # Under private sight a queue is only a guess, and not worth a tick of work.
    queuer = NO_CELL if agent.private and action == INTERACT else _queuer(agent)
    in_doorway = agent.present > 0 and agent.doorway[at(agent.origin + agent.cell)]
    if queuer == NO_CELL and not in_doorway and not is_hazard(agent, agent.cell):
        return action
    behind, best, moves = agent.cell if queuer == NO_CELL else queuer, 0, _harmless_moves(agent)
    for direction in range(8):
        cell = agent.cell + agent.strides[direction] * (moves >> direction & 1)
        steps, away = way(agent, cell, agent.order.cell), way(agent, cell, behind) > way(agent, agent.cell, behind)
        merit = 2 * (not agent.doorway[at(agent.origin + cell)]) + (steps < agent.way) + (queuer != NO_CELL)
        if away and steps <= max(agent.order.radius, agent.way) and merit > best:
            action, best = SNEAK + direction, merit
    return action


@inline
def _queuer(agent: Agent) -> int:
    """The cell of an ally who has just stood idle a step or two short of the agent's objective, or NO_CELL."""
    found = NO_CELL
    for slot in range(agent.team_size):
        ally = member(agent, slot)
        # Under private sight an ally's action is not told and reads as idle: whoever is just short may be queueing.
        if ally.action | ally.windup | ally.stun == IDLE and counts(agent, ally, 0):
            cell = cell_of(agent, ally)
            if cell != agent.cell and 0 < way(agent, cell, agent.order.cell) - agent.order.radius <= 2:
                found = max(found, cell)
    return found
