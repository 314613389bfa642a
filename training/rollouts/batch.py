"""What an algorithm sees of some samples. A sample is one unit at one tick."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from fogline.agents.draws import masked_log_probs
from fogline.agents.networks.base import Network, Outputs
from fogline.envs.support.errors import InputError
from fogline.training.rollouts.categorical import Terms, terms_of

Key = str | tuple[str, Any]  # A group's columns have pairs, as in ("truth", "enemies.x").


class _Column:
    """The batch's rows of a column, which are gathered when they are first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, batch: "Choices", owner: type) -> Tensor:
        return self if batch is None else vars(batch).setdefault(self._name, batch._gather(self._name))


class Choices(ABC):
    """One factor of the policy: what the units do, or what they say. `Batch` says what each attribute is."""

    logits: Tensor
    masks = _Column()
    has_choice = _Column()
    actions = _Column()
    old_log_probs = _Column()
    advantages = _Column()
    teacher_actions = _Column()

    @cached_property
    def log_probs(self) -> Tensor:
        """(samples, actions): the policy's log-probabilities, with the illegal actions masked."""
        return masked_log_probs(self.logits, self.masks)

    @cached_property
    def probabilities(self) -> Tensor:
        return self.log_probs.softmax(1)  # `exp` takes several times as long on the masked ones.

    def log_prob(self, actions: Tensor) -> Tensor:
        """(samples,): that of one legal action each. It is faster than `log_probs`."""
        return self.logits.gather(1, actions[:, None])[:, 0] - self._terms.log_normaliser

    @property
    def entropy(self) -> Tensor:
        """(samples,)"""
        return self._terms.entropy

    @property
    def kl(self) -> Tensor:
        """(samples,): the KL divergence from the policy that played."""
        return self._terms.kl

    def mean(self, values: Tensor) -> Tensor:
        """The mean of one value per sample, over the samples that had a choice."""
        return values.float() @ self._choice_weights

    @cached_property
    def _terms(self) -> Terms:
        return terms_of(self.logits, self.masks, self.old_log_probs)

    @cached_property
    def _choice_weights(self) -> Tensor:
        return self.has_choice / self.has_choice.sum().clamp(min=1)

    @abstractmethod
    def _gather(self, key: Key) -> Tensor: ...


class Speech(Choices):
    """Its actions are 0 for silence, or a symbol. A unit has a choice if it is alive, and its team has a radio."""

    def __init__(self, batch: "Batch", logits: Tensor) -> None:
        self._batch, self.logits = weakref.proxy(batch), logits  # A cycle would keep the tensors for long.

    def _gather(self, key: Key) -> Tensor:
        return self._batch.advantages if key == "advantages" else self._batch._gather(f"speech.{key}")


class Batch(Choices):
    """Tensors on the network's device, each with a row per sample.

    Attributes:
        logits: (samples, actions), before masking. They, `values` and `outputs` carry gradients.
        values: the estimates of the return, from `Algorithm.values`.
        own_values: the network's own estimates, without a critic's help.
        masks: (samples, actions) bool: the legal actions.
        has_choice: false for a unit that is dead, stunned or winding up.
        actions: those that were taken.
        old_log_probs: (samples, actions), of the policy that played.
        old_values: the estimates when it played, as `Rollout.values` has them.
        advantages, returns: from `Algorithm.advantages`.
        teacher_actions: what the teacher would have done, or -1. Those of `speech` are -1 if it never speaks.
        speech: what the units say, under the same names as what they do. None without a radio.
    """

    values: Tensor
    own_values: Tensor
    speech: Speech | None = None
    old_values = _Column()
    returns = _Column()

    def __init__(
        self, columns: Mapping[Key, Tensor], rows: Tensor | slice, network: Network, teams: int | None
    ) -> None:
        """`rows` are (ticks, sequences), or a slice of one tick. If a team's are adjacent, `teams` counts those."""
        self._columns, self._rows, self._network, self._teams = columns, rows, network, teams
        self._device, self.products = network.device, network.products
        self._further: Callable[[], dict[str, Tensor]] = dict
        self.logged: dict[str, Tensor] = {}

    @cached_property
    def outputs(self) -> dict[str, Tensor]:
        """The network's further outputs. A built-in one has its last layer, "hidden"."""
        return {name: part.float() if part.is_floating_point() else part for name, part in self._further().items()}

    @cached_property
    def observations(self) -> Any:
        """As the network is given them: a tensor, or a dict of tensors."""
        parts = self._group("features" if self._network.features_are_observations else "observations")
        if not parts:
            raise InputError("observations are kept only for a subclass of an algorithm")
        return parts.get(None, parts)

    @cached_property
    def truth(self) -> dict[str, Tensor]:
        """The columns that the algorithm's `truth` names."""
        return self._group("truth")

    @cached_property
    def states(self) -> Tensor:
        """(teams, features): the algorithm's `critic_input`. `by_sample` turns a row per team into one per sample."""
        places = self._gather("team")
        if self._teams is not None:
            places = places[torch.searchsorted(self.team_of, torch.arange(self._teams, device=self._device))]
        return self._columns["states"].index_select(0, places)

    def by_team(self, values: Tensor, size: int) -> Tensor:
        """(teams, size, ...) from (samples, ...), padded with zeros. It needs an algorithm with `whole_teams`."""
        if self._teams is None:
            raise InputError("by_team needs an algorithm with whole_teams = True")
        padded = values.new_zeros(self._teams, size, *values.shape[1:])
        return padded.index_put((self.team_of, self.slots), values)

    def by_sample(self, values: Tensor) -> Tensor:
        """(samples, ...) from (teams, ...): each sample gets its team's."""
        return values if self._teams is None else values.index_select(0, self.team_of)

    @cached_property
    def slots(self) -> Tensor:
        """Each unit's place in its team."""
        return self._gather("slots")

    def log(self, **scalars: Tensor) -> None:
        """Add columns to the history that are no part of the loss."""
        self.logged |= scalars

    def outputs_of(self, network: nn.Module) -> Outputs:
        """The `logits`, `values` and `speech` of a copy of the network. A memory starts as that which played."""
        network, features = self._network.with_module(network), self._group("features")
        if not network.spec.memory:
            return network.decide_quickly(features)
        if isinstance(self._rows, slice):
            raise InputError("a network with memory can be run on a batch only in the update")
        memory = self._columns["memory"].index_select(0, self._rows[0])
        return network.decide_quickly(features, memory, self._gather("over").view_as(self._rows))

    def set_outputs(
        self, logits: Tensor, values: Tensor, further: Callable[[], dict[str, Tensor]], speech: Tensor | None = None
    ) -> None:
        self.logits, self.values, self.own_values, self._further = logits, values, values, further
        self.speech = None if speech is None else Speech(self, speech)

    @cached_property
    def team_of(self) -> Tensor:
        """Each sample's row of `states`."""
        if self._teams is None:
            return torch.arange(len(self.slots), device=self._device)
        places = self._gather("team")
        return (places.diff(prepend=places[:1]) != 0).cumsum(0)

    def _gather(self, key: Key) -> Tensor:
        if key not in self._columns:
            raise InputError(f"batch.{key} is not known yet while the games are played")
        column, rows = self._columns[key], self._rows
        return column[rows].to(self._device) if isinstance(rows, slice) else column.index_select(0, rows.flatten())

    def _group(self, group: str) -> dict[Any, Tensor]:
        return {key[1]: self._gather(key) for key in self._columns if isinstance(key, tuple) and key[0] == group}
