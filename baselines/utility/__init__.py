"""Utility AI: each tick every Action scores every agent, and each agent executes its highest."""

from fogline.baselines.common.components import Component, column
from fogline.baselines.utility.action import System
from fogline.baselines.utility.attacking import Attack, Engage, Interrupt, Kite
from fogline.baselines.utility.curves import HalfLife, Logistic, Ramp
from fogline.baselines.utility.defending import Block, Dodge, Drink, Heal, Retreat
from fogline.baselines.utility.objectives import Ambition
from fogline.baselines.utility.orchestrator import Orchestrator
from fogline.baselines.utility.policy import ACTIONS, Handicap, UtilityPolicy
from fogline.baselines.utility.provisioning import Bolster, FetchPickup
from fogline.baselines.utility.questing import (
    CompleteObjective,
    EscapeZone,
    GotoObjective,
    GotoObjectiveCareful,
    OpenDoor,
    Wait,
)
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import cast, face, go
from fogline.baselines.utility.supporting import AssistAlly, InvestigateNoise, Regroup
from fogline.baselines.utility.timing import FormUp, StandOff
from fogline.baselines.utility.v1 import ACTIONS as ACTIONS_V1
from fogline.baselines.utility.v1 import make
from fogline.baselines.utility.worth import Valuation

__all__ = [
    "ACTIONS",
    "ACTIONS_V1",
    "Ambition",
    "AssistAlly",
    "Attack",
    "Block",
    "Bolster",
    "CompleteObjective",
    "Component",
    "Dodge",
    "Drink",
    "Engage",
    "EscapeZone",
    "FetchPickup",
    "FormUp",
    "GotoObjective",
    "GotoObjectiveCareful",
    "HalfLife",
    "Handicap",
    "Heal",
    "Interrupt",
    "InvestigateNoise",
    "Kite",
    "Logistic",
    "OpenDoor",
    "Orchestrator",
    "Ramp",
    "Regroup",
    "Retreat",
    "Senses",
    "StandOff",
    "System",
    "UtilityPolicy",
    "Valuation",
    "Wait",
    "cast",
    "column",
    "face",
    "go",
    "make",
]
