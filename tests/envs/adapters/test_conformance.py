"""Every scenario passes the libraries' own checks, with warnings as errors."""

import warnings
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo import test as checks
from shapes import SHAPES

from fogline import envs

pytestmark = pytest.mark.filterwarnings("error")

QUICK = ("duel",)
SCENARIOS = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in envs.scenario_names()]
OTHER_SHAPES = [pytest.param(scenario, id=name) for name, scenario in SHAPES.items()]
SCENARIOS += [pytest.param(scenario, id=name, marks=pytest.mark.slow) for name, scenario in SHAPES.items()]


@pytest.fixture(autouse=True)
def no_real_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def gymnasium_id(scenario):
    return f"fogline/{scenario.capitalize()}-v0"


def gymnasium_env(scenario, **options):
    if isinstance(scenario, str):
        return gymnasium.make(gymnasium_id(scenario), **options).unwrapped
    return gymnasium.make(
        "fogline/Scenario-v0", scenario=scenario, opponent="random", allies="random", **options
    ).unwrapped


@pytest.mark.parametrize("scenario", [*envs.scenario_names(), *OTHER_SHAPES])
def test_parallel_api(scenario):
    checks.parallel_api_test(envs.parallel_env(scenario), num_cycles=400)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_aec_api(scenario):
    checks.api_test(envs.env(scenario), num_cycles=400)


def test_api_with_some_sessions_played_by_policies():
    options = {"opponent": "rush", "policies": {"red_1": "random", "blue_2": None}}
    checks.parallel_api_test(envs.parallel_env("skirmish", **options), num_cycles=200)
    checks.api_test(envs.env("skirmish", **options), num_cycles=200)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_seed_state_and_max_cycles(scenario):
    aec, parallel = partial(envs.env, scenario), partial(envs.parallel_env, scenario)
    checks.seed_test(aec, num_cycles=100)
    checks.parallel_seed_test(parallel, num_cycles=100)
    checks.state_test(aec(), parallel(), num_cycles=20)
    checks.max_cycles_test(SimpleNamespace(env=aec, parallel_env=parallel))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_render(scenario):
    checks.render_test(partial(envs.env, scenario))


def two_games(scenario, seed):
    env, generator, seen = envs.parallel_env(scenario), np.random.default_rng(0), []
    for start in (seed, None):
        seen.append(env.reset(seed=start))
        while env.agents:
            legal = {agent: np.flatnonzero(info["action_mask"]) for agent, info in seen[-1][-1].items()}
            seen.append(env.step({agent: generator.choice(actions) for agent, actions in legal.items()}))
    return tuple(seen)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_seed_fixes_whole_games_and_the_games_after_them(scenario):
    played = two_games(scenario, 5)
    assert data_equivalence(played, two_games(scenario, 5), exact=True)
    assert not data_equivalence(played, two_games(scenario, 6), exact=True)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_gymnasium_check_env(scenario):
    check_env(gymnasium_env(scenario))


@pytest.mark.parametrize("scenario", [*envs.scenario_names(), *OTHER_SHAPES])
def test_sb3_check_env(scenario):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    sb3_check_env(gymnasium_env(scenario))


@pytest.mark.parametrize("scenario", envs.scenario_names())
def test_registries_know_every_scenario(scenario):
    made = [pettingzoo.make(kind, f"fogline/{scenario}-v0", max_cycles=7) for kind in ("aec", "parallel")]
    made += [make(gymnasium_id(scenario), max_cycles=7) for make in (gymnasium.make, gymnasium.make_vec)]
    for env in made:
        assert (env.unwrapped.arena.scenario.name, env.unwrapped.arena.max_cycles) == (f"{scenario}-v0", 7)


TASKS = {
    "entities": {"observation": "entities"},
    "grid": {"observation": "grid"},
    "dense": {"reward": "dense"},
    "private": {"vision": "private"},
    "masks": {"mask_in_observation": True},
    "all": {"observation": "entities", "reward": "dense", "vision": "private", "mask_in_observation": True},
}
TEAM_SCENARIOS = [
    pytest.param(name, marks=() if name == "skirmish" else pytest.mark.slow) for name in envs.scenario_names()
]
TEAM_SCENARIOS += [pytest.param(scenario, id=name, marks=pytest.mark.slow) for name, scenario in SHAPES.items()]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("scenario", TEAM_SCENARIOS)
def test_other_tasks_pass_pettingzoos_checks(scenario, task):
    # Before 1.28, PettingZoo advises against any Dict outside its own environments.
    warnings.filterwarnings("ignore", "Observation (space for each agent probably should be|is not a NumPy array)")
    aec, parallel = (partial(make, scenario, max_cycles=12, **TASKS[task]) for make in (envs.env, envs.parallel_env))
    checks.api_test(aec(), num_cycles=15)
    checks.parallel_api_test(parallel(), num_cycles=15)
    checks.seed_test(aec, num_cycles=15)
    checks.parallel_seed_test(parallel, num_cycles=15)
    checks.state_test(aec(), parallel(), num_cycles=5)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("scenario", TEAM_SCENARIOS)
def test_other_tasks_pass_gymnasiums_and_sb3s_checks(scenario, task):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    env = gymnasium_env(scenario, **TASKS[task])
    check_env(env, skip_render_check=True)
    if task != "all":  # SB3 takes no nested Dict.
        # It advises on tables and grids as if they were images, though its MultiInputPolicy just flattens them.
        warnings.filterwarnings(
            "ignore", ".*(unconventional shape|is an image|minimal resolution|Treating image space)"
        )
        sb3_check_env(env)


def test_registries_take_a_scenario_file(tmp_path):
    path = tmp_path / "brief.toml"
    path.write_text('extends = "duel"\nclock = 90\n')
    for env in (
        gymnasium.make("fogline.envs:fogline/Scenario-v0", scenario=path),
        gymnasium.make_vec("fogline/Scenario-v0", 2, scenario=str(path)),
        pettingzoo.make("parallel", "fogline/scenario-v0", scenario=path),
    ):
        assert env.unwrapped.arena.scenario.clock == 90
