"""The `entities` observation.

A knower's sessions share a card for each known unit. Each copies the cards to their rows, and writes in what depends
on where it stands.
"""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.jit.binding import Call
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy, on_stack, rarely, scale
from fogline.envs.knowledge.records import Knowledge, Roster, Situation, Slots
from fogline.envs.observations.fields import ME, MOST, OBJECTIVES, SKILLS, UNITS
from fogline.envs.observations.numba.areas import covers
from fogline.envs.observations.numba.me import ME_WIDTH, begin_me, finish_me
from fogline.envs.observations.numba.ranking import (
    Crowd,
    empty_crowd,
    find_casters,
    gather,
    look_from,
    order_goals,
    rank_in,
)
from fogline.envs.observations.numba.slots import STEPS, put_path, put_role
from fogline.envs.observations.numba.writing import Source, blank, emit, emit_zeros, should_stream, writer_of
from fogline.envs.support.columns import Array, Column, Rows, T, Table
from fogline.envs.support.limits import MAX_OBJECTIVES, MAX_TARGETS, MAX_UNITS
from fogline.envs.tables.records import Knowers, Packed, Skills

_UNIT, _GOAL, _SKILL = UNITS.at, OBJECTIVES.at, SKILLS.at
_UNIT_WIDTH, _GOAL_WIDTH, _SKILL_WIDTH = UNITS.width, OBJECTIVES.width, SKILLS.width
_ME_SCALES, _UNIT_SCALES, _SKILL_SCALES = ME.scale, UNITS.scale, SKILLS.scale
_GOAL_SCALES = np.tile(OBJECTIVES.scale, MAX_UNITS * MAX_OBJECTIVES)
_NOBODY = np.zeros(_UNIT_WIDTH, np.int16)
_MOST_ROWS = MAX_UNITS + 2 * MAX_TARGETS
_MOST_GOAL_VALUES = len(_GOAL_SCALES)


class Target(NamedTuple):
    me: Array
    units: Array
    objectives: Array  # A session's are not whole cache lines, so a world's are one row here.
    skills: Array
    stream: bool
    sessions: Array  # the units that observe
    knowers: Array  # of those
    skills_of_kits: Array


class Card(Table[T]):
    row = Column(np.int16, _UNIT_WIDTH)
    x = y = spot = target = Column()
    gaze = Column(np.uint8)  # the bit of its facing, if it is in sight


_CARD = Card.dtype


def writer(knowledge: Knowledge, units: Array, out: list[Array], skills_of_kits: Array) -> Call:
    """`out` is in the order of `Target`."""
    me, rows, objectives, skills = out
    sessions = units, knowledge.rules.knower_of[units]
    target = Target(me, rows, objectives.reshape(len(me), -1), skills, should_stream(out), *sessions, skills_of_kits)
    return writer_of(write_entities, knowledge, target)


def write_entities(source: Source, out: Target, world: int, row: int) -> None:
    rules, w, r, enemies, everyone, areas = source.rules, at(world), at(row), 0, 0, False
    cards, crowd, starts = on_stack(_CARD, MAX_UNITS), empty_crowd(), on_stack(np.intp, _MOST_ROWS)
    common, me_row = on_stack(np.int16, ME_WIDTH), on_stack(np.int16, ME_WIDTH)
    objectives, goal_values = on_stack(np.int16, _MOST_GOAL_VALUES), out.objectives.shape[1] // len(out.sessions)
    blank(objectives[: out.objectives.shape[1]])
    for place in range(len(out.sessions)):
        unit, knower = out.sessions[place], at(out.knowers[place])
        who, now, roster = rules.knowers[knower], source.situation[w, knower], source.roster[w, knower]
        if place == 0 or out.knowers[place] != out.knowers[at(place - 1)]:
            enemies, everyone = gather(rules, who, now, roster, crowd)
            for number in range(everyone):
                u = crowd.unit[at(number)]
                _card(rules, now, roster[at(u)], number < enemies, 0 <= u - who.first < who.size, cards[at(number)])
            areas = _add_aims(rules, now, roster, everyone, cards, crowd)
            _lay_out(rules, who, enemies, everyone, starts[: out.units.shape[2]])
            begin_me(rules, who, now, roster, common)
        me, units, skills = roster[at(unit)], out.units[r, place], out.skills[r, place]
        copy(me_row, 0, common, 0, ME_WIDTH)
        finish_me(rules, who, now, roster, unit, source.slots[w, at(unit)], source.felt[w, at(unit)], me_row)
        scale(out.me[r, place], 0, me_row, _ME_SCALES, ME_WIDTH, out.stream)
        if crowd.place_of[at(unit)] < 0:
            emit_zeros(units, 0, units.size, out.stream)
            emit_zeros(skills, 0, skills.size, out.stream)
            continue
        if rarely(areas):
            _aim_areas_at(rules, now, roster, unit, cards, crowd.place_of)
        look_from(crowd, everyone, me)
        _skills(out.skills_of_kits, me, skills, out.stream)
        _objectives(rules, now, me, source.slots[w, at(unit)], objectives[at(place * goal_values) :])
        _units(rules, now, unit, me, everyone, cards, crowd, starts, units, out.stream)
    emit(out.objectives[r], objectives, _GOAL_SCALES, out.stream)


