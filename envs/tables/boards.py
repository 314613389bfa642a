"""What is precomputed for one map in one frame: moves, lines of sight and shortest paths.

A line of sight is a bit mask of the doors that it crosses, plus a bit for walls, so a test of sight is one AND. A
shortest path is one look-up. Teams whose frames look alike share these tables, as do all arenas of a scenario.

A cell is numbered `y * side + x`, on a square of `side` cells that pads the map with walls.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from fogline.envs.scenario import DOOR, FLOOR, WALL, Scenario
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DISTANCE, DX, DY, NOWHERE
from fogline.envs.support.limits import UNIT_BITS
from fogline.envs.tables.records import HEADING_BITS, NO_TILE, WALL_BIT, Boards, Cells, Relative

RAY_LENGTH = 7
NO_PATH = 4095


@dataclass(frozen=True)
class Board:
    """Doors, objectives and pickups are numbered in reading order, so equal frames give equal boards."""

    terrain: Array  # (side, side)
    doors: Array  # their cells
    pickups: Array  # likewise
    summary: Array  # a record of Boards
    cells: Array  # (cells,) records of Cells
    sight: Array  # (cells, offsets)
    paths: Array  # (goal cells, cells)


def line_reach(scenario: Scenario) -> int:
    """How far lines are tabulated: as far as anyone sees, or a skill lands.

    It is at least 2, so that a corner of the table is out of reach: `line_offset` sends all farther cells there.
    """
    sights = [scenario.sight.radius, *(status.sight or 0 for status in scenario.statuses.values())]
    return max(2, *sights, *(max(skill.range + 1, skill.area) for skill in scenario.skills.values()))


def cone_table(scenario: Scenario) -> Array:
    """(offsets,) uint8: bit f is set if a unit with facing f has that offset in its field of view."""
    return _field_of_view(scenario, scenario.sight.radius)


def arc_table(scenario: Scenario) -> Array:
    """Likewise, if it saw as far as lines are tabulated."""
    return _field_of_view(scenario, line_reach(scenario))


def _field_of_view(scenario: Scenario, radius: int) -> Array:
    sight, reach = scenario.sight, line_reach(scenario)
    dy, dx = (axis.ravel() for axis in np.mgrid[-reach : reach + 1, -reach : reach + 1])
    length = np.hypot(dx, dy)
    ahead = (DX[:8, None] * dx + DY[:8, None] * dy) / np.hypot(DX[:8], DY[:8], dtype=float)[:, None]
    in_cone = ahead >= length * np.cos(np.radians(sight.cone / 2)) - 1e-9
    seen = (np.rint(length) <= sight.near) | (in_cone & (np.rint(length) <= radius))
    return np.packbits(seen, axis=0, bitorder="little")[0]


def relative_table(scenario: Scenario, side: int) -> Array:
    """A record of Relative for every (dx, dy)."""
    dy, dx = (axis.ravel() for axis in np.mgrid[1 - side : side, 1 - side : side])
    offset = line_offset(line_reach(scenario), dx, dy)
    return Relative.fill(
        len(dx),
        key=(dx * dx + dy * dy) << UNIT_BITS,
        offset=offset,
        distance=DISTANCE[dx * dx + dy * dy],
        behind=np.packbits(DX[:8, None] * dx + DY[:8, None] * dy > 0, axis=0, bitorder="little")[0],
        cone=cone_table(scenario)[offset],
        arc=arc_table(scenario)[offset],
        shift=np.column_stack([dx, dy]),
    )


def line_offset(reach: int, dx: Array, dy: Array) -> Array:
    """The index into the sight and cone tables. Offsets out of reach give a corner, which is never in sight."""
    return ((dy + reach) * (2 * reach + 1) + dx + reach) * (np.maximum(abs(dx), abs(dy)) <= reach)


def build_board(scenario: Scenario, terrain: Array, sites: list[int], tiles: dict[int, str]) -> Board:
    """The tables for `terrain` (height, width), with objectives on the cells `sites`, and `tiles` by cell."""
    height, width = terrain.shape
    side = max(height, width)
    grid = np.pad(terrain, ((0, side - height), (0, side - width)), constant_values=WALL)
    doors = np.flatnonzero(grid == DOOR)
    door_bits = np.zeros((side, side), np.uint32)
    door_bits.flat[doors] = 1 << np.arange(len(doors))
    y, x = np.divmod(np.arange(side * side), side)

    exits = _exits(grid)
    paths = shortest_paths(exits, side)
    sight = _sight(np.where(grid == WALL, np.uint32(WALL_BIT), door_bits), line_reach(scenario))
    off_centre = np.hypot(2 * x - width + 1, 2 * y - height + 1) / 2

    nearest = (paths[doors] >> HEADING_BITS).argmin(axis=0) if len(doors) else np.full(side * side, -1)
    door_cell = doors[nearest] if len(doors) else np.arange(side * side)
    pickups = np.array(sorted(cell for cell, sign in tiles.items() if scenario.tiles[sign].returns), int)
    tile, pickup = np.full((2, side * side), NO_TILE)
    tile[list(tiles)], pickup[pickups] = list(map(list(scenario.tiles).index, tiles.values())), np.arange(len(pickups))
    cells = Cells.fill(
        side * side,
        tile=tile,
        pickup=pickup,
        exits=np.packbits(exits, axis=0, bitorder="little")[0],
        sites=sum((paths[site] >> HEADING_BITS <= scenario.objective.radius) << n for n, site in enumerate(sites)),
        ring=np.ceil(off_centre - 1e-9),
        door=nearest,
        door_dx=x[door_cell] - x,
        door_dy=y[door_cell] - y,
        door_bit=door_bits.ravel(),
        doors_beside=sum(_shifted(door_bits, DX[direction], DY[direction], 0).ravel() for direction in range(0, 8, 2)),
        rays=_rays(exits, side),
        doors_seen=_doors_seen(scenario, doors, sight, side),
    )
    # The centre must not lie in a sealed pocket: keep to the largest connected region.
    region_size = (paths >> HEADING_BITS < NO_PATH).sum(axis=0)
    centre = np.where(region_size == region_size.max(), off_centre, np.inf).argmin()
    summary = Boards.fill(
        width=width,
        height=height,
        centre=centre,
        doors=len(doors),
        objectives=len(sites),
        door_cell=doors,
        objective_cell=sites,
        pickups=len(pickups),
        pickup_cell=pickups,
        pickup_tile=tile[pickups],
    )
    return Board(grid, doors, pickups, summary, cells, sight, paths)


def _shifted(grid: Array, dx: int, dy: int, outside: int) -> Array:
    """What lies at (x + dx, y + dy), for every cell."""
    side, pad = len(grid), max(abs(int(dx)), abs(int(dy)))
    return np.pad(grid, pad, constant_values=outside)[pad + dy : pad + dy + side, pad + dx : pad + dx + side]


def _exits(grid: Array) -> Array:
    """(8, cells) bool. A diagonal step needs plain floor on all four cells, so it cuts no corner and no doorway."""
    floor, passable = grid == FLOOR, (grid == FLOOR) | (grid == DOOR)
    exits = [
        floor & _shifted(floor, dx, dy, 0) & _shifted(floor, dx, 0, 0) & _shifted(floor, 0, dy, 0)
        if dx and dy
        else passable & _shifted(passable, dx, dy, 0)
        for dx, dy in zip(DX[:8], DY[:8], strict=True)
    ]
    return np.array(exits).reshape(8, -1)


def neighbours_of(exits: Array, side: int) -> Array:
    """(8, cells): the cell that a step leads to, which is the same cell where there is no exit."""
    return np.arange(side * side) + exits * (DY[:8, None] * side + DX[:8, None])


def _rays(exits: Array, side: int) -> Array:
    neighbours, rays = neighbours_of(exits, side), np.zeros(exits.shape, np.uint8)
    for _ in range(RAY_LENGTH):
        rays = exits * (np.take_along_axis(rays, neighbours, axis=1) + 1)
    return rays.T


def shortest_paths(exits: Array, side: int) -> Array:
    """(goal cells, cells), as `Board.paths`, over the `exits` (8, cells), each of which has its way back."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    count, neighbours = side * side, neighbours_of(exits, side)
    edges = (np.nonzero(exits)[1].astype(np.int32), neighbours[exits].astype(np.int32))
    graph = csr_array((np.ones(exits.sum()), edges), shape=(count, count))
    length = np.minimum(dijkstra(graph), NO_PATH).astype(np.int16)  # symmetric
    y, x = np.divmod(np.arange(count, dtype=np.int16), side)
    crow = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    heading = np.full((count, count), NOWHERE, np.int16)
    best = np.full((count, count), np.iinfo(np.int16).max, np.int16)
    for direction, neighbour in enumerate(neighbours):
        # Of the steps on a shortest path, the one that looks straightest.
        better = (length[neighbour] < length) & (crow[neighbour] < best)
        np.copyto(best, crow[neighbour], where=better)
        heading[better] = direction
    return np.ascontiguousarray(length.astype(np.uint16) << HEADING_BITS | heading.T.astype(np.uint16))


