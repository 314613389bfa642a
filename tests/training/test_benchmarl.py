"""The TorchRL environment here, and BenchMARL itself under `make verify`, which installs it apart."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from shapes import SHAPES
from torchrl.envs import check_env_specs

from fogline import envs
from fogline.training import benchmarl
from fogline.training.benchmarl.env import TeamsEnv

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("opponent", "groups"), [("rush", ["red"]), (None, ["red", "blue"])])
def test_the_environment_fits_its_specs_and_restarts_single_worlds(opponent, groups):
    env = TeamsEnv("skirmish", 4, opponent, 0, "cpu", observation="entities", reward="dense")
    assert list(env.group_map) == groups
    check_env_specs(env)
    steps = env.rollout(130, break_when_any_done=False)
    done, clock = steps["next", "done"][..., 0], steps["state"][..., -1]
    assert done.any(1).all()
    assert torch.equal(clock[:, 1:] == 0, done[:, :-1])


@pytest.mark.parametrize(("shape", "actions"), [("wide", 75), ("narrow", 28)])
def test_the_specs_follow_the_scenarios_shape(shape, actions):
    env = TeamsEnv(SHAPES[shape], 2, None, 0, "cpu")
    check_env_specs(env)
    assert env.reset()["red", "action_mask"].shape[-1] == env.full_action_spec["red", "action"].n == actions


def test_each_group_has_the_choices_of_its_own_radio():
    env = TeamsEnv("ctf", 2, None, 0, "cpu", radio=({"symbols": 2}, False), vision=("private", "fog"))
    check_env_specs(env)
    seen = env.reset()
    assert [seen[team, "action_mask"].shape[-1] for team in ("red", "blue")] == [129, 43]
    seen["red", "action"], seen["blue", "action"] = torch.full((2, 4), 86), torch.zeros((2, 4), dtype=int)
    env.step(seen)
    assert (env.arena.teams[0].world_state.said == 2).all()


@pytest.mark.skipif(importlib.util.find_spec("benchmarl") is not None, reason="BenchMARL is installed")
def test_without_benchmarl_the_error_names_the_extra():
    with pytest.raises(envs.InputError, match=r"\[benchmarl\]"):
        _ = benchmarl.FoglineTask


@pytest.mark.slow
def test_benchmarls_own_mappo_learns(tmp_path):
    if not (libraries := ROOT / "build/benchmarl").is_dir():
        pytest.fail("`make build/benchmarl` installs BenchMARL, with the TorchRL that it needs")
    command = [sys.executable, ROOT / "examples/benchmarl_mappo.py"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(libraries)}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    first, last = map(float, done.stdout.decode().splitlines()[-2].split()[-3::2])
    assert last > first + 1


@pytest.mark.slow
def test_a_task_takes_a_protocol():
    code = (
        "from fogline.training.benchmarl import FoglineTask\n"
        "task = FoglineTask.RECON.get_task({'protocol': 'script-v1'})\n"
        "task.get_env_fun(2, False, 0, 'cpu')().rollout(3)\n"
        "print(*(task.config[option] for option in ('scenario', 'opponent', 'vision', 'reward')))"
    )
    libraries = {"PYTHONPATH": str(ROOT / "build/benchmarl")}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | libraries, capture_output=True, text=True)
    assert done.stdout.split() == ["recon-v0", "utility-v1", "private", "dense"], done.stderr
