"""The Arena: a batch of worlds, stepped at once. Every other face is built on it."""

import os
import secrets
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs import rng
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.checks import checked_actions, checked_batch_size, checked_seeds, checked_world_mask
from fogline.envs.engine import Batch, Engine
from fogline.envs.errors import InputError, unknown, whole_number
from fogline.envs.events import Events
from fogline.envs.layout import BOUND, LAYOUT, NUM_OBSERVED
from fogline.envs.numpy_backend.engine import NumpyEngine
from fogline.envs.rules import rules_of
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.table import Array
from fogline.envs.teams import Team
from fogline.envs.truth import check_world, editable, flat_state
from fogline.envs.world import DIED, World

BACKENDS = ("numba", "numpy")
_NEVER = 1 << 14  # More ticks than any clock has.


class Step:
    """What a reset or a step gave. The arena reuses these arrays, so copy what you keep past the next call."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.observations = batch.knowledge.observations  # (worlds, units, features) float32
        self.masks = batch.knowledge.masks  # (worlds, units, actions) bool
        self.alive = batch.alive  # (worlds, units) bool
        self.rewards = batch.rewards  # (worlds, units) float32, the same within a team
        self.reward_components = batch.reward_components  # (worlds, teams, 4): outcome, damage, kills, objective
        self.illegal = batch.illegal  # (worlds, units) bool: the action was masked, and became idle
        self.terminated = batch.terminated  # (worlds,) bool
        self.truncated = batch.truncated  # (worlds,) bool
        self.winner = batch.winner  # (worlds,) a Team ID, or -1
        self.ranks = batch.ranks  # (worlds, teams): 0 is first, and -1 until the world has terminated
        self.final_observations = batch.final_observations  # like observations, in the rows of worlds that ended

    @property
    def final_state(self) -> Array:
        """(worlds, S): like `Arena.state()`, in the rows of worlds that ended."""
        return flat_state(self._batch.rules, self._batch.final_world)


@dataclass(frozen=True)
class Snapshot:
    """An arena's whole state at one moment, for `restore`."""

    scenario: Scenario
    num_worlds: int
    _arrays: list[Array]

    def __repr__(self) -> str:
        return f"<Snapshot of {self.num_worlds} worlds of {self.scenario.name}>"


