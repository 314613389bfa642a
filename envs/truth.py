"""The two explicit ways to the truth: a flat state for critics, and checked edits for staging a situation."""

from types import SimpleNamespace

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.errors import InputError
from fogline.envs.geometry import DX, DY
from fogline.envs.rules import RAID, Rules
from fogline.envs.scenario import DOOR, FLOOR, ROLES
from fogline.envs.table import Array
from fogline.envs.world import World


def flat_state(rules: Rules, world: World) -> Array:
    """(worlds, S) float32 within [-1, 1], in the world's frame: each unit, team, point and door, then the clock."""
    match, units, sides, points = (table.T for table in world)
    game, skills, kit = rules.game, rules.skills, units.kit.astype(np.intp)
    role, longest = rules.kits.role.take(kit), max(1, skills.cooldown.max())

    def share(values: Array, whole: Array | int) -> Array:
        return values.astype(np.float32) / np.maximum(whole, 1).astype(np.float32)

    of_units = [
        *(units.health > 0, share(units.x, rules.side), share(units.y, rules.side)),
        *(DX.take(units.facing), DY.take(units.facing), *(role == number for number in range(len(ROLES)))),
        *(share(getattr(units, name), getattr(rules.kits, name).take(kit)) for name in ("health", "mana", "potions")),
        *share(units.cooldown, longest),
        *(share(getattr(units, name), getattr(skills, name).max()) for name in ("windup", "stun", "slow", "block")),
        *(share(units.respawn, game.respawn), units.carrying),
    ]
    teams = range(rules.num_teams)
    of_teams = [share(sides.score, game.score_limit), share(sides.work, game.work), share(sides.hold, game.extract)]
    of_teams += [sides.site == point for point in range(rules.num_points if game.mode == RAID else 0)]
    of_points = [share(points.progress, game.capture), *(points.owner == team for team in teams)]
    blocks = [np.stack(rows, axis=1, dtype=np.float32) for rows in (of_units, of_teams, of_points)]
    doors = match.closed >> np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None] & 1
    rows = [*(block.reshape(-1, len(match.tick)) for block in blocks), doors, share(match.tick, game.clock)[None]]
    return np.ascontiguousarray(np.concatenate(rows, dtype=np.float32).clip(-1, 1).T)


_EDITABLE = {
    "match": ("closed", "tick"),
    "units": (
        *("x", "y", "facing", "kit", "health", "mana", "potions", "cooldown", "skill", "windup", "target"),
        *("stun", "slow", "block", "lag", "respawn", "carrying", "luck"),
    ),
    "sides": ("score", "site", "work", "hold"),
    "points": ("owner",),
}


def editable(world: World) -> SimpleNamespace:
    """The columns that may be edited, writable, under the same names as in `world`."""
    tables = {name: getattr(world, name).columns for name in _EDITABLE}
    return SimpleNamespace(
        **{name: SimpleNamespace(**{f: tables[name][f] for f in fields}) for name, fields in _EDITABLE.items()}
    )


def check_world(rules: Rules, world: World) -> None:
    """Refuse a world that the rules could not hold. Compiled code indexes tables with these values."""
    match, units = world.match, world.units
    game, skills, board = rules.game, rules.skills, match.board[:, None]

    def within(table: str, name: str, low: Array | int, high: Array | int) -> None:
        values = getattr(getattr(world, table), name)
        wrong = (values < low) | (values > high)
        if wrong.any():
            at = tuple(int(index) for index in np.argwhere(wrong)[0])
            bounds = [int(np.broadcast_to(bound, values.shape)[at]) for bound in (low, high)]
            raise InputError(f"{table}.{name}{list(at)} is {values[at]}, but must be from {bounds[0]} to {bounds[1]}")

    within("match", "tick", 0, game.clock - ~match.terminated)
    within("match", "closed", 0, (1 << rules.boards.doors[match.board].astype(np.int64)) - 1)
    limits = {"x": game.width - 1, "y": game.height - 1, "facing": 7, "kit": len(rules.kit_names) - 1, "carrying": 1}
    limits |= {name: getattr(skills, name).max() for name in ("windup", "cooldown", "stun", "slow", "block")}
    for name, high in {**limits, "lag": 2, "respawn": game.respawn}.items():
        within("units", name, 0, high)
    for name in ("health", "mana", "potions"):
        within("units", name, 0, getattr(rules.kits, name)[units.kit])
    within("units", "skill", (units.windup > 0) - 1, SKILL_SLOTS - 1)
    within("units", "target", (units.skill >= 0) - 1, rules.num_units - 1)
    within("sides", "score", 0, game.score_limit + rules.num_points)
    within("sides", "work", 0, game.work)
    within("sides", "hold", 0, game.extract)
    within("sides", "site", *((0, rules.boards.objectives[board] - 1) if game.mode == RAID else (-1, -1)))
    within("points", "owner", -1, rules.num_teams - 1)

    alive, cell, ground = units.health > 0, rules.cell(units.x, units.y), rules.terrain[board, units.y, units.x]
    shut = rules.cells.door_bit[board, cell] & match.closed[:, None] > 0
    shared = ((cell[:, :, None] == cell[:, None]) & alive[:, None]).sum(axis=2) > 1
    for wrong, cause in (
        ((ground != FLOOR) & (ground != DOOR), "is in a wall or in cover"),
        (alive & shut, "is in a closed door"),
        (alive & shared, "shares its cell with another"),
    ):
        if wrong.any():
            row, unit = np.argwhere(wrong)[0]
            raise InputError(f"unit {unit} of world {row}, at ({units.x[row, unit]}, {units.y[row, unit]}), {cause}")
