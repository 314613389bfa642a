"""A game under private sight: its replay, and the view of one unit."""

import base64
import dataclasses
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box
from staging import Fight

from fogline import envs
from fogline.envs.actions import DIRECTION_NAMES, INTERACT, RUN
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventKind, Events

# red_0 is shut off from red_1 and the enemy.
APART = """
    1.#.1.2
    ..+....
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
    for view, told in zip(match["views"], match["part"]["views"], strict=True):
        view |= told
        for scene in view["scenes"]:
            scene["figures"] = [match["part"]["figures"][number] for number in scene["figures"]]
    return {(view["team"], view["unit"]): view for view in match["views"]}


@pytest.mark.parametrize("name", ["control", "raid", "royale"])
def test_a_stored_game_gives_back_the_truth_and_what_each_session_knew(name, tmp_path):
    arena = envs.Arena(name, threads=1, vision="private", max_cycles=60, autoreset=False)
    recorder, bot, team = envs.Recorder(arena), envs.make_policy("rush"), arena.teams[-1]
    renderers = [envs.Renderer(arena, team=team.name, session=session, size=128) for session in (1, None)]
    step, worlds, views, scenes = arena.reset(seed=5), [], [], []
    while True:
        worlds.append(arena.world.take(np.array([0])))
        views.append(step.observations[0, team.units].copy())
        scenes.append([renderer._scene() for renderer in renderers])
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
    for live, *stored in zip(scenes, replay._scenes(team.id, 1), replay._scenes(team.id), strict=True):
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
    scenario = envs.Scenario(map="1.........*\n...........\n*.........2", teams=teams, mode="raid", vision="private")
    arena, work = envs.Arena(scenario, autoreset=False), []
    recorder = envs.Recorder(arena)
    arena.reset(seed=0)
    with arena.edit() as world:
        cell = arena.rules.boards.objective_cell[0, world.sides.site[0, 0]]
        world.units.y[0, 0], world.units.x[0, 0] = divmod(cell, arena.rules.side)
    away = RUN + DIRECTION_NAMES.index("W" if arena.world.units.x[0, 0] else "E")
    for action in [INTERACT] * 2 + [away] * 8:
        arena.step(np.array([[action, 0]]))
        work.append(arena.world.sides.work[0, 0])
    replay = recorder.replay()
    assert replay.events[replay.events.team == 0].field(EventKind.QUEST, "work")[-1] == -1
    assert replay.truth.sides.work[1:, 0].tolist() == work
    assert work[-1] > 0


def test_a_units_view_does_not_change_with_what_only_an_ally_knows(tmp_path):
    games = [apart("idle", "idle", "idle"), apart("run E", "jab", "run S", health=[100, 60, 40], mana=[50, 20, 50])]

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
    fight = Fight("1.1.+2", vision="private", units={"facing": ["E", "E", "W"]})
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


@pytest.mark.parametrize(("name", "sessions"), [("replay-v2", {-1}), ("replay-v2-private", {0, 1})])
def test_the_samples_of_version_2_open_and_verify(name, sessions):
    replay = envs.Replay.load(Path(__file__).parents[2] / "samples" / f"{name}.fogreplay")
    assert set(replay.events.session.tolist()) == sessions
    assert replay.events.field(EventKind.COMBAT, "damage").sum() > 0
    assert all("scores" in note for note in replay.explanations[0][:2])
    assert envs.plots.utility_curves(replay, "red_1").axes
    assert envs.plots.positions(replay).axes
    assert replay.verify()


def test_each_session_keeps_its_own_explanation():
    class Counting:
        def act(self, state):
            self.slots = state.slots.tolist()
            return np.zeros(state.shape, int)

        def explain(self, world):
            return [{"slot": slot} for slot in self.slots]

    replay = envs.record(Counting(), scenario="skirmish", vision="private", max_cycles=1, backend="numpy")
    assert replay.explanations == [[{"slot": slot} for slot in range(replay.rules.teams.size[0])] * 2]


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_a_game_with_its_own_observation_and_reward_is_recorded(vision):
    class Health:
        def space(self, rules):
            return Box(0, np.inf, (1,))

        def __call__(self, state):
            return state.me.health[..., None].astype(np.float32)

    own = {"observation": Health(), "reward": lambda state: state.me.dealt.astype(np.float32)}
    arena = envs.Arena("skirmish", 2, backend="numpy", vision=vision, max_cycles=3, **own)
    arena.reset(seed=0)
    with envs.Recorder(arena, world=1) as recorder:
        for _ in range(6):
            arena.step(np.full((2, arena.num_units), RUN + 2))
    assert [(replay.ticks, replay.verify()) for replay in recorder.replays] == [(3, True)] * 2
