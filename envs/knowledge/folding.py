"""Folding events into what a team knows."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventBatch, EventKind
from fogline.envs.knowledge.records import NEVER, Knowledge
from fogline.envs.support.columns import Array


def fold(knowledge: Knowledge, team: int, told: EventBatch) -> None:
    """Let `team` learn from events of one kind."""
    rules, now, roster = knowledge.rules, knowledge.situation.T, knowledge.roster.T
    world, subject, payload = told.world, told.subject, told.payload
    if not world.size:
        return
    if told.kind >= EventKind.DEATH and told.kind != EventKind.END:
        _fold_unit(knowledge, team, told)
    elif told.kind == EventKind.START:
        for column in (*knowledge.situation.columns.values(), *knowledge.roster.columns.values()):
            column[world, team] = 0
        game_map, low, high = payload
        now.map[team, world], now.board[team, world] = game_map, rules.frames.board[game_map, team]
        now.key[team, world] = high.astype(np.uint16).astype(np.uint32) << 16 | low.astype(np.uint16)
        now.closed[team, world] = (1 << rules.boards.doors[now.board[team, world]].astype(np.int64)) - 1
        now.first_tick[team, world] = NEVER
        now.site[team, world] = now.rank[team, world] = now.owner[:, team, world] = -1
        roster.alive[:, team, world] = 1
        roster.seen[:, team, world] = roster.heard[:, team, world] = NEVER
    elif told.kind == EventKind.CLOCK:
        now.tick[team, world], now.zone[team, world] = payload
        first = now.first_tick[team, world]
        now.first_tick[team, world] = np.where(first == NEVER, payload[0], first)
        now.doors_seen[team, world] = roster.hurt[rules.units_of[team], team, world] = 0
    elif told.kind == EventKind.SCORE:
        now.scores[subject, team, world] = payload[0]
    elif told.kind == EventKind.POINT:
        now.owner[subject, team, world], now.progress[subject, team, world] = payload
    elif told.kind == EventKind.QUEST:
        now.site[team, world], now.work[team, world], now.hold[team, world] = payload
    elif told.kind == EventKind.DOOR:
        bit = np.uint32(1) << subject.astype(np.uint32)
        seen, closed = (_totals(world, bits, now.tick.shape[1]).astype(np.uint32) for bits in (bit, bit * payload[0]))
        now.doors_seen[team] |= seen
        now.closed[team] = now.closed[team] & ~seen | closed
    elif told.kind == EventKind.END:
        now.ended[team, world], now.rank[team, world], now.margin[team, world] = 1, payload[0], payload[1]


def _totals(world: Array, values: Array, count: int) -> Array:
    return np.bincount(world, values, count).astype(np.int64)


def _fold_unit(knowledge: Knowledge, team: int, told: EventBatch) -> None:
    rules, now, roster = knowledge.rules, knowledge.situation.T, knowledge.roster.T
    world, subject, payload = told.world, told.subject, told.payload
    count, size = now.tick.shape[1], int(rules.teams.size[team])
    row = (subject.astype(np.intp) * rules.num_teams + team) * count + world  # flat index into the roster

    def put(column: Array, values: Array) -> None:
        if row.shape[1:] == (count,):  # Every world has the same subjects, so whole planes can be copied.
            column[subject[:, 0], team] = values
        else:
            column.ravel()[row] = values

    if told.kind == EventKind.DEATH:
        roster.alive.ravel()[row], roster.health.ravel()[row], roster.seen.ravel()[row] = 0, 0, NEVER
        # Weighted so that a wipe of either side counts the same.
        weight = np.where(rules.team_of[subject] == team, size - rules.num_units, size)
        now.kill_lead[team] += _totals(world, weight, count)
    elif told.kind == EventKind.RESPAWN:
        roster.alive.ravel()[row] = 1
        roster.ready[:, subject, team, world] = 0
    elif told.kind == EventKind.SIGHTING:
        outward = dict(zip(OUTWARD, payload, strict=True))
        learnt = {**outward, "alive": outward["health"] > 0, "role": rules.kits.role.take(outward["kit"])}
        for field, values in {**learnt, "seen": now.tick[team].take(world)}.items():
            put(getattr(roster, field), values)
        casting = np.flatnonzero(outward["skill"] >= 0)
        slot, caster = outward["skill"].take(casting).astype(np.intp), row.take(casting)
        skill = outward["kit"].take(casting) * SKILL_SLOTS + slot
        began = roster.seen.take(caster) + outward["windup"].take(casting) - rules.skills.windup.take(skill)
        roster.ready.ravel()[slot * roster.seen.size + caster] = began + rules.skills.cooldown.take(skill)
    elif told.kind == EventKind.STATUS:
        for column, values in zip([*(getattr(roster, f) for f in INWARD), *roster.cooldown], payload, strict=True):
            put(column, values)
    elif told.kind == EventKind.HIT:
        dealt, taken, _ = payload
        roster.hurt.ravel()[row] = np.minimum(taken, rules.kits.health.take(roster.kit.take(row)))
        now.damage_lead[team] += _totals(world, dealt - taken, count)
    elif told.kind == EventKind.NOISE:
        roster.heard.ravel()[row], roster.heard_direction.ravel()[row] = now.tick[team].take(world), payload[0]
