"""The plain names are the newest bots, `extended` keeps all of a bot, and only a stock bot has a stock name."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines import goap, utility
from fogline.baselines.gauntlet.mixture import RandomTricks
from fogline.baselines.goap import FACTS, GOALS, STRATEGIES, Doctrine, Goal, GoapPolicy, Strategy
from fogline.baselines.rush import Rush
from fogline.baselines.simple import Idle, Random
from fogline.baselines.utility import ACTIONS, ACTIONS_V1, Ambition, Attack, Handicap, System, UtilityPolicy
from fogline.training import evaluate

DASH = Strategy("dash", {"contact": False}, {"near_target": True}, cost=1)


class Never(System):
    def update_utility(self, senses, data, scores):
        scores[:] = 0

    def execute(self, senses, data, rows):
        return 0


def assert_play_alike(scenario, stock, *others):
    arena = envs.Arena(scenario, 3, threads=1)
    arena.reset(seed=4)
    seating, state = seated(arena, stock, *["rush"] * (len(arena.teams) - 1)), arena.teams[0].world_state
    for _ in range(50):
        actions = seating.act()
        for other in others:
            assert np.array_equal(other.act(state), actions[:, state.units])
        arena.step(actions)


@pytest.mark.parametrize("scenario", envs.scenario_names())
def test_the_plain_names_play_as_the_bare_bots(scenario):
    assert_play_alike(scenario, "utility", UtilityPolicy(), UtilityPolicy(ACTIONS_V1), utility.make())
    spelt_out = GoapPolicy(STRATEGIES, GOALS, FACTS, actions=ACTIONS, doctrine=Doctrine())
    assert_play_alike(scenario, "goap", GoapPolicy(), spelt_out, goap.make())


def test_the_defaults_are_the_numbers_of_the_bare_bots():
    solo, squads = envs.make_policy("utility"), envs.make_policy("goap")
    assert solo.actions == squads.actions == ACTIONS == tuple(type(action)() for action in ACTIONS)
    assert (solo.ambition, solo.emphasis) == (Ambition(), UtilityPolicy.emphasis)
    assert (squads.doctrine, squads.emphasis) == (Doctrine(), GoapPolicy.emphasis)
    assert (squads.strategies, squads.goals, squads.facts) == (STRATEGIES, GOALS, FACTS)


@pytest.mark.parametrize(
    ("policy", "stock"), [(UtilityPolicy(ACTIONS_V1), "utility"), (GoapPolicy(STRATEGIES), "goap")]
)
def test_a_bot_built_from_its_parts_is_even_with_the_stock_one(policy, stock):
    assert evaluate(policy, stock, "control", games=20, threads=1).score == 0.5


@pytest.mark.parametrize("scenario", ["control", "raid"])
@pytest.mark.parametrize("bot", ["utility", "utility:easy", "utility-v0:medium", "goap", "goap-v0"])
def test_an_extension_that_never_acts_leaves_the_play_as_it_was(bot, scenario):
    stock = envs.make_policy(bot, seed=3)
    unused = {"strategies": [replace(DASH, cost=99)]} if bot.startswith("goap") else {}
    assert_play_alike(scenario, stock, stock.extended(), stock.extended(actions=[Never()], **unused))


def test_an_extension_takes_effect_and_leaves_the_original_alone():
    stock, state = envs.make_policy("goap"), Fight("1................*....2", mode="control").state()
    stock.act(state)
    hasty = stock.extended(actions=[Never()], strategies=[DASH])
    hasty.emphasis["raid"]["Engage"] = 0
    hasty.act(state)
    assert hasty.explain(0)[0]["plan"] == ["dash", "capture"]
    assert list(hasty.explain(0)[0]["scores"]) == [*stock.explain(0)[0]["scores"], "Never"]
    assert (stock.name, stock.explain(0)[0]["plan"]) == ("goap-v1", ["advance", "capture"])


def test_a_goal_and_a_fact_can_be_added():
    homely = envs.make_policy("goap").extended(
        facts={"at_home": lambda situation: situation.leader == situation.home},
        goals=[Goal("go home", {"at_home": True}, lambda situation: 1)],
        strategies=[Strategy("return", {}, {"at_home": True}, destination=lambda situation: situation.home)],
    )
    fight = Fight("1..........2", units={"x": [3, 11]})
    assert homely.act(fight.state())[0, 0] == fight.action(0, "run W")


def test_what_has_the_name_of_a_part_takes_its_place():
    calm, advance = Attack(whim=0), replace(DASH, name="advance")
    policy = envs.make_policy("goap").extended(actions=[calm], strategies=[advance])
    assert policy.actions == tuple(calm if action.name == "Attack" else action for action in ACTIONS)
    assert [each.name for each in policy.strategies] == [each.name for each in STRATEGIES]
    assert advance in policy.strategies


@pytest.mark.parametrize(
    ("extension", "cause"),
    [
        ({"actions": Never()}, "give a list"),
        ({"actions": [Never]}, "instance of System"),
        ({"actions": [Attack(), Attack()]}, "two Actions are named Attack"),
        ({"strategies": [Never()]}, "instance of Strategy"),
        ({"strategies": [replace(DASH, weights={"Never": 2})]}, "unknown Action in a Strategy's weights 'Never'"),
    ],
)
def test_a_bad_extension_is_refused(extension, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.make_policy("goap").extended(**extension)


def test_a_misspelt_emphasis_is_refused():
    with pytest.raises(envs.InputError, match="did you mean 'Attack'"):
        UtilityPolicy(emphasis={"elimination": {"Atack": 2}}).act(Fight("1.2").state())


@pytest.mark.parametrize("bot", ["utility-v1:easy", "utility-v0", "goap-v0", "goap-v1"])
def test_a_copy_of_a_stock_bot_keeps_its_name(bot):
    stock = envs.make_policy(bot, seed=5)
    copies = (copy.deepcopy(stock), pickle.loads(pickle.dumps(stock)), stock.extended())
    assert [each.name for each in copies] == [bot] * 3


@pytest.mark.parametrize(
    ("bot", "retune"),
    [
        ("utility", lambda policy: setattr(policy, "handicap", Handicap(9, 0.9))),
        ("utility", lambda policy: setattr(policy, "ambition", Ambition(owned=99))),
        ("utility", lambda policy: policy.emphasis["control"].update(Engage=0)),
        ("goap", lambda policy: setattr(policy, "doctrine", Doctrine(patrols=1))),
    ],
)
def test_a_retuned_bot_loses_the_stock_name_and_changes_no_other(bot, retune):
    policy, before = envs.make_policy(bot), pickle.dumps(UtilityPolicy().emphasis)
    retune(policy)
    assert envs.policy_name(policy) == f"{bot}-custom"
    assert pickle.dumps(UtilityPolicy().emphasis) == pickle.dumps(envs.make_policy("utility").emphasis) == before


def test_a_replay_does_not_call_an_extended_bot_by_the_stock_name():
    red = envs.make_policy("goap").extended(strategies=[DASH])
    blue = envs.make_policy("utility:easy").extended(actions=[Never()])
    assert tuple(envs.record(red, blue, scenario="duel", max_cycles=2).players) == (
        "goap-custom",
        "utility-custom:easy",
    )
    blue.name = "mine"
    assert envs.policy_name(blue) == "mine"


@pytest.mark.parametrize("kind", [Idle, Random, Rush, RandomTricks])
def test_a_subclass_of_a_stock_bot_goes_by_its_own_name(kind):
    assert envs.policy_name(kind()).endswith("-v0")
    assert envs.policy_name(type("Statue", (kind,), {})()) == "Statue"
