"""Each trick does what its name says."""

from dataclasses import dataclass

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.gauntlet import Ambusher, Camper, Kiter, Latecomer, Runner, Sentry
from fogline.baselines.gauntlet.trick import parameter
from fogline.envs.actions import CAST, RUN, SNEAK
from fogline.training import evaluate


def against_idle(trick, name, ticks, **options):
    arena = envs.Arena(name, 6, threads=1, autoreset=False, **options)
    seating = seated(arena, trick, "idle")
    arena.reset(seed=0)
    for _ in range(ticks):
        arena.step(seating.act())
    return arena, seating


def steps_to(arena, slot):
    """(worlds, sessions): from each red unit to an objective."""
    return arena.teams[0].world_state.objectives.path[..., slot]


@pytest.mark.parametrize("maps", ["fixed", "test"])
@pytest.mark.parametrize(("depth", "slot"), [(0, 2), (8, 0)], ids=["home", "centre"])
def test_a_camper_gathers_at_its_spot(maps, depth, slot):
    arena, _ = against_idle(Camper(depth=depth), "skirmish", 30, maps=maps)
    assert steps_to(arena, slot).max() <= 3


@pytest.mark.parametrize("maps", ["fixed", "test"])
def test_sentries_take_every_point_and_then_stand_still(maps):
    arena, seating = against_idle(Sentry(), "control", 50, maps=maps)
    state = arena.teams[0].world_state
    assert (state.points.owner == 0).all()
    posts = state.me.cell.copy()
    for _ in range(10):
        arena.step(seating.act())
    assert np.array_equal(state.me.cell, posts)


def test_a_latecomer_stays_at_home_until_its_time():
    early, late = (against_idle(Latecomer(wait=20), "skirmish", ticks)[0] for ticks in (23, 40))
    assert steps_to(early, 2).max() <= 2
    assert steps_to(late, 2).min() > 2


@pytest.mark.parametrize("maps", ["fixed", "test"])
def test_a_runner_completes_a_raid(maps):
    arena, _ = against_idle(Runner(), "raid", 120, maps=maps)
    state = arena.teams[0].world_state
    assert (state.hold == arena.rules.game.extract).all()
    assert (state.rank == 0).all()


def test_a_runner_passes_an_enemy_that_others_stop_to_shoot():
    fight = Fight("1..2.............", units={"kit": "ranger"})
    assert Camper().act(fight.state())[0, 0] >= CAST
    assert Runner().act(fight.state())[0, 0] == fight.action(0, "run E")


@pytest.mark.parametrize(("kit", "backs_away"), [("ranger", True), ("brawler", False)])
def test_a_kiter_backs_away_only_if_it_can_shoot(kit, backs_away):
    # The shot is this ranger's cheapest attack.
    fight = Fight("......1.2....", units={"kit": [kit, "brawler"]})
    assert (Kiter(spacing=4).act(fight.state())[0, 0] == fight.action(0, "run W")) == backs_away


@dataclass(frozen=True, kw_only=True)
class Visitor(Camper):
    """Goes to a stop on the road, and fights as the ambusher does."""

    leash: int = parameter(12, 12, 12)
    careful: bool = False

    def act(self, state):
        actions, enemies = super().act(state), state.enemies
        tracks = (enemies.known[..., 0] > 0) & (enemies.age[..., 0] <= 4)
        return actions + (SNEAK - RUN) * (self.careful & ~tracks & (actions >= RUN) & (actions < SNEAK))


def test_an_ambusher_beats_an_equal_who_runs_by_without_looking_but_not_one_who_takes_care():
    def score(visitor):
        return evaluate(Ambusher(depth=4), visitor, "duel", games=400, seed=1, maps="test", threads=1).score

    careless, careful = score(Visitor(depth=12, spin=0)), score(Visitor(depth=12, careful=True))
    assert careless > 0.58
    assert careful < careless - 0.08


ALCOVE = """
    ......#......
    ......#......
    ####.########
    1...........2
"""


@pytest.mark.parametrize(("gait", "ticks", "stirs"), [("run", 5, True), ("sneak", 10, False)])
def test_an_ambusher_hides_off_the_way_and_comes_out_only_for_steps_that_it_hears(gait, ticks, stirs):
    fight, ambusher = Fight(ALCOVE, noise={"run": 8}), Ambusher(delay=0)

    def play(text, times):
        for _ in range(times):
            fight.arena.step([[ambusher.act(fight.state())[0, 0], fight.action(1, text)]])
        return fight.x[0], fight.y[0]

    lair = play("idle", 12)
    assert lair[1] < 2
    assert (play(f"{gait} W", ticks) != lair) == stirs
    assert fight.x[1] == 7
    assert not fight.state(1).enemies.visible.any() or stirs
