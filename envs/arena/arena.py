"""The Arena: a batch of worlds, stepped at once. Every adapter is built on it."""

import os
import secrets
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.actions import CAST
from fogline.envs.arena.checks import (
    JIT_DISABLED,
    checked_actions,
    checked_batch_size,
    checked_seeds,
    checked_speech,
    checked_team,
    checked_world_mask,
    machine_cores,
    why_numba_is_off,
)
from fogline.envs.arena.results import Snapshot, Step
from fogline.envs.arena.task import Observer, Reward, Task
from fogline.envs.arena.teams import Team
from fogline.envs.engine.batch import BackEnd, Batch, Engine, Status, restarted
from fogline.envs.engine.modding.engine import ModdedEngine
from fogline.envs.engine.modding.mod_world import own_columns
from fogline.envs.engine.numpy.engine import NumpyEngine
from fogline.envs.knowledge.events import Events
from fogline.envs.knowledge.slots import unpack_masks
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.rules import rules_of
from fogline.envs.world.editing import editable, edited, still_possible
from fogline.envs.world.flat_state import flat_state
from fogline.envs.world.records import World

BACKENDS = ("numba", "numpy")
_NEVER = 1 << 14  # More ticks than any clock has.
_READY, _TORN = Status.READY, Status.TORN
_WHOLE = (Status.READY, Status.TELLING)
_REFUSALS = {
    Status.UNSTARTED: "before the first reset(): call reset() first",
    Status.TORN: "after a call that was cut short in mid-tick: call reset() or restore() first",
    Status.TELLING: "inside a subscriber, observation or reward, as this call is not over: use a copy of the arena",
}