@cache
def _line(dx: int, dy: int) -> tuple[list[tuple[int, int]], list[tuple[int, int, int, int]]]:
    """The cells that the line to (dx, dy) crosses, and the pairs of cells whose shared corner it passes through."""
    step_x, step_y = (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
    x = y = 0
    crossed, corners = [], []
    while (x, y) != (dx, dy):
        lead = (2 * abs(x) + 1) * abs(dy) - (2 * abs(y) + 1) * abs(dx)
        if lead == 0:
            corners.append((x + step_x, y, x, y + step_y))
        x, y = x + step_x * (lead <= 0), y + step_y * (lead >= 0)
        crossed.append((x, y))
    return crossed[:-1], corners


def _sight(blockers: Array, reach: int) -> Array:
    side, wall = len(blockers), np.uint32(WALL_BIT)
    padded = np.pad(blockers, reach, constant_values=wall)
    offsets = [(dx, dy) for dy in range(-reach, reach + 1) for dx in range(-reach, reach + 1)]
    at = {(dx, dy): padded[reach + dy : reach + dy + side, reach + dx : reach + dx + side] for dx, dy in offsets}
    sight = np.zeros((len(offsets), side, side), np.uint32)
    for line, (dx, dy) in zip(sight, offsets, strict=True):
        if dx * dx + dy * dy > reach * reach + reach:
            line |= wall
            continue
        crossed, corners = _line(dx, dy)
        for cell in crossed:
            line |= at[cell]
        for ax, ay, bx, by in corners:  # A corner blocks only between two blockers.
            a, b = at[ax, ay], at[bx, by]
            line |= a * (b == wall) | b * (a == wall)
    return np.ascontiguousarray(sight.reshape(len(offsets), -1).T)


def _doors_seen(scenario: Scenario, doors: Array, sight: Array, side: int) -> Array:
    """(cells, 8). A door is seen only along a line that crosses no other door, so this needs no door's state."""
    reach, cone = line_reach(scenario), cone_table(scenario)
    y, x = np.divmod(np.arange(side * side), side)
    seen = np.zeros((side * side, 8), np.uint32)
    for number, door in enumerate(doors):
        dx, dy = x[door] - x, y[door] - y
        near = np.flatnonzero(np.maximum(abs(dx), abs(dy)) <= reach)
        offset = (dy[near] + reach) * (2 * reach + 1) + dx[near] + reach
        facings = cone[offset] * (sight[near, offset] == 0)
        seen[near] |= np.unpackbits(facings[:, None], axis=1, bitorder="little").astype(np.uint32) << number
    return seen
