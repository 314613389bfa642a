"""Folding events into what a team knows."""

from typing import Any

from fogline.envs.jit.compiler import at, inline, shared
from fogline.envs.jit.intrinsics import choose, copy, rarely
from fogline.envs.knowledge import events
from fogline.envs.knowledge.events import LISTENER_BITS, OUTWARD, SIGHTING_WIDTH, STATUS_WIDTH, EventRow
from fogline.envs.knowledge.records import (
    NEVER,
    Felt,
    Heard,
    KnownEvents,
    KnownPickups,
    KnownStatuses,
    Roster,
    Situation,
)
from fogline.envs.support.columns import Array, Rows, Rows2D
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_SKILLS, MAX_TEAMS
from fogline.envs.tables.modes import MODDED
from fogline.envs.tables.records import Knowers, Packed

_KIT, _HEALTH, _SKILL, _WINDUP = map(OUTWARD.index, ("kit", "health", "skill", "windup"))


@inline
def deliver(rules: Packed, known: Any, w: int, log: Rows[EventRow], first: int, ends: Array) -> None:
    """The broker's filter: each knower folds the events that its routes send it. `ends` parts the log by addressee."""
    routes, now, roster, felt = known.routes, known.situation[w], known.roster[w], known.felt[w]
    for addressed in range(len(routes)):
        for place in range(routes.shape[1]):
            k = routes[addressed, place]
            if k < 0:
                break
            who, situation, units = rules.knowers[at(k)], now[at(k)], roster[at(k)]
            for number in range(first, ends[addressed]):
                fold(rules, who, situation, units, felt, log[at(number)])
            if rarely(len(rules.statuses) | rules.game[0].tiles):  # A pass that other scenarios are spared.
                for number in range(first, ends[addressed]):
                    _fold_effects(rules, situation, known.statuses[w, at(k)], known.pickups[w, at(k)], log[at(number)])
        first = ends[addressed]


@shared
def deliver_bulletins(rules: Packed, known: Any, w: int, log: Rows[EventRow], first: int, ends: Array) -> None:
    """Likewise, a later pass for what the radio and the mods tell."""
    for addressed in range(len(known.routes)):
        for k in known.routes[addressed]:
            if k < 0:
                break
            who, now = rules.knowers[at(k)], known.situation[w, at(k)]
            for number in range(first, ends[addressed]):
                event = log[at(number)]
                if event.kind <= events.CLOCK or event.kind >= events.SPEECH:
                    _fold_bulletin(rules, who, now, known.heard[w], known.events[w, at(k)], event)
        first = ends[addressed]


@inline
def _fold_bulletin(
    rules: Packed, who: Knowers, now: Situation, heard: Rows2D[Heard], latest: Rows[KnownEvents], event: EventRow
) -> None:
    kind, subject, payload, first = event.kind, event.subject, event.payload, rules.teams[at(who.team)].first
    if kind == events.CLOCK:
        now.goals *= rules.game[0].mode != MODDED
        for u in range(who.first, who.first + who.size):
            for each in heard[at(u)]:
                each.symbol = 0
    elif kind == events.GOAL:
        now.goal_number[subject], now.goal_cell[subject] = payload[0], payload[2] * rules.game[0].side + payload[1]
        now.goal_radius[subject], now.goal_kind[subject] = payload[3], payload[4]
        now.goal_team[subject], now.goal_progress[subject] = payload[5], payload[6]
        now.goal_owner[subject] = 2 * (payload[5] == who.team) - (payload[5] >= 0)
        now.goals = max(now.goals, subject + 1)
    elif kind == events.SPEECH:
        heard[at(first + subject), subject].symbol = payload[0]
    elif kind == events.MESSAGE:
        for slot in range(who.first - first, who.first - first + who.size):
            if payload[1 + slot // LISTENER_BITS] >> slot % LISTENER_BITS & 1:
                heard[at(first + slot), subject].symbol = payload[0]
    elif kind == events.MOD:
        latest[at(payload[0])].tick = now.tick
        copy(latest[at(payload[0])], 1, payload, 1, MAX_EVENT_FIELDS)
    else:  # A game starts.
        for known in latest:
            known.tick = NEVER
            for field in range(MAX_EVENT_FIELDS):
                known.values[field] = 0


@inline
def fold(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], felt: Rows[Felt], event: EventRow) -> None:
    kind, subject, payload = event.kind, event.subject, event.payload
    if kind == events.SIGHTING:
        _sighting(rules, roster[subject], now.tick, payload)
    elif kind == events.STATUS:
        copy(roster[subject], SIGHTING_WIDTH, payload, 0, STATUS_WIDTH)
    elif kind == events.DOOR:
        now.doors_seen |= 1 << subject
        now.closed = now.closed & ~(1 << subject) | payload[0] << subject
    elif kind == events.SCORE:
        now.scores[subject] = payload[0]
    elif kind == events.POINT:
        now.owner[subject], now.progress[subject] = payload[0], payload[1]
    elif kind == events.NOISE:
        roster[subject].heard, roster[subject].heard_direction = now.tick, payload[0]
    elif kind == events.HIT:
        roster[subject].hurt = min(payload[1], rules.kits[at(roster[subject].kit)].health)
        copy(felt[subject], 0, payload, 0, 4)
        now.damage_lead += payload[0] - payload[1]
    elif kind == events.CLOCK:
        now.tick, now.zone, now.doors_seen, now.enemy_deaths = payload[0], payload[1], 0, 0
        now.first_tick = choose(now.first_tick == NEVER, now.tick, now.first_tick)
        for side in range(MAX_TEAMS):
            now.scores[side] = 0
        for u in range(who.first, who.first + who.size):
            mine = felt[at(u)]
            roster[at(u)].hurt = mine.dealt = mine.taken = mine.healed = mine.kills = 0
    elif kind == events.QUEST:
        now.site, now.hold = payload[0], payload[2]
        now.work = choose(payload[1] == events.UNTOLD, now.work * (now.work < rules.game[0].work), payload[1])
    elif kind == events.DEATH:
        roster[subject].alive, roster[subject].health, roster[subject].seen = 0, 0, NEVER
        team = rules.teams[at(who.team)]
        ours = team.first <= subject < team.first + team.size
        now.kill_lead += team.size - len(roster) * ours
        now.enemy_deaths += not ours
    elif kind == events.RESPAWN:
        roster[subject].alive = 1
        for slot in range(MAX_SKILLS):
            roster[subject].ready[slot] = 0
    elif kind == events.START:
        _start(rules, who.team, now, roster, payload)
    elif kind == events.END:
        now.ended, now.rank, now.margin = 1, payload[0], payload[1]
    elif kind == events.LINE_UP:
        team = rules.teams[subject]
        now.absent[subject] = team.size - payload[0]
        for u in range(team.first + payload[0], team.first + team.size):
            roster[at(u)].alive = 0


