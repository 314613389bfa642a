"""BenchMARL's own MAPPO on `skirmish`, against `rush-v0` under private sight. It needs the [benchmarl] extra."""

import time
from statistics import fmean

from benchmarl.algorithms import MappoConfig
from benchmarl.experiment import Callback, Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

from fogline.training.benchmarl import FoglineTask


class Returns(Callback):
    def __init__(self) -> None:
        super().__init__()
        self.means: list[float] = []

    def on_batch_collected(self, batch) -> None:
        if len(ended := batch["next", "red", "episode_reward"][batch["next", "done"][..., 0]]):
            self.means.append(ended.mean().item())


config = ExperimentConfig.get_from_yaml()
config.max_n_frames, config.lr = 160_000, 0.001
config.on_policy_n_envs_per_worker, config.on_policy_collected_frames_per_batch = 256, 256 * 32
config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 2, 512
config.evaluation = config.render = config.create_json = False
config.loggers, config.save_folder = [], "."

returns = Returns()
experiment = Experiment(
    task=FoglineTask.SKIRMISH.get_task(),
    algorithm_config=MappoConfig.get_from_yaml(),
    model_config=MlpConfig.get_from_yaml(),
    seed=0,
    config=config,
    callbacks=[returns],
)
start = time.perf_counter()
experiment.run()
print(f"The mean return went from {fmean(returns.means[:5]):.2f} to {fmean(returns.means[-5:]):.2f}")
print(f"{3 * experiment.total_frames / (time.perf_counter() - start):,.0f} agent-steps a second")
