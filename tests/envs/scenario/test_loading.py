"""Scenario files: as people save them, extending each other, and refused with file, line and cause."""

import codecs
import re
import textwrap
import unicodedata
from pathlib import Path

import pytest

from fogline.envs.scenario import load_scenario, map_pool, scenario_names
from fogline.envs.scenario.model import Model, table_keys
from fogline.envs.scenario.schema import BUILTIN
from fogline.envs.support.errors import InputError

SAMPLE = Path(__file__).parents[2] / "samples" / "scenario-v1.toml"
TEXT = SAMPLE.read_text(encoding="utf-8")


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def refusal(spec, **options):
    with pytest.raises(InputError) as error:
        load_scenario(spec, **options)
    return str(error.value)


def test_the_first_format_still_loads():
    scenario = load_scenario(SAMPLE)
    assert (scenario.name, scenario.mode, scenario.clock) == ("Café bridge", "control", 120)
    assert [(team.name, team.size) for team in scenario.teams] == [("Équipe", 2), ("blue", 1)]
    assert (scenario.kits["knight"].health, scenario.skills["hammer"].damage) == (150, 20)
    assert map_pool(scenario)[0].objectives == ((2, 2), (6, 2))


@pytest.mark.parametrize("name", scenario_names())
def test_built_in_names_in_any_spelling(name):
    scenario = load_scenario(name)
    assert scenario.name == f"{name}-v0"
    for spec in (f" {name.upper()} ", f"{name.title()}-V0", scenario, BUILTIN / f"{name}-v0.toml"):
        assert load_scenario(spec) == scenario


SAVED_AS = {
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf-16-without-bom": TEXT.encode("utf-16-le"),
    "utf-32": TEXT.encode("utf-32"),
    "utf-16-be-without-bom": TEXT.encode("utf-16-be"),
    "utf-32-be": codecs.BOM_UTF32_BE + TEXT.encode("utf-32-be"),
    "utf-32-without-bom": TEXT.encode("utf-32-le"),
    "windows-1252": TEXT.encode("cp1252"),
    "decomposed-accents": unicodedata.normalize("NFD", TEXT).encode(),
    "trailing-spaces": TEXT.replace("\n", " \t\n").encode(),
    "indented": textwrap.indent(TEXT, "\t  ").encode(),
    "no-break-spaces": TEXT.replace(" = ", "\xa0=\xa0").encode(),
    "blank-lines-round-the-map": TEXT.replace('"""\n11', '"""\n\n \n11').replace("22\n", "22\n\n\n").encode(),
    "values-in-capitals": TEXT.replace('"control"', '"Control"').replace('"knight"', '"KNIGHT"').encode(),
    "keys-in-capitals": TEXT.replace("clock", "Clock").replace("[rewards]", "[REWARDS]").encode(),
    "teams-as-tables": TEXT.replace('[[teams]]\nname = "Équipe"', '[teams."Équipe"]')
    .replace('[[teams]]\nname = "blue"', "[teams.blue]")
    .encode(),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(variant, tmp_path):
    assert SAVED_AS[variant] != TEXT.encode()
    path = tmp_path / "mine.toml"
    path.write_bytes(SAVED_AS[variant])
    assert load_scenario(str(path)) == load_scenario(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("clock = 120", "clok = 120", "did you mean 'clock'?"),
        ("clock = 120", 'extend = "duel"', "did you mean 'extends'?"),
        ("version = 1", "version = 2\nnew_key = 1", "format version 2, newer"),
        ("health = 150", "health = 70000", "kits.knight.health: must be at most 2000, not 70000"),
        ("health = 150", "health = 99999999999999999999999", "kits.knight.health: "),
        ("rotation = 180", "rotaton = 180", "teams[1].rotaton: unknown key"),
        ("rotation = 180", "spawns = [[4, 0]]", "the spawn of 'blue' at x=4, y=0 is in a wall"),
        (".o..+....", ".o..+...", "ragged: the row y=3 has 8 cells"),
        ("damage = 0.25", "clock = 50", "'clock' belongs at the top of the file"),
        ("clock = 120", 'maps = "train"\ngenerator = { count = 2, walls = 0, cover = 0, rooms = 0 }', "could be gen"),
    ],
)
def test_mistakes_are_refused_with_file_line_and_cause(old, new, cause, tmp_path):
    line = TEXT.split("\n").index(old) + 1
    path = write(tmp_path / "mine.toml", TEXT.replace(old, new))
    message = refusal(path)
    assert message.startswith(f"{path}, line {line}: ")
    assert cause in message


