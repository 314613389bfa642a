"""`kits=`, `mods=` and `radio=` go wherever their like do, and results say which kits they are of."""

import importlib
import inspect
import pkgutil

import gymnasium
import pytest
from tiny_training import UPDATE, tiny_run

from fogline import envs, training
from fogline.agents import keyboard
from fogline.agents.checkpoint import read_tensors, write_tensors
from fogline.cli import commands
from fogline.training import evaluate, tournament, train
from fogline.training.runs.folder import STATE, VERSION


@pytest.mark.parametrize(("one", "other"), [("maps", "kits"), ("maps", "mods"), ("vision", "radio")])
def test_every_function_and_command_that_takes_one_option_takes_the_other(one, other):
    modules = [
        importlib.import_module(f"{commands.__name__}.{each.name}") for each in pkgutil.iter_modules(commands.__path__)
    ]
    public = [getattr(module, name) for module in (envs, training, keyboard) for name in module.__all__]
    public += [module.Args for module in modules if hasattr(module, "Args")]
    keywords = {
        each: inspect.signature(each).parameters
        for each in public
        if inspect.isfunction(each) or hasattr(each, "__dataclass_fields__")
    }
    with_one = [each for each, names in keywords.items() if one in names]
    assert len(with_one) > 15
    assert [each for each in with_one if not {other, "options"} & keywords[each].keys()] == []


def test_environments_and_recordings_deal_from_the_pool():
    arenas = [
        envs.parallel_env("duel", kits="test").unwrapped.arena,
        gymnasium.make("fogline/Duel-v0", kits="test").unwrapped.arena,
    ]
    assert {arena.scenario.kit_pool for arena in arenas} == {"test"}
    assert envs.record("random", kits="test", max_cycles=1).scenario.kit_pool == "test"


def test_a_score_names_its_kits_and_those_who_trained_on_the_test_kits(tmp_path):
    run = tiny_run(tmp_path / "run", kits="test")
    result = evaluate(run, "random", games=2)
    assert (result.to_dict()["kits"], result.trained_on_test_kits) == ("test", (result.policy,))
    assert f"test kits, which {result.policy} trained on" in str(result)
    assert "(train kits)" in str(evaluate(run, "random", games=2, kits="train"))


def test_weights_that_have_ever_trained_on_the_test_kits_are_named(tmp_path):
    scenario = envs.load_scenario("duel").override(clock=4)
    run = tiny_run(tmp_path / "run", scenario, updates=1, kits="test")
    train(scenario, out=run, resume=True, progress=False, kits="train", steps=2 * UPDATE)
    heir = tiny_run(tmp_path / "heir", scenario, updates=1, init=run)
    for each in (run, heir):
        assert f"test kits, which {each.path} trained on" in repr(evaluate(each, "idle", games=2, kits="test"))
    for _ in ("played", "resumed"):
        found = tournament({"idle": "idle", "mine": run}, games=2, kits="test", out=tmp_path / "cup")
        assert "which mine trained on" in repr(found)


def test_runs_that_differ_only_in_their_kits_meet_once_those_are_named(tmp_path):
    uneven = envs.load_scenario("duel").override(clock=4, teams={"blue": {"kits": ["guard"]}})
    runs = [tiny_run(tmp_path / kits, uneven, updates=1, kits=kits) for kits in ("fixed", "train")]
    with pytest.raises(envs.InputError, match="with the kits fixed and train: name the kits"):
        evaluate(*runs, games=2)
    assert evaluate(*runs, games=2, kits="test").kits == "test"
    assert [evaluate(run, "idle", games=2).seat for run in runs] == ["red", None]  # A pool is the same for both sides.


def test_other_kits_are_refused_on_resuming_if_they_change_a_networks_size(tmp_path):
    scenario = envs.load_scenario("duel").override(clock=4)
    run = tiny_run(tmp_path / "run", scenario, updates=1, critic="state")
    with pytest.raises(envs.InputError, match=r"kits='train' changes the sizes .* --init"):
        train(scenario, out=run, resume=True, progress=False, kits="train", steps=2 * UPDATE)


def test_other_kits_are_not_blamed_for_a_damaged_state(tmp_path):
    scenario = envs.load_scenario("duel").override(clock=4)
    run = tiny_run(tmp_path / "run", scenario, updates=1)
    header, tensors = read_tensors(path := run.path / STATE, "fogline-training-state", VERSION)
    del tensors[next(name for name in tensors if name.startswith("network."))]
    write_tensors(path, "fogline-training-state", VERSION, header, tensors)
    with pytest.raises(envs.InputError, match=r"state\.safetensors does not fit"):
        train(scenario, out=run, resume=True, progress=False, kits="train", steps=2 * UPDATE)


def test_a_stored_tournament_keeps_its_kits(tmp_path):
    options = {"games": 2, "out": tmp_path}
    first = tournament(["idle", "random"], kits="test", **options)
    assert tournament(["idle", "random"], kits="test", **options).to_dict() == first.to_dict()
    assert first.to_dict()["kits"] == "test"
    with pytest.raises(envs.InputError, match="kits 'test', not 'train'"):
        tournament(["idle", "random"], kits="train", **options)
