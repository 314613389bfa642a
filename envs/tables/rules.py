"""A scenario compiled to constant arrays: every number that either back end, or a scripted policy, reads."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.scenario import Scenario, map_pool
from fogline.envs.scenario.kit_pools import with_dealt_kits
from fogline.envs.scenario.model import FrozenDict
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.geometry import distance
from fogline.envs.support.limits import MAX_OBJECTIVES
from fogline.envs.tables import records
from fogline.envs.tables.boards import arc_table, cone_table, line_offset, line_reach, relative_table
from fogline.envs.tables.frames import build_frames
from fogline.envs.tables.kits import aim_table, kit_table, most_hits, skill_table, status_table, tile_table
from fogline.envs.tables.modes import ELIMINATION, mode_of, stakes_of
from fogline.envs.tables.records import HEADING_BITS, HEADING_MASK, REWARD_COMPONENTS, WALL_BIT

FEWEST_GOALS = 3  # Observations have room for so many in any mode.
SHAPED_LIVES = 4  # With respawn, damage and kill shaping reach their caps at a lead of this many whole teams.

F = TypeVar("F", bound=Callable[..., Any])


class Rules:
    """A scenario compiled to read-only tables, which all teams know. It is `arena.rules` and `state.rules`.

    A table has an integer array for each of its columns, as in `rules.skills.damage[kit, slot]`. Most columns are the
    scenario's keys of the same name.

    Attributes:
        scenario (Scenario): The scenario.
        book (Scenario): The scenario with the kits, skills, statuses and decks that are in play, generated ones
            included.
        maps (tuple[GameMap, ...]): The maps that games are drawn from.
        num_teams (int): The number of teams.
        num_units (int): The number of units of all teams.
        num_actions (int): The number of actions, without the radio's symbols.
        skill_slots (int): The number of skills in the largest kit.
        target_slots (int): The number of targets that a cast can choose from.
        side (int): The length of the map's longer side. A cell's number is `y * side + x`.
        num_cells (int): `side * side`.
        team_of (Array): (units,): each unit's Team ID.
        slot_of (Array): (units,): each unit's place in its team.
        units_of (tuple[slice, ...]): By Team ID, that team's part of the units axis.
        kit_names (tuple[str, ...]): The kits' names. A kit's number is its place here.
        skill_names (tuple[tuple[str, ...], ...]): The skills' names, by kit and slot.
        status_names (tuple[str, ...]): The statuses' names, in the order of their numbers.
        tile_signs (tuple[str, ...]): The tiles' signs on the map, in the order of their numbers.
        goal_names (tuple[str, ...]): The names of the goals, if a mod is the mode.
        event_fields (Mapping): The fields of each event that the mods declare, by its name.
        has_radio (bool): Whether any team has a radio.
        game (table): Plain integers. They include `clock`, `respawn`, `width` and `height`; `sight`, `near` and
            `memory`; `back_percent`, `block_percent` and `potion`; `zone_damage`; the objective's `radius`, `capture`,
            `work` and `extract`; `score_limit`, the score that wins; and `mode`, which is 0 for elimination, 1 for
            control, 2 for raid and 3 for a mod's.
        kits (table): (kits,) each: `health`, `mana`, `mana_regen`, `potions`, `role` (a place in `ROLES`, or -1) and
            `skills` (how many).
        skills (table): (kits, skill slots) each: `windup`, `cooldown`, `cost`, `range`, `damage`, `heal`, `block`,
            `stun`, `slow`, `interrupt`, `pierce`, `area`, `push`, `dash`, `leech`, `critical_chance`,
            `critical_percent`, `status` (its number, or -1), `hostile` (whether it lands on enemies) and `target`. That
            is 0 for an enemy, 1 for an ally, 2 for oneself, and -1 beyond a kit's last skill.
        statuses (table): (statuses,) each: `ticks`, `health`, `damage_percent`, `taken_percent`, `hidden`, `rooted`,
            `silenced` and `sight` (0 if it is unchanged).
        tiles (table): (kinds of tile,) each: `heal`, `mana`, `status` (its number, or -1) and `returns`.
        teams (table): (teams,) each. They include `first` (the number of its first unit), `size`, `min_size`,
            `private`, `full_vision` and `symbols` (of its radio, or 0).
        terrain (Array): (boards, side, side): `FLOOR`, `WALL`, `COVER` or `DOOR`, by y and x. A *board* is a map in one
            frame. `state.board` tells a team's, and `world.match.board` that of the map's own frame.
    """

    _not_in_fingerprint = ("_derived",)

    def __init__(self, scenario: Scenario) -> None:
        self._derived: dict[tuple[Any, ...], Any] = {}  # for `per_rules`
        self.scenario = scenario.without_code()  # Policies read the rules, and a mod's object may hold secrets.
        self.maps = map_pool(scenario)
        self.book = scenario = with_dealt_kits(scenario).without_code()  # with the kits in play, generated or not
        self.kit_names = tuple(scenario.kits)
        self.skill_names = tuple(tuple(kit.skills) for kit in scenario.kits.values())  # [kit][slot]
        self.status_names, self.tile_signs = tuple(scenario.statuses), tuple(scenario.tiles)
        self.num_statuses = len(self.status_names)
        self.skill_slots, self.target_slots = max(map(len, self.skill_names)), scenario.target_slots
        self.num_actions = CAST + self.skill_slots * self.target_slots
        self.num_teams = len(scenario.teams)
        self.team_of = read_only(np.repeat(np.arange(self.num_teams), [team.size for team in scenario.teams]))
        self.slot_of = read_only(np.concatenate([np.arange(team.size) for team in scenario.teams]))  # in its team
        self.num_units = len(self.team_of)
        self.goal_names = scenario.mode_mod.goal_names if scenario.mode_mod else ()
        self.event_fields = FrozenDict(item for mod in scenario.mods for item in mod.event_fields.items())  # of mods
        self.has_radio = any(scenario.radios)
        height, width = self.maps[0].terrain.shape
        self.side = max(height, width)
        self.num_cells = self.side**2

        self.kits, self.skills = kit_table(scenario), skill_table(scenario)
        self.statuses, self.tiles = status_table(scenario), tile_table(scenario)
        game = records.Game[Array].constant(_game(scenario, self.skills, self.statuses, width, height))
        self.game: records.Game[int] = game.view(np.ndarray.item)  # type: ignore[assignment]
        self.teams, decks = _teams(scenario, width, height)
        self.knowers = _knowers(self.teams)
        self.num_knowers = len(self.knowers.team)
        self.knower_of = read_only(np.repeat(np.arange(self.num_knowers), self.knowers.size))  # by unit
        boards, frames, spawns = build_frames(scenario, self.maps, self.teams)
        self.frames = records.Frames[Array].constant(frames)
        self.boards = records.Boards[Array].constant(np.stack([board.summary for board in boards]))
        self.cells = records.Cells[Array].constant(np.stack([board.cells for board in boards]))
        self.terrain = read_only(np.stack([board.terrain for board in boards]))  # (boards, side, side)
        self.num_points = max(1, int(self.boards.objectives.max()))
        listed = len(self.goal_names) or self.num_points * self.game.nearest_first
        self.most_goals = max(FEWEST_GOALS, listed)  # that a team can have at once
        self.num_pickups = int(self.boards.pickups.max())
        self.most_hits = most_hits(self.skills, self.teams.size)
        self.units_of = tuple(map(slice, self.teams.first.tolist(), (self.teams.first + self.teams.size).tolist()))
        tables: Any = records.Packed(
            game=game.records,
            kits=self.kits.records,
            skills=self.skills.records,
            statuses=self.statuses.records,
            tiles=self.tiles.records,
            team_of=self.team_of.copy(),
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
            arc=arc_table(scenario),
            paths=np.stack([board.paths for board in boards]),
            zone=_zone(scenario, int(self.cells.ring[0, 0])),
            aims=aim_table(self.skills, self.target_slots),
        )
        # Compiled code checks no shape, so it gets array objects that nobody else can reach.
        self.packed, self._compiled = (records.Packed._make(map(read_only, tables)) for _ in range(2))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise AttributeError(f"rules.{name} cannot be changed: all games of the scenario share it")
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return rules_of, (self.scenario,)

    def num_choices(self, team: int) -> int:
        """Return how many choices `action + num_actions * symbol` a session has, on the `team` with this Team ID."""
        return self.num_actions * (int(self.teams.symbols[team]) + 1)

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
        """Return the numbers of the cells at `x` and `y`. `np.divmod(cell, rules.side)` gives y and x back."""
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

    def sight_radius(self, statuses: Array) -> Array:
        """How far units with these `statuses` (a bit each) see: the least of their `sight`, if any has one."""
        radius = np.zeros_like(statuses)
        for status in np.flatnonzero(self.statuses.sight).tolist():
            sight = self.statuses.sight[status]
            radius = np.where((statuses >> status & 1 == 1) & ((radius == 0) | (radius > sight)), sight, radius)
        return np.where(radius == 0, self.game.sight, radius)

    def in_view(self, dx: Array, dy: Array, facing: Array, statuses: Array) -> Array:
        """Whether a unit with this facing and these statuses has an offset in its field of view, walls aside."""
        offset, facing = self.offset(dx, dy).astype(np.intp), facing.astype(np.uint8)
        if not self.game.sighting:
            return self.packed.cone.take(offset) >> facing & 1 == 1
        return (self.packed.arc.take(offset) >> facing & 1 == 1) & (distance(dx, dy) <= self.sight_radius(statuses))

    def to_frame(self, team: int | Array, x: Array, y: Array) -> tuple[Array, Array]:
        """Turn `x` and `y` from the map's frame into that of the `team` with this Team ID."""
        t = self.teams
        return t.xx[team] * x + t.xy[team] * y + t.x0[team], t.yx[team] * x + t.yy[team] * y + t.y0[team]

    def from_frame(self, team: int, x: Array, y: Array) -> tuple[Array, Array]:
        """Turn `x` and `y` from the frame of the `team` with this Team ID into the map's."""
        t = self.teams
        x, y = x - t.x0[team], y - t.y0[team]
        return t.xx[team] * x + t.yx[team] * y, t.xy[team] * x + t.yy[team] * y


