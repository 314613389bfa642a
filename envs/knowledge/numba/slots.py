"""Who is in each session's target slots, and what is legal, from what it knows."""

from typing import Any, NamedTuple

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.jit.compiler import at, inline, lowest_bit, signed, view
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy, on_stack
from fogline.envs.jit.lanes import LANES, lanes_at, ordered, put_lanes
from fogline.envs.knowledge.records import NEVER, WORK, Roster, Situation, Slots
from fogline.envs.knowledge.slots import FREE_DIRECTIONS
from fogline.envs.support.columns import Array, Rows
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_SKILLS, MAX_TARGETS, MAX_UNITS, UNIT_BITS, UNIT_MASK
from fogline.envs.tables.modes import TO_WORK
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF, HEADING_BITS, Cells, Game, Knowers, Packed

_EMPTY = 1 << 30
_REMEMBERED = 1 << 21
_NO_ONE = np.full(LANES, _EMPTY, np.int32)
_ROOM, _KEYS = MAX_UNITS + LANES, MAX_TARGETS * LANES
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(bool)
_DEAD = np.zeros(1, Slots.dtype)
_DEAD["legal"], _DEAD[["enemy", "ally", "goal", "door"]] = 1, -1
_BLANK, _WIDTH = _DEAD.view(np.int16), Slots.dtype.itemsize // 2


class Candidates(NamedTuple):
    """The units that may fill a slot, as int32 columns: the allies in sight come first, then the known enemies."""

    unit: Array
    x: Array
    y: Array
    spot: Array
    tag: Array  # the sort key, without the distance


@inline
def fill_slots(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], slots: Rows[Slots]) -> None:
    game, team = rules.game[0], rules.teams[at(who.team)]
    candidates = Candidates(_column(), _column(), _column(), _column(), _column())
    allies = before_own = up_to_own = 0
    for u in range(team.first, team.first + team.size):
        _nominate(game, candidates, allies, u, roster[at(u)], 0)
        allies += roster[at(u)].alive & (roster[at(u)].seen == now.tick)
        before_own, up_to_own = (
            choose(u < who.first, allies, before_own),
            choose(u < who.first + who.size, allies, up_to_own),
        )
    for u in range(who.first, who.first + who.size):
        copy(slots[at(u)], 0, _BLANK, 0, _WIDTH)
    known = allies
    for later in range(team.first + team.size, team.first + len(roster)):
        e = choose(later < len(roster), later, later - len(roster))
        enemy = roster[at(e)]
        _nominate(game, candidates, known, e, enemy, choose(enemy.seen == now.tick, 0, _REMEMBERED))
        known += (enemy.seen != NEVER) & (now.tick - enemy.seen <= game.memory)

    near_allies, near_enemies, crowded = on_stack(np.int32, _KEYS), on_stack(np.int32, _KEYS), on_stack(np.int32, LANES)
    ally_count, enemy_count = min(allies, game.target_slots), min(known - allies, game.target_slots)
    for first in range(before_own, up_to_own, LANES):
        beside = _nearest(candidates, first, 0, allies, near_allies)
        put_lanes(crowded, 0, beside | _nearest(candidates, first, allies, known, near_enemies))
        for lane in range(min(up_to_own - first, LANES)):
            u, origin = (
                at(candidates.unit[at(first + lane)]),
                len(rules.relative) // 2 - candidates.spot[at(first + lane)],
            )
            me, out, closed = roster[u], slots[u], now.closed
            lines, aims = rules.sight[at(now.board), cell_of(game, me)], rules.aims[at(me.kit)]
            casts = signed(aims[AT_ALLY, 0] | aims[AT_SELF, 0])
            for slot in range(1, ally_count):  # The nearest of all is the session itself.
                one = at(near_allies[at(slot * LANES + lane)] & UNIT_MASK)
                way = rules.relative[at(origin + candidates.spot[one])]
                clear, place, far = clear_line(lines, way.offset, closed), at(slot - 1), way.distance
                out.ally[place], out.ally_distance[place], out.ally_clear[place] = candidates.unit[one], far, clear
                casts |= choose(clear, signed(aims[AT_ALLY, far]), 0) << slot
            for slot in range(enemy_count):
                key, place = near_enemies[at(slot * LANES + lane)], at(slot)
                one = at(key & UNIT_MASK)
                way = rules.relative[at(origin + candidates.spot[one])]
                clear, far = clear_line(lines, way.offset, closed) & (key < _REMEMBERED), way.distance
                out.enemy[place], out.enemy_distance[place], out.enemy_clear[place] = candidates.unit[one], far, clear
                casts |= choose(clear, signed(aims[AT_ENEMY, far]), 0) << slot
            _allow(rules, now, me, casts, crowded[at(lane)], out)


@view
def _column() -> Array:
    return on_stack(np.int32, _ROOM)


@inline
def _nominate(game: Game, candidates: Candidates, number: int, u: int, unit: Roster, tag: int) -> None:
    n = at(number)
    candidates.x[n], candidates.y[n], candidates.spot[n] = unit.x, unit.y, spot_of(game, unit)
    candidates.unit[n], candidates.tag[n] = u, tag | number


