"""The `grid` observation, in staged fights."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

from fogline import envs

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
MIDDLE = 5


def staged(drawing, backend, **settings):
    return Fight(drawing, backend, options={"observation": "grid"}, **settings)


def channel(fight, name, unit=0):
    return fight.last.observations["grid"][0, unit, fight.arena.layout[f"grid.{name}"]]


def marks(fight, name, unit=0):
    """The values of a channel that are not 0, by their offset from the unit."""
    values = channel(fight, name, unit)
    return {(x - MIDDLE, y - MIDDLE): values[y, x].item() for y, x in np.argwhere(values).tolist()}


def test_terrain_lies_around_the_unit_and_walls_beyond_the_map(backend):
    fight = staged(".o..\n1..2\n..#.", backend)
    assert marks(fight, "cover") == {(1, -1): 1}
    assert channel(fight, "wall")[4:7, 5:9].tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]]
    assert channel(fight, "wall").sum() == 11 * 11 - 11


def test_a_team_sees_the_grid_in_its_own_frame(backend):
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 90}]
    fight = staged(".o..\n1..2\n....", backend, teams=teams)
    assert marks(fight, "cover", unit=1) == {(1, -2): 1}
    assert marks(fight, "enemy", unit=1) == {(0, -3): 1}


def test_a_door_shows_as_it_was_last_seen_and_cuts_off_sight(backend):
    fight = staged("1...+2", backend)
    assert marks(fight, "door") == {(4, 0): 1}
    assert channel(fight, "sight")[MIDDLE, MIDDLE:].tolist() == [1, 1, 1, 1, 1, 0]
    fight.play("face W", "interact")
    assert (marks(fight, "door"), marks(fight, "door", unit=1)) == ({(4, 0): 1}, {(-1, 0): -1})
    assert channel(fight, "sight")[MIDDLE, MIDDLE:].tolist() == [1, 1, 1, 0, 0, 0]
    fight.play("face E")
    assert marks(fight, "door") == {(4, 0): -1}
    assert channel(fight, "sight")[MIDDLE, MIDDLE:].all()


@pytest.mark.parametrize(("vision", "seen"), [("fog", 1), ("private", 0), ("full", 1)])
def test_an_allys_sight_counts_unless_sight_is_private(backend, vision, seen):
    fight = staged("1..1.2", backend, vision=vision, units={"facing": ["W", "E", "W"]})
    assert channel(fight, "sight")[MIDDLE, -1] == channel(fight, "enemy")[MIDDLE, -1] == seen
    assert channel(fight, "ally")[MIDDLE, MIDDLE + 3] == seen


def test_units_show_with_their_health_and_fade_out_of_sight(backend):
    fight = staged("1...2\n1....", backend, sight={"memory": 3}, units={"health": [64, 96, 32]})
    assert (marks(fight, "ally"), marks(fight, "enemy")) == ({(0, 0): 1, (0, 1): 1}, {(4, 0): 1})
    fight.play("face W", "face W", "sneak S")
    fight.play()
    assert marks(fight, "enemy") == {(4, 0): 30 / 64}
    assert marks(fight, "health") == {(0, 0): 0.5, (0, 1): 0.75, (4, 0): 0.25}
    fight.play(times=2)
    assert marks(fight, "enemy") == {}


def test_me_says_which_enemy_is_in_which_slot_and_the_way_to_far_objectives(backend):
    fight = staged("*1.*2.2....*", backend, mode="control")
    me, layout = fight.last.observations["me"][0, 0], fight.arena.layout
    assert marks(fight, "objective") == {(-1, 0): 1, (2, 0): 0.5}
    assert (me[layout["me.enemy_dx"]] * 8).tolist() == [3, 5, 0, 0]
    assert (me[layout["me.objective_path"]] * 16).tolist() == [1, 2, 10]
    assert me[layout["me.objective_heading_x"]].tolist() == [-1, 1, 1]


def test_the_zone_marks_the_cells_outside_it(backend):
    fight = staged("....1.2..", backend, zone={"start": 0, "end": 2, "radius": 2})
    assert marks(fight, "zone") == {}
    fight.play(times=2)
    assert set(marks(fight, "zone")) == {(-4, 0), (-3, 0), (3, 0), (4, 0)}


def test_the_dead_observe_an_empty_grid(backend):
    fight = staged("12.2", backend, units={"health": [100, 10, 100]})
    fight.play("jab")
    assert not fight.last.observations["grid"][0, 1].any()
    assert marks(fight, "enemy") == {(3, 0): 1}


def test_an_enemy_on_the_patch_is_visible_exactly_where_the_sight_channel_is_set(backend):
    arena = envs.Arena("skirmish", 16, backend=backend, observation="grid", vision="private")
    step, generator, outcomes = arena.reset(seed=0), np.random.default_rng(0), set()
    for _ in range(60):
        step = arena.step((generator.random(step.masks.shape) * step.masks).argmax(axis=-1))
        units, state = arena.world.units, arena.teams[0].world_state.select(sessions=0)
        dx, dy = units.x - units.x[:, :1], units.y - units.y[:, :1]
        near = (np.maximum(abs(dx), abs(dy)) <= MIDDLE) & (units.health > 0) & (units.health[:, :1] > 0)
        world, unit = np.nonzero(near & (state.closed == arena.world.match.closed)[:, None])
        sight = step.observations["grid"][:, 0, arena.layout["grid.sight"]]
        shown = sight[world, dy[world, unit] + MIDDLE, dx[world, unit] + MIDDLE]
        assert np.array_equal(shown, state.roster.seen[world, unit] == state.tick[world])
        outcomes.update(shown.tolist())
    assert outcomes == {0, 1}


@pytest.mark.parametrize(("sight", "seen"), [(1, 2), (5, 6)])
def test_a_status_changes_the_sight_channel(backend, sight, seen):
    effects = {"statuses": {"dazed": {"ticks": 2, "sight": sight}}, "tiles": {"~": {"status": "dazed"}}}
    fight = staged("1~.......2", backend, sight={"radius": 3}, kits={"pawn": {"skills": ["jab"]}}, **effects)
    assert channel(fight, "sight")[MIDDLE, MIDDLE:].sum() == 4
    fight.play("run E")
    assert channel(fight, "sight")[MIDDLE, MIDDLE:].sum() == seen


def test_me_has_every_target_slot_and_cooldown(backend):
    kits = {"mage": {"skills": ["jab", "slam", "bash", "shot", "shield"]}}
    fight = staged("1222222", backend, vision="full", target_slots=5, kits=kits)
    me, layout = fight.play("shield").observations["me"][0, 0], fight.arena.layout
    assert (me[layout["me.enemy_dx"]] * 8).tolist() == [1, 2, 3, 4, 5]
    assert me[layout["me.ally_present"]].tolist() == [0] * 4
    assert me[layout["me.cooldown_4"]] * 8 == 5
