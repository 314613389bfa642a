"""What the twins of `entities` and `grid` share: the `me` vector, writing rows out, and running on threads."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.jit.binding import Binding, Call, call_each, compiled, table_of
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.intrinsics import copy, fetch_add, stream_products
from fogline.envs.jit.workers import Offer, post
from fogline.envs.knowledge.records import NEVER, Felt, Knowledge, Roster, Situation
from fogline.envs.observations.fields import ME
from fogline.envs.observations.layout import GAME, NEAREST, TERRAIN
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.tables.records import Game, Packed

CACHED_FLOATS = 1 << 22  # More observations than this would not stay in the cache, so they bypass it.
WORLDS_AT_ONCE = 8  # that a thread claims
_UNITS_PER_THREAD = 512  # With less work than this, waking a thread costs more than it saves.
_ME = ME.at
_BODY, _PATH = _ME.nearest_heading_x, _ME.free - _ME.nearest_heading_x
_AROUND, _GAME = _ME.clock - _ME.free, _ME.tick - _ME.clock
_sources: weakref.WeakKeyDictionary[Knowledge, Binding] = weakref.WeakKeyDictionary()


class Source(NamedTuple):
    """All that an observation is made from: the rules, and the records of the knowledge."""

    rules: Packed
    situation: Any
    roster: Any
    statuses: Any
    pickups: Any
    events: Any
    heard: Any
    felt: Any
    slots: Any


def writer_of(function: Callable[..., None], knowledge: Knowledge, own: Any) -> Call:
    """`function(source, own, world, row)` writes one world's observations into that row of the arrays in `own`."""
    if knowledge not in _sources:
        tables = (getattr(knowledge, name).records for name in Source._fields[1:])
        _sources[knowledge] = Binding(Source(knowledge.rules._compiled, *tables))
    return Call(function, _sources[knowledge], Binding(own))


def write_worlds(writers: Sequence[Call], worlds: Array, units: int, threads: int) -> None:
    """Run the writers outside a step. The nth of `worlds` goes into the nth row."""
    arguments = (table_of(writers), np.array(worlds, np.intp), np.zeros(1, np.int64))
    write = compiled(_write_worlds, arguments)
    offers = [Offer(write, arguments) for _ in range(1, min(threads, len(worlds) * units // _UNITS_PER_THREAD))]
    try:
        if offers:
            post(offers)
        write(*arguments)
    finally:
        for offer in offers:
            offer.withdraw()


def _write_worlds(writers: Array, worlds: Array, claimed: Array) -> None:
    while claimed[0] < len(worlds):
        first = fetch_add(claimed, WORLDS_AT_ONCE)
        for row in range(first, min(first + WORLDS_AT_ONCE, len(worlds))):
            call_each(writers, worlds[row], row)


class Job(NamedTuple):
    """The records of the knowledge, the worlds and units to observe, and how many of those worlds are claimed."""

    situation: Any
    roster: Any
    felt: Any
    slots: Any
    features: Array
    worlds: Array
    units: Array
    knowers: Array  # of those units
    claimed: Array


def run(
    kernel: Callable[..., None],
    knowledge: Any,
    worlds: Array,
    units: Array,
    threads: int,
    arguments: Callable[[], tuple[Any, ...]],
    reads_features: bool = True,
) -> None:
    """Call `kernel(rules, job, *arguments())` on each thread. The arguments must always be of the same types."""
    tables = (knowledge.situation, knowledge.roster, knowledge.felt, knowledge.slots)
    views = knowledge.views if reads_features else knowledge._views
    features = views.records.view(np.int16).reshape(views.features.shape)
    chosen = (np.array(each, np.intp) for each in (worlds, units, knowledge.rules.knower_of[units]))
    job = Job._make([*(table.records for table in tables), features, *chosen, aligned_zeros(1, np.int64)])
    count = max(1, min(threads, len(worlds) * len(units) // _UNITS_PER_THREAD))
    mine, *others = ((knowledge.rules._compiled, job, *arguments()) for _ in range(count))
    call = compiled(kernel, mine)
    offers = [Offer(call, other) for other in others]
    try:
        post(offers)
        call(*mine)
    finally:
        for offer in offers:
            offer.withdraw()


def by_session(array: Array) -> Array:
    """A view of (worlds, units, ...) with one row of values for each."""
    assert array.flags.c_contiguous
    return array.reshape(array.shape[0] * array.shape[1], -1)


@inline
def known(game: Game, now: Situation, unit: Roster) -> bool:
    return (unit.alive > 0) & (unit.seen != NEVER) & (now.tick - unit.seen <= game.memory)


@inline
def fill_me(rules: Packed, now: Situation, me: Roster, felt: Felt, features: Array, out: Array) -> None:
    game, kit, alive = rules.game[0], rules.kits[at(me.kit)], me.alive
    copy(out, 0, features, 0, _BODY)
    copy(out, _ME.nearest_heading_x, features, NEAREST.heading_x, _PATH)
    copy(out, _ME.free, features, TERRAIN.free, _AROUND)
    copy(out, _ME.clock, features, GAME.clock, _GAME)
    out[_ME.tick], out[_ME.zone_damage] = now.tick, game.zone_damage
    out[_ME.score_share] = min(at(features[GAME.score] * 100) // at(game.score_limit), at(100))
    out[_ME.rival_share] = min(at(features[GAME.rival_score] * 100) // at(game.score_limit), at(100))
    out[_ME.max_health], out[_ME.max_mana] = kit.health * alive, kit.mana * alive
    out[_ME.mana_regen], out[_ME.kills] = kit.mana_regen * alive, (felt.kills > 0) * alive
    out[_ME.dealt], out[_ME.healed] = felt.dealt * alive, felt.healed * alive


@inline
def emit(target: Array, integers: Array, scale: Array) -> None:
    """`target[:] = integers * scale`. The whole cache lines within it go straight to memory."""
    first = min(-signed(target.ctypes.data) >> 2 & 15, len(target))
    last = first + (len(target) - first & -16)
    for value in range(first):
        target[at(value)] = np.float32(integers[at(value)]) * scale[at(value)]
    for value in range(first, last, 16):
        stream_products(target, integers, scale, value)
    for value in range(last, len(target)):
        target[at(value)] = np.float32(integers[at(value)]) * scale[at(value)]


@inline
def blank(values: Array) -> None:
    for value in range(len(values)):
        values[at(value)] = 0


@inline
def rank_of(keys: Array, first: int, last: int, n: int) -> int:
    """How many of some distinct keys are less than the nth. Counting never branches, so for so few it beats a sort."""
    rank = 0
    for other in range(first, last):
        rank += keys[at(other)] < keys[at(n)]
    return rank
