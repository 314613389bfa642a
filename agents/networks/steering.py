"""A direction is scored by how well it agrees with a pull: the sum of vectors to things, each by how it attracts."""

import numpy as np

from fogline.envs.support.geometry import DX, DY

GAITS = 3  # run, sneak, face
_GAIN = 3.0  # Neighbouring directions differ by only 0.3 in cosine.
_STEPS = np.array([DX[:8], DY[:8]], np.float32)
COMPASS = _GAIN * (_STEPS / np.linalg.norm(_STEPS, axis=0))  # (axis, direction)
