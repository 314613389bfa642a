"""A game that a team can only be sure to win by talking."""

import numpy as np
from staging import scenario_on

from fogline import envs

MAP = """
.1.....2
#######.
...1....
"""


class Hint(envs.Mod):
    """Red wins if its second unit reaches the right end of its corridor. Only its first is told which that is."""

    own_columns = {"east": "world"}
    event_fields = {"hint": ("east",)}

    def start(self, world):
        world.own.east[:] = world.random("east") < 0.5
        world.units.x[:, :2], world.units.y[:, :2] = (1, 3), (0, 2)
        world.publish("hint", team=0, session=0, east=world.own.east)

    def tick(self, world):
        world.units.stun[:, 0] = 2  # so that it cannot signal by noise
        way = world.units.x[:, 1] - 3
        is_right = way == np.where(world.own.east, 2, -2)
        world.end(abs(way) == 2, winner=np.where(is_right, 0, 1))
        world.end((abs(way) < 2) & (world.match.tick >= 10), winner=-1)


TALK_GAME = envs.load_scenario(scenario_on(MAP, clock=12, vision="private"), mods=[Hint])
