"""Who is in each session's target slots, and what is legal, from its team's knowledge."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.knowledge.records import NEVER, OBJECTIVE_SLOTS, WORK, Knowledge
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import DX, DY, distance
from fogline.envs.support.limits import UNIT_BITS, UNIT_MASK
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF

_EMPTY = np.uint32(1 << 30)  # Sort keys at or above this fill no slot.
_REMEMBERED = np.uint32(1 << 21)  # Enemies in sight sort before remembered ones.
# [a bit per occupied cell of a 3x3, in reading order] -> a bit per direction that is free
_FREE = np.packbits(~np.arange(512)[:, None] >> (DY[:8] * 3 + DX[:8] + 4) & 1, axis=1, bitorder="little")[:, 0]


class Outlook:
    """One team's knowledge. Per-session arrays are (sessions, worlds), those with slots (slots, sessions, worlds)."""

    def __init__(self, knowledge: Knowledge, team: int) -> None:
        rules, roster = knowledge.rules, knowledge.roster
        self.rules, self.team, self.own, self.roster = rules, team, rules.units_of[team], roster.T
        self.now = knowledge.situation.view(lambda column: column[:, team].T)
        self.me = roster.view(lambda column: column[:, team, self.own].T)
        self.slots = knowledge.slots.view(lambda column: column[:, self.own].T)
        self.alive = self.me.alive > 0
        self.unit = np.arange(self.own.start, self.own.stop, dtype=np.int16)[:, None]
        self.cell = rules.cell(self.me.x, self.me.y)
        self.place = rules.place(self.now.board, self.cell)

    def row(self, unit: Array) -> Array:
        """The flat index of units (..., worlds), for `roster.COLUMN.take`."""
        count = len(self.now.tick)
        return (unit.astype(np.intp) * self.rules.num_teams + self.team) * count + np.arange(count)


def fill_slots(team: Outlook) -> None:
    rules, now, slots, others = team.rules, team.now, team.slots, team.rules.enemies_of(team.team)
    allies, enemies = (slots.ally, slots.ally_distance, slots.ally_clear), (slots.enemy, slots.enemy_distance)
    crowded = _nearest(team, team.unit[:, 0], team.alive, team.alive, *allies)
    seen = team.roster.seen[others, team.team]
    known = (seen != NEVER) & (now.tick - seen <= rules.game.memory)
    crowded |= _nearest(team, others, known, seen == now.tick, *enemies, slots.enemy_clear)
    _goals(team)
    _door(team)
    slots.legal[:] = _legal(team, crowded)


def unpack_masks(knowledge: Knowledge) -> None:
    legal = np.ascontiguousarray(knowledge.slots.legal, "<u8")[..., None].view(np.uint8)
    knowledge.masks[:] = np.unpackbits(legal, axis=-1, count=NUM_ACTIONS, bitorder="little").view(bool)


def _smallest(keys: Array, count: int) -> Array:
    """The `count` least of distinct uint32 keys (sessions, candidates, worlds), in order."""
    found = np.full((count, len(keys), keys.shape[2]), _EMPTY)
    floor = np.zeros_like(found[0])
    for slot in range(min(count, keys.shape[1])):
        # Keys below the floor wrap round to the top.
        found[slot] = (keys - floor[:, None]).min(axis=1) + floor
        floor = found[slot] + 1
    return found


def _nearest(team: Outlook, units: Array, known: Array, visible: Array, unit: Array, far: Array, clear: Array) -> Array:
    """Fill slots with the nearest of `units`. Returns a bit per cell of the 3x3 around, if one is seen there."""
    rules, roster, me = team.rules, team.roster, team.me
    dx, dy = roster.x[units, team.team] - me.x[:, None], roster.y[units, team.team] - me.y[:, None]
    squared = dx * dx + dy * dy
    crowded = np.bitwise_or.reduce(((squared <= 2) & visible) << ((dy * 3 + dx + 4) & 15), axis=1)
    keys = squared.astype(np.uint32) << UNIT_BITS
    keys |= np.arange(len(units), dtype=np.uint32)[:, None] | _REMEMBERED * ~visible | _EMPTY * ~known
    keys |= (_EMPTY * (units == team.unit))[..., None]
    found = _smallest(keys, len(unit))
    filled = (found < _EMPTY) & team.alive
    chosen = units.astype(np.int16).take((found & UNIT_MASK) * filled)
    row = team.row(chosen)
    dx, dy = roster.x.take(row) - me.x, roster.y.take(row) - me.y
    unit[:], far[:] = (chosen + 1) * filled - 1, distance(dx, dy) * filled
    clear[:] = rules.clear_line(team.place, rules.offset(dx, dy), team.now.closed) & (found < _REMEMBERED) & filled
    return crowded


