"""The `entities` observation.

A knower's sessions share a card for each known unit. Each copies the cards to their rows, and writes in what depends
on where it stands.
"""

import itertools
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy, fetch_add
from fogline.envs.knowledge.records import Roster, Situation, Slots
from fogline.envs.observations.fields import ME, MOST, OBJECTIVES, SKILLS, UNITS
from fogline.envs.observations.layout import MAX_PATH
from fogline.envs.observations.numba.areas import covers
from fogline.envs.observations.numba.writing import (
    WORLDS_AT_ONCE,
    Job,
    blank,
    by_session,
    emit,
    fill_me,
    known,
    rank_of,
    run,
)
from fogline.envs.observations.slots import Observed
from fogline.envs.support.columns import Array, Column, Rows, T, Table, aligned_zeros
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_OBJECTIVES, UNIT_BITS, UNIT_MASK
from fogline.envs.tables.records import HEADING_BITS, HEADING_MASK, NO_ROLE, Knowers, Packed, Skills

_UNIT, _GOAL, _SKILL = UNITS.at, OBJECTIVES.at, SKILLS.at
_UNIT_WIDTH, _GOAL_WIDTH, _SKILL_WIDTH = UNITS.width, OBJECTIVES.width, SKILLS.width
_REMEMBERED = 1 << 21  # Those in sight sort first.
_AFTER_ALL = 1 << 30


class Parts(NamedTuple):
    me: Array
    units: Array
    objectives: Array
    skills: Array


class Card(Table[T]):
    row = Column(np.int16, _UNIT_WIDTH)
    x = y = target = Column()
    spot = tie = Column(np.int32)  # `tie` is its sort key, less the distance


class Scratch(NamedTuple):
    cards: Any  # of the known enemies, and then of the known members of the team
    card_of: Array  # by unit, or -1
    keys: Array


def write(knowledge: Observed, worlds: Array, units: Array, out: list[Array], threads: int, skills: Array) -> None:
    """`out` is in the order of `Parts`, and `skills` has each kit's rows."""
    if not out[0].size:
        return
    targets = Parts._make(map(by_session, out))
    # A session's objectives are not whole cache lines, so a world's are written together.
    targets = targets._replace(objectives=targets.objectives.reshape(len(worlds), -1))
    widths, count = tuple(target.shape[1] for target in targets), knowledge.rules.num_units
    helpers = itertools.count()

    def arguments() -> tuple[Any, ...]:
        return skills, targets, *_workspace(widths, count, threading.get_ident(), next(helpers))

    run(observe_entities, knowledge, worlds, units, threads, arguments)


@lru_cache(maxsize=64)
def _workspace(widths: tuple[int, ...], units: int, caller: int, helper: int) -> tuple[Parts, Parts, Scratch]:
    """The scales, and the rows and scratch of one of the threads that work for the calling thread."""
    scales = Parts._make(map(np.resize, (ME.scale, UNITS.scale, OBJECTIVES.scale, SKILLS.scale), widths))
    rows = Parts._make(np.split(aligned_zeros(sum(widths), np.int16), np.cumsum(widths[:-1])))
    card_of, keys = aligned_zeros((2, units + MAX_OBJECTIVES), np.int64)
    return scales, rows, Scratch(aligned_zeros(units, Card.dtype), card_of, keys)


def observe_entities(
    rules: Packed, job: Job, skills: Array, out: Parts, scales: Parts, rows: Parts, scratch: Scratch
) -> None:
    goal_values = len(rows.objectives) // len(job.units)
    while True:
        first = fetch_add(job.claimed, WORLDS_AT_ONCE)
        if first >= len(job.worlds):
            return
        for number in range(first, min(first + WORLDS_AT_ONCE, len(job.worlds))):
            world, enemies, everyone, areas = at(job.worlds[at(number)]), 0, 0, False
            blank(rows.objectives)
            for place in range(len(job.units)):
                unit, knower = job.units[at(place)], at(job.knowers[at(place)])
                who, now, roster = rules.knowers[knower], job.situation[world, knower], job.roster[world, knower]
                if place == 0 or job.knowers[at(place)] != job.knowers[at(place - 1)]:
                    enemies, everyone = _deal_cards(rules, who, now, roster, scratch)
                    areas = _add_aims(rules, now, roster, scratch)
                me = roster[at(unit)]
                fill_me(rules, now, me, job.felt[world, at(unit)], job.features[world, at(unit)], rows.me)
                blank(rows.units)
                if scratch.card_of[at(unit)] >= 0:
                    if areas:
                        _aim_areas_at(rules, now, roster, unit, scratch)
                    _skills(skills, me, rows.skills)
                    _objectives(rules, now, me, scratch.keys, rows.objectives[at(place * goal_values) :])
                    _units(
                        rules, who, now, unit, me, job.slots[world, at(unit)], enemies, everyone, scratch, rows.units
                    )
                else:
                    blank(rows.skills)
                session = at(number * len(job.units) + place)
                emit(out.me[session], rows.me, scales.me)
                emit(out.skills[session], rows.skills, scales.skills)
                emit(out.units[session], rows.units, scales.units)
            emit(out.objectives[at(number)], rows.objectives, scales.objectives)


