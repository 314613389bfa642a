"""Maps: reading their text, and checking that a game can be played on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fogline.envs.scenario.model import fold
from fogline.envs.scenario.parts import TeamSetup
from fogline.envs.scenario.problems import ScenarioError, refuse
from fogline.envs.scenario.skills import Tile
from fogline.envs.support.limits import MAX_DOORS, MAX_OBJECTIVES, MAX_PICKUPS, MAX_SIDE

FLOOR, WALL, COVER, DOOR = 0, 1, 2, 3

Cell = tuple[int, int]  # (x, y), from 0 at the top left

_SIGNS = ".#o+"  # by terrain
_TERRAIN = {sign: kind for kind, sign in enumerate(_SIGNS)} | dict.fromkeys("*12345678", FLOOR)
_OBSTACLES = {WALL: "a wall", COVER: "low cover", DOOR: "a door"}
_LEGEND = "# wall, . floor, o low cover, + door, 1-8 spawns, * objective"


@dataclass(frozen=True, eq=False)
class GameMap:
    """One map, as [`map_pool`][fogline.envs.scenario.map_pool] and `rules.maps` list them.

    `str(game_map)` is its text, which can serve as a scenario's `map`. A cell here is a pair (x, y), from 0 at the top
    left.

    Attributes:
        terrain: A read-only array (height, width) of `FLOOR`, `WALL`, `COVER` and `DOOR`.
        spawns: The spawn cells of each team, in the reading order of that team's frame.
        objectives: The cells that are marked `*`, in reading order.
        tiles: Each cell that has one of the scenario's tiles, with that tile's sign.
    """

    terrain: NDArray[np.int8]
    spawns: tuple[tuple[Cell, ...], ...]
    objectives: tuple[Cell, ...]
    tiles: tuple[tuple[Cell, str], ...] = ()

    def __post_init__(self) -> None:
        self.terrain.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameMap) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        rows = [[_SIGNS[kind] for kind in row] for row in self.terrain.tolist()]
        for sign, cells in [("*", self.objectives), *enumerate(self.spawns, 1)]:
            for x, y in cells:
                rows[y][x] = str(sign)
        for (x, y), tile in self.tiles:
            rows[y][x] = tile
        return "\n".join("".join(row) for row in rows)

    def _key(self) -> tuple[object, ...]:
        return self.terrain.shape, self.terrain.tobytes(), self.spawns, self.objectives, self.tiles


def clean_map(text: str) -> str:
    """`text` without indentation, trailing spaces or blank lines round it."""
    return "\n".join(row.strip() for row in text.strip().splitlines()).replace("O", "o")


def tile_sign(key: str) -> str:
    """The sign that a key of `[tiles]` gives its tile."""
    sign = fold(key)
    if len(sign) != 1 or not sign.isprintable():
        raise ValueError(f"must be named by the one character that marks it on the map, not {key!r}")
    if sign in _TERRAIN:
        raise ValueError(f"cannot have the sign {key!r}, which is taken: the signs are {_LEGEND}")
    return sign


def read_map(text: str, teams: Sequence[TeamSetup], tiles: Mapping[str, Tile]) -> GameMap:
    """The map that the clean `text` draws, checked for these teams."""
    rows = text.split("\n")
    terrain = _terrain(rows, tiles)
    marks: dict[str, list[Cell]] = {}
    for y, row in enumerate(rows):
        for x, sign in enumerate(row):
            marks.setdefault(fold(sign), []).append((x, y))
    for sign, what, most in [("+", "doors", MAX_DOORS), ("*", "objectives", MAX_OBJECTIVES)]:
        if (count := len(marks.get(sign, []))) > most:
            raise refuse(f"there may be at most {most} {what}, not {count}", "map")
    placed = [(cell, sign) for sign in tiles for cell in marks.get(sign, [])]
    pickups = [cell for cell, sign in placed if tiles[sign].returns]
    if len(pickups) > MAX_PICKUPS:
        raise refuse(f"there may be at most {MAX_PICKUPS} pickups, not {len(pickups)}", "map")
    spawns = [team.spawns or marks.get(str(index + 1), []) for index, team in enumerate(teams)]
    objectives = marks.get("*", [])
    _check_spawns(terrain, teams, spawns)
    _check_paths(terrain, teams, spawns, objectives, pickups)
    return build_map(terrain, teams, spawns, objectives, placed)


def build_map(
    terrain: NDArray[np.int8],
    teams: Sequence[TeamSetup],
    spawns: Sequence[Iterable[Cell]],
    objectives: Iterable[Cell],
    tiles: Iterable[tuple[Cell, str]],
) -> GameMap:
    """A map whose spawns are listed alike in each team's frame, so that mirrored teams start mirrored."""

    def in_order(cells: Iterable[Cell], rotation: int) -> tuple[Cell, ...]:
        return tuple(sorted(cells, key=lambda cell: turn(cell, rotation // 90, terrain.shape)[::-1]))

    ordered = tuple(in_order(cells, team.rotation) for team, cells in zip(teams, spawns, strict=True))
    return GameMap(terrain, ordered, in_order(objectives, 0), tuple(sorted(tiles)))


def turn(cell: Cell, quarters: int, shape: tuple[int, ...]) -> Cell:
    """Where `cell` lies once a map of `shape` (height, width) is turned clockwise by so many quarter turns."""
    (x, y), (height, width) = cell, shape
    return [(x, y), (height - 1 - y, x), (width - 1 - x, height - 1 - y), (y, width - 1 - x)][quarters % 4]


def reachable(terrain: NDArray[np.int8], start: Cell) -> set[Cell]:
    """The cells that can be walked to from `start`, opening doors. As corners cannot be cut, diagonals add none."""
    ys, xs = np.nonzero((terrain == FLOOR) | (terrain == DOOR))
    walkable = set(zip(xs.tolist(), ys.tolist(), strict=True))
    found, frontier = {start}, [start]
    while frontier:
        x, y = frontier.pop()
        for cell in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if cell in walkable and cell not in found:
                found.add(cell)
                frontier.append(cell)
    return found


def _terrain(rows: list[str], tiles: Mapping[str, Tile]) -> NDArray[np.int8]:
    if rows == [""]:
        raise refuse("is empty", "map")
    widths = [len(row) for row in rows]
    if max(widths) > MAX_SIDE or len(rows) > MAX_SIDE:
        raise refuse(f"may be at most {MAX_SIDE}x{MAX_SIDE} cells, not {max(widths)}x{len(rows)}", "map")
    width = max(filter(None, widths), key=widths.count)  # the commonest, so that the odd row gets the blame
    for y, row in enumerate(rows):
        for x, sign in enumerate(row):
            if sign not in _TERRAIN and fold(sign) not in tiles:
                legend = f"{_LEGEND}, and those of [tiles]" + f": {' '.join(tiles)}" * bool(tiles)
                raise refuse(f"unknown sign {sign!r} at x={x}, y={y}; the signs are {legend}", "map", y)
        if len(row) != width:
            raise refuse(f"is ragged: the row y={y} has {len(row)} cells, where others have {width}", "map", y)
    return np.array([[_TERRAIN.get(sign, FLOOR) for sign in row] for row in rows], np.int8)


def _check_spawns(terrain: NDArray[np.int8], teams: Sequence[TeamSetup], spawns: Sequence[Sequence[Cell]]) -> None:
    height, width = terrain.shape
    owners: dict[Cell, str] = {}
    for index, (team, cells) in enumerate(zip(teams, spawns, strict=True)):
        if len(cells) < team.size:
            found = f"its `spawns` list {len(cells)}" if team.spawns else f"the map has {len(cells)} marked {index + 1}"
            cause = f"the team {team.name!r} needs a spawn cell for each of its {team.size} units, but {found}"
            raise refuse(cause, "teams", index, "size")
        for x, y in cells:
            if not (0 <= x < width and 0 <= y < height):
                raise _bad_spawn(team, index, (x, y), f"is outside the {width}x{height} map")
            if terrain[y, x] != FLOOR:
                raise _bad_spawn(team, index, (x, y), f"is in {_OBSTACLES[terrain[y, x]]}")
            if (x, y) in owners:
                raise _bad_spawn(team, index, (x, y), f"is already a spawn of {owners[x, y]!r}")
            owners[x, y] = team.name


def _check_paths(
    terrain: NDArray[np.int8],
    teams: Sequence[TeamSetup],
    spawns: Sequence[Sequence[Cell]],
    objectives: list[Cell],
    pickups: list[Cell],
) -> None:
    # The area that holds most of the marks is the map proper, so that the stray one gets the blame.
    marks = [cell for cells in spawns for cell in cells] + objectives
    areas: list[set[Cell]] = []
    for cell in marks:
        if not any(cell in area for area in areas):
            areas.append(reachable(terrain, cell))
    main = max(areas, key=lambda area: len(area.intersection(marks)))
    cause = "is unreachable from x={}, y={}: walls or low cover shut it off".format(
        *next(c for c in marks if c in main)
    )
    for index, (team, cells) in enumerate(zip(teams, spawns, strict=True)):
        for cell in cells:
            if cell not in main:
                raise _bad_spawn(team, index, cell, cause)
    for what, cells in (("objective", objectives), ("pickup", pickups)):
        for x, y in cells:
            if (x, y) not in main:
                raise refuse(f"the {what} at x={x}, y={y} {cause}", "map", y)


def _bad_spawn(team: TeamSetup, index: int, cell: Cell, cause: str) -> ScenarioError:
    place: tuple[str | int, ...] = ("teams", index, "spawns") if team.spawns else ("map", cell[1])
    return refuse(f"the spawn of {team.name!r} at x={cell[0]}, y={cell[1]} {cause}", *place)
