"""Paints the units of a scene, and what passes between them: wind-ups, hits, pushes, noises and speech."""

import math

from fogline.envs.render.backdrop import FLAG, Backdrop, Cell, Loadout
from fogline.envs.render.ground import draw_icon, draw_shape
from fogline.envs.render.pen import Pen, Point, arc_points, around, lettering
from fogline.envs.render.scene import Figure, Scene, bubbles
from fogline.envs.render.style import EMBLEMS, PALETTE

BODY = 0.39  # a unit's radius, in cells


def angle_of(direction: int) -> float:
    return math.tau * (direction / 8 - 0.25)


def middle(figure: Figure) -> Point:
    return figure.x + 0.5, figure.y + 0.5


def draw_figures(pen: Pen, backdrop: Backdrop, scene: Scene) -> None:
    places = {figure.unit: middle(figure) for figure in scene.figures}
    colors = [backdrop.teams[unit.team].color for unit in backdrop.units]
    present = [figure for figure in scene.figures if figure.alive and not figure.age]
    for figure in scene.figures:
        if not figure.alive:
            _draw_fallen(pen, figure, colors[figure.unit])
        elif figure.age:
            _draw_ghost(pen, figure, colors[figure.unit])
    for unit, direction in scene.noises.items():
        angle = angle_of(direction)
        for radius, spread in ((1, 0.34), (1.22, 0.25), (1.44, 0.16)):
            pen.arc(places[unit], radius, angle - spread, angle + spread, PALETTE["text"], 0.05, 0.5)
    for trail in scene.trails:
        _draw_trail(pen, (trail.x + 0.5, trail.y + 0.5), places[trail.unit], colors[trail.unit])
    for figure in present:
        end = (figure.aim[0] + 0.5, figure.aim[1] + 0.5) if figure.aim else places.get(figure.target)
        if end and figure.windup:
            _draw_aim(pen, middle(figure), end, colors[figure.unit])
        elif end and figure.target != figure.unit:
            helps = figure.target >= 0 and backdrop.units[figure.target].team == backdrop.units[figure.unit].team
            pen.line(middle(figure), end, PALETTE["heal" if helps else "hit"], 0.1)
    for cell in scene.criticals:
        _draw_critical(pen, cell)
    changes = [(places[unit], amount) for unit, amount in scene.changes.items() if unit in places]
    for place, amount in changes:
        pen.disc(place, BODY + 0.28, PALETTE["heal" if amount > 0 else "hit"], 0.3)
    for figure in present:
        hidden = any(backdrop.statuses[status].hidden for status, _ in figure.statuses)
        _draw_body(pen, figure, backdrop.kits[figure.kit], colors[figure.unit], hidden)
        _draw_states(pen, figure, backdrop.kits[figure.kit])
    for figure in present:
        x, y = figure.x + 0.5, max(figure.y + 0.5, 0.66)  # The top row's bars must stay in the picture.
        pen.box(x - 0.38, y - 0.66, 0.76, 0.18, PALETTE["ink"])
        pen.box(x - 0.34, y - 0.62, 0.68 * figure.health / backdrop.kits[figure.kit].health, 0.1, PALETTE["text"])
    for figure in present:
        _draw_statuses(pen, backdrop, figure)
        if figure.carrying:
            x, y = middle(figure)
            place, radius = ((x + 0.6, y - 0.25), 0.56) if backdrop.load == FLAG else ((x + 0.42, y + 0.36), 0.42)
            draw_shape(pen, backdrop.load, place, radius, backdrop.load_color(backdrop.units[figure.unit].team))
    for (x, y), amount in changes:
        color = PALETTE["heal" if amount > 0 else "hit"]
        pen.text(f"{amount:+}", (x, y - 0.9 if y > 1 else y + 0.8), 0.38, color, edge=PALETTE["ink"])
    for unit, words in bubbles(backdrop, scene).items():
        _draw_bubble(pen, backdrop, places[unit], words, colors[unit])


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


def _draw_trail(pen: Pen, start: Point, end: Point, color: str) -> None:
    """A streak that widens from where the unit stood, with chevrons that point its way."""
    angle, length = math.atan2(end[1] - start[1], end[0] - start[0]), math.dist(start, end)
    sides = [around(end, BODY, angle + turn * math.pi / 2) for turn in (1, -1)]
    pen.polygon([around(start, -0.25, angle), *sides], color, 0.3)
    for step in range(round(length / 0.5) - 1):
        tip = around(start, 0.2 + step * 0.5, angle)
        for turn in (2.4, -2.4):
            pen.line(tip, around(tip, 0.24, angle + turn), color, 0.07)


