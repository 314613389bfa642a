"""The world as a mod sees it."""

import weakref
import zlib
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.engine.modding.drafts import DraftTable
from fogline.envs.knowledge.records import WORK
from fogline.envs.scenario.mods import ModSpec, is_cell, is_team
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.limits import MAX_AMOUNT, TICK_BITS
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.records import HEADING_BITS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.checks import EDITABLE, GOAL_COLUMNS, check_within
from fogline.envs.world.records import DIED, DRAWN, RANKED, RESPAWNED, WON, World, own_width

_READ_ONLY = {
    "match": ("map", "board"),
    "units": ("action", "dealt", "taken", "healed", "kills"),
    "points": ("claimant", "progress"),
}
_DECLARED_BY = {"own": "own_columns", "goals": "goal_names"}
_OF_UNITS: dict[str, Callable[["ModWorld"], Array]] = {
    "team": lambda world: world.rules.team_of,
    "alive": lambda world: world.units.health > 0,
    "cell": lambda world: world.units.y * world.rules.side + world.units.x,
    "died": lambda world: world._column("units", "fate") == DIED,
    "respawned": lambda world: world._column("units", "fate") == RESPAWNED,
    "worked": lambda world: world._column("units", "door") == WORK,
}


class Blows(NamedTuple):
    """One for each unit that a call of `damage` hurt."""

    row: Array
    victim: Array
    source: Array  # an enemy of the victim, or -1
    amount: Array


class Publication(NamedTuple):
    """One for each knower that gets an event."""

    row: Array
    knower: Array
    event: Array
    values: Array  # (events, fields)


