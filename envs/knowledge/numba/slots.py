"""Who is in each session's target slots, and what is legal, from what it knows."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.jit.compiler import at, inline, lowest_bit, shared, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy, rarely
from fogline.envs.knowledge.records import NEVER, OBJECTIVE_SLOTS, WORK, Roster, Situation, Slots
from fogline.envs.support.columns import Array, Column, Rows, T, Table
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_SKILLS, UNIT_BITS, UNIT_MASK
from fogline.envs.tables.modes import TO_WORK
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF, HEADING_BITS, Cells, Knowers, Packed, Relative

Four = tuple[int, int, int, int]
_EMPTY = 1 << 40
_REMEMBERED = 1 << 21
_NO_ONE = (_EMPTY, _EMPTY, _EMPTY, _EMPTY)
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(bool)
_DEAD = np.zeros(1, Slots.dtype)
_DEAD["legal"], _DEAD[["enemy", "ally", "goal", "door"]] = 1, -1
_BLANK, _WIDTH = _DEAD.view(np.int16), Slots.dtype.itemsize // 2


class Candidate(Table[T]):
    """A unit that may fill a slot: the allies in sight come first, then the known enemies."""

    tag = Column(np.int32)  # its sort key, without the distance
    unit = spot = Column()
    visible = Column(np.uint8)  # 0 or 255


@inline
def fill_slots(
    rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], slots: Rows[Slots], candidates: Rows[Candidate]
) -> None:
    game, team, allies = rules.game[0], rules.teams[at(who.team)], 0
    first, last, targets = team.first + 0, team.first + team.size, signed(game.target_slots)
    for u in range(first, last):
        one = candidates[at(allies)]
        one.unit, one.spot, one.visible, one.tag = u, spot_of(game, roster[at(u)]), 255, allies
        allies += roster[at(u)].alive & (roster[at(u)].seen == now.tick)
    for u in range(who.first, who.first + who.size):
        copy(slots[at(u)], 0, _BLANK, 0, _WIDTH)
    known = allies
    for later in range(last, first + len(roster)):
        e = choose(later < len(roster), later, later - len(roster))
        enemy, one = roster[at(e)], candidates[at(known)]
        visible = choose(enemy.seen == now.tick, -1, 0)
        one.unit, one.spot, one.visible, one.tag = e, spot_of(game, enemy), visible, known | _REMEMBERED & ~visible
        known += (enemy.seen != NEVER) & (now.tick - enemy.seen <= game.memory)

    for number in range(allies):
        mine = candidates[at(number)]
        if at(mine.unit - who.first) >= at(who.size):
            continue
        me, out, origin = roster[at(mine.unit)], slots[at(mine.unit)], len(rules.relative) // 2 - mine.spot
        here, aims = cell_of(game, me), rules.aims[at(me.kit)]
        cell, lines = rules.cells[at(now.board), here], rules.sight[at(now.board), here]
        near_allies, crowded = _nearest(rules.relative, origin, candidates, 0, allies)
        near_enemies, hemmed = _nearest(rules.relative, origin, candidates, allies, known)
        casts = signed(aims[AT_ALLY, 0] | aims[AT_SELF, 0])
        for slot in range(3):
            if slot + 1 < min(allies, targets):  # The nearest of all is the session itself.
                one = candidates[near_allies[slot + 1] & UNIT_MASK]
                casts |= _put_ally(out, slot, one, rules.relative[at(origin + one.spot)], lines, now.closed, aims)
        for slot in range(4):
            if slot < min(known - allies, targets):
                one = candidates[near_enemies[slot] & UNIT_MASK]
                casts |= _put_enemy(out, slot, one, rules.relative[at(origin + one.spot)], lines, now.closed, aims)
        if rarely(targets > 4):
            farther = _nearest_beyond(rules.relative, origin, candidates, 0, allies, near_allies[3])
            for slot in range(4, min(allies, targets)):
                one = candidates[farther[slot - 4] & UNIT_MASK]
                casts |= _put_ally(out, slot - 1, one, rules.relative[at(origin + one.spot)], lines, now.closed, aims)
            farther = _nearest_beyond(rules.relative, origin, candidates, allies, known, near_enemies[3])
            for slot in range(4, min(known - allies, targets)):
                one = candidates[farther[slot - 4] & UNIT_MASK]
                casts |= _put_enemy(out, slot, one, rules.relative[at(origin + one.spot)], lines, now.closed, aims)
        at_work = _goals(rules, now, here, out)
        closed = cell.doors_beside & now.closed
        door = choose(cell.doors_beside > 0, lowest_bit(closed if closed else cell.doors_beside), -1)
        out.door = choose(at_work & (closed == 0), WORK, door)
        able = me.stun | me.windup == 0
        casts = choose(able & (me.statuses & game.silencing == 0), casts & _ready(rules, me), 0)
        plain = choose(able, _plain_actions(rules, now, me, cell, crowded | hemmed, out.door != -1), 0)
        out.casts, out.legal = casts, casts << CAST | plain | 1


@inline
def _put_ally(out: Slots, slot: int, one: Candidate, way: Relative, lines: Array, closed: int, aims: Array) -> int:
    """Fill a slot, and return the bits of the casts that reach it."""
    clear = clear_line(lines, way.offset, closed)
    out.ally[at(slot)], out.ally_distance[at(slot)], out.ally_clear[at(slot)] = one.unit, way.distance, clear
    return choose(clear, signed(aims[AT_ALLY, way.distance]), 0) << slot + 1


@inline
def _put_enemy(out: Slots, slot: int, one: Candidate, way: Relative, lines: Array, closed: int, aims: Array) -> int:
    clear = clear_line(lines, way.offset, closed) & (one.visible > 0)
    out.enemy[at(slot)], out.enemy_distance[at(slot)], out.enemy_clear[at(slot)] = one.unit, way.distance, clear
    return choose(clear, signed(aims[AT_ENEMY, way.distance]), 0) << slot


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
def _insert(best: Four, key: int) -> Four:
    """The four smallest keys so far, in order."""
    a, b, c, d = best
    return min(a, key), min(b, max(a, key)), min(c, max(b, key)), min(d, max(c, key))


@inline
def _nearest(relative: Rows[Relative], origin: int, units: Rows[Candidate], first: int, last: int) -> tuple[Four, int]:
    """The keys of the nearest four, and a bit per direction in which one is seen to stand next to the origin."""
    best, beside = _NO_ONE, 0
    for number in range(first, last):
        one = units[at(number)]
        way = relative[at(origin + one.spot)]
        best = _insert(best, way.key | one.tag)
        beside |= way.beside & one.visible
    return best, beside


@shared
def _nearest_beyond(
    relative: Rows[Relative], origin: int, units: Rows[Candidate], first: int, last: int, floor: int
) -> Four:
    """The keys of the next four."""
    best = _NO_ONE
    for number in range(first, last):
        key = relative[at(origin + units[at(number)].spot)].key | units[at(number)].tag
        best = _insert(best, choose(key > floor, key, _EMPTY))
    return best


@inline
def _goals(rules: Packed, now: Situation, here: int, out: Slots) -> bool:
    """Returns whether there is work to do here."""
    game, paths, best, kinds = rules.game[0], rules.paths[at(now.board)], _NO_ONE, 0
    for number in range(now.goals):
        length = signed(paths[at(now.goal_cell[at(number * game.nearest_first)]), here]) >> HEADING_BITS
        best = _insert(best, length << UNIT_BITS | number)
        kinds |= int(length <= now.goal_radius[at(number)]) << (now.goal_kind[at(number)] & 3)
    for slot in range(OBJECTIVE_SLOTS):
        out.goal[slot] = choose(slot < now.goals, best[slot] & UNIT_MASK, -1)
    out.on_objective = kinds > 0
    return kinds >> TO_WORK & 1 == 1


@inline
def _plain_actions(rules: Packed, now: Situation, me: Roster, cell: Cells, crowded: int, interacts: bool) -> int:
    game, moves = rules.game[0], signed(cell.exits) & ~crowded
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
