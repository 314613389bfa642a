import itertools
from pathlib import Path

import pytest
from own_game import own_game

from fogline import envs
from fogline.agents.keyboard import match
from fogline.baselines import ActionOracle
from fogline.cli.main import main
from fogline.envs.actions import action_key
from fogline.envs.policies import policy_name
from fogline.envs.render.pen import load_pygame

pygame = load_pygame()
QUICK = ["--pace", "10000", "--size", "128", "--seed", "1"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(match, "_CURTAIN", 0)


def type_keys(monkeypatch, keys):
    """Tap one key each frame, through pygame's own queue. None lets a frame pass."""
    keys, get = iter(keys), pygame.event.get

    def tap_and_get():
        if key := next(keys):
            for kind in (pygame.KEYDOWN, pygame.KEYUP):
                pygame.event.post(pygame.event.Event(kind, key=pygame.key.key_code(key)))
        return get()

    monkeypatch.setattr(pygame.event, "get", tap_and_get)
    monkeypatch.setattr(match, "_UNATTENDED_PACE", 1e9)
    monkeypatch.setattr(match, "_FRAMES", 10_000)


def test_a_whole_match_by_keyboard_and_then_one_against_its_phantom(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        type_keys(patch, itertools.chain("wdeqq.", itertools.cycle("d1w2s1a3")))
        assert main(["play", "duel", "--opponent", "rush", "--oracle", "o.json", *QUICK]) == 0
    assert "--opponent phantom:replays/duel-v0-001.fogreplay" in capsys.readouterr().out
    mine = envs.Replay.load("replays/duel-v0-001.fogreplay")
    assert mine.finished
    assert mine.players == ("you", "rush-v0")
    assert mine.verify()
    assert [action_key(a, [], 4) for a in mine.actions[:6, 0]] == ["run", "run", "face", "face", "face", "idle"]
    assert ActionOracle.load("o.json").weight("run", "face", "idle") >= 1

    type_keys(monkeypatch, itertools.repeat("."))
    assert main(["play", "duel", "--team", "blue", "--opponent", "phantom:replays", *QUICK]) == 0
    rematch = envs.Replay.load("replays/duel-v0-002.fogreplay")
    assert rematch.finished
    assert [row[0]["source"] for row in rematch.explanations[:6]] == ["queue"] * 6
    for column in ("x", "y", "facing"):
        assert getattr(rematch.truth.units, column)[6, 0] == getattr(mine.truth.units, column)[6, 0]


def test_by_turns_with_allies_a_chosen_kit_a_pause_and_an_early_exit(monkeypatch):
    type_keys(monkeypatch, [None, "e", None, None, "e", "space", "e", "q", None, "space", None, "escape"])
    options = ["--pace", "0", "--size", "128", "--kit", "mender", "--allies", "rush", "--out", "me.fogreplay"]
    assert main(["play", "skirmish", "--opponent", "idle", *options]) == 0
    replay = envs.Replay.load("me.fogreplay")
    assert (replay.ticks, replay.finished) == (3, False)
    assert sorted(replay.unit_players[:3]) == ["rush-v0", "rush-v0", "you"]
    assert replay.rules.kit_names[replay.truth.units.kit[0, replay.unit_players.index("you")]] == "mender"


def test_a_users_own_game_is_played_with_its_eight_skills(monkeypatch):
    type_keys(monkeypatch, ["6", None, "8", None, "escape"])
    replay, _ = match.play(own_game(), "idle", allies="idle", kit="mage", pace=0, seed=1, size=128)
    unit, rules = replay.unit_players.index("you"), replay.rules
    skills = rules.skill_names[replay.truth.units.kit[0, unit]]
    assert [action_key(action, skills, 6) for action in replay.actions[:, unit]] == ["cast:veil", "cast:rally"]


def test_by_turns_an_impossible_order_costs_no_tick_and_the_bots_are_todays(monkeypatch):
    type_keys(monkeypatch, ["r", None, None, None, "e", None, "escape"])
    assert main(["play", "skirmish", *QUICK, "--pace", "0"]) == 0
    replay = envs.Replay.load("replays/skirmish-v0-001.fogreplay")
    assert replay.ticks == 1
    assert set(replay.unit_players) == {"you", policy_name("utility")}


@pytest.mark.parametrize("driver", ["offscreen", None])
def test_with_no_display_it_says_so(monkeypatch, capsys, tmp_path, driver):
    if driver:  # what SDL falls back on by itself
        monkeypatch.delenv("SDL_VIDEODRIVER")
        monkeypatch.setattr(pygame.display, "get_driver", lambda: driver)
    else:
        pygame.display.quit()
        monkeypatch.setenv("SDL_VIDEODRIVER", "absent")
    assert main(["play", "--opponent", "idle", "--oracle", "o.json"]) == 2
    assert "no display" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--pace=-1", "pace"), ("--kit=bard", "unknown kit"), ("--team=teal", "teal"), ("--out=a.gif", ".fogreplay")],
)
def test_a_bad_option_is_named(capsys, option, cause):
    assert main(["play", "--opponent", "idle", option]) == 2
    assert cause in capsys.readouterr().err


def test_under_private_sight_the_window_shows_the_characters_own_view(monkeypatch):
    screens, screen = [], match.Screen
    monkeypatch.setattr(match, "Screen", lambda *parts: screens.append(screen(*parts)) or screens[-1])
    type_keys(monkeypatch, ["e", None, "e", None, "escape"])
    assert main(["play", "skirmish", "--vision", "private", "--kit", "archer", *QUICK, "--pace", "0"]) == 0
    assert screens[0].renderer.session == screens[0].state.slots.item()
    told = envs.Replay.load("replays/skirmish-v0-001.fogreplay").explanations[0]
    assert sum(bool(each) for each in told) == 5


def test_a_match_with_a_mod_a_radio_and_a_sight_of_ones_own(monkeypatch, capsys):
    type_keys(monkeypatch, [".", ".", "escape"])
    Path("a.toml").write_text('extends = "duel"\n[teams.blue]\nsize = 2\n')
    game = ["--mod", "modded_games:Hill", "--vision", "private,fog", "--radio", "on,off", "--team", "blue"]
    assert main(["play", "a.toml", "--opponent", "idle", "--allies", "idle", *game, *QUICK]) == 0
    assert "fogline play a.toml --mod modded_games:Hill --opponent phantom:" in capsys.readouterr().out
    replay = envs.Replay.load("replays/a-custom-001.fogreplay", mods=["modded_games:Hill"])
    assert (replay.scenario.visions, replay.scenario.radios[0]) == (("fog", "private"), None)
    assert replay.verify()
