"""What `slots` appends to its fixed values. The places are data, so no scenario compiles anything."""

from typing import Any, NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.jit.binding import Call
from fogline.envs.jit.compiler import at, inline, lowest_bit, signed
from fogline.envs.jit.grid import cell_of
from fogline.envs.jit.intrinsics import copy, on_stack
from fogline.envs.knowledge.records import (
    ALLY_SLOTS,
    ENEMY_SLOTS,
    NEVER,
    Knowledge,
    KnownEvents,
    KnownPickups,
    KnownStatuses,
    Roster,
    Situation,
    Slots,
)
from fogline.envs.observations.appendix import AREA_FIELDS, PICKUP_FIELDS, TILE_FIELDS, appendix_of
from fogline.envs.observations.bulletins import (
    CELL_PARTS,
    EVENT_MEMORY,
    HEADER,
    MOST_COARSE,
    MOST_FINE,
    NUMBER_PARTS,
    field_features,
    message_shape,
)
from fogline.envs.observations.layout import ALLY, ENEMY, MAX_PATH, NUM_OBSERVED
from fogline.envs.observations.numba.areas import covers
from fogline.envs.observations.numba.slots import (
    Card,
    deal_ally_card,
    deal_enemy_card,
    empty_cards,
    put_ally,
    put_enemy,
    put_path,
)
from fogline.envs.observations.numba.writing import Source, blank, emit, should_stream, writer_of
from fogline.envs.scenario.mods import is_cell, is_team
from fogline.envs.support.columns import Array, Column, Rows, Rows2D, T, Table
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_KITS, MAX_MOD_EVENTS, MAX_TILES
from fogline.envs.tables.records import HEADING_BITS, Knowers, Packed
from fogline.envs.tables.rules import Rules, per_rules

_ALLY_WIDTH, _ENEMY_WIDTH = ALLY.stride, ENEMY.stride
_PRESENT, _WINDUP, _DX, _DY, _RADIUS, _THREAT = range(len(AREA_FIELDS.split()))
_PICKUP_WIDTH, _TILE_WIDTH = len(PICKUP_FIELDS.split()), len(TILE_FIELDS)
_PATH = _PICKUP_WIDTH - 1
_MOST_GATHERED = 1 << 15  # values of one world, on the stack
_HEADER_WIDTH, _CELL_WIDTH, _NUMBER_WIDTH = len(HEADER), len(CELL_PARTS), len(NUMBER_PARTS)


class Plan(Table[T]):
    """The `starts` of an Appendix, and what else it has worked out from the rules."""

    allies = enemies = my_cooldowns = nearest_cooldowns = my_statuses = ally_statuses = enemy_statuses = Column()
    my_kit = enemy_kits = area = pickups = tiles = events = event_fields = messages = Column()
    unobserved_allies = unobserved_enemies = Column(np.int32)  # Many messages can lie before them.
    has_areas = most_threat = kit_flags = terrain_tiles = symbols = Column()
    # By kind of event: how many fields it has, a bit for each that is a cell or a team, and their features' count.
    fields_of_event = cells_of_event = teams_of_event = width_of_event = Column(np.int16, MAX_MOD_EVENTS)
    flag_of_kit = Column(np.int8, MAX_KITS)  # or -1
    slot_of_tile = Column(np.int8, MAX_TILES)  # among the pickups, or among the terrain


class Target(NamedTuple):
    plan: Rows[Plan]  # (1,)
    features: Array  # (worlds, units, features) int16
    values: Array  # likewise, the appended ones
    observations: Array  # (worlds, units * observed features), with no rows if they are not to be written
    scales: Array  # of one world's observations
    stream: bool


def writer(knowledge: Knowledge, features: Array, values: Array, observations: Array) -> Call:
    """It follows the writer of the `features`."""
    scales = _scales(knowledge.rules)
    stream = should_stream([observations]) and len(scales) <= _MOST_GATHERED
    target = Target(_plan(knowledge.rules), features, values, observations.reshape(-1, len(scales)), scales, stream)
    return writer_of(write_appendix, knowledge, target)


