"""An environment with SMAC's interface, for PyMARL and its descendants."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.actions import IDLE
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.parallel import ParallelGame, parallel_env
from fogline.envs.adapters.protocols import takes_protocol
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, whole_number


@takes_protocol
def smac_env(
    map_name: str | os.PathLike[str] | Scenario = "skirmish-v0",
    *,
    opponent: Any = "rush",
    seed: int | None = None,
    vision: Any = "private",
    reward: Any = "dense",
    **options: Any,
) -> "SmacEnv":
    """Make an environment with the interface of SMAC's `StarCraft2Env`, in which you play one whole team.

    Args:
        map_name: The scenario: a built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario].
        opponent: The policy of all teams but the first, of any kind that [`make_policy`][fogline.envs.make_policy]
            takes.
        seed: Fixes the first game and those after it.
        vision: `"private"`, `"fog"` or `"full"`.
        reward: The reward, as for an [`Arena`][fogline.envs.Arena]. None is the scenario's own.
        **options: Any other option of [`parallel_env`][fogline.envs.parallel_env], such as `protocol`. With `policies`,
            your agents may be on another team, as long as all are on one.

    Returns:
        The environment, which needs a `reset`.
    """
    return SmacEnv(parallel_env(map_name, opponent=opponent, vision=vision, reward=reward, **options), seed)


class SmacEnv:
    """The environment that [`smac_env`][fogline.envs.smac_env] returns.

    An `agent_id` is an agent's place among yours, from 0.

    Attributes:
        n_agents (int): The number of agents.
        n_actions (int): The size of each agent's action space.
        episode_limit (int): The most steps in a game: the scenario's clock, or `max_cycles` if that is lower.
        arena (Arena): The arena inside.
    """

    def __init__(self, game: ParallelGame, seed: int | None) -> None:
        self.arena, self._game, self._agents = game.arena, game, game.possible_agents
        self._units = [game.arena.agents.index(agent) for agent in self._agents]
        self._team, *others = set(game.arena.rules.team_of[self._units].tolist())
        if others:
            raise InputError(
                f"SMAC's interface has one team of agents, so all other teams need an opponent, but the agents are "
                f"{', '.join(self._agents)}"
            )
        self.n_agents, self.n_actions = len(self._agents), game.arena.rules.num_choices(self._team)
        self.episode_limit = min(game.arena.scenario.clock, game.max_cycles or game.arena.scenario.clock)
        self._space = game.observation_space(self._agents[0])
        self._counts = dict.fromkeys(("battles_won", "battles_game", "battles_draw", "timeouts", "restarts"), 0)
        self._observations: dict[str, Any] | None = None
        self._seed = self._next_seed = None if seed is None else whole_number("seed", seed, 0)

    def reset(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Start a new game, and return `get_obs()` and `get_state()`."""
        self._observations, _ = self._game.reset(seed=self._next_seed)
        self._next_seed = None
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> tuple[float, bool, dict[str, Any]]:
        """Play one tick.

        Args:
            actions: One integer for each agent.

        Returns:
            The mean of the agents' rewards, whether the game is over, and an info. The info has `battle_won`,
            `dead_allies` and `dead_enemies`. Units that are left out of a game don't count as dead. It has
            `episode_limit` only if `max_cycles` cut the game short, so that the learner bootstraps its value. The
            scenario's own clock ends a game with a result, and does not set that key.
        """
        rewards, over, info = self._play(actions)
        return float(np.mean(rewards)), over, info

    def get_obs(self) -> list[np.ndarray]:
        """Return the flattened observation of each agent."""
        return [self.get_obs_agent(agent) for agent in range(self.n_agents)]

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        """Return the observation of the agent `agent_id`, flattened to a float32 vector."""
        if self._observations is None:
            raise InputError("there is nothing to observe before the first reset(): call reset() first")
        observation = self._observations[self._agents[self._checked(agent_id)]]
        return np.array(spaces.flatten(self._space, observation), np.float32)

    def get_obs_size(self) -> int:
        """Return the length of a flattened observation."""
        return spaces.flatdim(self._space)

    def get_state(self) -> np.ndarray:
        """Return the flat truth of [`Arena.state`][fogline.envs.Arena.state], in your team's frame."""
        return self._game.state(self._team)

    def get_state_size(self) -> int:
        """Return the length of the state."""
        return int(self.arena.state_space.shape[0])

    def get_avail_actions(self) -> list[list[int]]:
        """Return the action mask of each agent."""
        return [self.get_avail_agent_actions(agent) for agent in range(self.n_agents)]

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        """Return the action mask of the agent `agent_id`, with 1 for each legal action. Action 0 is always legal."""
        step, unit = self._game._stepper.latest("read the masks"), self._units[self._checked(agent_id)]
        mask = agent_masks(step, lambda array: array[0, unit], self.n_actions).astype(int).tolist()
        mask[IDLE] = 1
        return mask

    def get_total_actions(self) -> int:
        """Return `n_actions`."""
        return self.n_actions

    def get_env_info(self) -> dict[str, int]:
        """Return `state_shape`, `obs_shape`, `n_actions`, `n_agents` and `episode_limit`."""
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size(), "n_actions": self.n_actions}
        return sizes | {"n_agents": self.n_agents, "episode_limit": self.episode_limit}

    def get_stats(self) -> dict[str, float]:
        """Return `battles_won`, `battles_game`, `battles_draw`, `timeouts`, `restarts` and `win_rate` so far."""
        return {**self._counts, "win_rate": self._counts["battles_won"] / max(1, self._counts["battles_game"])}

    def seed(self, seed: int | None = None) -> int | None:
        """Return the latest seed. If a `seed` is given, it first becomes that of the next game and those after it."""
        if seed is not None:
            self._seed = self._next_seed = whole_number("seed", seed, 0)
        return self._seed

    def render(self) -> Any:
        """Draw the game in the `render_mode` that was given."""
        return self._game.render()

    def save_replay(self) -> None:
        """Raise `InputError`. To keep replays, attach a [`Recorder`][fogline.envs.Recorder] to `arena`."""
        raise InputError("this environment keeps no replays: attach an envs.Recorder to its .arena")

    def close(self) -> None:
        """Close the window, if one is open."""
        self._game.close()

    def _play(self, actions: Any) -> tuple[list[float], bool, dict[str, Any]]:
        """Each agent's reward, whether the game is over, and the info."""
        chosen = np.ravel(actions.tolist() if hasattr(actions, "tolist") else actions)
        if len(chosen) != self.n_agents:
            raise InputError(f"give an action for each of the {self.n_agents} agents, not {len(chosen)}")
        by_agent, first = dict(zip(self._agents, chosen, strict=True)), self._agents[0]
        self._observations, rewards, terminated, truncated, infos = self._game.step(by_agent)
        state = self.arena.teams[self._team].world_state.apart()[0]  # Every session knows the deaths and the clock.
        dead = (state.roster.alive[0] == 0) & self.arena.world.taking_part(self.arena.rules)[0]
        own = self.arena.rules.team_of == self._team
        won, cut = bool(infos[first]["winner"] == self._team), truncated[first] and not terminated[first]
        info = {"battle_won": won, "dead_allies": int(dead[own].sum()), "dead_enemies": int(dead[~own].sum())}
        if over := terminated[first] or cut:
            drawn, late = bool(infos[first]["winner"] < 0), bool(state.tick[0] >= self.episode_limit)
            for name, count in (("battles_game", 1), ("battles_won", won), ("battles_draw", drawn), ("timeouts", late)):
                self._counts[name] += count
        return list(rewards.values()), over, info | ({"episode_limit": True} if cut else {})

    def _checked(self, agent_id: int) -> int:
        return whole_number("agent_id", agent_id, 0, self.n_agents - 1)
