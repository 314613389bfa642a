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
    """What the squads know in this tick. Every fact, priority and destination is a function of it.

    The policy makes it. Every array is `(squads, worlds)` unless another shape is given, so a `(worlds,)` array
    broadcasts against the others. Don't change the arrays.

    Only living members count. Under private sight each session has a Situation of its own, in which only the members
    count that it has seen within `Doctrine.touch` ticks. A squad with no such member makes no plan, and its values have
    no meaning.

    Args:
        state: The team's state.
        seed: The policy's seed.
        doctrine: The policy's Doctrine.
        reports: `(worlds, squads)` records, from which the squads' attributes are read.

    **The squad**

    Attributes:
        first: The slot in the team of its first member.
        end: The slot after that of its last member.
        strength: How many members count.
        health: Their health together.
        health_share: That health as a share of their full health, from 0 to 1.
        has_healer: Whether one of them can heal.
        carries: Whether one of them carries something.
        leader: The cell of its leader, which is the member nearest to the target.
        spread: The steps from the leader to the farthest member.

    **Its target**

    Attributes:
        target: The cell that its mission is about: its post, the raid's site and then the team's home, or the goal to
            which it carries something. With none of those, it is the `trail`.
        radius: How many steps from the target count as being there.
        to_target: The steps from the leader to the target.
        target_won: Whether the team owns its post, or the work is done and something is to be carried.
        defenders: How many enemies were seen within `Doctrine.vicinity` cells of the target, and within
            `Doctrine.memory` ticks.
        door_ahead: Whether a closed door stands within the leader's next two steps to the target.
        flank: A cell up to 4 steps to one side of the target. Odd and even squads take opposite sides.
        posted: Whether it has a **post**: one of the control points, goals or carriers that the squads share out. It is
            an array only in a mod's mode. Elsewhere it is one NumPy bool, which is true in `control`.
        point: The number of its post, if it has one.
        runs_errand: Whether it is on an **errand**: it works at a goal, or carries something to one. In a raid the last
            squad goes for the site, and the other does if that one is dead. It has a meaning only if `has_errands`.
        way_round: The target or, for a squad on an errand, a waypoint on a way there that keeps clear of the enemy.
        party: An int64 with a bit for each member, by its slot, of the squads that share this one's mission.

    **Its fight**

    Attributes:
        contact: Whether a member is within `Doctrine.contact` cells of an enemy that was seen in the last 2 ticks.
        opposed: The health of those enemies together.
        outmatched: Whether that is more than `Doctrine.outmatched` times its own health. In `elimination`, the health
            of all squads in contact counts as its own.
        mark: The roster index of the enemy on whom it focuses its fire, or -1.
        has_support: Whether the squad before it has a member to fall back on. For the first squad, that is the last.
        refuge: The cell of that squad's leader, or else the `lair`.

    **The team.** These are `(worlds,)`.

    Attributes:
        enemy_known: Whether an enemy was seen within `Doctrine.memory` ticks, or has just been reported by radio.
        trail: The cell where an enemy was lately seen, or else where it is best looked for.
        rivals: How many other teams still have a living unit.
        lair: The cell at which to lie in wait. With several rivals it is at home, or just inside the coming zone. With
            one it is on the team's own side until `Doctrine.patience`, and then the centre.
        tick: The game's tick.
        due: Whether the squads have yet to plan in this tick. Only the policy needs it.

    **The game**

    Attributes:
        mode: The game mode, as an int: 0 for `elimination`, 1 for `control`, 2 for `raid` and 3 for a mod's.
        has_errands: A plain bool: whether the mode is `raid` or a mod's.
        shape: The tuple `(squads, worlds)`.
        sizes: A tuple of how many members each squad has, dead or alive. Squads take the team's slots in order.
        number: `(squads, 1)`: each squad's number, as in `situation.number == 0`.
        squad_of: `(team size,)`: the squad of each of the team's slots.
        doctrine: The policy's [`Doctrine`][fogline.baselines.goap.Doctrine].
        state: The [`TeamWorldState`][fogline.envs.TeamWorldState].
        rules: The scenario as tables, which is `state.rules`.
    """

    def __init__(self, state: TeamWorldState, seed: int, doctrine: Doctrine, reports: Array) -> None:
        self.state, self.doctrine, self._seed, self._reports = state, doctrine, seed, reports
        self.rules, self.mode, self.shape = state.rules, state.rules.game.mode, reports.shape[::-1]
        self.sizes = squad_sizes(self.mode, int(self.rules.teams.size[state.team]), doctrine)
        self.number = np.arange(len(self.sizes))[:, None]
        self.squad_of = self.number.repeat(self.sizes)  # (members,)
        self.tick = state.tick.copy()  # (worlds,)
        self.has_errands = self.mode in (RAID, MODDED)  # There may be work to do, or something to deliver.
        if self.mode != MODDED:  # Only a mod's goals come and go. Elsewhere one bool saves the arithmetic.
            self.posted: Any = np.bool_(self.mode == CONTROL)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (self._reports.dtype.names or ()):
            raise AttributeError(f"a Situation has no {name!r}")
        column = self._reports[name].T
        vars(self)[name] = np.array(column[0] if name in _OF_THE_TEAM else column, order="C")
        return vars(self)[name]

    @cached_property
    def senses(self) -> Senses:
        """The [`Senses`][fogline.baselines.utility.Senses] of the same state, without the agents' objectives."""
        return Senses(self.state, self._seed)

    @cached_property
    def board(self) -> Array:
        """`(worlds,)`: the number of each map as the team has it. `rules.boards.centre[board]` is its centre."""
        return self.state.board.astype(np.intp)

    @cached_property
    def home(self) -> Array:
        """`(worlds,)`: the cell of the team's home."""
        return self.rules.frames.home[self.state.map, self.state.team]

    @cached_property
    def cell(self) -> Array:
        """`(team size, worlds)`: the cell of each of the team's units, as last known."""
        return self.senses.roster.cell[self.senses.own]

    @cached_property
    def alive(self) -> Array:
        """`(team size, worlds)` bool: which of the team's units count as members of their squads."""
        return self.senses.members(int(self.doctrine.touch))

    @property
    def can_hide(self) -> bool:
        """A plain bool: whether it pays to let the others fight, as in `elimination` with a zone and no respawn."""
        return self.mode == ELIMINATION and self.rules.game.zone_damage > 0 and not self.rules.game.respawn

    def over_members(self, reduce: np.ufunc, values: Array) -> Array:
        """Combine a value of each unit into a value of each squad.

        Args:
            reduce: A NumPy ufunc, such as `np.add`, `np.maximum` or `np.logical_or`.
            values: `(team size, ...)`. Dead members are included, so mask them with `alive`.

        Returns:
            `(squads, ...)`, of the type of `values`. So to count bools, convert them to integers first.
        """
        members = pairwise(accumulate(self.sizes, initial=0))
        return np.array([reduce.reduce(values[first:end], dtype=values.dtype) for first, end in members])

    def way(self, cell: Array, goal: Array) -> Array:
        """Measure shortest paths, through doors open or closed.

        Args:
            cell: `(..., worlds)`: the cells at which they start.
            goal: `(..., worlds)`: the cells at which they end.

        Returns:
            The steps, in the shape to which the two broadcast. Where there is no path, it is 4,095.
        """
        return self.rules.path(self.board, cell, goal)[0]

    def enemies_near(self, cells: Array, radius: float) -> Array:
        """Count the enemies near some cells, among those that were seen within `Doctrine.memory` ticks.

        Args:
            cells: `(..., worlds)`.
            radius: How near, in cells.

        Returns:
            The counts, in the shape of `cells`.
        """
        roster, foes, (y, x) = self.senses.roster, self.senses.foes, np.divmod(cells, self.rules.side)
        dx, dy, seen = roster.x[foes] - x[..., None, :], roster.y[foes] - y[..., None, :], roster.seen[foes]
        near = (dx * dx + dy * dy <= radius * radius) & (seen >= 0) & (self.tick - seen <= self.doctrine.memory)
        return near.sum(axis=-2, dtype=np.int16)
