"""Mods in evaluations, tournaments and balance."""

import json
import random
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from ray_harness import assert_isolated, run_isolated
from sample_mods import Doom, edited_doom

from fogline import envs
from fogline.cli.main import main
from fogline.envs.mods.ctf import CaptureTheFlag
from fogline.envs.policies.trained_on import TrainedOn, scenario_for, stated
from fogline.training import Tournament, balance, evaluate, gauntlet, tournament
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.worst_game import worst_game
from fogline.training.identity.digests import mods_digest

SHORT = envs.load_scenario("duel").override(name="short", clock=4, zone=None)
PLAYERS = ["idle", "random"]


class Learnt:
    trained_on = TrainedOn("short+custom", (envs.load_scenario(SHORT, mods=[Doom(0)]).without_code(),), 0)

    def act(self, state):
        return np.zeros(state.shape, int)


def test_the_mod_is_played_and_named():
    result = evaluate("idle", "idle", SHORT, games=2, mods=[Doom(0)])
    assert (result.seat_scores["blue"], result.to_dict()["mods"]) == (1, ["Doom(team=0)"])
    assert "short+custom (mod Doom(team=0))" in repr(result)
    assert len(worst_game(result).actions) == result.ticks[0] < SHORT.clock
    assert gauntlet("idle", SHORT, games=2, seat="red", mods="sample_mods:Doom").worst == 1


def test_a_policy_that_learnt_with_a_mod_needs_its_code_or_another_game():
    for other in (None, [envs.Mod()]):
        with pytest.raises(envs.InputError, match=r"never imports code: give it as mods=\[Doom\]"):
            evaluate(Learnt(), "idle", games=2, mods=other)
    assert evaluate(Learnt(), "idle", games=2, mods=[Doom]).seat_scores["blue"] == 1  # with the stored settings
    assert evaluate(Learnt(), "idle", SHORT.override(name="other"), games=2).mods == ()


def task(base, *mods):
    return TrainedOn(base, (envs.load_scenario(base, mods=mods),), 0)


def test_naming_the_scenario_that_a_run_added_its_mods_to_keeps_them():
    with pytest.raises(envs.InputError, match=r"give it as mods=\[Doom\]"):
        evaluate(Learnt(), "idle", SHORT, games=2)
    assert evaluate(Learnt(), "idle", SHORT, games=2, mods=[Doom]).seat_scores["blue"] == 1  # with the stored settings
    for named in (SHORT, None):
        assert evaluate(Learnt(), "idle", named, games=2, mods=[]).mods == ()
    for own in (task("duel", Doom(0)), task("ctf", Doom(0)), task("ctf", CaptureTheFlag(returns=5))):
        assert scenario_for([own], own.title) == own.scenarios[0]
        assert scenario_for([own], stated(envs.load_scenario(own.title))) == envs.load_scenario(own.title)
    other = envs.load_scenario("duel", mods=[Doom(1)])
    assert scenario_for([task("duel", Doom(0))], other) == other
    assert not scenario_for([task("ctf")], "duel").mods


def test_policies_that_learnt_with_different_mods_need_them_named():
    plain, first, second = task("duel"), task("duel", Doom(0)), task("duel", Doom(1))
    for tasks in ([plain, first], [first, second]):
        with pytest.raises(envs.InputError, match="trained in duel-v0 with different mods"):
            scenario_for(tasks, "duel")
        assert scenario_for(tasks, "duel", mods=[]) == plain.scenarios[0]
        assert scenario_for(tasks, "duel", mods=[Doom(0)]) == first.scenarios[0]


class Dice(envs.Mod):
    def tick(self, world):
        world.damage(np.array([[random.randrange(9)] for _ in world.ids]))


class Clock(envs.Mod):
    calls = 0

    def tick(self, world):
        self.calls += 1
        world.damage(int(self.calls % 4 == 0))


