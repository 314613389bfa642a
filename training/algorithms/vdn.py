"""VDN: Sunehag et al. (2017), "Value-decomposition networks for cooperative multi-agent learning".

The team's action value is the sum of its units', so each unit can be greedy by itself. There is no replay buffer and no
target network. As in PQN (Gallici et al., 2024), many parallel games, layer normalisation and Q(lambda) replace them.
"""

import torch
from torch import Tensor

from fogline.training.algorithms.base import Algorithm
from fogline.training.learning.schedules import linear
from fogline.training.rollouts.batch import Batch, Choices, Speech
from fogline.training.settings.checks import PositiveShare, Share
from fogline.training.settings.schema import Settings


class VdnSettings(Settings):
    """The settings of VDN and QMIX: the common ones with these defaults, and two of their own."""

    agents = 512
    horizon = 32
    minibatch = 1024
    gamma = 0.99
    gae_lambda = 0.85
    optimizer = "adam"
    learning_rate = 0.002
    max_grad_norm = 10.0
    average = 0.0

    exploration: PositiveShare = 0.1
    """The share of the budget over which epsilon, the probability of a random action, falls from 1."""
    final_epsilon: Share = 0.05
    """The value that epsilon falls to."""


class VDN(Algorithm):
    """Value-decomposition networks (Sunehag et al., 2017). It is `algo="vdn"`.

    The team's action value is the sum of its units' action values, so each unit can be greedy by itself. It explores
    epsilon-greedily, and plays greedily. It has `whole_teams` and `q_values`.

    There is no replay buffer and no target network. As in PQN (Gallici et al., 2024), many parallel games, layer
    normalisation and Q(lambda) returns replace them.
    """

    Settings = VdnSettings
    settings: VdnSettings
    whole_teams = True
    q_values = True

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The `batch`'s one term, `value_loss`: the mean squared error of the team's action value. It logs `value`."""
        q_values = _of_taken(batch)
        if batch.speech is not None:  # As in a dueling network, a symbol adds its advantage over the best one.
            q_values = q_values + _of_taken(batch.speech) - _of_legal(batch.speech).amax(1)
        q_total = self._team_values(batch, q_values)
        units = batch.by_team(torch.ones_like(batch.returns), self.sizes.team).sum(1)
        targets = batch.by_team(batch.returns, self.sizes.team).sum(1) / units
        batch.log(value=q_total.mean())
        return {"value_loss": (q_total - targets).square().mean()}

    def mixed(self, q_values: Tensor, states: Tensor) -> Tensor:
        """Combine the units' action values into the team's. Override it for another mixing network.

        Args:
            q_values: The units' action values, of shape (teams, units), padded with zeros.
            states: The batch's `states`, of shape (teams, features). There are no features without a `critic_input`.

        Returns:
            A tensor of shape (teams,). Here it is the sum.
        """
        return q_values.sum(1)

    def values(self, batch: Batch) -> Tensor:
        """For each sample of the `batch`, its team's action value if every unit takes its best action."""
        return batch.by_sample(self._team_values(batch, _of_legal(batch).amax(1)))

    def behaviour(self, batch: Batch) -> Tensor:
        """The log-probabilities of epsilon-greedy play among the `batch`'s legal actions."""
        return self._epsilon_greedy(batch)

    def speech_behaviour(self, speech: Speech) -> Tensor:
        """The log-probabilities of an epsilon-greedy choice among the symbols of `speech`."""
        return self._epsilon_greedy(speech)

    def _epsilon_greedy(self, choices: Choices) -> Tensor:
        epsilon = linear(1, self.settings.final_epsilon, self.spent / self.settings.exploration)
        greedy = _of_legal(choices).argmax(1, keepdim=True)
        random = (epsilon / choices.masks.sum(1, keepdim=True)).expand_as(choices.logits)
        return random.scatter(1, greedy, random[:, :1] + 1 - epsilon).clamp(min=1e-30).log()

    def _team_values(self, batch: Batch, q_values: Tensor) -> Tensor:
        return self.mixed(batch.by_team(q_values, self.sizes.team), batch.states)


def _of_taken(choices: Choices) -> Tensor:
    return choices.logits.gather(1, choices.actions[:, None])[:, 0]


def _of_legal(choices: Choices) -> Tensor:
    return choices.logits.masked_fill(~choices.masks, -torch.inf)
