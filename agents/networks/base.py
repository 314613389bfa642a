"""What the trainer and a policy ask of a network, and the trunk that the built-in ones have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fogline.agents.networks.activation import activated
from fogline.agents.networks.listening import Listening
from fogline.agents.networks.products import Products
from fogline.agents.networks.recurrent import remembered
from fogline.agents.observation import BOOK, Arrays, Observation, blank_rows
from fogline.envs.support.errors import InputError

HEARD = "heard"  # the key of the features from `Listening`
_HEARD_SPREAD = 0.3  # of new weights. With both ends of the radio at 0, neither would have a gradient.

Tensors = dict[Any, Tensor]


class Outputs(NamedTuple):
    """What a network computes for some rows of observations."""

    logits: Tensor  # (rows, actions)
    values: Tensor  # (rows,)
    memory: Tensor | None  # (sequences, memory), after the last tick
    further: dict[str, Tensor]  # (rows, ...) each. A built-in network gives its last hidden layer, as "hidden".
    speech: Tensor | None = None  # (rows, 1 + symbols): the logits of silence and of each symbol

    def joined(self) -> tuple[Tensor, Tensor, Tensor | None]:
        """As a network's call returns them."""
        logits = self.logits if self.speech is None else torch.cat([self.logits, self.speech], dim=1)
        return logits, self.values, self.memory


@dataclass(frozen=True)
class NetworkSpec:
    """A network's shape. `memory` is the width of its GRU, or 0. A `blind` one sees only the clock and who it is.

    A user's `own` is made by the class that `code` names. With `q_values` the logits are action values: the policy
    takes the best, and a built-in network normalises its layers.
    """

    kind: Literal["skill", "team", "entity", "mlp", "own"] = "entity"
    hidden: int = 128
    memory: int = 0
    blind: bool = False
    code: str | None = None
    q_values: bool = False


class Network(nn.Module, ABC):
    """Observations (rows, ...) -> logits (rows, actions), values (rows,) and the next memory.

    It works in two steps. The first, `features`, has no weights, so the trainer takes it once for a row and keeps the
    result. The second is `decide`. These two define a network. `write_features` and `decide_quickly` give the same
    results to within rounding, by a faster way where there is one.

    If its observation's `signals` have symbols, the logits end with one for silence and one for each of them.

    If its observation has a book of kits, it holds that of its own scenarios. To play any other, it is given that
    one's among the observations, under BOOK.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_blank_features",)
    products = Products()  # The trainer lends it faster ones.

    def __init__(self, spec: NetworkSpec, observation: Observation) -> None:
        super().__init__()
        self.spec, self.observation = spec, observation
        if observation.book is not None:
            self.register_buffer(BOOK, torch.tensor(observation.book), persistent=False)

    def forward(
        self, observations: Tensor | Tensors, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        parts = observations if isinstance(observations, dict) else {None: observations}
        return self.decide(self.features(parts), memory).joined()

    def features(self, observations: Tensors) -> Tensors:
        return observations

    def book_in(self, given: Mapping[Any, Any]) -> Tensor:
        return given[BOOK] if BOOK in given else self.get_buffer(BOOK)

    @property
    def features_are_observations(self) -> bool:
        return type(self).features is Network.features

    def empty_features(self, rows: int) -> Arrays:
        """Room for the features of so many rows."""
        return {key: np.empty((rows, *part.shape[1:]), part.dtype) for key, part in self._blank_features.items()}

    @cached_property
    def _blank_features(self) -> Arrays:
        features = self.features(self.tensors(blank_rows(self.observation.space, 1)))
        return {key: part.cpu().numpy() for key, part in features.items()}

    def act(self, observations: Arrays, memory: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        """One tick, for a policy."""
        return self(self.tensors(observations), memory)

    def write_features(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None:
        """Fill `out` with the features of these rows of `observations`."""
        if self.features_are_observations:
            for key, part in observations.items():
                part.take(rows, axis=0, out=out[key], mode="clip")  # Any other mode goes through a buffer.
            return
        chosen = self.tensors({key: part[rows] for key, part in observations.items()})
        for key, features in self.features(chosen).items():
            out[key][:] = features.cpu().numpy()

    def decide_quickly(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        """`decide`, or its compiled twin where there is one."""
        return self.decide(features, memory, ended)

    @abstractmethod
    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        """One tick; or with `ended` (ticks, sequences), whole sequences, laid out tick by tick."""

    @abstractmethod
    def hidden_matrices(self) -> list[Tensor]:
        """The weights that map features to features, as against those that give outputs."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def torch_module(self) -> nn.Module:
        """What a user knows as the network."""
        return self

    def with_module(self, module: nn.Module) -> "Network":
        """The network that computes with `module`, which is a copy of `torch_module`."""
        if not isinstance(module, Network):
            raise InputError(f"expected a copy of the {self.spec.kind!r} network, not a {type(module).__name__}")
        return module

    @property
    def keeps_state(self) -> bool:
        """Whether it has buffers that learning may change, such as the running mean of a BatchNorm."""
        return False

    def learning(self) -> AbstractContextManager[None]:
        """The context for the passes of an update, in which layers that keep state are in training mode."""
        return nullcontext()

    def check_trainable(self) -> None:
        """Refuse a network that plays, but that a new run would not train as its author means."""

    def tensors(self, arrays: Arrays) -> Tensors:
        device = self.device
        return {key: torch.from_numpy(array).to(device) for key, array in arrays.items()}

    def blank_memory(self, rows: int) -> Tensor | None:
        """The memory at the start of a game, if this network has any."""
        return torch.zeros(rows, self.spec.memory, device=self.device) if self.spec.memory else None

    def start_from(self, other: "Network") -> None:
        """Take the weights of a network of this shape, so that both play alike."""
        self.load_state_dict(other.state_dict(), strict=False)


