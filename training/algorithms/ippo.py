"""IPPO: de Witt et al. (2020), "Is independent learning all you need in the StarCraft Multi-Agent Challenge?"

Each unit runs PPO on the team's reward, with a critic of its own observation. Policy and value are both clipped.
"""

from typing import ClassVar

import torch
from torch import Tensor

from fogline.training.algorithms.base import Algorithm
from fogline.training.algorithms.ppo import ClippingSettings, clipped_objective, speech_losses
from fogline.training.learning.schedules import entropy_at
from fogline.training.rollouts.batch import Batch
from fogline.training.settings.checks import NonNegative


class IppoSettings(ClippingSettings):
    """The settings of IPPO. It has those of the clipped objective and the common ones, with these defaults."""

    agents = 512
    horizon = 32
    minibatch = 1024
    epochs = 2
    gamma = 0.99
    gae_lambda = 0.95
    optimizer = "adam"
    learning_rate = 0.003
    max_grad_norm = 10.0
    average = 0.0
    value_weight: NonNegative = 0.5
    entropy: NonNegative = 0.003
    entropy_floor: NonNegative = 0.003


class IPPO(Algorithm):
    """Independent PPO (de Witt et al., 2020). It is `algo="ippo"`.

    Each unit runs PPO on the team's reward, with a critic of its own observation. Both the policy and the value are
    clipped. Unlike in the paper, the actor and the critic share their hidden layers. It has `whole_teams`.
    """

    Settings: ClassVar[type[IppoSettings]] = IppoSettings
    settings: IppoSettings
    whole_teams = True

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The `batch`'s weighted `policy_loss`, `value_loss` and `entropy_loss`, and on a radio the speech losses."""
        settings = self.settings
        entropy = batch.mean(batch.entropy)
        batch.log(entropy=entropy)
        exploration = entropy_at(settings.entropy, settings.entropy_floor, self.spent)
        return {
            "policy_loss": -clipped_objective(batch, settings.clip),
            "value_loss": settings.value_weight * self.value_loss(batch.values, batch.old_values, batch.returns),
            "entropy_loss": -exploration * entropy,
            **speech_losses(batch, settings.clip, exploration, self.sizes.team),
        }

    def value_loss(self, values: Tensor, old_values: Tensor, returns: Tensor) -> Tensor:
        """The mean squared error of the values, clipped as in PPO.

        Args:
            values: The present estimates, of shape (samples,).
            old_values: The estimates when the rollout was played.
            returns: The targets.

        Returns:
            A scalar tensor, before `value_weight` multiplies it.
        """
        clipped = old_values + (values - old_values).clamp(-self.settings.clip, self.settings.clip)
        return torch.max((values - returns).square(), (clipped - returns).square()).mean()
