"""Folding events into what a team or session knows."""

import numpy as np

from fogline.envs.knowledge.events import INWARD, LISTENER_BITS, OUTWARD, UNTOLD, EventBatch, EventKind
from fogline.envs.knowledge.records import NEVER, Knowledge
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import MODDED


def fold(knowledge: Knowledge, knower: int, told: EventBatch) -> None:
    """Let a knower learn from events of one kind."""
    rules, now, roster = knowledge.rules, knowledge.situation.T, knowledge.roster.T
    world, subject, payload = told.world, told.subject, told.payload
    own = rules.own(knower)
    if not world.size:
        return
    if EventKind.DEATH <= told.kind <= EventKind.NOISE:
        _fold_unit(knowledge, knower, told)
    elif told.kind == EventKind.START:
        for column in (column for table in knowledge.folded for column in table.columns.values()):
            column[world, knower] = 0
        game_map, low, high = payload
        now.map[knower, world], now.board[knower, world] = (
            game_map,
            rules.frames.board[game_map, rules.knowers.team[knower]],
        )
        now.key[knower, world] = high.astype(np.uint16).astype(np.uint32) << 16 | low.astype(np.uint16)
        now.closed[knower, world] = (1 << rules.boards.doors[now.board[knower, world]].astype(np.int64)) - 1
        now.first_tick[knower, world] = NEVER
        now.site[knower, world] = now.rank[knower, world] = now.owner[:, knower, world] = -1
        roster.alive[:, knower, world] = 1
        roster.seen[:, knower, world] = roster.heard[:, knower, world] = NEVER
        roster.aim_x[:, knower, world] = roster.aim_y[:, knower, world] = -1
        knowledge.pickups.seen[world, knower] = knowledge.events.tick[world, knower] = NEVER
        now.goal_radius[:, knower, world], now.goal_team[:, knower, world] = rules.game.radius, -1
    elif told.kind == EventKind.CLOCK:
        now.tick[knower, world], now.zone[knower, world] = payload
        first = now.first_tick[knower, world]
        now.first_tick[knower, world] = np.where(first == NEVER, payload[0], first)
        now.doors_seen[knower, world] = now.enemy_deaths[knower, world] = roster.hurt[own, knower, world] = 0
        for column in knowledge.felt.T.columns.values():
            column[own, world] = 0
        now.scores[:, knower, world] = knowledge.heard.symbol[world, own] = 0
        now.goals[knower, world] *= rules.game.mode != MODDED
    elif told.kind == EventKind.SCORE:
        now.scores[subject, knower, world] = payload[0]
    elif told.kind == EventKind.POINT:
        now.owner[subject, knower, world], now.progress[subject, knower, world] = payload
    elif told.kind == EventKind.QUEST:
        site, work, hold = payload
        remembered = now.work[knower, world]  # Work that is done is always told, so if it is not, it was lost.
        work = np.where(work == UNTOLD, remembered * (remembered < rules.game.work), work)
        now.site[knower, world], now.work[knower, world], now.hold[knower, world] = site, work, hold
    elif told.kind == EventKind.DOOR:
        bit = np.uint32(1) << subject.astype(np.uint32)
        seen, closed = (_totals(world, bits, now.tick.shape[1]).astype(np.uint32) for bits in (bit, bit * payload[0]))
        now.doors_seen[knower] |= seen
        now.closed[knower] = now.closed[knower] & ~seen | closed
    elif told.kind == EventKind.END:
        now.ended[knower, world], now.rank[knower, world], now.margin[knower, world] = 1, payload[0], payload[1]
    elif told.kind == EventKind.EFFECT:
        knowledge.statuses.ticks[world, knower, subject] = np.transpose(payload[: rules.num_statuses])
    elif told.kind == EventKind.PICKUP:
        _fold_pickups(knowledge, knower, told)
    elif told.kind == EventKind.LINE_UP:
        now.absent[subject, knower, world] = rules.teams.size[subject] - payload[0]
        sizes = rules.teams.size[:, None] - now.absent[: rules.num_teams, knower, world]
        roster.alive[:, knower, world] &= rules.slot_of[:, None] < sizes[rules.team_of]
    elif told.kind >= EventKind.SPEECH:
        _fold_bulletins(knowledge, knower, told)


