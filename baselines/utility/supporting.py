"""The Actions that keep a team together and alert."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.utility.action import Component, Rows, System, column
from fogline.baselines.utility.attacking import best_of
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, Scores
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face, go
from fogline.envs.actions import SNEAK
from fogline.envs.geometry import bearing
from fogline.envs.table import Array


@dataclass(frozen=True, kw_only=True)
class Regroup(System[Senses]):
    """Too far from every ally, go back to join the nearest."""

    weight: float = 0.45
    margin: float = 0.12
    loneliness: Curve = Ramp(4, 10)  # of the distance to the nearest ally

    def applies(self, senses: Senses) -> bool:
        return senses.team_size > 1

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = self.loneliness(senses.allies.distance[0])

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        allies = senses.allies
        return go(senses, rows, senses.me.cell[rows] + senses.rules.cell(allies.dx[0, rows], allies.dy[0, rows]))


class Alarm(Component):
    cell = column()  # where an ally was last in danger
    left = column()  # ticks for which that still calls


@dataclass(frozen=True, kw_only=True)
class AssistAlly(System[Senses]):
    """Run to an ally who is being hurt."""

    component = Alarm

    weight: float = 0.45
    margin: float = 0.05
    memory: int = 5  # ticks for which an ally is in danger after a blow
    nearness: Curve = Ramp(18, 8)  # of the distance to it

    def applies(self, senses: Senses) -> bool:
        return senses.team_size > 1

    def update_utility(self, senses: Senses, data: Alarm, scores: Scores) -> None:
        allies, rules = senses.allies, senses.rules
        data.left -= data.left > 0
        rows = allies.hurt.max(axis=0).nonzero()[0]
        if len(rows):
            _, nearest = best_of(allies.hurt.take(rows, axis=1) > 0)
            data.cell[rows] = senses.me.cell[rows] + rules.cell(allies.dx[nearest, rows], allies.dy[nearest, rows])
            data.left[rows] = self.memory
        rows = data.left.nonzero()[0]
        way, _ = rules.path(senses.board[rows], senses.me.cell[rows], data.cell[rows])
        scores[rows] = self.nearness(way) * (way > 2)

    def execute(self, senses: Senses, data: Alarm, rows: Rows) -> Array:
        return go(senses, rows, data.cell[rows])


@dataclass(frozen=True, kw_only=True)
class InvestigateNoise(System[Senses]):
    """Turn toward a noise, or a blow from nowhere, and creep up on it. Curiosity soon wears off."""

    weight: float = 0.3
    margin: float = 0.02
    decay: Curve | None = HalfLife(4)
    priority: int = 1
    memory: int = 2  # ticks for which a noise is news
    alarm: float = 2.5  # times the score, for an agent that is hurt by nobody in sight

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        unexplained = senses.heard(self.memory) & (senses.in_sight > 5)
        scores[:] = unexplained * (1 + (senses.me.hurt > 0) * np.float32(self.alarm - 1))

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        direction = bearing(senses.noise.x[rows], senses.noise.y[rows])
        turn = face(senses, rows, direction)
        return np.where(turn > 0, turn, (SNEAK + direction) * (senses.moves[rows] >> direction & 1))
