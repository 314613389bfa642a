"""The `slots` observation.

What is the same for all of a team's sessions is worked out once: a blank row of features, and a card for each unit.
A session copies those, and writes in what depends on where it stands.
"""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.jit.binding import Call
from fogline.envs.jit.compiler import at, inline, signed, view
from fogline.envs.jit.grid import cell_of
from fogline.envs.jit.intrinsics import choose, copy, on_stack, rarely, scale, widen
from fogline.envs.knowledge.numba.folding import best_rival_score
from fogline.envs.knowledge.records import (
    ALLY_SLOTS,
    ENEMY_SLOTS,
    NEVER,
    OBJECTIVE_SLOTS,
    Knowledge,
    Roster,
    Situation,
    Slots,
)
from fogline.envs.observations import layout
from fogline.envs.observations.layout import ALLY, DOOR_AT, ENEMY, GAME, ME, NEAREST, NOISE_AT, OBJECTIVE, TERRAIN
from fogline.envs.observations.numba.writing import Source, should_stream, writer_of
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, Column, Rows, T, Table
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.support.limits import MAX_UNITS
from fogline.envs.tables.modes import TO_STAND, TO_WORK
from fogline.envs.tables.records import HEADING_BITS, HEADING_MASK, NO_ROLE, Cells, Game, Knowers, Packed

_ALLY_WIDTH, _ENEMY_WIDTH, _OBJECTIVE_WIDTH = ALLY.stride, ENEMY.stride, OBJECTIVE.stride
_OBSERVED, _FEATURES = layout.NUM_OBSERVED, layout.NUM_FEATURES
_BLANK = np.zeros(_FEATURES, np.int16)
STEPS = np.column_stack([DX, DY])
_ROLES = len(ROLES)
_ROLE_FLAGS = np.eye(_ROLES + 1, _ROLES, NO_ROLE, np.int16)  # by role, from NO_ROLE on
assert _OBSERVED % 16 == 0, "`scale` streams whole cache lines"


class Card(Table[T]):
    features = Column(np.int16, ENEMY.stride)  # of its slot
    x = y = facing_x = facing_y = target = threat = Column()  # The facing is 0 out of sight.


_CARD, _ROW = Card.dtype, layout.Features.dtype


class Target(NamedTuple):
    features: Array  # (worlds, units, features) int16
    keeps_features: Array  # (1,) bool: whether to write those. The step is faster without.
    observations: Array  # with no rows, if they are not to be written
    scales: Array
    stream: bool


def writer(knowledge: Knowledge, features: Array, keeps_features: Array, observations: Array) -> Call:
    target = Target(
        features, keeps_features, observations, layout.scales_of(knowledge.rules), should_stream([observations])
    )
    return writer_of(write_slots, knowledge, target)


def write_slots(source: Source, target: Target, world: int, row: int) -> None:
    """A row goes out after the next one is made: by then its narrow stores are done, and it can be read whole."""
    rules, w, slots = source.rules, at(world), source.slots[at(world)]
    cards, common, rows = empty_cards(), on_stack(np.int16, _FEATURES), on_stack(_ROW, 2)
    copy(common, 0, _BLANK, 0, _FEATURES)
    for k in range(len(rules.knowers)):
        who, now, roster = rules.knowers[k], source.situation[w, k], source.roster[w, k]
        put_game(rules, who, now, roster, common, GAME.clock)
        _deal_cards(rules, who, now, roster, cards)
        for u in range(who.first, who.first + who.size):
            copy(rows[u & 1], 0, common, 0, _FEATURES)
            _observe(rules, who, now, roster, u, slots[at(u)], cards, rows[u & 1].features)
            if rarely(target.keeps_features[0]):
                _add_unobserved(rules.game[0], now, roster[at(u)], slots[at(u)], rows[u & 1].features)
            if u:
                _send(target, world, row, u - 1, rows[u - 1 & 1].features)
    _send(target, world, row, len(slots) - 1, rows[len(slots) - 1 & 1].features)


@view
def empty_cards() -> Rows[Card]:
    return on_stack(_CARD, MAX_UNITS)


@inline
def _send(target: Target, world: int, row: int, u: int, features: Array) -> None:
    if target.keeps_features[0]:
        copy(target.features[at(world), at(u)], 0, features, 0, _FEATURES)
    if len(target.observations):
        scale(target.observations[at(row), at(u)], 0, features, target.scales, _OBSERVED, target.stream)


