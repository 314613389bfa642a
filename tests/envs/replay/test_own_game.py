"""Replays of a user's own game: its effects, its shape, and generated kits."""

import base64
import dataclasses
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from own_game import SEED, Busy, own_game, recorded
from staging import seated

from fogline import envs
from fogline.envs.knowledge.events import INWARD, OUTWARD, EventKind
from fogline.envs.render.scenery import Scenery

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v4.fogreplay"


@pytest.mark.parametrize(("vision", "backend"), [("fog", "numba"), ("private", "numpy")])
def test_a_stored_game_gives_back_the_truth_and_what_a_team_knew(vision, backend, tmp_path):
    arena = envs.Arena(own_game(vision=vision), 2, backend=backend, threads=1, autoreset=False)
    recorder, seating, blue = envs.Recorder(arena, world=1), seated(arena, Busy()), arena.teams[1]
    step, worlds, known = arena.reset(seed=[5, SEED]), [], []
    while True:
        worlds.append(arena.world.take(np.array([1])))
        known.append((step.observations[1, blue.units].copy(), step.masks[1, blue.units].copy()))
        if recorder.replays:
            break
        step = arena.step(seating.act())
    replay = envs.Replay.load(recorder.replay().save(tmp_path / "game.fogreplay"))

    for table, columns in {
        "units": (*OUTWARD, *INWARD, "cooldown", "dealt", "taken", "healed", "fate", "kills", "landed", "blast"),
        "sides": ("size", "score", "rank"),
        "statuses": ("ticks",),
        "pickups": ("wait",),
    }.items():
        for column in columns:
            live = np.concatenate([getattr(world, table).columns[column] for world in worlds])
            np.testing.assert_array_equal(getattr(replay.truth, table).columns[column], live, err_msg=column)
    truth = replay.truth
    assert all(column.max() > 0 for column in (truth.units.blast, truth.pickups.wait, truth.sides.score))
    for state, (observations, masks) in zip(replay.world_states("blue"), known, strict=True):
        np.testing.assert_array_equal(state.observations[0], observations)
        np.testing.assert_array_equal(state.masks[0], masks)
    scenery = Scenery(arena.rules)
    live_scenes = scenery.effects.throughout([scenery.truth(world, 0) for world in worlds])
    for live, stored in zip(live_scenes, replay._scenes(None), strict=True):
        assert dataclasses.replace(live, blows=None, areas=(), criticals=()) == dataclasses.replace(
            stored, blows=None, areas=(), criticals=()
        )
        assert (set(live.areas), set(live.criticals)) == (set(stored.areas), set(stored.criticals))


def test_the_sample_of_version_4_opens_verifies_and_is_shown(tmp_path):
    replay = envs.Replay.load(SAMPLE)
    assert set(replay.events.kind) >= {EventKind.EFFECT, EventKind.PICKUP, EventKind.LINE_UP}
    assert replay.truth.pickups.wait.any()
    assert replay.verify()
    assert replay.save(tmp_path / "game.gif", team="blue", size=128).stat().st_size > 1000


def test_a_pickup_that_differs_does_not_verify():
    waits = recorded()._pickups.copy()
    waits[3, 0] += 1
    with pytest.raises(envs.InputError, match="tick 3: the pickups differ"):
        dataclasses.replace(recorded(), _pickups=waits).verify()


def test_the_laboratory_and_the_plots_leave_out_who_was_left_out():
    replay, playing = recorded(), ["red_0", "red_1", "blue_0", "blue_1", "blue_2"]
    assert replay.stats().unit.tolist() == playing
    labels = envs.plots.action_timeline(replay).axes[0].get_yticklabels()
    assert [label.get_text().split()[0] for label in labels] == playing
    with pytest.raises(envs.InputError, match="red_2 is left out of this game"):
        replay.what_if(3, "red_2", "idle")
    tick, unit = np.argwhere(replay.actions >= 64)[-1]  # The bits of `state.legal` end there.
    options = replay.what_if(tick, int(unit), "idle", continuations=1)
    assert re.fullmatch(r"(dazzle|rally) on (itself|\w+_\d)", options.index[options.played][0])
    assert replay.chances("idle", continuations=1, every=30).score.between(0, 1).all()


def test_a_game_of_generated_kits_outlives_their_generator(tmp_path):
    scenario = envs.load_scenario("skirmish", kits="test", maps="test").override(generator={"count": 2})
    played = envs.record(Busy(), scenario=scenario, seed=1, max_cycles=12, backend="numpy")
    # The other pool stands in for what a later generator would make.
    later = dataclasses.replace(played, scenario=scenario.override(kit_pool="train"))
    replay = envs.Replay.load(later.save(tmp_path / "game.fogreplay"))
    dealt = [played.rules.kit_names[kit] for kit in played.truth.units.kit[0]]
    assert replay.verify()
    assert replay.stats().kit.tolist() == dealt

    with envs.Recorder(branch := replay.branch(0, Busy(), backend="numpy")) as recorder:
        branch.step(branch.seating.act())
    assert envs.Replay.load(recorder.replay().save(tmp_path / "branch.fogreplay")).stats().kit.tolist() == dealt

    packed = re.search(r'octet-stream">(.*?)<', replay.save(tmp_path / "game.html").read_text(encoding="utf-8"))
    match = json.loads(gzip.decompress(base64.b64decode(packed[1])))
    assert {kit["name"] for kit in (match["backdrop"]["kits"] | match["part"]["kits"]).values()} == set(dealt)
