"""The live widget, through the messages that it exchanges with the browser."""

import asyncio
import json

import numpy as np
import pytest
from modded_games import YARD, Hill, Talker
from staging import scenario_on

from fogline import envs
from fogline.envs.actions import RUN


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Wire:
    """Stands in for the browser."""

    def __init__(self, *arguments, **options):
        self.widget, self.heard = envs.live(*arguments, **{"seed": 1, **options}), []
        self.widget.send = self.heard.append
        self.tell("hello")

    def tell(self, kind, **details):
        self.widget._tried(self.widget._obey, {"kind": kind, **details})
        return self.heard[-1].get("status")

    def parts(self):
        return [json.loads(m["part"]) if "part" in m else json.loads(m["match"])["part"] for m in self.heard]


@pytest.mark.parametrize(("scenario", "vision"), [("control", None), ("raid", "private")])
def test_the_browser_is_sent_only_what_the_players_side_knows(scenario, vision):
    wire = Wire(scenario, "goap-v0", allies="utility-v0", team="blue", vision=vision, seed=987654321)
    for tick in range(50):
        wire.tell("press", key="s" if tick % 2 else "a")
    wire.tell("back")
    wire.tell("step")
    replay, match = wire.widget.replay(), json.loads(wire.heard[0]["match"])
    states, units = list(replay.world_states("blue", 0 if vision else None)), replay.rules.num_units
    assert [view["team"] for view in match["views"]] == [1]
    assert "987654321" not in json.dumps(wire.heard)
    minds, hidden = range(units // 2, units // 2 + 1 if vision else units), 0
    for part in wire.parts():
        (view,) = part["views"]
        for tick, scene in enumerate(view["scenes"], part["start"]):
            roster = states[tick].roster
            figures = [dict(zip(match["figure_fields"], part["figures"][at], strict=True)) for at in scene["figures"]]
            hidden += units - len(figures)
            for figure in (each for each in figures if each["alive"]):
                unit = figure["unit"]
                assert roster.seen[0, unit] == tick - figure["age"] >= 0
                assert (figure["x"], figure["y"]) == replay.rules.from_frame(1, roster.x[0, unit], roster.y[0, unit])
                assert figure["health"] == roster.health[0, unit]
                assert (figure["mana"] is not None) == (unit in minds)
            assert [site["owner"] for site in scene["sites"] if site["label"] == "site"] == [1] * (scenario == "raid")
        for row in part["actions"] + part["explanations"]:
            assert all(told is None for unit, told in enumerate(row) if unit not in minds)
    assert hidden > 100


def test_the_browser_is_sent_no_generated_kit_before_it_is_seen():
    wire = Wire(envs.load_scenario("raid", kits="train"), "idle", allies="idle")
    wire.tell("step")
    replay, match = wire.widget.replay(), json.loads(wire.heard[0]["match"])
    sent = {int(kit) for kits in (match["backdrop"], *wire.parts()) for kit in kits["kits"]}
    assert sent == set(replay.truth.units.kit[0, replay.rules.units_of[0]].tolist())


def test_whatever_the_fog_hides_the_messages_are_the_same():
    """The enemy stays at home in one game, and moves about there in the other."""
    wires = Wire("raid", "idle", allies="idle"), Wire("raid", "random", allies="idle")
    for wire in wires:
        wire.widget.step(6)
        wire.tell("edit", unit=5, values={"health": 1})
        assert "only the units that you see" in wire.heard[-1]["status"]["notice"]
        assert "a cell that you see" in wire.tell("edit", unit=0, values={"x": 19, "y": 1})["notice"]
    still, moving = (wire.widget.replay().truth.units for wire in wires)
    assert (still.x != moving.x).any()
    assert wires[0].heard[1:] == wires[1].heard[1:]


def test_taking_back_restores_the_world_the_memories_and_the_recording():
    widget = envs.live("skirmish", "goap", player="phantom", seed=3)
    widget.step(30)
    first = widget.replay()
    widget.edit("blue_1", health=1)
    widget.take_back(12)
    assert widget.replay().ticks == widget.tick == 19
    widget.step(11)
    again = widget.replay()
    assert np.array_equal(again.actions, first.actions)
    assert again.explanations == first.explanations
    assert again.edits == ()


def test_an_edit_shows_in_the_reasons_and_the_saved_replay_verifies(tmp_path):
    wire = Wire("duel", "rush", player="utility-v0", out=tmp_path)
    assert "nothing to save" in wire.tell("save")["notice"]
    assert "wall" in wire.tell("edit", unit=0, values=dict(zip("yx", wall_of(wire), strict=True)))["notice"]
    assert wire.parts()[-1]["explanations"][-1][0]["scores"]["Drink"] == 0
    wire.tell("edit", unit=0, values={"health": 5})
    assert wire.parts()[-1]["explanations"][-1][0]["scores"]["Drink"] > 0
    wire.widget.step(500)
    assert "game is over" in wire.tell("step")["notice"]
    assert wire.tell("save")["notice"].endswith("duel-v0-001.fogreplay")
    replay = envs.Replay.load(tmp_path / "duel-v0-001.fogreplay")
    assert replay.finished
    assert replay.verify()


def wall_of(wire):
    return np.argwhere(wire.widget.replay().rules.maps[0].terrain == envs.scenario.WALL)[0].tolist()


def test_a_command_at_an_earlier_tick_takes_the_later_ones_back():
    wire = Wire("duel")
    wire.widget.step(8)
    assert "9999" in wire.tell("edit", unit=0, values={"health": 9999}, at=3)["notice"]
    with pytest.raises(envs.InputError, match="bad actions"):
        wire.widget.rematch(lambda observations, masks: np.zeros((3, 3), int))
    assert wire.widget.tick == 8
    wire.tell("edit", unit=0, values={"health": 9}, at=5)
    assert wire.widget.tick == 6
    assert wire.widget.replay().stats().edited[0] == 9 - wire.widget.replay().truth.units.health[0, 0]
    wire.tell("press", key="w", at=3)
    assert wire.widget.tick == 4


def test_input_that_is_no_order_takes_no_tick_back():
    wire = Wire("duel", "idle")
    wire.widget.step(8)
    assert wire.tell("press", key="r", at=3)["notice"] == "You are unhurt"
    assert wire.tell("click", cell=wall_of(wire)[::-1], at=3)["notice"] == "There is no way there"
    for kind, details in [("press", {"key": "tab"}), ("target", {"unit": 0}), ("pace", {"pace": 2}), ("save", {})]:
        wire.tell(kind, **details, at=3)
    assert wire.widget.tick == 8


@pytest.mark.parametrize("vision", [None, "private"])
def test_a_live_view_marks_where_an_enemy_was_seen_to_fall(vision):
    scenario = scenario_on("1...2\n.....", zone={"start": 0, "end": 1, "radius": 0, "damage": 60}, sight={"near": 7})
    wire = Wire(scenario, lambda observations, masks: np.full(masks.shape[:-1], RUN + 6), vision=vision)
    wire.widget.step(2)
    truth, part = wire.widget.replay().truth.units, wire.parts()[-1]
    assert (truth.health[-1].tolist(), truth.x[:, 1].tolist()) == ([0, 0], [4, 3, 2])
    assert [part["figures"][at][:3] for at in part["views"][0]["scenes"][-1]["figures"]] == [[0, 0, 0], [1, 2, 0]]


def test_a_game_that_cannot_be_saved_is_not_left(tmp_path):
    wire = Wire("duel", "idle", out=tmp_path / "file" / "games")
    (tmp_path / "file").touch()
    wire.widget.step(2)
    assert "is a file" in wire.tell("rematch")["notice"]
    assert wire.widget.tick == 2
    wire.widget.save("elsewhere.fogreplay")
    wire.tell("rematch")
    assert wire.widget.tick == 0


def test_while_paused_a_walk_plays_one_tick_and_picking_a_target_none():
    wire = Wire("duel")
    wire.tell("click", cell=[5, 5])
    for key in ("left shift", "tab"):
        wire.tell("press", key=key)
    assert wire.widget.tick == 1


def test_it_runs_by_itself_while_the_monitors_task_feeds_a_phantom():
    async def play():
        wire = Wire("skirmish", "idle", allies="follow", pace=1000)
        wire.widget.play()
        wire.tell("press", key="d")
        while wire.widget.tick < 12:
            await asyncio.sleep(0.001)
        wire.widget.pause()
        await asyncio.sleep(0.01)
        tick, unread = wire.widget.tick, wire.widget._match.monitor.source.drain()
        await asyncio.sleep(0.02)
        assert wire.widget.tick == tick
        wire.widget.close()
        return wire.widget.replay(), unread

    replay, unread = asyncio.run(play())
    assert unread == []
    assert replay.players[0] == "you + live phantom"
    assert ("run", "queue") in [(row[1]["action"], row[1]["source"]) for row in replay.explanations]


def test_the_next_game_can_be_against_ones_own_ghost():
    wire = Wire("duel", "idle")
    assert "needs a game" in wire.tell("rematch", ghost=True)["notice"]
    wire.tell("press", key="d")
    wire.widget.step(4)
    path = wire.widget.replay().actions[:, 0].tolist()
    with pytest.raises(envs.InputError, match="unknown policy"):
        wire.widget.rematch("nobody")
    wire.tell("release", key="d")
    wire.tell("rematch", ghost=True)
    assert wire.heard[-1] == {"kind": "again"}
    wire.widget.step(5)
    assert wire.widget.replay().players == ("you", "ghost")
    assert set(path) & set(wire.widget.replay().actions[:, 1].tolist()) - {0}


def test_the_bots_of_a_game_that_was_edited_and_taken_back_play_on_in_a_branch():
    live = envs.live("skirmish", "goap", player="utility", seed=1)
    live.step(12)
    live.edit("red_0", health=40)
    live.step(8)
    live.take_back(3)
    live.step(8)
    assert [seat.name for seat in live.replay().branch(5).seating.seats] == list(live.replay().players)


def test_a_match_with_a_mod_and_a_radio_sends_only_the_players_own_and_verifies():
    options = {"mods": [Hill], "vision": ("private", "fog"), "radio": True}
    wire = Wire(YARD, Talker(), allies=Talker(), team="blue", kit="archer", seed=0, **options)
    wire.widget.step(7)
    wire.widget.take_back(2)
    wire.widget.edit("blue_1", health=5)
    replay, sent = wire.widget.replay(), json.dumps(wire.parts())
    assert replay.scenario.visions == ("fog", "private")
    assert replay.messages[:, 2].tolist() == [1, 1, 2, 2, 3, 0]
    assert replay.verify()
    assert all(word in sent for word in ("hill", "whisper", "hears 2 from"))
    assert not any(word in sent for word in ("well", "moved", "says"))


class Faulty(envs.Mod):
    def tick(self, world):
        world.units.facing[world.match.tick == 2] = 9


def test_a_watched_match_goes_on_after_the_error_of_a_mod():
    wire = Wire(YARD, Talker(), player=Talker(), mods=[Faulty], radio=True)
    with pytest.raises(envs.InputError, match="mod 'Faulty'"):
        wire.widget.step(2)
    wire.widget.step(2)
    wire.widget.take_back(1)
    assert wire.widget.replay().messages[:, 0].tolist() == [1, 1, 2]
