import json
import re
import shutil
from pathlib import Path

import pytest
from registering import register
from tiny_training import UPDATE, same_weights, tiny_run, torch

from fogline import envs
from fogline.agents.checkpoint import POLICY_FILE, read_tensors, write_tensors
from fogline.cli.main import main
from fogline.envs.policies import policy_name
from fogline.envs.support.errors import InputError
from fogline.training import TrainConfig, evaluate, exploit, load_run, train
from fogline.training.runs.folder import CHECKPOINTS, CONFIG, PROGRESS, STATE, VERSION, stored_scenarios
from fogline.training.trainer import resuming

SAMPLES = Path(__file__).parents[2] / "samples"
STATE_FORMAT = "fogline-training-state"


def sample(name, tmp_path):
    return shutil.copytree(SAMPLES / name, tmp_path / "run")


def resume(folder, scenario="duel", **settings):
    return train(scenario, out=folder, resume=True, progress=False, steps=load_run(folder).steps + UPDATE, **settings)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def refusal(folder, capsys, *words):
    """What `--resume` says. It must exit with status 2, and write nothing."""
    before = contents(folder)
    assert main(["train", "duel", "--out", str(folder), "--resume", "--steps", "1000", *words]) == 2
    assert contents(folder) == before
    return capsys.readouterr().err


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_state(folder, change):
    record, tensors = read_tensors(folder / STATE, STATE_FORMAT, VERSION)
    change(record, tensors)
    write_tensors(folder / STATE, STATE_FORMAT, VERSION, record, tensors)


@pytest.fixture
def register_v1(monkeypatch):
    """Adds a newer version of each bot, which cannot be built: a test fails if it meets one."""

    def register_all():
        for name in ("rush-v1", "utility-v9", "goap-v9", "champion-v9"):
            register(monkeypatch, name, "unbuilt:Bot")
        assert policy_name("rush") == "rush-v1"

    return register_all


@pytest.mark.parametrize(
    ("name", "steps", "members"),
    [
        ("run-v1-league", 3 * UPDATE, ["utility-v0", "goap-v0", "self", "self@256"]),
        ("run-v1-sb3", 2 * UPDATE, ["utility-v0:easy"]),
        ("run-v2", 2 * UPDATE, ["rush-v0"]),
        ("run-v3", 3 * UPDATE, ["rush-v0", "self"]),
        ("run-v3-mappo", 3 * UPDATE, ["rush-v0"]),
        ("run-v4", 2 * UPDATE, ["rival"]),
        ("run-v5", 2 * UPDATE, ["rush-v0"]),
    ],
)
def test_a_stored_run_plays_and_is_restored_whole(tmp_path, name, steps, members):
    run = load_run(sample(name, tmp_path))
    assert (run.steps, list(run.league.name)) == (steps, members)
    assert evaluate(run, "idle", scenario="duel", games=2).games == 2
    record, tensors = read_tensors(run.path / STATE, STATE_FORMAT, VERSION)
    train("duel", out=run, resume=True, progress=False)  # The budget is spent, so this saves what it loaded.
    record_after, tensors_after = read_tensors(run.path / STATE, STATE_FORMAT, VERSION)
    assert record_after == {"attributes": {}} | record | {"version": VERSION}
    own = "algorithm.critic." if run.config["settings"]["algo"] == "ppo" else "algorithm."
    renamed = {re.sub(r"^critic\.", own, key): tensor for key, tensor in tensors.items()}
    assert all(torch.equal(renamed[key], tensors_after[key]) for key in renamed if not key.startswith("league.self."))
    assert same_weights(SAMPLES / name, run)


@pytest.mark.parametrize(
    ("name", "opponent", "teacher"),
    [
        ("run-v1", "rush-v0", None),
        ("run-v1-league", "league", "rush-v0"),
        ("run-v1-sb3", "utility-v0:easy", None),
        ("run-v2", "rush-v0", None),
    ],
)
def test_a_stored_run_trains_on_against_v0_when_there_is_a_v1(tmp_path, register_v1, name, opponent, teacher):
    register_v1()
    history = load_run(SAMPLES / name).history
    run = resume(sample(name, tmp_path))
    assert list(run.history.steps[:-1]) == list(history.steps)
    assert run.history.entropy.iloc[-1] > 0
    settings = run.config["settings"]
    assert (settings["opponent"], settings.get("imitate")) == (opponent, teacher)
    expected = {"network": "entity", "observation": "slots", "maps": None, "threads": 1}
    expected |= {"keep": TrainConfig.keep} if settings["algo"] == "ppo" else {}
    assert {name: settings[name] for name in expected} == expected
    assert settings["baselines"] == ["utility-v0", "goap-v0"]
    assert stored_scenarios(run.config) == [envs.load_scenario("duel-v0")]


