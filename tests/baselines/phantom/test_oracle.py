import json
import multiprocessing
import os
import signal
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fogline.baselines.phantom import oracle as oracle_module
from fogline.baselines.phantom.oracle import ActionOracle, OracleTable
from fogline.envs.support.errors import InputError

SAMPLE = Path(__file__).parents[2] / "samples" / "oracle-v1.json"
TRIPLE = ("run", "interact", "sneak")
forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def oracle_of(**thirds):
    oracle = ActionOracle()
    for third, weight in thirds.items():
        oracle.record("run", "interact", third, weight)
    return oracle


def start(target, *args):
    process = multiprocessing.get_context("fork").Process(target=target, args=args, daemon=True)
    process.start()
    return process


def test_recording_creates_an_entry_then_adds_one():
    oracle = ActionOracle()
    assert oracle.weight(*TRIPLE) == 0
    oracle.record(*TRIPLE)
    oracle.record("Run", " interact", "SNEAK")
    assert oracle.commonest() == [(TRIPLE, 2)]


def test_it_chooses_the_heaviest_available_action():
    oracle, rng = oracle_of(sneak=5, idle=2, potion=9, face=0), np.random.default_rng(0)
    assert oracle.choose("run", "interact", available={"sneak", "idle"}, rng=rng) == "sneak"
    assert oracle.choose("run", "interact", available={"face", "run"}, rng=rng) is None
    assert oracle.choose("run", "interact", available=set(), rng=rng) is None
    assert oracle.choose("interact", "run", available={"sneak"}, rng=rng) is None


def test_equal_weights_split_evenly():
    oracle, rng = oracle_of(sneak=2, idle=2, face=2, run=1), np.random.default_rng(0)
    picks = Counter(oracle.choose("run", "interact", {"sneak", "idle", "face", "run"}, rng) for _ in range(1500))
    assert set(picks) == {"sneak", "idle", "face"}
    assert all(440 < count < 560 for count in picks.values())


def test_the_table_agrees_with_the_oracle_and_follows_it_as_it_learns():
    rng, keys = np.random.default_rng(1), ["idle", "run", "sneak", "face", "potion"]
    oracle = ActionOracle()
    table = OracleTable(oracle, keys)
    for _ in range(2):
        for triple in rng.choice([*keys, "teleport"], (150, 3)):
            oracle.record(*triple, weight=rng.random())
        first, second = rng.integers(5, size=(2, 200))
        available = rng.random((200, 5)) < 0.5
        chosen = [[*keys, None][index] for index in table.choose(first, second, available, rng.random(200))]
        rows = zip(first, second, available, strict=True)
        assert chosen == [oracle.choose(keys[a], keys[b], np.array(keys)[row]) for a, b, row in rows]


@pytest.mark.parametrize("weight", [-1, "3", True, float("nan"), float("inf")])
def test_a_bad_weight_is_not_recorded(weight):
    with pytest.raises(InputError, match="0 or more"):
        ActionOracle().record(*TRIPLE, weight=weight)


def test_the_version_1_sample_opens():
    assert ActionOracle.load(SAMPLE).commonest(2) == [(TRIPLE, 3), (("run", "cast:smite", "idle"), 2.5)]


