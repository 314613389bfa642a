"""Whom an area would take in, as far as a knower can tell."""

from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import distance
from fogline.envs.tables.rules import Rules


def covers(
    rules: Rules, board: Array, closed: Array, centre: tuple[Array, Array], radius: Array, x: Array, y: Array
) -> Array:
    """Whether cells lie within `radius` of an area's `centre` (x, y), on a line that no wall or closed door cuts."""
    dx, dy = x - centre[0], y - centre[1]
    clear = rules.clear_line(rules.place(board, rules.cell(*centre)), rules.offset(dx, dy), closed)
    return clear & (distance(dx, dy) <= radius)