@pytest.mark.parametrize("name", ["run-v3-mappo", "run-v5"])
def test_a_stored_run_trains_on_with_its_algorithms_own_weights(tmp_path, name):
    before = load_run(SAMPLES / name)
    run = resume(sample(name, tmp_path))
    assert list(run.history.steps[: len(before.history)]) == list(before.history.steps)
    assert run.steps == before.steps + UPDATE
    assert not same_weights(before, run)
    settings, stored = run.config["settings"], before.config["settings"] | {"steps": run.steps}
    assert all(settings[name] == stored[name] for name in settings if stored.get(name) is not None)


def test_a_stored_none_keeps_its_meaning(tmp_path):
    nones = {"shaping": 3.0, "final_shaping": None, "self_play": None}
    edit_json((folder := sample("run-v3", tmp_path)) / CONFIG, lambda config: config["settings"].update(nones))
    settings = resume(folder, load_run(folder).config["scenario"]).config["settings"]
    assert (settings["final_shaping"], settings["self_play"]) == (3.0, 0.5)


def test_the_call_that_began_a_run_resumes_it_when_there_is_a_v1(tmp_path, register_v1):
    names = {"opponent": "league", "baselines": ("Rush", "utility:easy"), "imitate": "goap", "init": "champion"}
    run = tiny_run(tmp_path / "run", updates=1, hidden=None, **names)
    stored = ["league", ["rush-v0", "utility-v1:easy-v1"], "goap-v1", "champion-v2"]
    assert [run.config["settings"][name] for name in names] == stored
    register_v1()
    assert [resume(run, **names).config["settings"][name] for name in names] == stored
    with pytest.raises(InputError, match=r"rush-v0.*cannot change.*rush-v1"):
        resume(run, baselines=("rush-v1", "utility:easy"))


def test_a_resumed_best_response_is_scored_against_the_version_that_it_met(tmp_path, register_v1):
    register_v1()
    found = exploit("rush", games=2, out=sample("run-v1", tmp_path), resume=True, progress=False)
    assert (found.games, found.run.config["settings"]["opponent"]) == (2, "rush-v0")


def test_a_bare_scenario_name_means_the_runs_own_version(tmp_path, monkeypatch):
    def with_a_v1(spec, **options):
        scenario = envs.load_scenario(spec, **options)
        return scenario.override(name="duel-v1", clock=9) if spec == "duel" else scenario

    monkeypatch.setattr(resuming, "load_scenario", with_a_v1)
    assert resume(sample("run-v1", tmp_path)).config["scenario"] == "duel-v0"


def test_a_run_against_an_object_does_not_resume_against_a_bot_of_its_name(tmp_path):
    def random(observations, masks):
        return masks.argmax(axis=-1)

    tiny_run(tmp_path, updates=1, opponent=random)
    with pytest.raises(InputError, match="opponent=random as an object: give it again"):
        resume(tmp_path)
    assert resume(tmp_path, opponent=random).steps == 2 * UPDATE
    edit_json(tmp_path / CONFIG, lambda config: (config.pop("objects"), config.update(version=3)))
    with pytest.raises(InputError, match="as an object"):
        resume(tmp_path)


