"""Paints scenes with pygame: the score bar, the map and its fog. `figures.py` adds the units."""

import math
from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.render.backdrop import Backdrop, Cell
from fogline.envs.render.figures import angle_of, draw_figures, middle
from fogline.envs.render.ground import draw_area, draw_pickup, draw_site_labels, draw_sites, draw_terrain
from fogline.envs.render.pen import Pen, arc_points, lettering, load_pygame
from fogline.envs.render.scene import Figure, Scene, standings
from fogline.envs.render.style import FOG_OPACITY, PALETTE
from fogline.envs.support.errors import whole_number

if TYPE_CHECKING:
    from pygame import Surface

FINE = 2  # pictures are painted this many times too large and then shrunk, which smooths every edge
GRID_FROM = 26  # pixels a cell; a finer grid is only noise, and swells a GIF
BAR = 32  # the score bar's height, in pixels


def checked_size(size: object) -> int:
    return whole_number("size", size, 128, 4096)


class Painter:
    """Paints the scenes of one backdrop, `size` pixels along the map's longer side at most."""

    def __init__(self, backdrop: Backdrop, size: int) -> None:
        self.backdrop = backdrop
        self.cell = max(2, size // max(backdrop.width, backdrop.height))
        map_width, map_height = self.cell * backdrop.width, self.cell * backdrop.height
        width = max(map_width, size // 2)  # the score bar needs room above a narrow map
        self.size = (width + width % 2, BAR + map_height + map_height % 2)  # video encoders want even sides
        self.corner = ((self.size[0] - map_width) // 2, BAR)
        self._terrain = np.array([list(row) for row in backdrop.terrain])  # (height, width)
        self._floor, self._obstacles = self._paint_floor(), self._paint_obstacles()

    def cell_at(self, pixel: tuple[float, float]) -> Cell | None:
        x, y = (int((at - corner) // self.cell) for at, corner in zip(pixel, self.corner, strict=True))
        return (x, y) if 0 <= x < self.backdrop.width and 0 <= y < self.backdrop.height else None

    def center_of(self, cell: Cell) -> tuple[int, int]:
        x, y = (corner + int((at + 0.5) * self.cell) for at, corner in zip(cell, self.corner, strict=True))
        return x, y

    def paint(self, scene: Scene) -> "Surface":
        pygame = load_pygame()
        picture = pygame.Surface((self.size[0] * FINE, self.size[1] * FINE), depth=32)
        picture.fill(PALETTE["ink"])
        area = picture.blit(self._floor, (self.corner[0] * FINE, self.corner[1] * FINE))
        pen = Pen(picture.subsurface(area), self.cell * FINE)
        if scene.visible is not None:
            self._draw_fog(pen, scene.visible)
        self._draw_cones(pen, scene)
        draw_sites(pen, self.backdrop, scene.sites)
        for (x, y, kind), wait in zip(self.backdrop.pickups, scene.pickups, strict=True):
            draw_pickup(pen, self.backdrop.tile_kinds[kind], x, y, wait)
        for skill_area in scene.areas:
            draw_area(pen, self.backdrop, skill_area)
        self._draw_doors(pen, scene)
        pen.surface.blit(self._obstacles, (0, 0))
        draw_site_labels(pen, self.backdrop, scene.sites)
        if scene.zone is not None:
            self._draw_zone(pen, scene.zone)
        draw_figures(pen, self.backdrop, scene)
        self._draw_bar(Pen(picture, FINE), scene)
        return pygame.transform.smoothscale(picture, self.size)

    def pixels(self, scene: Scene) -> np.ndarray:
        """(height, width, 3) uint8"""
        data = bytearray(load_pygame().image.tobytes(self.paint(scene), "RGB"))
        return np.frombuffer(data, np.uint8).reshape(self.size[1], self.size[0], 3)

    def _sheet(self, flags: int = 0) -> Pen:
        scale = self.cell * FINE
        return Pen(load_pygame().Surface((self.backdrop.width * scale, self.backdrop.height * scale), flags, 32), scale)

    def _is_wall(self, x: int, y: int) -> bool:
        return 0 <= x < self.backdrop.width and 0 <= y < self.backdrop.height and self.backdrop.terrain[y][x] == "#"

    def _paint_floor(self) -> "Surface":
        pen = self._sheet()
        pen.surface.fill(PALETTE["floor"])
        if self.cell >= GRID_FROM:
            for x in range(self.backdrop.width):
                pen.box(x, 0, 1 / self.cell, self.backdrop.height, PALETTE["grid"])
            for y in range(self.backdrop.height):
                pen.box(0, y, self.backdrop.width, 1 / self.cell, PALETTE["grid"])
        for x, y, kind in self.backdrop.tiles:
            draw_terrain(pen, self.backdrop.tile_kinds[kind], x, y)
        return pen.surface

    def _paint_obstacles(self) -> "Surface":
        pen = self._sheet(load_pygame().SRCALPHA)
        for y, x in np.argwhere(self._terrain == "o").tolist():
            pen.box(x + 0.11, y + 0.11, 0.78, 0.78, PALETTE["wall"], 0.14)
            pen.box(x + 0.17, y + 0.17, 0.66, 0.66, PALETTE["cover"], 0.1)
            pen.line((x + 0.3, y + 0.55), (x + 0.55, y + 0.3), PALETTE["wall"], 0.05)
            pen.line((x + 0.45, y + 0.7), (x + 0.7, y + 0.45), PALETTE["wall"], 0.05)
        for y, x in np.argwhere(self._terrain == "#").tolist():
            pen.box(x, y, 1 + self._is_wall(x + 1, y), 1, PALETTE["wall"], 0.25)
            pen.box(x, y, 1, 1 + self._is_wall(x, y + 1), PALETTE["wall"], 0.25)
            if self._is_wall(x + 1, y) and self._is_wall(x, y + 1) and self._is_wall(x + 1, y + 1):
                pen.box(x + 0.5, y + 0.5, 1, 1, PALETTE["wall"])
        return pen.surface

    def _draw_fog(self, pen: Pen, visible: np.ndarray) -> None:
        pygame = pen.pygame
        fog = pygame.Surface((self.backdrop.width, self.backdrop.height), pygame.SRCALPHA, 32)
        fog.fill(PALETTE["fog"])
        pygame.surfarray.pixels_alpha(fog)[:] = ~visible.T * round(255 * FOG_OPACITY)
        pen.surface.blit(pygame.transform.scale(fog, pen.surface.get_size()), (0, 0))

    def _draw_cones(self, pen: Pen, scene: Scene) -> None:
        """The all-seeing view has no fog to show where units look, so it casts a short cone from each."""
        if scene.team is not None:
            return
        opaque = self._terrain == "#"
        for (x, y), is_open in zip(self.backdrop.doors, scene.open, strict=True):
            opaque[y, x] = not is_open
        opaque = np.pad(opaque, 1, constant_values=True)
        lookers = [figure for figure in scene.figures if figure.alive]
        for figure in lookers:
            color = self.backdrop.teams[self.backdrop.units[figure.unit].team].color
            pen.polygon(self._cone(figure, opaque), color, min(0.1, 0.25 / math.sqrt(len(lookers))))

    def _cone(self, figure: Figure, opaque: np.ndarray) -> list[tuple[float, float]]:
        spread, origin = self.backdrop.sight_half_angle, np.array(middle(figure))
        reach = self.backdrop.sight_with(status for status, _ in figure.statuses)
        angles = angle_of(figure.facing) + np.linspace(-spread, spread, 61)
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=-1)  # (rays, 2)
        points = origin + rays[:, None] * np.linspace(0.4, reach, 64)[:, None]  # (rays, steps, 2)
        cells = np.clip(np.floor(points).astype(int) + 1, 0, (self.backdrop.width + 1, self.backdrop.height + 1))
        stopped = opaque[cells[..., 1], cells[..., 0]]
        stopped[:, -1] = True
        return [middle(figure), *points[np.arange(len(rays)), stopped.argmax(axis=1)].tolist()]

    def _draw_doors(self, pen: Pen, scene: Scene) -> None:
        for (x, y), is_open in zip(self.backdrop.doors, scene.open, strict=True):
            leaf = 0.16 if is_open else 0.55
            for start in (0, 1 - leaf):
                if self._is_wall(x - 1, y) or self._is_wall(x + 1, y):
                    pen.box(x + start, y + 0.33, leaf, 0.34, PALETTE["door"])
                else:
                    pen.box(x + 0.33, y + start, 0.34, leaf, PALETTE["door"])

    def _draw_zone(self, pen: Pen, radius: int) -> None:
        outside, center = self._sheet(pen.pygame.SRCALPHA), (self.backdrop.width / 2, self.backdrop.height / 2)
        outside.surface.fill(PALETTE["zone"] + "3d")
        if radius > 0:
            outside.polygon(arc_points(center, radius), "#00000000")
            outside.arc(center, radius, 0, math.tau, PALETTE["zone"], 0.07)
        pen.surface.blit(outside.surface, (0, 0))

    def _draw_bar(self, pen: Pen, scene: Scene) -> None:
        width, teams = self.size[0], self.backdrop.teams
        pen.box(0, 0, width, BAR, PALETTE["panel"])
        clock = f"{scene.tick} / {self.backdrop.time_limit}"
        room = width - 30 - pen.text(clock, (width - 10, BAR / 2), 13, PALETTE["quiet"], "midright")
        counts = standings(self.backdrop, scene)
        words = [(f"{team.name[:12]}  {count}", team.color) for team, count in zip(teams, counts, strict=True)]
        if scene.team is not None:
            words.append((f"seen by {self.backdrop.seer(scene.team, scene.session, 12)}", PALETTE["quiet"]))
        needed = sum(lettering(text, 15, color).get_width() + 22 for text, color in words)
        size, left = 15 * min(1, max(room, 1) / needed), 10.0
        for text, color in words:
            left += pen.text(text, (left, BAR / 2), size, color, "midleft") + size * 1.4
        if scene.outcome:
            color = teams[scene.winner].color if scene.winner >= 0 else PALETTE["text"]
            half = lettering(scene.outcome, 20, color).get_width() / 2 + 22
            pen.box(width / 2 - half, BAR + 14, 2 * half, 40, PALETTE["ink"], 20)
            pen.text(scene.outcome, (width / 2, BAR + 34), 20, color)
