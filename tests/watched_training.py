"""Tiny runs with a subclass of an algorithm that keeps what it is shown."""

import copy
import tempfile
from dataclasses import dataclass, field
from unittest import mock

import numpy as np
from tiny_training import tiny_run, torch

from fogline.training import PPO, Run

ALGORITHMS = ("ppo", "ippo", "mappo", "vdn", "qmix", "sb3")
REFERENCE = ("ippo", "mappo", "vdn", "qmix")
SELF_PLAY = {"opponent": "self", "maps": "fixed", "map_count": None}


def quick_run(folder, scenario="duel", **settings):
    """A `tiny_run` in a new folder under `folder`. It draws no curve, which would take longer than the training."""
    with mock.patch.object(Run, "plot"):
        return tiny_run(settings.pop("out", None) or tempfile.mkdtemp(dir=folder), scenario, **settings)


@dataclass
class Seen:
    run: Run = None
    updates: list = field(default_factory=list)  # each one's rollouts
    batches: list = field(default_factory=list)  # what `look` returned for each minibatch

    @property
    def rollouts(self):
        return [rollout for update in self.updates for rollout in update]

    def joined(self, name):
        """(ticks, ...): one of the rollouts' arrays, over the whole run."""
        return np.concatenate([getattr(rollout, name) for rollout in self.rollouts])


def watched(folder, scenario="duel", algo=PPO, look=None, updates=1, lively=True, frozen=False, truth=(), **settings):
    """Train for so many updates, and call `look(algorithm, batch)` on each minibatch.

    A `lively` network starts with random weights everywhere, as a new one's outputs are all 0. `frozen` ones stay.
    """
    seen = Seen()

    class Watching(algo):
        def __init__(self, *args):
            super().__init__(*args)
            self.truth = truth or self.truth
            for weight in [*self.network.parameters(), *self.parameters()] if lively else ():
                torch.nn.init.normal_(weight, std=0.2)

        def before_update(self, rollouts):
            seen.updates.append(copy.deepcopy(rollouts))
            super().before_update(rollouts)

        def losses(self, batch):
            if look is not None:
                seen.batches.append(look(self, batch))
            return super().losses(batch)

    def goes_on(row):
        return updates is None or len(seen.updates) < updates

    given = {"steps": 10**9, "callback": goes_on} | ({"learning_rate": 1e-30} if frozen else {}) | settings
    seen.run = quick_run(folder, scenario, algo=Watching, **given)
    return seen


def by_tick(rollout, column):
    """(ticks, worlds, learners, ...): a column of the samples, with NaN where a unit has none."""
    values = rollout.columns[column]
    spread = np.full((rollout.rewards.size, *values.shape[1:]), np.nan)
    spread[rollout.places] = values
    return spread.reshape(*rollout.rewards.shape, *values.shape[1:])
