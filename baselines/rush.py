"""`rush`: the shortest path to the nearest known enemy or objective, and the strongest ready attack."""

import numpy as np

from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY, NOWHERE
from fogline.envs.tables.rules import CONTROL, ELIMINATION, RAID

_FAR = 1000
_PATIENCE = 10  # Ticks for which it follows an enemy that is out of sight.


def _detours() -> Array:
    """[hand, heading, a bit per free direction] -> the run that turns least from the heading, or idle."""
    table = np.full((2, NOWHERE + 1, 256), IDLE, np.int8)
    for turn in (2, -2, 1, -1, 0):
        for hand, heading in np.ndindex(2, 8):
            direction = (heading + turn * (1 - 2 * hand)) % 8
            table[hand, heading, np.arange(256) >> direction & 1 == 1] = RUN + direction
    return table


DETOURS = _detours()


class Rush:
    """It never blocks, heals, drinks, sneaks or retreats."""

    name = "rush-v0"

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self.memory = Memory(search=np.int16(-1))  # With no one in sight in an elimination game: the cell to look at.

    def snapshot(self) -> object:
        return self.memory.snapshot()

    def restore(self, saved: object) -> None:
        self.memory.restore(saved)

    def act(self, state: TeamWorldState) -> Array:
        rules, legal, cell = state.rules, state.legal.astype(np.int64), state.me.cell
        goal, way = self._objective(state)
        age, to_enemy = state.enemies.age[..., 0], state.nearest.path
        # A trail ends where the enemy was last seen.
        chase = (state.enemies.known[..., 0] > 0) & ((age == 0) | ((age < _PATIENCE) & (to_enemy > 1)))
        chase &= to_enemy <= way
        goal = np.where(chase, cell + rules.cell(state.enemies.dx[..., 0], state.enemies.dy[..., 0]), goal)
        _, heading = state.path(cell, goal)

        hand = (state.random(self.seed) < 0.5).astype(np.intp)
        action = DETOURS[hand, heading, legal >> RUN & 255].astype(np.int64)
        action[chase & (to_enemy <= 1)] = IDLE
        action = np.where(chase & (to_enemy == 1) & (age == 0), FACE + heading, action)
        ahead = rules.place(state.board[:, None], cell + rules.cell(DX[heading], DY[heading]))
        action[rules.cells.door_bit.take(ahead) & state.closed[:, None] > 0] = INTERACT
        if rules.game.mode == RAID:
            action[~chase & (state.me.on_objective > 0) & (state.work < rules.game.work)[:, None]] = INTERACT

        strongest, kit = np.zeros(state.shape, np.int16), state.me.kit
        for slot in range(SKILL_SLOTS):
            first, damage = CAST + slot * TARGET_SLOTS, rules.skills.damage[:, slot].take(kit)
            aims = legal >> first & 15
            better = (aims > 0) & (damage > strongest)
            action = np.where(better, first + np.bitwise_count(~aims & (aims - 1)).astype(np.int64), action)
            strongest = np.where(better, damage, strongest)
        return action * (legal >> action & 1)

    def _objective(self, state: TeamWorldState) -> tuple[Array, Array]:
        """The cell to go to, and how near an enemy must be to come first."""
        objectives, mode = state.objectives, state.rules.game.mode
        if mode == ELIMINATION:
            return self._search(state), np.full(state.shape, _FAR)
        if mode != CONTROL:
            return objectives.cell[..., 0], objectives.path[..., 0]
        goal, way = objectives.cell[..., 0], np.full(state.shape, _FAR)
        for slot in (2, 1, 0):
            wanted = (objectives.present[..., slot] > 0) & (objectives.owner[..., slot] < 1)
            goal = np.where(wanted, objectives.cell[..., slot], goal)
            way = np.where(wanted, objectives.path[..., slot], way)
        return goal, way

    def _search(self, state: TeamWorldState) -> Array:
        """The centre, then the rival's home, then one cell after another at random. A closing zone ends the search."""
        rules, memory, cell = state.rules, self.memory.load(state), state.me.cell
        centre, rival_home = state.objectives.cell[..., 0], state.objectives.cell[..., 1]
        goal = np.where(memory.search < 0, centre, memory.search)
        way, heading = state.path(cell, goal)
        anywhere = (state.random(self.seed, 1) * rules.num_cells).astype(np.int16)
        done = (way <= 1) | (heading == NOWHERE)
        goal = np.where(done, np.where(memory.search < 0, rival_home, anywhere), goal)
        memory.search = np.where(done & (state.me.alive > 0), goal, memory.search)
        self.memory.store(state, memory)
        if rules.game.zone_damage:
            outside = rules.cells.ring.take(rules.place(state.board[:, None], goal)) > state.zone[:, None]
            goal = np.where(outside, centre, goal)
        return goal
