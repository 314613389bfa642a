"""The last phase of a tick: the truth becomes events, each with only what one team or session could know."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.engine.numpy.bulletins import bulletins
from fogline.envs.engine.numpy.modes import MODES
from fogline.envs.engine.numpy.phases import places
from fogline.envs.engine.numpy.sight import Sight
from fogline.envs.knowledge.events import INWARD, NO_SUBJECT, OUTWARD, EventBatch, EventKind
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import bearing
from fogline.envs.support.limits import MAX_AMOUNT, UNIT_BITS, UNIT_MASK
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, RESPAWNED, World

_SILENCE = np.int32(1 << 30)


def perceive(rules: Rules, world: World, worlds: Array, fresh: bool) -> Iterator[EventBatch]:
    """This tick's events, each knower's in an order fit for folding. `worlds` numbers the world's columns."""
    match, place = world.match.T, places(rules, world)
    for knower, team in enumerate(rules.knowers.team.tolist()):
        if fresh:
            # Half of a draw's bits: the game's seed cannot be computed back from them.
            key = rng.draws(match.seed, rng.TEAM_KEY, team)
            halves = (key >> 32).astype(np.int16), (key >> 48).astype(np.int16)
            yield EventBatch(EventKind.START, knower, worlds, NO_SUBJECT, (match.map, *halves))
            for side in range(rules.num_teams * rules.game.drawn_sizes):
                yield EventBatch(EventKind.LINE_UP, knower, worlds, np.array([side]), (world.sides.T.size[side],))
        yield EventBatch(EventKind.CLOCK, knower, worlds, NO_SUBJECT, (match.tick, rules.packed.zone.take(match.tick)))
        yield from MODES[rules.game.mode].announce(rules, world, worlds, knower)
        sight = Sight(rules, world, rules.own(knower), place)
        yield _doors(rules, world, worlds, knower, sight)
        if rules.num_pickups:
            yield _pickups(rules, world, worlds, knower, sight)
        for kind, fate in ((EventKind.DEATH, DIED), (EventKind.RESPAWN, RESPAWNED)):
            unit, column = where(world.units.T.fate == fate)
            yield EventBatch(kind, knower, worlds[column], unit)
        yield from _sightings(rules, world, worlds, knower, sight)
        yield from _feelings(rules, world, worlds, knower, sight.seen)
        yield _ending(world, worlds, knower, team)
        yield _combat(rules, world, worlds, knower, sight)
        yield from bulletins(rules, world, worlds, knower)


def _doors(rules: Rules, world: World, worlds: Array, knower: int, sight: Sight) -> EventBatch:
    match, (door, column) = world.match.T, where(sight.doors())
    subject = rules.frames.door_in[match.map[column], rules.knowers.team[knower], door]
    return EventBatch(EventKind.DOOR, knower, worlds[column], subject, (match.closed[column] >> door & 1,))


def _pickups(rules: Rules, world: World, worlds: Array, knower: int, sight: Sight) -> EventBatch:
    """Only whether each is there: how long it has been gone would tell when somebody passed."""
    match, boards = world.match.T, rules.boards
    y, x = np.divmod(boards.pickup_cell[match.board, : rules.num_pickups].T, rules.side)
    pickup, column = where(sight.cells(x, y) & (np.arange(rules.num_pickups)[:, None] < boards.pickups[match.board]))
    subject = rules.frames.pickup_in[match.map[column], rules.knowers.team[knower], pickup]
    return EventBatch(EventKind.PICKUP, knower, worlds[column], subject, (world.pickups.wait[column, pickup] == 0,))


def _sightings(rules: Rules, world: World, worlds: Array, knower: int, sight: Sight) -> Iterator[EventBatch]:
    units, own, team, seen = world.units.T, rules.own(knower), int(rules.knowers.team[knower]), sight.seen
    outward = _in_frame(rules, team, {field: units.columns[field][own] for field in OUTWARD})
    yield EventBatch(EventKind.SIGHTING, knower, worlds, np.arange(own.start, own.stop)[:, None], outward)
    other, column = where(seen[rules.others(own)])
    unit = rules.others(own)[other]
    flat = unit * len(worlds) + column
    fields = {field: units.columns[field].take(flat) for field in OUTWARD}
    # Whom a unit aims at could give away one that was not seen. An enemy's aim at another enemy is never known.
    target, ours = fields["target"], rules.team_of == team
    fields["target"] = np.where(seen[target, column] & (ours[unit] | ours[target]), target, -1)
    if (fields["aim_x"] >= 0).any():  # Where an area will land is known with its target, or if that cell is in sight.
        marked = (fields["target"] >= 0) | sight.cells(units.aim_x, units.aim_y).take(flat)
        fields["aim_x"], fields["aim_y"] = np.where(marked, [fields["aim_x"], fields["aim_y"]], -1)
    yield EventBatch(EventKind.SIGHTING, knower, worlds[column], unit, _in_frame(rules, team, fields))
    if rules.num_statuses:
        unit, column = where(seen & (units.statuses > 0))
        yield EventBatch(EventKind.EFFECT, knower, worlds[column], unit, list(world.statuses.T.ticks[:, unit, column]))