@inline
def _deal_cards(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], scratch: Scratch) -> tuple[int, int]:
    """Returns the number of known enemies, and of all known units."""
    team, cards, card_of = rules.teams[at(who.team)], scratch.cards, scratch.card_of
    enemies = count = 0
    for turn in range(len(roster)):  # Counted on from the team, as ties in the slots are.
        u = team.first + team.size + turn
        u, enemy = choose(u < len(roster), u, u - len(roster)), turn < len(roster) - team.size
        card_of[at(u)] = -1
        if known(rules.game[0], now, roster[at(u)]):
            _card(rules, now, roster[at(u)], 0 <= u - who.first < who.size, cards[at(count)])
            cards[at(count)].row[_UNIT.enemy] = enemy
            cards[at(count)].tie += count
            card_of[at(u)] = count
            enemies, count = enemies + enemy, count + 1
    return enemies, count


@inline
def _add_aims(rules: Packed, now: Situation, roster: Rows[Roster], scratch: Scratch) -> bool:
    """Where each visible unit aims, and who aims at it. Returns whether any aims an area."""
    cards, card_of, areas = scratch.cards, scratch.card_of, False
    for u in range(len(roster)):
        unit = roster[at(u)]
        if (unit.skill >= 0) & (unit.seen == now.tick) & (card_of[at(u)] >= 0):
            card, skill = cards[at(card_of[at(u)])], rules.skills[at(unit.kit), at(unit.skill)]
            card.row[_UNIT.threat] = choose(unit.windup > 0, skill.damage, 0)
            if unit.aim_x >= 0:
                card.row[_UNIT.target_dx], card.row[_UNIT.target_dy] = unit.aim_x - card.x, unit.aim_y - card.y
                areas = True
                for other in range(len(roster)):
                    if card_of[at(other)] >= 0 and _takes_in(rules, now, roster, u, other):
                        _aim(card, skill, cards[at(card_of[at(other)])])
            elif unit.target >= 0 and card_of[at(unit.target)] >= 0:
                card.target, target = unit.target, cards[at(card_of[at(unit.target)])]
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
def _aim_areas_at(rules: Packed, now: Situation, roster: Rows[Roster], unit: int, scratch: Scratch) -> None:
    """Make a session the target of the areas that take it in, until it is the next session's turn."""
    for u in range(len(roster)):
        if (roster[at(u)].aim_x >= 0) & (roster[at(u)].seen == now.tick) & (scratch.card_of[at(u)] >= 0):
            scratch.cards[at(scratch.card_of[at(u)])].target = choose(_takes_in(rules, now, roster, u, unit), unit, -1)


@inline
def _card(rules: Packed, now: Situation, unit: Roster, own: bool, card: Card) -> None:
    row, age = card.row, now.tick - unit.seen
    visible = choose(age == 0, -1, 0)
    card.x, card.y, card.spot, card.target = unit.x, unit.y, spot_of(rules.game[0], unit), -1
    card.tie = _REMEMBERED & ~visible
    blank(row)
    row[_UNIT.present], row[_UNIT.visible], row[_UNIT.age] = 1, visible & 1, age
    row[_UNIT.facing_x], row[_UNIT.facing_y] = DX[at(unit.facing)], DY[at(unit.facing)]
    row[_UNIT.health], row[_UNIT.wounds] = unit.health, rules.kits[at(unit.kit)].health - unit.health
    row[_UNIT.hurt], row[_UNIT.carrying] = unit.hurt, unit.carrying
    row[at(_UNIT.guard + max(unit.role, 0))] = unit.role != NO_ROLE
    row[_UNIT.windup], row[_UNIT.stun] = unit.windup & visible, unit.stun & visible
    row[_UNIT.slow], row[_UNIT.block] = unit.slow & visible, unit.block & visible
    if own:
        copy(row, _UNIT.cooldown_0, unit.cooldown, 0, SKILL_SLOTS)
    else:
        for slot in range(SKILL_SLOTS):
            row[_UNIT.cooldown_0 + slot] = max(unit.ready[slot] - now.tick, 0)


@inline
def _slotted(unit: int, me: Roster, slots: Slots, targets: int, scratch: Scratch, out: Array) -> tuple[int, int]:
    """Fill the rows of the target slots. Returns how many are of the team, and the card of the last of those."""
    cards, card_of = scratch.cards, scratch.card_of
    for slot in range(targets):
        if slots.enemy[slot] >= 0:
            card = cards[at(card_of[at(slots.enemy[slot])])]
            _row(unit, me, card, slots.enemy_distance[slot], slots.enemy_clear[slot], slot, out)
    count, last = 1, card_of[at(unit)]
    _row(unit, me, cards[at(last)], 0, 1, targets, out)
    for slot in range(targets - 1):
        if slots.ally[slot] >= 0:
            count, last = count + 1, card_of[at(slots.ally[slot])]
            row = targets + 1 + slot
            _row(unit, me, cards[at(last)], slots.ally_distance[slot], slots.ally_clear[slot], row, out)
    return count, last


