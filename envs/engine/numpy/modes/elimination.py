"""`elimination`: the last team standing wins, as in every mode without respawn. With respawn, kills score."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.knowledge.events import EventBatch, EventKind
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array, where
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, World


def scores(rules: Rules, world: World, worlds: Array, knower: int) -> EventBatch:
    return EventBatch(EventKind.SCORE, knower, worlds, np.arange(rules.num_teams)[:, None], (world.sides.T.score,))


def score_lead(team: int, now: Situation[Array]) -> Array:
    return np.asarray(now.scores[team] - np.delete(now.scores, team, axis=0).max(axis=0))


def score_kills(rules: Rules, world: World, died: Array) -> None:
    """With respawn. Of those who `died` (units, worlds), one whom no enemy killed scores for all the other teams."""
    if rules.game.respawn:
        units, teams = world.units.T, np.arange(rules.num_teams)[:, None, None]
        credited = np.where(units.killers > 0, units.killers >> teams & 1, teams != rules.team_of[:, None])
        world.sides.T.score += (credited * died).sum(axis=1, dtype=np.int16)


class Elimination:
    """The other modes change what they need of it."""

    def set_up(self, rules: Rules, world: World) -> None:
        """Add to a new game."""

    def score(self, rules: Rules, world: World) -> None:
        """Advance the objectives, after the tick's fighting."""
        score_kills(rules, world, world.units.T.fate == DIED)

    def announce(self, rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
        """What a knower is told of them."""
        if rules.game.respawn:
            yield scores(rules, world, worlds, knower)
        else:  # Only a mod scores here.
            side, column = where(np.broadcast_to(world.sides.T.score.any(axis=0), world.sides.T.score.shape))
            yield EventBatch(EventKind.SCORE, knower, worlds[column], side, (world.sides.T.score[side, column],))

    def appraise(self, rules: Rules, team: int, now: Situation[Array]) -> None:
        """Set a knower's goals and `objective_lead` from what it was told. It is never handed the World."""
        frames = rules.frames
        now.goals[:], now.goal_owner[1], now.goal_owner[2] = 3, -1, 1
        now.goal_team[1], now.goal_team[2] = (team + 1) % rules.num_teams, team
        now.goal_cell[:3] = rules.boards.centre[now.board], frames.rival_home[now.map, team], frames.home[now.map, team]
        now.objective_lead[:] = score_lead(team, now)
