"""The PettingZoo parallel environment."""

import copy
import os
from collections.abc import Mapping
from operator import index, lt
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from fogline.envs.adapters.arguments import checked_action, game_over
from fogline.envs.adapters.display import METADATA, Display
from fogline.envs.adapters.infos import session_infos
from fogline.envs.adapters.observations import Observations
from fogline.envs.adapters.protocols import takes_protocol
from fogline.envs.adapters.seating import seat_opponents
from fogline.envs.adapters.stepper import Stepper, transition
from fogline.envs.arena import Arena, Step
from fogline.envs.policies.seating import Seating
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support.errors import InputError, unknown

PerAgent = dict[str, Any]


@takes_protocol
def parallel_env(
    scenario: str | os.PathLike[str] | Scenario = DEFAULT_SCENARIO,
    render_mode: str | None = None,
    max_cycles: int | None = None,
    *,
    protocol: str | None = None,
    opponent: Any = None,
    policies: Mapping[str, Any] | None = None,
    render_team: int | str | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    observation: Any = "slots",
    reward: Any = None,
    mask_in_observation: bool = False,
    backend: str | None = None,
) -> "ParallelGame":
    """Make a PettingZoo parallel environment. Its agents are the sessions that no policy plays.

    Args:
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario]. The default is
            `"duel-v0"`.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`, as [`Renderer`][fogline.envs.Renderer] describes.
        max_cycles: Truncate a game after this many steps.
        protocol: A benchmark protocol with fixed tasks, such as `"script-v1"`. The environment is then exactly that
            protocol's task in this scenario, and options that would change it are refused.
        opponent: A policy for all teams but the first, of any kind that [`make_policy`][fogline.envs.make_policy]
            takes. With None, you play all teams.
        policies: Policies by team or session, as in `{"blue": "rush", "red_1": "utility"}`. A session's entry overrides
            its team's, which overrides `opponent`. An entry of None leaves those sessions to you.
        render_team: A Team ID or name. `render` then draws only what that team knows.
        maps: The pool of maps. This and the next four options change the scenario, as
            [`load_scenario`][fogline.envs.load_scenario] describes.
        kits: The pool of kits.
        vision: `"fog"`, `"private"` or `"full"`.
        radio: The radio. An agent whose team has one chooses `action + rules.num_actions * symbol`.
        mods: Further rules, as a list of mods.
        observation: The observation, as for an [`Arena`][fogline.envs.Arena].
        reward: What replaces the scenario's reward, as for an `Arena`.
        mask_in_observation: Observe a `Dict` of `"observation"` and an int8 `"action_mask"`. The infos then have no
            mask.
        backend: `"numba"` or `"numpy"`, as for an `Arena`.

    Returns:
        The environment, which needs a `reset`.
    """
    arena = Arena(
        scenario,
        backend=backend,
        threads=1,
        autoreset=False,
        max_cycles=max_cycles,
        maps=maps,
        kits=kits,
        vision=vision,
        radio=radio,
        mods=mods,
        observation=observation,
        reward=reward,
    )
    return ParallelGame(arena, seat_opponents(arena, opponent, policies), render_mode, render_team, mask_in_observation)


