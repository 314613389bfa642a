"""The observation and the reward that a user chose, found by name and checked at every call."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.arena.state import TeamWorldState
from fogline.envs.engine.batch import Batch
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED
from fogline.envs.rewards import REWARDS
from fogline.envs.support.columns import Array, aligned_copy, aligned_zeros
from fogline.envs.support.errors import InputError, described, unknown
from fogline.envs.tables.rules import Rules

Arrays = dict[str | None, Array]  # An observation by its space's keys, or under None if that is no Dict.


class Observer:
    """An observation: "slots", another built-in name, "module:name", or an object with `space` and `__call__`."""

    def __init__(self, spec: Any, rules: Rules) -> None:
        self.name, self.source = find_observation(spec)
        self.is_slots = self.source is None
        self.built_in = type(self.source) in OBSERVATIONS.values()  # A subclass is a user's.
        self.space: spaces.Space[Any] = spaces.Box(-BOUND, BOUND, (NUM_OBSERVED,), np.float32)
        if not self.is_slots:
            if not callable(getattr(self.source, "space", None)):
                raise InputError(
                    f"observation {self.name!r} needs a method space(rules), which gives one session's space"
                )
            self.space = _called(f"space() of observation {self.name!r}", self.source.space, rules)
        self.parts: dict[str | None, Any] = (
            dict(self.space.items()) if isinstance(self.space, spaces.Dict) else {None: self.space}
        )
        self._bounds = {key: self._bounds_of(part) for key, part in self.parts.items()}
        self.size = sum(array.nbytes for array in self.zeros((1, 1)).values())  # bytes per session

    def __call__(self, state: TeamWorldState) -> Any:
        """A new array (worlds, sessions, ...), or a dict of them."""
        if self.built_in:
            return self.source(state)
        arrays = self.zeros(state.shape)
        self.write(state, arrays)
        return arrays.get(None, arrays)

    def zeros(self, shape: tuple[int, int]) -> Arrays:
        return {key: aligned_zeros((*shape, *part.shape), part.dtype) for key, part in self.parts.items()}

    def write(self, state: TeamWorldState, out: Arrays) -> None:
        """Under private sight a user's observation is given each session apart, so that it cannot mix their sight."""
        if self.is_slots:
            out[None][...] = state.observations
        elif self.built_in:
            for key, values in self.source(state).items():
                out[key][...] = values
        else:
            windows = state.apart()
            for number, window in enumerate(windows):
                given = _called(f"observation {self.name!r}", self.source, window)
                if None not in self.parts and not (isinstance(given, Mapping) and set(given) == set(self.parts)):
                    found = f"has the keys {list(given)}" if isinstance(given, Mapping) else "is no dict"
                    raise InputError(f"observation {self.name!r} {found}, but its space has {list(self.parts)}")
                for key, array in out.items():
                    place = array if len(windows) == 1 else array[:, number : number + 1]
                    what = f"observation {self.name!r}" if key is None else f"{key!r} of observation {self.name!r}"
                    place[...] = _checked(what, given if key is None else given[key], place, window, *self._bounds[key])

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
    """A reward in place of the scenario's: a built-in name, "module:name", or a function of the state."""

    def __init__(self, spec: Any) -> None:
        self.name, self.source = _found("reward", spec, REWARDS)

    def write(self, state: TeamWorldState, out: Array) -> None:
        what, most = f"reward {self.name!r}", np.finfo(np.float32).max
        out[...] = _checked(what, _called(what, self.source, state), out, state, -most, most)


class Task:
    """What an arena hands out in place of the `slots` observation, the scenario's reward, or both."""

    def __init__(self, observer: Observer, reward: Reward | None, batch: Batch, threads: int) -> None:
        self.observer, self.reward, self.batch, self.threads = observer, reward, batch, threads
        self.states = [TeamWorldState(batch.knowledge, team) for team in range(batch.rules.num_teams)]
        shape = (0, 0) if observer.is_slots else batch.alive.shape
        self.observations, self.final_observations = observer.zeros(shape), observer.zeros(shape)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in ("observations", "final_observations"):
            vars(self)[name] = {key: aligned_copy(array) for key, array in state[name].items()}

    def pay(self, ran: Array) -> None:
        """Replace the rewards. Worlds that stand still earn nothing, and if the reward is refused, none does."""
        if self.reward:
            rewards, self.batch.rewards[:] = np.empty_like(self.batch.rewards), 0
            for state in self.states:
                self.reward.write(state, rewards[:, state._units])
            self.batch.rewards[:] = rewards if ran.all() else np.where(ran[:, None], rewards, 0)

    def observe(self) -> None:
        if self.observer.built_in:
            worlds, units = map(np.arange, self.batch.alive.shape)
            self.observer.source.write(self.batch.knowledge, worlds, units, self.observations, self.threads)
        elif not self.observer.is_slots:
            for state in self.states:
                self.observer.write(state, {key: array[:, state._units] for key, array in self.observations.items()})

    def keep_final(self, ended: Array) -> None:
        if self.observer.is_slots or not len(ended):
            return
        last = self.observer.zeros((len(ended), self.batch.rules.num_units))
        if self.observer.built_in:
            self.observer.source.write(self.batch.knowledge, ended, np.arange(self.batch.rules.num_units), last, 1)
        for state in () if self.observer.built_in else self.states:
            self.observer.write(state.select(ended), {key: array[:, state._units] for key, array in last.items()})
        for key, array in self.final_observations.items():
            array[ended] = last[key]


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


def _checked(what: str, given: Any, like: Array, state: TeamWorldState, low: Any, high: Any) -> Array:
    """`given`, if it is numbers of the shape and kind of `like`, within the bounds."""
    values = _called(f"making an array of {what}", np.asarray, given)
    if values.dtype.kind not in ("biuf" if like.dtype.kind == "f" else "biu"):
        found = type(given).__name__ if values.dtype == object else values.dtype
        raise InputError(f"{what} must be an array of {like.dtype}, not {found}")
    if values.shape != like.shape:
        raise InputError(f"{what} has the shape {values.shape}, but must have {like.shape}: worlds, sessions, ...")
    if like.dtype.kind == "f":
        with np.errstate(over="ignore"):
            values = values.astype(like.dtype, copy=False)  # The bounds were rounded so too.
    if values.size and not (values.min() >= np.max(low) and values.max() <= np.min(high)):  # NaN fails both.
        for at in np.argwhere(~((values >= low) & (values <= high)))[:1].tolist():
            value, least, most = (np.broadcast_to(each, values.shape)[*at] for each in (values, low, high))
            name = f"{state.rules.scenario.teams[state.team].name}_{state.slots[at[1]]}"
            fault = "NaN" if np.isnan(value) else f"{value:g}, outside its bounds of {least:g} to {most:g},"
            raise InputError(
                f"{what} is {fault} for {name} in world {state.worlds[at[0]]}" + f", at {at[2:]}" * (len(at) > 2)
            )
    return values
