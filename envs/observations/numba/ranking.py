"""The order of rows: of known units as in the target slots, and of anything else by a few keys."""

from typing import NamedTuple

import numpy as np

from fogline.envs.jit.compiler import at, inline, view
from fogline.envs.jit.intrinsics import choose, on_stack
from fogline.envs.jit.lanes import LANES, count_true, lanes_at, put_lanes
from fogline.envs.knowledge.records import NEVER, Roster, Situation
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import MAX_UNITS, UNIT_BITS
from fogline.envs.tables.records import Game

_REMEMBERED = 1 << 21  # Those in sight sort first.
ALLY = 1 << 22  # and enemies before allies
_NOBODY = np.full(LANES, 2 * ALLY, np.int32)
_ROOM = MAX_UNITS + LANES


class Crowd(NamedTuple):
    """The units that a knower knows of, as int32 columns: the enemies, and then its team."""

    x: Array
    y: Array
    tag: Array  # the sort key, without the distance
    key: Array  # as seen from one session


@view
def empty_crowd() -> Crowd:
    return Crowd(
        on_stack(np.int32, _ROOM), on_stack(np.int32, _ROOM), on_stack(np.int32, _ROOM), on_stack(np.int32, _ROOM)
    )


@inline
def known(game: Game, now: Situation, unit: Roster) -> bool:
    return (unit.alive > 0) & (unit.seen != NEVER) & (now.tick - unit.seen <= game.memory)


@inline
def join(crowd: Crowd, number: int, now: Situation, unit: Roster, enemy: bool) -> None:
    crowd.x[at(number)], crowd.y[at(number)] = unit.x, unit.y
    crowd.tag[at(number)] = number | choose(unit.seen == now.tick, 0, _REMEMBERED) | choose(enemy, 0, ALLY)


@inline
def close(crowd: Crowd, count: int) -> None:
    """Fill the lanes after the last unit with some that sort last."""
    nobody = lanes_at(_NOBODY, 0)
    put_lanes(crowd.x, count, nobody & 0)
    put_lanes(crowd.y, count, nobody & 0)
    put_lanes(crowd.tag, count, nobody)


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
