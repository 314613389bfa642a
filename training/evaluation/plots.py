"""Draw a tournament's heat map and rating plot."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from fogline.envs.plots.figure import InlineFigure

LONGEST_LABEL = 32
INK = "#2166ac"


def payoff_figure(names: Sequence[str], payoff: np.ndarray, title: str) -> Figure:
    side = 0.55 * len(names) + 0.07 * max(len(_label(name)) for name in names)
    figure = InlineFigure(figsize=(3.0 + side, 1.8 + side), layout="constrained")
    axes = figure.subplots()
    played = ~np.eye(len(names), dtype=bool)
    image = axes.imshow(np.where(played, payoff, np.nan), cmap="RdBu", vmin=0, vmax=1)
    for row, column in np.argwhere(played):
        score = payoff[row, column]
        colour = "white" if abs(score - 0.5) > 0.3 else "black"
        axes.text(column, row, f"{score:.2f}", ha="center", va="center", color=colour)
    labels = [_label(name) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=35, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(range(len(names)), labels, parse_math=False)
    axes.set_title(title, parse_math=False)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="score of the row against the column", shrink=0.85)
    return figure


def ratings_figure(
    ratings: Mapping[str, float], intervals: Mapping[str, tuple[float, float]], anchor: str, title: str
) -> Figure:
    figure = InlineFigure(figsize=(7, 1.3 + 0.45 * len(ratings)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(ratings[anchor], color="0.7", linestyle="--", linewidth=1)
    for row, (name, rating) in enumerate(ratings.items()):
        axes.plot(intervals[name], [row, row], color=INK, marker="|")
        axes.plot(rating, row, "o", color=INK)
        axes.annotate(f"{rating:.0f}", (rating, row), xytext=(0, 6), textcoords="offset points", ha="center")
    axes.set_yticks(range(len(ratings)), [_label(name) for name in ratings], parse_math=False)
    axes.set_ylim(len(ratings) - 0.5, -0.8)
    axes.set_xlabel(f"Elo with 95% interval; {_label(anchor)} is fixed", parse_math=False)
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _label(name: str) -> str:
    """Long names are paths, whose ends tell them apart."""
    return name if len(name) <= LONGEST_LABEL else "…" + name[1 - LONGEST_LABEL :]
