"""Every shipped policy plays under private sight, each session on its own knowledge."""

import numpy as np
import pytest
from staging import seated

from fogline import envs

BOTS = ("rush", "utility", "utility:easy", "goap", "phantom", "oracle")


def private(name, worlds=2, **options):
    arena = envs.Arena(name, worlds, vision="private", threads=1, **options)
    arena.reset(seed=3)
    return arena


@pytest.mark.parametrize("bot", [*BOTS, "idle", "random", "utility:medium", "champion"])
def test_a_policy_that_is_handed_a_whole_team_acts_and_explains_as_it_does_seated(bot):
    arena, policy = private("raid", backend="numpy"), envs.make_policy(bot)
    seating, team = seated(arena, bot, "rush"), arena.teams[0]
    for _ in range(6):
        actions = seating.act()
        assert np.array_equal(policy.act(team.world_state), actions[:, team.units])
        if hasattr(policy, "explain"):
            told = [[each["action"] for each in all] for all in (policy.explain(0), seating.seats[0].explanations(0))]
            assert told[0] == told[1]
            assert len(told[0]) == len(team.sessions)
        arena.step(actions)
