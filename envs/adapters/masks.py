"""The masks of the adapters' agents, who choose an action and a symbol in one number."""

from collections.abc import Callable

from fogline.envs.arena import Step
from fogline.envs.policies.choices import choice_masks
from fogline.envs.support.columns import Array


def agent_masks(step: Step, take: Callable[[Array], Array], choices: int) -> Array:
    """(..., choices) bool, for the agents that `take` picks from an array (worlds, units, ...)."""
    rules, masks = step._batch.rules, take(step.masks)
    if choices == rules.num_actions:
        return masks
    return choice_masks(masks, take(step.alive * rules.teams.symbols[rules.team_of]), choices)
