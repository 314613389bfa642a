"""The `entities-v1` observation.

A knower's sessions share a card for each known unit. Each copies the cards to their rows, and writes in what depends
on where it stands.
"""

from typing import Any, NamedTuple

import numpy as np

from fogline.envs.jit.binding import Call
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of, way_to
from fogline.envs.jit.intrinsics import choose, copy, on_stack, rarely, scale
from fogline.envs.jit.lanes import LANES, count_true, lanes_at
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import NEVER, Felt, Knowledge, KnownPickups, KnownStatuses, Roster, Situation, Slots
from fogline.envs.observations.entities_v1_constants import NEARBY, RECIPROCAL_BITS, Constants, share
from fogline.envs.observations.entities_v1_fields import GOALS, ME, PLACES, SKILLS, UNITS
from fogline.envs.observations.fields import MOST
from fogline.envs.observations.layout import NOISE_MEMORY
from fogline.envs.observations.numba.ranking import (
    ALLY,
    Crowd,
    empty_crowd,
    find_casters,
    gather,
    look_from,
    order_goals,
    rank_in,
    rank_of,
)
from fogline.envs.observations.numba.slots import STEPS, put_path
from fogline.envs.observations.numba.writing import Source, blank, emit_zeros, should_stream, writer_of
from fogline.envs.support.columns import Array, Column, Rows, T, Table
from fogline.envs.support.geometry import NOWHERE
from fogline.envs.support.limits import MAX_OBJECTIVES, MAX_SKILLS, MAX_UNITS, UNIT_BITS
from fogline.envs.tables.modes import TO_CARRY, TO_STAND, TO_WORK
from fogline.envs.tables.records import AT_ENEMY, HEADING_BITS, Knowers, Packed

_ME, _UNIT, _SKILL, _GOAL, _PLACE = ME.at, UNITS.at, SKILLS.at, GOALS.at, PLACES.at
_ME_WIDTH, _UNIT_WIDTH, _SKILL_WIDTH = ME.width, UNITS.width, SKILLS.width
_GOAL_WIDTH, _PLACE_WIDTH = GOALS.width, PLACES.width
_ME_SCALES, _UNIT_SCALES, _SKILL_SCALES = ME.scale, UNITS.scale, SKILLS.scale
_GOAL_SCALES, _PLACE_SCALES = GOALS.scale, PLACES.scale
_MOST_GOAL_VALUES, _MOST_PLACE_VALUES = MAX_OBJECTIVES * _GOAL_WIDTH, 3 * NEARBY * _PLACE_WIDTH
_LARGEST_AMOUNT = 1 << 16  # Its share is MOST, whatever the typical kit.
_signed_share = inline(share)


class Target(NamedTuple):
    me: Array
    enemies: Array
    allies: Array
    skills: Array
    goals: Array
    places: Array
    stream: bool
    sessions: Array  # the units that observe
    knowers: Array  # of those
    constants: Constants


class Card(Table[T]):
    row = Column(np.int16, _UNIT_WIDTH)
    unit = x = y = cell = spot = target = Column()
    incoming = Column(np.int32)
    gaze = Column(np.uint8)  # the bit of its facing, if it is in sight


_CARD = Card.dtype


def writer(knowledge: Knowledge, units: Array, out: list[Array], constants: Constants) -> Call:
    """`out` is in the order of `Target`."""
    target = Target._make([*out, should_stream(out), units, knowledge.rules.knower_of[units], constants])
    return writer_of(write_entities_v1, knowledge, target)


