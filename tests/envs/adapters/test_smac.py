import numpy as np
import pytest

from fogline import envs


def episode(env, rng):
    """As PyMARL's runner plays one."""
    env.reset()
    sizes, over, total = env.get_env_info(), False, 0
    for _ in range(sizes["episode_limit"]):
        assert np.shape(env.get_obs()) == (sizes["n_agents"], sizes["obs_shape"])
        assert env.get_state().shape == (sizes["state_shape"],)
        masks = np.array(env.get_avail_actions())
        reward, over, info = env.step((masks * (0.1 + rng.random(masks.shape))).argmax(axis=1))
        total += reward
        if over:
            break
    assert over
    assert all(map(any, env.get_avail_actions()))
    return total, info


@pytest.mark.parametrize("observation", ["slots", "entities"])
def test_a_seed_fixes_a_sequence_of_different_games(observation):
    def play():
        env, rng = envs.smac_env("skirmish", seed=3, observation=observation), np.random.default_rng(0)
        return [(*episode(env, rng), env.get_state().tolist()) for _ in range(2)], env.get_stats()

    games, stats = play()
    assert (games, stats) == play()
    assert games[0] != games[1]
    assert games[0][1] == {"battle_won": False, "dead_allies": 3, "dead_enemies": 0}
    assert (stats["battles_game"], stats["win_rate"]) == (2, 0)


def test_only_a_truncated_game_tells_of_the_episode_limit():
    assert episode(envs.smac_env("duel", max_cycles=3), np.random.default_rng(0))[1]["episode_limit"] is True


def test_bad_calls_are_refused():
    env = envs.smac_env()
    with pytest.raises(envs.InputError, match="reset"):
        env.get_obs()
    env.reset()
    with pytest.raises(envs.InputError, match="each of the 3 agents"):
        env.step([0, 0])
