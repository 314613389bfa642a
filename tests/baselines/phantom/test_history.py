import json
from pathlib import Path

import numpy as np
import pytest

from fogline.baselines.phantom.history import MAX_HISTORIES, Histories, StateHistory
from fogline.baselines.phantom.state import Location, State
from fogline.envs.support.errors import InputError

SAMPLE = Path(__file__).parents[2] / "samples" / "histories-v1.npz"
RUN, LOOK = State(Location(63, 2, 7), "run"), State(Location(0, 63, 1), "face")
HIT, WAIT = State(Location(4, 4, 0), "cast:smite"), State(None, "idle")


def test_a_history_lists_what_followed_two_states():
    history = StateHistory()
    for third in [HIT, WAIT, HIT]:
        history.record(RUN, LOOK, third)
    history.record(RUN, WAIT, LOOK)
    assert history.after(RUN, LOOK) == [HIT, WAIT, HIT]
    assert history.after(LOOK, RUN) == []
    assert history.keys_under(RUN) == [LOOK, WAIT]


def test_a_full_history_forgets_its_oldest():
    history = StateHistory(capacity=2)
    for third in [HIT, WAIT, RUN]:
        history.record(RUN, LOOK, third)
    assert history.after(RUN, LOOK) == [WAIT, RUN]


def test_the_number_of_histories_is_bounded():
    histories = Histories()
    for map_ in [*range(MAX_HISTORIES), 0, MAX_HISTORIES]:
        histories.of("me", "guard", map_)
    assert sorted(owner.map for owner in histories) == [0, *range(2, MAX_HISTORIES + 1)]


def test_a_location_off_every_map_is_refused():
    with pytest.raises(InputError, match="x must be"):
        StateHistory().record(RUN, LOOK, State(Location(64, 0), "run"))


def test_histories_save_and_load_per_kit(tmp_path):
    histories = Histories(capacity=5)
    histories.of("me", "guard", 7).record(RUN, LOOK, HIT)
    histories.of("me", "archer", 7).record(RUN, LOOK, WAIT)
    histories.of("me", "mender", 7)
    histories.save(tmp_path / "h")
    for loaded in [Histories.load(tmp_path / "h"), Histories.load(SAMPLE)]:
        assert loaded.capacity == 5
        after = {owner.kit: history.after(RUN, LOOK) for owner, history in loaded.items()}
        assert after == {"guard": [HIT], "archer": [WAIT], "mender": []}


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_cut_off_file_is_refused(tmp_path, share):
    content = SAMPLE.read_bytes()
    (tmp_path / "h.npz").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError, match="damaged"):
        Histories.load(tmp_path / "h.npz")


def test_a_newer_file_is_refused_by_its_version(tmp_path):
    header = json.dumps({"format": "fogline-histories", "version": 2}).encode()
    np.savez(tmp_path / "h.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(InputError, match="version 2"):
        Histories.load(tmp_path / "h.npz")


@pytest.mark.parametrize(
    ("entry", "triples", "cause"),
    [
        ({}, np.zeros((2, 2), np.int32), "not rows of three States"),
        ({}, np.zeros(3, np.int32), "not rows of three States"),
        ({}, np.zeros((1, 3)), "not rows of three States"),
        ({}, np.ones((1, 3), np.int32), "a State that does not exist"),
        ({"player": 7}, np.zeros((1, 3), np.int32), "must name its player"),
        ({"map": "x"}, np.zeros((1, 3), np.int32), "damaged"),
    ],
)
def test_a_malformed_history_is_refused_with_the_cause(tmp_path, entry, triples, cause):
    entry = {"player": "me", "kit": "guard", "map": 7, "keys": ["run"], **entry}
    header = json.dumps({"format": "fogline-histories", "version": 1, "capacity": 5, "histories": [entry]}).encode()
    np.savez(tmp_path / "h.npz", triples, header=np.frombuffer(header, np.uint8))
    with pytest.raises(InputError, match=rf"h\.npz.*{cause}"):
        Histories.load(tmp_path / "h.npz")


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    whole, path, outcomes = SAMPLE.read_bytes(), tmp_path / "h.npz", []
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            outcomes.append([history.after(RUN, LOOK) for history in Histories.load(path).values()])
        except InputError:
            outcomes.append(None)
    assert None in outcomes
    assert all(outcome in (None, [[HIT], [WAIT], []]) for outcome in outcomes)


def test_a_history_answers_while_empty_and_again_after_each_record():
    history = StateHistory()
    assert history.after(RUN, LOOK) == history.keys_under(RUN) == []
    history.record(RUN, LOOK, HIT)
    assert (history.after(RUN, LOOK), history.keys_under(RUN)) == ([HIT], [LOOK])
