"""The tick, as its phases, for a range of worlds. Each world is finished while it is still in the cache."""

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
from fogline.envs.jit.binding import bound
from fogline.envs.jit.compiler import at, draw, inline, shared, signed, view
from fogline.envs.jit.intrinsics import fetch_add, prefetch, rarely
from fogline.envs.knowledge.numba.folding import deliver, deliver_bulletins
from fogline.envs.knowledge.numba.slots import fill_slots, unpack_masks
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.envs.observations.numba.appendix import present_with_appendix
from fogline.envs.observations.numba.slots import observe, present
from fogline.envs.rewards.numba.potentials import pay
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import TICK_BITS
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import OneWorld

# What a call does in each world, a bit each: the tick's phases; judging and telling; the next game after one that ends;
# setting up a new game; telling of its start.
PLAY, CONCLUDE, RESTART, DEAL, BEGIN = (1 << bit for bit in range(5))
CACHED_FLOATS = 1 << 22  # More observations than this would not stay in the cache, so they bypass it.
_CHUNK = 8  # Worlds that a thread takes at a time.


class Known(NamedTuple):
    """The broker's filter, the arrays of Observed, and the observation's scales."""

    routes: Array
    situation: Array
    roster: Array
    statuses: Array
    pickups: Array
    events: Array
    heard: Array
    felt: Array
    slots: Array
    views: Array
    observations: Array
    masks: Array
    scales: Array


class Results(NamedTuple):
    """The arrays of Batch that have these names."""

    alive: Array
    final_observations: Array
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
    candidates: Array  # (units,) Candidate
    cards: Array  # (units,) Card
    blank: Array  # (features,) int16


@view
def one_world(truth: Any, w: int) -> OneWorld:
    match, units, sides, points, hits, statuses, pickups, _, _, _, _, _, _ = truth
    return OneWorld(match[w], units[w], sides[w], points[w], hits[w], statuses[w], pickups[w])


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
def conclude(rules: Packed, known: Known, scratch: Scratch, w: int) -> None:
    """Knowledge -> goals, slots and features."""
    slots, views, knowers = known.slots[w], known.views[w], len(rules.knowers)
    _fetch_next(slots, 0, 1)
    _fetch_next(known.situation[w], 0, 1)
    for k in range(knowers):
        who, now, roster = rules.knowers[k], known.situation[w, k], known.roster[w, k]
        modes.appraise(rules, who.team, now)
        _fetch_next(known.roster[w], k, knowers)
        fill_slots(rules, who, now, roster, slots, scratch.candidates)
        _fetch_next(views, k, knowers)
        observe(rules, who, now, roster, slots, views, scratch.blank, scratch.cards)


