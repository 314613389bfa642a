"""All that stays the same through one game, as plain data to draw."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fogline.envs.render.looks import kit_badges, kit_letters, status_icon, tile_icon
from fogline.envs.render.style import PALETTE, team_colors
from fogline.envs.render.words import effects_of, status_effects, terms_of, tile_effects
from fogline.envs.scenario.skills import Kit, Skill
from fogline.envs.tables.modes import CONTROL, ELIMINATION, MODDED, RAID
from fogline.envs.tables.records import NO_ROLE
from fogline.envs.tables.rules import Rules

Cell = tuple[int, int]  # x, y
FLAG = "flag"  # A goal of this name is drawn as one, and so is the load in its game.


@dataclass(frozen=True)
class Side:
    name: str
    color: str


@dataclass(frozen=True)
class Character:
    name: str
    team: int


@dataclass(frozen=True)
class Loadout:
    """A kit."""

    name: str
    role: str  # or "" for none
    letter: str  # its mark in text
    badge: str  # what it has in place of an emblem, if it has no role
    health: int
    mana: int
    skills: tuple[str, ...]
    windups: tuple[int, ...]  # per skill
    effects: tuple[str, ...]  # per skill, in words
    terms: tuple[str, ...]  # per skill: its range, times and cost, in words


@dataclass(frozen=True)
class StatusKind:
    name: str
    icon: str
    effects: str  # in words
    hidden: bool
    sight: int  # 0 leaves it as it is


@dataclass(frozen=True)
class TileKind:
    sign: str
    icon: str
    effects: str  # in words
    returns: int  # 0 for terrain


class PlacedTile(NamedTuple):
    x: int
    y: int
    kind: int


@dataclass(frozen=True)
class Backdrop:
    name: str
    width: int
    height: int
    terrain: tuple[str, ...]  # rows of "#" wall, "o" low cover, "." floor and "+" door
    doors: tuple[Cell, ...]
    teams: tuple[Side, ...]
    units: tuple[Character, ...]
    kits: tuple[Loadout, ...]
    statuses: tuple[StatusKind, ...]
    tile_kinds: tuple[TileKind, ...]
    tiles: tuple[PlacedTile, ...]  # the terrain
    pickups: tuple[PlacedTile, ...]  # by their numbers in the world
    marks: tuple[str, ...]  # those of the marks of effects that can appear, for a legend
    sight_range: float
    sight_half_angle: float  # radians
    zone_damage: int  # each tick, outside the zone
    time_limit: int
    score_limit: int
    respawns: bool
    scored: bool  # whether the score, or else the number alive, tells who leads
    raid: bool  # whether the score counts the stages of a raid
    modded: bool  # If so, a mod may score, end the game and change health, in any mode.
    goal_names: tuple[str, ...]  # of the mod that is the mode, if there is one
    load: str  # the icon of what a unit carries
    private: tuple[bool, ...]  # per team: whether each session has a view of its own

    def seer(self, team: int, session: int | None, letters: int | None = None) -> str:
        """Whose view it is, with at most so many letters of the team's name."""
        name = self.teams[team].name[:letters]
        if not self.private[team]:
            return name
        return f"all of {name} together" if session is None else f"{name}_{session}"

    def load_color(self, team: int) -> str:
        """Of what that team carries. Between two teams, a flag is the other's."""
        return self.teams[1 - team].color if self.load == FLAG and len(self.teams) == 2 else PALETTE["hit"]

    def sight_with(self, statuses: Iterable[int]) -> float:
        """The sight's range of a unit that has these."""
        sights = [self.statuses[status].sight for status in statuses]
        return min((sight + 0.5 for sight in sights if sight), default=self.sight_range)

    def outside(self, zone: int | None, x: int, y: int) -> bool:
        """Whether a cell lies outside a safe zone of that radius."""
        return zone is not None and math.dist((x + 0.5, y + 0.5), (self.width / 2, self.height / 2)) > zone


def backdrop_of(rules: Rules, game_map: int, doors: tuple[Cell, ...]) -> Backdrop:
    scenario = rules.book
    terrain, names = rules.maps[game_map].terrain, [team.name for team in scenario.teams]
    kits, statuses = scenario.kits, scenario.statuses
    marks = zip(kits.items(), kit_letters(kits), kit_badges(kits), strict=True)
    in_reading_order = sorted(rules.maps[game_map].tiles, key=lambda tile: tile[0][::-1])
    tiles = [PlacedTile(x, y, rules.tile_signs.index(sign)) for (x, y), sign in in_reading_order]
    return Backdrop(
        name=scenario.name,
        width=terrain.shape[1],
        height=terrain.shape[0],
        terrain=tuple("".join(".#o+"[kind] for kind in row) for row in terrain.tolist()),
        doors=doors,
        teams=tuple(map(Side, names, team_colors(names))),
        units=tuple(
            Character(f"{team.name}_{slot}", number)
            for number, team in enumerate(scenario.teams)
            for slot in range(team.size)
        ),
        kits=tuple(_loadout(name, kit, letter, badge, scenario.skills) for (name, kit), letter, badge in marks),
        statuses=tuple(
            StatusKind(name, status_icon(status), status_effects(status), status.hidden, status.sight or 0)
            for name, status in statuses.items()
        ),
        tile_kinds=tuple(
            TileKind(sign, tile_icon(tile, statuses), tile_effects(tile), tile.returns)
            for sign, tile in scenario.tiles.items()
        ),
        tiles=tuple(tile for tile in tiles if not rules.tiles.returns[tile.kind]),
        pickups=tuple(tile for tile in tiles if rules.tiles.returns[tile.kind]),
        marks=_marks(rules),
        sight_range=scenario.sight.radius + 0.5,
        sight_half_angle=math.radians(scenario.sight.cone / 2),
        zone_damage=int(rules.game.zone_damage),
        time_limit=scenario.clock,
        score_limit=int(rules.game.score_limit),
        respawns=bool(scenario.respawn),
        scored=rules.game.mode in (CONTROL, MODDED) or (rules.game.mode == ELIMINATION and scenario.respawn > 0),
        raid=rules.game.mode == RAID,
        modded=bool(scenario.mods),
        goal_names=tuple(rules.goal_names),
        load=FLAG if FLAG in rules.goal_names else "load",
        private=tuple(map(bool, rules.teams.private)),
    )


def _marks(rules: Rules) -> tuple[str, ...]:
    possible = {
        "badge": (rules.kits.role == NO_ROLE).any(),
        "area": rules.skills.area.any(),
        "trail": rules.game.shoves,
        "critical": rules.skills.critical_chance.any(),
        "status": rules.num_statuses,
        "hidden": rules.game.hiding,
        "terrain": (rules.tiles.returns == 0).any(),
        "pickup": rules.num_pickups,
        "goal": bool(rules.goal_names),
        "flag": FLAG in rules.goal_names,
        "bubble": rules.has_radio,
    }
    return tuple(mark for mark, appears in possible.items() if appears)


def _loadout(name: str, kit: Kit, letter: str, badge: str, book: Mapping[str, Skill]) -> Loadout:
    skills = [book[skill] for skill in kit.skills]
    return Loadout(
        name=name,
        role=kit.role or "",
        letter=letter,
        badge=badge,
        health=kit.health,
        mana=kit.mana,
        skills=kit.skills,
        windups=tuple(skill.windup for skill in skills),
        effects=tuple(map(effects_of, skills)),
        terms=tuple(map(terms_of, skills)),
    )
