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
    """Draws one world of a running arena, as a picture, as text or in a window.

    Every view is in the map's frame, with north up. A team's or unit's view is drawn from its
    [`TeamWorldState`][fogline.envs.TeamWorldState] alone. Under private sight, a team's view is what its sessions know
    together.

    Args:
        arena: The arena.
        world: The number of the world to draw.
        team: A Team ID, a team's name, or a unit's name such as `"red_1"`, to draw only what it knows. The default is
            the truth.
        size: The most pixels along the map's longer side, from 128 to 4,096.
        title: The title of the window.
        session: A place in that team, for the view of one unit.

    **Legend**

    | thing | picture | text |
    |---|---|---|
    | guard, blade, archer, mender | a disc with a shield, sword, bow or cross, as it faces | `G↑` `B→` `A↓` `M←` |
    | a kit with no role | a disc with a letter, or the number in its name | a letter, named under the map |
    | a unit where it was last seen | a dashed disc | `g?` |
    | a hidden unit | a hollow disc | |
    | a dead unit | a small cross | `x` |
    | wind-up, block | a white ring, a white arc | named under the map |
    | stun, slow, carrying | yellow dots, a purple line, a yellow diamond | named under the map |
    | statuses | icons at its feet, as below | named under the map, with their ticks |
    | an area that is wound up | its cells, with a dashed outline in the caster's colour | `::` |
    | an area that lands | its cells in yellow, or green on allies | `**` |
    | a push, pull or dash | a streak from where the unit stood | named under the map |
    | a critical hit | a star | named under the map |
    | terrain | a tinted cell with the icon of what it gives | its sign twice |
    | a pickup: there, gone, out of sight | a token with that icon, a ring that fills, a dashed ring | `h!` `h_` `h` |
    | a wall, low cover | a grey block, a hatched block | `##` `[]` |
    | a closed door, an open door | an amber bar, whole or parted | `++` `//` |
    | an objective or goal | an outline in its owner's colour, with its name and a ring for progress | `*A` |
    | a goal to work at, or carry to | also a hammer, or a diamond | a mod's goals are listed under the map |
    | a goal named `flag` | a flag, also beside its carrier | a bar and `>` |
    | a landmark, or an objective that is not a goal of the mod | a dashed ring | `*` |
    | a radio symbol | a bubble at the speaker, or with its name at a unit that can't see it | named under the map |
    | outside the zone | purple | `~` |
    | out of sight | dark floor | blank |

    Among the icons of statuses, a drop hurts, a cross heals, grass hides, ⊥ roots, an x silences, an eye changes sight,
    a shield protects, and arrows make a unit stronger or weaker.

    A push or dash is drawn only if the tick before was drawn too. A team's view has critical hits only in a replay or a
    live match. Pictures use pygame's own font, which lacks some scripts, such as Chinese.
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
        """Draw the world as it is now.

        Args:
            mode: `"rgb_array"`, `"ansi"` or `"human"`. The last shows a window, and slows the program to 8 ticks a
                second. Once you close the window, the program goes on at full speed.

        Returns:
            A uint8 array (height, width, 3) for `"rgb_array"`, text for `"ansi"`, and None for `"human"`.
        """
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
        """Return the picture as a new pygame `Surface`."""
        return self._current_painter().paint(self._scene())

    def cell_at(self, pixel: tuple[float, float]) -> Cell | None:
        """Return the map's cell (x, y) under a `pixel` (x, y) of the picture, or None if there is none."""
        return self._current_painter().cell_at(pixel)

    def center_of(self, cell: Cell) -> tuple[int, int]:
        """Return the pixel (x, y) in the middle of the map's `cell` (x, y)."""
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
