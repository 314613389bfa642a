"""Each session's features, observation and mask, from its team's knowledge. Nothing here can reach the World.

What is the same for all of a team's sessions is worked out once: a blank row of features, and a card for each unit
and objective that may fill a slot. A session copies those, and writes in what depends on where it stands.
"""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.jit.compiler import Record, at, cell_of, clear_line, inline, signed, spot_of
from fogline.envs.jit.intrinsics import choose, copy, stream_products
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import NEVER
from fogline.envs.observations.layout import (
    ALLY,
    ALLY_SLOTS,
    DOOR_AT,
    ENEMY,
    ENEMY_SLOTS,
    GAME,
    MAX_PATH,
    ME,
    NEAREST,
    NOISE_AT,
    NOISE_MEMORY,
    NUM_FEATURES,
    NUM_OBSERVED,
    OBJECTIVE,
    OBJECTIVE_SLOTS,
    TERRAIN,
)
from fogline.envs.support.columns import Array, aligned_zeros, int16s, record
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.tables.boards import MAX_OBJECTIVES
from fogline.envs.tables.rules import AT_ALLY, AT_ENEMY, AT_SELF, CONTROL, RAID, Packed

_EMPTY = 1 << 40
_REMEMBERED = 1 << 21
_NO_ONE = (_EMPTY, _EMPTY, _EMPTY, _EMPTY)
Four = tuple[int, int, int, int]
_ALLY_WIDTH, _ENEMY_WIDTH, _OBJECTIVE_WIDTH = ALLY.stride, ENEMY.stride, OBJECTIVE.stride
_STEPS = np.column_stack([DX, DY])
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(bool)
_LAST_BYTE = NUM_ACTIONS - 8
assert NUM_OBSERVED % 16 == 0, "stream_products writes whole cache lines"

CARD = record(
    ("features", np.int16, (ENEMY.stride,)),  # of its slot
    *int16s("unit", "x", "y", "cell", "spot", "facing", "target", "threat"),
    ("visible", np.uint8),  # 0 or 255
    ("tag", np.int32),  # its sort key, without the distance
)


class Cards(NamedTuple):
    """One thread's scratch."""

    blank: Array  # (features,) int16, all 0 but for the game's features and the empty slots' units
    units: Array  # (units,) CARD: living allies, then known enemies
    objectives: Array  # (MAX_OBJECTIVES,) CARD


def new_cards(units: int) -> Cards:
    blank = aligned_zeros(NUM_FEATURES, np.int16)
    blank[ENEMY.unit : ENEMY.unit + ENEMY_SLOTS] = blank[ALLY.unit : ALLY.unit + ALLY_SLOTS] = -1
    return Cards(blank, aligned_zeros(units, CARD), aligned_zeros(MAX_OBJECTIVES, CARD))


