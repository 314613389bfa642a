import pytest

from fogline import envs
from fogline.baselines import ActionOracle
from fogline.baselines.phantom import Histories
from fogline.cli.main import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(path):
    return dict(ActionOracle.load(path).commonest())


def test_learn_adds_what_watch_recorded_and_show_prints_it(capsys):
    assert main(["watch", "rush", "random", "--out", "games/a.fogreplay", "--oracle", "watched.json"]) == 0
    assert main(["oracle", "learn", "games/a.fogreplay", "--out", "o.json"]) == 0
    once = weights("o.json")
    assert once == weights("watched.json") != {}
    assert main(["oracle", "learn", "games", "--out", "o.json"]) == 0
    assert weights("o.json") == {triple: 2 * weight for triple, weight in once.items()}
    capsys.readouterr()
    assert main(["oracle", "show", "o.json", "--top", "1"]) == 0
    triple, weight = next(iter(once.items()))
    assert capsys.readouterr().out.splitlines()[2:] == [f"{2 * weight:>10}  {' > '.join(triple)}"]


def test_eval_records_into_an_oracle():
    command = ["eval", "rush", "rush", "--games", "2", "--backend", "numpy", "--oracle", "o.json"]
    assert main(command) == 0
    once = weights("o.json")
    assert main(command) == 0
    assert sum(weights("o.json").values()) == 2 * sum(once.values()) > 0


@pytest.mark.parametrize(
    "command",
    [
        "oracle show o.json",
        "oracle learn a.fogreplay --out o.json",
        "eval rush rush --oracle o.json",
        "eval oracle:o.json rush",
        "watch rush rush --oracle o.json",
        "play --oracle o.json",
    ],
)
def test_a_damaged_oracle_is_refused_and_left_alone(tmp_path, capsys, command):
    (tmp_path / "o.json").write_text('{"run": {"idle": {"face": -2}}}')
    assert main(command.split()) == 2
    assert "run > idle > face" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"run": {"idle": {"face": -2}}}']


@pytest.mark.parametrize("command", ["learn gone.fogreplay --out o.json", "learn a.fogreplay", "show", "show o.json"])
def test_bad_input_makes_no_file(tmp_path, command):
    assert main(["oracle", *command.split()]) == 2
    assert not list(tmp_path.iterdir())


def test_hidden_files_in_a_folder_of_replays_are_skipped(tmp_path):
    envs.record("rush", max_cycles=20).save("games/a.fogreplay")
    (tmp_path / "games" / "._a.fogreplay").write_bytes(b"\0\5\x16\7")
    assert main(["oracle", "learn", "games", "--out", "all.json"]) == 0
    assert main(["oracle", "learn", "games/a.fogreplay", "--out", "one.json"]) == 0
    assert weights("all.json") == weights("one.json") != {}
    assert envs.record("phantom:games", max_cycles=3).ticks == 3


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Histories().save("~/h.npz")
    for command in [
        "watch rush rush --out=~/games/a.fogreplay --oracle=~/o.json",
        "watch ~/games/a.fogreplay --out=~/a.html",
        "oracle learn ~/games --out=~/o.json",
        "oracle show ~/o.json",
    ]:
        assert main(command.split()) == 0
    for policy in ("oracle:~/o.json", "phantom:~/h.npz", "phantom:~/games#red"):
        assert envs.record(policy, max_cycles=1).ticks == 1
    assert all(weight % 2 == 0 for weight in weights("~/o.json").values())
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
