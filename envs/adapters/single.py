"""The Gymnasium environment: one character, among policies."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from fogline.envs.adapters.arguments import checked_action, game_over
from fogline.envs.adapters.display import METADATA, Display
from fogline.envs.adapters.infos import session_infos
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.observations import Observations
from fogline.envs.adapters.protocols import refuse_protocol
from fogline.envs.adapters.seating import V0_POLICY, seat_around
from fogline.envs.adapters.stepper import Stepper, transition
from fogline.envs.arena import Arena, Step
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support.errors import whole_number


class SingleEnv(gymnasium.Env[Any, Any]):
    """The Gymnasium environment that `gymnasium.make("fogline/Duel-v0")` returns. You play one unit.

    Policies play all other units. If your unit dies, its episode goes on until the game ends. Each built-in scenario
    has an id, and `fogline/Scenario-v0` takes any as `scenario=`.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        opponent: The policy of all other teams, of any kind that [`make_policy`][fogline.envs.make_policy] takes. The
            default is `"utility-v0"`.
        allies: The policy of the rest of your team. The default is `"utility-v0"`.
        agent: The name of the session that you play, such as `"blue_1"`. The default is the first.
        policies: Other policies for single teams or sessions, as for [`parallel_env`][fogline.envs.parallel_env].
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
        render_team: A Team ID or name. `render` then draws only what that team knows.
        mask_in_observation: Observe a `Dict` of `"observation"` and an int8 `"action_mask"`.
        **options: Those of an [`Arena`][fogline.envs.Arena]: `max_cycles`, `maps`, `kits`, `vision`, `radio`, `mods`,
            `observation`, `reward` and `backend`.

    Attributes:
        agent (str): The name of the session that you play.
        arena (Arena): The arena inside.
        layout (Mapping): Where each named field of the observation lies, as in `arena.layout`.
    """

    metadata = METADATA

    def __init__(
        self,
        scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
        *,
        opponent: Any = V0_POLICY,
        allies: Any = V0_POLICY,
        agent: str | None = None,
        policies: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_team: int | str | None = None,
        mask_in_observation: bool = False,
        **options: Any,
    ) -> None:
        refuse_protocol(options)
        options.setdefault("threads", 1)
        self.arena = arena = Arena(scenario, 1, autoreset=False, **options)
        seating, self._unit, self._team = seat_around(arena, agent, opponent, allies, policies)
        self._stepper = Stepper(arena, seating)
        self._choices = arena.rules.num_choices(self._team)
        self._observations = Observations(arena, mask_in_observation, choices=self._choices)
        self._display = Display(arena, render_mode, render_team)
        self.agent, self.layout, self.render_mode = arena.agents[self._unit], arena.layout, render_mode
        self.metadata = dict(METADATA)  # Gymnasium's vectorisers write into it
        self.observation_space, self.action_space = self._observations.space, Discrete(self._choices)

    @transition
    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start a new game, and return the observation and the [info][fogline.envs.adapters.infos].

        Args:
            seed: Fixes this game and those after it, including the choices of built-in policies.
            options: Ignored.
        """
        seed = None if seed is None else whole_number("seed", seed, 0, 2**64 - 1)
        super().reset(seed=seed)
        return self._perceive(self._stepper.reset(seed))

    @transition
    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one tick with your `action`. Returns the observation, reward, terminated, truncated and info."""
        before = self._stepper.ready()
        if before.terminated[0] or before.truncated[0]:
            raise game_over()
        self._stepper.actions[0, self._unit] = checked_action(action, self.agent, self._choices)
        step = self._stepper.step()
        observation, info = self._perceive(step)
        return observation, step.rewards.item(0, self._unit), step.terminated.item(0), step.truncated.item(0), info

    def action_masks(self) -> np.ndarray:
        """Return a bool array (actions,) that is true for each legal action. `MaskablePPO` calls this."""
        with self._stepper.lock:
            step = self._stepper.latest("read the masks")
            return agent_masks(step, lambda array: array[0, self._unit].copy(), self._choices)

    def render(self) -> Any:
        """Draw the game in the `render_mode`. Returns a uint8 array (height, width, 3), text, or None for a window."""
        return self._display.render()

    def close(self) -> None:
        """Close the window, if one is open."""
        self._display.close()

    def _perceive(self, step: Step) -> tuple[Any, dict[str, Any]]:
        self._display.refresh()
        return self._observations.one(step, 0, self._unit), session_infos(step, [(self._unit, self._team)])[0]