def test_an_edited_scenario_file_is_refused_by_the_value_that_changed(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('extends = "duel"\nclock = 50')
    run = tiny_run(tmp_path / "run", file, updates=1)
    before = contents(run.path)
    file.write_text('extends = "duel"\nclock = 60')
    with pytest.raises(InputError, match=r"\(clock was 50 and is 60\).*--init"):
        resume(run, file)
    assert contents(run.path) == before
    file.write_text('extends = "duel"\ndescription = "The same game."\nclock = 50')
    assert resume(run, file, vision="full").steps == 2 * UPDATE


def test_a_scenario_that_is_overridden_otherwise_is_refused_by_the_value_that_changed(tmp_path):
    scenario = envs.load_scenario("duel").override(clock=50)
    tiny_run(tmp_path, scenario, updates=1)
    for change, cause in [
        ({"teams": {"red": {"size": 2}}}, "teams.0.size was 1 and is 2"),
        ({"kits": {next(iter(scenario.kits)): {"health": 77}}}, r"kits\.\w+\.health was \d+ and is 77"),
        ({"maps": "train"}, "maps was 'fixed' and is 'train'"),
    ]:
        with pytest.raises(InputError, match=cause):
            resume(tmp_path, scenario.override(**change))
    assert resume(tmp_path, scenario).steps == 2 * UPDATE


def test_a_run_without_its_state_is_refused_and_its_policy_can_start_another(tmp_path, capsys):
    run = tiny_run(tmp_path / "run", updates=1, evaluations=1, evaluation_games=2)
    for lost, kept in [(STATE, POLICY_FILE), (POLICY_FILE, f"{CHECKPOINTS}/{UPDATE:012d}.safetensors")]:
        (run.path / lost).unlink()
        assert f"--init {run.path / kept}" in refusal(run.path, capsys)
        assert tiny_run(tmp_path / lost, updates=1, init=run.path / kept).steps == UPDATE


def test_a_run_that_was_stopped_before_its_first_save_resumes(tmp_path):
    shutil.copy(SAMPLES / "run-v2" / CONFIG, tmp_path)
    assert resume(tmp_path).steps == UPDATE


@pytest.mark.parametrize("name", [POLICY_FILE, PROGRESS])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{}")])
def test_resuming_mends_what_the_state_also_holds(tmp_path, name, damage):
    damage((folder := sample("run-v2", tmp_path)) / name)
    run = train("duel", out=folder, resume=True, progress=False)
    assert run.history.equals(load_run(SAMPLES / "run-v2").history)
    assert same_weights(SAMPLES / "run-v2", run)


def test_an_older_state_never_replaces_a_newer_policy(tmp_path, capsys):
    folder = resume(sample("run-v2", tmp_path)).path
    shutil.copy(SAMPLES / "run-v2" / STATE, folder)
    assert "would overwrite its policy.safetensors" in refusal(folder, capsys)


def test_a_refused_setting_is_not_stored(tmp_path, capsys):
    assert "Ray" in refusal(sample("run-v1", tmp_path), capsys, "--ray", "no address").title()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.pop("scenario"), "config.json is damaged: scenario is missing"),
        (lambda config: config.pop("settings"), "config.json is damaged: settings is missing"),
        (lambda config: config.pop("scenario_values"), "config.json is damaged: scenario_values is missing"),
        (lambda config: config["scenario_values"].update(clock="soon"), "config.json is damaged: clock"),
        (lambda config: config["settings"].update(opponent=3), "config.json is damaged: opponent must be"),
        (lambda config: config["settings"].update(baselines=3), "config.json is damaged: baselines must be"),
        (lambda config: config["settings"].update(device=[]), "config.json is damaged: device must be"),
        (lambda config: config["settings"].update(opponent="idle-v0"), "its opponents are ['rush-v0']"),
        (lambda config: config["settings"].update(hidden=32), "does not fit this run's configuration"),
        (lambda config: config["settings"].update(optimizer="adam"), "does not fit this run's configuration"),
        (lambda config: config.update(version=VERSION + 1), f"format version {VERSION + 1}"),
        (dict.clear, "not the configuration of a Fogline run"),
    ],
)
def test_a_damaged_configuration_is_refused_with_the_cause(tmp_path, capsys, change, cause):
    edit_json((folder := sample("run-v2", tmp_path)) / CONFIG, change)
    assert cause in refusal(folder, capsys)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda record, _: record.update(steps="many"), "steps must be"),
        (lambda record, _: record.pop("league"), "league is missing"),
        (lambda record, _: record["league"]["members"].clear(), "its opponents are []"),
        (lambda _, tensors: tensors["network.head.weight"].fill_(torch.nan), "NaN"),
        (lambda _, tensors: tensors["network.head.weight"].zero_(), "would overwrite"),
        (lambda _, tensors: tensors.update({"optimizer.0.momentum": torch.zeros(1)}), "optimizer.0.momentum"),
    ],
)
def test_a_damaged_state_is_refused_with_the_cause(tmp_path, capsys, change, cause):
    edit_state(folder := sample("run-v2", tmp_path), change)
    assert cause in refusal(folder, capsys)


@pytest.mark.parametrize(("name", "cause"), [(STATE, "--init"), (CONFIG, "config.json is damaged")])
def test_a_file_that_is_cut_off_is_refused(tmp_path, capsys, name, cause):
    file = sample("run-v2", tmp_path) / name
    file.write_bytes(file.read_bytes()[:-100])
    assert cause in refusal(file.parent, capsys)


@pytest.mark.parametrize("change", [{"steps": None}, {"history": [1]}, {"league": []}, {"evaluations": [{}]}])
def test_damaged_records_are_refused_with_the_cause(tmp_path, change):
    edit_json((folder := sample("run-v1", tmp_path)) / PROGRESS, lambda record: record.update(change))
    with pytest.raises(InputError, match=f"progress.json is damaged: {next(iter(change))}"):
        load_run(folder).plot()


def test_a_stored_opponent_is_imported_only_when_it_is_named_again(tmp_path, capsys):
    edit_json(
        (folder := sample("run-v2", tmp_path)) / CONFIG, lambda config: config["settings"].update(imitate="os:abort")
    )
    assert "name it: --imitate os:abort" in refusal(folder, capsys)
