"""What `Replay.what_if` and `Replay.chances` found."""

from typing import TYPE_CHECKING

from fogline.envs.render.style import team_colors
from fogline.envs.replay.branching import TRUTH
from fogline.envs.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_PLAYED, _OTHER = "#d55e00", "#0072b2"


def what_if(table: "pd.DataFrame") -> "Figure":
    """Plot each action's score with its 95% interval, and mark the action that was played.

    Args:
        table: What [`Replay.what_if`][fogline.envs.Replay.what_if] returned, or some of its rows.

    Returns:
        The figure.
    """
    from fogline.envs.plots.figure import InlineFigure

    _require(table, "played", "what_if")
    figure = InlineFigure(figsize=(7, 1.5 + 0.22 * len(table)), layout="constrained")
    axes = figure.subplots()
    colors, rows = [_PLAYED if played else _OTHER for played in table.played], range(len(table))
    axes.hlines(rows, table.low, table.high, colors=colors)
    axes.scatter(table.score, rows, c=colors, s=22)
    names = [f"{name} (played)" if played else str(name) for name, played in table.played.items()]
    axes.set_yticks(rows, names, parse_math=False, fontsize="small")
    axes.set(xlabel="its team's score, with the 95% interval", xlim=(-0.02, 1.02), ylim=(len(table) - 0.4, -0.6))
    title = f"What if {table.attrs.get('unit', 'it')} had done this at tick {table.attrs.get('tick', '?')}?\n{TRUTH}"
    axes.set_title(title, parse_math=False, fontsize="medium")
    axes.grid(axis="x", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def chances(table: "pd.DataFrame") -> "Figure":
    """Plot each team's expected score through a game, with its 95% interval.

    Args:
        table: What [`Replay.chances`][fogline.envs.Replay.chances] returned.

    Returns:
        The figure.
    """
    from fogline.envs.plots.figure import InlineFigure, literal

    _require(table, "team", "chances")
    figure = InlineFigure(figsize=(7, 3.4), layout="constrained")
    axes, teams, lines = figure.subplots(), list(dict.fromkeys(table.team)), []
    for team, color in zip(teams, team_colors(teams), strict=True):
        rows = table[table.team == team]
        lines += axes.plot(rows.tick, rows.score, color=color, marker="o", markersize=3)
        axes.fill_between(rows.tick, rows.low, rows.high, color=color, alpha=0.18, linewidth=0)
    axes.set(xlabel="tick", ylabel="chance to win (a draw counts half)", ylim=(-0.02, 1.02))
    axes.set_title(TRUTH, fontsize="medium")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, [f" {literal(team)}" for team in teams], loc="outside right upper", frameon=False)
    return figure


def _require(table: object, column: str, method: str) -> None:
    if column not in getattr(table, "columns", ()):
        raise InputError(f"this draws the table that replay.{method}() returns, not {type(table).__name__}")
