"""Paints what lies on the floor: terrain, pickups and the areas of skills."""

import math
from collections.abc import Collection, Iterator

from fogline.envs.render.backdrop import Backdrop, Cell, TileKind
from fogline.envs.render.pen import Pen, Point
from fogline.envs.render.scene import Area
from fogline.envs.render.style import ICONS, PALETTE

TOKEN = 0.34  # a pickup's radius, in cells


def open_edges(cell: Cell, cells: Collection[Cell]) -> Iterator[tuple[Point, Point]]:
    """The edges of one of these cells that are part of their outline."""
    x, y = cell
    corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1), (x, y)]
    for side, (dx, dy) in enumerate([(0, -1), (1, 0), (0, 1), (-1, 0)]):
        if (x + dx, y + dy) not in cells:
            yield corners[side], corners[side + 1]


def draw_icon(pen: Pen, icon: str, center: Point, radius: float, opacity: float = 1) -> None:
    color, shape = ICONS[icon]
    pen.polygon([(center[0] + dx * radius, center[1] + dy * radius) for dx, dy in shape], color, opacity)


def draw_terrain(pen: Pen, kind: TileKind, x: int, y: int) -> None:
    pen.shade(x, y, ICONS[kind.icon].color, 0.22)
    for dx, dy in ((0.3, 0.32), (0.7, 0.68)):
        draw_icon(pen, kind.icon, (x + dx, y + dy), 0.19, 0.6)


def draw_pickup(pen: Pen, kind: TileKind, x: int, y: int, wait: int | None) -> None:
    """A bright token if it is there, a ring that fills while it is gone, and a dashed one if that is not known."""
    center, color = (x + 0.5, y + 0.5), ICONS[kind.icon].color
    if wait is None:
        pen.dashed_ring(center, TOKEN, color, 0.05, 0.6)
        draw_icon(pen, kind.icon, center, 0.22, 0.42)
    elif wait:
        pen.arc(center, TOKEN, 0, math.tau, color, 0.05, 0.22)
        pen.arc(center, TOKEN, -math.pi / 2, math.tau * (0.75 - wait / kind.returns), color, 0.05, 0.8)
    else:
        pen.disc(center, TOKEN + 0.11, color, 0.22)
        pen.disc(center, TOKEN + 0.03, color)
        pen.disc(center, TOKEN - 0.03, PALETTE["ink"])
        draw_icon(pen, kind.icon, center, 0.22)


def draw_area(pen: Pen, backdrop: Backdrop, area: Area) -> None:
    """In its caster's colour and ever stronger while it is wound up, and as a flash when it lands."""
    team, landed = backdrop.teams[backdrop.units[area.caster].team].color, area.progress >= 1
    fill = PALETTE["hit" if area.hostile else "heal"] if landed else team
    for x, y in area.cells:
        pen.shade(x, y, fill, 0.3 if landed else 0.08 + 0.22 * area.progress)
    for start, end in (edge for cell in area.cells for edge in open_edges(cell, area.cells)):
        for begin, stop in [(0, 1)] if landed else [(0, 0.16), (0.34, 0.66), (0.84, 1)]:
            pen.line(_along(start, end, begin), _along(start, end, stop), team, 0.07)
    pen.arc((area.x + 0.5, area.y + 0.5), 0.16, 0, math.tau, fill, 0.06)


def _along(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
