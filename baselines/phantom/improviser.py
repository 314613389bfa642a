"""The fall-backs of phantoms whose queues are empty."""

from functools import partial

import numpy as np

from fogline.baselines.phantom.actions import Repertoire
from fogline.baselines.phantom.manner import Conduct, Manner
from fogline.baselines.phantom.oracle import OracleTable, pick
from fogline.baselines.phantom.recall import Recall, Verdict
from fogline.baselines.phantom.state import NO_LOCATION, NO_STATE, action_of, location_of, state_code
from fogline.baselines.phantom.surroundings import Mind, Surroundings, either
from fogline.envs.actions import INTERACT
from fogline.envs.support.columns import Array

SOURCES = ("none", "queue", "history", "history keys", "oracle", "random", "idle move", "manner")
QUEUE, HISTORY, HISTORY_KEYS, ORACLE, RANDOM, IDLE_MOVE, MANNER = range(1, 8)
_DETOUR = 3  # steps by which a remembered move may end farther from the quarry than the phantom is now
_SWERVES = np.array([sum(1 << (heading + turn) % 8 for turn in (-1, 0, 1)) for heading in range(9)], np.int16)


class Improviser:
    """What one Phantom knows, compiled for one scenario."""

    def __init__(
        self,
        repertoire: Repertoire,
        recall: Recall,
        manner: Manner | None,
        oracle: OracleTable | None,
        label: Array | None,  # each player's history, if monitored
    ) -> None:
        self.repertoire, self.manner = repertoire, manner
        self._recall, self._oracle, self._label = recall, oracle, label

    def labels(self, players: Array) -> Array:
        """Whose histories the phantoms of these players read."""
        return np.zeros_like(players) if self._label is None else self._label[players]

    def react(self, around: Surroundings, mind: Mind, offers: Array) -> None:
        """Fit `offers` to a fight. Histories don't say which States were chosen in one, and most were not."""
        manner = self.manner if self.manner and self.manner.refresh() else None
        if manner or self._recall.refresh():
            self.repertoire.hurry(offers, around.in_fight | mind.parted)
        if manner:
            self.repertoire.dawdle(offers, around.in_fight & manner.hesitates(around, self.labels(mind.player)))

    def choose(
        self, around: Surroundings, mind: Mind, conduct: Conduct | None, rows: Array, offers: Array
    ) -> tuple[Array, Array]:
        """For the agents `rows`: the first State that a fall-back yields (or NO_STATE), and which one that was.

        `conduct` is None unless they have a manner to keep.
        """
        states, sources = np.full(len(rows), NO_STATE, np.int32), np.full(len(rows), IDLE_MOVE, np.int8)
        remembers = len(rows) > 0 and self._recall.refresh()
        steps = [HISTORY, HISTORY_KEYS] * remembers + [MANNER] * (conduct is not None)
        steps += [ORACLE] * (self._oracle is not None) + [RANDOM]
        left = np.arange(len(rows))
        for source in steps:
            if len(left):
                found = self._ask(source, around, mind, conduct, rows[left], offers)
                yielded = found != NO_STATE
                states[left[yielded]], sources[left[yielded]] = found[yielded], source
                left = left[~yielded]
        return states, sources

    def _ask(
        self, source: int, around: Surroundings, mind: Mind, conduct: Conduct | None, rows: Array, offers: Array
    ) -> Array:
        first, second, draws = mind.first[rows], mind.second[rows], around.draw(source - 1, rows)
        label = self.labels(mind.player[rows])
        if source in (HISTORY, HISTORY_KEYS):
            shelf = self._recall.shelf(label, around.kit[rows], around.board[rows])
            judge = partial(self._judge, around, conduct, label, rows, offers)
            if source == HISTORY:
                return self._recall.after(shelf, first, second, judge, draws)
            return self._recall.under(shelf, second, judge, draws)
        if source == MANNER and self.manner and conduct:
            action = self.manner.choose(around, conduct, label, rows, offers[0], draws)
        elif source == ORACLE and self._oracle is not None:
            action = self._oracle.choose(action_of(first), action_of(second), offers[0].take(rows, axis=1).T, draws)
        else:
            available = offers[0].take(rows, axis=1).T
            available[:, 0] = False  # Idling is the next fall-back's.
            action = pick(available, draws)
        return np.where(action < 0, NO_STATE, state_code(np.array(NO_LOCATION), action))

    def _judge(
        self,
        around: Surroundings,
        conduct: Conduct | None,
        label: Array,
        rows: Array,
        offers: Array,
        asker: Array,
        states: Array,
    ) -> Verdict:
        """Whether each remembered State is available nearby, and how far its Location is."""
        agent, action, location = rows.take(asker), action_of(states).astype(np.intp), location_of(states)
        placed = location != NO_LOCATION
        available = offers.take((action + placed * offers.shape[1]) * around.count + agent)
        if self.manner and conduct:
            available &= ~self.manner.unlike(around, conduct, label.take(asker), agent, action)
        ways = np.zeros(len(states), np.int16)
        # Each test is put only to the States that passed the one before.
        left = np.flatnonzero(available & placed)
        agent, action = agent.take(left), action.take(left)
        cell, way = around.cell_at(location.take(left), agent)
        near = (way <= self.repertoire.radius.take(action)) & ((way == 0) | around.safe(cell, agent))
        moves = np.flatnonzero(near & self.repertoire.travels.take(action))
        near[moves] = _leads_on(around, agent.take(moves), cell.take(moves))
        available[left], ways[left] = near, way
        return available, ways


def _leads_on(around: Surroundings, agent: Array, cell: Array) -> Array:
    """Whether a remembered move to each cell is one that the agent could make now."""
    path, board = around.rules.path, around.board.take(agent)
    # The player's errand in another game may be no errand here: a move must lead on, more or less.
    onward = path(board, cell, around.quarry[0].take(agent))[0] <= around.to_quarry.take(agent) + _DETOUR
    # And it must be possible to set out: the last step straight, any other with a swerve, or through a door.
    way, heading = path(board, around.cell.take(agent), cell)
    steps = around.free_steps.take(agent) & either(way > 1, _SWERVES.take(heading), 1 << heading)
    open_way = (steps != 0) | (~around.may_step | around.allows(INTERACT)).take(agent)
    return onward & open_way & (way > 0)
