"""A pair for `vision` or `radio` stays with the policies, and a table with the teams."""

import json
import shlex

import numpy as np
import pytest
from adapter_rigs import face_to_face
from sample_mods import Talker

from fogline import envs
from fogline.cli.main import main
from fogline.envs.policies.trained_on import TrainedOn, scenario_for, sides_for
from fogline.envs.scenario.by_team import Radio
from fogline.training import balance, evaluate, gauntlet, tournament
from fogline.training.evaluation.worst_game import worst_game

SHORT = envs.load_scenario("skirmish").override(name="short", clock=2, zone=None)
CLOSE = face_to_face(name="close", clock=60)


class BoldWithoutFog:
    def __init__(self):
        self.rush = envs.make_policy("rush")

    def act(self, state):
        return self.rush.act(state) * state.full_vision


def witness(seen, task=None):
    """A policy that notes what each of its teams has."""

    class Witness:
        trained_on = task

        def act(self, state):
            vision = "full" if state.full_vision else "private" if state.private else "fog"
            seen.add((state.team, vision, int(state.rules.teams.symbols[state.team])))
            return np.zeros(state.shape, int)

    return Witness()


def learnt(seat=0, **options):
    return TrainedOn("short", (envs.load_scenario(SHORT, **options),), seat)


def test_the_side_without_fog_wins_every_game_in_whichever_seat():
    def played(vision):
        return evaluate(BoldWithoutFog(), BoldWithoutFog(), CLOSE, games=4, vision=vision)

    assert (played(("full", "private")).score, played(("private", "full")).score) == (1, 0)
    by_team = played({"blue": "full"})
    assert (by_team.score, by_team.seat_scores["blue"]) == (0.5, 1)


def test_a_pair_holds_in_every_arrangement_of_four_teams_and_for_allies():
    ours, allied, theirs = set(), set(), set()
    royale = envs.load_scenario("royale").override(clock=1, zone=None)
    options = {"vision": ("private", "full"), "radio": ({"symbols": 3}, False), "allies": witness(allied)}
    evaluate(witness(ours), witness(theirs), royale, games=6, **options)
    assert ours == allied == {(team, "private", 3) for team in range(4)}
    assert theirs == {(team, "full", 0) for team in range(4)}


def test_a_result_says_who_had_what():
    result = evaluate("idle", "idle", SHORT, games=2, vision=("fog", "private"), radio=({"delay": 2}, False))
    assert "short (shared sight against private sight, radio 8,delay=2 against no radio)" in repr(result)
    assert (result.flipped().vision, result.flipped().radio) == (("private", "fog"), (None, Radio(delay=2)))
    stored = json.loads(result.to_json())
    assert evaluate("idle", "idle", SHORT, games=2, vision=stored["vision"], radio=stored["radio"]) == result
    assert evaluate("idle", "idle", SHORT, games=2, vision=("fog", "fog")) == evaluate("idle", "idle", SHORT, games=2)
    by_team = gauntlet("idle", SHORT, games=2, vision={"red": "private"}, radio=(True, False))
    assert "(private sight for red and shared sight for blue, radio 8 against no radio)" in repr(by_team)
    assert by_team.to_dict()["vision"] == {"red": "private", "blue": "fog"}


def test_a_pair_has_an_arena_to_watch_for_each_side():
    arenas = []
    evaluate("idle", "idle", SHORT, games=2, vision=("fog", "private"), on_arena=arenas.append)
    assert [arena.scenario.visions for arena in arenas] == [("fog", "private"), ("private", "fog")]


def test_a_pair_is_refused_where_it_has_no_meaning(tmp_path):
    with pytest.raises(envs.InputError, match=r"pair for vision .* in a tournament"):
        tournament(["idle", "rush"], vision=("fog", "private"), out=tmp_path)
    with pytest.raises(envs.InputError, match=r"pair for radio .* one policy plays all sides"):
        balance("duel", radio=[True, False])
    with pytest.raises(envs.InputError, match="or a pair, not 4 values"):
        evaluate("idle", "idle", "royale", vision=["fog"] * 4)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("scenario", [None, SHORT.override(name="other", clock=1)])
def test_a_policy_that_learnt_with_a_pair_is_judged_with_it(scenario):
    task = learnt(seat=1, vision=("full", "private"), radio=(False, {"symbols": 3}))
    for order in (1, -1):
        ours, theirs = set(), set()
        evaluate(*[witness(ours, task), witness(theirs)][::order], scenario, games=2)
        assert (ours, theirs) == ({(0, "private", 3), (1, "private", 3)}, {(0, "full", 0), (1, "full", 0)})
    for_all = scenario_for([task], scenario)
    assert (for_all.vision, for_all.radio) == ("private", Radio(symbols=3))
    assert sides_for([task], [], scenario, radio=True).scenario.radio == Radio(symbols=3)
    assert sides_for([task], [], scenario, vision="fog", radio=False).pairs == {}


def test_two_learned_policies_meet_under_a_pair_only_if_one_was_trained_with_it():
    handicapped = learnt(vision=("private", "fog"))
    assert sides_for([learnt()], [handicapped], None).pairs == {"vision": ("fog", "private")}
    mirror = sides_for([handicapped], [handicapped], None)
    assert (mirror.scenario.vision, mirror.pairs) == ("private", {})
    with pytest.raises(envs.InputError, match="the visions full and private: name one"):
        sides_for([handicapped], [learnt(vision="full")], None)
    with pytest.raises(envs.InputError, match="the radios 8 and off: name one"):
        sides_for([learnt(radio=True)], [learnt()], None)


def test_under_a_table_a_learned_policy_keeps_its_seat():
    table = {"blue": "private"}
    assert evaluate(witness(set(), learnt(1, vision=table)), "idle", games=2, vision=table).seat == "blue"
    assert scenario_for([learnt(3, vision="full")], None).vision == "full"  # as after an export from `royale`
    assert scenario_for([learnt(None, vision=table)], None).visions == ("fog", "private")


def test_the_worst_game_keeps_its_seats_radio_and_what_was_said():
    result = evaluate(Talker(), "idle", SHORT, games=2, seat="blue", radio=({"symbols": 900}, False))
    replay = worst_game(result)
    assert replay.scenario.radios == (None, Radio(symbols=900))
    assert result._worst[1][:, 3:].min() == 900 * 43


def test_the_command_takes_pairs_and_names_the_lost_game_by_team(capsys):
    words = "eval idle rush --games 2 --vision private,full --radio 4,delay=1,off"
    assert main(words.split()) == 0
    watch = shlex.split(capsys.readouterr().out.rpartition("lost: ")[2])
    assert watch[2:8] == ["idle", "rush", "--vision", "red=private,blue=full", "--radio", "red=4,delay=1,blue=off"]
