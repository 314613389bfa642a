"""Response curves: small frozen objects that turn a batch of measurements into scores between 0 and 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogline.envs.support.errors import InputError

Scores = NDArray[np.float32]
Curve = Callable[[ArrayLike], Scores]


def clamp01(values: ArrayLike) -> Scores:
    """The values as float32, held between 0 and 1."""
    return np.minimum(np.maximum(np.asarray(values, np.float32), np.float32(0)), np.float32(1))


@dataclass(frozen=True)
class Ramp:
    """0 at `zero`, 1 at `one` and flat beyond both. It falls if `one` is the smaller; `power` bends it."""

    zero: float
    one: float
    power: float = 1.0

    def __post_init__(self) -> None:
        if self.zero == self.one:
            raise InputError(f"a Ramp needs two different ends, but both are {self.zero}")
        if not self.power > 0:
            raise InputError(f"a Ramp's power must be above 0, not {self.power}")

    def __call__(self, values: ArrayLike) -> Scores:
        share = clamp01((np.asarray(values, np.float32) - np.float32(self.zero)) / np.float32(self.one - self.zero))
        return share if self.power == 1 else share ** np.float32(self.power)


@dataclass(frozen=True)
class Logistic:
    """An S through 0.5 at `middle`. It falls if `steepness` is negative."""

    middle: float
    steepness: float = 1.0

    def __call__(self, values: ArrayLike) -> Scores:
        # The tanh form cannot overflow.
        bent = np.tanh((np.asarray(values, np.float32) - np.float32(self.middle)) * np.float32(self.steepness / 2))
        return (bent + np.float32(1)) / np.float32(2)


@dataclass(frozen=True)
class HalfLife:
    """1 at 0, then halving its distance to `floor` every `ticks`: the usual runtime decay."""

    ticks: float
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not self.ticks > 0:
            raise InputError(f"a HalfLife must last more than 0 ticks, not {self.ticks}")
        if not 0 <= self.floor <= 1:
            raise InputError(f"a HalfLife's floor must be between 0 and 1, not {self.floor}")

    def __call__(self, values: ArrayLike) -> Scores:
        left = np.exp2(np.asarray(values, np.float32) / np.float32(-self.ticks))
        return clamp01(np.float32(self.floor) + np.float32(1 - self.floor) * left)


def quest(progress: ArrayLike, near: ArrayLike) -> Scores:
    """0 once `near` the objective, else `clamp01(progress ** 4)` of the share of the way already covered."""
    squared = np.square(clamp01(progress))
    return np.square(squared) * np.logical_not(near)


def wait(achieved: ArrayLike, near: ArrayLike) -> Scores:
    """1 where the objective is `achieved` and `near`, else 0.001."""
    return np.maximum(np.logical_and(achieved, near), np.float32(0.001), dtype=np.float32)
