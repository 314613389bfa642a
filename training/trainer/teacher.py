"""Whether a preset's teacher suits a reward or a mod of the user's own."""

from typing import Any

import numpy as np

from fogline.envs import Arena, Scenario, Seating
from fogline.envs.support.columns import Array
from fogline.training.settings.schema import Settings

_GAMES = 64
_STANDARD_ERRORS = 3


def earns_more_than_chance(teacher: str, reward: Any, scenario: Scenario, settings: Settings) -> bool:
    """Whether the reward clearly prefers the teacher to random play. If not, imitating it would mislead."""
    lead = _returns(teacher, reward, scenario, settings) - _returns("random", reward, scenario, settings)
    return bool(lead.mean() > _STANDARD_ERRORS * lead.std() / _GAMES**0.5)


def _returns(policy: str, reward: Any, scenario: Scenario, settings: Settings) -> Array:
    """Of the learner's team in each game, against random play."""
    options: dict[str, Any] = {"backend": settings.backend, "max_cycles": settings.max_cycles}
    arena = Arena(scenario, _GAMES, threads=1, autoreset=False, reward=reward, **options)
    seating, returns = Seating(arena), np.zeros(_GAMES)
    for team in arena.teams:
        seating.seat(policy if team.id == settings.seat else "random", team.id)
    step = arena.reset(seed=0)
    while not (step.terminated | step.truncated).all():
        step = arena.step(seating.act())
        returns += step.rewards[:, arena.teams[settings.seat].units].mean(axis=1)
    return returns