@inline
def _units(
    rules: Packed,
    who: Knowers,
    now: Situation,
    unit: int,
    me: Roster,
    slots: Slots,
    enemies: int,
    everyone: int,
    scratch: Scratch,
    out: Array,
) -> None:
    game, cards, keys = rules.game[0], scratch.cards, scratch.keys
    origin, lines = len(rules.relative) // 2 - spot_of(game, me), rules.sight[at(now.board), cell_of(game, me)]
    targets = signed(game.target_slots)
    further_enemies = max(len(cards) - rules.teams[at(who.team)].size - targets, 0)
    if targets == TARGET_SLOTS:  # With a constant, its loops are unrolled.
        allies, last_ally = _slotted(unit, me, slots, signed(TARGET_SLOTS), scratch, out)
    else:
        allies, last_ally = _slotted(unit, me, slots, targets, scratch, out)
    for ours in range(2):
        first, end = (enemies, everyone) if ours else (0, enemies)
        done = allies if ours else targets
        if end - first <= done:
            continue
        for n in range(first, end):
            keys[at(n)] = rules.relative[at(origin + cards[at(n)].spot)].key + cards[at(n)].tie
        key = keys[at(last_ally if ours else scratch.card_of[at(slots.enemy[at(targets - 1)])])]
        for rank in range(done, end - first):
            floor, key = key, _AFTER_ALL
            for n in range(first, end):
                key = min(key, choose(keys[at(n)] > floor, keys[at(n)], _AFTER_ALL))
            card = cards[at(key & UNIT_MASK)]
            relative = rules.relative[at(origin + card.spot)]
            clear = clear_line(lines, relative.offset, now.closed) & card.row[_UNIT.visible]
            row = targets + rank + choose(ours & (rank >= targets), further_enemies, 0)
            _row(unit, me, card, relative.distance, clear, row, out)


@inline
def _row(unit: int, me: Roster, card: Card, distance: int, clear: int, row: int, out: Array) -> None:
    base, dx, dy = row * _UNIT_WIDTH, card.x - me.x, card.y - me.y
    exposed = (card.row[_UNIT.facing_x] * dx + card.row[_UNIT.facing_y] * dy > 0) & card.row[_UNIT.visible]
    threat = choose(card.target == unit, card.row[_UNIT.threat], 0)
    copy(out, base, card.row, 0, _UNIT_WIDTH)
    out[at(base + _UNIT.dx)], out[at(base + _UNIT.dy)], out[at(base + _UNIT.distance)] = dx, dy, distance
    out[at(base + _UNIT.clear)], out[at(base + _UNIT.exposed)], out[at(base + _UNIT.threat)] = clear, exposed, threat


@inline
def _objectives(rules: Packed, now: Situation, me: Roster, keys: Array, out: Array) -> None:
    game, paths, here = rules.game[0], rules.paths[at(now.board)], cell_of(rules.game[0], me)
    for goal in range(now.goals):
        keys[at(goal)] = (
            paths[at(now.goal_cell[at(goal)]), here] >> HEADING_BITS << UNIT_BITS
        ) * game.nearest_first + goal
    for goal in range(now.goals):
        cell, row = now.goal_cell[at(goal)], out[at(rank_of(keys, 0, now.goals, goal) * _GOAL_WIDTH) :]
        entry, y = paths[at(cell), here], np.uint32(cell) // np.uint32(game.side)
        row[_GOAL.present], row[_GOAL.dx], row[_GOAL.dy] = 1, cell - np.int32(y) * game.side - me.x, np.int32(y) - me.y
        row[_GOAL.heading_x], row[_GOAL.heading_y] = DX[at(entry & HEADING_MASK)], DY[at(entry & HEADING_MASK)]
        row[_GOAL.path] = min(entry >> HEADING_BITS, MAX_PATH)
        row[_GOAL.owner], row[_GOAL.progress] = now.goal_owner[at(goal)], now.goal_progress[at(goal)]


@inline
def _skills(skills: Array, me: Roster, out: Array) -> None:
    for slot in range(skills.shape[1]):
        row, wait, base = skills[at(me.kit), at(slot)], me.cooldown[at(slot)], slot * _SKILL_WIDTH
        copy(out, base, row, 0, _SKILL_WIDTH)
        out[at(base + _SKILL.wait)] = wait
        out[at(base + _SKILL.ready)] = row[_SKILL.ready] & (wait == 0) & (row[_SKILL.cost] <= me.mana)
