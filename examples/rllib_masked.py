"""Train one policy, shared by a team, with RLlib's PPO and Fogline's action masks.

pip install '.[train]' 'ray[rllib]'
python examples/rllib_masked.py --scenario skirmish --opponent rush --iterations 20
"""

import os
from dataclasses import dataclass
from typing import Any

# Ray reads both when it is imported: report no usage, and listen on loopback only.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")

import numpy as np
import ray
import torch
import tyro
from gymnasium import spaces
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

from fogline import envs
from fogline.training import evaluate


@dataclass
class Args:
    scenario: str = "duel"
    opponent: str = "random"
    iterations: int = 10
    batch: int = 4000
    """Environment steps per iteration."""
    runners: int = 1
    """Ray workers that collect games; 0 collects in this process."""
    games: int = 200
    """Games of the final evaluation."""


class MaskedTeam(MultiAgentEnv):
    """The first team of a scenario, with each mask inside its observation, where RLlib's masking module looks."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.game = envs.parallel_env(config["scenario"], opponent=config["opponent"])
        self.agents = self.possible_agents = list(self.game.possible_agents)
        actions = self.game.action_space(self.agents[0])
        observations = spaces.Dict(
            observations=self.game.observation_space(self.agents[0]),
            action_mask=spaces.Box(0, 1, (actions.n,), np.float32),
        )
        self.observation_spaces = dict.fromkeys(self.agents, observations)
        self.action_spaces = dict.fromkeys(self.agents, actions)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        observations, infos = self.game.reset(seed=seed)
        return with_masks(observations, infos), {}

    def step(self, actions: dict) -> tuple[dict, dict, dict, dict, dict]:
        observations, rewards, terminated, truncated, infos = self.game.step(actions)
        terminated["__all__"], truncated["__all__"] = all(terminated.values()), all(truncated.values())
        return with_masks(observations, infos), rewards, terminated, truncated, {}


def with_masks(observations: dict, infos: dict) -> dict:
    return {
        agent: {"observations": observation, "action_mask": infos[agent]["action_mask"].astype(np.float32)}
        for agent, observation in observations.items()
    }


def as_fogline_policy(module: ActionMaskingTorchRLModule) -> envs.Policy:
    @torch.no_grad()
    def trained(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        batch = {"observations": torch.tensor(observations), "action_mask": torch.tensor(masks, dtype=torch.float32)}
        logits = module.forward_inference({"obs": batch})["action_dist_inputs"]
        return torch.distributions.Categorical(logits=logits).sample().numpy()

    return envs.as_policy(trained)


def main(args: Args) -> None:
    ray.init(include_dashboard=False, logging_level="ERROR")
    algorithm = (
        PPOConfig()
        .environment(MaskedTeam, env_config={"scenario": args.scenario, "opponent": args.opponent})
        .env_runners(num_env_runners=args.runners, sample_timeout_s=None)
        .multi_agent(policies={"team"}, policy_mapping_fn=lambda agent, episode, **_: "team")
        .rl_module(
            rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config={"head_fcnet_hiddens": [64]}),
        )
        .training(train_batch_size_per_learner=args.batch, minibatch_size=500, num_epochs=4, lr=5e-4, lambda_=0.95)
        .debugging(seed=0)
        .build_algo()
    )
    for iteration in range(1, args.iterations + 1):
        games = algorithm.train()["env_runners"]
        print(f"iteration {iteration}: mean return {games.get('episode_return_mean', np.nan):.2f}")
    result = evaluate(as_fogline_policy(algorithm.get_module("team")), args.opponent, args.scenario, args.games)
    print(f"{result}; {result.illegal} illegal actions")
    algorithm.stop()
    ray.shutdown()


if __name__ == "__main__":
    main(tyro.cli(Args))
