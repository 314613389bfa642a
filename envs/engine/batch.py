"""What a back end works on, and what it must do. `Arena` checks all input before an engine sees it."""

import threading
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

from fogline.envs.knowledge.broker import EventBroker
from fogline.envs.knowledge.events import Events
from fogline.envs.observations.observed import Observed
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.records import REWARD_COMPONENTS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

_INPUTS = ("actions", "messages")


class Status(Enum):
    UNSTARTED = auto()
    READY = auto()
    TORN = auto()  # A change is under way, or was cut short.
    TELLING = auto()  # The tick is whole, and subscribers are being served.


class Batch:
    """All of an arena that changes. Users get views of these arrays, never the array objects themselves."""

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        teams, units = rules.num_teams, rules.num_units
        self.rules, self.packed = rules, packed
        self.lock = threading.RLock()
        self.status = Status.UNSTARTED
        self.changes = 0  # counts resets, steps, restores and edits
        self.actions = np.zeros((worlds, units), np.int64)
        self.messages = np.zeros((worlds, units * rules.has_radio), np.int64)
        self.failure: Exception | None = None  # of a mod, to be raised once the tick is whole
        self.broker = EventBroker(rules)
        self.world = World.empty(rules, worlds, packed)
        self.knowledge = Observed(rules, worlds, packed)
        self.shows_slots = True  # whether each call writes that observation, or leaves it until it is read
        # The last step's results, as they were before any restart.
        self.final_world = World.empty(rules, worlds, packed)
        self.final_observations = aligned_zeros(self.knowledge.observations.shape, np.float32)  # of `slots`
        self.rewards = np.zeros((worlds, units), np.float32)
        self.reward_components = np.zeros((worlds, teams, len(REWARD_COMPONENTS)), np.float32)
        self.illegal = np.zeros((worlds, units), bool)
        self.terminated = np.zeros(worlds, bool)
        self.truncated = np.zeros(worlds, bool)
        self.winner = np.zeros(worlds, np.int64)
        self.ranks = np.zeros((worlds, teams), np.int64)
        self.alive = np.zeros((worlds, units), bool)  # after any restart, like the observations

    def arrays(self) -> list[Array]:
        """All but the observations, which follow from the rest, in an order that is the same for both layouts."""
        known = self.knowledge
        tables = (*self.world, *self.final_world, *known.folded, known.felt, known.slots, known.heard)
        plain = [array for name, array in vars(self).items() if isinstance(array, np.ndarray) and name not in _INPUTS]
        return [*(column for table in tables for column in table.columns.values()), *plain, known.masks]

    def copy_out(self) -> list[Array]:
        return [array.copy(order="K") for array in self.arrays()]

    def copy_in(self, arrays: list[Array]) -> None:
        with self.knowledge.lock:
            for array, kept in zip(self.arrays(), arrays, strict=True):
                array[...] = kept
            if self.status is not Status.UNSTARTED:
                self.knowledge.outdate()

    def __reduce__(self) -> tuple[Any, ...]:
        # The arrays are copied here, since another thread may step while `pickle` is at work.
        with self.lock:
            status = Status.READY if self.status is Status.TELLING else self.status
            state = (status, self.shows_slots, self.broker, self.knowledge, self.copy_out())
        return Batch, (self.rules, len(self.alive), self.packed), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.status, self.shows_slots, self.broker, self.knowledge, arrays = state
        self.copy_in(arrays)

    def clear_results(self, worlds: Array) -> None:
        for result in (self.rewards, self.reward_components, self.illegal, self.terminated, self.truncated):
            result[worlds] = 0
        self.winner[worlds] = self.ranks[worlds] = -1


class Engine(Protocol):
    """With `record`, each call returns its events. They reach the teams through the broker either way."""

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        """Play one tick in the worlds that have not ended, and fill in the results."""

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        """Let the teams start afresh in these worlds: in a new game from each one's seed, or as they stand."""

    def settle(self) -> bool:
        """After a call was cut short, wait until nothing writes. True if it was done in all worlds or in none."""


class BackEnd(Engine, Protocol):
    """An engine that can also stop halfway, where mods run."""

    def play(self, actions: Array) -> None:
        """The first half of `step`: the phases, up to the mode's scoring."""

    def conclude(self, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        """The second half: judge the games, and tell the teams."""

    def deal(self, worlds: Array) -> None:
        """The first half of `begin`: set up a new game from each one's seed, and tell nobody."""


def restarted(engine: Engine, batch: Batch, ended: Array, events: Events | None, record: bool) -> Events | None:
    """Begin the next game in the worlds that have `ended`. Returns the step's `events` with those of the starts."""
    if not len(ended):
        return events
    match = batch.world.match
    match.seed[ended] = rng.draws(match.seed[ended], rng.NEXT_GAME)
    match.episode[ended] += 1
    if (starts := engine.begin(ended, True, record)) and events:
        events = Events.concatenate([events, starts])
        events = events[events.id.argsort(kind="stable")]
    return events
