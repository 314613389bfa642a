"""An observation that the step does not write is written when it is read."""

import copy

import numpy as np
import pytest
from staging import BACKENDS, seated

from fogline import envs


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
