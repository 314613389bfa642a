"""A user's mods whose effect on a result is certain, and a policy that speaks."""

from dataclasses import dataclass

import numpy as np

from fogline import envs


@dataclass(frozen=True)
class Doom(envs.Mod):
    """One team dies in the second tick."""

    team: int = 1

    def tick(self, world):
        world.units.health[(world.match.tick[:, None] >= 1) & (world.units.team == self.team)] = 0


def edited_doom():
    """The same name and settings, with other code: the other team dies."""

    @dataclass(frozen=True)
    class Doom(envs.Mod):
        team: int = 1

        def tick(self, world):
            world.units.health[(world.match.tick[:, None] >= 1) & (world.units.team != self.team)] = 0

    return Doom


class Talker:
    """Stands still, and says its highest symbol if it has a radio."""

    def act(self, state):
        return np.full(state.shape, state.rules.num_choices(state.team) - state.rules.num_actions)
