"""An arena as one batched TorchRL environment."""

from operator import itemgetter
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from fogline.envs import Arena, Step
from fogline.envs.actions import IDLE
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.seating import seat_opponents
from fogline.envs.policies.transforms import parts_of


class TeamsEnv(EnvBase):
    """Each team that no `opponent` plays is a group, under its own name. Observations are flattened."""

    def __init__(
        self, scenario: Any, worlds: int, opponent: Any, seed: int | None, device: Any, **options: Any
    ) -> None:
        super().__init__(device=device, batch_size=torch.Size([worlds]))
        self.arena = arena = Arena(scenario, worlds, autoreset=False, **options)
        self._seating, self._next_seed, self._begun = seat_opponents(arena, opponent, None), seed, False
        self._teams = arena.teams if opponent is None else arena.teams[:1]
        self.group_map = {team.name: [session.name for session in team.sessions] for team in self._teams}
        self.max_steps = min(arena.scenario.clock, arena.max_cycles or arena.scenario.clock)

        def by_group(specs: Any) -> dict[str, Composite]:
            shapes = {team: (worlds, len(team.sessions)) for team in self._teams}
            return {
                team.name: Composite(specs(shape, arena.rules.num_choices(team.id)), shape=shape)
                for team, shape in shapes.items()
            }

        width, flag = spaces.flatdim(arena.observation_space), Binary(1, (worlds, 1), dtype=torch.bool)
        observed = by_group(
            lambda shape, actions: {
                "observation": Unbounded((*shape, width)),
                "action_mask": Binary(actions, (*shape, actions), dtype=torch.bool),
            }
        )
        whole = {"state": Unbounded((worlds, *arena.state_space.shape)), "info": Composite(won=flag, shape=(worlds,))}
        specs = {
            "observation_spec": observed | whole,
            "action_spec": by_group(lambda shape, actions: {"action": Categorical(actions, shape)}),
            "reward_spec": by_group(lambda shape, _: {"reward": Unbounded((*shape, 1))}),
            "done_spec": {name: flag.clone() for name in ("done", "terminated", "truncated")},
        }
        for name, parts in specs.items():
            setattr(self, name, Composite(parts, shape=(worlds,)).to(self.device))

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None = None, **_: Any) -> TensorDictBase:
        chosen = None if tensordict is None or not self._begun else tensordict.get("_reset", None)
        step = self.arena.reset(self._next_seed, None if chosen is None else chosen.cpu().numpy().ravel())
        self._next_seed, self._begun = None, True
        return self._seen(step)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = self._seating.act(worlds=~(self.arena.world.match.terminated | self.arena.world.match.truncated))
        for team in self._teams:
            actions[:, team.units] = tensordict[team.name, "action"].cpu().numpy()
        seen = self._seen(step := self.arena.step(actions))
        for team in self._teams:
            seen[team.name, "reward"] = torch.tensor(step.rewards[:, team.units, None])
        return seen

    def _seen(self, step: Step) -> TensorDictBase:
        given = parts_of(step.observations)
        parts = [given[key].reshape(*step.alive.shape, -1) for key in parts_of(self.arena.observation_space)]
        flags = {"done": step.terminated | step.truncated, "terminated": step.terminated, "truncated": step.truncated}
        flags |= {("info", "won"): step.winner == 0}  # type: ignore[dict-item]
        seen = TensorDict({name: flag[:, None].copy() for name, flag in flags.items()}, self.batch_size, self.device)
        seen["state"] = self.arena.state(0)
        for team in self._teams:
            choices = self.arena.rules.num_choices(team.id)
            masks = agent_masks(step, itemgetter(np.s_[:, team.units]), choices) | (np.arange(choices) == IDLE)
            observations = np.concatenate([part[:, team.units] for part in parts], axis=2, dtype=np.float32)
            seen[team.name] = TensorDict({"observation": observations, "action_mask": masks}, masks.shape[:2])
        return seen
