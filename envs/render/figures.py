"""Paints the units of a scene, and what passes between them: wind-ups, hits and noises."""

import math

from fogline.envs.render.pen import Pen, Point, arc_points, around
from fogline.envs.render.scene import Board, Figure, Loadout, Scene
from fogline.envs.render.style import EMBLEMS, PALETTE

BODY = 0.39  # a unit's radius, in cells


def angle_of(direction: int) -> float:
    return math.tau * (direction / 8 - 0.25)


def middle(figure: Figure) -> Point:
    return figure.x + 0.5, figure.y + 0.5


def draw_figures(pen: Pen, board: Board, scene: Scene) -> None:
    places = {figure.unit: middle(figure) for figure in scene.figures}
    colors = [board.teams[unit.team].color for unit in board.units]
    present = [figure for figure in scene.figures if figure.alive and not figure.age]
    for figure in scene.figures:
        if not figure.alive:
            _draw_fallen(pen, figure, colors[figure.unit])
        elif figure.age:
            _draw_ghost(pen, figure, colors[figure.unit])
    for noise in scene.noises:
        angle = angle_of(noise.direction)
        for radius, spread in ((1, 0.34), (1.22, 0.25), (1.44, 0.16)):
            pen.arc(places[noise.unit], radius, angle - spread, angle + spread, PALETTE["text"], 0.05, 0.5)
    for figure in present:
        if figure.target in places and figure.windup:
            _draw_aim(pen, middle(figure), places[figure.target], colors[figure.unit])
        elif figure.target in places and figure.target != figure.unit:
            helps = board.units[figure.target].team == board.units[figure.unit].team
            pen.line(middle(figure), places[figure.target], PALETTE["heal" if helps else "hit"], 0.1)
    changes = [
        (places[change.unit], change.amount, PALETTE["heal" if change.amount > 0 else "hit"])
        for change in scene.changes
        if change.unit in places
    ]
    for place, _, color in changes:
        pen.disc(place, BODY + 0.28, color, 0.3)
    for figure in present:
        _draw_body(pen, figure, board.kits[figure.kit], colors[figure.unit])
        _draw_states(pen, figure, board.kits[figure.kit])
    for figure in present:
        x, y = figure.x + 0.5, max(figure.y + 0.5, 0.66)  # The top row's bars must stay in the picture.
        pen.box(x - 0.38, y - 0.66, 0.76, 0.18, PALETTE["ink"])
        pen.box(x - 0.34, y - 0.62, 0.68 * figure.health / board.kits[figure.kit].health, 0.1, PALETTE["text"])
    for (x, y), amount, color in changes:
        pen.text(f"{amount:+}", (x, y - 0.9 if y > 1 else y + 0.8), 0.38, color, edge=PALETTE["ink"])


def _draw_fallen(pen: Pen, figure: Figure, color: str) -> None:
    x, y = middle(figure)
    for side in (-0.22, 0.22):
        pen.line((x - 0.22, y - side), (x + 0.22, y + side), color, 0.1, 0.6)


def _draw_ghost(pen: Pen, figure: Figure, color: str) -> None:
    pen.disc(middle(figure), BODY, color, 0.14)
    pen.dashed_ring(middle(figure), BODY, color, 0.06, max(0.4, 0.95 - figure.age / 50))
    pen.text("?", middle(figure), 0.5, color)


def _draw_aim(pen: Pen, start: Point, end: Point, color: str) -> None:
    angle = math.atan2(end[1] - start[1], end[0] - start[0])
    for dot in range(int(math.dist(start, end) / 0.3)):
        pen.disc(around(start, dot * 0.3, angle), 0.05, color)


def _draw_body(pen: Pen, figure: Figure, kit: Loadout, color: str) -> None:
    center, angle = middle(figure), angle_of(figure.facing)
    for radius, paint in ((BODY + 0.06, PALETTE["ink"]), (BODY, color)):
        back = arc_points(center, radius, angle + 0.8, angle + math.tau - 0.8)
        pen.polygon([*back, around(center, radius * 1.6, angle)], paint)
    pen.polygon([(center[0] + dx * BODY, center[1] + dy * BODY) for dx, dy in EMBLEMS[kit.role]], PALETTE["ink"])


def _draw_states(pen: Pen, figure: Figure, kit: Loadout) -> None:
    (x, y), angle = middle(figure), angle_of(figure.facing)
    if figure.windup:
        done = 1 - figure.windup / (kit.skills[figure.skill].windup + 1)
        pen.arc((x, y), BODY + 0.12, -math.pi / 2, math.tau * (done - 0.25), PALETTE["text"], 0.07)
    if figure.blocking:
        pen.arc((x, y), BODY + 0.3, angle - 1.1, angle + 1.1, PALETTE["text"], 0.14)
    if figure.stunned:
        for star in range(3):
            pen.disc(around((x, y), 0.55, math.tau * star / 3), 0.11, PALETTE["hit"])
    if figure.slowed:
        pen.line((x - 0.3, y + 0.55), (x + 0.3, y + 0.55), PALETTE["zone"], 0.12)
    if figure.carrying:
        for radius, paint in ((0.33, PALETTE["ink"]), (0.26, PALETTE["hit"])):
            pen.polygon([around((x + 0.42, y + 0.36), radius, corner * math.pi / 2) for corner in range(4)], paint)
