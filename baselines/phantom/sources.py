"""The sources of a StateMonitor: a running match, through its broker, and replays."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fogline.baselines.phantom.danger import audience, danger_around, danger_told
from fogline.baselines.phantom.monitor import NO_CHOICE, NO_SITE, Character, Moment, Source
from fogline.baselines.phantom.state import action_places, location_code
from fogline.baselines.phantom.surroundings import Surroundings
from fogline.envs.actions import IDLE
from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventKind, Events
from fogline.envs.policies import policy_name
from fogline.envs.replay import Replay
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.files import files_under, user_path
from fogline.envs.tables.rules import Rules, per_rules

_KINDS = (EventKind.START, EventKind.QUEST, EventKind.SIGHTING, EventKind.STATUS, EventKind.END)

Replays = Replay | str | os.PathLike[str] | Iterable[Replay | str | os.PathLike[str]]


@per_rules
def fingerprints(rules: Rules) -> np.ndarray:
    """(boards,): a number for each map as some team has it, which is the same wherever its Locations mean the same."""
    parts = zip(rules.terrain.astype(np.uint8), rules.boards.objective_cell.astype("<i2"), strict=True)
    mode = rules.scenario.mode_name.encode()
    texts = [mode + terrain.tobytes() + objectives.tobytes() for terrain, objectives in parts]
    return np.array([int.from_bytes(hashlib.sha256(text).digest()[:6]) for text in texts], np.int64)


class _Reader:
    """Reads, from each team's events about its own units or each session's about itself, what they did."""

    def __init__(self, rules: Rules, keys: list[str], kits: list[str]) -> None:
        self.rules = rules
        self.keys = action_places(rules, keys)
        kits += [name for name in rules.kit_names if name not in kits]
        self.kits = np.array([kits.index(name) for name in rules.kit_names])

    def maps(self, game_map: np.ndarray, team: np.ndarray | int) -> np.ndarray:
        return fingerprints(self.rules)[self.rules.frames.board[game_map, team]]

    def read(self, events: Events, maps: np.ndarray) -> tuple[Moment, np.ndarray]:
        """A row per own unit and tick, with `world * units + unit` as its player, and whether it is then held up.

        `maps` is (worlds, teams) fingerprints.
        """
        rules, kind, team, unit = self.rules, events.kind, events.team, events.subject
        status = kind == EventKind.STATUS
        sighting = (kind == EventKind.SIGHTING) & (rules.team_of.take(unit, mode="clip") == team)
        # Under private sight, allies who see a unit are told of it too.
        sighting &= (events.session < 0) | (unit == rules.teams.first[team] + events.session)
        seen = dict(zip(OUTWARD, events.payload[sighting].T, strict=False))
        felt = dict(zip(INWARD, events.payload[status].T, strict=False))
        rows = events[status]
        over = np.isin(rows.id >> np.uint64(14), events.id[kind == EventKind.END] >> np.uint64(14))
        moment = Moment(
            player=rows.world * rules.num_units + rows.subject,
            tick=rows.tick - 1,
            location=location_code(seen["x"], seen["y"], seen["facing"]),
            action=self.keys[seen["kit"], felt["action"]],
            present=(seen["health"] > 0) & ~over,
            kit=self.kits[seen["kit"]],
            map=maps[rows.world, rows.team],
            site=_sites(events, rows),
            danger=danger_told(rules, events, events[sighting]),
        )
        return moment, (seen["windup"] > 0) | (seen["stun"] > 0) | (felt["lag"] > 0)


def _sites(events: Events, rows: Events) -> np.ndarray:
    """The site that each of `rows` is told of in the same tick. Only a raid tells of one."""
    quests = events[events.kind == EventKind.QUEST]
    if not len(quests):
        return np.full(len(rows), NO_SITE, np.int16)
    order = audience(quests).argsort()
    return quests.field(EventKind.QUEST, "site")[order[np.searchsorted(audience(quests)[order], audience(rows))]]


def _with_choices(moment: Moment, was_held_up: np.ndarray) -> Moment:
    """Idling through a wind-up, a stun or a slow step is no Action: it belongs to the State that it interrupts."""
    return moment._replace(action=np.where(was_held_up & (moment.action == IDLE), NO_CHOICE, moment.action))


class MatchSource(Source):
    """The players of a running arena, in all its worlds, as the source of a `StateMonitor`.

    It subscribes to the arena's events, and can be made in the middle of a game. Each team is recorded as its own sight
    tells.

    Args:
        arena: The arena to watch.
        team: The Team ID of the one team to watch, whose events are then all that it gets. By default it watches all.
        labels: Who plays each watched character, in order, as names or policies. Characters with the same label share
            their histories. By default each has its own name, such as `"red_0"`.
    """

    def __init__(self, arena: Arena, team: int | None = None, labels: Sequence[str] | None = None) -> None:
        self.arena, self.team = arena, team
        self.keys: list[str] = []
        self.kits: list[str] = []
        self._reader = _Reader(arena.rules, self.keys, self.kits)
        subscription = self._subscription = arena.broker.subscribe(self._take, team, _KINDS)
        teams = arena.teams if team is None else [arena.teams[team]]
        seats = [(session.name, side.name) for side in teams for session in side.sessions]
        if labels is not None and (isinstance(labels, str) or len(labels) != len(seats)):
            subscription.cancel()
            raise InputError(f"labels must be a list of {len(seats)}, one for each character watched, not {labels!r}")
        named = list(zip(seats, map(policy_name, labels) if labels else [name for name, _ in seats], strict=True))
        self.players = [Character(name, who, side, w) for w in range(arena.num_worlds) for (name, side), who in named]
        self._first_unit, self._seats = teams[0].units.start, len(seats)
        self._held_up = np.zeros(len(self.players), bool)
        self._maps = np.zeros((arena.num_worlds, len(arena.teams)), np.int64)
        self._waiting: list[Moment] = []
        if arena._started:
            self._join([side.id for side in teams])

    def drain(self) -> list[Moment]:
        """Return what the players did since the last call, tick by tick. The monitor calls this."""
        waiting, self._waiting = self._waiting, []
        return waiting

    def close(self) -> None:
        """Cancel the subscription to the arena's events."""
        self._subscription.cancel()
        super().close()

    def _player(self, world: np.ndarray, unit: np.ndarray) -> np.ndarray:
        return world * self._seats + unit - self._first_unit

    def _join(self, teams: list[int]) -> None:
        """Open with where the players stand in games that are already under way."""
        for team in teams:
            state = self.arena.teams[team].world_state
            self._maps[:, team] = self._reader.maps(state.map, team)
            self._waiting += map(self._opening, state.apart())

    def _opening(self, state: TeamWorldState) -> Moment:
        around, me = Surroundings(state, 0), state.me
        player = self._player(state.worlds[:, None], state.units).ravel()
        self._held_up[player] = around.each((me.windup > 0) | (me.stun > 0) | (me.lag > 0))
        return Moment(
            player=player,
            tick=np.full(around.count, -1),
            location=around.location,
            action=np.full(around.count, NO_CHOICE),
            present=around.each(me.alive > 0) & around.each(state.ended == 0),
            kit=self._reader.kits[around.kit],
            map=around.each(self._maps[:, state.team]),
            site=around.each(state.site),
            danger=danger_around(around),
        )

    def _take(self, events: Events) -> None:
        starts = events[events.kind == EventKind.START]
        # One step can end a world's game and begin its next, which may be on another map.
        begins = np.isin(events.id >> np.uint64(14), starts.id >> np.uint64(14))
        self._add(events[~begins], opening=False)
        self._maps[starts.world, starts.team] = self._reader.maps(starts.field(EventKind.START, "map"), starts.team)
        self._add(events[begins], opening=True)
        if self.notify is not None:
            self.notify(len(self._waiting))

    def _add(self, events: Events, opening: bool) -> None:
        if len(events):
            moment, held_up = self._reader.read(events, self._maps)
            player = self._player(*np.divmod(moment.player, self.arena.num_units))
            moment = moment._replace(player=player, tick=np.full_like(player, -1) if opening else moment.tick)
            self._waiting.append(_with_choices(moment, self._held_up[player]))
            self._held_up[player] = held_up