@inline
def _fetch_next(records: Any, part: int, parts: int) -> None:
    """Begin to load a part of the next world's `records`, which lie right after these."""
    size = signed(np.uint32(records.nbytes) // np.uint32(parts))
    for byte in range(size * part, size * (part + 1), 64):
        prefetch(records, records.nbytes + byte)


@inline
def show(rules: Packed, known: Known, results: Results, w: int) -> None:
    """What sessions are handed, of the game that goes on."""
    if known.observations.shape[2] == NUM_OBSERVED:  # Else `show_appendix` writes them.
        present(known.scales, known.views[w], known.observations[w], known.observations.size > CACHED_FLOATS)
    unpack_masks(known.slots[w], known.masks[w])
    for k in range(len(rules.knowers)):
        for u in range(rules.knowers[k].first, rules.knowers[k].first + rules.knowers[k].size):
            results.alive[w, at(u)] = known.roster[w, k, at(u)].alive


@shared
def show_appendix(kind: Any, buffer: Array, w: int) -> None:
    """It fetches its own arrays: handed on through the step, they would slow scenarios that append nothing."""
    rules, _, _, known, _, _, _, scratch, _, appending = bound(kind, buffer)
    present_with_appendix(rules, known, appending, scratch.cards, w, known.observations.size > CACHED_FLOATS)


@shared
def learn_bulletins(kind: Any, buffer: Array, w: int, log: Array, first: int) -> None:
    """Likewise."""
    rules, _, _, known, _, _, _, scratch, _, _ = bound(kind, buffer)
    deliver_bulletins(rules, known, w, log, first, scratch.ends)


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
def keep_final(world: OneWorld, known: Known, final: Any, results: Results, w: int) -> None:
    final.match[w] = world.match
    _copy(world.units, final.units[w])
    _copy(world.sides, final.sides[w])
    _copy(world.points, final.points[w])
    _copy(world.pickups, final.pickups[w])
    for u in range(len(world.units)):
        _copy(world.hits[u], final.hits[w, u])
        _copy(world.statuses[u], final.statuses[w, u])
        _copy(known.observations[w, u], results.final_observations[w, u])


@inline
def inform(
    kind: Any,
    buffer: Array,
    rules: Packed,
    world: OneWorld,
    final: Any,
    known: Known,
    results: Results,
    scratch: Scratch,
    w: int,
    job: int,
    ran: bool,
    logs: Array,
) -> int:
    """World -> events -> broker -> knowledge -> what sessions are handed. Returns the number of events."""
    match, fresh, n, recorded = world.match, job >= DEAL, signed(0), len(logs) > 0
    log = logs[w] if recorded else scratch.log
    while True:  # A second time round for a world that restarts.
        if rarely(fresh and job != BEGIN):
            start(rules, world)
            modes.set_up(rules, world)
            if job == DEAL:
                return n
        if ran or fresh:
            told, n = n, perceive(rules, world, fresh, log, n, scratch.ends, scratch.notes, kind, buffer, w)
            deliver(rules, known, w, log, told, scratch.ends)
            if rarely(rules.game[0].bulletins):
                learn_bulletins(kind, buffer, w, log, told)
            conclude(rules, known, scratch, w)
            for row in range(told, n * recorded):
                log[at(row)].moment = match.episode << TICK_BITS | match.tick
        for team in rules.teams:
            pay(team, known.situation[w])
        show(rules, known, results, w)
        if rarely(known.observations.shape[2] > NUM_OBSERVED):
            show_appendix(kind, buffer, w)
        if rarely(fresh):
            return n
        report(rules, world, known, results, w, ran)
        if not rarely(ran and (match.terminated or match.truncated)):
            return n
        keep_final(world, known, final, results, w)
        if not job & RESTART:
            return n
        match.seed, fresh = draw(match.seed, rng.NEXT_GAME, 0), True
        match.episode += 1


def advance(kind: Any, buffer: Array, worlds: Array, actions: Array, job: int, max_cycles: int, logs: Array) -> None:
    """Work through this thread's share of `worlds`, then help with the others'. A row of `shares` is (next, end).

    `truth` and `final` are Worlds of records. `logs` (worlds, most events) keeps the events for subscribers, and
    `lengths` their numbers. With no rows, they stay in the scratch.
    """
    rules, truth, final, known, results, shares, lengths, scratch, thread, _ = bound(kind, buffer)
    for turn in range(len(shares)):
        share = shares[(thread + turn) % len(shares)]
        while share[0] < share[1]:
            first = fetch_add(share, _CHUNK)
            for w in worlds[first : min(first + _CHUNK, share[1])]:
                world = one_world(truth, w)
                runs = job < DEAL and not (world.match.terminated or world.match.truncated)
                if runs and job & PLAY:
                    tick(rules, world, known.slots[w], scratch, actions[w])
                _fetch_next(world.units, 0, 1)
                if job == PLAY:
                    continue
                if runs:
                    judge(rules, world.match, world.units, world.sides, max_cycles, scratch.notes[0])
                lengths[w] = inform(kind, buffer, rules, world, final, known, results, scratch, w, job, runs, logs)