@inline
def _add_aims(
    rules: Packed, now: Situation, roster: Rows[Roster], everyone: int, cards: Rows[Card], crowd: Crowd
) -> bool:
    """Where each visible unit aims, and who aims at it. Returns whether any aims an area."""
    casters, areas = on_stack(np.intp, MAX_UNITS), False
    for number in range(find_casters(now, roster, crowd, everyone, casters)):
        card, u = cards[at(casters[number])], crowd.unit[at(casters[number])]
        unit = roster[at(u)]
        skill = rules.skills[at(unit.kit), at(unit.skill)]
        card.row[_UNIT.threat] = choose(unit.windup > 0, skill.damage, 0)
        if unit.aim_x >= 0:
            card.row[_UNIT.target_dx], card.row[_UNIT.target_dy] = unit.aim_x - card.x, unit.aim_y - card.y
            areas = True
            for other in range(everyone):
                if _takes_in(rules, now, roster, u, crowd.unit[at(other)]):
                    _aim(card, skill, cards[at(other)])
        elif unit.target >= 0 and crowd.place_of[at(unit.target)] >= 0:
            card.target, target = unit.target, cards[at(crowd.place_of[at(unit.target)])]
            card.row[_UNIT.target_dx], card.row[_UNIT.target_dy] = target.x - card.x, target.y - card.y
            _aim(card, skill, target)
    return areas


@inline
def _aim(caster: Card, skill: Skills, target: Card) -> None:
    target.row[_UNIT.attackers] += skill.hostile
    target.row[_UNIT.incoming] = min(target.row[_UNIT.incoming] + caster.row[_UNIT.threat], MOST)


@inline
def _takes_in(rules: Packed, now: Situation, roster: Rows[Roster], u: int, other: int) -> bool:
    caster, enemies = roster[at(u)], rules.team_of[at(u)] != rules.team_of[at(other)]
    hostile = rules.skills[at(caster.kit), at(caster.skill)].hostile > 0
    return (enemies == hostile) & covers(rules, now, caster, roster[at(other)])


@inline
def _aim_areas_at(
    rules: Packed, now: Situation, roster: Rows[Roster], unit: int, cards: Rows[Card], card_of: Array
) -> None:
    """Make a session the target of the areas that take it in, until it is the next session's turn."""
    for u in range(len(roster)):
        if (roster[at(u)].aim_x >= 0) & (roster[at(u)].seen == now.tick) & (card_of[at(u)] >= 0):
            cards[at(card_of[at(u)])].target = choose(_takes_in(rules, now, roster, u, unit), unit, -1)


@inline
def _card(rules: Packed, now: Situation, unit: Roster, enemy: bool, own: bool, card: Card) -> None:
    row, age = card.row, now.tick - unit.seen
    visible = choose(age == 0, -1, 0)
    card.x, card.y, card.spot, card.target = unit.x, unit.y, spot_of(rules.game[0], unit), -1
    card.gaze = 1 << unit.facing & visible
    blank(row)
    row[_UNIT.present], row[_UNIT.enemy], row[_UNIT.visible], row[_UNIT.age] = 1, enemy, visible & 1, age
    copy(row, _UNIT.facing_x, STEPS, 2 * unit.facing, 2)
    row[_UNIT.health], row[_UNIT.wounds] = unit.health, rules.kits[at(unit.kit)].health - unit.health
    row[_UNIT.hurt], row[_UNIT.carrying] = unit.hurt, unit.carrying
    put_role(row, _UNIT.guard, unit)
    row[_UNIT.windup], row[_UNIT.stun] = unit.windup & visible, unit.stun & visible
    row[_UNIT.slow], row[_UNIT.block] = unit.slow & visible, unit.block & visible
    if own:
        copy(row, _UNIT.cooldown_0, unit.cooldown, 0, SKILL_SLOTS)
    else:
        for slot in range(SKILL_SLOTS):
            row[_UNIT.cooldown_0 + slot] = max(unit.ready[slot] - now.tick, 0)


