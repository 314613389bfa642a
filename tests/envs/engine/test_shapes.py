"""A scenario decides its kits' sizes, its target slots, its teams' sizes and whether the dead return."""

import numpy as np
import pytest
from staging import BACKENDS, scenario_on

from fogline import envs
from fogline.envs.actions import CAST

KILL = {"kill": {"damage": 100}}


@pytest.mark.parametrize(("skills", "targets"), [(1, 1), (3, 2), (6, 4), (8, 8)])
def test_every_skill_reaches_every_target_slot(staged, skills, targets):
    book = {f"s{n}": {"damage": n + 1, "range": 9, "cooldown": 2} for n in range(skills)}
    fight = staged("1222222222", book, target_slots=targets, sight={"radius": 9}, clock=200)
    assert fight.arena.action_space.n == fight.last.masks.shape[-1] == CAST + skills * targets
    for skill in range(skills):
        for target in range(targets):
            assert fight.last.masks[0, 0, CAST:].all()
            fight.play(f"s{skill} {target}")
            assert fight.taken == [(skill + 1) * (unit == target + 1) for unit in range(10)]
            assert fight.last.masks[0, 0, CAST:].sum() == (skills - 1) * targets
            fight.play(times=2)


def test_every_ally_slot_can_be_reached(staged):
    fight = staged("111111111.2", {"mend": {"target": "ally", "heal": 1}}, target_slots=8, units={"health": 50})
    for target in range(8):
        fight.play(f"mend {target}")
        assert fight.healed == [int(unit == target) for unit in range(10)]


def test_a_smaller_kit_never_has_the_further_casts(staged):
    kits = {"big": {"skills": ["a", "b", "c"]}, "small": {"skills": ["c"]}}
    fight = staged("12", {name: {"damage": 1} for name in "abc"}, kits=kits, units={"kit": ["big", "small"]})
    assert fight.last.masks[0, :, CAST::4].tolist() == [[True] * 3, [True, False, False]]
    assert fight.arena.step([[0, CAST + 4]]).illegal.tolist() == [[False, True]]
    assert np.shape(fight.cooldown) == (2, 3)


def test_with_respawn_kills_score_in_elimination(staged):
    fight = staged("1.2", KILL, respawn=2, objective={"score": 2}, rewards={"objective": 0.5})
    step = fight.play("kill")
    assert (step.terminated[0], fight.state(1).scores.tolist(), step.rewards.tolist()) == (
        False,
        [[1, 0]],
        [[0.25, -0.25]],
    )
    fight.play(times=2)
    assert fight.health == [100, 100]
    assert fight.play("kill").winner == 0


def test_a_kill_scores_for_the_teams_that_had_a_part_and_else_for_all_others(staged):
    fight = staged("1.2^.3", KILL, respawn=9, tiles={"^": {"status": "poisoned"}}, units={"health": [100, 100, 4]})
    fight.play("kill", "idle", "run W")
    assert fight.arena.world.sides.score.tolist() == [[1, 0, 0]]
    fight.play("idle", "idle", "run W")
    fight.play()
    assert fight.arena.world.sides.score.tolist() == [[2, 1, 0]]


def test_a_raid_goes_on_after_a_wipe_if_the_dead_return(staged):
    fight = staged("1.2*", KILL, mode="raid", respawn=1)
    assert not fight.play("kill").terminated[0]
    fight.play()
    assert fight.health == [100, 100]


def drawn(backend, red, blue, worlds=600, **settings):
    teams = [{"name": "red", "size": red}, {"name": "blue", "size": blue}]
    arena = envs.Arena(scenario_on("11111\n.....\n22222", teams=teams, **settings), worlds, backend=backend)
    return arena, arena.reset(seed=0)


@pytest.mark.parametrize("backend", BACKENDS)
def test_sizes_are_drawn_evenly_and_equal_ranges_give_equal_teams(backend):
    arena, step = drawn(backend, [2, 5], [2, 5])
    sizes = arena.world.sides.size
    assert np.bincount(sizes[:, 0]) / 600 == pytest.approx([0, 0, 0.25, 0.25, 0.25, 0.25], abs=0.06)
    assert np.array_equal(sizes[:, 0], sizes[:, 1])
    assert np.array_equal(step.alive, np.tile(np.arange(5) < sizes[:, :1], 2))
    state = arena.teams[1].world_state
    assert np.array_equal(state.team_sizes, sizes)
    assert np.array_equal(state.game.enemies[:, 0], sizes[:, 0])


@pytest.mark.parametrize("backend", BACKENDS)
def test_those_left_out_never_live_or_die_and_do_not_count_at_the_clock(backend):
    arena, step = drawn(backend, [1, 5], 3, worlds=20, respawn=1, clock=4, rewards={"kills": 0.5})
    alive, fates = step.alive.copy(), []
    arena.broker.subscribe(fates.extend, kinds=["death", "respawn"])
    for _ in range(3):
        step = arena.step(np.zeros((20, 8), int))
        assert np.array_equal(step.alive, alive)
    step = arena.step(np.zeros((20, 8), int))
    assert (fates, step.terminated.all(), set(step.winner.tolist()), step.rewards.any()) == ([], True, {-1}, False)


def test_an_edit_can_change_sizes_only_with_a_restart_and_cannot_revive_those_left_out():
    arena, _ = drawn("numpy", [1, 5], 3, worlds=1)
    with arena.edit(restart=True) as world:
        world.sides.size[0, 0], world.units.health[0, :5] = 2, [9, 9, 0, 0, 0]
    assert arena.teams[1].world_state.team_sizes.tolist() == [[2, 3]]
    with pytest.raises(envs.InputError, match="size can only change"), arena.edit() as world:
        world.sides.size[0, 0] = 3
    with pytest.raises(envs.InputError, match="red_2 is left out of this game"), arena.edit() as world:
        world.units.health[0, 2] = 5
