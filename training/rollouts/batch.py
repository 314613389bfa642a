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
from fogline.training.rollouts.categorical import PolicyTerms, terms_of

Key = str | tuple[str, Any]  # A group's columns have pairs, as in ("truth", "enemies.x").


def _not_yet(key: Key) -> InputError:
    return InputError(f"batch.{key} is not known yet while the games are played")


class _Column:
    """The batch's rows of a column, which are gathered when they are first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, batch: "Choices", owner: type) -> Tensor:
        return self if batch is None else vars(batch).setdefault(self._name, batch._gather(self._name))


class Choices(ABC):
    """One factor of the policy: the units' actions in a `Batch`, or their symbols in a `Speech`.

    Both have these members, so a policy loss that is written for `batch` also works on `batch.speech`.
    """

    logits: Tensor
    """The network's logits before masking, of shape (samples, actions). They carry gradients.

    In a run of several scenarios they are as wide as the widest needs, and the actions to spare are masked.
    """
    masks = _Column()
    """A bool tensor of shape (samples, actions), which is true for the legal actions."""
    has_choice = _Column()
    """A bool tensor of shape (samples,). For actions, it is false for a unit that is dead, stunned or winding up."""
    actions = _Column()
    """The actions that were taken, as an int64 tensor of shape (samples,)."""
    old_log_probs = _Column()
    """The masked log-probabilities from which those were drawn, of shape (samples, actions)."""
    advantages = _Column()
    """The advantages from `Algorithm.advantages`, of shape (samples,). Actions and speech have the same."""
    teacher_actions = _Column()
    """What the teacher would have chosen, as an int64 tensor of shape (samples,).

    It is -1 unless the algorithm's `needs_teacher` was true, and in `speech` also if the teacher never speaks.
    """

    @cached_property
    def log_probs(self) -> Tensor:
        """The policy's log-probabilities, of shape (samples, actions). Those of illegal actions are about -1e9."""
        return masked_log_probs(self.logits, self.masks)

    @cached_property
    def probabilities(self) -> Tensor:
        """The policy's probabilities, of shape (samples, actions). Those of illegal actions are 0."""
        return self.log_probs.softmax(1)  # `exp` takes several times as long on the masked ones.

    def log_prob(self, actions: Tensor) -> Tensor:
        """The log-probability of one action for each sample. It is faster than indexing `log_probs`.

        Args:
            actions: A legal action for each sample, as an int64 tensor of shape (samples,).

        Returns:
            A tensor of shape (samples,).
        """
        return self.logits.gather(1, actions[:, None])[:, 0] - self._terms.log_normaliser

    @property
    def entropy(self) -> Tensor:
        """The policy's entropy over the legal actions, of shape (samples,). It is faster than from `log_probs`."""
        return self._terms.entropy

    @property
    def kl(self) -> Tensor:
        """The KL divergence KL(present policy || policy that played), of shape (samples,)."""
        if not self._has_played:
            raise _not_yet("kl")
        return self._terms.kl

    def mean(self, values: Tensor) -> Tensor:
        """Average over the samples that `has_choice` marks.

        Args:
            values: A tensor of shape (samples,).

        Returns:
            A scalar tensor, which is 0 if no sample has a choice.
        """
        return values.float() @ self._choice_weights

    @cached_property
    def _terms(self) -> PolicyTerms:
        old_log_probs = self.old_log_probs if self._has_played else torch.zeros_like(self.logits)
        return terms_of(self.logits, self.masks, old_log_probs)

    @property
    @abstractmethod
    def _has_played(self) -> bool:
        """False while the actions are still being chosen."""

    @cached_property
    def _choice_weights(self) -> Tensor:
        return self.has_choice / self.has_choice.sum().clamp(min=1)

    @abstractmethod
    def _gather(self, key: Key) -> Tensor: ...


