"""The `team` network, over `entities`. One set of weights plays any size of team, with four skills and targets."""

import sys

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.activation import LEAK, activated
from fogline.agents.networks.base import HEARD, Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.definition import Definition, is_plain_linear
from fogline.agents.networks.numba import TEAM_DIGEST
from fogline.agents.networks.ramps import Constants
from fogline.agents.networks.steering import GAITS
from fogline.agents.networks.team_features import (
    BEARINGS_AT,
    OWN_WIDTH,
    POINTERS,
    POOLS,
    PRESENT_AT,
    UNIT_WIDTH,
    team_constants,
    team_features,
)
from fogline.agents.networks.twinned import Twinned
from fogline.agents.observation import Arrays, Observation
from fogline.envs.actions import CAST, INTERACT, NUM_ACTIONS, RUN, SKILL_SLOTS
from fogline.envs.arena.checks import numba_compiles
from fogline.envs.observations.fields import CASTER_ROW


class TeamNetwork(Twinned):
    """Each unit in a target slot is embedded with the same weights.

    The trunk reads the nearest enemy's embedding, the enemies' sum and the allies' sum. It answers with a context, in
    which each unit is scored as a target for each skill, and as something to walk toward or to face.
    """

    def __init__(self, spec: NetworkSpec, observation: Observation) -> None:
        super().__init__(spec, observation)
        self.width = 16 * -(-spec.hidden // 64)
        self.constants = team_constants()
        self.embed = nn.Linear(UNIT_WIDTH, self.width, bias=False)
        self.score = nn.Linear(self.width, SKILL_SLOTS + GAITS, bias=False)
        nn.init.normal_(self.embed.weight, std=(4 / UNIT_WIDTH) ** 0.5)
        nn.init.zeros_(self.score.weight)
        outputs = NUM_ACTIONS + 1 + GAITS * POINTERS.shape[1] + self.width
        self.add_trunk(OWN_WIDTH + POOLS * self.width, outputs, turns=True)

    def features(self, observations: Tensors) -> Tensors:
        features = team_features(observations, self.constants)
        return features | self.heard(observations, features["frame"])

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        embeddings, pools = self.pooled(features["units"])
        outputs, hidden, memory = self.trunk([features["own"], pools], memory, ended, features.get(HEARD))
        logits, values = self.logits(outputs, embeddings, features["own"], features["units"], features["frame"])
        return self.outputs(logits, values, memory, hidden)

    def pooled(self, units: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.embed(units)
        active = nn.functional.leaky_relu(embeddings, LEAK)
        return embeddings, torch.cat([active[:, 0], active[:, :CASTER_ROW].sum(1), active[:, CASTER_ROW:].sum(1)], 1)

    def logits(
        self, outputs: Tensor, embeddings: Tensor, own: Tensor, units: Tensor, frame: Tensor
    ) -> tuple[Tensor, Tensor]:
        """And the values."""
        pointers, for_allies, compass = (self.constants[name] for name in ("pointers", "for_allies", "compass"))
        sizes = [RUN, INTERACT - RUN, CAST - INTERACT, NUM_ACTIONS - CAST, 1, GAITS * POINTERS.shape[1], self.width]
        idle, moves, uses, casts, values, pulls, context = outputs.split(sizes, dim=1)
        scores = self.score(activated(embeddings + context[:, None])) * units[..., PRESENT_AT, None]
        as_targets, unit_pulls = scores.transpose(1, 2).split([SKILL_SLOTS, GAITS], dim=1)
        pull = (
            unit_pulls @ units[..., BEARINGS_AT : BEARINGS_AT + 2] + pulls.unflatten(1, (GAITS, -1)) @ own[:, pointers]
        )
        targets = torch.lerp(as_targets[..., :CASTER_ROW], as_targets[..., CASTER_ROW:], own[:, for_allies, None])
        in_frame = torch.cat([idle, moves + (pull @ compass).flatten(1), uses, casts + targets.flatten(1)], dim=1)
        return in_frame.gather(1, self.constants["actions_in_frame"][frame]), values.squeeze(1)

    def uses_twin(self) -> bool:
        plain_layers = is_plain_linear(self.embed, bias=False) and is_plain_linear(self.score, bias=False)
        return numba_compiles() and plain_layers and DEFINITION.describes(self)

    def compiled_features(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None:
        from fogline.agents.networks.numba.team_features import write_team_features

        write_team_features(observations, rows, out)

    def compiled_decide(self, features: Tensors, memory: Tensor | None, ended: Tensor | None) -> Outputs:
        from fogline.agents.networks.numba.team import Logits, Pooled

        own, units = features["own"], features["units"]
        joined, embeddings = Pooled.apply(self.products, own, units, self.embed.weight.T)
        outputs, hidden, memory = self.trunk([joined], memory, ended, features.get(HEARD), own.shape[0])
        logits, values = Logits.apply(outputs, embeddings, self.score.weight, own, units, features["frame"])
        return self.outputs(logits, values, memory, hidden)

    def hidden_matrices(self) -> list[Tensor]:
        return [*super().hidden_matrices(), self.embed.weight]


_HERE, _FEATURES, _RAMPS, _ACTIVATION = (
    sys.modules[each.__module__] for each in (TeamNetwork, team_features, Constants, activated)
)
DEFINITION = Definition(
    TeamNetwork,
    methods=("forward", "features", "decide", "pooled", "logits"),
    modules=(_HERE, _FEATURES, _RAMPS, _ACTIVATION),
    sources=(_HERE, _FEATURES, _RAMPS, _ACTIVATION, Network.forward),
    digest=TEAM_DIGEST,
)
