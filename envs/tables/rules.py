"""A scenario compiled to constant arrays: every number that either back end, or a scripted policy, reads."""

from functools import lru_cache
from typing import Any

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.scenario import ROLES, Scenario, map_pool
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.geometry import DISTANCE
from fogline.envs.tables import records
from fogline.envs.tables.boards import cone_table, line_offset, line_reach, relative_table
from fogline.envs.tables.frames import build_frames
from fogline.envs.tables.modes import MODES, stakes_of
from fogline.envs.tables.records import AT_SELF, HEADING_BITS, HEADING_MASK, REWARD_COMPONENTS, WALL_BIT

SHAPED_LIVES = 4  # With respawn, damage and kill shaping reach their caps at a lead of this many whole teams.


class Rules:
    """The static knowledge that every team shares. Tables are by column, as in `rules.skills.damage[kit, slot]`."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.maps = map_pool(scenario)
        self.kit_names = tuple(scenario.kits)
        self.skill_names = tuple(tuple(kit.skills) for kit in scenario.kits.values())  # [kit][slot]
        self.num_teams = len(scenario.teams)
        self.team_of = read_only(np.repeat(np.arange(self.num_teams), [team.size for team in scenario.teams]))
        self.num_units = len(self.team_of)
        height, width = self.maps[0].terrain.shape
        self.side = max(height, width)
        self.num_cells = self.side**2

        game = records.Game[Array].constant(_game(scenario, width, height))
        self.game: records.Game[int] = game.view(np.ndarray.item)  # type: ignore[assignment]
        self.kits, self.skills = _kits(scenario), _skills(scenario)
        self.teams, decks = _teams(scenario, width, height)
        self.knowers = _knowers(self.teams, private=scenario.vision == "private")
        self.num_knowers = len(self.knowers.team)
        self.knower_of = read_only(np.repeat(np.arange(self.num_knowers), self.knowers.size))  # by unit
        boards, frames, spawns = build_frames(scenario, self.maps, self.teams)
        self.frames = records.Frames[Array].constant(frames)
        self.boards = records.Boards[Array].constant(np.stack([board.summary for board in boards]))
        self.cells = records.Cells[Array].constant(np.stack([board.cells for board in boards]))
        self.terrain = read_only(np.stack([board.terrain for board in boards]))  # (boards, side, side)
        self.num_points = max(1, int(self.boards.objectives.max()))
        self.units_of = tuple(map(slice, self.teams.first.tolist(), (self.teams.first + self.teams.size).tolist()))
        tables: Any = records.Packed(
            game=game.records,
            kits=self.kits.records,
            skills=self.skills.records,
            teams=self.teams.records,
            knowers=self.knowers.records,
            frames=self.frames.records,
            boards=self.boards.records,
            cells=self.cells.records,
            relative=relative_table(scenario, self.side),
            decks=_ragged(decks),
            spawns=_ragged(spawns).reshape(*frames.shape, -1),
            sight=np.stack([board.sight for board in boards]),
            cone=cone_table(scenario),
            paths=np.stack([board.paths for board in boards]),
            zone=_zone(scenario, int(self.cells.ring[0, 0])),
            aims=_aims(self.skills),
        )
        # Compiled code checks no shape, so it gets array objects that nobody else can reach.
        self.packed, self._compiled = (records.Packed._make(map(read_only, tables)) for _ in range(2))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise AttributeError(f"rules.{name} cannot be changed: all games of the scenario share it")
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return rules_of, (self.scenario,)

    def own(self, knower: int) -> slice:
        """The units whose senses a knower has."""
        return slice(int(self.knowers.first[knower]), int(self.knowers.first[knower] + self.knowers.size[knower]))

    def others(self, own: slice) -> Array:
        """All other units, counted on from `own`, so that ties fall alike for every team."""
        return np.arange(own.stop, own.start + self.num_units) % self.num_units

    def knower(self, team: int, session: int | None = None) -> int:
        """Whose knowledge a session has. With no session, the team's first."""
        return int(self.knower_of[self.teams.first[team] + (session or 0)])

    def cell(self, x: Array, y: Array) -> Array:
        """The number of the cell at (x, y)."""
        return y * np.int16(self.side) + x

    def place(self, board: Array, cell: Array) -> Array:
        """The flat index of a cell of a board, for `rules.cells.COLUMN.take(...)`."""
        return board.astype(np.intp) * self.num_cells + cell

    def path(self, board: Array, cell: Array, goal: Array) -> tuple[Array, Array]:
        """The length and first direction of a shortest path, through doors open or closed."""
        entry = self.packed.paths.take(self.place(board, goal) * self.num_cells + cell)
        return (entry >> HEADING_BITS).view(np.int16), (entry & HEADING_MASK).view(np.int16)

    def offset(self, dx: Array, dy: Array) -> Array:
        """The index of a line, for `clear_line` and the cone table."""
        return line_offset(self.game.reach, dx, dy)

    def clear_line(self, place: Array, offset: Array, closed: Array) -> Array:
        """Whether no wall and none of the `closed` doors (a bit mask) stands on a line."""
        return self.packed.sight.take(place * len(self.packed.cone) + offset) & (closed | np.uint32(WALL_BIT)) == 0

    def to_frame(self, team: int, x: Array, y: Array) -> tuple[Array, Array]:
        """World coordinates as a team has them."""
        t = self.teams
        return t.xx[team] * x + t.xy[team] * y + t.x0[team], t.yx[team] * x + t.yy[team] * y + t.y0[team]

    def from_frame(self, team: int, x: Array, y: Array) -> tuple[Array, Array]:
        """A team's coordinates as the world has them."""
        t = self.teams
        x, y = x - t.x0[team], y - t.y0[team]
        return t.xx[team] * x + t.yx[team] * y, t.xy[team] * x + t.yy[team] * y


