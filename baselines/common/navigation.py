"""Getting about: along shortest paths, round other units, through doors, and to the objectives."""

import numpy as np

from fogline.baselines.common.aims import Aims
from fogline.envs.actions import IDLE, RUN
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.tables.rules import Rules

SWERVES = np.full((2, NOWHERE + 1, 256), IDLE, np.int8)  # by the arguments of `swerve`
for _turn in (2, -2, 1, -1, 0):
    for _hand, _heading in np.ndindex(2, 8):
        _direction = (_heading + _turn * (1 - 2 * _hand)) % 8
        SWERVES[_hand, _heading, np.arange(256) >> _direction & 1 == 1] = RUN + _direction


def stride(rules: Rules, direction: Array) -> Array:
    """What a step in each direction adds to a cell's number."""
    return rules.cell(DX, DY).take(direction)


def walk(rules: Rules, board: Array, cell: Array, goal: Array) -> Array:
    """The next cell on each shortest path, or the same one at its end."""
    return cell + stride(rules, rules.path(board, cell, goal)[1])


def door_ahead(rules: Rules, place: Array, heading: Array, closed: Array) -> Array:
    """Whether a step from each `rules.place` would meet one of the `closed` doors, which INTERACT then opens."""
    return rules.cells.door_bit.take(place + stride(rules, heading)) & closed > 0


def swerve(hand: Array, heading: Array, moves: Array) -> Array:
    """The run that turns least from `heading`, or idle. `moves` has a bit per free direction; `hand` breaks ties."""
    return SWERVES.take((hand * (NOWHERE + 1) + heading) * 256 + moves)


def at_work(state: TeamWorldState) -> Array:
    """(worlds, sessions) bool: on a goal where there is work to do."""
    return Aims(state, state.me.cell.T).at_work.T
