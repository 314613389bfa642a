"""The `entity` network: two hidden layers over `slots`, with a scorer of targets and one of directions."""

import torch
from torch import Tensor, nn

from fogline.agents.networks.base import HEARD, Layered, Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.slot_parts import FixedFeatures, Steering, TargetScorer, blind_mask, rescale
from fogline.agents.observation import SlotsObservation
from fogline.envs.actions import CAST, INTERACT, NUM_ACTIONS, RUN
from fogline.envs.observations.layout import NUM_OBSERVED

_KINDS = RUN, INTERACT - RUN, CAST - INTERACT, NUM_ACTIONS - CAST  # how many actions idle, move, use and cast


class EntityNetwork(Layered):
    """The trunk over `slots`, with two scorers that add to its logits.

    One rates each skill on each target, from that target's own features. The other rates each direction, by how well it
    points to the things that the unit knows of.
    """

    observation: SlotsObservation
    shown: Tensor

    def __init__(self, spec: NetworkSpec, observation: SlotsObservation) -> None:
        super().__init__(spec, observation)
        self.register_buffer("shown", blind_mask(), persistent=False)
        self.fixed = FixedFeatures(observation.scales)
        self.steering, self.targets = Steering(self.fixed.pointers), TargetScorer()
        self.add_trunk(NUM_OBSERVED + self.fixed.width, NUM_ACTIONS + 1 + self.steering.width + self.targets.width)
        nn.init.zeros_(self.targets.score.weight)

    def features(self, observations: Tensors) -> Tensors:
        seen = observations[None][:, :NUM_OBSERVED]  # SB3 hands over what a scenario appends too.
        inputs, vectors = self.fixed(seen * self.shown if self.spec.blind else seen)
        return {"inputs": inputs, "vectors": vectors} | self.heard(observations)

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        outputs, hidden, memory = self.trunk([features["inputs"]], memory, ended, features.get(HEARD))
        sizes = [*_KINDS, 1, self.steering.width, self.targets.width]
        idle, moves, uses, casts, values, pulls, context = outputs.split(sizes, dim=1)
        moves = moves + self.steering(pulls, features["vectors"])
        casts = casts + self.targets(context, features["inputs"])
        return self.outputs(torch.cat([idle, moves, uses, casts], dim=1), values.squeeze(1), memory, hidden)

    def start_from(self, other: Network) -> None:
        """Its other features are directions and thresholds, which have no scale."""
        super().start_from(other)
        assert isinstance(other.observation, SlotsObservation)
        factors, scorer = other.observation.factors(self.observation), self.targets
        rescale(self.first.weight, factors)
        rescale(scorer.target.weight, factors[scorer.slot_columns[: scorer.target.in_features].tolist()])
