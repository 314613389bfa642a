"""`fogline.envs.scenario` has the data that describes a game, and these constants:

- `FLOOR`, `WALL`, `COVER` and `DOOR` are 0, 1, 2 and 3: the values in `GameMap.terrain` and `rules.terrain`.
- `ROLES` is `("guard", "blade", "archer", "mender")`: the roles that a kit can have, in the order of their numbers.
"""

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
