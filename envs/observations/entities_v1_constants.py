"""What `entities-v1` takes from the rules alone, worked out once for a scenario."""

from statistics import median_high
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.observations.entities_v1_fields import ME, PLACES, SKILLS, STATUS, UNITS
from fogline.envs.observations.fields import MOST, SHARE, Fields, put
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_NOBODY, AT_SELF, HEADING_BITS
from fogline.envs.tables.rules import Rules, per_rules

NEARBY = 4  # The most rows that areas, pickups and terrain each have among the places.
NO_CELL = -1
RECIPROCAL_BITS = 32


class Constants(NamedTuple):
    """The rows are int16, with only those fields filled in that never change."""

    health: int  # of the typical kit, against which health, damage and healing are measured
    mana: int  # likewise
    per_health: int  # SHARE / health, in fixed point and rounded up. To multiply by it is exact, up to MOST.
    per_mana: int
    area_rows: int
    me: Array  # (fields,)
    kits: Array  # (kits, fields of a unit)
    skills: Array  # (kits, skill slots, fields)
    areas: Array  # (kits, skill slots, fields of a place)
    tiles: Array  # (kinds of tile, fields of a place)
    nearby: Array  # (boards, cells, rows): the cells of the pickups, and then of the terrain, that are shown from there


def share(amount: Any, typical: int) -> Any:
    """An amount in parts of SHARE. It is the same, bit for bit, if both are multiplied alike. Both twins run this."""
    return np.maximum(np.minimum(amount * np.int64(SHARE) // typical, MOST), -MOST)


def status_fields(rules: Rules, left: Array, health: int) -> Array:
    """(..., fields): what statuses with so many ticks `left` (..., statuses) come to together."""
    statuses, left = rules.statuses, left.astype(np.int64)
    holds, rows = left > 0, np.zeros((*left.shape[:-1], STATUS.width), np.int16)
    sight = np.where(holds & (statuses.sight > 0), statuses.sight, MOST).min(axis=-1, initial=MOST)
    put(rows, STATUS, status_ticks=left.max(axis=-1, initial=0), status_health=share(left @ statuses.health, health))
    put(rows, STATUS, status_damage=holds @ (statuses.damage_percent - 100))
    put(rows, STATUS, status_taken=holds @ (statuses.taken_percent - 100))
    put(rows, STATUS, status_sight=np.where(sight < MOST, sight - rules.game.sight, 0))
    for name in ("hidden", "rooted", "silenced"):
        rows[..., STATUS.places[f"status_{name}"]] = (left * statuses.columns[name]).max(axis=-1, initial=0)
    return rows


@per_rules
def constants_of(rules: Rules) -> Constants:
    book = rules.book
    dealt = [book.kits[name] for name in {name for team in book.teams for name in team.kits or book.kits}]
    health = median_high(kit.health for kit in dealt)
    mana = median_high([kit.mana for kit in dealt if kit.mana] or [1])
    can_be_dodged = (rules.skills.area > 0) & (rules.skills.windup > 0)
    return Constants(
        health=health,
        mana=mana,
        per_health=(SHARE << RECIPROCAL_BITS) // health + 1,
        per_mana=(SHARE << RECIPROCAL_BITS) // mana + 1,
        area_rows=min(NEARBY, rules.num_units) if can_be_dodged.any() else 0,
        me=_me(rules, health),
        kits=_kits(rules, mana),
        skills=_skills(rules, health, mana),
        areas=_areas(rules, health),
        tiles=_tiles(rules, health, mana),
        nearby=_nearby(rules),
    )


def row_counts(rules: Rules) -> dict[str, tuple[int, ...]]:
    """By key: its shape without the fields. No key is without a row."""
    constants, sizes = constants_of(rules), rules.teams.size
    return {
        "me": (),
        "enemies": (rules.num_units - int(sizes.min()),),
        "allies": (int(sizes.max()),),
        "skills": (rules.skill_slots,),
        "goals": (rules.most_goals,),
        "places": (max(1, constants.area_rows + constants.nearby.shape[2]),),
    }


def _me(rules: Rules, health: int) -> Array:
    game, row = rules.game, np.zeros(ME.width, np.int16)
    put(row, ME, zone_damage=share(game.zone_damage, health), potion=share(game.potion, health))
    put(row, ME, respawn_time=game.respawn, sight=game.sight, near=game.near)
    put(row, ME, back_percent=game.back_percent, block_percent=game.block_percent)
    put(row, ME, target_slots=rules.target_slots, teams=rules.num_teams)
    return row


def _kits(rules: Rules, mana: int) -> Array:
    kits = rules.kits
    rows = np.zeros((len(kits.mana), UNITS.width), np.int16)
    put(rows, UNITS, present=1, kit=np.arange(len(rows)))
    put(rows, UNITS, max_mana=share(kits.mana, mana), mana_regen=share(kits.mana_regen, mana))
    return rows


def _giving(rules: Rules, fields: Fields, status: Array, health: int) -> Array:
    """A row for each of these statuses, or for none, with the numbers that it has when it is given."""
    rows = np.zeros((*status.shape, fields.width), np.int16)
    left = (status[..., None] == np.arange(rules.num_statuses)) * rules.statuses.ticks
    rows[..., -STATUS.width :] = status_fields(rules, left, health)
    return rows


def _hits(rules: Rules, fields: Fields, health: int) -> Array:
    """(kits, skill slots, fields): what each skill does to those whom it hits."""
    skills = rules.skills
    rows = _giving(rules, fields, skills.status, health)
    put(rows, fields, damage=share(skills.damage, health), heal=share(skills.heal, health))
    put(rows, fields, stun=skills.stun, slow=skills.slow, block=skills.block, push=skills.push)
    put(rows, fields, interrupt=skills.interrupt, pierce=skills.pierce, present=skills.target != AT_NOBODY)
    return rows


def _skills(rules: Rules, health: int, mana: int) -> Array:
    skills, rows = rules.skills, _hits(rules, SKILLS, health)
    put(rows, SKILLS, at_enemy=skills.target == AT_ENEMY, at_ally=skills.target == AT_ALLY)
    put(rows, SKILLS, at_self=skills.target == AT_SELF, hostile=skills.hostile, cost=share(skills.cost, mana))
    put(rows, SKILLS, range=skills.range, cooldown=skills.cooldown, windup=skills.windup)
    put(rows, SKILLS, area=skills.area, dash=skills.dash, leech=skills.leech, critical_chance=skills.critical_chance)
    put(rows, SKILLS, critical_bonus=np.maximum(skills.critical_percent - 100, 0))
    return rows


def _areas(rules: Rules, health: int) -> Array:
    rows = _hits(rules, PLACES, health)
    put(rows, PLACES, area=1, radius=rules.skills.area)
    return rows


def _tiles(rules: Rules, health: int, mana: int) -> Array:
    tiles, rows = rules.tiles, _giving(rules, PLACES, rules.tiles.status, health)
    put(rows, PLACES, present=1, affects_me=1, pickup=tiles.returns > 0, terrain=tiles.returns == 0)
    put(rows, PLACES, heal=share(tiles.heal, health), mana=share(tiles.mana, mana), returns=tiles.returns)
    return rows


def _nearby(rules: Rules) -> Array:
    is_pickup, is_terrain = rules.cells.pickup >= 0, (rules.cells.tile >= 0) & (rules.cells.pickup < 0)
    return np.concatenate([_nearest(rules, is_pickup), _nearest(rules, is_terrain)], axis=2)


def _nearest(rules: Rules, chosen: Array) -> Array:
    """(boards, cells, rows) of the `chosen` (boards, cells): the nearest of each kind, then the second, and so on."""
    table = np.full((*chosen.shape, min(NEARBY, chosen.sum(axis=1).max())), NO_CELL, np.int16)
    for board in np.flatnonzero(chosen.any(axis=1)).tolist():
        cells = np.flatnonzero(chosen[board])
        by_path = cells[(rules.packed.paths[board, cells].T >> HEADING_BITS).argsort(axis=1, kind="stable")]
        kinds, rank_in_kind = rules.cells.tile[board, by_path], np.zeros_like(by_path)
        for kind in np.unique(kinds[0]):
            rank_in_kind += (kinds == kind) * (kinds == kind).cumsum(axis=1)
        order = rank_in_kind.argsort(axis=1, kind="stable")[:, :NEARBY]
        table[board, :, : order.shape[1]] = np.take_along_axis(by_path, order, axis=1)
    return table
