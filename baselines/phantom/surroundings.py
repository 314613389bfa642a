"""What lies around each phantom this tick, as its Actions ask about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fogline.baselines.phantom.state import NOWHERE, action_of, location_code, location_of, location_parts
from fogline.baselines.rush import DETOURS
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import AT_ENEMY, CONTROL, ELIMINATION, RAID

UNAVAILABLE = -1  # in place of a game action
_WORST = np.int32(1 << 24)
_TRAIL = 6  # ticks for which an enemy out of sight is still worth following


class Surroundings:
    """The n sessions that `state` shows, in one row: every array here is (n,), and is worked out when first used."""

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self._seed = state, state.rules, seed
        self.count = state.shape[0] * state.shape[1]
        self.cell, self.facing, self.kit = (self.each(a) for a in (state.me.cell, state.me.facing, state.me.kit))
        self.board, self.legal = self.each(state.board), self.each(state.legal).view(np.int64)
        self.location = location_code(self.each(state.me.x), self.each(state.me.y), self.facing)

    def each(self, array: Array) -> Array:
        """One of the state's (worlds,) or (worlds, sessions) arrays, as (n,)."""
        return np.repeat(array, self.state.shape[1]) if array.ndim == 1 else array.ravel()

    def allows(self, action: int) -> Array:
        """Whether the mask allows that game action."""
        return self.legal & (1 << action) != 0

    def draw(self, purpose: int) -> Array:
        """Floats in [0, 1), the same for a game whatever batch it is in."""
        return self.state.random(self._seed, purpose).ravel()

    def way(self, cell: Array) -> Array:
        """The length of the path to each cell."""
        return self.rules.path(self.board, self.cell, cell)[0]

    def step(self, cell: Array, gait: int = RUN) -> Array:
        """The game action that leads toward `cell`, opening doors and stepping round others. Idle once there."""
        way, heading = self.rules.path(self.board, self.cell, cell)
        action = DETOURS.take((self._hand * 9 + heading) * 256 + self.free_steps).astype(np.int16)
        action *= (way > 1) | (action == RUN + heading)  # Nothing is gained by circling a cell that is taken.
        action += (action != IDLE) * np.int16(gait - RUN)
        ahead = self.rules.place(self.board, self.cell + self.rules.cell(DX.take(heading), DY.take(heading)))
        shut = (self.rules.cells.door_bit.take(ahead) & self._closed != 0) & (way > 0)
        return np.where(shut, INTERACT, action)

    def cell_at(self, location: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """The cells of Location codes, for the agents `rows`, and the ways there: NO_PATH if off the map."""
        x, y, _ = location_parts(location)
        on_map = (np.maximum(x, y) < self.rules.side) & (location < NOWHERE)
        cell = self.rules.cell(x, y) * on_map
        return cell, np.where(on_map, self.rules.path(self.board[rows], self.cell[rows], cell)[0], NO_PATH)

    def safe(self, cell: Array, rows: Array | slice = slice(None)) -> Array:
        """Whether those cells lie within the zone, if there is one."""
        if not self.rules.game.zone_damage:
            return np.ones(len(cell), bool)
        return self.rules.cells.ring.take(self.rules.place(self.board[rows], cell)) <= self._zone[rows]

    @cached_property
    def able(self) -> Array:
        """Alive, and neither stunned nor winding up."""
        return self.allows(FACE)

    @cached_property
    def free_steps(self) -> Array:
        """A bit for each direction in which the mask allows a step."""
        return (self.legal >> RUN & 255).astype(np.int16)

    @cached_property
    def may_step(self) -> Array:
        """Not in the middle of a slow step."""
        return self.each(self.state.me.lag) == 0

    @cached_property
    def last_action(self) -> Array:
        """The game action executed last tick."""
        return self.each(self.state.last_actions)

    @cached_property
    def enemy_in_sight(self) -> Array:
        return self.each(self.state.enemies.visible[..., 0]) > 0

    @cached_property
    def can_attack(self) -> Array:
        """Some skill that does damage is ready, with a target in reach."""
        return (self.legal >> CAST) & self._kit_bits(self.rules.skills.damage > 0) != 0

    @cached_property
    def at_work(self) -> Array:
        """On a raid's site, with work left to do."""
        if self.rules.game.mode != RAID:
            return np.zeros(self.count, bool)
        return (self.each(self.state.me.on_objective) > 0) & self.each(self.state.work < self.rules.game.work)

    @cached_property
    def quarry(self) -> tuple[Array, Array]:
        """The cell of the nearest known enemy or current objective, and whether the phantom is near enough."""
        state, rules = self.state, self.rules
        goal = self._objective()
        way, enemies = self.way(goal), state.enemies
        to_enemy, age = self.each(state.nearest.path), self.each(enemies.age[..., 0])
        chase = self.enemy_in_sight | ((age > 0) & (age < _TRAIL) & (to_enemy > 1))
        if rules.game.mode == ELIMINATION:
            chase &= self.safe(self.cell)
        else:
            chase &= (to_enemy <= np.maximum(way, 2 * rules.game.radius)) & (self.each(state.me.carrying) == 0)
        enemy = self.cell + rules.cell(self.each(enemies.dx[..., 0]), self.each(enemies.dy[..., 0]))
        # The reach of a kit's cheapest attack is the distance at which it can keep fighting.
        cheapest = np.where(rules.skills.damage > 0, rules.skills.cost, np.iinfo(np.int16).max).argmin(axis=1)
        reach = rules.skills.range[np.arange(len(cheapest)), cheapest].take(self.kit)
        engaged = (self.each(enemies.clear[..., 0]) > 0) & (self.each(enemies.distance[..., 0]) <= reach)
        there = way <= (rules.game.radius if rules.game.mode != ELIMINATION else self.safe(self.cell))
        return np.where(chase, enemy, goal), np.where(chase, engaged, there | (way >= NO_PATH))

    @cached_property
    def casts(self) -> tuple[Array, Array]:
        """By skill slot, (5, n): the cast at the best target or UNAVAILABLE, and whether it would do any good.

        The fifth row stands for a skill that the kit lacks.
        """
        state, skills, each = self.state, self.rules.skills, self.each
        slots = range(TARGET_SLOTS)
        health = [each(state.enemies.health[..., slot]).astype(np.int32) for slot in slots]
        winding = [each(state.enemies.windup[..., slot]) > 0 for slot in slots]
        wounds = [self.wounds, *(each(state.allies.wounds[..., slot - 1]) for slot in slots[1:])]
        threatened = self.enemy_in_sight & (each(state.enemies.distance[..., 0]) <= skills.range.max())
        actions = np.full((SKILL_SLOTS + 1, self.count), UNAVAILABLE, np.int16)
        useful = np.zeros(actions.shape, bool)
        for skill in range(SKILL_SLOTS):
            first = CAST + skill * TARGET_SLOTS
            aims = (self.legal >> first & 15).astype(np.uint8)
            rows = np.flatnonzero(aims)
            aims, kit = aims[rows], self.kit[rows]
            hostile, heal = skills.target[kit, skill] == AT_ENEMY, skills.heal[kit, skill]
            breaks = (skills.interrupt[kit, skill] > 0) | (skills.stun[kit, skill] > 0)
            # The lowest rank is best: a wind-up that the skill breaks, then the weakest enemy or most wounded ally.
            best = np.full(len(rows), _WORST)
            for slot in slots:
                rank = np.where(hostile, health[slot][rows] - (breaks & winding[slot][rows]) * (1 << 16), 0)
                rank -= ~hostile * wounds[slot][rows]
                best = np.where(aims >> slot & 1, np.minimum(best, rank * TARGET_SLOTS + slot), best)
            actions[skill, rows] = first + best % TARGET_SLOTS
            useful[skill, rows] = hostile | np.where(heal > 0, -(best // TARGET_SLOTS) * 2 >= heal, threatened[rows])
        return actions, useful

    @cached_property
    def wounds(self) -> Array:
        return self.rules.kits.health.take(self.kit) - self.each(self.state.me.health)

    def _objective(self) -> Array:
        state, rules = self.state, self.rules
        objectives = state.objectives
        goal = self.each(objectives.cell[..., 0])
        if rules.game.mode == CONTROL:
            for slot in (2, 1, 0):
                wanted = (objectives.present[..., slot] > 0) & (objectives.owner[..., slot] < 1)
                goal = np.where(self.each(wanted), self.each(objectives.cell[..., slot]), goal)
        elif rules.game.mode == ELIMINATION:
            # The team searches together: the centre, the rival's home, then by turns anywhere and there again.
            turn = state.tick // rules.side
            anywhere = (rng.draws(state.key, self._seed % 2**32 << 16, turn) % rules.num_cells).astype(np.int16)
            search = np.where(self.each(turn % 2 == 1), self.each(objectives.cell[..., 1]), self.each(anywhere))
            searching = self.each(turn > 0) & (self.way(search) < NO_PATH) & self.safe(search) & self.safe(self.cell)
            goal = np.where(searching, search, goal)
        return goal

    def _kit_bits(self, skills: Array) -> Array:
        """From (kits, slots) flags: each agent's bits for those skills' casts."""
        return (skills * (15 << TARGET_SLOTS * np.arange(SKILL_SLOTS))).sum(axis=1).take(self.kit)

    @cached_property
    def _hand(self) -> Array:
        return (self.draw(0) < 0.5).astype(np.int16)

    @cached_property
    def _closed(self) -> Array:
        return self.each(self.state.closed)

    @cached_property
    def _zone(self) -> Array:
        return self.each(self.state.zone)


@dataclass
class Task:
    """The State that each phantom is working on. Every array is (n,)."""

    action: Array  # its Action's place in the repertoire
    placed: Array  # whether it has a Location; the next three mean nothing otherwise
    cell: Array
    facing: Array
    way: Array  # the length of the path there
    miming: Array  # it came from the player's queue
    exact: Array  # and the phantom has time to take the Location's facing too
    attempts: Array  # ticks spent on the Action itself
    done: Array  # it has been performed, and is only looping

    @classmethod
    def of(cls, around: Surroundings, state: Array, miming: Array, calm: Array, attempts: Array, done: Array) -> "Task":
        location = location_of(state)
        cell, way = around.cell_at(location)
        return cls(
            action_of(state), location != NOWHERE, cell, location & 7, way, miming, miming & calm, attempts, done
        )
