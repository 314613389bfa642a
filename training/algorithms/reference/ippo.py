"""IPPO: de Witt et al. (2020), "Is independent learning all you need in the StarCraft Multi-Agent Challenge?"

Each unit runs PPO on the team's reward, with a critic of its own observation. Policy and value are both clipped.
"""

import torch
from torch import Tensor

from fogline.agents.draws import masked_log_probs
from fogline.training.algorithms.reference.method import Method, Outcomes, Teams
from fogline.training.config import TrainConfig


class Ippo(Method):
    DEFAULTS = Method.DEFAULTS | {
        **{"learning_rate": 0.003, "epochs": 2, "minibatch": 1024, "horizon": 32, "gae_lambda": 0.95},
        **{"entropy": 0.003, "entropy_floor": 0.003, "value_weight": 0.5},
    }

    def values(self, teams: Teams) -> Tensor:
        return teams.values

    def losses(self, teams: Teams, outcomes: Outcomes, config: TrainConfig, entropy_weight: float) -> dict[str, Tensor]:
        chooses = teams.legal[..., 1:].any(-1)
        share = chooses / chooses.sum().clamp(min=1)
        log_probs = masked_log_probs(teams.logits.flatten(0, 1), teams.legal.flatten(0, 1)).view_as(teams.logits)
        ratio = (log_probs.gather(-1, outcomes.actions[..., None])[..., 0] - outcomes.log_probs).exp()
        gains = torch.min(
            ratio * outcomes.advantages, ratio.clamp(1 - config.clip, 1 + config.clip) * outcomes.advantages
        )
        policy = -(gains * share).sum()
        entropy = -((log_probs.softmax(-1) * log_probs).sum(-1) * share).sum()
        value = self.value_loss(self.values(teams), outcomes.values, outcomes.returns, config.clip)
        loss = policy + config.value_weight * value - entropy_weight * entropy
        return {"loss": loss, "policy_loss": policy, "value_loss": value, "entropy": entropy}

    def value_loss(self, new: Tensor, old: Tensor, returns: Tensor, clip: float) -> Tensor:
        clipped = old + (new - old).clamp(-clip, clip)
        return torch.max((new - returns).square(), (clipped - returns).square()).mean()
