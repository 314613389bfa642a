"""The render modes of a running arena."""

from typing import TYPE_CHECKING, Any

from fogline.envs.arena import Arena
from fogline.envs.render.backdrop import Cell
from fogline.envs.render.painter import Painter, checked_size
from fogline.envs.render.pen import load_pygame
from fogline.envs.render.pictures import FPS
from fogline.envs.render.scene import Scene, pooled
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.text import scene_text
from fogline.envs.render.views import checked_view
from fogline.envs.support.errors import InputError, unknown, whole_number

if TYPE_CHECKING:
    from pygame import Surface

RENDER_MODES = ("human", "rgb_array", "ansi")


class Renderer:
    """Shows one world of an arena: all of it, or only what `team` (a Team ID or a name) knows.

    With `session`, a place in the team, or with a unit's name such as "red_1" for `team`, it shows what that unit
    knows. Under private sight a team's view is what its sessions know together.
    Every view is in the map's own frame, north up. `size` is the most pixels along the map's longer side.
    """

    def __init__(
        self,
        arena: Arena,
        world: int = 0,
        team: int | str | None = None,
        size: int = 640,
        title: str = "Fogline",
        session: int | None = None,
    ) -> None:
        self.arena, self.title = arena, title
        self.world = whole_number("world", world, 0, arena.num_worlds - 1)
        self.team, self.session = checked_view(arena.scenario, team, session)
        self.size = checked_size(size)
        self._scenery: Scenery | None = None
        self._painter: Painter | None = None
        self._pooled: Scene | None = None
        self._recent: dict[tuple[int, int], Scene] = {}  # by the game's seed and the tick: the last two that were shown
        self._clock: Any = None  # while the window is open
        self._dismissed = False

    def render(self, mode: str = "rgb_array") -> Any:
        """A (height, width, 3) uint8 array for "rgb_array", text for "ansi", and None for "human", a window."""
        if mode == "rgb_array":
            return self._current_painter().pixels(self._scene())
        if mode == "ansi":
            return scene_text(self._current_scenery().backdrop, self._scene())
        if mode != "human":
            raise unknown("render mode", mode, RENDER_MODES)
        if not self._dismissed:
            self._show(self.surface())
        return None

    def surface(self) -> "Surface":
        """The picture, as a new pygame Surface."""
        return self._current_painter().paint(self._scene())

    def cell_at(self, pixel: tuple[float, float]) -> Cell | None:
        """The map's cell (x, y) under a pixel of the picture, if any."""
        return self._current_painter().cell_at(pixel)

    def center_of(self, cell: Cell) -> tuple[int, int]:
        """The pixel in the middle of the map's cell (x, y)."""
        return self._current_painter().center_of(cell)

    def close(self) -> None:
        """Close the window, if one is open."""
        if self._clock is not None:
            load_pygame().display.quit()
            self._clock = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_scenery": None, "_painter": None, "_clock": None}

    def _current_scenery(self) -> Scenery:
        self.arena._require_started("render")
        game_map = int(self.arena.teams[self.team or 0].world_state.map[self.world])
        if self._scenery is None or self._scenery.map != game_map:
            self._scenery, self._painter, self._pooled = Scenery(self.arena.rules, game_map), None, None
        return self._scenery

    def _current_painter(self) -> Painter:
        backdrop = self._current_scenery().backdrop
        self._painter = self._painter or Painter(backdrop, self.size)
        return self._painter

    def _scene(self) -> Scene:
        """Pushes and dashes are drawn if the tick before was shown too."""
        scene, seed = self._plain_scene(), int(self.arena.world.match.seed[self.world])
        before = self._recent.get((seed, scene.tick - 1))
        self._recent = {(seed, each.tick): each for each in (before, scene) if each}
        return self._current_scenery().effects.added(scene, before)

    def _plain_scene(self) -> Scene:
        if self.team is None:
            return self._current_scenery().truth(self.arena.world, self.world)
        scenery, state = self._current_scenery(), self.arena.teams[self.team].world_state
        scenes = [scenery.knowledge(each) for each in state.select(self.world, self.session).apart()]
        if self.session is not None or not scenery.backdrop.private[self.team]:
            return scenes[0]
        self._pooled = pooled(scenes, self._pooled)
        return self._pooled

    def _show(self, picture: "Surface") -> None:
        pygame = load_pygame()
        try:
            pygame.display.init()
            window = pygame.display.get_surface()
            if window is None or window.get_size() != picture.get_size():
                window = pygame.display.set_mode(picture.get_size())
                pygame.display.set_caption(self.title)
        except pygame.error as error:
            raise InputError(f"no window can be opened ({error}); render 'rgb_array' or 'ansi' instead") from None
        self._clock = self._clock or pygame.time.Clock()
        window.blit(picture, (0, 0))
        pygame.display.flip()
        self._clock.tick(FPS)
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self._dismissed = True  # The program goes on, at full speed.
            self.close()
