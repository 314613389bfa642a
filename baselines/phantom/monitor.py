"""The StateMonitor: turns what players do, tick by tick, into queues of States and into their histories."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fogline.baselines.phantom.history import Histories
from fogline.baselines.phantom.state import NO_STATE, State, action_of, decode, state_code
from fogline.envs.support.errors import InputError, unknown, whole_number

NO_CHOICE = -1  # in place of an Action: the player was winding up, stunned or in mid-step
NO_SITE = -1
ONGOING = np.iinfo(np.int32).max
RECENT = 4  # ticks by which a phantom may trail its player, and still be taken to face the same danger
_BACKLOG = 64  # ticks that a live source may hold before the monitor polls unasked


class Character(NamedTuple):
    """One character in one game or world of a source. `label` is who played it, and whose history it adds to."""

    name: str
    label: str
    team: str
    game: int


class Moment(NamedTuple):
    """What n players did in one tick. Every array has n rows, and a player stands in it at most once."""

    player: np.ndarray  # place in the source's players
    tick: np.ndarray  # the tick at which the player chose; -1 when a game begins, or is first watched
    location: np.ndarray  # Location code afterwards
    action: np.ndarray  # place in the source's keys, or NO_CHOICE
    present: np.ndarray  # false once the player is dead or the game is over
    kit: np.ndarray  # place in the source's kits
    map: np.ndarray  # fingerprint of the map in the player's frame
    site: np.ndarray  # the team's site in a raid, or else NO_SITE
    danger: np.ndarray  # afterwards; (n, 3), as danger.py describes it


class Source:
    """Where a monitor's Moments come from."""

    keys: Sequence[str]  # the Actions' keys, "idle" first
    kits: Sequence[str]
    players: Sequence[Character]  # game by game, and team by team
    longest: int | None = None  # of recorded games: their most ticks. Phantoms take those at the player's own pace
    closed = False
    notify: Callable[[int], None] | None = None  # set by the monitor; called with the number of Moments waiting

    def drain(self) -> Iterable[Moment]:
        """Return the Moments since the last call, in order."""
        raise NotImplementedError

    def close(self) -> None:
        """Produce no more."""
        self.closed = True
        if self.notify is not None:
            self.notify(0)


class Queues:
    """What a monitor writes and its phantoms read, by player. The State numbered `n` lies at `n % depth` in a ring."""

    def __init__(self, characters: Sequence[Character], depth: int) -> None:
        players, self.depth = len(characters), depth
        self.states = np.full((players, depth), NO_STATE, np.int32)
        self.began, self.ceased = np.zeros((2, players, depth), np.int32)  # the ticks of each State
        self.count = np.zeros(players, np.int64)  # States ever queued
        self.opening = np.zeros(players, np.int64)  # that count when the present game began
        self.current = np.full(players, NO_STATE, np.int32)
        self.last_two = np.full((players, 2), NO_STATE, np.int32)  # finished States
        self.map, self.site, self.kit = np.zeros((3, players), np.int64)
        self.games = np.zeros(players, np.int64)  # how many have begun
        self.tick = np.zeros(players, np.int64)  # the latest that the player has reached
        self.danger = np.zeros((players, max(depth, RECENT), 3), np.int16)  # a ring as well, but by tick
        self.dropped = np.zeros(players, bool)
        labels, self.label = np.unique([each.label for each in characters], return_inverse=True)
        self.labels: list[str] = labels.tolist()


