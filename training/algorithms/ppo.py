"""PPO: Schulman et al. (2017), "Proximal policy optimization algorithms", tuned for teams and for self-play.

The advantages are the base class's GAE, with credit for each unit's own part. The loss is in `PPO.losses`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import torch
from pydantic import NonNegativeInt
from torch import Tensor, nn

from fogline.envs import Scenario
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.base import Algorithm, discounted_sums, standardised
from fogline.training.learning.critics import Critic
from fogline.training.learning.schedules import adapted_to_kl, annealed, entropy_at
from fogline.training.rollouts.batch import Batch, Choices
from fogline.training.rollouts.rollout import Rollout
from fogline.training.rollouts.truth import Sizes
from fogline.training.settings.checks import NonNegative, Positive, PositiveShare, Share
from fogline.training.settings.schema import HIDDEN, Settings

_FIRST_IMITATION = 3.0  # At the start, imitation outweighs the policy gradient, whose advantages have unit spread.
_TEACHER_EVERY = 4  # updates after the warm start, and then with so many times the weight, as asking it is slow
_TALLIES_HIDDEN = 64
# Only the sum of the network's value and the critic's must be right. This pulls the first to the whole return, which it
# stands for in play. With the full weight, the sum is less exact and the policy weaker.
_OWN_VALUE_SHARE = 0.1


class ClippingSettings(Settings):
    """Those of every algorithm with PPO's clipped objective."""

    clip: Positive = 0.2
    """How far the probability ratio may move from 1."""
    value_weight: NonNegative = 2.0
    """Weight of the value loss."""
    entropy: NonNegative = 0.04
    """Weight of the entropy bonus at the start. It falls with the square of the budget left."""
    entropy_floor: NonNegative = 0.015
    """What that weight falls to. With 0, self-play ends in a policy that is easy to exploit."""

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        needs = super().unused(scenarios)
        if self.entropy_floor > self.entropy:
            needs["entropy_floor"] = "an entropy that is no smaller"
        return needs


class TrainConfig(ClippingSettings):
    """The settings of PPO, the default algorithm."""

    shaping = 8.0  # so that a learner that always loses still has a signal

    kl_weight: NonNegative = 0.1
    """Weight of the KL divergence from the policy that played the rollout."""
    target_kl: Positive = 0.01
    """The learning rate is held back while that divergence is larger than this."""
    keep: PositiveShare = 0.5
    """The share of the samples that is learnt from: those with the largest absolute advantages."""
    credit: NonNegative = 0.5
    """How much a unit's own lead in damage over its allies adds to its advantage, at the start."""
    final_credit: NonNegative = 0.0
    """The same in the last fifth of the budget. Credit speeds up early learning, but it biases a strong policy."""
    credit_taken: Share = 0.0
    """How much the damage that it takes counts against that lead. Units that pay for it learn to avoid fights."""
    critic: Literal["observation", "tallies", "state"] | None = None
    """What else the critic sees: every team's "tallies" (default for skill, team and entity), or the "state"."""
    blind: bool = False
    """An ablation: see only the clock and one's own identity, without masks."""
    imitate: str | None = None
    """A teacher for a warm start: this policy labels the states that the learner visits."""
    imitate_share: PositiveShare = 0.2
    """The share of the budget over which imitation fades."""
    imitate_steps: NonNegativeInt | None = None
    """The same in agent-steps. With 0, a preset brings no teacher."""
    imitate_floor: NonNegative = 0.01
    """What its weight fades to. It keeps the learner on course where no action has a clear advantage."""

    def completed(self, scenarios: Sequence[Scenario]) -> Self:
        in_teams = self._learns_in_teams(scenarios)
        has_tallies = self.network in ("skill", "team", "entity") and not self.blind
        return replace(
            super().completed(scenarios),
            critic=self.critic or ("tallies" if has_tallies else "observation"),
            keep=1.0 if self.memory else self.keep,
            credit=self.credit if in_teams else 0.0,
            final_credit=self.final_credit if in_teams else 0.0,
        )

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        needs = super().unused(scenarios)
        if self.critic == "state":  # Its critic has that width too.
            needs.pop("hidden", None)
        if self.memory:
            needs["keep"] = "a network without memory, as memory learns from whole sequences"
        if not (self.credit or self.final_credit):
            needs["credit_taken"] = "credit above 0"
        if not self._learns_in_teams(scenarios):
            needs |= dict.fromkeys(("credit", "final_credit", "credit_taken"), "several learners in a team")
        if self.imitate_steps is not None:
            needs["imitate_share"] = "no imitate_steps"
        if self.imitate is None:
            needs |= dict.fromkeys(("imitate_share", "imitate_floor"), "a teacher to imitate")
            needs |= {"imitate_steps": "a teacher to imitate"} if self.imitate_steps else {}
        return needs

    def _learns_in_teams(self, scenarios: Sequence[Scenario]) -> bool:
        return any(max(self.learners_in(scenario, self.plays_itself).values()) > 1 for scenario in scenarios)


