"""Control points, respawn and raids."""

import pytest
from staging import BACKENDS, EffectFight, Fight

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
CONTROL = {"mode": "control", "objective": {"radius": 1, "capture": 3, "score": 5}}
RAID = {"mode": "raid", "objective": {"radius": 1, "work": 3, "extract": 2}}


def test_a_team_alone_on_a_point_takes_it_and_scores_to_win(backend):
    fight = Fight("1*...2", backend, **CONTROL)
    fight.play(times=2)
    assert (fight.state(0).points.progress[0, 0], fight.state(1).points.progress[0, 0]) == (2, 0)
    fight.play()
    assert (fight.state(1).points.owner[0, 0], fight.state(1).scores.tolist()) == (0, [[1, 0]])
    assert not fight.play("run E", times=3).terminated[0]
    assert fight.play().winner[0] == 0


def test_company_halts_a_claim_and_leaving_drops_it(backend):
    fight = Fight(".1*..2", backend, **CONTROL)
    fight.play("idle", "run W", times=2)
    fight.play(times=3)
    points = fight.arena.world.points
    assert (points.progress[0, 0], points.owner[0, 0]) == (1, -1)
    fight.play("run W")
    assert (points.progress[0, 0], points.claimant[0, 0]) == (1, 1)


def test_the_dead_return_whole_once_a_spawn_cell_is_free(backend):
    fight = Fight("12...*", backend, units={"health": [100, 10], "potions": 0}, respawn=2, **CONTROL)
    assert not fight.play("jab").terminated[0]
    fight.play("run E")
    fight.play(times=3)
    assert fight.health[1] == 0
    step = fight.play("run W")
    assert (fight.health[1], fight.potions[1], step.alive[0, 1]) == (100, 1, True)
    assert fight.state().game.enemies[0, 0] == 1


def raid_at_the_site(backend, **settings):
    fight = Fight("1....*......2\n1............", backend, **RAID, **settings)
    fight.play("run E", times=4)
    return fight


def test_a_raid_is_won_by_working_and_carrying_home(backend):
    fight = raid_at_the_site(backend)
    fight.play("interact", times=2)
    assert (fight.state(0).work[0], fight.state(1).scores.tolist()) == (2, [[0, 0]])
    fight.play("interact")
    assert (fight.carrying, fight.state(1).scores.tolist()) == ([1, 0, 0], [[1, 0]])
    assert not fight.can(0, "interact")
    assert not fight.play("run W", times=3).terminated[0]  # The ally at home carries nothing.
    assert fight.play().winner[0] == 0


def test_a_hit_spoils_a_tick_of_work_and_the_last_carriers_death_all_of_it(backend):
    fight = raid_at_the_site(backend, units={"health": [30, 100, 100]})
    fight.play("idle", "idle", "run W", times=7)
    fight.play("interact", "idle", "jab")
    assert fight.state().work[0] == 0
    fight.play("interact", times=3)
    assert fight.state().work[0] == 3
    fight.play("idle", "idle", "jab", times=2)
    assert (fight.state().work[0], fight.state().scores.tolist()) == (0, [[0, 0]])


def test_a_push_off_the_site_spoils_only_that_tick_of_work(backend):
    fight = EffectFight("1....*...2", backend, {"gust": {"push": 3}}, **RAID)
    fight.play("run E", times=4)
    fight.play("interact", times=2)
    fight.play("interact", "gust")
    assert (fight.x[0], fight.state().work[0], fight.carrying) == (1, 2, [0, 0])


def test_a_team_that_is_out_scores_nothing(backend):
    fight = Fight("*12....3", backend, units={"health": [10, 100, 100]}, **CONTROL)
    fight.play(times=4)
    fight.play("idle", "jab")
    assert not fight.play(times=10).terminated[0]
    assert (fight.health[0], fight.state(2).scores.tolist()) == (0, [[2, 0, 0]])
