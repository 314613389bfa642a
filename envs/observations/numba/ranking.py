"""The order of rows: of known units as in the target slots, and of goals."""

from typing import NamedTuple

import numpy as np

from fogline.envs.jit.compiler import at, inline, signed, view
from fogline.envs.jit.grid import cell_of
from fogline.envs.jit.intrinsics import choose, copy, on_stack, rarely
from fogline.envs.jit.lanes import LANES, count_true, lanes_at, put_lanes
from fogline.envs.knowledge.records import NEVER, OBJECTIVE_SLOTS, Roster, Situation, Slots
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.limits import MAX_OBJECTIVES, MAX_UNITS, UNIT_BITS
from fogline.envs.tables.records import HEADING_BITS, Game, Knowers, Packed

_REMEMBERED = 1 << 21  # Those in sight sort first.
ALLY = 1 << 22  # and enemies before allies
_NOBODY = np.full(LANES, 2 * ALLY, np.int32)
_ROOM = MAX_UNITS + LANES


class Crowd(NamedTuple):
    """The units that a knower knows of, as int32 columns: the enemies, and then its team."""

    unit: Array
    x: Array
    y: Array
    tag: Array  # the sort key, without the distance
    key: Array  # as seen from one session
    place_of: Array  # by unit: its place in the other columns, or -1


@view
def _column() -> Array:
    return on_stack(np.int32, _ROOM)


@view
def empty_crowd() -> Crowd:
    return Crowd(_column(), _column(), _column(), _column(), _column(), _column())


@inline
def known(game: Game, now: Situation, unit: Roster) -> bool:
    return (unit.alive > 0) & (unit.seen != NEVER) & (now.tick - unit.seen <= game.memory)


@inline
def gather(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], crowd: Crowd) -> tuple[int, int]:
    """Fill the crowd. Returns the number of known enemies, and of all known units."""
    team, enemies, count = rules.teams[at(who.team)], 0, 0
    for turn in range(len(roster)):  # Counted on from the team, as ties in the slots are.
        u = team.first + team.size + turn
        u, enemy = at(choose(u < len(roster), u, u - len(roster))), turn < len(roster) - team.size
        unit, joins = roster[u], known(rules.game[0], now, roster[u])
        crowd.unit[at(count)], crowd.x[at(count)], crowd.y[at(count)] = u, unit.x, unit.y
        crowd.tag[at(count)] = count | choose(unit.seen == now.tick, 0, _REMEMBERED) | choose(enemy, 0, ALLY)
        crowd.place_of[u] = choose(joins, count, -1)
        count += joins
        enemies = choose(enemy, count, enemies)
    nobody = lanes_at(_NOBODY, 0)  # The lanes after the last unit sort last.
    put_lanes(crowd.x, count, nobody & 0)
    put_lanes(crowd.y, count, nobody & 0)
    put_lanes(crowd.tag, count, nobody)
    return enemies, count


@inline
def find_casters(now: Situation, roster: Rows[Roster], crowd: Crowd, count: int, casters: Array) -> int:
    """List the places of those that are seen to cast, and return how many there are."""
    found = 0
    for number in range(count):
        unit, casters[at(found)] = roster[at(crowd.unit[at(number)])], number
        found += (unit.skill >= 0) & (unit.seen == now.tick)
    return found


@inline
def look_from(crowd: Crowd, count: int, me: Roster) -> None:
    for first in range(0, count, LANES):
        dx, dy = lanes_at(crowd.x, first) - me.x, lanes_at(crowd.y, first) - me.y
        put_lanes(crowd.key, first, dx * dx + dy * dy << UNIT_BITS | lanes_at(crowd.tag, first))


@inline
def rank_in(crowd: Crowd, count: int, number: int) -> int:
    """How many sort before a unit. Counting never branches, so for so few it beats a sort."""
    key = crowd.key[at(number)]
    rank, first = count_true(lanes_at(crowd.key, 0) < key), LANES
    while first < count:
        rank, first = rank + count_true(lanes_at(crowd.key, first) < key), first + LANES
    return rank


@inline
def rank_of(keys: Array, count: int, number: int) -> int:
    """Likewise, among the first `count` of some distinct keys."""
    rank = 0
    for other in range(count):
        rank += keys[at(other)] < keys[at(number)]
    return rank


@inline
def order_goals(rules: Packed, now: Situation, me: Roster, slots: Slots, order: Array) -> None:
    """Fill in the numbers of a living session's goals, in the order of their rows. The first are in its slots."""
    copy(order, 0, slots.goal, 0, OBJECTIVE_SLOTS)
    if rarely(now.goals > OBJECTIVE_SLOTS):
        game, keys = rules.game[0], on_stack(np.int64, MAX_OBJECTIVES)
        for goal in range(now.goals):
            length = signed(rules.paths[at(now.board), at(now.goal_cell[at(goal)]), cell_of(game, me)]) >> HEADING_BITS
            keys[at(goal)] = (length << UNIT_BITS) * game.nearest_first + goal
        for goal in range(now.goals):
            order[at(rank_of(keys, now.goals, goal))] = goal
