"""A policy plays some units of its team, and an ally plays the others."""

import json
import shlex

import numpy as np
import pytest

from fogline import envs
from fogline.cli.main import main
from fogline.envs.actions import POTION
from fogline.training import evaluate, gauntlet
from fogline.training.evaluation.schedule import make_schedule

SKIRMISH = envs.load_scenario("skirmish")
SIZE = SKIRMISH.teams[0].size
BRIEF = SKIRMISH.override(clock=2, zone=False)


class Spy:
    """Notes whom it is asked for: in the object, and in the class."""

    everyone: list

    def __init__(self, name="spy", action=0):
        self.name, self.action, self.asked, self.keys = name, action, set(), set()

    def act(self, state):
        if not self.asked:
            Spy.everyone.append(self)
        self.asked.add((state.team, tuple(state.slots.tolist())))
        self.keys.update(state.key.ravel().tolist())
        return np.full(state.shape, self.action)


@pytest.fixture(autouse=True)
def spies(monkeypatch):
    monkeypatch.setattr(Spy, "everyone", [], raising=False)
    return Spy.everyone


@pytest.mark.parametrize("learners", [None, 2])
def test_each_player_is_asked_for_its_own_units_of_one_team(spies, learners):
    spy = Spy()
    result = evaluate(spy, spy, BRIEF, 2, allies=spy, learners=learners)
    slots, count = tuple(range(SIZE)), learners or 1
    expected = [[(team, part)] for team in (0, 1) for part in (slots[:count], slots[count:], slots)]
    assert sorted(list(each.asked) for each in spies) == sorted(expected)
    assert (result.allies, result.learners) == (("spy",), count)


def test_the_seeds_take_the_allies_in_turn_and_the_table_says_who_really_played(spies):
    result = evaluate("idle", "idle", BRIEF, 12, allies=[Spy("a"), Spy("b"), Spy("c")])
    assert "".join(result.table().ally) == "aabbccaabbcc"
    arena = envs.Arena(BRIEF, 12)
    arena.reset(seed=result.game_seeds)
    for spy in spies:
        ((team, _),) = spy.asked
        assert spy.keys == set(arena.teams[team].world_state.key[result.table().ally == spy.name].ravel().tolist())
    assert len(spies) == 6


def test_no_seed_has_the_same_row_on_both_sides():
    schedule = make_schedule(2, 40, seed=0, allies=2)
    red, _, blue, _ = (schedule.seeds[games] for games in schedule.rounds(["a", "b"]))
    assert set(red) == set(blue)
    assert not (red == blue).any()


def test_only_the_speed_depends_on_the_batch_and_the_back_end():
    scenario, allies = SKIRMISH.override(clock=40), ("rush", "random")
    result = evaluate("random", "rush", scenario, 8, allies=allies, learners=2, backend="numpy")
    assert result == evaluate("random", "rush", scenario, 8, num_worlds=1, allies=allies, learners=2)
    assert result != evaluate("random", "rush", scenario, 8, allies=allies[::-1], learners=2, backend="numpy")


def test_what_allies_do_is_not_booked_to_the_policy():
    result = evaluate("idle", "idle", BRIEF, 2, allies=Spy("idle-v0", action=POTION), stats=True)
    assert (result.illegal, result.opponent_illegal, result.to_dict()["ally_illegal"]) == (0, 0, 2 * 2 * (SIZE - 1))
    allied = result.stats[result.stats.player == "idle-v0 (ally)"]
    assert allied.unit.tolist() == [f"{team}_{slot}" for team in ("red", "blue") for slot in range(1, SIZE)]
    assert evaluate(Spy(action=POTION), "idle", BRIEF, 2, allies="idle", learners=2).illegal == 2 * 2 * 2


def test_the_result_names_the_allies_also_when_flipped():
    twice = Spy()
    result = evaluate("idle", "idle", BRIEF, 8, allies=[twice, Spy(), twice, "rush"])
    assert list(result.ally_scores) == result.to_dict()["allies"] == ["spy", "spy #2", "rush-v0"]
    assert repr(result).startswith("idle-v0 (1 unit, beside spy or spy #2 or rush-v0) scores")
    assert result.flipped().allies == ()
    assert "against idle-v0 (1 unit, beside spy" in repr(result.flipped())
    assert result.flipped().flipped() == result


@pytest.mark.parametrize(
    ("scenario", "options", "cause"),
    [
        (BRIEF, {"learners": 1}, "needs allies"),
        (BRIEF, {"learners": SIZE + 1}, "too many"),
        (BRIEF, {"allies": "rush", "learners": SIZE}, "no unit to an ally"),
        (BRIEF, {"allies": "rush", "learners": 0}, "learners"),
        (BRIEF, {"allies": []}, "empty"),
        (BRIEF, {"allies": ["rush", "rsuh"]}, "did you mean"),
        ("duel", {"allies": "rush"}, "duel-v0 has 1 unit"),
    ],
)
def test_refusals(scenario, options, cause):
    with pytest.raises(envs.InputError, match=cause):
        evaluate("idle", "idle", scenario, 2, **options)


def test_the_whole_team_needs_no_allies():
    assert evaluate("idle", "idle", BRIEF, 2, learners=SIZE) == evaluate("idle", "idle", BRIEF, 2)


def test_the_gauntlet_plays_the_games_that_evaluate_would():
    options = {"allies": ["rush", "idle"], "learners": 2, "backend": "numpy"}
    found = gauntlet("random", BRIEF, 4, **options)
    assert found.evaluations["rush-v0"] == evaluate("random", "rush", BRIEF, 4, **options)
    summary = json.loads(found.to_json())
    assert (summary["allies"], summary["learners"]) == (["rush-v0", "idle-v0"], 2)
    assert np.mean(list(summary["ally_scores"].values())) == pytest.approx(found.mean)
    assert "2 units, beside rush-v0 or idle-v0" in repr(found)


def test_the_command_shows_a_lost_game_with_its_allies(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert main(shlex.split("eval idle rush --scenario skirmish --games 4 --allies random idle --learners 2")) == 0
    printed = capsys.readouterr().out
    assert "By ally: random-v0" in printed
    replay = envs.Replay.load(shlex.split(printed.rpartition("lost: fogline watch ")[2])[0])
    result = evaluate("idle", "rush", SKIRMISH, 4, allies=["random", "idle"], learners=2)
    assert result.scores.argmin() == 0
    assert (replay.ticks, replay.seed) == (result.ticks[0], result.game_seeds[0])
    assert replay.unit_players == ("idle-v0",) * 2 + ("random-v0",) * (SIZE - 2) + ("rush-v0",) * SIZE
    assert replay.verify()


@pytest.mark.parametrize("command", ["eval idle rush", "gauntlet idle"])
@pytest.mark.parametrize(("words", "cause"), [("--allies rush", "no unit to an ally"), ("--allies", "empty")])
def test_the_commands_refuse_in_one_line(capsys, command, words, cause):
    assert main(f"{command} {words}".split()) == 2
    assert cause in capsys.readouterr().err
