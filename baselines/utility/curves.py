"""Response curves: small frozen objects that turn a batch of measurements into scores between 0 and 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, signed
from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.support.errors import InputError

Scores = NDArray[np.float32]
Curve = Callable[[ArrayLike], Scores]

# Where a curve is tabulated: finely for shares, and then at every quarter of a cell or a point of health.
_SHARES, _FINE, _COARSE, _END = 2, 512, 4, 514
_SAMPLED = np.r_[np.arange(0, _SHARES, 1 / _FINE), np.arange(_SHARES, _END + 1, 1 / _COARSE)].astype(f32)


def clamp01(values: ArrayLike) -> Scores:
    """The values as float32, held between 0 and 1."""
    return np.minimum(np.maximum(np.asarray(values, np.float32), np.float32(0)), np.float32(1))


@dataclass(frozen=True)
class Ramp:
    """A curve that runs from 0 to 1 between two values, and is flat beyond them.

    A **curve** is any function from an array of measurements to an array of scores, usually from 0 to 1. Call one as in
    `Ramp(10, 2)(senses.in_sight)`. Shipped Actions take curves as settings. They compute a straight Ramp exactly. They
    sample any other curve once and interpolate it: at every 512th from 0 to 2, and then at every quarter up to 514.
    Beyond those ends it counts as flat.

    Attributes:
        zero: The value at which the score is 0.
        one: The value at which the score is 1. If it is less than `zero`, the curve falls.
        power: The score is raised to this power, which must be above 0. With 1 the ramp is straight.
    """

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
    """An S-shaped curve from 0 to 1: `1 / (1 + exp(-steepness * (value - middle)))`.

    Attributes:
        middle: The value at which the score is 0.5.
        steepness: How sharply it rises there. If it is negative, the curve falls.
    """

    middle: float
    steepness: float = 1.0

    def __call__(self, values: ArrayLike) -> Scores:
        # The tanh form cannot overflow.
        bent = np.tanh((np.asarray(values, np.float32) - np.float32(self.middle)) * np.float32(self.steepness / 2))
        return (bent + np.float32(1)) / np.float32(2)


@dataclass(frozen=True)
class HalfLife:
    """A curve that starts at 1 and decays exponentially. It is the usual `decay` of an Action.

    Attributes:
        ticks: The ticks in which the score halves its distance to `floor`. It must be above 0.
        floor: The score that it tends to, from 0 to 1.
    """

    ticks: float
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not self.ticks > 0:
            raise InputError(f"a HalfLife must last more than 0 ticks, not {self.ticks}")
        if not 0 <= self.floor <= 1:
            raise InputError(f"a HalfLife's floor must be between 0 and 1, not {self.floor}")

    def __call__(self, values: ArrayLike) -> Scores:
        with np.errstate(under="ignore"):  # It is meant to fade to 0, even under np.seterr(all="raise").
            left = np.exp2(np.asarray(values, np.float32) / np.float32(-self.ticks))
            return clamp01(np.float32(self.floor) + np.float32(1 - self.floor) * left)


@inline
def quest(progress: float, near: bool) -> float:
    """0 once `near` the objective, else `clamp01(progress ** 4)` of the share of the way already covered."""
    share = min(max(f32(progress), ZERO), ONE)
    return ZERO if near else (share * share) * (share * share)


@inline
def wait(achieved: bool, near: bool) -> float:
    """1 where the objective is `achieved` and `near`, else 0.001."""
    return ONE if achieved and near else f32(0.001)


class Response(Table[T]):
    """A curve for compiled code: a straight Ramp as its ends, and any other as a table, with a `span` of 0."""

    zero = span = Column(np.float32)
    table = Column(np.float32, len(_SAMPLED))


def response(curve: Curve) -> Array:
    if type(curve) is Ramp and curve.power == 1:
        return Response.fill(zero=curve.zero, span=curve.one - curve.zero, table=[0])
    return Response.fill(zero=0, span=0, table=np.broadcast_to(curve(_SAMPLED.copy()), _SAMPLED.shape))


@inline
def respond(curve: Any, value: float) -> float:
    """Return the score that a `curve` among a routine's settings gives to one `value`.

    A routine can't call a curve, so it writes `respond(self.worth, damage)` for `self.worth(damage)`.
    """
    if curve.span:
        return min(max((f32(value) - curve.zero) / curve.span, ZERO), ONE)
    place = max(value * _FINE, 0) if value < _SHARES else _SHARES * _FINE + (min(value, _END) - _SHARES) * _COARSE
    below = signed(place)
    return f32(curve.table[at(below)] + (curve.table[at(below + 1)] - curve.table[at(below)]) * (place - below))
