"""What goes into the registry of environments of PyMARL, PyMARL2 and EPyMARL."""

import itertools
import multiprocessing
from typing import Any

import numpy as np

from fogline.envs.adapters.smac import SmacEnv, smac_env
from fogline.envs.support.errors import unknown, whole_number

_SCALARISATIONS: dict[str, Any] = {"sum": np.sum, "mean": np.mean}
_made = itertools.count()


def pymarl_env(*, seed: int | None = None, **options: Any) -> SmacEnv:
    """Make a [`smac_env`][fogline.envs.smac_env] for the registry of environments of PyMARL or PyMARL2.

    Args:
        seed: The run's seed. These frameworks give the same one to all workers, so each environment derives a seed of
            its own from it, and plays other games.
        **options: The other arguments of `smac_env`.

    Returns:
        The environment.
    """
    return smac_env(seed=_worker_seed(seed), **options)


def epymarl_env(*, common_reward: bool = True, reward_scalarisation: str = "mean", **options: Any) -> "EpymarlEnv":
    """Make an environment for EPyMARL's registry, as [`pymarl_env`][fogline.envs.pymarl_env] does for PyMARL's.

    Args:
        common_reward: If true, `step` returns one reward for the team. If false, it returns each agent's own.
        reward_scalarisation: `"mean"` or `"sum"`: how the agents' rewards become the common one.
        **options: The arguments of `pymarl_env`.

    Returns:
        The environment.
    """
    if reward_scalarisation not in _SCALARISATIONS:
        raise unknown("reward_scalarisation", reward_scalarisation, _SCALARISATIONS)
    return EpymarlEnv(pymarl_env(**options), reward_scalarisation if common_reward else None)


class EpymarlEnv:
    """The environment that [`epymarl_env`][fogline.envs.epymarl_env] returns.

    It has all the methods of [`SmacEnv`][fogline.envs.adapters.smac.SmacEnv], but `reset` and `step` return what
    Gymnasium's do.
    """

    def __init__(self, env: SmacEnv, scalarisation: str | None) -> None:
        self.env, self._scalarisation = env, scalarisation

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[list[np.ndarray], dict[str, Any]]:
        """Start a new game, and return the observations and an empty info. `seed` fixes it; `options` is ignored."""
        self.env.seed(seed)
        observations, _ = self.env.reset()
        return observations, {}

    def step(self, actions: Any) -> tuple[list[np.ndarray], Any, bool, bool, dict[str, Any]]:
        """Play one tick with these `actions`. Returns the observations, reward, terminated, truncated and info."""
        rewards, over, info = self.env._play(actions)
        paid = rewards if self._scalarisation is None else float(_SCALARISATIONS[self._scalarisation](rewards))
        truncated = "episode_limit" in info
        return self.env.get_obs(), paid, over and not truncated, truncated, info

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.env, name)


def _worker_seed(seed: int | None) -> int | None:
    """A seed for each process and environment, fixed by the run's and by the order in which they are made.

    Adding the worker's number, as EPyMARL does, would give runs with neighbouring seeds mostly the same games.
    """
    if seed is None:
        return None
    worker = multiprocessing.current_process().name.encode()  # such as "Process-3"
    entropy = np.random.SeedSequence([whole_number("seed", seed, 0), next(_made), *worker])
    return int(entropy.generate_state(1, np.uint64)[0])
