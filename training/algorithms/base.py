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
    """The base class of every algorithm. Subclass it or a shipped algorithm, and give the class to `train(algo=...)`.

    Only `losses` must be defined. In each update, the trainer calls these methods in this order:

    | when | method | what it gives |
    |---|---|---|
    | at each tick of the training games | `values` | the return that each unit expects |
    | | `behaviour`, `speech_behaviour` | the logits from which actions and symbols are drawn |
    | for each rollout | `advantages` | each sample's advantage and return |
    | once | `before_update` | |
    | for each rollout | `selected` | the samples to learn from |
    | for each minibatch | `values` | the same estimates, now with gradients |
    | | `losses` | the terms of the loss |
    | once | `advance_schedules`, `after_update` | |

    `values`, `behaviour` and `speech_behaviour` run in several threads at once, or on copies on Ray's workers, so they
    must change nothing. The others run one at a time.

    **State.** Layers that `__init__` adds are trained with the network. They are saved for resuming, as is every
    attribute that changes: numbers, strings, arrays, tensors, NumPy `Generator`s, containers of those, and anything
    with `state_dict()` and `load_state_dict()`. Any other object that changes is refused, and so is a layer, a buffer
    or an optimiser that `__init__` did not make. The global random generators are seeded from the run's seed.

    **The policy is the network alone.** It acts on what its unit knows, and plays without your algorithm's code. Only
    resuming needs that code again.

    Attributes:
        settings: The run's settings, as an instance of the class's `Settings`.
        network: The torch module that all learning units share. To run a copy of it on a batch, use
            [Batch.outputs_of][fogline.training.Batch.outputs_of].
        sizes: The [Sizes][fogline.training.rollouts.truth.Sizes] of the run's games.
        spent (float): The share of the budget that was used before this update, from 0 to 1. Use it for schedules.
        steps (int): The agent-steps before this update.
        updates (int): The number of updates before this one.
        learning_rate_scale (float): A factor on the scheduled learning rate, which you may change. It starts at 1.
    """

    Settings: ClassVar[type[schema.Settings]] = schema.Settings
    """The class of the algorithm's settings. Each of its fields is a keyword of `train` and an option of the command.

    Yours must subclass that of the algorithm that you derive from. A default that you set in it outranks the preset,
    which otherwise gives your class what it gives to that algorithm.
    """
    truth: tuple[str, ...] = ()
    """The columns that [Batch.truth][fogline.training.Batch.truth] is to have, such as `"enemies.x"`."""
    critic_input: str | None = None
    """What [Batch.states][fogline.training.Batch.states] holds for a central critic: `"state"`, `"tallies"` or None."""
    whole_teams = False
    """If true, every unit has a sample at every tick, and a minibatch holds whole teams. `Batch.by_team` needs it."""
    q_values = False
    """If true, the logits are action values. The policy then takes the best legal action, and a built-in network uses
    layer normalisation.
    """
    tolerates_bfloat16 = False
    """If true, the setting `precision` defaults to bfloat16 on a CPU that has it."""

    network: nn.Module

    def __init__(self, settings: schema.Settings, network: nn.Module, sizes: Sizes) -> None:
        """The trainer makes the algorithm. A subclass takes the same arguments, and passes them on first.

        Args:
            settings: The run's settings.
            network: The network to train.
            sizes: The sizes of the run's games, for making further layers.
        """
        super().__init__()
        self.settings, self.sizes = settings, sizes
        vars(self)["network"] = network  # Not as a submodule, so that `state_dict()` has only the algorithm's own.
        self.spent, self.steps, self.updates = 0.0, 0, 0
        self.learning_rate_scale = 1.0

    @abstractmethod
    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Compute the loss on one minibatch. It sees each whole minibatch once.

        Args:
            batch: The minibatch, with the network's outputs for it.

        Returns:
            Scalar tensors by name. Their sum is minimised, and the mean of each is a column of `run.history`. On a
            radio, losses that train the actions but not `batch.speech` are refused.
        """

    def advantages(self, rollout: Rollout) -> tuple[Array, Array]:
        """Estimate the advantages of one rollout. By default this is generalised advantage estimation (GAE).

        A game that `max_cycles` cut short is bootstrapped from its last observation. One that ended is not. To write
        your own, copy the source, and import its two helpers from `fogline.training.algorithms.base`.

        Args:
            rollout: What the learners did, as NumPy arrays of shape (ticks, worlds, learners).

        Returns:
            Two NumPy arrays of shape (samples,), which become `batch.advantages` and `batch.returns`. By default they
            are the advantages, standardised within the rollout, and the lambda-returns.
        """
        gamma, values = self.settings.gamma, rollout.values
        next_values = np.where(rollout.ended, rollout.final_values, values[1:])
        td_errors = rollout.rewards + gamma * next_values - values[:-1]
        advantages = discounted_sums(td_errors, gamma * self.settings.gae_lambda, rollout.ended)
        return standardised(advantages, rollout), rollout.by_sample(advantages + values[:-1])

    def values(self, batch: Batch) -> Tensor:
        """Estimate the return that each unit expects. Override it to add a central critic.

        It is called while the games are played, when the batch has no actions or returns yet, and again with gradients
        for each minibatch.

        Args:
            batch: The samples. Here `batch.values` is the network's own estimate, which is the default result.

        Returns:
            A tensor of shape (samples,), which `losses` finds in `batch.values`.
        """
        return batch.values

    def behaviour(self, batch: Batch) -> Tensor:
        """Give the logits from which the training games draw their actions. Override it to explore in another way.

        Args:
            batch: The samples of one tick, without actions or returns.

        Returns:
            A tensor of shape (samples, actions), by default `batch.logits`. Illegal actions are masked afterwards.
        """
        return batch.logits

    def speech_behaviour(self, speech: Speech) -> Tensor:
        """Give the logits from which the training games draw what the units say. It is called only on a radio.

        Args:
            speech: The `batch.speech` of one tick.

        Returns:
            A tensor of shape (samples, 1 + symbols), by default `speech.logits`.
        """
        return speech.logits

    def selected(self, advantages: Array) -> Array:
        """Choose the samples of one rollout that the update learns from. With memory or `whole_teams`, it must be all.

        Args:
            advantages: The rollout's advantages, of shape (samples,).

        Returns:
            A bool array of shape (samples,). By default it is all true.
        """
        return np.ones(len(advantages), bool)

    def before_update(self, rollouts: list[Rollout]) -> None:
        """Called before an update's first gradient step. By default it does nothing.

        Args:
            rollouts: The update's rollouts. Their `columns["advantages"]` and `columns["returns"]` are filled in.
        """

    def advance_schedules(self) -> None:
        """Called after an update's last gradient step.

        The shipped algorithms move their schedules here, so that your `after_update` need not call `super()`.
        """

    def after_update(self, means: dict[str, float]) -> None:
        """Called at the end of each update. By default it does nothing.

        Args:
            means: The mean over the minibatches of each loss, and of each value that was given to `batch.log`.
        """

    @property
    def needs_teacher(self) -> bool:
        """Whether the next rollouts are to have `batch.teacher_actions`. The teacher is the setting `imitate`."""
        return False

    def hidden_matrices(self) -> list[Tensor]:
        """The algorithm's own weight matrices that Muon is to train. Adam trains the rest. By default there are
        none.
        """
        return []


def discounted_sums(terms: Array, decay: float, ended: Array) -> Array:
    """Add to each tick's term the later terms of the same episode, at a discount.

    Args:
        terms: An array of shape (ticks, worlds, learners), such as the TD errors.
        decay: The discount per tick.
        ended: A bool array that broadcasts to that shape, and is true at the last tick of an episode.

    Returns:
        A float32 array of the same shape as `terms`.
    """
    sums, decays = terms.astype(np.float32), np.float32(decay) * ~ended
    for tick in reversed(range(len(sums) - 1)):
        sums[tick] += decays[tick] * sums[tick + 1]
    return sums


def standardised(values: Array, rollout: Rollout) -> Array:
    """Pick the samples' values, and scale them to mean 0 and deviation 1 among the samples that had a choice.

    Args:
        values: An array of shape (ticks, worlds, learners).
        rollout: The rollout that they belong to.

    Returns:
        An array of shape (samples,).
    """
    values = rollout.by_sample(values)
    decisions = values[rollout.columns["has_choice"]]
    return (values - decisions.mean()) / (decisions.std() + 1e-8) if len(decisions) > 1 else values
