"""The game, its teams and broker, and the Gymnasium and PettingZoo faces."""

from fogline.envs.arena import Arena, Step
from fogline.envs.broker import EventBroker
from fogline.envs.errors import InputError
from fogline.envs.events import Event, EventKind, Events
from fogline.envs.memory import Memory
from fogline.envs.policy import Policy, as_policy, make_policy, policy_name, policy_names
from fogline.envs.scenario import Scenario, load_scenario, scenario_names
from fogline.envs.seating import Seating
from fogline.envs.teams import Session, Team, TeamWorldState

__all__ = [
    "Arena",
    "Event",
    "EventBroker",
    "EventKind",
    "Events",
    "InputError",
    "Memory",
    "Policy",
    "Scenario",
    "Seating",
    "Session",
    "Step",
    "Team",
    "TeamWorldState",
    "as_policy",
    "load_scenario",
    "make_policy",
    "policy_name",
    "policy_names",
    "scenario_names",
]
