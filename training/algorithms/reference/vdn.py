"""VDN: Sunehag et al. (2017), "Value-decomposition networks for cooperative multi-agent learning".

The team's action value is the sum of its units', so each unit can be greedy by itself. There is no replay buffer and no
target network. As in PQN (Gallici et al., 2024), many parallel games, layer normalisation and Q(lambda) replace them.
"""

import torch
from torch import Tensor

from fogline.training.algorithms.reference.method import Method, Outcomes, Teams
from fogline.training.config import TrainConfig


class Vdn(Method):
    DEFAULTS = Method.DEFAULTS | {
        "learning_rate": 0.002,
        "epochs": 1,
        "minibatch": 1024,
        "horizon": 32,
        "gae_lambda": 0.85,
    }
    q_values = True

    def mixed(self, utilities: Tensor, states: Tensor) -> Tensor:
        """(teams,): the team's value, from its units' (teams, units)."""
        return utilities.sum(1)

    def values(self, teams: Teams) -> Tensor:
        best = teams.logits.masked_fill(~teams.legal, -torch.inf).amax(-1)
        return self.mixed(best, teams.states)[:, None].expand_as(best)

    def behaviour(self, teams: Teams, epsilon: float) -> Tensor:
        greedy = teams.logits.masked_fill(~teams.legal, -torch.inf).argmax(-1, keepdim=True)
        chances = (epsilon / teams.legal.sum(-1, keepdim=True)).expand_as(teams.logits)
        return chances.scatter(-1, greedy, chances[..., :1] + 1 - epsilon).clamp(min=1e-30).log()

    def losses(self, teams: Teams, outcomes: Outcomes, config: TrainConfig, entropy_weight: float) -> dict[str, Tensor]:
        value = self.mixed(teams.logits.gather(-1, outcomes.actions[..., None])[..., 0], teams.states)
        error = (value - outcomes.returns.mean(1)).square().mean()
        return {"loss": error, "value_loss": error, "value": value.mean()}
