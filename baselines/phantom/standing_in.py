"""How well a team does when one of its players is replaced."""

from collections.abc import Callable
from typing import Any

from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.sources import MatchSource
from fogline.envs.arena import Arena
from fogline.envs.policies.seating import Seating
from fogline.envs.support.scores import team_scores


def stand_in_score(
    make: Callable[[StateMonitor], Any], allies: Any, opponent: Any, games: int, *, tick: int = 0, seed: int = 1
) -> float:
    """The first team's score in `skirmish`, where `make(monitor)` takes the second seat from `allies` at `tick`."""
    arena = Arena("skirmish-v0", games, autoreset=False, threads=1)
    monitor, seating = StateMonitor(MatchSource(arena, team=0)), Seating(arena)
    seating.seat(allies, 0)
    seating.seat(opponent, 1)
    step = arena.reset(seed=seed)
    for _ in range(tick):
        step = arena.step(seating.act(worlds=~step.terminated))
    seating.seat(make(monitor), 0, sessions=[1])
    while not step.terminated.all():
        step = arena.step(seating.act(worlds=~step.terminated))
    return float(team_scores(arena.world.sides.rank)[:, 0].mean())
