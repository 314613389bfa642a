"""`utility-v0`: its own numbers, and no Action that puts a fight off."""

from fogline.baselines.common.tuning import shipped
from fogline.baselines.utility.policy import UtilityPolicy
from fogline.baselines.utility.versions import actions_with, stock_policy

NUMBERS = shipped(__file__, "v0")
ACTIONS = tuple(action for action in actions_with(NUMBERS) if action.name not in ("StandOff", "FormUp"))


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """`utility-v0`, `utility-v0:medium` or `utility-v0:easy`."""
    return stock_policy("utility-v0", ACTIONS, NUMBERS, level, seed)
