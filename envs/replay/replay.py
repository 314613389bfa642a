"""A recorded game, and all that can be read from it. Checking, verifying and drawing are handed on."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.tally import Tally
from fogline.envs.knowledge.events import Events
from fogline.envs.render.painter import Painter, checked_size
from fogline.envs.render.pictures import FPS, write_gif
from fogline.envs.render.scene import Scene
from fogline.envs.render.scenery import Scenery
from fogline.envs.render.views import View, checked_unit, checked_view
from fogline.envs.render.words import captions
from fogline.envs.replay.branching import Branch, branch, chances, what_if
from fogline.envs.replay.dealt_kits import DealtKits
from fogline.envs.replay.event_format import VERSION_1, EventNames, current_names, from_arrays, to_arrays
from fogline.envs.replay.folding import by_tick, team_views, world_states
from fogline.envs.replay.rebuilding import rebuild_truth
from fogline.envs.replay.script import Edit, Script, checked_edit
from fogline.envs.replay.showing import choices, true_scenes
from fogline.envs.replay.validation import check_replay
from fogline.envs.replay.verifying import verify
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.mods import code_for
from fogline.envs.support.archive import ArchiveFormat
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.support.files import user_path, write_atomically
from fogline.envs.tables.rules import Rules, rules_of
from fogline.envs.viewer.labels import team_players
from fogline.envs.viewer.packing import Playback
from fogline.envs.viewer.page import framed, page
from fogline.envs.world.records import World

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".fogreplay", ".html", ".gif")
_FILE = ArchiveFormat("replay", "fogline-replay", version=5)  # docs/replays.md says what older versions lack.
Explanation = dict[str, Any]


def checked_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix of a path that a replay can be saved to."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot save a replay as {path}: {unknown('suffix', suffix, SUFFIXES)}")
    if user_path(path).is_dir():
        raise InputError(f"cannot save a replay as {path}: it is a folder")
    return suffix


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """One game, from `record`, a `Recorder` or `Replay.load`. In Jupyter it displays itself as the viewer."""

    scenario: Scenario
    seed: int  # the game's own, as in `arena.reset(seed=[seed])`
    unit_players: tuple[str, ...]  # the name of each unit's policy
    events: Events  # of all teams, as world 0 and episode 0
    actions: Array  # (ticks, units): as executed, in each team's frame
    explanations: list[list[Explanation | None]]  # [tick][unit], of the choice made on seeing that tick
    _map: str  # the text of the map that was played, which may be a generated one
    _closed: Array  # (ticks + 1,) uint32: a bit per closed door
    _pickups: Array  # (ticks + 1, pickups) int16: the ticks until each returns
    _kits: DealtKits
    _names: EventNames = field(default_factory=current_names)  # the kinds and fields that were recorded
    edits: tuple[Edit, ...] = ()  # what was changed by hand, as in a live match
    policy_seeds: tuple[int | None, ...] = ()  # of each unit's policy, if that is known to have been made from its name

    @classmethod
    def load(cls, path: str | os.PathLike[str], mods: Any = None) -> "Replay":
        """Open a .fogreplay file. Nothing is simulated, and nothing that the file names is imported.

        `mods` gives the code of its mods, which only what plays the game again needs. A class gets the stored settings.
        """
        with _FILE.read(path) as (header, arrays):
            names = VERSION_1 if header["version"] == 1 else header["events"]
            scenario, has_effects = Scenario.from_stored(header["scenario"]), header["version"] >= 4
            replay = cls(
                scenario,
                whole_number("the seed", header["seed"], 0, 2**64 - 1),
                tuple(map(str, header["players"])),
                from_arrays(arrays, names),
                arrays["actions"],
                header["explanations"],
                header["map"],
                arrays["closed"],
                arrays["pickups"] if has_effects else np.zeros((len(arrays["closed"]), 0), np.int16),
                DealtKits.from_stored(header["kits"], scenario) if has_effects else DealtKits.of(scenario),
                names,
                tuple(checked_edit(edit, *arrays["actions"].shape) for edit in header.get("edits", ())),
                tuple(
                    seed if seed is None else whole_number("a policy's seed", seed, 0)
                    for seed in header.get("policy_seeds", ())
                ),
            )
            check_replay(replay.rules, replay.events, replay._pickups, header, arrays)
        if mods is None:
            return replay
        return replace(replay, scenario=scenario.with_code(code_for(scenario.mods, mods, "this replay")))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        team: int | str | None = None,
        session: int | None = None,
        size: int = 480,
        fps: float = FPS,
    ) -> Path:
        """Write a .fogreplay file, the viewer as .html, or a .gif, as the suffix says.

        A GIF shows the view of `team` or its `session`, `size` pixels wide at most; the viewer opens on that view.
        """
        path = user_path(path)
        suffix, view = checked_suffix(path), checked_view(self.scenario, team, session)
        if suffix == ".gif":
            write_gif(path, self.frames(view.team, size, view.session), fps)
        elif suffix == ".html":
            write_atomically(path, page(self._playback(), view))
        else:
            header = {"scenario": self.scenario.model_dump(mode="json"), "map": self._map, "seed": self.seed}
            header |= {"players": self.unit_players, "explanations": self.explanations, "events": self._names}
            header |= {"policy_seeds": self.policy_seeds, "kits": self._kits.stored()}
            header |= {"edits": self.edits} if self.edits else {}
            arrays = {"actions": self.actions, "closed": self._closed, "pickups": self._pickups}
            _FILE.write(path, header, to_arrays(self.events, self._names) | arrays)
        return path

    @property
    def ticks(self) -> int:
        """How many steps were played."""
        return len(self.actions)

    @property
    def messages(self) -> Array:
        """(ticks, units): the symbol that each said with its action. 0 is silence, as of the dead."""
        return self.truth.speech.symbol[1:] if self.rules.has_radio else np.zeros_like(self.actions)

    @property
    def finished(self) -> bool:
        """Whether the game terminated, as opposed to being truncated or left."""
        return bool(self.truth.match.terminated[-1])

    @property
    def winner(self) -> int:
        """A Team ID, or -1 for a draw or an unfinished game."""
        return int(self.truth.match.winner[-1])

    @property
    def players(self) -> tuple[str, ...]:
        """The name of each team's policy, or of its policies joined by " + "."""
        return team_players(self.rules, self.unit_players)

    @cached_property
    def rules(self) -> Rules:
        """The scenario's rules, with the kits that were dealt from, and the map that was played as their only one."""
        if self.scenario.maps == "fixed":
            return rules_of(self._as_played)
        teams = {team.name: {"spawns": ()} for team in self.scenario.teams}
        on_its_map = self.scenario.override(name=self.scenario.name, maps="fixed", map=self._map, teams=teams)
        return rules_of(self._kits.put_into(on_its_map))

    @cached_property
    def truth(self) -> World:
        """The World with a row per tick in place of a row per world: `truth.units.x` is (ticks + 1, units)."""
        return rebuild_truth(self.rules, self.events, self._closed, self._pickups)

    def steps(self) -> Iterator[Events]:
        """The events of the start and then of each step, as a subscriber got them."""
        return by_tick(self.events)

    def world_states(self, team: int | str, session: int | None = None) -> Iterator[TeamWorldState]:
        """What a team or one session knew at the start and after each step. Each state is a copy of its own."""
        view = checked_view(self.scenario, team, session)
        if view.team is None:
            raise InputError("name the team whose states you want; what really happened is in replay.truth")
        return world_states(self.rules, self.events, view.team, view.session)

    def table(self) -> "pd.DataFrame":
        """All events as a pandas table, with a column for each payload field. Positions are in each team's frame."""
        return self.events.to_pandas()

    def frames(self, team: int | str | None = None, size: int = 640, session: int | None = None) -> Iterator[Array]:
        """An `rgb_array` picture of the start and of each step, all-seeing or as `team` or its `session` knew it."""
        painter = Painter(self._scenery.backdrop, checked_size(size))
        return map(painter.pixels, self._scenes(*checked_view(self.scenario, team, session)))

    def verify(self, backend: str | None = "numpy") -> bool:
        """Play the game again from the seed. True if every event is the same; else an error says where not."""
        script = self._script
        arena = Arena(script.scenario, backend=backend, threads=1, autoreset=False)
        arena.reset(seed=[self.seed])
        if self.scenario.maps != "fixed" and str(arena.rules.maps[arena.world.match.map[0]]) != self._map:
            raise InputError("the replay does not verify: its seed gives another map")
        verify(arena, script, self.steps(), self._names)
        return True

    def stats(self, by: str = "unit") -> "pd.DataFrame":
        """Damage, healing, kills, casts and more: a row per unit, or with `by="skill"` per unit and skill."""
        script, arena = self._script, Arena(self._as_played, backend="numpy", autoreset=False)
        arena.reset(seed=[self.seed])
        tally = Tally(arena)
        for tick in range(self.ticks):
            actions, messages = script.cue(arena, tick)
            tally.note_edits()
            arena.step(actions, messages)
            script.check(arena, tick + 1)
            tally.note(np.ones(1, bool))
        return tally.table(np.zeros(1, int), self.unit_players, by)

    def branch(self, tick: int, *policies: Any, num_worlds: int = 1, backend: str | None = None) -> Branch:
        """An Arena that stands at `tick`, with a `seating` of policies that remember the game so far.

        The `policies` get the teams in order, and repeat. With None, or none at all, a team keeps those of its recorded
        players that `fogline list` has. A bot that only has such a name, but played otherwise, is not among them.
        """
        return branch(self._script, tick, policies, num_worlds, backend)

    def what_if(
        self, tick: int, unit: int | str, *policies: Any, continuations: int = 200, backend: str | None = None
    ) -> "pd.DataFrame":
        """Its team's score for each legal action of a unit at `tick`, best first, with a 95% interval.

        All others do at that tick what they did, and then `policies` play on, as in `branch`. This uses the truth, so
        the best action may be one that the unit had no means to find.
        """
        return what_if(self._script, tick, checked_unit(self.scenario, unit), policies, continuations, backend)

    def chances(
        self, *policies: Any, continuations: int = 100, every: int | None = None, backend: str | None = None
    ) -> "pd.DataFrame":
        """Each team's chance to win, if `policies` play on from `every` so many ticks. This too uses the truth.

        It is the expected score: a draw counts half, and among more teams it is the share of the rivals beaten.
        """
        return chances(self._script, policies, continuations, every, backend)

    def __str__(self) -> str:
        players = " vs ".join(f"{p} ({team.name})" for p, team in zip(self.players, self.scenario.teams, strict=True))
        outcome = self._scenery.verdict(self.winner) if self.finished else "unfinished"
        return f"{self.scenario.name}, seed {self.seed}, {players}: {outcome} after {self.ticks} ticks"

    def __repr__(self) -> str:
        return f"<Replay of {self}>"

    def _repr_html_(self) -> str:
        return framed(self._playback(), str(self))

    def _repr_png_(self) -> bytes:
        """A still of the tick with the most damage, for front ends that run no scripts."""
        from PIL import Image

        tick = int(np.diff(self.truth.units.health.sum(axis=1), prepend=0).argmin())
        still = Painter(self._scenery.backdrop, 480).pixels(self._scenes(None)[tick])
        Image.fromarray(still).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    @cached_property
    def _as_played(self) -> Scenario:
        return self._kits.put_into(self.scenario)

    @property
    def _script(self) -> Script:
        if lacking := [mod.name for mod in self.scenario.mods if not mod.has_code]:
            raise InputError(
                f"playing this game again needs the code of the mod {lacking[0]!r}, and a file never imports code: "
                f"open it with Replay.load(path, mods=[{', '.join(lacking)}])"
            )
        players = self.unit_players, dict(enumerate(self.policy_seeds))
        return Script(self._as_played, self.seed, self.actions, self.messages, self.edits, *players, self.truth)

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(self.rules)

    def _playback(self) -> Playback:
        scenario, players = self.scenario, (self.players, self.unit_players)
        pools = {"map": scenario.maps, "kits": scenario.kit_pool}
        options = [f"{pool} {what}" for what, pool in pools.items() if pool != "fixed"] + captions(scenario)
        subtitle = " · ".join([scenario.name, *options, f"seed {self.seed}"])
        views = {View(): self._scenes(None)}
        for team in range(self.rules.num_teams):
            views |= team_views(self._scenery, self.events, team)
        if "combat" not in self._names:
            views = {view: [replace(scene, blows=None) for scene in scenes] for view, scenes in views.items()}
        told = choices(self.rules, self.truth, self.events, self.actions, self.explanations)
        return Playback(self._scenery, subtitle, *players, views, *told, [edit[:2] for edit in self.edits])

    def _scenes(self, team: int | None, session: int | None = None) -> list[Scene]:
        if team is None:
            return true_scenes(self._scenery, self.truth, self.events, "combat" in self._names)
        return next(iter(team_views(self._scenery, self.events, team, session).values()))
