"""The `entities-v1` observation.

A knower's sessions share a card for each known unit. Each copies the cards to their rows, and writes in what depends
on where it stands.
"""

import itertools
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import cell_of, clear_line, way_to
from fogline.envs.jit.intrinsics import choose, copy, fetch_add
from fogline.envs.knowledge.records import NEVER, Felt, KnownPickups, KnownStatuses, Roster, Situation
from fogline.envs.observations.entities_v1_constants import Constants, share
from fogline.envs.observations.entities_v1_fields import GOALS, ME, PARTS, PLACES, SKILLS, UNITS
from fogline.envs.observations.fields import MOST
from fogline.envs.observations.layout import MAX_PATH, NOISE_MEMORY
from fogline.envs.observations.numba.writing import WORLDS_AT_ONCE, Job, blank, by_session, emit, known, rank_of, run
from fogline.envs.observations.slots import Observed
from fogline.envs.support.columns import Array, Column, Rows, T, Table, aligned_zeros
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_OBJECTIVES, MAX_SKILLS, UNIT_BITS
from fogline.envs.tables.modes import TO_CARRY, TO_STAND, TO_WORK
from fogline.envs.tables.records import AT_ENEMY, HEADING_BITS, HEADING_MASK, Knowers, Packed

_ME, _UNIT, _SKILL, _GOAL, _PLACE = ME.at, UNITS.at, SKILLS.at, GOALS.at, PLACES.at
_ME_WIDTH, _UNIT_WIDTH, _SKILL_WIDTH = ME.width, UNITS.width, SKILLS.width
_GOAL_WIDTH, _PLACE_WIDTH = GOALS.width, PLACES.width
_REMEMBERED = 1 << 21  # Those in sight sort first.
_share = inline(share)


class Parts(NamedTuple):
    me: Array
    enemies: Array
    allies: Array
    skills: Array
    goals: Array
    places: Array


class Known(NamedTuple):
    """The records of the knowledge that a Job lacks."""

    statuses: Any
    pickups: Any


class Card(Table[T]):
    row = Column(np.int16, _UNIT_WIDTH)
    unit = x = y = target = Column()
    incoming = Column(np.int32)


class Scratch(NamedTuple):
    cards: Any  # of the known enemies, and then of the known members of the team
    card_of: Array  # by unit, or -1
    keys: Array  # to sort by
    goals: Array  # (goals, fields): what all of a knower's sessions see alike


def write(
    knowledge: Observed, worlds: Array, units: Array, out: list[Array], threads: int, constants: Constants
) -> None:
    """`out` is in the order of `Parts`."""
    if not out[0].size:
        return
    targets, records = Parts._make(map(by_session, out)), Known(knowledge.statuses.records, knowledge.pickups.records)
    widths, count = tuple(target.shape[1] for target in targets), knowledge.rules.num_units
    helpers = itertools.count()

    def arguments() -> tuple[Any, ...]:
        return records, constants, targets, *_workspace(widths, count, threading.get_ident(), next(helpers))

    run(observe_entities_v1, knowledge, worlds, units, threads, arguments, reads_features=False)


@lru_cache(maxsize=64)
def _workspace(widths: tuple[int, ...], units: int, caller: int, helper: int) -> tuple[Parts, Parts, Scratch]:
    """The scales, and the rows and scratch of one of the threads that work for the calling thread."""
    scales = Parts._make(np.resize(fields.scale, width) for fields, width in zip(PARTS.values(), widths, strict=True))
    rows = Parts._make(np.split(aligned_zeros(sum(widths), np.int16), np.cumsum(widths[:-1])))
    card_of, keys = aligned_zeros((2, units + MAX_OBJECTIVES), np.int64)
    goals = aligned_zeros((MAX_OBJECTIVES, _GOAL_WIDTH), np.int16)
    return scales, rows, Scratch(aligned_zeros(units, Card.dtype), card_of, keys, goals)


