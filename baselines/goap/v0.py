"""`goap-v0`: squads that take no account of who holds a place, over the Actions of `utility-v0`."""

from dataclasses import replace

from fogline.baselines.common.tuning import retuned, shipped
from fogline.baselines.goap import playbook
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.policy import GoapPolicy
from fogline.baselines.utility.v0 import ACTIONS

NUMBERS = shipped(__file__, "v0")
DOCTRINE = retuned(Doctrine(), NUMBERS["doctrine"])
FACTS = {name: reading for name, reading in playbook.FACTS.items() if name != "target_held"}
GOALS = tuple(goal for goal in playbook.GOALS if goal.name not in ("clear the way", "join the fight"))
STRATEGIES = tuple(
    replace(strategy, preconditions={"raiding": False}) if strategy.name == "advance" else strategy
    for strategy in playbook.strategies_with(NUMBERS)
    if strategy.name not in ("storm", "root out")
)


def make(seed: int = 0) -> GoapPolicy:
    """`goap-v0`"""
    policy = GoapPolicy(
        STRATEGIES, GOALS, FACTS, actions=ACTIONS, doctrine=DOCTRINE, emphasis=NUMBERS["emphasis"], seed=seed
    )
    return policy._named_as_stock("goap-v0")
