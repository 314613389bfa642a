"""Games with a mod, a radio and mixed sight, for the tests of replays and their pictures."""

from dataclasses import dataclass

import numpy as np

from fogline import envs

SIDE = 9
YARD = envs.Scenario(
    name="yard",
    clock=12,
    map="11.......\n.........\n....#....\n....#....\n.........\n.......22",
    teams=[{"name": "red", "size": 2}, {"name": "blue", "size": 2, "rotation": 180}],
    objective={"score": 50},
    respawn=3,
)


@dataclass(frozen=True)
class Hill(envs.Mod):
    """A hill that moves east, and that blue owns from tick 4. Only red has a well, and is told of the moves.

    A stored sample was played with it, so it never changes.
    """

    every: int = 3

    own_columns = {"moves": "world"}
    event_fields = {"moved": ("cell", "count"), "whisper": ()}
    goal_names = ("hill", "well")

    def start(self, world):
        world.goals.cell[:, :, 0], world.goals.radius[:, :, 0] = 4 * SIDE + 1, 1
        world.goals.cell[:, 0, 1], world.goals.radius[:, 0, 1] = SIDE + 7, 0
        world.goals.kind[:, 0, 1] = envs.GoalKind.WORK
        world.publish("whisper", team=1, session=1)

    def tick(self, world):
        tick, goals = world.match.tick, world.goals
        moves = tick % self.every == 0
        world.own.moves[:] += moves
        goals.cell[:, :, 0] = (4 * SIDE + 1 + world.own.moves)[:, None]
        goals.owner[:, :, 0] = np.where(tick >= 4, 1, -1)[:, None]
        goals.progress[:, 0, 0] = 5 * tick
        world.sides.score[:, 1] += tick >= 4
        world.publish("moved", moves, team=0, cell=goals.cell[:, 0, 0], count=world.own.moves)


class Talker:
    """Stands still. The first of a team says 1, 1, 2, 2, 3, 3 and so on, and the others are silent."""

    def act(self, state):
        symbols = (state.tick[:, None] // 2 % 3 + 1) * (state.slots == 0) * (state.rules.teams.symbols[state.team] > 0)
        return symbols.astype(np.int64) * state.rules.num_actions


def hill_game(**options):
    """Red shares its sight and blue does not. Blue's radio takes a tick."""
    radio = {"red": {"symbols": 3}, "blue": {"symbols": 4, "delay": 1}}
    game = {"scenario": YARD, "mods": [Hill()], "vision": ("fog", "private"), "radio": radio, "backend": "numpy"}
    return envs.record(Talker(), Talker(), **game | options)
