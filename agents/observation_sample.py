"""Whether a user's observation is the one that a network was trained on, by what it gives in a few fixed games.

So its code may be moved, rewritten, or run by another Python, and weights still never meet other inputs.
"""

import copy
from functools import lru_cache
from typing import Any

import numpy as np

from fogline.agents.code import code_name, has_name
from fogline.agents.stand_ins import with_idle_mods
from fogline.envs import Arena, Scenario, Seating, TeamWorldState, load_scenario
from fogline.envs.arena.copies import copy_of
from fogline.envs.arena.task import Observer, find_observation
from fogline.envs.support.errors import InputError, described

# Checkpoints store samples, so none of these may change.
_PLAYER = "kiter-v0"  # It finds its enemies and fights, and needs no compiling.
_WORLDS, _GROUPS = 4, 64
_STRETCHES = ((0.0, 44), (0.5, 4), (0.95, 4))  # from this share of the clock, so many ticks
_TOLERANCE = 1e-4

Sample = list[float | None]  # None where the observation does not repeat itself, as with noise


def sample_of(observation: Any, scenario: Scenario) -> Sample:
    """Weighted sums over groups of its features."""
    source = _prepared(observation, scenario)
    (first, scale), (second, _) = _sums(source, scenario), _sums(source, scenario)
    return np.where(abs(first - second) <= _TOLERANCE * scale / 10, first, None).tolist()  # type: ignore[call-overload]


def check_observation(given: Any, name: str, sample: Sample | None, scenario: Scenario) -> None:
    """Refuse `given` unless it is the observation `name`. Where the sample can't tell, it must have that name."""
    if sample is not None:
        stored = np.array(sample, float)
        found, scale = _sums(_prepared(given, scenario), scenario)
        if found.shape != stored.shape or (abs(found - stored) > _TOLERANCE * scale).any():
            raise InputError(
                f"it was trained on the observation {name}, and {code_name(given)} gives other values: "
                "name one with the same code and arguments"
            )
    if (sample is None or None in sample) and not has_name(given, name):
        raise InputError(f"it was trained on the observation {name}, not {code_name(given)}: name that one")


def _prepared(observation: Any, scenario: Scenario) -> Any:
    """A copy, which has been asked for its space as an arena would ask."""
    return Observer(copy_of(find_observation(observation)[1]), _states(scenario)[0].rules).source


@lru_cache(maxsize=8)
def _states(scenario: Scenario) -> list[TeamWorldState]:
    """What the first team, or its first session, knows at each tick of the fixed games."""
    arena = Arena(with_idle_mods(load_scenario(scenario, maps="fixed")), _WORLDS, backend="numpy")
    seating, states = Seating(arena), []
    for team in arena.teams:
        seating.seat(_PLAYER, team.id)
    arena.reset(seed=0)
    for share, ticks in _STRETCHES:
        with arena.edit() as world:
            world.match.tick[:] = np.maximum(world.match.tick, int(share * scenario.clock))
        for _ in range(ticks):
            states.append(copy.deepcopy(arena.teams[0].world_state).apart()[0])
            arena.step(seating.act())
    return states


def _sums(source: Any, scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
    """Of the values, and of their magnitudes."""
    seen = []
    for state in _states(scenario):
        try:
            given = source(state)
            parts = [given[key] for key in sorted(given)] if isinstance(given, dict) else [given]
            seen.append(np.hstack([np.reshape(part, (_WORLDS * state.shape[1], -1)) for part in parts], dtype=float))
        except Exception as error:
            raise InputError(f"observation {code_name(source)!r} raised {described(error)}") from error
    values = np.vstack(seen)
    rows, features = (2 + np.cos(np.arange(size)) for size in values.shape)  # so that their order counts
    groups = np.arange(len(features)) * min(_GROUPS, len(features)) // len(features)
    sums, magnitudes = (np.bincount(groups, rows @ each * features) for each in (values, abs(values)))
    return sums, magnitudes
