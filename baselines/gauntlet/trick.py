"""What all tricks share: whole-number parameters within ranges, and the way from orders to actions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import numpy as np

from fogline.baselines.common.masks import allowed
from fogline.baselines.gauntlet.fighter import Style, fight
from fogline.baselines.gauntlet.mover import move
from fogline.baselines.gauntlet.orders import Orders, Value
from fogline.baselines.gauntlet.view import View, choose
from fogline.envs.actions import IDLE
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number


def parameter(default: int, low: int, high: int, step: int = 1) -> Any:
    """A field from `low` to `high`, which searches and random draws try in steps of `step`."""
    return field(default=default, metadata={"values": range(low, high + 1, step)})


@cache
def parameters(kind: type["Trick"]) -> dict[str, range]:
    """The values to try for each of a trick's parameters."""
    return {each.name: each.metadata["values"] for each in fields(kind) if each.metadata}


@dataclass(frozen=True, kw_only=True)
class Trick(ABC):
    """A policy that remembers nothing. A parameter is a number, or an int16 array with one for each world shown."""

    seed: int = 0
    heavy: Value = parameter(1, 0, 2)  # Prefer the hardest attack to the quickest: never, at a back, or always.
    thrift: Value = parameter(1, 0, 1)  # Don't spend mana on attacks that are weaker than the cheapest.
    focus: Value = parameter(1, 0, 1)  # Hit the weakest enemy in range, not the nearest.
    parries: Value = parameter(1, 0, 1)  # Interrupt or block a wind-up.
    mends: Value = parameter(0, 0, 1)  # Heal a wounded ally when there is nobody to hit.
    spin: Value = parameter(2, 0, 3)  # eighths of a turn a tick, while it stands and sees nobody
    lead: Value = parameter(6, 0, 24, 6)  # Leave for the centre this many ticks before the zone takes its place.

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, 0)
        for name, values in parameters(type(self)).items():
            value = getattr(self, name)
            if not isinstance(value, np.ndarray):
                object.__setattr__(self, name, whole_number(name, value, values[0], values[-1]))
            elif value.dtype != np.int16 or value.ndim != 1:
                raise InputError(f"{name} must be a whole number, or an int16 array with one for each world")

    @abstractmethod
    def orders(self, view: View) -> Orders:
        """What makes this trick: where each unit goes, and how."""

    def act(self, state: TeamWorldState) -> Array:
        if not min(state.shape):
            return np.zeros(state.shape, np.int64)
        return np.concatenate([self._decide(View(part, self.seed)) for part in state.apart()]).T.astype(np.int64)

    def _decide(self, view: View) -> Array:
        orders = self.orders(view)
        blows = fight(view, orders.fires, Style(self.heavy, self.thrift, self.focus, self.parries, self.mends))
        actions = choose(blows != IDLE, blows, move(view, orders, self.spin, self.lead))
        return actions * allowed(actions, view.legal, view.casts)
