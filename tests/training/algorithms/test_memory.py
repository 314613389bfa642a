"""The recurrent learner, on a task that cannot be done without memory."""

import numpy as np
import pytest
from gymnasium import spaces
from staging import KITS, scenario_on
from tiny_training import torch  # noqa: F401

from fogline import envs
from fogline.envs.actions import FACE
from fogline.training import train

TICKS = 8


class Glimpse:
    """A unit is told its kit at the first tick, and never again."""

    def space(self, rules):
        return spaces.Box(-1, 1, (1,), np.float32)

    def __call__(self, state):
        return ((2 * state.me.kit - 1) * (state.tick == 0)[:, None])[..., None].astype(np.float32)


def recalled(state):
    """Only the last choice is paid: whether to turn or to stand, by the kit."""
    turned = (state.last_actions >= FACE) & (state.last_actions < FACE + 8)
    return ((turned == (state.me.kit == 1)) & (state.tick == TICKS)[:, None]).astype(np.float32)


@pytest.mark.slow
@pytest.mark.parametrize(("memory", "low", "high"), [(16, 0.75, 1), (0, 0.4, 0.6)])
def test_it_recalls_what_it_was_told_seven_ticks_ago(memory, low, high, tmp_path):
    scenario = scenario_on("1......2", kits=dict.fromkeys("ab", KITS["brawler"]), clock=TICKS)
    task = {"observation": Glimpse(), "reward": recalled}
    small = {"worlds": 128, "minibatch": 512, "hidden": 16, "steps": 150_000, "threads": 1, "evaluations": 0}
    run = train(scenario, out=tmp_path, opponent="idle", memory=memory, progress=False, **task, **small)
    arena = envs.Arena(scenario, 500, autoreset=False, reward=recalled)
    arena.reset(seed=1)
    seating = envs.Seating(arena)
    seating.seat(run, 0)
    for _ in range(TICKS):
        step = arena.step(seating.act())
    assert low <= step.rewards[:, 0].mean() <= high
