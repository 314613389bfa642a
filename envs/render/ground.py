"""Paints what lies on the floor: terrain, goals, pickups and the areas of skills."""

import math
from collections.abc import Collection, Iterator, Sequence

from fogline.envs.render.backdrop import FLAG, Backdrop, Cell, TileKind
from fogline.envs.render.pen import Pen, Point
from fogline.envs.render.scene import Area, Site, label_drops
from fogline.envs.render.style import GOAL_SHAPES, ICONS, PALETTE

TOKEN = 0.34  # a pickup's radius, in cells
LABEL_ROOM = 6  # the most cells across that a goal's name takes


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


def draw_shape(pen: Pen, shape: str, center: Point, radius: float, color: str) -> None:
    """One of GOAL_SHAPES, with a dark edge."""
    points = [(center[0] + dx * radius, center[1] + dy * radius) for dx, dy in GOAL_SHAPES[shape]]
    for start, end in zip(points, [*points[1:], points[0]], strict=True):
        pen.line(start, end, PALETTE["ink"], 0.1)
    pen.polygon(points, color)


def draw_sites(pen: Pen, backdrop: Backdrop, sites: Sequence[Site]) -> None:
    colors = [*(team.color for team in backdrop.teams), PALETTE["neutral"]]  # -1 takes the last
    for site in sites:
        center, color, cells = (site.x + 0.5, site.y + 0.5), colors[site.owner], set(site.cells)
        for x, y in site.cells:
            pen.shade(x, y, color, 0.22 if site.owner >= 0 else 0.08)
            for start, end in open_edges((x, y), cells):
                pen.line(start, end, color, 0.05, 0.8 if site.owner >= 0 else 0.3)
        if not cells:
            pen.dashed_ring(center, 0.42, color, 0.06, 0.7)
        if site.progress > 0:
            pen.arc(center, 1.1, -math.pi / 2, math.tau * (site.progress - 0.25), colors[site.claimant], 0.16)
    for site in sites:
        if site.icon:
            draw_shape(
                pen, site.icon, (site.x + 0.5, site.y + 0.5), 0.62 if site.icon == FLAG else 0.42, colors[site.owner]
            )


def draw_site_labels(pen: Pen, backdrop: Backdrop, sites: Sequence[Site]) -> None:
    colors = [*(team.color for team in backdrop.teams), PALETTE["neutral"]]
    for site, drop in zip(sites, label_drops(backdrop, sites), strict=True):
        if drop is not None:
            size = 0.4 if len(site.label) > 1 or drop else 0.8
            pen.text(site.label, (site.x + 0.5, site.y + 0.5 + drop), size, colors[site.owner], room=LABEL_ROOM)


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
