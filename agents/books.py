"""The books of kits of several scenarios as one, so that a batch can mix their observations."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from fogline.envs.observations import EntitiesV1
from fogline.envs.observations.entities_v1_fields import SKILLS, UNITS
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules, per_rules


class Books:
    """`whole` has a kit that several share only once, padded to the most skills."""

    def __init__(self, scenarios: Sequence[Rules]) -> None:
        kits = {key: kit for rules in scenarios for key, kit in zip(_keys(rules), EntitiesV1.book(rules), strict=True)}
        skills = max(map(len, kits.values()))
        self.whole = np.stack([np.pad(kit, [(0, skills - len(kit)), (0, 0)]) for kit in kits.values()])
        self.num_actions = max(rules.num_actions for rules in scenarios)
        self._numbers = {key: number for number, key in enumerate(kits)}

    def find(self, rules: Rules) -> tuple[Array, Array]:
        """A book with the kits of these rules, and the number that each has there."""
        numbers = [self._numbers.get(key) for key in _keys(rules)]
        if None in numbers or rules.skill_slots > self.whole.shape[1]:
            return _own_book(rules), np.arange(len(numbers))
        return self.whole, np.array(numbers)


def renumbered(observed: dict[str, Array], numbers: Array) -> dict[str, Array]:
    """An observation whose kits have these `numbers`."""
    if (numbers == np.arange(len(numbers))).all():
        return observed
    sides, scale = {key: observed[key].copy() for key in ("enemies", "allies")}, UNITS.scale[UNITS.at.kit]
    for rows in sides.values():
        kits = (rows[..., UNITS.at.kit] / scale).astype(np.intp)
        rows[..., UNITS.at.kit] = numbers[kits] * rows[..., UNITS.at.present] * scale
    return observed | sides


@per_rules
def _own_book(rules: Rules) -> Array:
    """A copy, since torch takes only arrays that can be written."""
    return EntitiesV1.book(rules).copy()


@per_rules
def _keys(rules: Rules) -> list[tuple[bytes, int]]:
    """A digest of each kit's skills, and how many before it have the same. So a scenario's kits stay distinct."""
    skills = [sha256(kit[kit[:, SKILLS.at.present] > 0]).digest() for kit in EntitiesV1.book(rules)]
    return [(each, skills[:number].count(each)) for number, each in enumerate(skills)]
