"""The game and its interfaces: the batched `Arena`, the adapters for other libraries, policies and replays.

These terms are used throughout:

- A **world** is one of the games that an arena plays side by side. An **episode** is one game in it.
- A **tick** is one step of a game.
- A **unit** is a character. Arrays list the units team by team, and a unit's number is its place in that list.
- A **session** is the agent that controls one unit, such as `"red_0"`. Sessions are numbered from 0 within their team.
- A **Team ID** is a team's place in the scenario, from 0.
- A team's **frame** is its coordinate system: the map, turned by the team's `rotation`. Each team observes and acts in
  its own frame. x grows eastward and y southward.
- A **cell** is a square of the map. As one number it is `y * rules.side + x`.
- A **direction** is 0 to 7, for N, NE, E, SE, S, SW, W and NW.
- The **truth** is the real state of a world. A policy sees only what its team knows.
- Under **private sight** (`vision="private"`) each session knows only what it perceived itself.
"""

from typing import TYPE_CHECKING, Any

from fogline.envs import plots
from fogline.envs.adapters.aec import env
from fogline.envs.adapters.parallel import parallel_env
from fogline.envs.adapters.pymarl import epymarl_env, pymarl_env
from fogline.envs.adapters.registry import register_ids as _register_ids
from fogline.envs.adapters.smac import smac_env
from fogline.envs.arena import Arena, Step, TeamWorldState
from fogline.envs.arena.teams import Session, Team
from fogline.envs.engine.modding.mod_world import ModWorld
from fogline.envs.knowledge.broker import EventBroker
from fogline.envs.knowledge.events import Event, EventKind, Events
from fogline.envs.policies import Policy, as_policy, handicap, make_policy, policy_name, policy_names
from fogline.envs.policies.memory import Memory
from fogline.envs.policies.seating import Seating
from fogline.envs.render import Renderer
from fogline.envs.replay import Recorder, Replay, record
from fogline.envs.scenario import Scenario, load_scenario, scenario_names
from fogline.envs.scenario.mods import Mod
from fogline.envs.support.errors import InputError
from fogline.envs.tables.modes import GoalKind

if TYPE_CHECKING:
    from fogline.agents.live import live

__all__ = [
    "Arena",
    "Event",
    "EventBroker",
    "EventKind",
    "Events",
    "GoalKind",
    "InputError",
    "Memory",
    "Mod",
    "ModWorld",
    "Policy",
    "Recorder",
    "Renderer",
    "Replay",
    "Scenario",
    "Seating",
    "Session",
    "Step",
    "Team",
    "TeamWorldState",
    "as_policy",
    "env",
    "epymarl_env",
    "handicap",
    "live",
    "load_scenario",
    "make_policy",
    "parallel_env",
    "plots",
    "policy_name",
    "policy_names",
    "pymarl_env",
    "record",
    "scenario_names",
    "smac_env",
]

_register_ids()


def __getattr__(name: str) -> Any:
    """`live` seats a person and phantoms, so it lies above this package, and loads on first use."""
    if name != "live":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fogline.agents.live import live

    return live


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
