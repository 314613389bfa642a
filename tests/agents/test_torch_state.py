"""Whatever a caller has set in torch and NumPy, Fogline gives the same results, and leaves it as it was."""

import random
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from tiny_training import same_weights, tiny_run, torch

from fogline import envs
from fogline.agents.torch_state import seeded
from fogline.training import export


@contextmanager
def set_for_a_while(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)


SETTINGS = {
    "float64": lambda: set_for_a_while(torch.set_default_dtype, torch.float64, torch.float32),
    "no gradients": lambda: set_for_a_while(torch.set_grad_enabled, False, True),
    "another device": lambda: set_for_a_while(torch.set_default_device, "meta", None),
    "rough products": lambda: set_for_a_while(torch.set_float32_matmul_precision, "medium", "highest"),
    "no denormals": lambda: set_for_a_while(torch.set_flush_denormal, True, False),
    "inference mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
    "numpy raises": lambda: np.errstate(all="raise"),
}


def process_state():
    return {
        "defaults": (torch.get_default_dtype(), torch.get_default_device(), torch.get_float32_matmul_precision()),
        "modes": (torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")),
        "floats": (sys.float_info.min / 2 == 0, np.geterr()),
        "threads": torch.get_num_threads(),
        "generators": (torch.get_rng_state().tolist(), repr(np.random.get_state()), random.getstate()),  # noqa: NPY002
    }


def champions_probabilities():
    arena = envs.Arena("skirmish", 16, threads=1)
    arena.reset(seed=0)
    champions = [envs.make_policy(name) for name in ("champion-v0", "champion-v1")]
    for champion in champions:
        champion.act(arena.teams[0].world_state)
    return [champion.explain(world) for champion in champions for world in range(arena.num_worlds)]


def train(folder):
    return tiny_run(folder, updates=1, optimizer="adam").path


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return SimpleNamespace(probabilities=champions_probabilities(), run=train(tmp_path_factory.mktemp("run")))


@pytest.mark.parametrize("setting", SETTINGS)
def test_playing_and_training_are_as_usual_and_the_setting_stays(setting, usual, tmp_path):
    with SETTINGS[setting]():
        before = process_state()
        probabilities, run = champions_probabilities(), train(tmp_path)
        assert process_state() == before
    assert probabilities == usual.probabilities
    assert same_weights(run, usual.run)


@pytest.mark.parametrize("bot", ["utility", "goap"])
def test_the_bots_play_as_usual_where_numpy_raises(bot):
    with SETTINGS["numpy raises"]():
        strict = envs.record(bot, "rush", max_cycles=10)
    assert np.array_equal(strict.actions, envs.record(bot, "rush", max_cycles=10).actions)


@pytest.mark.slow
def test_an_export_is_in_float32_whatever_is_set(usual, tmp_path):
    with SETTINGS["float64"](), SETTINGS["another device"](), SETTINGS["autocast"]():
        path = export(usual.run, tmp_path / "policy.onnx")
        assert torch.get_default_dtype() == torch.float64
    assert np.load(path.with_suffix(".vectors.npz"))["logits"].dtype == np.float32


@pytest.mark.usefixtures("usual")  # Some imports draw random numbers.
@pytest.mark.parametrize("algo", ["ppo", "sb3"])
def test_training_on_the_cpu_leaves_every_generator_alone(algo, tmp_path, monkeypatch):
    """A list stands in for the GPUs' generators, which `torch.manual_seed` reseeds through this function."""
    gpu_seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", gpu_seeds.append)
    torch.manual_seed(5)
    first = tiny_run(tmp_path / "first", updates=1, algo=algo)
    torch.manual_seed(6)
    before = process_state()
    second = tiny_run(tmp_path / "second", updates=1, algo=algo)
    assert gpu_seeds == [5, 6]
    assert process_state() == before
    assert same_weights(first.path, second.path)


def test_only_the_gpu_that_trains_is_seeded_and_it_gets_its_state_back(monkeypatch):
    states = {0: "the caller's first", 1: "the caller's second"}
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: states[device.index])
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: states.update({device.index: state}))
    generator = SimpleNamespace(manual_seed=lambda seed: SimpleNamespace(get_state=lambda: seed))
    monkeypatch.setattr(torch, "Generator", lambda _: generator)
    with seeded(7, torch.device("cuda:1")):
        assert states == {0: "the caller's first", 1: 7}
    assert states == {0: "the caller's first", 1: "the caller's second"}