@inline
def _lay_out(rules: Packed, who: Knowers, enemies: int, everyone: int, starts: Array) -> None:
    """Where the row of each rank `starts`, and after those, each row that stays blank.

    The rows are four blocks: the enemy slots, the team's slots, the further enemies, and the further allies.
    """
    slots, blanks = signed(rules.game[0].target_slots), everyone
    further_allies = slots + max(len(rules.team_of) - rules.teams[at(who.team)].size, slots)
    for row in range(len(starts)):
        is_enemy = (row < slots) | (row >= 2 * slots) & (row < further_allies)
        of_ally = enemies + row - choose(row < further_allies, slots, further_allies - slots)
        rank = choose(is_enemy, choose(row < slots, row, row - slots), of_ally)
        is_filled = rank < choose(is_enemy, enemies, everyone)
        starts[at(choose(is_filled, rank, blanks))] = row * _UNIT_WIDTH
        blanks += not is_filled


@inline
def _units(
    rules: Packed,
    now: Situation,
    unit: int,
    me: Roster,
    everyone: int,
    cards: Rows[Card],
    crowd: Crowd,
    starts: Array,
    out: Array,
    stream: bool,
) -> None:
    game, row, closed = rules.game[0], on_stack(np.int16, _UNIT_WIDTH), now.closed
    origin, lines = len(rules.relative) // 2 - spot_of(game, me), rules.sight[at(now.board), cell_of(game, me)]
    for number in range(everyone):
        card = cards[at(number)]
        way = rules.relative[at(origin + card.spot)]
        copy(row, 0, card.row, 0, _UNIT_WIDTH)
        copy(row, _UNIT.dx, way.shift, 0, 2)
        row[_UNIT.distance], row[_UNIT.exposed] = way.distance, way.behind & card.gaze > 0
        row[_UNIT.clear] = clear_line(lines, way.offset, closed) & (card.gaze > 0)
        row[_UNIT.threat] = choose(card.target == unit, card.row[_UNIT.threat], 0)
        scale(out, starts[at(rank_in(crowd, everyone, number))], row, _UNIT_SCALES, _UNIT_WIDTH, stream)
    for number in range(everyone, len(out)):
        scale(out, starts[at(number)], _NOBODY, _UNIT_SCALES, _UNIT_WIDTH, stream)


@inline
def _objectives(rules: Packed, now: Situation, me: Roster, slots: Slots, out: Array) -> None:
    game, paths, here = rules.game[0], rules.paths[at(now.board)], cell_of(rules.game[0], me)
    order = on_stack(np.int16, MAX_OBJECTIVES)
    order_goals(rules, now, me, slots, order)
    for rank in range(now.goals):
        goal, row = at(order[at(rank)]), out[at(rank * _GOAL_WIDTH) :]
        cell = now.goal_cell[goal]
        y = np.int32(np.uint32(cell) // np.uint32(game.side))
        row[_GOAL.present], row[_GOAL.dx], row[_GOAL.dy] = 1, cell - y * game.side - me.x, y - me.y
        put_path(row, _GOAL.heading_x, paths[at(cell), here])
        row[_GOAL.owner], row[_GOAL.progress] = now.goal_owner[goal], now.goal_progress[goal]


@inline
def _skills(skills_of_kits: Array, me: Roster, out: Array, stream: bool) -> None:
    row = on_stack(np.int16, _SKILL_WIDTH)
    for slot in range(len(out)):
        skill, wait = skills_of_kits[at(me.kit), slot], me.cooldown[slot]
        copy(row, 0, skill, 0, _SKILL_WIDTH)
        row[_SKILL.ready], row[_SKILL.wait] = skill[_SKILL.ready] & (wait == 0) & (skill[_SKILL.cost] <= me.mana), wait
        scale(out, slot * _SKILL_WIDTH, row, _SKILL_SCALES, _SKILL_WIDTH, stream)
