"""What all tricks share: whole-number parameters within ranges."""

from abc import ABC
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar

import numpy as np

from fogline.baselines.gauntlet.playing import play
from fogline.baselines.gauntlet.view import Settings, Style
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number

Value = Any  # A number, or an int16 array with one for each world.


def parameter(default: int, low: int, high: int, step: int = 1) -> Any:
    """A field from `low` to `high`, which searches and random draws try in steps of `step`."""
    return field(default=default, metadata={"values": range(low, high + 1, step)})


@cache
def parameters(kind: type["Trick"]) -> dict[str, range]:
    """The values to try for each of a trick's parameters."""
    return {each.name: each.metadata["values"] for each in fields(kind) if each.metadata}


@dataclass(frozen=True, kw_only=True)
class Trick(ABC):
    """A policy that remembers nothing. A parameter is a number, or an int16 array with one for each world shown."""

    _KIND: ClassVar[int]  # whose orders it gives

    seed: int = 0
    heavy: Value = parameter(1, 0, 2)  # Prefer the hardest attack to the quickest: never, at a back, or always.
    thrift: Value = parameter(1, 0, 1)  # Don't spend mana on attacks that are weaker than the cheapest.
    focus: Value = parameter(1, 0, 1)  # Hit the weakest enemy in range, not the nearest.
    parries: Value = parameter(1, 0, 1)  # Interrupt or block a wind-up.
    mends: Value = parameter(0, 0, 1)  # Heal a wounded ally when there is nobody to hit.
    spin: Value = parameter(2, 0, 3)  # eighths of a turn a tick, while it stands and sees nobody
    lead: Value = parameter(6, 0, 24, 6)  # Leave for the centre this many ticks before the zone takes its place.

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, 0)
        for name, values in parameters(type(self)).items():
            value = getattr(self, name)
            if not isinstance(value, np.ndarray):
                object.__setattr__(self, name, whole_number(name, value, values[0], values[-1]))
            elif value.dtype != np.int16 or value.ndim != 1:
                raise InputError(f"{name} must be a whole number, or an int16 array with one for each world")
            else:
                for each in (value.min(initial=values[0]), value.max(initial=values[0])):
                    whole_number(name, each, values[0], values[-1])

    def act(self, state: TeamWorldState) -> Array:
        worlds = state.shape[0]
        return play(state, self.seed, self._records(Style.dtype, worlds), self._settings(worlds))

    def _settings(self, worlds: int) -> Array:
        settings = self._records(Settings.dtype, worlds)
        settings["kind"] = self._KIND
        return settings

    def _records(self, dtype: np.dtype[Any], worlds: int) -> Array:
        """One for each world, with those of its parameters that `dtype` has."""
        records = np.zeros(worlds, dtype)
        for name in parameters(type(self)).keys() & set(dtype.names or ()):
            if np.size(value := getattr(self, name)) not in (1, worlds):
                raise InputError(f"{name} has {len(value)} values, but the trick is asked for {worlds} worlds")
            records[name] = value
        return records