@inline
def _deal_cards(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], cards: Rows[Card]) -> None:
    team = rules.teams[at(who.team)]
    first, last = team.first + 0, team.first + team.size
    for u in range(first, last):
        if who.size > 1 or roster[at(u)].seen == now.tick:  # For several sessions, the branch costs more than it saves.
            deal_ally_card(rules, roster[at(u)], cards[at(u)])
    for later in range(last, first + len(roster)):
        e = at(choose(later < len(roster), later, later - len(roster)))
        if who.size > 1 or roster[e].seen != NEVER:
            deal_enemy_card(rules, now.tick - roster[e].seen, roster[e], cards[e])


@inline
def _observe(
    rules: Packed,
    who: Knowers,
    now: Situation,
    roster: Rows[Roster],
    u: int,
    mine: Slots,
    cards: Rows[Card],
    out: Array,
) -> None:
    """Fill in a session's own features. `out` has those that all of its knower's share."""
    game, paths, me = rules.game[0], rules.paths[at(now.board)], roster[at(u)]
    here = cell_of(game, me)
    put_body(u - rules.teams[at(who.team)].first, me, mine, out)
    if not me.alive:
        return
    if mine.enemy[0] >= 0:
        enemy = roster[at(mine.enemy[0])]
        put_path(out, NEAREST.heading_x, paths[cell_of(game, enemy), here])
        for slot in range(SKILL_SLOTS):
            out[NEAREST.cooldown_0 + slot] = max(enemy.ready[slot] - now.tick, 0)
    for slot in range(ALLY_SLOTS):
        if mine.ally[slot] >= 0:
            put_ally(out, ALLY.present + slot * _ALLY_WIDTH, me, mine, slot, cards)
    for slot in range(ENEMY_SLOTS):
        if mine.enemy[slot] >= 0:
            put_enemy(out, ENEMY.known + slot * _ENEMY_WIDTH, u, me, mine, slot, cards)
    for slot in range(OBJECTIVE_SLOTS):
        if slot < now.goals:
            goal, base = at(mine.goal[slot]), slot * _OBJECTIVE_WIDTH
            out[base + OBJECTIVE.present] = 1
            put_path(out, base + OBJECTIVE.heading_x, paths[at(now.goal_cell[goal]), here])
            out[base + OBJECTIVE.owner] = now.goal_owner[goal]
            out[base + OBJECTIVE.progress] = now.goal_progress[goal]
    put_surroundings(game, now, me, rules.cells[at(now.board), here], out, TERRAIN.free, GAME.zone_margin)


@inline
def _add_unobserved(game: Game, now: Situation, me: Roster, mine: Slots, out: Array) -> None:
    out[ME.kit], out[ME.facing], out[ME.cell] = me.kit, me.facing, cell_of(game, me)
    widen(out, ENEMY.unit, mine.enemy, ENEMY_SLOTS)
    widen(out, ALLY.unit, mine.ally, ALLY_SLOTS)
    widen(out, ALLY.clear, mine.ally_clear, ALLY_SLOTS)
    for slot in range(OBJECTIVE_SLOTS):
        if mine.goal[slot] >= 0:
            out[OBJECTIVE.cell + slot] = now.goal_cell[at(mine.goal[slot])]


@inline
def put_ally(out: Array, start: int, me: Roster, mine: Slots, slot: int, cards: Rows[Card]) -> None:
    """Write a slot that is filled, from `start` on."""
    card, base = cards[at(mine.ally[slot])], start - ALLY.present
    copy(out, start, card.features, 0, _ALLY_WIDTH)
    out[at(base + ALLY.dx)], out[at(base + ALLY.dy)] = card.x - me.x, card.y - me.y
    out[at(base + ALLY.distance)] = mine.ally_distance[slot]


@inline
def put_enemy(out: Array, start: int, u: int, me: Roster, mine: Slots, slot: int, cards: Rows[Card]) -> None:
    card, base = cards[at(mine.enemy[slot])], start - ENEMY.known
    dx, dy = card.x - me.x, card.y - me.y
    copy(out, start, card.features, 0, _ENEMY_WIDTH)
    out[at(base + ENEMY.dx)], out[at(base + ENEMY.dy)] = dx, dy
    out[at(base + ENEMY.distance)], out[at(base + ENEMY.clear)] = mine.enemy_distance[slot], mine.enemy_clear[slot]
    out[at(base + ENEMY.exposed)] = card.facing_x * dx + card.facing_y * dy > 0
    out[at(base + ENEMY.threat)] = choose(card.target == u, card.threat, 0)


@inline
def deal_ally_card(rules: Packed, ally: Roster, card: Card) -> None:
    card.x, card.y, slot, base = ally.x, ally.y, card.features, ALLY.present
    slot[0], slot[ALLY.health - base], slot[ALLY.hurt - base] = 1, ally.health, ally.hurt
    slot[ALLY.wounds - base], slot[ALLY.carrying - base] = rules.kits[at(ally.kit)].health - ally.health, ally.carrying


