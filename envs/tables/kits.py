"""The tables of kits, skills, statuses and tiles. Effects are their columns, so a new kit compiles nothing."""

from typing import Any

import numpy as np

from fogline.envs.scenario import ROLES, Scenario, Skill
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DISTANCE
from fogline.envs.tables.records import AT_NOBODY, AT_SELF, NO_ROLE, NO_STATUS, Kits, Skills, Statuses, Tiles

_TARGETS = ("enemy", "ally", "self")  # AT_ENEMY, AT_ALLY and AT_SELF


def kit_table(scenario: Scenario) -> Kits[Array]:
    rows = [
        dict(kit) | {"role": ROLES.index(kit.role) if kit.role else NO_ROLE, "skills": len(kit.skills)}
        for kit in scenario.kits.values()
    ]
    return Kits.constant(_records(Kits, rows))


def skill_table(scenario: Scenario) -> Skills[Array]:
    """(kits, skill slots). Beyond a kit's last skill, the slots are aimed at nobody and do nothing."""
    numbers = {name: number for number, name in enumerate(scenario.skills)}
    book = _records(Skills, [_skill_row(scenario, skill) for skill in scenario.skills.values()])
    table = np.zeros((len(scenario.kits), max(len(kit.skills) for kit in scenario.kits.values())), Skills.dtype)
    table["target"], table["status"] = AT_NOBODY, NO_STATUS
    for row, kit in zip(table, scenario.kits.values(), strict=True):
        row[: len(kit.skills)] = book[[numbers[name] for name in kit.skills]]
    return Skills.constant(table)


def status_table(scenario: Scenario) -> Statuses[Array]:
    rows = [dict(status) | {"sight": status.sight or 0} for status in scenario.statuses.values()]
    return Statuses.constant(_records(Statuses, rows))


def tile_table(scenario: Scenario) -> Tiles[Array]:
    rows = [dict(tile) | {"status": _status_number(scenario, tile.status)} for tile in scenario.tiles.values()]
    return Tiles.constant(_records(Tiles, rows))


def aim_table(skills: Skills[Array], target_slots: int) -> Array:
    """(kits, kinds of target, distances) uint64: the bit of each skill's first target slot, if it reaches."""
    kind, distance = np.arange(AT_SELF + 1)[:, None, None], np.arange(DISTANCE.max() + 1)[:, None]
    reaches = (skills.target[:, None, None] == kind) & (skills.range[:, None, None] >= distance)
    return (reaches << np.arange(skills.target.shape[1]) * target_slots).sum(axis=-1).astype(np.uint64)


def most_hits(skills: Skills[Array], team_sizes: Array) -> int:
    """On how many units one cast can land."""
    radius = int(skills.area.max())
    squares = np.arange(-radius, radius + 1) ** 2
    cells = (DISTANCE[squares[:, None] + squares] <= radius).sum()
    return int(min(cells, team_sizes.sum() - team_sizes.min()))


def _skill_row(scenario: Scenario, skill: Skill) -> dict[str, Any]:
    return dict(skill) | {
        "target": _TARGETS.index(skill.target),
        "hostile": skill.hostile,
        "status": _status_number(scenario, skill.status),
        "critical_chance": skill.critical.chance if skill.critical else 0,
        "critical_percent": skill.critical.percent if skill.critical else 0,
    }


def _status_number(scenario: Scenario, name: str | None) -> int:
    return NO_STATUS if name is None else list(scenario.statuses).index(name)


def _records(table: Any, rows: list[dict[str, Any]]) -> Array:
    return np.array([tuple(row[name] for name in table.dtype.names) for row in rows], table.dtype)
