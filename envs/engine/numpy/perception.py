"""The last phase of a tick: the truth becomes events, each with only what one team or session could know."""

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
_MOST = np.iinfo(np.int16).max


def perceive(rules: Rules, world: World, worlds: Array, fresh: bool) -> Iterator[EventBatch]:
    """This tick's events, each knower's in the order of their kinds. `worlds` numbers the world's columns."""
    match, place = world.match.T, places(rules, world)
    for knower, team in enumerate(rules.knowers.team.tolist()):
        if fresh:
            # Half of a draw's bits: the game's seed cannot be computed back from them.
            key = rng.draws(match.seed, rng.TEAM_KEY, team)
            halves = (key >> 32).astype(np.int16), (key >> 48).astype(np.int16)
            yield EventBatch(EventKind.START, knower, worlds, NO_SUBJECT, (match.map, *halves))
        yield EventBatch(EventKind.CLOCK, knower, worlds, NO_SUBJECT, (match.tick, rules.packed.zone.take(match.tick)))
        yield from MODES[rules.game.mode].announce(rules, world, worlds, knower)
        yield _doors(rules, world, worlds, knower, place)
        for kind, fate in ((EventKind.DEATH, DIED), (EventKind.RESPAWN, RESPAWNED)):
            unit, column = where(world.units.T.fate == fate)
            yield EventBatch(kind, knower, worlds[column], unit)
        seen, witnessed = _sight(rules, world, rules.own(knower), place)
        yield from _sightings(rules, world, worlds, knower, seen)
        yield from _feelings(rules, world, worlds, knower, seen)
        yield _ending(world, worlds, knower, team)
        yield _combat(rules, world, worlds, knower, witnessed)


def _doors(rules: Rules, world: World, worlds: Array, knower: int, place: Array) -> EventBatch:
    match, units, own = world.match.T, world.units.T, rules.own(knower)
    number = np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None]
    if rules.game.full_vision:
        seen = number < rules.boards.doors.take(match.board)
    else:
        bits = rules.cells.doors_seen.take(place[own] * 8 + units.facing[own]) * (units.health[own] > 0)
        seen = np.bitwise_or.reduce(bits) >> number & 1 == 1
    door, column = where(seen)
    subject = rules.frames.door_in[match.map[column], rules.knowers.team[knower], door]
    return EventBatch(EventKind.DOOR, knower, worlds[column], subject, (match.closed[column] >> door & 1,))


def _sight(rules: Rules, world: World, own: slice, place: Array) -> tuple[Array, Array]:
    """(units, worlds) twice: who is seen now, and who was seen as the skills landed, before anyone died of them."""
    units, others = world.units.T, rules.others(own)
    alive = units.health > 0
    seen, witnessed = alive.copy(), np.ones_like(alive)
    if not rules.game.full_vision:
        dx, dy = units.x[others] - units.x[own, None], units.y[others] - units.y[own, None]  # (own, others, worlds)
        offset = rules.offset(dx, dy).astype(np.intp)
        in_view = rules.packed.cone.take(offset) >> units.facing[own, None].astype(np.uint8) & 1 == 1
        in_view &= rules.clear_line(place[own, None], offset, world.match.T.closed)
        seen[others] &= (in_view & alive[own, None]).any(axis=0)
        witnessed[others] = (in_view & (alive | (units.fate == DIED))[own, None]).any(axis=0)
    seen[own] = True
    return seen, witnessed


def _sightings(rules: Rules, world: World, worlds: Array, knower: int, seen: Array) -> Iterator[EventBatch]:
    units, own, team = world.units.T, rules.own(knower), int(rules.knowers.team[knower])
    outward = _in_frame(rules, team, {field: units.columns[field][own] for field in OUTWARD})
    yield EventBatch(EventKind.SIGHTING, knower, worlds, np.arange(own.start, own.stop)[:, None], outward)
    other, column = where(seen[rules.others(own)])
    unit = rules.others(own)[other]
    flat = unit * len(worlds) + column
    fields = {field: units.columns[field].take(flat) for field in OUTWARD}
    # Whom a unit aims at could give away one that was not seen. An enemy's aim at another enemy is never known.
    target, ours = fields["target"], rules.team_of == team
    fields["target"] = np.where(seen[target, column] & (ours[unit] | ours[target]), target, -1)
    yield EventBatch(EventKind.SIGHTING, knower, worlds[column], unit, _in_frame(rules, team, fields))


