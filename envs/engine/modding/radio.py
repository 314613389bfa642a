"""The radio: who will hear what is said this tick, and when."""

import numpy as np

from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import distance
from fogline.envs.support.limits import TICK_BITS, UNIT_BITS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


def transmit(rules: Rules, world: World, symbols: Array, running: Array | slice) -> None:
    """Before a tick, in the `running` worlds. A message goes from the living to the living, from where they stand."""
    units, match, under_way = world.units, world.match, world.messages.symbol
    alive = units.health[running] > 0
    world.speech.symbol[running] = said = (symbols[running] * alive).astype(np.int16)
    under_way[running, :-1] = under_way[running, 1:]
    for own, radio in zip(rules.units_of, rules.scenario.radios, strict=True):
        if radio is None:
            continue
        size = own.stop - own.start
        reaches = alive[:, own, None] & ~np.eye(size, dtype=bool)  # (worlds, listeners, speakers)
        if radio.range is not None:
            x, y = units.x[running, own], units.y[running, own]
            reaches &= distance(x[..., None] - x[:, None], y[..., None] - y[:, None]) <= radio.range
        if radio.loss:
            pair = np.arange(own.start, own.stop)[:, None] << UNIT_BITS | np.arange(size)
            index = pair << TICK_BITS | match.tick[running, None, None]
            reaches &= rng.draws(match.seed[running, None, None], rng.RADIO, index) >> 32 >= int(radio.loss * 2**32)
        under_way[running, radio.delay, own, :size] = said[:, None, own] * reaches
        if radio.delay:
            under_way[running, 0, own] *= alive[:, own, None]
