"""The Actions that keep a team together and alert."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.ranking import best_of
from fogline.baselines.utility.action import Rows, System
from fogline.baselines.utility.curves import Curve, HalfLife, Ramp, Scores
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face, go
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import bearing

_PACES = np.array([0, 3, 4, 5], np.int16)[:, None]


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


class Lead(Component):
    cell = column()  # where something happened: an ally was hurt, or a noise may have come from
    left = column()  # ticks for which it is still worth going there


@dataclass(frozen=True, kw_only=True)
class AssistAlly(System[Senses]):
    """Run to an ally who is being hurt."""

    component = Lead

    weight: float = 0.45
    margin: float = 0.05
    memory: int = 5  # ticks for which an ally is in danger after a blow
    nearness: Curve = Ramp(18, 8)  # of the distance to it

    def applies(self, senses: Senses) -> bool:
        return senses.team_size > 1

    def update_utility(self, senses: Senses, data: Lead, scores: Scores) -> None:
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

    def execute(self, senses: Senses, data: Lead, rows: Rows) -> Array:
        return go(senses, rows, data.cell[rows])


@dataclass(frozen=True, kw_only=True)
class InvestigateNoise(System[Senses]):
    """Turn toward a noise, and go and look if the team has the numbers. Curiosity wears off."""

    component = Lead

    weight: float = 0.4
    margin: float = 0.02
    decay: Curve | None = HalfLife(16)
    priority: int = 1
    memory: int = 8  # ticks for which a noise is worth a look
    boldness: Curve = Ramp(0.8, 1.5)  # of the living allies over the living enemies
    alarm: float = 2.0  # the score of an agent that is hurt by nobody in sight

    def update_utility(self, senses: Senses, data: Lead, scores: Scores) -> None:
        data.left -= data.left > 0
        heard = senses.heard(1) & (senses.in_sight > 5)
        rows = heard.nonzero()[0]
        data.cell[rows], data.left[rows] = self._guess(senses, rows), self.memory
        rows = data.left.nonzero()[0]
        data.left[rows] *= (data.cell[rows] != senses.me.cell[rows]) & (senses.in_sight[rows] > 5)
        bold = self.boldness(senses.game.allies[rows] / np.maximum(senses.game.enemies[rows], 1))
        startled = heard[rows] & (senses.me.hurt[rows] > 0)
        scores[rows] = np.maximum(bold * (data.left[rows] > 0), startled * np.float32(self.alarm))

    @staticmethod
    def _guess(senses: Senses, rows: Rows) -> Array:
        """A noise tells only a direction: take the farthest of a few cells that way that is not far round."""
        rules, me, last = senses.rules, senses.me, senses.rules.side - 1
        x = np.minimum(np.maximum(me.x[rows] + senses.noise.x[rows] * _PACES, 0), last)
        y = np.minimum(np.maximum(me.y[rows] + senses.noise.y[rows] * _PACES, 0), last)
        way, _ = rules.path(senses.board[rows], me.cell[rows], rules.cell(x, y))
        _, best = best_of((_PACES + 1) * (way <= 12))
        return rules.cell(x, y)[best, np.arange(len(rows))]

    def execute(self, senses: Senses, data: Lead, rows: Rows) -> Array:
        turn = face(senses, rows, bearing(senses.noise.x[rows], senses.noise.y[rows]))
        return np.where((senses.me.hurt[rows] > 0) & (turn > 0), turn, go(senses, rows, data.cell[rows]))
