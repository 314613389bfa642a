from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from modded_games import Hill
from staging import KITS, scenario_on

from fogline import envs
from fogline.baselines.utility import Handicap

FOLDER = Path(__file__).parents[2] / "samples"
CORRECTED = FOLDER / "replay-v1-team-out.fogreplay"  # In it, a team that is wiped out goes on scoring.
SAMPLES = sorted({*FOLDER.glob("*.fogreplay")} - {CORRECTED})


def assert_ends_alike(arena, replay):
    for table, columns in (("units", ("x", "y", "health", "mana")), ("sides", ("score",)), ("match", ("winner",))):
        for name in columns:
            found, recorded = (getattr(getattr(world, table), name) for world in (arena.world, replay.truth))
            assert np.array_equal(found[0], recorded[-1]), name


@pytest.fixture(scope="module")
def duel():
    return envs.record("utility-v0", "goap-v0", seed=4)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_branch_that_is_given_the_recorded_actions_ends_as_the_replay_did(path):
    replay = envs.Replay.load(path, mods=[Hill] if envs.Replay.load(path).scenario.mods else None)
    arena = replay.branch(middle := replay.ticks // 2, "idle")
    assert isinstance(arena, envs.Arena)
    assert arena.world.match.tick[0] == middle
    for actions in replay.actions[middle:]:
        arena.step(actions[None])
    assert_ends_alike(arena, replay)
    assert replay.stats().ticks_alive.max() == replay.ticks


def test_a_game_whose_rule_was_corrected_branches_only_until_that_mattered():
    replay = envs.Replay.load(CORRECTED)
    assert replay.branch(3).world.match.tick[0] == 3
    with pytest.raises(envs.InputError, match=r"at tick 4, in sides\.score"):
        replay.branch(4)


@pytest.mark.parametrize("vision", [None, "private"])
def test_the_policies_remember_so_the_first_world_goes_on_as_the_game_did_and_the_others_differ(vision):
    replay = envs.record("goap", "phantom", scenario="skirmish", seed=2, vision=vision)
    arena = replay.branch(15, num_worlds=6)
    assert (arena.world.units.x == replay.truth.units.x[15]).all()
    for actions in replay.actions[15:]:
        chosen = arena.seating.act()
        assert chosen[0].tolist() == actions.tolist()
        arena.step(chosen)
    assert len(np.unique(arena.world.units.health, axis=0)) > 3


def test_what_if_scores_each_legal_action_and_finds_the_one_that_wins():
    scenario = scenario_on("12", kits={"brawler": KITS["brawler"] | {"health": 10, "potions": 0}})
    replay = envs.record("idle", "rush", scenario=scenario)
    table = replay.what_if(replay.ticks - 1, "red_0", "idle", "rush", continuations=8)
    legal = list(replay.world_states("red"))[-2].masks[0, 0]
    assert sorted(table.number) == np.flatnonzero(legal).tolist()
    assert table.score[table.played].to_dict() == {"idle": 0}
    assert table.score["jab on blue_0"] >= 0.5
    assert "truth" in table.attrs["note"]
    assert "truth" in envs.plots.what_if(table).axes[0].get_title()


def test_chances_begin_open_and_end_at_the_result(duel):
    table = duel.chances(continuations=40, every=10)
    assert table.groupby("tick").score.sum().tolist() == pytest.approx([1] * table.tick.nunique())
    assert 0 < table.score[0] < 1
    assert table[table.tick == duel.ticks].score.tolist() == [1 - duel.winner, duel.winner]
    assert len(envs.plots.chances(table).axes[0].lines) == 2


def test_a_recorded_name_never_causes_an_import(duel, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text("raise SystemExit")
    replay = replace(duel, unit_players=("planted:bot", "rush-v0"))
    assert [seat.name for seat in replay.branch(3).seating.seats] == ["rush-v0"]
    assert replace(duel, unit_players=("phantom-v0:other.fogreplay", "phantom")).branch(3).seating.seats == []
    with pytest.raises(envs.InputError, match=r"red_0 was played by 'planted:bot'.*give a policy"):
        replay.what_if(3, 0, continuations=1)
    assert len(replay.chances("rush", None, continuations=1, every=1000)) == 4


@pytest.mark.parametrize("vision", [None, "private"])
def test_a_bot_plays_on_under_its_recorded_name_only_if_it_played_as_that_bot_does(tmp_path, vision):
    def seated(policy, **options):
        replay = envs.record(policy, "goap", scenario="skirmish", vision=vision, max_cycles=30, **options)
        replay = envs.Replay.load(replay.save(tmp_path / "game.fogreplay"))
        return replay, [seat.name for seat in replay.branch(1).seating.seats]

    both = [envs.policy_name(name) for name in ("utility", "goap")]
    assert seated(envs.make_policy("utility"))[1] == seated("utility", policy_seed=5)[1] == both
    retuned = envs.make_policy("utility")
    retuned.handicap = Handicap(9, 0.9)
    replay, names = seated(retuned)
    assert names == both[1:]
    with pytest.raises(envs.InputError, match=r"red_0 was played by .*give a policy"):
        replay.chances(continuations=1)


def test_a_recorded_bot_plays_on_with_its_own_seed():
    replay = envs.record("random", "random", policy_seed=5, max_cycles=9)
    assert replay.branch(8).seating.act()[0].tolist() == replay.actions[8].tolist()


def test_edits_are_stored_and_played_again(tmp_path):
    arena = envs.Arena("duel", autoreset=False)
    arena.reset(seed=0)
    recorder = envs.Recorder(arena)
    for health in (None, 7, None):
        if health:
            recorder.edit(1, health=health)
        arena.step([[0, 0]])
    replay = envs.Replay.load(recorder.replay().save(tmp_path / "edited.fogreplay"))
    assert replay.verify()
    assert replay.branch(3).world.units.health[0, 1] == replay.truth.units.health[3, 1] == 7
    with pytest.raises(envs.InputError, match=r"at tick 2, in units\.health"):
        replace(replay, edits=()).branch(3)
    with pytest.raises(envs.InputError, match="an edit's unit"):
        envs.Replay.load(replace(replay, edits=((1, 9, "health", 7),)).save(tmp_path / "bad.fogreplay"))


def test_a_tick_or_a_unit_that_the_game_lacks_is_refused(duel):
    with pytest.raises(envs.InputError, match="tick must be"):
        duel.branch(duel.ticks + 1)
    with pytest.raises(envs.InputError, match="unknown unit"):
        duel.what_if(0, "red_1")
