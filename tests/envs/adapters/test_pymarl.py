"""The environments that PyMARL2's and EPyMARL's runners get from their registries."""

import itertools
import multiprocessing
from pathlib import Path

import numpy as np
import pytest

from fogline import envs
from fogline.envs.adapters import pymarl
from fogline.training.studies.protocols import PROTOCOLS

CONFIG = Path(__file__).parents[3] / "examples" / "epymarl" / "fogline.yaml"


def games(seed):
    env, seeds = envs.pymarl_env(map_name="duel", opponent="idle", seed=seed), []
    for _ in range(4):
        env.reset()
        seeds.append(int(env.arena.world.match.seed[0]))
    return seeds


def test_workers_that_get_one_seed_play_different_games_which_that_seed_fixes(monkeypatch):
    def run(seed):
        played = []
        for worker in range(8):  # Each is forked from a parent that has made no environment.
            monkeypatch.setattr(multiprocessing.current_process(), "name", f"Process-{worker + 1}")
            monkeypatch.setattr(pymarl, "_made", itertools.count())
            played += games(seed)
        return played

    assert run(0) == run(0)
    assert len({*run(0), *run(1)}) == 64


def test_environments_of_one_process_play_different_games():
    assert not set(games(0)) & set(games(0))


@pytest.mark.parametrize(
    ("common", "how", "expected"), [(True, "mean", 1), (True, "sum", 3), (False, "sum", [0, 1, 2])]
)
def test_epymarls_runner_plays_the_examples_config(common, how, expected):
    config = pytest.importorskip("yaml").safe_load(CONFIG.read_text(encoding="utf-8"))
    by_slot = {"seed": 1, "max_cycles": 2, "reward": lambda state: np.broadcast_to(state.slots, state.shape)}
    env = envs.epymarl_env(**config["env_args"] | by_slot, common_reward=common, reward_scalarisation=how)
    observations, _ = env.reset()
    sizes = env.get_env_info()
    assert np.shape(observations) == (sizes["n_agents"], sizes["obs_shape"])
    first, second = env.step([0] * 3), env.step([0] * 3)
    assert first[1:4] == (expected, False, False)
    assert (*second[2:4], second[4]["episode_limit"]) == (False, True, True)


def test_an_unknown_scalarisation_is_refused():
    with pytest.raises(envs.InputError, match="sum, mean"):
        envs.epymarl_env(reward_scalarisation="max")


def test_the_examples_config_for_a_protocol_has_its_task_and_its_budget():
    config = pytest.importorskip("yaml").safe_load(CONFIG.with_name("protocol.yaml").read_text(encoding="utf-8"))
    env = envs.epymarl_env(**config["env_args"])
    budget = PROTOCOLS[config["env_args"]["protocol"]].budgets[env.arena.scenario.name]
    assert config["t_max"] == round(budget / env.n_agents)
