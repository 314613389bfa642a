"""`utility-v1`: two more Actions, and the numbers that benchmarks/tuning.py found."""

from fogline.baselines.common.tuning import Numbers, retuned, shipped
from fogline.baselines.utility.action import System
from fogline.baselines.utility.policy import ACTIONS as ACTIONS_V0
from fogline.baselines.utility.policy import UtilityPolicy, at_level
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.timing import FormUp, StandOff

NUMBERS = shipped(__file__, "v1")


def actions_with(numbers: Numbers) -> tuple[System[Senses], ...]:
    actions = (*ACTIONS_V0, StandOff(), FormUp())
    return tuple(retuned(action, numbers["actions"].get(action.name, {})) for action in actions)


ACTIONS = actions_with(NUMBERS)


def policy_with(numbers: Numbers, level: str | None, seed: int) -> UtilityPolicy:
    made = at_level(ACTIONS if numbers is NUMBERS else actions_with(numbers), "utility-v1", level, seed)
    made.emphasis = {mode: dict(weights) for mode, weights in numbers["emphasis"].items()}
    made.ambition = retuned(made.ambition, numbers["ambition"])
    return made


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """`utility-v1`, `utility-v1:medium` or `utility-v1:easy`."""
    return policy_with(NUMBERS, level, seed)
