"""The truth as a flat state, for critics."""

import numpy as np

from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_DOORS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

UNIT_FEATURES = 22  # The state begins with so many for each unit, of which the first says whether it is alive.


def flat_state(rules: Rules, world: World, team: int | None = None) -> Array:
    """(worlds, S) float32 within [-1, 1], in the world's frame or a team's: units, teams, points, doors, clock."""
    if team is not None:
        world = _as_seen_from(rules, world, team)
    match, units, sides, points = world.match.T, world.units.T, world.sides.T, world.points.T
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
    of_teams += [sides.site == point for point in range(rules.num_points if game.secret_sites else 0)]
    of_points = [share(points.progress, game.capture), *(points.owner == team for team in teams)]
    blocks = [np.stack(rows, axis=1, dtype=np.float32) for rows in (of_units, of_teams, of_points)]
    doors = match.closed >> np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None] & 1
    rows = [*(block.reshape(-1, len(match.tick)) for block in blocks), doors, share(match.tick, game.clock)[None]]
    return np.ascontiguousarray(np.concatenate(rows, dtype=np.float32).clip(-1, 1).T)


def _as_seen_from(rules: Rules, world: World, team: int) -> World:
    """A copy in the team's frame, in which it is team 0 and the others follow in turn."""
    world = world.take(np.arange(len(world.match.tick)))
    match, units, sides, points, *_ = world
    for table, first in ((units, rules.teams.first[team]), (world.statuses, rules.teams.first[team]), (sides, team)):
        for column in table.columns.values():
            column[:] = np.roll(column, -first, axis=1)
    units.x[:], units.y[:] = rules.to_frame(team, units.x, units.y)
    units.facing[:] = (units.facing + rules.teams.turn[team]) & 7
    points.owner[:] = np.where(points.owner < 0, -1, (points.owner - team) % rules.num_teams)

    number, renumbered = np.arange(rules.num_points), rules.frames.objective_in[match.map, team, : rules.num_points]
    renumbered = np.where(number < rules.boards.objectives[match.board, None], renumbered, number)
    sides.site[:] = np.where(sides.site < 0, -1, np.take_along_axis(renumbered, sides.site, axis=1))
    for column in points.columns.values():
        np.put_along_axis(column, renumbered, column.copy(), axis=1)
    closed = match.closed[:, None] >> np.arange(MAX_DOORS, dtype=np.uint32) & 1
    match.closed[:] = (closed << rules.frames.door_in[match.map, team]).sum(axis=1)
    return world
