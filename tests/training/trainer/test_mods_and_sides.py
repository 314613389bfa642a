"""A run with mods, and with a vision or a radio for each side."""

import json
import pickle
from unittest import mock

import numpy as np
import pytest
from tiny_training import module_fixture, tiny_arguments
from watched_training import quick_run

from fogline import envs
from fogline.agents.champion import champion_path
from fogline.cli.main import main
from fogline.training import evaluate, exploit, load_run
from fogline.training.rollouts.collector import RolloutWorker
from fogline.training.rollouts.tallies import Tallies

SOURCE = """
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from fogline import envs


@dataclass(frozen=True)
class Sudden(envs.Mod):
    winner: int = 0

    def tick(self, world):
        world.end(world.match.tick >= 3, self.winner)


class Hill(envs.Mod):
    goal_names = ("hill",)

    def start(self, world):
        world.goals.cell[:] = world.homes[:, :1, None]


class Crowd(envs.Mod):
    def tick(self, world):
        world.damage(len(world))


class Health:
    def space(self, rules):
        return spaces.Box(0, 1000, (1,), np.float32)

    def __call__(self, state):
        return state.me.health[..., None].astype(np.float32)
"""
rules = module_fixture("rules", SOURCE)
LEAGUE = {"opponent": "league", "baselines": ("rush",), "maps": "fixed", "map_count": None}


def test_a_run_plays_its_mods_at_once_and_its_folder_only_names_them(tmp_path, rules, capsys):
    given = {"evaluations": 1, "evaluation_games": 4, "opponent": "rush"}
    run = quick_run(tmp_path, ["duel", "skirmish"], mods=[rules.Sudden(winner=1)], **given)
    assert set(run.history.score) == {0}
    assert len(run.evaluations) == 2
    assert run.config["scenario_values"]["mods"][0]["settings"] == {"winner": 1}
    for each in (run, pickle.loads(pickle.dumps(run)), load_run(run.path, mods=[rules.Sudden])):
        assert evaluate(each, "rush", games=4, seat="blue").score == 1
    with pytest.raises(envs.InputError, match="--mod MODULE:Sudden"):
        evaluate(run.path, "rush", games=4)
    with pytest.raises(envs.InputError, match="the mod 'Hill' is not among those of"):
        load_run(run.path, mods=[rules.Hill])
    assert evaluate(run, "rush", "skirmish", games=2).mods == envs.load_scenario("duel", mods=rules.Sudden(1)).mods
    assert main(["eval", str(run.path), "rush", "--scenario", "duel", "--games", "2"]) == 2
    assert main(["eval", str(run.path), "rush", "--scenario", "duel", "--games", "2", "--mod", "off"]) == 0
    assert quick_run(tmp_path, init=run.path).config["scenario"] == "duel-v0"


def test_resuming_needs_the_same_mod_again(tmp_path, rules, capsys):
    words = ["train", "duel", "--out", "run", *tiny_arguments()]
    with mock.patch("fogline.training.Run.plot"):
        assert main([*words, "--steps", "100", "--mod", "rules:Sudden", "--gauntlet-games", "2"]) == 0
        assert main([*words, "--steps", "200", "--resume"]) == 2
        assert "name it: --mod rules:Sudden" in capsys.readouterr().err
        assert main([*words, "--steps", "200", "--resume", "--mod", "rules:Sudden"]) == 0
    again = {"out": "run", "resume": True, "steps": 300}
    with pytest.raises(envs.InputError, match=r"{'winner': 0}, not {'winner': 1}"):
        quick_run(tmp_path, mods=[rules.Sudden(1)], **again)
    rules.Sudden.tick = rules.Hill.start
    with pytest.raises(envs.InputError, match="other code or attributes of the mod 'Sudden'"):
        quick_run(tmp_path, mods=[rules.Sudden], **again)
    assert 200 <= load_run("run").steps < 300


def test_a_mod_that_would_not_repeat_its_games_is_refused_before_training(tmp_path, rules):
    with pytest.raises(envs.InputError, match="played twice"):
        quick_run(tmp_path, mods=[rules.Crowd], out="run", imitate_steps=0)
    assert not (tmp_path / "run").exists()


