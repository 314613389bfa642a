"""The three render modes, from the all-seeing view and from a team's."""

import copy
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from staging import Fight, seated

from fogline import envs
from fogline.envs.render import save_picture, write_gif
from fogline.envs.render.pen import load_pygame
from fogline.envs.render.style import TEAM_COLORS, team_colors

WALLED = """
    1..#...
    ...+..2
    ...#...
"""


def text_of(renderer):
    return re.sub(r"\x1b\[[0-9;]*m", "", renderer.render("ansi"))


def shows(renderer, cell, team):
    """Whether a cell is mostly painted in a team's own colour."""
    x, y = renderer.center_of(cell)
    reach = (renderer.center_of((1, 0))[0] - renderer.center_of((0, 0))[0]) // 3
    patch = renderer.render()[y - reach : y + reach, x - reach : x + reach]
    return (patch == tuple(bytes.fromhex(TEAM_COLORS[team][1:]))).all(axis=-1).mean() > 0.2


def test_a_team_sees_its_own_units_and_no_hidden_enemy():
    arena = Fight(WALLED).arena
    for team, expected in [(None, [True, True]), ("red", [True, False]), (1, [False, True])]:
        renderer = envs.Renderer(arena, team=team, size=280)
        assert [shows(renderer, (0, 0), "red"), shows(renderer, (6, 1), "blue")] == expected


def test_what_a_team_cannot_know_leaves_its_view_unchanged():
    plain = Fight(WALLED).arena
    other = Fight(WALLED, units={"x": [0, 5], "health": [100, 30], "kit": ["brawler", "ranger"]}).arena
    for mode in ("rgb_array", "ansi"):
        for team, alike in (("red", True), (None, False)):
            views = [envs.Renderer(arena, team=team, size=140).render(mode) for arena in (plain, other)]
            assert np.array_equal(*views) == alike


def test_text_shows_fog_doors_wind_ups_and_ghosts():
    fight = Fight("12....#+\n......##", sight={"radius": 5, "near": 1, "memory": 3})
    renderer = envs.Renderer(fight.arena, team="red")
    fight.play("slam")
    heading, row, _, mine, _ = text_of(renderer).splitlines()
    assert heading == "custom  tick 1/100  red 1  blue 1  seen by red"
    assert row == "G→G←. . . . ##++"
    assert mine.split() == ["red_0", "brawler", "100/100", "winding", "up", "slam"]
    fight.play("idle", "run E", times=2)
    fight.play("face W")
    assert text_of(renderer).splitlines()[1] == "G←.   g?    ##++"
    fight.play(times=3)
    assert "blue_0" not in text_of(renderer)


@pytest.mark.parametrize("name", envs.scenario_names())
def test_a_turned_teams_view_agrees_with_the_truth(name):
    replay = envs.record("rush", scenario=name, seed=2, max_cycles=40)
    team, sightings = replay.rules.num_teams - 1, 0
    for truth, view in zip(replay._scenes(None), replay._scenes(team), strict=True):
        seen = {figure.unit: figure for figure in view.figures if figure.alive and not figure.age}
        for real in (figure for figure in truth.figures if figure.alive):
            assert (real.unit in seen) == view.visible[real.y, real.x]
            if known := seen.get(real.unit):
                assert (known.x, known.y, known.facing, known.health) == (real.x, real.y, real.facing, real.health)
                assert (known.mana is not None) == (replay.rules.team_of[real.unit] == team)
                sightings += known.mana is None
        assert {site for site in view.sites if site.label == "site" and name == "raid"} <= set(truth.sites)
        assert {(site.x, site.y) for site in view.sites} <= {(site.x, site.y) for site in truth.sites}
        assert [s.owner for s in view.sites if s.label in "ABC"] == [s.owner for s in truth.sites if s.label in "ABC"]
    assert sightings or name == "raid"  # where the squads need not meet


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_every_mark_of_a_fallen_unit_is_where_it_really_fell(vision):
    replay = envs.record("rush", scenario="skirmish", seed=2, vision=vision)
    truth, enemies = replay.truth.units, 0
    for tick, scene in enumerate(replay._scenes(1)):
        for mark in (figure for figure in scene.figures if not figure.alive):
            assert (mark.x, mark.y, 0) == (
                truth.x[tick, mark.unit],
                truth.y[tick, mark.unit],
                truth.health[tick, mark.unit],
            )
            enemies += replay.rules.team_of[mark.unit] != 1
    assert enemies


