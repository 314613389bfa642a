"""A scenario compiled to constant arrays: every number that either back end, or a scripted policy, reads."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.actions import SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.observations.layout import feature_scale
from fogline.envs.scenario import ROLES, GameMap, Scenario, map_pool
from fogline.envs.support.columns import Array, columns_of, constants, int16s, read_only, record
from fogline.envs.support.geometry import DISTANCE
from fogline.envs.tables.boards import (
    MAX_DOORS,
    MAX_OBJECTIVES,
    WALL_BIT,
    Board,
    build_board,
    cone_table,
    line_offset,
    line_reach,
    relative_table,
)

MAX_TEAMS = 8
ELIMINATION, CONTROL, RAID = range(3)
AT_ENEMY, AT_ALLY, AT_SELF = range(3)
WORK_DONE, EXTRACTED = 1, 2  # A team's score in a raid.
REWARD_COMPONENTS = ("outcome", "damage", "kills", "objective")
_SHAPED_LIVES = 4  # With respawn, damage and kill shaping reach their caps at a lead of this many whole teams.

GAME = record(
    *int16s("mode", "clock", "respawn", "width", "height", "side", "reach", "memory", "full_vision"),
    *int16s("run_noise", "door_noise", "skill_noise", "work_noise", "back_percent", "block_percent", "potion"),
    *int16s("zone_damage", "radius", "capture", "score_limit", "work", "extract"),
)
KIT = record(*int16s("role", "health", "mana", "mana_regen", "potions"))
SKILL = record(
    *int16s("target", "windup", "cooldown", "cost", "range", "damage", "heal"),
    *int16s("block", "stun", "slow", "interrupt", "pierce"),
)
TEAM = record(
    *int16s("first", "size", "shuffle", "deck"),
    *int16s("turn", "xx", "xy", "x0", "yx", "yy", "y0"),  # world to frame: direction + turn, xx * x + xy * y + x0
    ("cap", np.int64, (4,)),  # by reward component: the bound of its integer potential
    ("pay", np.float32, (4,)),  # and the reward per unit of it
)
FRAME = record(
    *int16s("board", "world_board", "home", "rival_home", "world_home", "spawns", "sites"),
    ("door_in", np.uint8, (MAX_DOORS,)),  # a door's number in the world to its number in the frame
    ("door_out", np.uint8, (MAX_DOORS,)),
    ("objective_in", np.uint8, (MAX_OBJECTIVES,)),
    ("site", np.uint8, (MAX_OBJECTIVES,)),  # the objectives that a raid may be sent to, by their world numbers
)


class Packed(NamedTuple):
    """The rules as compiled code takes them."""

    game: Array  # (1,) GAME
    kits: Array  # (kits,) KIT
    skills: Array  # (kits, 4) SKILL
    teams: Array  # (teams,) TEAM
    decks: Array  # (teams, longest deck) kit numbers
    frames: Array  # (maps, teams) FRAME
    spawns: Array  # (maps, teams, most spawns) world cells, in the reading order of the team's frame
    boards: Array  # (boards,) BOARD
    cells: Array  # (boards, cells) CELL
    sight: Array  # (boards, cells, offsets)
    cone: Array  # (offsets,)
    paths: Array  # (boards, goal cells, cells)
    zone: Array  # (clock + 1,) the safe radius at each tick
    scale: Array  # (observed features,)
    relative: Array  # (differences of two cells,) RELATIVE
    aims: Array  # (kits, kinds of target, distances): bit `skill slot * TARGET_SLOTS` is set if that skill reaches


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

        game = _game(scenario, width, height)
        teams, decks = _teams(scenario, game[0])
        boards, frames, spawns = _frames(scenario, self.maps, teams)
        summaries, cells, sight, paths, terrain = (
            np.stack([getattr(board, part) for board in boards])
            for part in ("summary", "cells", "sight", "paths", "terrain")
        )
        zone = _zone(scenario, int(cells["ring"][0].reshape(self.side, self.side)[0, 0]))
        scale = feature_scale(scenario, self.side, int(game[0]["score_limit"]))
        kits, skills = _kits(scenario)
        tables = Packed(
            *(game, kits, skills, teams, decks, frames, spawns, summaries, cells, sight, cone_table(scenario), paths),
            *(zone, scale, relative_table(scenario, self.side), _aims(skills)),
        )
        self.packed = Packed(*map(read_only, tables))
        # Compiled code checks no shape, so it gets array objects that nobody else can reach.
        self._compiled = Packed(*map(read_only, tables))
        self.game = constants(**{name: int(game[0][name]) for name in GAME.names or ()})
        self.kits, self.skills, self.teams = columns_of(kits), columns_of(skills), columns_of(teams)
        self.frames, self.boards, self.cells = columns_of(frames), columns_of(summaries), columns_of(cells)
        self.terrain = read_only(terrain)  # (boards, side, side)
        self.num_points = max(1, int(self.boards.objectives.max()))
        self.units_of = tuple(slice(int(t["first"]), int(t["first"] + t["size"])) for t in teams)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise AttributeError(f"rules.{name} cannot be changed: all games of the scenario share it")
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return rules_of, (self.scenario,)

    def cell(self, x: Array, y: Array) -> Array:
        """The number of the cell at (x, y)."""
        return y * np.int16(self.side) + x

    def place(self, board: Array, cell: Array) -> Array:
        """The flat index of a cell of a board, for `rules.cells.COLUMN.take(...)`."""
        return board.astype(np.intp) * self.num_cells + cell

    def path(self, board: Array, cell: Array, goal: Array) -> tuple[Array, Array]:
        """The length and first direction of a shortest path, through doors open or closed."""
        entry = self.packed.paths.take(self.place(board, goal) * self.num_cells + cell)
        return (entry >> 4).view(np.int16), (entry & 15).view(np.int16)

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
    mode = ("elimination", "control", "raid").index(s.mode)
    goal, noise, combat = s.objective, s.noise, s.combat
    values = (
        *(mode, s.clock, s.respawn, width, height, max(width, height), line_reach(s), s.sight.memory),
        *(s.vision == "full", noise.run, noise.door, noise.skill, noise.work),
        *(combat.back_percent, combat.block_percent, combat.potion, s.zone.damage if s.zone else 0),
        *(goal.radius, goal.capture, goal.score if mode == CONTROL else EXTRACTED, goal.work, goal.extract),
    )
    return np.array([values], GAME)


def _kits(scenario: Scenario) -> tuple[Array, Array]:
    kits = np.zeros(len(scenario.kits), KIT)
    skills = np.zeros((len(kits), SKILL_SLOTS), SKILL)
    for number, kit in enumerate(scenario.kits.values()):
        kits[number] = ROLES.index(kit.role), kit.health, kit.mana, kit.mana_regen, kit.potions
        for slot, skill in enumerate(scenario.skills[name] for name in kit.skills):
            numbers = [getattr(skill, field) for field in (SKILL.names or ())[1:]]
            skills[number, slot] = ("enemy", "ally", "self").index(skill.target), *numbers
    return kits, skills


def _aims(skills: Array) -> Array:
    kind, distance = np.arange(AT_SELF + 1)[:, None, None], np.arange(DISTANCE.max() + 1)[:, None]
    reaches = (skills["target"][:, None, None] == kind) & (skills["range"][:, None, None] >= distance)
    return (reaches << np.arange(SKILL_SLOTS) * TARGET_SLOTS).sum(axis=-1).astype(np.uint16)


def _teams(scenario: Scenario, game: Any) -> tuple[Array, Array]:
    teams = np.zeros(len(scenario.teams), TEAM)
    total, first, decks = sum(team.size for team in scenario.teams), 0, []
    right, bottom = int(game["width"]) - 1, int(game["height"]) - 1
    turns = [(1, 0, 0, 0, 1, 0), (0, -1, bottom, 1, 0, 0), (-1, 0, right, 0, -1, bottom), (0, 1, 0, -1, 0, right)]
    lives = _SHAPED_LIVES if scenario.respawn else 1
    health = max(kit.health for kit in scenario.kits.values())
    objective = (1, scenario.objective.score, 2 * scenario.objective.work * scenario.objective.extract)[game["mode"]]
    weights = [getattr(scenario.rewards, name) for name in REWARD_COMPONENTS]
    for number, team in enumerate(scenario.teams):
        deck = [list(scenario.kits).index(name) for name in team.kits or scenario.kits]
        decks.append(deck * -(-team.size // len(deck)))
        cap = (len(teams) - 1, team.size * health * lives, team.size * (total - team.size) * lives, objective)
        quarters = team.rotation // 90
        header = (first, team.size, team.shuffle, len(decks[-1]), 2 * quarters)
        teams[number] = *header, *turns[quarters], cap, np.divide(weights, cap)
        first += team.size
    return teams, _ragged(decks)


def _ragged(rows: list[Any]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows))), np.int16)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def _frames(scenario: Scenario, maps: tuple[GameMap, ...], teams: Array) -> tuple[list[Board], Array, Array]:
    """Each map as each team has it. Frames that look the same, as on a symmetric map, share one board."""
    boards: list[Board] = []
    numbers: dict[Any, int] = {}
    side = max(maps[0].terrain.shape)

    def turned(team: Any, points: Any) -> Array:
        x, y = np.reshape(np.array(points, int), (-1, 2)).T
        return (team["yx"] * x + team["yy"] * y + team["y0"]) * side + team["xx"] * x + team["xy"] * y + team["x0"]

    def board_of(terrain: Array, objectives: Array) -> int:
        key = (terrain.shape, terrain.tobytes(), *sorted(objectives))
        if key not in numbers:
            numbers[key] = len(boards)
            boards.append(build_board(scenario, terrain, [(cell % side, cell // side) for cell in objectives]))
        return numbers[key]

    def points(cells: Array) -> Array:
        return np.column_stack([cells % side, cells // side])

    frames, spawns = np.zeros((len(maps), len(teams)), FRAME), []
    for game_map, row in zip(maps, frames, strict=True):
        sites = np.sort(np.array([y * side + x for x, y in game_map.objectives], int))
        row["world_board"] = world = board_of(game_map.terrain, sites)
        summary = boards[world].summary
        doors = summary["door_cell"][: summary["doors"]]
        for team, frame, cells in zip(teams, row, game_map.spawns, strict=True):
            ordered = np.array(cells)[turned(team, cells).argsort()]
            spawns.append(ordered[:, 1] * side + ordered[:, 0])
            home = spawns[-1][((ordered * len(ordered) - ordered.sum(axis=0)) ** 2).sum(axis=1).argmin()]
            frame["spawns"], frame["world_home"] = len(cells), home
            frame["board"] = board_of(np.rot90(game_map.terrain, -team["turn"] // 2), turned(team, points(sites)))
            frame["door_out"][: len(doors)] = door_order = turned(team, points(doors)).argsort()
            frame["door_in"][: len(doors)] = door_order.argsort()
            site_order = turned(team, points(sites)).argsort()
            frame["objective_in"][: len(sites)] = site_order.argsort()
            way = (boards[world].paths[home, sites[site_order]] >> 4).astype(int)
            frame["sites"] = -(-len(sites) // 2)
            frame["site"][: len(sites)] = site_order[np.argsort(-way, kind="stable")]
        for number, (team, frame) in enumerate(zip(teams, row, strict=True)):
            homes = row["world_home"][[number, (number + 1) % len(teams)]]
            frame["home"], frame["rival_home"] = turned(team, points(homes))
    return boards, frames, _ragged(spawns).reshape(len(maps), len(teams), -1)


def _zone(scenario: Scenario, widest: int) -> Array:
    zone, ticks = scenario.zone, np.arange(scenario.clock + 1)
    if zone is None:
        return np.zeros(len(ticks), np.int16)
    span = max(1, zone.end - zone.start)
    return (widest - np.clip(ticks - zone.start, 0, span) * max(0, widest - zone.radius) // span).astype(np.int16)
