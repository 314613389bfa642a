"""A user's own algorithm: its settings, its hooks, its state, and its errors."""

import json
import subprocess
import sys
from collections import Counter, deque
from pathlib import Path

import numpy as np
import pytest
from ray_harness import run_isolated, two_node_cluster
from tiny_training import UPDATE, module_fixture, same_weights, tiny_arguments, tiny_run, torch

from fogline.agents.checkpoint import read_tensors
from fogline.cli.main import main
from fogline.envs import InputError
from fogline.training import IPPO, PPO, VDN, Algorithm, evaluate, load_run, load_study, train
from fogline.training.runs.folder import STATE, VERSION

MODULE = '''
import copy
import os
import signal
from collections import Counter, deque

import numpy as np
import torch

from fogline.training import PPO


class Mine(PPO):
    class Settings(PPO.Settings):
        calm: float = 0.01
        """Weight of the logits' squares."""
        loud: bool = False

    def losses(self, batch):
        return super().losses(batch) | {"calm": self.settings.calm * batch.logits.square().mean()}


class Stateful(PPO):
    truth = ("enemies.x",)

    def __init__(self, settings, network, sizes):
        super().__init__(settings, network, sizes)
        self.guess = torch.nn.Linear(settings.hidden, sizes.enemies)
        self.frozen = copy.deepcopy(network).requires_grad_(False)
        self.register_buffer("total", torch.zeros(()))
        self.count, self.recent, self.visits = 0, deque(maxlen=2), np.zeros(3, int)
        self.kinds, self.rng = Counter(), np.random.default_rng(0)
        self.temperature = torch.zeros(2, requires_grad=True)
        self.second = {"adam": torch.optim.Adam([self.temperature], 0.1)}

    def losses(self, batch):
        error = self.guess(batch.outputs["hidden"]) - batch.truth["enemies.x"] / 20
        drift = batch.logits - batch.outputs_of(self.frozen).logits
        return super().losses(batch) | {"guess": error.square().mean(), "drift": drift.square().mean()}

    def after_update(self, means):
        super().after_update(means)
        if str(self.count) == os.environ.get("KILL_AFTER"):
            os.kill(os.getpid(), signal.SIGKILL)
        if not self.count:
            self.frozen.load_state_dict(self.network.state_dict())
        self.count += 1
        self.total += self.count
        self.recent.append(self.rng.random())
        self.visits[self.count % 3] += 1
        self.kinds[self.count % 2] += 1
        self.second["adam"].zero_grad()
        (self.temperature - 1).square().sum().backward()
        self.second["adam"].step()
'''


mine = module_fixture("mine", MODULE)


def resume(folder, **settings):
    return train("duel", out=folder, resume=True, progress=False, steps=load_run(folder).steps + UPDATE, **settings)


def saved(folder):
    return read_tensors(Path(folder, STATE), "fogline-training-state", VERSION)


def with_losses(change):
    class Odd(PPO):
        def losses(self, batch):
            return change(super().losses(batch), batch)

    return Odd


def test_a_further_loss_is_learnt_from_and_is_a_column(mine):
    run, plain = tiny_run("run", algo=mine.Mine, calm=1.0), tiny_run("plain")
    assert run.config["settings"]["algo"] == "mine:Mine"
    assert run.history.calm.iloc[-1] > 0
    assert not same_weights(run, plain)
    assert same_weights(tiny_run("without", algo=mine.Mine, calm=0.0), plain, tolerance=1e-5)


def test_an_algorithm_from_the_base_class_needs_only_its_losses(tmp_path):
    class Reinforce(Algorithm):
        def losses(self, batch):
            assert len(batch.observations["allies"]) == len(batch.masks) == len(batch.returns)
            taken = batch.log_probs.gather(1, batch.actions[:, None])[:, 0]
            return {"policy_loss": -batch.mean(taken * batch.advantages)}

    assert not same_weights(
        tiny_run(tmp_path / "a", algo=Reinforce), tiny_run(tmp_path / "b", algo=Reinforce, updates=1)
    )
    with pytest.raises(InputError, match="Reinforce has no setting 'clip'"):
        tiny_run(tmp_path / "c", algo=Reinforce, clip=0.1)


def test_its_settings_are_flags_and_may_change_on_resuming(mine, capsys):
    words = ["train", "duel", "--out", "run", "--algo", "mine:Mine"]
    assert main([*words, "--help-all"]) == 0
    assert "Weight of the logits' squares" in capsys.readouterr().out
    assert main([*words, "--calm", "0.5", "--loud", *tiny_arguments(steps=2 * UPDATE)]) == 0
    assert [load_run("run").config["settings"][name] for name in ("calm", "loud")] == [0.5, True]
    assert main([*words, "--resume", "--steps", str(3 * UPDATE)]) == 0
    assert [load_run("run").config["settings"][name] for name in ("calm", "loud")] == [0.5, True]
    assert main([*words, "--resume", "--steps", str(4 * UPDATE), "--calm", "0", "--no-loud"]) == 0
    assert load_run("run").config["settings"]["loud"] is False
    assert list(load_run("run").history.calm[2:] > 0) == [True, False]
    assert main(["train", "duel", "--calm", "0.5"]) == 2
    with pytest.raises(InputError, match="calm must be"):
        tiny_run("other", algo=mine.Mine, calm="very")


