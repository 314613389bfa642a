"""What the squads know of themselves and the enemy, as facts, goals and Strategies read it."""

from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fogline.baselines.goap.doctrine import Doctrine, squad_sizes
from fogline.baselines.utility.senses import Senses
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import CONTROL, ELIMINATION, MODDED, RAID

_OF_THE_TEAM = {"enemy_known", "trail", "rivals", "lair", "due"}


class Situation:
    """The context of every fact, goal and Strategy. Each column of a Report is an attribute: (squads, worlds).

    `enemy_known`, `trail`, `rivals` and `lair` are the whole team's: (worlds,).
    """

    def __init__(self, state: TeamWorldState, seed: int, doctrine: Doctrine, reports: Array) -> None:
        self.state, self.doctrine, self._seed, self._reports = state, doctrine, seed, reports
        self.rules, self.mode, self.shape = state.rules, state.rules.game.mode, reports.shape[::-1]
        self.sizes = squad_sizes(self.mode, int(self.rules.teams.size[state.team]), doctrine)
        self.number = np.arange(len(self.sizes))[:, None]
        self.squad_of = self.number.repeat(self.sizes)  # (members,)
        self.tick = state.tick.copy()  # (worlds,)
        self.has_errands = self.mode in (RAID, MODDED)  # There may be work to do, or something to deliver.
        if self.mode != MODDED:  # Only a mod's goals come and go. Elsewhere a plain bool saves the arithmetic.
            self.posted: Any = bool(self.mode == CONTROL)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (self._reports.dtype.names or ()):
            raise AttributeError(f"a Situation has no {name!r}")
        column = self._reports[name].T
        vars(self)[name] = np.array(column[0] if name in _OF_THE_TEAM else column, order="C")
        return vars(self)[name]

    @cached_property
    def senses(self) -> Senses:
        return Senses(self.state, self._seed)

    @cached_property
    def board(self) -> Array:
        """(worlds,)"""
        return self.state.board.astype(np.intp)

    @cached_property
    def home(self) -> Array:
        """(worlds,)"""
        return self.rules.frames.home[self.state.map, self.state.team]

    @cached_property
    def cell(self) -> Array:
        """(members, worlds)"""
        return self.senses.roster.cell[self.senses.own]

    @cached_property
    def alive(self) -> Array:
        """(members, worlds)"""
        return self.senses.members(int(self.doctrine.touch))

    @property
    def can_hide(self) -> bool:
        """Whether the game is one in which to let the others fight: a closing zone, and the last to stand wins."""
        return self.mode == ELIMINATION and self.rules.game.zone_damage > 0 and not self.rules.game.respawn

    def over_members(self, reduce: np.ufunc, values: Array) -> Array:
        """(squads, ...) from (members, ...)."""
        members = pairwise(accumulate(self.sizes, initial=0))
        return np.array([reduce.reduce(values[first:end], dtype=values.dtype) for first, end in members])

    def way(self, cell: Array, goal: Array) -> Array:
        """The steps from cell to cell, each (..., worlds)."""
        return self.rules.path(self.board, cell, goal)[0]

    def enemies_near(self, cells: Array, radius: float) -> Array:
        """How many enemies were lately seen within `radius` of each of `cells` (..., worlds)."""
        roster, foes, (y, x) = self.senses.roster, self.senses.foes, np.divmod(cells, self.rules.side)
        dx, dy, seen = roster.x[foes] - x[..., None, :], roster.y[foes] - y[..., None, :], roster.seen[foes]
        near = (dx * dx + dy * dy <= radius * radius) & (seen >= 0) & (self.tick - seen <= self.doctrine.memory)
        return near.sum(axis=-2, dtype=np.int16)