def _feelings(rules: Rules, world: World, worlds: Array, knower: int, seen: Array) -> Iterator[EventBatch]:
    """What own units feel and hear."""
    units, own, team = world.units.T, rules.own(knower), rules.knowers.team[knower]
    inward = [*(units.columns[field][own] for field in INWARD), *units.cooldown[:, own]]
    yield EventBatch(EventKind.STATUS, knower, worlds, np.arange(own.start, own.stop)[:, None], inward)

    amounts = (units.dealt[own], units.taken[own], units.healed[own], units.kills[own].astype(np.int32))
    slot, column = where(amounts[0] | amounts[1] | amounts[2] > 0)
    felt = [np.minimum(amount[slot, column], MAX_AMOUNT) for amount in amounts]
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


def _combat(rules: Rules, world: World, worlds: Array, knower: int, sight: Sight) -> EventBatch:
    """Own skills, and those of which both ends were seen. Then, per own unit, the sum of all that came unseen.

    An area is one event. It sums the hits that were witnessed, and for an own unit all the damage, which is felt.
    """
    units, mine, witnessed = world.units.T, rules.knower_of == knower, sight.witnessed
    caster, column = by = where(units.landed >= 0)
    hits = world.hits.T.view(lambda values: values[:, caster, column])  # (rows, casts)
    landed, area = hits.target >= 0, units.blast[by] >= 0
    shown = landed & witnessed[hits.target, column]
    felt = shown | (landed & mine[caster])
    aim, in_sight = np.full((2, len(caster)), -1), shown.any(axis=0)
    if area.any():
        y, x = np.divmod(units.blast, rules.side)
        in_sight |= area & sight.cells(x, y)[by]
        aim = np.where(area, rules.to_frame(int(rules.knowers.team[knower]), x[by], y[by]), -1)
    known = [
        *(column, caster, np.where(area, -1, hits.target[0]), units.kit[by], units.landed[by]),
        np.minimum((hits.damage * felt).sum(axis=0), MAX_AMOUNT),
        np.minimum((hits.heal * np.where(area, shown, felt)).sum(axis=0), MAX_AMOUNT),
        *((flag & shown).any(axis=0) for flag in (hits.behind, hits.blocked)),
        *((flag & felt).any(axis=0) for flag in (units.fate[hits.target, column] == DIED, hits.critical)),
        *aim,
    ]
    told = witnessed[by] & (mine[caster] | in_sight)

    unseen = landed & ~witnessed[by] & mine[hits.target] & (hits.damage | hits.heal > 0)
    victims, which = np.unique((hits.target.astype(np.intp) * len(worlds) + column)[unseen], return_inverse=True)
    sums = [
        np.minimum(np.bincount(which, amount[unseen], len(victims)), MAX_AMOUNT) for amount in (hits.damage, hits.heal)
    ]
    nobody, nothing, fatal = np.full(len(victims), -1), np.zeros(len(victims)), units.fate.take(victims) == DIED
    summed = [victims % len(worlds), nobody, victims // len(worlds), nobody, nobody, *sums, nothing, nothing, fatal]

    rows = np.concatenate([np.array(known)[:, told], np.array([*summed, nothing, nobody, nobody], int)], axis=1)
    column, *payload = rows[:, rows[0].argsort(kind="stable")]
    number = np.arange(len(column)) - np.searchsorted(column, column)
    return EventBatch(EventKind.COMBAT, knower, worlds[column], number, payload)


def _in_frame(rules: Rules, team: int, outward: dict[str, Array]) -> list[Array]:
    outward["x"], outward["y"] = rules.to_frame(team, outward["x"], outward["y"])
    outward["facing"] = (outward["facing"] + rules.teams.turn[team]) & 7
    if (aims := outward["aim_x"] >= 0).any():
        outward["aim_x"], outward["aim_y"] = np.where(
            aims, rules.to_frame(team, outward["aim_x"], outward["aim_y"]), -1
        )
    return list(outward.values())


def _ending(world: World, worlds: Array, knower: int, team: int) -> EventBatch:
    over = np.flatnonzero(world.match.T.terminated)
    rank = world.sides.T.rank[:, over]
    margin = np.sign(rank - rank[team]).sum(axis=0)  # teams beaten, less teams lost to
    return EventBatch(EventKind.END, knower, worlds[over], NO_SUBJECT, (rank[team], margin, world.match.T.winner[over]))