def _goals(team: Outlook) -> None:
    rules, now, number = team.rules, team.now, np.arange(max(team.now.goals.max(), 1), dtype=np.uint32)[:, None]
    length, _ = rules.path(
        now.board, team.cell[:, None], now.goal_cell[: len(number) if rules.game.nearest_first else 1]
    )
    found = _smallest(
        length.astype(np.uint32) << UNIT_BITS | (number | _EMPTY * (number >= now.goals)), OBJECTIVE_SLOTS
    )
    team.slots.goal[:] = ((found & UNIT_MASK).astype(np.int16) + 1) * ((found < _EMPTY) & team.alive) - 1
    team.slots.on_objective[:] = (found[0] >> UNIT_BITS <= rules.game.radius) & team.alive


def _door(team: Outlook) -> None:
    """`interact` opens a closed door beside the unit, or else works, or else closes a door."""
    beside = team.rules.cells.doors_beside.take(team.place) * team.alive
    closed = beside & team.now.closed
    bits = closed | beside * (closed == 0)
    lowest = np.bitwise_count(~bits & (bits - np.uint32(1))).astype(np.int16)
    works = (team.slots.on_objective & team.now.can_work > 0) & (closed == 0)
    team.slots.door[:] = np.where(works, WORK, (lowest + 1) * (bits > 0) - 1)


def _legal(team: Outlook, crowded: Array) -> Array:
    rules, me, now, cells = team.rules, team.me, team.now, team.rules.cells
    moves = cells.exits.take(team.place) & _FREE.take(crowded)
    session, world = where(cells.doors_beside.take(team.place) & now.closed > 0)
    for direction in range(0, 8, 2):
        ahead = team.place[session, world] + rules.cell(DX[direction], DY[direction])
        shut = cells.door_bit.take(ahead, mode="clip") & now.closed[world] > 0
        moves[session, world] &= ~(shut.astype(np.uint8) << direction)
    potion = (me.potions > 0) & (me.health < rules.kits.health.take(me.kit))
    plain = (moves * (me.lag == 0)) * np.uint32(1 << RUN | 1 << SNEAK) | np.uint32(255 << FACE)
    plain |= (team.slots.door != -1) * np.uint32(1 << INTERACT) | potion * np.uint32(1 << POTION)
    able = team.alive & (me.stun == 0) & (me.windup == 0)
    return (_casts(team).astype(np.uint64) << CAST | plain) * able | 1


def _casts(team: Outlook) -> Array:
    """A bit per skill and target slot."""
    aims, kit, slots = team.rules.packed.aims, team.me.kit.astype(np.intp), team.slots
    casts = (aims[:, AT_ALLY, 0] | aims[:, AT_SELF, 0]).take(kit)
    enemies, allies = (slots.enemy_distance, slots.enemy_clear), (slots.ally_distance, slots.ally_clear)
    for kind, first, (far, clear) in ((AT_ENEMY, 0, enemies), (AT_ALLY, 1, allies)):
        reached = aims[:, kind].take(kit * aims.shape[2] + far) * clear.view(np.uint16)
        casts |= np.bitwise_or.reduce(reached << np.arange(first, TARGET_SLOTS, dtype=np.uint16)[:, None, None])
    for slot in range(SKILL_SLOTS):
        waiting = (team.me.cooldown[slot] > 0) | (team.me.mana < team.rules.skills.cost[:, slot].take(kit))
        casts &= ~(waiting * np.uint16(15 << slot * TARGET_SLOTS))
    return casts
