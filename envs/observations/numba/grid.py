"""The `grid` observation. What is in sight is worked out once for a knower, and the rest is drawn on each patch."""

from typing import NamedTuple

import numpy as np

from fogline.envs.jit.binding import Call
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line
from fogline.envs.jit.intrinsics import choose, copy, on_stack
from fogline.envs.knowledge.records import Knowledge, Roster, Situation
from fogline.envs.observations.fields import CHANNELS, FADING, IN_SIGHT, PATCH_RADIUS, PATCH_SIDE
from fogline.envs.observations.layout import NUM_FEATURES, OBJECTIVE
from fogline.envs.observations.numba.me import ME_WIDTH, begin_me, finish_me
from fogline.envs.observations.numba.ranking import known
from fogline.envs.observations.numba.writing import Source, blank, emit, should_stream, writer_of
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.records import Game, Knowers, Packed

_AREA = PATCH_SIDE**2
_AT = CHANNELS.at._make(channel * _AREA for channel in CHANNELS.at)  # where each channel begins in a flat patch
_SIZE = CHANNELS.width * _AREA
_WITH_SPARE = _SIZE + _AREA  # A patch has a spare channel, on which whatever lies beyond it is drawn.
_PATCH_SCALE = np.repeat(CHANNELS.scale, _AREA)


class Target(NamedTuple):
    me: Array
    grid: Array  # with a flat patch for each session
    stream: bool
    sessions: Array  # the units that observe
    knowers: Array  # of those
    me_scales: Array
    ground: Array
    cones: Array
    slotted: Array
    features: Array  # of `slots`
    appended: Array


def writer(knowledge: Knowledge, units: Array, out: list[Array], *tables: Array) -> Call:
    """`out` and `tables` are in the order of `Target`."""
    me, grid = out[0], out[1].reshape(*out[1].shape[:2], _SIZE)
    target = Target(me, grid, should_stream(out), units, knowledge.rules.knower_of[units], *tables)
    return writer_of(write_grid, knowledge, target)


def write_grid(source: Source, out: Target, world: int, row: int) -> None:
    rules, w, r, stride = source.rules, at(world), at(row), out.ground.shape[3]
    sight, patch = on_stack(np.int16, stride * stride), on_stack(np.int16, _WITH_SPARE)
    common, me_row = on_stack(np.int16, ME_WIDTH), on_stack(np.int16, len(out.me_scales))
    for place in range(len(out.sessions)):
        unit, knower = out.sessions[place], at(out.knowers[place])
        who, now, roster = rules.knowers[knower], source.situation[w, knower], source.roster[w, knower]
        if place == 0 or out.knowers[place] != out.knowers[at(place - 1)]:
            _look(rules, who, now, roster, out.cones, stride, sight)
            begin_me(rules, who, now, roster, common)
        me, features, appended = roster[at(unit)], out.features[w, at(unit)], out.appended[w, at(unit)]
        copy(me_row, 0, common, 0, ME_WIDTH)
        finish_me(rules, who, now, roster, unit, source.slots[w, at(unit)], source.felt[w, at(unit)], me_row)
        for field in range(len(out.slotted)):
            index, further = out.slotted[field], out.slotted[field] - NUM_FEATURES
            me_row[at(ME_WIDTH + field)] = features[at(index)] if further < 0 else appended[at(further)]
        blank(patch)
        if me.alive:
            _ground(rules.game[0], now, me, out.ground[at(now.board)], sight, patch)
            _places(rules, now, me, features[OBJECTIVE.cell], patch)
            _units(rules, who, now, me, roster, patch)
        emit(out.me[r, place], me_row, out.me_scales, out.stream)
        emit(out.grid[r, place], patch, _PATCH_SCALE, out.stream)