class Crowd(envs.Mod):
    def tick(self, world):
        world.damage(len(world))


@pytest.mark.parametrize("mod", [Dice, Clock, Crowd])
def test_a_mod_that_would_not_repeat_its_games_gives_no_result(mod, tmp_path):
    options = {"games": 40, "mods": [mod], "backend": "numpy"}
    with pytest.raises(envs.InputError, match=f"played twice.* the mod '{mod.__name__}' must"):
        evaluate("idle", "idle", SHORT, **options)
    with pytest.raises(envs.InputError, match="played twice"):
        tournament(PLAYERS, SHORT, out=tmp_path, **options)


def test_balance_and_the_commands_take_mods(capsys):
    found = balance(envs.load_scenario("ctf").override(clock=3), "idle", games=2, focus=["guard", "blade"], radio=True)
    assert (len(found.matchups), "radio 8" in found.setting) == (2, True)
    assert main(["eval", "idle", "idle", "--games", "2", "--mod", "sample_mods:Doom"]) == 0
    assert "watch idle idle --mod sample_mods:Doom --seed" in capsys.readouterr().out
    assert main(["eval", "idle", "idle", "--mod", "sample_mods:Nothing"]) == 2
    assert "importing mod 'sample_mods:Nothing'" in capsys.readouterr().err


def test_a_tournament_resumes_with_the_same_mod_and_notices_another(tmp_path, monkeypatch):
    def red_score(mod, **options):
        options = {"vision": {"red": "private"}, "radio": {"blue": True}} | options
        return tournament(PLAYERS, SHORT, games=2, out=tmp_path, mods=[mod], **options).pairs[0].seat_scores["red"]

    assert red_score(Doom()) == 1
    assert json.loads((tmp_path / "tournament.json").read_text())["mods"] == ["Doom(team=1)"]
    assert '"red=private,blue=fog","red=off,blue=8",Doom(team=1)' in (tmp_path / "pairs.csv").read_text()
    monkeypatch.setattr(Tournament, "save", lambda self, folder: None)
    with monkeypatch.context() as resuming:
        resuming.delattr(Match, "play")
        assert red_score("sample_mods:Doom") == 1
    assert red_score(edited_doom()) == 0
    with pytest.raises(envs.InputError, match=r"mods \['Doom\(team=1\)'\], not \['Doom\(team=0\)'\]"):
        red_score(Doom(0))
    with pytest.raises(envs.InputError, match="radio 'red=off,blue=8', not 'off'"):
        red_score(Doom(), radio=False)


def test_a_mod_counts_with_all_its_state_and_a_shipped_one_by_name():
    def digest(**state):
        vars(mod := envs.Mod()).update(state)
        return mods_digest(envs.load_scenario("duel", mods=[mod]))

    assert digest(weights=np.zeros(2)) == digest(weights=np.zeros(2)) != digest(weights=np.ones(2))
    assert digest(unreadable=threading.local()) is None
    assert mods_digest(envs.load_scenario("ctf")) == ""


@pytest.mark.slow
def test_a_mod_has_the_same_digest_in_another_process():
    program = (
        "from fogline import envs; from fogline.training.identity.digests import mods_digest;"
        "print(mods_digest(envs.load_scenario('duel', mods='sample_mods:Doom')))"
    )
    there = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True)
    assert there.strip() == mods_digest(envs.load_scenario("duel", mods=[Doom()]))


def check_ray_plays_the_mod(folder):
    assert_isolated()
    options = {"games": 2, "mods": [edited_doom()], "radio": {"red": True}}
    there = tournament(PLAYERS, SHORT, ray="local", **options)
    assert there.pairs == tournament(PLAYERS, SHORT, **options).pairs
    assert there.pairs[0].seat_scores["blue"] == 1


@pytest.mark.slow
def test_a_mod_that_no_worker_can_import_travels_to_ray(tmp_path):
    run_isolated(check_ray_plays_the_mod, tmp_path)
