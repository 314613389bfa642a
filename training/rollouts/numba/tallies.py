"""The tallies, which the step writes for each world while it is in the cache. So it need not build `slots`."""

from typing import NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import cell_of
from fogline.envs.jit.intrinsics import on_stack
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS, Roster, Situation, Slots
from fogline.envs.observations.layout import MAX_PATH
from fogline.envs.observations.numba.writing import Source, blank
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.modes import TO_STAND, TO_WORK
from fogline.envs.tables.records import HEADING_BITS, NO_ROLE, Packed
from fogline.training.rollouts.tallied import AT, COUNT


class Target(NamedTuple):
    tallies: Array  # (worlds, 2 * learning teams, COUNT)
    weights: Array  # (2 * learning teams, teams): what each team's sums count for
    scales: Array  # (COUNT,)


def write_tallies(source: Source, target: Target, world: int, row: int) -> None:
    rules, w, out, sums = source.rules, at(world), target.tallies[at(row)], on_stack(np.int32, COUNT)
    for part in range(len(out)):
        blank(out[part])
    for t in range(len(rules.teams)):
        team = rules.teams[t]
        blank(sums)
        for u in range(team.first, team.first + team.size):
            knower = at(team.first_knower + (u - team.first) * team.private)
            now, roster = source.situation[w, knower], source.roster[w, knower]
            _add_game(rules, t, now, roster, sums)
            _add_unit(rules, now, roster, roster[at(u)], source.slots[w, at(u)], sums)
        for part in range(len(out)):
            weight = target.weights[part, t]
            for column in range(COUNT):
                out[part, column] += np.float32(sums[column]) * target.scales[column] * weight


@inline
def _add_game(rules: Packed, t: int, now: Situation, roster: Rows[Roster], sums: Array) -> None:
    game, team, first_kind = rules.game[0], rules.teams[t], now.goal_kind[0] * (now.goals > 0)
    sums[AT.clock] += game.clock - now.tick
    sums[AT.score] += min(now.scores[t], game.top_score)
    sums[AT.control] += first_kind == TO_STAND
    sums[AT.raid] += first_kind >= TO_WORK
    for ally in range(team.first, team.first + team.size):
        sums[AT.allies] += roster[at(ally)].alive


@inline
def _add_unit(rules: Packed, now: Situation, roster: Rows[Roster], me: Roster, slots: Slots, sums: Array) -> None:
    sums[at(AT.guard + (me.role & 3))] += me.role != NO_ROLE
    sums[AT.respawn] += me.respawn
    if not me.alive:
        return
    sums[AT.alive] += 1
    sums[AT.health] += me.health
    sums[AT.mana] += me.mana
    sums[AT.potions] += me.potions
    sums[AT.windup] += me.windup
    sums[AT.stun] += me.stun
    sums[AT.slow] += me.slow
    sums[AT.block] += me.block
    sums[AT.carrying] += me.carrying
    sums[AT.on_objective] += slots.on_objective
    for slot in range(SKILL_SLOTS):
        sums[AT.cooldown_0 + slot] += me.cooldown[slot]
    game, paths = rules.game[0], rules.paths[at(now.board)]
    here = cell_of(game, me)
    if slots.enemy[0] >= 0:
        sums[AT.nearest_path] += min(paths[cell_of(game, roster[at(slots.enemy[0])]), here] >> HEADING_BITS, MAX_PATH)
    for slot in range(min(now.goals, OBJECTIVE_SLOTS)):
        goal = at(slots.goal[slot])
        sums[AT.objectives_path + slot] += min(paths[at(now.goal_cell[goal]), here] >> HEADING_BITS, MAX_PATH)
        sums[AT.objectives_owner + slot] += now.goal_owner[goal]
        sums[AT.objectives_progress + slot] += now.goal_progress[goal]
    if game.zone_damage:
        sums[AT.zone_margin] += now.zone - rules.cells[at(now.board), here].ring
