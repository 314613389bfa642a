"""What there is to draw, as plain data in the map's frame, for the window, the text view and the HTML viewer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fogline.envs.render.backdrop import Cell


class Figure(NamedTuple):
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


@dataclass(frozen=True)
class Site:
    """A control point, a raid's site or a home."""

    x: int
    y: int
    cells: tuple[Cell, ...]
    label: str
    owner: int = -1
    claimant: int = -1
    progress: float = 0.0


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
    zone: int | None  # the radius of the safe circle around the map's middle
    visible: np.ndarray | None  # (height, width) bool; None in the all-seeing view
    changes: dict[int, int]  # by unit: the health that it regained this tick, or (negative) lost
    noises: dict[int, int]  # by unit: the direction in which it heard something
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
