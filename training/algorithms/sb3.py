"""The settings of `--algo sb3`. Stable-Baselines3's MaskablePPO collects and learns, in `trainer/sb3_learner.py`."""

from collections.abc import Sequence
from typing import NoReturn

from fogline.envs import Scenario
from fogline.training.algorithms.base import Algorithm
from fogline.training.algorithms.ppo import ClippingSettings
from fogline.training.rollouts.batch import Batch
from fogline.training.settings.checks import Positive


class Sb3Settings(ClippingSettings):
    """The settings of `algo="sb3"`, which trains a Fogline network with Stable-Baselines3's MaskablePPO.

    It has those of the clipped objective, the common ones, and the following. It needs one scenario and the observation
    `slots`, and takes no `memory`, `allies`, `learners`, `ray` or `precision`. On a radio it draws the action and the
    symbol as one number, with one entropy bonus.
    """

    shaping = 8.0

    target_kl: Positive = 0.01
    """The learning rate is held back while an update's KL divergence is larger than this."""

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        lacking = dict.fromkeys(("memory", "allies", "learners", "ray", "precision"), "another algorithm than sb3")
        return super().unused(scenarios) | lacking


class SB3(Algorithm):
    Settings = Sb3Settings
    settings: Sb3Settings

    def losses(self, batch: Batch) -> NoReturn:
        raise NotImplementedError("Stable-Baselines3 computes its own")
