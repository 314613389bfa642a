"""A scenario's map before any game: its terrain, tiles, objectives and spawns."""

import os
import re

import numpy as np

from fogline.envs.render.backdrop import Backdrop
from fogline.envs.render.ground import draw_pickup, draw_terrain
from fogline.envs.render.painter import FINE, Painter, checked_size
from fogline.envs.render.pen import Pen, load_pygame
from fogline.envs.render.scene import Scene
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.style import PALETTE
from fogline.envs.render.text import map_lines, tile_lines
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.support.errors import whole_number
from fogline.envs.tables.rules import rules_of

_ROW = 26  # pixels for each line of the legend


def map_picture(scenario: str | os.PathLike[str] | Scenario, size: int = 640, number: int = 0) -> np.ndarray:
    """Draw a scenario's map before any game, with its spawns, objectives and tiles.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        size: The most pixels along the map's longer side, from 128 to 4,096.
        number: Which map to draw, if the scenario has a pool of them.

    Returns:
        A uint8 array (height, width, 3). A legend of the tiles, if there are any, is below the map.
    """
    backdrop, scene = _empty_map(scenario, number)
    picture = Painter(backdrop, checked_size(size)).pixels(scene)
    return np.vstack([picture, _legend(backdrop, picture.shape[1])]) if backdrop.tile_kinds else picture


def map_text(scenario: str | os.PathLike[str] | Scenario, number: int = 0, color: bool = False) -> str:
    """Draw a scenario's map before any game as text, at two characters a cell.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        number: Which map to draw, if the scenario has a pool of them.
        color: Whether to colour it with a terminal's escape codes.

    Returns:
        The map, and a line for each kind of tile.
    """
    backdrop, scene = _empty_map(scenario, number)
    text = "\n".join([*map_lines(backdrop, scene), *tile_lines(backdrop)]) + "\n"
    return text if color else re.sub(r"\x1b\[[0-9;]*m", "", text)


def _empty_map(scenario: str | os.PathLike[str] | Scenario, number: int) -> tuple[Backdrop, Scene]:
    rules = rules_of(load_scenario(scenario))
    scenery = Scenery(rules, whole_number("the map's number", number, 0, len(rules.maps) - 1))
    return scenery.backdrop, scenery.empty()


def _legend(backdrop: Backdrop, width: int) -> np.ndarray:
    pygame, height = load_pygame(), _ROW * len(backdrop.tile_kinds) + 12
    sheet = pygame.Surface((width * FINE, height * FINE), depth=32)
    sheet.fill(PALETTE["panel"])
    for row, kind in enumerate(backdrop.tile_kinds):
        top = 8 + row * _ROW
        cell = Pen(sheet.subsurface([side * FINE for side in (10, top, 22, 22)]), 22 * FINE)
        if kind.returns:
            draw_pickup(cell, kind, 0, 0, wait=0)
        else:
            draw_terrain(cell, kind, 0, 0)
        words = f"{kind.sign}   {kind.effects}"
        Pen(sheet, FINE).text(words, (42, top + 12), 13, PALETTE["text"], "midleft", room=width - 50)
    return np.asarray(pygame.surfarray.array3d(pygame.transform.smoothscale(sheet, (width, height))).swapaxes(0, 1))
