"""All that stays the same through one game, as plain data to draw."""

import math
from dataclasses import dataclass

from fogline.envs.render.style import team_colors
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
    time_limit: int
    score_limit: int
    respawns: bool
    scored: bool  # whether the score, or else the number alive, tells who leads
    private: bool  # whether each session has a view of its own

    def seer(self, team: int, session: int | None, letters: int | None = None) -> str:
        """Whose view it is, with at most so many letters of the team's name."""
        name = self.teams[team].name[:letters]
        return name if not self.private else f"all of {name} together" if session is None else f"{name}_{session}"


def backdrop_of(rules: Rules, game_map: int, doors: tuple[Cell, ...]) -> Backdrop:
    scenario, skills = rules.scenario, rules.scenario.skills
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
        kits=tuple(
            Loadout(name, kit.role, kit.health, kit.mana, kit.skills, tuple(skills[s].windup for s in kit.skills))
            for name, kit in scenario.kits.items()
        ),
        sight_range=scenario.sight.radius + 0.5,
        sight_half_angle=math.radians(scenario.sight.cone / 2),
        time_limit=scenario.clock,
        score_limit=int(rules.game.score_limit),
        respawns=bool(scenario.respawn),
        scored=rules.game.mode == CONTROL,
        private=bool(rules.game.private),
    )