def write_entities_v1(source: Source, out: Target, world: int, row: int) -> None:
    rules, constants, w, r, stream = source.rules, out.constants, at(world), at(row), out.stream
    cards, crowd = on_stack(_CARD, MAX_UNITS), empty_crowd()
    common, me_row = on_stack(np.int16, _ME_WIDTH), on_stack(np.int16, _ME_WIDTH)
    goals, enemies, everyone = on_stack(np.int16, _MOST_GOAL_VALUES), 0, 0
    for place in range(len(out.sessions)):
        unit, knower = out.sessions[place], at(out.knowers[place])
        who, now, roster = rules.knowers[knower], source.situation[w, knower], source.roster[w, knower]
        if place == 0 or out.knowers[place] != out.knowers[at(place - 1)]:
            enemies, everyone = gather(rules, who, now, roster, crowd)
            _deal_cards(rules, constants, who, now, roster, source.statuses[w, knower], everyone, cards, crowd)
            _note_aims(rules, constants, now, roster, everyone, cards, crowd)
            _describe_goals(rules, now, enemies, everyone, cards, goals)
            _game(rules, constants, who, now, roster, common)
            _count_company(cards, crowd, everyone)
        me, foes, friends = roster[at(unit)], out.enemies[r, place], out.allies[r, place]
        copy(me_row, 0, common, 0, _ME_WIDTH)
        me_row[_ME.slot], me_row[_ME.respawn] = unit - rules.teams[at(who.team)].first, me.respawn
        if crowd.place_of[at(unit)] >= 0:
            look_from(crowd, everyone, me)
            _skills(rules, constants, me, out.skills[r, place], stream)
            _goals(rules, now, me, source.slots[w, at(unit)], goals, out.goals[r, place], stream)
            nearest = _units(rules, now, unit, me, 0, enemies, everyone, cards, crowd, foes, stream)
            _units(rules, now, unit, me, enemies, everyone, everyone, cards, crowd, friends, stream)
            _body(rules, constants, now, me, source.felt[w, at(unit)], nearest, me_row)
            pickups = source.pickups[w, knower]
            _places(rules, constants, now, roster, me, enemies, everyone, cards, pickups, out.places[r, place], stream)
        else:
            for rows in (foes, friends, out.skills[r, place], out.goals[r, place], out.places[r, place]):
                emit_zeros(rows, 0, rows.size, stream)
        scale(out.me[r, place], 0, me_row, _ME_SCALES, _ME_WIDTH, stream)


@inline
def _share(amount: int, reciprocal: int) -> int:
    """As `share`, of an amount that is not negative, and without a division."""
    return min(min(signed(amount), _LARGEST_AMOUNT) * reciprocal >> RECIPROCAL_BITS, MOST)


