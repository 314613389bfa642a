"""A stored replay outlives new kinds of event and new fields."""

import enum
import json
from pathlib import Path

import numpy as np
import pytest

from fogline import envs
from fogline.envs.knowledge.events import FIELDS, PAYLOAD, EventKind, Events
from fogline.envs.replay import event_format

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.fogreplay"


@pytest.fixture(scope="module")
def duel():
    return envs.record("rush", scenario="duel", seed=3, backend="numpy")


def stored_without(replay, folder, kind=None, field=None):
    """The file of a Fogline that had no such field yet, or else neither that kind nor any later one."""
    members = dict(np.load(replay.save(folder / "new.fogreplay")))
    header, kinds = json.loads(members["header"].tobytes()), replay.events.kind
    if field:
        rows, column = kinds == kind, FIELDS[kind].index(field)
        members["payload"][rows, column:-1] = members["payload"][rows, column + 1 :]
        header["events"][kind.name.lower()].remove(field)
    else:
        members |= {name: members[name][kinds < kind] for name in event_format._COLUMNS}
        header["events"] = dict(list(header["events"].items())[:kind])
    members["payload"] = members["payload"][:, : max(map(len, header["events"].values()))]
    np.savez(folder / "old.npz", **members | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return folder / "old.npz"


@pytest.mark.parametrize(
    ("kind", "field"), [("HIT", "taken"), ("SIGHTING", "facing"), ("HIT", None), ("END", None)], ids=str
)
def test_a_file_from_before_a_field_or_a_kind_opens_verifies_and_saves(duel, kind, field, tmp_path):
    kind, expected = EventKind[kind], duel.events[np.arange(len(duel.events))]
    if field:
        assert expected.field(kind, field).any()
        expected.payload[expected.kind == kind, FIELDS[kind].index(field)] = 0
    else:
        assert (expected.kind == kind).any()
        expected = expected[expected.kind < kind]
    old = envs.Replay.load(stored_without(duel, tmp_path, kind, field))
    for replay in (old, envs.Replay.load(old.save(tmp_path / "again.fogreplay"))):
        assert list(replay.events) == list(expected)
        assert replay.verify()
    assert old.save(tmp_path / "old.html").stat().st_size > 10_000
    old.events.payload[np.flatnonzero(old.events.kind == EventKind.SIGHTING)[-1], 0] += 1
    with pytest.raises(envs.InputError, match=f"does not verify at tick {old.ticks}"):
        old.verify()


@pytest.mark.parametrize("path", sorted(SAMPLE.parent.glob("*.fogreplay")), ids=lambda path: path.stem)
def test_every_stored_file_numbers_its_kinds_as_today_and_has_no_id_of_a_later_kind(path):
    members = np.load(path)
    names = json.loads(members["header"].tobytes()).get("events", event_format.VERSION_1)
    assert list(names) == list(event_format.current_names())[: len(names)]
    assert Events(members["id"], members["payload"]).kind.max() < len(names)


def test_a_file_that_numbers_its_kinds_otherwise_is_refused():
    names = event_format.current_names()
    with pytest.raises(envs.InputError, match="don't fit each other"):
        event_format.from_arrays(dict(np.load(SAMPLE)), {kind: names[kind] for kind in names if kind != "hit"})


@pytest.mark.parametrize("name", ["v2", "v2-private"])
def test_the_kills_that_older_files_lack_are_those_of_the_rules(name):
    replay = envs.Replay.load(SAMPLE.with_stem(f"replay-{name}"))
    arena, kills = replay.branch(0, "idle", backend="numpy"), []
    for actions in replay.actions:
        arena.step(actions[None])
        kills.append(arena.world.units.kills[0].copy())
    assert np.any(kills)
    np.testing.assert_array_equal(replay.truth.units.kills[1:], kills)
    assert replay.verify()


def test_version_1_is_read_by_name_after_fields_and_a_kind_are_added(monkeypatch):
    before, arrays = envs.Replay.load(SAMPLE).events, dict(np.load(SAMPLE))
    later = enum.IntEnum("Later", [*EventKind.__members__, "SHOUT"], start=0)
    fields = {later(kind): names for kind, names in FIELDS.items()} | {later.SHOUT: ("word",)}
    fields[later.SIGHTING] = (*FIELDS[EventKind.SIGHTING][:2], "height", *FIELDS[EventKind.SIGHTING][2:])
    monkeypatch.setattr(event_format, "FIELDS", fields)
    monkeypatch.setattr(event_format, "PAYLOAD", PAYLOAD + 1)
    after, seen = event_format.from_arrays(arrays, event_format.VERSION_1), before.kind == EventKind.SIGHTING
    np.testing.assert_array_equal(after.id, before.id)
    np.testing.assert_array_equal(after.payload[seen], np.insert(before.payload[seen], 2, 0, axis=1))
    np.testing.assert_array_equal(after.payload[~seen], np.insert(before.payload[~seen], PAYLOAD, 0, axis=1))
