"""`fogline watch`."""

import pytest
from PIL import Image

from fogline import envs
from fogline.cli.main import main


@pytest.fixture(autouse=True)
def _short_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.toml").write_text('extends = "royale"\nclock = 5\nzone = false\n')


def test_a_game_is_saved_and_can_be_shown_later(tmp_path, capsys):
    assert main(["watch", "rush", "idle", "--scenario", "short.toml", "--seed", "4", "--out", "new/a.fogreplay"]) == 0
    assert "seed 4, rush-v0 (red) vs idle-v0 (blue) vs rush-v0 (green)" in capsys.readouterr().out
    assert envs.Replay.load("new/a.fogreplay").verify()

    assert main(["watch", "new/a.fogreplay"]) == 0
    assert (tmp_path / "match.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert main(["watch", "new/a.fogreplay", "--out", "a.GIF", "--team", "Green", "--size", "200"]) == 0
    with Image.open("a.GIF") as gif:
        assert gif.n_frames == 6
        assert 150 < gif.width <= 200


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name the policies"),
        (["rush", "utilty"], "did you mean 'utility'"),
        (["rush", "rush", "rush"], "takes 1 to 2 policies"),
        (["rush", "rush", "--out", "a.mp4"], ".fogreplay, .html, .gif"),
        (["rush", "rush", "--team", "green"], "unknown team 'green'"),
        (["gone.fogreplay"], "cannot read the replay gone.fogreplay"),
        (["gone.fogreplay", "--seed", "1"], "takes no seed"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(words, cause, tmp_path, capsys):
    assert main(["watch", *words]) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["short.toml"]


def test_one_units_view_is_named_by_its_session_or_its_name(tmp_path):
    assert main(["watch", "rush", "--scenario", "short.toml", "--vision", "private", "--out", "a.fogreplay"]) == 0
    for name, view in enumerate([["red", "--session", "1"], ["red_1"], ["red"]]):
        assert main(["watch", "a.fogreplay", "--size", "128", "--out", f"{name}.gif", "--team", *view]) == 0
    session, unit, team = ((tmp_path / f"{name}.gif").read_bytes() for name in range(3))
    assert session == unit != team


def test_a_game_with_a_mod_is_shown_later_without_it(tmp_path):
    (tmp_path / "duel.toml").write_text('extends = "duel"\nclock = 4\n[teams.blue]\nsize = 2\n')
    game = ["--scenario", "duel.toml", "--mod", "modded_games:Hill", "--radio", "blue=4", "--vision", "full,private"]
    assert main(["watch", "idle", *game, "--out", "a.fogreplay"]) == 0
    played = envs.Replay.load("a.fogreplay").scenario
    assert (played.mode_name, played.visions, played.radios[1].symbols) == ("Hill", ("full", "private"), 4)
    assert main(["watch", "a.fogreplay", "--team", "blue_0"]) == 0
