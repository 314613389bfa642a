"""Who is in each session's target slots, and what is legal, from what it knows."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.knowledge.records import NEVER, OBJECTIVE_SLOTS, WORK, Knowledge
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import DX, DY, distance
from fogline.envs.support.limits import UNIT_BITS, UNIT_MASK
from fogline.envs.tables.modes import TO_WORK
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF

_EMPTY = np.uint32(1 << 30)  # Sort keys at or above this fill no slot.
_REMEMBERED = np.uint32(1 << 21)  # Enemies in sight sort before remembered ones.
# [a bit per occupied cell of a 3x3, in reading order] -> a bit per direction that is free
FREE_DIRECTIONS = np.packbits(~np.arange(512)[:, None] >> (DY[:8] * 3 + DX[:8] + 4) & 1, axis=1, bitorder="little")[
    :, 0
]


class Outlook:
    """One knower's knowledge. Per-session arrays are (sessions, worlds), with slots (slots, sessions, worlds)."""

    def __init__(self, knowledge: Knowledge, knower: int) -> None:
        rules, roster = knowledge.rules, knowledge.roster
        self.rules, self.knower, self.own, self.roster = rules, knower, rules.own(knower), roster.T
        self.team = int(rules.knowers.team[knower])
        self.mates = rules.units_of[self.team]  # the whole team
        self.now = knowledge.situation.view(lambda column: column[:, knower].T)
        self.me = roster.view(lambda column: column[:, knower, self.own].T)
        self.slots = knowledge.slots.view(lambda column: column[:, self.own].T)
        self.alive = self.me.alive > 0
        self.unit = np.arange(self.own.start, self.own.stop, dtype=np.int16)[:, None]
        self.cell = rules.cell(self.me.x, self.me.y)
        self.place = rules.place(self.now.board, self.cell)

    def row(self, unit: Array) -> Array:
        """The flat index of units (..., worlds), for `roster.COLUMN.take`."""
        count = len(self.now.tick)
        return (unit.astype(np.intp) * self.rules.num_knowers + self.knower) * count + np.arange(count)


def fill_slots(who: Outlook) -> None:
    rules, now, slots, others = who.rules, who.now, who.slots, who.rules.others(who.mates)
    allies, enemies = (slots.ally, slots.ally_distance, slots.ally_clear), (slots.enemy, slots.enemy_distance)
    mates = np.arange(who.mates.start, who.mates.stop)
    in_sight = (who.roster.alive[mates, who.knower] > 0) & (who.roster.seen[mates, who.knower] == now.tick)
    crowded = _nearest(who, mates, in_sight, in_sight, *allies)
    seen = who.roster.seen[others, who.knower]
    known = (seen != NEVER) & (now.tick - seen <= rules.game.memory)
    crowded |= _nearest(who, others, known, seen == now.tick, *enemies, slots.enemy_clear)
    _door(who, at_work=_goals(who))
    able = who.alive & (who.me.stun == 0) & (who.me.windup == 0)
    slots.casts[:] = _casts(who) * (able & (who.me.statuses & rules.game.silencing == 0))
    slots.legal[:] = slots.casts << CAST | _plain_actions(who, crowded) * able | 1


def unpack_masks(knowledge: Knowledge) -> None:
    knowledge.masks[:] = unpacked(knowledge.slots.legal, knowledge.slots.casts, knowledge.rules.num_actions)


def unpacked(legal: Array, casts: Array, num_actions: int) -> Array:
    """(..., actions) bool, from the bits of Slots."""
    words = legal[..., None] if num_actions <= 64 else np.stack([legal, casts >> np.uint64(64 - CAST)], axis=-1)
    octets = np.ascontiguousarray(words, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=num_actions, bitorder="little").view(bool)


def _smallest(keys: Array, count: int) -> Array:
    """The `count` least of distinct uint32 keys (sessions, candidates, worlds), in order."""
    found = np.full((count, len(keys), keys.shape[2]), _EMPTY)
    floor = np.zeros(found.shape[1:], found.dtype)
    for slot in range(min(count, keys.shape[1])):
        # Keys below the floor wrap round to the top.
        found[slot] = (keys - floor[:, None]).min(axis=1) + floor
        floor = found[slot] + 1
    return found


