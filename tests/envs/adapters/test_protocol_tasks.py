"""With `protocol=`, every adapter for a whole team plays the game in which a study trains."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

from fogline import envs
from fogline.envs.adapters.protocols import TASK_SETS
from fogline.training import sb3_vec_env

SPELT_OUT = {"opponent": "utility-v1", "maps": "fixed", "vision": "private", "reward": "dense"}


def last_legal(mask):
    return int(np.flatnonzero(mask)[-1])


def through_pettingzoo(env):
    """The first agent's rewards in one game, and its last observation."""
    _, infos = env.reset(seed=3)
    rewards = []
    while env.agents:
        observations, paid, _, _, infos = env.step({name: last_legal(infos[name]["action_mask"]) for name in infos})
        rewards.append(paid["red_0"])
    return rewards, observations["red_0"].tolist()


def through_smac(env):
    env.seed(3)
    env.reset()
    rewards, over = [], False
    while not over:
        reward, over, _ = env.step(list(map(last_legal, env.get_avail_actions())))
        rewards.append(reward)
    return rewards, env.get_obs_agent(0).tolist()


def through_sb3(vec):
    vec.seed(3)
    vec.reset()
    rewards, over = [], [False]
    while not over[0]:
        _, paid, over, infos = vec.step(np.array(list(map(last_legal, vec.env_method("action_masks")))))
        rewards.append(paid[0])
    return rewards, infos[0]["terminal_observation"].tolist()


@pytest.mark.parametrize("scenario", TASK_SETS["script-v1"].scenarios)
def test_the_adapters_play_the_very_game_of_script_v1(scenario):
    task, bare = {"protocol": "script-v1"}, scenario.removesuffix("-v0")
    expected = through_pettingzoo(envs.parallel_env(scenario, **SPELT_OUT))
    assert expected != through_pettingzoo(envs.parallel_env(scenario, opponent="utility-v1"))
    assert through_pettingzoo(envs.parallel_env(bare, **task)) == expected
    assert through_pettingzoo(envs.env(bare, **task).env) == expected
    assert through_pettingzoo(pettingzoo.make("parallel", f"fogline/{scenario}", **task)) == expected
    assert through_smac(envs.smac_env(bare, **task)) == expected
    assert through_smac(envs.pymarl_env(map_name=bare, **task)) == expected
    assert through_smac(envs.epymarl_env(map_name=bare, **task).env) == expected
    assert through_sb3(sb3_vec_env(bare, 1, **task)) == through_sb3(sb3_vec_env(scenario, 1, **SPELT_OUT))


def test_a_method_chooses_its_observation_and_under_script_v0_its_reward():
    assert "units" in envs.parallel_env("recon", protocol="script", observation="entities").reset()[0]["red_0"]
    old = envs.parallel_env("control", protocol="script-v0", reward="dense")
    spelt_out = envs.parallel_env("control-v0", opponent="rush-v0", vision="private", reward="dense")
    assert through_pettingzoo(old) == through_pettingzoo(spelt_out)


def test_the_protocols_own_values_may_be_given():
    env = envs.parallel_env(envs.load_scenario("raid-v0"), protocol="Script-V1", **SPELT_OUT)
    assert env.possible_agents == ["red_0", "red_1", "red_2", "red_3"]


@pytest.mark.parametrize("adapter", [envs.parallel_env, envs.env, envs.smac_env, sb3_vec_env])
@pytest.mark.parametrize(
    ("scenario", "options", "cause"),
    [
        ("recon", {"opponent": "rush"}, "fixes opponent at 'utility-v1'"),
        ("recon", {"reward": lambda state: 0}, "fixes reward"),
        ("recon", {"vision": "fog"}, "fixes vision"),
        ("recon", {"radio": False}, "fixes radio"),
        ("raid", {"max_cycles": 9}, "fixes max_cycles"),
        ("raid", {"kits": "train"}, "fixes kits"),
        ("duel", {}, "not this duel-v0"),
        (envs.load_scenario("raid").override(clock=50), {}, "not this raid-v0"),
        ("raid", {"protocol": "open-v0"}, "unknown protocol with fixed tasks"),
    ],
)
def test_another_task_is_refused(adapter, scenario, options, cause):
    with pytest.raises(envs.InputError, match=cause):
        adapter(scenario, **{"protocol": "script-v1"} | options)


def test_an_opponent_that_is_given_by_position_is_refused_too():
    with pytest.raises(envs.InputError, match="fixes opponent"):
        sb3_vec_env("raid", 2, "utility", protocol="script-v1")


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_one_character_cannot_play_a_protocol(make):
    with pytest.raises(envs.InputError, match="whole team"):
        make("fogline/Recon-v0", protocol="script-v1")
