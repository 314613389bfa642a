import pytest

from fogline import envs


@pytest.fixture
def arena():
    arena = envs.Arena("skirmish", 3, max_cycles=4)
    arena.reset(seed=0)
    return arena
