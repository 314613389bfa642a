"""Tournament folders: old ones resume, and damaged ones are refused."""

import json
import shutil
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from fogline import envs
from fogline.cli.main import main
from fogline.envs.policies import trained_on
from fogline.envs.policies.registry import installed
from fogline.training import Tournament, tournament
from fogline.training.evaluation.ledger import read_pair
from fogline.training.evaluation.match import Match

SAMPLES = Path(__file__).parents[2] / "samples"
RESUME = ["tournament", "idle", "rush", "--games", "4", "--out"]


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch):
    monkeypatch.setattr(Tournament, "save", lambda self, folder: None)


@pytest.fixture
def folder(tmp_path):
    tournament(["idle", "rush"], games=4, out=tmp_path)
    return tmp_path


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.json")}


def register(monkeypatch, name):
    monkeypatch.setitem(installed(), name, EntryPoint(name, "fogline.baselines.simple:Idle", "fogline.policies"))


@pytest.mark.parametrize("sample", ["tournament-v1-checkpoint", "tournament-v2", "tournament-v3"])
def test_a_stored_folder_resumes_after_newer_versions_are_registered(tmp_path, monkeypatch, sample):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "old")
    before = files_in(folder)
    register(monkeypatch, "rush-v1")
    assert envs.policy_name("rush") == "rush-v1"
    newest = {"duel": envs.load_scenario("duel").override(name="duel-v1", clock=9)}
    monkeypatch.setattr(trained_on, "load_scenario", lambda name, **_: envs.load_scenario(newest.get(name, name)))
    monkeypatch.delattr(Match, "play")
    monkeypatch.chdir(SAMPLES)
    result = tournament(["idle", "rush", "checkpoint-v1.safetensors"], "duel", games=4, out=folder)
    assert (result.scenario, result.versions["rush"], len(result.pairs)) == ("duel-v0", "rush-v0", 3)
    assert result.pair("idle", "rush").losses == 4
    assert files_in(folder) == before


@pytest.mark.parametrize("sample", ["tournament-v2", "tournament-v3"])
def test_a_stored_folder_resumes_after_scenarios_gain_a_field(tmp_path, monkeypatch, sample):
    class Later(envs.Scenario):
        weather: str = "clear"

    def resume(**values):
        scenario = Later(**envs.load_scenario("duel").model_dump(), **values)
        return tournament(["idle", "rush"], scenario, games=4, out=folder)

    folder = shutil.copytree(SAMPLES / sample, tmp_path / "old")
    monkeypatch.delattr(Match, "play")
    assert resume().pair("idle", "rush").losses == 4
    with pytest.raises(envs.InputError, match="holds a tournament with rules"):
        resume(weather="rain")


def test_a_bare_name_keeps_the_version_that_first_played_in_its_folder(tmp_path, monkeypatch):
    register(monkeypatch, "rush-v1")
    tournament({"a": "Rush", "b": "idle"}, games=2, out=tmp_path)
    register(monkeypatch, "rush-v2")
    result = tournament({"a": "Rush", "b": "idle", "c": "rush-v2"}, games=2, out=tmp_path)
    assert result.versions == {"a": "rush-v1", "b": "idle-v0", "c": "rush-v2"}
    assert len(list((tmp_path / "pairs").iterdir())) == 3


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        *(("pairs/*", {"ticks": ticks}, "ticks") for ticks in (5, [], [30], None, [[1]] * 4, [1.5] * 4, [-1] * 4)),
        *(("pairs/*", {"ticks": [tick] * 4}, "ticks") for tick in (9999, 10**30, "3")),
        ("pairs/*", {"ranks": [[0, 1], [0], [0, 1], [0, 1]]}, "ranks"),
        ("pairs/*", {"ranks": [[0, 7]] * 4}, "ranks"),
        ("pairs/*", {"seats": [[1, 1]] * 4}, "seats"),
        ("pairs/*", {"game_seeds": [1, 2, 3, 4]}, "game_seeds"),
        ("pairs/*", {"game_seeds": [], "seats": [], "ranks": [], "ticks": []}, "game_seeds"),
        ("pairs/*", {"policy": "goap"}, "policy"),
        ("pairs/*", {"illegal": "none"}, "illegal"),
        ("pairs/*", {"seed": -1}, "seed"),
        ("pairs/*", {"teams": "rb"}, "teams"),
        ("pairs/*", {"version": 2}, "format version 2"),
        ("pairs/*", b'{"version": 1, "policy": "id', "damaged"),
        pytest.param("pairs/*", b"[" * 100_000, "damaged", id="nested"),
        ("settings.json", b"\xff", "damaged"),
        ("settings.json", {"version": 4}, "format version 4"),
        ("settings.json", {"scenario": 5}, "scenario"),
        ("settings.json", {"versions": {"rush": "os:getcwd"}}, "versions"),
        ("settings.json", None, "missing"),
    ],
)
def test_a_damaged_file_gives_status_2_and_the_cause_and_nothing_is_written(folder, capsys, file, change, cause):
    (path,) = folder.glob(file)
    if change is None:
        path.unlink()
    else:
        path.write_bytes(
            change if isinstance(change, bytes) else json.dumps(json.loads(path.read_text()) | change).encode()
        )
    before = files_in(folder)
    assert main([*RESUME, str(folder)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line.partition(str(path))[2]
    assert files_in(folder) == before


def test_a_stored_pair_opens():
    result = read_pair(*(SAMPLES / "tournament-v1" / "pairs").iterdir())
    assert (result.policy, result.opponent, result.games, result.losses) == ("idle", "rush", 4, 4)


def test_stray_files_are_not_taken_for_pairs(folder):
    (pair,) = (folder / "pairs").iterdir()
    for stray in (f"pairs/._{pair.name}", "pairs/.DS_Store", "pairs/notes.json", "._settings.json"):
        (folder / stray).write_bytes(b"\0\5\26\7")
    assert main([*RESUME, str(folder)]) == 0
    pair.unlink()
    assert main([*RESUME, str(folder), "--seed", "1"]) == 0  # With no pair left, other settings are welcome.
