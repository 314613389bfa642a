"""Drawing one symmetric, connected map with rooms and doors from a seed.

Everything is placed together with its images under the map's rotation. All draws come from `random.Random.random`,
the one stream that Python promises never to change, so a seed means the same map everywhere.
"""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fogline.envs.scenario.maps import COVER, DOOR, FLOOR, WALL, Cell, GameMap, build_map, reachable, turn
from fogline.envs.scenario.parts import Generator, TeamSetup
from fogline.envs.scenario.schema import Scenario
from fogline.envs.support.limits import MAX_DOORS, MAX_OBJECTIVES, MAX_PICKUPS

_ROOM_TRIES = 30
_TILE_TRIES = 20
_SMALLEST_WITH_ROOMS = 9  # cells a side


@dataclass(frozen=True)
class Brief:
    """What all maps of a pool have in common."""

    shape: tuple[int, ...]  # (height, width)
    step: int  # the quarter turns that map it onto itself: 1 or 2
    teams: tuple[TeamSetup, ...]
    spawn_cells: int  # for each team
    objectives: int
    settings: Generator
    tiles: tuple[tuple[str, int, bool], ...]  # each one's sign, its number of cells, and whether it is a pickup

    @classmethod
    def like(cls, fixed: GameMap, scenario: Scenario) -> "Brief":
        """The brief for maps that can stand in for `fixed`, the scenario's own."""
        teams, counts = scenario.teams, Counter(sign for _, sign in fixed.tiles)
        tiles = tuple((sign, counts[sign], tile.returns > 0) for sign, tile in scenario.tiles.items() if counts[sign])
        height, width = fixed.terrain.shape
        four_sided = height == width and (len(teams) > 2 or any(team.rotation % 180 for team in teams))
        largest = max(team.size for team in teams)
        spawn_cells = min(max(map(len, fixed.spawns)), 2 * largest + 2)
        step = 1 if four_sided else 2
        return cls((height, width), step, teams, spawn_cells, len(fixed.objectives), scenario.generator, tiles)


def generate(brief: Brief, seed: str) -> GameMap | None:
    """The map of this seed, or None if its pieces did not fit."""
    draft = _Draft(brief, seed)
    spawns = draft.place_spawns()
    if spawns is None:
        return None
    draft.place_rooms()
    if not draft.doors and brief.settings.rooms and min(brief.shape) >= _SMALLEST_WITH_ROOMS:
        return None
    objectives = draft.place_objectives()
    draft.scatter(WALL, brief.settings.walls, longest=4)
    draft.scatter(COVER, brief.settings.cover, longest=2)
    walkable = np.isin(draft.terrain, (FLOOR, DOOR)).sum()
    if len(objectives) < brief.objectives or len(reachable(draft.terrain, spawns[0][0])) < walkable:
        return None
    tiles = draft.place_tiles({*objectives, *draft.images(cell for camp in spawns for cell in camp)})
    return None if tiles is None else build_map(draft.terrain, brief.teams, spawns, objectives, tiles.items())


def _box(left: int, top: int, right: int, bottom: int) -> list[Cell]:
    return [(x, y) for y in range(top, bottom + 1) for x in range(left, right + 1)]


def _with_margin(cells: Iterable[Cell]) -> set[Cell]:
    return {near for x, y in cells for near in _box(x - 1, y - 1, x + 1, y + 1)}


