"""The last phase of a tick: the truth becomes events, each with only what one team could know."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.engine.numpy.phases import places
from fogline.envs.knowledge.events import INWARD, NO_SUBJECT, OUTWARD, EventBatch, EventKind
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import bearing
from fogline.envs.support.limits import UNIT_BITS, UNIT_MASK
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, RESPAWNED, World

_SILENCE = np.int32(1 << 30)


def perceive(rules: Rules, world: World, worlds: Array, fresh: bool) -> Iterator[EventBatch]:
    """This tick's events, each team's in the order of their kinds. `worlds` numbers the world's columns."""
    place = places(rules, world)
    for team in range(rules.num_teams):
        yield from _announcements(rules, world, worlds, team, fresh)
        yield _doors(rules, world, worlds, team, place)
        for kind, fate in ((EventKind.DEATH, DIED), (EventKind.RESPAWN, RESPAWNED)):
            unit, column = where(world.units.T.fate == fate)
            yield EventBatch(kind, team, worlds[column], unit)
        yield from _units(rules, world, worlds, team, place)
        yield _ending(world, worlds, team)


def _announcements(rules: Rules, world: World, worlds: Array, team: int, fresh: bool) -> Iterator[EventBatch]:
    match = world.match.T
    if fresh:
        # Half of a draw's bits: the game's seed cannot be computed back from them.
        key = rng.draws(match.seed, rng.TEAM_KEY, team)
        halves = (key >> 32).astype(np.int16), (key >> 48).astype(np.int16)
        yield EventBatch(EventKind.START, team, worlds, NO_SUBJECT, (match.map, *halves))
    yield EventBatch(EventKind.CLOCK, team, worlds, NO_SUBJECT, (match.tick, rules.packed.zone.take(match.tick)))
    yield from MODES[rules.game.mode].announce(rules, world, worlds, team)


def _doors(rules: Rules, world: World, worlds: Array, team: int, place: Array) -> EventBatch:
    match, units, own = world.match.T, world.units.T, rules.units_of[team]
    number = np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None]
    if rules.game.full_vision:
        seen = number < rules.boards.doors.take(match.board)
    else:
        bits = rules.cells.doors_seen.take(place[own] * 8 + units.facing[own]) * (units.health[own] > 0)
        seen = np.bitwise_or.reduce(bits) >> number & 1 == 1
    door, column = where(seen)
    subject = rules.frames.door_in[match.map[column], team, door]
    return EventBatch(EventKind.DOOR, team, worlds[column], subject, (match.closed[column] >> door & 1,))


def _units(rules: Rules, world: World, worlds: Array, team: int, place: Array) -> Iterator[EventBatch]:
    """Sightings, and what own units feel and hear."""
    match, units, own = world.match.T, world.units.T, rules.units_of[team]
    count, others, mine = len(worlds), rules.enemies_of(team), np.arange(own.start, own.stop)[:, None]
    alive = units.health > 0
    dx, dy = units.x[others] - units.x[own, None], units.y[others] - units.y[own, None]  # (own, others, worlds)
    both = alive[own, None] & alive[others]
    seen = alive[others]
    if not rules.game.full_vision:
        offset = rules.offset(dx, dy).astype(np.intp)
        in_view = rules.packed.cone.take(offset) >> units.facing[own, None].astype(np.uint8) & 1 == 1
        seen = (both & in_view & rules.clear_line(place[own, None], offset, match.closed)).any(axis=0)

    yield EventBatch(
        EventKind.SIGHTING, team, worlds, mine, _in_frame(rules, team, {f: getattr(units, f)[own] for f in OUTWARD})
    )
    other, column = where(seen)
    flat = others[other] * count + column
    outward = {field: getattr(units, field).take(flat) for field in OUTWARD}
    # Whom an enemy aims at could give away a unit that the team has not seen.
    outward["target"] = np.where(
        (outward["target"] >= own.start) & (outward["target"] < own.stop), outward["target"], -1
    )
    yield EventBatch(EventKind.SIGHTING, team, worlds[column], others[other], _in_frame(rules, team, outward))

    inward = [getattr(units, field)[own] for field in INWARD]
    yield EventBatch(EventKind.STATUS, team, worlds, mine, (*inward, *units.cooldown[:, own]))

    amounts = (units.dealt[own], units.taken[own], units.healed[own])
    slot, column = where(amounts[0] | amounts[1] | amounts[2] > 0)
    felt = [np.minimum(amount[slot, column], np.iinfo(np.int16).max) for amount in amounts]
    yield EventBatch(EventKind.HIT, team, worlds[column], own.start + slot, felt)

    squared, noise = dx * dx + dy * dy, units.noise[others] * ~seen
    audible = both & (squared <= noise * noise + noise)
    order = squared.astype(np.int32) << UNIT_BITS | np.arange(len(others), dtype=np.int32)[:, None]
    nearest = (order | _SILENCE * ~audible).min(axis=1)
    slot, column = where(nearest < _SILENCE)
    source = (slot, nearest[slot, column] & UNIT_MASK, column)
    direction = (bearing(dx[source], dy[source]) + rules.teams.turn[team]) & 7
    yield EventBatch(EventKind.NOISE, team, worlds[column], own.start + slot, (direction,))


def _in_frame(rules: Rules, team: int, outward: dict[str, Array]) -> list[Array]:
    outward["x"], outward["y"] = rules.to_frame(team, outward["x"], outward["y"])
    outward["facing"] = (outward["facing"] + rules.teams.turn[team]) & 7
    return list(outward.values())


def _ending(world: World, worlds: Array, team: int) -> EventBatch:
    over = np.flatnonzero(world.match.T.terminated)
    rank = world.sides.T.rank[:, over]
    margin = np.sign(rank - rank[team]).sum(axis=0)  # teams beaten, less teams lost to
    return EventBatch(EventKind.END, team, worlds[over], NO_SUBJECT, (rank[team], margin, world.match.T.winner[over]))
