"""Utility AI: each tick every Action scores every agent, and each agent executes its highest."""

from fogline.baselines.common.components import Component, column
from fogline.baselines.utility.action import System
from fogline.baselines.utility.curves import HalfLife, Logistic, Ramp
from fogline.baselines.utility.orchestrator import Orchestrator
from fogline.baselines.utility.policy import ACTIONS, Handicap, UtilityPolicy, make
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import face, go
from fogline.baselines.utility.v1 import ACTIONS as ACTIONS_V1

__all__ = [
    "ACTIONS",
    "ACTIONS_V1",
    "Component",
    "HalfLife",
    "Handicap",
    "Logistic",
    "Orchestrator",
    "Ramp",
    "Senses",
    "System",
    "UtilityPolicy",
    "column",
    "face",
    "go",
    "make",
]
