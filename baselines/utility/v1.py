"""`utility-v1`: the numbers that recipes/tuning.py found."""

from fogline.baselines.common.tuning import shipped
from fogline.baselines.utility.policy import UtilityPolicy
from fogline.baselines.utility.versions import actions_with, stock_policy

NUMBERS = shipped(__file__, "v1")
ACTIONS = actions_with(NUMBERS)


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """`utility-v1`, `utility-v1:medium` or `utility-v1:easy`."""
    return stock_policy("utility-v1", ACTIONS, NUMBERS, level, seed)
