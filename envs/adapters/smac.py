"""An environment with SMAC's interface, for PyMARL and its descendants."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.actions import IDLE, NUM_ACTIONS
from fogline.envs.adapters.parallel import ParallelGame, parallel_env
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, whole_number


def smac_env(
    map_name: str | os.PathLike[str] | Scenario = "skirmish-v0",
    *,
    opponent: Any = "rush-v0",
    seed: int | None = None,
    vision: str | None = "private",
    reward: Any = "dense",
    **options: Any,
) -> "SmacEnv":
    """The first team of the scenario `map_name`, against `opponent`. Other `options` are those of `parallel_env`."""
    if opponent is None:
        raise InputError("SMAC's interface has one team of agents, so it needs an opponent")
    return SmacEnv(parallel_env(map_name, opponent=opponent, vision=vision, reward=reward, **options), seed)


class SmacEnv:
    """As `StarCraft2Env`. Observations are flattened, and the team's reward is the mean of its agents'."""

    def __init__(self, game: ParallelGame, seed: int | None) -> None:
        self.arena, self._game, self._agents = game.arena, game, game.possible_agents
        self.n_agents, self.n_actions = len(self._agents), NUM_ACTIONS
        self.episode_limit = min(game.arena.scenario.clock, game.max_cycles or game.arena.scenario.clock)
        self._space = game.observation_space(self._agents[0])
        self._counts = dict.fromkeys(("battles_won", "battles_game", "battles_draw", "timeouts", "restarts"), 0)
        self._seen: tuple[dict[str, Any], dict[str, Any]] | None = None
        self._seed = self._next_seed = None if seed is None else whole_number("seed", seed, 0)

    def reset(self) -> tuple[list[np.ndarray], np.ndarray]:
        self._seen, self._next_seed = self._game.reset(seed=self._next_seed), None
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> tuple[float, bool, dict[str, Any]]:
        """The info has "episode_limit" only if `max_cycles` cut the game short, so that its value is bootstrapped."""
        chosen = np.ravel(actions.tolist() if hasattr(actions, "tolist") else actions)
        if len(chosen) != self.n_agents:
            raise InputError(f"give an action for each of the {self.n_agents} agents, not {len(chosen)}")
        observations, rewards, terminated, truncated, infos = self._game.step(
            dict(zip(self._agents, chosen, strict=True))
        )
        self._seen, first = (observations, infos), self._agents[0]
        state = self.arena.teams[0].world_state.apart()[0]  # Deaths and the clock are public, so any session will do.
        dead, own = state.roster.alive[0] == 0, self.arena.rules.team_of == 0
        won, cut = bool(infos[first]["winner"] == 0), truncated[first] and not terminated[first]
        info = {"battle_won": won, "dead_allies": int(dead[own].sum()), "dead_enemies": int(dead[~own].sum())}
        if over := terminated[first] or cut:
            drawn, late = bool(infos[first]["winner"] < 0), bool(state.tick[0] >= self.episode_limit)
            for name, count in (("battles_game", 1), ("battles_won", won), ("battles_draw", drawn), ("timeouts", late)):
                self._counts[name] += count
        return float(np.mean(list(rewards.values()))), over, info | ({"episode_limit": True} if cut else {})

    def get_obs(self) -> list[np.ndarray]:
        return [self.get_obs_agent(agent) for agent in range(self.n_agents)]

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        return np.array(spaces.flatten(self._space, self._latest(0, agent_id)), np.float32)

    def get_obs_size(self) -> int:
        return spaces.flatdim(self._space)

    def get_state(self) -> np.ndarray:
        return self._game.state(0)

    def get_state_size(self) -> int:
        return int(self.arena.state_space.shape[0])

    def get_avail_actions(self) -> list[list[int]]:
        return [self.get_avail_agent_actions(agent) for agent in range(self.n_agents)]

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        mask = self._latest(1, agent_id)["action_mask"].tolist()
        mask[IDLE] = 1
        return mask

    def get_total_actions(self) -> int:
        return NUM_ACTIONS

    def get_env_info(self) -> dict[str, int]:
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size(), "n_actions": NUM_ACTIONS}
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

    def _latest(self, part: int, agent: int) -> Any:
        if self._seen is None:
            raise InputError("there is nothing to observe before the first reset(): call reset() first")
        return self._seen[part][self._agents[whole_number("agent_id", agent, 0, self.n_agents - 1)]]
