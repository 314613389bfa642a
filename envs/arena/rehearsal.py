"""A short trial of a scenario's mods, for mistakes that show only in play."""

import numpy as np

from fogline.envs.arena.arena import Arena
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError

_SEEDS = [0, 1, 2]


def rehearse(scenario: Scenario) -> None:
    """Play a game with random actions, in a batch and by itself. Raise if a mod fails, or if the two differ."""
    batch, alone = (Arena(scenario, count, backend="numpy", autoreset=False) for count in (len(_SEEDS), 1))
    generator, step = np.random.default_rng(0), batch.reset(seed=_SEEDS)
    alone.reset(seed=_SEEDS[-1:])
    while not step.terminated[-1]:
        actions = (generator.random(step.masks.shape) * step.masks).argmax(axis=-1)
        step, _ = batch.step(actions), alone.step(actions[-1:])
        for title, ours, theirs in zip(batch.world._fields, batch.world, alone.world, strict=True):
            for name, column in ours.columns.items():
                if not np.array_equal(column[-1], theirs.columns[name][0]):
                    raise InputError(
                        f"played twice, a game differs at tick {batch.world.match.tick[-1]}, in {title}.{name}: a mod "
                        "must keep its state in own_columns, draw with world.random, and treat each world by itself"
                    )
