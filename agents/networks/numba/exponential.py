"""Exponentials in float32 that a loop can be vectorised over, which libm's can't. They are within about 1e-6."""

import numpy as np

from fogline.envs.jit.compiler import inline

_ZERO, _HALF, _ONE, _LEAST, _LOG2_E, _LN_2 = np.array([0, 0.5, 1, -60, 1 / np.log(2), np.log(2)], np.float32)
_TAYLOR = tuple(1 / np.array([720, 120, 24, 6, 2, 1, 1], np.float32))


@inline
def exp_of_negative(x: np.float32) -> np.float32:
    """For `x` up to 0. What would be vanishingly small is 0, so no denormal number follows."""
    bounded = _LEAST if x < _LEAST else x
    halvings = np.int32(_HALF - bounded * _LOG2_E)
    rest, series = bounded + np.float32(halvings) * _LN_2, _ZERO
    for term in range(len(_TAYLOR)):
        series = series * rest + _TAYLOR[term]
    return _ZERO if x < _LEAST else series * np.int32(127 - halvings << 23).view(np.float32)


@inline
def tanh(x: np.float32) -> np.float32:
    small = exp_of_negative(-abs(x + x))
    return np.copysign((_ONE - small) / (_ONE + small), x)


@inline
def sigmoid(x: np.float32) -> np.float32:
    return _HALF + _HALF * tanh(_HALF * x)
