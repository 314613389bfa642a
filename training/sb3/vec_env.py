"""An Arena as a Stable-Baselines3 VecEnv."""

import copy
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fogline.envs.adapters.arguments import checked_batch
from fogline.envs.adapters.display import METADATA, Display
from fogline.envs.adapters.infos import session_infos
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.observations import Observations
from fogline.envs.adapters.stepper import Stepper, transition
from fogline.envs.arena import Arena, Step
from fogline.envs.arena.checks import checked_seeds, checked_team
from fogline.envs.policies import make_policy, policy_name
from fogline.envs.policies.choices import silenced
from fogline.envs.policies.seating import Seating
from fogline.envs.policies.seeds import seed_for
from fogline.envs.support.columns import read_only
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.support.scores import team_scores


class ArenaVecEnv(VecEnv):
    """The `VecEnv` that [sb3_vec_env][fogline.training.sb3_vec_env] returns.

    Each of its environments, called a *slot*, is one unit in one world. Slots are ordered world by world. Every array
    that it returns is new. A slot's info is empty until its game ends, and then has these keys:

    | key | value |
    |---|---|
    | `terminal_observation` | the game's last observation, as the one that `step` returns is of the next game |
    | `TimeLimit.truncated` | whether `max_cycles` cut the game short |
    | `episode` | as from a `Monitor`: the slot's own return `r`, the length `l` and the time `t` |
    | `winner` | the winning Team ID, or -1 |
    | `is_success` | whether the slot's team won |
    | `score` | the share of the other teams that its team finished ahead of, where a tie counts half |

    It stands in for a `Monitor`, so SB3's `evaluate_policy` reports true returns under `VecNormalize`. That function
    counts each slot as an episode. To count games, use [evaluate][fogline.training.evaluate].

    Attributes:
        arena (Arena): The arena that plays the games.
    """

    def __init__(
        self,
        arena: Arena,
        opponent: Any,
        team: int | str | None,
        seed: int | None,
        on_result: Callable[[np.ndarray, np.ndarray], object] | None,
        render_mode: str | None,
        mask_in_observation: bool = False,
    ) -> None:
        self.arena, self.on_result, self.render_mode = arena, on_result, render_mode
        seed = None if seed is None else whole_number("seed", seed, 0)
        worlds = np.arange(arena.num_worlds)
        # In blocks, so that the opponent's share of each team is a slice and needs no copying.
        in_turn = worlds * len(arena.teams) // arena.num_worlds
        self._teams = in_turn if team is None else np.full_like(worlds, checked_team(arena.scenario, team))
        learns = (arena.rules.team_of == self._teams[:, None]) | (opponent is None)
        self._worlds, self._units = np.nonzero(learns)
        self._slot_teams = arena.rules.team_of[self._units]
        self._choices = max(map(arena.rules.num_choices, np.unique(self._slot_teams).tolist()))

        seating = Seating(arena)
        if opponent is not None:
            policy = make_policy(opponent, 0 if seed is None else seed_for(opponent, seed))
            for each in arena.teams:
                seating.seat(policy, each.id, worlds=self._teams != each.id, name=policy_name(opponent))
        self._stepper = Stepper(arena, seating)
        self._observations = Observations(arena, mask_in_observation, flat=True, choices=self._choices)
        self._displays = {0: Display(arena, render_mode)}
        self._has_actions = False
        self._slot_attributes: dict[str, dict[int, Any]] = {}
        self._returns = np.zeros(len(self._worlds))
        self._lengths = np.zeros(arena.num_worlds, np.int64)
        self._began = time.time()
        super().__init__(len(self._worlds), self._observations.space, Discrete(self._choices))
        self.metadata["render_fps"] = METADATA["render_fps"]
        if seed is not None:
            self.seed(seed)

    @property
    def learner_teams(self) -> np.ndarray:
        """The Team ID that the model plays in each world, of shape (worlds,)."""
        return read_only(self._teams)

    @property
    def slot_worlds(self) -> np.ndarray:
        """The world of each slot, of shape (num_envs,)."""
        return read_only(self._worlds)

    @property
    def slot_units(self) -> np.ndarray:
        """The unit of each slot, by its number in the arena, of shape (num_envs,)."""
        return read_only(self._units)

    @property
    def _step(self) -> Step:
        return self._stepper.latest("read the masks or rewards")

    @transition
    def reset(self) -> Any:
        """Start a new game in every world, and return the observations, of shape (num_envs, ...)."""
        step = self._restart(self._seeds[0], None)
        self._reset_seeds()
        self._reset_options()
        return self._observations.batch(step, self._of_slots)

    def step(self, actions: np.ndarray) -> VecEnvStepReturn:
        """Play one tick. A world whose game ends starts a new one at once.

        Args:
            actions: An integer for each slot, of shape (num_envs,). A masked action is played as idle.

        Returns:
            The observations (num_envs, ...), the rewards (num_envs,), the dones (num_envs,), and a list of infos.
        """
        with self._stepper.lock:
            return super().step(actions)

    def step_async(self, actions: np.ndarray) -> None:
        with self._stepper.lock:
            self._stepper.ready()
            chosen = checked_batch(actions, self.num_envs, self._choices)
            if self.arena.rules.has_radio:
                chosen = silenced(self.arena.rules, chosen.astype(np.int64), self._slot_teams)
            self._stepper.actions[self._worlds, self._units] = chosen
            self._has_actions = True

    @transition
    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        self._stepper.ready()
        if not self._has_actions:  # As when two threads step through a wrapper, which calls the halves apart.
            raise InputError("step_wait() has no actions to play: each needs a step_async() of its own before it")
        step = self._stepper.step()
        self._has_actions = False
        self._displays[0].refresh()
        rewards = self._of_slots(step.rewards)
        self._returns += rewards
        self._lengths += 1
        ended = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            self._report(step, ended, infos)
            if not self.arena.autoreset:
                step = self.arena.reset(worlds=ended)
        return self._observations.batch(step, self._of_slots), rewards, ended[self._worlds], infos

    def action_masks(self) -> np.ndarray:
        """A bool array of shape (num_envs, actions), which is true for the legal actions."""
        with self._stepper.lock:
            return agent_masks(self._step, self._of_slots, self._choices)

    def render(self, mode: str | None = None) -> Any:
        """Draw the first world in the `render_mode`. `mode` is ignored."""
        return self._displays[0].render()

    def get_images(self) -> list[np.ndarray | None]:
        """For each slot, a picture of its world. It needs `render_mode="rgb_array"`."""
        if self.render_mode != "rgb_array":
            warnings.warn(f"get_images() needs render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2)
            return [None] * self.num_envs
        return self._render_slots(self._slots(None))

    def close(self) -> None:
        """Close the window, if there is one."""
        self._displays[0].close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        own = self._slot_attributes.get(attr_name, {})
        return [own[slot] if slot in own else getattr(self, attr_name) for slot in self._slots(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name) or len(self._slot_attributes.get(attr_name, ())) == self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """What is set for only some slots is kept for `get_attr`. This object's own settings hold for all slots."""
        slots = self._slots(indices)
        if attr_name in ("on_result", "render_mode", "arena"):
            self._require_all(slots, f"set {attr_name}")
        if len(set(slots)) == self.num_envs:
            setattr(self, attr_name, value)
            self._slot_attributes.pop(attr_name, None)
        else:
            self._slot_attributes.setdefault(attr_name, {}).update(dict.fromkeys(slots, value))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """Call a method as if each slot were a Gymnasium environment.

        | method | result for each slot |
        |---|---|
        | `"action_masks"` | its mask |
        | `"reset"` | an observation and an info. Only these slots' worlds restart, team-mates included |
        | `"render"` | a picture of its world |
        | any other | the result of one call on this object. It is refused for only some of the slots |

        Args:
            method_name: The method's name.
            *args: Its arguments.
            indices: The slots. By default all.
            **kwargs: Its keyword arguments.

        Returns:
            A result for each of those slots.
        """
        if method_name == "action_masks":
            return self.action_masks() if indices is None else self.action_masks()[self._slots(indices)]
        slots = self._slots(indices)
        if method_name == "reset":
            return self._reset_slots(slots, *args, **kwargs)
        if method_name == "render":
            return self._render_slots(slots)
        method = getattr(self, method_name)
        self._require_all(slots, f"call {method_name}")
        return [method(*args, **kwargs)] * len(slots)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """It does a Monitor's work, and `evaluate_policy` reads the true returns only if it says so."""
        return [wrapper_class is Monitor] * len(self._slots(indices))

    def _restart(self, seed: Any, worlds: np.ndarray | None) -> Step:
        step = self._stepper.reset(seed, worlds)
        restarted = np.ones(self.arena.num_worlds, bool) if worlds is None else worlds
        self._returns[restarted[self._worlds]] = self._lengths[restarted] = 0
        self._displays[0].refresh()
        return step

    @transition
    def _reset_slots(self, slots: list[int], seed: int | None = None, options: Any = None) -> list[tuple[Any, Any]]:
        """Slots share their world, so this also restarts their team-mates."""
        worlds = np.isin(np.arange(self.arena.num_worlds), self._worlds[slots])
        game_seeds = None if seed is None else checked_seeds(seed, 1).repeat(len(worlds))
        step, team_of = self._restart(game_seeds, worlds), self.arena.rules.team_of
        return [
            (
                self._observations.one(step, world, unit),
                *session_infos(step, [(unit, team_of[unit])], world, self._choices),
            )
            for world, unit in zip(self._worlds[slots], self._units[slots], strict=True)
        ]

    def _render_slots(self, slots: list[int]) -> list[Any]:
        if self.render_mode in (None, "human"):  # There is one window.
            return [self.render()] * len(slots)
        worlds = self._worlds[slots].tolist()
        for world in set(worlds) - self._displays.keys():
            self._displays[world] = Display(self.arena, self.render_mode, world=world)
        with self._stepper.lock:
            frames = {world: self._displays[world].render() for world in set(worlds)}
        return [copy.copy(frames[world]) for world in worlds]

    def _slots(self, indices: VecEnvIndices) -> list[int]:
        slots = range(self.num_envs)
        if indices is None:
            return list(slots)
        try:
            return [slots[index] for index in (indices if isinstance(indices, Iterable) else [indices])]
        except (IndexError, TypeError):
            raise InputError(f"indices must be slots from 0 to {self.num_envs - 1}, not {indices!r}") from None

    def _require_all(self, slots: list[int], attempt: str) -> None:
        if len(set(slots)) < self.num_envs:
            raise InputError(f"cannot {attempt} for only some slots, as all share one arena: leave out indices")

    def _report(self, step: Step, ended: np.ndarray, infos: list[dict[str, Any]]) -> None:
        """Fill in the infos of the slots whose game has ended, and call `on_result`."""
        scores = team_scores(step.ranks)  # A truncated game has no ranks, and so is a draw.
        seconds = round(time.time() - self._began, 6)
        for slot in np.flatnonzero(ended[self._worlds]):
            world, unit = self._worlds[slot], self._units[slot]
            team = self.arena.rules.team_of[unit]
            infos[slot] = {
                "terminal_observation": self._observations.one(step, world, unit, final=self.arena.autoreset),
                "TimeLimit.truncated": bool(step.truncated[world] and not step.terminated[world]),
                "episode": {"r": float(self._returns[slot]), "l": int(self._lengths[world]), "t": seconds},
                "winner": int(step.winner[world]),
                "is_success": bool(step.winner[world] == team),
                "score": float(scores[world, team]),
            }
            self._returns[slot] = 0
        self._lengths[ended] = 0
        if self.on_result is not None:
            self.on_result(np.flatnonzero(ended), scores[ended, self._teams[ended]])

    def _of_slots(self, array: np.ndarray) -> np.ndarray:
        return array[self._worlds, self._units]
