"""Actions and speech as one flat choice, `action + num_actions * symbol`, as outside learners and models see them."""

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules


def choice_masks(masks: Array, symbols: Array, choices: int) -> Array:
    """(..., choices): the `masks` (..., actions) once for silence, and again for each of the `symbols` (...) it has.

    Further choices are masked, so that agents with different radios can share one space.
    """
    actions = masks.shape[-1]
    can_say = np.arange(-(-choices // actions)) <= symbols[..., None]
    tiled = can_say[..., None] & masks[..., None, :]
    return tiled.reshape(*masks.shape[:-1], can_say.shape[-1] * actions)[..., :choices]


def masks_of(state: TeamWorldState, choices: int) -> Array:
    """A new array (worlds, sessions, choices). The dead can say nothing."""
    if choices == state.rules.num_actions:
        return state.masks.copy()
    return choice_masks(state.masks, state.me.alive * state.rules.teams.symbols[state.team], choices)


def choice_counts(rules: Rules) -> list[int]:
    """How many choices a model for this scenario can have, in order: the plain actions, or those of some team."""
    return sorted({rules.num_actions, *map(rules.num_choices, range(rules.num_teams))})


def silenced(rules: Rules, chosen: Array, teams: Array | int) -> Array:
    """The choices, without the symbols that only another team's radio has."""
    symbols = chosen // rules.num_actions
    lacking = (symbols > rules.teams.symbols[teams]) & (symbols <= rules.teams.symbols.max())
    return np.where(lacking, chosen % rules.num_actions, chosen)