_in_use: WeakValueDictionary[Scenario, Rules] = WeakValueDictionary()


@lru_cache(maxsize=8)
def rules_of(scenario: Scenario) -> Rules:
    """The compiled rules, shared by all arenas of a scenario. The last few are kept when none uses them."""
    return _in_use.get(scenario) or _in_use.setdefault(scenario, Rules(scenario))


def per_rules(function: F) -> F:
    """Cache `function(rules, ...)` for as long as those rules live, however many scenarios are in play."""

    @wraps(function, updated=())
    def cached(rules: Rules, *arguments: Any) -> Any:
        if (key := (function, *arguments)) in rules._derived:
            return rules._derived[key]
        return rules._derived.setdefault(key, function(rules, *arguments))

    return cast(F, cached)


def _game(
    s: Scenario, skills: records.Skills[Array], statuses: records.Statuses[Array], width: int, height: int
) -> Array:
    def bits(column: Array) -> int:
        return sum(1 << status for status in np.flatnonzero(column).tolist())

    stakes, mode = stakes_of(s), mode_of(s)
    most_kills = sum(team.size for team in s.teams) * (mode == ELIMINATION and s.respawn > 0)
    return records.Game.fill(
        1,
        **{f"{name}_noise": radius for name, radius in s.noise},
        **dict(s.combat),
        **s.objective.model_dump(exclude={"score"}),
        mode=mode,
        clock=s.clock,
        respawn=s.respawn,
        width=width,
        height=height,
        side=max(width, height),
        reach=line_reach(s),
        memory=s.sight.memory,
        zone_damage=s.zone.damage if s.zone else 0,
        score_limit=stakes.score_limit,
        top_score=stakes.score_limit + max(MAX_OBJECTIVES, most_kills),
        nearest_first=stakes.nearest_first,
        secret_sites=stakes.secret_sites,
        skill_slots=skills.target.shape[1],
        target_slots=s.target_slots,
        sight=s.sight.radius,
        near=s.sight.near,
        rooting=bits(statuses.rooted),
        silencing=bits(statuses.silenced),
        hiding=bits(statuses.hidden),
        sighting=bits(statuses.sight),
        areas=skills.area.any(),
        shoves=(skills.push | skills.dash).any(),
        tiles=bool(s.tiles),
        drawn_sizes=any(team.min_size for team in s.teams),
        bulletins=any(s.radios) or any(mod.goal_names or mod.event_fields for mod in s.mods),
    )


