"""Goals, scores, speech and a mod's events, in scenes, pictures and the log."""

import re

import numpy as np
import pytest
from modded_games import YARD, Hill, Talker, hill_game

from fogline import envs
from fogline.envs.actions import RUN
from fogline.envs.render.painter import Painter
from fogline.envs.render.scene import bubbles
from fogline.envs.render.style import PALETTE, TEAM_COLORS
from fogline.envs.render.text import scene_text
from fogline.envs.viewer.narration import narrate


@pytest.fixture(scope="module")
def hill():
    return hill_game()


def log_of(replay, *view):
    backdrop = replay._scenery.backdrop
    return [
        (
            entry["tick"],
            "".join(part if isinstance(part, str) else backdrop.units[part].name for part in entry["parts"]),
        )
        for entry in narrate(backdrop, replay._scenes(*view))
    ]


def text_of(replay, tick, *view):
    return re.sub(r"\x1b\[[0-9;]*m", "", scene_text(replay._scenery.backdrop, replay._scenes(*view)[tick]))


def paint(replay, tick, view, cell, color):
    """The share of a cell that has this colour."""
    painter = Painter(replay._scenery.backdrop, 270)
    (x, y), half = painter.center_of(cell), painter.cell // 2
    pixels = painter.pixels(replay._scenes(*view)[tick])[y - half : y + half, x - half : x + half]
    return (np.abs(pixels - np.array(list(bytes.fromhex(color[1:])))) < 20).all(axis=-1).mean()


def test_shared_goals_are_merged_and_a_team_sees_only_its_own(hill):
    def sites(tick, *view):
        return [(s.label, s.x, s.y, s.owner, s.claimant, s.progress) for s in hill._scenes(*view)[tick].sites]

    assert sites(0, None) == [("hill", 1, 4, -1, -1, 0), ("well (red)", 7, 1, -1, 0, 0)]
    assert sites(7, None)[0] == sites(7, 0)[0] == ("hill", 3, 4, 1, 0, 0.35)
    assert sites(7, 1) == sites(7, 1, 0) == [("hill", 3, 4, 1, 1, 0)]
    assert "red 0  blue 4\n" in text_of(hill, 7, None)
    assert "\nhill at 3, 4: stand within 1, blue's, 35% for red\nwell at 7, 1: work within 0\n" in text_of(hill, 7, 0)
    assert paint(hill, 7, (0,), (7, 1), PALETTE["neutral"]) > 0.05
    assert paint(hill, 7, (1,), (7, 1), PALETTE["neutral"]) == 0
    rings = [axes.collections[0].get_offsets().tolist() for axes in envs.plots.positions(hill).axes[:2]]
    assert rings == [[[7, 1], *rings[1]], [[x, 4] for x in range(1, 6)]]


def test_a_running_arena_is_drawn_as_its_replay_is(hill):
    branch = hill.branch(7, "idle", backend="numpy")
    for view in ((None, None), (0, None), (1, None), (1, 1)):
        drawn = envs.Renderer(branch, team=view[0], session=view[1]).render("ansi")
        assert drawn == scene_text(hill._scenery.backdrop, hill._scenes(*view)[7])
    assert "seen by red\n" in text_of(hill, 0, 0)
    assert "seen by all of blue together\n" in text_of(hill, 0, 1)


def test_a_view_is_told_only_its_own_messages_and_events(hill):
    truth, red, blue, speaker, listener = (log_of(hill, *view) for view in [(None,), (0,), (1,), (1, 0), (1, 1)])
    assert {(0, "whisper (told to blue_1)"), (3, "moved: cell (2, 4), count 1 (told to red)")} < set(truth)
    assert {(1, "red_0 says 1"), (2, "blue_1 hears 1 from blue_0"), (4, "blue takes hill")} < set(truth)
    assert (3, "moved: cell (2, 4), count 1") in red
    assert not re.search("whisper|blue_. (says|hears)", str(red))
    assert {(0, "whisper"), (1, "blue_0 says 1"), (2, "blue_1 hears 1 from blue_0")} < set(blue)
    assert not re.search("moved|red_. says", str(blue))
    assert not re.search("whisper|hears . from", str(speaker))
    assert not re.search("says", str(listener))


def test_a_bubble_is_at_the_speaker_or_else_at_whoever_hears_it(hill):
    def shown(replay, *view):
        return bubbles(replay._scenery.backdrop, replay._scenes(*view)[3])

    assert [shown(hill, *view) for view in [(None,), (0,), (1, 1)]] == [{0: "2", 2: "2"}, {0: "2"}, {2: "1"}]
    walled = YARD.override(map="1#1..\n.#...\n.....\n...22")
    apart = hill_game(scenario=walled, mods=None, vision="private", max_cycles=3)
    assert shown(apart, 0, 1) == {1: "red_0: 2"}
    assert "hears 2 from red_0" in text_of(apart, 3, 0, 1)
    silent = hill_game(radio=False, max_cycles=3)
    assert paint(hill, 3, (0,), (2, 1), PALETTE["text"]) > paint(silent, 3, (0,), (2, 1), PALETTE["text"]) + 0.1


class Thief:
    """Runs east, and back with the flag."""

    def act(self, state):
        return np.where(state.me.carrying > 0, RUN + 6, RUN + 2)


def test_a_flag_is_drawn_where_it_lies_and_with_its_carrier():
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1}]
    game = envs.Scenario(map=".........\n*.1.....*\n........2", teams=teams, mods=["ctf-v0"], objective={"score": 1})
    replay = envs.record(Thief(), "idle", scenario=game, backend="numpy")
    tick = int(replay.truth.units.carrying[:, 0].argmax()) + 2
    beside = int(replay.truth.units.x[tick, 0]) + 1, 1
    assert text_of(replay, 0, None).count("|>") == 2
    assert [site.label for site in replay._scenes(None)[tick].sites] == ["", "base", "flag"]
    assert paint(replay, 0, (0,), (8, 1), TEAM_COLORS["blue"]) > 0.1
    assert paint(replay, tick, (0,), (8, 1), TEAM_COLORS["blue"]) < 0.02
    assert paint(replay, tick, (0,), beside, TEAM_COLORS["blue"]) > 0.02
    ending = ["captured: owner blue", "red scores, and has 1", "red wins: the score reached 1"]
    assert [line for _, line in log_of(replay, 1)[-3:]] == ending


class Judge(envs.Mod):
    def tick(self, world):
        world.sides.score[:, 0] += 7 * (world.match.tick == 2)
        world.end(world.match.tick == 3, winner=1)


def test_a_score_and_an_end_that_a_mod_gives_are_told_in_a_mode_without_a_score():
    replay = envs.record(Talker(), scenario=YARD.override(respawn=0), mods=[Judge], backend="numpy")
    assert "red 2  blue 2  seen" in text_of(replay, 1, 0)
    assert "red 2 alive, score 7  blue 2 alive, score 0" in text_of(replay, 2, 0)
    assert log_of(replay, None)[-1] == (3, "blue wins: a mod ended the game")


def test_a_map_is_drawn_without_the_code_of_its_mod():
    assert "*" in envs.render.map_text("ctf")
    assert envs.render.map_picture(envs.load_scenario(YARD, mods=[Hill]).without_code(), size=128).any()
