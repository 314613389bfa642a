"""Checked edits of the truth, for staging a situation."""

from types import SimpleNamespace

import numpy as np

from fogline.envs.actions import FACE, INTERACT, POTION, RUN
from fogline.envs.scenario import DOOR, FLOOR
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.tables.modes import ELIMINATION
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import CASTING, DIED, EFFECTS, FATE_BITS, RESPAWNED, World

_EDITABLE = {
    "match": ("closed", "tick"),
    "units": (
        *("x", "y", "facing", "kit", "health", "mana", "potions", "cooldown", "skill", "windup", "target"),
        *("stun", "slow", "block", "lag", "respawn", "carrying", "luck", "aim_x", "aim_y"),
    ),
    "sides": ("score", "site", "work", "hold", "size"),
    "points": ("owner",),
    "statuses": ("ticks",),
    "pickups": ("wait",),
}


def editable(world: World) -> SimpleNamespace:
    """Copies of the columns that may be edited, in 64 bits so that no value wraps round before it is checked."""

    def wide(table: str) -> SimpleNamespace:
        columns = {name: getattr(getattr(world, table), name) for name in _EDITABLE[table]}
        return SimpleNamespace(
            **{name: c.astype(c.dtype if c.itemsize == 8 else np.int64) for name, c in columns.items()}
        )

    return SimpleNamespace(**{table: wide(table) for table in _EDITABLE})


def edited(rules: Rules, before: World, columns: SimpleNamespace, restart: bool) -> World:
    """A copy of `before` with what `editable` gave and the user changed, if the rules could hold that world."""
    world = before.take(np.arange(len(before.match.tick)))
    for table, fields in vars(columns).items():
        if table not in _EDITABLE:
            raise unknown("editable table", table, _EDITABLE)
        if not isinstance(fields, SimpleNamespace):
            raise InputError(f"{table} cannot be replaced: change its columns")
        for name, values in vars(fields).items():
            if name not in _EDITABLE[table]:
                raise unknown(f"editable column of {table}", name, _EDITABLE[table])
            _assign(f"{table}.{name}", getattr(world, table).columns[name], values)
    match, units, sides = world.match.T, world.units.T, world.sides.T
    alive = units.health > 0
    changed = alive != (before.units.T.health > 0)
    if restart:
        match.episode += 1
        match.terminated[:] = match.truncated[:] = False
        match.winner[:] = sides.rank[:] = units.tile[:] = -1
        world.blank_hits()
        sides.out[:] = units.dealt[:] = units.taken[:] = units.healed[:] = units.noise[:] = 0
        units.kills[:] = units.killers[:] = 0
        units.fate[:] = DIED * (~alive & world.taking_part(rules).T)
    else:
        if not np.array_equal(world.units.kit, before.units.kit):
            raise InputError("a kit can only change with edit(restart=True): the masks in force are the old kit's")
        if not np.array_equal(world.sides.size, before.sides.size):
            raise InputError("a team's size can only change with edit(restart=True): it is told when a game begins")
        if (world.match.tick < before.match.tick).any():
            raise InputError("the clock can only go back with edit(restart=True): the teams remember later ticks")
        # The next tick announces it, unless this edit takes back an earlier one.
        news = np.where(alive, RESPAWNED, DIED) * (units.fate >> FATE_BITS == 0)
        units.fate[changed] = (units.fate % (1 << FATE_BITS) | news << FATE_BITS)[changed]
        sides.out[:] *= ~np.array([alive[own].any(axis=0) for own in rules.units_of])
    for name in EFFECTS:
        getattr(units, name)[~alive] = 0
    for name in CASTING:
        getattr(units, name)[~alive] = -1
    _check_ranges(rules, world)
    _aim_areas(rules, world)
    world.settle_statuses()
    _check_places(rules, before, world)
    return world


def _aim_areas(rules: Rules, world: World) -> None:
    """An area that was given no cell is aimed at its target's. No other skill has a cell."""
    units = world.units
    area = (units.skill >= 0) & (rules.skills.area[units.kit, units.skill] > 0)
    unaimed = (units.aim_x < 0) | (units.aim_y < 0)
    for aim, place in ((units.aim_x, units.x), (units.aim_y, units.y)):
        aim[:] = np.where(area, np.where(unaimed, np.take_along_axis(place, units.target, axis=1), aim), -1)


