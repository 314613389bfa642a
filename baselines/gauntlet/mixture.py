"""`tricks-v0`: another trick with other parameters in every game, to train against."""

from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from fogline.baselines.common.naming import StockName
from fogline.baselines.gauntlet.orders import Orders, Value
from fogline.baselines.gauntlet.searched import likeness, searched
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.baselines.gauntlet.view import View
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import whole_number

_PURPOSE = 0x7A1C << 32  # sets these draws apart from those of `state.random`
_DIE = 21  # bits, so that one draw makes three dice
_FACES = np.uint64(2**_DIE - 1)


@dataclass(frozen=True, kw_only=True)
class Mixture(Trick):
    """In each world, the orders of one of `tricks`. So the fighter and the mover run once for all."""

    tricks: tuple[Trick, ...]
    chosen: Array  # (worlds,)

    def orders(self, view: View) -> Orders:
        plays = [self.chosen == number for number in range(len(self.tricks))]
        goal, leash, spacing, fires, sneaks, watches = (
            reduce(np.add, map(np.multiply, plays, values))
            for values in zip(*(trick.orders(view) for trick in self.tricks), strict=True)
        )
        return Orders(goal, leash, spacing, fires, sneaks, watches.astype(np.int16))


class RandomTricks:
    """Draws from the game's key, so a game has the same trick in any batch. It never draws a searched trick."""

    name = StockName("tricks-v0")

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = whole_number("seed", seed, 0)

    def act(self, state: TeamWorldState) -> Array:
        return self.draw(state.key, likeness(state.rules.scenario)).act(state)

    def draw(self, keys: Array, scenario: str) -> Mixture:
        """The tricks of the games with these keys."""
        bits = rng.draws(rng.draws(keys, _PURPOSE, self.seed % 2**64), 0)
        which, style, own = ((bits >> np.uint64(_DIE * number) & _FACES).astype(np.intp) for number in range(3))
        tricks = tuple(kind(**_rolled(_settings(name, scenario), own)) for name, kind in TRICKS.items())
        return Mixture(seed=self.seed, tricks=tricks, chosen=which * len(tricks) >> _DIE, **_rolled(_styles(), style))


def _rolled(table: dict[str, Array], die: Array) -> dict[str, Value]:
    """The rows that dice pick."""
    rows = die * len(next(iter(table.values()))) >> _DIE
    return {name: column.take(rows) for name, column in table.items()}


@cache
def _styles() -> dict[str, Array]:
    """Every combination of the parameters that all tricks have."""
    return _combinations(parameters(Trick), [])


@cache
def _settings(trick: str, scenario: str) -> dict[str, Array]:
    """Every combination of a trick's own parameters but the searched ones.

    To differ in a shared parameter is not enough, as it may do nothing: `lead`, where there is no zone.
    """
    own = {name: values for name, values in parameters(TRICKS[trick]).items() if name not in parameters(Trick)}
    return _combinations(own, [tuple(found[trick][name] for name in own) for found in searched()[scenario].values()])


def _combinations(ranges: dict[str, range], but: list[tuple[int, ...]]) -> dict[str, Array]:
    rows = np.stack(np.meshgrid(*ranges.values(), indexing="ij"), axis=-1).reshape(-1, len(ranges)).astype(np.int16)
    for row in but:
        rows = rows[(rows != row).any(axis=1)]
    return dict(zip(ranges, rows.T.copy(), strict=True))
