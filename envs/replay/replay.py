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
from fogline.envs.replay.event_format import (
    VERSION_1,
    EventNames,
    current_names,
    from_arrays,
    to_arrays,
    with_mod_names,
)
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
_FILE = ArchiveFormat("replay", "fogline-replay", version=5)  # `Replay.save` says what older versions lack.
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
    """One recorded game, from [`record`][fogline.envs.record], a [`Recorder`][fogline.envs.Recorder] or `Replay.load`.

    In Jupyter it displays itself as the viewer. Only `verify`, `stats`, `branch`, `what_if` and `chances` play the game
    again. They fail for a game that was changed with `arena.edit`, or that turned on a rule which has since been
    corrected. Such a game can still be read and shown.

    Attributes:
        scenario: The whole scenario.
        seed: The game's own seed, as in `arena.reset(seed=[seed])`.
        unit_players: The name of each unit's policy.
        events: The events of all teams, as world 0 and episode 0. Under private sight an event comes once for each
            session that was told it, so pick one session before you count public events such as deaths.
        actions: Integers (ticks, units): the actions as they were executed, in each team's frame.
        explanations: `explanations[tick][unit]` is a dict or None, for the choice that was made on seeing that tick.
        edits: The changes made with `Recorder.edit` or in a live match, each with a `tick`, `unit`, `column` and
            `value`.
        policy_seeds: For each unit, the `policy_seed` if `record` made its policy from a name, and otherwise None. It
            is empty if the game was not played by `record`.
    """

    scenario: Scenario
    seed: int
    unit_players: tuple[str, ...]
    events: Events
    actions: Array
    explanations: list[list[Explanation | None]]
    _map: str  # the text of the map that was played, which may be a generated one
    _closed: Array  # (ticks + 1,) uint32: a bit per closed door
    _pickups: Array  # (ticks + 1, pickups) int16: the ticks until each returns
    _kits: DealtKits
    _names: EventNames = field(default_factory=current_names)  # the kinds and fields that were recorded
    edits: tuple[Edit, ...] = ()
    policy_seeds: tuple[int | None, ...] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str], mods: Any = None) -> "Replay":
        """Open a `.fogreplay` file. Nothing is simulated, and nothing that the file names is imported.

        Args:
            path: The file.
            mods: The code of the game's mods, as objects, classes or `"module:Class"`. Only the methods that play the
                game again need it, and the mods of `ctf` and `recon` are found without it. A class is made with the
                stored settings. A mod whose settings or declarations differ from the stored ones is refused.

        Returns:
            The replay.

        Raises:
            InputError: If the file is cut off, damaged or of a newer version, or its events don't fit its scenario.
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
        """Write the replay as a file, a web page or a GIF.

        Args:
            path: Its suffix picks the format: `.fogreplay` for a file that `load` opens, `.html` for the viewer as one
                page that needs no server, or `.gif`.
            team: A Team ID, a team's name or a unit's name. A GIF shows only what it knew, and the viewer opens on its
                view. The default is the truth.
            session: A place in that team, for the view of one unit.
            size: The most pixels along the map's longer side in a GIF, from 128 to 4,096.
            fps: A GIF's ticks per second. The default is 8.

        Returns:
            The path that was written.

        **The file.** A `.fogreplay` file is a compressed NumPy archive without pickles. It holds its own scenario, map
        and kits. So it opens without the scenario's file, and a game of generated kits verifies and branches whatever a
        later generator makes. Its members are:

        | member | content |
        |---|---|
        | `header` | UTF-8 JSON, as below |
        | `id`, `payload` | the events, as uint64 (events,) and int16 (events, fields) |
        | `session` | int8 (events,): the session that was told, or -1 under shared sight |
        | `actions` | int16 (ticks, units) |
        | `closed` | uint32 (ticks + 1,): a bit for each closed door |
        | `pickups` | int16 (ticks + 1, pickups): the ticks until each returns, or 0 |

        The header has `format` (`"fogline-replay"`), `version` (5), `scenario`, `map`, `seed`, `players`,
        `policy_seeds`, `explanations`, `kits` (all that were dealt from, with their skills, the statuses and the
        decks), `events`, and any `edits` (tick, unit, column and value).

        The header's `events` names each kind of event, in the order of their numbers, and the fields of its payload.
        New kinds come last, and fields are read by name, so a file outlives new kinds and fields. A field that it lacks
        reads as 0, or an aim as -1, and `verify` compares only what it has. All older versions can be read:

        - Up to version 4 there are no mods, no radio and no sight by team.
        - Up to version 3 there are no `kits` and no `pickups`. The `kills` of a hit event are counted from the combat
          events.
        - Up to version 2 there are no `policy_seeds`.
        - Version 1 has no `events` and no `session`. It is read with a fixed table of names, and a session of -1.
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
        """The number of steps that were played."""
        return len(self.actions)

    @property
    def messages(self) -> Array:
        """Integers (ticks, units): the radio symbol that each unit said with its action, or 0 for silence."""
        return self.truth.speech.symbol[1:] if self.rules.has_radio else np.zeros_like(self.actions)

    @property
    def finished(self) -> bool:
        """Whether the game terminated, and was not truncated or left unfinished."""
        return bool(self.truth.match.terminated[-1])

    @property
    def winner(self) -> int:
        """The Team ID of the winner, or -1 for a draw or an unfinished game."""
        return int(self.truth.match.winner[-1])

    @property
    def players(self) -> tuple[str, ...]:
        """The name of each team's policy. If a team had several, they are joined by `" + "`."""
        return team_players(self.rules, self.unit_players)

    @cached_property
    def rules(self) -> Rules:
        """The scenario's rules, with the kits that were dealt from, and the map that was played as their only map."""
        if self.scenario.maps == "fixed":
            return rules_of(self._as_played)
        teams = {team.name: {"spawns": ()} for team in self.scenario.teams}
        on_its_map = self.scenario.override(name=self.scenario.name, maps="fixed", map=self._map, teams=teams)
        return rules_of(self._kits.put_into(on_its_map))

    @cached_property
    def truth(self) -> World:
        """What really happened, with a row for each tick: `truth.units.x` is (ticks + 1, units), in the map's frame.

        It is rebuilt from the events, and so lacks what no event tells: `hits`, who gave a status, which tile acted on
        a unit, the seeds, `sides.out`, a mod's own columns, and radio messages that are under way.
        """
        return rebuild_truth(self.rules, self.events, self._closed, self._pickups)

    def steps(self) -> Iterator[Events]:
        """Iterate over the events of the start and then of each step, as a subscriber received them."""
        return by_tick(self.events)

    def world_states(self, team: int | str, session: int | None = None) -> Iterator[TeamWorldState]:
        """Iterate over what a team knew at the start and after each step.

        Args:
            team: A Team ID, a team's name, or a unit's name such as `"red_1"`, which also gives the session.
            session: A place in the team, for the state of that session alone.

        Returns:
            An iterator over `ticks + 1` states of one world, with their observations and masks. Each is a copy that you
            can keep.
        """
        view = checked_view(self.scenario, team, session)
        if view.team is None:
            raise InputError("name the team whose states you want; what really happened is in replay.truth")
        return world_states(self.rules, self.events, view.team, view.session)

    def table(self) -> "pd.DataFrame":
        """Return all events as a pandas table, as [`Events.to_pandas`][fogline.envs.Events.to_pandas] describes.

        A mod's event has its name in the column `event`, and its fields in columns such as `bounty.cell`.
        """
        return with_mod_names(self.events.to_pandas(), self.rules.event_fields)

    def explain(self, tick: int, unit: int | str) -> Explanation:
        """Tell what a unit did on seeing a tick, and why.

        Args:
            tick: From 0 to `ticks - 1`.
            unit: The unit's number, or its name such as `"red_0"`.

        Returns:
            Its entry of `explanations`, with actions in words, and two more keys. `"executed"` is the action that it
            then took, such as `"strike on blue_0"`. `"unable"` is `"dead"`, `"stunned"` or `"winding up"` if it could
            only wait, and otherwise None.
        """
        tick, unit = whole_number("tick", tick, 0, self.ticks - 1), checked_unit(self.scenario, unit)
        (executed, reasons), units = self._choices, self.truth.units
        causes = {"dead": units.health <= 0, "stunned": units.stun, "winding up": units.windup}
        unable = next((cause for cause, holds in causes.items() if holds[tick, unit]), None)
        return {**(reasons[tick][unit] or {}), "executed": executed[tick][unit], "unable": unable}

    def frames(self, team: int | str | None = None, size: int = 640, session: int | None = None) -> Iterator[Array]:
        """Iterate over pictures of the start and of each step.

        Args:
            team: A Team ID, a team's name or a unit's name, to draw only what it knew. The default is the truth.
            size: The most pixels along the map's longer side, from 128 to 4,096.
            session: A place in that team, for the view of one unit.

        Returns:
            An iterator over `ticks + 1` uint8 arrays (height, width, 3).
        """
        painter = Painter(self._scenery.backdrop, checked_size(size))
        return map(painter.pixels, self._scenes(*checked_view(self.scenario, team, session)))

    def verify(self, backend: str | None = "numpy") -> bool:
        """Play the actions and messages again from the seed, and compare every event.

        Args:
            backend: `"numpy"` or `"numba"`.

        Returns:
            True.

        Raises:
            InputError: If the game differs. The message has the first difference.
        """
        script = self._script
        arena = Arena(script.scenario, backend=backend, threads=1, autoreset=False)
        arena.reset(seed=[self.seed])
        if self.scenario.maps != "fixed" and str(arena.rules.maps[arena.world.match.map[0]]) != self._map:
            raise InputError("the replay does not verify: its seed gives another map")
        verify(arena, script, self.steps(), self._names)
        return True

    def stats(self, by: str = "unit") -> "pd.DataFrame":
        """Count who did what in the game.

        Each row names the `game`, `unit`, `team`, `player` and `kit`, and has the team's `score`, which is NaN for an
        unfinished game. A unit that is left out of the game has no row. These columns count one skill, or all of a
        unit's skills:

        | column | counts |
        |---|---|
        | `casts` | casts that were begun: `hits + misses + cut_short` |
        | `hits` | those that landed on somebody |
        | `misses` | those that went off with the target dead or out of reach, or the area empty |
        | `cut_short` | those that were interrupted, or not over when the unit died or the game stopped |
        | `damage`, `healing` | all that was given, even if wasted; also by its statuses and its leech |
        | `kills` | enemies that died in a tick in which it or its status damaged them; units may share one |
        | `interrupts` | wind-ups that it broke |
        | `blocked`, `blocks` | its hits that met a block, and enemies' hits that its block met |

        The table by unit also has these:

        | column | counts |
        |---|---|
        | `taken` | all damage to the unit |
        | `zone_damage`, `overkill` | the part of that from the zone, and the part beyond its health |
        | `hazard_damage` | the part from statuses that no enemy gave |
        | `healed` | all healing of the unit, by potions too |
        | `overheal` | the part of that beyond its full health |
        | `tile_healing` | the part from tiles and their statuses |
        | `potions`, `pickups` | the potions that it drank, and the pickups that it took |
        | `deaths`, `respawn_health` | its deaths, and the health that it came back with |
        | `edited` | the health that edits added or took |
        | `ticks_alive` | the ticks for which it lived |
        | `ticks_on_objective` | those on a control point, at the raid's site and then at home, or in a mod's goal |
        | `mod_damage` | only with mods: the part of `taken` that they dealt |
        | `mod_health` | only with mods: the health that they added or took in other ways |

        A unit's health changes by `healed - overheal - taken + overkill + respawn_health + edited + mod_health`. Damage
        and kills that a mod credits to a unit count for the unit, but for none of its skills.

        Args:
            by: `"unit"` for a row per unit, or `"skill"` for a row per unit and `skill`.

        Returns:
            A pandas table.
        """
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
        """Make an arena that stands at a tick of this game, to play on from there.

        The game is played again from its seed, while the policies watch, so that they remember what they would have. If
        it then differs from the replay, the error says where.

        - By default a team keeps its recorded players, if they are installed policies. A replay never loads a file or a
          module by a name that it holds, so give any others yourself, as in `replay.branch(10, "runs/mine", None)`.
        - A player that `record` did not make from its name, such as an object, comes back only if the installed policy
          of that name repeats all its recorded actions and messages. So a retuned bot is never replaced by the stock
          one.
        - The first world keeps the game's own random draws. Each other world has its own, for contested steps,
          criticals, `state.random`, a mod's draws and the radio's losses. What a policy draws once a game is drawn anew
          there.

        Args:
            tick: The tick to stand at, from 0 to `ticks`.
            *policies: A policy for each team in order, repeated if there are more teams. None keeps that team's
                recorded players. Names are made with the seed 0.
            num_worlds: The number of continuations to play side by side.
            backend: `"numba"` or `"numpy"`.

        Returns:
            The arena, with the policies in its `seating`.
        """
        return branch(self._script, tick, policies, num_worlds, backend)

    def what_if(
        self, tick: int, unit: int | str, *policies: Any, continuations: int = 200, backend: str | None = None
    ) -> "pd.DataFrame":
        """Estimate what each legal action of one unit at one tick would have led to.

        The unit takes each action in turn, while all others do what they did. Then the policies play on to the end. All
        actions meet the same random draws.

        This starts from the truth and from what the enemy really chose, so the best action may be one that the unit had
        no means to find. It also holds only for the policies that play on. The best of many actions is partly lucky, so
        confirm it with more continuations.

        Args:
            tick: The tick at which the unit chooses, from 0 to `ticks - 1`.
            unit: The unit's number, or its name such as `"red_0"`.
            *policies: The policies that play on, as for `branch`.
            continuations: The number of games for each action.
            backend: `"numba"` or `"numpy"`.

        Returns:
            A pandas table with a row for each action, best first. The index names the action, with directions in the
            map's frame. The columns are the team's mean `score`, the `low` and `high` ends of its 95% interval, whether
            the action was the one `played`, and its `number`.
        """
        return what_if(self._script, tick, checked_unit(self.scenario, unit), policies, continuations, backend)

    def chances(
        self, *policies: Any, continuations: int = 100, every: int | None = None, backend: str | None = None
    ) -> "pd.DataFrame":
        """Estimate each team's expected score through the game, by playing on from every few ticks.

        A win scores 1 and a draw a half. Among more than two teams, the score is the share of rivals beaten. Like
        `what_if`, this starts from the truth, and holds only for the policies that play on.

        Args:
            *policies: The policies that play on, as for `branch`.
            continuations: The number of games from each tick.
            every: The number of ticks between estimates. The default gives about 20 of them.
            backend: `"numba"` or `"numpy"`.

        Returns:
            A pandas table with the columns `tick`, `team`, the mean `score`, and the `low` and `high` ends of its 95%
            interval.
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
        return Playback(self._scenery, subtitle, *players, views, *self._choices, [edit[:2] for edit in self.edits])

    @cached_property
    def _choices(self) -> tuple[list[list[str | None]], list[list[Any]]]:
        return choices(self.rules, self.truth, self.events, self.actions, self.explanations)

    def _scenes(self, team: int | None, session: int | None = None) -> list[Scene]:
        if team is None:
            return true_scenes(self._scenery, self.truth, self.events, "combat" in self._names)
        return next(iter(team_views(self._scenery, self.events, team, session).values()))