def still_possible(rules: Rules, before: World, world: World) -> tuple[Array, Array]:
    """(worlds, units) uint64 twice: the plain actions and the casts that a unit's state allows after an edit."""
    units, bit, targets = world.units, np.uint64(1), rules.target_slots
    plain, casts = np.full(units.x.shape, (1 << INTERACT) - (1 << FACE), np.uint64), np.zeros(units.x.shape, np.uint64)
    plain |= ((units.lag == 0) & (units.statuses & rules.game.rooting == 0)) * ((bit << FACE) - (bit << RUN))
    plain |= (_within_reach(rules, before) == _within_reach(rules, world)).all(axis=0) * (bit << INTERACT)
    plain |= ((units.potions > 0) & (units.health < rules.kits.health[units.kit])) * (bit << POTION)
    ready = (units.cooldown == 0) & (units.mana[..., None] >= rules.skills.cost[units.kit])
    for slot in range(rules.skill_slots):
        casts |= ready[..., slot] * np.uint64((1 << targets) - 1 << slot * targets)
    able = (units.health > 0) & (units.stun == 0) & (units.windup == 0)
    return plain * able | bit, casts * (able & (units.statuses & rules.game.silencing == 0))


def _within_reach(rules: Rules, world: World) -> Array:
    """(2, worlds, units): the doors beside each unit, and whether it has a raid's work to do where it stands."""
    units, sides = world.units, world.sides
    place = rules.place(world.match.board[:, None], rules.cell(units.x, units.y))
    on_site = rules.cells.sites.take(place) >> sides.site[:, rules.team_of] & 1
    return np.array([rules.cells.doors_beside.take(place), on_site * (sides.work < rules.game.work)[:, rules.team_of]])


def _assign(name: str, column: Array, values: object) -> None:
    try:
        given = np.broadcast_to(np.asarray(values), column.shape)
        limits = np.iinfo(column.dtype)
        fits = (given >= limits.min) & (given <= limits.max)
    except (ValueError, TypeError):
        raise InputError(f"{name} must be numbers of shape {column.shape}, not {values!r:.80}") from None
    if not fits.all():
        at = np.argwhere(~fits)[0]
        raise InputError(f"{name}{at.tolist()} is {given[tuple(at)]}, which is far out of range")
    column[...] = given


def _check_ranges(rules: Rules, world: World) -> None:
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
    within("units", "skill", (units.windup > 0) - 1, rules.kits.skills[units.kit] - 1)
    within("units", "aim_x", -1, game.width - 1)
    within("units", "aim_y", -1, game.height - 1)
    within("sides", "size", rules.teams.min_size, rules.teams.size)
    within("statuses", "ticks", 0, rules.statuses.ticks)
    if rules.num_pickups:
        within("pickups", "wait", 0, rules.tiles.returns[rules.boards.pickup_tile[match.board, : rules.num_pickups]])
    within("units", "target", (units.skill >= 0) - 1, rules.num_units - 1)
    within(
        "sides",
        "score",
        0,
        game.score_limit + max(rules.num_points, rules.num_units * (game.mode == ELIMINATION and game.respawn > 0)),
    )
    within("sides", "work", 0, game.work)
    within("sides", "hold", 0, game.extract)
    within("sides", "site", *((0, rules.boards.objectives[board] - 1) if game.secret_sites else (-1, -1)))
    within("points", "owner", -1, rules.num_teams - 1)


def _check_places(rules: Rules, before: World, world: World) -> None:
    """Refuse a unit where none can stand."""
    match, units, board = world.match, world.units, world.match.board[:, None]
    names = [f"{team.name}_{slot}" for team in rules.scenario.teams for slot in range(team.size)]
    for _, unit in np.argwhere((units.health > 0) & ~world.taking_part(rules)):
        raise InputError(f"{names[unit]} is left out of this game by its team's size, so it cannot be alive")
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
            place = f"{units.x[row, unit]}, {units.y[row, unit]}" + (f" in world {row}" if len(cell) > 1 else "")
            cause = cause.format(other=names[others[row, unit].argmax()])
            raise InputError(f"{names[unit]} cannot stand at {place}, where it {cause}")
