"""The docstrings that list facts, Goals, Strategies, settings and attributes agree with the code."""

import ast
import dataclasses
import inspect
import itertools
import re
import textwrap

import numpy as np
import pytest
from doc_samples import ROOT, run_samples, samples_in

from fogline import envs
from fogline.baselines import gauntlet, goap, phantom, utility
from fogline.baselines.common.agent import Agent, Order, Other
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.baselines.goap import playbook
from fogline.baselines.goap.reports import Report
from fogline.baselines.utility import policy
from fogline.baselines.utility.footwork import Stance
from fogline.baselines.utility.routines import CompiledSystem


def constant_doc(module, name):
    """The docstring that follows the assignment of a constant."""
    for statement, following in itertools.pairwise(ast.parse(inspect.getsource(module)).body):
        if re.match(rf"{name}\b", ast.unparse(statement)):
            return following.value.value
    raise LookupError(name)


def table(text):
    """The cells of each row of a Markdown table, without its header."""
    rows = [line.strip()[1:-1] for line in text.splitlines() if line.strip().startswith("|")]
    return [[cell.strip() for cell in row.split("|")] for row in rows[2:]]


def conditions(facts):
    return ", ".join(f"`{name}`" if true else f"not `{name}`" for name, true in facts.items())


def attributes(kind):
    """The entries of a class's `Attributes:` sections, by name."""
    sections = "".join(re.findall(r"^Attributes:\n((?: .*\n?)+)", inspect.getdoc(kind), re.MULTILINE))
    return dict(re.findall(r"^    (\w+): (.*)", sections, re.MULTILINE))


def fields(kind):
    return {field.name for field in dataclasses.fields(kind)}


def public_attributes(instance):
    return {name for name in vars(instance) if not name.startswith("_")}


@pytest.fixture
def state():
    arena = envs.Arena("control", backend="numpy")
    arena.reset(seed=0)
    return arena.teams[0].world_state


def test_every_fact_is_listed():
    assert {row[0].strip("`") for row in table(constant_doc(playbook, "FACTS"))} == set(goap.FACTS)


def test_every_goal_is_listed_with_what_it_wants():
    listed = [row[:2] for row in table(constant_doc(playbook, "GOALS"))]
    assert listed == [[goal.name, conditions(goal.wants)] for goal in goap.GOALS]


def test_every_strategy_is_listed_with_its_preconditions_effects_and_cost():
    listed = [row[:4] for row in table(constant_doc(playbook, "STRATEGIES"))]
    assert listed == [
        [each.name, conditions(each.preconditions), conditions(each.effects), str(each.cost)]
        for each in goap.STRATEGIES
    ]


def test_every_shipped_action_is_listed():
    listed = re.findall(r"`(\w+)`", " ".join(row[1] for row in table(constant_doc(policy, "ACTIONS"))))
    assert sorted(listed) == sorted(action.name for action in utility.ACTIONS)


@pytest.mark.parametrize("kind", [type(action) for action in utility.ACTIONS])
def test_a_shipped_action_describes_its_own_settings(kind):
    assert set(attributes(kind)) == fields(kind) - fields(CompiledSystem)


@pytest.mark.parametrize(
    "kind", [utility.Ambition, utility.Valuation, Stance, goap.Doctrine, goap.Goal, goap.Strategy, phantom.Task]
)
def test_a_dataclass_describes_its_fields(kind):
    assert set(attributes(kind)) == fields(kind)


@pytest.mark.parametrize("kind", [Trick, *TRICKS.values()])
def test_a_trick_gives_the_range_and_the_default_of_each_parameter(kind):
    for name in parameters(kind).keys() & vars(kind):
        values = parameters(kind)[name]
        assert attributes(kind)[name].startswith(f"{values[0]} to {values[-1]}, by default {getattr(kind, name)}.")


def test_senses_describes_its_attributes_and_the_fields_of_its_groups(state):
    senses, listed = utility.Senses(state, 0), {}
    assert set(attributes(utility.Senses)) == public_attributes(senses) | set(utility.Senses.__annotations__)
    for group, names, _ in table(utility.Senses.__doc__):
        if group:
            of_group = listed[group.strip("`")] = set()
        of_group.update(re.findall(r"\w+", names))
    groups = ("me", "allies", "enemies", "door", "noise", "game", "roster")
    assert listed == {group: public_attributes(getattr(senses, group)) for group in groups}


def test_situation_describes_its_attributes(state):
    situation = goap.Situation(state, 0, goap.Doctrine(), np.zeros((1, 5), Report.dtype))
    assert set(attributes(goap.Situation)) == public_attributes(situation) | set(Report.dtype.names)


def test_surroundings_describes_its_attributes(state):
    assert set(attributes(phantom.Surroundings)) == public_attributes(phantom.Surroundings(state, 0))


def test_what_a_routine_is_told_of_exists():
    assert set(attributes(Agent)) <= set(Agent.__annotations__)
    assert set(attributes(Other)) == set(Other.dtype.names)
    assert set(attributes(Order)) == set(Order.dtype.names)


@pytest.mark.parametrize("package", [utility, goap, gauntlet, phantom])
def test_every_public_name_has_an_entry_of_its_own(package):
    """These pages show a package's docstring without its members."""
    pages = "".join((ROOT / f"docs/reference/{page}.md").read_text(encoding="utf-8") for page in ("bots", "phantoms"))
    assert [name for name in package.__all__ if f"::: {package.__name__}.{name}\n" not in pages] == []


@pytest.mark.parametrize(
    ("documented", "made"),
    [
        (utility.System, "wary"),
        (utility.UtilityPolicy.extended, "steady"),
        (CompiledSystem, "shy"),
        (goap.Strategy, "hasty"),
        (phantom.Action, "homesick"),
    ],
)
def test_the_policy_of_an_example_plays(documented, made, tmp_path, monkeypatch):
    game = f"""
        from fogline import envs
        envs.record({made}, "rush", scenario="duel", max_cycles=40)
    """
    run_samples(samples_in(inspect.getdoc(documented)) + textwrap.dedent(game), tmp_path, monkeypatch)
