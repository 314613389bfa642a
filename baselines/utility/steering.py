"""Getting somewhere: shortest paths, with doors opened and other units stepped round."""

import numpy as np

from fogline.baselines.common.navigation import DIRECTIONS, step_round, stride
from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.senses import NO_CELL, Senses
from fogline.envs.actions import FACE, IDLE, INTERACT, RUN, SNEAK
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import NOWHERE, bearing


def go(senses: Senses, rows: Rows, goal: Array, gait: int = RUN) -> Array:
    """The next action on the way to the cells `goal`, for the agents `rows`. `gait` is RUN or SNEAK."""
    board, cell, moves = senses.board[rows], senses.me.cell[rows], senses.moves[rows]
    way, heading = senses.rules.path(board, cell, goal)
    actions = (gait + heading) * (moves >> heading & 1)
    held = ((actions == IDLE) & (heading != NOWHERE)).nonzero()[0]
    if len(held):
        rows = rows[held]
        step = step_round(senses.rules, board[held], cell[held], goal[held], way[held], moves[held], senses.dice[rows])
        detour = (gait + step) * (step != NOWHERE)
        actions[held] = np.where(senses.door_ahead(rows, heading[held]), INTERACT, detour)
    return actions


def face(senses: Senses, rows: Rows, direction: Array) -> Array:
    """Turn to `direction`, or idle if already facing it."""
    return (FACE + direction) * (direction != senses.me.facing[rows])


def suspicion(senses: Senses, rows: Rows) -> Array:
    """The direction from which trouble is likeliest: an enemy near by, a noise, a last known threat, or a door."""
    enemies, noise, door = senses.enemies, senses.noise, senses.door
    age, known = enemies.age[0, rows], enemies.known[0, rows] > 0
    # With nothing to go by, sweep the room.
    direction = (senses.tick[rows] // 2 * 3 + senses.me.slot[rows] * 3) & 7
    dx, dy = door.dx[rows], door.dy[rows]
    by_door = (door.present[rows] > 0) & (abs(dx) + abs(dy) <= 4) & (senses.tick[rows] & 2 == 0)
    direction = np.where(by_door, bearing(dx, dy), direction)
    enemy = bearing(enemies.dx[0, rows], enemies.dy[0, rows])
    direction = np.where(known & (age <= 10), enemy, direction)
    direction = np.where(noise.fresh[rows] >= 5, bearing(noise.x[rows], noise.y[rows]), direction)
    return np.where(known & (age <= 1) & (enemies.distance[0, rows] <= 7), enemy, direction)


def make_room(senses: Senses, rows: Rows, actions: Array) -> Array:
    """`actions`, but agents clear doorways, and move up for an ally who queues, if they can stay at their objective."""
    if senses.team_size == 1:
        return actions
    queuer = _queuer(senses, rows)
    if senses.rules.game.private:  # It is only a guess then, and not worth a tick of work.
        queuer[actions == INTERACT] = NO_CELL
    in_doorway = senses.kits.doorway.take(senses.place[rows]) & (senses.allies.present[0, rows] > 0)
    in_the_way = (in_doorway | (queuer != NO_CELL)).nonzero()[0]
    if len(in_the_way):
        rows, queuer, path = rows[in_the_way], queuer[in_the_way], senses.rules.path
        free = senses.moves[rows] >> DIRECTIONS & 1
        step = stride(senses.rules, DIRECTIONS) * free
        board, here = senses.board[rows], senses.me.cell[rows]
        way, _ = path(board, here + step, senses.orders.cell[rows])
        clear = ~senses.kits.doorway.take(senses.place[rows] + step)
        behind = np.where(queuer == NO_CELL, here, queuer)
        away = path(board, here + step, behind)[0] > path(board, here, behind)[0]
        allowed = away & (way <= np.maximum(senses.orders.radius[rows], senses.way[rows]))
        merit = allowed * (2 * clear + (way < senses.way[rows]) + (queuer != NO_CELL))
        actions[in_the_way] = np.where(merit.max(axis=0) > 0, SNEAK + merit.argmax(axis=0), actions[in_the_way])
    return actions


def _queuer(senses: Senses, rows: Rows) -> Array:
    """The cell of an ally who has just stood idle a step or two short of each agent's objective, or NO_CELL."""
    roster, own = senses.roster, senses.own
    # Under private sight an ally's action is not told and reads as idle: whoever is seen just short may be queueing.
    idle = (roster.action[own] | roster.windup[own] | roster.stun[own] == IDLE) & senses.members()
    member, column = where(idle.take(senses.world[rows], axis=1))
    asking = rows[column]
    cell = roster.cell[own][member, senses.world[asking]]
    short = senses.rules.path(senses.board[asking], cell, senses.orders.cell[asking])[0] - senses.orders.radius[asking]
    queues = (short > 0) & (short <= 2) & (cell != senses.me.cell[asking])
    cells = np.full(len(rows), NO_CELL, np.int16)
    np.maximum.at(cells, column[queues], cell[queues])
    return cells
