"""Pictures and text of a game, from the all-seeing view or one team's."""

from fogline.envs.render.pen import load_pygame
from fogline.envs.render.pictures import FPS, save_picture, write_gif
from fogline.envs.render.renderer import RENDER_MODES, Renderer

__all__ = ["FPS", "RENDER_MODES", "Renderer", "load_pygame", "save_picture", "write_gif"]
