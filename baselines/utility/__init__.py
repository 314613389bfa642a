"""Utility AI: each tick every Action scores every agent, and each agent performs the one that scores highest.

An Action has two halves. A [`System`][fogline.baselines.utility.System] holds its settings and its behaviour, and a
[`Component`][fogline.baselines.utility.Component] holds what it remembers of each agent. There are three ways to change
the bot, and [`extended`][fogline.baselines.utility.UtilityPolicy.extended] takes the result of each:

- Retune a shipped Action, as in `Attack(whim=0)`.
- Write a `System` in NumPy, which reads [`Senses`][fogline.baselines.utility.Senses].
- [Subclass a shipped Action][fogline.baselines.utility.routines.CompiledSystem], and override a routine that is written
  for one agent.

## Objectives

Each agent has an **objective**: a cell to go to, and perhaps a task there. In `utility` it is the goal that the agent
picks by its [`Ambition`][fogline.baselines.utility.Ambition], or the place to which it must carry something. Without a
goal it is where the enemy was last seen, or else the next place of a search. While several rival teams stand in a
closing zone without respawn, it is a place to lie low. In `goap` the objective comes from the squad's plan.

Units block each other. An agent that has arrived clears doorways, and moves up for an ally who waits just outside. One
that keeps being held up on its way takes a detour, or backs off if there is none.

## Versions

`UtilityPolicy()` plays as `utility` does, which is `utility-v1`. `ACTIONS`, `Ambition()` and each shipped Action's
defaults are its parts. Another version's parts are on its policy, as in `make_policy("utility-v0").actions`. Actions
are frozen dataclasses, so `dataclasses.replace` retunes one.

`utility-v0` has other numbers, no variants, and neither `StandOff` nor `FormUp`. In `utility-v0` an agent far from its
objective helps an ally in danger or rejoins the team, and one close to it finishes. In `utility-v1`, `Engage` reaches
across the map, so in a raid an agent leaves even a near objective to fight an enemy that the team sees. It also minds
the cooldowns that it has seen, sneaks when it hears an enemy or has lost sight of them all, and leaves a control point
to the allies that are nearer.
"""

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
