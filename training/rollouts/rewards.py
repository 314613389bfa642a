"""The training games pay the scenario's reward, or the `reward` that you give.

- The scenario's reward has four components: the outcome, and three *shaped* ones for damage, kills and objectives. The
  setting `shaping` multiplies the shaped ones.
- A reward function of your own reads `state.reward_components` with that factor applied. So one that returns their sum
  gives the same run as no function, and one that ignores them gets no shaping.
- PPO's `credit` counts only as far as your reward resembles the scenario's, by the cosine of the two over a rollout.
- Unless the algorithm has `whole_teams`, a team's units share one value, the mean of their estimates, until they are
  first paid differently. From then on each has its own.
- A team that is wiped out for good while others fight on is paid the scenario's outcome at once, and its episode ends
  there. That holds as long as your reward equals the scenario's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fogline.envs import TeamWorldState
from fogline.envs.arena.task import Reward
from fogline.envs.support.columns import Array

OUTCOME, SHAPED = 0, slice(1, None)  # of the reward's components


class ShapedReward(Reward):
    """A user's function reads the scaled `reward_components`, so one that returns their sum changes nothing.

    Args:
        before_paying: called in each tick, before the games that it ended start anew. It returns (worlds, teams)
            outcomes to add to those components.

    Attributes:
        scenario_rewards: (worlds, units): that sum in the latest tick.
    """

    def __init__(self, spec: Any, before_paying: Callable[[], Array | float] = lambda: 0.0) -> None:
        super().__init__(_scenarios_own if spec is None else spec)
        self.shaping, self._before_paying = 1.0, before_paying

    def write(self, states: list[TeamWorldState], out: Array) -> None:
        rules, components = states[0].rules, states[0]._knowledge.situation.reward
        unscaled, factors = components.copy(), np.ones(components.shape[-1], np.float32)
        factors[SHAPED] = self.shaping
        scaled = unscaled * factors
        scaled[:, rules.teams.first_knower, OUTCOME] += self._before_paying()
        out[:] = self.scenario_rewards = scaled.sum(axis=-1)[:, rules.teams.first_knower[rules.team_of]]
        if self.source is _scenarios_own:  # It would return just that.
            return
        try:
            components[:] = scaled
            super().write(states, out)
        finally:
            components[:] = unscaled


def _scenarios_own(state: TeamWorldState) -> Array:
    return np.broadcast_to(state.reward_components.sum(axis=-1)[:, None], state.shape)