@inline
def observe(rules: Packed, t: int, now: Record, roster: Array, views: Array, cards: Cards) -> None:
    """Fill the views of a team's sessions."""
    game, team, blank = rules.game[0], rules.teams[at(t)], cards.blank
    first, last = team.first + 0, team.first + team.size
    allies = _ally_cards(rules, roster, first, last, cards.units)
    known, enemies = _enemy_cards(rules, now, roster, first, last, cards.units, allies)
    objectives = _objective_cards(rules, t, now, cards.objectives)
    blank[GAME.clock], blank[GAME.zone], blank[GAME.allies] = game.clock - now.tick, now.zone, allies
    blank[GAME.enemies], blank[GAME.score] = enemies, now.scores[at(t)]
    blank[GAME.rival_score] = best_rival_score(now.scores, t, len(rules.teams))
    blank[GAME.control], blank[GAME.raid] = game.mode == CONTROL, game.mode == RAID

    for u in range(first, last):
        me, view = roster[at(u)], views[at(u)]
        out, here = view.features, cell_of(game, me)
        copy(out, 0, blank, 0, NUM_FEATURES)
        out[ME.slot], out[ME.respawn], out[at(ME.guard + me.role)] = u - first, me.respawn, 1
        out[ME.kit], out[ME.facing], out[ME.cell] = me.kit, me.facing, here
        view.legal = 1
    for number in range(allies):
        mine = cards.units[at(number)]
        me, view, here = roster[at(mine.unit)], views[at(mine.unit)], at(mine.cell)
        out, cell, lines = view.features, rules.cells[at(now.board), here], rules.sight[at(now.board), here]
        origin, aims = len(rules.relative) // 2 - mine.spot, rules.aims[at(me.kit)]
        near_allies, crowded = _nearest(rules.relative, origin, cards.units, 0, allies)
        near_enemies, hemmed = _nearest(rules.relative, origin, cards.units, allies, known)
        casts = signed(aims[AT_ALLY, 0] | aims[AT_SELF, 0])
        for slot in range(ALLY_SLOTS):
            if slot + 1 < allies:  # The nearest of all is the session itself.
                card = cards.units[near_allies[slot + 1] & 127]
                way = rules.relative[at(origin + card.spot)]
                casts |= _ally(out, slot, mine, card, way, clear_line(lines, way.offset, now.closed), aims)
        for slot in range(ENEMY_SLOTS):
            if slot < known - allies:
                card = cards.units[near_enemies[slot] & 127]
                way = rules.relative[at(origin + card.spot)]
                casts |= _enemy(out, slot, mine, card, way, clear_line(lines, way.offset, now.closed), aims)
        if known > allies:
            card = cards.units[near_enemies[0] & 127]
            _path(out, NEAREST.heading_x, rules.paths[at(now.board), at(card.cell), here])
            for slot in range(SKILL_SLOTS):
                out[NEAREST.cooldown_0 + slot] = max(roster[at(card.unit)].ready[slot] - now.tick, 0)
        _me(out, me)
        _surroundings(game, now, me, cell, out)
        _objectives(game, rules.paths[at(now.board)], here, cards.objectives, objectives, out)
        view.legal = _legal(rules, now, me, cell, out, crowded | hemmed, casts)


