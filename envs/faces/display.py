"""What `render_mode=` and `render_team=` mean, for every face."""

import warnings
from typing import Any

from fogline.envs.arena import Arena
from fogline.envs.errors import unknown
from fogline.envs.faces.casting import find_team

# As `fogline.envs.render` has them. It is imported only to draw, which keeps `import fogline.envs` quick.
METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}


class Display:
    """Draws one world in one mode, all-seeing or as a team knows it."""

    def __init__(self, arena: Arena, mode: str | None, team: int | str | None = None, world: int = 0) -> None:
        if mode is not None and mode not in METADATA["render_modes"]:
            raise unknown("render_mode", mode, METADATA["render_modes"])
        view = None if team is None else find_team(arena, team).id
        self._mode = mode
        self._renderer: Any = None
        if mode is not None:
            from fogline.envs.render import Renderer

            self._renderer = Renderer(arena, world=world, team=view)

    def render(self) -> Any:
        if self._renderer is None:
            warnings.warn("render() draws nothing, as the environment was made with no render_mode", stacklevel=3)
            return None
        return self._renderer.render(self._mode)

    def refresh(self) -> None:
        """After a reset or a step: a window redraws unasked."""
        if self._mode == "human":
            self.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