class PettingZooGame:
    """What the parallel and the AEC environment do alike."""

    arena: Arena
    possible_agents: list[str]
    observation_spaces: dict[str, spaces.Space[Any]]
    action_spaces: dict[str, spaces.Discrete]
    _display: Display

    @property
    def max_cycles(self) -> int | None:
        """The number of steps after which a game is truncated, or None. It can be set."""
        return self.arena.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int | None) -> None:
        self.arena.max_cycles = steps

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the observation space of the `agent` with this name."""
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Discrete:
        """Return the action space of the `agent` with this name."""
        return self.action_spaces[self._known(agent)]

    def state(self, team: int | str | None = None) -> np.ndarray:
        """Return the truth as a flat vector for a critic, as [`Arena.state`][fogline.envs.Arena.state] describes.

        Args:
            team: A Team ID or name. The state is then in that team's frame, with its own units first.
        """
        return self.arena.state(team)[0]

    def render(self) -> Any:
        """Draw the game in the `render_mode`. Returns a uint8 array (height, width, 3), text, or None for a window."""
        return self._display.render()

    def close(self) -> None:
        """Close the window, if one is open."""
        self._display.close()

    def _known(self, agent: str) -> str:
        if agent not in self.action_spaces:
            raise unknown("agent", agent, self.possible_agents)
        return agent


class ParallelGame(PettingZooGame, ParallelEnv):
    """The PettingZoo `ParallelEnv` that [`parallel_env`][fogline.envs.parallel_env] returns. It plays one world.

    Attributes:
        possible_agents (list[str]): The names of the sessions that you play, such as `"red_0"`.
        agents (list[str]): All of those while a game runs, the dead included, and none once it has ended.
        arena (Arena): The arena inside.
        layout (Mapping): Where each named field of the observation lies, as in `arena.layout`.
        state_space (spaces.Box): The space of `state()`.
    """

    def __init__(
        self,
        arena: Arena,
        seating: Seating,
        render_mode: str | None,
        render_team: int | str | None,
        mask_in_observation: bool = False,
    ) -> None:
        self.arena, self.layout, self.render_mode = arena, arena.layout, render_mode
        self.metadata = copy.deepcopy(METADATA) | {"name": arena.scenario.name, "is_parallelizable": True}
        self._stepper = Stepper(arena, seating)
        self._display = Display(arena, render_mode, render_team)
        seated = [unit for seat in seating.seats for unit in seat.state.units]
        self._units = np.setdiff1d(range(arena.num_units), seated)
        self._sessions = [(unit, int(arena.rules.team_of[unit])) for unit in self._units.tolist()]
        self._choices = [arena.rules.num_choices(team) for _, team in self._sessions]
        self._masked = bool(mask_in_observation)
        by_choices = {count: Observations(arena, self._masked, choices=count) for count in set(self._choices)}
        self._observations = [by_choices[count] for count in self._choices]
        self.np_random = np.random.default_rng()  # For wrappers. The game draws nothing from it.
        self.possible_agents = [arena.agents[unit] for unit in self._units]
        self.agents: list[str] = []
        # A space each, so that seeding one agent's sampling leaves the others alone.
        by_agent = dict(zip(self.possible_agents, self._observations, strict=True))
        self.observation_spaces = {agent: copy.deepcopy(own.space) for agent, own in by_agent.items()}
        self.action_spaces = {agent: spaces.Discrete(own.choices) for agent, own in by_agent.items()}
        self.state_space = arena.state_space

    @transition
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[PerAgent, PerAgent]:
        """Start a new game.

        Args:
            seed: Fixes this game and those after it, including the choices of built-in policies.
            options: Ignored.

        Returns:
            The observations and the [infos][fogline.envs.adapters.infos], each as a dict by agent.
        """
        return self._begin(seed)

    @transition
    def step(self, actions: Mapping[str, Any]) -> tuple[PerAgent, PerAgent, PerAgent, PerAgent, PerAgent]:
        """Play one tick.

        Args:
            actions: An action for every agent, by name. The dead take 0, which is idle.

        Returns:
            The observations, rewards, terminations, truncations and infos, each as a dict by agent.
        """
        return self._play(actions)

    def _begin(self, seed: int | None) -> tuple[PerAgent, PerAgent]:
        step = self._stepper.reset(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        return self._perceive(step)

    def _play(self, actions: Mapping[str, Any]) -> tuple[PerAgent, PerAgent, PerAgent, PerAgent, PerAgent]:
        agents, stepper = self.possible_agents, self._stepper
        stepper.ready()
        if not self.agents:
            if isinstance(actions, Mapping) and not actions:  # PettingZoo's custom, on which black_death_v3 relies.
                return {}, {}, {}, {}, {}
            raise game_over()
        stepper.actions[0][self._units] = self._checked(actions)
        step = stepper.step()
        terminated, truncated = step.terminated.item(0), step.truncated.item(0)
        if terminated or truncated:
            self.agents = []
        observations, infos = self._perceive(step)
        rewards = dict(zip(agents, step.rewards[0].take(self._units).tolist(), strict=False))
        return observations, rewards, dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated), infos

    def _perceive(self, step: Step) -> tuple[PerAgent, PerAgent]:
        self._display.refresh()
        agents, infos = self.possible_agents, session_infos(step, self._sessions)
        if self._masked:  # TorchRL fails on a mask that is in both.
            for info in infos:
                del info["action_mask"]
        return (
            dict(zip(agents, Observations.each(step, self._units, self._observations), strict=False)),
            dict(zip(agents, infos, strict=False)),
        )

    def _checked(self, actions: Mapping[str, Any]) -> list[int]:
        """The agents' actions, in order. The quick test comes first, and the search for the cause only on failure."""
        agents, choices = self.possible_agents, self._choices
        try:
            chosen = [index(actions[agent]) for agent in agents]
            if len(actions) == len(chosen) and min(chosen) >= 0 and all(map(lt, chosen, choices)):
                return chosen
        except (LookupError, TypeError):
            pass
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict with the keys {', '.join(agents)}, not {type(actions).__name__}")
        for agent in actions:
            self._known(agent)
        if missing := [agent for agent in agents if agent not in actions]:
            raise InputError(f"no action for {', '.join(missing)}: every agent needs one, and the dead take 0 (idle)")
        return [checked_action(actions[agent], agent, count) for agent, count in zip(agents, choices, strict=True)]