@lru_cache(maxsize=8)
def rules_of(scenario: Scenario) -> Rules:
    """The compiled rules, shared by all arenas of a scenario."""
    return Rules(scenario)


def _game(s: Scenario, width: int, height: int) -> Array:
    stakes = stakes_of(s)
    return records.Game.fill(
        1,
        **{f"{name}_noise": radius for name, radius in s.noise},
        **dict(s.combat),
        **s.objective.model_dump(exclude={"score"}),
        mode=MODES.index(s.mode),
        clock=s.clock,
        respawn=s.respawn,
        width=width,
        height=height,
        side=max(width, height),
        reach=line_reach(s),
        memory=s.sight.memory,
        full_vision=s.vision == "full",
        private=s.vision == "private",
        zone_damage=s.zone.damage if s.zone else 0,
        score_limit=stakes.score_limit,
        nearest_first=stakes.nearest_first,
        secret_sites=stakes.secret_sites,
    )


def _kits(scenario: Scenario) -> records.Kits[Array]:
    kits = [kit.model_dump(exclude={"skills"}) | {"role": ROLES.index(kit.role)} for kit in scenario.kits.values()]
    return records.Kits.constant(np.array([records.Kits.fill(**kit) for kit in kits]))


def _skills(scenario: Scenario) -> records.Skills[Array]:
    skills = {
        name: records.Skills.fill(**dict(skill) | {"target": ("enemy", "ally", "self").index(skill.target)})
        for name, skill in scenario.skills.items()
    }
    return records.Skills.constant(np.array([[skills[name] for name in kit.skills] for kit in scenario.kits.values()]))


def _aims(skills: records.Skills[Array]) -> Array:
    kind, distance = np.arange(AT_SELF + 1)[:, None, None], np.arange(DISTANCE.max() + 1)[:, None]
    reaches = (skills.target[:, None, None] == kind) & (skills.range[:, None, None] >= distance)
    return (reaches << np.arange(SKILL_SLOTS) * TARGET_SLOTS).sum(axis=-1).astype(np.uint16)


def _teams(scenario: Scenario, width: int, height: int) -> tuple[records.Teams[Array], list[list[int]]]:
    teams: list[Array] = []
    total, first, decks = sum(team.size for team in scenario.teams), 0, []
    right, bottom, private = width - 1, height - 1, scenario.vision == "private"
    turns = [(1, 0, 0, 0, 1, 0), (0, -1, bottom, 1, 0, 0), (-1, 0, right, 0, -1, bottom), (0, 1, 0, -1, 0, right)]
    lives = SHAPED_LIVES if scenario.respawn else 1
    health = max(kit.health for kit in scenario.kits.values())
    weights = [getattr(scenario.rewards, name) for name in REWARD_COMPONENTS]
    for team in scenario.teams:
        deck = [list(scenario.kits).index(name) for name in team.kits or scenario.kits]
        decks.append(deck * -(-team.size // len(deck)))
        fought = (team.size * health * lives, team.size * (total - team.size) * lives)
        cap, quarters = (len(scenario.teams) - 1, *fought, stakes_of(scenario).full_lead), team.rotation // 90
        line_up = {"first": first, "size": team.size, "shuffle": team.shuffle, "deck": len(decks[-1])}
        turn = dict(zip(("xx", "xy", "x0", "yx", "yy", "y0"), turns[quarters], strict=True), turn=2 * quarters)
        line_up["first_knower"], line_up["knowers"] = (first, team.size) if private else (len(teams), 1)
        bound = np.full(len(cap), 1 << 60) if scenario.rewards.uncapped else cap
        teams.append(records.Teams.fill((), **line_up, **turn, cap=bound, pay=np.divide(weights, cap)))
        first += team.size
    return records.Teams.constant(np.array(teams)), decks


def _knowers(teams: records.Teams[Array], private: bool) -> records.Knowers[Array]:
    team = np.repeat(np.arange(len(teams.size)), teams.knowers)
    place, size = np.arange(len(team)) - teams.first_knower[team], 1 if private else teams.size
    session, first = place if private else -1, teams.first[team] + place
    return records.Knowers.constant(records.Knowers.fill(len(team), team=team, session=session, first=first, size=size))


def _ragged(rows: list[Any]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows))), np.int16)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def _zone(scenario: Scenario, widest: int) -> Array:
    zone, ticks = scenario.zone, np.arange(scenario.clock + 1)
    if zone is None:
        return np.zeros(len(ticks), np.int16)
    span = max(1, zone.end - zone.start)
    return (widest - np.clip(ticks - zone.start, 0, span) * max(0, widest - zone.radius) // span).astype(np.int16)
