"""Where to stand in a fight: each of the eight steps, and staying put, is weighed against the enemies around.

Arrays are (9, rows), by the step taken, and (9, slots, rows) where they concern each enemy.
"""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.common.ranking import argmax_last
from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face
from fogline.envs.actions import RUN, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DISTANCE, DX, DY, NOWHERE, bearing
from fogline.envs.tables.records import WALL_BIT

_STEPS = np.arange(NOWHERE + 1, dtype=np.int16)[:, None]
_RECENT = 3  # ticks for which an enemy out of sight is taken to be where it was
_f = np.float32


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
        doorway: against standing in or before a door, which shuts out the allies near by.
        hurry: whether to run, and so turn the back, even when not stepping toward the target.
    """

    pursuit: float = 0.0
    flank: float = 0.0
    caution: float = 0.0
    evasion: float = 1.0
    leash: float = 0.0
    company: float = 0.0
    doorway: float = 1.5
    hurry: bool = False


class Ground:
    """The nine cells that the agents `rows` could stand on next. A step that is not `free` stays put."""

    def __init__(self, senses: Senses, rows: Rows) -> None:
        self.senses, self.rows, rules = senses, rows, senses.rules
        self.free = (senses.moves.take(rows) | np.int16(1 << NOWHERE)) >> _STEPS & 1
        self.x, self.y = DX[:, None] * self.free, DY[:, None] * self.free
        self.shift = rules.cell(self.x, self.y)
        self.place = senses.place.take(rows) + self.shift
        self.blockers = senses.closed.take(rows) | np.uint32(WALL_BIT)

    def way(self, goal: Array) -> Array:
        """The steps from each cell to `goal` (rows,)."""
        senses, rules = self.senses, self.senses.rules
        here = rules.place(senses.board.take(self.rows), goal) * rules.num_cells + senses.me.cell.take(self.rows)
        return (rules.packed.paths.take(here + self.shift) >> 4).view(np.int16)

    def lines(self, dx: Array, dy: Array) -> tuple[Array, Array]:
        """The distance from each cell to the offsets (rows,) from the agent, and whether the line is clear."""
        rules, dx, dy = self.senses.rules, dx - self.x, dy - self.y
        return DISTANCE.take(dx * dx + dy * dy), rules.clear_line(self.place, rules.offset(dx, dy), self.blockers)

    def menace(self) -> Array:
        """The damage per tick that the enemies could deal."""
        senses, rows, rules = self.senses, self.rows, self.senses.rules
        enemies, reach, offsets = senses.enemies, rules.game.reach, len(rules.packed.cone)
        dx, dy = enemies.dx.take(rows, axis=1), enemies.dy.take(rows, axis=1)
        about = (enemies.known.take(rows, axis=1) > 0) & (enemies.age.take(rows, axis=1) <= _RECENT)
        about &= np.maximum(abs(dx), abs(dy)) < reach
        width = np.int16(2 * reach + 1)
        offset, moved = ((dy * width + dx) * about + offsets // 2).astype(np.intp), (self.y * width + self.x)
        rates = ((senses.enemy_kit(rows) + 1) * about).astype(np.intp) * offsets + offset
        lines, moved = self.place * offsets - moved, moved.astype(np.intp)
        total = np.zeros(self.place.shape, _f)
        for slot in about.any(axis=1).nonzero()[0]:
            clear = rules.packed.sight.take(lines + offset[slot]) & self.blockers == 0
            total += senses.kits.menace.take(rates[slot] - moved) * clear
        return total


def incoming(senses: Senses, rows: Rows) -> Array:
    """The damage of the wind-ups aimed at `rows` that would land after each step, even if the agent kept going."""
    enemies, total = senses.enemies, np.zeros((len(_STEPS), len(rows)), np.int16)
    slot, column = enemies.threat.take(rows, axis=1).nonzero()
    if len(slot):
        aimed = rows[column]
        distance, clear = Ground(senses, aimed).lines(enemies.dx[slot, aimed], enemies.dy[slot, aimed])
        reach = senses.rules.skills.range.take(senses.skill_of(enemies.unit[slot, aimed], aimed)) + 1
        later_steps = (enemies.windup[slot, aimed] - 1) >> (senses.me.slow[aimed] > 0)
        harm = enemies.threat[slot, aimed] * (clear & (distance + later_steps <= reach))
        np.add.at(total.ravel(), (_STEPS * np.intp(len(rows)) + column).ravel(), harm.ravel())
    return total


def footwork(senses: Senses, rows: Rows, stance: Stance, target: Array | int = 0) -> Array:
    """The best step, or a turn toward the `target` (an enemy slot each) if no step beats standing."""
    dx, dy, unit = (each[target, rows] for each in (senses.enemies.dx, senses.enemies.dy, senses.enemies.unit))
    toward = bearing(dx, dy)
    actions = face(senses, rows, toward)
    able = senses.moves.take(rows).nonzero()[0]
    if len(able):
        rows, dx, dy, toward = rows[able], dx[able], dy[able], toward[able]
        ground = Ground(senses, rows)
        worth = _safety(ground, stance)
        if stance.pursuit:
            worth += _offence(ground, stance, dx, dy, unit[able])
        tie = _STEPS + senses.dice.take(rows).astype(np.int16) & 7
        # Worths are counted in 64ths and raised above 0, which is left to the steps that are not free.
        _, step = argmax_last(((worth * _f(64) + _f(1 << 22)).astype(np.int32) << 3 | tie) * ground.free)
        # Running turns the back, so near an enemy only steps toward it are run.
        far = (senses.in_sight.take(rows) > senses.reach.take(rows) + 2) & (stance.pursuit > 0)
        runs = stance.hurry | ((step - toward + 1) & 7 <= 2) | far
        actions[able] = np.where(step == NOWHERE, actions[able], SNEAK + step - runs * (SNEAK - RUN))
    return actions


def _safety(ground: Ground, stance: Stance) -> Array:
    senses, rows, rules = ground.senses, ground.rows, ground.senses.rules
    worth = ground.menace() * _f(-stance.caution) - incoming(senses, rows) * _f(stance.evasion)
    tied = senses.orders.task.take(rows) & (senses.way.take(rows) <= 4)
    if stance.leash and tied.any():
        beyond = ground.way(senses.orders.cell.take(rows)) - senses.orders.radius.take(rows)
        worth -= np.maximum(beyond, 0) * (tied * _f(stance.leash))
    if stance.company:
        x, y = senses.allies.dx[0, rows] - ground.x, senses.allies.dy[0, rows] - ground.y
        worth -= np.maximum(DISTANCE.take(x * x + y * y), 2) * (senses.allies.present[0, rows] * _f(stance.company))
    if rules.game.zone_damage:
        outside = np.maximum(rules.cells.ring.take(ground.place) - senses.game.zone[rows], 0)
        worth -= outside * _f(rules.game.zone_damage * 1.5)
    crowded = (senses.allies.present[0, rows] > 0) & (senses.allies.distance[0, rows] <= 3)
    worth -= senses.kits.doorway.take(ground.place) * (crowded * _f(stance.doorway))
    worth[NOWHERE] += _f(0.05)
    return worth


def _offence(ground: Ground, stance: Stance, dx: Array, dy: Array, unit: Array) -> Array:
    senses, rows = ground.senses, ground.rows
    reach, (distance, clear) = senses.reach.take(rows), ground.lines(dx, dy)
    in_range = clear & (distance <= reach)
    way = ground.way(senses.me.cell.take(rows) + senses.rules.cell(dx, dy))
    gap = np.maximum(way - reach, 0) + _f(0.7) + np.minimum(way, 12) * _f(0.1)
    gap[NOWHERE] += _f(0.5)  # Out of range, a step round whoever is in the way beats queueing.
    worth = gap * ~in_range * _f(-stance.pursuit)
    if stance.flank:
        facing = senses.recall("facing", unit, rows)
        behind = DX.take(facing) * (dx - ground.x) + DY.take(facing) * (dy - ground.y) > 0
        worth += (in_range & behind) * _f(stance.flank)
    return worth
