"""The way into Stable-Baselines3, which is imported only when it is asked for."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.adapters.protocols import takes_protocol
from fogline.envs.arena import Arena
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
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
    """Make a Stable-Baselines3 `VecEnv` in which a model plays a whole team in each of many games.

    Each unit that the model plays is one environment of the `VecEnv`, called a *slot*. So 16 worlds of `skirmish` give
    a `num_envs` of 48. It has action masks for MaskablePPO and episode statistics, and needs no wrapper. It needs the
    `[train]` extra.

    Args:
        scenario: A scenario's name, the path of a TOML file, or a `Scenario`.
        num_worlds: How many games are played at once.
        opponent: The policy of all other teams. With None the model plays every team.
        protocol: A benchmark protocol, such as `"script-v1"`, whose task in this scenario is then played. Other values
            for the options that it fixes are refused.
        team: The model's team, by name or Team ID. By default it plays each team in an equal share of the worlds. But
            if `vision` or `radio` is a pair, it plays the first team, which gets the first value.
        seed: The seed of the first reset. A model's own `seed=` replaces it. An opponent's factory of your own gets
            only a hash of it.
        on_result: A function that is called when games end, with two arrays: the numbers of those worlds, and the score
            of the model's team in each.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
        max_cycles: Truncate a game after this many steps.
        maps: Replaces the scenario's maps: `"fixed"`, `"train"`, `"test"` or `"mixed"`.
        kits: Replaces the scenario's kits, with the same choices.
        vision: Replaces the scenario's vision: `"fog"`, `"private"` or `"full"`, or a value for each team.
        radio: Replaces the scenario's radio, as for an `Arena`. An action is then `action + num_actions * symbol`. All
            slots have the largest action space among them. A symbol that a slot's team lacks is masked, and counts as
            silence if it is chosen all the same.
        mods: Mods to add, or the code of those that the scenario names.
        observation: `"slots"`, `"entities"`, `"entities-v1"`, `"grid"` or your own. A `Dict` observation needs SB3's
            `"MultiInputPolicy"`.
        reward: `"dense"` or your own function, in place of the scenario's reward.
        mask_in_observation: Observe a `Dict` of `"observation"` and `"action_mask"`. SB3 takes no nested `Dict`, so a
            `Dict` observation gets `"action_mask"` beside its own keys. MaskablePPO does not need this.
        backend: `"numba"` or `"numpy"`.
        threads: How many threads step the games. By default there is one for each core.

    Returns:
        An [ArenaVecEnv][fogline.training.sb3.vec_env.ArenaVecEnv].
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
