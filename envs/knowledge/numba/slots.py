"""Who is in each session's target slots, and what is legal, from what it knows."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.jit.compiler import at, inline, lowest_bit, signed
from fogline.envs.jit.grid import cell_of, clear_line, spot_of
from fogline.envs.jit.intrinsics import choose, copy
from fogline.envs.knowledge.records import NEVER, OBJECTIVE_SLOTS, WORK, Roster, Situation, Slots
from fogline.envs.support.columns import Array, Column, Rows, T, Table
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import UNIT_BITS, UNIT_MASK
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF, HEADING_BITS, Cells, Knowers, Packed, Relative

Four = tuple[int, int, int, int]
_EMPTY = 1 << 40
_REMEMBERED = 1 << 21
_NO_ONE = (_EMPTY, _EMPTY, _EMPTY, _EMPTY)
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(bool)
_LAST_BYTE = NUM_ACTIONS - 8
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
    first, last = team.first + 0, team.first + team.size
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
        for slot in range(TARGET_SLOTS - 1):
            if slot + 1 < allies:  # The nearest of all is the session itself.
                one = candidates[near_allies[slot + 1] & UNIT_MASK]
                way = rules.relative[at(origin + one.spot)]
                clear = clear_line(lines, way.offset, now.closed)
                out.ally[slot], out.ally_distance[slot], out.ally_clear[slot] = one.unit, way.distance, clear
                casts |= choose(clear, aims[AT_ALLY, way.distance], 0) << slot + 1
        for slot in range(TARGET_SLOTS):
            if slot < known - allies:
                one = candidates[near_enemies[slot] & UNIT_MASK]
                way = rules.relative[at(origin + one.spot)]
                clear = clear_line(lines, way.offset, now.closed) & (one.visible > 0)
                out.enemy[slot], out.enemy_distance[slot], out.enemy_clear[slot] = one.unit, way.distance, clear
                casts |= choose(clear, aims[AT_ENEMY, way.distance], 0) << slot
        _goals(rules, now, here, out)
        closed = cell.doors_beside & now.closed
        door = choose(cell.doors_beside > 0, lowest_bit(closed if closed else cell.doors_beside), -1)
        out.door = choose((out.on_objective & now.can_work > 0) & (closed == 0), WORK, door)
        out.legal = _legal(rules, now, me, cell, crowded | hemmed, casts, out.door != -1)


@inline
def unpack_masks(slots: Rows[Slots], masks: Array) -> None:
    for u in range(len(slots)):
        legal, mask = signed(slots[u].legal), masks[u]
        for byte in range(NUM_ACTIONS // 8):
            copy(mask, 8 * byte, _BITS, 8 * (legal >> 8 * byte & 255), 8)
        copy(mask, _LAST_BYTE, _BITS, 8 * (legal >> _LAST_BYTE & 255), 8)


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


@inline
def _goals(rules: Packed, now: Situation, here: int, out: Slots) -> None:
    game, paths, best = rules.game[0], rules.paths[at(now.board)], _NO_ONE
    for number in range(now.goals):
        length = signed(paths[at(now.goal_cell[at(number * game.nearest_first)]), here]) >> HEADING_BITS
        best = _insert(best, length << UNIT_BITS | number)
    for slot in range(OBJECTIVE_SLOTS):
        out.goal[slot] = choose(slot < now.goals, best[slot] & UNIT_MASK, -1)
    out.on_objective = best[0] >> UNIT_BITS <= game.radius


@inline
def _legal(rules: Packed, now: Situation, me: Roster, cell: Cells, crowded: int, casts: int, interacts: bool) -> int:
    game, moves, ready = rules.game[0], signed(cell.exits) & ~crowded, 0
    if cell.doors_beside & now.closed:
        for direction in range(0, 8, 2):
            there = signed(cell_of(game, me)) + (DY[direction] * game.side + DX[direction]) * (moves >> direction & 1)
            moves &= ~(int(rules.cells[at(now.board), at(there)].door_bit & now.closed > 0) << direction)
    for slot in range(SKILL_SLOTS):
        affordable = me.mana >= rules.skills[at(me.kit), slot].cost
        ready |= choose((me.cooldown[slot] == 0) & affordable, 15 << slot * TARGET_SLOTS, 0)
    legal = choose(me.lag == 0, moves * (1 << RUN | 1 << SNEAK), 0) | 255 << FACE | (casts & ready) << CAST
    legal |= int(interacts) << INTERACT | int((me.potions > 0) & (me.health < rules.kits[at(me.kit)].health)) << POTION
    return choose(me.stun | me.windup == 0, legal, 0) | 1