def _teams(scenario: Scenario, width: int, height: int) -> tuple[records.Teams[Array], list[list[int]]]:
    teams: list[Array] = []
    total, first, first_knower, decks = sum(team.size for team in scenario.teams), 0, 0, []
    right, bottom = width - 1, height - 1
    turns = [(1, 0, 0, 0, 1, 0), (0, -1, bottom, 1, 0, 0), (-1, 0, right, 0, -1, bottom), (0, 1, 0, -1, 0, right)]
    lives = SHAPED_LIVES if scenario.respawn else 1
    health = max(kit.health for kit in scenario.kits.values())
    weights = [getattr(scenario.rewards, name) for name in REWARD_COMPONENTS]
    numbers = {name: number for number, name in enumerate(scenario.kits)}
    for team, vision, radio in zip(scenario.teams, scenario.visions, scenario.radios, strict=True):
        deck = [numbers[name] for name in team.kits or scenario.kits]
        decks.append(deck * -(-team.size // len(deck)))
        fought = (team.size * health * lives, team.size * (total - team.size) * lives)
        cap, quarters = (len(scenario.teams) - 1, *fought, stakes_of(scenario).full_lead), team.rotation // 90
        line_up = {"first": first, "size": team.size, "shuffle": team.shuffle, "deck": len(decks[-1])}
        line_up["min_size"] = team.min_size or team.size
        turn = dict(zip(("xx", "xy", "x0", "yx", "yy", "y0"), turns[quarters], strict=True), turn=2 * quarters)
        senses = {
            "private": vision == "private",
            "full_vision": vision == "full",
            "symbols": radio.symbols if radio else 0,
        }
        senses |= {"first_knower": first_knower, "knowers": team.size if vision == "private" else 1}
        bound = np.full(len(cap), 1 << 60) if scenario.rewards.uncapped else cap
        teams.append(records.Teams.fill((), **line_up, **senses, **turn, cap=bound, pay=np.divide(weights, cap)))
        first, first_knower = first + team.size, first_knower + senses["knowers"]
    return records.Teams.constant(np.array(teams)), decks


def _knowers(teams: records.Teams[Array]) -> records.Knowers[Array]:
    team = np.repeat(np.arange(len(teams.size)), teams.knowers)
    place, private = np.arange(len(team)) - teams.first_knower[team], teams.private[team] > 0
    knowers = records.Knowers.fill(
        len(team),
        team=team,
        session=np.where(private, place, -1),
        first=teams.first[team] + place,
        size=np.where(private, 1, teams.size[team]),
        full_vision=teams.full_vision[team],
    )
    return records.Knowers.constant(knowers)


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
