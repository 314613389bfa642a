"""The command's frame, and `list`, `eval` and `tournament`."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fogline import envs
from fogline.cli.main import command_names, main
from fogline.training import evaluate

OWN_POLICIES = """
import numpy as np

class Still:
    def act(self, state):
        return np.zeros(state.shape, int)

class Broken:
    def act(self, state):
        raise KeyError("oops")

class Impatient:
    def act(self, state):
        raise KeyboardInterrupt

class Dicey:
    played = {}

    def __init__(self):
        self.dice = np.random.default_rng()

    def act(self, state):
        actions = (self.dice.random(state.masks.shape) * state.masks).argmax(-1)
        for key, row in zip(state.key.tolist(), actions.tolist()):
            self.played.setdefault((self, key), []).append(row[0])
        return actions

def unbuildable():
    raise RuntimeError("no weights")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_policies.py").write_text(OWN_POLICIES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_policies", None)


def test_every_command_has_help_with_an_example_and_imports_nothing_heavy():
    program = """
import sys
from fogline.cli.main import command_names, main
assert [main([name, "--help"]) for name in command_names()] == [0] * len(command_names())
assert main([]) == main(["--version"]) == 0
assert not {"numpy", "torch", "numba", "fogline.envs"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for name in command_names():
        assert f"fogline {name}" in done.stdout
        assert f"\n  {name} " in done.stdout
    assert done.stdout.count("Example") >= len(command_names())


def test_list_names_every_scenario_and_policy(capsys):
    assert main(["list"]) == 0
    first_words = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert first_words >= {*envs.scenario_names(), *envs.policy_names()}


def test_eval_prints_what_evaluate_gives(capsys):
    words = ["eval", "random", "idle", "--scenario", "duel", "--games", "10", "--seed", "3", "--maps", "test"]
    expected = evaluate("random", "idle", games=10, seed=3, maps="test")
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"version": 1} | expected.to_dict()
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert f"{expected.score:.3f}  {expected.low:.3f}  {expected.high:.3f}" in printed
    assert "duel-v0 (test maps)" in printed


@pytest.mark.parametrize("scenario", ["skirmish", "royale"])
def test_eval_gives_the_command_that_shows_a_lost_game(folder, capsys, scenario):
    assert main(["eval", "utility:easy", "utility", "--scenario", scenario, "--games", "6", "--seed", "3"]) == 0
    command = shlex.split(capsys.readouterr().out.rpartition("lost: fogline ")[2])
    assert main([*command, "--backend", "numba", "--out", "lost.fogreplay"]) == 0
    result, replay = evaluate("utility:easy", "utility", scenario, games=6, seed=3), envs.Replay.load("lost.fogreplay")
    game = result.scores.argmin()
    assert (replay.ticks, replay.truth.sides.rank[-1].tolist()) == (result.ticks[game], result.ranks[game].tolist())


def test_the_lost_game_is_shown_though_the_policy_has_its_own_random_generator(folder, capsys):
    assert main(["eval", "my_policies:Dicey", "rush", "--games", "6"]) == 0
    played = list(sys.modules["my_policies"].Dicey.played.values())[:6]
    command = shlex.split(capsys.readouterr().out.rpartition("lost: fogline ")[2])
    assert main([*command, "--out", "lost.fogreplay"]) == 0
    replay = envs.Replay.load("lost.fogreplay")
    team = replay.players.index("my_policies:Dicey")
    assert replay.actions[:, team].tolist() in played
    assert replay.truth.sides.rank[-1, team] == 1
    assert replay.verify()


def test_a_tilde_in_a_path_is_the_home_folder(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder / "home"))
    for words in (
        "tournament idle rush --games 2 --out=~/r",
        "watch rush idle --out=~/a.fogreplay",
        "watch ~/a.fogreplay --out=~/a.html",
        "eval rush idle --games 2 --oracle=~/o.json",
    ):
        assert main(words.split()) == 0
    assert {path.name for path in (folder / "home").glob("[!.]*")} == {"r", "a.fogreplay", "a.html", "o.json"}
    assert not (folder / "~").exists()


def test_the_installed_command_finds_a_policy_in_the_working_folder(folder):
    command = [Path(sys.executable).with_name("fogline"), "eval", "my_policies:Still", "rush", "--games", "2", "--json"]
    summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (summary["policy"], summary["losses"]) == ("my_policies:Still", 2)


def test_tournament_keeps_pairs_when_a_policy_fails_and_resumes(folder, capsys):
    options = ["--games", "4", "--out", "results", "--threads", "1"]
    assert main(["tournament", "idle", "rush", "my_policies:Broken", *options]) == 2
    assert "'my_policies:Broken' raised KeyError" in capsys.readouterr().err
    assert main(["tournament", "idle", "rush", "my_policies:Still", *options, "--json"]) == 0
    printed = capsys.readouterr()
    assert "1 of 3 pairs were already played" in printed.err
    assert json.loads(printed.out) == json.loads((folder / "results" / "tournament.json").read_text())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("evaluate", "unknown command 'evaluate'"),
        ("eval rush idle --games 0", "games must be"),
        ("eval rush idle --scenario dual", "did you mean 'duel'"),
        ("eval rush idle --maps some", "train"),
        ("eval rush rsuh", "did you mean 'rush'"),
        ("eval rush my_policies:unbuildable", "no weights"),
        ("tournament rush idle --out my_policies.py", "my_policies.py is a file, not a folder"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(folder, capsys, words, cause):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    (line,) = printed.err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gauntlet", "Missing"),
        ("eval rush", "Missing"),
        ("eval rush idle --gams 3", "--games"),
        ("eval rush idle --games many", "'many'"),
    ],
)
def test_arguments_that_cannot_be_parsed_exit_with_2(capsys, words, cause):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert cause in printed.err


def test_ctrl_c_exits_quietly(folder, capsys):
    assert main(["eval", "my_policies:Impatient", "idle", "--games", "2"]) == 130
    assert capsys.readouterr().err == "fogline: interrupted\n"
