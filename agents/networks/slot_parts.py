"""The parts of the "entity" network that use what an observation's fields mean.

A plain MLP must learn "go toward the enemy" once per direction, and "hit the weakest" once per slot. These share it.
"""

import torch
from torch import Tensor, nn

from fogline.agents.networks.activation import activated
from fogline.agents.networks.steering import COMPASS, GAITS
from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.observations.layout import LAYOUT, NUM_OBSERVED
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array

_BLIND_FIELDS = ("game.clock", "me.slot", *(f"me.{role}" for role in ROLES))

# Fields that point somewhere, with {} for the axis. The first is one's own facing.
_POINTERS = (
    "me.facing_{}",
    "enemies.d{}",
    "allies.d{}",
    "nearest.heading_{}",
    "objectives.heading_{}",
    "door.d{}",
    "noise.{}",
)
# A field's first slot, and whole numbers of cells or ticks that matter: a skill's range, a cooldown about to end.
_THRESHOLDS = {
    "enemies.distance": (1, 2, 3, 4, 5, 6),
    **{f"me.cooldown_{slot}": (0, 1) for slot in range(SKILL_SLOTS)},
    **{f"nearest.cooldown_{slot}": (0,) for slot in range(SKILL_SLOTS)},
    "game.zone_margin": (-1, 0),
}
_USUAL_SCALE = 1 / 8  # Of cells and cooldowns, unless a map is very large or a cooldown very long.


def columns(name: str) -> list[int]:
    """Where a field's slots lie in the observation."""
    return list(range(NUM_OBSERVED)[LAYOUT[name]])


def blind_mask(features: int = NUM_OBSERVED) -> Tensor:
    """(features,): 1 for what a blind network still sees."""
    shown = torch.zeros(features)
    shown[[column for name in _BLIND_FIELDS for column in columns(name)]] = 1
    return shown


@torch.no_grad()
def rescale(weight: Tensor, factors: Array) -> None:
    """Multiply the weights of the first inputs."""
    weight[:, : len(factors)] *= torch.from_numpy(factors).to(weight.device)


class FixedFeatures(nn.Module):
    """Fixed features: a unit vector toward each thing, how squarely one faces it, and sharp thresholds."""

    pointer_columns: Tensor
    threshold_columns: Tensor
    thresholds: Tensor
    steps_per_unit: Tensor

    def __init__(self, scales: Array | None = None) -> None:
        super().__init__()
        pointers = [column for axis in "xy" for field in _POINTERS for column in columns(field.format(axis))]
        steps = [(columns(field)[0], float(level)) for field, levels in _THRESHOLDS.items() for level in levels]
        self.register_buffer("pointer_columns", torch.tensor(pointers), persistent=False)
        self.register_buffer("threshold_columns", torch.tensor([column for column, _ in steps]), persistent=False)
        self.register_buffer("thresholds", torch.tensor([level for _, level in steps]), persistent=False)
        per_unit = [1 / (_USUAL_SCALE if scales is None else float(scales[column])) for column, _ in steps]
        self.register_buffer("steps_per_unit", torch.tensor(per_unit), persistent=False)
        self.pointers = len(pointers) // 2
        self.width = self.pointers + len(steps)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The observations with the features appended, and the unit vectors, as (rows, 2, pointers)."""
        vectors = _pick(observations, self.pointer_columns).view(-1, 2, self.pointers)
        squares = vectors * vectors
        vectors = vectors * (squares[:, :1] + squares[:, 1:] + 1e-8).rsqrt_()
        products = vectors * vectors[:, :, :1]
        above = (_pick(observations, self.threshold_columns) * self.steps_per_unit - self.thresholds).clamp_(0, 1)
        return torch.cat([observations, products[:, 0] + products[:, 1], above], dim=1), vectors


class Steering(nn.Module):
    """Scores each direction by how well it agrees with each pointer, weighted by how much that thing attracts."""

    compass: Tensor

    def __init__(self, pointers: int) -> None:
        super().__init__()
        self.width = GAITS * pointers
        # One product sums over pointers and projects on the directions: (axis, gait, pointer) -> (gait, direction).
        compass = torch.einsum("ad,gh,p->agphd", torch.from_numpy(COMPASS), torch.eye(GAITS), torch.ones(pointers))
        self.register_buffer("compass", compass.reshape(-1, GAITS * 8), persistent=False)

    def forward(self, pulls: Tensor, vectors: Tensor) -> Tensor:
        """(rows, 24): run, sneak and face, by direction, from the network's `pulls` (rows, width)."""
        x, y = (torch.cat([vectors[:, axis]] * GAITS, dim=1) for axis in range(2))
        along_x, along_y = self.compass.chunk(2)
        return torch.addmm((pulls * x) @ along_x, pulls * y, along_y)


class TargetScorer(nn.Module):
    """Scores each skill on each target from that target's own features, with the same weights for every slot."""

    slot_columns: Tensor
    width = 16

    def __init__(self) -> None:
        super().__init__()
        fields = [columns(name) for name in LAYOUT if name.startswith("enemies.")]
        # For a skill that helps, the same slot number means oneself, and then the allies.
        fields += [columns(f"me.{name}") + columns(f"allies.{name}") for name in ("health", "hurt", "carrying")]
        self.register_buffer("slot_columns", torch.tensor(fields).T.flatten(), persistent=False)
        self.target = nn.Linear(len(fields), self.width, bias=False)
        self.score = nn.Linear(self.width, SKILL_SLOTS, bias=False)

    def forward(self, context: Tensor, observations: Tensor) -> Tensor:
        """(rows, 16): by skill, then target, in the network's `context` (rows, width)."""
        targets = _pick(observations, self.slot_columns).view(-1, TARGET_SLOTS, self.target.in_features)
        joint = activated(self.target(targets) + context[:, None])
        return self.score(joint).transpose(1, 2).flatten(1)


def _pick(observations: Tensor, chosen: Tensor) -> Tensor:
    return observations.gather(1, chosen.expand(observations.shape[0], -1))
