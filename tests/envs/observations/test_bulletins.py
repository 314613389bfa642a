"""The built-in observations in games with a radio or with mods."""

import numpy as np
import pytest
from shapes import WIDE
from staging import BACKENDS

from fogline import envs
from fogline.envs.observations import OBSERVATIONS

NAMES = ("slots", *OBSERVATIONS)
in_every_observation = pytest.mark.parametrize("observation", NAMES)


class Extremes(envs.Mod):
    """The most that a mod may do: any goals, scores, damage and events."""

    goal_names = tuple("abcdefgh")
    event_fields = {"bare": (), "numbers": tuple("abcdefgh"), "cells": tuple(f"{name}_cell" for name in "abcdefgh")}

    def tick(self, world):
        def whole(purpose, low, high, shape):
            return low + (world.random(purpose, *shape[1:]) * (high - low + 1)).astype(int)

        goals, units, shape = world.goals, world.units, world.goals.cell.shape
        present = world.random("goal", *shape[1:]) < whole("many", 0, 2, (*shape[:2], 1)) / 2  # none, some or all
        goals.cell[:] = np.where(present, world.random_cell("cell", *shape[1:]), -1)
        goals.radius[:], goals.kind[:] = whole("radius", 0, 4, shape) ** 3, whole("kind", 0, 3, shape)
        goals.owner[:], goals.progress[:] = whole("owner", -1, 1, shape), whole("progress", 0, 100, shape)
        world.sides.score[:] = 30_000 * (world.random("score", shape[1]) < 0.05)
        for blow in "ab":
            struck = world.random(blow, units.health.shape[1]) < 0.04
            world.damage(32_767 * struck, by=np.where(units.team == 0, world.rules.num_units - 1, 0))
        world.publish("bare", world.random("bare") < 0.1)
        last_cell = world.rules.side * int(world.rules.game.height) - 1  # No map here is higher than it is wide.
        for event, low, high in (("numbers", -32_767, 32_767), ("cells", -1, last_cell)):
            fields = {name: np.clip(whole(name, -high, 2 * high, (1,)), low, high) for name in self.event_fields[event]}
            world.publish(event, world.random(event) < 0.3, team=whole("team", 0, 1, (1,)), session=0, **fields)


class Herald(envs.Mod):
    """At the first tick, tells red's second session where red's first stands."""

    event_fields = {"never": (), "news": ("amount", "cell", "no_cell")}

    def tick(self, world):
        fields = {"amount": -200, "cell": world.units.cell[:, 0], "no_cell": -1}
        world.publish("news", world.match.tick == 1, team=0, session=1, **fields)


RADIOS = ({"symbols": 3, "loss": 0.3}, {"symbols": 5, "delay": 1})
SCENARIOS = {
    "extremes": envs.load_scenario("control", mods=[Extremes], vision=("private", "full"), radio=RADIOS),
    "wide": envs.load_scenario(WIDE, mods=[Extremes], radio=(False, True)),
    "ctf": envs.load_scenario("ctf"),
}


def parts(observations):
    return observations if isinstance(observations, dict) else {None: observations}


@in_every_observation
@pytest.mark.parametrize(
    "name", ["extremes", *(pytest.param(name, marks=pytest.mark.slow) for name in ("wide", "ctf"))]
)
def test_the_back_ends_agree_within_the_space(name, observation):
    arenas = [envs.Arena(SCENARIOS[name], 6, backend=backend, observation=observation) for backend in BACKENDS]
    space, rules = arenas[0].observation_space, arenas[0].rules
    generator, (step, _) = np.random.default_rng(0), [arena.reset(seed=0) for arena in arenas]
    for _ in range(14 if name == "extremes" else 100):
        actions = (generator.random(step.masks.shape) * step.masks).argmax(axis=-1)
        symbols = generator.integers(rules.teams.symbols[rules.team_of] + 1, size=actions.shape)
        step, other = (arena.step(actions, symbols) for arena in arenas)
        for field in ("observations", "final_observations"):
            for key, values in parts(getattr(step, field)).items():
                assert np.array_equal(values, parts(getattr(other, field))[key]), key
                assert (abs(values) <= (space if key is None else space[key]).high).all(), key


@in_every_observation
def test_a_session_observes_what_it_said_and_what_it_heard_itself(observation):
    radio = ({"symbols": 3, "loss": 0.5}, False)
    arena = envs.Arena("skirmish", 8, vision="private", radio=radio, observation=observation)
    arena.reset(seed=0)
    seen = arena.step(np.zeros((8, 6), int), np.tile([3, 0, 1, 0, 0, 0], (8, 1))).observations
    places = [arena.layout[f"messages.symbol_{symbol}"] for symbol in (1, 2, 3)]
    flags = np.stack([(seen if observation == "slots" else seen["messages"])[..., place] for place in places], axis=-1)
    red = arena.teams[0].world_state
    assert 0 < (red.messages[:, 1, 0] == 3).sum() < 8
    assert np.array_equal(flags[:, :3] @ [1, 2, 3], red.messages + np.diag([3, 0, 1]))
    assert flags.shape == (8, 6, 3, 3)
    assert not flags[:, 3:].any()


@in_every_observation
@pytest.mark.parametrize(("vision", "told"), [("fog", [1, 1, 1, 0, 0, 0]), ("private", [0, 1, 0, 0, 0, 0])])
def test_an_event_is_observed_by_those_who_were_told(observation, vision, told):
    arena = envs.Arena("skirmish", mods=[Herald], vision=vision, observation=observation)
    arena.reset(seed=0)
    for _ in range(5):
        seen = arena.step(np.zeros((1, 6), int)).observations

    def read(name):
        place = arena.layout[f"events.{name}"]
        return (seen[0][:, place][:, -1] if observation == "slots" else seen["events"][0, :, 1, place]).tolist()

    x, y = arena.world.units.x[0], arena.world.units.y[0]
    expected = {"happened": 1, "fresh": 12 / 16, "news.amount": -8, "news.amount.coarse": -200 / 128}
    expected |= {"news.cell.present": 1, "news.cell.dx": (x[0] - x) / 8, "news.cell.dy": (y[0] - y) / 8}
    expected |= {"news.no_cell.present": 0, "news.no_cell.dx": 0}
    for name, value in expected.items():
        assert read(name) == (np.array(told) * value).tolist(), name
    if observation != "slots":
        assert seen["events"].shape == (1, 6, 2, 26)
        assert not seen["events"][:, :, 0].any()


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_only_a_game_with_a_radio_or_events_has_their_keys(name):
    def keys(scenario, **options):
        return set(envs.Arena(scenario, observation=name, **options).observation_space)

    plain = keys("control")
    assert not plain & {"messages", "events"}
    assert (keys("control", radio=True), keys("ctf")) == (plain | {"messages"}, plain | {"events"})


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_a_window_on_some_worlds_and_sessions_is_observed_as_in_the_step(name):
    arena = envs.Arena("skirmish", 3, mods=[Herald], radio=True, observation=name)
    arena.reset(seed=0)
    step = arena.step(np.zeros((3, 6), int), np.arange(18).reshape(3, 6) % 9)
    shown = OBSERVATIONS[name]()(arena.teams[0].world_state.select(worlds=[2, 0], sessions=[2, 0]))
    for key in ("messages", "events"):
        assert shown[key].any()
        assert np.array_equal(shown[key], step.observations[key][[2, 0]][:, [2, 0]])