class Arena:
    """A batch of worlds of one scenario, which are stepped together. Every other interface is built on it.

    ```python
    arena = envs.Arena("skirmish", num_worlds=64)
    step = arena.reset(seed=0)
    step = arena.step(np.zeros((arena.num_worlds, arena.num_units), int))
    ```

    Bad input raises [`InputError`][fogline.envs.InputError] before anything changes. An arena can be copied and pickled
    in mid-game. The copy plays on as the original would, but has none of its subscribers.

    Calls from several threads take turns. After Ctrl-C inside a call, the arena either stands at a whole tick, or
    refuses to go on until `reset` or `restore` is called.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        num_worlds: How many games are played side by side, up to 262,144.
        backend: `"numba"` or `"numpy"`. Both play the same games, bit for bit. The default is Numba. If it can't be
            imported or `NUMBA_DISABLE_JIT` is set, NumPy is used with a warning.
        threads: The most threads that the Numba back end uses. The default is one for each core that the process may
            use, within its container's CPU quota. A small batch uses only one.
        autoreset: If true, a world whose game ends starts its next game in the same step. If false, it stands still
            until it is reset: it keeps its `terminated` or `truncated` flag, and its rewards are 0.
        max_cycles: Truncate each game after this many ticks.
        maps: `"fixed"`, `"train"`, `"test"` or `"mixed"`. This and the next four options change the scenario, as
            [`load_scenario`][fogline.envs.load_scenario] describes.
        kits: `"fixed"`, `"train"`, `"test"` or `"mixed"`.
        vision: `"fog"`, `"private"` or `"full"`, for all teams or by team.
        radio: The radio over which allies talk, for all teams or by team.
        mods: A list of [`Mod`][fogline.envs.Mod] objects, classes or `"module:Class"` names.
        observation: `"slots"`, `"entities"`, `"entities-v1"`, `"grid"`, or [your own][fogline.envs.arena.task]: an
            object or class with `space(rules)` and `__call__(state)`, or its `"module:name"`.
        reward: What replaces the scenario's reward: [`"dense"`][fogline.envs.rewards.dense.dense], a function from a
            [`TeamWorldState`][fogline.envs.TeamWorldState] to an array (worlds, sessions), or its `"module:name"`.

    Attributes:
        scenario (Scenario): The scenario, with the options above applied.
        rules (Rules): The scenario as read-only tables.
        num_worlds (int): The number of worlds.
        num_units (int): The number of units in a world, of all teams together.
        agents (list[str]): The name of each unit, such as `"red_0"`, in the order of the units axis.
        teams (list[Team]): The teams, by Team ID.
        broker (EventBroker): The source of events, to which you can subscribe.
        observation_space (spaces.Space): The space of one unit's observation.
        action_space (spaces.Discrete): The space of one unit's action, without the radio's symbols.
        layout (Mapping): Where each named field of a built-in observation lies, as in
            `step.observations[..., arena.layout["enemies.health"]]`. If your own observation has an attribute `layout`,
            this is that, and otherwise it is empty.
        threads (int): The most threads that a step uses.
        autoreset (bool): Whether a world restarts when its game ends.
    """

    _more_writers: tuple[Any, ...] = ()  # compiled calls that the step makes for each world, as for the trainer

    def __init__(
        self,
        scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
        num_worlds: int = 1,
        *,
        backend: str | None = None,
        threads: int | None = None,
        autoreset: bool = True,
        max_cycles: int | None = None,
        maps: Any = None,
        kits: Any = None,
        vision: Any = None,
        radio: Any = None,
        mods: Any = None,
        observation: Any = "slots",
        reward: Any = None,
    ) -> None:
        self.scenario = load_scenario(scenario, maps=maps, kits=kits, vision=vision, radio=radio, mods=mods)
        self._mods = [mod.code for mod in self.scenario.mods]
        packed = _chosen_backend(backend) == "numba"
        self.threads = machine_cores() if threads is None else whole_number("threads", threads, 1)
        self.autoreset = bool(autoreset)
        self.max_cycles = max_cycles
        self.rules = rules_of(self.scenario)
        observer = Observer(observation, self.rules)
        paying = reward if isinstance(reward, Reward | None) else Reward(reward)
        self.num_worlds = checked_batch_size(self.rules, num_worlds, 0 if observer.is_slots else observer.size)
        self.num_units = self.rules.num_units
        self.layout = observer.layout
        self.observation_space = observer.space
        self.action_space = spaces.Discrete(self.rules.num_actions)

        self._batch = Batch(self.rules, self.num_worlds, packed)
        self._task = None if observer.is_slots and not paying else Task(observer, paying, self._batch, self.threads)
        self._batch.knowledge.threads, self._batch.shows_slots = self.threads, observer.is_slots
        self.broker = self._batch.broker
        self.teams = [Team(self._batch.knowledge, self.broker, team) for team in range(self.rules.num_teams)]
        self.agents = [session.name for team in self.teams for session in team.sessions]

    def _observe_on_demand(self) -> "Arena":
        """For callers that may never read the observations. Call it before the first reset.

        Built-in observations are then written only when `step.observations` or a state's are read, and so compiled
        only then. `final_observations` are not kept.
        """
        self._batch.shows_slots = False
        if self._task:
            self._task.serve_on_demand()
        return self

    @property
    def backend(self) -> str:
        """The back end in use: `"numba"` or `"numpy"`."""
        return "numba" if self._batch.packed else "numpy"

    @cached_property
    def world(self) -> World:
        """The truth, as read-only integer arrays that follow the game, such as `arena.world.units.health`."""
        return self._batch.world.read_only()

    def own_columns(self, mod: int = 0) -> SimpleNamespace:
        """Show the state that a mod declares in its `own_columns`.

        Args:
            mod: The mod's place in `scenario.mods`.

        Returns:
            An attribute for each column, as a read-only array with a row per world that follows the game.
        """
        if not self._mods:
            raise InputError(f"{self.scenario.name} has no mod")
        number = whole_number("mod", mod, 0, len(self._mods) - 1)
        return SimpleNamespace(**own_columns(self.rules, self.world, number))

    @property
    def _started(self) -> bool:
        return self._batch.status is not Status.UNSTARTED

    @property
    def max_cycles(self) -> int | None:
        """The number of ticks after which a game is truncated, or None. It can be set."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, ticks: int | None) -> None:
        self._max_cycles = None if ticks is None else whole_number("max_cycles", ticks, 1)
        self._last_tick = min(self._max_cycles or _NEVER, _NEVER)

    @cached_property
    def state_space(self) -> spaces.Box:
        """The space of one row of [`state()`][fogline.envs.Arena.state]."""
        size = flat_state(self.rules, World.empty(self.rules, 1, packed=False)).shape[1]
        return spaces.Box(-1, 1, (size,), np.float32)

    @cached_property
    def _engine(self) -> Engine:
        plain = not (self._mods or self.rules.has_radio)
        return self._back_end if plain else ModdedEngine(self._back_end, self._batch, self._mods)

    @cached_property
    def _back_end(self) -> BackEnd:
        if not self._batch.packed:
            return NumpyEngine(self._batch)
        if reason := why_numba_is_off():
            raise InputError(f"this arena was made for the 'numba' back end, but {reason}")
        from fogline.envs.engine.numba.engine import NumbaEngine

        batch, knowledge = self._batch, self._batch.knowledge
        if batch.shows_slots:
            writers, final_writers = knowledge.writers(), knowledge.writers(batch.final_observations)
        else:
            writers, final_writers = self._task.writers() if self._task else ([], [])
        return NumbaEngine(batch, self.threads, [*writers, *self._more_writers], final_writers)

    def reset(self, seed: Any = None, worlds: Any = None) -> Step:
        """Start new games.

        A game follows from its *game seed* and the actions alone. It is the same at any batch size, place in the batch,
        number of threads and back end.

        Args:
            seed: One integer, from which each world gets a game seed of its own; or a sequence with the game seed of
                each world. A game's seed also fixes the games that follow it in its world. With None, each world goes
                on to its next game, and the first reset draws a random seed.
            worlds: A bool mask (worlds,) of the worlds to restart. The default is all, and the first reset must be of
                all.

        Returns:
            The observations and masks of all worlds.
        """
        batch, chosen = self._batch, np.arange(self.num_worlds)
        if worlds is not None:
            chosen = chosen[checked_world_mask(worlds, self.num_worlds)]
        with batch.lock:
            if len(chosen) < self.num_worlds:
                self._require("reset only some worlds", Status.READY)
            self._require("reset", Status.UNSTARTED, Status.READY, Status.TORN)
            match, engine, started = batch.world.match.T, self._engine, self._started
            if seed is None and started:
                seeds = rng.draws(match.seed, rng.NEXT_GAME)
            else:
                seeds = checked_seeds(secrets.randbits(64) if seed is None else seed, self.num_worlds)
            self._tear()
            match.seed[chosen] = seeds[chosen]
            if started and (seed is None or worlds is not None):
                match.episode[chosen] += 1
            else:
                match.episode[:] = 0
            return self._begin(engine, chosen, set_up=True)

    def step(self, actions: Any, messages: Any = None) -> Step:
        """Play one tick in every world.

        Args:
            actions: Integers (worlds, units), each in its team's frame. A masked action is played as idle, and shows in
                `Step.illegal`. One that is out of range is an error. With a radio and without `messages`, each may also
                carry a symbol, as `action + rules.num_actions * symbol`.
            messages: Integers (worlds, units) with the symbol that each unit says on its team's radio, or 0 for
                silence.

        Returns:
            The tick's results. The arena reuses their arrays, so copy what you keep.

        Raises:
            InputError: If the arguments are bad, and then nothing has changed. Also if your observation, reward or mod
                fails, and then the tick has been played.
        """
        batch = self._batch
        with batch.lock:
            if batch.status is not _READY:
                self._require("step", _READY)
            if messages is None and not self.rules.has_radio:
                checked_actions(actions, batch.actions, self.agents, self.rules.num_actions)
            else:
                batch.actions[:], symbols = checked_speech(
                    self.rules, actions, messages, batch.actions.shape, self.agents
                )
                batch.messages[:] = symbols[:, : batch.messages.shape[1]]
            engine, record = self._engine, bool(batch.broker._subscriptions)
            if self._task and self._task.sees_last_ticks:
                return self._step_with(self._task, engine, record)
            batch.changes += 1
            try:
                batch.status = _TORN
                events = engine.step(batch.actions, self._last_tick, self.autoreset, record)
            except BaseException:
                if engine.settle() and not record:
                    batch.status = _READY
                raise
            return self._deliver(events)

    def _step_with(self, task: Task, engine: Engine, record: bool) -> Step:
        """The task sees a game's last tick, so worlds restart only afterwards."""
        batch, match = self._batch, self._batch.world.match
        ran = ~(match.terminated | match.truncated)
        self._tear()
        events = engine.step(batch.actions, self._last_tick, False, record)
        ended = np.flatnonzero(ran & (match.terminated | match.truncated))
        task.due |= ran
        failures = [self._consult(task.pay, ran), self._consult(task.keep_final, ended)]
        if self.autoreset:
            task.due[ended] = True
            events = restarted(engine, batch, ended, events, record)
        return self._deliver(events, *failures)

    def _consult(self, job: Callable[..., None], *arguments: Any) -> InputError | None:
        """Run a user's code in mid-call. Its refusal is returned, to be raised once the tick is whole."""
        try:
            self._batch.status = Status.TELLING
            job(*arguments)
        except InputError as error:
            return error
        finally:
            self._batch.status = _TORN
        return None

    def state(self, team: int | str | None = None) -> Array:
        """Return the truth as one flat vector for each world, as a centralised critic needs it.

        The vector has, in this order:

        - 22 values for each unit: alive, x, y, the x and y of its facing, a flag for each of the four roles, health,
          mana, potions, four cooldowns, wind-up, stun, slow, block, respawn and carrying;
        - for each team its score, work and hold, and in a raid a flag for each site;
        - for each point its progress, and a flag for each team that may own it;
        - a flag for each closed door, and the share of the clock that has passed.

        After the clock comes only what the scenario has:

        - for each unit: further cooldowns, the ticks left of each status, and the area skill that it winds up; then a
          flag for each kit without a role or, with generated kits or more than 16 such kits, the numbers of its kit;
        - the wait of each pickup, and the sizes that were drawn for the teams.

        Args:
            team: A Team ID or name. The state is then in that team's frame with its own units first, so that one critic
                can serve every team. The default is the map's frame.

        Returns:
            A new float32 array (worlds, size) of values within ±1. The size depends on the scenario.
        """
        seen_from = None if team is None else checked_team(self.scenario, team)
        with self._batch.lock:
            self._require_started("read the state")
            return flat_state(self.rules, self._batch.world, seen_from)

    def snapshot(self) -> Snapshot:
        """Save the state of all worlds, for example to plan ahead.

        Returns:
            A copy of everything that play changes, including what your observation and reward objects remember. The
            memories of policies are not part of it.
        """
        with self._batch.lock:
            self._require_started("take a snapshot")
            task = self._task.snapshot() if self._task else None
            return Snapshot(self.scenario, self.num_worlds, self._batch.copy_out(), task)

    def restore(self, saved: Snapshot) -> Step:
        """Go back to a snapshot. No events are sent.

        Args:
            saved: What `snapshot` returned, in this arena or another with the same scenario and number of worlds. It
                can be restored any number of times.

        Returns:
            The observations, masks and results of the saved moment.
        """
        if not isinstance(saved, Snapshot):
            raise InputError(f"restore takes what snapshot() returned, not {type(saved).__name__}")
        if (saved.scenario, saved.num_worlds) != (self.scenario, self.num_worlds):
            raise InputError(f"{saved!r} doesn't fit {self!r}: the scenario and the number of worlds must be the same")
        with self._batch.lock:
            self._require("restore", Status.UNSTARTED, Status.READY, Status.TORN)
            self._tear()
            self._batch.copy_in(saved._arrays)
            if self._task:
                self._task.restore(saved._task)
            return self._deliver(None)

    @contextmanager
    def edit(self, restart: bool = False) -> Iterator[SimpleNamespace]:
        """Change the truth in a `with` block, to stage a situation.

        ```python
        with arena.edit(restart=True) as world:
            world.units.health[:, 0] = 10
        ```

        The changes are checked and made when the block ends. An impossible world raises `InputError`, and nothing
        changes. These columns of the [`World`][fogline.envs.world.records.World] can be edited:

        - `units`: `x`, `y`, `facing`, `kit`, `health`, `mana`, `potions`, `cooldown`, `skill`, `windup`, `target`,
          `aim_x`, `aim_y`, `stun`, `slow`, `block`, `lag`, `respawn`, `carrying` and `luck`;
        - `sides`: `size`, `score`, `site`, `work` and `hold`;
        - `match.tick`, `match.closed`, `points.owner`, `statuses.ticks` and `pickups.wait`.

        Args:
            restart: If true, the teams forget all they knew, and every world begins a new episode from the edited
                state. Only then can a kit or a team's size change, or the clock go back. If false, what a unit can no
                longer do is masked at once, and the teams notice the rest at the next tick.

        Yields:
            Copies of those columns, as 64-bit integer arrays in the map's frame.
        """
        batch, everywhere, allowed = self._batch, np.arange(self.num_worlds), (Status.READY,) if restart else _WHOLE
        with batch.lock:
            self._require("edit the world", *allowed)
            columns, changes = editable(batch.world), batch.changes
        yield columns
        with batch.lock:
            if batch.changes != changes:
                raise InputError(
                    "the arena was changed inside the edit's block, so the edit is of a world that is gone"
                )
            world, status, engine = edited(self.rules, batch.world, columns, restart), batch.status, self._engine
            plain, casts = still_possible(self.rules, batch.world, world)
            self._tear()
            batch.world.put(everywhere, world)
            if restart:
                self._begin(engine, everywhere, set_up=False)
            else:
                batch.knowledge.slots.legal &= plain | casts << CAST
                batch.knowledge.slots.casts &= casts
                unpack_masks(batch.knowledge)
                batch.status = status

    def _tear(self) -> None:
        """Begin a change that `_deliver` ends."""
        self._batch.changes += 1
        self._batch.status, self._batch.failure = Status.TORN, None
        if "_engine" in vars(self):
            self._engine.settle()  # A second Ctrl-C may have cut short the wait for its threads.

    def _begin(self, engine: Engine, worlds: Array, set_up: bool) -> Step:
        self._batch.clear_results(worlds)
        if self._task:
            self._task.due[worlds] = True
        return self._deliver(engine.begin(worlds, set_up, bool(self._batch.broker._subscriptions)))

    def _deliver(self, events: Events | None, *failures: BaseException | None) -> Step:
        batch = self._batch
        if batch.failure:
            failures, batch.failure = (batch.failure, *failures), None
        if batch.shows_slots:
            batch.knowledge.update_observations()
        if self._task:
            failures += (self._consult(self._task.observe),)
        try:
            if events is not None:
                batch.status = Status.TELLING
                failures += (batch.broker._publish(events),)
            batch.status = _READY
        except BaseException:  # Some subscribers may have missed the tick.
            batch.status = _TORN
            raise
        for failure in failures:
            if failure is not None:
                raise failure
        return Step(batch, self._task)

    def _require_started(self, attempt: str) -> None:
        self._require(attempt, *_WHOLE)

    def _require(self, attempt: str, *statuses: Status) -> None:
        if self._batch.status not in statuses:
            raise InputError(f"cannot {attempt} {_REFUSALS[self._batch.status]}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_engine", "_back_end", "world")}

    def __repr__(self) -> str:
        return f"<Arena of {self.num_worlds} worlds of {self.scenario.name}, on {self.backend}>"


def _chosen_backend(backend: str | None) -> str:
    if backend is not None and backend not in BACKENDS:
        raise unknown("backend", backend, BACKENDS)
    if backend == "numpy":
        return backend
    if (reason := why_numba_is_off()) is None:
        return "numba"
    if backend == "numba" and reason != JIT_DISABLED:  # That variable is for debugging a program as it stands.
        raise InputError(f"{reason}; choose backend 'numpy'")
    warnings.warn(f"{reason}, so the slower 'numpy' back end runs", stacklevel=3)
    return "numpy"
