"""`goap-v1`: squads that mass against a held place and go in together, with the numbers of recipes/tuning.py."""

from collections.abc import Sequence

from fogline.baselines.common.tuning import Numbers, retuned, shipped
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.playbook import strategies_with
from fogline.baselines.goap.policy import GoapPolicy
from fogline.baselines.utility.action import System
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.v1 import ACTIONS

NUMBERS = shipped(__file__, "v1")


def stock_policy(name: str, actions: Sequence[System[Senses]], numbers: Numbers, seed: int) -> GoapPolicy:
    doctrine = retuned(Doctrine(), numbers["doctrine"])
    policy = GoapPolicy(
        strategies_with(numbers), actions=actions, doctrine=doctrine, emphasis=numbers["emphasis"], seed=seed
    )
    return policy._named_as_stock(name)


def make(seed: int = 0) -> GoapPolicy:
    """Return a new `goap-v1`, whose random choices follow from `seed`."""
    return stock_policy("goap-v1", ACTIONS, NUMBERS, seed)
