"""A mod is the mode: it sets the score and the goals, which reach the teams as `bulletins`."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.engine.numpy.modes.elimination import Elimination, score_lead, scores
from fogline.envs.knowledge.events import EventBatch
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import FULL_PROGRESS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


class Modded(Elimination):
    def score(self, rules: Rules, world: World) -> None:
        pass

    def announce(self, rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
        yield scores(rules, world, worlds, knower)

    def appraise(self, rules: Rules, team: int, now: Situation[Array]) -> None:
        """The goal with the most progress counts as that share of a point."""
        progress = now.goal_progress * (np.arange(len(now.goal_progress))[:, None] < now.goals)
        now.objective_lead[:] = score_lead(team, now).astype(np.int64) * FULL_PROGRESS + progress.max(axis=0)