def test_a_default_of_its_own_outranks_the_preset_but_not_what_is_given(tmp_path):
    class Bold(PPO):
        class Settings(PPO.Settings):
            entropy = 0.321
            imitate_steps = 0

    used = tiny_run(tmp_path / "a", updates=1, algo=Bold).config["settings"]
    assert (used["entropy"], used["preset"], used["imitate"]) == (0.321, "cold-start-alone", None)
    assert tiny_run(tmp_path / "b", updates=1, algo=Bold, entropy=0.5).config["settings"]["entropy"] == 0.5


def test_an_override_of_each_hook_takes_effect(tmp_path):
    calls = Counter()

    class Overridden(PPO):
        def behaviour(self, batch):
            return batch.logits + 100 * (torch.arange(batch.logits.shape[1]) == 0)

        def values(self, batch):
            return 0 * batch.values + 7

        def advantages(self, rollout):
            assert np.allclose(rollout.values, 7)
            return np.arange(len(rollout.places)), np.full(len(rollout.places), 3)

        def selected(self, advantages):
            return advantages < 10

        def before_update(self, rollouts):
            calls["before"] += 1

        def losses(self, batch):
            assert calls["before"] == calls["after"] + 1
            assert sorted(batch.advantages.tolist()) == list(range(10))
            batch.log(action=batch.actions.max(), error=(batch.values - batch.returns).mean())
            return super().losses(batch)

        def after_update(self, means):
            calls["after"] += 1
            self.learning_rate_scale = means["error"] / 400

    history = tiny_run(tmp_path, updates=2, algo=Overridden, learning_rate=0.01).history
    assert calls == {"before": 2, "after": 2}
    assert (set(history.action), set(history.error)) == ({0}, {4})
    assert list(history.learning_rate) == pytest.approx([0.01, 0.01 / 2 / 100])


@pytest.mark.parametrize(("base", "hook"), [(IPPO, "value_loss"), (VDN, "mixed")])
def test_a_reference_algorithms_own_hook_can_be_overridden(tmp_path, base, hook):
    doubled = type("Doubled", (base,), {hook: lambda self, *given: 2 * getattr(base, hook)(self, *given)})
    assert not same_weights(tiny_run(tmp_path / "a", algo=doubled), tiny_run(tmp_path / "b", algo=base))


@pytest.mark.slow
def test_its_whole_state_survives_a_kill(mine, monkeypatch):
    words = ["train", "duel", "--out", "run", "--algo", "mine:Stateful"]
    with monkeypatch.context() as patch:
        patch.setenv("KILL_AFTER", "3")
        command = [sys.executable, "-m", "fogline.cli.main", *words, *tiny_arguments(save_seconds=0, steps=6 * UPDATE)]
        assert subprocess.run(command, check=False).returncode == -9
    record, tensors = saved("run")
    assert record["updates"] == 3

    made = []
    monkeypatch.setattr(mine.Stateful, "before_update", lambda self, rollouts: made.append(self))
    train("duel", out="run", resume=True, progress=False, algo=mine.Stateful, steps=3 * UPDATE)  # It only loads.
    assert all(torch.equal(tensor, saved("run")[1][key]) for key, tensor in tensors.items())
    assert main([*words, "--resume", "--steps", str(6 * UPDATE)]) == 0
    unbroken = tiny_run("unbroken", updates=6, algo=mine.Stateful)
    resumed, whole = made[0], made[-1]
    assert resumed is not whole
    assert (resumed.count, resumed.total, resumed.kinds) == (6, 21, {0: 3, 1: 3})
    assert (type(resumed.kinds), type(resumed.recent), resumed.recent.maxlen) == (Counter, deque, 2)
    assert (resumed.recent, resumed.visits.tolist()) == (whole.recent, [2, 2, 2])
    assert torch.equal(resumed.temperature, whole.temperature)
    torch.testing.assert_close(resumed.frozen.state_dict(), whole.frozen.state_dict())
    assert not torch.equal(resumed.guess.weight, tensors["algorithm.guess.weight"])
    assert unbroken.history.drift.iloc[-1] > 0


def test_an_attribute_that_only_init_sets_follows_a_changed_setting(tmp_path):
    class Derived(PPO):
        def __init__(self, settings, network, sizes):
            super().__init__(settings, network, sizes)
            self.double = 2 * settings.clip

        def losses(self, batch):
            batch.log(double=torch.tensor(self.double))
            return super().losses(batch)

    tiny_run(tmp_path, updates=1, algo=Derived, clip=0.25)
    assert list(resume(tmp_path, algo=Derived, clip=0.5).history.double) == [0.5, 1]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda network: torch.nn.Linear(2, 2), r"Late\.late\.bias is not as __init__ made it"),
        (lambda network: torch.optim.SGD(network.parameters()), r"Late\.late is not as __init__ made it"),
        (lambda network: Path("notes"), r"Late\.late holds a \w+Path.*cannot be saved"),
    ],
)
def test_state_that_could_not_be_restored_is_refused(tmp_path, make, cause):
    class Late(PPO):
        def after_update(self, means):
            self.late = make(self.network)

    with pytest.raises(InputError, match=cause):
        tiny_run(tmp_path, updates=1, algo=Late)


