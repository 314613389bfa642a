"""The named fields of `entities` and `grid`. Each is an integer times a scale that is the same in every scenario."""

from collections import namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.knowledge.records import ENEMY_SLOTS, OBJECTIVE_SLOTS
from fogline.envs.observations.layout import MAX_PATH, Layout
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import MAX_KITS, MAX_SIDE, MAX_TICKS, MAX_UNITS

MOST = 32767  # Sums of damage stop here.
SHARE = 1024  # the integer of an amount that equals the typical kit's
CASTER_ROW, FIXED_ROWS = ENEMY_SLOTS, ENEMY_SLOTS + TARGET_SLOTS  # in the built-in scenarios
PATCH_RADIUS = 5
PATCH_SIDE = 2 * PATCH_RADIUS + 1
IN_SIGHT, FADING = 64, 32  # A unit's mark on the grid. Out of sight it is FADING less its age, and at least 1.

# unit: (the integer that is observed as 1, the largest that any scenario allows)
_UNITS = {
    "flag": (1, 1),
    "half": (2, 2),
    "mark": (IN_SIGHT, IN_SIGHT),
    "count": (4, MAX_UNITS),
    "cells": (8, 2 * MAX_SIDE),
    "place": (16, MAX_SIDE),
    "path": (16, MAX_PATH),
    "percent": (100, 100),
    "health": (128, 2000),
    "mana": (64, 2000),
    "damage": (32, MOST),
    "timer": (2, 256),
    "cooldown": (8, 256),
    "wait": (16, MAX_TICKS),
    "clock": (256, MAX_TICKS),
    "score": (256, MOST),
    "share": (SHARE, MOST),
    "factor": (100, MOST),
    "kit": (MAX_KITS, MAX_KITS),
}


class Fields:
    """The fields along one axis, from words such as `alive`, `health:health` and, for eight values, `free:cells*8`."""

    def __init__(self, text: str) -> None:
        self.places: dict[str, int | slice] = {}
        starts: list[int] = []
        units: list[tuple[int, int]] = []
        for word in text.split():
            word, _, count = word.partition("*")
            name, _, unit = word.partition(":")
            starts.append(len(units))
            units += [_UNITS[unit or "flag"]] * int(count or 1)
            self.places[name] = slice(starts[-1], len(units)) if count else starts[-1]
        one, largest = np.array(units, np.float32).T
        self.width, self.scale = len(units), 1 / one
        self.bound = largest * self.scale
        named: Any = namedtuple
        self.at: Any = named("At", list(self.places))(*starts)  # as compiled code can read them


def put(rows: Array, fields: Fields, **values: Array | int) -> None:
    """Set fields along the last axis."""
    for name, value in values.items():
        rows[..., fields.places[name]] = value


class DictLayout(Layout):
    """Where each field lies under its key: `observations["me"][..., layout["me.health"]]`."""

    def __init__(self, parts: Mapping[str, Fields]) -> None:
        super().__init__({f"{key}.{name}": at for key, fields in parts.items() for name, at in fields.places.items()})


_ROLES = "guard blade archer mender"
_COOLDOWNS = "cooldown_0:cooldown cooldown_1:cooldown cooldown_2:cooldown cooldown_3:cooldown"
_EFFECTS = "windup:timer stun:timer slow:timer block:timer"

# Up to `raid` these are runs of the features of `slots`, in their order.
_ME = (
    f"alive slot:count x:place y:place facing_x facing_y health:health mana:mana potions:count {_ROLES} {_COOLDOWNS} "
    f"{_EFFECTS} lag:timer respawn:wait carrying hurt:damage on_objective "
    "nearest_heading_x nearest_heading_y nearest_path:path "
    "free:cells*8 door_present door_adjacent door_dx:cells door_dy:cells door_closed noise_fresh:cells noise_x noise_y "
    "clock:clock zone:cells zone_margin:cells score:score rival_score:score allies:count enemies:count control raid "
    "tick:clock zone_damage:damage score_share:percent rival_share:percent "
    "max_health:health max_mana:mana mana_regen:mana dealt:damage healed:damage kills"
)
ME = Fields(_ME)
UNITS = Fields(
    "present enemy visible age:wait dx:cells dy:cells distance:cells clear facing_x facing_y exposed "
    f"health:health wounds:health hurt:damage {_ROLES} {_COOLDOWNS} {_EFFECTS} carrying "
    "target_dx:cells target_dy:cells threat:damage attackers:count incoming:damage"
)
OBJECTIVES = Fields("present dx:cells dy:cells heading_x heading_y path:path owner progress:percent")
SKILLS = Fields(
    "ready wait:cooldown at_enemy at_ally at_self range:cells damage:damage heal:damage cost:mana cooldown:cooldown "
    f"{_EFFECTS} interrupt pierce"
)
CHANNELS = Fields("wall cover door sight ally:mark enemy:mark health:health objective:half zone")

# What the `me` of `grid` has besides, from `slots`. group: (name here, fields)
_SLOTTED = {
    "enemies": ("enemy", "known visible clear dx:cells dy:cells"),
    "allies": ("ally", "present dx:cells dy:cells"),
    "objectives": ("objective", "present heading_x heading_y path:path owner progress:percent"),
}


@cache
def grid_me(target_slots: int, skill_slots: int) -> tuple[Fields, list[str]]:
    """The `me` of `grid`, and the names in `slots` of the fields that it has beyond ME."""
    slots = {"enemies": target_slots, "allies": target_slots - 1, "objectives": OBJECTIVE_SLOTS}
    borrowed = {
        f"{group}.{word.partition(':')[0]}": f"{name}_{word}*{slots[group]}"
        for group, (name, text) in _SLOTTED.items()
        for word in text.split()
    }
    borrowed |= {f"me.cooldown_{slot}": f"cooldown_{slot}:cooldown" for slot in range(SKILL_SLOTS, skill_slots)}
    return Fields(" ".join([_ME, *borrowed.values()])), list(borrowed)


GRID_ME, _ = grid_me(TARGET_SLOTS, SKILL_SLOTS)  # in the built-in scenarios
