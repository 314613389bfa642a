"""Folding events into what a team knows, and paying rewards from that. Nothing here can reach the World."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.engine.numba.perception import (
    CLOCK,
    DEATH,
    DOOR,
    END,
    HIT,
    NOISE,
    POINT,
    QUEST,
    RESPAWN,
    SCORE,
    SIGHTING,
    SIGHTING_WIDTH,
    START,
    STATUS,
    STATUS_WIDTH,
)
from fogline.envs.jit.compiler import Record, at, inline
from fogline.envs.jit.intrinsics import choose, copy
from fogline.envs.knowledge.records import NEVER
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import CONTROL, RAID, Packed


@inline
def deliver(rules: Packed, routes: Array, events: Array, situations: Array, rosters: Array) -> None:
    """The broker's filter: each team folds the events that `routes` sends it."""
    for t in range(len(situations)):
        now, roster = situations[t], rosters[t]
        for event in events:
            if routes[event.team, t]:
                fold(rules, t, now, roster, event.kind, event.subject, event.payload)


@inline
def fold(rules: Packed, t: int, now: Record, roster: Array, kind: int, subject: int, payload: Array) -> None:
    team, unit = rules.teams[at(t)], roster[subject]
    if kind == SIGHTING:
        _sighting(rules, unit, now.tick, payload)
    elif kind == STATUS:
        copy(unit, SIGHTING_WIDTH, payload, 0, STATUS_WIDTH)
    elif kind == DOOR:
        now.doors_seen |= 1 << subject
        now.closed = now.closed & ~(1 << subject) | payload[0] << subject
    elif kind == SCORE:
        now.scores[subject] = payload[0]
    elif kind == POINT:
        now.owner[subject], now.progress[subject] = payload[0], payload[1]
    elif kind == NOISE:
        unit.heard, unit.heard_direction = now.tick, payload[0]
    elif kind == HIT:
        unit.hurt = min(payload[1], rules.kits[at(unit.kit)].health)
        now.damage_lead += payload[0] - payload[1]
    elif kind == CLOCK:
        now.tick, now.zone, now.doors_seen = payload[0], payload[1], 0
        now.first_tick = choose(now.first_tick == NEVER, now.tick, now.first_tick)
        for u in range(team.first, team.first + team.size):
            roster[at(u)].hurt = 0
    elif kind == QUEST:
        now.site, now.work, now.hold = payload[0], payload[1], payload[2]
    elif kind == DEATH:
        unit.alive, unit.health, unit.seen = 0, 0, NEVER
        now.kill_lead += team.size - len(roster) * (team.first <= subject < team.first + team.size)
    elif kind == RESPAWN:
        unit.alive = 1
        for slot in range(SKILL_SLOTS):
            unit.ready[slot] = 0
    elif kind == START:
        _start(rules, t, now, roster, payload)
    elif kind == END:
        now.ended, now.rank, now.margin = 1, payload[0], payload[1]


@inline
def _sighting(rules: Packed, unit: Record, tick: int, payload: Array) -> None:
    copy(unit, 0, payload, 0, SIGHTING_WIDTH)
    unit.alive, unit.seen, unit.role = unit.health > 0, tick, rules.kits[at(unit.kit)].role
    slot = at(unit.skill & 3)
    skill = rules.skills[at(unit.kit), slot]
    unit.ready[slot] = choose(unit.skill >= 0, tick + unit.windup - skill.windup + skill.cooldown, unit.ready[slot])


@inline
def _start(rules: Packed, t: int, now: Record, roster: Array, payload: Array) -> None:
    now.map, now.board = payload[0], rules.frames[at(payload[0]), at(t)].board
    now.key = (payload[2] & 0xFFFF) << 16 | payload[1] & 0xFFFF
    now.closed = (1 << rules.boards[at(now.board)].doors) - 1
    now.work = now.hold = now.ended = now.margin = now.damage_lead = now.kill_lead = 0
    now.site, now.rank, now.first_tick = -1, -1, NEVER
    for number in range(len(now.scores)):
        now.scores[number], now.owner[number], now.progress[number] = 0, -1, 0
    for component in range(len(now.paid)):
        now.paid[component] = 0
    for unit in roster:
        unit.x = unit.y = unit.facing = unit.kit = unit.health = unit.skill = unit.windup = unit.target = 0
        unit.stun = unit.slow = unit.block = unit.carrying = unit.mana = unit.potions = unit.lag = 0
        unit.respawn = unit.action = unit.illegal = unit.hurt = unit.heard_direction = unit.role = 0
        unit.alive, unit.seen, unit.heard = 1, NEVER, NEVER
        for slot in range(SKILL_SLOTS):
            unit.cooldown[slot] = unit.ready[slot] = 0


@inline
def best_rival_score(scores: Array, t: int, num_teams: int) -> int:
    best = 0
    for rival in range(num_teams):
        best = max(best, scores[rival] * (rival != t))
    return best


@inline
def pay(rules: Packed, t: int, now: Record) -> None:
    game, team, objective = rules.game[0], rules.teams[at(t)], 0
    if game.mode == CONTROL:
        objective = now.scores[at(t)] - best_rival_score(now.scores, t, len(rules.teams))
    elif game.mode == RAID:
        objective = now.work * game.extract + now.hold * game.work
    for component, lead in enumerate((np.int64(now.margin), now.damage_lead, now.kill_lead, objective)):
        potential = min(max(lead, -team.cap[component]), team.cap[component])
        now.reward[component] = np.float32(potential - now.paid[component]) * team.pay[component]
        now.paid[component] = potential
