"""Teaching an oracle: from running matches, through their brokers, and from replays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fogline.baselines.phantom.monitor import NO_CHOICE, Moment, Source
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.sources import MatchSource, Replays, ReplaySource, chosen_players
from fogline.envs.arena import Arena
from fogline.envs.support.files import user_path
from fogline.envs.support.signals import exit_on_sigterm


class OracleRecorder:
    """Adds 1 to `oracle` for each three Actions that a player performs in a row, within one life."""

    def __init__(self, oracle: ActionOracle) -> None:
        self.oracle = oracle
        self.recorded = 0  # sequences, so far
        self._sources: list[Source] = []

    def attach(self, arena: Arena, team: int | None = None, player: str | None = None) -> None:
        """Subscribe to the arena's broker, for all players, one team's, or one `player` such as "red_0"."""
        source = MatchSource(arena, team)
        try:
            tally = _Tally(self, source, player)
        except BaseException:
            source.close()
            raise
        source.notify = lambda _: tally.poll()
        self._sources.append(source)

    def learn(self, replays: Replays, player: str | None = None) -> None:
        """Add recorded games: of everyone, or of one character ("red_0"), team ("red") or policy ("goap")."""
        _Tally(self, ReplaySource(replays), player).poll()

    def close(self) -> None:
        """Cancel all subscriptions."""
        while self._sources:
            self._sources.pop().close()


@contextmanager
def recording(path: str | os.PathLike[str]) -> Iterator[OracleRecorder]:
    """A recorder whose oracle is loaded from `path`, if it exists, and saved there at the end, however that comes.

    That includes Ctrl-C and SIGTERM. A damaged file is refused before the block begins.
    """
    recorder = OracleRecorder(ActionOracle.load(path) if user_path(path).exists() else ActionOracle())
    with exit_on_sigterm():
        finished = False
        try:
            yield recorder
            finished = True
        finally:
            recorder.close()
            if finished or recorder.recorded:
                recorder.oracle.save(path)


class _Tally:
    """Counts one source's triples."""

    def __init__(self, recorder: OracleRecorder, source: Source, player: str | None) -> None:
        self.recorder, self.source = recorder, source
        self.wanted = chosen_players(source.players, player)
        self.last_two = np.full((len(source.players), 2), -1)
        self.present = np.zeros(len(source.players), bool)

    def poll(self) -> None:
        keys = self.source.keys
        found = [self._observe(moment) for moment in self.source.drain()]
        if found:
            shape = (len(keys),) * 3
            codes, counts = np.unique(np.ravel_multi_index(tuple(np.concatenate(found).T), shape), return_counts=True)
            for first, second, third, count in zip(*np.unravel_index(codes, shape), counts.tolist(), strict=True):
                self.recorder.recorded += count
                self.recorder.oracle.record(keys[first], keys[second], keys[third], count)

    def _observe(self, moment: Moment) -> np.ndarray:
        player, action = moment.player, moment.action
        playing = self.present[player] & (moment.tick >= 0)
        self.last_two[player[~playing]] = -1
        self.present[player] = moment.present
        changes = playing & self.wanted[player] & (action != NO_CHOICE) & (action != self.last_two[player, 1])
        triples = np.column_stack([self.last_two[player[changes]], action[changes]])
        self.last_two[player[changes]] = triples[:, 1:]
        return triples[triples[:, 0] >= 0]
