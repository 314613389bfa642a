"""The settings of `--algo sb3`. Stable-Baselines3's MaskablePPO collects and learns, in `trainer/sb3_learner.py`."""

from collections.abc import Sequence
from typing import NoReturn

from fogline.envs import Scenario
from fogline.training.algorithms.base import Algorithm
from fogline.training.rollouts.batch import Batch
from fogline.training.settings.checks import NonNegative, Positive
from fogline.training.settings.schema import Settings


class Sb3Settings(Settings):
    shaping = 8.0

    clip: Positive = 0.2
    value_weight: NonNegative = 2.0
    entropy: NonNegative = 0.04
    entropy_floor: NonNegative = 0.015
    target_kl: Positive = 0.01

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        needs = super().unused(scenarios)
        if self.entropy_floor > self.entropy:
            needs["entropy_floor"] = "an entropy that is no smaller"
        return needs | dict.fromkeys(("memory", "allies", "learners", "ray", "precision"), "another algorithm than sb3")


class SB3(Algorithm):
    Settings = Sb3Settings
    settings: Sb3Settings

    def losses(self, batch: Batch) -> NoReturn:
        raise NotImplementedError("Stable-Baselines3 computes its own")
