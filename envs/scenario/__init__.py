"""Scenarios: the frozen data that describes a game, the files that hold it, and its maps."""

from fogline.envs.scenario.loading import load_scenario, scenario_names
from fogline.envs.scenario.maps import COVER, DOOR, FLOOR, WALL, GameMap
from fogline.envs.scenario.pools import map_pool
from fogline.envs.scenario.schema import Scenario
from fogline.envs.scenario.skills import ROLES, Kit, Skill

__all__ = [
    "COVER",
    "DOOR",
    "FLOOR",
    "ROLES",
    "WALL",
    "GameMap",
    "Kit",
    "Scenario",
    "Skill",
    "load_scenario",
    "map_pool",
    "scenario_names",
]
