"""How an observation or a reward of your own is called.

An **observation** is an object with two methods:

- `space(rules)` returns the space of one session's observation: a `Box`, `Discrete`, `MultiDiscrete` or `MultiBinary`,
  or a `Dict` of those. `rules` is the scenario's [`Rules`][fogline.envs.tables.rules.Rules].
- `__call__(state)` takes a [`TeamWorldState`][fogline.envs.TeamWorldState], and returns an array
  (worlds, sessions, ...) or a dict of them. Under private sight it is given one session at a time, so that it cannot
  pool their sight.

A **reward** is a function or callable object that takes a team's state, and returns an array (worlds, sessions). It is
called once for each team and step, with all worlds, and sees a game's last tick before the world restarts. It gets the
whole team's state under private sight too. A world that stands still earns nothing.

Either can also be given as a class, which is made with no arguments, or as `"module:name"`.

**Objects are copied**, so that what one remembers for one team cannot reach another. An observation is copied for each
team, and under private sight for each session. A copy is shown every tick of a game once, from the first to the last,
and begins each game as you gave it. This holds in an arena and in a policy. A reward is copied for each team, and its
copy lasts from game to game.

- The object that you gave is never called with a state. If you later change one of its attributes, such as a weight,
  that changes on the copies too.
- The copies share torch parameters, Stable-Baselines3 models, random generators, and whatever cannot be copied, such as
  an open file. An object with its own `__deepcopy__` decides for itself.
- Functions and their closures are not copied, nor are class attributes and globals. So keep state in the object's own
  attributes, or in the arguments of a `functools.partial`.
- A snapshot or a copy of the arena includes what the copies remember.

**How often an observation is called** depends on what its calls change:

- If they change nothing, or only a [`Memory`][fogline.envs.Memory], it is called once for all worlds that stepped, and
  once for those that began a game.
- If they change any other attribute, the games that began together share a copy, which is shown the same worlds at
  every call. Its rows for worlds that have gone on to another game are dropped. In a large batch this makes many small
  calls. For speed, keep past frames in a `Memory`, and prepare tables in `space(rules)`.

**Results are checked.** If one has the wrong shape or a NaN, if an observation lies outside its space, or if your code
raises, the arena's call raises [`InputError`][fogline.envs.InputError]. The message names your code, and for a bad
value the session and the world. The tick has been played and subscribers have been served, so the arena can step on.
Your code may read the arena, but not step it.
"""

import copy
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from fogline.envs.arena.cohorts import Arrays, Cohorts
from fogline.envs.arena.copies import Copies
from fogline.envs.arena.state import TeamWorldState
from fogline.envs.engine.batch import Batch
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.builtin import BuiltIn, has_bulletins
from fogline.envs.observations.layout import BOUND, Layout
from fogline.envs.rewards import REWARDS
from fogline.envs.support.columns import Array, aligned_copy, aligned_zeros
from fogline.envs.support.errors import InputError, described, unknown
from fogline.envs.tables.rules import Rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call


