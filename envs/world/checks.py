"""Refusing a world that the rules could not hold. Compiled code indexes tables with its values, unchecked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fogline.envs.scenario import DOOR, FLOOR
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_SCORE, MAX_SIDE
from fogline.envs.tables.modes import ELIMINATION, FULL_PROGRESS, GoalKind
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

# By table. A column comes after those that its bounds depend on.
EDITABLE = {
    "match": ("tick", "closed"),
    "units": (
        *("x", "y", "facing", "kit", "carrying", "windup", "cooldown", "stun", "slow", "block", "lag", "respawn"),
        *("health", "mana", "potions", "skill", "aim_x", "aim_y", "target", "luck"),
    ),
    "sides": ("size", "score", "work", "hold", "site"),
    "points": ("owner",),
    "statuses": ("ticks",),
    "pickups": ("wait",),
}
GOAL_COLUMNS = ("cell", "radius", "kind", "owner", "progress")


class ImpossibleWorld(InputError):
    """`world` is the arena's number of the first one that is wrong."""

    def __init__(self, cause: str, world: int = 0) -> None:
        super().__init__(cause)
        self.world = world


def check_ranges(rules: Rules, world: Any, columns: Iterable[tuple[str, str]], ids: Array) -> None:
    """`columns` are (table, name). `ids` has the arena's number of each of the worlds."""
    for table, name in columns:
        if name != "luck":
            check_within(
                f"{table}.{name}", getattr(getattr(world, table), name), *_bounds(rules, world, table, name), ids
            )


def check_within(what: str, values: Array, low: Array | int, high: Array | int, ids: Array) -> None:
    wrong = (values < low) | (values > high)
    if wrong.any():
        row, *rest = at = tuple(np.argwhere(wrong)[0].tolist())
        least, most = (int(np.broadcast_to(bound, values.shape)[at]) for bound in (low, high))
        bounds = f"be from {least} to {most}" if least < most else f"be {least}"
        raise ImpossibleWorld(f"{what}{[int(ids[row]), *rest]} is {values[at]}, but must {bounds}", int(ids[row]))


def _bounds(rules: Rules, world: Any, table: str, name: str) -> tuple[Array | int, Array | int]:
    game = rules.game
    match table, name:
        case "match", "tick":
            return 0, game.clock - ~world.match.terminated
        case "match", "closed":
            return 0, (1 << rules.boards.doors[world.match.board].astype(np.int64)) - 1
        case "units", _:
            return _unit_bounds(rules, world.units, name)
        case "sides", "size":
            return rules.teams.min_size, rules.teams.size
        case "sides", "score":
            most_at_once = max(rules.num_points, rules.num_units * (game.mode == ELIMINATION and game.respawn > 0))
            return 0, MAX_SCORE if rules.scenario.mods else game.score_limit + most_at_once
        case "sides", "work" | "hold":
            return 0, game.work if name == "work" else game.extract
        case "sides", "site":
            return (0, rules.boards.objectives[world.match.board, None] - 1) if game.secret_sites else (-1, -1)
        case "points" | "goals", "owner":
            return -1, rules.num_teams - 1
        case "statuses", "ticks":
            return 0, rules.statuses.ticks
        case "pickups", "wait":
            return 0, rules.tiles.returns[rules.boards.pickup_tile[world.match.board, : rules.num_pickups]]
        case "goals", "cell":
            return -1, rules.num_cells - 1
        case _:
            return 0, {"radius": MAX_SIDE, "kind": max(GoalKind), "progress": FULL_PROGRESS}[name]


def _unit_bounds(rules: Rules, units: Any, name: str) -> tuple[Array | int, Array | int]:
    game = rules.game
    match name:
        case "health" | "mana" | "potions":
            return 0, rules.kits.columns[name].take(units.kit)
        case "windup" | "cooldown" | "stun" | "slow" | "block":
            return 0, rules.skills.columns[name].max()
        case "skill":
            return (units.windup > 0) - 1, rules.kits.skills.take(units.kit) - 1
        case "target":
            return (units.skill >= 0) - 1, rules.num_units - 1
        case "x" | "aim_x":
            return -(name == "aim_x"), game.width - 1
        case "y" | "aim_y":
            return -(name == "aim_y"), game.height - 1
        case _:
            return 0, {"facing": 7, "kit": len(rules.kit_names) - 1, "carrying": 1, "lag": 2, "respawn": game.respawn}[
                name
            ]


def check_places(rules: Rules, before: World, world: World, ids: Array) -> None:
    """Refuse a unit where none can stand."""
    match, units, board = world.match, world.units, world.match.board[:, None]
    names = [f"{team.name}_{slot}" for team in rules.scenario.teams for slot in range(team.size)]
    for row, unit in np.argwhere((units.health > 0) & ~world.taking_part(rules)):
        cause = f"{names[unit]} is left out of this game by its team's size, so it cannot be alive"
        raise ImpossibleWorld(f"{cause} (units.health[{ids[row]}, {unit}])", int(ids[row]))
    alive, cell, ground = units.health > 0, rules.cell(units.x, units.y), rules.terrain[board, units.y, units.x]
    shut = rules.cells.door_bit[board, cell] & match.closed[:, None] > 0
    others = (cell[:, :, None] == cell[:, None]) & alive[:, None] & ~np.eye(rules.num_units, dtype=bool)
    # Of two on one cell, the one that was moved or revived is to blame.
    arrived = (cell != rules.cell(before.units.x, before.units.y)) | (before.units.health == 0)
    for wrong, cause in (
        ((ground != FLOOR) & (ground != DOOR), "is in a wall or in cover"),
        (alive & shut, "is in a closed door"),
        (alive & arrived & others.any(axis=2), "shares its cell with {other}"),
    ):
        if wrong.any():
            row, unit = np.argwhere(wrong)[0]
            place = f"{units.x[row, unit]}, {units.y[row, unit]}" + (f" in world {ids[row]}" if ids.any() else "")
            cause = cause.format(other=names[others[row, unit].argmax()])
            raise ImpossibleWorld(
                f"{names[unit]} cannot stand at {place}, where it {cause} (units.x and units.y)", int(ids[row])
            )


def check_goal_cells(rules: Rules, board: Array, cells: Array, ids: Array) -> None:
    """Refuse a goal that nobody can walk to. `cells` (worlds, teams, goals) are in range."""
    ground = rules.terrain.take(rules.place(board[:, None, None], np.maximum(cells, 0)))
    if (wrong := (cells >= 0) & (ground != FLOOR) & (ground != DOOR)).any():
        row, *rest = at = tuple(np.argwhere(wrong)[0].tolist())
        y, x = divmod(int(cells[at]), rules.side)
        cause = f"goals.cell{[int(ids[row]), *rest]} is {cells[at]}, but {x}, {y} is in a wall or in cover"
        raise ImpossibleWorld(cause, int(ids[row]))
