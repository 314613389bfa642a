"""What a knower's units see: other units, cells and doors."""

from typing import NamedTuple

from fogline.envs.jit.compiler import at, flag, inline, lowest_bit, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of, way_to
from fogline.envs.jit.intrinsics import choose, rarely
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import Knowers, Packed
from fogline.envs.world.records import DIED, OneWorld

# Sight is worked out for two moments at once, a byte each: now, and as the skills landed, before anyone died of them.
SEEN, _WITNESSED, _SEEN_AND_WITNESSED = 255, 256, 257


class Sight(NamedTuple):
    """By unit."""

    spots: Array
    gazes: Array  # the bit of its facing, in the byte of each moment at which it lives
    radii: Array
    seen: Array  # by the knower that looked last: bits within SEEN if it is seen, and any bits if it was witnessed


@inline
def prepare(rules: Packed, world: OneWorld, sight: Sight) -> None:
    """What is the same for all knowers."""
    game = rules.game[0]
    for u in range(len(world.units)):
        unit = world.units[u]
        moments = choose(unit.health > 0, _SEEN_AND_WITNESSED, choose(unit.fate == DIED, _WITNESSED, 0))
        sight.spots[u], sight.gazes[u], sight.radii[u] = spot_of(game, unit), moments << unit.facing, game.sight
    for u in range(len(world.units) if rarely(game.sighting) else 0):
        left, radius = signed(world.units[u].statuses & game.sighting), signed(game.reach)
        while left:
            sight.radii[u] = radius = min(radius, rules.statuses[at(lowest_bit(left))].sight)
            left &= left - 1


@inline
def look(rules: Packed, world: OneWorld, who: Knowers, sight: Sight) -> None:
    """Fill `sight.seen`. Each call is compiled for its own case, so that the usual one tests for no status."""
    if rarely(rules.game[0].hiding | rules.game[0].sighting):
        _look(rules, world, who, sight, flag(True))
    else:
        _look(rules, world, who, sight, flag(False))


@inline
def _look(rules: Packed, world: OneWorld, who: Knowers, sight: Sight, statuses_matter: bool) -> None:
    game, match, units, (spots, gazes, radii, out) = rules.game[0], world.match, world.units, sight
    first, last, middle = who.first + 0, who.first + who.size, len(rules.relative) // 2
    for u in range(first, last):
        out[at(u)] = _SEEN_AND_WITNESSED
    for later in range(last, first + len(units)):
        e = at(choose(later < len(units), later, later - len(units)))
        # A line is the same from both ends, so all watchers can use the other's row of the table, mirrored.
        lines, seen = rules.sight[at(match.board), cell_of(game, units[e])], who.full_vision * _SEEN_AND_WITNESSED
        for u in range(first, last):
            way = rules.relative[at(middle + spots[e] - spots[at(u)])]
            clear = clear_line(lines, at(len(lines) - 1 - way.offset), match.closed)
            facings = way.cone
            if statuses_matter:
                hidden = (units[e].statuses & game.hiding > 0) & (rules.team_of[e] != who.team)
                facings = way.arc * (way.distance <= min(choose(hidden, game.near, game.reach), radii[at(u)]))
            seen |= choose(clear, facings * _SEEN_AND_WITNESSED & gazes[at(u)], 0)
        out[e] = seen & choose(units[e].health > 0, -1, -_WITNESSED)


@inline
def sees_cell(rules: Packed, world: OneWorld, who: Knowers, sight: Sight, cell: int, closed: int) -> bool:
    """Through none of the `closed` doors."""
    game, seen = rules.game[0], who.full_vision > 0
    x, y = cell % game.side, cell // game.side
    for u in range(who.first, who.first + who.size):
        unit = world.units[at(u)]
        way = way_to(rules, x - unit.x, y - unit.y)
        in_view = (way.arc & sight.gazes[at(u)] > 0) & (way.distance <= sight.radii[at(u)])
        seen |= in_view & clear_line(rules.sight[at(world.match.board), cell_of(game, unit)], way.offset, closed)
    return seen


@inline
def doors_seen(rules: Packed, world: OneWorld, who: Knowers, sight: Sight) -> int:
    """A bit each."""
    game, board, cells = rules.game[0], rules.boards[at(world.match.board)], rules.cells[at(world.match.board)]
    seen, usual = (1 << board.doors) - 1 if who.full_vision else 0, True
    for u in range(who.first, who.first + who.size):
        unit = world.units[at(u)]
        seen |= choose(unit.health > 0, cells[cell_of(game, unit)].doors_seen[at(unit.facing)], 0)
    if not rarely(game.sighting):
        return seen
    for u in range(who.first, who.first + who.size):
        usual &= sight.radii[at(u)] == game.sight
    if usual:
        return seen
    seen = 0
    for door in range(board.doors):
        seen |= int(sees_cell(rules, world, who, sight, signed(board.door_cell[door]), signed(-1))) << door
    return seen
