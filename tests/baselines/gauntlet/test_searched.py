"""The `-v0` tricks, and the search that found their parameters."""

import json
import runpy
from pathlib import Path

import pytest
from staging import scenario_on

from fogline import envs
from fogline.baselines.gauntlet import Sentry
from fogline.baselines.gauntlet.searched import likeness, searched
from fogline.baselines.gauntlet.trick import parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.training import evaluate

SEARCH = Path(__file__).parents[3] / "recipes" / "gauntlet.py"


@pytest.mark.parametrize("name", envs.scenario_names())
def test_every_parameter_was_searched_and_never_on_the_test_maps(name):
    scenario = envs.load_scenario(name)
    like = "control-v0" if scenario.mode_mod else scenario.name
    assert likeness(scenario) == like
    assert list(searched()[like]) == ["fixed", "train"]
    for found in searched()[like].values():
        assert {trick: list(found[trick]) for trick in found} == {t: list(parameters(TRICKS[t])) for t in TRICKS}


def test_what_was_found_on_generated_maps_serves_on_all_but_the_scenarios_own():
    trick, found = envs.make_policy("sentry-v0").trick, searched()["control-v0"]
    assert found["fixed"]["sentry"] != found["train"]["sentry"]
    assert trick(envs.load_scenario("control")) == Sentry(**found["fixed"]["sentry"])
    for other in (envs.load_scenario("control", maps="test"), scenario_on("1.*.2", mode="control")):
        assert trick(other) == Sentry(**found["train"]["sentry"])


def test_the_sentry_takes_control_from_the_first_utility_bot():
    assert evaluate("sentry-v0", "utility-v0", "control", games=20, seed=5, threads=1).score >= 0.9


def test_the_search_finds_what_hurts_the_policy_that_it_is_given(tmp_path):
    main = runpy.run_path(str(SEARCH))["main"]
    for trick in ("camper", "runner"):
        main(tmp_path / "found.json", against=("idle",), scenarios=("duel",), tricks=(trick,), rounds=2, breadth=0.5)
    document = json.loads((tmp_path / "found.json").read_text(encoding="utf-8"))
    assert [search["against"] for search in document["searches"]] == [["idle-v0"]] * 2
    # An idle enemy stays at home, so that is where a camper can hurt it.
    assert document["parameters"]["duel-v0"]["fixed"]["camper"]["depth"] > 8
