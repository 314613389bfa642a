"""The part of the value function that knows more than a team does. It serves training only, and is in no checkpoint."""

from torch import Tensor, nn

from fogline.agents.networks.activation import activated
from fogline.agents.networks.base import Network
from fogline.agents.networks.products import Products


class Critic(nn.Module):
    """What privileged features add to the value that a team can estimate from its own observations."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(features, hidden), nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, states: Tensor, through: Products = Network.products) -> Tensor:
        hidden = activated(through(self.second, activated(through(self.first, through.joined([states])))))
        return self.head(through.unpadded(hidden, states.shape[0]).float()).squeeze(-1)

    def hidden_matrices(self) -> list[Tensor]:
        return [self.first.weight, self.second.weight]
