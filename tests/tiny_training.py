"""Training runs and networks small enough for a test."""

import importlib
import subprocess
import sys
import time
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from fogline.agents.checkpoint import load_checkpoint  # noqa: E402
from fogline.agents.networks.base import NetworkSpec  # noqa: E402
from fogline.agents.networks.making import make_network  # noqa: E402
from fogline.agents.observation import OtherObservation, SlotsObservation  # noqa: E402
from fogline.cli.main import main  # noqa: E402
from fogline.envs import load_scenario  # noqa: E402
from fogline.training import Run, train  # noqa: E402
from fogline.training.trainer import learner  # noqa: E402

learner._THREAD_AGENTS = 32  # so that a tiny run can collect in several threads

TINY = {"opponent": "rush", "worlds": 16, "horizon": 8, "minibatch": 64, "hidden": 16, "evaluations": 0}
TINY |= {"gauntlet_games": 0, "threads": 1}
UPDATE = TINY["worlds"] * TINY["horizon"]  # agent-steps, in a duel
SIX_AGAINST_ONE = load_scenario("skirmish").override(
    name="uneven",
    teams={"red": {"size": 6, "kits": ["guard"]}, "blue": {"size": 1, "kits": ["frail"]}},
    kits={"frail": load_scenario("skirmish").kits["guard"].model_dump() | {"health": 1}},
    generator={"count": 2},
    zone={"start": 1, "end": 2, "radius": 0},  # Blue dies at once, whoever plays it.
)


def tiny_settings(**settings):
    """Without those that would have no effect."""
    tiny = TINY | ({"map_count": 4} if settings.get("opponent") in ("league", "self") or settings.get("maps") else {})
    if settings.get("network") not in (None, "skill", "team", "entity", "mlp"):
        del tiny["hidden"]
    return tiny | settings


def tiny_run(out, scenario="duel", updates=3, **settings):
    return train(scenario, out=out, progress=False, **tiny_settings(**{"steps": updates * UPDATE, **settings}))


def tiny_arguments(**settings):
    return [
        word
        for name, value in tiny_settings(**settings).items()
        for word in (f"--{name}".replace("_", "-"), str(value))
    ]


def killed_and_resumed(words, out, steps):
    """Kill the command after so many steps, and resume it for half as many. Returns its history before and after."""
    words = [*words, "--out", out, "--save-seconds", "0"]
    run, deadline = Run(Path(out)), time.monotonic() + 300
    with subprocess.Popen([sys.executable, "-m", "fogline.cli.main", *words, "--steps", str(10**9)]) as process:
        while run.steps < steps and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    before = run.history
    assert main([*words, "--resume", "--steps", str(run.steps + steps // 2)]) == 0
    assert len(run.history) > len(before) > 0
    return before, run.history


def module_fixture(name, source, **options):
    """A fixture that gives a user's module of this name, which lies in the test's own working folder."""

    @pytest.fixture(**options)
    def module(tmp_path, monkeypatch):
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(tmp_path)
        yield importlib.import_module(name)
        sys.modules.pop(name, None)

    return module


def lively_network(observation=None, **spec):
    """With random weights everywhere, as a new network's outputs are all 0."""
    torch.manual_seed(0)
    if not observation and (name := {"team": "entities", "skill": "entities-v1"}.get(spec.get("kind"))):
        observation = OtherObservation(name, name, [load_scenario("duel")], True)
    network = make_network(NetworkSpec(**{"hidden": 16, **spec}), observation or SlotsObservation())
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    return network


def same_weights(first, second, tolerance=0):
    a, b = (load_checkpoint(path)[0].state_dict() for path in (first, second))
    return all((a[name] - b[name]).abs().max() <= tolerance for name in a)