def _draw_critical(pen: Pen, cell: Cell) -> None:
    center = cell[0] + 0.5, cell[1] + 0.5
    for scale, paint in ((1.14, PALETTE["harm"]), (1, PALETTE["hit"])):
        radii = [0.86 * scale, 0.46 * scale] * 8
        pen.polygon([around(center, radius, math.tau * (at + 1) / 16) for at, radius in enumerate(radii)], paint)


def _draw_body(pen: Pen, figure: Figure, kit: Loadout, color: str, hidden: bool) -> None:
    """A hidden unit is hollow."""
    center, angle = middle(figure), angle_of(figure.facing)
    edge, inside = (color, PALETTE["ink"]) if hidden else (PALETTE["ink"], color)
    for radius, paint in ((BODY + 0.06, edge), (BODY, inside)):
        radius -= 0.03 * hidden
        back = arc_points(center, radius, angle + 0.8, angle + math.tau - 0.8)
        pen.polygon([*back, around(center, radius * 1.6, angle)], paint)
    if kit.role:
        pen.polygon([(center[0] + dx * BODY, center[1] + dy * BODY) for dx, dy in EMBLEMS[kit.role]], edge)
    else:
        pen.text(kit.badge, (center[0], center[1] + 0.02), min(0.56, 1.14 / (len(kit.badge) + 0.5)), edge)


def _draw_statuses(pen: Pen, backdrop: Backdrop, figure: Figure) -> None:
    """A row of icons at its feet."""
    count = len(figure.statuses)
    spacing, y = min(0.36, 1.2 / max(1, count)), min(figure.y + 0.98, backdrop.height - 0.2)
    for place, (status, _) in enumerate(figure.statuses):
        center = figure.x + 0.5 + (place - (count - 1) / 2) * spacing, y
        pen.disc(center, 0.2, PALETTE["ink"])
        draw_icon(pen, backdrop.statuses[status].icon, center, 0.155)


def _draw_states(pen: Pen, figure: Figure, kit: Loadout) -> None:
    (x, y), angle = middle(figure), angle_of(figure.facing)
    if figure.windup:
        done = 1 - figure.windup / (kit.windups[figure.skill] + 1)
        pen.arc((x, y), BODY + 0.12, -math.pi / 2, math.tau * (done - 0.25), PALETTE["text"], 0.07)
    if figure.blocking:
        pen.arc((x, y), BODY + 0.3, angle - 1.1, angle + 1.1, PALETTE["text"], 0.14)
    if figure.stunned:
        for star in range(3):
            pen.disc(around((x, y), 0.55, math.tau * star / 3), 0.11, PALETTE["hit"])
    if figure.slowed:
        pen.line((x - 0.3, y + 0.55), (x + 0.3, y + 0.55), PALETTE["zone"], 0.12)


def _draw_bubble(pen: Pen, backdrop: Backdrop, speaker: Point, words: str, color: str) -> None:
    """Above the unit and to its right, but within the picture."""
    size = max(0.44, 16 / pen.scale)
    width = max(lettering(words, round(size * pen.scale), PALETTE["ink"]).get_width() / pen.scale, size * 0.6) + 0.3
    height = size + 0.18
    left = max(0, min(speaker[0] + 0.35, backdrop.width - width))
    top = speaker[1] - 0.7 - height if speaker[1] > 0.7 + height else speaker[1] + 0.6
    root = min(max(speaker[0], left + 0.1), left + width - 0.4), top + height / 2
    tip = around(speaker, BODY, math.atan2(root[1] - speaker[1], root[0] + 0.15 - speaker[0]))
    pen.box(left - 0.05, top - 0.05, width + 0.1, height + 0.1, color, 0.24)
    pen.polygon([root, (root[0] + 0.35, root[1]), tip], PALETTE["text"])
    pen.box(left, top, width, height, PALETTE["text"], 0.2)
    pen.text(words, (left + width / 2, top + height / 2 + 0.02), size, PALETTE["ink"])
