"""`add_readings`, which reads only the columns that it needs."""

import numpy as np

from fogline.envs.jit.compiler import at, kernel
from fogline.envs.jit.intrinsics import prefetch
from fogline.envs.support.columns import Array
from fogline.training.rollouts.tallies import COLUMNS

_COUNT = len(COLUMNS)
_LINES = np.unique(COLUMNS // 16) * 64  # The step streams observations past the cache, so each read would wait.
_AHEAD = 4  # worlds


@kernel
def add_readings(observations: Array, factors: Array, out: Array) -> None:
    for world in range(len(out)):
        for unit in range(observations.shape[1]):
            seen = observations[world, unit]
            for line in _LINES:
                prefetch(seen, _AHEAD * observations.strides[0] + line)
            for row in range(len(factors)):
                factor, sums = factors[row], out[world, row]
                for place in range(_COUNT):
                    sums[place] += factor * seen[at(COLUMNS[place])]
