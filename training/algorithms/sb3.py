"""The settings of `--algo sb3`. Stable-Baselines3's MaskablePPO collects and learns, in `trainer/sb3_learner.py`."""

from collections.abc import Sequence
from typing import NoReturn

from fogline.envs import Scenario
from fogline.training.algorithms.base import Algorithm
from fogline.training.algorithms.ppo import ClippingSettings
from fogline.training.rollouts.batch import Batch
from fogline.training.settings.checks import Positive


class Sb3Settings(ClippingSettings):
    shaping = 8.0

    target_kl: Positive = 0.01
    """The learning rate is held back while updates move the policy further than this."""

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        lacking = dict.fromkeys(("memory", "allies", "learners", "ray", "precision"), "another algorithm than sb3")
        return super().unused(scenarios) | lacking


class SB3(Algorithm):
    Settings = Sb3Settings
    settings: Sb3Settings

    def losses(self, batch: Batch) -> NoReturn:
        raise NotImplementedError("Stable-Baselines3 computes its own")
