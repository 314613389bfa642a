"""MAPPO: Yu et al. (2022), "The surprising effectiveness of PPO in cooperative multi-agent games".

IPPO's actor with a central critic, a network of its own. As the paper advises, that reads an agent-specific state,
which for a dead unit is blank but for its number, and it learns normalised values.
"""

import torch
from torch import Tensor, nn

from fogline.envs.world.flat_state import UNIT_FEATURES
from fogline.training.algorithms.reference.ippo import Ippo
from fogline.training.algorithms.reference.method import Teams
from fogline.training.config import TrainConfig

_MEMORY = 0.99  # of the returns' mean and spread, from one update to the next


class Mappo(Ippo):
    DEFAULTS = Ippo.DEFAULTS | {"critic": "state", "value_weight": 1.0}
    moments: Tensor

    def __init__(self, config: TrainConfig, units: int, features: int) -> None:
        super().__init__(config, units, features)
        hidden = config.hidden or 64
        self.of_state, self.of_unit = (
            nn.Linear(features, hidden, bias=False),
            nn.Linear(UNIT_FEATURES, hidden, bias=False),
        )
        self.of_number = nn.Parameter(torch.randn(units, hidden) * features**-0.5)
        self.rest = nn.Sequential(
            nn.ReLU(), nn.LayerNorm(hidden), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1)
        )
        self.register_buffer("moments", torch.tensor([1e-6, 0, 1e-6]))  # decayed sums of 1, returns and their squares

    def values(self, teams: Teams) -> Tensor:
        units = teams.values.shape[1]
        own = teams.states[:, : units * UNIT_FEATURES].unflatten(1, (units, UNIT_FEATURES))
        alive = own[..., :1]
        normalised = self.rest(
            (self.of_state(teams.states)[:, None] + self.of_unit(own)) * alive + self.of_number[:units]
        )
        mean, spread = self._scale()
        return mean + spread * normalised[..., 0]

    def adapt(self, returns: Tensor) -> None:
        self._old_scale = self._scale()
        self.moments.mul_(_MEMORY).add_(torch.stack([(returns**power).mean() for power in range(3)]))

    def value_loss(self, new: Tensor, old: Tensor, returns: Tensor, clip: float) -> Tensor:
        (mean, spread), (old_mean, old_spread) = self._scale(), self._old_scale
        return super().value_loss((new - mean) / spread, (old - old_mean) / old_spread, (returns - mean) / spread, clip)

    def _scale(self) -> tuple[Tensor, Tensor]:
        mean, square = self.moments[1:] / self.moments[0]
        return mean, (square - mean**2).clamp(min=1e-2).sqrt()