@inline
def _look(
    rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], cones: Array, stride: int, sight: Array
) -> None:
    game = rules.game[0]
    margin, everything = (stride - game.side) // 2, who.full_vision
    blank(sight)
    for cell in range(len(sight) if everything else 0):
        sight[at(cell)] = 1
    for u in range(who.first, who.first + who.size):
        unit, closed = roster[at(u)], now.closed
        if unit.alive and unit.seen == now.tick and not everything:
            lines = rules.sight[at(now.board), cell_of(game, unit)]
            cone = cones[at(_sight_radius(rules, unit)), at(unit.facing)]
            here = (unit.y + margin) * stride + unit.x + margin
            for n in range(len(cone)):
                sight[at(here + cone[at(n), 1])] |= clear_line(lines, at(cone[at(n), 0]), closed)


@inline
def _sight_radius(rules: Packed, unit: Roster) -> int:
    """As `Rules.sight_radius`."""
    radius = 0
    for status in range(len(rules.statuses)):
        sight = rules.statuses[status].sight
        if unit.statuses >> status & 1 and sight and not 0 < radius < sight:
            radius = sight
    return radius if radius else rules.game[0].sight


@inline
def _ground(game: Game, now: Situation, me: Roster, ground: Array, sight: Array, patch: Array) -> None:
    stride = ground.shape[2]
    corner, plane = (stride - game.side) // 2 - PATCH_RADIUS, stride * stride
    for y in range(PATCH_SIDE):
        start, row = (me.y + corner + y) * stride + me.x + corner, y * PATCH_SIDE
        copy(patch, _AT.wall + row, ground, start, PATCH_SIDE)
        copy(patch, _AT.cover + row, ground, plane + start, PATCH_SIDE)
        copy(patch, _AT.sight + row, sight, start, PATCH_SIDE)
        if game.zone_damage:
            copy(patch, _AT.zone + row, ground, 2 * plane + start, PATCH_SIDE)
    if game.zone_damage:
        radius = now.zone
        for cell in range(_AT.zone, _AT.zone + _AREA):
            patch[at(cell)] = patch[at(cell)] > radius


@inline
def _spot(channel: int, me: Roster, x: int, y: int) -> int:
    """The index of a cell in a channel, or one in the spare channel."""
    x, y = x - me.x + PATCH_RADIUS, y - me.y + PATCH_RADIUS
    return at(choose((at(x) < at(PATCH_SIDE)) & (at(y) < at(PATCH_SIDE)), channel + y * PATCH_SIDE + x, _SIZE))


@inline
def _cell_spot(game: Game, channel: int, me: Roster, cell: int) -> int:
    y = signed(np.uint32(cell) // np.uint32(game.side))
    return _spot(channel, me, cell - y * game.side, y)


@inline
def _places(rules: Packed, now: Situation, me: Roster, first_goal: int, patch: Array) -> None:
    game, board = rules.game[0], rules.boards[at(now.board)]
    for door in range(board.doors):
        patch[_cell_spot(game, _AT.door, me, board.door_cell[at(door)])] = 2 * (signed(now.closed) >> door & 1) - 1
    for goal in range(now.goals):
        cell = now.goal_cell[at(goal)]
        patch[_cell_spot(game, _AT.objective, me, cell)] = 1 + (cell == first_goal)


@inline
def _units(rules: Packed, who: Knowers, now: Situation, me: Roster, roster: Rows[Roster], patch: Array) -> None:
    team = rules.teams[at(who.team)]
    for u in range(len(roster)):
        unit = roster[at(u)]
        if known(rules.game[0], now, unit):
            age, ours = now.tick - unit.seen, 0 <= u - team.first < team.size
            ally, enemy = _spot(_AT.ally, me, unit.x, unit.y), _spot(_AT.enemy, me, unit.x, unit.y)
            health, hidden = _spot(_AT.health, me, unit.x, unit.y), max(patch[ally], patch[enemy]) == IN_SIGHT
            patch[health] = choose(age == 0, unit.health, max(patch[health], choose(hidden, 0, unit.health)))
            mark = at(choose(ours, ally, enemy))
            patch[mark] = max(patch[mark], choose(age == 0, IN_SIGHT, max(FADING - age, 1)))