class _Draft:
    """A map being drawn."""

    def __init__(self, brief: Brief, seed: str) -> None:
        self.brief = brief
        self.height, self.width = brief.shape
        self.turns = range(0, 4, brief.step)
        self.random = random.Random(seed).random
        self.terrain = np.full(brief.shape, FLOOR, np.int8)
        self.centre = self.images([(self.width // 2, self.height // 2)])  # one cell if both sides are odd
        self.taken = set(self.centre)  # cells that later pieces must leave as they are
        self.room_centres: list[Cell] = []
        self.doors = 0

    def draw(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def anywhere(self) -> Cell:
        return self.draw(0, self.width - 1), self.draw(0, self.height - 1)

    def inside(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.width and 0 <= cell[1] < self.height

    def images(self, cells: Iterable[Cell]) -> set[Cell]:
        return {turn(cell, turns, self.brief.shape) for cell in cells if self.inside(cell) for turns in self.turns}

    def paint(self, cells: Iterable[Cell], kind: int) -> int:
        images = self.images(cells)
        for x, y in images:
            self.terrain[y, x] = kind
        return len(images)

    def place_spawns(self) -> list[list[Cell]] | None:
        """Camps along the bottom edge, from its left. A team gets the image that lies there in its own frame."""
        crowd = dict.fromkeys(self.turns, 0)
        seats = []
        for team in self.brief.teams:
            own = team.rotation // 90
            side = min(crowd, key=lambda turns: (crowd[turns], turns != own, turns != (own + 2) % 4))
            seats.append((side, crowd[side]))
            crowd[side] += 1
        count = max(crowd.values())
        shift = self.draw(0, self.width // (5 * count))
        camps = [self.camp(shift + index * self.width // count) for index in range(count)]
        if any(len(camp) < self.brief.spawn_cells for camp in camps):
            return None
        return [[turn(cell, -side, self.brief.shape) for cell in camps[index]] for side, index in seats]

    def camp(self, middle: int) -> list[Cell]:
        cells = _box(0, 0, self.width - 1, self.height - 1)
        cells.sort(key=lambda cell: (cell[0] - middle) ** 2 + (self.height - 1 - cell[1]) ** 2)
        camp: list[Cell] = []
        for cell in cells:
            if len(camp) == self.brief.spawn_cells:
                break
            if cell not in self.taken:
                camp.append(cell)
                self.taken |= self.images([cell])
        self.taken |= self.images(_with_margin(camp))
        return camp

    def central_objective(self) -> bool:
        return len(self.centre) == 1 and self.brief.objectives % len(self.turns) == 1

    def place_rooms(self) -> None:
        rooms = 0
        if self.central_objective() and self.brief.settings.rooms and min(self.brief.shape) >= 15:
            x, y = self.width // 2, self.height // 2
            across = self.draw(2, 3)
            down = across if self.brief.step == 1 else self.draw(2, 3)
            rooms += self.place_room(x - across, y - down, x + across, y + down, central=True)
        longest = max(4, min(8, min(self.brief.shape) // 3 + 1))
        shortest = 5 if longest > 5 else 4
        for _ in range(_ROOM_TRIES * self.brief.settings.rooms):
            if rooms >= self.brief.settings.rooms:
                break
            across, down = self.draw(shortest, longest + 1) - 1, self.draw(shortest, longest) - 1
            # A room may jut out by one cell: the map's edge is then its wall.
            left, top = self.draw(-1, self.width - across), self.draw(-1, self.height - down)
            rooms += len(self.turns) * self.place_room(left, top, left + across, top + down)

    def place_room(self, left: int, top: int, right: int, bottom: int, central: bool = False) -> bool:
        area = [cell for cell in _box(left, top, right, bottom) if self.inside(cell)]
        if not (self.taken - self.centre if central else self.taken).isdisjoint(area):
            return False
        plot = self.images(_with_margin(area))
        apart = all(
            _with_margin(area).isdisjoint(turn(cell, turns, self.brief.shape) for cell in area)
            for turns in self.turns[1:]
        )
        sides = [  # without their corners, and only those with ground beyond them
            side
            for side, has_outside in [
                (_box(left + 1, top, right - 1, top), top > 0),
                (_box(right, top + 1, right, bottom - 1), right < self.width - 1),
                (_box(left + 1, bottom, right - 1, bottom), bottom < self.height - 1),
                (_box(left, top + 1, left, bottom - 1), left > 0),
            ]
            if has_outside
        ]
        if not central:
            sides.sort(key=lambda _: self.random())
        sides = sides[: self.brief.step if central else self.draw(2, 3)]  # a central room is its own image
        if not (central or (apart and len(sides) >= 2)) or self.doors + len(sides) * len(self.turns) > MAX_DOORS:
            return False
        self.paint([(x, y) for x, y in area if x in (left, right) or y in (top, bottom)], WALL)
        for index, side in enumerate(sides):
            gap = min(self.brief.settings.opening, len(side)) if index == 1 else 0
            start = self.draw(0, len(side) - max(gap, 1))
            if gap:
                self.paint(side[start : start + gap], FLOOR)
            else:
                self.doors += self.paint([side[start]], DOOR)
        self.taken |= plot
        if not central:
            self.room_centres.append(((left + right) // 2, (top + bottom) // 2))
        return True

    def place_objectives(self) -> set[Cell]:
        """In the rooms first, then in the open. Symmetry may call for a few more than the fixed map has."""
        objectives = set(self.centre) if self.central_objective() else set()
        open_ground = [cell for cell in (self.anywhere() for _ in range(40)) if cell not in self.taken]
        for cell in self.room_centres + open_ground:
            more = objectives | self.images([cell])
            if len(objectives) < self.brief.objectives and len(more) <= MAX_OBJECTIVES:
                objectives = more
        self.taken |= _with_margin(objectives)
        return objectives

    def place_tiles(self, reserved: set[Cell]) -> dict[Cell, str] | None:
        """As many of each as the fixed map has, or a few more for symmetry: pickups singly, and terrain in patches."""
        tiles: dict[Cell, str] = {}
        pickups = 0
        for sign, wanted, is_pickup in self.brief.tiles:
            cells: set[Cell] = set()
            for _ in range(_TILE_TRIES * wanted):
                x, y = self.anywhere()
                for cell in [(x, y)] if is_pickup else _box(x, y, x + 1, y + 1):
                    free = self.inside(cell) and self.terrain[cell[::-1]] == FLOOR
                    if len(cells) < wanted and free and cell not in reserved and cell not in tiles:
                        cells |= self.images([cell])
                if len(cells) >= wanted:
                    break
            pickups += len(cells) * is_pickup
            if len(cells) < wanted or pickups > MAX_PICKUPS:
                return None
            tiles |= dict.fromkeys(cells, sign)
        return tiles

    def scatter(self, kind: int, percent: int, longest: int) -> None:
        """Straight pieces that touch no other, until they cover `percent` of the map or the tries run out."""
        left = wanted = -(-self.width * self.height * percent // 100)
        for _ in range(6 * wanted):
            if left <= 0:
                break
            (x, y), more = self.anywhere(), self.draw(0, longest - 1)
            piece = _box(x, y, x + more, y) if self.draw(0, 1) else _box(x, y, x, y + more)
            if self.taken.isdisjoint(piece):
                left -= self.paint(piece, kind)
                self.taken |= self.images(_with_margin(piece))
