"""Plays games twice, to refuse a mod under which a seed would not repeat its game."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fogline.envs.arena.arena import Arena
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError

_MOST_GAMES = 256


def rehearse(
    scenario: Scenario,
    backend: str | None = "numpy",
    seeds: Sequence[int] | Array = (0, 1),
    actions: Iterable[Array] | None = None,
) -> None:
    """Raise if a user's mod fails, or if a game differs when it is played in another batch and at another place in it.

    `actions` has (games, units) for each tick. By default they are random.
    """
    if not (mods := own_mods(scenario)):
        return
    games = np.arange(min(len(seeds), _MOST_GAMES))
    repeated = games[::-2]
    first, again = (Arena(scenario, len(each), backend=backend, autoreset=False) for each in (games, repeated))
    for arena, rows in ((first, games), (again, repeated)):
        arena.reset(seed=[seeds[row] for row in rows])
    columns = [
        (f"{title}.{name}", column[::-2], theirs.columns[name])
        for title, ours, theirs in zip(first.world._fields, first.world, again.world, strict=True)
        for name, column in ours.columns.items()
        if column.size
    ]
    for tick, chosen in enumerate(_random_actions(first) if actions is None else actions, 1):
        first.step(chosen[games])
        again.step(chosen[repeated])
        for name, ours, theirs in columns:
            if (ours != theirs).any():
                names = " or ".join(dict.fromkeys(repr(mod.name) for mod in mods))
                raise InputError(
                    f"played twice, a game differs at tick {tick}, in {name}: the mod {names} must keep its state in "
                    "own_columns, draw with world.random, and treat each world by itself"
                )


def _random_actions(arena: Arena) -> Iterator[Array]:
    generator, masks = np.random.default_rng(0), arena._batch.knowledge.masks
    while not arena.world.match.terminated.all():
        yield (generator.random(masks.shape) * masks).argmax(axis=-1)
