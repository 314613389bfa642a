"""`fogline check`."""

import io
from pathlib import Path

import pytest
from PIL import Image

from fogline import envs
from fogline.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "heroes.toml"


def test_a_good_file_is_summed_up_and_drawn(tmp_path, capsys):
    assert main(["check", str(EXAMPLE), "--picture", str(tmp_path / "map.png")]) == 0
    printed, heroes = capsys.readouterr().out, envs.load_scenario(EXAMPLE)
    assert {line.split()[0].rstrip(":") for line in printed.splitlines() if line} >= {
        *heroes.kits,
        *heroes.skills,
        *heroes.statuses,
        *heroes.tiles,
    }
    assert "51, for 6 skill slots and 4 target slots" in printed
    assert "\n1 1 1 " in printed
    assert "\x1b" not in printed
    with Image.open(tmp_path / "map.png") as picture:
        assert len(picture.getcolors(10**6)) > 10


def test_drawn_sizes_and_a_pool_are_told_in_short(tmp_path, capsys):
    (tmp_path / "mine.toml").write_text('extends = "skirmish"\nkit_pool = "test"\nteams.red.size = [2, 5]')
    assert main(["check", str(tmp_path / "mine.toml")]) == 0
    printed = capsys.readouterr().out
    assert "red 2 to 5, blue 3" in printed
    assert "and 253 more generated kits" in printed


@pytest.mark.parametrize(("encoding", "shown"), [("utf-8", "Zoë".encode()), ("ascii", rb"Zo\xeb")])
def test_names_that_the_terminal_cannot_show_cause_no_crash(encoding, shown, tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text('extends = "duel"\nname = "Zoë"', encoding="utf-8")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding))
    assert main(["check", str(tmp_path / "mine.toml")]) == 0
    assert terminal.buffer.getvalue().startswith(shown)


def test_a_bad_file_ends_with_its_line_and_cause(tmp_path, capsys):
    (tmp_path / "mine.toml").write_text('extends = "duel"\nskills.smite.status = "poisoned"')
    with pytest.raises(SystemExit, match=r"mine\.toml, line 2: skills\.smite\.status: unknown status") as stop:
        main(["check", str(tmp_path / "mine.toml")])
    assert isinstance(stop.value.code, str)  # which Python prints, and turns into the status 1
    assert capsys.readouterr().out == ""


def test_mods_radios_and_sights_are_described_with_and_without_the_code(tmp_path, capsys):
    path = tmp_path / "hill.toml"
    field = "11.......\\n" + ".........\\n" * 4 + ".......22"
    tables = "clock = 6\n[teams.red]\nsize = 2\n[teams.blue]\nsize = 2\n"
    tables += '[vision]\nblue = "private"\n[radio.red]\nsymbols = 4\nloss = 0.1\n'
    path.write_text(f'map = "{field}"\nmods = ["modded_games:Hill"]\n{tables}')
    assert main(["check", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "vision fog for red; private for blue" in printed
    assert "4 symbols, loss 10% for red; none for blue" in printed
    assert "give --mod MODULE:Hill" in printed
    assert main(["check", str(path), "--mod", "modded_games:Hill"]) == 0
    assert "Hill  every = 3; goals: hill, well; events: moved, whisper\n" in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"mod 'Hill' .* session of the event 'whisper'"):
        main(["check", "duel", "--mod", "modded_games:Hill"])
