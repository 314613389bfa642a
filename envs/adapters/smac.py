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
    """A team of the scenario `map_name`, by default the first. Other `options` are those of `parallel_env`."""
    return SmacEnv(parallel_env(map_name, opponent=opponent, vision=vision, reward=reward, **options), seed)


class SmacEnv:
    """As `StarCraft2Env`. Observations are flattened, and the team's reward is the mean of its agents'."""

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
        self._observations, _ = self._game.reset(seed=self._next_seed)
        self._next_seed = None
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> tuple[float, bool, dict[str, Any]]:
        """The info has "episode_limit" only if `max_cycles` cut the game short, so that its value is bootstrapped."""
        rewards, over, info = self._play(actions)
        return float(np.mean(rewards)), over, info

    def get_obs(self) -> list[np.ndarray]:
        return [self.get_obs_agent(agent) for agent in range(self.n_agents)]

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        if self._observations is None:
            raise InputError("there is nothing to observe before the first reset(): call reset() first")
        observation = self._observations[self._agents[self._checked(agent_id)]]
        return np.array(spaces.flatten(self._space, observation), np.float32)

    def get_obs_size(self) -> int:
        return spaces.flatdim(self._space)

    def get_state(self) -> np.ndarray:
        return self._game.state(self._team)

    def get_state_size(self) -> int:
        return int(self.arena.state_space.shape[0])

    def get_avail_actions(self) -> list[list[int]]:
        return [self.get_avail_agent_actions(agent) for agent in range(self.n_agents)]

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        step, unit = self._game._stepper.latest("read the masks"), self._units[self._checked(agent_id)]
        mask = agent_masks(step, lambda array: array[0, unit], self.n_actions).astype(int).tolist()
        mask[IDLE] = 1
        return mask

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_env_info(self) -> dict[str, int]:
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size(), "n_actions": self.n_actions}
        return sizes | {"n_agents": self.n_agents, "episode_limit": self.episode_limit}

    def get_stats(self) -> dict[str, float]:
        return {**self._counts, "win_rate": self._counts["battles_won"] / max(1, self._counts["battles_game"])}

    def seed(self, seed: int | None = None) -> int | None:
        """The seed. One that is given fixes the next game and those after it."""
        if seed is not None:
            self._seed = self._next_seed = whole_number("seed", seed, 0)
        return self._seed

    def render(self) -> Any:
        return self._game.render()

    def save_replay(self) -> None:
        raise InputError("this environment keeps no replays: attach an envs.Recorder to its .arena")

    def close(self) -> None:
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
