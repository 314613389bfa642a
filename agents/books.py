"""The books of kits of several scenarios as one, so that a batch can mix their observations."""

from collections.abc import Sequence

import numpy as np

from fogline.envs.observations import EntitiesV1
from fogline.envs.observations.entities_v1_fields import UNITS
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules


class Books:
    """`whole` has each distinct book once, padded to the most skills."""

    def __init__(self, scenarios: Sequence[Rules]) -> None:
        books = {_key(book): book for book in map(EntitiesV1.book, scenarios)}
        skills = max(book.shape[1] for book in books.values())
        padded = [np.pad(book, [(0, 0), (0, skills - book.shape[1]), (0, 0)]) for book in books.values()]
        self.whole, self.num_actions = np.concatenate(padded), max(rules.num_actions for rules in scenarios)
        self._firsts = dict(zip(books, np.cumsum([0, *map(len, padded)]).tolist(), strict=False))

    def find(self, rules: Rules) -> tuple[Array, int]:
        """A book with the kits of these rules, and the number that the first of them has there."""
        first = self._firsts.get(_key(book := EntitiesV1.book(rules)))
        return (book.copy(), 0) if first is None else (self.whole, first)


def renumbered(observed: dict[str, Array], first: int) -> dict[str, Array]:
    """An observation whose kits are counted from `first`."""
    if not first:
        return observed
    sides = {key: observed[key].copy() for key in ("enemies", "allies")}
    for rows in sides.values():
        rows[..., UNITS.at.kit] += rows[..., UNITS.at.present] * (first * UNITS.scale[UNITS.at.kit])
    return observed | sides


def _key(book: Array) -> tuple[int, bytes]:
    return len(book), book.tobytes()
