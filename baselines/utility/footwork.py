"""Where to stand in a fight: each of the eight steps, and staying put, is weighed against the enemies around."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.kits import FAR
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face
from fogline.envs.actions import RUN, SNEAK
from fogline.envs.boards import WALL_BIT
from fogline.envs.geometry import DISTANCE, DX, DY, NOWHERE, bearing
from fogline.envs.table import Array

_STEPS = np.arange(NOWHERE + 1, dtype=np.int16)[:, None]
_RECENT = 3  # ticks for which an enemy out of sight is taken to be where it was


@dataclass(frozen=True)
class Stance:
    """What a step is worth, in points of health.

    Attributes:
        pursuit: for each step nearer to striking range of the target.
        flank: for being in range behind it.
        caution: times the damage per tick that enemies could deal there.
        evasion: times the damage of wind-ups that would still land there.
        leash: against each step beyond the radius of an objective that has a task.
        company: against each cell from the nearest ally.
        hurry: whether to run, and so turn the back, even when not stepping toward the target.
    """

    pursuit: float = 0.0
    flank: float = 0.0
    caution: float = 0.0
    evasion: float = 1.0
    leash: float = 0.0
    company: float = 0.0
    hurry: bool = False


class Ground:
    """The nine cells that the agents `rows` could stand on next: (9, rows), and (9, slots, rows) toward enemies."""

    def __init__(self, senses: Senses, rows: Rows) -> None:
        self.senses, self.rows = senses, rows
        rules, enemies = senses.rules, senses.enemies
        self.free = (senses.moves[rows] | np.int16(1 << NOWHERE)) >> _STEPS & 1
        self.step_x, self.step_y = DX[:, None] * self.free, DY[:, None] * self.free
        self.cell = senses.me.cell[rows] + rules.cell(self.step_x, self.step_y)
        self.place = rules.place(senses.board[rows], self.cell)
        self.dx = enemies.dx.take(rows, axis=1) - self.step_x[:, None]
        self.dy = enemies.dy.take(rows, axis=1) - self.step_y[:, None]
        self.distance = DISTANCE.take(self.dx * self.dx + self.dy * self.dy)
        line = rules.packed.sight.take((self.place * len(rules.packed.cone))[:, None] + rules.offset(self.dx, self.dy))
        self.clear = line & (senses.closed[rows] | np.uint32(WALL_BIT)) == 0

    def menace(self) -> Array:
        """The damage per tick that the enemies could deal."""
        senses, rows = self.senses, self.rows
        about = (senses.enemies.known.take(rows, axis=1) > 0) & (senses.enemies.age.take(rows, axis=1) <= _RECENT)
        rates = senses.kits.menace.take(senses.enemy_kit(rows) * np.int32(FAR + 1) + self.distance)
        return (rates * (self.clear & about)).sum(axis=1)

    def incoming(self) -> Array:
        """The damage of wind-ups that would land even on an agent who kept going."""
        senses, rows = self.senses, self.rows
        threat = senses.enemies.threat.take(rows, axis=1)
        if not threat.any():
            return np.zeros(self.cell.shape, np.float32)
        reach = senses.rules.skills.range.take(senses.skill_of(senses.enemies.unit.take(rows, axis=1), rows)) + 1
        later_steps = (senses.enemies.windup.take(rows, axis=1) - 1) >> (senses.me.slow[rows] > 0)
        lands = self.clear & (self.distance + later_steps <= reach)
        return (threat * lands).sum(axis=1, dtype=np.int16).astype(np.float32)


def footwork(senses: Senses, rows: Rows, stance: Stance, target: Array | None = None) -> Array:
    """The best step, or a turn toward the `target` (an enemy slot each; the nearest by default) if none is better."""
    rules, ground, count = senses.rules, Ground(senses, rows), len(rows)
    target = np.zeros(count, np.intp) if target is None else target
    pick = target * count + np.arange(count)
    dx, dy = ground.dx.reshape(9, -1).take(pick, axis=1), ground.dy.reshape(9, -1).take(pick, axis=1)
    board = senses.board[rows]

    worth = ground.menace() * np.float32(-stance.caution) - ground.incoming() * np.float32(stance.evasion)
    if stance.pursuit:
        distance, clear = (each.reshape(9, -1).take(pick, axis=1) for each in (ground.distance, ground.clear))
        reach = senses.reach[rows]
        in_range = clear & (distance <= reach)
        way, _ = rules.path(board, ground.cell, senses.me.cell[rows] + rules.cell(dx[NOWHERE], dy[NOWHERE]))
        gap = np.maximum(way - reach, 0) + np.float32(0.7) + np.minimum(way, 12) * np.float32(0.1)
        worth -= gap * ~in_range * np.float32(stance.pursuit)
        facing = senses.recall("facing", senses.enemies.unit[target, rows], rows)
        worth += (in_range & (DX.take(facing) * dx + DY.take(facing) * dy > 0)) * np.float32(stance.flank)
    if stance.leash and senses.orders.task.any():
        way, _ = rules.path(board, ground.cell, senses.orders.cell[rows])
        pull = (senses.orders.task[rows] & (senses.way[rows] <= 4)) * np.float32(stance.leash)
        worth -= np.maximum(way - senses.orders.radius[rows], 0) * pull
    if stance.company:
        x, y = senses.allies.dx[0, rows] - ground.step_x, senses.allies.dy[0, rows] - ground.step_y
        apart = np.maximum(DISTANCE.take(x * x + y * y), 2)
        worth -= apart * (senses.allies.present[0, rows] * np.float32(stance.company))
    if rules.game.zone_damage:
        outside = np.maximum(rules.cells.ring.take(ground.place) - senses.game.zone[rows], 0)
        worth -= outside * np.float32(rules.game.zone_damage * 1.5)
    worth -= (rules.cells.door_bit.take(ground.place) > 0) * np.float32(0.3)  # a doorway is the allies' way in
    worth[NOWHERE] += np.float32(0.05)

    # The step rides in the low bits of its worth, since argmax along a short axis is slow. Dice break ties.
    tie = (_STEPS + senses.dice[rows]) & 7
    keys = ((worth * np.float32(64)).astype(np.int32) + np.int32(1 << 22)) << 7 | tie << 4 | _STEPS
    step = (keys * ground.free).max(axis=0) & 15
    toward = bearing(dx[NOWHERE], dy[NOWHERE])
    runs = (
        stance.hurry
        | ((step - toward + 1) & 7 <= 2)
        | (senses.in_sight[rows] > senses.reach[rows] + 2) & (stance.pursuit > 0)
    )
    return np.where(step == NOWHERE, face(senses, rows, toward), np.where(runs, RUN, SNEAK) + step)
