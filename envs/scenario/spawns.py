"""Marking more spawn cells on a map, for teams that have outgrown it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fogline.envs.scenario.maps import Cell
from fogline.envs.scenario.parts import TeamSetup
from fogline.envs.scenario.problems import refuse


def with_spawns_for(text: str, teams: Sequence[TeamSetup]) -> str:
    """The map `text`, with each team's digit on the nearest free cells until it has one for each unit.

    The teams take one cell in turn, so where a turn maps their camps onto each other, it does their new cells too.
    """
    rows = [list(row) for row in text.split("\n")]
    signs = {(x, y): sign for y, row in enumerate(rows) for x, sign in enumerate(row) if sign not in "#o"}
    camps = [
        list(team.spawns) or [cell for cell, sign in signs.items() if sign == str(digit)]
        for digit, team in enumerate(teams, 1)
    ]
    free = {cell for cell, sign in signs.items() if sign in ".12345678"}.difference(*camps)
    short = [index for index, team in enumerate(teams) if not team.spawns and 0 < len(camps[index]) < team.size]
    orders = {index: list(_outwards(camps[index], set(signs), len(rows[0]), len(rows))) for index in short}
    contested: set[Cell] = set()
    while short := [index for index in short if len(camps[index]) < teams[index].size]:
        wishes = {}
        for index in short:
            left = [cell for cell in orders[index] if cell in free]
            if not left:
                team, room = teams[index], len(camps[index])
                cause = f"the team {team.name!r} does not fit: the map has room for {room} of its {team.size} units"
                raise refuse(cause, "teams", index, "size")
            wishes[index] = min(left, key=contested.__contains__)
        # A cell that two teams reach at once would favour the first of them, so it is only a last resort.
        if ties := {cell for cell, count in Counter(wishes.values()).items() if count > 1} - contested:
            contested |= ties
            continue
        for index, (x, y) in wishes.items():
            if (x, y) in free:
                free.remove((x, y))
                camps[index].append((x, y))
                rows[y][x] = str(index + 1)
    return "\n".join(map("".join, rows))


def _outwards(camp: list[Cell], walkable: set[Cell], width: int, height: int) -> Iterator[Cell]:
    """Cells by their steps from a camp, then by their distance from its middle, in an order that turns with the map."""

    def place(cell: Cell) -> complex:  # from the map's centre, doubled to stay whole
        return complex(2 * cell[0] - width + 1, 2 * cell[1] - height + 1)

    middle = sum(map(place, camp))

    def rank(cell: Cell) -> tuple[object, ...]:
        away, turned = place(cell) * len(camp) - middle, place(cell) * middle.conjugate()
        return away.real**2 + away.imag**2, turned.imag, turned.real, cell

    ring, walkable = set(camp), walkable.difference(camp)
    while ring := {near for x, y in ring for near in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1))} & walkable:
        walkable -= ring
        yield from sorted(ring, key=rank)