def _feelings(rules: Rules, world: World, worlds: Array, knower: int, seen: Array) -> Iterator[EventBatch]:
    """What own units feel and hear."""
    units, own, team = world.units.T, rules.own(knower), rules.knowers.team[knower]
    inward = [*(units.columns[field][own] for field in INWARD), *units.cooldown[:, own]]
    yield EventBatch(EventKind.STATUS, knower, worlds, np.arange(own.start, own.stop)[:, None], inward)

    amounts = (units.dealt[own], units.taken[own], units.healed[own])
    slot, column = where(amounts[0] | amounts[1] | amounts[2] > 0)
    felt = [np.minimum(amount[slot, column], _MOST) for amount in amounts]
    yield EventBatch(EventKind.HIT, knower, worlds[column], own.start + slot, felt)

    enemies, alive = rules.others(rules.units_of[team]), units.health > 0
    dx, dy = units.x[enemies] - units.x[own, None], units.y[enemies] - units.y[own, None]
    squared, noise = dx * dx + dy * dy, units.noise[enemies] * ~seen[enemies]
    audible = alive[own, None] & alive[enemies] & (squared <= noise * noise + noise)
    order = squared.astype(np.int32) << UNIT_BITS | np.arange(len(enemies), dtype=np.int32)[:, None]
    nearest = (order | _SILENCE * ~audible).min(axis=1)
    slot, column = where(nearest < _SILENCE)
    source = (slot, nearest[slot, column] & UNIT_MASK, column)
    direction = (bearing(dx[source], dy[source]) + rules.teams.turn[team]) & 7
    yield EventBatch(EventKind.NOISE, knower, worlds[column], own.start + slot, (direction,))


def _combat(rules: Rules, world: World, worlds: Array, knower: int, witnessed: Array) -> EventBatch:
    """Own skills, and those of which both ends were seen. Then, per own unit, the sum of all that came unseen."""
    units, mine = world.units.T, rules.knower_of == knower
    caster, column = where(units.struck >= 0)
    target, kit, skill, damage, behind, blocked = (
        values[caster, column]
        for values in (units.struck, units.kit, units.landed, units.dealt, units.behind, units.blocked)
    )
    heal, shown = rules.skills.heal[kit, skill], witnessed[target, column]
    told = witnessed[caster, column] & (mine[caster] | shown)
    known = np.array([column, caster, target, kit, skill, damage, heal, behind * shown, blocked * shown])[:, told]

    unseen = ~witnessed[caster, column] & mine[target] & (damage | heal > 0)
    victims, which = np.unique(target[unseen].astype(np.intp) * len(worlds) + column[unseen], return_inverse=True)
    sums = [np.minimum(np.bincount(which, amount[unseen], len(victims)), _MOST) for amount in (damage, heal)]
    nobody, nothing = np.full(len(victims), -1), np.zeros(len(victims))
    felt = np.array(
        [victims % len(worlds), nobody, victims // len(worlds), nobody, nobody, *sums, nothing, nothing], int
    )

    rows = np.concatenate([known, felt], axis=1)
    column, *payload = rows[:, rows[0].argsort(kind="stable")]
    fatal, number = units.fate[payload[1], column] == DIED, np.arange(len(column)) - np.searchsorted(column, column)
    return EventBatch(EventKind.COMBAT, knower, worlds[column], number, (*payload, fatal))


def _in_frame(rules: Rules, team: int, outward: dict[str, Array]) -> list[Array]:
    outward["x"], outward["y"] = rules.to_frame(team, outward["x"], outward["y"])
    outward["facing"] = (outward["facing"] + rules.teams.turn[team]) & 7
    return list(outward.values())


def _ending(world: World, worlds: Array, knower: int, team: int) -> EventBatch:
    over = np.flatnonzero(world.match.T.terminated)
    rank = world.sides.T.rank[:, over]
    margin = np.sign(rank - rank[team]).sum(axis=0)  # teams beaten, less teams lost to
    return EventBatch(EventKind.END, knower, worlds[over], NO_SUBJECT, (rank[team], margin, world.match.T.winner[over]))