class ReplaySource(Source):
    """The players of recorded games, as the source of a `StateMonitor`. Each is labelled as its replay names it.

    Args:
        replays: A [`Replay`][fogline.envs.Replay], the path of one, a folder, or a list of those. A folder stands for
            all replays under it, except hidden files.
    """

    closed = True

    def __init__(self, replays: Replays) -> None:
        self.keys: list[str] = []
        self.kits: list[str] = []
        self.players: list[Character] = []
        games = [self._read(replay, game) for game, replay in enumerate(load_replays(replays))]
        if not games:
            raise InputError("no replay was given")
        rows = Moment(*map(np.concatenate, zip(*games, strict=True)))
        self.longest = int(rows.tick.max()) + 1
        self._rows: Moment | None = rows

    def drain(self) -> Iterator[Moment]:
        """Yield what the players did, a tick at a time with all games side by side. The monitor calls this once."""
        rows, self._rows = self._rows, None
        if rows is not None:
            order = rows.tick.argsort(kind="stable")
            for tick in np.split(order, np.flatnonzero(np.diff(rows.tick[order])) + 1):
                yield Moment(*(column[tick] for column in rows))

    def _read(self, replay: Replay, game: int) -> Moment:
        rules, events = replay.rules, replay.events
        reader, units = _Reader(rules, self.keys, self.kits), rules.num_units
        moment, held_up = reader.read(events, fingerprints(rules)[rules.frames.board])  # one world, on the only map
        tick = np.arange(len(held_up)) // units - 1
        present = moment.present & (tick < tick[-1])  # also where the recording stops short of the end
        moment = moment._replace(player=moment.player + len(self.players), tick=tick, present=present)
        seats = [(f"{team.name}_{slot}", team.name) for team in replay.scenario.teams for slot in range(team.size)]
        named = zip(seats, replay.unit_players, strict=True)
        self.players += [Character(name, who, team, game) for (name, team), who in named]
        return _with_choices(moment, np.roll(held_up, units))