def observe_entities_v1(
    rules: Packed,
    job: Job,
    records: Known,
    constants: Constants,
    out: Parts,
    scales: Parts,
    rows: Parts,
    scratch: Scratch,
) -> None:
    while True:
        first = fetch_add(job.claimed, WORLDS_AT_ONCE)
        if first >= len(job.worlds):
            return
        for number in range(first, min(first + WORLDS_AT_ONCE, len(job.worlds))):
            world, enemies, everyone = at(job.worlds[at(number)]), 0, 0
            for place in range(len(job.units)):
                unit, knower = job.units[at(place)], at(job.knowers[at(place)])
                who, now, roster = rules.knowers[knower], job.situation[world, knower], job.roster[world, knower]
                if place == 0 or job.knowers[at(place)] != job.knowers[at(place - 1)]:
                    statuses = records.statuses[world, knower]
                    enemies, everyone = _deal_cards(rules, constants, who, now, roster, statuses, scratch)
                    _note_aims(rules, constants, now, roster, everyone, scratch)
                    _count_company(scratch.cards, 0, enemies)
                    _count_company(scratch.cards, enemies, everyone)
                    _describe_goals(rules, now, enemies, everyone, scratch)
                me = roster[at(unit)]
                _game(rules, constants, who, now, roster, unit, rows.me)
                blank(rows.enemies)
                blank(rows.allies)
                blank(rows.skills)
                blank(rows.goals)
                blank(rows.places)
                if scratch.card_of[at(unit)] >= 0:
                    _units(rules, now, unit, me, 0, enemies, scratch, rows.enemies)
                    _units(rules, now, unit, me, enemies, everyone, scratch, rows.allies)
                    _body(rules, constants, now, me, job.felt[world, at(unit)], rows.enemies, rows.me)
                    _skills(rules, constants, me, rows.skills)
                    _goals(rules, now, me, scratch, rows.goals)
                    _areas(rules, constants, now, roster, me, enemies, everyone, scratch, rows.places)
                    _tiles(rules, constants, now, me, records.pickups[world, knower], rows.places)
                session = at(number * len(job.units) + place)
                emit(out.me[session], rows.me, scales.me)
                emit(out.enemies[session], rows.enemies, scales.enemies)
                emit(out.allies[session], rows.allies, scales.allies)
                emit(out.skills[session], rows.skills, scales.skills)
                emit(out.goals[session], rows.goals, scales.goals)
                emit(out.places[session], rows.places, scales.places)