class ModWorld:
    """The truth as a [`Mod`][fogline.envs.Mod] reads and changes it, in tables such as `world.units.health`.

    Every array has a row per world, and `len(world)` counts them. Units are ordered team by team, and positions are in
    the map's frame. A cell is the number `y * world.rules.side + x`. Give an array (worlds,) an axis, `[:, None]`,
    before it meets a wider one.

    A column that can be changed holds 64-bit integers. Change it in place, or assign to it. A fraction is refused, so
    round it. The [`World`][fogline.envs.world.records.World] says what the columns mean.

    | table | shape | can be changed | can only be read |
    |---|---|---|---|
    | `units` | (worlds, units) | see below | see below |
    | `sides` | (worlds, teams) | `score`; in a raid, `site`, `work` and `hold` instead | `size` |
    | `match` | (worlds,) | `closed`, a bit for each door | `tick`, `map`, `board` |
    | `points` | (worlds, points) | `owner` | `claimant`, `progress` |
    | `statuses` | (worlds, units, statuses) | `ticks` | |
    | `pickups` | (worlds, pickups) | `wait` | |
    | `goals` | (worlds, teams, goals) | see below | |
    | `own` | (worlds,) or (worlds, width) | the mod's `own_columns` | |

    **Units.** These columns can be changed: `x`, `y`, `facing`, `health`, `mana`, `potions`, `cooldown` (with a last
    axis of skill slots), `skill`, `windup`, `target`, `aim_x`, `aim_y`, `stun`, `slow`, `block`, `lag`, `respawn`,
    `carrying`, `luck`, and in `start` also `kit`.

    These can only be read: `alive`, `cell`, and `team`, whose shape is (units,); and of this tick so far `action`,
    `dealt`, `taken`, `healed`, `kills`, `died`, `respawned` and `worked`.

    A unit whose health falls to 0 dies in that tick, and stops `carrying`. One whose health rises from 0 returns where
    it lies.

    **Scores** are 0 to 30,000. A team wins when its `score` reaches the scenario's `objective.score`.

    **Goals** tell a team where to go, and only a mod with `goal_names` has them. Bots, observations and the viewer read
    them, but the mod alone decides who scores. They stay as they are until you change them. A team is told only its own
    goals, but in full, so an `owner` or a `cell` can reveal an unseen enemy.

    | column | at the start | meaning |
    |---|---|---|
    | `cell` | -1 | Where it is, on floor or in a door. At -1 the team has no such goal. |
    | `radius` | `objective.radius` | How many steps from the cell count as being there. |
    | `kind` | `STAND` | What to do there, as a [`GoalKind`][fogline.envs.GoalKind]. |
    | `owner` | -1 | The Team ID that holds it. Bots take what their team lacks, and guard what it has. |
    | `progress` | 0 | In percent. The `objective` reward counts a team's highest as that share of a point. |

    **Checks.** What a mod writes is checked when its method returns. A value must be one that the scenario itself could
    reach: `health` is at most the kit's, and `stun` at most that of the longest skill. For a longer effect, set it
    again each tick. No unit may stand in a wall, in cover, in a closed door or on another unit. An impossible world or
    an exception raises an [`InputError`][fogline.envs.InputError] that names the mod, and the world and column or the
    line. That tick is then played without the mod's changes.

    Attributes:
        ids: (worlds,): the arena's number of each world.
        rules: The scenario's constant tables, such as `rules.kits.health[kit]` and `rules.game.radius`.
    """

    rules: Rules
    ids: Array
    _truth: World
    _mod: int  # its place among the scenario's
    _rows: Array | slice  # of the truth
    _tables: dict[str, DraftTable]
    _blows: list[Blows]
    _publications: list[Publication]
    _verdicts: list[tuple[Array, Array]]  # rows, and the verdict on each

    def __init__(self, rules: Rules, truth: World, mod: int, ids: Array, rows: Array | slice) -> None:
        """The engine makes one for a `mod`, from the `rules` and the `rows` of the `truth` with these world `ids`."""
        vars(self).update(rules=rules, ids=ids, _truth=truth, _mod=mod, _rows=rows)
        vars(self).update(_tables={}, _blows=[], _publications=[], _verdicts=[])

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(f"world.{name} cannot be set: change a table's column, such as world.sides.score")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (*EDITABLE, "goals", "own"):
            raise AttributeError(
                str(unknown("part of the world", name, (each for each in dir(self) if each[0] != "_")))
            )
        vars(self)[name] = self._tables[name] = self._table(name)
        return self._tables[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *EDITABLE, "goals", "own"})

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def homes(self) -> Array:
        """(worlds, teams): the cell in the middle of each team's spawn cells."""
        return read_only(self.rules.frames.world_home[self.match.map].astype(np.int64))

    @cached_property
    def objectives(self) -> Array:
        """(worlds, objectives): the cells that the map marks with `*`, padded with -1."""
        boards, board = self.rules.boards, self.match.board
        cells = boards.objective_cell[board, : boards.objectives.max()].astype(np.int64)
        return read_only(np.where(np.arange(cells.shape[1]) < boards.objectives[board, None], cells, -1))

    def steps(self, start: Any, end: Any) -> Array:
        """Look up the lengths of shortest paths. Doors count as open, and units are ignored.

        Args:
            start: Cells (worlds, ...). A cell of -1 is refused.
            end: Cells that broadcast with `start`.

        Returns:
            The number of steps between each pair, or 4,095 where there is no path.
        """
        cells, start, end = self.rules.num_cells, self._cells("steps()", start), self._cells("steps()", end)
        board = self._first_paths.reshape(-1, *[1] * (max(start.ndim, end.ndim) - 1))
        index = board + end.astype(np.intp, copy=False) * cells + start.astype(np.intp, copy=False)
        return (self.rules.packed.paths.take(index.T).T >> HEADING_BITS).view(np.int16)

    def sees(self, cell: Any) -> Array:
        """Tell which units have a cell in sight.

        Args:
            cell: One cell for each world, (worlds,).

        Returns:
            A bool array (worlds, units). With full vision, all living units see it.
        """
        rules, units, match, cell = self.rules, self.units, self.match, self._cells("sees()", cell)
        y, x = np.divmod(self._whole("the cell of sees()", cell, (len(self),), 0, rules.num_cells)[:, None], rules.side)
        dx, dy, ticks = x - units.x, y - units.y, self.statuses.ticks
        in_view = rules.in_view(dx, dy, units.facing, (ticks > 0) @ (1 << np.arange(ticks.shape[2])))
        place, closed = rules.place(match.board[:, None], units.cell), match.closed[:, None].astype(np.uint32)
        in_view &= rules.clear_line(place, rules.offset(dx, dy), closed)
        return np.asarray(units.alive & (in_view | (rules.teams.full_vision[rules.team_of] > 0)))

    def by_team(self, values: Array) -> Array:
        """Sum `values` (worlds, units, ...) over each team's units, and return (worlds, teams, ...)."""
        if np.shape(values)[:2] != (shape := (len(self), self.rules.num_units)):
            raise InputError(f"by_team() needs an array (worlds, units), here {shape}, not {np.shape(values)}")
        return np.stack([values[:, own].sum(axis=1).T for own in self.rules.units_of], axis=-2).T

    def random(self, purpose: str, *shape: int) -> Array:
        """Draw random numbers. Use no other generator, or a seed would not repeat its game.

        They depend only on the game's seed, the tick, the mod and the purpose. So a game plays the same in any batch.

        Args:
            purpose: Any text. Give each draw within one tick another.
            *shape: The shape of one world's numbers.

        Returns:
            Floats `(worlds, *shape)` in [0, 1).
        """
        name = np.uint64(zlib.crc32(str(purpose).encode()) << TICK_BITS)
        stream = rng.draws(self._column("match", "seed"), rng.MOD, self._mod)
        stream = rng.draw(stream, name | self._column("match", "tick").astype(np.uint64))
        draws = rng.draw(stream[:, None], np.arange(np.prod(shape, dtype=int), dtype=np.uint64))
        return np.asarray((draws >> 11) * 2.0**-53).reshape(len(self), *shape)

    def random_cell(self, purpose: str, *shape: int) -> Array:
        """Draw cells evenly from those that units can reach.

        Args:
            purpose: Any text, as for `random`.
            *shape: The shape of one world's cells.

        Returns:
            Cells `(worlds, *shape)`. They may repeat, and may be occupied.
        """
        boards, which = np.unique(self.match.board, return_inverse=True)
        reachable = self.rules.packed.paths[boards, self.rules.boards.centre[boards]] >> HEADING_BITS < NO_PATH
        counts, which = reachable.sum(axis=1), which.reshape(-1, *[1] * len(shape))
        number = (self.random(purpose, *shape) * counts[which]).astype(np.intp)
        return np.asarray(np.nonzero(reachable)[1][(counts.cumsum() - counts)[which] + number])

    def damage(self, amounts: Any, by: Any = -1) -> None:
        """Hurt living units. They feel it as a hit, and it counts in the rewards.

        Blocks and statuses don't change the amounts.

        Args:
            amounts: The health to take, as integers that broadcast to (worlds, units).
            by: For each victim, the unit that deals the damage, or -1 for none. If it is the victim's enemy, it is
                credited with the damage and the kill.
        """
        health, team_of = self.units.health, self.rules.team_of
        amounts = self._whole("the amounts of damage()", amounts, health.shape, 0, MAX_AMOUNT)
        by = self._whole("`by` of damage()", by, health.shape, -1, self.rules.num_units - 1)
        row, victim = at = np.nonzero((amounts > 0) & (health > 0))
        health[at] = np.maximum(health[at] - amounts[at], 0)
        source = np.where(team_of[by[at]] == team_of[victim], -1, by[at])
        self._blows.append(Blows(row, victim, source, amounts[at]))

    def end(self, where: Any, winner: Any = None) -> None:
        """End games in this tick.

        Args:
            where: A bool mask (worlds,) of the games to end.
            winner: A Team ID, or -1 for a draw: one for all worlds, or an array (worlds,). With None, the teams rank as
                they do when the clock runs out.
        """
        where, verdict = self._mask("end()", where, axes=1), np.full(len(self), RANKED)
        if winner is not None:
            winner = self._whole("the winner of end()", winner, where.shape, -1, self.rules.num_teams - 1, where)
            verdict = np.where(winner < 0, DRAWN, WON + winner)
        self._verdicts.append((np.flatnonzero(where), verdict[where]))

    def publish(self, name: str, where: Any = True, team: Any = None, session: Any = None, **fields: Any) -> None:
        """Send events to teams, through the broker.

        A team reads the last of each name with [`TeamWorldState.latest`][fogline.envs.TeamWorldState.latest], and the
        built-in observations show it. In one tick a team can get 16 events of mods, or as many as the game has units if
        that is more, up to 127.

        Args:
            name: A name in the mod's `event_fields`.
            where: A bool mask (worlds, ...). One event is sent for each true entry, and the remaining arguments
                broadcast to its shape.
            team: The Team ID that gets each event. The default is all teams.
            session: A place in that team. Under private sight only that session is told, and otherwise the team is.
            **fields: All the fields that the event declares, as integers within ±32,767. A field named `cell` or
                `..._cell` is a cell, and arrives in the frame of the team that gets it. One named `owner` or `..._team`
                is a Team ID. Either may be -1.
        """
        rules, declared = self.rules, self._spec.event_fields
        if name not in declared:
            raise unknown("event in event_fields", name, declared)
        if set(fields) != set(declared[name]):
            raise InputError(f"the event {name!r} has the fields {list(declared[name])}, not {list(fields)}")
        if team is None and session is not None:
            raise InputError("a session is a place in a team: give team= too")
        where = self._mask("publish()", where)
        at = np.unravel_index(np.flatnonzero(where), where.shape)
        if not len(at[0]):
            return

        def entries(what: str, values: Any, low: int, high: int | Array) -> Array:
            return np.asarray(self._whole(f"{what} of the event {name!r}", values, where.shape, low, high, where)[at])

        told = np.ones((len(at[0]), rules.num_knowers), bool)
        if team is not None:
            told &= (teams := entries("the team", team, 0, rules.num_teams - 1))[:, None] == rules.knowers.team
        if session is not None:
            places = entries("the session", session, 0, rules.teams.size.take(np.asarray(team, int), mode="clip") - 1)
            told &= rules.knower_of[rules.teams.first[teams] + places, None] == np.arange(rules.num_knowers)
        event, knower = np.nonzero(told)
        values = np.zeros((len(event), len(fields)), np.int16)
        for column, field in enumerate(declared[name]):
            if is_cell(field):
                y, x = np.divmod(cells := entries(field, fields[field], -1, rules.num_cells - 1)[event], rules.side)
                if (off := (cells >= 0) & ((x >= rules.game.width) | (y >= rules.game.height))).any():
                    raise InputError(f"{field} of the event {name!r} is {cells[off][0]}, which is off the map")
                values[:, column] = np.where(
                    cells < 0, -1, rules.cell(*rules.to_frame(rules.knowers.team[knower], x, y))
                )
            else:
                low, high = (-1, rules.num_teams - 1) if is_team(field) else (-MAX_AMOUNT, MAX_AMOUNT)
                values[:, column] = entries(field, fields[field], low, high)[event]
        number = np.full(len(event), list(rules.event_fields).index(name))
        self._publications.append(Publication(at[0][event], knower, number, values))

    @property
    def _spec(self) -> ModSpec:
        return self.rules.scenario.mods[self._mod]

    @cached_property
    def _first_paths(self) -> Array:
        """Where each world's board begins in the flat table of paths."""
        return self._column("match", "board").astype(np.intp) * self.rules.num_cells**2

    def _column(self, table: str, name: str) -> Array:
        return np.array(getattr(self._truth, table).columns[name][self._rows], order="F")

    def _table(self, name: str) -> DraftTable:
        if name in _DECLARED_BY and not getattr(self._spec, _DECLARED_BY[name]):
            raise InputError(f"world.{name} is only for a mod that declares {_DECLARED_BY[name]}")
        if name == "own":
            return DraftTable(name, own_columns(self.rules, self._truth, self._mod), self._rows, {})
        columns = getattr(self._truth, name).columns
        writable = {column: columns[column] for column in (GOAL_COLUMNS if name == "goals" else EDITABLE[name])}
        world = weakref.proxy(self)  # Without a circle of references, the copies are freed at once.
        derived = {column: partial(ModWorld._column, world, name, column) for column in _READ_ONLY.get(name, ())}
        if name == "units":
            derived |= {column: partial(read, world) for column, read in _OF_UNITS.items()}
        return DraftTable(name, writable, self._rows, derived)

    def _cells(self, call: str, given: Any) -> Array:
        cells, count = np.asarray(given), self.rules.num_cells
        if cells.dtype.kind not in "iu" or cells.min(initial=0) < 0 or cells.max(initial=0) >= count:
            raise InputError(f"{call} takes cells: whole numbers from 0 to {count - 1}")
        return cells

    def _mask(self, call: str, where: Any, axes: int | None = None) -> Array:
        mask = np.asarray(where)
        mask = np.broadcast_to(mask, len(self)) if mask.ndim == 0 else mask
        if mask.dtype != bool or len(mask) != len(self) or axes not in (None, mask.ndim):
            shape = f"({len(self)},{'' if axes else ' ...'})"
            raise InputError(f"{call} needs a bool mask of shape {shape}, not {mask.dtype} of shape {mask.shape}")
        return mask

    def _whole(
        self, what: str, given: Any, shape: tuple[int, ...], low: int, high: int | Array, where: Array | None = None
    ) -> Array:
        """Whole numbers of that shape, which are within the bounds `where` they count."""
        values = np.asarray(given)
        try:
            values = np.broadcast_to(values, shape).astype(np.int64, casting="same_kind")
        except (ValueError, TypeError):
            found = f"{values.dtype} of shape {values.shape}"
            raise InputError(f"{what} must be whole numbers of shape {shape}, not {found}") from None
        check_within(what, values if where is None else np.where(where, values, low), low, high, self.ids)
        return values


def own_columns(rules: Rules, world: World, mod: int) -> dict[str, Array]:
    """Views of the `own_columns` of one of the scenario's mods."""
    mods, columns = rules.scenario.mods, {}
    first = sum(own_width(rules, per) for earlier in mods[:mod] for per in earlier.own_columns.values())
    for name, per in mods[mod].own_columns.items():
        columns[name] = world.own.value[:, first if per == "world" else slice(first, first + own_width(rules, per))]
        first += own_width(rules, per)
    return columns
