"""The tick, as its phases, for a range of worlds. Each world is finished while it is still in the cache."""

from typing import NamedTuple

from fogline.envs.engine.numba.orders import age, command
from fogline.envs.engine.numba.perception import perceive
from fogline.envs.engine.numba.phases import move, resolve_deaths, respawn, strike, swing_doors
from fogline.envs.engine.numba.scoring import judge, score
from fogline.envs.engine.numba.setup import start
from fogline.envs.jit.compiler import at, draw, flag, inline, signed
from fogline.envs.jit.intrinsics import fetch_add, prefetch
from fogline.envs.knowledge.numba.folding import deliver, pay
from fogline.envs.observations.numba.slots import Cards, observe, present
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Packed

STEP, STEP_AND_RESTART, SET_UP, AS_IT_STANDS = range(4)
CACHED_FLOATS = 1 << 22  # More observations than this would not stay in the cache, so they bypass it.
_HELPING = 8  # Worlds that a thread takes at a time.


class Truth(NamedTuple):
    """The records of a World."""

    match: Array
    units: Array
    sides: Array
    points: Array


class Known(NamedTuple):
    """The arrays of Knowledge, and the broker's filter."""

    routes: Array
    situation: Array
    roster: Array
    views: Array
    observations: Array
    masks: Array
    alive: Array


class Results(NamedTuple):
    """The arrays of Batch that have these names."""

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
    notes: Array  # (3, units) int64
    log: Array  # (most events of a step,) ROW
    cards: Cards


@inline
def tick(rules: Packed, world: Truth, known: Known, scratch: Scratch, w: int, actions: Array, max_cycles: int) -> None:
    match, units, sides = world.match[w], world.units[w], world.sides[w]
    age(rules, match, units)
    command(rules, units, known.situation[w], known.views[w], actions)
    move(rules, match, units, scratch.grid, scratch.notes)
    swing_doors(rules, match, units)
    strike(rules, match, units, scratch.notes[0])
    resolve_deaths(rules, match, units)
    respawn(rules, match, units)
    score(rules, match, units, sides, world.points[w], scratch.notes[0])
    judge(rules, match, units, sides, max_cycles, scratch.notes[0])


@inline
def _fetch_next(records: Array, part: int, parts: int) -> None:
    """Begin to load a part of the next world's `records`, which lie right after these."""
    for byte in range(records.nbytes * part // parts, records.nbytes * (part + 1) // parts, 64):
        prefetch(records, records.nbytes + byte)


@inline
def inform(rules: Packed, world: Truth, known: Known, scratch: Scratch, w: int, fresh: bool, log: Array, n: int) -> int:
    """World -> events -> broker -> each team's knowledge -> its rewards, observations and masks."""
    end = perceive(rules, world.match[w], world.units[w], world.sides[w], world.points[w], fresh, log, n, scratch.notes)
    deliver(rules, known.routes, log[n:end], known.situation[w], known.roster[w])
    views = known.views[w]
    _fetch_next(world.units[w], 0, 1)
    _fetch_next(known.roster[w], 0, 1)
    for t in range(len(rules.teams)):
        pay(rules, t, known.situation[w, t])
        _fetch_next(views, t, len(rules.teams))
        observe(rules, t, known.situation[w, t], known.roster[w, t], views, scratch.cards)
    stream = known.observations.size > CACHED_FLOATS
    present(rules.scale, views, known.observations[w], known.masks[w], known.alive[w], stream)
    return end


@inline
def report(rules: Packed, world: Truth, known: Known, results: Results, w: int, ran: bool) -> None:
    match = world.match[w]
    for t in range(len(rules.teams)):
        team, reward = rules.teams[t], known.situation[w, t].reward
        for component in range(4):
            results.reward_components[w, t, component] = reward[component]
        for u in range(team.first, team.first + team.size):
            results.rewards[w, at(u)] = reward[0] + reward[1] + reward[2] + reward[3]
            results.illegal[w, at(u)] = known.roster[w, t, at(u)].illegal * ran
        results.ranks[w, t] = world.sides[w, t].rank
    results.terminated[w], results.truncated[w], results.winner[w] = match.terminated, match.truncated, match.winner


@inline
def _copy(source: Array, target: Array) -> None:
    for number in range(len(source)):
        target[number] = source[number]


@inline
def keep_final(world: Truth, known: Known, final: Truth, results: Results, w: int) -> None:
    final.match[w] = world.match[w]
    _copy(world.units[w], final.units[w])
    _copy(world.sides[w], final.sides[w])
    _copy(world.points[w], final.points[w])
    for u in range(world.units.shape[1]):
        _copy(known.observations[w, u], results.final_observations[w, u])


@inline
def _advance(
    rules: Packed,
    world: Truth,
    known: Known,
    final: Truth,
    results: Results,
    scratch: Scratch,
    w: int,
    actions: Array,
    job: int,
    max_cycles: int,
    log: Array,
) -> int:
    """Do the job for one world, and return the number of its events."""
    match, fresh, n = world.match[w], job >= SET_UP, signed(0)
    if not fresh:
        if match.terminated or match.truncated:
            for t in range(len(rules.teams)):
                pay(rules, t, known.situation[w, t])
            present(rules.scale, known.views[w], known.observations[w], known.masks[w], known.alive[w], flag(False))
            report(rules, world, known, results, w, flag(False))
            return 0
        tick(rules, world, known, scratch, w, actions[w], max_cycles)
    while True:  # A second time round for a world that restarts.
        if fresh and job != AS_IT_STANDS:
            start(rules, match, world.units[w], world.sides[w], world.points[w])
        n = inform(rules, world, known, scratch, w, fresh, log, n)
        if fresh:
            return n
        report(rules, world, known, results, w, flag(True))
        if not (match.terminated or match.truncated):
            return n
        keep_final(world, known, final, results, w)
        if job != STEP_AND_RESTART:
            return n
        match.seed, fresh = draw(match.seed, rng.NEXT_GAME, 0), True
        match.episode += 1


def advance(
    rules: Packed,
    world: Truth,
    known: Known,
    final: Truth,
    results: Results,
    scratch: Scratch,
    thread: int,
    shares: Array,
    worlds: Array,
    actions: Array,
    job: int,
    max_cycles: int,
    logs: Array,
    lengths: Array,
) -> None:
    """Work through this thread's share of `worlds`, then help with the others'. A row of `shares` is (next, end).

    `logs` (worlds, most events) keeps the events for subscribers. With no rows, they stay in the scratch.
    """
    for turn in range(len(shares)):
        share = shares[(thread + turn) % len(shares)]
        while share[0] < share[1]:
            first = fetch_add(share, _HELPING)
            for place in range(first, min(first + _HELPING, share[1])):
                w = worlds[place]
                log = logs[w] if len(logs) else scratch.log
                n = _advance(rules, world, known, final, results, scratch, w, actions, job, max_cycles, log)
                lengths[w] = n
