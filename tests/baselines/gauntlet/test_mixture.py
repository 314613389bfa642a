"""`tricks-v0`: every trick, with all its parameters but the searched ones."""

import numpy as np
import pytest
from staging import seated

from fogline import envs
from fogline.baselines.gauntlet.mixture import Mixture, RandomTricks
from fogline.baselines.gauntlet.searched import searched
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS

KEYS = np.arange(300_000, dtype=np.uint32)


@pytest.mark.parametrize("scenario", ["duel-v0", "control-v0"])
def test_it_draws_every_trick_and_value_but_no_searched_trick(scenario):
    styles, settings = RandomTricks().draw(KEYS, scenario)
    assert np.allclose(np.bincount(settings["kind"]) / len(KEYS), [1 / 6] * 6, atol=0.01)
    for name, kind in TRICKS.items():
        own, drawn = [key for key in parameters(kind) if key not in parameters(Trick)], settings["kind"] == kind._KIND
        for key, values in parameters(kind).items():
            assert np.unique((settings if key in own else styles)[key][drawn]).tolist() == list(values)
        for found in searched()[scenario].values():
            assert not np.all([settings[key][drawn] == found[name][key] for key in own], axis=0).any()


def test_another_seed_draws_other_tricks():
    first, second = (RandomTricks(seed=seed).draw(KEYS[:100], "duel-v0")[1]["kind"] for seed in (0, 1))
    assert (first != second).mean() > 0.6


@pytest.mark.parametrize("name", ["skirmish-v0", "control-v0"])
def test_each_world_plays_as_the_trick_that_it_drew(name):
    arena, policy = envs.Arena(name, 18, threads=1, autoreset=False), RandomTricks()
    arena.reset(seed=4)
    seating, state = seated(arena, policy, "rush"), arena.teams[0].world_state
    kinds, alone = {kind._KIND: kind for kind in TRICKS.values()}, {}
    for world, (style, settings) in enumerate(zip(*policy.draw(state.key, name), strict=True)):
        kind = kinds[settings["kind"]]
        values = {key: int((style if key in parameters(Trick) else settings)[key]) for key in parameters(kind)}
        alone[kind] = world, kind(**values)
    assert len(alone) == len(TRICKS)
    for _ in range(40):
        actions = seating.act()
        for world, trick in alone.values():
            assert np.array_equal(trick.act(state)[world], actions[world, state.units])
        arena.step(actions)


def test_a_mixture_gives_each_world_its_chosen_trick_and_its_own_parameters():
    arena = envs.Arena("control", 4, threads=1)
    arena.reset(seed=0)
    camper, sentry, state = TRICKS["camper"], TRICKS["sentry"], arena.teams[0].world_state
    mixture = Mixture(tricks=(camper(depth=np.int16([0, 0, 16, 0])), sentry()), chosen=np.array([0, 1, 0, 1]))
    seating = seated(arena, mixture, "rush")
    for _ in range(10):
        actions = seating.act()
        for world, alone in enumerate((camper(depth=0), sentry(), camper(depth=16), sentry())):
            assert np.array_equal(alone.act(state)[world], actions[world, state.units])
        arena.step(actions)