def _fold_bulletins(knowledge: Knowledge, knower: int, told: EventBatch) -> None:
    """What the radio and the mods tell."""
    rules, now, world, subject, payload = knowledge.rules, knowledge.situation, told.world, told.subject, told.payload
    team = rules.knowers.team[knower]
    if told.kind == EventKind.SPEECH:
        knowledge.heard.symbol[world, rules.teams.first[team] + subject, subject] = payload[0]
    elif told.kind == EventKind.MESSAGE:
        for unit in range(rules.num_units)[rules.own(knower)]:
            part, bit = divmod(int(rules.slot_of[unit]), LISTENER_BITS)
            heard = payload[1 + part] >> bit & 1 == 1
            knowledge.heard.symbol[world[heard], unit, subject[heard]] = payload[0][heard]
    elif told.kind == EventKind.GOAL:
        (number, x, y, radius, kind, owner, progress), at = payload, (world, knower, subject)
        now.goal_number[at], now.goal_cell[at], now.goal_radius[at] = number, rules.cell(x, y), radius
        now.goal_kind[at], now.goal_team[at], now.goal_progress[at] = kind, owner, progress
        now.goal_owner[at] = 2 * (owner == team) - (owner >= 0)
        np.maximum.at(now.goals[:, knower], world, subject + 1)
    else:
        # Of several of one kind, the last counts.
        last = len(world) - 1 - np.unique((world * len(rules.event_fields) + payload[0])[::-1], return_index=True)[1]
        at = (world[last], knower, payload[0][last])
        knowledge.events.tick[at] = now.tick[world[last], knower]
        knowledge.events.values[at] = np.transpose(payload[1:])[last]


def _fold_pickups(knowledge: Knowledge, knower: int, told: EventBatch) -> None:
    """One that is found gone was taken by now at the latest."""
    rules, pickups, now = knowledge.rules, knowledge.pickups, (told.world, knower)
    tick, board, at = knowledge.situation.tick[now], knowledge.situation.board[now], (*now, told.subject)
    ready, returns = pickups.ready[at], rules.tiles.returns[rules.boards.pickup_tile[board, told.subject]]
    pickups.ready[at] = np.where(
        told.payload[0], np.minimum(ready, tick), np.where(ready > tick, ready, tick + returns)
    )
    pickups.seen[at] = tick


def _totals(world: Array, values: Array, count: int) -> Array:
    return np.bincount(world, values, count).astype(np.int64)


def _fold_unit(knowledge: Knowledge, knower: int, told: EventBatch) -> None:
    rules, now, roster = knowledge.rules, knowledge.situation.T, knowledge.roster.T
    world, subject, payload = told.world, told.subject, told.payload
    count, team = now.tick.shape[1], rules.knowers.team[knower]
    row = (subject.astype(np.intp) * rules.num_knowers + knower) * count + world  # flat index into the roster

    def put(column: Array, values: Array) -> None:
        if row.shape[1:] == (count,):  # Every world has the same subjects, so whole planes can be copied.
            column[subject[:, 0], knower] = values
        else:
            column.ravel()[row] = values

    if told.kind == EventKind.DEATH:
        roster.alive.ravel()[row], roster.health.ravel()[row], roster.seen.ravel()[row] = 0, 0, NEVER
        # Weighted so that a wipe of either side counts the same.
        ours = rules.team_of[subject] == team
        now.kill_lead[knower] += _totals(world, rules.teams.size[team] - rules.num_units * ours, count)
        now.enemy_deaths[knower] += _totals(world, ~ours, count).astype(np.int16)
    elif told.kind == EventKind.RESPAWN:
        roster.alive.ravel()[row] = 1
        roster.ready[:, subject, knower, world] = 0
    elif told.kind == EventKind.SIGHTING:
        outward = dict(zip(OUTWARD, payload, strict=True))
        learnt = {**outward, "alive": outward["health"] > 0, "role": rules.kits.role.take(outward["kit"])}
        for field, values in {**learnt, "seen": now.tick[knower].take(world)}.items():
            put(getattr(roster, field), values)
        knowledge.statuses.ticks[world, knower, subject] = 0
        casting = np.flatnonzero(outward["skill"] >= 0)
        slot, caster = outward["skill"].take(casting).astype(np.intp), row.take(casting)
        skill = outward["kit"].take(casting) * rules.skill_slots + slot
        began = roster.seen.take(caster) + outward["windup"].take(casting) - rules.skills.windup.take(skill)
        roster.ready.ravel()[slot * roster.seen.size + caster] = began + rules.skills.cooldown.take(skill)
    elif told.kind == EventKind.STATUS:
        for column, values in zip([*(getattr(roster, f) for f in INWARD), *roster.cooldown], payload, strict=False):
            put(column, values)
    elif told.kind == EventKind.HIT:
        dealt, taken, *_ = payload
        for column, values in zip(knowledge.felt.columns.values(), payload, strict=True):
            column[world, subject] = values
        roster.hurt.ravel()[row] = np.minimum(taken, rules.kits.health.take(roster.kit.take(row)))
        now.damage_lead[knower] += _totals(world, dealt - taken, count)
    elif told.kind == EventKind.NOISE:
        roster.heard.ravel()[row], roster.heard_direction.ravel()[row] = now.tick[knower].take(world), payload[0]