def test_a_file_never_imports_it_and_playing_does_not_need_it(mine, capsys):
    tiny_run("run", updates=1, algo=mine.Mine)
    del sys.modules["mine"]
    assert evaluate("run", "idle", games=2).games == 2
    assert tiny_run("next", updates=1, init="run").config["settings"]["algo"] == "ppo"
    assert main(["train", "duel", "--out", "run", "--resume"]) == 2
    assert "name it: --algo mine:Mine" in capsys.readouterr().err
    assert "mine" not in sys.modules
    for other in ("ppo", "mine:Stateful"):
        with pytest.raises(InputError, match="algo='mine:Mine', which cannot change"):
            resume("run", algo=other)


@pytest.mark.parametrize("in_process", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_study_file_runs_it_once_it_is_trusted(mine, monkeypatch, in_process):
    if in_process:
        monkeypatch.setattr("fogline.training.studies.workers.outcomes", lambda jobs, *_: (job() for job in jobs))
        monkeypatch.setattr("fogline.training.Study.save", lambda self, folder: None)
        monkeypatch.setattr("__main__.__file__", __file__, raising=False)  # Jobs set it.
    shared = {"scenarios": ["duel"], "seeds": 1, "games": 2, "points": 1, "steps": UPDATE, "algo": "mine:Mine"}
    shared |= {"opponent": "rush", "worlds": 16, "hidden": 16}
    lines = [f"{name} = {json.dumps(value)}" for name, value in shared.items()]
    Path("study.toml").write_text("\n".join([*lines, "[methods.usual]", "[methods.calmer]", "calm = 0.5"]))
    words = ["study", "study.toml", "--out", "paper", "--processes", "1"]
    assert main(words) == 2
    assert main([*words, "--trust", "mine"]) == 0
    assert load_study("paper").runs.set_index("method").calm.to_dict() == {"usual": 0.01, "calmer": 0.5}


class Unfinished(Algorithm):
    pass


class WithOtherSettings(PPO):
    Settings = VDN.Settings


class Curious(PPO):
    truth = ("enemies.z",)


class Forgetful(PPO):
    def __init__(self, settings, network, sizes):
        pass


@pytest.mark.parametrize(
    ("algo", "cause"),
    [
        (with_losses(lambda losses, batch: sum(losses.values())), "dict of scalar tensors, not a Tensor"),
        (with_losses(lambda losses, batch: losses | {"calm": batch.values}), r"'calm' has the shape \(\d+,\)"),
        (with_losses(lambda losses, batch: losses | {"calm": 0.5}), "'calm' is a float"),
        (with_losses(lambda losses, batch: {"calm": batch.values.mean().detach()}), "has a gradient"),
        (with_losses(lambda losses, batch: losses | {"calm": batch.entropy.mean().detach()}), "'calm' has no gradient"),
        (with_losses(lambda losses, batch: {}), "has a gradient"),
        (with_losses(lambda losses, batch: {"score": batch.values.mean()}), "cannot be called 'score'"),
        (Unfinished, "must define losses"),
        (WithOtherSettings, "must be a subclass of PPO.Settings"),
        (Curious, "unknown column of the truth 'enemies.z'"),
        (Forgetful, r"must call super\(\).__init__"),
        (dict, "must be a subclass of fogline.training.Algorithm"),
        (torch.nn.Linear(2, 2), "the class Linear itself"),
        ("nowhere:Mine", "importing algo 'nowhere:Mine'"),
    ],
)
def test_a_bad_algorithm_is_refused_and_leaves_nothing(tmp_path, algo, cause):
    with pytest.raises(InputError, match=cause):
        tiny_run(tmp_path, algo=algo)
    assert not [path for path in tmp_path.iterdir() if path.name != ".lock"]


def check_it_collects_on_ray(folder):
    class Restless(PPO):
        """Each update plays one action, which its workers learn from an attribute."""

        truth = ("enemies.x",)

        class Settings(PPO.Settings):
            first: int = 1

        def __init__(self, settings, network, sizes):
            super().__init__(settings, network, sizes)
            self.action = settings.first

        def behaviour(self, batch):
            return batch.logits + 100 * (torch.arange(batch.logits.shape[1]) == self.action)

        def losses(self, batch):
            batch.log(action=batch.actions.median(), x=batch.truth["enemies.x"].mean())
            return super().losses(batch)

        def after_update(self, means):
            self.action += 1

    with two_node_cluster() as nodes:
        run = tiny_run(folder / "run", algo=Restless, first=17, ray=nodes.address)
    assert list(run.history.action) == [17, 18, 19]
    assert (run.history.x > 0).all()


@pytest.mark.slow
def test_it_collects_on_ray(tmp_path):
    run_isolated(check_it_collects_on_ray, tmp_path)
