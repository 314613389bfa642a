"""`ctf-v0`: capture the flag, for two teams.

Each team's flag starts at its base, the map's objective nearest to its home. A unit that comes within the objective
radius of the other team's flag takes it, and scores by bringing it as near to its own base. If it dies, it drops the
flag, which an ally can take on. A dropped flag returns when one of its own team reaches it, or after a while.

All know where a flag lies, but only those who see its carrier know where that is.
"""

from dataclasses import dataclass

import numpy as np

from fogline.envs import GoalKind, InputError, Mod, ModWorld

NOBODY = NOWHERE = -1
TEAMS, RIVALS = np.array([0, 1]), np.array([1, 0])
THEIR_FLAG, OUR_BASE, OUR_FLAG, THEIR_BASE = range(4)  # a team's goals


@dataclass(frozen=True)
class CaptureTheFlag(Mod):
    returns: int = 25  # the ticks for which a dropped flag lies

    # Each is (worlds, teams), by the team that owns the flag. `flag` and `base` are cells.
    own_columns = {"base": "team", "flag": "team", "carrier": "team", "lain": "team"}
    event_fields = {"taken": ("owner",), "dropped": ("owner", "cell"), "returned": ("owner",), "captured": ("owner",)}
    goal_names = ("flag", "base", "flag", "base")

    def start(self, world: ModWorld) -> None:
        own, goals, objectives = world.own, world.goals, world.objectives
        if world.rules.num_teams != 2 or objectives.shape[1] < 2:
            raise InputError("it needs two teams, and a map with two objectives, drawn as '*', for their bases")
        rows, free = np.arange(len(world)), objectives != NOWHERE
        for team in TEAMS:
            way = world.steps(world.homes[:, [team]], np.maximum(objectives, 0))
            nearest = np.where(free, way, np.inf).argmin(axis=1)
            own.base[:, team], free[rows, nearest] = objectives[rows, nearest], False
        own.flag[:], own.carrier[:] = own.base, NOBODY

        goals.kind[:, :, OUR_BASE], goals.progress[:, :, OUR_BASE] = GoalKind.CARRY, 50
        goals.owner[:, :, THEIR_FLAG] = goals.owner[:, :, THEIR_BASE] = RIVALS
        goals.owner[:, :, OUR_BASE] = TEAMS
        self.set_goals(world)

    def tick(self, world: ModWorld) -> None:
        units, own, radius = world.units, world.own, world.rules.game.radius
        rows, cell = np.arange(len(world))[:, None], units.cell

        # A flag goes with its carrier, who stops `carrying` when it dies.
        carried = own.carrier != NOBODY
        own.flag[:] = np.where(carried, cell[rows, own.carrier], own.flag)
        dropped = carried & (units.carrying[rows, own.carrier] == 0)
        captured = carried & ~dropped & (world.steps(own.flag, own.base[:, RIVALS]) <= radius)
        world.sides.score[:] += captured[:, RIVALS]

        # A flag that lies goes to whoever reaches it. Away from its base, its own team comes first.
        astray = ~carried & (own.flag != own.base)
        own.lain[:] = (own.lain + 1) * astray
        at_ours = units.alive & (world.steps(cell, own.flag[:, units.team]) <= radius)
        at_theirs = units.alive & (world.steps(cell, own.flag[:, RIVALS[units.team]]) <= radius)
        returned = astray & ((world.by_team(at_ours) > 0) | (own.lain >= self.returns))
        taken = ~carried & ~returned & (world.by_team(at_theirs)[:, RIVALS] > 0)

        own.flag[:] = np.where(captured | returned, own.base, own.flag)
        own.carrier[dropped | captured] = NOBODY
        row, flag = np.nonzero(taken)
        own.carrier[row, flag] = (at_theirs[row] & (units.team != flag[:, None])).argmax(axis=1)
        units.carrying[:] = own.carrier[:, RIVALS[units.team]] == np.arange(world.rules.num_units)

        self.announce(world, taken=taken, dropped=dropped, returned=returned, captured=captured)
        self.set_goals(world)

    def announce(self, world: ModWorld, **flags: np.ndarray) -> None:
        """Each keyword is an event, with the flags (worlds, teams) that it happened to."""
        for event, which in flags.items():
            world.publish(event, which, owner=TEAMS, **{"cell": world.own.flag} if event == "dropped" else {})

    def set_goals(self, world: ModWorld) -> None:
        """Each team has two: take their flag or carry it home, and guard its own or head off the thief."""
        own, goals = world.own, world.goals
        carried = own.carrier != NOBODY
        lies_at = np.where(carried, NOWHERE, own.flag)
        bound_for = np.where(carried, own.base[:, RIVALS], NOWHERE)
        goals.cell[:, :, OUR_FLAG], goals.cell[:, :, THEIR_FLAG] = lies_at, lies_at[:, RIVALS]
        goals.cell[:, :, THEIR_BASE], goals.cell[:, :, OUR_BASE] = bound_for, bound_for[:, RIVALS]
        goals.owner[:, :, OUR_FLAG] = np.where(lies_at == own.base, TEAMS, NOBODY)  # A dropped one must be won back.
