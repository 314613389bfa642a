"""What there is to draw, as plain data in the map's frame, for the window, the text view and the HTML viewer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fogline.envs.render.backdrop import FLAG, Backdrop, Cell
from fogline.envs.render.blows import Blow, merged
from fogline.envs.render.bulletins import Hearing, Notice, together

_MOST_IN_BUBBLE = 3


class Figure(NamedTuple):
    """A unit as the view knows it. One that the view has never seen has no figure."""

    unit: int
    x: int
    y: int
    facing: int
    kit: int  # -1 for the mark where another knower's unit fell, which does not tell its kit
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
    statuses: tuple[tuple[int, int], ...] = ()  # each one's number, and the ticks that it has left
    aim: Cell | None = None  # the centre of the area that it casts
    # Only a unit's own team knows these, and under private sight only the unit.
    mana: int | None = None
    potions: int | None = None
    cooldowns: tuple[int, ...] | None = None
    began: int | None = None  # the skill that it began in this tick, even if that was cut short at once


@dataclass(frozen=True)
class Area:
    """The cells that a skill takes in, round its centre."""

    caster: int
    x: int
    y: int
    cells: tuple[Cell, ...]
    hostile: bool
    progress: float  # of its wind-up; at 1 it lands


@dataclass(frozen=True)
class Trail:
    """The cell from which a unit was moved in this tick."""

    unit: int
    x: int
    y: int
    cause: str  # "push", "pull", "dash" or "unseen"


@dataclass(frozen=True)
class Site:
    """A control point, a raid's site, a home, or a goal of a mod."""

    x: int
    y: int
    cells: tuple[Cell, ...]  # none for a landmark
    label: str
    owner: int = -1
    claimant: int = -1  # whose the progress is, if anyone's
    progress: float = 0.0
    radius: int = 0  # in steps
    kind: str = "stand"  # a GoalKind's name
    icon: str = ""  # one of GOAL_SHAPES


@dataclass(frozen=True)
class Scene:
    """One tick, as one team or session knows it or (team None) as it is."""

    tick: int
    team: int | None
    figures: tuple[Figure, ...]
    dead: tuple[int, ...]
    absent: tuple[int, ...]  # the units that are left out of this game
    open: tuple[bool, ...]  # per door
    pickups: tuple[int | None, ...]  # per pickup: the ticks until it is expected back, or None out of sight
    sites: tuple[Site, ...]
    scores: tuple[int, ...]  # per team
    alive: tuple[int, ...]  # per team
    zone: int | None  # the radius of the safe circle around the map's middle
    visible: np.ndarray | None  # (height, width) bool; None in the all-seeing view
    changes: dict[int, int]  # by unit: the health that it regained this tick, or (negative) lost
    noises: dict[int, int]  # by unit: the direction in which it heard something
    outcome: str = ""  # a few words, once the game is over
    winner: int = -1
    session: int | None = None  # under private sight: whose view it is, if not all the team's
    doors_seen: tuple[bool, ...] = ()  # per door: whether it is in sight now
    blows: tuple[Blow, ...] | None = None  # None where no events tell of them
    said: dict[int, int] = field(default_factory=dict)  # by own unit: its symbol
    heard: tuple[Hearing, ...] = ()  # by own units
    notices: tuple[Notice, ...] = ()  # only where events tell of them
    # `Effects` adds these.
    areas: tuple[Area, ...] = ()
    criticals: tuple[Cell, ...] = ()  # where they landed
    trails: tuple[Trail, ...] = ()


def health_changes(before: Scene, scene: Scene) -> dict[int, int]:
    """By unit: how its health really changed, if it was in sight before and after."""
    had = {figure.unit: figure.health for figure in before.figures if figure.alive and not figure.age}
    amounts = {each.unit: each.health - had[each.unit] for each in scene.figures if each.unit in had and not each.age}
    return {unit: amount for unit, amount in amounts.items() if amount}


def label_drops(backdrop: Backdrop, sites: Sequence[Site]) -> list[float | None]:
    """How many cells below its middle each site's name is written, clear of icons and other names. A flag has none."""
    marked = {(site.x, site.y) for site in sites if site.icon or not site.cells}
    lines: Counter[Cell] = Counter()
    drops: list[float | None] = []
    for site in sites:
        cell, way = (site.x, site.y), 1 if site.y < backdrop.height - 1 else -1
        named = site.label not in ("", FLAG)
        drops.append(way * (0.9 * (cell in marked) + 0.45 * lines[cell]) if named else None)
        lines[cell] += named
    return drops


