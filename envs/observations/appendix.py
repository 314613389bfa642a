"""After its first 176 values, `slots` appends only what the scenario has:

- **More than 4 `target_slots`:** all fields of `allies` and `enemies`, for the further slots. With fewer than 4, the
  places of the missing slots stay 0 and have no name in the layout.
- **A kit with more than 4 skills:** `cooldown_4` and on, in `me` and `nearest`.
- **Statuses:** `status_NAME` in `me`, `allies` and `enemies`. It is the share of the status's ticks that is left. For a
  remembered enemy it keeps running down.
- **Up to 16 kits of its own without a `role`:** a flag `kit_NAME` in `me` and `enemies`.
- **A hostile area skill with a wind-up:** the group `area`. Of the known areas that cover the unit, it describes the
  one that lands first: `present`, `windup` (the ticks left / 2), `dx` and `dy` (to its centre / 8) and `radius` (/ 8).
  `threat` is the damage of all of them, as a share of the top health, up to 1. In contrast, `enemies.threat` counts an
  area against the unit that it was aimed at, wherever that stands now.
- **Pickups:** the group `nearest_pickups`, with a slot for each kind. `present`, `heading_x`, `heading_y` and `path` (/
  16) give the way to the nearest one that is thought to be there.
- **Terrain tiles:** the group `tiles`, with a slot for each kind. The flags `under`, `N`, `NE`, `E`, `SE`, `S`, `SW`,
  `W` and `NW` tell whether the unit's cell and its neighbours have it.
- **A mod's events, or a radio:** the groups [`events` and `messages`][fogline.envs.observations.bulletins].

The kinds of pickup and of terrain are each in the order of `rules.tile_signs`. Of these fields, a dead unit observes
only its kit. The layout gives a value for each of the scenario's slots, by a slice or a list of indices.

None of this says what a skill does. So with generated kits, use `entities-v1`.
"""

import numpy as np

from fogline.envs.actions import DIRECTION_NAMES, SKILL_SLOTS
from fogline.envs.knowledge.records import ENEMY_SLOTS
from fogline.envs.observations.bulletins import HEADER, field_features, message_shape, symbol_features
from fogline.envs.observations.layout import (
    GROUPS,
    NUM_OBSERVED,
    PLACES,
    UNOBSERVED,
    Layout,
    divisors_of,
    scales_of,
)
from fogline.envs.support.columns import Array, Column, T, Table, read_only
from fogline.envs.tables.records import NO_ROLE
from fogline.envs.tables.rules import Rules, per_rules

MOST_FLAGGED_KITS = 16
AREA_FIELDS = "present windup:timer dx:cells dy:cells radius:cells threat:health"
PICKUP_FIELDS = "present heading_x heading_y path:path"
TILE_FIELDS = (*DIRECTION_NAMES, "under")  # in the order of DX and DY


class Appended(Table[T]):
    """By session and feature of the appendix."""

    value = Column()


