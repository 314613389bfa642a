"""The quick look-ups of a phantom agree with the team's state."""

import numpy as np
import pytest
from staging import BACKENDS, seated

from fogline import envs
from fogline.baselines.phantom import Surroundings


@pytest.fixture(params=BACKENDS)
def state(request):
    arena = envs.Arena("control-v0", 330, backend=request.param, threads=1)  # more than one chunk of a glance
    seating = seated(arena, "rush-v0")
    arena.reset(seed=0)
    for _ in range(14):
        arena.step(seating.act())
    return arena.teams[1].world_state.select(worlds=np.arange(329, 0, -1), sessions=[0, 2, 3])


def test_a_glance_holds_the_states_features(state):
    for name, found in Surroundings(state, 0).seen.items():
        group, field = name.split(".")
        slots = np.atleast_3d(getattr(getattr(state, group), field)).reshape(found.shape[-1], -1).T
        assert np.array_equal(found, slots[0] if found.ndim == 1 else slots), name


def test_draws_for_some_phantoms_are_the_states_own(state):
    around, rows = Surroundings(state, 7), np.array([5, 3, 400])
    assert np.array_equal(around.draw(2), state.random(7, 2).ravel())
    assert np.array_equal(around.draw(3, rows), state.random(7, 3).ravel()[rows])
