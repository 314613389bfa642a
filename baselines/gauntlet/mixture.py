"""`tricks-v0`: another trick with other parameters in every game, to train against."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from fogline.baselines.gauntlet.orders import Orders
from fogline.baselines.gauntlet.searched import likeness, searched
from fogline.baselines.gauntlet.trick import Trick, parameters
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.baselines.gauntlet.view import View
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import whole_number

_DICE = 12  # one for the trick, and one for each parameter of the trick that has most
_PURPOSE = 0x7A1C << 32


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

    name = "tricks-v0"

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = whole_number("seed", seed, 0)

    def act(self, state: TeamWorldState) -> Array:
        return self.draw(state.key, likeness(state.rules.scenario)).act(state)

    def draw(self, keys: Array, scenario: str) -> Mixture:
        """The tricks of the games with these keys."""
        words = rng.draws(rng.draws(keys, _PURPOSE, self.seed % 2**64), 0, np.arange(_DICE // 4)[:, None])
        dice = np.concatenate([(words >> np.uint64(shift)).astype(np.uint16) for shift in (0, 16, 32, 48)])
        shared = _rolled(parameters(Trick), dice[1:])
        tricks = []
        for name, kind in TRICKS.items():
            ranges = {key: values for key, values in parameters(kind).items() if key not in shared}
            own, held_out = _rolled(ranges, dice[1 + len(shared) :]), searched()[scenario][name]
            # The trick's own parameters must differ, as a shared one may do nothing: `lead`, where there is no zone.
            same = np.logical_and.reduce([own[key] == held_out[key] for key in own])
            key, values = next(iter(ranges.items()))
            own[key][same] = values[values.index(held_out[key]) - 1]
            tricks.append(kind(**own))
        return Mixture(seed=self.seed, tricks=tuple(tricks), chosen=_roll(len(tricks), dice[0]), **shared)


def _roll(sides: int, die: Array) -> Array:
    return (die * np.uint32(sides) >> 16).astype(np.int16)


def _rolled(ranges: dict[str, range], dice: Array) -> dict[str, Array]:
    return {
        name: each.start + each.step * _roll(len(each), dice[row]) for row, (name, each) in enumerate(ranges.items())
    }
