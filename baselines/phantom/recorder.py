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
    """Teaches an oracle: it adds 1 for every three Actions that a player performs in a row, within one life.

    Args:
        oracle: The ActionOracle to add to.

    Attributes:
        oracle: That oracle.
        recorded: How many sequences it has added so far.
    """

    def __init__(self, oracle: ActionOracle) -> None:
        self.oracle = oracle
        self.recorded = 0  # sequences, so far
        self._sources: list[Source] = []

    def attach(self, arena: Arena, team: int | None = None, player: str | None = None) -> None:
        """Record an arena's games from now on, in all its worlds. It can be given to `evaluate` as `on_arena`.

        Args:
            arena: The arena to watch.
            team: The Team ID of the one team to record. By default it records all.
            player: The one character to record, such as `"red_0"`. By default it records all.
        """
        source = MatchSource(arena, team)
        try:
            tally = _Tally(self, source, player)
        except BaseException:
            source.close()
            raise
        source.notify = lambda _: tally.poll()
        self._sources.append(source)

    def learn(self, replays: Replays, player: str | None = None) -> None:
        """Add recorded games.

        Args:
            replays: A Replay, the path of one, a folder, or a list of those.
            player: Whom to learn from: a character (`"red_0"`), a team (`"red"`) or a player (`"goap"`). By default it
                is everyone.
        """
        _Tally(self, ReplaySource(replays), player).poll()

    def close(self) -> None:
        """Stop recording every arena that was attached. It doesn't save the oracle."""
        while self._sources:
            self._sources.pop().close()


@contextmanager
def recording(path: str | os.PathLike[str]) -> Iterator[OracleRecorder]:
    """Record into an oracle's file for the length of a `with` block.

    The oracle is saved when the block ends, also by an error, Ctrl-C or SIGTERM.

    ```python
    from fogline.baselines.phantom import recording
    from fogline.training import evaluate

    with recording("playtests.json") as recorder:
        evaluate("goap", "rush", scenario="duel", games=10, on_arena=recorder.attach)
    ```

    Args:
        path: The JSON file. It is loaded if it exists, and a damaged one is refused before the block begins.

    Yields:
        An OracleRecorder, which has yet to be attached to an arena.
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