class Observer:
    """An observation: "slots", another built-in name, "module:name", or an object with `space` and `__call__`."""

    def __init__(self, spec: Any, rules: Rules) -> None:
        self.name, self.source = find_observation(spec)
        self.cohorts = Cohorts(self.source)
        self.is_slots = self.source is None
        self.built_in = type(self.source) in OBSERVATIONS.values()  # A subclass is a user's.
        self.is_own = not (self.is_slots or self.built_in)
        self.space: spaces.Space[Any] = spaces.Box(-BOUND, BOUND, appendix_of(rules).scales.shape, np.float32)
        if not self.is_slots:
            if not callable(getattr(self.source, "space", None)):
                raise InputError(
                    f"observation {self.name!r} needs a method space(rules), which gives one session's space"
                )
            self.space = _called(f"space() of observation {self.name!r}", self.source.space, rules)
        self.layout: Any = appendix_of(rules).layout if self.is_slots else getattr(self.source, "layout", Layout({}))
        if isinstance(self.source, BuiltIn):
            self.layout = self.source.layout_in(rules)
        self.parts: dict[str | None, Any] = (
            dict(self.space.items()) if isinstance(self.space, spaces.Dict) else {None: self.space}
        )
        self._bounds = {key: self._bounds_of(part) for key, part in self.parts.items()}
        self.size = sum(array.nbytes for array in self.zeros((1, 1)).values())  # bytes per session

    def __call__(self, state: TeamWorldState, cohorts: Cohorts | None = None) -> Any:
        """A new array (worlds, sessions, ...), or a dict of them. A policy brings its own `cohorts`, as its memory."""
        if self.is_slots:
            return state.observations.copy()
        if self.built_in:
            return self.source(state)
        arrays = self.zeros(state.shape)
        self.write([state], arrays, slice(None), cohorts or self.cohorts)
        return arrays.get(None, arrays)

    def zeros(self, shape: tuple[int, int]) -> Arrays:
        return {key: aligned_zeros((*shape, *part.shape), part.dtype) for key, part in self.parts.items()}

    def write(self, states: list[TeamWorldState], out: Arrays, rows: slice | Array, cohorts: Cohorts) -> None:
        """Fill these rows of `out` with a user's observation of `states`, whose sessions lie side by side in it.

        Under private sight it is given each session apart, so that it cannot mix their sight.
        """
        cohorts.copies.update()
        first = 0
        for knower in (knower for state in states for knower in state.apart()):
            sessions = slice(first, first := first + knower.shape[1])
            for key, values in cohorts.observe(knower, self._call).items():
                _check_bounds(self._label(key), values, knower, *self._bounds[key])
                out[key][rows, sessions] = values

    def _call(self, observation: Any, state: TeamWorldState) -> Arrays:
        given = _called(self._label(None), observation, state)
        if None in self.parts:
            given = {None: given}
        elif not (isinstance(given, Mapping) and set(given) == set(self.parts)):
            found = f"has the keys {list(given)}" if isinstance(given, Mapping) else "is no dict"
            raise InputError(f"observation {self.name!r} {found}, but its space has {list(self.parts)}")
        return {
            key: _as_array(self._label(key), given[key], (*state.shape, *part.shape), part.dtype)
            for key, part in self.parts.items()
        }

    def _label(self, key: str | None) -> str:
        return f"observation {self.name!r}" if key is None else f"{key!r} of observation {self.name!r}"

    def _bounds_of(self, space: Any) -> tuple[Any, Any]:
        match space:
            case spaces.Box():
                return space.low, space.high
            case spaces.Discrete():
                return space.start, space.start + space.n - 1
            case spaces.MultiDiscrete():
                return space.start, space.start + space.nvec - 1
            case spaces.MultiBinary():
                return 0, 1
        raise InputError(
            f"the space of observation {self.name!r} must be a Box, Discrete, MultiDiscrete or MultiBinary, "
            f"or a Dict of those, not {space!r}"
        )


class Reward:
    """A reward in place of the scenario's: a built-in name, "module:name", or a function of the state.

    One that is an object is copied for each team.
    """

    def __init__(self, spec: Any) -> None:
        self.name, self.source = _found("reward", spec, REWARDS)
        self.copies = Copies(self.source)

    def write(self, states: list[TeamWorldState], out: Array) -> None:
        what, most = f"reward {self.name!r}", np.finfo(np.float32).max
        self.copies.update()
        for state in states:
            values = _as_array(what, _called(what, self.copies[state.team], state), state.shape, out.dtype)
            _check_bounds(what, values, state, -most, most)
            out[:, state._units] = values


@dataclass(frozen=True)
class SavedTask:
    """A Task's part of a snapshot."""

    space: spaces.Space[Any]
    observations: Arrays | None  # of a user's observation, unless it had failed
    final_observations: Arrays
    cohorts: Any
    reward: Any


