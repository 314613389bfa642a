"""The Arena as PettingZoo and Gymnasium environments."""

from fogline.envs.faces.aec import env
from fogline.envs.faces.parallel import parallel_env

__all__ = ["env", "parallel_env"]