class Speech(Choices):
    """What the units say on a radio. It is `batch.speech`, and has the members of `Choices`.

    Its "actions" are 0 for silence and then each symbol, so its `logits` have the shape (samples, 1 + symbols). A unit
    has a choice if it is alive and its team has a radio, even while it is stunned.
    """

    def __init__(self, batch: "Batch", logits: Tensor) -> None:
        self._batch, self.logits = weakref.proxy(batch), logits  # A cycle would keep the tensors for long.

    @property
    def _has_played(self) -> bool:
        return self._batch._has_played

    def _gather(self, key: Key) -> Tensor:
        return self._batch.advantages if key == "advantages" else self._batch._gather(f"speech.{key}")


class Batch(Choices):
    """The samples that an algorithm's methods are given. A sample is one unit at one tick.

    It has all the members of [Choices][fogline.training.rollouts.batch.Choices], such as `logits`, `actions`,
    `advantages` and `mean`, and those below. All tensors are on the network's device. A radio changes none of them, as
    speech is a second factor of the policy.

    In `losses`, a batch is a minibatch. While the games are played, it is one tick, and lacks what is known only later:
    `actions`, `old_log_probs`, `old_values`, `advantages`, `returns`, `teacher_actions` and `kl`. To read one of those
    then raises an `InputError`.
    """

    values: Tensor
    """The estimates of the return from `Algorithm.values`, of shape (samples,). They carry gradients."""
    own_values: Tensor
    """The network's own estimates, without a critic's help, of shape (samples,). They carry gradients."""
    speech: Speech | None = None
    """What the units say, or None without a radio."""
    old_values = _Column()
    """The estimates when the rollout was played, of shape (samples,).

    Without `whole_teams`, units that share their rewards have their team's mean estimate.
    """
    returns = _Column()
    """The targets for the values, from `Algorithm.advantages`, of shape (samples,)."""

    def __init__(
        self, columns: Mapping[Key, Tensor], rows: Tensor | slice, network: Network, teams: int | None
    ) -> None:
        """The trainer makes batches.

        Args:
            columns: All the samples of an update, by column.
            rows: Those of this batch: a tensor of shape (ticks, sequences), or a slice of one tick.
            network: The network that is being trained.
            teams: If each team's rows are adjacent, the number of such groups. Otherwise None.
        """
        self._columns, self._rows, self._network, self._teams = columns, rows, network, teams
        self._device, self.products = network.device, network.products
        self._further: Callable[[], dict[str, Tensor]] = dict
        self.logged: dict[str, Tensor] = {}

    @cached_property
    def outputs(self) -> dict[str, Tensor]:
        """The network's further outputs by name, each with a row per sample. They carry gradients.

        A built-in network gives its last hidden layer as `"hidden"`, of shape (samples, hidden). That of `skill` and
        `team` describes their turned view, so directions in it are not those of `truth`.
        """
        return {name: part.float() if part.is_floating_point() else part for name, part in self._further().items()}

    @cached_property
    def observations(self) -> Any:
        """What the units saw: a tensor of shape (samples, ...), or for a `Dict` observation a dict of such tensors.

        The dict of `entities-v1` does not include the book of kits.
        """
        parts = self._group("features" if self._network.features_are_observations else "observations")
        if not parts:
            raise InputError("observations are kept only for a subclass of an algorithm")
        return parts.get(None, parts)

    @cached_property
    def truth(self) -> dict[str, Tensor]:
        """What no policy may see: the columns that the algorithm's `truth` names, as float32 tensors.

        | name | shape | whose |
        |---|---|---|
        | `me.FIELD` | (samples,) | the unit's own |
        | `team.FIELD` | (samples, sizes.team) | that of each unit of its team, itself included |
        | `enemies.FIELD` | (samples, sizes.enemies) | that of each unit of all other teams |

        Units are in the arena's order, padded with zeros. A field is `alive`, `visible` (to this unit, now), or one of
        these columns of the world's units: `x`, `y`, `facing`, `kit`, `health`, `mana`, `potions`, `skill`, `windup`,
        `stun`, `slow`, `block`, `carrying`, `statuses`, `aim_x`, `aim_y`, `lag`, `respawn`, `action` and `illegal`. The
        values are the game's own integers, unscaled. `x`, `y`, `facing` and `action` are in the frame of the unit's
        team.
        """
        return self._group("truth")

    @cached_property
    def states(self) -> Tensor:
        """The input of a central critic, of shape (teams, features). The algorithm's `critic_input` says which.

        - `"state"` is `arena.state(team)`, padded with zeros to `sizes.state` features.
        - `"tallies"` are 70 features: the team's averages of health, mana, cooldowns, progress and the like, less those
          of its rivals, and then plus those. They mean the same in every scenario and on every map.

        A row is one team at one tick. In a minibatch without `whole_teams`, each sample has a row of its own. Either
        way, `by_sample` gives each sample its row.
        """
        places = self._gather("team")
        if self._teams is not None:
            places = places[torch.searchsorted(self.team_of, torch.arange(self._teams, device=self._device))]
        return self._columns["states"].index_select(0, places)

    def by_team(self, values: Tensor, size: int) -> Tensor:
        """Group the samples by team and tick. In a minibatch, it needs an algorithm with `whole_teams`.

        Args:
            values: A tensor of shape (samples, ...).
            size: The units to make room for in each team, usually `sizes.team`.

        Returns:
            A tensor of shape (teams, size, ...), padded with zeros. Its rows are those of `states`.
        """
        if self._teams is None:
            raise InputError("by_team needs an algorithm with whole_teams = True")
        padded = values.new_zeros(self._teams, size, *values.shape[1:])
        return padded.index_put((self.team_of, self.slots), values)

    def by_sample(self, values: Tensor) -> Tensor:
        """Give each sample its team's row.

        Args:
            values: A tensor of shape (teams, ...), with the rows of `states`.

        Returns:
            A tensor of shape (samples, ...).
        """
        return values if self._teams is None else values.index_select(0, self.team_of)

    @cached_property
    def slots(self) -> Tensor:
        """Each unit's place in its team, counted from 0, as an int64 tensor of shape (samples,)."""
        return self._gather("slots")

    def log(self, **scalars: Tensor) -> None:
        """Add columns to `run.history` that are no part of the loss. Call it in `losses`.

        Args:
            **scalars: A scalar tensor for each column. The history has its mean over the update's minibatches.
        """
        self.logged |= scalars

    def outputs_of(self, network: nn.Module) -> Outputs:
        """Run a copy of the network, such as a frozen or a target network, on these samples.

        A network with memory starts from the memory that played, and can be run only in a minibatch.

        Args:
            network: A copy of the algorithm's `network`, as `copy.deepcopy` makes it.

        Returns:
            A named tuple. Its `logits` are unmasked and have the shape (samples, actions), and its `values` have the
            shape (samples,). `speech` has the logits of speech, or is None. `further` is like `outputs`, and `memory`
            is the memory after the last tick, or None.
        """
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
        """For the trainer: attach the network's `logits`, `values`, `further` outputs and logits of `speech`."""
        self.logits, self.values, self.own_values, self._further = logits, values, values, further
        self.speech = None if speech is None else Speech(self, speech)

    @cached_property
    def team_of(self) -> Tensor:
        """Each sample's row of `states`, as an int64 tensor of shape (samples,)."""
        if self._teams is None:
            return torch.arange(len(self.slots), device=self._device)
        places = self._gather("team")
        return (places.diff(prepend=places[:1]) != 0).cumsum(0)

    @property
    def _has_played(self) -> bool:
        return "old_log_probs" in self._columns

    def _gather(self, key: Key) -> Tensor:
        if key not in self._columns:
            raise _not_yet(key)
        column, rows = self._columns[key], self._rows
        return column[rows].to(self._device) if isinstance(rows, slice) else column.index_select(0, rows.flatten())

    def _group(self, group: str) -> dict[Any, Tensor]:
        return {key[1]: self._gather(key) for key in self._columns if isinstance(key, tuple) and key[0] == group}
