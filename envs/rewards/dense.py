"""`dense`: a team reward in SMAC's manner."""

import numpy as np

from fogline.envs.knowledge.window import Window
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import ELIMINATION, stakes_of
from fogline.envs.tables.rules import SHAPED_LIVES

# Points for a whole health bar of the largest kit, an enemy's death, a win, and the whole of an objective.
_HEALTH, _KILL, _WIN, _OBJECTIVE = 100, 10, 200, 200
_PERFECT_GAME = 20


def dense(state: Window) -> Array:
    """The reward `"dense"`: a team reward in the manner of SMAC's, with no penalty for losses.

    | for | points |
    |---|---|
    | damage dealt | 100 for as much as the largest kit's health, overkill included |
    | an enemy's death | 10 |
    | a win | 200 |
    | progress toward the mode's objective | 200 for all of it, and less than 0 for progress that is lost |

    With respawn, damage and deaths count a quarter. The points are scaled so that a game pays 20 if every enemy loses
    the largest kit's health and dies, and the objective is won. Enemies that heal or respawn can yield more.

    Args:
        state: A whole team's [`TeamWorldState`][fogline.envs.TeamWorldState].

    Returns:
        A float32 array (worlds, sessions), with the same value for all sessions of a world.
    """
    rules, lead = state.rules, stakes_of(state.rules.scenario).full_lead
    enemies, lives = rules.num_units - int(rules.teams.size[state.team]), SHAPED_LIVES if rules.game.respawn else 1
    damage = state._felt("dealt").sum(axis=1) / int(rules.kits.health.max())
    points = (_HEALTH * damage + _KILL * state._situation("enemy_deaths").astype(float)) / lives
    points += _WIN * (state._situation("margin") == rules.num_teams - 1)
    points += _OBJECTIVE * state._situation("objective_gain") / lead
    most = enemies * (_HEALTH + _KILL) + _WIN + _OBJECTIVE * (rules.game.mode != ELIMINATION or rules.game.respawn > 0)
    return np.broadcast_to((points * _PERFECT_GAME / most).astype(np.float32)[:, None], state.shape)
