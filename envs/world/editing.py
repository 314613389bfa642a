"""Checked edits of the truth, for staging a situation."""

from types import SimpleNamespace

import numpy as np

from fogline.envs.actions import FACE, INTERACT, POTION, RUN
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.tables.rules import Rules
from fogline.envs.world.checks import EDITABLE, check_places, check_ranges
from fogline.envs.world.records import CASTING, DIED, EFFECTS, FATE_BITS, GOES_ON, RESPAWNED, World


def editable(world: World) -> SimpleNamespace:
    """Copies of the columns that may be edited, in 64 bits so that no value wraps round before it is checked."""

    def wide(table: str) -> SimpleNamespace:
        columns = {name: getattr(getattr(world, table), name) for name in EDITABLE[table]}
        return SimpleNamespace(
            **{name: c.astype(c.dtype if c.itemsize == 8 else np.int64) for name, c in columns.items()}
        )

    return SimpleNamespace(**{table: wide(table) for table in EDITABLE})


def edited(rules: Rules, before: World, columns: SimpleNamespace, restart: bool) -> World:
    """A copy of `before` with what `editable` gave and the user changed, if the rules could hold that world."""
    world = before.take(ids := np.arange(len(before.match.tick)))
    for table, fields in vars(columns).items():
        if table not in EDITABLE:
            raise unknown("editable table", table, EDITABLE)
        if not isinstance(fields, SimpleNamespace):
            raise InputError(f"{table} cannot be replaced: change its columns")
        for name, values in vars(fields).items():
            if name not in EDITABLE[table]:
                raise unknown(f"editable column of {table}", name, EDITABLE[table])
            _assign(f"{table}.{name}", getattr(world, table).columns[name], values)
    match, units, sides = world.match.T, world.units.T, world.sides.T
    alive = units.health > 0
    changed = alive != (before.units.T.health > 0)
    if restart:
        match.episode += 1
        match.terminated[:] = match.truncated[:] = False
        match.verdict[:] = GOES_ON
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
    end_effects_of_the_dead(world)
    check_ranges(rules, world, ((table, name) for table, names in EDITABLE.items() for name in names), ids)
    aim_areas(rules, world)
    world.settle_statuses()
    check_places(rules, before, world, ids)
    return world


def end_effects_of_the_dead(world: World) -> None:
    dead = world.units.health <= 0
    for name in EFFECTS:
        world.units.columns[name][dead] = 0
    for name in CASTING:
        world.units.columns[name][dead] = -1


def aim_areas(rules: Rules, world: World) -> None:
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
