"""Newer versions of a scenario or a baseline change no `-v0` id."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from registering import register

from fogline import envs, training
from fogline.envs.scenario import loading

MAKERS = {
    "Gymnasium id": lambda: gymnasium.make("fogline/Skirmish-v0"),
    "Gymnasium id, batched": lambda: gymnasium.make_vec("fogline/Skirmish-v0", 2, threads=1),
    "Duel-v0": lambda: gymnasium.make("fogline/Duel-v0"),
    "Scenario-v0": lambda: gymnasium.make("fogline/Scenario-v0"),
}


def played(env):
    env.reset(seed=0)
    for _ in range(5):
        env.step(np.zeros(getattr(env, "num_envs", 1), int))
    return env.unwrapped.arena.state()


@pytest.mark.parametrize("maker", MAKERS)
def test_a_newer_utility_does_not_replace_the_players_of_an_id(maker, monkeypatch):
    before = played(MAKERS[maker]())
    register(monkeypatch, "utility-v9")
    assert envs.policy_name("utility") == "utility-v9"
    np.testing.assert_array_equal(played(MAKERS[maker]()), before)


def test_a_plain_function_plays_against_the_newest_bot(monkeypatch):
    register(monkeypatch, "utility-v9")
    register(monkeypatch, "rush-v9")
    assert training.sb3_vec_env(num_worlds=2)._stepper.seats[0].name == "utility-v9"
    assert envs.smac_env()._game._stepper.seats[0].name == "rush-v9"


def test_a_newer_duel_does_not_replace_that_of_an_id_or_a_default(monkeypatch):
    versioned = loading._versioned
    monkeypatch.setattr(loading, "_versioned", lambda name, *rest: versioned({"duel": "raid"}.get(name, name), *rest))
    assert envs.parallel_env("duel").arena.scenario.name == "raid-v0"
    made = [envs.env(), envs.parallel_env(), training.sb3_vec_env(num_worlds=1)]
    for name in ("duel", "scenario"):
        made += [pettingzoo.make(kind, f"fogline/{name}-v0") for kind in ("aec", "parallel")]
        made += [make(f"fogline/{name.capitalize()}-v0") for make in (gymnasium.make, gymnasium.make_vec)]
    assert {env.unwrapped.arena.scenario.name for env in made} == {"duel-v0"}


def test_a_bare_name_and_the_version_that_it_means_play_as_one_squad():
    env = gymnasium.make("fogline/Skirmish-v0", opponent="utility-v1", policies={"blue_1": "utility"}).unwrapped
    assert [seat.state.units.tolist() for seat in env._stepper.seats] == [[1, 2], [3, 4, 5]]
