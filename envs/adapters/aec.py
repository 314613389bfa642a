"""The PettingZoo AEC environment."""

import copy
import os
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from fogline.envs.adapters.arguments import checked_action, game_over
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.parallel import ParallelGame, PettingZooGame, parallel_env
from fogline.envs.adapters.stepper import transition
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support.errors import InputError


def env(
    scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
    render_mode: str | None = None,
    max_cycles: int | None = None,
    **options: Any,
) -> "TurnByTurnGame":
    """Make a PettingZoo AEC environment, in which the agents choose their actions in turn.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario]. The default is
            `"duel-v0"`.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
        max_cycles: Truncate a game after this many ticks.
        **options: Any other option of [`parallel_env`][fogline.envs.parallel_env].

    Returns:
        The environment, which needs a `reset`.
    """
    return TurnByTurnGame(parallel_env(scenario, render_mode, max_cycles, **options))


class TurnByTurnGame(PettingZooGame, AECEnv):
    """The PettingZoo `AECEnv` that [`env`][fogline.envs.env] returns.

    The tick is played once all agents have chosen, so none learns anything from going later. It has the attributes,
    spaces, `state`, `render` and `close` of [`ParallelGame`][fogline.envs.adapters.parallel.ParallelGame].

    `TerminateIllegalWrapper` works on it. That wrapper writes to `unwrapped`, from which PettingZoo's own
    `parallel_to_aec` hides the turns.
    """

    def __init__(self, game: ParallelGame) -> None:
        self.env, self._stepper, self._display = game, game._stepper, game._display
        self.arena, self.layout, self.render_mode = game.arena, game.layout, game.render_mode
        self.metadata, self.possible_agents, self.state_space = game.metadata, game.possible_agents, game.state_space
        self.observation_spaces, self.action_spaces = game.observation_spaces, game.action_spaces
        self.agents: list[str] = []
        self._chosen: dict[str, int] = {}

    @property
    def np_random(self) -> np.random.Generator:
        """A generator for wrappers, which `reset` seeds. The game draws nothing from it."""
        return self.env.np_random

    @transition
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game. `seed` fixes it and those after it, and `options` is ignored."""
        self._observations, self.infos = self.env._begin(seed)
        self.agents, self.agent_selection = list(self.possible_agents), self.possible_agents[0]
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)

    @transition
    def step(self, action: Any) -> None:
        """Take the action of `agent_selection`, and play the tick if that agent is the last.

        Args:
            action: An integer, or None once the game has ended. A bad one is refused on its own turn.
        """
        self._stepper.ready()
        if not self.agents:
            raise game_over()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise InputError(f"the game has ended, so the only action of {agent} is None, not {action!r}")
            self._stepper.unfinished = True
            self._was_dead_step(None)
            return
        self._chosen[agent] = checked_action(action, agent, int(self.action_spaces[agent].n))
        if agent != self.agents[-1]:
            self._clear_rewards()
            self.agent_selection = self.agents[self.agents.index(agent) + 1]
            return
        self._observations, self.rewards, self.terminations, self.truncations, self.infos = self.env._play(self._chosen)
        self._cumulative_rewards = dict(self.rewards)
        if self.env.agents:
            self.agent_selection = self.agents[0]
        else:
            self.agents = sorted(self.agents)  # The order in which `parallel_to_aec` lets them leave.
            self._deads_step_first()

    def observe(self, agent: str) -> Any:
        """Return a copy of the latest observation of the `agent` with this name."""
        with self._stepper.lock:
            self._stepper.latest("observe")
            observation = self._observations[self._known(agent)]
            return copy.deepcopy(observation) if isinstance(observation, dict) else observation.copy()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the observation, reward, termination, truncation and info of the agent whose turn it is.

        Args:
            observe: If false, the observation is None.
        """
        with self._stepper.lock:
            step, agent = self._stepper.latest("observe"), self.agent_selection
            if not self.env._masked:
                unit, choices = self.arena.agents.index(agent), int(self.action_spaces[agent].n)
                mask = agent_masks(step, lambda array: array[0, unit], choices)
                # A fresh mask each time, yet the very info that is in `infos`, as PettingZoo's checks demand.
                self.infos[agent] = self.infos[agent] | {"action_mask": mask.astype(np.int8)}
            return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Iterate over the agents as their turns come, until the game has ended or `max_iter` turns have passed."""
        self._stepper.latest("take turns")
        return super().agent_iter(max_iter)
