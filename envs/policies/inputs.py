"""What an outside model is shown: the observations, as the wrappers that it was trained under would give them."""

import os
from typing import Any

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number

_MAX_FRAMES = 1024


class Inputs:
    """Stacks frames as SB3's VecFrameStack does, and normalises as its VecNormalize does, in either order."""

    def __init__(self, frame_stack: int | None, normalize: Any) -> None:
        self.frames = 1 if frame_stack is None else whole_number("frame_stack", frame_stack, 1, _MAX_FRAMES)
        self.shape = (self.frames * NUM_OBSERVED,)  # for one session
        self.memory = Memory(frames=np.zeros(self.shape, np.float32))
        self.statistics = _statistics(normalize)
        if self.statistics and (shape := np.shape(self.statistics[0].mean)) not in (self.shape, (NUM_OBSERVED,)):
            raise InputError(
                f"normalize= has statistics of shape {shape}, but an observation has {NUM_OBSERVED} values, "
                f"and frame_stack is {self.frames}"
            )

    def __call__(self, state: TeamWorldState) -> Array:
        """A new array (worlds, sessions, *shape), which the model may keep or change."""
        observations = self._normalized(state.observations.copy())
        if self.frames == 1:
            return observations
        kept = self.memory.load(state)
        kept.frames = np.concatenate([kept.frames[..., NUM_OBSERVED:], observations], axis=-1)
        self.memory.store(state, kept)
        return self._normalized(kept.frames)

    def _normalized(self, observations: Array) -> Array:
        """The statistics are as wide as what the VecNormalize wrapped, which tells if it came before the stacking."""
        if self.statistics is None or len(self.statistics[0].mean) != observations.shape[-1]:
            return observations
        moments, epsilon, bound = self.statistics
        return ((observations - moments.mean) / np.sqrt(moments.var + epsilon)).clip(-bound, bound).astype(np.float32)


def _statistics(normalize: Any) -> tuple[Any, float, float] | None:
    """A VecNormalize's moments, epsilon and bound. It is not kept itself, since it holds the environment."""
    if normalize is None or normalize is False:
        return None
    if isinstance(normalize, str | os.PathLike):
        raise InputError(
            f"{normalize} would have to be unpickled, which could run any code. If you trust it, "
            "pass normalize=VecNormalize.load(path, venv)"
        )
    if not hasattr(normalize, "norm_obs"):
        raise InputError(f"normalize= takes a VecNormalize, or False for none, not {normalize!r}")
    if normalize.norm_obs and isinstance(normalize.obs_rms, dict):
        raise InputError("normalize= has the statistics of a Dict observation, but this one is a Box")
    return (normalize.obs_rms, normalize.epsilon, normalize.clip_obs) if normalize.norm_obs else None
