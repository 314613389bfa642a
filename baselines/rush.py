"""`rush`: the shortest path to the nearest known enemy or objective, and the strongest ready attack."""

import numpy as np

from fogline.baselines.common.bot import Bot
from fogline.baselines.common.navigation import at_work, door_ahead, point_to_win, swerve
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import NOWHERE
from fogline.envs.tables.modes import CONTROL, ELIMINATION, RAID

_FAR = 1000
_PATIENCE = 10  # Ticks for which it follows an enemy that is out of sight.
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(16)])  # so the nearest target in reach


class Rush(Bot):
    """It never blocks, heals, drinks, sneaks or retreats."""

    name = "rush-v0"

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self.memory = Memory(search=np.int16(-1))  # With no one in sight in an elimination game: the cell to look at.

    def _decide(self, state: TeamWorldState) -> tuple[Array, None]:
        rules, legal, board, cell = state.rules, state.legal.astype(np.int64), state.board[:, None], state.me.cell
        goal, way = self._objective(state)
        age, to_enemy = state.enemies.age[..., 0], state.nearest.path
        # A trail ends where the enemy was last seen.
        chase = (state.enemies.known[..., 0] > 0) & ((age == 0) | ((age < _PATIENCE) & (to_enemy > 1)))
        chase &= to_enemy <= way
        goal = np.where(chase, cell + rules.cell(state.enemies.dx[..., 0], state.enemies.dy[..., 0]), goal)
        _, heading = rules.path(board, cell, goal)

        action = swerve(state.random(self.seed) < 0.5, heading, legal >> RUN & 255).astype(np.int64)
        action[chase & (to_enemy <= 1)] = IDLE
        action = np.where(chase & (to_enemy == 1) & (age == 0), FACE + heading, action)
        action[door_ahead(rules, rules.place(board, cell), heading, state.closed[:, None])] = INTERACT
        if rules.game.mode == RAID:
            action[~chase & at_work(state)] = INTERACT

        strongest, kit = np.zeros(state.shape, np.int16), state.me.kit
        for slot in range(SKILL_SLOTS):
            first, damage = CAST + slot * TARGET_SLOTS, rules.skills.damage[:, slot].take(kit)
            aims = legal >> first & 15
            better = (aims > 0) & (damage > strongest)
            action = np.where(better, first + _LOWEST_BIT.take(aims), action)
            strongest = np.where(better, damage, strongest)
        return action * (legal >> action & 1), None

    def _objective(self, state: TeamWorldState) -> tuple[Array, Array]:
        """The cell to go to, and how near an enemy must be to come first."""
        objectives, mode = state.objectives, state.rules.game.mode
        if mode == ELIMINATION:
            return self._search(state), np.full(state.shape, _FAR)
        return point_to_win(state, _FAR) if mode == CONTROL else (objectives.cell[..., 0], objectives.path[..., 0])

    def _search(self, state: TeamWorldState) -> Array:
        """The centre, then the rival's home, then one cell after another at random. A closing zone ends the search."""
        rules, memory, cell = state.rules, self.memory.load(state), state.me.cell
        centre, rival_home = state.objectives.cell[..., 0], state.objectives.cell[..., 1]
        goal = np.where(memory.search < 0, centre, memory.search)
        way, heading = rules.path(state.board[:, None], cell, goal)
        anywhere = (state.random(self.seed, 1) * rules.num_cells).astype(np.int16)
        done = (way <= 1) | (heading == NOWHERE)
        goal = np.where(done, np.where(memory.search < 0, rival_home, anywhere), goal)
        memory.search = np.where(done & (state.me.alive > 0), goal, memory.search)
        self.memory.store(state, memory)
        if rules.game.zone_damage:
            outside = rules.cells.ring.take(rules.place(state.board[:, None], goal)) > state.zone[:, None]
            goal = np.where(outside, centre, goal)
        return goal