class Layered(Network):
    """Two hidden layers, an optional GRU between them, and one head, as a wide product beats several narrow ones.

    With signals, `listen` adds what is heard to the first layer, and `speak` is a second head.
    """

    def add_trunk(self, features: int, outputs: int, turns: bool = False) -> None:
        hidden, memory = self.spec.hidden, self.spec.memory
        self.first, self.second = nn.Linear(features, hidden), nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, outputs)
        if memory:
            self.gru = nn.GRUCell(hidden, memory)
            self.recall = nn.Linear(memory, hidden, bias=False)
            nn.init.zeros_(self.recall.weight)  # So that a trained network plays on alike when memory is added.
        for layer in (self.first, self.second):
            nn.init.normal_(layer.weight, std=(2 / layer.in_features) ** 0.5)
            nn.init.zeros_(layer.bias)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        if self.observation.signals.listens:
            self.listening = Listening(self.observation, turns)
            self.listen = nn.Linear(len(self.listening.names), hidden, bias=False)
            nn.init.normal_(self.listen.weight, std=_HEARD_SPREAD / max(2, self.observation.signals.speakers) ** 0.5)
        if count := self.observation.signals.speech_logits:
            self.speak = nn.Linear(hidden, count)
            nn.init.normal_(self.speak.weight, std=hidden**-0.5)
            nn.init.zeros_(self.speak.bias)

    @property
    def device(self) -> torch.device:
        """Asked several times a tick, so found without a walk through the layers."""
        return self.head.weight.device if type(self.head) is nn.Linear else super().device

    def heard(self, observations: Tensors, frame: Tensor | None = None) -> Tensors:
        """The features of its signals, if it has any."""
        return {HEARD: self.listening(observations, frame)} if self.observation.signals.listens else {}

    def outputs(self, logits: Tensor, values: Tensor, memory: Tensor | None, hidden: Tensor) -> Outputs:
        speech = self.speak(hidden.float()) if self.observation.signals.symbols else None
        return Outputs(logits, values, memory, {"hidden": hidden}, speech)

    def start_from(self, other: Network) -> None:
        """It keeps what the other has learnt of the signals that both know, and at first ignores the rest."""
        weights = other.state_dict()
        theirs = weights.pop("listen.weight", None)
        self.load_state_dict(weights, strict=False)  # Only the weights of a new memory or radio can be missing.
        if self.observation.signals.listens:
            assert isinstance(other, Layered)
            columns = {} if theirs is None else dict(zip(other.listening.names, theirs.T, strict=True))
            for name, ours in zip(self.listening.names, self.listen.weight.detach().T, strict=True):
                ours[:] = columns.get(name, 0)

    def trunk(
        self,
        parts: Sequence[Tensor],
        memory: Tensor | None,
        ended: Tensor | None,
        heard: Tensor | None = None,
        rows: int | None = None,
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """The head's outputs, the last hidden layer and the next memory. Features beyond so many `rows` are padding."""
        through, rows = self.products, parts[0].shape[0] if rows is None else rows
        sums = through(self.first, through.joined(parts))
        hidden = self._activated(sums if heard is None else sums + through(self.listen, through.joined([heard])))
        sums = through(self.second, hidden)
        if self.spec.memory:
            memory = self.blank_memory(rows) if memory is None else memory
            assert memory is not None
            recalled, memory = remembered(self.gru, hidden, memory, ended, through)
            sums = sums + through(self.recall, through.joined([recalled]))
        hidden = self._activated(sums)
        return through.unpadded(through(self.head, hidden), rows).float(), through.unpadded(hidden, rows), memory

    def _activated(self, sums: Tensor) -> Tensor:
        return activated(nn.functional.layer_norm(sums, sums.shape[1:]) if self.spec.q_values else sums)

    def hidden_matrices(self) -> list[Tensor]:
        recurrent = [self.gru.weight_ih, self.gru.weight_hh, self.recall.weight] if self.spec.memory else []
        listening = [self.listen.weight] if self.observation.signals.listens else []
        return [self.first.weight, self.second.weight, *recurrent, *listening]
