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
    """The settings of every algorithm with PPO's clipped objective: `ppo`, `ippo`, `mappo` and `sb3`."""

    clip: Positive = 0.2
    """How far the ratio of the new to the old probability of an action may move from 1."""
    value_weight: NonNegative = 2.0
    """The weight of the value loss."""
    entropy: NonNegative = 0.04
    """The weight of the entropy bonus at the start. It falls with the square of the budget that is left."""
    entropy_floor: NonNegative = 0.015
    """What that weight falls to. With 0, self-play ends in a policy that is easy to exploit."""

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        needs = super().unused(scenarios)
        if self.entropy_floor > self.entropy:
            needs["entropy_floor"] = "an entropy that is no smaller"
        return needs


class TrainConfig(ClippingSettings):
    """The settings of PPO, the default algorithm. It is also `PPO.Settings`.

    It has the [common settings][fogline.training.settings.schema.Settings], those of the [clipped
    objective][fogline.training.algorithms.ppo.ClippingSettings], and the following.
    """

    shaping = 8.0
    """PPO starts with strong shaping, so that a learner that always loses still has a signal."""

    kl_weight: NonNegative = 0.1
    """The weight of a penalty on the KL divergence from the policy that played the rollout."""
    target_kl: Positive = 0.01
    """The learning rate is held back while an update's KL divergence is larger than this."""
    keep: PositiveShare = 0.5
    """The share of the samples that is learnt from: those with the largest absolute advantages. With memory it is 1."""
    credit: NonNegative = 0.5
    """The weight of individual credit in a unit's advantage at the start: its lead in damage over its allies."""
    final_credit: NonNegative = 0.0
    """That weight from 80 percent of the budget on. Credit speeds up early learning, but biases a strong policy."""
    credit_taken: Share = 0.0
    """How much the damage that it takes counts against that lead. Units that pay for it learn to avoid fights."""
    critic: Literal["observation", "tallies", "state"] | None = None
    """What the critic sees besides the observation: nothing ("observation"), the arena's "state", or "tallies".
    Tallies are team averages of health, cooldowns and progress. They are the default for skill, team and entity.
    """
    blind: bool = False
    """An ablation: each unit sees only the clock and its place in the team, and has no action masks."""
    imitate: str | None = None
    """The teacher of a warm start: any policy. It labels the states that the learner visits with its own actions."""
    imitate_share: PositiveShare = 0.2
    """The share of the budget over which imitation fades."""
    imitate_steps: NonNegativeInt | None = None
    """The agent-steps over which imitation fades, in place of `imitate_share`. With 0, a preset brings no teacher."""
    imitate_floor: NonNegative = 0.01
    """The weight that imitation fades to. It keeps the learner on course where no action has a clear advantage."""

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
    """Proximal policy optimisation (Schulman et al., 2017), tuned for teams and for self-play. It is `algo="ppo"`.

    Its settings are in [TrainConfig][fogline.training.TrainConfig].

    - **Values.** A team's units share one network and one reward, so the team's value is the mean of their estimates.
      With `critic="tallies"` or `"state"`, a small second network adds what follows from those privileged features. The
      policy never sees them.
    - **Samples.** A unit that has no choice, because it is dead, stunned or winding up, skips the network, unless the
      network has memory or the unit can speak. Of the other samples, only the share `keep` with the largest absolute
      advantages gets a gradient.
    - **Stability.** The entropy bonus falls to `entropy_floor` and not to 0, and the saved policy is a moving average
      of the weights. Both keep self-play from going round in cycles. Muon trains the hidden layers, and Adam the rest.
      After the warm start, the learning rate is held back while updates move the policy by more than `target_kl`.

    Three aids start the learning and then fade, so that the last fifth of a run optimises the scenario's own reward:

    - **Shaping.** The rewards for damage, kills and objectives are multiplied by `shaping`.
    - **Credit.** A unit's lead in damage dealt over its allies is added to its advantage, with the weight `credit`. By
      default the damage that it takes doesn't count. If it did, each unit would learn to hide behind the others, and
      where nothing forces a fight, self-play would stop fighting.
    - **Imitation.** The teacher `imitate` labels the states that the learner reaches, as in DAgger. The weight of the
      cross-entropy with those labels fades over `imitate_share` of the budget, which is called the *warm start*. After
      that, every fourth update has a trace of it, with four times the weight `imitate_floor`. That keeps a unit walking
      to its objective where no single step has a clear advantage.

    On a radio, a teacher that speaks also teaches its code, as `utility` does in `recon`. With a silent teacher the
    learners make up a code of their own, which a scripted ally doesn't know.

    Attributes:
        critic: The second network, or None with `critic="observation"`. It is in no checkpoint.
    """

    Settings = TrainConfig
    settings: TrainConfig
    tolerates_bfloat16 = True

    def __init__(self, settings: TrainConfig, network: nn.Module, sizes: Sizes) -> None:
        """Takes `settings`, `network` and `sizes`, as [Algorithm][fogline.training.Algorithm] does."""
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
        """Compute PPO's loss. To add a term, return `super().losses(batch) | {"my_loss": ...}`.

        Args:
            batch: The minibatch. It holds only the samples that `keep` selects, so set `keep=1` if your term needs them
                all.

        Returns:
            The weighted terms `policy_loss`, `value_loss`, `entropy_loss` and `kl_loss`. With a critic there is also
            `own_value_loss`, which keeps the network's own estimate near the return. With a teacher there is
            `imitation_loss`, and on a radio there are the [speech
            losses][fogline.training.algorithms.ppo.speech_losses]. It logs `entropy` and `kl`.
        """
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
        """The advantages and returns of the `rollout` by GAE, with each unit's credit mixed into its advantage."""
        advantages, returns = super().advantages(rollout)
        weight = annealed(self.settings.credit, self.settings.final_credit, self.spent)
        # Credit shares out the scenario's pay for damage, so it counts only as far as the reward resembles that one.
        weight *= _similarity(rollout.rewards, rollout.scenario_rewards)
        if weight and len(rollout.team_of) > len(set(rollout.team_of)):
            credit = standardised(self._leads(rollout), rollout)
            advantages = (advantages + weight * credit) / (1 + weight**2) ** 0.5
        return advantages, returns

    def values(self, batch: Batch) -> Tensor:
        """The network's estimates for the `batch`, plus the critic's correction if there is a critic."""
        if self.critic is None:
            return batch.values
        return batch.values + batch.by_sample(self.critic(batch.states, batch.products))

    def selected(self, advantages: Array) -> Array:
        """Select the share `keep` of the samples: those whose `advantages` are largest in absolute value."""
        sizes, dropped = abs(advantages), int(len(advantages) * (1 - self.settings.keep))
        return ~(sizes < np.partition(sizes, dropped)[dropped])  # NaN is kept, so that the loss shows it.

    def advance_schedules(self) -> None:
        """Adapt `learning_rate_scale` to the update's KL divergence, and note how far the warm start has come."""
        if self._kls and not self._warm_start_left:  # A warm start must move fast.
            moved = float(torch.stack(self._kls).mean() - self._kls[0])  # The first is 0, but for another `behaviour`.
            self.learning_rate_scale = adapted_to_kl(self.learning_rate_scale, moved, self.settings.target_kl)
        self._taught[self.settings.imitate], self._kls = self._span_of_teacher, []

    @property
    def needs_teacher(self) -> bool:
        """Whether there is a teacher, and imitation has any weight in this update."""
        return self.settings.imitate is not None and self._imitation_weight > 0

    def hidden_matrices(self) -> list[Tensor]:
        """The critic's hidden layers, if there is a critic."""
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
    """PPO's clipped surrogate objective. Its negative is the policy loss.

    Args:
        batch: A `Batch`, or its `speech`.
        clip: How far the probability ratio may move from 1.

    Returns:
        A scalar tensor: the mean over the samples that had a choice.
    """
    ratio = (batch.log_prob(batch.actions) - batch.old_log_probs.gather(1, batch.actions[:, None])[:, 0]).exp()
    return batch.mean(torch.min(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages))


def speech_losses(batch: Batch, clip: float, exploration: float, team_size: int) -> dict[str, Tensor]:
    """The losses with which `ppo`, `ippo` and `mappo` train what the units say on a radio.

    Speech has a clipped objective of its own. An entropy bonus would fill the channel with noise, so it gets a bonus
    for positive signalling instead (Eccles et al., 2019): the mutual information of a unit's observation and its
    symbol. The history shows that as `speech_information`, in nats, beside `speech_entropy`.

    Args:
        batch: The minibatch.
        clip: How far the probability ratio may move from 1.
        exploration: The weight of the bonus. The shipped algorithms give that of their entropy bonus.
        team_size: The algorithm's `sizes.team`.

    Returns:
        The terms `speech_loss` and `signalling_loss`, or an empty dict without a radio.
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
