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
    """A `smac_env` for PyMARL and PyMARL2, whose workers all get the run's `seed` and must play different games."""
    return smac_env(seed=_worker_seed(seed), **options)


def epymarl_env(*, common_reward: bool = True, reward_scalarisation: str = "mean", **options: Any) -> "EpymarlEnv":
    """The same for EPyMARL. Each agent gets its own reward, or with `common_reward` all get their "sum" or "mean"."""
    if reward_scalarisation not in _SCALARISATIONS:
        raise unknown("reward_scalarisation", reward_scalarisation, _SCALARISATIONS)
    return EpymarlEnv(pymarl_env(**options), reward_scalarisation if common_reward else None)


class EpymarlEnv:
    """A `SmacEnv` whose `reset` and `step` return what Gymnasium's do."""

    def __init__(self, env: SmacEnv, scalarisation: str | None) -> None:
        self.env, self._scalarisation = env, scalarisation

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[list[np.ndarray], dict[str, Any]]:
        self.env.seed(seed)
        observations, _ = self.env.reset()
        return observations, {}

    def step(self, actions: Any) -> tuple[list[np.ndarray], Any, bool, bool, dict[str, Any]]:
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
