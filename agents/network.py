"""The policy and value network that every unit of a team shares, and how actions are drawn from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.entities import Cues, Steering, TargetScorer, activated, columns
from fogline.agents.observation import SlotsObservation
from fogline.envs.actions import CAST, INTERACT, NUM_ACTIONS, RUN
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.envs.scenario import ROLES

_BLIND_FIELDS = ("game.clock", "me.slot", *(f"me.{role}" for role in ROLES))
_KINDS = RUN, INTERACT - RUN, CAST - INTERACT, NUM_ACTIONS - CAST  # how many actions idle, move, use and cast
_ILLEGAL = 1e9  # Finite, so that 0 * log(0) in the entropy is 0.


@dataclass(frozen=True)
class NetworkSpec:
    """A network's shape. `memory` is the width of its GRU, or 0. A `blind` one sees only the clock and who it is."""

    kind: Literal["entity", "mlp"] = "entity"
    hidden: int = 128
    memory: int = 0
    blind: bool = False


class Network(nn.Module):
    """Observations (rows, features) -> logits (rows, actions) and values (rows,)."""

    shown: Tensor

    def __init__(self, spec: NetworkSpec, observation: SlotsObservation | None = None) -> None:
        super().__init__()
        self.spec, self.observation = spec, observation or SlotsObservation()
        hidden, features, outputs = spec.hidden, NUM_OBSERVED, NUM_ACTIONS + 1
        shown = torch.zeros(NUM_OBSERVED)
        shown[[column for name in _BLIND_FIELDS for column in columns(name)]] = 1
        self.register_buffer("shown", shown, persistent=False)
        if spec.kind == "entity":
            self.cues = Cues(self.observation.scales)
            self.steering = Steering(self.cues.pointers)
            self.targets = TargetScorer()
            features += self.cues.features
            outputs += self.steering.width + self.targets.width
        self.first, self.second = nn.Linear(features, hidden), nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, outputs)  # One wide product is much faster than several narrow ones.
        quiet = [self.head, self.targets.score] if spec.kind == "entity" else [self.head]
        if spec.memory:
            self.gru = nn.GRUCell(hidden, spec.memory)
            self.recall = nn.Linear(spec.memory, hidden, bias=False)
            quiet.append(self.recall)  # So that memory can be added to a trained network without changing its play.
        for layer in (self.first, self.second):
            nn.init.normal_(layer.weight, std=(2 / layer.in_features) ** 0.5)
            nn.init.zeros_(layer.bias)
        for layer in quiet:
            for weight in layer.parameters():
                nn.init.zeros_(weight)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @torch.no_grad()
    def start_from(self, other: "Network") -> None:
        """Take the weights of a network of this shape, converted to this one's scales so that both play alike."""
        self.load_state_dict(other.state_dict(), strict=False)  # Only a new memory's weights can be missing.
        factors = torch.from_numpy(other.observation.factors(self.observation)).to(self.device)
        self.first.weight[:, :NUM_OBSERVED] *= factors
        if self.spec.kind == "entity":  # Its other features are directions and thresholds, which have no scale.
            self.targets.target.weight *= factors[self.targets.slot_columns[: self.targets.target.in_features]]

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that map features to features, as against those that give outputs."""
        recurrent = [self.gru.weight_ih, self.gru.weight_hh, self.recall.weight] if self.spec.memory else []
        return [self.first.weight, self.second.weight, *recurrent]

    def blank_memory(self, rows: int) -> Tensor | None:
        """The memory at the start of a game, if this network has any."""
        return torch.zeros(rows, self.spec.memory, device=self.device) if self.spec.memory else None

    def forward(self, observations: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor | None]:
        """One tick: logits, values and the next memory."""
        observations, vectors, hidden = self._encode(observations)
        if self.spec.memory:
            memory = self.gru(hidden, memory)
        return *self._decide(observations, vectors, hidden, memory), memory

    def unroll(self, observations: Tensor, memory: Tensor, ended: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values of sequences laid out tick by tick. Memory is wiped after `ended` (ticks, sequences)."""
        observations, vectors, hidden = self._encode(observations)
        memories = []
        for inputs, goes_on in zip(hidden.chunk(len(ended)), (~ended[..., None]).float(), strict=True):
            memories.append(self.gru(inputs, memory))
            memory = memories[-1] * goes_on
        return self._decide(observations, vectors, hidden, torch.cat(memories))

    def _encode(self, observations: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        if self.spec.blind:
            observations = observations * self.shown
        inputs, vectors = self.cues(observations) if self.spec.kind == "entity" else (observations, None)
        return observations, vectors, activated(self.first(inputs))

    def _decide(
        self, observations: Tensor, vectors: Tensor | None, hidden: Tensor, memory: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        hidden = self.second(hidden)
        if memory is not None:
            hidden = hidden + self.recall(memory)
        hidden = activated(hidden)
        if vectors is None:
            logits, values = self.head(hidden).split([NUM_ACTIONS, 1], dim=1)
        else:
            sizes = [*_KINDS, 1, self.steering.width, self.targets.width]
            idle, moves, uses, casts, values, pulls, context = self.head(hidden).split(sizes, dim=1)
            moves, casts = moves + self.steering(pulls, vectors), casts + self.targets(context, observations)
            logits = torch.cat([idle, moves, uses, casts], dim=1)
        return logits, values.squeeze(1)


def masked_log_probs(logits: Tensor, masks: Tensor) -> Tensor:
    """Log-probabilities under which illegal actions are never drawn."""
    return (logits + (masks.view(torch.uint8).float() - 1) * _ILLEGAL).log_softmax(dim=1)


def sample(probabilities: Tensor, uniform: np.ndarray) -> np.ndarray:
    """An action per row, from one number in [0, 1) each. One with probability 0 is never drawn."""
    cumulative = probabilities.cumsum(dim=1)
    # Stay strictly below the total, which rounding may have left short of 1.
    marks = torch.from_numpy(uniform).float()[:, None] * (cumulative[:, -1:] * (1 - 1e-6))
    return torch.searchsorted(cumulative, marks, right=True).squeeze(1).clamp_(max=NUM_ACTIONS - 1).numpy()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run torch on `count` threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
