"""The tick, as its phases, for a range of worlds.

Eight worlds at a time go through the tick, the events and the observations while they are in the CPU's cache. Meanwhile
the records of the next eight are prefetched.
"""

from typing import Any, NamedTuple

import numpy as np

from fogline.envs.engine.numba import modes
from fogline.envs.engine.numba.combat import shove, strike
from fogline.envs.engine.numba.judging import judge
from fogline.envs.engine.numba.orders import age, command
from fogline.envs.engine.numba.perception import perceive
from fogline.envs.engine.numba.phases import move, resolve_deaths, respawn, swing_doors
from fogline.envs.engine.numba.setup import start
from fogline.envs.engine.numba.statuses import apply_statuses, renew_statuses, use_tiles
from fogline.envs.jit.binding import call_each
from fogline.envs.jit.compiler import at, draw, inline, signed, view
from fogline.envs.jit.intrinsics import fetch_add, prefetch, rarely
from fogline.envs.knowledge.numba.folding import deliver, deliver_bulletins
from fogline.envs.knowledge.numba.slots import fill_slots, unpack_masks
from fogline.envs.rewards.numba.potentials import pay
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import TICK_BITS
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import OneWorld

# What a call does in each world, a bit each: the tick's phases; judging and telling; the next game after one that ends;
# setting up a new game; telling of its start.
PLAY, CONCLUDE, RESTART, DEAL, BEGIN = (1 << bit for bit in range(5))
_GROUP = 8  # Worlds that go through the step together. They stay in the cache meanwhile.


class Known(NamedTuple):
    """The broker's filter, and the arrays of Knowledge."""

    routes: Array
    situation: Array
    roster: Array
    statuses: Array
    pickups: Array
    events: Array
    heard: Array
    felt: Array
    slots: Array
    masks: Array


class Results(NamedTuple):
    """The arrays of Batch that have these names."""

    alive: Array
    rewards: Array
    reward_components: Array
    illegal: Array
    terminated: Array
    truncated: Array
    winner: Array
    ranks: Array


class Scratch(NamedTuple):
    """One thread's own."""

    grid: Array  # (cells,) int32, all 0 between phases
    notes: Array  # (6, units) int64
    log: Array  # (most events of a step,) EventRow
    ends: Array  # (knowers,) int64


class Arrays(NamedTuple):
    """All that one thread works on."""

    rules: Packed
    truth: Any  # a World of records
    final: Any  # likewise, as each world's last game ended
    known: Known
    results: Results
    writers: Array  # a table of the calls that write a world's observations
    final_writers: Array  # and those of a game's last tick
    shares: Array  # (threads, 8): the next world of each one's share, and its end
    lengths: Array  # (worlds,) the number of events
    scratch: Scratch
    thread: int


@view
def one_world(truth: Any, w: int) -> OneWorld:
    return OneWorld(
        truth.match[w],
        truth.units[w],
        truth.sides[w],
        truth.points[w],
        truth.hits[w],
        truth.statuses[w],
        truth.pickups[w],
    )


@inline
def tick(rules: Packed, world: OneWorld, slots: Any, scratch: Scratch, actions: Array) -> None:
    game, match, units = rules.game[0], world.match, world.units
    age(rules, match, units, world.hits)
    command(rules, match, units, slots, actions)
    move(rules, match, units, scratch.grid, scratch.notes)
    swing_doors(rules, match, units)
    strike(rules, world, scratch.notes[0])
    if rarely(game.shoves):
        shove(rules, world, scratch.grid, scratch.notes)
    if rarely(len(rules.statuses)):
        apply_statuses(rules, world)
    if rarely(game.tiles):
        use_tiles(rules, world)
    resolve_deaths(rules, world)
    if rarely(len(rules.statuses)):
        renew_statuses(rules, world)
    respawn(rules, world)
    modes.score(rules, world, scratch.notes[0])


@inline
def conclude(rules: Packed, known: Known, w: int) -> None:
    """Knowledge -> goals and slots."""
    slots, knowers = known.slots[w], len(rules.knowers)
    _fetch_ahead(slots, 0, 1)
    _fetch_ahead(known.situation[w], 0, 1)
    for k in range(knowers):
        who, now, roster = rules.knowers[k], known.situation[w, k], known.roster[w, k]
        modes.appraise(rules, who.team, now)
        _fetch_ahead(known.roster[w], k, knowers)
        fill_slots(rules, who, now, roster, slots)


