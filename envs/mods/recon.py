"""`recon-v0`: king of the hill, where only a flare tells which of three sites is the hill.

In each tick, the team with the most fighters on the hill scores a point. A unit whose kit does no damage doesn't count.
The flare burns for the first few ticks, and shows to those who have the hill in sight. All sites are goals until the
hill is made public. Fighters have the scenario's status `nearsighted`, if there is one.
"""

from dataclasses import dataclass

import numpy as np

from fogline.envs import InputError, Mod, ModWorld

NOWHERE = NO_GOAL = -1
SITES = 3
NEARSIGHTED = "nearsighted"


@dataclass(frozen=True)
class HiddenHill(Mod):
    flare: int = 4  # the most ticks for which the flare burns. Each game draws how many.
    public: int = 20  # the tick at which the decoys stop being goals

    own_columns = {"hill": "world", "burns": "world"}  # a cell, and the flare's last tick
    event_fields = {"flare": ("cell", "goal")}
    goal_names = ("site",) * SITES

    def start(self, world: ModWorld) -> None:
        sites = world.objectives[:, :SITES]
        if sites.shape[1] < SITES or (sites == NOWHERE).any():
            raise InputError(f"it needs a map with {SITES} objectives, drawn as '*'")
        world.own.hill[:] = sites[np.arange(len(world)), (world.random("hill") * SITES).astype(int)]
        world.own.burns[:] = 1 + (world.random("flare") * self.flare).astype(int)
        self.narrow_sight(world)
        self.keep_back(world, sites)
        self.set_goals(world, sites)

    def tick(self, world: ModWorld) -> None:
        self.score(world)
        self.narrow_sight(world)
        self.show_flare(world)
        if (told := world.match.tick == self.public).any():
            world.goals.cell[told[:, None, None] & ~self.is_hill(world)] = NOWHERE

    def score(self, world: ModWorld) -> None:
        units, rules = world.units, world.rules
        there = world.steps(units.cell, world.own.hill[:, None]) <= rules.game.radius
        fighters = world.by_team(units.alive & self.fights(world) & there)
        most = fighters == fighters.max(axis=1, keepdims=True)
        world.sides.score[:] += most & (most.sum(axis=1, keepdims=True) == 1)

    def show_flare(self, world: ModWorld) -> None:
        tick, own, team = world.match.tick, world.own, world.units.team
        if (burns := tick <= own.burns).any():
            session = np.arange(len(team)) - world.rules.teams.first[team]
            sees, goal = burns[:, None] & world.sees(own.hill), self.is_hill(world).argmax(axis=2)
            world.publish("flare", sees, team, session, cell=own.hill[:, None], goal=goal[:, team])
        # A unit observes the latest event of each kind, so it takes one more to put the flare out.
        world.publish("flare", tick == own.burns + 1, cell=NOWHERE, goal=NO_GOAL)

    def set_goals(self, world: ModWorld, sites: np.ndarray) -> None:
        """Each team numbers the sites from north to south in its own frame, so a number means the same to both."""
        rules = world.rules
        y, x = np.divmod(sites, rules.side)
        for team in range(rules.num_teams):
            order = rules.cell(*rules.to_frame(team, x, y)).argsort(axis=1)
            world.goals.cell[:, team] = np.take_along_axis(sites, order, axis=1)

    def keep_back(self, world: ModWorld, sites: np.ndarray) -> None:
        """A team's first unit starts farthest from the sites. A scout in front would need no radio to lead the rest."""
        units, rows = world.units, np.arange(len(world))
        way = world.steps(units.cell[:, :, None], sites[:, None]).sum(axis=2) * units.alive
        for own in world.rules.units_of:
            last = own.start + way[:, own].argmax(axis=1)
            for place in (units.x, units.y):
                place[rows, last], place[:, own.start] = place[:, own.start].copy(), place[rows, last]

    def narrow_sight(self, world: ModWorld) -> None:
        if NEARSIGHTED in (names := world.rules.status_names):
            status, fighters = names.index(NEARSIGHTED), world.units.alive & self.fights(world)
            world.statuses.ticks[:, :, status] = fighters * world.rules.statuses.ticks[status]

    def fights(self, world: ModWorld) -> np.ndarray:
        return np.asarray(world.rules.skills.damage.max(axis=1)[world.units.kit] > 0)

    def is_hill(self, world: ModWorld) -> np.ndarray:
        """(worlds, teams, goals)"""
        return np.asarray(world.goals.cell == world.own.hill[:, None, None])
