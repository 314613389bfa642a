"""A diagnosis compares learners that differ in one kind of information."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from talk_game import TALK_GAME
from tiny_training import SIX_AGAINST_ONE, UPDATE

from fogline import envs
from fogline.cli.main import main
from fogline.envs.scenario.by_team import Radio
from fogline.training import diagnose, evaluate, load_run, load_study
from fogline.training.diagnosis.ablations import PARTS, Ablation, contrasts
from fogline.training.diagnosis.result import Diagnosis, Scores
from fogline.training.diagnosis.shuffled import Shuffled
from fogline.training.studies.jobs import SEED

SHORT = envs.load_scenario("skirmish").override(name="short", clock=30, zone=None)
SMALL = {"opponent": "idle", "worlds": 4, "horizon": 8, "minibatch": 64, "hidden": 16, "memory": 4, "steps": UPDATE}
SMALL |= {"games": 4, "points": 1, "progress": False, "out": "found"}


def names(own, has_allies=True):
    return {part: [each.name(own) for each in both] for part, both in contrasts(own, has_allies, None).items()}


def test_each_part_changes_one_thing():
    assert names(Ablation("fog", None)) == {
        "observation": ["baseline", "blind"],
        "memory": ["baseline", "no memory"],
        "shared-sight": ["baseline", "private sight"],
        "radio": ["private sight, radio", "private sight"],
        "listening": ["private sight, radio", "private sight, radio"],
        "full-sight": ["full sight", "baseline"],
        "team-mates": ["baseline", "baseline"],
    }
    talking = names(Ablation("private", Radio(symbols=3)))
    assert (talking["shared-sight"], talking["radio"]) == (["shared sight", "baseline"], ["baseline", "no radio"])
    assert names(Ablation("full", None))["full-sight"] == ["baseline", "shared sight"]
    assert list(names(Ablation("fog", None), has_allies=False)) == ["observation", "memory", "full-sight"]


def test_only_the_learner_is_changed(in_process):
    found = diagnose(SHORT, 2, vision="private", radio={"symbols": 3}, **SMALL)
    assert list(found.table().index) == list(PARTS)
    assert (found.table().seeds == 2).all()
    settings = [load_run(path).config["settings"] for path in Path("found/runs").glob("*/*/seed-0")]
    assert {(each["vision"][1], each["radio"][1]["symbols"], each["keep"]) for each in settings} == {("private", 3, 1)}
    assert {(each["vision"][0], bool(each["radio"][0]), each["memory"], each["blind"]) for each in settings} == {
        ("private", True, 4, False),
        ("private", False, 0, True),
        ("private", True, 0, False),
        ("fog", True, 4, False),
        ("private", False, 4, False),
        ("full", True, 4, False),
    }
    assert found.tricks["sentry-v0"] == evaluate("sentry-v0", "idle", SHORT, 4, SEED, vision="private").score
    assert found.tricks.is_monotonic_decreasing
    assert pd.read_csv("found/diagnosis.csv", index_col="part").gain.tolist() == found.table().gain.tolist()


def test_parts_and_seeds_can_be_added(in_process):
    first = diagnose(SHORT, 1, parts="memory", **SMALL)
    assert "too few seeds" in repr(first)
    saved = {path: path.stat().st_mtime_ns for path in Path("found/runs").rglob("policy.safetensors")}
    more = diagnose(SHORT, 2, parts=["Memory", "full-sight"], **SMALL)
    assert more.table().seeds.to_dict() == {"memory": 2, "full-sight": 2}
    assert saved == {path: path.stat().st_mtime_ns for path in saved}
    assert len(load_study("found").runs) == 6


def test_where_the_sides_differ_the_tricks_take_the_learners_seat(in_process):
    found = diagnose(SIX_AGAINST_ONE, 1, parts="memory", seat=1, **SMALL)
    assert found.tricks.max() == found.table().score.item() == 0


def test_gains_are_paired_by_seed():
    having, lacking = np.array([0.9, 0.5, 0.2, 0.7]), np.array([0.8, 0.38, 0.11])
    own, other = (Scores("any", {(seed,): score for seed, score in enumerate(each)}) for each in (having, lacking))
    mixed = Scores("mixed", {(0, 1): 0.5, (0, 2): 0.3, (1, 2): 0.1})
    compared = {"memory": (own, other), "team-mates": (own, mixed), "radio": (own, Scores("failed", {}))}
    found = Diagnosis("mine", "idle", None, None, compared)
    memory, mates, radio = found.table().itertuples()
    usual = stats.ttest_rel(having[:3], lacking).confidence_interval()
    assert (memory.low, memory.high, memory.seeds) == pytest.approx((*usual, 3))
    assert mates.low < mates.gain == pytest.approx(1.6 / 3 - 0.3)
    assert (radio.seeds, np.isnan(radio.gain)) == (0, True)
    assert [row.split(" | ")[-1] for row in found.to_markdown().splitlines()[2:]] == ["yes |", "yes |", "- |"]


@pytest.mark.parametrize("vision", ["private", "fog"])
def test_shuffling_gives_what_allies_said_in_another_game(vision):
    heard = []

    class Listener:
        def act(self, state):
            heard.append(state.messages + np.eye(3, dtype=int)[state.slots] * state.said[..., None])
            return np.zeros(state.shape, int)

    arena = envs.Arena("skirmish", 3, vision=vision, radio={"symbols": 9})
    seating, state = envs.Seating(arena), arena.teams[0].world_state
    seating.seat(Shuffled(Listener()), 0)
    arena.reset(seed=0)
    arena.step(np.zeros((3, 6), int), np.tile(np.arange(1, 10).reshape(3, 3), 2))
    before = state.messages.copy()
    seating.act()
    assert np.concatenate(heard, axis=1)[1].tolist() == [[4, 2, 3], [1, 5, 3], [1, 2, 6]]
    assert np.array_equal(state.messages, before)


@pytest.mark.parametrize(
    ("scenario", "given", "cause"),
    [
        ("duel", {"parts": "radio"}, "needs a team of more than one unit"),
        ("control", {"parts": ["memroy"]}, "memory"),
        ("control", {"parts": []}, "at least one part"),
        ("control", {"opponent": "league"}, "one fixed opponent"),
        ("control", {"minutes": 1}, "equal steps"),
        ("control", {"memory": 0}, "memory"),
        ("royale", {"vision": ["fog", "fog", "full", "fog"]}, "opponents differ"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, scenario, given, cause):
    with pytest.raises(envs.InputError, match=cause):
        diagnose(scenario, out=tmp_path / "found", **given)
    assert not any(tmp_path.iterdir())


def test_the_command(in_process, capsys):
    words = "diagnose duel --parts memory --seeds 1 --first-seed 7 --steps 64 --games 2 --opponent idle --out found"
    assert main(words.split()) == 0
    assert "The best trick is" in capsys.readouterr().out
    assert load_study("found").runs.seed.tolist() == [7, 7]


@pytest.mark.slow
def test_it_finds_that_a_game_needs_talk_and_no_memory(tmp_path):
    parts = ["memory", "radio", "listening"]
    found = diagnose(TALK_GAME, 2, parts=parts, opponent="idle", radio=True, steps=1_500_000, out=tmp_path / "found")
    gains = found.table().gain
    assert min(gains["radio"], gains["listening"]) > 0.3
    assert abs(gains["memory"]) < 0.1
