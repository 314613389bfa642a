"""Replays of games with mods, a radio and mixed sight."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from modded_games import YARD, Hill, Talker, hill_game

from fogline import envs
from fogline.envs.knowledge.events import FIELDS, EventKind, Events
from fogline.envs.replay import players

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v5.fogreplay"


@pytest.fixture(scope="module")
def hill():
    return hill_game()


def test_the_sample_of_version_5_is_shown_without_its_mod_and_played_again_with_it(tmp_path):
    replay = envs.Replay.load(SAMPLE)
    assert (replay.ticks, replay.winner, replay.scenario.visions) == (12, 1, ("fog", "private"))
    assert replay.messages[:5].tolist() == [[symbol, 0, symbol, 0] for symbol in (1, 1, 2, 2, 3)]
    assert not replay.actions.any()
    assert replay.table().query("event == 'moved' and team == 0")["moved.count"].tolist() == [1, 2, 3, 4]
    assert replay.table().query("kind != 'mod'")[["event", "moved.count"]].isna().all(axis=None)
    assert list(replay.world_states("red"))[7].latest("moved").count.tolist() == [2]
    assert list(replay.world_states("blue", 1))[4].messages.tolist() == [[[2, 0]]]
    for name in ("a.html", "a.gif", "a.fogreplay"):
        assert replay.save(tmp_path / name, size=128).stat().st_size > 1000
    for play_again in (replay.verify, replay.stats, replay.chances, lambda: replay.branch(1)):
        with pytest.raises(envs.InputError, match=r"Replay\.load\(path, mods=\[Hill\]\)"):
            play_again()
    for mods in (Hill, [Hill()], ["modded_games:Hill"]):
        assert envs.Replay.load(tmp_path / "a.fogreplay", mods=mods).verify()


def test_a_mod_other_than_the_one_that_was_played_is_refused(tmp_path):
    path = hill_game(mods=[Hill(every=4)], max_cycles=5).save(tmp_path / "a.fogreplay")
    assert envs.Replay.load(path, mods=[Hill]).verify()  # A class gets the stored settings.
    for mod, cause in (
        (Hill(), "'Hill' was played with the settings {'every': 4}, not {'every': 3}"),
        (type("Hill", (Hill,), {"goal_names": ("hill",)}), "was played with the goal_names"),
        (envs.Mod, "'Mod' is not among those of this replay, which are: Hill"),
    ):
        with pytest.raises(envs.InputError, match=cause):
            envs.Replay.load(path, mods=[mod])
    changed = envs.Replay.load(path, mods=[type("Hill", (Hill,), {"tick": lambda self, world: None})])
    with pytest.raises(envs.InputError, match="does not verify at tick 1"):
        changed.verify()
    with pytest.raises(envs.InputError, match="a mod has changed"):
        changed.branch(5, "idle", backend="numpy")


def test_the_rebuilt_truth_and_a_branch_have_the_goals_and_messages_of_the_game():
    radio = {"symbols": 3, "loss": 0.5, "delay": 1}
    options = {"mods": [Hill()], "vision": ("private", "full"), "radio": radio, "backend": "numpy"}
    arena, worlds = envs.Arena(YARD, autoreset=False, **options), []
    seating, step = envs.Seating(arena), arena.reset(seed=[5])
    for team in (0, 1):
        seating.seat(Talker(), team)
    recorder = envs.Recorder(arena)
    while not step.terminated[0]:
        step = arena.step(seating.act())
        worlds.append(arena.world.take(np.array([0])))
    replay = recorder.replay()
    assert 0 < np.count_nonzero(replay.truth.messages.symbol) < np.count_nonzero(replay.messages)
    for tick, world in enumerate(worlds, 1):
        for name, column in world.goals.columns.items():
            present = (world.goals.cell[0] >= 0) | (name == "cell")
            np.testing.assert_array_equal(replay.truth.goals.columns[name][tick][present], column[0][present])
        np.testing.assert_array_equal(replay.messages[tick - 1], world.speech.symbol[0])
        np.testing.assert_array_equal(replay.truth.messages.symbol[tick, 0], world.messages.symbol[0, 0])
    branch = replay.branch(7, "idle", num_worlds=3, backend="numpy")
    assert (branch.world.messages.symbol == worlds[6].messages.symbol).all()
    assert branch.own_columns().moves.tolist() == [2, 2, 2]


class Coin(envs.Mod):
    def tick(self, world):
        world.end(world.match.tick == 3, winner=(world.random("coin") < 0.5).astype(int))


def test_each_continuation_has_its_own_draws_of_a_mod():
    replay = envs.record(Talker(), scenario=YARD, mods=[Coin], radio=True, backend="numpy")
    branch = replay.branch(2, "idle", num_worlds=16, backend="numpy")
    winners = branch.step(branch.seating.act()).winner
    assert (winners[0], set(winners.tolist())) == (replay.winner, {0, 1})
    chances = replay.chances("idle", continuations=16, every=3, backend="numpy")
    assert 0.1 < chances.score[0] < 0.9
    assert replay.what_if(2, "red_0", "idle", continuations=2, backend="numpy").played.sum() == 1


def test_a_bot_that_was_recorded_with_other_words_is_not_seated(monkeypatch):
    replay = envs.record(Talker(), "idle", scenario=YARD, radio=True, backend="numpy", max_cycles=3)
    replay = dataclasses.replace(replay, unit_players=("idle-v0",) * 4, policy_seeds=())
    assert [seat.state.team for seat in replay.branch(2, backend="numpy").seating.seats] == [1]
    monkeypatch.setattr(players.Player, "take_seat", lambda self, seating: seating.seat(Talker(), self.team))
    assert [seat.state.team for seat in replay.branch(2, backend="numpy").seating.seats] == [0]


def test_a_pair_stays_with_the_policies():
    options = {"vision": ("private", "fog"), "radio": (False, True), "max_cycles": 1, "backend": "numpy"}
    scenario = envs.record("idle", "idle", scenario="royale", **options).scenario
    assert scenario.visions == ("private", "fog") * 2
    assert [bool(radio) for radio in scenario.radios] == [False, True] * 2


class Smite(envs.Mod):
    def tick(self, world):
        world.damage([0, 0, 50, 0], by=0)
        world.units.health[:, 1] -= 2


def test_statistics_tell_a_mods_damage_from_the_zones():
    game = YARD.override(clock=4, respawn=0, zone={"start": 0, "end": 1, "damage": 3})
    replay = envs.record(Talker(), scenario=game, mods=[Smite], radio=True, backend="numpy")
    stats, health = replay.stats(), replay.truth.units.health
    assert stats[["damage", "kills"]].values.tolist()[0] == [150, 1]
    assert (stats.mod_damage.tolist(), stats.mod_health.tolist()) == ([0, 0, 150, 0], [0, -8, 0, 0])
    assert stats.zone_damage.tolist() == [12, 12, 9, 12]
    assert (stats.overkill - stats.taken + stats.mod_health == health[-1] - health[0]).all()
    near = YARD.override(map=".........\n.........\n.........\n1........\n.1.......\n.......22")
    assert sorted(hill_game(scenario=near).stats().ticks_on_objective) == [0, 0, 2, 5]


@pytest.mark.parametrize(
    ("kind", "field", "value", "cause"),
    [
        ("GOAL", "number", 2, "number of a goal event is 2"),
        ("GOAL", "y", 6, "y of a goal event is 6"),
        ("GOAL", "radius", -1, "radius of a goal event is -1"),
        ("GOAL", "goal_kind", 4, "goal_kind of a goal event is 4"),
        ("GOAL", "owner", 2, "owner of a goal event is 2"),
        ("GOAL", "progress", 101, "progress of a goal event is 101"),
        ("GOAL", "subject", 2, "subject of a goal event is 2"),
        ("GOAL", "subject", 1, "not numbered from 0 on"),
        ("SPEECH", "symbol", 5, "symbol of a speech event is 5"),
        ("SPEECH", "subject", 1, "subject of a speech event is 1"),
        ("MESSAGE", "symbol", 0, "symbol of a message event is 0"),
        ("MESSAGE", "subject", 2, "subject of a message event is 2"),
        ("MESSAGE", "listeners_0", 1, "a listener of a message event is 0"),
        ("MESSAGE", "listeners_7", -32768, "a listener of a message event is 127"),
        ("MOD", "event", 2, "event of a mod event is 2"),
        ("MOD", "value_0", 81, "cell of the mod's event 'moved' is 81"),
        ("SCORE", "score", -1, "score of a score event is -1"),
    ],
)
def test_a_number_that_the_game_cannot_hold_is_refused(hill, kind, field, value, cause, tmp_path):
    kind, events = EventKind[kind], Events.concatenate([hill.events])
    row = np.flatnonzero(events.kind == kind)[-1]
    if field == "subject":
        events.id[row] += np.uint64(value)
    else:
        events.payload[row, FIELDS[kind].index(field)] = value
    with pytest.raises(envs.InputError, match=cause):
        envs.Replay.load(dataclasses.replace(hill, events=events).save(tmp_path / "odd.fogreplay"))


def test_events_of_a_radio_or_mod_that_the_scenario_lacks_are_refused(hill, tmp_path):
    for lacking in ({"radio": False}, {"mods": ()}):
        path = dataclasses.replace(hill, scenario=hill.scenario.override(**lacking)).save(tmp_path / "odd.fogreplay")
        with pytest.raises(envs.InputError, match="its scenario has no such thing"):
            envs.Replay.load(path)
