import pytest

from fogline import envs
from fogline.cli.by_team import parse_radio, parse_vision
from fogline.cli.main import main
from fogline.envs.scenario.option_text import option_text


@pytest.mark.parametrize(
    ("text", "radio"),
    [
        ("8", {"symbols": 8}),
        ("OFF", False),
        ("on,off", (True, False)),
        ("symbols=8, delay=2", {"symbols": 8, "delay": 2}),
        ("off,on,loss=0.5,range=off", (False, {"loss": 0.5, "range": False})),
        ("red=4,delay=2,blue=on", {"red": {"symbols": 4, "delay": 2}, "blue": True}),
    ],
)
def test_a_radio_is_read_and_printed_so_that_it_reads_alike(text, radio):
    assert parse_radio(text) == radio
    settled = envs.load_scenario("duel", radio=radio).radio
    assert envs.load_scenario("duel", radio=parse_radio(option_text(settled))).radio == settled


def test_a_vision_is_one_a_pair_or_a_table():
    texts = ("fog", "fog,private", "red=private")
    assert list(map(parse_vision, texts)) == ["fog", ("fog", "private"), {"red": "private"}]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--radio loud", "a radio is on, off"),
        ("--radio 8,dealy=2", "'dealy' is none"),
        ("--radio off,delay=2", "belongs to no radio"),
        ("--radio delay=soon", "whole number"),
        ("--radio 0", "symbols"),
        ("--vision red=fog,private", "a different team"),
        ("--vision green=fog", "unknown team"),
    ],
)
def test_a_bad_one_gives_status_2_and_the_cause(words, cause, capsys):
    assert main(["eval", "idle", "idle", *words.split()]) == 2
    assert cause in capsys.readouterr().err
