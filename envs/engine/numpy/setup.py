"""Setting up a game from its seed: map, line-ups and spawns."""

import numpy as np

from fogline.envs.support import rng
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import bearing
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import Units, World


def start(rules: Rules, seed: Array, episode: Array) -> World:
    """New games, one per seed."""
    world = World.empty(rules, len(seed), packed=False)
    match, units, sides, points = world.match.T, world.units.T, world.sides.T, world.points.T
    match.seed[:], match.episode[:] = seed, episode
    match.map[:] = rng.draws(seed, rng.MAP) % np.uint64(len(rules.maps))
    match.board[:] = rules.frames.world_board[match.map, 0]
    match.closed[:] = (1 << rules.boards.doors[match.board].astype(np.int64)) - 1
    match.winner[:] = sides.rank[:] = sides.site[:] = points.owner[:] = points.claimant[:] = -1
    units.skill[:] = units.target[:] = units.step[:] = units.door[:] = units.tile[:] = -1
    units.aim_x[:] = units.aim_y[:] = world.statuses.source[:] = world.statuses.skill[:] = -1
    world.blank_hits()
    world.blank_additions(rules, slice(None))
    units.luck[:] = rng.draws(seed, rng.LUCK, np.arange(rules.num_units)[:, None])

    cells = np.empty_like(units.x)
    for team, own in enumerate(rules.units_of):
        size, spawns = own.stop - own.start, rules.frames.spawns[match.map, team]
        cells[own] = rules.packed.spawns[match.map, team, _deal(seed, rng.SPAWN, team, spawns, size)]
        cards = np.arange(size)[:, None]
        if rules.teams.shuffle[team]:
            cards = _deal(seed, rng.KIT, team, rules.teams.deck[team], size)
        units.kit[own] = rules.packed.decks[team, cards]
    spawn(rules, units, where(np.ones(cells.shape, bool)), cells.ravel())
    # One draw serves all teams, so that equal ranges give equal sizes.
    share, fewest = (rng.draws(seed, rng.SIZE) >> 48).astype(np.int64), rules.teams.min_size[:, None]
    sides.size[:] = fewest + (share * (rules.teams.size[:, None] - fewest + 1) >> 16)
    units.health *= world.taking_part(rules).T
    return world


def spawn(rules: Rules, units: Units[Array], who: tuple[Array, Array], cells: Array) -> None:
    """Put units on the map, whole and facing its centre. `who` is (unit numbers, worlds)."""
    y, x = np.divmod(cells, rules.side)
    kit = units.kit[who]
    units.x[who], units.y[who] = x, y
    units.facing[who] = bearing(rules.game.width - 1 - 2 * x, rules.game.height - 1 - 2 * y)
    units.health[who], units.mana[who] = rules.kits.health[kit], rules.kits.mana[kit]
    units.potions[who] = rules.kits.potions[kit]
    units.cooldown[:, who[0], who[1]] = 0


def _deal(seed: Array, purpose: np.uint64, team: int, count: Array, size: int) -> Array:
    """(size, worlds): distinct numbers below `count`, those with the lowest draws first."""
    number = np.arange(np.max(count))[:, None]
    order = (rng.draws(seed, purpose, (team << 16) + number) >> 32).astype(np.int64) << 16 | number
    return np.sort(np.where(number < count, order, 1 << 62), axis=0)[:size] & 0xFFFF
