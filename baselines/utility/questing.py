"""The Actions that take an agent to its objective and see it through."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.common.components import Component
from fogline.baselines.utility.action import Rows, System
from fogline.baselines.utility.curves import Scores, quest, wait
from fogline.baselines.utility.detours import Route, travel
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face, go, make_room, suspicion
from fogline.envs.actions import INTERACT, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import ELIMINATION, RAID


@dataclass(frozen=True, kw_only=True)
class Wait(System[Senses]):
    """The fallback: stand and keep watch. Its weight is low so that self-defence outranks it even at 1."""

    weight: float = 0.2
    priority: int = -1

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = wait(~senses.orders.task, senses.near)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return make_room(senses, rows, face(senses, rows, suspicion(senses, rows)))


@dataclass(frozen=True, kw_only=True)
class _Quest(System[Senses]):
    """The urge to reach the objective climbs sharply near the end; without its `floor`, nobody would set out."""

    weight: float = 0.65
    floor: float = 0.35

    def urge(self, senses: Senses) -> Scores:
        floor = np.float32(self.floor)
        return floor * ~senses.near + (1 - floor) * quest(senses.progress, senses.near)


@dataclass(frozen=True, kw_only=True)
class GotoObjective(_Quest):
    """Run to the objective."""

    component = Route

    margin: float = 0.05

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = self.urge(senses) * ~senses.at_door

    def deactivate(self, senses: Senses, data: Route, rows: Rows) -> None:
        data.left[rows] = 0

    def execute(self, senses: Senses, data: Route, rows: Rows) -> Array:
        return travel(senses, data, rows)


@dataclass(frozen=True, kw_only=True)
class GotoObjectiveCareful(GotoObjective):
    """Where an unseen enemy is suspected, sneak instead, and between steps look at doors and last known threats."""

    weight: float = 0.85
    priority: int = 1
    noise: int = 3  # ticks for which a noise makes it careful
    memory: int = 4  # and an enemy that was seen
    radius: int = 8  # within this many cells
    outnumbered: float = 2.0  # but only if the living enemies are this many times the party around it
    hidden: int = 7  # and none is in sight this near, when it is too late to hide

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        suspects = senses.heard(self.noise) | (senses.nearest_enemy(self.memory) <= self.radius)
        allies = senses.allies
        party = 1 + (allies.present * (allies.distance <= self.radius)).sum(axis=0, dtype=np.int16)
        exposed = party * np.float32(self.outnumbered) <= senses.game.enemies
        if senses.rules.game.mode != ELIMINATION:  # Sneaking halves the pace, which only a leader can afford.
            exposed &= senses.game.score > senses.game.rival_score
        scores[:] = self.urge(senses) * (suspects & exposed & (senses.in_sight > self.hidden) & ~senses.at_door)

    def execute(self, senses: Senses, data: Route, rows: Rows) -> Array:
        look = face(senses, rows, suspicion(senses, rows))
        return np.where(senses.me.lag[rows] > 0, look, travel(senses, data, rows, SNEAK))


@dataclass(frozen=True, kw_only=True)
class OpenDoor(_Quest):
    """Open the closed door that stands next on the way to the objective."""

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = self.urge(senses) * senses.at_door

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return INTERACT * senses.at_door[rows]


@dataclass(frozen=True, kw_only=True)
class CompleteObjective(System[Senses]):
    """Takes over where the quest curve drops to 0: work at a raid's site, or hold the ground until it counts."""

    weight: float = 0.55
    margin: float = 0.03
    priority: int = 2

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = senses.near & senses.orders.task

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        actions = face(senses, rows, suspicion(senses, rows))
        if senses.rules.game.mode == RAID:
            unfinished = senses.state.work[senses.world[rows]] < senses.rules.game.work
            actions[unfinished & (senses.me.on_objective[rows] > 0)] = INTERACT
        return make_room(senses, rows, actions)


@dataclass(frozen=True, kw_only=True)
class EscapeZone(System[Senses]):
    """Head for the centre when the closing zone is about to pass."""

    weight: float = 0.8
    priority: int = 4

    def applies(self, senses: Senses) -> bool:
        return bool(senses.rules.game.zone_damage)

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = senses.zone_ahead(3) < senses.rules.cells.ring.take(senses.place)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return go(senses, rows, senses.rules.boards.centre.take(senses.board[rows]))
