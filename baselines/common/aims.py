"""The goal that each session goes for, in NumPy. It is the choice that `rush` makes in compiled code."""

from functools import cached_property

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import LANDMARK, MODDED, TO_CARRY, TO_STAND, TO_WORK


class Aims:
    """For sessions that know the same and stand on `here`. Arrays are (sessions, worlds).

    A carrier delivers. Any other unit takes the first goal in its slots that the team lacks, or else the nearest.
    """

    def __init__(self, state: TeamWorldState, here: Array) -> None:
        self._state, self._here, self._worlds = state, here, np.arange(state.shape[0])
        self._modded = state.rules.game.mode == MODDED
        self._kinds = kinds = self._column("kind")  # This and the next are (goals, worlds).
        self._for_all, self._to_work = kinds != LANDMARK, kinds == TO_WORK
        self.delivers = np.zeros(here.shape, bool)  # It carries something, and has somewhere to take it.
        if self._modded:  # Only here do goals come and go, and carriers deliver alone: a raid's whole team goes home.
            present = np.arange(len(kinds))[:, None] < state._situation("goals")
            self._to_deliver = present & (kinds == TO_CARRY)
            self._for_all &= present & ~self._to_deliver
            self._to_work &= present
            self.delivers |= (state.me.carrying.T > 0) & self._to_deliver.any(axis=0)
        self.has_work = bool(self._to_work.any())

    @cached_property
    def found(self) -> Array:
        """Whether it has a goal. If not, `cell` and `radius` mean nothing."""
        return self.delivers | self._for_all.any(axis=0)

    @cached_property
    def cell(self) -> Array:
        return self._cells.take(self._chosen)

    @cached_property
    def radius(self) -> Array:
        if not self._modded:
            return np.full(self._here.shape, self._state.rules.game.radius, np.int16)
        return self._column("radius").take(self._chosen)

    @cached_property
    def is_work(self) -> Array:
        """Whether there is work to do at its goal."""
        return self._to_work.take(self._chosen)

    @cached_property
    def at_work(self) -> Array:
        """Whether it stands where there is work to do."""
        inside = np.zeros(self._here.shape, bool)
        if self.has_work:
            radii = self._column("radius")
            for goal in np.flatnonzero(self._to_work.any(axis=1)):
                steps, _ = self._state.rules.path(self._state.board, self._here, self._cells[goal])
                inside |= (steps <= radii[goal]) & self._to_work[goal]
            inside &= self._state.me.alive.T > 0
        return inside

    @cached_property
    def _cells(self) -> Array:
        return self._column("cell")

    @cached_property
    def _chosen(self) -> Array:
        """A flat index into (goals, worlds)."""
        state, count = self._state, len(self._worlds)
        if not self._for_all[1:].any():
            chosen = np.tile(self._worlds, (len(self._here), 1))
        else:
            lacked = self._for_all & ((self._kinds != TO_STAND) | (self._column("owner") < 1))
            slots = np.array(state._of_sessions(state._knowledge.slots.goal).T, order="C")
            index = np.maximum(slots, 0).astype(np.intp) * count + self._worlds
            wanted, goal = lacked.take(index) & (slots >= 0), np.maximum(slots[0], 0)
            for slot in reversed(range(len(slots))):
                goal += (slots[slot] - goal) * wanted[slot]
            chosen = goal.astype(np.intp) * count + self._worlds
        if self._modded:
            rest = np.nonzero(~self._for_all.take(chosen) | self.delivers)
            world = rest[1]
            steps, _ = state.rules.path(state.board[world], self._here[rest], self._cells[:, world])
            suits = np.where(self.delivers[rest], self._to_deliver[:, world], self._for_all[:, world])
            chosen[rest] = np.where(suits, steps, NO_PATH + 1).argmin(axis=0) * count + world
        return chosen

    def _column(self, name: str) -> Array:
        """(goals, worlds)"""
        values = self._state._situation(f"goal_{name}")[:, : self._state.rules.most_goals]
        return np.array(values.T, np.int16, order="C")
