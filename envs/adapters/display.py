"""What `render_mode=` and `render_team=` mean, for every adapter."""

import warnings
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.render.pictures import FPS
from fogline.envs.render.renderer import RENDER_MODES, Renderer
from fogline.envs.support.errors import unknown

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": FPS}


class Display:
    """Draws one world in one mode, all-seeing or as a team knows it."""

    def __init__(self, arena: Arena, mode: str | None, team: int | str | None = None, world: int = 0) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise unknown("render_mode", mode, RENDER_MODES)
        self._mode, self._renderer = mode, Renderer(arena, world, team)

    def render(self) -> Any:
        if self._mode is None:
            warnings.warn("render() draws nothing, as the environment was made with no render_mode", stacklevel=3)
            return None
        return self._renderer.render(self._mode)

    def refresh(self) -> None:
        """After a reset or a step: a window redraws unasked."""
        if self._mode == "human":
            self.render()

    def close(self) -> None:
        self._renderer.close()
