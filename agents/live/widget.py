"""The widget: it carries the browser's commands to a LiveMatch, keeps the pace, and sends back what changed."""

import asyncio
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from fogline.agents.keyboard.setup import replay_path
from fogline.agents.live.match import GHOST, LiveMatch
from fogline.baselines.phantom import Phantom
from fogline.envs.arena import TeamWorldState
from fogline.envs.render.views import checked_unit
from fogline.envs.replay import Replay
from fogline.envs.support.errors import InputError, described, unknown, whole_number
from fogline.envs.support.files import user_path
from fogline.envs.viewer.page import asset, live_page


class Live(anywidget.AnyWidget):
    """The widget that [`live`][fogline.envs.live] returns. Its methods do what its buttons do.

    The match lives in the kernel, and runs only while the kernel is idle. After a restart of the kernel, the widget
    asks you to run the cell again.

    While you play, the browser is sent only what your team knows, or under private sight what your unit knows.
    """

    _esm = asset("widget.js")
    _page = traitlets.Unicode(live_page()).tag(sync=True)

    def __init__(self, match: LiveMatch, pace: float, out: str | os.PathLike[str]) -> None:
        self._match, self._pace, self._out = match, _checked_pace(pace), user_path(out)
        if self._out.suffix or self._out.is_file():
            raise InputError(f"out must be a folder, to which each saved game is added, not {out}")
        self._notice, self._tasks, self._loop = "", dict[str, asyncio.Task[None]](), None
        super().__init__()
        self.on_msg(self._receive)
        with suppress(RuntimeError):  # Outside a notebook there may be no loop, and then only `step` moves it.
            self._loop = asyncio.get_running_loop()
            self._tasks["monitor"] = self._loop.create_task(match.monitor.run())

    @property
    def tick(self) -> int:
        """The number of ticks played in the current game."""
        return self._match.tick

    @property
    def playing(self) -> bool:
        """Whether the match is running by itself, and not paused."""
        return "clock" in self._tasks

    def play(self) -> None:
        """Let the match run at its pace, until `pause` or the game's end. This needs an asyncio loop, as in Jupyter."""
        if self._loop is None:
            raise InputError("a match runs by itself only inside an asyncio loop, as in Jupyter: call step()")
        if not (self.playing or self._match.over):
            self._tasks["clock"] = self._loop.create_task(self._run())
        self._show()

    def pause(self) -> None:
        """Stop the match from running by itself."""
        if clock := self._tasks.pop("clock", None):
            clock.cancel()
        self._show()

    def step(self, ticks: int = 1) -> None:
        """Play this many `ticks`, or fewer if the game ends."""
        for _ in range(whole_number("ticks", ticks, 1)):
            self._match.step()
            if self._match.over:
                break
        self._show()

    def take_back(self, ticks: int = 1) -> None:
        """Undo this many `ticks`, and pause.

        Each policy's memory is restored too, if it has `snapshot` and `restore`, as all built-in ones do.
        """
        self._match.take_back(ticks)
        self.pause()

    def edit(self, unit: int | str, **values: int) -> None:
        """Change a unit, and pause.

        This takes a tick, in which nobody acts and the teams see what changed. The edit is part of the replay, which
        still verifies and branches. While you play, you can edit only units that you see, and move them only to cells
        that you see.

        Args:
            unit: The unit's number, or its name such as `"red_0"`.
            **values: Any of `x`, `y` and `health`. Positions are in the map's frame.
        """
        self._match.edit(unit, values, self.tick)
        self.pause()

    def replay(self) -> Replay:
        """Return the game so far. It has the truth, and not only what you saw."""
        return self._match.replay()

    def save(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Save the game so far.

        Args:
            path: A `.fogreplay`, `.html` or `.gif` file. The default is a new `.fogreplay` file in the folder `out`.

        Returns:
            The path that was written.
        """
        if not self.tick:
            raise InputError("nothing has been played yet, so there is nothing to save")
        saved = self.replay().save(path or replay_path(self._out, self._match.arena.scenario.name))
        if saved.suffix.lower() == ".fogreplay":
            self._match.unsaved = False
        return saved

    def phantom(self) -> Phantom:
        """Return a policy for another match, which does what you do in this one, as you do it.

        If you only watch, it follows the watched team. An asyncio task keeps its `StateMonitor` current. Ticks that you
        take back stay in its queues.
        """
        return self._match.phantom()

    def rematch(self, opponent: Any = None, seed: int | None = None) -> None:
        """Start a new game. The current one is first saved to the folder `out`, unless it is saved already.

        Args:
            opponent: Another policy, which stays for later games too. `"ghost"` is a phantom of the games played here,
                and plays only this one game. The default is the usual opponent.
            seed: The new game's seed. The default is a random one.
        """
        self.pause()
        if self._match.unsaved and self.tick:
            self._notice = f"The last game is saved as {self.save()}"
        self._match.rematch(opponent, seed)
        self.send({"kind": "again"})

    def close(self) -> None:
        """Stop the match, and close the widget."""
        for task in vars(self).get("_tasks", {}).values():
            with suppress(RuntimeError):  # Its loop has closed.
                task.cancel()
        super().close()

    def __repr__(self) -> str:
        return f"<A live match of {self._match.arena.scenario.name} at tick {self.tick}: run this cell to play it>"

    async def _run(self) -> None:
        due = time.monotonic()
        while not self._match.over and self._tried(self.step):
            due = max(due + 1 / self._pace, time.monotonic())  # After a busy kernel, it doesn't race to catch up.
            await asyncio.sleep(max(due - time.monotonic(), 0.002))
        del self._tasks["clock"]
        self._show()

    def _receive(self, _: object, message: Any, buffers: object) -> None:
        """A kernel may call this on a thread of its own."""
        if self._loop is None:
            self._tried(self._obey, message)
        else:
            self._loop.call_soon_threadsafe(self._tried, self._obey, message)

    def _tried(self, command: Callable[..., object], *arguments: Any) -> bool:
        try:
            command(*arguments)
        except Exception as error:  # Raised here, it would reach no cell.
            self._notice = str(error) if isinstance(error, InputError | OSError) else described(error)
            self._show()
            return False
        return True

    def _obey(self, message: dict[str, Any]) -> None:
        commands: dict[str, Callable[[], object]] = {
            "hello": self._greet,
            "play": self.play,
            "pause": self.pause,
            "step": self.step,
            "back": self._take_one_back,
            "pace": lambda: self._set_pace(message["pace"]),
            "save": lambda: self._say(f"Saved {self.save()}"),
            "rematch": lambda: self.rematch(GHOST if message.get("ghost") else None),
            "edit": lambda: self._edit(message),
        }
        if (person := self._match.person) is not None:
            look = bool(message.get("look"))
            commands |= {
                "press": lambda: self._order(partial(person.press, message["key"]), message),
                "click": lambda: self._order(partial(person.click, self._cell(message), look=look), message),
                "target": lambda: self._set_target(message["unit"]),
                "release": lambda: person.release(message["key"]),
                "blur": person.release,
            }
        kind = message["kind"]
        if kind not in commands:
            raise unknown("command", kind, commands)
        if kind not in ("hello", "release", "blur"):
            self._notice = ""
            if person is not None:
                person.notice = ""
        commands[kind]()

    def _greet(self) -> None:
        self.send({"kind": "match", "match": self._match.broadcast.whole()})
        self._show()

    def _shown_tick(self, message: dict[str, Any]) -> int:
        """The tick that the browser showed when it sent the message."""
        return self.tick if self.playing or message.get("at") is None else min(message["at"], self.tick)

    def _cell(self, message: dict[str, Any]) -> tuple[int, int]:
        (x, y), game = message["cell"], self._match.arena.rules.game
        return whole_number("a cell's x", x, 0, game.width - 1), whole_number("a cell's y", y, 0, game.height - 1)

    def _order(self, give: Callable[[TeamWorldState], bool], message: dict[str, Any]) -> None:
        tick, last = self._shown_tick(message), self.tick
        if self.playing:
            give(self._match.mine)
        elif self._match.take_turn(give, tick):
            self._notice = _taken_back(last - tick)
        self._show()

    def _edit(self, message: dict[str, Any]) -> None:
        tick, last = self._shown_tick(message), self.tick
        self._match.edit(message["unit"], message["values"], tick)
        self._notice = _taken_back(last - tick)
        self.pause()

    def _take_one_back(self) -> None:
        self._notice = _taken_back(min(1, self.tick))
        self.take_back()

    def _set_target(self, unit: int) -> None:
        assert self._match.person is not None
        self._match.person.target = checked_unit(self._match.arena.scenario, unit)
        self._show()

    def _set_pace(self, pace: float) -> None:
        self._pace = _checked_pace(pace)
        self._show()

    def _say(self, notice: str) -> None:
        self._notice = notice
        self._show()

    def _show(self) -> None:
        person = self._match.person
        status: dict[str, Any] = {"playing": self.playing, "pace": self._pace, "notice": self._notice}
        if person is not None:
            if not self.playing:
                person.refuse_impossible(self._match.mine)  # An order that was kept through a wind-up.
            status |= {"notice": self._notice or person.notice, "target": person.target}
            status |= {"destination": person.destination}
        self.send({"kind": "news", "part": self._match.broadcast.news(), "status": status})


def _taken_back(ticks: int) -> str:
    return f"Took back {ticks} {'tick' if ticks == 1 else 'ticks'}" if ticks else ""


def _checked_pace(pace: Any) -> float:
    if isinstance(pace, bool) or not isinstance(pace, int | float) or not 0 < pace < math.inf:
        raise InputError(f"pace must be more than 0 ticks a second, not {pace!r}")
    return pace
