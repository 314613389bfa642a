"""`control`: a team alone on a point claims it. Company halts the claim, and leaving drops it. Owned points score."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.engine.numpy.modes.elimination import Elimination, score_lead, scores
from fogline.envs.engine.numpy.phases import by_team, places
from fogline.envs.knowledge.events import EventBatch, EventKind
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array, where
from fogline.envs.tables.modes import TO_STAND
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


class Control(Elimination):
    def score(self, rules: Rules, world: World) -> None:
        units, sides, points = world.units.T, world.sides.T, world.points.T
        teams = np.arange(rules.num_teams, dtype=np.int16)[:, None, None]
        sites = by_team(rules, np.bitwise_or, rules.cells.sites.take(places(rules, world)) * (units.health > 0))
        present = (
            sites[:, None] >> np.arange(rules.num_points, dtype=np.uint8)[:, None] & 1 == 1
        )  # (teams, points, worlds)
        points.progress *= (present & (points.claimant == teams)).any(axis=0)
        visitor = (present * teams).sum(axis=0, dtype=np.int16)
        claims = (present.sum(axis=0, dtype=np.int16) == 1) & (visitor != points.owner)
        points.progress += claims
        taken = points.progress >= rules.game.capture
        points.owner += (visitor - points.owner) * taken
        points.progress *= ~taken
        points.claimant[:] = np.where(points.progress == 0, -1, np.where(claims, visitor, points.claimant))
        playing = by_team(rules, np.logical_or, units.health > 0) | (rules.game.respawn > 0)
        sides.score += (points.owner == teams).sum(axis=1, dtype=np.int16) * playing

    def announce(self, rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
        match, points, team = world.match.T, world.points.T, rules.knowers.team[knower]
        yield scores(rules, world, worlds, knower)
        exists = np.arange(rules.num_points)[:, None] < rules.boards.objectives.take(match.board)
        point, column = where(exists)
        subject = rules.frames.objective_in[match.map[column], team, point]
        progress = points.progress * (points.claimant == team)
        if rules.teams.private[
            team
        ]:  # A claim is felt only on the point. Anywhere else it would tell where an ally stands.
            unit = rules.knowers.first[knower]
            on_points = rules.cells.sites.take(places(rules, world)[unit]) * (world.units.T.health[unit] > 0)
            progress = progress * (on_points >> np.arange(rules.num_points, dtype=np.uint8)[:, None] & 1)
        yield EventBatch(EventKind.POINT, knower, worlds[column], subject, (points.owner[exists], progress[exists]))

    def appraise(self, rules: Rules, team: int, now: Situation[Array]) -> None:
        now.goals[:], now.goal_cell[:] = rules.boards.objectives[now.board], rules.boards.objective_cell[now.board].T
        now.goal_owner[:] = 2 * (now.owner == team).astype(np.int16) - (now.owner >= 0)
        now.goal_team[:], now.goal_kind[:] = now.owner, TO_STAND * (np.arange(len(now.owner))[:, None] < now.goals)
        now.goal_progress[:] = now.progress * np.int32(100) // rules.game.capture
        now.objective_lead[:] = score_lead(team, now)