class PPO(Algorithm):
    Settings = TrainConfig
    settings: TrainConfig
    tolerates_bfloat16 = True

    def __init__(self, settings: TrainConfig, network: nn.Module, sizes: Sizes) -> None:
        super().__init__(settings, network, sizes)
        if self.whole_teams and settings.keep < 1:
            raise InputError("with whole_teams, `keep` must be 1")
        self.critic = None
        if settings.critic != "observation":
            if self.critic_input not in (None, settings.critic):
                raise InputError(f"critic={settings.critic!r} does not go with critic_input={self.critic_input!r}")
            self.critic_input = settings.critic
            hidden = _TALLIES_HIDDEN if settings.critic == "tallies" else settings.hidden or HIDDEN
            self.critic = Critic(sizes.of_critic_input(settings.critic), hidden)
        # By teacher: the least and the most of the budget that was spent under it. So a new one gets a warm start on
        # resuming, and a larger budget does not bring an old one back.
        self._taught: dict[str | None, tuple[float, float]] = {}
        self._kls: list[Tensor] = []  # of the present update's minibatches

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        settings, entropy, kl = self.settings, batch.mean(batch.entropy), batch.mean(batch.kl)
        batch.log(entropy=entropy, kl=kl)
        self._kls.append(kl.detach())
        exploration = entropy_at(settings.entropy, settings.entropy_floor, self.spent)
        losses = {
            "policy_loss": -clipped_objective(batch, settings.clip),
            "value_loss": settings.value_weight * (batch.values - batch.returns).square().mean(),
            "entropy_loss": -exploration * entropy,
            "kl_loss": settings.kl_weight * kl,
        }
        if self.critic is not None:
            own_error = (batch.own_values - batch.returns).square().mean()
            losses["own_value_loss"] = _OWN_VALUE_SHARE * settings.value_weight * own_error
        losses |= speech_losses(batch, settings.clip, exploration, self.sizes.team)
        if self.needs_teacher:
            of_speech = 0 if batch.speech is None else _cross_entropy(batch.speech)
            losses["imitation_loss"] = self._imitation_weight * (_cross_entropy(batch) + of_speech)
        return losses

    def advantages(self, rollout: Rollout) -> tuple[Array, Array]:
        advantages, returns = super().advantages(rollout)
        weight = annealed(self.settings.credit, self.settings.final_credit, self.spent)
        # Credit shares out the scenario's pay for damage, so it counts only as far as the reward resembles that one.
        weight *= _similarity(rollout.rewards, rollout.scenario_rewards)
        if weight and len(rollout.team_of) > len(set(rollout.team_of)):
            credit = standardised(self._leads(rollout), rollout)
            advantages = (advantages + weight * credit) / (1 + weight**2) ** 0.5
        return advantages, returns

    def values(self, batch: Batch) -> Tensor:
        if self.critic is None:
            return batch.values
        return batch.values + batch.by_sample(self.critic(batch.states, batch.products))

    def selected(self, advantages: Array) -> Array:
        sizes, dropped = abs(advantages), int(len(advantages) * (1 - self.settings.keep))
        return ~(sizes < np.partition(sizes, dropped)[dropped])  # NaN is kept, so that the loss shows it.

    def advance_schedules(self) -> None:
        if self._kls and not self._warm_start_left:  # A warm start must move fast.
            moved = float(torch.stack(self._kls).mean() - self._kls[0])  # The first is 0, but for another `behaviour`.
            self.learning_rate_scale = adapted_to_kl(self.learning_rate_scale, moved, self.settings.target_kl)
        self._taught[self.settings.imitate], self._kls = self._span_of_teacher, []

    @property
    def needs_teacher(self) -> bool:
        return self.settings.imitate is not None and self._imitation_weight > 0

    def hidden_matrices(self) -> list[Tensor]:
        return [] if self.critic is None else self.critic.hidden_matrices()

    @property
    def _imitation_weight(self) -> float:
        if left := self._warm_start_left:
            return self.settings.imitate_floor + _FIRST_IMITATION * left**2
        return self.settings.imitate_floor * _TEACHER_EVERY * (self.updates % _TEACHER_EVERY == 0)

    @property
    def _warm_start_left(self) -> float:
        """From 1 down to 0."""
        settings = self.settings
        if settings.imitate is None or settings.imitate_steps == 0:
            return 0.0
        if settings.imitate_steps is not None:
            return max(0.0, 1 - self.steps / settings.imitate_steps)
        began, latest = self._span_of_teacher
        return max(0.0, 1 - (latest - began) / settings.imitate_share)

    @property
    def _span_of_teacher(self) -> tuple[float, float]:
        began, latest = self._taught.get(self.settings.imitate, (self.spent, self.spent))
        return began, max(latest, self.spent)

    def _leads(self, rollout: Rollout) -> Array:
        """Each unit's damage over the next ticks, less the mean of its team's."""
        settings = self.settings
        balance = rollout.dealt - np.float32(settings.credit_taken) * rollout.taken
        leads = discounted_sums(balance, settings.gamma * settings.gae_lambda, rollout.over[..., None])
        together = rollout.team_of[:, None] == rollout.team_of
        return leads - np.einsum("twl,lk->twk", leads, (together / together.sum(axis=0)).astype(np.float32))


