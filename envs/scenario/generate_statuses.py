"""Drawing the statuses that the generated kits of one pool share."""

from typing import Any, NamedTuple

from fogline.envs.scenario.dice import Dice
from fogline.envs.scenario.skills import Status


class _Kind(NamedTuple):
    harmful: bool
    ticks: tuple[int, int]
    key: str
    values: tuple[int, int] | None = None  # None for a flag


# The first seven have each effect once, for a scenario whose own statuses leave little room.
KINDS = {
    "poisoned": _Kind(True, (5, 10), "health", (-4, -2)),
    "enraged": _Kind(False, (5, 10), "damage_percent", (130, 180)),
    "rooted": _Kind(True, (2, 4), "rooted"),
    "veiled": _Kind(False, (5, 12), "hidden"),
    "silenced": _Kind(True, (2, 4), "silenced"),
    "armoured": _Kind(False, (4, 9), "taken_percent", (40, 75)),
    "blinded": _Kind(True, (3, 7), "sight", (1, 3)),
    "regenerating": _Kind(False, (4, 10), "health", (2, 5)),
    "exposed": _Kind(True, (4, 9), "taken_percent", (120, 160)),
    "weakened": _Kind(True, (4, 8), "damage_percent", (45, 80)),
    "burning": _Kind(True, (2, 4), "health", (-8, -5)),
    "focused": _Kind(False, (8, 16), "damage_percent", (115, 135)),
}
_HARMFUL_EXTRAS = {"poisoned": 2, "exposed": 2, "weakened": 2, "blinded": 1}
_HELPFUL_EXTRAS = {"regenerating": 1, "armoured": 1, "focused": 1}
_DRAWBACKS = {("taken_percent", 120): 2, ("health", -1): 1, ("rooted", True): 1}


def generate_statuses(seed: str, sight: int, room: int) -> dict[str, Status]:
    """A status of each kind, or of as many kinds as there is `room` for. `sight` is the scenario's radius."""
    dice = Dice(seed)
    return {name: _status(dice, name, sight) for name in list(KINDS)[:room]}


def _status(dice: Dice, name: str, sight: int) -> Status:
    """Its kind's effect. Some also have that of another kind, and some helpful ones a drawback."""
    kind = KINDS[name]
    values: dict[str, Any] = {"ticks": dice.between(*kind.ticks), **_effect(dice, kind)}
    if name == "focused":
        values["sight"] = min(12, sight + dice.between(2, 4))
    if dice.chance(25):
        values = _effect(dice, KINDS[dice.pick(_HARMFUL_EXTRAS if kind.harmful else _HELPFUL_EXTRAS)]) | values
    elif not kind.harmful and dice.chance(20):
        values.setdefault(*dice.pick(_DRAWBACKS))
    if kind.harmful and "sight" in values:
        values["sight"] = max(1, min(values["sight"], sight - 1))
    return Status(**values)


def _effect(dice: Dice, kind: _Kind) -> dict[str, Any]:
    return {kind.key: dice.between(*kind.values) if kind.values else True}
