"""The `mlp` network: two hidden layers over any observation, flattened."""

import math

from torch import Tensor

from fogline.agents.networks.base import HEARD, Layered, Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.slot_parts import blind_mask, rescale
from fogline.agents.observation import Observation, SlotsObservation
from fogline.envs.policies.transforms import parts_of


class PlainNetwork(Layered):
    """The trunk alone, over any observation, which it flattens. One linear head gives the logits and the value."""

    shown: Tensor

    def __init__(self, spec: NetworkSpec, observation: Observation) -> None:
        super().__init__(spec, observation)
        signals = observation.signals
        parts = {key: part for key, part in parts_of(observation.space).items() if key not in signals.spaces}
        features = sum(math.prod(part.shape) for part in parts.values()) - (signals.width if None in parts else 0)
        self.register_buffer("shown", blind_mask(features) if spec.blind else blind_mask(), persistent=False)
        self._keys = list(parts)
        self.add_trunk(features, observation.num_actions + 1)

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        parts = [features[key].reshape(features[key].shape[0], -1).float() for key in self._keys]
        heard = self.heard(features).get(HEARD)
        if heard is not None and None in features:  # `slots` ends with the signals.
            parts = [parts[0][:, : self.first.in_features]]
        parts = [parts[0] * self.shown] if self.spec.blind else parts
        outputs, hidden, memory = self.trunk(parts, memory, ended, heard)
        logits, values = outputs.split([self.observation.num_actions, 1], dim=1)
        return self.outputs(logits, values.squeeze(1), memory, hidden)

    def start_from(self, other: Network) -> None:
        super().start_from(other)
        if isinstance(self.observation, SlotsObservation) and isinstance(other.observation, SlotsObservation):
            rescale(self.first.weight, other.observation.factors(self.observation))
