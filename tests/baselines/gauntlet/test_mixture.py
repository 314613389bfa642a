"""`tricks-v0`: every trick, with all its parameters but the searched ones."""

import numpy as np
import pytest
from staging import seated

from fogline import envs
from fogline.baselines.gauntlet.mixture import RandomTricks
from fogline.baselines.gauntlet.searched import searched
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS

KEYS = np.arange(300_000, dtype=np.uint32)


@pytest.mark.parametrize("scenario", ["duel-v0", "control-v0"])
def test_it_draws_every_trick_and_value_but_no_searched_trick(scenario):
    mixture = RandomTricks().draw(KEYS, scenario)
    assert np.allclose(np.bincount(mixture.chosen) / len(KEYS), [1 / 6] * 6, atol=0.01)
    for (name, kind), trick in zip(TRICKS.items(), mixture.tricks, strict=True):
        own = [key for key in parameters(kind) if key not in parameters(Trick)]
        for key, values in parameters(kind).items():
            assert np.unique(getattr(trick if key in own else mixture, key)).tolist() == list(values)
        for found in searched()[scenario].values():
            assert not np.all([getattr(trick, key) == found[name][key] for key in own], axis=0).any()


def test_another_seed_draws_other_tricks():
    first, second = (RandomTricks(seed=seed).draw(KEYS[:100], "duel-v0").chosen for seed in (0, 1))
    assert (first != second).mean() > 0.6


@pytest.mark.parametrize("name", ["skirmish-v0", "control-v0"])
def test_each_world_plays_as_the_trick_that_it_drew(name):
    arena, policy = envs.Arena(name, 18, threads=1, autoreset=False), RandomTricks()
    arena.reset(seed=4)
    seating, state = seated(arena, policy, "rush"), arena.teams[0].world_state
    mixture, alone = policy.draw(state.key, name), {}
    for world, number in enumerate(mixture.chosen):
        drawn = mixture.tricks[number]
        values = {key: getattr(mixture if key in parameters(Trick) else drawn, key) for key in parameters(type(drawn))}
        alone[number] = world, type(drawn)(**{key: int(column[world]) for key, column in values.items()})
    assert len(alone) == len(TRICKS)
    for _ in range(40):
        actions = seating.act()
        for world, trick in alone.values():
            assert np.array_equal(trick.act(state)[world], actions[world, state.units])
        arena.step(actions)
