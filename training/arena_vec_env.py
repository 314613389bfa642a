"""An Arena as a Stable-Baselines3 VecEnv."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from fogline.envs.arena import Arena, Step
from fogline.envs.checks import checked_team
from fogline.envs.errors import InputError, whole_number
from fogline.envs.faces.checks import checked_batch
from fogline.envs.faces.display import Display
from fogline.envs.policies import make_policy, policy_name
from fogline.envs.seating import Seating
from fogline.training.evaluation.result import team_scores


class ArenaVecEnv(VecEnv):
    """Slots are ordered world by world. Every array that it returns is new, as SB3 reads some a step later.

    Attributes:
        learner_teams: (worlds,) the learner's team in each world.
        slot_worlds, slot_units: (num_envs,) the world and the unit of each slot.
    """

    def __init__(
        self,
        arena: Arena,
        opponent: Any,
        team: int | str | None,
        seed: int | None,
        on_result: Callable[[np.ndarray, np.ndarray], object] | None,
        render_mode: str | None,
    ) -> None:
        self.arena, self.on_result, self.render_mode = arena, on_result, render_mode
        worlds = np.arange(arena.num_worlds)
        # In blocks, so that the opponent's share of each team is a slice and needs no copying.
        in_turn = worlds * len(arena.teams) // arena.num_worlds
        self.learner_teams = in_turn if team is None else np.full_like(worlds, checked_team(arena.scenario, team))
        learns = (arena.rules.team_of == self.learner_teams[:, None]) | (opponent is None)
        self.slot_worlds, self.slot_units = np.nonzero(learns)

        self._seating = Seating(arena)
        if opponent is not None:
            policy = make_policy(opponent, 0 if seed is None else seed)
            for each in arena.teams:
                self._seating.seat(policy, each.id, worlds=self.learner_teams != each.id, name=policy_name(opponent))
        self._display = Display(arena, render_mode)
        self._actions = np.zeros(learns.shape, np.int64)
        self._step: Step | None = None
        self._returns = np.zeros(len(self.slot_worlds))
        self._lengths = np.zeros(arena.num_worlds, np.int64)
        self._began = time.time()
        super().__init__(len(self.slot_worlds), arena.observation_space, arena.action_space)
        if seed is not None:
            self.seed(whole_number("seed", seed, 0))

    def reset(self) -> np.ndarray:
        self._step = self.arena.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._returns[:] = self._lengths[:] = 0
        self._display.refresh()
        return self._of_slots(self._step.observations)

    def step_async(self, actions: np.ndarray) -> None:
        self._latest("step")
        self._actions[self.slot_worlds, self.slot_units] = checked_batch(actions, self.num_envs)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        self._step = step = self.arena.step(self._seating.act(self._actions))
        self._display.refresh()
        rewards = self._of_slots(step.rewards)
        self._returns += rewards
        self._lengths += 1
        ended = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            self._report(step, ended, infos)
        return self._of_slots(step.observations), rewards, ended[self.slot_worlds], infos

    def action_masks(self) -> np.ndarray:
        """(num_envs, actions) bool."""
        return self._of_slots(self._latest("read the masks").masks)

    def render(self, mode: str | None = None) -> Any:
        """The first world."""
        return self._display.render()

    def close(self) -> None:
        self._display.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The slots share one object, so this sets it for all."""
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name != "action_masks":
            return [getattr(self, method_name)(*args, **kwargs)] * len(list(self._get_indices(indices)))
        return self.action_masks() if indices is None else self.action_masks()[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _report(self, step: Step, ended: np.ndarray, infos: list[dict[str, Any]]) -> None:
        """Fill in the infos of the slots whose game has ended, and call `on_result`."""
        scores = team_scores(step.ranks)  # A truncated game has no ranks, and so is a draw.
        seconds = round(time.time() - self._began, 6)
        for slot in np.flatnonzero(ended[self.slot_worlds]):
            world, unit = self.slot_worlds[slot], self.slot_units[slot]
            team = self.arena.rules.team_of[unit]
            infos[slot] = {
                "terminal_observation": step.final_observations[world, unit].copy(),
                "TimeLimit.truncated": bool(step.truncated[world] and not step.terminated[world]),
                "episode": {"r": float(self._returns[slot]), "l": int(self._lengths[world]), "t": seconds},
                "winner": int(step.winner[world]),
                "is_success": bool(step.winner[world] == team),
                "score": float(scores[world, team]),
            }
            self._returns[slot] = 0
        self._lengths[ended] = 0
        if self.on_result is not None:
            self.on_result(np.flatnonzero(ended), scores[ended, self.learner_teams[ended]])

    def _of_slots(self, array: np.ndarray) -> np.ndarray:
        return array[self.slot_worlds, self.slot_units]

    def _latest(self, wish: str) -> Step:
        if self._step is None:
            raise InputError(f"cannot {wish} before the first reset(): call reset() first")
        return self._step
