"""The natively batched Gymnasium VectorEnv."""

import os
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fogline.envs.adapters.arguments import checked_batch
from fogline.envs.adapters.display import METADATA, Display
from fogline.envs.adapters.infos import batched_info
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.observations import Observations
from fogline.envs.adapters.protocols import refuse_protocol
from fogline.envs.adapters.seating import V0_POLICY, seat_around
from fogline.envs.adapters.stepper import Stepper, transition
from fogline.envs.arena import Arena, Step
from fogline.envs.arena.checks import checked_seeds
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support import rng
from fogline.envs.support.errors import InputError, unknown, whole_number

Info = dict[str, Any]


class BatchedEnv(VectorEnv):
    """The Gymnasium `VectorEnv` that `gymnasium.make_vec("fogline/Duel-v0", num_envs)` returns.

    All its worlds are in one arena. It gives just what a `SyncVectorEnv` of
    [`SingleEnv`][fogline.envs.adapters.single.SingleEnv] would, seeds included, and has that class's attributes.

    | `autoreset_mode` | when a game ends |
    |---|---|
    | `"NextStep"` | The next step ignores that world's action, and starts a new game. |
    | `"SameStep"` | The world restarts at once. `infos["final_obs"]` and `infos["final_info"]` hold the ending. |
    | `"Disabled"` | You must call `reset(options={"reset_mask": mask})` for the worlds that ended. |

    Args:
        num_envs: The number of worlds. You play one unit in each.
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        autoreset_mode: One of the names above, or its `AutoresetMode`.
        opponent: The policy of all other teams. The default is `"utility-v0"`.
        allies: The policy of the rest of your team. The default is `"utility-v0"`.
        agent: The name of the session that you play. The default is the first.
        policies: Other policies for single teams or sessions, as for [`parallel_env`][fogline.envs.parallel_env].
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
        render_team: A Team ID or name. `render` then draws only what that team knows.
        max_cycles: Truncate a game after this many steps.
        max_episode_steps: Gymnasium's name for the same limit. If both are given, the lower counts.
        mask_in_observation: Observe a `Dict` of `"observation"` and an int8 `"action_mask"`.
        **options: Those of an [`Arena`][fogline.envs.Arena]: `maps`, `kits`, `vision`, `radio`, `mods`, `observation`,
            `reward`, `backend` and `threads`.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        opponent: Any = V0_POLICY,
        allies: Any = V0_POLICY,
        agent: str | None = None,
        policies: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_team: int | str | None = None,
        max_cycles: int | None = None,
        max_episode_steps: int | None = None,
        mask_in_observation: bool = False,
        **options: Any,
    ) -> None:
        refuse_protocol(options)
        self.autoreset_mode = _chosen_mode(autoreset_mode)
        self.num_envs = whole_number("num_envs", num_envs, 1)
        limits = {"max_cycles": max_cycles, "max_episode_steps": max_episode_steps}
        limit = min((whole_number(name, steps, 1) for name, steps in limits.items() if steps is not None), default=None)
        self.arena = arena = Arena(scenario, num_envs, autoreset=False, max_cycles=limit, **options)
        seating, self._unit, self._team = seat_around(arena, agent, opponent, allies, policies)
        self._stepper = Stepper(arena, seating)
        self._choices = arena.rules.num_choices(self._team)
        self._observations = Observations(arena, mask_in_observation, choices=self._choices)
        drawn = 1 if render_mode in (None, "human") else num_envs  # there is one window
        self._displays = [Display(arena, render_mode, render_team, world) for world in range(drawn)]
        self.agent, self.layout, self.render_mode = arena.agents[self._unit], arena.layout, render_mode
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._observations.space, Discrete(self._choices)
        self.observation_space = batch_space(self._observations.space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @transition
    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start new games, and return the batched observations and [infos][fogline.envs.adapters.infos].

        Args:
            seed: One integer gives environment `i` the seed `seed + i`. A list has a seed for each environment, where
                None lets that one go on to its next game.
            options: With a bool array (num_envs,) under `"reset_mask"`, only those environments are reset.
        """
        chosen = (options or {}).get("reset_mask")
        game_seeds = None if seed is None else self._game_seeds(seed)
        step = self._stepper.reset(game_seeds, chosen)
        if game_seeds is not None:
            super().reset(seed=game_seeds[0])
        return self._perceive(step, chosen)

    @transition
    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Play one tick in every environment.

        Args:
            actions: Integers (num_envs,).

        Returns:
            The observations, rewards, terminations, truncations and infos, each with a row per environment.
        """
        before = self._stepper.ready()
        chosen = checked_batch(actions, self.num_envs, self._choices)
        waiting = before.terminated | before.truncated  # ended on the last step, and standing still
        if self.autoreset_mode is AutoresetMode.DISABLED and waiting.any():
            raise InputError(
                f"cannot step, as environment {waiting.argmax()} has ended and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated}) first"
            )
        self._stepper.actions[:, self._unit] = chosen
        step = self._stepper.step(worlds=~waiting)
        if waiting.any():
            step = self.arena.reset(worlds=waiting)
        results = step.rewards[:, self._unit].astype(np.float64), step.terminated.copy(), step.truncated.copy()
        ended, final = step.terminated | step.truncated, {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final(step, ended)
            step = self.arena.reset(worlds=ended)
        observations, info = self._perceive(step)
        return observations, *results, info | final

    def action_masks(self) -> np.ndarray:
        """Return a bool array (num_envs, actions) that is true for each legal action."""
        with self._stepper.lock:
            step = self._stepper.latest("read the masks")
            return agent_masks(step, lambda array: array[:, self._unit].copy(), self._choices)

    def render(self) -> Any:
        """Return a frame for each environment. In the mode `"human"`, a window shows the first and None is returned."""
        frames = tuple(display.render() for display in self._displays)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        for display in getattr(self, "_displays", ()):  # Gymnasium also closes one whose arguments were refused
            display.close()

    def _game_seeds(self, seed: Any) -> list[int]:
        if not isinstance(seed, Sequence | np.ndarray):
            first = whole_number("seed", seed, 0)
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} environments, not {len(seed)}")
        if self.arena._started:
            unseeded = rng.draws(self.arena.world.match.seed, rng.NEXT_GAME)
        else:
            unseeded = checked_seeds(secrets.randbits(64), self.num_envs)
        return [int(unseeded[i] if each is None else checked_seeds(each, 1)[0]) for i, each in enumerate(seed)]

    def _perceive(self, step: Step, present: Any = None) -> tuple[Any, Info]:
        self._displays[0].refresh()
        present = np.ones(self.num_envs, bool) if present is None else np.asarray(present)
        observations = self._observations.batch(step, lambda array: array[:, self._unit].copy())
        return observations, batched_info(step, self._unit, self._team, present)

    def _final(self, step: Step, ended: np.ndarray) -> Info:
        observations = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended).tolist():
            observations[world] = self._observations.one(step, world, self._unit)
        info = batched_info(step, self._unit, self._team, ended)
        return {"final_obs": observations, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}


def _chosen_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for each in AutoresetMode:
        if mode in (each, each.value, each.name, each.name.lower()):
            return each
    raise unknown("autoreset_mode", mode, (each.value for each in AutoresetMode))
