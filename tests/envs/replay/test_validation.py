"""A replay whose numbers don't fit its scenario is refused as it is opened."""

import dataclasses

import numpy as np
import pytest

from fogline import envs
from fogline.envs.knowledge.events import FIELDS, EventKind, Events


@pytest.fixture(scope="module")
def raid():
    return envs.record("rush", scenario="raid", max_cycles=3)


def refusal(replay, folder, **changes):
    path = dataclasses.replace(replay, **changes).save(folder / "odd.fogreplay")
    with pytest.raises(envs.InputError, match=r"odd\.fogreplay") as error:
        envs.Replay.load(path)
    return str(error.value)


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [("SIGHTING", "skill", 4), ("SIGHTING", "target", 8), ("STATUS", "action", 43), ("QUEST", "site", -1)],
)
def test_a_value_out_of_range_is_named(raid, kind, field, value, tmp_path):
    kind, payload = EventKind[kind], raid.events.payload.copy()
    payload[np.flatnonzero(raid.events.kind == kind)[-1], FIELDS[kind].index(field)] = value
    cause = f"the {field} of a {kind.name.lower()} event is {value}"
    assert cause in refusal(raid, tmp_path, events=Events(raid.events.id, payload))


def test_missing_events_odd_actions_and_odd_notes_are_refused(raid, tmp_path):
    rows = np.arange(len(raid.events)) != np.flatnonzero(raid.events.kind == EventKind.STATUS)[-1]
    assert "the status events of team 1" in refusal(raid, tmp_path, events=raid.events[rows])
    assert "an action is 99" in refusal(raid, tmp_path, actions=raid.actions * 0 + 99)
    assert "don't fit" in refusal(raid, tmp_path, actions=raid.actions / 2)
    assert "don't fit" in refusal(raid, tmp_path, explanations=[["text"] * 8] * 3)
    assert "closed doors" in refusal(raid, tmp_path, _closed=raid._closed << 1)


@pytest.mark.parametrize("mode", ["control", "raid"])
def test_any_wild_value_is_refused_or_can_be_shown(mode, tmp_path):
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    scenario = envs.Scenario(map="*1+.2*\n......", teams=teams, mode=mode, clock=5, zone={"start": 1, "end": 3})
    replay, outcomes = envs.record("rush", scenario=scenario), set()
    for kind in map(EventKind, np.unique(replay.events.kind)):
        for column in range(len(FIELDS[kind])):
            for value in (-30_000, 30_000):
                events = Events(replay.events.id, replay.events.payload.copy())
                events.payload[events.kind == kind, column] = value
                path = dataclasses.replace(replay, events=events).save(tmp_path / "wild.fogreplay")
                try:
                    opened = envs.Replay.load(path)
                except envs.InputError:
                    outcomes.add("refused")
                    continue
                assert len(list(opened.frames("red", size=128))) == len(list(opened.frames(size=128))) == 6
                assert opened._repr_html_()
                with pytest.raises(envs.InputError, match="does not verify"):
                    opened.verify("numba")
                outcomes.add("shown")
    assert outcomes == {"refused", "shown"}
