"""The algorithm and the teachers that some stages of the champion's training use."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fogline import envs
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
    """`champion-v1` where it knows all the kits, and elsewhere the stage before."""

    def __init__(self, before: Path) -> None:
        self._of_stock_kits, self._of_others = envs.make_policy("champion-v1"), envs.make_policy(before)

    def act(self, state: envs.TeamWorldState) -> np.ndarray:
        return (self._of_stock_kits if state.rules.scenario.kit_pool == "fixed" else self._of_others).act(state)


class Hints:
    """A teacher that labels only a few states, as `champion-v1` where that knows all the kits, and else as `goap-v1`.

    It labels every step on the way to a pickup, since self-play alone does not find out what one is good for.
    """

    def __init__(self) -> None:
        self._champion, self._goap = envs.make_policy("champion-v1"), envs.make_policy("goap-v1")

    def act(self, state: envs.TeamWorldState) -> np.ndarray:
        if state.rules.scenario.kit_pool == "fixed":
            labels, shares = self._champion.act(state), 0.15
        else:
            labels, fetching = self._goap.act(state), self._goap.orchestrator.names.index("FetchPickup")
            shares = np.where(np.hstack([each.made["active"] for each in self._goap._reasons]) == fetching, 1, 0.03)
        return np.where(state.random(0, 0) < shares, labels, state.masks.argmin(axis=2))  # An illegal one is ignored.