@inline
def _nearest(candidates: Candidates, sessions: int, first: int, last: int, keys: Array) -> Any:
    """Sort the candidates from `first` to `last` for many at once: a lane for each candidate from `sessions` on.

    `keys` (slots, lanes) gets the least. Returns a bit per cell of the 3x3 around each, if one is seen there.
    """
    x, y, no_one = lanes_at(candidates.x, sessions), lanes_at(candidates.y, sessions), lanes_at(_NO_ONE, 0)
    beside = no_one & 0
    for slot in range(MAX_TARGETS):
        put_lanes(keys, slot * LANES, no_one)
    for number in range(first, last):
        dx, dy = candidates.x[at(number)] - x, candidates.y[at(number)] - y
        key = dx * dx + dy * dy << UNIT_BITS | candidates.tag[at(number)]
        beside = beside | (key < 3 << UNIT_BITS) & 1 << dy * 3 + dx + 4
        for slot in range(MAX_TARGETS):
            least, key = ordered(lanes_at(keys, slot * LANES), key)
            put_lanes(keys, slot * LANES, least)
    return beside


@inline
def _allow(rules: Packed, now: Situation, me: Roster, casts: int, crowded: int, out: Slots) -> None:
    """Fill in the rest of a living session's slots. `casts` has a bit for each that would reach its target."""
    game, here = rules.game[0], cell_of(rules.game[0], me)
    cell, at_work = rules.cells[at(now.board), here], _goals(rules, now, here, out)
    closed = cell.doors_beside & now.closed
    door = choose(cell.doors_beside > 0, lowest_bit(closed if closed else cell.doors_beside), -1)
    out.door = choose(at_work & (closed == 0), WORK, door)
    able = me.stun | me.windup == 0
    casts = choose(able & (me.statuses & game.silencing == 0), casts & _ready(rules, me), 0)
    plain = choose(able, _plain_actions(rules, now, me, cell, crowded, out.door != -1), 0)
    out.casts, out.legal = casts, casts << CAST | plain | 1


@inline
def unpack_masks(slots: Rows[Slots], masks: Array) -> None:
    """Eight actions at a time. The last eight overlap those before them."""
    last = masks.shape[1] - 8
    for u in range(len(slots)):
        legal, casts, mask = signed(slots[u].legal), signed(slots[u].casts), masks[u]
        for first in range(0, 24, 8):
            copy(mask, first, _BITS, 8 * (legal >> first & 255), 8)
        bits = legal >> 24
        for first in range(24, CAST + 64, 8):
            if first >= last:
                break
            copy(mask, first, _BITS, 8 * (bits & 255), 8)
            bits = casts >> first + 8 - CAST
        copy(mask, last, _BITS, 8 * ((legal >> last if last < CAST else casts >> last - CAST) & 255), 8)


@inline
def _goals(rules: Packed, now: Situation, here: int, out: Slots) -> bool:
    """Returns whether there is work to do here."""
    game, paths, kinds = rules.game[0], rules.paths[at(now.board)], 0
    first = second = third = signed(_EMPTY)
    for number in range(now.goals):
        length = signed(paths[at(now.goal_cell[at(number * game.nearest_first)]), here]) >> HEADING_BITS
        key = length << UNIT_BITS | number
        first, second, third = min(first, key), min(second, max(first, key)), min(third, max(second, key))
        kinds |= int(length <= now.goal_radius[at(number)]) << (now.goal_kind[at(number)] & 3)
    for slot, key in enumerate((first, second, third)):
        out.goal[slot] = choose(slot < now.goals, key & UNIT_MASK, -1)
    out.on_objective = kinds > 0
    return kinds >> TO_WORK & 1 == 1


@inline
def _plain_actions(rules: Packed, now: Situation, me: Roster, cell: Cells, crowded: int, interacts: bool) -> int:
    game, moves = rules.game[0], signed(cell.exits & FREE_DIRECTIONS[at(crowded)])
    if cell.doors_beside & now.closed:
        for direction in range(0, 8, 2):
            there = signed(cell_of(game, me)) + (DY[direction] * game.side + DX[direction]) * (moves >> direction & 1)
            moves &= ~(int(rules.cells[at(now.board), at(there)].door_bit & now.closed > 0) << direction)
    legal = choose(me.lag | me.statuses & game.rooting == 0, moves * (1 << RUN | 1 << SNEAK), 0) | 255 << FACE
    drinks = (me.potions > 0) & (me.health < rules.kits[at(me.kit)].health)
    return legal | int(interacts) << INTERACT | int(drinks) << POTION


@inline
def _ready(rules: Packed, me: Roster) -> int:
    """The bits of the casts of those skills that have cooled down, and that the unit can pay for."""
    skills, targets, ready = rules.skills[at(me.kit)], signed(rules.game[0].target_slots), 0
    bits = (1 << targets) - 1
    for slot in range(MAX_SKILLS):  # A loop with a constant bound is unrolled.
        if slot == len(skills):
            break
        ready |= choose((me.cooldown[slot] == 0) & (me.mana >= skills[slot].cost), bits, 0)
        bits <<= targets
    return ready
