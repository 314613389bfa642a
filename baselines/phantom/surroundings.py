"""What lies around each phantom this tick, as its Actions ask about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.kits import kit_tables
from fogline.baselines.common.navigation import at_work, door_ahead, point_to_win, swerve
from fogline.baselines.phantom.state import NO_LOCATION, NO_STATE, location_code, location_parts
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import CONTROL, ELIMINATION

UNAVAILABLE = -1  # in place of a game action
_WORST = np.int32(1 << 24)
_TRAIL = 6  # ticks for which an enemy out of sight is still worth following


class Surroundings:
    """The n sessions that `state` shows, in one row: every array here is (n,)."""

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self._seed = state, state.rules, seed
        self.count = state.shape[0] * state.shape[1]
        self.cell, self.facing, self.kit = (self.each(a) for a in (state.me.cell, state.me.facing, state.me.kit))
        self.board, self.legal = self.each(state.board), self.each(state.legal).view(np.int64)
        self.location = location_code(self.each(state.me.x), self.each(state.me.y), self.facing)
        self.able = self.allows(FACE)  # alive, and neither stunned nor winding up
        self.free_steps = (self.legal >> RUN & 255).astype(np.int16)  # a bit for each direction that the mask allows
        self.may_step = self.each(state.me.lag) == 0  # not in the middle of a slow step
        self.last_action = self.each(state.last_actions)  # the game action executed last tick
        self.enemy_in_sight = self.each(state.enemies.visible[..., 0]) > 0
        self.can_attack = self.legal >> CAST & kit_tables(self.rules).blows.take(self.kit) != 0  # ready, and in reach
        self.at_work = self.each(at_work(state))  # on a raid's site, with work left to do
        self.wounds = self.rules.kits.health.take(self.kit) - self.each(state.me.health)
        self._hand = (self.draw(0) < 0.5).astype(np.int16)  # which way it swerves
        self._closed, self._zone = self.each(state.closed), self.each(state.zone)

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
        action = swerve(self._hand, heading, self.free_steps).astype(np.int16)
        action *= (way > 1) | (action == RUN + heading)  # Nothing is gained by circling a cell that is taken.
        action += (action != IDLE) * np.int16(gait - RUN)
        shut = door_ahead(self.rules, self.rules.place(self.board, self.cell), heading, self._closed)
        return np.where(shut & (way > 0), INTERACT, action)

    def cell_at(self, location: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """The cells of Location codes, for the agents `rows`, and the ways there: NO_PATH if off the map."""
        x, y, _ = location_parts(location)
        on_map = (np.maximum(x, y) < self.rules.side) & (location < NO_LOCATION)
        cell = self.rules.cell(x, y) * on_map
        return cell, np.where(on_map, self.rules.path(self.board[rows], self.cell[rows], cell)[0], NO_PATH)

    def safe(self, cell: Array, rows: Array | slice = slice(None)) -> Array:
        """Whether those cells lie within the zone, if there is one."""
        if not self.rules.game.zone_damage:
            return np.ones(len(cell), bool)
        return self.rules.cells.ring.take(self.rules.place(self.board[rows], cell)) <= self._zone[rows]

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
        state, kits, each = self.state, kit_tables(self.rules), self.each
        slots = range(TARGET_SLOTS)
        health = [each(state.enemies.health[..., slot]).astype(np.int32) for slot in slots]
        winding = [each(state.enemies.windup[..., slot]) > 0 for slot in slots]
        wounds = [self.wounds, *(each(state.allies.wounds[..., slot - 1]) for slot in slots[1:])]
        threatened = self.enemy_in_sight & (each(state.enemies.distance[..., 0]) <= kits.range.max())
        actions = np.full((SKILL_SLOTS + 1, self.count), UNAVAILABLE, np.int16)
        useful = np.zeros(actions.shape, bool)
        for skill in range(SKILL_SLOTS):
            first = CAST + skill * TARGET_SLOTS
            aims = (self.legal >> first & 15).astype(np.uint8)
            rows = np.flatnonzero(aims)
            aims, kit = aims[rows], self.kit[rows]
            hostile, heal, breaks = kits.hostile[skill, kit], kits.heal[skill, kit], kits.breaks[skill, kit]
            # The lowest rank is best: a wind-up that the skill breaks, then the weakest enemy or most wounded ally.
            best = np.full(len(rows), _WORST)
            for slot in slots:
                rank = np.where(hostile, health[slot][rows] - (breaks & winding[slot][rows]) * (1 << 16), 0)
                rank -= ~hostile * wounds[slot][rows]
                best = np.where(aims >> slot & 1, np.minimum(best, rank * TARGET_SLOTS + slot), best)
            actions[skill, rows] = first + best % TARGET_SLOTS
            useful[skill, rows] = hostile | np.where(heal > 0, -(best // TARGET_SLOTS) * 2 >= heal, threatened[rows])
        return actions, useful

    def _objective(self) -> Array:
        state, rules = self.state, self.rules
        if rules.game.mode == CONTROL:
            return self.each(point_to_win(state, NO_PATH)[0])
        goal = self.each(state.objectives.cell[..., 0])
        if rules.game.mode == ELIMINATION:
            # The team searches together: the centre, the rival's home, then by turns anywhere and there again.
            turn = state.tick // rules.side
            anywhere = (rng.draws(state.key, self._seed % 2**32 << 16, turn) % rules.num_cells).astype(np.int16)
            search = np.where(self.each(turn % 2 == 1), self.each(state.objectives.cell[..., 1]), self.each(anywhere))
            searching = self.each(turn > 0) & (self.way(search) < NO_PATH) & self.safe(search) & self.safe(self.cell)
            goal = np.where(searching, search, goal)
        return goal


class Mind(Component):
    """What each phantom remembers."""

    state = column(np.int32, NO_STATE)  # the State in hand, and
    source = column(np.int8)  # what chose it,
    attempts = column()  # the ticks spent on its Action,
    done = column(bool)  # whether that has been performed,
    nearest = column(initial=NO_PATH)  # how near its Location has been,
    stalled = column()  # and the ticks since the last progress
    first = column(np.int32, NO_STATE)  # the last two States completed
    second = column(np.int32, NO_STATE)
    waited = column()  # ticks with nothing to do
    astray = column(bool)  # in the present fight it has had to give up one of its player's States
    player = column(np.int64, -1)  # whom it follows, and
    game = column(np.int64)  # in which of that player's games,
    cursor = column(np.int64)  # the place of the queue's next State,
    index = column(np.int64)  # and that of the State in hand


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
    journey: Array  # it is placed, and its Action leads there by itself
