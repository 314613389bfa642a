"""Skills, their counters, and how a fight ends."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
RANGER_AND_BRAWLER = {"kit": ["ranger", "brawler"]}


def test_a_wind_up_commits_the_caster_is_seen_and_then_lands(backend):
    fight = Fight("12", backend)
    fight.play("slam")
    assert np.flatnonzero(fight.last.masks[0, 0]).tolist() == [0]
    enemies = fight.state(1).enemies
    assert (enemies.windup[0, 0, 0], enemies.threat[0, 0, 0]) == (2, 40)
    fight.play()
    assert fight.health == [100, 100]
    fight.play()
    assert fight.health == [100, 60]


def test_a_skill_waits_for_its_cooldown_and_its_mana(backend):
    fight = Fight("12", backend)
    fight.play("slam")
    assert fight.mana[0] == 30
    fight.play(times=5)
    assert not fight.can(0, "slam")
    assert fight.state(1).nearest.cooldown_1[0, 0] == 1  # Blue worked it out from what it saw.
    fight.play()
    assert fight.can(0, "slam")
    assert not Fight("12", backend, units={"mana": 19}).can(0, "slam")


def test_running_away_dodges_a_wind_up(backend):
    fight = Fight("12...", backend)
    fight.play("slam")
    fight.play("idle", "run E", times=2)
    assert fight.health == [100, 100]


def test_a_block_cuts_damage_and_stops_a_stun_on_the_same_tick(backend):
    fight = Fight("12", backend)
    fight.play("bash", "shield")
    assert (fight.health[1], fight.stun[1]) == (99, 0)
    fight.play("jab", times=3)  # It holds for two more ticks.
    assert fight.health[1] == 99 - 2 - 2 - 10


def test_a_piercing_skill_ignores_a_block(backend):
    fight = Fight("12", backend, units=RANGER_AND_BRAWLER)
    fight.play("lance", "shield")
    assert fight.health[1] == 80


def test_a_hit_from_behind_hurts_more_and_passes_a_block(backend):
    fight = Fight("12", backend, units={"facing": "E"})
    assert fight.state().enemies.exposed[0, 0, 0] == 1
    fight.play("jab", "shield")
    assert fight.health[1] == 85


def test_a_stun_cancels_a_wind_up_and_costs_its_ticks(backend):
    fight = Fight("12", backend)
    fight.play("slam", "bash")
    assert [bool(fight.play("jab").illegal[0, 0]) for _ in range(3)] == [True, True, False]
    assert fight.health[1] == 90


def test_an_interrupt_comes_too_late_on_the_tick_of_landing(backend):
    for wait, health in ((0, 100), (1, 60)):
        fight = Fight("12", backend, units=RANGER_AND_BRAWLER)
        fight.play("idle", "slam")
        fight.play(times=wait)
        fight.play("kick")
        fight.play(times=2)
        assert fight.health[0] == health


def test_a_slowed_unit_runs_every_other_tick(backend):
    fight = Fight("1.2.......", backend, units=RANGER_AND_BRAWLER)
    fight.play("shot")
    fight.play()
    fight.play("idle", "run E", times=6)
    assert fight.x[1] == 2 + 4


def test_a_shot_passes_cover_but_not_a_door_that_shuts_in_time(backend):
    assert Fight("1o2\n...", backend, units=RANGER_AND_BRAWLER).can(0, "shot")
    fight = Fight("1.+2", backend, units=RANGER_AND_BRAWLER)
    fight.play("idle", "interact")
    fight.play("shot")
    fight.play("idle", "interact")
    assert fight.health == [100, 100]


def test_heals_and_potions_stop_at_full_health(backend):
    fight = Fight("11...2", backend, units={"kit": "ranger", "health": [90, 50, 100]})
    assert not fight.can(2, "potion")
    fight.play("mend 1", "potion")
    assert (fight.health, fight.potions) == ([90, 100, 100], [1, 0, 1])
    fight.play("mend 0")
    assert fight.health[0] == 100


def test_mutual_kill_is_a_draw(backend):
    step = Fight("12", backend, units={"health": 10}).play("jab", "jab")
    assert (step.terminated[0], step.winner[0], step.ranks.tolist()) == (True, -1, [[0, 0]])
    assert step.alive.tolist() == [[False, False]]
    assert step.reward_components[0, :, 0].tolist() == [0, 0]


def test_the_last_kill_and_the_outcome_are_paid_once_to_the_right_side(backend):
    fight = Fight("12", backend, units={"health": 10}, rewards={"damage": 0.2, "kills": 0.3, "objective": 0})
    step = fight.play("idle", "jab")
    assert step.winner[0] == 1
    np.testing.assert_allclose(step.reward_components[0], [[-1, -0.02, -0.3, 0], [1, 0.02, 0.3, 0]], rtol=1e-6)
    np.testing.assert_allclose(step.rewards[0], [-1.32, 1.32], rtol=1e-6)
    step = fight.play("idle", "run W")
    assert (step.rewards.tolist(), step.terminated[0], fight.x) == ([[0, 0]], True, [0, 1])


def test_the_match_goes_on_when_every_unit_of_a_kit_is_dead(backend):
    fight = Fight("12.2", backend, units={"kit": ["brawler", "ranger", "brawler"], "health": [100, 10, 100]})
    step = fight.play("jab")
    assert (fight.health[1], step.terminated[0]) == (0, False)


def test_a_loop_of_damage_and_healing_cannot_outscore_a_win(backend):
    fight = Fight("12", backend, units={"kit": ["brawler", "ranger"]}, rewards={"damage": 0.3})
    earned = sum(fight.play("jab", "mend").rewards[0, 0] for _ in range(90))
    assert earned == pytest.approx(0.3)


def test_max_cycles_truncates_but_a_wipe_on_that_tick_terminates(backend):
    step = Fight("12", backend, max_cycles=3).play(times=3)
    assert (step.terminated[0], step.truncated[0], step.winner[0]) == (False, True, -1)
    step = Fight("12", backend, max_cycles=3, units={"health": 30}).play("jab", times=3)
    assert (step.terminated[0], step.truncated[0], step.winner[0]) == (True, False, 0)


def test_the_clock_terminates_and_the_healthier_team_wins(backend):
    step = Fight("12", backend, clock=2, units={"health": [50, 60]}).play(times=2)
    assert (step.terminated[0], step.truncated[0], step.winner[0]) == (True, False, 1)


def test_three_teams_rank_by_how_long_they_stood(backend):
    fight = Fight("213", backend, units={"health": [100, 10, 10], "facing": ["W", "E", "W"]})
    assert not fight.play("jab 0").terminated[0]
    step = fight.play("jab")
    assert (step.ranks.tolist(), step.reward_components[0, :, 0].tolist()) == ([[0, 2, 1]], [1, -1, 0])


def test_the_zone_hurts_only_those_outside_it(backend):
    fight = Fight("1.2..", backend, zone={"start": 1, "end": 2, "radius": 1, "damage": 7})
    fight.play(times=3)
    assert fight.health == [100 - 2 * 7, 100]