@per_rules
def _scales(rules: Rules) -> Array:
    return np.tile(appendix_of(rules).scales, rules.num_units)


@per_rules
def _plan(rules: Rules) -> Array:
    appendix = appendix_of(rules)
    flag_of_kit, slot_of_tile = np.full(MAX_KITS, -1), np.zeros(MAX_TILES)
    flag_of_kit[appendix.kits] = range(len(appendix.kits))
    for tiles in (appendix.pickup_tiles, appendix.terrain_tiles):
        slot_of_tile[tiles] = range(len(tiles))
    declared = rules.event_fields.values()
    return Plan.fill(
        1,
        **appendix.starts,
        has_areas=appendix.has_areas,
        most_threat=appendix.most_threat,
        kit_flags=len(appendix.kits),
        terrain_tiles=len(appendix.terrain_tiles),
        symbols=message_shape(rules)[1],
        fields_of_event=[len(fields) for fields in declared],
        cells_of_event=[sum(is_cell(field) << bit for bit, field in enumerate(fields)) for fields in declared],
        teams_of_event=[sum(is_team(field) << bit for bit, field in enumerate(fields)) for fields in declared],
        width_of_event=[len(field_features(rules, event)) for event in rules.event_fields],
        flag_of_kit=flag_of_kit,
        slot_of_tile=slot_of_tile,
    )


def write_appendix(source: Source, target: Target, world: int, row: int) -> None:
    """Fill in a world's appended features, and scale all."""
    rules, plan, w, cards = source.rules, target.plan[0], at(world), empty_cards()
    values, gathered = target.values[w], on_stack(np.int16, min(len(target.scales), _MOST_GATHERED))
    for u in range(len(values)):
        blank(values[u])
    for k in range(len(rules.knowers)):
        who, now, roster = rules.knowers[k], source.situation[w, k], source.roster[w, k]
        if plan.events:  # Else nothing lies before the bulletins.
            statuses, pickups = source.statuses[w, k], source.pickups[w, k]
            _append(rules, plan, who, now, roster, statuses, pickups, source.slots[w], cards, values)
        _events(rules, plan, who, now, roster, source.events[w, k], values)
    _messages(plan, source.heard[w], values)
    if len(target.observations):
        _present(target, target.features[w], values, gathered, target.observations[at(row)])


@inline
def _present(target: Target, features: Array, values: Array, gathered: Array, out: Array) -> None:
    """A session's values are not whole cache lines, so a world's are `gathered` first, if they fit."""
    width, fits = len(out) // len(values), len(out) <= _MOST_GATHERED
    for u in range(len(values)):
        start, middle, end = at(u * width), at(u * width + NUM_OBSERVED), at((u + 1) * width)
        if fits:
            copy(gathered, start, features[u], 0, NUM_OBSERVED)
            copy(gathered, middle, values[u], 0, width - NUM_OBSERVED)
        else:
            emit(out[start:middle], features[u], target.scales, target.stream)
            emit(out[middle:end], values[u], target.scales[NUM_OBSERVED:], target.stream)
    if fits:
        emit(out, gathered, target.scales, target.stream)


