"""An update's row of the history, and what a callback makes of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from torch import Tensor

from fogline.envs.support.errors import InputError, unknown
from fogline.training.rollouts.league import PAST, Results, summed
from fogline.training.runs.folder import UpdateRow
from fogline.training.trainer.learner import Played

WEIGHTS = "scenario_weights"
MOST_ROWS = 4000  # Every save writes them all. TensorBoard keeps the full record.

Row = dict[str, Any]
Callback = Callable[[Row], object]


def scores_of(played: Sequence[Played], scenarios: Sequence[str]) -> Row:
    """The games that ended, whom they were against, and the score: in all, and by opponent and scenario."""
    names = ["past selves" if each.opponent == PAST else each.opponent for each in played]
    by_column = defaultdict(list)
    for name, each in zip(names, played, strict=True):
        where = f"/{scenarios[each.scenario]}" if len(set(scenarios)) > 1 else ""
        by_column[f"score/{name}{where}"].append(each.results)
    everything = summed(each.results for each in played)
    row = {"opponent": ", ".join(dict.fromkeys(names)), "games": _games(everything), "score": _score(everything)}
    return row | {column: _score(summed(results)) for column, results in by_column.items()}


def call_back(callback: Callback, row: Row, handles: Row, weights: dict[str, float]) -> tuple[bool, Row]:
    """Whether to go on, and what the callback logged. It may also have changed `weights`."""
    shown = row | handles | {WEIGHTS: dict(weights)}
    answer = callback(shown)
    if isinstance(answer, Mapping):
        if taken := [name for name in row if name in answer and answer[name] is not row[name]]:
            raise InputError(f"the callback cannot log {taken[0]!r}, which is a column of the history already")
        shown = shown | dict(answer)
    weights.update(_checked_weights(shown.get(WEIGHTS, weights), weights))
    logged = {str(name): _loggable(value) for name, value in shown.items() if name not in row | handles}
    stops = isinstance(answer, bool | np.bool_) and not answer
    return not stops, {name: value for name, value in logged.items() if value is not None}


def thinned(history: list[UpdateRow]) -> list[UpdateRow]:
    """At most half of MOST_ROWS, evenly spaced in steps."""
    slots = history[-1].steps / (MOST_ROWS // 2 - 1)
    return list({int(row.steps / slots): row for row in history}.values())


def _checked_weights(given: Any, present: dict[str, float]) -> dict[str, float]:
    """They may be a list in the scenarios' order, or a dict of some of them."""
    if not isinstance(given, Mapping):
        with suppress(TypeError, ValueError):
            given = dict(zip(present, given, strict=True))
    if not isinstance(given, Mapping):
        raise InputError(f"{WEIGHTS} must have a number for each of {', '.join(present)}, not {given!r}")
    weights = dict(present)
    for name, weight in given.items():
        known = next((each for each in present if name in (each, each.rpartition("-v")[0])), None)
        if known is None:
            raise unknown(f"scenario in {WEIGHTS}", name, present)
        if not isinstance(weight := _loggable(weight), Real) or not 0 <= weight < math.inf:
            raise InputError(f"the weight of {known} must be a number of 0 or more, not {given[name]!r}")
        weights[known] = float(weight)
    if not sum(weights.values()):
        raise InputError(f"{WEIGHTS} are all 0, so there is nothing to play")
    return weights


def _loggable(value: Any) -> float | str | None:
    if isinstance(value, Tensor | np.ndarray | np.generic) and math.prod(value.shape) == 1:
        value = value.item()
    return value if isinstance(value, int | float | str) else None


def _games(results: Results) -> int:
    return sum(games for games, _ in results.values())


def _score(results: Results) -> float | None:
    return sum(points for _, points in results.values()) / games if (games := _games(results)) else None
