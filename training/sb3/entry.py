"""The way into Stable-Baselines3, which is imported only when it is asked for."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.adapters.protocols import takes_protocol
from fogline.envs.adapters.seating import DEFAULT_SCENARIO
from fogline.envs.arena import Arena
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import require_extra

if TYPE_CHECKING:
    from fogline.training.sb3.vec_env import ArenaVecEnv


@takes_protocol
def sb3_vec_env(
    scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
    num_worlds: int = 256,
    opponent: Any = "utility",
    *,
    protocol: str | None = None,
    team: int | str | None = None,
    seed: int | None = None,
    on_result: Callable[[np.ndarray, np.ndarray], object] | None = None,
    render_mode: str | None = None,
    max_cycles: int | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    observation: Any = "slots",
    reward: Any = None,
    mask_in_observation: bool = False,
    backend: str | None = None,
    threads: int | None = None,
) -> "ArenaVecEnv":
    """A native `VecEnv`, with masks and episode statistics, and one slot for each character that the learner plays.

    Args:
        opponent: the policy of all other teams. With None the learner plays every team.
        protocol: such as "script-v1": play exactly its task in this scenario. Options that it fixes are refused.
        team: the learner's team, by name or Team ID. By default each team has an equal share of the worlds,
            but where `vision` or `radio` is a pair, the learner is the first team, which gets the first value.
        seed: of the first reset. A model's own `seed=` replaces it.
        on_result: called with the worlds that have just ended, and the score of the learner's team in each.
        maps, kits, vision, mods, observation, reward: as for an `Arena`.
        radio: likewise. All slots have the choices of the learner's largest radio, and those that one lacks are masked.
        mask_in_observation: observe a Dict of "observation" and "action_mask". SB3 takes no nested Dict, so an
            observation that is a Dict gets "action_mask" beside its own keys.
    """
    require_extra("train", "stable_baselines3")
    from fogline.training.sb3.vec_env import ArenaVecEnv

    arena = Arena(
        scenario,
        num_worlds,
        backend=backend,
        threads=threads,
        max_cycles=max_cycles,
        maps=maps,
        kits=kits,
        vision=vision,
        radio=radio,
        mods=mods,
        observation=observation,
        reward=reward,
        autoreset=not mask_in_observation,  # A restart would overwrite the masks of a final observation.
    )
    if team is None and opponent is not None and any(isinstance(each, tuple | list) for each in (vision, radio)):
        team = 0
    return ArenaVecEnv(arena, opponent, team, seed, on_result, render_mode, mask_in_observation)