def standings(backdrop: Backdrop, scene: Scene) -> list[str]:
    """For each team: its score, or else how many are alive, and with them any score that a mod has given."""
    if backdrop.scored:
        return list(map(str, scene.scores))
    if has_extra_score(backdrop, scene):
        return [f"{alive} alive, score {score}" for alive, score in zip(scene.alive, scene.scores, strict=True)]
    return list(map(str, scene.alive))


def has_extra_score(backdrop: Backdrop, scene: Scene) -> bool:
    """Whether a mod has scored in a mode that has no score of its own."""
    return not (backdrop.scored or backdrop.raid) and any(scene.scores)


def bubbles(backdrop: Backdrop, scene: Scene) -> dict[int, str]:
    """By unit in sight: the symbol that it says. A listener has those of the speakers that the view can't see."""
    in_sight = {figure.unit for figure in scene.figures if not figure.age}
    words = {unit: [str(symbol)] for unit, symbol in scene.said.items()}
    for listener, speaker, symbol in scene.heard if scene.session is not None else ():
        if speaker in in_sight:
            words[speaker] = [str(symbol)]
        else:
            words.setdefault(listener, []).append(f"{backdrop.units[speaker].name}: {symbol}")
    return {
        unit: ", ".join(each[:_MOST_IN_BUBBLE] + ["..."] * (len(each) > _MOST_IN_BUBBLE))
        for unit, each in words.items()
        if unit in in_sight
    }


def pooled(scenes: Sequence[Scene], earlier: Scene | None) -> Scene:
    """What a team's sessions know together, from a scene of each. `earlier` is the last such scene."""
    figures = [figure for scene in scenes for figure in scene.figures]
    figures.sort(key=lambda each: (each.unit, -each.age, each.mana is not None, each.target, each.aim is not None))
    changes: Counter[int] = Counter()
    for scene in scenes:
        changes.update(scene.changes)

    def is_open(door: int) -> bool:
        # A session doesn't know when it saw a door, so where memories differ, the door stays as it was shown.
        beliefs = {s.open[door] for s in scenes if s.doors_seen[door]} or {s.open[door] for s in scenes}
        return earlier.open[door] if earlier and len(beliefs) > 1 else any(beliefs)

    def wait(pickup: int) -> int | None:
        return min((ticks for scene in scenes if (ticks := scene.pickups[pickup]) is not None), default=None)

    told = [scene.blows for scene in scenes if scene.blows is not None]
    return replace(
        scenes[0],
        session=None,
        figures=tuple({figure.unit: figure for figure in figures}.values()),  # the best known of each
        open=tuple(map(is_open, range(len(scenes[0].open)))),
        pickups=tuple(map(wait, range(len(scenes[0].pickups)))),
        doors_seen=tuple(map(any, zip(*(scene.doors_seen for scene in scenes), strict=True))),
        sites=tuple(max(same, key=lambda s: s.progress) for same in zip(*(s.sites for s in scenes), strict=True)),
        visible=np.any(np.array([scene.visible for scene in scenes]), axis=0),
        changes={unit: amount for unit, amount in changes.items() if amount},
        blows=_distinct([blow for blows in told for blow in blows]) if told else None,
        noises={unit: direction for scene in scenes for unit, direction in scene.noises.items()},
        said={unit: symbol for scene in scenes for unit, symbol in scene.said.items()},
        heard=tuple(hearing for scene in scenes for hearing in scene.heard),
        notices=together(scene.notices for scene in scenes),
    )


def _distinct(blows: list[Blow]) -> tuple[Blow, ...]:
    """Of several sessions. What came unseen to one, another may have seen."""
    seen = {blow.target for blow in blows if blow.caster >= 0}
    return tuple(blow for blow in merged(blows) if blow.caster >= 0 or blow.target not in seen)


def with_fallen(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """A view's scenes, in which the mark of a unit that was seen to fall stays for as long as it is dead."""
    earlier: tuple[Figure, ...] = ()
    for scene in scenes:
        unmarked = set(scene.dead) - {figure.unit for figure in scene.figures}
        earlier = (*scene.figures, *(figure for figure in earlier if figure.unit in unmarked and not figure.alive))
        yield replace(scene, figures=earlier)
