"""A ghost whose history has nothing for where it is."""

from collections import Counter

import numpy as np
import pytest
from staging import KITS, Fight, scenario_on

from fogline import envs
from fogline.baselines.phantom import ActionOracle, Histories, Location, Phantom, State, phantom_of
from fogline.baselines.phantom.factories import SETTINGS
from fogline.baselines.phantom.sources import fingerprints
from fogline.envs.actions import FACE, IDLE, SNEAK, action_key

pytestmark = pytest.mark.filterwarnings("ignore:world 0 was edited")  # The fights are staged.

HALL = "1" + "." * 40 + "2"
ANOTHER_MAP = 12345


def remembered(*lives, kit="brawler", game_map=ANOTHER_MAP, player="ann", histories=None):
    """Histories of lives that were spent far from where the phantoms stand. Each is its Actions' keys in a row."""
    histories = Histories() if histories is None else histories
    for life in lives:
        states = [State(Location(30, 0), key) for key in ["idle", "idle", *life.split()]]
        for triple in zip(states, states[1:], states[2:], strict=False):
            histories.of(player, kit, game_map).record(*triple)
    return histories


def hall(worlds):
    arena = envs.Arena(scenario_on(HALL, kits={"brawler": KITS["brawler"]}), worlds, backend="numpy")
    arena.reset(seed=0)
    with arena.edit(restart=True) as world:
        world.units.health[:], world.units.facing[:] = 40, 2
    return arena


def first_choices(phantom, worlds=600):
    phantom.act(hall(worlds).teams[0].world_state)
    return Counter((note["source"], note["action"]) for world in range(worlds) for note in phantom.explain(world))


def executed(fight, phantom, ticks):
    keys = []
    for _ in range(ticks):
        action = phantom.act(fight.state())[0, 0]
        assert not fight.arena.step([[action, 0]]).illegal.any()
        keys.append(action_key(action, KITS["brawler"]["skills"], 4))
    return keys


def running_oracle():
    oracle = ActionOracle()
    oracle.record("idle", "idle", "run")
    return oracle


def test_it_draws_an_action_as_often_as_its_player_did():
    picks = first_choices(Phantom(histories=remembered(*["sneak"] * 30, *["potion"] * 10)))
    assert set(picks) == {("manner", "sneak"), ("manner", "potion")}
    assert 410 < picks["manner", "sneak"] < 490


def test_what_came_next_counts_for_more_than_what_was_common():
    picks = first_choices(Phantom(histories=remembered(*["sneak run face run face run"] * 20)))
    assert picks["manner", "sneak"] > 550


@pytest.mark.parametrize(
    ("manner", "kit", "expected"),
    [
        (True, "brawler", ("manner", "sneak")),
        (False, "brawler", ("oracle", "run")),
        (True, "ranger", ("oracle", "run")),
    ],
)
def test_the_manner_of_its_own_kit_comes_before_the_oracle(manner, kit, expected):
    phantom = Phantom(histories=remembered("sneak", kit=kit), oracle=running_oracle(), manner=manner)
    assert set(first_choices(phantom, 20)) == {expected}


def test_it_has_only_its_own_players_manner():
    histories = remembered("run", player="bob", histories=remembered("sneak"))
    assert set(first_choices(Phantom(None, "ann", histories=histories), 20)) == {("manner", "sneak")}


def test_the_manner_shown_on_this_map_comes_before_that_of_others():
    here = fingerprints(hall(1).rules)[0]
    histories = remembered("potion", game_map=here, histories=remembered(*["sneak"] * 9))
    assert set(first_choices(Phantom(histories=histories), 20)) == {("manner", "potion")}


def test_it_follows_a_history_that_grows():
    histories = Histories()
    phantom = Phantom(histories=histories, oracle=running_oracle())
    assert set(first_choices(phantom, 5)) == {("oracle", "run")}
    remembered("sneak", histories=histories)
    assert set(first_choices(phantom, 5)) == {("manner", "sneak")}


def test_it_holds_back_what_it_has_overdone():
    """Its player seldom sneaked, but that is all that it ever did after a run."""
    phantom = Phantom(histories=remembered(*["run sneak"] * 10, *["interact run"] * 90))
    arena, begun, sneaking = hall(40), np.zeros(40), np.zeros(40, bool)
    for _ in range(40):
        actions = phantom.act(arena.teams[0].world_state)[:, 0]
        arena.step(np.column_stack([actions, np.zeros_like(actions)]))
        sneaks = (actions >= SNEAK) & (actions < FACE)
        begun += sneaks & ~sneaking
        sneaking = np.where(actions == IDLE, sneaking, sneaks)  # A sneak idles between its steps.
    assert begun.mean() > 0.5
    assert (begun > 1).mean() < 0.1


def test_it_sets_out_again_however_often_it_has_run():
    arena, phantom = hall(40), Phantom(histories=remembered(*["run idle potion idle"] * 20))
    for _ in range(60):
        arena.step(np.hstack([phantom.act(arena.teams[0].world_state), np.zeros((40, 1), int)]))
    assert (arena.world.units.x[:, 0] > 24).mean() > 0.9


def duel_of(script, drawing, players=None):
    fight = Fight(drawing, units={"health": 50})
    with envs.Recorder(fight.arena, players=players) as recorder:
        for texts in script:
            fight.play(*texts)
        return recorder.replay()


@pytest.mark.parametrize(("version", "first"), [("v0", "idle"), ("v1", "sneak"), ("v2", "sneak")])
def test_it_does_not_stand_waiting_for_a_fight_that_is_elsewhere(version, first):
    drawing = ".12" + "." * 29
    replay = duel_of([["jab"], ["jab"], ["jab"], ["jab"], ["sneak W"], ["jab"]], drawing)
    keys = executed(Fight(drawing, units={"x": [1, 31]}), phantom_of(replay, "red", **SETTINGS[version]), 1)
    assert keys == [first]


@pytest.mark.parametrize("version", SETTINGS)
def test_while_its_game_goes_as_the_players_did_it_mimes_exactly(version):
    script = ["run E", "run E", "face N", "sneak E", "idle", "shield", "face S", "potion", "face N", "run E"]
    fight = Fight(HALL, units={"health": 50})
    ghost = phantom_of(duel_of([[text] for text in script], HALL), "red", **SETTINGS[version])
    keys = executed(fight, ghost, len(script))
    assert keys == [text.split()[0].replace("shield", "cast:shield") for text in script]


def test_an_unnamed_opponent_adds_nothing_to_the_ghosts_history():
    replay = duel_of([["run E", "sneak W"], ["face N", "potion"], ["run E", "sneak W"]], HALL)
    ghost = phantom_of(replay, "red")
    executed(Fight(HALL), ghost, 1)
    assert {owner.player: len(history) for owner, history in ghost.histories.items()} == {"unnamed": 3, "blue_0": 3}


def test_a_new_game_begins_with_a_clean_tally():
    phantom = Phantom(histories=remembered("run potion sneak face run"))
    games = [executed(Fight(HALL, units={"health": 40}), phantom, 20) for _ in range(2)]
    assert len(set(games[0])) > 1
    assert np.array_equal(*games)