def _short_names(label: str) -> tuple[str, str]:
    """For "utility-v0:easy", "utility:easy" and "utility"."""
    return re.sub(r"-v\d+(?=:|$)", "", label), label.partition(":")[0].rpartition("-v")[0]


def stored_label(wanted: str, labels: Iterable[str]) -> str:
    """The one of `labels` that `wanted` names, with or without its version."""
    known = sorted(set(labels))
    found = [wanted] if wanted in known else [label for label in known if _short_names(label)[0] == wanted]
    if len(found) != 1:
        raise unknown("player", wanted, known)
    return found[0]


def chosen_players(players: Sequence[Character], wanted: str | None) -> np.ndarray:
    """A mask of the players that `wanted` names: a character ("red_0"), a team ("red") or who played ("goap")."""
    if wanted is None:
        return np.ones(len(players), bool)
    names = [(player.name, player.team, player.label, *_short_names(player.label)) for player in players]
    chosen = np.array([bool(wanted) and wanted in known for known in names])
    if not chosen.any():
        raise unknown("player", wanted, dict.fromkeys(known[part] for part in (2, 1, 0) for known in names))
    return chosen


def load_replays(replays: Replays) -> Iterator[Replay]:
    """Each Replay that was given, or stands in a file or folder that was given."""
    for each in [replays] if isinstance(replays, Replay | str | os.PathLike) else replays:
        if isinstance(each, Replay):
            yield each
        elif (path := user_path(each)).is_dir():
            files = files_under(path, "*.fogreplay")
            if not files:
                raise InputError(f"the folder {path} holds no .fogreplay file")
            yield from map(Replay.load, files)
        else:
            yield Replay.load(path)