@inline
def _append(
    rules: Packed,
    plan: Plan,
    who: Knowers,
    now: Situation,
    roster: Rows[Roster],
    statuses: Rows2D[KnownStatuses],
    pickups: Rows[KnownPickups],
    slots: Rows[Slots],
    cards: Rows[Card],
    values: Array,
) -> None:
    """Fill in the appended features of a knower's sessions."""
    game, count = rules.game[0], len(rules.statuses)
    for u in range(who.first, who.first + who.size):
        me, mine, out = roster[at(u)], slots[at(u)], values[at(u)]
        _further_slots(rules, plan, now, roster, u, mine, cards, out)
        _flag_kit(plan, me, plan.my_kit, out)
        if not me.alive:
            continue
        for slot in range(SKILL_SLOTS, game.skill_slots):
            out[at(plan.my_cooldowns + slot - SKILL_SLOTS)] = me.cooldown[at(slot)]
            if mine.enemy[0] >= 0:
                wait = roster[at(mine.enemy[0])].ready[at(slot)] - now.tick
                out[at(plan.nearest_cooldowns + slot - SKILL_SLOTS)] = max(wait, 0)
        _statuses(now, me, statuses[at(u)], plan.my_statuses, out)
        for slot in range(game.target_slots - 1):
            if mine.ally[at(slot)] >= 0:
                ally = at(mine.ally[at(slot)])
                _statuses(now, roster[ally], statuses[ally], plan.ally_statuses + slot * count, out)
        for slot in range(game.target_slots):
            if mine.enemy[at(slot)] >= 0:
                enemy = at(mine.enemy[at(slot)])
                _statuses(now, roster[enemy], statuses[enemy], plan.enemy_statuses + slot * count, out)
                _flag_kit(plan, roster[enemy], plan.enemy_kits + slot * plan.kit_flags, out)
        _pickups(rules, plan, now, me, pickups, out)
        if plan.terrain_tiles:
            _tiles(rules, plan, now, me, out)
    if plan.has_areas:
        _areas(rules, plan, who, now, roster, values)


@inline
def _further_slots(
    rules: Packed, plan: Plan, now: Situation, roster: Rows[Roster], u: int, mine: Slots, cards: Rows[Card], out: Array
) -> None:
    me = roster[at(u)]
    for further in range(rules.game[0].target_slots - ENEMY_SLOTS):
        ally, enemy = at(ALLY_SLOTS + further), at(ENEMY_SLOTS + further)
        out[at(plan.unobserved_allies + 2 * further)] = mine.ally[ally]
        out[at(plan.unobserved_allies + 2 * further + 1)] = mine.ally_clear[ally]
        out[at(plan.unobserved_enemies + further)] = mine.enemy[enemy]
        if mine.ally[ally] >= 0:
            deal_ally_card(rules, roster[at(mine.ally[ally])], cards[at(mine.ally[ally])])
            put_ally(out, plan.allies + further * _ALLY_WIDTH, me, mine, ally, cards)
        if mine.enemy[enemy] >= 0:
            unit = at(mine.enemy[enemy])
            deal_enemy_card(rules, now.tick - roster[unit].seen, roster[unit], cards[unit])
            put_enemy(out, plan.enemies + further * _ENEMY_WIDTH, u, me, mine, enemy, cards)


@inline
def _flag_kit(plan: Plan, unit: Roster, start: int, out: Array) -> None:
    flag = plan.flag_of_kit[at(unit.kit)]
    if flag >= 0:
        out[at(start + flag)] = 1


@inline
def _statuses(now: Situation, unit: Roster, held: Rows[KnownStatuses], start: int, out: Array) -> None:
    bits = signed(unit.statuses)
    while bits:
        status = lowest_bit(bits)
        out[at(start + status)] = max(held[at(status)].ticks - (now.tick - unit.seen), 0)
        bits &= bits - 1


@inline
def _areas(rules: Packed, plan: Plan, who: Knowers, now: Situation, roster: Rows[Roster], values: Array) -> None:
    team = rules.teams[at(who.team)]
    for later in range(team.first + team.size, team.first + len(roster)):
        caster = roster[at(later if later < len(roster) else later - len(roster))]
        left = caster.windup - (now.tick - caster.seen)
        if caster.aim_x < 0 or left <= 0 or caster.seen == NEVER:
            continue
        skill = rules.skills[at(caster.kit), at(caster.skill)]
        for u in range(who.first, who.first + who.size):
            me, out = roster[at(u)], values[at(u)][at(plan.area) :]
            if skill.hostile and me.alive and covers(rules, now, caster, me):
                out[_THREAT] = min(out[_THREAT] + skill.damage, plan.most_threat)
                if not out[_PRESENT] or left < out[_WINDUP]:
                    out[_PRESENT], out[_WINDUP], out[_RADIUS] = 1, left, skill.area
                    out[_DX], out[_DY] = caster.aim_x - me.x, caster.aim_y - me.y


