"""What the tricks read of a state, laid out for quick arithmetic."""

from functools import cached_property

import numpy as np

from fogline.baselines.common.aims import Aims
from fogline.baselines.gauntlet.places import places_of
from fogline.envs.actions import CAST, RUN
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import ELIMINATION, MODDED

_TRAIL = 4  # ticks for which an enemy who slips out of sight is still followed


def turned(values: Array) -> Array:
    """With the worlds last and adjacent: NumPy is slow along a short last axis."""
    return np.ascontiguousarray(values.T)


def choose(condition: Array, chosen: Array | int, otherwise: Array | int) -> Array:
    """`np.where` for integers, by arithmetic, which has no branch to mispredict."""
    return otherwise + (chosen - otherwise) * condition


class View:
    """Sessions that know the same. Arrays are (sessions, worlds), or (worlds,) for what they share."""

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self.places = state, state.rules, places_of(state.rules, state.team)
        self.slot = state.slots.astype(np.int16)[:, None]
        self.members = int(state.rules.teams.size[state.team])
        self.tick, self.board, self.map = turned(state.tick), turned(state.board), state.map.astype(np.intp)
        self.dice = turned(state.random(seed) * 256).astype(np.uint8)

        me, enemies = state.me, state.enemies
        self.cell, self.kit, self.facing = turned(me.cell), turned(me.kit).astype(np.intp), turned(me.facing)
        self.legal = turned(state.legal)
        self.casts = self.legal >> np.uint64(CAST) if state.rules.num_actions <= 64 else turned(state.casts)
        self.moves = (self.legal >> np.uint64(RUN)).astype(np.uint8)  # a bit per free direction
        self.aims = Aims(state, self.cell)

        # Of the nearest enemy.
        self.sees = turned(enemies.visible[..., 0]) > 0
        self.tracks = (turned(enemies.known[..., 0]) > 0) & (turned(enemies.age[..., 0]) <= _TRAIL)
        self.dx, self.dy = turned(enemies.dx[..., 0]), turned(enemies.dy[..., 0])
        self.distance, self.clear = turned(enemies.distance[..., 0]), turned(enemies.clear[..., 0]) > 0

    def may(self, action: int) -> Array:
        return self.legal & np.uint64(1 << action) > 0

    def place(self, table: Array, *index: Array | int) -> Array:
        """`table[map, *index]` of one of the `places`."""
        flat = self.map
        for size, number in zip(table.shape[1:], index, strict=True):
            flat = flat * size + number
        return table.take(flat)

    def steps(self, goal: Array) -> Array:
        return self.rules.path(self.board, self.cell, goal)[0]

    def past(self, percent: Array | int) -> Array:
        """Whether that much of the clock has run."""
        return self.tick >= np.multiply(percent, self.rules.game.clock, dtype=np.int32) // 100

    @cached_property
    def objective(self) -> Array:
        """A cell at each unit's goal or, if it has none, at the centre."""
        aims = self.aims
        if self.rules.game.mode == ELIMINATION:
            return self.place(self.places.centre, self.slot)
        cell = self.place(self.places.around, aims.cell, self.slot)
        if self.rules.game.mode != MODDED:
            return cell
        # The places were surveyed for the scenario's radius, and a mod's goal has its own.
        cell = choose(self.rules.path(self.board, cell, aims.cell)[0] > aims.radius, aims.cell, cell)
        return choose(aims.found, cell, self.place(self.places.centre, self.slot))