@inline
def _game(rules: Packed, constants: Constants, who: Knowers, now: Situation, roster: Rows[Roster], out: Array) -> None:
    """The fields of `me` that are the same for all of a knower's sessions. The others become 0."""
    game, rival = rules.game[0], best_rival_score(now.scores, who.team, len(rules.teams))
    copy(out, 0, constants.me, 0, _ME_WIDTH)
    out[_ME.private] = rules.teams[at(who.team)].private
    out[_ME.zone], out[_ME.clock], out[_ME.tick] = now.zone, game.clock - now.tick, now.tick
    out[_ME.score_share] = min(now.scores[at(who.team)] * 100 // game.score_limit, 100)
    out[_ME.rival_share] = min(rival * 100 // game.score_limit, 100)
    allies = everyone = 0
    for other in range(len(roster)):
        everyone += roster[other].alive
        allies += choose(rules.team_of[other] == who.team, roster[other].alive, 0)
    out[_ME.allies], out[_ME.enemies] = allies, everyone - allies


@inline
def _body(
    rules: Packed, constants: Constants, now: Situation, me: Roster, felt: Felt, nearest: int, out: Array
) -> None:
    """The fields of `me` that only the living have. `nearest` is the cell of the nearest enemy, or else one's own."""
    game, cell = rules.game[0], cell_of(rules.game[0], me)
    here = rules.cells[at(now.board), cell]
    out[_ME.alive], out[_ME.x], out[_ME.y], out[_ME.lag], out[_ME.kills] = 1, me.x, me.y, me.lag, felt.kills
    copy(out, _ME.facing_x, STEPS, 2 * me.facing, 2)
    out[_ME.dealt] = _share(felt.dealt, constants.per_health)
    out[_ME.healed] = _share(felt.healed, constants.per_health)
    out[_ME.zone_margin] = (now.zone - here.ring) * (game.zone_damage > 0)
    copy(out, _ME.free, here.rays, 0, 8)
    put_path(out, _ME.nearest_heading_x, rules.paths[at(now.board), at(nearest), cell])

    out[_ME.door_present], out[_ME.door_adjacent] = here.door >= 0, here.doors_beside > 0
    out[_ME.door_dx], out[_ME.door_dy] = here.door_dx, here.door_dy
    out[_ME.door_closed] = (now.closed >> (here.door & 31) & 1) * (here.door >= 0)
    fresh = choose(me.heard != NEVER, max(NOISE_MEMORY - (now.tick - me.heard), 0), 0)
    out[_ME.noise_fresh] = fresh
    copy(out, _ME.noise_x, STEPS, 2 * choose(fresh > 0, me.heard_direction, NOWHERE), 2)


@inline
def _deal_cards(
    rules: Packed,
    constants: Constants,
    who: Knowers,
    now: Situation,
    roster: Rows[Roster],
    statuses: Any,
    everyone: int,
    cards: Rows[Card],
    crowd: Crowd,
) -> None:
    for number in range(everyone):
        u, card = crowd.unit[at(number)], cards[at(number)]
        unit = roster[at(u)]
        card.unit, card.x, card.y, card.target, card.incoming = u, unit.x, unit.y, -1, 0
        card.cell, card.spot = cell_of(rules.game[0], unit), spot_of(rules.game[0], unit)
        card.gaze = int(unit.seen == now.tick) << unit.facing
        _card(rules, constants, now, unit, 0 <= u - who.first < who.size, card.row)
        if unit.statuses:
            _statuses(rules, constants, statuses[at(u)], now.tick - unit.seen, card.row)


@inline
def _card(rules: Packed, constants: Constants, now: Situation, unit: Roster, own: bool, row: Array) -> None:
    age, per_health = now.tick - unit.seen, constants.per_health
    visible = choose(age == 0, -1, 0)
    copy(row, 0, constants.kits, unit.kit * _UNIT_WIDTH, _UNIT_WIDTH)
    row[_UNIT.visible], row[_UNIT.age], row[_UNIT.carrying] = visible & 1, age, unit.carrying
    copy(row, _UNIT.facing_x, STEPS, 2 * unit.facing, 2)
    row[_UNIT.health], row[_UNIT.hurt] = _share(unit.health, per_health), _share(unit.hurt, per_health)
    row[_UNIT.wounds] = _share(rules.kits[at(unit.kit)].health - unit.health, per_health)
    row[_UNIT.windup], row[_UNIT.stun] = unit.windup & visible, unit.stun & visible
    row[_UNIT.slow], row[_UNIT.block] = unit.slow & visible, unit.block & visible
    row[_UNIT.casting] = choose(unit.windup > 0, unit.skill + 1, 0) & visible
    if own:
        row[_UNIT.mana], row[_UNIT.potions] = _share(unit.mana, constants.per_mana), unit.potions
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
    row[_UNIT.status_health] = _signed_share(health, constants.health)
    row[_UNIT.status_sight] = choose(sight < MOST, sight - rules.game[0].sight, 0)


@inline
def _note_aims(
    rules: Packed,
    constants: Constants,
    now: Situation,
    roster: Rows[Roster],
    everyone: int,
    cards: Rows[Card],
    crowd: Crowd,
) -> None:
    casters = on_stack(np.intp, MAX_UNITS)
    for number in range(find_casters(now, roster, crowd, everyone, casters)):
        card = cards[at(casters[number])]
        unit = roster[at(card.unit)]
        if unit.target >= 0 and crowd.place_of[at(unit.target)] >= 0:
            aim, skill = cards[at(crowd.place_of[at(unit.target)])], rules.skills[at(unit.kit), at(unit.skill)]
            damage = choose((unit.windup > 0) & (skill.area == 0), skill.damage, 0)
            card.target, card.row[_UNIT.threat] = unit.target, _share(damage, constants.per_health)
            card.row[_UNIT.target_dx], card.row[_UNIT.target_dy] = aim.x - card.x, aim.y - card.y
            aim.incoming += damage
            aim.row[_UNIT.attackers] += skill.target == AT_ENEMY
            aim.row[_UNIT.incoming] = _share(aim.incoming, constants.per_health)


@inline
def _count_company(cards: Rows[Card], crowd: Crowd, everyone: int) -> None:
    """Of its own side, how many stand within one cell of each unit, and within two. Distances are rounded."""
    for number in range(everyone):
        card, beside, around = cards[at(number)], -1, -1
        for first in range(0, everyone, LANES):
            dx, dy = lanes_at(crowd.x, first) - card.x, lanes_at(crowd.y, first) - card.y
            sides = (lanes_at(crowd.tag, first) & -ALLY) - (crowd.tag[at(number)] & -ALLY)
            squared = dx * dx + dy * dy | sides & 3 * ALLY  # which puts the other side far away
            beside, around = beside + count_true(squared < 3), around + count_true(squared < 7)
        card.row[_UNIT.beside], card.row[_UNIT.around] = beside, around


@inline
def _units(
    rules: Packed,
    now: Situation,
    unit: int,
    me: Roster,
    first: int,
    end: int,
    everyone: int,
    cards: Rows[Card],
    crowd: Crowd,
    out: Array,
    stream: bool,
) -> int:
    """The rows of the cards from `first` to `end`, in the order of the target slots. Returns the first row's cell."""
    game, row = rules.game[0], on_stack(np.int16, _UNIT_WIDTH)
    nearest, origin, closed = signed(cell_of(game, me)), len(rules.relative) // 2 - spot_of(game, me), now.closed
    lines = rules.sight[at(now.board), at(nearest)]
    for number in range(first, end):
        card, rank = cards[at(number)], rank_in(crowd, everyone, number) - first
        way = rules.relative[at(origin + card.spot)]
        copy(row, 0, card.row, 0, _UNIT_WIDTH)
        copy(row, _UNIT.dx, way.shift, 0, 2)
        row[_UNIT.distance], row[_UNIT.exposed] = way.distance, way.behind & card.gaze > 0
        row[_UNIT.clear] = clear_line(lines, way.offset, closed) & (card.gaze > 0)
        aims_at_me = card.target == unit
        row[_UNIT.aims_at_me], row[_UNIT.threat] = aims_at_me, choose(aims_at_me, card.row[_UNIT.threat], 0)
        scale(out, rank * _UNIT_WIDTH, row, _UNIT_SCALES, _UNIT_WIDTH, stream)
        nearest = choose(rank == 0, card.cell, nearest)
    emit_zeros(out, (end - first) * _UNIT_WIDTH, out.size, stream)
    return nearest


@inline
def _skills(rules: Packed, constants: Constants, me: Roster, out: Array, stream: bool) -> None:
    row, count = on_stack(np.int16, _SKILL_WIDTH), rules.kits[at(me.kit)].skills
    for slot in range(count):
        wait = me.cooldown[at(slot)]
        copy(row, 0, constants.skills[at(me.kit), at(slot)], 0, _SKILL_WIDTH)
        row[_SKILL.wait], row[_SKILL.ready] = wait, (wait == 0) & (rules.skills[at(me.kit), at(slot)].cost <= me.mana)
        scale(out, slot * _SKILL_WIDTH, row, _SKILL_SCALES, _SKILL_WIDTH, stream)
    emit_zeros(out, count * _SKILL_WIDTH, out.size, stream)


@inline
def _describe_goals(
    rules: Packed, now: Situation, enemies: int, everyone: int, cards: Rows[Card], goals: Array
) -> None:
    """A row for each, with what all of a knower's sessions see alike. `dx` and `dy` are from the map's corner."""
    side = rules.game[0].side
    for goal in range(now.goals):
        row, cell = goals[at(goal * _GOAL_WIDTH) :], now.goal_cell[at(goal)]
        radius, kind, paths = now.goal_radius[at(goal)], now.goal_kind[at(goal)], rules.paths[at(now.board), at(cell)]
        everybody = theirs = 0
        for number in range(everyone):
            everybody += signed(paths[at(cards[at(number)].cell)]) >> HEADING_BITS <= radius
            theirs = choose(number < enemies, everybody, theirs)
        y = np.int32(np.uint32(cell) // np.uint32(side))
        row[_GOAL.present], row[_GOAL.dx], row[_GOAL.dy], row[_GOAL.radius] = 1, cell - y * side, y, radius
        row[_GOAL.allies], row[_GOAL.enemies] = everybody - theirs, theirs
        row[_GOAL.owner], row[_GOAL.progress] = now.goal_owner[at(goal)], now.goal_progress[at(goal)]
        row[_GOAL.stand], row[_GOAL.work], row[_GOAL.carry] = kind == TO_STAND, kind == TO_WORK, kind == TO_CARRY


@inline
def _goals(rules: Packed, now: Situation, me: Roster, slots: Slots, goals: Array, out: Array, stream: bool) -> None:
    paths, here, count = rules.paths[at(now.board)], cell_of(rules.game[0], me), now.goals
    order, row = on_stack(np.int16, MAX_OBJECTIVES), on_stack(np.int16, _GOAL_WIDTH)
    order_goals(rules, now, me, slots, order)
    for rank in range(count):
        goal = order[at(rank)]
        start, entry = goal * _GOAL_WIDTH, paths[at(now.goal_cell[at(goal)]), here]
        dx, dy = goals[at(start + _GOAL.dx)] - me.x, goals[at(start + _GOAL.dy)] - me.y
        copy(row, 0, goals, start, _GOAL_WIDTH)
        row[_GOAL.dx], row[_GOAL.dy], row[_GOAL.distance] = dx, dy, way_to(rules, dx, dy).distance
        put_path(row, _GOAL.heading_x, entry)
        row[_GOAL.inside] = signed(entry) >> HEADING_BITS <= now.goal_radius[at(goal)]
        scale(out, rank * _GOAL_WIDTH, row, _GOAL_SCALES, _GOAL_WIDTH, stream)
    emit_zeros(out, count * _GOAL_WIDTH, out.size, stream)


@inline
def _places(
    rules: Packed,
    constants: Constants,
    now: Situation,
    roster: Rows[Roster],
    me: Roster,
    enemies: int,
    everyone: int,
    cards: Rows[Card],
    pickups: Rows[KnownPickups],
    out: Array,
    stream: bool,
) -> None:
    if not rarely(constants.area_rows + constants.nearby.shape[2]):
        emit_zeros(out, 0, out.size, stream)
        return
    rows = on_stack(np.int16, _MOST_PLACE_VALUES)
    blank(rows)
    _areas(rules, constants, now, roster, me, enemies, everyone, cards, rows)
    _tiles(rules, constants, now, me, pickups, rows)
    for start in range(0, out.size, _PLACE_WIDTH):
        scale(out, start, rows[at(start) :], _PLACE_SCALES, _PLACE_WIDTH, stream)


@inline
def _locate(rules: Packed, now: Situation, me: Roster, cell: int, row: Array) -> int:
    """Fill in the way to a place, and return its distance."""
    side = rules.game[0].side
    y = np.int32(np.uint32(cell) // np.uint32(side))
    dx, dy = cell - y * side - me.x, y - me.y
    row[_PLACE.dx], row[_PLACE.dy] = dx, dy
    put_path(row, _PLACE.heading_x, rules.paths[at(now.board), at(cell), cell_of(rules.game[0], me)])
    return way_to(rules, dx, dy).distance


@inline
def _areas(
    rules: Packed,
    constants: Constants,
    now: Situation,
    roster: Rows[Roster],
    me: Roster,
    enemies: int,
    everyone: int,
    cards: Rows[Card],
    out: Array,
) -> None:
    game, keys, count = rules.game[0], on_stack(np.int64, MAX_UNITS), 0
    for number in range(everyone if constants.area_rows else 0):
        caster = roster[at(cards[at(number)].unit)]
        if (caster.aim_x >= 0) & (caster.windup > now.tick - caster.seen):
            far = way_to(rules, caster.aim_x - me.x, caster.aim_y - me.y).distance
            keys[at(count)], count = (np.int64(far) << UNIT_BITS) + number, count + 1
    for n in range(count):
        rank, number = rank_of(keys, count, n), keys[at(n)] % (1 << UNIT_BITS)
        if rank >= constants.area_rows:
            continue
        caster, row = roster[at(cards[at(number)].unit)], out[at(rank * _PLACE_WIDTH) :]
        skill, age = rules.skills[at(caster.kit), at(caster.skill)], now.tick - caster.seen
        copy(row, 0, constants.areas, (caster.kit * game.skill_slots + caster.skill) * _PLACE_WIDTH, _PLACE_WIDTH)
        centre, way = caster.aim_y * game.side + caster.aim_x, way_to(rules, me.x - caster.aim_x, me.y - caster.aim_y)
        far = _locate(rules, now, me, centre, row)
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
        far = _locate(rules, now, me, cell, row)
        row[_PLACE.inside] = far == 0
        if there.pickup >= 0:
            pickup = pickups[at(there.pickup)]
            row[_PLACE.wait], row[_PLACE.age] = max(pickup.ready - now.tick, 0), now.tick - max(pickup.seen, 0)
