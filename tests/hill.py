"""King of the hill, with a hill that moves."""

import numpy as np

from fogline import envs


class Hill(envs.Mod):
    """A team scores a point for each tick in which it alone stands on the hill."""

    goal_names = ("hill",)
    event_fields = {"hill_moved": ("cell",)}

    def __init__(self, period=50, radius=2):
        self.period = period
        self.radius = radius

    def start(self, world):
        world.goals.radius[:] = self.radius
        self.move(world, np.ones(len(world), bool))

    def tick(self, world):
        hill = world.goals.cell[:, 0]  # (worlds, 1): all teams have the same
        on_hill = world.units.alive & (world.steps(world.units.cell, hill) <= self.radius)
        present = world.by_team(on_hill) > 0  # (worlds, teams)
        king = present & (present.sum(axis=1, keepdims=True) == 1)
        world.sides.score += king
        world.goals.owner[:] = np.where(king.any(axis=1), king.argmax(axis=1), -1)[:, None, None]

        due = world.match.tick % self.period == 0
        self.move(world, due)
        world.publish("hill_moved", due, cell=world.goals.cell[:, 0, 0])

    def move(self, world, where):
        """Of 16 random cells, takes the one that is most evenly far from all homes."""
        cells = world.random_cell("hill", 16)
        walks = world.steps(cells[:, :, None], world.homes[:, None, :])
        fairest = cells[np.arange(len(world)), np.ptp(walks, axis=2).argmin(axis=1)]
        world.goals.cell[where] = fairest[where, None, None]
        world.goals.owner[where] = -1
