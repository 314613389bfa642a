"""Draw a study's learning curves."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fogline.envs.plots.figure import InlineFigure, literal
from fogline.training.studies.statistics import Estimate

_COLUMNS = 3


class Curve(NamedTuple):
    method: str
    colour: int
    reference: bool
    places: np.ndarray
    scores: Estimate


def curves_figure(panels: Mapping[str, Sequence[Curve]], x: str, label: str) -> Figure:
    """A panel per scenario. A line is the interquartile mean of the seeds, and its band the 95% interval."""
    rows, columns = -(-max(1, len(panels)) // _COLUMNS), min(max(1, len(panels)), _COLUMNS)
    figure = InlineFigure(figsize=(max(6.5, 3.6 * columns), 0.7 + 3 * rows), dpi=110, layout="constrained")
    lines = {}
    for number, (scenario, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, number + 1)
        for method, colour, reference, places, (middle, low, high) in curves:
            places = places / 1e6 if x == "steps" else places
            style = {"linestyle": "--", "linewidth": 1.2} if reference else {"marker": "o", "markersize": 3}
            (lines[method],) = axes.plot(places, middle, color=f"C{colour}", **style)  # type: ignore[arg-type]
            axes.fill_between(places, low, high, color=f"C{colour}", alpha=0.08 if reference else 0.18, linewidth=0)
        axes.set_title(scenario, parse_math=False)
        axes.set(xlabel="million agent-steps" if x == "steps" else "seconds of training", ylim=(-0.02, 1.02))
        axes.set_ylabel("" if number % columns else label, parse_math=False)
        axes.set_xlim(left=0)
        axes.grid(alpha=0.25)
    if lines:
        names = [f" {literal(name)}" for name in lines]  # A legend hides a label that begins with an underscore.
        figure.legend(lines.values(), names, loc="outside lower center", ncols=columns + 2, frameon=False)
    return figure