@inline
def deal_enemy_card(rules: Packed, age: int, enemy: Roster, card: Card) -> None:
    slot, base, visible = card.features, ENEMY.known, choose(age == 0, -1, 0)
    card.x, card.y = enemy.x, enemy.y
    card.facing_x, card.facing_y = DX[at(enemy.facing)] & visible, DY[at(enemy.facing)] & visible
    card.target = choose((enemy.windup & visible) > 0, enemy.target, -1)
    card.threat = rules.skills[at(enemy.kit), at(choose(enemy.skill >= 0, enemy.skill, 0))].damage
    slot[0], slot[ENEMY.visible - base], slot[ENEMY.age - base] = 1, visible & 1, age
    slot[ENEMY.health - base], slot[ENEMY.carrying - base] = enemy.health, enemy.carrying
    put_role(slot, ENEMY.guard - base, enemy)
    slot[ENEMY.windup - base], slot[ENEMY.stun - base] = enemy.windup & visible, enemy.stun & visible
    slot[ENEMY.slow - base], slot[ENEMY.block - base] = enemy.slow & visible, enemy.block & visible


@inline
def put_path(out: Array, place: int, entry: int) -> None:
    """Write heading_x, heading_y and path."""
    copy(out, place, STEPS, 2 * (entry & HEADING_MASK), 2)
    out[place + 2] = min(signed(entry) >> HEADING_BITS, layout.MAX_PATH)


@inline
def put_role(out: Array, place: int, unit: Roster) -> None:
    copy(out, place, _ROLE_FLAGS, _ROLES * (unit.role - NO_ROLE), _ROLES)


@inline
def put_game(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], out: Array, start: int) -> None:
    """Write the group `game` from `start` on, but for `zone_margin`."""
    game, base, allies, everyone = rules.game[0], start - GAME.clock, 0, 0
    for u in range(len(roster)):
        everyone += roster[u].alive
        allies += choose(rules.team_of[u] == who.team, roster[u].alive, 0)
    out[base + GAME.clock], out[base + GAME.zone] = game.clock - now.tick, now.zone
    out[base + GAME.allies], out[base + GAME.enemies] = allies, everyone - allies
    out[base + GAME.score] = min(now.scores[at(who.team)], game.top_score)
    out[base + GAME.rival_score] = min(best_rival_score(now.scores, who.team, len(rules.teams)), game.top_score)
    first_kind = now.goal_kind[0] * (now.goals > 0)
    out[base + GAME.control], out[base + GAME.raid] = first_kind == TO_STAND, first_kind >= TO_WORK


@inline
def put_body(slot: int, me: Roster, slots: Slots, out: Array) -> None:
    """Write the group `me`, with which `out` begins. It must be all 0."""
    out[ME.slot], out[ME.respawn] = slot, me.respawn
    put_role(out, ME.guard, me)
    if not me.alive:
        return
    out[ME.alive], out[ME.x], out[ME.y] = 1, me.x, me.y
    copy(out, ME.facing_x, STEPS, 2 * me.facing, 2)
    out[ME.health], out[ME.mana], out[ME.potions] = me.health, me.mana, me.potions
    copy(out, ME.cooldown_0, me.cooldown, 0, SKILL_SLOTS)
    out[ME.windup], out[ME.stun], out[ME.slow], out[ME.block] = me.windup, me.stun, me.slow, me.block
    out[ME.lag], out[ME.carrying], out[ME.hurt], out[ME.on_objective] = me.lag, me.carrying, me.hurt, slots.on_objective


@inline
def put_surroundings(game: Game, now: Situation, me: Roster, cell: Cells, out: Array, start: int, margin: int) -> None:
    """Write the groups `terrain`, `door` and `noise` from `start` on, and `zone_margin` at `margin`."""
    base = start - TERRAIN.free
    copy(out, start, cell.rays, 0, 8)
    if cell.door >= 0:
        out[base + DOOR_AT.present], out[base + DOOR_AT.adjacent] = 1, cell.doors_beside > 0
        out[base + DOOR_AT.dx], out[base + DOOR_AT.dy] = cell.door_dx, cell.door_dy
        out[base + DOOR_AT.closed] = now.closed >> cell.door & 1
    fresh = layout.NOISE_MEMORY - (now.tick - me.heard)
    heard = (fresh > 0) & (me.heard != NEVER)
    out[base + NOISE_AT.fresh] = choose(heard, fresh, 0)
    copy(out, base + NOISE_AT.x, STEPS, 2 * choose(heard, me.heard_direction, NOWHERE), 2)
    if game.zone_damage:
        out[margin] = now.zone - cell.ring
