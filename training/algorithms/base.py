"""What an algorithm decides: how it values, explores, estimates advantages and computes its loss."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from fogline.envs.support.columns import Array
from fogline.training.rollouts.batch import Batch, Speech
from fogline.training.rollouts.rollout import Rollout
from fogline.training.rollouts.truth import Sizes
from fogline.training.settings import schema


class Algorithm(nn.Module, ABC):
    """The trainer collects rollouts, asks for their `advantages`, and takes gradient steps on the `losses`.

    Layers that `__init__` adds are trained with the network. They, and all other attributes, are saved with the run
    for resuming, but are no part of the policy: that is the network alone, so it acts on what its unit knows.

    `values` and `behaviour` run in several threads at once, or on copies on Ray's workers, so they must change nothing.

    Attributes:
        settings: the run's, as an instance of the class's `Settings`.
        network: the torch module that all learning units share.
        sizes: of the largest `team`, its `enemies` and the `state`.
        spent: the share of the budget that is used, for schedules. `steps` and `updates` count likewise.
        learning_rate_scale: a factor on the scheduled learning rate.
    """

    Settings: ClassVar[type[schema.Settings]] = schema.Settings
    truth: tuple[str, ...] = ()  # the columns of `batch.truth`, such as "enemies.x"
    critic_input: str | None = None  # what `batch.states` holds: "state" or "tallies"
    whole_teams = False  # Every unit has a sample at every tick, and a minibatch holds whole teams.
    q_values = False  # The logits are action values, and the policy takes the best.
    tolerates_bfloat16 = False

    network: nn.Module

    def __init__(self, settings: schema.Settings, network: nn.Module, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        vars(self)["network"] = network  # Not as a submodule, so that `state_dict()` has only the algorithm's own.
        self.spent, self.steps, self.updates = 0.0, 0, 0
        self.learning_rate_scale = 1.0

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The loss on one minibatch, as named scalars. They are summed, and each is a column of the history."""

    def advantages(self, rollout: Rollout) -> tuple[Array, Array]:
        """Each sample's generalised advantage estimate (GAE), standardised, and its lambda-return."""
        gamma, values = self.settings.gamma, rollout.values
        next_values = np.where(rollout.ended, rollout.final_values, values[1:])
        td_errors = rollout.rewards + gamma * next_values - values[:-1]
        advantages = discounted_sums(td_errors, gamma * self.settings.gae_lambda, rollout.ended)
        return standardised(advantages, rollout), rollout.by_sample(advantages + values[:-1])

    def values(self, batch: Batch) -> Tensor:
        """The return that each unit expects. Here `batch.values` is the network's own estimate."""
        return batch.values

    def behaviour(self, batch: Batch) -> Tensor:
        """The logits from which the training games draw their legal actions."""
        return batch.logits

    def speech_behaviour(self, speech: Speech) -> Tensor:
        """The same for what the units say, given `batch.speech`."""
        return speech.logits

    def selected(self, advantages: Array) -> Array:
        """Which samples are worth a gradient. With memory or `whole_teams`, it must be all."""
        return np.ones(len(advantages), bool)

    def before_update(self, rollouts: list[Rollout]) -> None:
        """Called once their advantages are known, before the first gradient step."""

    def advance_schedules(self) -> None:
        """Called after the last gradient step. Apart from `after_update`, so that an override of that loses nothing."""

    def after_update(self, means: dict[str, float]) -> None:
        """Called next, with the mean of each loss and of all that the batches logged."""

    @property
    def needs_teacher(self) -> bool:
        """Whether the next rollouts are to have `batch.teacher_actions`."""
        return False

    def hidden_matrices(self) -> list[Tensor]:
        """Those of its own weights that Muon trains. Adam trains the rest."""
        return []


def discounted_sums(terms: Array, decay: float, ended: Array) -> Array:
    """Each tick's term, plus the later ones of the same game at a discount."""
    sums, decays = terms.astype(np.float32), np.float32(decay) * ~ended
    for tick in reversed(range(len(sums) - 1)):
        sums[tick] += decays[tick] * sums[tick + 1]
    return sums


def standardised(values: Array, rollout: Rollout) -> Array:
    """By sample, with mean 0 and deviation 1 among the samples that had a choice."""
    values = rollout.by_sample(values)
    decisions = values[rollout.columns["has_choice"]]
    return (values - decisions.mean()) / (decisions.std() + 1e-8) if len(decisions) > 1 else values