class Appendix:
    """Where the appended features lie. It is empty in the built-in scenarios, but for `ctf` and `recon`.

    Attributes:
        places: by "group.field", a slice with a value per slot. Of a field in `PLACES`, only the further slots.
        starts: where each block of features begins, by name. A block lies slot by slot, and then field by field.
        size: the number of features. The first `observed` are part of the observation.
        scales: (NUM_OBSERVED + observed,) float32, of the whole observation.
        kits, pickup_tiles, terrain_tiles: the numbers of the kits that have a flag, and of the tiles that have a slot.
    """

    def __init__(self, rules: Rules) -> None:
        self.places: dict[str, slice] = {}
        self.starts: dict[str, int] = {}
        self.size = 0
        self.kits = flagged_kits(rules)
        self.pickup_tiles = np.flatnonzero(rules.tiles.returns > 0)
        self.terrain_tiles = np.flatnonzero(rules.tiles.returns == 0)
        self.has_areas = bool(((rules.skills.area > 0) & (rules.skills.hostile > 0) & (rules.skills.windup > 0)).any())
        self.most_threat = int(rules.kits.health.max())
        self._slots = {"enemies": rules.target_slots, "allies": rules.target_slots - 1}
        self._divisors: list[float] = []
        divisor = divisors_of(rules)

        def fields(text: str) -> dict[str, float]:
            return {name: divisor[unit or "flag"] for name, _, unit in (word.partition(":") for word in text.split())}

        further = max(rules.target_slots - ENEMY_SLOTS, 0)
        cooldowns = {f"cooldown_{slot}": divisor["cooldown"] for slot in range(SKILL_SLOTS, rules.skill_slots)}
        statuses = {f"status_{name}": status.ticks for name, status in rules.book.statuses.items()}
        kits = {f"kit_{rules.kit_names[kit]}": 1 for kit in self.kits}
        published = {name: one for event in rules.event_fields for name, one in field_features(rules, event).items()}
        self._add("allies", "allies", further, fields(GROUPS["allies"][1]))
        self._add("enemies", "enemies", further, fields(GROUPS["enemies"][1]))
        self._add("my_cooldowns", "me", 1, cooldowns)
        self._add("nearest_cooldowns", "nearest", 1, cooldowns)
        self._add("my_statuses", "me", 1, statuses)
        self._add("ally_statuses", "allies", self._slots["allies"], statuses)
        self._add("enemy_statuses", "enemies", self._slots["enemies"], statuses)
        self._add("my_kit", "me", 1, kits)
        self._add("enemy_kits", "enemies", self._slots["enemies"], kits)
        self._add("area", "area", self.has_areas, fields(AREA_FIELDS))
        self._add("pickups", "nearest_pickups", len(self.pickup_tiles), fields(PICKUP_FIELDS))
        self._add("tiles", "tiles", len(self.terrain_tiles), dict.fromkeys(TILE_FIELDS, 1))
        self._add("events", "events", len(rules.event_fields), HEADER)
        self._add("event_fields", "events", 1, published)
        self._add("messages", "messages", message_shape(rules)[0], symbol_features(rules))
        self.observed = self.size
        self.scales = read_only(np.concatenate([scales_of(rules), 1 / np.array(self._divisors)], dtype=np.float32))
        self._add("unobserved_allies", "allies", further, {"unit": 1, "clear": 1})
        self._add("unobserved_enemies", "enemies", further, {"unit": 1})

        self.names = tuple(dict.fromkeys([*PLACES, *self.places]))
        self.layout = Layout({name: self._in_observation(name) for name in self.names if name not in UNOBSERVED})

    def parts(self, name: str) -> tuple[slice | None, slice | None]:
        """Where a field's slots lie among the fixed features, and where the rest do among the appended ones."""
        fixed, slots = PLACES.get(name), self._slots.get(name.partition(".")[0])
        if fixed and slots is not None:
            fixed = slice(fixed.start, min(fixed.stop, fixed.start + slots * fixed.step), fixed.step)
        return fixed, self.places.get(name)

    def indices(self, name: str, start: int) -> list[int]:
        """A field's index for each slot, in an array that has the appended features from `start` on."""
        fixed, appended = (part or slice(0) for part in self.parts(name))
        return [*range(start)[fixed], *range(start, start + self.size)[appended]]

    def _in_observation(self, name: str) -> slice | list[int]:
        fixed, appended = self.parts(name)
        return fixed if fixed and not appended else self.indices(name, NUM_OBSERVED)

    def _add(self, block: str, group: str, slots: int, divisors: dict[str, float] | dict[str, int]) -> None:
        self.starts[block], end = self.size, self.size + slots * len(divisors)
        for offset, field in enumerate(divisors if slots else ()):
            self.places[f"{group}.{field}"] = slice(self.size + offset, end, len(divisors))
        self._divisors += [*divisors.values()] * slots
        self.size = end


@per_rules
def appendix_of(rules: Rules) -> Appendix:
    return Appendix(rules)


def flagged_kits(rules: Rules) -> Array:
    """The numbers of the scenario's own kits that no role tells apart, if they are few enough for a flag each."""
    own = len(rules.scenario.kits) if rules.scenario.kit_pool in ("fixed", "mixed") else 0  # They come first.
    kits = np.flatnonzero(rules.kits.role[:own] == NO_ROLE)
    return kits if len(kits) <= MOST_FLAGGED_KITS else kits[:0]