class Arena:
    """`num_worlds` games of a scenario. Units are ordered team by team, and each team acts in its own frame.

    A world that ends restarts in the same step. With `autoreset=False` it stands still, and pays nothing, until it
    is reset. `max_cycles` truncates games after that many ticks. `threads` defaults to all cores.
    """

    def __init__(
        self,
        scenario: str | os.PathLike[str] | Scenario = "duel",
        num_worlds: int = 1,
        *,
        backend: str | None = None,
        threads: int | None = None,
        autoreset: bool = True,
        max_cycles: int | None = None,
        maps: Any = None,
        vision: Any = None,
    ) -> None:
        self.scenario = load_scenario(scenario, maps=maps, vision=vision)
        self.backend = _chosen_backend(backend)
        self.threads = _cores() if threads is None else whole_number("threads", threads, 1)
        self.autoreset = bool(autoreset)
        self.max_cycles = max_cycles
        self.num_worlds = checked_batch_size(self.scenario, num_worlds)
        self.rules = rules_of(self.scenario)
        self.num_units = self.rules.num_units
        self.layout = LAYOUT
        self.observation_space = spaces.Box(-BOUND, BOUND, (NUM_OBSERVED,), np.float32)
        self.action_space = spaces.Discrete(NUM_ACTIONS)

        self._batch = Batch(self.rules, self.num_worlds, packed=self.backend == "numba")
        self.broker = self._batch.broker
        self.world = self._batch.world
        self.teams = [Team(self._batch.knowledge, team) for team in range(self.rules.num_teams)]
        self.agents = [session.name for team in self.teams for session in team.sessions]
        self._step = Step(self._batch)
        self._actions = np.zeros((self.num_worlds, self.num_units), np.int64)
        self._started = False

    @property
    def max_cycles(self) -> int | None:
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, ticks: int | None) -> None:
        self._max_cycles = None if ticks is None else whole_number("max_cycles", ticks, 1)
        self._last_tick = min(self._max_cycles or _NEVER, _NEVER)

    @cached_property
    def state_space(self) -> spaces.Box:
        size = flat_state(self.rules, World.empty(self.rules, 1, packed=False)).shape[1]
        return spaces.Box(-1, 1, (size,), np.float32)

    @cached_property
    def _engine(self) -> Engine:
        if self.backend == "numpy":
            return NumpyEngine(self._batch)
        from fogline.envs.numba_backend.engine import NumbaEngine

        return NumbaEngine(self._batch, self.threads)

    def reset(self, seed: Any = None, worlds: Any = None) -> Step:
        """Start new games: in all worlds, or in those of the bool mask `worlds`.

        One `seed` gives each world a game seed of its own. A sequence, one per world, is the game seeds themselves.
        With none, each world goes on to the next game of its sequence.
        """
        chosen = np.arange(self.num_worlds)
        if worlds is not None:
            chosen = chosen[checked_world_mask(worlds, self.num_worlds)]
        if len(chosen) < self.num_worlds:
            self._require_started("reset only some worlds")
        match, engine = self.world.match.T, self._engine
        if seed is None and self._started:
            seeds = rng.draws(match.seed, rng.NEXT_GAME)
        else:
            seeds = checked_seeds(secrets.randbits(64) if seed is None else seed, self.num_worlds)
        match.seed[chosen] = seeds[chosen]
        if self._started and (seed is None or worlds is not None):
            match.episode[chosen] += 1
        else:
            match.episode[:] = 0
        self._started = True
        return self._begin(engine, chosen, set_up=True)

    def step(self, actions: Any) -> Step:
        """Play one tick. `actions` is ints (worlds, units). One that is masked becomes idle, and shows in `illegal`."""
        if not self._started:
            self._require_started("step")
        checked_actions(actions, self._actions, self.agents)
        events = self._engine.step(self._actions, self._last_tick, self.autoreset, bool(self.broker._subscriptions))
        return self._deliver(events)

    def state(self) -> Array:
        """(worlds, S) float32: the truth, flat, for critics."""
        self._require_started("read the state")
        return flat_state(self.rules, self.world)

    def snapshot(self) -> Snapshot:
        """A copy of everything that play changes."""
        self._require_started("take a snapshot")
        return Snapshot(self.scenario, self.num_worlds, [array.copy(order="K") for array in self._batch.arrays()])

    def restore(self, saved: Snapshot) -> Step:
        """Go back to a snapshot, which stays usable. It may come from another arena of this scenario and size."""
        if not isinstance(saved, Snapshot):
            raise InputError(f"restore takes what snapshot() returned, not {type(saved).__name__}")
        if (saved.scenario, saved.num_worlds) != (self.scenario, self.num_worlds):
            raise InputError(f"{saved!r} doesn't fit {self!r}: the scenario and the number of worlds must be the same")
        for array, kept in zip(self._batch.arrays(), saved._arrays, strict=True):
            array[...] = kept
        self._started = True
        return self._step

    @contextmanager
    def edit(self, restart: bool = False) -> Iterator[SimpleNamespace]:
        """Change the truth in place, as in `with arena.edit() as world: world.units.health[0, 1] = 5`.

        An impossible world is refused, and nothing changes. Teams notice what they can at the next tick. With
        `restart=True` they instead forget all, and a new episode begins from the edited world, as for a staged fight.
        """
        self._require_started("edit the world")
        everywhere = np.arange(self.num_worlds)
        draft = self.world.take(everywhere)
        columns = editable(draft)
        originals = {name: dict(vars(table)) for name, table in vars(columns).items()}
        yield columns
        for table, fields in originals.items():
            for name, values in vars(getattr(columns, table)).items():
                if name not in fields:
                    raise unknown(f"editable column of {table}", name, fields)
                fields[name][...] = values  # In case it was assigned, not written into.
        if restart:
            match, units = draft.match.T, draft.units.T
            match.episode += 1
            match.terminated[:] = match.truncated[:] = False
            match.winner[:] = draft.sides.T.rank[:] = -1
            draft.sides.T.out[:] = units.dealt[:] = units.taken[:] = units.healed[:] = units.noise[:] = 0
            units.fate[:] = DIED * (units.health == 0)
        elif not np.array_equal(draft.units.kit, self.world.units.kit):
            raise InputError("a kit can only change with edit(restart=True): the masks in force are the old kit's")
        check_world(self.rules, draft)
        self.world.put(everywhere, draft)
        if restart:
            self._begin(self._engine, everywhere, set_up=False)

    def _begin(self, engine: Engine, worlds: Array, set_up: bool) -> Step:
        self._batch.clear_results(worlds)
        return self._deliver(engine.begin(worlds, set_up, bool(self.broker._subscriptions)))

    def _deliver(self, events: Events | None) -> Step:
        if events is not None:
            self.broker._publish(events)
        return self._step

    def _require_started(self, wish: str) -> None:
        if not self._started:
            raise InputError(f"cannot {wish} before the first reset(): call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_engine"}

    def __repr__(self) -> str:
        return f"<Arena of {self.num_worlds} worlds of {self.scenario.name}, on {self.backend}>"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _chosen_backend(backend: str | None) -> str:
    if backend is not None and backend not in BACKENDS:
        raise unknown("backend", backend, BACKENDS)
    if backend == "numpy":
        return backend
    try:
        import numba  # noqa: F401
    except ImportError as error:
        if backend == "numba":
            raise InputError(f"Numba can't be imported ({error}); choose backend 'numpy'") from error
        warnings.warn(f"Numba can't be imported ({error}), so the slower 'numpy' back end runs", stacklevel=3)
        return "numpy"
    return "numba"
