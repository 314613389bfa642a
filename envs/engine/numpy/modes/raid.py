"""`raid`: work unhurt at a secret site until done. Those on it then carry, and one must hold the team's home."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.engine.numpy.modes.elimination import Elimination, scores
from fogline.envs.engine.numpy.phases import by_team, places
from fogline.envs.knowledge.events import NO_SUBJECT, UNTOLD, EventBatch, EventKind
from fogline.envs.knowledge.records import WORK, Situation
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import EXTRACTED, TO_CARRY, TO_WORK, WORK_DONE
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


class Raid(Elimination):
    def set_up(self, rules: Rules, world: World) -> None:
        match, team = world.match.T, np.arange(rules.num_teams)[:, None]
        choice = rng.draws(match.seed, rng.SITE, team) % rules.frames.sites[match.map, team].astype(np.uint64)
        world.sides.T.site[:] = rules.frames.site[match.map, team, choice]

    def score(self, rules: Rules, world: World) -> None:
        match, units, sides, game = world.match.T, world.units.T, world.sides.T, rules.game
        on_site = rules.cells.sites.take(places(rules, world)) >> sides.site[rules.team_of] & 1 == 1
        works = by_team(rules, np.logical_or, (units.door == WORK) & (units.taken == 0) & on_site)
        sides.work += works
        units.carrying |= (works & (sides.work >= game.work))[rules.team_of] & on_site & (units.health > 0)
        carries = by_team(rules, np.logical_or, units.carrying)
        sides.work *= carries | (sides.work < game.work)
        home = rules.frames.world_home[match.map].T[rules.team_of]
        way, _ = rules.path(match.board, rules.cell(units.x, units.y), home)
        sides.hold[:] = (sides.hold + 1) * by_team(rules, np.logical_or, (units.carrying > 0) & (way <= game.radius))
        sides.score[:] = np.where(sides.hold >= game.extract, EXTRACTED, carries * WORK_DONE)

    def announce(self, rules: Rules, world: World, worlds: Array, knower: int) -> Iterator[EventBatch]:
        match, units, sides, team = world.match.T, world.units.T, world.sides.T, rules.knowers.team[knower]
        yield scores(rules, world, worlds, knower)
        site, work, hold = (
            rules.frames.objective_in[match.map, team, sides.site[team]],
            sides.work[team],
            sides.hold[team],
        )
        if rules.teams.private[team]:  # Progress is felt only where it is made. That the work is done, the score tells.
            unit = rules.knowers.first[knower]
            cell, alive = rules.cell(units.x[unit], units.y[unit]), units.health[unit] > 0
            on_site = alive & (rules.cells.sites[match.board, cell] >> sides.site[team] & 1 == 1)
            work = np.where(on_site | (work >= rules.game.work), work, UNTOLD)
            way, _ = rules.path(match.board, cell, rules.frames.world_home[match.map, team])
            hold = hold * (alive & (way <= rules.game.radius))
        yield EventBatch(EventKind.QUEST, knower, worlds, NO_SUBJECT, (site, work, hold))

    def appraise(self, rules: Rules, team: int, now: Situation[Array]) -> None:
        super().appraise(rules, team, now)
        game, work, hold = rules.game, now.work.astype(np.int64), now.hold.astype(np.int64)
        done = work >= game.work
        now.goal_kind[0], now.goal_owner[0] = np.where(done, TO_CARRY, TO_WORK), done
        now.goal_team[0] = np.where(done, team, -1)
        now.goal_cell[0] = np.where(done, now.goal_cell[2], rules.boards.objective_cell[now.board, now.site])
        now.goal_progress[0] = np.where(done, hold * 100 // game.extract, work * 100 // game.work)
        now.objective_lead[:] = work * game.extract + hold * game.work
