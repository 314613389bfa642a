"""Runs the kernel over a batch."""

import threading
from collections.abc import Callable

import numpy as np

from fogline.envs.engine.batch import Batch
from fogline.envs.engine.numba.kernel import (
    AS_IT_STANDS,
    SET_UP,
    STEP,
    STEP_AND_RESTART,
    Known,
    Results,
    Scratch,
    Truth,
    advance,
)
from fogline.envs.jit.compiler import entry_point
from fogline.envs.jit.workers import Offer, post
from fogline.envs.knowledge.events import ROW, Events
from fogline.envs.observations.numba.slots import new_cards
from fogline.envs.support.columns import Array, aligned_zeros

_UNITS_PER_THREAD = 512  # With less work than this, waking a thread costs more than it saves.
_compiled: list[Callable[..., None]] = []
_compiling = threading.Lock()


class NumbaEngine:
    def __init__(self, batch: Batch, threads: int) -> None:
        rules, knowledge = batch.rules, batch.knowledge
        count, teams, units = len(batch.alive), rules.num_teams, rules.num_units
        # Per team: the announcements, doors, a fate and a sighting per unit. Per unit: status, hit, noise.
        # Twice over for a step that restarts, and one more for a row that is written and dropped.
        self.most_events = 2 * (teams * (4 + teams + rules.num_points + 31 + 2 * units) + 3 * units) + 1
        tables = (knowledge.situation, knowledge.roster, knowledge.views)
        known = (*(table.records for table in tables), knowledge.observations, knowledge.masks, batch.alive)
        self.arrays = (
            rules._compiled,
            Truth(*(table.records for table in batch.world)),
            Known(batch.broker._routes, *known),
            Truth(*(table.records for table in batch.final_world)),
            Results(*(getattr(batch, name) for name in Results._fields)),
        )
        threads = max(1, min(threads, count, count * units // _UNITS_PER_THREAD))
        self.scratch = [
            Scratch(
                aligned_zeros(rules.num_cells, np.int32),
                aligned_zeros((3, units), np.int64),
                aligned_zeros(self.most_events, ROW),
                new_cards(units),
            )
            for _ in range(threads)
        ]
        self.everywhere = np.arange(count, dtype=np.uintp)
        self.even_shares = self.shares_of(count)
        self.shares = aligned_zeros(self.even_shares.shape, np.int64)
        self.logs = self.no_logs = np.zeros((0, self.most_events), ROW)
        self.lengths = np.zeros(count, np.int64)
        self.no_actions = np.zeros((0, units), np.int64)
        self.offers: list[Offer] = []
        with _compiling:
            if not _compiled:
                example = (
                    self.scratch[0],
                    0,
                    self.shares,
                    self.everywhere,
                    self.no_actions,
                    0,
                    0,
                    self.logs,
                    self.lengths,
                )
                _compiled.append(entry_point(advance, (*self.arrays, *example)))
        self.advance = _compiled[0]

    def shares_of(self, count: int) -> Array:
        """(threads, 8): where each thread starts and ends, padded to a cache line."""
        shares = np.zeros((len(self.scratch), 8), np.int64)
        bounds = np.arange(len(shares) + 1) * count // len(shares)
        shares[:, 0], shares[:, 1] = bounds[:-1], bounds[1:]
        return shares

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        self.shares[...] = self.even_shares
        return self.run(self.everywhere, actions, STEP_AND_RESTART if autoreset else STEP, max_cycles, record)

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        self.shares[...], self.lengths[:] = self.shares_of(len(worlds)), 0
        return self.run(worlds.astype(np.uintp), self.no_actions, SET_UP if set_up else AS_IT_STANDS, 0, record)

    def run(self, worlds: Array, actions: Array, job: int, max_cycles: int, record: bool) -> Events | None:
        if record and not len(self.logs):
            self.logs = np.zeros((len(self.lengths), self.most_events), ROW)
        rest = (self.shares, worlds, actions, job, max_cycles, self.logs if record else self.no_logs, self.lengths)
        if len(self.scratch) == 1 or len(worlds) < len(self.scratch):
            self.advance(*self.arrays, self.scratch[0], 0, *rest)
        else:
            calls = [(*self.arrays, own, thread, *rest) for thread, own in enumerate(self.scratch)]
            self.offers = [Offer(self.advance, call) for call in calls[1:]]
            post(self.offers)
            self.advance(*calls[0])
            self.settle()
        if not record:
            return None
        world = np.repeat(np.arange(len(self.lengths)), self.lengths)
        place = np.arange(len(world)) - (self.lengths.cumsum() - self.lengths)[world]
        return Events.from_rows(world, self.logs.take(world * self.most_events + place))

    def settle(self) -> bool:
        """A thread that has begun goes on until no world is left, so a call is never done in part."""
        for offer in self.offers:
            offer.withdraw()
        self.offers = []
        return True
