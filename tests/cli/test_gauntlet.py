"""`fogline gauntlet`."""

import json

import pytest

from fogline.cli.main import main
from fogline.training import gauntlet


def test_it_prints_what_gauntlet_gives(capsys):
    words = ["gauntlet", "random", "--scenario", "duel", "--games", "2", "--seed", "3", "--maps", "test"]
    expected = gauntlet("random", games=2, seed=3, maps="test")
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(expected.to_json())
    assert main(words) == 0
    assert capsys.readouterr().out == f"{expected}\n"


@pytest.mark.parametrize(("words", "cause"), [("rsuh", "did you mean 'rush'"), ("rush --version 7", "gauntlet-v0")])
def test_bad_input_exits_with_2_and_one_line(capsys, words, cause):
    assert main(["gauntlet", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
