"""The places that matter in a scene: a built-in mode's objectives, or the goals that a mod has set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.render.backdrop import FLAG, Cell
from fogline.envs.render.scene import Site
from fogline.envs.tables.modes import CONTROL, FULL_PROGRESS, MODDED, RAID, GoalKind
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

_ICONS = {GoalKind.WORK: "work", GoalKind.CARRY: "load"}
_COLUMNS = ("cell", "radius", "kind", "owner", "progress")


class Goal(NamedTuple):
    """One of a team's, in the map's frame."""

    team: int
    name: str
    cell: int
    radius: int
    kind: int
    owner: int
    progress: float  # from 0 to 1


class Sites:
    """For the scenes on one map."""

    def __init__(self, rules: Rules, game_map: int) -> None:
        self.rules, self.map = rules, game_map
        self._board = int(rules.frames.world_board[game_map, 0])
        self._objectives = rules.boards.objective_cell[self._board, : rules.boards.objectives[self._board]].tolist()
        self._areas: dict[tuple[int, int], tuple[Cell, ...]] = {}  # by cell and radius

    def before_a_game(self) -> tuple[Site, ...]:
        if self.rules.game.mode == MODDED:
            return self._of_a_mod([], teams=0)
        return self._built_in([(-1, -1, 0)] * len(self._objectives), quests=[])

    def truth(self, world: World, row: int) -> tuple[Site, ...]:
        rules, teams = self.rules, range(self.rules.num_teams)
        if rules.game.mode == MODDED:
            columns = np.stack([world.goals.columns[name][row] for name in _COLUMNS], axis=-1).tolist()
            goals = [
                Goal(team, name, cell, radius, kind, owner, percent / FULL_PROGRESS)
                for team in teams
                for name, (cell, radius, kind, owner, percent) in zip(rules.goal_names, columns[team], strict=True)
                if cell >= 0
            ]
            return self._of_a_mod(goals, len(teams))
        points = [column[row].tolist() for column in (world.points.owner, world.points.claimant, world.points.progress)]
        quests = [column[row].tolist() for column in (world.sides.site, world.sides.work, world.sides.hold)]
        return self._built_in(zip(*points, strict=True), list(zip(teams, *quests, strict=True)))

    def knowledge(self, state: TeamWorldState) -> tuple[Site, ...]:
        """What one of `state.apart()` knows in its first world."""
        rules, team = self.rules, state.team
        if rules.game.mode == MODDED:
            known = {name: getattr(state.goals, name)[0] for name in ("number", *_COLUMNS)}
            y, x = np.divmod(known["cell"], rules.side)
            known["cell"] = rules.cell(*rules.from_frame(team, x, y))
            rows = np.column_stack(list(known.values()))[state.goals.present[0]].tolist()
            goals = [
                Goal(team, rules.goal_names[number], cell, radius, kind, owner, percent / FULL_PROGRESS)
                for number, cell, radius, kind, owner, percent in rows
            ]
            return self._of_a_mod(goals, teams=1)
        order = rules.frames.objective_in[self.map, team, : len(self._objectives)].tolist()
        points = [(int(state.points.owner[0, at]), team, int(state.points.progress[0, at])) for at in order]
        site = order.index(state.site[0]) if rules.game.mode == RAID else -1
        return self._built_in(points, [(team, site, int(state.work[0]), int(state.hold[0]))])

    def _built_in(self, points: Iterable[tuple[int, ...]], quests: Sequence[tuple[int, ...]]) -> tuple[Site, ...]:
        """`points` has each objective's (owner, claimant, progress); `quests` each known (team, site, work, hold)."""
        game, goals = self.rules.game, []
        if game.mode == CONTROL:
            for cell, name, (owner, claimant, ticks) in zip(self._objectives, "ABCDEFGH", points, strict=False):
                goals.append(Goal(claimant, name, cell, game.radius, GoalKind.STAND, owner, ticks / game.capture))
        elif game.mode == RAID:
            chosen, holds = {quest[1] for quest in quests}, {team: hold for team, _, _, hold in quests}
            for number, cell in enumerate(self._objectives):
                if number not in chosen:
                    goals.append(Goal(-1, "?", cell, game.radius, GoalKind.STAND, -1, 0))
            for team, number, work, _ in quests:
                cell = self._objectives[number]
                goals.append(Goal(team, "site", cell, game.radius, GoalKind.WORK, team, work / game.work))
            for team, cell in enumerate(self.rules.frames.world_home[self.map].tolist()):
                progress = holds.get(team, 0) / game.extract
                goals.append(Goal(team, "home", cell, game.radius, GoalKind.CARRY, team, progress))
        return tuple(map(self._site, goals))

    def _of_a_mod(self, goals: list[Goal], teams: int) -> tuple[Site, ...]:
        """The goals of so many `teams`, each shared one once, and a bare mark for the map's other objectives."""
        groups: list[list[Goal]] = []
        for goal in goals:
            group = next((group for group in groups if all(_are_one(goal, other) for other in group)), None)
            if group is None:
                groups.append([goal])
            else:
                group.append(goal)
        bare = [cell for cell in self._objectives if all(goal.cell != cell for goal in goals)]
        marks = [Goal(-1, "", cell, 0, GoalKind.LANDMARK, -1, 0) for cell in bare]
        sites = list(map(self._site, [*marks, *(self._merged(group, teams) for group in groups)]))
        flags = {(site.x, site.y) for site in sites if site.icon == FLAG}  # Each hides any other icon on its cell.
        return tuple(replace(s, icon="") if s.icon != FLAG and (s.x, s.y) in flags else s for s in sites)

    def _merged(self, group: list[Goal], teams: int) -> Goal:
        """It has the progress of the team that leads, and names the teams if it is neither all's nor its owner's."""
        lead, owner = max(group, key=lambda goal: goal.progress), max(goal.owner for goal in group)
        is_tied = sum(goal.progress == lead.progress for goal in group) > 1
        name, holders = lead.name, [goal.team for goal in group]
        if len(holders) < teams and holders != [owner]:
            name += f" ({', '.join(self.rules.scenario.teams[team].name for team in holders)})"
        kind = max(goal.kind for goal in group)
        return lead._replace(team=owner if is_tied else lead.team, name=name, kind=kind, owner=owner)

    def _site(self, goal: Goal) -> Site:
        y, x = divmod(goal.cell, self.rules.side)
        kind = GoalKind(goal.kind)
        return Site(
            x=x,
            y=y,
            cells=() if kind == GoalKind.LANDMARK else self._area(goal.cell, goal.radius),
            label=goal.name,
            owner=goal.owner,
            claimant=goal.team,
            progress=round(goal.progress, 3),
            radius=goal.radius,
            kind=kind.name.lower(),
            icon=FLAG if goal.name.partition(" (")[0] == FLAG else _ICONS.get(kind, ""),
        )

    def _area(self, cell: int, radius: int) -> tuple[Cell, ...]:
        if (cell, radius) not in self._areas:
            steps, _ = self.rules.path(np.array(self._board), np.arange(self.rules.num_cells), np.array(cell))
            y, x = np.divmod(np.flatnonzero(steps <= radius), self.rules.side)
            self._areas[cell, radius] = tuple(zip(x.tolist(), y.tolist(), strict=True))
        return self._areas[cell, radius]


def _are_one(goal: Goal, other: Goal) -> bool:
    """Whether two teams' goals are the same thing. One of them may count it as nobody's."""
    same_owner = goal.owner == other.owner or min(goal.owner, other.owner) < 0
    same_place = (goal.name, goal.cell, goal.radius) == (other.name, other.cell, other.radius)
    return goal.team != other.team and same_place and same_owner
