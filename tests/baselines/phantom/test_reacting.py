"""A phantom mimes while its game is its player's, and improvises where it is not."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.phantom import (
    Histories,
    Location,
    MatchSource,
    Phantom,
    State,
    StateMonitor,
    Surroundings,
    phantom_of,
)
from fogline.baselines.phantom.danger import NEARNESS, NOBODY, danger_around
from fogline.baselines.phantom.likeness import ghost_of, on_trail, record_games

pytestmark = pytest.mark.filterwarnings("ignore:world 0 was edited")  # The fights are staged.

HALL = "1" + "." * 20 + "2"
WATCH = ["face E", "idle"] * 8


def recorded(fight, own, *others):
    """A script for the first unit, and for each of the next ones a text that it repeats."""
    with envs.Recorder(fight.arena) as recorder:
        for text in own:
            fight.play(text, *others)
        return recorder.replay()


def haunt(fight, phantom, ticks, *others):
    """The phantom plays the first unit, and the next ones repeat their texts. Returns its sources and Actions."""
    said = []
    for _ in range(ticks):
        own = phantom.act(fight.state().select(sessions=0))[0, 0]
        actions = [own, *(fight.action(unit, text) for unit, text in enumerate(others, 1))]
        fight.arena.step([actions + [0] * (fight.arena.num_units - len(actions))])
        said.append((phantom.explain()[0]["source"], phantom.explain()[0]["action"]))
    return said


@pytest.mark.parametrize("reactive", [True, False])
def test_it_answers_an_enemy_that_its_player_never_met(reactive):
    fight = Fight(HALL, units={"x": [0, 1]})
    haunt(fight, phantom_of(recorded(Fight(HALL), WATCH), "red", reactive=reactive), 6, "jab")
    assert (fight.health[1] < 100) == reactive


def test_it_answers_blows_that_its_player_did_not_take():
    fight = Fight("12")
    said = haunt(fight, phantom_of(recorded(Fight("12"), WATCH), "red"), 6, "jab")
    assert [source == "queue" for source, _ in said] == [True] + [False] * 5
    assert fight.health[1] < 100


def test_it_stands_under_the_very_blows_that_its_player_stood_under():
    said = haunt(Fight("12"), phantom_of(recorded(Fight("12"), WATCH[:6], "jab"), "red"), 6, "jab")
    assert said == [("queue", "face"), ("queue", "idle")] * 3


def test_it_walks_past_an_enemy_that_its_player_walked_past():
    drawing = "1" + "." * 12 + "\n......2......"
    fight = Fight(drawing)
    haunt(fight, phantom_of(recorded(Fight(drawing), ["run E"] * 12), "red"), 12)
    assert (fight.x[0], fight.health) == (12, [100, 100])


def test_an_enemy_at_the_end_of_its_players_run_does_not_excuse_one_halfway():
    drawing = "1" + "." * 20 + "\n" + "." * 20 + "2"
    fight = Fight(drawing, units={"x": [0, 9], "y": [0, 1]})
    haunt(fight, phantom_of(recorded(Fight(drawing), ["run E"] * 20), "red"), 12)
    assert fight.health[1] < 100


def test_after_the_fight_it_joins_its_player_in_the_present():
    drawing = "1" + "." * 20 + "22"
    script = ["face N", "idle", "face S", *["idle"] * 20]
    fight = Fight(drawing, units={"x": [0, 1, 22], "health": [100, 10, 100]})
    said = haunt(fight, phantom_of(recorded(Fight(drawing), script), "red"), 12)
    assert fight.health[1] == 0
    assert said[0][0] != "queue"
    assert said[-1] == ("queue", "idle")


@pytest.mark.parametrize(("then", "now", "stays"), [("idle", "idle", 1), ("idle", "run E", 0), ("run E", "run E", 1)])
def test_it_goes_along_if_its_allies_leave_and_its_players_did_not(then, now, stays):
    drawing = "11" + "." * 30 + "2"
    fight = Fight(drawing)
    haunt(fight, phantom_of(recorded(Fight(drawing), WATCH[:12], then), "red_0"), 12, now)
    assert (fight.x[0] == 0) == stays


def test_it_keeps_following_a_teammate_whom_it_trails():
    fight = Fight("111" + "." * 30 + "2")
    phantom = Phantom(StateMonitor(MatchSource(fight.arena, 0)), "red_1")
    haunt(fight, phantom, 1)
    for text in ["face N", *["run E"] * 8]:
        fight.play("idle", text, "run E")
    assert {source for source, _ in haunt(fight, phantom, 16)} == {"queue"}
    assert fight.x[0] == fight.x[1] - 1


def test_in_a_raid_it_follows_only_a_player_who_was_sent_to_its_own_site():
    replays = record_games("raid", "rush", "idle", 1, seed=0)
    (site,) = set(replays[0].events[replays[0].events.team == 0].field(envs.EventKind.QUEST, "site"))
    arena, ghost = envs.Arena("raid", 16, threads=1), phantom_of(replays, "red")
    arena.reset(seed=1)
    ghost.act(state := arena.teams[0].world_state)
    follows = [ghost.explain(world)[0]["source"] == "queue" for world in range(16)]
    assert follows == (state.site == site).tolist()
    assert 0 < sum(follows) < 16


@pytest.mark.parametrize(
    ("life", "least", "most"), [("cast:jab run cast:jab face", 1, 1), ("cast:jab run face", 0.1, 0.5)]
)
def test_it_presses_its_attacks_if_its_player_did(life, least, most):
    histories, states = Histories(), [State(Location(9, 0), key) for key in life.split() * 30]
    for triple in zip(states, states[1:], states[2:], strict=False):
        histories.of("ann", "brawler", 0).record(*triple)
    said = [note for seed in range(4) for note in haunt(Fight("12"), Phantom(histories=histories, seed=seed), 9)]
    assert least <= np.mean([action == "cast:jab" for _, action in said]) <= most


@pytest.mark.parametrize("vision", ["fog", "full", "private"])
def test_the_danger_that_a_monitor_keeps_is_the_one_that_the_player_knew(vision):
    arena = envs.Arena("raid", 2, vision=vision, threads=1, autoreset=False)
    source, seating, met = MatchSource(arena, 1), seated(arena, "rush"), False
    arena.reset(seed=0)
    for _ in range(16):
        source.drain()
        arena.step(seating.act())
        (moment,), state = source.drain(), arena.teams[1].world_state
        known = np.hstack([danger_around(Surroundings(each, 0)).reshape(2, -1, 3) for each in state.apart()])
        alive = moment.present
        assert np.array_equal(moment.danger[alive], known.reshape(-1, 3)[moment.player[alive]])
        assert np.array_equal(moment.site, state.select(sessions=0).site.repeat(4))
        met |= (moment.danger[:, NEARNESS] > -NOBODY).any()
    assert met


def test_it_retraces_its_players_steps_until_an_enemy_appears():
    (replay,) = record_games("skirmish", "goap", "goap", 1, seed=1)
    ghost, oracle = (on_trail(replay, policy, "rush", range(8)) for policy in (ghost_of([replay], "v2"), "oracle"))
    assert ghost[0, 0] / ghost[0, 1] > 0.95
    assert ghost[1, 0] / ghost[1, 1] > 2 * oracle[1, 0] / oracle[1, 1]