def test_the_saved_file_has_the_documented_shape(tmp_path):
    oracle_of(sneak=1).save(tmp_path / "new" / "o.json")
    assert json.loads((tmp_path / "new" / "o.json").read_text()) == {
        "format": "fogline-oracle",
        "version": 1,
        "weights": {"run": {"interact": {"sneak": 1}}},
    }
    ActionOracle().save(tmp_path / "empty.json")
    assert len(ActionOracle.load(tmp_path / "empty.json")) == 0


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{\r\n"Weights": {"RUN": {"Interact": {"sneak ": 3.0}}}\r\n}\r\n',
        b'{"run": {"interact": {"sneak": 3}}}',
        b'{"Format": "Fogline-Oracle", "VERSION": 1.0, "run": {"interact": {"sneak": 3}}}',
        b'{"run": {"interact": {"sneak": 1}}, "run": {"interact": {"sneak": 1, "Sneak": 1}}}',
        '{"weights": {"run": {"interact": {"sneak": 3e0}}}}'.encode("utf-16"),
    ],
)
def test_a_hand_written_file_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "o.json").write_bytes(content)
    assert repr(ActionOracle.load(tmp_path / "o.json").commonest()) == repr([(TRIPLE, 3)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"weights": {"run": {"idle": {"face": -1}}}}', "weights > run > idle > face: .* not -1"),
        (b'{"run": {"idle": {"face": "many"}}}', 'run > idle > face: .* not "many"'),
        (b'{"run": {"idle": {"face": NaN}}}', "run > idle > face: .* not NaN"),
        (b'{"run": {"idle": {"face": true}}}', "run > idle > face: .* not true"),
        (b'{"run": {"idle": 4}}', "run > idle: expected Actions"),
        (b'{"run": {"idle": {"face": {"run": 1}}}}', "run > idle > face: expected a weight"),
        (b'{"weights": [1]}', "at weights: expected Actions"),
        (b'{"run": {"": {"face": 1}}}', "at run: an Action's key is empty"),
        (b"[]", "expected an object"),
        (b'{"run":\n {"idle": {"fa', "line 2, column 12: the file is cut off"),
        (b"", "line 1, column 1: the file is cut off"),
        (b'{"run": {,}}', "line 1, column 10: not valid JSON"),
        (b'{"\xe9": 1}', "byte 2"),
        (b'{"format": "fogline-replay", "weights": {}}', "its format is"),
        (b'{"version": 2, "weights": []}', "version 2"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place_and_never_overwritten(tmp_path, content, message):
    path = tmp_path / "o.json"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        ActionOracle.load(path)
    with pytest.raises(InputError, match=message):
        oracle_of(sneak=1).save(path)
    assert path.read_bytes() == content


def test_unknown_keys_survive_a_save(tmp_path):
    path = tmp_path / "o.json"
    path.write_text('{"Note": {"by": "me"}, "weights": {"run": {"interact": {"teleport": 9}}}}')
    oracle = ActionOracle.load(path)
    oracle.record(*TRIPLE)
    assert oracle.choose("run", "interact", {"sneak", "idle"}) == "sneak"
    oracle.save(path)
    saved = json.loads(path.read_text())
    assert (saved["Note"], saved["weights"]) == ({"by": "me"}, {"run": {"interact": {"sneak": 1, "teleport": 9}}})


def test_saving_again_or_elsewhere_counts_nothing_twice(tmp_path):
    oracle = oracle_of(sneak=2)
    for name in ["a.json", "a.json", "b.json", "a.json"]:
        oracle.save(tmp_path / name)
    assert [ActionOracle.load(tmp_path / name).weight(*TRIPLE) for name in ["a.json", "b.json"]] == [2, 2]


def test_ctrl_c_waits_for_the_save_to_finish(tmp_path, monkeypatch):
    write = oracle_module.write_atomically
    monkeypatch.setattr(oracle_module, "write_atomically", lambda *a: (write(*a), signal.raise_signal(signal.SIGINT)))
    oracle = oracle_of(sneak=1)
    with pytest.raises(KeyboardInterrupt):
        oracle.save(tmp_path / "o.json")
    monkeypatch.undo()
    oracle.save(tmp_path / "o.json")
    assert ActionOracle.load(tmp_path / "o.json").weight(*TRIPLE) == 1


def record_and_save(path, rounds, ready=None):
    oracle = ActionOracle.load(path)
    for _ in range(rounds):
        oracle.record(*TRIPLE)
        oracle.record("idle", "run", "idle")
        oracle.save(path)
        if ready is not None:
            os.write(ready, b".")


@forks
def test_two_recorders_at_once_lose_no_counts(tmp_path):
    path = tmp_path / "o.json"
    oracle_of(sneak=5).save(path)
    for process in [start(record_and_save, path, 60) for _ in range(2)]:
        process.join()
    assert ActionOracle.load(path).weight(*TRIPLE) == 125


@forks
@pytest.mark.parametrize("kills", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_killing_a_recorder_never_damages_the_file(tmp_path, kills):
    path, rng = tmp_path / "o.json", np.random.default_rng(0)
    oracle_of(**{f"old{index}": 1 for index in range(200)}).save(path)
    count = 0
    for _ in range(kills):
        hear, tell = os.pipe()
        process = start(record_and_save, path, 10_000, tell)
        os.close(tell)
        assert os.read(hear, 1)
        time.sleep(rng.uniform(0, 0.02))
        process.kill()
        process.join()
        os.close(hear)
        oracle = ActionOracle.load(path)
        assert len(oracle) == 202
        assert oracle.weight(*TRIPLE) == oracle.weight("idle", "run", "idle") > count
        count = oracle.weight(*TRIPLE)
    oracle_of(sneak=1).save(path)
    assert not list(tmp_path.glob("*.tmp"))