def clipped_objective(batch: Choices, clip: float) -> Tensor:
    """The clipped surrogate objective, which the policy maximises."""
    ratio = (batch.log_prob(batch.actions) - batch.old_log_probs.gather(1, batch.actions[:, None])[:, 0]).exp()
    return batch.mean(torch.min(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages))


def speech_losses(batch: Batch, clip: float, exploration: float, team_size: int) -> dict[str, Tensor]:
    """The clipped objective of what the units say, with a bonus for positive signalling (Eccles et al., 2019).

    An entropy bonus would fill the channel with noise. This one is the mutual information of observation and symbol.
    """
    if (speech := batch.speech) is None:
        return {}
    entropy = speech.mean(speech.entropy)
    # By place in the team, since a listener knows who speaks, and a symbol that says only that tells it nothing.
    places = (batch.slots == torch.arange(team_size, device=batch.slots.device)[:, None]) * speech.has_choice
    usage = places.float() @ speech.probabilities / speech.has_choice.sum().clamp(min=1)
    information = -(usage * ((usage + 1e-8) / (usage.sum(1, keepdim=True) + 1e-8)).log()).sum() - entropy
    batch.log(speech_entropy=entropy, speech_information=information)
    return {"speech_loss": -clipped_objective(speech, clip), "signalling_loss": -exploration * information}


def _cross_entropy(choices: Choices) -> Tensor:
    """As in DAgger: with the teacher's choice, where it has made a legal one."""
    labels = choices.teacher_actions.clamp(min=0)
    counts = choices.masks.gather(1, labels[:, None])[:, 0] & (choices.teacher_actions >= 0)
    return choices.mean(-choices.log_prob(labels) * counts)


def _similarity(first: Array, second: Array) -> float:
    """The cosine of the two, but at least 0."""
    if np.allclose(first, second):
        return 1.0
    return max(0.0, float((first * second).sum() / np.sqrt(np.square(first).sum() * np.square(second).sum() + 1e-20)))
