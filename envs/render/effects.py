"""Adds areas, criticals, pushes and dashes to a scene. It reads only scenes, so it knows no more than their view."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fogline.envs.render.backdrop import Cell
from fogline.envs.render.blows import Blow
from fogline.envs.render.scene import Area, Figure, Scene, Trail, health_changes
from fogline.envs.scenario.maps import COVER, WALL
from fogline.envs.support.geometry import distance
from fogline.envs.tables.rules import Rules


def has_indirect_effects(rules: Rules) -> bool:
    """Whether a unit's health can change by anything but a skill that is aimed at it, a potion or the zone."""
    of_skills = rules.skills.area.any() or rules.skills.leech.any()
    return bool(of_skills or rules.num_statuses or rules.game.tiles or rules.scenario.mods)


class Effects:
    """For the scenes on one board, which is in the world's frame."""

    def __init__(self, rules: Rules, board: int) -> None:
        self.rules, self.board = rules, board
        self._indirect = has_indirect_effects(rules)
        self._any = bool(self._indirect or rules.game.shoves or rules.skills.critical_chance.any())

    def added(self, scene: Scene, before: Scene | None) -> Scene:
        """`before` is the same view's scene of the last tick, if there is one."""
        if not self._any:
            return scene
        casts = _casts(scene)
        areas = (*self._wound_up(scene), *(self._area(scene, cast, 1) for cast in casts if cast.aim_x >= 0))
        scene = replace(scene, areas=areas, criticals=tuple(_criticals(scene, casts)))
        if before is not None and self.rules.game.shoves:
            scene = replace(scene, trails=tuple(self._trails(scene, before, casts)))
        if before is not None and scene.team is not None and self._indirect:
            scene = replace(scene, changes=scene.changes | health_changes(before, scene))
        return scene

    def throughout(self, scenes: Sequence[Scene]) -> list[Scene]:
        """For a view's scenes of one tick after another."""
        return list(map(self.added, scenes, [None, *scenes]))

    def _wound_up(self, scene: Scene) -> Iterator[Area]:
        for figure in scene.figures:
            if figure.aim and figure.windup:
                whole = int(self.rules.skills.windup[figure.kit, figure.skill]) + 1
                yield self._area(scene, _cast_of(figure), round(1 - figure.windup / whole, 3))

    def _area(self, scene: Scene, cast: Blow, progress: float) -> Area:
        """Its cells are those that it takes in by the rules, with the doors as the view knows them."""
        rules, skill = self.rules, (cast.kit, cast.skill)
        rows, columns = np.ogrid[: rules.side, : rules.side]
        dx, dy = columns - cast.aim_x, rows - cast.aim_y
        centre = rules.place(np.array(self.board), rules.cell(np.array(cast.aim_x), np.array(cast.aim_y)))
        inside = (distance(dx, dy) <= rules.skills.area[skill]) & ~np.isin(rules.terrain[self.board], (WALL, COVER))
        inside &= rules.clear_line(centre, rules.offset(dx, dy), closed_doors(scene.open))
        cells = tuple((x, y) for y, x in np.argwhere(inside).tolist())
        return Area(cast.caster, cast.aim_x, cast.aim_y, cells, bool(rules.skills.hostile[skill]), progress)

    def _trails(self, scene: Scene, before: Scene, casts: tuple[Blow, ...]) -> Iterator[Trail]:
        earlier = {figure.unit: figure for figure in before.figures if figure.alive and not figure.age}
        for figure in scene.figures:
            if figure.age or (was := earlier.get(figure.unit)) is None:
                continue
            steps = max(abs(figure.x - was.x), abs(figure.y - was.y))
            cause = self._cause(was, scene, casts) if steps else ""
            if cause or steps > 1:
                yield Trail(figure.unit, was.x, was.y, cause or "unseen")

    def _cause(self, was: Figure, scene: Scene, casts: tuple[Blow, ...]) -> str:
        """The effect that is known to have acted on the unit that stood so in the last tick, if any."""
        rules, areas = self.rules, {area.caster: area for area in scene.areas}
        if any(cast.caster == was.unit and rules.skills.dash[cast.kit, cast.skill] for cast in casts):
            return "dash"
        for cast in casts:
            push, hit = rules.skills.push[cast.kit, cast.skill], cast.target == was.unit and not cast.blocked
            if area := areas.get(cast.caster):
                is_enemy = rules.team_of[cast.caster] != rules.team_of[was.unit]
                hit = is_enemy == area.hostile and (was.x, was.y) in area.cells
            if push and hit:
                return "push" if push > 0 else "pull"
        return ""


def closed_doors(is_open: tuple[bool, ...]) -> np.ndarray:
    """A bit each, as the rules take them."""
    return np.array(sum(1 << door for door, swung in enumerate(is_open) if not swung), np.uint32)


def _casts(scene: Scene) -> tuple[Blow, ...]:
    """The known skills that landed; or where no events tell of them, those that are seen to go off."""
    if scene.blows is not None:
        return tuple(blow for blow in scene.blows if blow.caster >= 0)
    return tuple(_cast_of(figure) for figure in scene.figures if figure.skill >= 0 and not figure.windup)


def _cast_of(figure: Figure) -> Blow:
    x, y = figure.aim or (-1, -1)
    return Blow(figure.unit, -1 if figure.aim else figure.target, figure.kit, figure.skill, aim_x=x, aim_y=y)


def _criticals(scene: Scene, casts: tuple[Blow, ...]) -> Iterator[Cell]:
    places = {figure.unit: (figure.x, figure.y) for figure in scene.figures if not figure.age}
    for cast in casts:
        if cast.critical and cast.aim_x >= 0:
            yield cast.aim_x, cast.aim_y
        elif cast.critical and cast.target in places:
            yield places[cast.target]