@inline
def _pickups(rules: Packed, plan: Plan, now: Situation, me: Roster, pickups: Rows[KnownPickups], out: Array) -> None:
    board, paths, here = rules.boards[at(now.board)], rules.paths[at(now.board)], cell_of(rules.game[0], me)
    for pickup in range(board.pickups):
        if pickups[at(pickup)].ready <= now.tick:
            start = plan.pickups + plan.slot_of_tile[at(board.pickup_tile[at(pickup)])] * _PICKUP_WIDTH
            entry = paths[at(board.pickup_cell[at(pickup)]), here]
            if not out[at(start)] or min(signed(entry) >> HEADING_BITS, MAX_PATH) < out[at(start + _PATH)]:
                out[at(start)] = 1
                put_path(out, start + 1, entry)


@inline
def _tiles(rules: Packed, plan: Plan, now: Situation, me: Roster, out: Array) -> None:
    side, cells = rules.game[0].side, rules.cells[at(now.board)]
    for direction in range(_TILE_WIDTH):
        x, y = me.x + DX[direction], me.y + DY[direction]
        if (at(x) < at(side)) & (at(y) < at(side)):
            cell = cells[at(y * side + x)]
            if cell.tile >= 0 and cell.pickup < 0:
                out[at(plan.tiles + plan.slot_of_tile[at(cell.tile)] * _TILE_WIDTH + direction)] = 1


@inline
def _events(
    rules: Packed,
    plan: Plan,
    who: Knowers,
    now: Situation,
    roster: Rows[Roster],
    events: Rows[KnownEvents],
    values: Array,
) -> None:
    side, end = rules.game[0].side, signed(plan.event_fields)
    for kind in range(len(events)):
        event, header = events[at(kind)], plan.events + kind * _HEADER_WIDTH
        fields, cells = plan.fields_of_event[at(kind)], plan.cells_of_event[at(kind)]
        start, end = end, end + plan.width_of_event[at(kind)]
        if event.tick == NEVER:
            continue
        for u in range(who.first, who.first + who.size):
            me, out, place = roster[at(u)], values[at(u)], start
            if not me.alive:
                continue
            out[at(header)], out[at(header + 1)] = 1, max(EVENT_MEMORY - (now.tick - event.tick), 0)
            for field in range(fields):
                value = event.values[at(field)]
                if cells >> field & 1:
                    if value >= 0:
                        y = signed(np.uint32(value) // np.uint32(side))
                        out[at(place)], out[at(place + 1)], out[at(place + 2)] = 1, value - y * side - me.x, y - me.y
                    place += _CELL_WIDTH
                elif plan.teams_of_event[at(kind)] >> field & 1:
                    out[at(place)] = 2 * (value == who.team) - (value >= 0)
                    place += 1
                else:
                    out[at(place)] = max(min(value, MOST_FINE), -MOST_FINE)
                    out[at(place + 1)] = max(min(value, MOST_COARSE), -MOST_COARSE)
                    place += _NUMBER_WIDTH


@inline
def _messages(plan: Plan, heard: Any, values: Array) -> None:
    """`heard` is (units, speakers), with no speakers in a game without a radio."""
    for speaker in range(heard.shape[1]):
        for u in range(len(heard)):
            symbol = heard[at(u), at(speaker)].symbol
            if symbol:
                values[at(u), at(plan.messages + speaker * plan.symbols + symbol - 1)] = 1
