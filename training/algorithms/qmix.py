"""QMIX: Rashid et al. (2018), "QMIX: monotonic value function factorisation for deep multi-agent RL".

VDN with a mixing network in place of the sum. Hypernetworks make its weights from the state, and those are never
negative, so each unit's best action is still the team's. Like VDN here, it learns without a replay buffer.
"""

from torch import Tensor, nn

from fogline.training.algorithms.vdn import VDN, VdnSettings
from fogline.training.rollouts.truth import Sizes

_MIXING, _HYPER = 32, 64  # the widths of the mixing network and of the hypernetworks


class QMIX(VDN):
    """QMIX (Rashid et al., 2018): VDN with a mixing network in place of the sum. It is `algo="qmix"`.

    Hypernetworks make the mixing network's weights from the arena's state. Those weights are never negative, so each
    unit's best action is still the team's best. It has VDN's settings, and likewise no replay buffer.
    """

    critic_input = "state"

    def __init__(self, settings: VdnSettings, network: nn.Module, sizes: Sizes) -> None:
        """Takes `settings`, `network` and `sizes`, as [Algorithm][fogline.training.Algorithm] does."""
        super().__init__(settings, network, sizes)

        def hypernetwork(hidden: int, outputs: int) -> nn.Module:
            return nn.Sequential(nn.Linear(sizes.state, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

        self.first_weights = hypernetwork(_HYPER, sizes.team * _MIXING)
        self.first_biases = nn.Linear(sizes.state, _MIXING)
        self.last_weights = hypernetwork(_HYPER, _MIXING)
        self.last_bias = hypernetwork(_MIXING, 1)

    def mixed(self, q_values: Tensor, states: Tensor) -> Tensor:
        """The teams' action values (teams,), from their units' `q_values` (teams, units) and their `states`."""
        weights = self.first_weights(states).abs().unflatten(1, (-1, _MIXING))
        hidden = nn.functional.elu((q_values[..., None] * weights).sum(1) + self.first_biases(states))
        return (hidden * self.last_weights(states).abs()).sum(1) + self.last_bias(states)[:, 0]