def test_an_unreachable_objective_is_refused_on_its_line(tmp_path):
    path = write(tmp_path / "mine.toml", 'extends = "duel"\nmap = """\n\n  1..2\n  ..##\n  ..#*\n"""')
    assert refusal(path).startswith(f"{path}, line 6: map: the objective at x=3, y=2 is unreachable")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "map: is missing"),
        (b"clock = 1\nclock = = 2", "line 2"),
        ("name = \u201cmine\u201d".encode(), "use straight quotes"),
        ("[kits.épée]".encode(), "a key with accents needs quotes"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a text file"),
        (b"name = '\x81'", "not a text file"),
        (TEXT.encode("utf-16")[:-1], "not a text file"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"extends = 3", "line 1: extends: must be a scenario's name"),
        (b'extends = "dual"', "line 1: extends: unknown scenario 'dual' (did you mean 'duel'?)"),
        (b'extends = "mine.toml"', "extends itself"),
    ],
    ids=range(11),
)
def test_broken_files_are_refused_by_name(content, cause, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(content)
    message = refusal(path)
    assert message.startswith(str(path))
    assert cause in message


def test_what_is_no_scenario_is_refused(tmp_path):
    assert "did you mean 'skirmish'?" in refusal("skirmsh")
    assert "unknown scenario 'duel-v99'" in refusal("duel-v99")
    assert "No such file" in refusal(tmp_path / "gone.toml")
    assert f"cannot read the scenario file {tmp_path}" in refusal(tmp_path)
    assert "too large" in refusal(write(tmp_path / "big.toml", "#" * 2**21))
    assert "not 7" in refusal(7)
    assert "maps: must be 'fixed', 'train', 'test' or 'mixed', not 'all'" in refusal("duel", maps="all")


def test_a_file_extends_a_built_in_as_python_does(tmp_path):
    text = 'extends = "Duel"\nclock = 9\nzone = false\n[teams.blue]\nsize = 2\n[skills.smite]\ndamage = 99'
    changes = {"clock": 9, "zone": None, "teams": {"blue": {"size": 2}}, "skills": {"smite": {"damage": 99}}}
    assert load_scenario(write(tmp_path / "quick.toml", text)) == load_scenario("duel").override(
        name="quick", **changes
    )


def test_a_file_extends_one_beside_it(tmp_path):
    write(tmp_path / "games" / "base.toml", TEXT)
    scenario = load_scenario(write(tmp_path / "games" / "short.toml", 'extends = "base.toml"\nclock = 9'))
    assert scenario == load_scenario(SAMPLE).override(name="short", clock=9)


def test_an_edited_copy_does_not_pass_for_the_built_in(tmp_path):
    text = (BUILTIN / "duel-v0.toml").read_text(encoding="utf-8").replace("clock = ", "clock = 1")
    assert load_scenario(write(tmp_path / "copy.toml", text)).name == "duel-v0+custom"


def test_a_file_is_read_again_after_an_edit(tmp_path):
    for clock in (5, 6):
        assert load_scenario(write(tmp_path / "mine.toml", f'extends = "duel"\nclock = {clock}')).clock == clock


def test_the_reference_has_every_key_and_its_examples_load(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "scenario-files.md").read_text(encoding="utf-8")
    for table in (each for each in Model.__subclasses__() if ".scenario." in each.__module__):
        for key in table_keys(table):
            assert re.search(rf"`\[*{key}\b", page), key
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert [load_scenario(write(tmp_path / "example.toml", text)).clock for text in examples] == [80, 120, 120]


def test_a_files_name_without_its_suffix_gets_a_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bridge.toml").write_text(TEXT, encoding="utf-8")
    with pytest.raises(InputError, match=r"write bridge\.toml"):
        load_scenario("bridge")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["a™", "€5", "œ"])
def test_a_short_file_with_one_odd_sign_is_not_misread(name, encoding, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.toml").write_text(f'name = "{name}"\nextends = "duel"', encoding=encoding)
    assert load_scenario("~/mine.toml").name == name
