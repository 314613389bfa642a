"""The part of the value function that sees the truth. It serves training only, and is in no checkpoint."""

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.base import activated


class StateCritic(nn.Module):
    """What `arena.state()` adds to the value that a team can estimate from its own observations."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.features = features
        self.first, self.second = nn.Linear(features, hidden), nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, states: Tensor) -> Tensor:
        return self.head(activated(self.second(activated(self.first(states))))).squeeze(-1)

    @torch.no_grad()
    def estimate(self, states: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(states).to(self.head.weight.device)).cpu().numpy()
