"""Observations are the same whenever and however they are written."""

import copy

import numpy as np
import pytest
from staging import BACKENDS, seated

from fogline import envs
from fogline.envs.observations.numba import writing


def assert_same_slots(arena, step):
    for team in arena.teams:
        assert np.array_equal(team.world_state.observations, step.observations[:, team.units])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("scenario", ["skirmish", "ctf"])
def test_a_state_has_slots_whatever_the_arena_observes(backend, scenario):
    usual, other = (
        envs.Arena(scenario, 3, backend=backend, max_cycles=5, observation=name) for name in ("slots", "entities-v1")
    )
    seating = seated(usual, "random")
    other.reset(seed=0)
    assert_same_slots(other, usual.reset(seed=0))
    saved = other.snapshot()
    for tick in range(8):
        actions = seating.act()
        other.step(actions)
        step = usual.step(actions)
        assert_same_slots(other if tick % 2 else copy.deepcopy(other), step)
    other.restore(saved)
    assert_same_slots(other, usual.restore(saved))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("observation", ["slots", "entities"])
def test_observations_on_demand_are_those_of_the_step(backend, observation):
    usual, lazy = (envs.Arena("duel", 3, backend=backend, max_cycles=5, observation=observation) for _ in range(2))
    seating = seated(usual, "random")
    usual.reset(seed=0)
    lazy._observe_on_demand().reset(seed=0)
    for tick in range(8):
        actions = seating.act()
        steps = usual.step(actions), lazy.step(actions)
        if tick % 2:
            np.testing.assert_equal(*(step.observations for step in steps))


def test_features_are_right_however_seldom_they_are_read():
    arenas = [envs.Arena("duel", 3, backend=backend, max_cycles=7) for backend in BACKENDS]
    seating = seated(arenas[0], "random")
    for arena in arenas:
        arena.reset(seed=0)
    for pause in (1, 1, 3, 4, 1, 5, 9, 1):
        for _ in range(pause):
            actions = seating.act()
            for arena in arenas:
                arena.step(actions)
        assert np.array_equal(*(arena.teams[1].world_state.features for arena in arenas))


@pytest.mark.parametrize(
    ("scenario", "observation"), [("ctf", "slots"), ("duel", "entities"), ("raid", "entities-v1"), ("duel", "grid")]
)
def test_observations_are_the_same_past_the_cache(scenario, observation, monkeypatch):
    cached, streamed = (envs.Arena(scenario, 3, max_cycles=4, observation=observation) for _ in range(2))
    seating = seated(cached, "random")
    cached.reset(seed=0)
    monkeypatch.setattr(writing, "CACHED_BYTES", 0)
    streamed.reset(seed=0)
    for _ in range(6):
        actions = seating.act()
        steps = cached.step(actions), streamed.step(actions)
        np.testing.assert_equal(*((step.observations, step.final_observations) for step in steps))
