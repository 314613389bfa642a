"""`--algo sb3`: Stable-Baselines3's MaskablePPO on Fogline's network, so that both algorithms write one checkpoint."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from torch import Tensor, nn

from fogline.agents.networks.base import Network
from fogline.agents.torch_state import seeded
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.schedules import shaping_at
from fogline.training.league import League, Lineup, Results
from fogline.training.runs.folder import Record
from fogline.training.sb3.entry import sb3_vec_env


class _Extractor(nn.Module):
    """The whole network in the place of SB3's MlpExtractor: its "latents" are the logits and the value."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values, _ = self.network(observations)
        return logits, values[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class _Policy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, network: Network, optimizer: torch.optim.Optimizer, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.mlp_extractor = _Extractor(network)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = optimizer


class _Shaped(VecEnvWrapper):
    """Multiplies the shaped part of the rewards by `shaping`."""

    shaping = 1.0

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        env: Any = self.venv
        shaped = env._step.reward_components[np.arange(env.arena.num_worlds), env.learner_teams, 1:].sum(axis=1)
        return observations, rewards + (self.shaping - 1) * shaped[env.slot_worlds], dones, infos


def _batch_size(samples: int, wanted: int) -> int:
    """`wanted`, or just enough more that no last minibatch holds one sample, whose advantage SB3 normalises to NaN."""
    return next(size for size in range(min(wanted, samples), samples + 1) if samples % size != 1)


class Sb3Learner:
    """MaskablePPO, one rollout and one update at a time."""

    def __init__(self, games: Games, network: Network, optimizer: torch.optim.Optimizer, lineup: Lineup) -> None:
        config, scenario = games.config, games.scenarios[0]
        worlds = games.worlds(scenario.teams[config.seat].size)
        self._config, self._device = config, network.device
        self._rng = np.random.default_rng([games.seed, 3])
        self._league = League(games.opponents, worlds, games.seed)
        self._league.seat(lineup)
        env = sb3_vec_env(
            scenario,
            num_worlds=worlds,
            opponent=self._league,
            team=config.seat,
            seed=games.seed,
            on_result=self._league.record,
            **games.arena_options(),
        )
        self._env, self._shaped = _Shaped(env), games.reward is None
        self._samples = samples = config.horizon * self._env.num_envs
        with self._own_generators():
            self._model = MaskablePPO(
                _Policy,
                self._env,
                learning_rate=lambda _: optimizer.param_groups[0]["lr"],  # The trainer anneals it.
                n_steps=config.horizon,
                batch_size=_batch_size(samples, config.minibatch),
                normalize_advantage=samples > 1,
                n_epochs=config.epochs,
                gamma=config.gamma,
                gae_lambda=config.gae_lambda,
                clip_range=config.clip,
                vf_coef=config.value_weight,
                max_grad_norm=config.max_grad_norm,
                policy_kwargs={"network": network, "optimizer": optimizer, "net_arch": [], "ortho_init": False},
                device=network.device,
            )
        self._model.set_logger(Logger(None, []))
        self._model.learn(0)  # Resets the games, and sets up what collect_rollouts needs.
        self._callback = ConvertCallback(None)
        self._callback.init_callback(self._model)

    def collect(self, lineup: Lineup, progress: Record, spent: float) -> tuple[int, Results]:
        self._env.shaping = shaping_at(self._config, spent) if self._shaped else 1.0
        self._league.seat(lineup)
        with self._own_generators():
            self._model.collect_rollouts(self._env, self._callback, self._model.rollout_buffer, self._model.n_steps)
        return self._samples, self._league.take_results()

    def learn(self, progress: Record, entropy_weight: float) -> dict[str, float]:
        self._model.ent_coef = entropy_weight
        try:
            with self._own_generators():
                self._model.train()
        except ValueError as error:
            # torch's distributions refuse NaN logits before any loss is reported.
            if "constraint" not in str(error):
                raise
            return {"policy_loss": float("nan")}
        logged = self._model.logger.name_to_value
        return {
            "policy_loss": float(logged["train/policy_gradient_loss"]),
            "value_loss": float(logged["train/value_loss"]),
            "entropy": -float(logged["train/entropy_loss"]),
            "kl": float(logged["train/approx_kl"]),
        }

    def _own_generators(self) -> AbstractContextManager[None]:
        """SB3 draws from the global generators, and its own `seed=` would reseed the caller's for good."""
        return seeded(int(self._rng.integers(2**32)), self._device)