class Task:
    """What an arena hands out in place of the `slots` observation, the scenario's reward, or both.

    Attributes:
        units: those that the observations have rows for.
        due: (worlds,) bool: the worlds whose present tick a user's observation has yet to be shown.
    """

    _final_is_read, _on_demand = True, False

    def __init__(self, observer: Observer, reward: Reward | None, batch: Batch, threads: int) -> None:
        self.observer, self.reward, self.batch, self.threads = observer, reward, batch, threads
        self.states = [TeamWorldState(batch.knowledge, team) for team in range(batch.rules.num_teams)]
        shape = (0, 0) if observer.is_slots else batch.alive.shape
        self.observations, self.final_observations = observer.zeros(shape), observer.zeros(shape)
        self.units, self.due = np.arange(batch.rules.num_units), np.ones(len(batch.alive), bool)
        # Whether the compiled step writes the observation, while each world is in the cache.
        self._is_in_step = observer.built_in and batch.packed and not has_bulletins(batch.rules)
        self._is_written = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, due=state["due"].copy())  # Unpickled arrays may be read-only.
        for name in ("observations", "final_observations"):
            vars(self)[name] = {key: aligned_copy(array) for key, array in state[name].items()}

    @property
    def sees_last_ticks(self) -> bool:
        """Whether it has work to do between a game's end and the restart."""
        return bool(self.reward) or self.observer.is_own or self._keeps_final

    @property
    def _keeps_final(self) -> bool:
        return self.observer.built_in and self._final_is_read and not self._is_in_step

    def serve_only(self, units: Array) -> None:
        """For the trainer, before the first reset: build no more of a built-in observation than these units' own."""
        self._final_is_read = False
        if self.observer.built_in:
            self.units, self.observations = units, self.observer.zeros((len(self.due), len(units)))

    def serve_on_demand(self) -> None:
        """Before the first reset: a built-in observation is to wait for `update`, and no final one is kept."""
        self._on_demand, self._final_is_read, self._is_in_step = True, False, False

    def writers(self) -> "tuple[list[Call], list[Call]]":
        """The calls with which the step writes the observations, and the final ones."""
        if not self._is_in_step:
            return [], []
        source, knowledge, units = self.observer.source, self.batch.knowledge, self.units
        before = knowledge.writers(self.batch.final_observations[:0]) if source.reads_features else []
        final = [*before, source.writer(knowledge, units, self.final_observations)] if self._final_is_read else []
        return [*before, source.writer(knowledge, units, self.observations)], final

    def pay(self, ran: Array) -> None:
        """Replace the rewards. Worlds that stand still earn nothing, and if the reward is refused, none does."""
        if self.reward:
            rewards, self.batch.rewards[:] = np.empty_like(self.batch.rewards), 0
            self.reward.write(self.states, rewards)
            self.batch.rewards[:] = rewards if ran.all() else np.where(ran[:, None], rewards, 0)

    def observe(self) -> None:
        if self.observer.built_in:
            self._is_written &= self._is_in_step
            if not self._on_demand:
                self.update()
        elif self.observer.is_own and self.due.any():
            states, rows = self.states, slice(None) if self.due.all() else self.due
            if rows is self.due:
                states = [state.select(rows) for state in states]
            self.observer.write(states, self.observations, rows, self.observer.cohorts)
            self.due[:] = False

    def update(self) -> None:
        """Write a built-in observation, unless it shows the present tick."""
        if not self._is_written:
            with self.batch.knowledge.lock:
                worlds = np.arange(len(self.due))
                self.observer.source.write(self.batch.knowledge, worlds, self.units, self.observations, self.threads)
                self._is_written = True

    def keep_final(self, ended: Array) -> None:
        if not (len(ended) and (self.observer.is_own or self._keeps_final)):
            return
        if self.observer.built_in:
            last = self.observer.zeros((len(ended), self.batch.rules.num_units))
            self.observer.source.write(self.batch.knowledge, ended, np.arange(self.batch.rules.num_units), last, 1)
        else:
            self.observe()
            last = {key: array[ended] for key, array in self.observations.items()}
        for key, array in self.final_observations.items():
            array[ended] = last[key]

    def snapshot(self) -> SavedTask:
        observer, reward = self.observer, self.reward
        return SavedTask(
            space=observer.space,
            observations=copy.deepcopy(self.observations) if observer.is_own and not self.due.any() else None,
            final_observations=copy.deepcopy(self.final_observations),
            cohorts=observer.cohorts.snapshot(),
            reward=None if reward is None else reward.copies.snapshot(),
        )

    def restore(self, saved: SavedTask | None) -> None:
        """What was saved for another observation or reward is no use, so that one starts with a blank memory."""
        self.due[:], self._is_written = True, not self.observer.built_in
        if self.reward:
            self.reward.copies.restore(None if saved is None else saved.reward)
        if saved is None or saved.space != self.observer.space:
            self.observer.cohorts.restore(None)
            return
        _fill(self.final_observations, saved.final_observations)
        if self.observer.cohorts.restore(saved.cohorts) and saved.observations:
            _fill(self.observations, saved.observations)
            self.due[:] = False


