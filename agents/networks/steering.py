"""A direction is scored by how well it agrees with a pull: the sum of vectors to things, each by how it attracts."""

import torch

from fogline.envs.support.geometry import DX, DY

GAITS = 3  # run, sneak, face
_GAIN = 3.0  # Neighbouring directions differ by only 0.3 in cosine.
# (axis, direction)
COMPASS = _GAIN * torch.nn.functional.normalize(torch.tensor([DX[:8].tolist(), DY[:8].tolist()]).float(), dim=0).numpy()
