"""The algorithm and the teachers that some stages of the champion's training use."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fogline import envs
from fogline.baselines.goap import GoapPolicy
from fogline.envs.scenario import ROLES
from fogline.training import PPO


class Anchored(PPO):
    """As in NashPG (Yu et al., 2025), the policy is drawn to a frozen copy of itself, which is renewed now and then.

    Much entropy makes it harder to exploit, but weaker with kits that it knows less well. Those get less.
    """

    truth = ("me.kit",)

    class Settings(PPO.Settings):
        anchor_weight: float = 0.2
        anchor_updates: int = 40
        generated_entropy: float = 0.005

    def __init__(self, settings: Any, network: torch.nn.Module, sizes: Any) -> None:
        super().__init__(settings, network, sizes)
        self.anchor = copy.deepcopy(network).requires_grad_(False)

    def losses(self, batch: Any) -> dict[str, torch.Tensor]:
        settings, is_generated = self.settings, batch.truth["me.kit"] >= len(ROLES)
        anchor = batch.outputs_of(self.anchor).logits.masked_fill(~batch.masks, -1e9).log_softmax(1)
        divergence = (batch.probabilities * (batch.log_probs - anchor)).sum(1)
        return super().losses(batch) | {
            "anchor_loss": settings.anchor_weight * batch.mean(divergence),
            "calm_loss": (settings.entropy - settings.generated_entropy) * batch.mean(batch.entropy * is_generated),
        }

    def after_update(self, means: Any) -> None:
        if self.updates % self.settings.anchor_updates == 0:
            self.anchor.load_state_dict(self.network.state_dict())


class Teachers:
    """A teacher for each game: the first whose key the game's name starts with."""

    def __init__(self, by_game: dict[str, str | Path]) -> None:
        self._by_game = {start: envs.make_policy(teacher) for start, teacher in by_game.items()}

    def act(self, state: envs.TeamWorldState) -> np.ndarray:
        return self.teacher_in(state).act(state)

    def teacher_in(self, state: envs.TeamWorldState) -> Any:
        return next(each for start, each in self._by_game.items() if state.rules.scenario.name.startswith(start))


class Hints(Teachers):
    """They label only a few states.

    But `goap` labels every step on the way to a pickup, since self-play alone does not find out what one is good for.
    """

    def act(self, state: envs.TeamWorldState) -> np.ndarray:
        teacher = self.teacher_in(state)
        labels, shares = teacher.act(state), np.array(0.15)
        if isinstance(teacher, GoapPolicy):
            fetching = teacher.orchestrator.names.index("FetchPickup")
            shares = np.where(np.hstack([each.made["active"] for each in teacher._reasons]) == fetching, 1, 0.03)
        return np.where(state.random(0, 0) < shares, labels, state.masks.argmin(axis=2))  # An illegal one is ignored.
