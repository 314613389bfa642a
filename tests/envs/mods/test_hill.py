"""A mode that was written from the docs alone: the bots play it, it is drawn, and it can be learnt."""

import numpy as np
import pytest
from hill import Hill

from fogline import envs
from fogline.envs.arena.rehearsal import rehearse
from fogline.training import evaluate, train


@pytest.mark.parametrize("bot", ["rush", "utility", "goap"])
def test_the_bots_follow_the_hill(bot):
    replay = envs.record(bot, "idle", scenario="control", mods=[Hill(period=30)], max_cycles=120, explain=False)
    scores = replay.truth.sides.score[::30, 0]
    assert len(set(replay.truth.goals.cell[:, 0, 0])) > 2
    assert (np.diff(scores) > 5).sum() >= 3


def test_the_viewer_and_the_pictures_show_it_move(tmp_path):
    envs.record("idle", scenario="control", mods=[Hill(period=2)], max_cycles=2).save(tmp_path / "hill.fogreplay")
    replay = envs.Replay.load(tmp_path / "hill.fogreplay")
    hills = [
        [(site.label, site.y * 19 + site.x) for site in scene.sites if site.label] for scene in replay._scenes(None)
    ]
    assert hills == [[("hill", cell)] for cell in replay.truth.goals.cell[:, 0, 0]]
    first, second, moved = (frame[100:].astype(int) for frame in replay.frames())
    assert abs(moved - second).sum() > 10 * abs(second - first).sum()


@pytest.mark.slow
def test_it_trains(tmp_path):
    run = train("control", mods=[Hill()], steps=1_500_000, out=tmp_path, progress=False)
    assert evaluate(run, "rush", games=200).score > 0.75


def test_a_rehearsal_passes_it_but_not_a_mod_that_plays_otherwise_each_time():
    class Dice(envs.Mod):
        generator = np.random.default_rng(0)

        def tick(self, world):
            world.damage(self.generator.integers(5, size=world.units.x.shape))

    rehearse(envs.load_scenario("duel", mods=[Hill(period=5)]).override(clock=12))
    with pytest.raises(envs.InputError, match=r"differs at tick 1, in units.health: .* world.random"):
        rehearse(envs.load_scenario("duel", mods=[Dice]))
    with pytest.raises(envs.InputError, match="own_columns"):
        envs.record("idle", mods=[Dice], max_cycles=5)