def test_a_live_picture_equals_the_replays_and_follows_the_map():
    scenario = envs.load_scenario("control", maps="train").override(generator={"count": 4})
    arena = envs.Arena(scenario, 2, threads=1)
    recorder, renderer, seating = envs.Recorder(arena, 1), envs.Renderer(arena, 1, size=135), seated(arena, "rush")
    maps = set()
    for seed in range(3):
        arena.reset(seed=seed)
        for _ in range(3):
            arena.step(seating.act())
        picture = renderer.render("rgb_array")
        assert (picture.dtype, picture.shape[0] % 2, picture.shape[1] % 2, picture.shape[2]) == (np.uint8, 0, 0, 3)
        assert np.array_equal(picture, list(recorder.replay().frames(size=135))[-1])
        maps.add(int(arena.world.match.map[1]))
    assert len(maps) > 1


def test_cells_and_pixels_map_both_ways():
    renderer = envs.Renderer(Fight("1.\n" + "..\n" * 8 + ".2").arena, size=200)
    cells = [(x, y) for x in range(2) for y in range(10)]
    assert [renderer.cell_at(renderer.center_of(cell)) for cell in cells] == cells
    assert renderer.cell_at((0, 0)) is None


def test_the_window_shows_the_picture_until_it_is_closed(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame, renderer = load_pygame(), envs.Renderer(Fight(WALLED).arena, size=140)
    assert renderer.render("human") is None
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, copy.deepcopy(renderer).render())
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    renderer.render("human")
    renderer.render("human")
    assert not pygame.display.get_init()
    pygame.quit()
    assert np.array_equal(renderer.render(), shown)


def test_pygame_is_loaded_late_and_prints_nothing():
    program = (
        "import sys; from fogline import envs; assert not {'pygame', 'matplotlib'} & set(sys.modules);"
        "arena = envs.Arena(backend='numpy'); arena.reset(); envs.Renderer(arena, size=128).render()"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYGAME")}
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment, check=True)
    assert result.stdout == b""


def test_bad_requests_are_refused():
    arena = envs.Arena("duel", backend="numpy")
    with pytest.raises(envs.InputError, match="cannot render before the first reset"):
        envs.Renderer(arena).render()
    with pytest.raises(envs.InputError, match="choose from: human, rgb_array, ansi"):
        envs.Renderer(arena).render("rgb")
    for options, cause in [({"team": "green"}, "red, blue"), ({"team": 2}, "0 to 1"), ({"world": 1}, "0 to 0")]:
        with pytest.raises(envs.InputError, match=cause):
            envs.Renderer(arena, **options)


def test_pictures_and_gifs_hold_the_frames(tmp_path):
    frames = list(envs.record("rush", scenario="control", max_cycles=4).frames(size=190))
    save_picture(tmp_path / "new" / "last.png", frames[-1])
    assert np.array_equal(Image.open(tmp_path / "new" / "last.png"), frames[-1])
    write_gif(tmp_path / "game.gif", frames, fps=10)
    with Image.open(tmp_path / "game.gif") as gif:
        assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (5, 100, 0)
        gif.seek(4)
        assert np.abs(np.asarray(gif.convert("RGB"), int) - frames[-1]).mean() < 4


def test_teams_get_distinct_colours_and_keep_those_they_are_named_after():
    colors = team_colors(["wolves", "Red", "c", "d", "e", "f", "g", "blue"])
    assert (len(set(colors)), colors[1], colors[7]) == (8, TEAM_COLORS["red"], TEAM_COLORS["blue"])