def _nearest(who: Outlook, units: Array, known: Array, visible: Array, unit: Array, far: Array, clear: Array) -> Array:
    """Fill slots with the nearest of `units`. Returns a bit per cell of the 3x3 around, if one is seen there."""
    rules, roster, me = who.rules, who.roster, who.me
    dx, dy = roster.x[units, who.knower] - me.x[:, None], roster.y[units, who.knower] - me.y[:, None]
    squared = dx * dx + dy * dy
    crowded = np.bitwise_or.reduce(((squared <= 2) & visible) << ((dy * 3 + dx + 4) & 15), axis=1)
    keys = squared.astype(np.uint32) << UNIT_BITS
    keys |= np.arange(len(units), dtype=np.uint32)[:, None] | _REMEMBERED * ~visible | _EMPTY * ~known
    keys |= (_EMPTY * (units == who.unit))[..., None]
    found = _smallest(keys, len(unit))
    filled = (found < _EMPTY) & who.alive
    chosen = units.astype(np.int16).take((found & UNIT_MASK) * filled)
    row = who.row(chosen)
    dx, dy = roster.x.take(row) - me.x, roster.y.take(row) - me.y
    unit[:], far[:] = (chosen + 1) * filled - 1, distance(dx, dy) * filled
    clear[:] = rules.clear_line(who.place, rules.offset(dx, dy), who.now.closed) & (found < _REMEMBERED) & filled
    return crowded


def _goals(who: Outlook) -> Array:
    """Returns who stands where there is work to do."""
    rules, now, number = who.rules, who.now, np.arange(max(who.now.goals.max(), 1), dtype=np.uint32)[:, None]
    length, _ = rules.path(
        now.board, who.cell[:, None], now.goal_cell[: len(number) if rules.game.nearest_first else 1]
    )
    found = _smallest(
        length.astype(np.uint32) << UNIT_BITS | (number | _EMPTY * (number >= now.goals)), OBJECTIVE_SLOTS
    )
    who.slots.goal[:] = ((found & UNIT_MASK).astype(np.int16) + 1) * ((found < _EMPTY) & who.alive) - 1
    inside = (length <= now.goal_radius[: len(number)]) & (number < now.goals) & who.alive[:, None]
    who.slots.on_objective[:] = inside.any(axis=1)
    return np.asarray((inside & (now.goal_kind[: len(number)] == TO_WORK)).any(axis=1))


def _door(who: Outlook, at_work: Array) -> None:
    """`interact` opens a closed door beside the unit, or else works, or else closes a door."""
    beside = who.rules.cells.doors_beside.take(who.place) * who.alive
    closed = beside & who.now.closed
    bits = closed | beside * (closed == 0)
    lowest = np.bitwise_count(~bits & (bits - np.uint32(1))).astype(np.int16)
    works = at_work & (closed == 0)
    who.slots.door[:] = np.where(works, WORK, (lowest + 1) * (bits > 0) - 1)


def _plain_actions(who: Outlook, crowded: Array) -> Array:
    rules, me, now, cells = who.rules, who.me, who.now, who.rules.cells
    moves = cells.exits.take(who.place) & FREE_DIRECTIONS.take(crowded)
    session, world = where(cells.doors_beside.take(who.place) & now.closed > 0)
    for direction in range(0, 8, 2):
        ahead = who.place[session, world] + rules.cell(DX[direction], DY[direction])
        shut = cells.door_bit.take(ahead, mode="clip") & now.closed[world] > 0
        moves[session, world] &= ~(shut.astype(np.uint8) << direction)
    potion = (me.potions > 0) & (me.health < rules.kits.health.take(me.kit))
    plain = (moves * ((me.lag == 0) & (me.statuses & rules.game.rooting == 0))) * np.uint32(
        1 << RUN | 1 << SNEAK
    ) | np.uint32(255 << FACE)
    return plain | (who.slots.door != -1) * np.uint32(1 << INTERACT) | potion * np.uint32(1 << POTION)


def _casts(who: Outlook) -> Array:
    """A bit per skill and target slot."""
    aims, kit, slots, targets = who.rules.packed.aims, who.me.kit.astype(np.intp), who.slots, who.rules.target_slots
    casts = (aims[:, AT_ALLY, 0] | aims[:, AT_SELF, 0]).take(kit)
    enemies, allies = (slots.enemy_distance, slots.enemy_clear), (slots.ally_distance, slots.ally_clear)
    for kind, first, (far, clear) in ((AT_ENEMY, 0, enemies), (AT_ALLY, 1, allies)):
        reached = aims[:, kind].take(kit * aims.shape[2] + far) * clear.view(bool)
        casts |= np.bitwise_or.reduce(reached << np.arange(first, targets, dtype=np.uint64)[:, None, None])
    for slot in range(who.rules.skill_slots):
        waiting = (who.me.cooldown[slot] > 0) | (who.me.mana < who.rules.skills.cost[:, slot].take(kit))
        casts &= ~(waiting * np.uint64((1 << targets) - 1 << slot * targets))
    return casts
