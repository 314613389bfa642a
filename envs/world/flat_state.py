"""The truth as a flat state, for critics."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.observations.appendix import flagged_kits
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.support.limits import MAX_DOORS
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_SELF, NO_ROLE
from fogline.envs.tables.rules import Rules, per_rules
from fogline.envs.world.records import World

UNIT_FEATURES = 22  # The state begins with so many for each unit, of which the first says whether it is alive.


def flat_state(rules: Rules, world: World, team: int | None = None) -> Array:
    """(worlds, S) float32 within [-1, 1], in the world's frame or a team's: units, teams, points, doors, clock.

    What only some scenarios have comes last: more of each unit, the pickups, and the teams' sizes.
    """
    if team is not None:
        world = _as_seen_from(rules, world, team)
    match, units, sides, points = world.match.T, world.units.T, world.sides.T, world.points.T
    game, skills, kit = rules.game, rules.skills, units.kit.astype(np.intp)
    role, cooldowns = rules.kits.role.take(kit), [*_share(units.cooldown, skills.cooldown.max())]
    cooldowns += [np.zeros(kit.shape)] * (SKILL_SLOTS - len(cooldowns))
    of_units = [
        *(units.health > 0, _share(units.x, rules.side), _share(units.y, rules.side)),
        *(DX.take(units.facing), DY.take(units.facing), *(role == number for number in range(len(ROLES)))),
        *(_share(getattr(units, name), getattr(rules.kits, name).take(kit)) for name in ("health", "mana", "potions")),
        *cooldowns[:SKILL_SLOTS],
        *(_share(getattr(units, name), getattr(skills, name).max()) for name in ("windup", "stun", "slow", "block")),
        *(_share(units.respawn, game.respawn), units.carrying),
    ]
    teams = range(rules.num_teams)
    of_teams = [_share(sides.score, game.score_limit), _share(sides.work, game.work), _share(sides.hold, game.extract)]
    of_teams += [sides.site == point for point in range(rules.num_points if game.secret_sites else 0)]
    of_points = [_share(points.progress, game.capture), *(points.owner == team for team in teams)]
    blocks = [np.stack(rows, axis=1, dtype=np.float32) for rows in (of_units, of_teams, of_points)]
    doors = match.closed >> np.arange(rules.boards.doors.max(), dtype=np.uint32)[:, None] & 1
    rows = [*(block.reshape(-1, len(match.tick)) for block in blocks), doors, _share(match.tick, game.clock)[None]]
    if more := [*cooldowns[SKILL_SLOTS:], *_effects(rules, world), *_kit_features(rules)[:, kit]]:
        rows.append(np.stack(more, axis=1, dtype=np.float32).reshape(-1, len(match.tick)))
    rows.append(_share(world.pickups.T.wait, rules.tiles.returns.max(initial=0)))
    if game.drawn_sizes:
        rows.append(_share(sides.size, rules.teams.size.max()))
    return np.ascontiguousarray(np.concatenate(rows, dtype=np.float32).clip(-1, 1).T)


def _share(values: Array, whole: Array | int) -> Array:
    return values.astype(np.float32) / np.maximum(whole, 1).astype(np.float32)


def _effects(rules: Rules, world: World) -> list[Array]:
    """Each (units, worlds): the ticks left of each status, and the radius and centre of an area that is wound up."""
    units, skills = world.units.T, rules.skills
    effects = [*_share(world.statuses.T.ticks, rules.statuses.ticks[:, None, None])]
    if ((skills.area > 0) & (skills.windup > 0)).any():
        aims = (units.aim_x >= 0) & (units.windup > 0)
        effects.append(_share(skills.area[units.kit, units.skill] * aims, skills.area.max()))
        effects += [_share(aim * aims, rules.side) for aim in (units.aim_x, units.aim_y)]
    return effects


@per_rules
def _kit_features(rules: Rules) -> Array:
    """(features, kits): what tells apart the kits that have no role. A few get a flag each, and many their numbers."""
    kits, skills, flagged = rules.kits, rules.skills, flagged_kits(rules)
    if len(flagged) == (kits.role == NO_ROLE).sum():
        return (flagged[:, None] == np.arange(len(kits.role))).astype(np.float32)
    of_skills = [column for name, column in skills.columns.items() if name not in ("target", "status")]
    of_skills += [skills.target == target for target in (AT_ENEMY, AT_ALLY, AT_SELF)]
    return np.vstack(
        [
            *(_share(column, column.max()) for column in (kits.health, kits.mana, kits.mana_regen, kits.potions)),
            *(_share(column, abs(column).max()).T for column in of_skills),
            *((skills.status == status).any(axis=1) for status in range(rules.num_statuses)),
        ]
    )


def _as_seen_from(rules: Rules, world: World, team: int) -> World:
    """A copy in the team's frame, in which it is team 0 and the others follow in turn."""
    world = world.take(np.arange(len(world.match.tick)))
    match, units, sides, points, *_ = world
    for table, first in ((units, rules.teams.first[team]), (world.statuses, rules.teams.first[team]), (sides, team)):
        for column in table.columns.values():
            column[:] = np.roll(column, -first, axis=1)
    units.x[:], units.y[:] = rules.to_frame(team, units.x, units.y)
    units.aim_x[:], units.aim_y[:] = np.where(units.aim_x < 0, -1, rules.to_frame(team, units.aim_x, units.aim_y))
    units.facing[:] = (units.facing + rules.teams.turn[team]) & 7
    points.owner[:] = np.where(points.owner < 0, -1, (points.owner - team) % rules.num_teams)

    number, renumbered = np.arange(rules.num_points), rules.frames.objective_in[match.map, team, : rules.num_points]
    renumbered = np.where(number < rules.boards.objectives[match.board, None], renumbered, number)
    sides.site[:] = np.where(sides.site < 0, -1, np.take_along_axis(renumbered, sides.site, axis=1))
    for column in points.columns.values():
        np.put_along_axis(column, renumbered, column.copy(), axis=1)
    number, renumbered = np.arange(rules.num_pickups), rules.frames.pickup_in[match.map, team, : rules.num_pickups]
    renumbered = np.where(number < rules.boards.pickups[match.board, None], renumbered, number)
    np.put_along_axis(world.pickups.wait, renumbered, world.pickups.wait.copy(), axis=1)
    closed = match.closed[:, None] >> np.arange(MAX_DOORS, dtype=np.uint32) & 1
    match.closed[:] = (closed << rules.frames.door_in[match.map, team]).sum(axis=1)
    return world