@inline
def present(scale: Array, views: Array, observations: Array, masks: Array, alive: Array, stream: bool) -> None:
    for u in range(len(views)):
        features, legal, observation, mask = views[u].features, signed(views[u].legal), observations[u], masks[u]
        alive[u] = features[ME.alive]
        if stream:
            for feature in range(0, NUM_OBSERVED, 16):
                stream_products(observation, features, scale, feature)
        else:
            for feature in range(NUM_OBSERVED):
                observation[feature] = np.float32(features[feature]) * scale[feature]
        for byte in range(NUM_ACTIONS // 8):
            copy(mask, 8 * byte, _BITS, 8 * (legal >> 8 * byte & 255), 8)
        copy(mask, _LAST_BYTE, _BITS, 8 * (legal >> _LAST_BYTE & 255), 8)


@inline
def _place_card(game: Record, card: Record, number: int, unit: Record) -> None:
    card.unit, card.x, card.y = number, unit.x, unit.y
    card.cell, card.spot = cell_of(game, unit), spot_of(game, unit)


@inline
def _ally_cards(rules: Packed, roster: Array, first: int, last: int, cards: Array) -> int:
    count = 0
    for u in range(first, last):
        ally, card = roster[at(u)], cards[at(count)]
        _place_card(rules.game[0], card, u, ally)
        card.tag, card.visible, slot, base = count, 255, card.features, ALLY.present
        slot[0], slot[ALLY.health - base], slot[ALLY.hurt - base] = 1, ally.health, ally.hurt
        slot[ALLY.wounds - base] = rules.kits[at(ally.kit)].health - ally.health
        slot[ALLY.carrying - base] = ally.carrying
        count += ally.alive
    return count


@inline
def _enemy_cards(
    rules: Packed, now: Record, roster: Array, first: int, last: int, cards: Array, count: int
) -> tuple[int, int]:
    """Returns the number of cards so far, and of living enemies."""
    game, living = rules.game[0], 0
    for later in range(last, first + len(roster)):
        e = choose(later < len(roster), later, later - len(roster))
        enemy, card = roster[at(e)], cards[at(count)]
        age, slot, base = now.tick - enemy.seen, card.features, ENEMY.known
        visible = choose(age == 0, -1, 0)
        _place_card(game, card, e, enemy)
        card.tag, card.visible, card.facing = count | _REMEMBERED & ~visible, visible, enemy.facing
        card.target = choose((enemy.windup & visible) > 0, enemy.target, -1)
        card.threat = rules.skills[at(enemy.kit), at(enemy.skill & 3)].damage
        slot[0], slot[ENEMY.visible - base], slot[ENEMY.age - base] = 1, visible & 1, age
        slot[ENEMY.health - base], slot[ENEMY.carrying - base] = enemy.health, enemy.carrying
        for role in range(4):
            slot[ENEMY.guard - base + role] = enemy.role == role
        slot[ENEMY.windup - base], slot[ENEMY.stun - base] = enemy.windup & visible, enemy.stun & visible
        slot[ENEMY.slow - base], slot[ENEMY.block - base] = enemy.slow & visible, enemy.block & visible
        count += (enemy.seen != NEVER) & (age <= game.memory)
        living += enemy.alive
    return count, living


@inline
def _objective_cards(rules: Packed, t: int, now: Record, cards: Array) -> int:
    game, board, frame = rules.game[0], rules.boards[at(now.board)], rules.frames[at(now.map), at(t)]
    if game.mode == CONTROL:
        for point in range(board.objectives):
            owner = 2 * (now.owner[point] == t) - (now.owner[point] >= 0)
            _objective_card(cards[point], board.objective_cell[point], owner, now.progress[point], game.capture)
        return board.objectives
    if game.mode != RAID:
        _objective_card(cards[0], board.centre, 0, 0, 1)
    elif now.work < game.work:
        _objective_card(cards[0], board.objective_cell[at(now.site)], 0, now.work, game.work)
    else:
        _objective_card(cards[0], frame.home, 1, now.hold, game.extract)
    _objective_card(cards[1], frame.rival_home, -1, 0, 1)
    _objective_card(cards[2], frame.home, 1, 0, 1)
    return OBJECTIVE_SLOTS


@inline
def _objective_card(card: Record, cell: int, owner: int, done: int, whole: int) -> None:
    card.cell, slot, base = cell, card.features, OBJECTIVE.present
    slot[0], slot[OBJECTIVE.owner - base], slot[OBJECTIVE.progress - base] = 1, owner, at(done * 100) // at(whole)


@inline
def _insert(best: Four, key: int) -> Four:
    """The four smallest keys so far, in order."""
    a, b, c, d = best
    return min(a, key), min(b, max(a, key)), min(c, max(b, key)), min(d, max(c, key))


@inline
def _nearest(relative: Array, origin: int, cards: Array, first: int, last: int) -> tuple[Four, int]:
    """The keys of the nearest four cards, and a bit per direction in which one is seen to stand next to the origin."""
    best, beside = _NO_ONE, 0
    for number in range(first, last):
        card = cards[at(number)]
        way = relative[at(origin + card.spot)]
        best = _insert(best, way.key | card.tag)
        beside |= way.beside & card.visible
    return best, beside


@inline
def _ally(out: Array, slot: int, mine: Record, card: Record, way: Record, clear: bool, aims: Array) -> int:
    """Fill a slot. Returns the casts that reach it, as `_enemy` does."""
    base, distance = slot * _ALLY_WIDTH, way.distance
    copy(out, base + ALLY.present, card.features, 0, _ALLY_WIDTH)
    out[base + ALLY.dx], out[base + ALLY.dy], out[base + ALLY.distance] = card.x - mine.x, card.y - mine.y, distance
    out[ALLY.unit + slot], out[ALLY.clear + slot] = card.unit, clear
    return choose(clear, aims[AT_ALLY, distance], 0) << slot + 1


@inline
def _enemy(out: Array, slot: int, mine: Record, card: Record, way: Record, clear: bool, aims: Array) -> int:
    base, distance, shot = slot * _ENEMY_WIDTH, way.distance, card.visible & clear
    copy(out, base + ENEMY.known, card.features, 0, _ENEMY_WIDTH)
    out[base + ENEMY.dx], out[base + ENEMY.dy], out[base + ENEMY.distance] = card.x - mine.x, card.y - mine.y, distance
    out[base + ENEMY.clear], out[base + ENEMY.exposed] = shot, (way.behind & card.visible) >> card.facing & 1
    out[base + ENEMY.threat], out[ENEMY.unit + slot] = choose(card.target == mine.unit, card.threat, 0), card.unit
    return choose(shot > 0, aims[AT_ENEMY, distance], 0) << slot


@inline
def _path(out: Array, place: int, entry: int) -> None:
    """Write heading_x, heading_y and path."""
    copy(out, place, _STEPS, 2 * (entry & 15), 2)
    out[place + 2] = min(entry >> 4, MAX_PATH)


@inline
def _me(out: Array, me: Record) -> None:
    out[ME.alive], out[ME.x], out[ME.y] = 1, me.x, me.y
    copy(out, ME.facing_x, _STEPS, 2 * me.facing, 2)
    out[ME.health], out[ME.mana], out[ME.potions] = me.health, me.mana, me.potions
    copy(out, ME.cooldown_0, me.cooldown, 0, SKILL_SLOTS)
    out[ME.windup], out[ME.stun], out[ME.slow], out[ME.block] = me.windup, me.stun, me.slow, me.block
    out[ME.lag], out[ME.carrying], out[ME.hurt] = me.lag, me.carrying, me.hurt


@inline
def _surroundings(game: Record, now: Record, me: Record, cell: Record, out: Array) -> None:
    copy(out, TERRAIN.free, cell.rays, 0, 8)
    if cell.door >= 0:
        out[DOOR_AT.present], out[DOOR_AT.adjacent] = 1, cell.doors_beside > 0
        out[DOOR_AT.dx], out[DOOR_AT.dy], out[DOOR_AT.closed] = cell.door_dx, cell.door_dy, now.closed >> cell.door & 1
    fresh = NOISE_MEMORY - (now.tick - me.heard)
    heard = (fresh > 0) & (me.heard != NEVER)
    out[NOISE_AT.fresh] = choose(heard, fresh, 0)
    copy(out, NOISE_AT.x, _STEPS, 2 * choose(heard, me.heard_direction, NOWHERE), 2)
    if game.zone_damage:
        out[GAME.zone_margin] = now.zone - cell.ring


@inline
def _objectives(game: Record, paths: Array, here: int, cards: Array, count: int, out: Array) -> None:
    """Control points go nearest first. Other modes' objectives keep their order."""
    best, by_length = _NO_ONE, -int(game.mode == CONTROL)
    for number in range(count):
        entry = signed(paths[at(cards[at(number)].cell), here])
        best = _insert(best, (entry >> 4 & by_length) << 19 | number << 16 | entry)
    for slot in range(OBJECTIVE_SLOTS):
        if slot < count:
            card, base = cards[best[slot] >> 16 & 7], slot * _OBJECTIVE_WIDTH
            copy(out, base + OBJECTIVE.present, card.features, 0, _OBJECTIVE_WIDTH)
            _path(out, base + OBJECTIVE.heading_x, best[slot] & 0xFFFF)
            out[OBJECTIVE.cell + slot] = card.cell
    out[ME.on_objective] = (best[0] & 0xFFFF) >> 4 <= game.radius


@inline
def _legal(rules: Packed, now: Record, me: Record, cell: Record, out: Array, crowded: int, casts: int) -> int:
    game, moves, ready = rules.game[0], signed(cell.exits) & ~crowded, 0
    if cell.doors_beside & now.closed:
        for direction in range(0, 8, 2):
            there = out[ME.cell] + (DY[direction] * game.side + DX[direction]) * (moves >> direction & 1)
            moves &= ~(int(rules.cells[at(now.board), at(there)].door_bit & now.closed > 0) << direction)
    for slot in range(SKILL_SLOTS):
        affordable = me.mana >= rules.skills[at(me.kit), slot].cost
        ready |= choose((me.cooldown[slot] == 0) & affordable, 15 << slot * TARGET_SLOTS, 0)
    at_work = (game.mode == RAID) & (out[ME.on_objective] > 0) & (now.work < game.work)
    legal = choose(me.lag == 0, moves * (1 << RUN | 1 << SNEAK), 0) | 255 << FACE | (casts & ready) << CAST
    legal |= int((cell.doors_beside > 0) | at_work) << INTERACT
    legal |= int((me.potions > 0) & (me.health < rules.kits[at(me.kit)].health)) << POTION
    return choose(me.stun | me.windup == 0, legal, 0) | 1
