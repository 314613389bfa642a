"""A view's event log, in words. It is told from that view's scenes alone, so it knows no more than they do."""

from collections.abc import Iterator, Sequence
from typing import Any

from fogline.envs.render.backdrop import Backdrop
from fogline.envs.render.scene import Scene

Line = tuple[str | int, ...]  # A number stands for that unit's name.

_DIRECTIONS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def narrate(backdrop: Backdrop, scenes: Sequence[Scene]) -> list[dict[str, Any]]:
    """Entries of `tick` (the scene's number), `parts` and `major`, oldest first."""
    log: list[dict[str, Any]] = [{"tick": 0, "parts": ("The game begins",), "major": False}]
    for tick in range(1, len(scenes)):
        for teller in (_senses, _fighting, _doors, _turning_points):
            lines = teller(backdrop, scenes[tick - 1], scenes[tick])
            log += ({"tick": tick, "parts": parts, "major": teller is _turning_points} for parts in lines)
    return log


def _senses(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    then, now = ({figure.unit for figure in each.figures if not figure.age} for each in (before, scene))
    for unit in sorted(now - then):
        yield unit, " is spotted"
    for unit in sorted(then - now - set(scene.dead)):
        yield unit, " is out of sight"
    for unit, direction in sorted(scene.noises.items() - before.noises.items()):
        yield unit, f" hears something to the {_DIRECTIONS[direction]}"


def _fighting(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    earlier = {figure.unit: figure for figure in before.figures}
    for figure in scene.figures:
        was = earlier.get(figure.unit)
        if figure.skill >= 0 and not figure.windup:
            skill = backdrop.kits[figure.kit].skills[figure.skill]
            aim = () if figure.target in (-1, figure.unit) else (" on ", figure.target)
            yield figure.unit, f" casts {skill}", *aim
        elif was and was.windup and figure.skill < 0 and figure.alive and not figure.age:
            yield figure.unit, " is interrupted"
        if was and (figure.potions or 0) < (was.potions or 0):
            yield figure.unit, " drinks a potion"
    for unit, amount in scene.changes.items():
        yield unit, f" {'regains' if amount > 0 else 'loses'} {abs(amount)} health"


def _doors(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    for (x, y), was_open, is_open in zip(backdrop.doors, before.open, scene.open, strict=True):
        if was_open != is_open:
            yield (f"The door at {x}, {y} is {'open' if is_open else 'shut'}",)


def _turning_points(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    for unit in sorted(set(before.dead) ^ set(scene.dead)):
        yield unit, " dies" if unit in scene.dead else " is back"
    for was, site in zip(before.sites, scene.sites, strict=True):
        if site.owner not in (was.owner, -1):
            yield (f"{backdrop.teams[site.owner].name} takes point {site.label}",)
    if not backdrop.scored:
        for team, old, new in zip(backdrop.teams, before.scores, scene.scores, strict=True):
            if new != old:
                yield (f"{team.name} {('loses its work', 'has done its work', 'gets home')[new]}",)
    if scene.outcome:
        yield (scene.outcome,)
