"""Where on the map units stood, and where they died."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.render.backdrop import Backdrop
from fogline.envs.render.style import ICONS, PALETTE
from fogline.envs.render.views import viewed_team
from fogline.envs.replay import Replay
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.world.records import DIED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def positions(replays: Replay | Iterable[Replay], team: int | str | None = None) -> "Figure":
    """Plot a heat map of the ticks that living units spent on each cell.

    Args:
        replays: One replay, or several on the same map.
        team: A Team ID or name, to show only its units. The default is a panel for each team.

    Returns:
        The figure.
    """
    return _heat_maps(replays, team, "ticks spent", lambda replay: replay.truth.units.health > 0)


def deaths(replays: Replay | Iterable[Replay], team: int | str | None = None) -> "Figure":
    """Plot a heat map of how many units died on each cell.

    Args:
        replays: One replay, or several on the same map.
        team: A Team ID or name, to show only its units. The default is a panel for each team.

    Returns:
        The figure.
    """
    return _heat_maps(replays, team, "deaths", lambda replay: replay.truth.units.fate == DIED)


def _heat_maps(
    replays: Replay | Iterable[Replay], team: int | str | None, what: str, counted: Callable[[Replay], Array]
) -> "Figure":
    """`counted` gives a replay's (ticks + 1, units) mask of the moments that count."""
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import MaxNLocator

    from fogline.envs.plots.figure import InlineFigure, literal

    games = _on_one_map(replays)
    backdrop, chosen = games[0]._scenery.backdrop, viewed_team(games[0].scenario, team)
    counts = np.zeros((len(backdrop.teams), backdrop.height, backdrop.width), int)
    for game in games:
        tick, unit = np.nonzero(counted(game))
        np.add.at(counts, (game.rules.team_of[unit], game.truth.units.y[tick, unit], game.truth.units.x[tick, unit]), 1)

    teams = list(range(len(backdrop.teams))) if chosen is None else [chosen]
    columns = 2 if len(teams) == 4 else min(len(teams), 3)
    rows = -(-len(teams) // columns)
    height = 3.6 * np.clip(backdrop.height / backdrop.width, 0.3, 1.5)
    figure = InlineFigure(figsize=(3.6 * columns + 1, height * rows + 0.7), layout="constrained")
    # The root keeps a route visible beside the cell where somebody stood for half the game.
    norm = PowerNorm(0.5, 0, max(1, counts[teams].max()))
    for panel, number in enumerate(teams, 1):
        axes = figure.add_subplot(rows, columns, panel, facecolor=PALETTE["ink"], xticks=[], yticks=[])
        image = axes.imshow(np.ma.masked_equal(counts[number], 0), cmap="viridis", norm=norm)
        _draw_map(axes, backdrop, games[0].rules.maps[0].objectives)
        _draw_goals(axes, games, number)
        players = ", ".join(dict.fromkeys(game.players[number] for game in games))
        axes.set_title(literal(f"{backdrop.teams[number].name}: {players}"), fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label=what, shrink=0.85, ticks=MaxNLocator(5, integer=True))
    figure.suptitle(literal(f"{backdrop.name}, {len(games)} game{'s' * (len(games) > 1)}"))
    return figure


def _on_one_map(replays: Replay | Iterable[Replay]) -> list[Replay]:
    games = list(replays) if isinstance(replays, Iterable) else [replays]
    if not games or not all(isinstance(game, Replay) for game in games):
        raise InputError(f"a heat map needs a Replay or several, not {replays!r:.100}")
    if len({(game._map, game.rules.num_teams) for game in games}) > 1:
        raise InputError("a heat map needs games on one map, but these were played on several")
    return games


def _draw_goals(axes: "Axes", games: list[Replay], team: int) -> None:
    """A ring on each cell where a mod set a goal for the team: the longer it stood there, the larger."""
    cells = np.concatenate([game.truth.goals.cell[:, team].ravel() for game in games])
    cells, ticks = np.unique(cells[cells >= 0], return_counts=True)
    if len(cells):
        y, x = np.divmod(cells, games[0].rules.side)
        axes.scatter(x, y, s=15 + 135 * ticks / ticks.max(), facecolors="none", edgecolors="white", linewidths=1)


def _draw_map(axes: "Axes", backdrop: Backdrop, objectives: Iterable[tuple[int, int]]) -> None:
    from matplotlib.patches import Polygon, Rectangle

    for y, row in enumerate(backdrop.terrain):
        for x, sign in enumerate(row):
            if sign != ".":
                side = 1 if sign == "#" else 0.7
                look = {"facecolor": "none", "edgecolor": PALETTE["door"]} if sign == "+" else {"facecolor": "0.45"}
                axes.add_patch(Rectangle((x - side / 2, y - side / 2), side, side)).set(**look)
    for x, y, kind in (*backdrop.tiles, *backdrop.pickups):
        color, shape = ICONS[backdrop.tile_kinds[kind].icon]
        corners = [(x + 0.3 * dx, y + 0.3 * dy) for dx, dy in shape]
        axes.add_patch(Polygon(corners, facecolor=color, edgecolor="black", linewidth=0.5))
    for x, y in objectives:
        axes.plot(x, y, "*", color="white", markeredgecolor="black", markersize=9, markeredgewidth=0.5)
