"""Counter-based random numbers: a draw is a pure function of a seed, a purpose and an index.

Both back ends run these very functions, NumPy on uint64 arrays and Numba on uint64 scalars.
"""

from typing import Any

import numpy as np

# Purposes, spaced so that adding an index never reaches the next.
NEXT_GAME, FIRST_GAME, MAP, SPAWN, KIT, LUCK, SITE, TEAM_KEY = (np.uint64(n << 32) for n in range(1, 9))
MOVE = np.uint64(0)
SIZE, CRITICAL, SHOVE, CREDIT, RADIO, MOD = (np.uint64(n << 32) for n in range(9, 15))

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_A, _B = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_27, _30, _31 = np.uint64(27), np.uint64(30), np.uint64(31)


def draw(seed: Any, counter: Any) -> Any:
    """64 random bits: the SplitMix64 output at position `counter` of the stream `seed`."""
    z = seed + counter * _GOLDEN
    z = (z ^ (z >> _30)) * _A
    z = (z ^ (z >> _27)) * _B
    return z ^ (z >> _31)


def draws(seed: Any, purpose: Any, index: Any = 0) -> Any:
    """`draw` for arrays that broadcast together."""
    return draw(np.asarray(seed, np.uint64), np.array(index, np.uint64, ndmin=1) + np.uint64(purpose))
