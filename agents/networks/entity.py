"""The `entity` network: two hidden layers over `slots`, with a scorer of targets and one of directions."""

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.base import Layered, Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.slot_parts import Cues, Steering, TargetScorer, blinkers, rescale
from fogline.agents.observation import Arrays, SlotsObservation
from fogline.envs.actions import CAST, INTERACT, NUM_ACTIONS, RUN
from fogline.envs.observations.layout import NUM_OBSERVED

_KINDS = RUN, INTERACT - RUN, CAST - INTERACT, NUM_ACTIONS - CAST  # how many actions idle, move, use and cast


class EntityNetwork(Layered):
    observation: SlotsObservation
    shown: Tensor

    def __init__(self, spec: NetworkSpec, observation: SlotsObservation) -> None:
        super().__init__(spec, observation)
        self.register_buffer("shown", blinkers(), persistent=False)
        self.fixed = Cues(observation.scales)
        self.steering, self.targets = Steering(self.fixed.pointers), TargetScorer()
        self.add_trunk(NUM_OBSERVED + self.fixed.features, NUM_ACTIONS + 1 + self.steering.width + self.targets.width)
        nn.init.zeros_(self.targets.score.weight)

    def cues(self, observations: Tensors) -> Tensors:
        seen = observations[None] * self.shown if self.spec.blind else observations[None]
        inputs, vectors = self.fixed(seen)
        return {"inputs": inputs, "vectors": vectors}

    def decide(self, cues: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        outputs, memory = self.trunk([cues["inputs"]], memory, ended)
        sizes = [*_KINDS, 1, self.steering.width, self.targets.width]
        idle, moves, uses, casts, values, pulls, context = outputs.split(sizes, dim=1)
        moves, casts = moves + self.steering(pulls, cues["vectors"]), casts + self.targets(context, cues["inputs"])
        return torch.cat([idle, moves, uses, casts], dim=1), values.squeeze(1), memory

    def compiled_cues(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None:
        from fogline.agents.networks.numba.entity import write_cues

        seen = observations[None] * self.shown.cpu().numpy() if self.spec.blind else observations[None]
        steps_per_unit = self.fixed.steps_per_unit.cpu().numpy()
        write_cues(np.ascontiguousarray(seen), rows, steps_per_unit, out["inputs"], out["vectors"])

    def compiled_decide(self, cues: Tensors, memory: Tensor | None, ended: Tensor | None) -> Outputs:
        from fogline.agents.networks.numba.entity import Logits

        outputs, memory = self.trunk([cues["inputs"]], memory, ended)
        weights = self.targets.target.weight.T, self.targets.score.weight
        logits, values = Logits.apply(outputs, *weights, cues["inputs"], cues["vectors"].flatten(1))
        return logits, values, memory

    def start_from(self, other: Network) -> None:
        """Its other features are directions and thresholds, which have no scale."""
        super().start_from(other)
        assert isinstance(other.observation, SlotsObservation)
        factors, scorer = other.observation.factors(self.observation), self.targets
        rescale(self.first.weight, factors)
        rescale(scorer.target.weight, factors[scorer.slot_columns[: scorer.target.in_features].tolist()])
