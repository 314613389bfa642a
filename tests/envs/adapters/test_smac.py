import numpy as np
import pytest
from shapes import WIDE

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


def test_masks_may_be_inside_the_observation():
    env = envs.smac_env("duel", seed=0, mask_in_observation=True, max_cycles=3)
    episode(env, np.random.default_rng(0))
    assert env.get_obs_size() == 176 + 43
    assert env.get_obs()[0][:43].tolist() == env.get_avail_actions()[0]


def test_agents_on_the_second_team_are_told_of_their_own_team():
    env = envs.smac_env("skirmish", seed=3, policies={"red": "rush", "blue": None})
    _, info = episode(env, np.random.default_rng(0))
    assert info == {"battle_won": False, "dead_allies": 3, "dead_enemies": 0}
    assert env.get_stats()["win_rate"] == 0
    np.testing.assert_array_equal(env.get_state(), env.arena.state("blue")[0])


@pytest.mark.parametrize("options", [{"opponent": None}, {"policies": {"blue_0": None}}])
def test_agents_on_two_teams_are_refused(options):
    with pytest.raises(envs.InputError, match=r"one team of agents.*blue_0"):
        envs.smac_env(**options)


def test_sizes_follow_the_scenario_and_those_left_out_are_not_dead():
    env = envs.epymarl_env(map_name=WIDE, opponent="idle")
    observations, _ = env.reset(seed=1)
    assert not env.arena.world.taking_part(env.arena.rules).all()
    info = env.get_env_info()
    assert (info["n_actions"], info["obs_shape"], info["state_shape"]) == (
        75,
        len(observations[0]),
        len(env.get_state()),
    )
    assert np.shape(env.get_avail_actions()) == (7, 75)
    assert env.step([74] * 7)[-1]["dead_allies"] == 0
