"""What a reference algorithm is given, and what it must say."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from torch import Tensor

from fogline.training.algorithms.critic import Critic
from fogline.training.config import TrainConfig


class Teams(NamedTuple):
    """Teams at one tick each, and what the network that all units share makes of each unit's observation."""

    logits: Tensor  # (teams, units, actions)
    values: Tensor  # (teams, units)
    legal: Tensor  # (teams, units, actions) bool. A dead unit may only idle.
    states: Tensor  # (teams, features): `arena.state(team)`, if the method has `features`


class Outcomes(NamedTuple):
    """What then happened, (teams, units) each."""

    actions: Tensor
    log_probs: Tensor  # of those actions, when they were taken
    values: Tensor  # what `Method.values` then said
    returns: Tensor  # the lambda-returns that follow from those values
    advantages: Tensor  # returns less values, standardised over the rollout


class Method(Critic, ABC):
    """Its own weights serve training only: the policy is the network alone, so it acts on what its unit knows."""

    # The settings of `train` that it has by default. These turn off what only Fogline's own PPO does.
    DEFAULTS: ClassVar[dict[str, Any]] = {
        **{"optimizer": "adam", "keep": 1.0, "credit": 0.0, "kl_weight": 0.0, "average": 0.0},
        **{"critic": "observation", "gamma": 0.99, "max_grad_norm": 10.0},
    }
    q_values: ClassVar[bool] = False  # The logits are action values.

    def __init__(self, config: TrainConfig, units: int, features: int) -> None:
        """No team has more `units`, and no state more `features`."""
        super().__init__()
        self.features = features if config.critic == "state" else 0

    @abstractmethod
    def values(self, teams: Teams) -> Tensor:
        """(teams, units): the return that each unit expects, from which earlier ticks bootstrap."""

    def behaviour(self, teams: Teams, epsilon: float) -> Tensor:
        """The logits from which the training games draw their legal actions."""
        return teams.logits

    def adapt(self, returns: Tensor) -> None:
        """Called with a rollout's returns, before it is learnt from."""

    @abstractmethod
    def losses(self, teams: Teams, outcomes: Outcomes, config: TrainConfig, entropy_weight: float) -> dict[str, Tensor]:
        """The "loss" to descend, and any other means that are worth a curve."""
