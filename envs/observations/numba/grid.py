"""The `grid` observation. What is in sight is worked out once for a knower, and the rest is drawn on each patch."""

from typing import Any, NamedTuple

import numpy as np

from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line
from fogline.envs.jit.intrinsics import choose, copy, fetch_add
from fogline.envs.knowledge.records import Roster, Situation
from fogline.envs.observations.fields import CHANNELS, FADING, IN_SIGHT, ME, PATCH_RADIUS, PATCH_SIDE
from fogline.envs.observations.layout import NUM_FEATURES, OBJECTIVE
from fogline.envs.observations.numba.writing import WORLDS_AT_ONCE, Job, blank, by_session, emit, fill_me, known, run
from fogline.envs.observations.slots import Observed
from fogline.envs.support.columns import Array, Rows, aligned_zeros
from fogline.envs.tables.records import Game, Knowers, Packed

_AREA = PATCH_SIDE**2
_AT = CHANNELS.at._make(channel * _AREA for channel in CHANNELS.at)  # where each channel begins in a flat patch
_SIZE, _ME_WIDTH = CHANNELS.width * _AREA, ME.width
_PATCH_SCALE = np.repeat(CHANNELS.scale, _AREA)


class Parts(NamedTuple):
    me: Array
    grid: Array


def write(
    knowledge: Observed, worlds: Array, units: Array, out: list[Array], threads: int, me_scale: Array, *tables: Array
) -> None:
    """`out` is in the order of `Parts`, and `tables` are `ground`, `cones` and `slotted`."""
    if not out[0].size:
        return
    targets, scales = Parts._make(map(by_session, out)), Parts(me_scale.copy(), _PATCH_SCALE)
    appended = knowledge.appended.records.view(np.int16)

    def arguments() -> tuple[Any, ...]:
        # The patch has a spare channel, on which whatever lies beyond it is drawn.
        rows = Parts(aligned_zeros(len(me_scale), np.int16), aligned_zeros(_SIZE + _AREA, np.int16))
        return *tables, appended, targets, scales, rows, aligned_zeros(tables[0][0, 0].size, np.int16)

    run(observe_grid, knowledge, worlds, units, threads, arguments)


def observe_grid(
    rules: Packed,
    job: Job,
    ground: Array,
    cones: Array,
    slotted: Array,
    appended: Array,
    out: Parts,
    scales: Parts,
    rows: Parts,
    sight: Array,
) -> None:
    while True:
        first = fetch_add(job.claimed, WORLDS_AT_ONCE)
        if first >= len(job.worlds):
            return
        for number in range(first, min(first + WORLDS_AT_ONCE, len(job.worlds))):
            world = at(job.worlds[at(number)])
            for place in range(len(job.units)):
                unit, knower = at(job.units[at(place)]), at(job.knowers[at(place)])
                who, now, roster = rules.knowers[knower], job.situation[world, knower], job.roster[world, knower]
                if place == 0 or job.knowers[at(place)] != job.knowers[at(place - 1)]:
                    _look(rules, who, now, roster, cones, ground.shape[3], sight)
                me, features = roster[unit], job.features[world, unit]
                fill_me(rules, now, me, job.felt[world, unit], features, rows.me)
                for field in range(len(slotted)):
                    index, further = slotted[at(field)], slotted[at(field)] - NUM_FEATURES
                    value = features[at(index)] if further < 0 else appended[world, unit, at(further)]
                    rows.me[at(_ME_WIDTH + field)] = value
                blank(rows.grid)
                if me.alive:
                    _ground(rules.game[0], now, me, ground[at(now.board)], sight, rows.grid)
                    _places(rules, now, me, features[OBJECTIVE.cell], rows.grid)
                    _units(rules, who, now, me, roster, rows.grid)
                session = at(number * len(job.units) + place)
                emit(out.me[session], rows.me, scales.me)
                emit(out.grid[session], rows.grid, scales.grid)


@inline
def _look(
    rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], cones: Array, stride: int, sight: Array
) -> None:
    game = rules.game[0]
    margin, everything = (stride - game.side) // 2, who.full_vision
    for cell in range(len(sight)):
        sight[at(cell)] = everything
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
