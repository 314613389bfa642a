"""Edits of the truth."""

import numpy as np
import pytest
from staging import BACKENDS, Fight, fingerprint, scenario_on

from fogline import envs


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("x", 500, r"units.x\[0, 0\] is 500, but must be from 0 to 4"),
        ("x", 1, "in a wall"),
        ("x", 2, "in a closed door"),
        ("x", 4, "red_0 cannot stand at 4, 0, where it shares its cell with blue_0"),
        ("health", 101, "from 0 to 100"),
        ("skill", 1, "units.target"),
        ("kit", 1, "restart=True"),
    ],
)
def test_an_impossible_edit_is_refused_and_changes_nothing(column, value, cause):
    arena = Fight("1#+.2\n.....").arena
    before = fingerprint(arena)
    with pytest.raises(envs.InputError, match=cause), arena.edit() as world:
        getattr(world.units, column)[0, 0] = value
    assert fingerprint(arena) == before


def test_the_unit_that_was_moved_is_named_with_its_world():
    arena = envs.Arena(scenario_on("1.2"), 3, backend="numpy")
    arena.reset(seed=0)
    with pytest.raises(envs.InputError, match="blue_0 cannot stand at 0, 0 in world 2"), arena.edit() as world:
        world.units.x[2, 1] = 0


def test_a_misspelt_column_is_refused_in_an_edit():
    with pytest.raises(envs.InputError, match="did you mean 'health'"), Fight("12").arena.edit() as world:
        world.units.helth = 5


@pytest.mark.parametrize("value", [np.array([[65541, 100]]), np.array([[2**40 + 5, 100]], np.uint64)])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_value_that_would_wrap_round_is_refused(value, in_place):
    fight = Fight("12")
    with pytest.raises(envs.InputError, match=r"units.health\[0, 0\] is"), fight.arena.edit() as world:
        world.units.health.__setitem__(..., value) if in_place else setattr(world.units, "health", value)
    assert fight.health == [100, 100]


@pytest.mark.parametrize("value", [[1, 2, 3], "full", None, np.nan])
def test_a_column_must_be_numbers_of_its_shape(value):
    with pytest.raises(envs.InputError, match=r"units\.health"), Fight("12").arena.edit() as world:
        world.units.health = value


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("changes", "action"),
    [
        ({"potions": 0, "stun": 2}, "potion"),
        ({"potions": 0}, "potion"),
        ({"health": 100}, "potion"),
        ({"stun": 2}, "jab"),
        ({"mana": 3}, "slam"),
        ({"cooldown": 3}, "jab"),
        ({"lag": 2}, "run S"),
        ({"x": 3, "y": 1}, "interact"),
    ],
)
def test_what_an_edit_makes_impossible_is_masked(backend, changes, action):
    fight = Fight("+12.\n....", backend, units={"health": 50})
    assert fight.can(0, action)
    with fight.arena.edit() as world:
        for name, value in changes.items():
            getattr(world.units, name)[0, 0] = value
    assert not fight.can(0, action)
    assert fight.play(action).illegal[0, 0]
    assert min(fight.potions + fight.mana) >= 0


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_edit_leaves_the_other_actions_legal(backend):
    fight = Fight("+12.\n....", backend, units={"health": 50})
    before = fight.last.masks.copy()
    with fight.arena.edit() as world:
        world.units.health[0] = 40
    assert np.array_equal(fight.last.masks, before)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_death_or_revival_by_edit_is_announced_at_the_next_tick(backend):
    fight, heard = Fight("1+22", backend), []
    fight.arena.broker.subscribe(heard.extend, team=0, kinds=["death", "respawn"])
    for healths, living in (([0], 1), ([100, 0], 1), ([100], 2)):
        for health in healths:
            with fight.arena.edit() as world:
                world.units.health[0, 2] = health
        fight.play()
        assert fight.state().game.enemies[0, 0] == living
    assert [(event.kind.name, event.tick) for event in heard] == [("DEATH", 1), ("RESPAWN", 3)]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("asked_at_the_restart", [True, False])
def test_a_restart_in_mid_game_is_a_new_game(backend, asked_at_the_restart):
    fight, memory = Fight("1..2", backend), envs.Memory(seen=np.int16(0))

    def remember():
        kept = memory.load(fight.state())
        kept.seen += 1
        memory.store(fight.state(), kept)
        return int(kept.seen[0, 0])

    for _ in range(3):
        fight.play()
        remember()
    with fight.arena.edit(restart=True):
        pass
    assert fight.state().restarted[0]
    if asked_at_the_restart:
        assert remember() == 1
    fight.play()
    assert not fight.state().restarted[0]
    assert remember() == 1 + asked_at_the_restart


def test_the_clock_goes_back_only_in_a_new_game():
    fight = Fight("12")
    fight.play(times=3)
    with pytest.raises(envs.InputError, match="restart=True"), fight.arena.edit() as world:
        world.match.tick[0] = 1
    with fight.arena.edit(restart=True) as world:
        world.match.tick[0] = 1
    assert fight.state().tick[0] == 1


def test_an_edit_of_a_world_that_has_moved_on_is_refused():
    fight = Fight("12")
    with pytest.raises(envs.InputError, match="inside the edit"), fight.arena.edit():
        fight.play("jab")
    assert fight.health == [100, 90]
