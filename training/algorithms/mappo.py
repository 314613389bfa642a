"""MAPPO: Yu et al. (2022), "The surprising effectiveness of PPO in cooperative multi-agent games".

IPPO's actor with a central critic, a network of its own. As the paper advises, that reads an agent-specific state,
which for a dead unit is blank but for its number, and it learns normalised values.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from fogline.envs import Scenario
from fogline.envs.world.flat_state import UNIT_FEATURES
from fogline.training.algorithms.ippo import IPPO, IppoSettings
from fogline.training.rollouts.batch import Batch
from fogline.training.rollouts.rollout import Rollout
from fogline.training.rollouts.truth import Sizes
from fogline.training.settings.schema import HIDDEN

_DECAY = 0.99  # of the returns' mean and spread, from one update to the next


class MappoSettings(IppoSettings):
    """The settings of MAPPO are IPPO's, but for this default. `hidden` is also the width of its critic."""

    value_weight = 1.0

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        return {name: need for name, need in super().unused(scenarios).items() if name != "hidden"}  # the critic's too


class MAPPO(IPPO):
    """Multi-agent PPO (Yu et al., 2022): IPPO's actor with a central critic. It is `algo="mappo"`.

    The critic is a network of its own. It reads the arena's state and the unit's own part of it, and for a dead unit
    only that unit's place in the team (death masking). It learns normalised values. Unlike in the paper, it has no
    memory.
    """

    Settings = MappoSettings
    critic_input = "state"
    moments: Tensor

    def __init__(self, settings: MappoSettings, network: nn.Module, sizes: Sizes) -> None:
        """Takes `settings`, `network` and `sizes`, as [Algorithm][fogline.training.Algorithm] does."""
        super().__init__(settings, network, sizes)
        hidden = settings.hidden or HIDDEN
        self.of_state = nn.Linear(sizes.state, hidden, bias=False)
        self.of_unit = nn.Linear(UNIT_FEATURES, hidden, bias=False)
        self.of_number = nn.Parameter(torch.randn(sizes.team, hidden) * sizes.state**-0.5)
        self.rest = nn.Sequential(
            nn.ReLU(), nn.LayerNorm(hidden), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1)
        )
        self.register_buffer("moments", torch.tensor([1e-6, 0, 1e-6]))  # decayed sums of 1, returns and their squares

    def values(self, batch: Batch) -> Tensor:
        """The central critic's estimate for each sample of the `batch`, of shape (samples,)."""
        # The state begins with the team's own units.
        units = batch.by_sample(batch.states[:, : self.sizes.team * UNIT_FEATURES]).unflatten(1, (-1, UNIT_FEATURES))
        own = units.take_along_dim(batch.slots[:, None, None], dim=1)[:, 0]
        alive = own[:, :1]
        specific_state = (batch.by_sample(self.of_state(batch.states)) + self.of_unit(own)) * alive
        mean, spread = self._scale()
        return mean + spread * self.rest(specific_state + self.of_number.index_select(0, batch.slots))[:, 0]

    def before_update(self, rollouts: list[Rollout]) -> None:
        """Take the returns of the `rollouts` into the running mean and deviation that normalise the values."""
        returns = np.concatenate([rollout.columns["returns"] for rollout in rollouts])
        self._old_scale = self._scale()
        self.moments.mul_(_DECAY).add_(self.moments.new_tensor([1, returns.mean(), np.square(returns).mean()]))

    def value_loss(self, values: Tensor, old_values: Tensor, returns: Tensor) -> Tensor:
        """IPPO's value loss, after normalising `values`, `old_values` and `returns`."""
        (mean, spread), (old_mean, old_spread) = self._scale(), self._old_scale
        return super().value_loss(
            (values - mean) / spread, (old_values - old_mean) / old_spread, (returns - mean) / spread
        )

    def _scale(self) -> tuple[Tensor, Tensor]:
        mean, square = self.moments[1:] / self.moments[0]
        return mean, (square - mean**2).clamp(min=1e-2).sqrt()
