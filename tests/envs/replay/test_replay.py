"""A replay holds the whole game: the truth, what each team knew, and enough to play it again."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from staging import Fight, scenario_on, seated

from fogline import envs
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventKind

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.fogreplay"
TICKS = 45


@pytest.fixture(scope="module")
def duel():
    return envs.record("utility", "rush", scenario="duel", seed=3)


@pytest.mark.parametrize("maps", ["fixed", "test"])
@pytest.mark.parametrize("name", envs.scenario_names())
def test_a_stored_game_gives_back_the_truth_and_what_each_team_knew(name, maps, tmp_path):
    scenario = envs.load_scenario(name, maps=maps).override(generator={"count": 3})
    arena = envs.Arena(scenario, 2, threads=1, max_cycles=TICKS, autoreset=False)
    recorder, seating = envs.Recorder(arena, world=1), seated(arena, "rush")
    step, worlds, views = arena.reset(seed=5), [], []
    while True:
        worlds.append(arena.world.take(np.array([1])))
        views.append(step.observations[1].copy())
        if recorder.replays:
            break
        step = arena.step(seating.act())
    replay = envs.Replay.load(recorder.replay().save(tmp_path / "game.fogreplay"))

    assert replay.scenario == scenario
    assert str(replay.rules.maps[0]) == str(arena.rules.maps[arena.world.match.map[1]])
    for table, columns in {
        "units": (*OUTWARD, *INWARD, "cooldown", "dealt", "taken", "healed", "fate"),
        "match": ("tick", "closed", "winner", "terminated"),
        "sides": ("score", "site", "work", "hold", "rank"),
        "points": ("owner", "claimant", "progress"),
    }.items():
        for column in columns:
            live = np.concatenate([getattr(world, table).columns[column] for world in worlds])
            np.testing.assert_array_equal(getattr(replay.truth, table).columns[column], live, err_msg=column)
    team = arena.teams[-1]
    for state, seen in zip(list(replay.world_states(team.name)), views, strict=True):
        np.testing.assert_array_equal(state.observations[0], seen[team.units])
    assert replay.verify(backend=None)


@pytest.mark.filterwarnings("ignore:world 0 was edited")
def test_a_door_opened_by_a_dying_unit_is_in_the_truth():
    drawing = """
        .1+...2
        ..#....
        .2#...1
    """
    units = {"kit": "ranger", "health": [10, 100, 100, 100], "facing": ["E", "E", "E", "N"]}
    fight = Fight(drawing, units=units, sight={"cone": 10, "near": 1})
    recorder = envs.Recorder(fight.arena)
    fight.play("interact", "idle", "idle", "lance")
    replay = recorder.replay()
    assert replay.truth.units.health[1, 0] == 0
    assert replay.events[replay.events.tick == 1].field(EventKind.DOOR, "closed").size == 0
    assert replay.truth.match.closed.tolist() == [1, 0]


def test_opening_simulates_nothing(duel, tmp_path, monkeypatch):
    path = duel.save(tmp_path / "duel.fogreplay")
    monkeypatch.delattr(envs.Arena, "__init__")
    opened = envs.Replay.load(path)
    assert (str(opened), opened.explanations) == (str(duel), duel.explanations)
    assert opened.save(tmp_path / "again.fogreplay").read_bytes() == path.read_bytes()
    assert opened.save(tmp_path / "duel.html", team="blue").stat().st_size > 10_000


def test_masked_actions_verify():
    def reckless(observations, masks):
        return np.full(masks.shape[:2], 30)

    replay = envs.record(reckless, "random", scenario="skirmish", max_cycles=8)
    assert replay.truth.units.illegal.any()
    assert replay.verify()


def test_verify_names_the_tick_of_a_forgery(duel):
    actions = duel.actions.copy()
    actions[4, 0] = 0 if actions[4, 0] else 17
    with pytest.raises(envs.InputError, match="does not verify at tick 5"):
        dataclasses.replace(duel, actions=actions).verify()
    with pytest.raises(envs.InputError, match="does not verify at tick 0"):
        dataclasses.replace(duel, seed=duel.seed + 1).verify()


def test_the_table_has_every_event(duel):
    table = duel.table()
    assert len(table) == len(duel.events)
    assert table.id.is_unique
    assert table[table.kind == "hit"].taken.sum() == duel.truth.units.taken.sum() > 0
    assert table[table.kind == "end"].winner.tolist() == [duel.winner] * 2


def test_the_stored_sample_still_opens_and_verifies():
    replay = envs.Replay.load(SAMPLE)
    assert (replay.scenario.name, replay.players, replay.finished) == ("sample", ("utility-v0", "rush-v0"), True)
    assert "scores" in replay.explanations[0][0]
    assert replay.verify()


def test_each_tick_has_a_state_of_its_own(duel):
    assert [state.tick[0] for state in list(duel.world_states("red"))] == list(range(duel.ticks + 1))


def test_games_played_under_rules_since_corrected_open_as_they_were(tmp_path):
    out, short = (envs.Replay.load(SAMPLE.with_stem(f"replay-v1-{name}")) for name in ("team-out", "short-sight"))
    assert (out.truth.units.health[4, 0], out.truth.sides.score[-1, 0]) == (0, 10)  # It scored on after its death.
    assert next(short.world_states("red")).roster.seen[0, 1] == 0  # It saw through a wall.
    for replay in (out, short):
        assert len(list(replay.frames("red", size=128))) == replay.ticks + 1
        assert replay.save(tmp_path / "old.html").stat().st_size > 10_000


def test_a_cut_off_file_is_refused_by_name(tmp_path):
    whole, path = SAMPLE.read_bytes(), tmp_path / "cut.fogreplay"
    for length in (0, 2, 40, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(envs.InputError, match=r"cut\.fogreplay is cut off"):
            envs.Replay.load(path)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    whole, path, original = SAMPLE.read_bytes(), tmp_path / "bent.fogreplay", envs.Replay.load(SAMPLE)
    refusals = []
    for place in [*range(0, len(whole), 97), *range(len(whole) - 300, len(whole), 3)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            opened = envs.Replay.load(path)
        except envs.InputError as error:
            refusals.append(str(error))
        else:
            assert np.array_equal(opened.events.payload, original.events.payload)
            assert opened.explanations == original.explanations
    assert len(refusals) > 50
    assert all("bent.fogreplay" in refusal for refusal in refusals)


def rewritten(folder, header=None, **arrays):
    members = dict(np.load(SAMPLE))
    text = json.dumps(json.loads(members["header"].tobytes()) | (header or {}))
    np.savez(folder / "odd.npz", **members | {"header": np.frombuffer(text.encode(), np.uint8)} | arrays)
    return folder / "odd.npz"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"header": {"version": 6}}, "format version 6, newer than this Fogline reads"),
        ({"header": {"format": "other"}}, "is not a Fogline replay"),
        ({"header": {"scenario": {"map": "1.2"}}}, "cannot be opened"),
        ({"header": {"players": ["one"]}}, "don't fit each other"),
        ({"header": {"version": 2, "events": {"start": ["map", "luck"]}}}, "start events.*luck.*upgrade Fogline"),
        ({"header": {"version": 2, "events": {"start": ["map"]}}}, "columns and names don't fit"),
        ({"payload": np.zeros((3, 12), np.int16)}, "columns and names don't fit"),
        ({"closed": np.zeros(3, np.uint32)}, "don't fit each other"),
        ({"actions": np.array([{"pickled": True}])}, "damaged"),
    ],
)
def test_a_foreign_file_is_refused_by_name(changes, cause, tmp_path):
    with pytest.raises(envs.InputError, match=rf"odd\.npz.*{cause}"):
        envs.Replay.load(rewritten(tmp_path, **changes))


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "page.html").write_text("<!doctype html>")
    zipfile.ZipFile(tmp_path / "model.zip", "w").close()
    for name, cause in [("page.html", "not a Fogline"), ("model.zip", "not a Fogline"), ("gone", "No such file")]:
        with pytest.raises(envs.InputError, match=f"{name}.*{cause}"):
            envs.Replay.load(tmp_path / name)


def test_a_refused_save_leaves_the_file_alone(duel, tmp_path):
    path = tmp_path / "kept.gif"
    path.write_text("old")
    for options, cause in [({"team": "rde"}, "unknown team"), ({"size": 3}, "size must"), ({"fps": 0}, "fps must")]:
        with pytest.raises(envs.InputError, match=cause):
            duel.save(path, **options)
    with pytest.raises(envs.InputError, match=r"\.mp4.*\.fogreplay, \.html, \.gif"):
        duel.save(tmp_path / "duel.mp4")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_replay_needs_no_scenario_file(tmp_path):
    scenario = scenario_on("1...2", name="élan", clock=4)
    replay = envs.Replay.load(envs.record("idle", scenario=scenario).save(tmp_path / "own.fogreplay"))
    assert str(replay) == "élan, seed 0, idle-v0 (red) vs idle-v0 (blue): Draw after 4 ticks"


@pytest.mark.filterwarnings("ignore:world 0 was edited")
def test_front_ends_without_scripts_get_a_still_of_the_worst_blow():
    fight = Fight("12")
    recorder = envs.Recorder(fight.arena)
    for action in ("jab", "slam", "idle", "idle", "jab"):
        fight.play(action)
    replay = recorder.replay()
    assert np.array_equal(Image.open(io.BytesIO(replay._repr_png_())), list(replay.frames(size=480))[4])


def test_an_explanation_says_what_was_executed_and_why_a_unit_could_only_wait():
    replay = envs.record("goap", "utility", scenario="skirmish", seed=3)
    causes = set()
    for tick, state in zip(range(replay.ticks), replay.world_states("red"), strict=False):
        for unit in range(3):
            told = replay.explain(tick, f"red_{unit}")
            assert told.items() >= replay.explanations[tick][unit].items()
            assert (told["unable"] is None) == state.masks[0, unit, 1:].any()
            assert (told["executed"] == "idle") == (replay.actions[tick, unit] == 0)
            causes.add(told["unable"])
    assert causes == {None, "dead", "stunned", "winding up"}
    with pytest.raises(envs.InputError, match="tick"):
        replay.explain(replay.ticks, 0)
