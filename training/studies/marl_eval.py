"""A study as the JSON that marl-eval reads: environment, task, algorithm, run, step.

marl-eval takes an environment for a full grid: every method in every scenario with the same seeds, on one step axis.
So a study is cut into as many environments as that needs, and each run is in exactly one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np


class Budget(NamedTuple):
    amount: int
    unit: str  # "steps" or "seconds"


class Runs(NamedTuple):
    """Those of one method in one scenario."""

    method: str
    scenario: str
    budget: Budget
    seeds: tuple[int, ...]
    scores: np.ndarray  # (runs,): those of the study's table
    places: np.ndarray  # (points,) in the budget's unit
    curves: np.ndarray  # (runs, points)


def environments(study: list[Runs]) -> dict[str, Any]:
    """One called "fogline", or with several budgets one such as "fogline-2000000-steps" for each.

    Runs that don't fit into that grid, such as a method's with a failed seed, are in "NAME-partial-1" and so on.
    """
    methods = _distinct_names((each.method for each in study), reserved={"extra"})
    scenarios = _distinct_names(each.scenario for each in study)
    budgets = list(dict.fromkeys(each.budget for each in study))
    found: dict[str, Any] = {}
    for budget in budgets:
        name = f"fogline-{budget.amount}-{budget.unit}" if budgets[1:] else "fogline"
        for suffix, grid in _grids([each for each in study if each.budget == budget]).items():
            tasks = found[name + suffix] = {}
            for each in grid:
                tasks.setdefault(scenarios[each.scenario], {})[methods[each.method]] = _runs(each)
    return found


def _grids(study: list[Runs]) -> dict[str, list[Runs]]:
    """By the suffix of its name. The one without any has every scenario, and of such grids the most seeds."""
    rows = defaultdict(list)
    for each in study:
        rows[each.method, each.seeds].append(each)
    grids: dict[tuple[frozenset[str], tuple[int, ...]], list[Runs]] = defaultdict(list)
    for (_, seeds), row in rows.items():
        grids[frozenset(each.scenario for each in row), seeds] += row
    shapes = sorted(grids, key=lambda shape: (-len(shape[0]), -len(shape[1])))
    has_whole = shapes[0][0] == {each.scenario for each in study}
    numbered = enumerate(shapes, 0 if has_whole else 1)
    return {f"-partial-{number}" if number else "": grids[shape] for number, shape in numbered}


def _runs(runs: Runs) -> dict[str, Mapping[str, Any]]:
    found: dict[str, Mapping[str, Any]] = {}
    for seed, score, curve in zip(runs.seeds, runs.scores.tolist(), runs.curves.tolist(), strict=True):
        points = enumerate(zip(runs.places, curve, strict=True), 1)
        steps = {f"step_{number}": {"step_count": round(at), "score": [value]} for number, (at, value) in points}
        found[f"seed_{seed}"] = steps | {"absolute_metrics": {"score": [score]}}
    return found


def _distinct_names(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """marl-eval refuses commas, and merges names that differ only in letter case."""
    found, taken = {}, set(reserved)
    for name in dict.fromkeys(names):
        plain = name.replace(",", ";")
        candidates = (f"{plain} ({number})" if number > 1 else plain for number in count(1))
        found[name] = next(each for each in candidates if each.casefold() not in taken)
        taken.add(found[name].casefold())
    return found
