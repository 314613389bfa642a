"""QMIX: Rashid et al. (2018), "QMIX: monotonic value function factorisation for deep multi-agent RL".

VDN with a mixing network in place of the sum. Hypernetworks make its weights from the state, and those are never
negative, so each unit's best action is still the team's. Like VDN here, it learns without a replay buffer.
"""

from torch import Tensor, nn

from fogline.training.algorithms.reference.vdn import Vdn
from fogline.training.config import TrainConfig

_MIXING, _HYPER = 32, 64  # the widths of the mixing network and of the hypernetworks


class Qmix(Vdn):
    DEFAULTS = Vdn.DEFAULTS | {"critic": "state"}

    def __init__(self, config: TrainConfig, units: int, features: int) -> None:
        super().__init__(config, units, features)

        def hypernetwork(hidden: int, outputs: int) -> nn.Module:
            return nn.Sequential(nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

        self.first_weights, self.first_biases = hypernetwork(_HYPER, units * _MIXING), nn.Linear(features, _MIXING)
        self.last_weights, self.last_bias = hypernetwork(_HYPER, _MIXING), hypernetwork(_MIXING, 1)

    def mixed(self, utilities: Tensor, states: Tensor) -> Tensor:
        weights = self.first_weights(states).abs().unflatten(1, (-1, _MIXING))[:, : utilities.shape[1]]
        hidden = nn.functional.elu((utilities[..., None] * weights).sum(1) + self.first_biases(states))
        return (hidden * self.last_weights(states).abs()).sum(1) + self.last_bias(states)[:, 0]
