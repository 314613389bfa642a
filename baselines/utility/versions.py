"""A version of `utility` is a file of numbers, which retune the shipped Actions."""

from collections.abc import Sequence

from fogline.baselines.common.tuning import Numbers, retuned
from fogline.baselines.utility.action import System
from fogline.baselines.utility.objectives import Ambition
from fogline.baselines.utility.policy import ACTIONS, Handicap, UtilityPolicy
from fogline.baselines.utility.senses import Senses
from fogline.envs.support.errors import unknown

LEVELS = {"easy": Handicap(reaction=3, mistakes=0.25), "medium": Handicap(reaction=2, mistakes=0.08)}


def actions_with(numbers: Numbers) -> tuple[System[Senses], ...]:
    """The shipped Actions with a version's numbers, and with only the variants that are among those."""
    return tuple(retuned(action, {"variants": {}} | numbers["actions"].get(action.name, {})) for action in ACTIONS)


def stock_policy(
    name: str, actions: Sequence[System[Senses]], numbers: Numbers, level: str | None, seed: int
) -> UtilityPolicy:
    if level is not None and level not in LEVELS:
        raise unknown("utility level", level, LEVELS)
    policy = UtilityPolicy(
        actions,
        seed=seed,
        handicap=LEVELS[level] if level else None,
        emphasis=numbers["emphasis"],
        ambition=retuned(Ambition(), numbers["ambition"]),
    )
    return policy._named_as_stock(f"{name}:{level}" if level else name)
