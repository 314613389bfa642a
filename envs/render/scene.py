"""What there is to draw, as plain data in the map's frame, for the window, the text view and the HTML viewer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

Cell = tuple[int, int]  # x, y


@dataclass(frozen=True)
class Side:
    name: str
    color: str


@dataclass(frozen=True)
class Move:
    """One of a kit's skills."""

    name: str
    windup: int


@dataclass(frozen=True)
class Character:
    name: str
    team: int


@dataclass(frozen=True)
class Loadout:
    """A kit."""

    name: str
    role: str
    health: int
    mana: int
    skills: tuple[Move, ...]


@dataclass(frozen=True)
class Sight:
    range: float
    half_angle: float  # radians


@dataclass(frozen=True)
class Board:
    """All that stays the same through one game."""

    name: str
    width: int
    height: int
    terrain: tuple[str, ...]  # rows of "#" wall, "o" low cover, "." floor and "+" door
    doors: tuple[Cell, ...]
    teams: tuple[Side, ...]
    units: tuple[Character, ...]
    kits: tuple[Loadout, ...]
    sight: Sight
    time_limit: int
    scored: bool  # whether the score, or else the number alive, tells who leads


@dataclass(frozen=True, slots=True)
class Figure:
    """A unit as the view knows it. One that the view has never seen has no figure."""

    unit: int
    x: int
    y: int
    facing: int
    kit: int
    health: int
    alive: bool = True
    age: int = 0  # ticks since it was seen
    skill: int = -1  # the one it is winding up
    windup: int = 0  # ticks left; at 0 the skill goes off
    target: int = -1
    blocking: bool = False
    stunned: bool = False
    slowed: bool = False
    carrying: bool = False
    # Only a unit's own team knows these.
    mana: int | None = None
    potions: int | None = None
    cooldowns: list[int] | None = None


@dataclass(frozen=True, slots=True)
class Site:
    """A control point, a raid's site or a home."""

    x: int
    y: int
    cells: tuple[Cell, ...]
    label: str
    owner: int = -1
    claimant: int = -1
    progress: float = 0.0


@dataclass(frozen=True, slots=True)
class Zone:
    """The safe circle, in cells from the map's top left corner."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True, slots=True)
class Change:
    """Health that a unit lost or regained this tick."""

    unit: int
    amount: int  # negative for damage


@dataclass(frozen=True, slots=True)
class Noise:
    unit: int  # who heard it
    direction: int


@dataclass(frozen=True)
class Scene:
    """One tick, as one team knows it or (team None) as it is."""

    tick: int
    team: int | None
    figures: tuple[Figure, ...]
    dead: tuple[int, ...]
    open: tuple[bool, ...]  # per door
    sites: tuple[Site, ...]
    scores: tuple[int, ...]  # per team
    alive: tuple[int, ...]  # per team
    zone: Zone | None
    visible: np.ndarray | None  # (height, width) bool; None in the all-seeing view
    changes: tuple[Change, ...] = ()
    noises: tuple[Noise, ...] = ()
    outcome: str = ""  # a few words, once the game is over
    winner: int = -1


def with_fallen(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """A team's scenes, with a mark for each enemy that was in sight until it died. The team's state forgets those."""
    earlier: tuple[Figure, ...] = ()
    for scene in scenes:
        gone = set(scene.dead) - {figure.unit for figure in scene.figures}
        fallen = [Figure(f.unit, f.x, f.y, f.facing, f.kit, 0, False) for f in earlier if f.unit in gone and not f.age]
        earlier = (*scene.figures, *fallen)
        yield replace(scene, figures=earlier)