class StateMonitor:
    """Watches all players of a source, queues their States for phantoms, and adds those States to their histories.

    Any number of phantoms can share a monitor, and each has its own place in its player's queue. Phantoms poll their
    monitor when they act, so you need not.

    A phantom can watch replays and other matches under any sight. In its own match there are limits, and anything
    beyond them raises `InputError`:

    - It may watch only its own team, so the source must be `MatchSource(arena, team=...)`.
    - Seated in place of the player whom it watches, it **takes over**: it goes on from that player's last two States
      and history, and adds nothing more to that history.
    - Under private sight an ally's queue would tell it where that ally is. So it may only take over from its own
      player, whose label no ally may share.

    Args:
        source: A [`MatchSource`][fogline.baselines.phantom.MatchSource] or a
            [`ReplaySource`][fogline.baselines.phantom.ReplaySource]. A source can have only one monitor.
        histories: The Histories to add to. By default they are new.
        capacity: How many States a queue holds. A phantom that falls further behind its player loses the oldest.

    Attributes:
        source: Its source.
        histories: The players' [`Histories`][fogline.baselines.phantom.Histories].
    """

    def __init__(self, source: Source, histories: Histories | None = None, capacity: int = 16) -> None:
        self.source = source
        self.histories = Histories() if histories is None else histories
        self.capacity = whole_number("a queue's capacity", capacity, 1)
        self.queues = Queues(source.players, max(self.capacity, source.longest or 0) + 1)
        self._news: list[np.ndarray] = []  # rows of label, kit, map and three States, not yet in the histories
        self._wake: asyncio.Event | None = None
        if source.notify is not None:
            raise InputError("this source already has a StateMonitor: let all phantoms share that one")
        source.notify = self._notified

    def poll(self) -> None:
        """Take in everything that the source has produced since the last poll.

        Call it before you read `current`, `queued` or `histories`, unless a phantom has just acted.
        """
        for moment in self.source.drain():
            self._observe(moment)
        if self.source.closed:
            self._leave(np.flatnonzero(self.queues.last_two[:, 1] != NO_STATE), self.source.longest or 0)
        self._file_news()

    async def run(self) -> None:
        """Poll whenever the source has news, until `close` is called.

        It is for matches that run as asyncio tasks: `asyncio.create_task(monitor.run())`.
        """
        self._wake = asyncio.Event()
        try:
            self.poll()
            while not self.source.closed:
                await self._wake.wait()
                self._wake.clear()
                self.poll()
        finally:
            self._wake = None

    def close(self) -> None:
        """Stop watching, and poll a last time. Phantoms work off their queues, and then improvise."""
        self.source.close()
        self.poll()

    def current(self, name: str, game: int = 0) -> State | None:
        """Tell what a character was doing at the last poll.

        Args:
            name: The character, such as `"red_0"`.
            game: The number of the world, or of the replay.

        Returns:
            Its State, or None if it is dead or has not acted yet.
        """
        code = self.queues.current[self._find(name, game)]
        return None if code == NO_STATE else decode(code, self.source.keys)

    def queued(self, name: str, game: int = 0) -> list[State]:
        """List a character's States that are still on hand.

        Args:
            name: The character, such as `"red_0"`.
            game: The number of the world, or of the replay.

        Returns:
            The States, oldest first: the latest `capacity` of a running match, or all of a replay.
        """
        queues, player = self.queues, self._find(name, game)
        count = queues.count[player]
        first = 0 if self.source.longest else max(0, count - self.capacity)
        return [decode(queues.states[player, index % queues.depth], self.source.keys) for index in range(first, count)]

    def _find(self, name: str, game: int) -> int:
        players = self.source.players
        whole_number("game", game, 0, players[-1].game)
        names = {player.name: place for place, player in enumerate(players) if player.game == game}
        if name not in names:
            raise unknown("player", name, names)
        return names[name]

    def _notified(self, waiting: int) -> None:
        if self._wake is not None:
            self._wake.set()
        if waiting >= _BACKLOG:
            self.poll()

    def drop(self, players: np.ndarray) -> None:
        """Stop watching `players`, keeping their last two States for the phantoms that take their place."""
        self._finish(players, 0)
        self.queues.dropped[players] = True
        self._file_news()

    def _observe(self, moment: Moment) -> None:
        queues = self.queues
        if queues.dropped.any():
            moment = Moment(*(column[~queues.dropped[moment.player]] for column in moment))
        player, tick, location, action, present, kits, maps, sites, danger = moment
        opens = tick < 0
        self._leave(player[opens], 0)
        queues.opening[player[opens]] = queues.count[player[opens]]
        queues.games[player[opens]] += 1
        queues.kit[player], queues.map[player], queues.site[player] = kits, maps, sites
        queues.tick[player] = tick + 1
        queues.danger[player[opens]] = danger[opens, None]
        queues.danger[player, (tick + 1) % queues.danger.shape[1]] = danger

        acts = (action != NO_CHOICE) & ~opens & (queues.last_two[player, 1] != NO_STATE)
        current = queues.current[player]
        changes = acts & ((current == NO_STATE) | (action_of(current) != action))
        changed = player[changes]
        self._finish(changed, tick[changes])
        slot = queues.count[changed] % queues.depth
        queues.began[changed, slot], queues.ceased[changed, slot] = tick[changes], ONGOING
        queues.count[changed] += 1

        # An unchanged State moves with its player, so a run's Location is where the run has got to.
        acting = player[acts]
        queues.current[acting] = state_code(location[acts], action[acts])
        queues.states[acting, (queues.count[acting] - 1) % queues.depth] = queues.current[acting]

        # A life opens as if after idling twice on the spot, which lets a history tell how its player sets out.
        born = present & (queues.last_two[player, 1] == NO_STATE)
        queues.last_two[player[born]] = state_code(location[born], 0)[:, None]
        self._leave(player[~present], tick[~present] + 1)

    def _finish(self, players: np.ndarray, tick: np.ndarray | int) -> None:
        queues, busy = self.queues, self.queues.current[players] != NO_STATE
        players, ticks = players[busy], np.broadcast_to(tick, busy.shape)[busy]
        if len(players):
            queues.ceased[players, (queues.count[players] - 1) % queues.depth] = ticks
            triples = np.column_stack([queues.last_two[players], queues.current[players]])
            self._news.append(
                np.column_stack([queues.label[players], queues.kit[players], queues.map[players], triples])
            )
            queues.last_two[players] = triples[:, 1:]
            queues.current[players] = NO_STATE

    def _leave(self, players: np.ndarray, tick: np.ndarray | int) -> None:
        self._finish(players, tick)
        self.queues.last_two[players] = NO_STATE

    def _file_news(self) -> None:
        if not self._news:
            return
        news, self._news = np.concatenate(self._news), []
        news = news[np.lexsort(news[:, :3].T)]
        for rows in np.split(news, np.flatnonzero((news[1:, :3] != news[:-1, :3]).any(axis=1)) + 1):
            label, kit, fingerprint = rows[0, :3]
            history = self.histories.of(self.queues.labels[label], self.source.kits[kit], fingerprint)
            history._extend(rows[:, 3:], self.source.keys)
