"""A replay whose numbers don't fit its scenario is refused as it is opened."""

import dataclasses

import numpy as np
import pytest
from own_game import Busy, own_game, recorded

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


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("SIGHTING", {"statuses": 32}, "statuses of a sighting event is 32"),
        ("SIGHTING", {"aim_x": 9}, "aim_x of a sighting event is 9"),
        ("COMBAT", {"kit": 0, "skill": 3}, "combat event has a skill that its kit lacks"),
        ("SIGHTING", {"skill": -1, "aim_x": 1, "aim_y": 1}, "not the centre of an area"),
        ("COMBAT", {"caster": 0, "kit": -1}, "kit or skill of a combat event is -1"),
        ("COMBAT", {"target": -1, "aim_x": -1, "aim_y": -1}, "neither a target nor an aim"),
        ("COMBAT", {"critical": 2}, "critical of a combat event is 2"),
        ("STATUS", {"action": 75}, "action of a status event is 75"),
        ("STATUS", {"action": 74}, "status event casts a skill that its kit lacks"),
        ("HIT", {"kills": -1}, "kills of a hit event is -1"),
        ("EFFECT", {"ticks_5": 1}, "ticks_5 of an effect event is 1"),
        ("PICKUP", {"present": 2}, "present of a pickup event is 2"),
        ("LINE_UP", {"size": 4}, "size of a line_up event is 4"),
    ],
)
def test_the_fields_of_effects_are_checked(kind, values, cause, tmp_path):
    replay, kind = recorded(), EventKind[kind]
    events = Events(replay.events.id, replay.events.payload.copy())
    for field, value in values.items():
        events.payload[events.kind == kind, FIELDS[kind].index(field)] = value
    assert cause in refusal(replay, tmp_path, events=events)


def test_odd_pickups_line_ups_and_kits_are_refused(tmp_path):
    replay = recorded()
    assert "a pickup's wait is 99" in refusal(replay, tmp_path, _pickups=replay._pickups * 0 + 99)
    assert "don't fit" in refusal(replay, tmp_path, _pickups=replay._pickups[:, 1:])
    assert "line_up events" in refusal(replay, tmp_path, events=replay.events[replay.events.kind != EventKind.LINE_UP])
    for table, cause in (("skills", "names the skill"), ("statuses", "names the status"), ("decks", "0 decks")):
        emptied = replay._kits.model_copy(update={table: () if table == "decks" else {}})
        assert cause in refusal(replay, tmp_path, _kits=emptied)


@pytest.mark.parametrize("mode", ["control", "raid", pytest.param("effects", marks=pytest.mark.slow)])
def test_any_wild_value_is_refused_or_can_be_shown(mode, tmp_path):
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    if mode == "effects":
        replay = envs.record(Busy(), scenario=own_game(clock=5), backend="numpy")
    else:
        zone = {"start": 1, "end": 3}
        scenario = envs.Scenario(map="*1+.2*\n......", teams=teams, mode=mode, clock=5, zone=zone)
        replay = envs.record("rush", scenario=scenario)
    outcomes = set()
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
