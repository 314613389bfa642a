"""pygame, imported late and quietly, and a pen that draws on its surfaces in units of cells."""

import math
import os
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pygame import Surface

Point = tuple[float, float]


def load_pygame() -> Any:
    """The pygame module, without the greeting that it prints on import."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    return pygame


@lru_cache(maxsize=512)
def lettering(text: str, pixels: int, color: str) -> "Surface":
    pygame = load_pygame()
    pygame.font.init()
    # A font dies with pygame.quit(), which any other user of pygame may call; a surface does not.
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return pygame.font.Font(None, max(1, round(pixels * 1.45))).render(printable, True, color)


def around(center: Point, radius: float, angle: float) -> Point:
    return center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)


def arc_points(center: Point, radius: float, start: float = 0, end: float = math.tau) -> list[Point]:
    steps = max(2, round(abs(end - start) * (4 + radius)))
    return [around(center, radius, start + (end - start) * step / steps) for step in range(steps + 1)]


class Pen:
    """Draws on `surface`, where one unit is `scale` pixels."""

    def __init__(self, surface: "Surface", scale: float) -> None:
        self.pygame, self.surface, self.scale = load_pygame(), surface, scale

    def polygon(self, points: Iterable[Point], color: str, opacity: float = 1) -> None:
        pixels = [(round(x * self.scale), round(y * self.scale)) for x, y in points]
        if opacity >= 1:
            self.pygame.draw.polygon(self.surface, color, pixels)
            return
        xs, ys = zip(*pixels, strict=True)
        left, top = min(xs), min(ys)
        sheet = self.pygame.Surface((max(xs) - left + 1, max(ys) - top + 1), self.pygame.SRCALPHA)
        tint = f"{color}{round(opacity * 255):02x}"
        self.pygame.draw.polygon(sheet, tint, [(x - left, y - top) for x, y in pixels])
        self.surface.blit(sheet, (left, top))

    def disc(self, center: Point, radius: float, color: str, opacity: float = 1) -> None:
        self.polygon(arc_points(center, radius), color, opacity)

    def arc(
        self, center: Point, radius: float, start: float, end: float, color: str, width: float, opacity: float = 1
    ) -> None:
        outer, inner = (arc_points(center, radius + side * width / 2, start, end) for side in (1, -1))
        self.polygon(outer + inner[::-1], color, opacity)

    def dashed_ring(self, center: Point, radius: float, color: str, width: float, opacity: float = 1) -> None:
        dashes = max(8, round(radius * 12))
        for dash in range(dashes):
            self.arc(center, radius, math.tau * dash / dashes, math.tau * (dash + 0.55) / dashes, color, width, opacity)

    def line(self, start: Point, end: Point, color: str, width: float, opacity: float = 1) -> None:
        normal = math.atan2(end[1] - start[1], end[0] - start[0]) + math.pi / 2
        corners = ((start, 1), (end, 1), (end, -1), (start, -1))
        self.polygon([around(point, side * width / 2, normal) for point, side in corners], color, opacity)

    def box(self, x: float, y: float, width: float, height: float, color: str, rounding: float = 0) -> None:
        rectangle = [round(side * self.scale) for side in (x, y, width, height)]
        self.pygame.draw.rect(self.surface, color, rectangle, border_radius=round(rounding * self.scale))

    def shade(self, x: int, y: int, color: str, opacity: float) -> None:
        """Tint exactly one cell, so that neighbours join without a seam."""
        sheet = self.pygame.Surface((self.scale, self.scale), self.pygame.SRCALPHA)
        sheet.fill(f"{color}{round(opacity * 255):02x}")
        self.surface.blit(sheet, (x * self.scale, y * self.scale))

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        color: str,
        anchor: str = "center",
        edge: str = "",
        room: float = math.inf,
    ) -> float:
        """Write `text`, outlined in `edge` if given and cut short where it needs more `room`, and return its width."""
        pixels = max(round(size * self.scale), 18 if edge else 1)  # outlined text must be read on any map
        image = lettering(text, pixels, color)
        if image.get_width() > room * self.scale:
            text = text[: max(0, int(len(text) * room * self.scale / image.get_width()) - 3)].rstrip() + "..."
            image = lettering(text, pixels, color)
        place = image.get_rect(**{anchor: (round(at[0] * self.scale), round(at[1] * self.scale))})
        if edge:
            for offset in ((-2, -2), (2, -2), (-2, 2), (2, 2)):
                self.surface.blit(lettering(text, pixels, edge), place.move(offset))
        self.surface.blit(image, place)
        return place.width / self.scale
