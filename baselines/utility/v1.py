"""`utility-v1`: the numbers that recipes/tuning.py found."""

from fogline.baselines.common.tuning import shipped
from fogline.baselines.utility.policy import UtilityPolicy
from fogline.baselines.utility.versions import actions_with, stock_policy

NUMBERS = shipped(__file__, "v1")
ACTIONS = actions_with(NUMBERS)
"""The Actions of `utility-v1` and `goap-v1`. They equal `ACTIONS`, which always follows the newest version."""


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """Make `utility-v1`, or one of its weaker levels.

    Args:
        level: None for full strength. At `"medium"` an agent keeps an Action for at least 2 ticks, and fumbles 8% of
            its ticks. At `"easy"` those are 3 ticks and 25%. The levels are the policies `utility-v1:medium` and
            `utility-v1:easy`. Without the version, `utility:easy` is the full bot under a general
            [`handicap`][fogline.envs.handicap] instead.
        seed: Seeds its random choices.

    Returns:
        A new policy.
    """
    return stock_policy("utility-v1", ACTIONS, NUMBERS, level, seed)
