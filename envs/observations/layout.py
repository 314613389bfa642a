"""The fixed part of the `slots` observation, which every scenario has: integer features, each times a scale."""

import copy
from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fogline.envs.knowledge.records import ALLY_SLOTS, ENEMY_SLOTS, OBJECTIVE_SLOTS
from fogline.envs.support.columns import Array, Column, T, Table, read_only
from fogline.envs.support.errors import unknown
from fogline.envs.tables.rules import Rules, per_rules

BOUND = 8  # Observed values lie within this, either side of 0.
MAX_PATH = 127
NOISE_MEMORY = 8

_ROLES = "guard blade archer mender"
_COOLDOWNS = "cooldown_0:cooldown cooldown_1:cooldown cooldown_2:cooldown cooldown_3:cooldown"
_EFFECTS = "windup:timer stun:timer slow:timer block:timer"
_PATH = "heading_x heading_y path:path"

# group: (slots, "field:unit ..."). A field without a unit is a flag or a sign.
GROUPS = {
    "me": (
        1,
        f"alive slot:count x:side y:side facing_x facing_y health:health mana:mana potions:potions {_ROLES} "
        f"{_COOLDOWNS} {_EFFECTS} lag respawn:respawn carrying hurt:health on_objective",
    ),
    "allies": (ALLY_SLOTS, "present dx:cells dy:cells distance:cells health:health wounds:health hurt:health carrying"),
    "enemies": (
        ENEMY_SLOTS,
        f"known visible age:age dx:cells dy:cells distance:cells clear exposed health:health {_ROLES} {_EFFECTS} "
        "threat:threat carrying",
    ),
    "nearest": (1, f"{_PATH} {_COOLDOWNS}"),
    "terrain": (8, "free:cells"),
    "door": (1, "present adjacent dx:cells dy:cells closed"),
    "noise": (1, "fresh:cells x y"),
    "objectives": (OBJECTIVE_SLOTS, f"present {_PATH} owner progress:percent"),
    "game": (
        1,
        "clock:clock zone:cells zone_margin:cells score:score rival_score:score allies:count enemies:count "
        "control raid",
    ),
}
# Features that scripted policies read, but that are not part of the observation.
UNOBSERVED = {
    "enemies.unit": ENEMY_SLOTS,
    "allies.unit": ALLY_SLOTS,
    "allies.clear": ALLY_SLOTS,
    "objectives.cell": OBJECTIVE_SLOTS,
    "me.kit": 1,
    "me.facing": 1,
    "me.cell": 1,
}


def _lay_out() -> tuple[dict[str, slice], list[str], int]:
    places: dict[str, slice] = {}
    units: list[str] = []
    for group, (slots, text) in GROUPS.items():
        fields = [field.partition(":") for field in text.split()]
        for offset, (name, _, _) in enumerate(fields):
            places[f"{group}.{name}"] = slice(len(units) + offset, len(units) + slots * len(fields), len(fields))
        units += [unit or "flag" for _, _, unit in fields] * slots
    end = len(units)
    for name, slots in UNOBSERVED.items():
        places[name] = slice(end, end + slots, 1)
        end += slots
    return places, units, end


PLACES, _UNITS, NUM_FEATURES = _lay_out()
NUM_OBSERVED = len(_UNITS)
GROUP_PLACES = {  # [group][field]: an index into the features, or a slice where the group has slots
    group: {
        name.partition(".")[2]: at if slots > 1 else at.start
        for name, at in PLACES.items()
        if name.startswith(group + ".")
    }
    for group, (slots, _) in GROUPS.items()
}


class Features(Table[T]):
    features = Column(np.int16, NUM_FEATURES)


def _indices(group: str) -> Any:
    """The index of each field in the group's first slot, and `stride` from one slot to the next."""
    starts = {name.partition(".")[2]: place.start for name, place in PLACES.items() if name.startswith(group + ".")}
    named: Any = namedtuple
    return named(group.title(), [*starts, "stride"])(*starts.values(), len(GROUPS[group][1].split()))


ME, ALLY, ENEMY, NEAREST, TERRAIN, DOOR_AT, NOISE_AT, OBJECTIVE, GAME = map(_indices, GROUPS)


class Layout(Mapping[str, Any]):
    """Where each named field lies: `observations[..., layout["enemies.health"]]` has one value per slot."""

    def __init__(self, places: Mapping[str, Any]) -> None:
        self._places = places

    def __getitem__(self, name: str) -> Any:
        """An index, a slice or a list of indices."""
        if name not in self._places:
            raise KeyError(str(unknown("observation field", name, self)))
        return copy.copy(self._places[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"Layout({', '.join(self)})"


LAYOUT = Layout({name: place for name, place in PLACES.items() if name not in UNOBSERVED})


@per_rules
def scales_of(rules: Rules) -> Array:
    """(NUM_OBSERVED,) float32."""
    divisor = divisors_of(rules)
    return read_only(np.array([1 / divisor[unit] for unit in _UNITS], np.float32))


def divisors_of(rules: Rules) -> dict[str, float]:
    """By unit, the integer that is observed as 1: a natural size, stretched only if a value could pass BOUND."""
    scenario, side, score_limit = rules.book, rules.side, rules.game.score_limit
    kits, skills = scenario.kits.values(), scenario.skills.values()
    health = max(kit.health for kit in kits)
    natural_and_largest = {
        "flag": (1, 1),
        "cells": (8, side * 2**0.5),
        "path": (16, MAX_PATH),
        "percent": (100, 100),
        "side": (side, side),
        "count": (4, sum(team.size for team in scenario.teams)),
        "health": (health, health),
        "threat": (health / 4, max(skill.damage for skill in skills)),
        "mana": (max(1, *(kit.mana for kit in kits)), 0),
        "potions": (2, 9),
        "cooldown": (8, max(skill.cooldown for skill in skills)),
        "timer": (2, max(max(skill.windup, skill.stun, skill.slow, skill.block) for skill in skills)),
        "respawn": (8, scenario.respawn),
        "age": (16, scenario.sight.memory),
        "clock": (scenario.clock, 0),
        "score": (score_limit, rules.game.top_score),
    }
    # Dividing by a little less than BOUND leaves room for float32 rounding.
    return {unit: max(natural, largest / (BOUND - 0.01)) for unit, (natural, largest) in natural_and_largest.items()}