@inline
def _fetch_ahead(records: Any, part: int, parts: int) -> None:
    """Begin to load a part of the `records` of the world that has this place in the next group."""
    size = signed(np.uint32(records.nbytes) // np.uint32(parts))
    for byte in range(size * part, size * (part + 1), 64):
        prefetch(records, _GROUP * records.nbytes + byte)


@inline
def show(rules: Packed, known: Known, results: Results, writers: Array, w: int) -> None:
    """What sessions are handed, of the game that goes on."""
    unpack_masks(known.slots[w], known.masks[w])
    for k in range(len(rules.knowers)):
        for u in range(rules.knowers[k].first, rules.knowers[k].first + rules.knowers[k].size):
            results.alive[w, at(u)] = known.roster[w, k, at(u)].alive
    call_each(writers, w, w)


@inline
def report(rules: Packed, world: OneWorld, known: Known, results: Results, w: int, ran: bool) -> None:
    """The results of the tick, before any restart."""
    match = world.match
    for t in range(len(rules.teams)):
        team, reward = rules.teams[t], known.situation[w, at(rules.teams[t].first_knower)].reward
        for component in range(4):
            results.reward_components[w, t, component] = reward[component]
        for u in range(team.first, team.first + team.size):
            results.rewards[w, at(u)] = reward[0] + reward[1] + reward[2] + reward[3]
            knower = team.first_knower + (u - team.first) * team.private
            results.illegal[w, at(u)] = known.roster[w, at(knower), at(u)].illegal * ran
        results.ranks[w, t] = world.sides[t].rank
    results.terminated[w], results.truncated[w], results.winner[w] = match.terminated, match.truncated, match.winner


@inline
def _copy(source: Any, target: Array) -> None:
    for number in range(len(source)):
        target[number] = source[number]


@inline
def keep_final(world: OneWorld, final: Any, w: int) -> None:
    final.match[w] = world.match
    _copy(world.units, final.units[w])
    _copy(world.sides, final.sides[w])
    _copy(world.points, final.points[w])
    _copy(world.pickups, final.pickups[w])
    for u in range(len(world.units)):
        _copy(world.hits[u], final.hits[w, u])
        _copy(world.statuses[u], final.statuses[w, u])


@inline
def inform(arrays: Arrays, world: OneWorld, w: int, job: int, ran: bool, logs: Array) -> int:
    """World -> events -> broker -> knowledge -> rewards and results. Returns the number of events."""
    rules, known, scratch = arrays.rules, arrays.known, arrays.scratch
    match, fresh, n, recorded = world.match, job >= DEAL, signed(0), len(logs) > 0
    log = logs[w] if recorded else scratch.log
    while True:  # A second time round for a world that restarts.
        if rarely(fresh and job != BEGIN):
            start(rules, world)
            modes.set_up(rules, world)
            if job == DEAL:
                return n
        if ran or fresh:
            told, n = n, perceive(rules, world, fresh, log, n, scratch.ends, scratch.notes, arrays.truth, w)
            deliver(rules, known, w, log, told, scratch.ends)
            if rarely(rules.game[0].bulletins):
                deliver_bulletins(rules, known, w, log, told, scratch.ends)
            conclude(rules, known, w)
            for row in range(told, n * recorded):
                log[at(row)].moment = match.episode << TICK_BITS | match.tick
        for team in rules.teams:
            pay(team, known.situation[w])
        if rarely(fresh):
            return n
        report(rules, world, known, arrays.results, w, ran)
        if not rarely(ran and (match.terminated or match.truncated)):
            return n
        keep_final(world, arrays.final, w)
        call_each(arrays.final_writers, w, w)
        if not job & RESTART:
            return n
        match.seed, fresh = draw(match.seed, rng.NEXT_GAME, 0), True
        match.episode += 1


@inline
def advance_group(arrays: Arrays, worlds: Array, actions: Array, job: int, max_cycles: int, logs: Array) -> None:
    """A few worlds take each stage in turn, so that the processor keeps that stage's code at hand."""
    rules, known, scratch = arrays.rules, arrays.known, arrays.scratch
    for w in worlds:
        world = one_world(arrays.truth, w)
        if job & PLAY and _goes_on(world):
            tick(rules, world, known.slots[w], scratch, actions[w])
        _fetch_ahead(world.units, 0, 1)
    if job == PLAY:
        return
    for w in worlds:
        world = one_world(arrays.truth, w)
        runs = job < DEAL and _goes_on(world)
        if runs:
            judge(rules, world.match, world.units, world.sides, max_cycles, scratch.notes[0])
        arrays.lengths[w] = inform(arrays, world, w, job, runs, logs)
    if job == DEAL:
        return
    for w in worlds:
        show(rules, known, arrays.results, arrays.writers, w)


@inline
def _goes_on(world: OneWorld) -> bool:
    return not (world.match.terminated or world.match.truncated)


def advance(arrays: Arrays, worlds: Array, actions: Array, job: int, max_cycles: int, logs: Array) -> None:
    """Work through this thread's share of `worlds`, then help with the others'.

    `logs` (worlds, most events) keeps the events for subscribers. With no rows, they stay in the scratch.
    """
    for turn in range(len(arrays.shares)):
        share = arrays.shares[(arrays.thread + turn) % len(arrays.shares)]
        while share[0] < share[1]:
            # Each claim stalls the thread, so it takes a quarter of what is left.
            count = max((share[1] - share[0]) // (4 * _GROUP), 1) * _GROUP
            begin = fetch_add(share, count)
            end = min(begin + count, share[1])
            for first in range(begin, end, _GROUP):
                advance_group(arrays, worlds[first : min(first + _GROUP, end)], actions, job, max_cycles, logs)
