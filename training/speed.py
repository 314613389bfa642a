"""Measuring how fast an arena steps, in matches where units meet and fight."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline import envs
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import whole_number


@dataclass(frozen=True)
class Speed:
    """World-steps per second, over repeats."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, rates: list[float]) -> "Speed":
        return cls(statistics.median(rates), min(rates), max(rates))


def record_play(scenario: Any, worlds: int, ticks: int, opponent: Any = "rush", **options: Any) -> Array:
    """(ticks, worlds, units) actions of `rush` against `opponent`, in the games that follow `reset(seed=0)`."""
    arena = envs.Arena(scenario, worlds, **options)
    seating = envs.Seating(arena)
    for team in arena.teams:
        seating.seat(opponent if team.id else "rush", team.id)
    arena.reset(seed=0)
    play = np.empty((ticks, worlds, arena.num_units), np.int32 if arena.rules.has_radio else np.int8)
    for actions in play:
        actions[:] = seating.act()
        arena.step(actions)
    return play


def stepper(arena: envs.Arena, play: Array, opponent: Any = None) -> Callable[[], float]:
    """A function that plays the recorded games once, and returns world-steps per second.

    With the `opponent` of the recording, that one is not replayed but asked again, and its thinking is timed too.
    """
    seating = envs.Seating(arena)
    for team in arena.teams[1:] if opponent else ():
        seating.seat(opponent, team.id)

    def run() -> float:
        arena.reset(seed=0)
        began = time.perf_counter()
        for actions in play:
            arena.step(seating.act(actions) if opponent else actions)
        return len(play) * arena.num_worlds / (time.perf_counter() - began)

    return run


def measure_backends(
    scenario: Any, backend: str | None, worlds: int, ticks: int | None, repeats: int, **options: Any
) -> Iterator[tuple[envs.Arena, Speed]]:
    """One back end's speed, or each one's on the same games. By default they outlast the clock."""
    arenas = [envs.Arena(scenario, worlds, backend=backend, **options)]
    if backend is None and arenas[0].backend != "numpy":
        arenas.append(envs.Arena(scenario, worlds, backend="numpy", **options))
    ticks = arenas[0].scenario.clock + 20 if ticks is None else whole_number("ticks", ticks, 1)
    repeats = whole_number("repeats", repeats, 1)
    play = record_play(scenario, worlds, ticks, backend=arenas[0].backend, **options)
    for arena in arenas:
        run = stepper(arena, play)
        yield arena, Speed.of([run() for _ in range(repeats)])