def _fill(arrays: Arrays, values: Arrays) -> None:
    for key, array in arrays.items():
        array[...] = values[key]


def find_observation(spec: Any) -> tuple[str, Any]:
    """Its name, and what to call with a state: None for `slots`, which every state has."""
    if isinstance(spec, str) and spec.lower() == "slots":
        return "slots", None
    return _found("observation", spec, OBSERVATIONS, "slots")


def _found(what: str, spec: Any, built_in: Mapping[str, Any], *also: str) -> tuple[str, Any]:
    """A name, and something to call with a state. A class is made with no arguments."""
    found = spec
    if isinstance(spec, str):
        if ":" not in spec and spec.lower() not in built_in:
            raise InputError(f"{unknown(what, spec, [*also, *built_in])}, or module:name")
        found = built_in.get(spec.lower()) or _called(f"importing {what} {spec!r}", pkgutil.resolve_name, spec)
    name = (
        spec
        if isinstance(spec, str)
        else str(getattr(found, "__name__", None) or getattr(found, "name", type(found).__name__))
    )
    if isinstance(found, type):
        found = _called(f"making {what} {name!r}", found)
    if not callable(found):
        raise InputError(f"{what} {name!r} must be callable with a TeamWorldState, and {found!r} is not")
    return name, found


def _called(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise InputError(f"{what} raised {described(error)}") from error


def _as_array(what: str, given: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """`given`, if it is numbers of this shape and of this dtype's kind."""
    values = _called(f"making an array of {what}", np.asarray, given)
    if values.dtype.kind not in ("biuf" if dtype.kind == "f" else "biu"):
        found = type(given).__name__ if values.dtype == object else values.dtype
        raise InputError(f"{what} must be an array of {dtype}, not {found}")
    if values.shape != shape:
        raise InputError(f"{what} has the shape {values.shape}, but must have {shape}: worlds, sessions, ...")
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return values.astype(dtype, copy=False)  # The bounds were rounded so too.
    return values


def _check_bounds(what: str, values: Array, state: TeamWorldState, low: Any, high: Any) -> None:
    if values.size and not (values.min() >= np.max(low) and values.max() <= np.min(high)):  # NaN fails both.
        for at in np.argwhere(~((values >= low) & (values <= high)))[:1].tolist():
            value, least, most = (np.broadcast_to(each, values.shape)[*at] for each in (values, low, high))
            name = f"{state.rules.scenario.teams[state.team].name}_{state.slots[at[1]]}"
            fault = "NaN" if np.isnan(value) else f"{value:g}, outside its bounds of {least:g} to {most:g},"
            raise InputError(
                f"{what} is {fault} for {name} in world {state.worlds[at[0]]}" + f", at {at[2:]}" * (len(at) > 2)
            )
