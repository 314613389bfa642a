"""Runs the kernel over a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fogline.envs.engine.batch import Batch
from fogline.envs.engine.numba import kernel
from fogline.envs.jit.binding import Binding, Call, compiled, table_of
from fogline.envs.jit.pipeline import CompactCompiler
from fogline.envs.jit.workers import Offer, post
from fogline.envs.knowledge.events import EventRow, Events
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.world.records import World

_UNITS_PER_THREAD = 512  # With less work than this, waking a thread costs more than it saves.


class NumbaEngine:
    """While a world is in the cache, `writers` write its observations, and `final_writers` those of a game's end."""

    def __init__(self, batch: Batch, threads: int, writers: Sequence[Call], final_writers: Sequence[Call]) -> None:
        self.knowledge, self.calls = batch.knowledge, (writers, final_writers)
        self.presents = batch.shows_slots
        rules, knowledge = batch.rules, batch.knowledge
        count, teams, units = len(batch.alive), rules.num_teams, rules.num_units
        # Per knower: announcements, doors and pickups, and a fate, a sighting, effects and a skill per unit.
        # Per unit: status, hit, noise, and the sum of what came unseen.
        # Twice over for a step that restarts, and one more for a row that is written and dropped.
        per_knower = 4 + 2 * teams + rules.num_points + int(rules.boards.doors.max()) + rules.num_pickups + 4 * units
        # And per knower: what was said and what was heard, the goals, and the events of mods.
        per_knower += 2 * units * rules.has_radio + len(rules.goal_names)
        per_knower += batch.world.published.event.shape[2] * bool(rules.event_fields)
        self.most_events, self.knowers = 2 * (rules.num_knowers * per_knower + 4 * units) + 1, rules.knowers
        known = kernel.Known(
            routes=batch.broker._routes,
            situation=knowledge.situation.records,
            roster=knowledge.roster.records,
            statuses=knowledge.statuses.records,
            pickups=knowledge.pickups.records,
            events=knowledge.events.records,
            heard=knowledge.heard.records,
            felt=knowledge.felt.records,
            slots=knowledge.slots.records,
            masks=knowledge.masks,
        )
        truth, final = (World._make(table.records for table in world) for world in (batch.world, batch.final_world))
        results = kernel.Results._make(getattr(batch, name) for name in kernel.Results._fields)
        self.scratch = [
            kernel.Scratch(
                grid=aligned_zeros(rules.num_cells, np.int32),
                notes=aligned_zeros((6, units), np.int64),
                log=aligned_zeros(self.most_events, EventRow.dtype),
                ends=aligned_zeros(rules.num_knowers, np.int64),
            )
            for _ in range(max(1, min(threads, count, count * units // _UNITS_PER_THREAD)))
        ]
        self.everywhere = np.arange(count, dtype=np.uintp)
        self.even_shares = self.shares_of(count)
        self.shares = aligned_zeros(self.even_shares.shape, np.int64)
        self.logs = self.no_logs = np.zeros((0, self.most_events), EventRow.dtype)
        self.lengths = np.zeros(count, np.int64)
        self.no_actions = np.zeros((0, units), np.int64)
        self.offers: list[Offer] = []
        common: Any = (
            rules._compiled,
            truth,
            final,
            known,
            results,
            *map(table_of, self.calls),
            self.shares,
            self.lengths,
        )
        self.mine, *self.others = (
            Binding(kernel.Arrays._make([*common, own, n])) for n, own in enumerate(self.scratch)
        )
        example = (self.mine, self.everywhere, self.no_actions, 0, 0, self.logs)
        self.advance = compiled(kernel.advance, example, pipeline_class=CompactCompiler)

    def shares_of(self, count: int) -> Array:
        """(threads, 8): where each thread starts and ends, padded to a cache line."""
        shares = np.zeros((len(self.scratch), 8), np.int64)
        bounds = np.arange(len(shares) + 1) * count // len(shares)
        shares[:, 0], shares[:, 1] = bounds[:-1], bounds[1:]
        return shares

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        self.shares[...] = self.even_shares
        job = kernel.PLAY | kernel.CONCLUDE | kernel.RESTART * autoreset
        return self.run(self.everywhere, actions, job, max_cycles, record)

    def play(self, actions: Array) -> None:
        self.shares[...] = self.even_shares
        self.run(self.everywhere, actions, kernel.PLAY, 0, False)

    def conclude(self, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        self.shares[...] = self.even_shares
        return self.run(
            self.everywhere, self.no_actions, kernel.CONCLUDE | kernel.RESTART * autoreset, max_cycles, record
        )

    def deal(self, worlds: Array) -> None:
        self.shares[...] = self.shares_of(len(worlds))
        self.run(worlds.astype(np.uintp), self.no_actions, kernel.DEAL, 0, False)

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        self.shares[...], self.lengths[:] = self.shares_of(len(worlds)), 0
        return self.run(worlds.astype(np.uintp), self.no_actions, kernel.BEGIN | kernel.DEAL * set_up, 0, record)

    def run(self, worlds: Array, actions: Array, job: int, max_cycles: int, record: bool) -> Events | None:
        if record and not len(self.logs):
            self.logs = np.zeros((len(self.lengths), self.most_events), EventRow.dtype)
        rest = (worlds, actions, job, max_cycles, self.logs if record else self.no_logs)
        with self.knowledge.lock:
            self.knowledge.outdate(self.presents)
            if self.others and len(worlds) * self.no_actions.shape[1] >= 2 * _UNITS_PER_THREAD:
                self.offers = [Offer(self.advance, (other, *rest)) for other in self.others]
                post(self.offers)
            self.advance(self.mine, *rest)
            if self.offers:
                self.settle()
        if not record:
            return None
        world = np.repeat(np.arange(len(self.lengths)), self.lengths)
        place = np.arange(len(world)) - (self.lengths.cumsum() - self.lengths)[world]
        return Events.from_rows(world, self.logs.take(world * self.most_events + place), self.knowers)

    def settle(self) -> bool:
        """A thread that has begun goes on until no world is left, so a call is never done in part."""
        for offer in self.offers:
            offer.withdraw()
        self.offers = []
        return True
