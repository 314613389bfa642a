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
    """The base of the tricks, with the parameters that they all have.

    All tricks fight in one way: drink a potion that won't be wasted, answer a wind-up, hit an enemy in range, or else
    heal. A unit with none of those to do walks to its place.

    Parameters are given by keyword. Each is a whole number within its range, or an int16 array `(worlds,)` with a value
    for each world that the trick is asked to play. One whose range is 0 to 1 is a switch.

    Attributes:
        seed: Seeds its random choices.
        heavy: 0 to 2, by default 1. When to prefer the hardest attack to the cheapest: 0 is never, 1 is when the
            target's back is turned, and 2 is always.
        thrift: 0 to 1, by default 1. Use no attack that is weaker than the cheapest.
        focus: 0 to 1, by default 1. Hit the weakest enemy in range, and not the nearest.
        parries: 0 to 1, by default 1. Interrupt or block an enemy's wind-up.
        mends: 0 to 1, by default 0. Heal the most wounded of itself and its allies when there is nobody to hit.
        spin: 0 to 3, by default 2. By how many eighths of a circle it turns each tick, while it stands and sees nobody.
        lead: 0 to 24, by default 6. It leaves for the centre this many ticks before the closing zone passes its place.
    """

    _KIND: ClassVar[int]

    seed: int = 0
    heavy: Value = parameter(1, 0, 2)
    thrift: Value = parameter(1, 0, 1)
    focus: Value = parameter(1, 0, 1)
    parries: Value = parameter(1, 0, 1)
    mends: Value = parameter(0, 0, 1)
    spin: Value = parameter(2, 0, 3)
    lead: Value = parameter(6, 0, 24, 6)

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
        """Return `(worlds, sessions)` game actions for the team's `state`."""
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
