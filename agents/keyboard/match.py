"""One match in a window: a person plays one character, and policies play the rest."""

import math
import os
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fogline.agents.keyboard.player import KeyboardPlayer
from fogline.agents.keyboard.screen import Screen
from fogline.agents.keyboard.setup import deal, game_for, replay_path, seat_policies
from fogline.envs.arena import Arena
from fogline.envs.arena.checks import checked_team
from fogline.envs.render import Renderer
from fogline.envs.render.pen import load_pygame
from fogline.envs.replay import Replay
from fogline.envs.replay.recording import SeatedRecorder, unit_players
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import user_path

PACES = (0, 1, 2, 3, 4, 6, 8, 12, 20)  # ticks a second, as + and - step through them
_FRAMES = 60
_COUNTDOWN, _CURTAIN = 8, 3  # seconds before the first tick, and after the last
_UNATTENDED_PACE = 8  # by turns, while the person has nothing to decide


def play(
    scenario: str | os.PathLike[str] | Scenario | None = None,
    opponent: Any = "utility",
    *,
    allies: Any = "utility",
    out: str | os.PathLike[str] = "replays",
    team: int | str = 0,
    kit: str | None = None,
    pace: float = 4,
    seed: int | None = None,
    size: int = 680,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
    on_arena: Callable[[Arena], object] | None = None,
) -> tuple[Replay, Path] | None:
    """Open a window, and play one character with the keyboard and the mouse. It is what `fogline play` runs.

    The window shows your team's view or, under private sight, your character's own. The match is saved as a replay,
    also if you leave early. The replay calls you `you`.

    | input | effect |
    |---|---|
    | W A S D, arrows | run; two keys go diagonally; with Shift, sneak |
    | 1 to 8 | cast a skill at the target if it is in reach, and else at the nearest enemy or yourself |
    | left click | pick that unit as the target, or walk to that cell, opening doors |
    | right click | look there |
    | Q, E | turn left, or right |
    | Tab | pick the next target |
    | F | use a door, or work at a goal until told otherwise |
    | R | drink a potion |
    | full stop | wait a tick |
    | +, - | change the pace; the lowest plays by turns |
    | Space | pause |
    | Esc | save and leave |

    Args:
        scenario: A scenario's name, its file, or a Scenario. By default it is the one that a trained policy in the
            match was trained on, or else `duel`.
        opponent: The policy of the other teams.
        allies: The policy of the rest of your team.
        out: A `.fogreplay` file, or a folder to add a numbered one to.
        team: Your team, by its Team ID or its name.
        kit: The name of your kit. The game is then the first from `seed` on that deals it to your team. By default you
            play the team's first unit.
        pace: Ticks a second. With 0 the game waits for each of your moves.
        seed: Picks the game. By default it is random.
        size: The map's width, in pixels.
        maps: The pool of maps, as for [`Arena`][fogline.envs.Arena].
        kits: The pool of kits, as for `Arena`.
        vision: The kind of sight, as for `Arena`. A pair is your team's, and the others'.
        radio: The radio, as for `Arena`. A pair is your team's, and the others'.
        mods: The mods, as for `Arena`.
        backend: `"numpy"` or `"numba"`. The game is the same on both. By default it is `"numpy"`, which starts sooner.
        on_arena: A function that is called with the arena before the first tick, such as an OracleRecorder's `attach`.

    Returns:
        The replay and the path of its file, or None if you left before the first tick.

    Raises:
        InputError: If there is no display to open a window on, or `out` can't be written.
    """
    if isinstance(pace, bool) or not isinstance(pace, int | float) or not 0 <= pace < math.inf:
        raise InputError(f"pace must be 0 (by turns) or more ticks a second, not {pace!r}")
    scenario = game_for([allies], opponent, team, scenario, maps=maps, kits=kits, vision=vision, radio=radio, mods=mods)
    # One world is quick on NumPy, and nobody should have to wait for a compiler to start a game.
    arena = Arena(scenario, backend=backend or "numpy", threads=1, autoreset=False)
    side = checked_team(arena.scenario, team)
    slot = deal(arena, side, kit, secrets.randbelow(10**6) if seed is None else seed)
    match = _Match(arena, side, slot, opponent, allies, size)
    path = replay_path(user_path(out), arena.scenario.name)
    pygame = load_pygame()
    try:
        window = _open_window(match.screen.size, f"Fogline: {arena.scenario.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"the replay could not be saved: {path.parent} is not writable")
        if on_arena is not None:
            on_arena(arena)
        try:
            match.run(window, pace)
        finally:
            replay = match.recorder.replay()
            if replay.ticks:
                replay.save(path)
        if replay.finished:
            match.show_result(window, replay.winner)
    finally:
        pygame.display.quit()
    return (replay, path) if replay.ticks else None


class _Match:
    def __init__(self, arena: Arena, team: int, slot: int, opponent: Any, allies: Any, size: int) -> None:
        self.player = KeyboardPlayer()
        self.seating = seat_policies(arena, team, slot, allies, opponent)
        self.state = self.seating.seat(self.player, team, [slot]).state
        self.recorder = SeatedRecorder(arena, unit_players(self.seating), verifies=True)
        session = slot if arena.rules.teams.private[team] else None
        self.screen = Screen(Renderer(arena, team=team, size=size, session=session), self.state, self.player)
        self.pace, self.paused, self.left = 0.0, False, False
        self.next_tick = math.inf

    def run(self, window: Any, pace: float) -> None:
        pygame = load_pygame()
        frames, self.pace, self.next_tick = pygame.time.Clock(), pace, time.monotonic() + _COUNTDOWN
        while not (self.left or self.state.ended[0]):
            for event in pygame.event.get():
                self._handle(event)
            if self.paused or not self.pace or self.state.tick[0] == 0:  # The clock is waiting for the person.
                self.player.refuse_impossible(self.state)
            if not self.left and self._due():
                self._tick()
            self._paint(window, self._banner())
            frames.tick(max(_FRAMES, self.pace))

    def show_result(self, window: Any, winner: int) -> None:
        pygame = load_pygame()
        self._paint(window, "A draw" if winner < 0 else "You win" if winner == self.state.team else "You lose")
        end = time.monotonic() + _CURTAIN
        while not self.left and time.monotonic() < end:
            for event in pygame.event.get():
                self._handle(event)
            pygame.time.wait(20)

    def _handle(self, event: Any) -> None:
        pygame = load_pygame()
        key = pygame.key.name(event.key) if event.type == pygame.KEYDOWN else ""
        if event.type == pygame.QUIT or key == "escape":
            self.left = True
        elif key == "space":
            self.paused = not self.paused
        elif key in ("+", "=", "[+]"):
            self.pace = min((pace for pace in PACES if pace > self.pace), default=self.pace)
        elif key in ("-", "[-]"):
            self.pace = max((pace for pace in PACES if pace < self.pace), default=0)
        else:
            cell = self.screen.renderer.cell_at(event.pos) if event.type == pygame.MOUSEBUTTONDOWN else None
            self.player.handle(event, self.state, cell)

    def _due(self) -> bool:
        now, ready = time.monotonic(), self.player.ready
        if self.paused:
            return False
        if self.state.tick[0] == 0 and ready:
            return True
        nothing_to_decide = not self.state.masks[0, 0, 1:].any()
        return now >= self.next_tick and (self.pace > 0 or ready or nothing_to_decide)

    def _tick(self) -> None:
        self.next_tick = time.monotonic() + 1 / (self.pace or _UNATTENDED_PACE)
        self.recorder.play(self.seating)
        self.screen.new_tick()

    def _banner(self) -> str:
        if self.paused:
            return "Paused: Space goes on"
        if self.state.tick[0] > 0:
            return ""
        return f"Move to begin, or wait {math.ceil(self.next_tick - time.monotonic())}" if self.pace else "Your move"

    def _paint(self, window: Any, banner: str) -> None:
        self.screen.paint(window, f"Pace: {self.pace:g} ticks a second" if self.pace else "Pace: by turns", banner)
        load_pygame().display.flip()


def _open_window(size: tuple[int, int], title: str) -> Any:
    pygame = load_pygame()
    advice = "`fogline watch` makes a page or a GIF without one"
    try:
        pygame.display.init()
        # With no display SDL falls back on a driver that shows nothing, which is right only if it was asked for.
        if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
            raise InputError(f"there is no display to open a window on; {advice}")
        pygame.display.set_caption(title)
        return pygame.display.set_mode(size)
    except pygame.error as error:
        raise InputError(f"there is no display to open a window on ({error}); {advice}") from None