@inline
def _fold_effects(
    rules: Packed, now: Situation, statuses: Rows2D[KnownStatuses], pickups: Rows[KnownPickups], event: EventRow
) -> None:
    kind, subject, payload = event.kind, event.subject, event.payload
    if kind == events.SIGHTING or kind == events.EFFECT:
        for status in range(len(rules.statuses)):
            statuses[subject, status].ticks = payload[status] * (kind == events.EFFECT)
    elif kind == events.PICKUP:
        pickup, tile = pickups[subject], rules.tiles[at(rules.boards[at(now.board)].pickup_tile[subject])]
        gone = choose(pickup.ready > now.tick, pickup.ready, now.tick + tile.returns)
        pickup.ready, pickup.seen = choose(payload[0] > 0, min(pickup.ready, now.tick), gone), now.tick
    elif kind == events.START:
        for u in range(len(statuses)):
            for status in range(len(rules.statuses)):
                statuses[u, status].ticks = 0
        for pickup in pickups:
            pickup.ready, pickup.seen = 0, NEVER


@inline
def _sighting(rules: Packed, unit: Roster, tick: int, payload: Array) -> None:
    kit, casts = at(payload[_KIT]), payload[_SKILL] >= 0
    slot = at(choose(casts, payload[_SKILL], 0))
    skill = rules.skills[kit, slot]
    unit.ready[slot] = choose(casts, tick + payload[_WINDUP] - skill.windup + skill.cooldown, unit.ready[slot])
    unit.alive, unit.seen, unit.role = payload[_HEALTH] > 0, tick, rules.kits[kit].role
    copy(unit, 0, payload, 0, SIGHTING_WIDTH)


@inline
def _start(rules: Packed, t: int, now: Situation, roster: Rows[Roster], payload: Array) -> None:
    now.map, now.board = payload[0], rules.frames[at(payload[0]), at(t)].board
    now.key = (payload[2] & 0xFFFF) << 16 | payload[1] & 0xFFFF
    now.closed = (1 << rules.boards[at(now.board)].doors) - 1
    now.work = now.hold = now.ended = now.margin = now.damage_lead = now.kill_lead = 0
    now.goals = now.objective_lead = now.objective_gain = 0
    now.site, now.rank, now.first_tick = -1, -1, NEVER
    for number in range(len(now.scores)):
        now.scores[number], now.owner[number], now.progress[number] = 0, -1, 0
        now.goal_cell[number] = now.goal_owner[number] = now.goal_progress[number] = now.absent[number] = 0
        now.goal_kind[number] = now.goal_number[number] = 0
        now.goal_radius[number], now.goal_team[number] = rules.game[0].radius, -1
    for component in range(len(now.paid)):
        now.paid[component] = 0
    for unit in roster:
        unit.x = unit.y = unit.facing = unit.kit = unit.health = unit.skill = unit.windup = unit.target = 0
        unit.stun = unit.slow = unit.block = unit.carrying = unit.mana = unit.potions = unit.lag = 0
        unit.respawn = unit.action = unit.illegal = unit.hurt = unit.heard_direction = unit.role = 0
        unit.alive, unit.seen, unit.heard, unit.statuses, unit.aim_x, unit.aim_y = 1, NEVER, NEVER, 0, -1, -1
        for slot in range(MAX_SKILLS):
            unit.cooldown[slot] = unit.ready[slot] = 0


@inline
def best_rival_score(scores: Array, t: int, num_teams: int) -> int:
    best = 0
    for rival in range(num_teams):
        best = max(best, scores[rival] * (rival != t))
    return best
