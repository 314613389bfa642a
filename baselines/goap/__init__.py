"""Goal-oriented action planning for squads, over the utility layer for their members."""

from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.planner import Operator, Planner
from fogline.baselines.goap.playbook import FACTS, GOALS, STRATEGIES, Goal, Strategy
from fogline.baselines.goap.policy import GoapPolicy
from fogline.baselines.goap.situation import Situation
from fogline.baselines.goap.v1 import make

__all__ = [
    "FACTS",
    "GOALS",
    "STRATEGIES",
    "Doctrine",
    "Goal",
    "GoapPolicy",
    "Operator",
    "Planner",
    "Situation",
    "Strategy",
    "make",
]
