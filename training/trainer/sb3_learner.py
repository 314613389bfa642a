"""`--algo sb3`: Stable-Baselines3's MaskablePPO on Fogline's network, so that both algorithms write one checkpoint."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from fogline.agents.networks.base import Network
from fogline.agents.torch_state import seeded, torch_threads
from fogline.envs import TeamWorldState
from fogline.envs.policies.knowers import PerKnower
from fogline.envs.tables.rules import Rules, rules_of
from fogline.training.algorithms.sb3 import Sb3Settings
from fogline.training.learning.schedules import adapted_to_kl, entropy_at, shaping_at
from fogline.training.rollouts.games import Games
from fogline.training.rollouts.league import PAST, League, Results
from fogline.training.rollouts.rewards import ShapedReward
from fogline.training.sb3.entry import sb3_vec_env
from fogline.training.trainer.learner import Played
from fogline.training.trainer.state import TrainingState


class _Extractor(nn.Module):
    """The whole network in the place of SB3's MlpExtractor: its "latents" are the logits and the value."""

    def __init__(self, network: Network, rules: Rules, speaks: bool) -> None:
        super().__init__()
        self.network, self._rules, self._speaks = network, rules, speaks

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        observation = self.network.observation
        if self._rules.has_radio or self._rules.event_fields:
            adapted = observation.adapted(observations.cpu().numpy()[None], self._rules)[0]
            observations = torch.from_numpy(adapted).to(observations.device)
        logits, values, _ = self.network(observations)
        logits, speech = observation.signals.split(logits)
        if self._speaks:  # SB3 draws one number for both.
            logits = (speech[:, :, None] + logits[:, None]).flatten(1)
        return logits, values[:, None]

    def train(self, mode: bool = True) -> "_Extractor":
        return self  # `Network.learning` decides which layers are in training mode.

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class _Policy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, extractor: _Extractor, optimizer: torch.optim.Optimizer, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.mlp_extractor = extractor  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = optimizer


def _batch_size(samples: int, wanted: int) -> int:
    """`wanted`, or just enough more that no last minibatch holds one sample, whose advantage SB3 normalises to NaN."""
    return next(size for size in range(min(wanted, samples), samples + 1) if samples % size != 1)


class Sb3Learner:
    """MaskablePPO, one rollout and one update at a time."""

    def __init__(self, games: Games, state: TrainingState, cleanup: ExitStack) -> None:
        cleanup.enter_context(torch_threads(games.threads))
        self._settings = settings = cast(Sb3Settings, games.settings)
        self._state, self._rng = state, np.random.default_rng([games.seed, 3])
        scenario, network, optimizer = games.scenarios[0], state.network, state.optimizer
        worlds = games.worlds(scenario.teams[settings.seat].size)
        rivals = [TeamWorldState.blank(scenario, team) for team in range(len(scenario.teams)) if team != settings.seat]
        opponents = {name: PerKnower(policy, rivals) for name, policy in games.opponents.items()}
        self._league, self._reward = League(opponents, worlds, games.seed), ShapedReward(games.reward)
        self._league.seat(state.pool.lineup())
        self._env = sb3_vec_env(
            scenario,
            num_worlds=worlds,
            opponent=self._league,
            team=settings.seat,
            seed=games.seed,
            on_result=self._league.record,
            reward=self._reward,
            **games.arena_options(),
        )
        rules = rules_of(scenario)
        extractor = _Extractor(network, rules, network.observation.signals.speaks_in(rules, settings.seat))
        with self._own_generators():
            self._model = MaskablePPO(
                _Policy,
                self._env,
                learning_rate=lambda _: optimizer.param_groups[0]["lr"],  # The trainer anneals it.
                n_steps=settings.horizon,
                normalize_advantage=False,  # as `collect` decides
                n_epochs=settings.epochs,
                gamma=settings.gamma,
                gae_lambda=settings.gae_lambda,
                clip_range=settings.clip,
                vf_coef=settings.value_weight,
                max_grad_norm=settings.max_grad_norm,
                policy_kwargs={"extractor": extractor, "optimizer": optimizer, "net_arch": [], "ortho_init": False},
                device=network.device,
            )
        self._model.set_logger(Logger(None, []))
        self._model.learn(0)  # Resets the games, and sets up what collect_rollouts needs.
        self._callback = ConvertCallback(None)
        self._callback.init_callback(self._model)

    def collect(self, weights: Sequence[float]) -> list[Played]:
        settings, state, model = self._settings, self._state, self._model
        model.rollout_buffer.buffer_size = ticks = settings.ticks(state.progress.steps, self._env.num_envs)
        samples = ticks * self._env.num_envs
        model.batch_size, model.normalize_advantage = _batch_size(samples, settings.minibatch), samples > 1
        self._reward.shaping = shaping_at(settings, state.algorithm.spent)
        self._league.seat(state.pool.lineup())
        with self._own_generators():
            model.collect_rollouts(self._env, self._callback, model.rollout_buffer, ticks)
        by_kind: dict[str, Results] = {}
        for name, result in self._league.take_results().items():
            by_kind.setdefault(PAST if name.startswith(PAST) else name, {})[name] = result
        kinds = by_kind or {settings.opponent: {}}
        return [Played(0, kind, 0 if number else samples, own) for number, (kind, own) in enumerate(kinds.items())]

    def learn(self) -> dict[str, float]:
        settings, algorithm = self._settings, self._state.algorithm
        self._model.ent_coef = entropy_at(settings.entropy, settings.entropy_floor, algorithm.spent)
        try:
            with self._own_generators(), self._state.network.learning():
                self._model.train()
        except ValueError as error:
            # torch's distributions refuse NaN logits before any loss is reported.
            if "constraint" not in str(error):
                raise
            return {"policy_loss": float("nan")}
        logged = self._model.logger.name_to_value
        kl = float(logged["train/approx_kl"])
        algorithm.learning_rate_scale = adapted_to_kl(algorithm.learning_rate_scale, kl, settings.target_kl)
        return {
            "policy_loss": float(logged["train/policy_gradient_loss"]),
            "value_loss": settings.value_weight * float(logged["train/value_loss"]),
            "entropy": -float(logged["train/entropy_loss"]),
            "kl": kl,
        }

    def _own_generators(self) -> AbstractContextManager[None]:
        """SB3 draws from the global generators, and its own `seed=` would reseed the caller's for good."""
        return seeded(int(self._rng.integers(2**32)), self._state.network.device)
