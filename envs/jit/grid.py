"""Cells, lines and teams, for compiled code."""

from typing import Any

from fogline.envs.jit.compiler import at, inline, view
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import BEARING, SPAN
from fogline.envs.tables.records import WALL_BIT, Game, Packed, Relative, Teams


@inline
def bearing(dx: int, dy: int) -> int:
    return BEARING[at(dy + SPAN), at(dx + SPAN)]


@inline
def cell_of(game: Game, unit: Any) -> int:
    return at(unit.y * game.side + unit.x)


@inline
def spot_of(game: Game, unit: Any) -> int:
    """A number for a cell such that the difference of two, from the middle of `rules.relative`, indexes that."""
    return unit.y * (2 * game.side - 1) + unit.x


@inline
def way_to(rules: Packed, dx: int, dy: int) -> Relative:
    return rules.relative[at(len(rules.relative) // 2 + dy * (2 * rules.game[0].side - 1) + dx)]


@inline
def clear_line(lines: Array, offset: int, closed: int) -> bool:
    """As `Rules.clear_line`, given the lines from one cell."""
    return lines[offset] & (closed | WALL_BIT) == 0


@view
def members(units: Any, team: Teams) -> Any:
    return units[at(team.first) : at(team.first + team.size)]


@inline
def in_frame(team: Teams, x: int, y: int) -> tuple[int, int]:
    """World coordinates as a team has them."""
    return team.xx * x + team.xy * y + team.x0, team.yx * x + team.yy * y + team.y0
