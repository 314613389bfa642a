"""What a knower's units see: other units, cells and doors."""

import numpy as np

from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import distance
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, World


class Sight:
    """Of the units `own`. `place` is that of all units. Arrays are (things, worlds)."""

    def __init__(self, rules: Rules, world: World, own: slice, place: Array) -> None:
        self.rules, self.match, self.units, self.own, self.place = rules, world.match.T, world.units.T, own, place
        self.full_vision = bool(rules.teams.full_vision[rules.team_of[own.start]])
        self.alive = self.units.health > 0
        # Who is seen now, and who was seen as the skills landed, before anyone died of them.
        self.seen, self.witnessed = self.alive.copy(), np.ones_like(self.alive)
        if not self.full_vision:
            self._look_at_units()
        self.seen[own] = True

    def _look_at_units(self) -> None:
        rules, units, own, others = self.rules, self.units, self.own, self.rules.others(self.own)
        dx, dy = units.x[others] - units.x[own, None], units.y[others] - units.y[own, None]  # (own, others, worlds)
        in_view = self._in_view(dx, dy, self.match.closed)
        if rules.game.hiding:
            enemy = rules.team_of[others, None] != rules.team_of[own.start]
            in_view &= ~(enemy & (units.statuses[others] & rules.game.hiding > 0)) | (
                distance(dx, dy) <= rules.game.near
            )
        self.seen[others] &= (in_view & self.alive[own, None]).any(axis=0)
        self.witnessed[others] = (in_view & (self.alive | (units.fate == DIED))[own, None]).any(axis=0)

    def cells(self, x: Array, y: Array, closed: Array | None = None) -> Array:
        """Whether each cell is seen, through none of the `closed` doors: by default, those that are."""
        units, own = self.units, self.own
        if self.full_vision:
            return np.ones(x.shape, bool)
        closed = self.match.closed if closed is None else closed
        in_view = self._in_view(x - units.x[own, None], y - units.y[own, None], closed)
        return np.asarray((in_view & self.alive[own, None]).any(axis=0))

    def doors(self) -> Array:
        """A door is seen only along a line that crosses no other."""
        rules, board, own = self.rules, self.match.board, self.own
        number = np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None]
        if self.full_vision or rules.game.sighting:
            y, x = np.divmod(rules.boards.door_cell[board, : len(number)].T, rules.side)
            return self.cells(x, y, closed=np.array(-1).astype(np.uint32)) & (number < rules.boards.doors[board])
        bits = rules.cells.doors_seen.take(self.place[own] * 8 + self.units.facing[own]) * self.alive[own]
        return np.asarray(np.bitwise_or.reduce(bits) >> number & 1 == 1)

    def _in_view(self, dx: Array, dy: Array, closed: Array) -> Array:
        rules, units, own = self.rules, self.units, self.own
        in_view = rules.in_view(dx, dy, units.facing[own, None], units.statuses[own, None])
        return in_view & rules.clear_line(self.place[own, None], rules.offset(dx, dy), closed)
