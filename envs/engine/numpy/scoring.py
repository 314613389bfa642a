"""The phases that settle objectives, and end the game."""

import numpy as np

from fogline.envs.engine.numpy.phases import places
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import CONTROL, EXTRACTED, RAID, WORK_DONE, Rules
from fogline.envs.world.records import STANDING, WORK, World


def _by_team(rules: Rules, reduce: np.ufunc, values: Array) -> Array:
    """(teams, worlds) from (units, worlds)."""
    return np.array([reduce.reduce(values[own]) for own in rules.units_of])


def score(rules: Rules, world: World) -> None:
    if rules.game.mode == CONTROL:
        _hold_points(rules, world)
    elif rules.game.mode == RAID:
        _raid(rules, world)


def _hold_points(rules: Rules, world: World) -> None:
    """A team alone on a point claims it. Company halts the claim, and leaving drops it. Owned points score,
    unless their team is out."""
    units, sides, points = world.units.T, world.sides.T, world.points.T
    teams = np.arange(rules.num_teams, dtype=np.int16)[:, None, None]
    sites = _by_team(rules, np.bitwise_or, rules.cells.sites.take(places(rules, world)) * (units.health > 0))
    present = sites[:, None] >> np.arange(rules.num_points, dtype=np.uint8)[:, None] & 1 == 1  # (teams, points, worlds)
    stays = (present & (points.claimant == teams)).any(axis=0)
    points.progress *= stays
    visitor = (present * teams).sum(axis=0, dtype=np.int16)
    claims = (present.sum(axis=0, dtype=np.int16) == 1) & (visitor != points.owner)
    points.progress += claims
    taken = points.progress >= rules.game.capture
    points.owner += (visitor - points.owner) * taken
    points.progress *= ~taken
    points.claimant[:] = np.where(points.progress == 0, -1, np.where(claims, visitor, points.claimant))
    playing = _by_team(rules, np.logical_or, units.health > 0) | (rules.game.respawn > 0)
    sides.score += (points.owner == teams).sum(axis=1, dtype=np.int16) * playing


def _raid(rules: Rules, world: World) -> None:
    """Work unhurt at the site until done. Those on it then carry, and one of them must hold the team's home."""
    match, units, sides, game = world.match.T, world.units.T, world.sides.T, rules.game
    alive = units.health > 0
    works = _by_team(rules, np.logical_or, (units.door == WORK) & (units.taken == 0))
    sides.work += works
    on_site = rules.cells.sites.take(places(rules, world)) >> sides.site[rules.team_of] & 1 == 1
    units.carrying |= (works & (sides.work >= game.work))[rules.team_of] & on_site & alive
    carries = _by_team(rules, np.logical_or, units.carrying)
    sides.work *= carries | (sides.work < game.work)
    home = rules.frames.world_home[match.map].T[rules.team_of]
    way, _ = rules.path(match.board, rules.cell(units.x, units.y), home)
    sides.hold[:] = (sides.hold + 1) * _by_team(rules, np.logical_or, (units.carrying > 0) & (way <= game.radius))
    sides.score[:] = np.where(sides.hold >= game.extract, EXTRACTED, carries * WORK_DONE)


def judge(rules: Rules, world: World, max_cycles: int) -> None:
    """End the games that are decided. Teams rank by how long they stood, then score, then share of health."""
    match, units, sides, game = world.match.T, world.units.T, world.sides.T, rules.game
    if not game.respawn:
        sides.out += match.tick * ((sides.out == 0) & ~_by_team(rules, np.logical_or, units.health > 0))
    standing = (sides.out == 0).sum(axis=0)
    match.terminated[:] = (standing <= 1) | (sides.score >= game.score_limit).any(axis=0) | (match.tick >= game.clock)
    match.truncated[:] = ~match.terminated & (match.tick >= max_cycles)

    over = np.flatnonzero(match.terminated)
    share = units.health[:, over].astype(np.int64) * 4096 // rules.kits.health[units.kit[:, over]]
    out = sides.out[:, over].astype(np.int64)
    merit = np.where(out == 0, STANDING, out) << 32 | sides.score[:, over].astype(np.int64) << 16
    merit |= _by_team(rules, np.add, share) // rules.teams.size[:, None]
    sides.rank[:, over] = rank = (merit > merit[:, None]).sum(axis=1)
    match.winner[over] = np.where((rank == 0).sum(axis=0) == 1, rank.argmin(axis=0), -1)
