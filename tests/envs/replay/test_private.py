"""A game under private sight: its replay, and the view of one unit."""

import base64
import dataclasses
import gzip
import json
import re

import numpy as np
import pytest
from staging import Fight

from fogline import envs
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventKind, Events

# red_0 is walled off from red_1 and the enemy.
APART = """
    1.#.1.2
    ..#....
"""


def apart(*actions, vision="private", **units):
    fight = Fight(APART, vision=vision, units={"facing": ["S", "E", "W"], **units})
    recorder = envs.Recorder(fight.arena)
    recorder._verifies = False  # It is staged.
    for action in actions:
        fight.play("idle", action, "idle")
    return fight.arena, recorder.replay()


def views_of(replay, path):
    """The views that the page holds, by team and unit."""
    packed = re.search(r'id="match".*?>(.*?)<', replay.save(path).read_text(encoding="utf-8"))[1]
    match = json.loads(gzip.decompress(base64.b64decode(packed)))
    for view in match["views"]:
        for scene in view["scenes"]:
            scene["figures"] = [match["figures"][number] for number in scene["figures"]]
    return {(view["team"], view["unit"]): view for view in match["views"]}


@pytest.mark.parametrize("name", ["control", "raid", "royale"])
def test_a_stored_game_gives_back_the_truth_and_what_each_session_knew(name, tmp_path):
    arena = envs.Arena(name, threads=1, vision="private", max_cycles=60, autoreset=False)
    recorder, bot, team = envs.Recorder(arena), envs.make_policy("rush"), arena.teams[-1]
    renderers = [envs.Renderer(arena, team=team.name, session=session, size=128) for session in (1, None)]
    step, worlds, views, texts = arena.reset(seed=5), [], [], []
    while True:
        worlds.append(arena.world.take(np.array([0])))
        views.append(step.observations[0, team.units].copy())
        texts.append([renderer._scene() for renderer in renderers])
        if recorder.replays:
            break
        step = arena.step(np.hstack([bot.act(one) for each in arena.teams for one in each.world_state.apart()]))
    replay = envs.Replay.load(recorder.replay().save(tmp_path / "game.fogreplay"))

    for table, columns in {
        "units": (*OUTWARD, *INWARD, "cooldown", "dealt", "taken", "healed", "fate"),
        "sides": ("score", "site", "work", "hold", "rank"),
        "points": ("owner", "claimant", "progress"),
    }.items():
        for column in columns:
            live = np.concatenate([getattr(world, table).columns[column] for world in worlds])
            np.testing.assert_array_equal(getattr(replay.truth, table).columns[column], live, err_msg=column)
    for state, seen in zip(replay.world_states(f"{team.name}_1"), views, strict=True):
        np.testing.assert_array_equal(state.observations[0], seen[1:2])
    np.testing.assert_array_equal(next(replay.world_states(team.name)).observations[0], views[0])
    for live, *stored in zip(texts, replay._scenes(team.id, 1), replay._scenes(team.id), strict=True):
        for one, other in zip(live, stored, strict=True):
            assert ([f for f in one.figures if f.alive], one.open) == (
                [f for f in other.figures if f.alive],
                other.open,
            )
    assert not replay.table().duplicated(["id", "session"]).any()
    assert replay.verify(backend=None)


@pytest.mark.filterwarnings("ignore:world 0 was edited")
def test_a_raids_work_is_in_the_truth_while_nobody_is_at_the_site():
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    scenario = envs.Scenario(map="1.........*\n###########\n*.........2", teams=teams, mode="raid", vision="private")
    arena, work = envs.Arena(scenario, autoreset=False), []
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    with arena.edit() as world:
        cell = arena.rules.boards.objective_cell[0, world.sides.site[0, 0]]
        world.units.y[0, 0], world.units.x[0, 0] = divmod(cell, arena.rules.side)
    away = "run W" if arena.world.units.x[0, 0] else "run E"
    for action in ["interact"] * 2 + [away] * 8:
        arena.step(np.array([[envs.actions.action_label_index(action), 0]]))
        work.append(arena.world.sides.work[0, 0])
    replay = recorder.replay()
    assert replay.events[replay.events.team == 0].field(EventKind.QUEST, "work")[-1] == -1
    assert replay.truth.sides.work[1:, 0].tolist() == work
    assert work[-1] == 2


def test_a_units_view_does_not_change_with_what_only_an_ally_knows(tmp_path):
    games = [apart("idle", "idle", "idle"), apart("run E", "jab", "run S", health=[100, 60, 40], mana=[100, 20, 100])]

    def differs(**view):
        live = [envs.Renderer(arena, size=140, **view) for arena, _ in games]
        stored = [list(replay.frames(size=140, **view)) for _, replay in games]
        pictures, texts = ([renderer.render(mode) for renderer in live] for mode in ("rgb_array", "ansi"))
        return [not np.array_equal(*pair) for pair in (pictures, texts, stored)]

    assert not any(differs(team="red", session=0))
    assert all(differs(team="red_1"))
    assert all(differs(team="red"))
    one, other = (views_of(replay, tmp_path / "match.html") for _, replay in games)
    assert one[0, 0] == other[0, 0]
    assert one[0, 1]["log"] != other[0, 1]["log"]


def test_a_unit_sees_an_ally_from_outside_and_the_team_knows_all_together():
    fight = Fight("1.1.#2", vision="private", units={"facing": ["E", "E", "W"]})
    alone, together = (envs.Renderer(fight.arena, team=team) for team in ("red_0", "red"))
    assert [(figure.unit, figure.mana is None) for figure in alone._scene().figures] == [(0, False), (1, True)]
    assert [(figure.unit, figure.mana is None) for figure in together._scene().figures] == [(0, False), (1, False)]
    assert "seen by red_0" in alone.render("ansi")
    assert "seen by all of red together" in together.render("ansi")


def test_under_shared_sight_a_units_view_is_its_teams():
    arena, replay = apart("run E", vision="fog")
    assert envs.Renderer(arena, team="red_0").render("ansi") == envs.Renderer(arena, team="red").render("ansi")
    assert np.array_equal(list(replay.frames("red", 128, session=0)), list(replay.frames("red", 128)))
    assert next(replay.world_states("red", session=1)).slots.tolist() == [1]


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        ({"session": 0}, "give the team too"),
        ({"team": "red", "session": 2}, "session must"),
        ({"team": "red_2"}, "unknown unit 'red_2'"),
        ({"team": "red_1", "session": 0}, "red_1 is session 1"),
    ],
)
def test_a_view_that_is_nobodys_is_refused(view, cause, tmp_path):
    arena, replay = apart("idle")
    with pytest.raises(envs.InputError, match=cause):
        envs.Renderer(arena, **view)
    with pytest.raises(envs.InputError, match=cause):
        replay.save(tmp_path / "match.html", **view)


def test_events_of_no_session_or_too_few_of_one_are_refused(tmp_path):
    _, replay = apart("idle")
    events = replay.events
    for odd, cause in [
        (Events(events.id, events.payload, events.session * np.int8(2)), "an event's session is 2"),
        (events[(events.session != 1) | (events.kind != EventKind.CLOCK)], "clock events of session 1 of team 0"),
        (Events(events.id, events.payload), "don't fit"),
    ]:
        with pytest.raises(envs.InputError, match=cause):
            envs.Replay.load(dataclasses.replace(replay, events=odd).save(tmp_path / "odd.fogreplay"))
