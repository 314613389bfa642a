"""Pictures and text of a game, from the all-seeing view or one team's."""

from fogline.envs.render.overview import map_picture, map_text
from fogline.envs.render.pictures import save_picture, write_gif
from fogline.envs.render.renderer import Renderer

__all__ = ["Renderer", "map_picture", "map_text", "save_picture", "write_gif"]
