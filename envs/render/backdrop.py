"""All that stays the same through one game, as plain data to draw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from fogline.envs.render.style import team_colors
from fogline.envs.scenario.skills import Kit, Skill
from fogline.envs.tables.modes import CONTROL
from fogline.envs.tables.rules import Rules

Cell = tuple[int, int]  # x, y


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
    role: str
    health: int
    mana: int
    skills: tuple[str, ...]
    windups: tuple[int, ...]  # per skill
    effects: tuple[str, ...]  # per skill, in words
    terms: tuple[str, ...]  # per skill: its range, times and cost, in words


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
    sight_range: float
    sight_half_angle: float  # radians
    zone_damage: int  # each tick, outside the zone
    time_limit: int
    score_limit: int
    respawns: bool
    scored: bool  # whether the score, or else the number alive, tells who leads
    private: bool  # whether each session has a view of its own

    def seer(self, team: int, session: int | None, letters: int | None = None) -> str:
        """Whose view it is, with at most so many letters of the team's name."""
        name = self.teams[team].name[:letters]
        return name if not self.private else f"all of {name} together" if session is None else f"{name}_{session}"

    def outside(self, zone: int | None, x: int, y: int) -> bool:
        """Whether a cell lies outside a safe zone of that radius."""
        return zone is not None and math.dist((x + 0.5, y + 0.5), (self.width / 2, self.height / 2)) > zone


def backdrop_of(rules: Rules, game_map: int, doors: tuple[Cell, ...]) -> Backdrop:
    scenario = rules.scenario
    terrain, names = rules.maps[game_map].terrain, [team.name for team in scenario.teams]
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
        kits=tuple(_loadout(name, kit, scenario.skills) for name, kit in scenario.kits.items()),
        sight_range=scenario.sight.radius + 0.5,
        sight_half_angle=math.radians(scenario.sight.cone / 2),
        zone_damage=int(rules.game.zone_damage),
        time_limit=scenario.clock,
        score_limit=int(rules.game.score_limit),
        respawns=bool(scenario.respawn),
        scored=rules.game.mode == CONTROL,
        private=bool(rules.game.private),
    )


def _loadout(name: str, kit: Kit, book: Mapping[str, Skill]) -> Loadout:
    skills = [book[skill] for skill in kit.skills]
    return Loadout(
        name=name,
        role=kit.role or "",
        health=kit.health,
        mana=kit.mana,
        skills=kit.skills,
        windups=tuple(skill.windup for skill in skills),
        effects=tuple(map(effects_of, skills)),
        terms=tuple(map(terms_of, skills)),
    )


def effects_of(skill: Skill) -> str:
    """Such as "4 damage, stuns for 2"."""
    phrases = {
        f"{skill.damage} damage": skill.damage,
        f"heals {skill.heal}": skill.heal,
        f"blocks for {skill.block}": skill.block,
        f"stuns for {skill.stun}": skill.stun,
        f"slows for {skill.slow}": skill.slow,
        "interrupts": skill.interrupt,
        "pierces blocks": skill.pierce,
        "on oneself or an ally": skill.target == "ally",
    }
    return ", ".join(phrase for phrase, applies in phrases.items() if applies)


def terms_of(skill: Skill) -> str:
    """Such as "range 2, wind-up 2, cooldown 8, mana 18"."""
    reach = 0 if skill.target == "self" else skill.range
    numbers = {"range": reach, "wind-up": skill.windup, "cooldown": skill.cooldown, "mana": skill.cost}
    return ", ".join(f"{name} {number}" for name, number in numbers.items() if number)