@inline
def _game(
    rules: Packed, constants: Constants, who: Knowers, now: Situation, roster: Rows[Roster], unit: int, out: Array
) -> None:
    """The fields of `me` that are shown to the dead too. The others become 0."""
    game, team, rival = rules.game[0], rules.teams[at(who.team)], 0
    copy(out, 0, constants.me, 0, _ME_WIDTH)
    out[_ME.slot], out[_ME.respawn] = unit - team.first, roster[at(unit)].respawn
    out[_ME.private] = team.private
    out[_ME.zone], out[_ME.clock], out[_ME.tick] = now.zone, game.clock - now.tick, now.tick
    for other in range(len(rules.teams)):
        rival = max(rival, choose(other == who.team, 0, now.scores[other]))
    out[_ME.score_share] = min(now.scores[at(who.team)] * 100 // game.score_limit, 100)
    out[_ME.rival_share] = min(rival * 100 // game.score_limit, 100)
    allies = everyone = 0
    for other in range(len(roster)):
        everyone += roster[other].alive
        allies += choose(rules.team_of[other] == who.team, roster[other].alive, 0)
    out[_ME.allies], out[_ME.enemies] = allies, everyone - allies


@inline
def _body(
    rules: Packed, constants: Constants, now: Situation, me: Roster, felt: Felt, enemies: Array, out: Array
) -> None:
    """The fields of `me` that only the living have."""
    game, cell = rules.game[0], cell_of(rules.game[0], me)
    here = rules.cells[at(now.board), cell]
    out[_ME.alive], out[_ME.x], out[_ME.y], out[_ME.lag], out[_ME.kills] = 1, me.x, me.y, me.lag, felt.kills
    out[_ME.facing_x], out[_ME.facing_y] = DX[at(me.facing)], DY[at(me.facing)]
    out[_ME.dealt], out[_ME.healed] = _share(felt.dealt, constants.health), _share(felt.healed, constants.health)
    out[_ME.zone_margin] = (now.zone - here.ring) * (game.zone_damage > 0)
    copy(out, _ME.free, here.rays, 0, 8)

    enemy_cell = (me.y + enemies[_UNIT.dy]) * game.side + me.x + enemies[_UNIT.dx]
    way = rules.paths[at(now.board), at(enemy_cell), cell]
    out[_ME.nearest_heading_x], out[_ME.nearest_heading_y] = DX[at(way & HEADING_MASK)], DY[at(way & HEADING_MASK)]
    out[_ME.nearest_path] = min(way >> HEADING_BITS, MAX_PATH)

    out[_ME.door_present], out[_ME.door_adjacent] = here.door >= 0, here.doors_beside > 0
    out[_ME.door_dx], out[_ME.door_dy] = here.door_dx, here.door_dy
    out[_ME.door_closed] = (now.closed >> (here.door & 31) & 1) * (here.door >= 0)
    fresh = max(NOISE_MEMORY - (now.tick - me.heard), 0) * (me.heard != NEVER)
    out[_ME.noise_fresh] = fresh
    out[_ME.noise_x] = DX[at(me.heard_direction)] * (fresh > 0)
    out[_ME.noise_y] = DY[at(me.heard_direction)] * (fresh > 0)


@inline
def _deal_cards(
    rules: Packed,
    constants: Constants,
    who: Knowers,
    now: Situation,
    roster: Rows[Roster],
    statuses: Any,
    scratch: Scratch,
) -> tuple[int, int]:
    """Returns the number of known enemies, and of all known units."""
    team, enemies, count = rules.teams[at(who.team)], 0, 0
    for turn in range(len(roster)):  # Counted on from the team, as ties in the slots are.
        u = team.first + team.size + turn
        u = choose(u < len(roster), u, u - len(roster))
        unit, scratch.card_of[at(u)] = roster[at(u)], -1
        if known(rules.game[0], now, unit):
            card = scratch.cards[at(count)]
            card.unit, card.x, card.y, card.target, card.incoming = u, unit.x, unit.y, -1, 0
            _card(rules, constants, now, unit, 0 <= u - who.first < who.size, card.row)
            if unit.statuses:
                _statuses(rules, constants, statuses[at(u)], now.tick - unit.seen, card.row)
            scratch.card_of[at(u)] = count
            enemies, count = enemies + (turn < len(roster) - team.size), count + 1
    return enemies, count


@inline
def _card(rules: Packed, constants: Constants, now: Situation, unit: Roster, own: bool, row: Array) -> None:
    age, health = now.tick - unit.seen, constants.health
    visible = choose(age == 0, -1, 0)
    copy(row, 0, constants.kits, unit.kit * _UNIT_WIDTH, _UNIT_WIDTH)
    row[_UNIT.visible], row[_UNIT.age], row[_UNIT.carrying] = visible & 1, age, unit.carrying
    row[_UNIT.facing_x], row[_UNIT.facing_y] = DX[at(unit.facing)], DY[at(unit.facing)]
    row[_UNIT.health], row[_UNIT.hurt] = _share(unit.health, health), _share(unit.hurt, health)
    row[_UNIT.wounds] = _share(rules.kits[at(unit.kit)].health - unit.health, health)
    row[_UNIT.windup], row[_UNIT.stun] = unit.windup & visible, unit.stun & visible
    row[_UNIT.slow], row[_UNIT.block] = unit.slow & visible, unit.block & visible
    row[_UNIT.casting] = choose(unit.windup > 0, unit.skill + 1, 0) & visible
    if own:
        row[_UNIT.mana], row[_UNIT.potions] = _share(unit.mana, constants.mana), unit.potions
        copy(row, _UNIT.cooldown, unit.cooldown, 0, MAX_SKILLS)
    else:
        for slot in range(MAX_SKILLS):
            row[_UNIT.cooldown + slot] = max(unit.ready[slot] - now.tick, 0)


@inline
def _statuses(rules: Packed, constants: Constants, held: Rows[KnownStatuses], age: int, row: Array) -> None:
    health, sight = 0, MOST
    for number in range(len(held)):
        status, left = rules.statuses[number], held[number].ticks - age
        if left <= 0:
            continue
        health += left * status.health
        sight = min(sight, choose(status.sight > 0, status.sight, MOST))
        row[_UNIT.status_ticks] = max(row[_UNIT.status_ticks], left)
        row[_UNIT.status_damage] += status.damage_percent - 100
        row[_UNIT.status_taken] += status.taken_percent - 100
        row[_UNIT.status_hidden] = max(row[_UNIT.status_hidden], left * status.hidden)
        row[_UNIT.status_rooted] = max(row[_UNIT.status_rooted], left * status.rooted)
        row[_UNIT.status_silenced] = max(row[_UNIT.status_silenced], left * status.silenced)
    row[_UNIT.status_health] = _share(health, constants.health)
    row[_UNIT.status_sight] = choose(sight < MOST, sight - rules.game[0].sight, 0)


@inline
def _note_aims(
    rules: Packed, constants: Constants, now: Situation, roster: Rows[Roster], everyone: int, scratch: Scratch
) -> None:
    for number in range(everyone):
        card = scratch.cards[at(number)]
        unit = roster[at(card.unit)]
        if (unit.skill >= 0) & (unit.target >= 0) & (unit.seen == now.tick) and scratch.card_of[at(unit.target)] >= 0:
            aim, skill = scratch.cards[at(scratch.card_of[at(unit.target)])], rules.skills[at(unit.kit), at(unit.skill)]
            damage = choose((unit.windup > 0) & (skill.area == 0), skill.damage, 0)
            card.target, card.row[_UNIT.threat] = unit.target, _share(damage, constants.health)
            card.row[_UNIT.target_dx], card.row[_UNIT.target_dy] = aim.x - card.x, aim.y - card.y
            aim.incoming += damage
            aim.row[_UNIT.attackers] += skill.target == AT_ENEMY
            aim.row[_UNIT.incoming] = _share(aim.incoming, constants.health)


@inline
def _count_company(cards: Rows[Card], first: int, end: int) -> None:
    for number in range(first, end):
        card, beside, around = cards[at(number)], -1, -1
        for other in range(first, end):
            dx, dy = cards[at(other)].x - card.x, cards[at(other)].y - card.y
            beside, around = beside + (dx * dx + dy * dy <= 2), around + (dx * dx + dy * dy <= 6)  # rounded: 1 and 2
        card.row[_UNIT.beside], card.row[_UNIT.around] = beside, around


@inline
def _units(
    rules: Packed, now: Situation, unit: int, me: Roster, first: int, end: int, scratch: Scratch, out: Array
) -> None:
    """The rows of the cards from `first` to `end`, in the order of the target slots."""
    cards, keys, lines = scratch.cards, scratch.keys, rules.sight[at(now.board), cell_of(rules.game[0], me)]
    for n in range(first, end):
        dx, dy = cards[at(n)].x - me.x, cards[at(n)].y - me.y
        keys[at(n)] = (
            ((dx * dx + dy * dy) << UNIT_BITS) + n + choose(cards[at(n)].row[_UNIT.visible] > 0, 0, _REMEMBERED)
        )
    for n in range(first, end):
        card, row = cards[at(n)], out[at(rank_of(keys, first, end, n) * _UNIT_WIDTH) :]
        dx, dy, visible = card.x - me.x, card.y - me.y, card.row[_UNIT.visible]
        way = way_to(rules, dx, dy)
        copy(row, 0, card.row, 0, _UNIT_WIDTH)
        row[_UNIT.dx], row[_UNIT.dy], row[_UNIT.distance] = dx, dy, way.distance
        row[_UNIT.clear] = clear_line(lines, way.offset, now.closed) & visible
        row[_UNIT.exposed] = (card.row[_UNIT.facing_x] * dx + card.row[_UNIT.facing_y] * dy > 0) & visible
        row[_UNIT.aims_at_me] = card.target == unit
        row[_UNIT.threat] = choose(card.target == unit, card.row[_UNIT.threat], 0)


@inline
def _skills(rules: Packed, constants: Constants, me: Roster, out: Array) -> None:
    slots = rules.game[0].skill_slots
    for slot in range(rules.kits[at(me.kit)].skills):
        row, wait = out[at(slot * _SKILL_WIDTH) :], me.cooldown[at(slot)]
        copy(row, 0, constants.skills, (me.kit * slots + slot) * _SKILL_WIDTH, _SKILL_WIDTH)
        row[_SKILL.wait], row[_SKILL.ready] = wait, (wait == 0) & (rules.skills[at(me.kit), at(slot)].cost <= me.mana)


@inline
def _locate(rules: Packed, now: Situation, me: Roster, cell: int, fields: Any, row: Array) -> tuple[int, int]:
    """Fill in the way to a cell. Returns its distance and the length of its path."""
    side, way = rules.game[0].side, rules.paths[at(now.board), at(cell), cell_of(rules.game[0], me)]
    y = np.int32(np.uint32(cell) // np.uint32(side))
    dx, dy = cell - y * side - me.x, y - me.y
    row[fields.dx], row[fields.dy], row[fields.path] = dx, dy, min(way >> HEADING_BITS, MAX_PATH)
    row[fields.heading_x], row[fields.heading_y] = DX[at(way & HEADING_MASK)], DY[at(way & HEADING_MASK)]
    return way_to(rules, dx, dy).distance, way >> HEADING_BITS


@inline
def _describe_goals(rules: Packed, now: Situation, enemies: int, everyone: int, scratch: Scratch) -> None:
    game = rules.game[0]
    for goal in range(now.goals):
        row, paths = scratch.goals[at(goal)], rules.paths[at(now.board), at(now.goal_cell[at(goal)])]
        radius, kind = now.goal_radius[at(goal)], now.goal_kind[at(goal)]
        ours = theirs = 0
        for number in range(everyone):
            there = paths[cell_of(game, scratch.cards[at(number)])] >> HEADING_BITS <= radius
            ours, theirs = ours + (there & (number >= enemies)), theirs + (there & (number < enemies))
        row[_GOAL.present], row[_GOAL.radius], row[_GOAL.allies], row[_GOAL.enemies] = 1, radius, ours, theirs
        row[_GOAL.owner], row[_GOAL.progress] = now.goal_owner[at(goal)], now.goal_progress[at(goal)]
        row[_GOAL.stand], row[_GOAL.work], row[_GOAL.carry] = kind == TO_STAND, kind == TO_WORK, kind == TO_CARRY


@inline
def _goals(rules: Packed, now: Situation, me: Roster, scratch: Scratch, out: Array) -> None:
    game, keys, here = rules.game[0], scratch.keys, cell_of(rules.game[0], me)
    for goal in range(now.goals):
        length = rules.paths[at(now.board), at(now.goal_cell[at(goal)]), here] >> HEADING_BITS
        keys[at(goal)] = (length << UNIT_BITS) * game.nearest_first + goal
    for goal in range(now.goals):
        row = out[at(rank_of(keys, 0, now.goals, goal) * _GOAL_WIDTH) :]
        copy(row, 0, scratch.goals, goal * _GOAL_WIDTH, _GOAL_WIDTH)
        far, length = _locate(rules, now, me, now.goal_cell[at(goal)], _GOAL, row)
        row[_GOAL.distance], row[_GOAL.inside] = far, length <= now.goal_radius[at(goal)]


@inline
def _areas(
    rules: Packed,
    constants: Constants,
    now: Situation,
    roster: Rows[Roster],
    me: Roster,
    enemies: int,
    everyone: int,
    scratch: Scratch,
    out: Array,
) -> None:
    game, keys, count = rules.game[0], scratch.keys, 0
    for number in range(everyone if constants.area_rows else 0):
        caster = roster[at(scratch.cards[at(number)].unit)]
        if (caster.aim_x >= 0) & (caster.windup > now.tick - caster.seen):
            far = way_to(rules, caster.aim_x - me.x, caster.aim_y - me.y).distance
            keys[at(count)], count = (np.int64(far) << UNIT_BITS) + number, count + 1
    for n in range(count):
        rank, number = rank_of(keys, 0, count, n), keys[at(n)] % (1 << UNIT_BITS)
        if rank >= constants.area_rows:
            continue
        caster, row = roster[at(scratch.cards[at(number)].unit)], out[at(rank * _PLACE_WIDTH) :]
        skill, age = rules.skills[at(caster.kit), at(caster.skill)], now.tick - caster.seen
        copy(row, 0, constants.areas, (caster.kit * game.skill_slots + caster.skill) * _PLACE_WIDTH, _PLACE_WIDTH)
        centre, way = caster.aim_y * game.side + caster.aim_x, way_to(rules, me.x - caster.aim_x, me.y - caster.aim_y)
        far, _ = _locate(rules, now, me, centre, _PLACE, row)
        inside = (far <= skill.area) & clear_line(rules.sight[at(now.board), at(centre)], way.offset, now.closed)
        row[_PLACE.wait], row[_PLACE.age], row[_PLACE.inside] = caster.windup - age, age, inside
        row[_PLACE.affects_me] = (number < enemies) == (skill.hostile > 0)


@inline
def _tiles(
    rules: Packed, constants: Constants, now: Situation, me: Roster, pickups: Rows[KnownPickups], out: Array
) -> None:
    for number in range(constants.nearby.shape[2]):
        cell = constants.nearby[at(now.board), cell_of(rules.game[0], me), number]
        if cell < 0:
            continue
        there, row = rules.cells[at(now.board), at(cell)], out[at((constants.area_rows + number) * _PLACE_WIDTH) :]
        copy(row, 0, constants.tiles, there.tile * _PLACE_WIDTH, _PLACE_WIDTH)
        far, _ = _locate(rules, now, me, cell, _PLACE, row)
        row[_PLACE.inside] = far == 0
        if there.pickup >= 0:
            pickup = pickups[at(there.pickup)]
            row[_PLACE.wait], row[_PLACE.age] = max(pickup.ready - now.tick, 0), now.tick - max(pickup.seen, 0)