def test_the_commands_read_pairs_and_mods(rules):
    options = ["--vision", "private,fog", "--radio", "4,delay=1,off", "--mod", "rules:Sudden"]
    assert main(["bench", "duel", "--worlds", "2", "--ticks", "4", "--repeats", "1", *options]) == 0
    with mock.patch("fogline.training.Run.plot"):
        for more in (["--steps", "100"], ["--steps", "200", "--resume"]):
            assert (
                main(["exploit", "rush", "--out", "run", "--games", "2", *tiny_arguments()[2:], *options, *more]) == 0
            )
    stored = envs.Scenario.from_stored(load_run("run").config["scenario_values"])
    assert (stored.visions, stored.radios[0].delay, stored.radios[1]) == (("private", "fog"), 1, None)


def test_a_teacher_that_a_mod_makes_no_better_than_chance_is_left_out(tmp_path, rules):
    assert quick_run(tmp_path, mods=[rules.Sudden], updates=1).config["settings"]["imitate"] is None
    assert quick_run(tmp_path, mods=[envs.Mod], updates=1).config["settings"]["imitate"] == "utility-v1"


def test_a_best_response_meets_the_policy_in_its_modded_game(tmp_path, rules):
    run = quick_run(tmp_path, mods=rules.Sudden, vision=("full", "fog"))
    with mock.patch("fogline.training.Run.plot"):
        found = exploit(run, games=4, steps=100, worlds=8, evaluations=0, threads=1, progress=False, out="response")
    assert found.run.config["scenario"] == "duel-v0+custom"
    assert found.run.config["settings"]["vision"] == ["fog", "full"]


def test_an_own_observation_is_recognised_without_the_mods_code(tmp_path, rules):
    run = quick_run(tmp_path, mods=[rules.Hill], observation=rules.Health(), updates=1)
    with mock.patch.object(rules.Hill, "start", side_effect=AssertionError):
        assert evaluate(load_run(run.path, observation=rules.Health()), "idle", "duel", games=2, mods=[]).games == 2


def test_a_worker_in_another_process_gets_the_mods_code(tmp_path, rules):
    def through_pickle(job):
        return RolloutWorker(pickle.loads(pickle.dumps(job)))

    with mock.patch("fogline.training.rollouts.collector.RolloutWorker", through_pickle):
        assert set(quick_run(tmp_path, mods=[rules.Sudden]).history.score) == {1}


@pytest.mark.parametrize("seat", [0, 1])
def test_the_learner_only_learns_under_the_first_of_a_pair(tmp_path, seat):
    pairs = {"vision": ("private", "full"), "radio": (False, {"symbols": 3})}
    with mock.patch.object(envs.Arena, "step", autospec=True, side_effect=envs.Arena.step) as step:
        run = quick_run(tmp_path, "skirmish", seat=seat, steps=2000, worlds=4, snapshot_every=1, **LEAGUE, **pairs)
    met = {(arena.scenario.visions, tuple(arena.rules.teams.symbols)) for (arena, _), _ in step.call_args_list}
    order = slice(None, None, -1 if seat else 1)
    assert met == {(("private", "private"), (0, 0)), (("private", "full")[order], (0, 3)[order])}
    assert json.loads(json.dumps(pairs)).items() <= run.config["settings"].items()
    assert quick_run(tmp_path, "skirmish", out=run.path, resume=True, steps=2100, **LEAGUE).steps >= 2100


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"vision": ("fog", "full"), "opponent": "self"}, "needs an opponent other than 'self'"),
        ({"vision": ("fog", "full", "fog")}, "not 3 values"),
        ({"radio": "loud"}, "radio"),
        ({"mods": [3]}, "a mod must be"),
    ],
)
def test_bad_options_are_refused(tmp_path, given, cause):
    with pytest.raises(envs.InputError, match=cause):
        quick_run(tmp_path, **given)


def test_a_mods_goals_reach_the_critic_and_pick_the_champion(rules):
    scenario = envs.load_scenario("duel", mods=[rules.Hill])
    assert champion_path("champion-v1", scenario).stem == "control-v1"
    plain, modded = envs.Arena("duel", 2), envs.Arena(scenario, 2)
    tallies = [Tallies(arena, [0]) for arena in (plain, modded)]
    plain.reset(seed=0), modded.reset(seed=0)
    assert not np.array_equal(*(each() for each in tallies))
