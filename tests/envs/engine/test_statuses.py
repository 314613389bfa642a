"""Staged fights for statuses, terrain and pickups."""

import pytest


def giving(status, **more):
    return {"hex": {"status": status, **more}, "jab": {"damage": 20}}


VEIL = {"veil": {"target": "self", "range": 0, "status": "veiled"}, "jab": {"damage": 20}}
PACK = {"h": {"heal": 40, "returns": 4}}


def over(fight, ticks, read, *actions):
    """What `read` gives after each of some ticks."""
    return [(fight.play(*actions), read())[1] for _ in range(ticks)]


def test_poison_hurts_for_its_ticks_and_is_credited_to_the_caster(staged):
    fight = staged("1.2", giving("poisoned"))
    fight.play("hex")
    assert (fight.health, fight.holds(1)) == ([100, 100], {"poisoned": 3})
    assert over(fight, 4, lambda: (fight.health[1], fight.dealt[0])) == [(96, 4), (92, 4), (88, 4), (88, 0)]


def test_a_status_begins_afresh_and_does_not_stack(staged):
    fight = staged("1.2\n1..", giving("poisoned"))
    fight.play("hex", "hex")
    fight.play("hex")
    assert (fight.health[2], fight.holds(2)) == (96, {"poisoned": 3})


def test_poison_kills_for_a_caster_that_has_died_and_ends_with_its_victim(staged):
    fight = staged("1.2.2\n1....", giving("poisoned"), units={"health": [20, 100, 4, 100]})
    fight.play("hex", "idle", "jab")
    fight.play()
    assert fight.health == [0, 100, 0, 100]
    assert (fight.state().me.kills.tolist(), fight.holds(2), fight.statuses[2]) == ([[1, 0]], {}, 0)


def test_a_hit_and_poison_on_one_victim_are_one_kill_and_an_area_may_be_several(staged):
    fight = staged("1.22.2", giving("poisoned") | {"blast": {"damage": 50, "area": 1}}, units={"health": 30})
    fight.play("hex")
    fight.play("blast")
    assert fight.state().me.kills.tolist() == [[2]]


def test_a_harmful_status_from_ones_own_side_is_credited_to_nobody(staged):
    fight = staged("1.2", giving("poisoned", target="ally"))
    fight.play("hex")
    fight.play()
    assert (fight.health, fight.dealt) == ([96, 100], [0, 0])


def test_regeneration_is_netted_with_poison_and_no_percentage_changes_either(staged):
    fight = staged("1.2", giving("poisoned"), units={"health": 3})
    fight.give(1, "poisoned", "mending", "exposed")
    fight.play()
    assert fight.health == [3, 4]


def test_percentages_multiply_and_act_from_the_next_tick(staged):
    fight = staged("1.2\n1..", giving("exposed"))
    fight.play("hex", "jab")
    assert fight.taken[2] == 20
    fight.give(2, "warded")
    fight.give(1, "enraged")
    assert over(fight, 4, lambda: fight.taken[2], "idle", "jab") == [15, 15, 15, 20]


def test_a_block_stops_a_status_unless_the_skill_pierces(staged):
    skills = giving("poisoned") | {"needle": {"status": "rooted", "pierce": True}}
    fight = staged("1.2", skills | {"shield": {"target": "self", "range": 0, "block": 3}})
    fight.play("hex", "shield")
    fight.play("needle")
    assert fight.holds(1) == {"rooted": 2}


@pytest.mark.parametrize(("status", "barred", "allowed"), [("rooted", "run E", "jab"), ("silenced", "jab", "run E")])
def test_root_and_silence_mask_their_actions_for_their_ticks(staged, status, barred, allowed):
    fight = staged("1.2.", giving(status))
    fight.play("hex")
    assert [fight.can(1, action) for action in (barred, allowed, "face N")] == [False, True, True]
    assert over(fight, 3, lambda: bool(fight.last.illegal[0, 1]), "idle", barred) == [True, True, False]


def test_an_edit_masks_at_once_what_a_status_bars(staged):
    fight = staged("1.2.", giving("rooted"))
    fight.give(1, "rooted", "silenced")
    assert not fight.can(1, "run E")
    assert not fight.can(1, "jab")


def test_silence_leaves_a_windup_alone(staged):
    fight = staged("1.2", giving("silenced") | {"slam": {"damage": 30, "windup": 1}})
    fight.play("hex", "slam")
    fight.play()
    assert fight.health == [70, 100]


def test_a_hidden_unit_is_seen_only_from_near_for_its_ticks(staged):
    fight = staged("1...2", VEIL)
    fight.play("veil")
    assert (list(fight.told(1, "sighting")), fight.told(1, "effect"), fight.told(1, "combat")) == ([1], {}, {})
    assert not fight.can(1, "jab")
    assert over(fight, 3, lambda: 0 in fight.told(1, "sighting")) == [False, False, True]
    fight.play("veil")
    assert over(fight, 2, lambda: 0 in fight.told(1, "sighting"), "run E") == [False, True]


def test_a_hidden_unit_is_heard_and_casting_reveals_it(staged):
    fight = staged("1....2", VEIL)
    fight.play("veil")
    fight.play("run E")
    assert fight.told(1, "noise") == {1: {"direction": 6}}
    fight.play("jab")
    assert (fight.holds(0), 0 in fight.told(1, "sighting")) == ({}, True)


def test_an_area_hits_a_hidden_unit_without_revealing_it(staged):
    fight = staged("1...22", {"blast": {"damage": 20, "area": 1}})
    fight.give(2, "veiled")
    fight.play("blast")
    assert (fight.health, list(fight.told(0, "sighting"))) == ([100, 80, 80], [0, 1])


@pytest.mark.parametrize(("vision", "watcher", "team"), [("full", 2, 1), ("private", 1, 0)])
def test_nobody_hides_from_full_vision_or_from_an_ally(staged, vision, watcher, team):
    fight = staged("1...1...2", VEIL, vision=vision, units={"facing": "W"})
    fight.play("veil")
    state = fight.state(team).select(sessions=watcher - 2 * team)
    assert state.roster.seen[0, 0] == 1


def test_a_status_sets_the_radius_of_sight_for_units_and_doors(staged):
    fight = staged("1..2.....+\n.........2", giving("blinded"), units={"facing": "E"})

    def seen():
        return list(fight.told(0, "sighting")), list(fight.told(0, "door"))

    assert over(fight, 1, seen) == [([0, 1], [])]
    fight.give(0, "keen")
    assert over(fight, 1, seen) == [([0, 1, 2], [0])]
    fight.give(0, "keen", "blinded")
    assert over(fight, 2, seen) == [([0], []), ([0, 1], [])]


def test_statuses_are_known_only_of_units_in_sight_and_run_down_in_memory(staged):
    fight = staged("1...2", giving("poisoned"))
    poisoned = fight.arena.rules.status_names.index("poisoned")
    fight.play("hex")
    assert fight.told(0, "effect")[1][f"ticks_{poisoned}"] == 3
    fight.give(1, "warded")
    assert over(fight, 3, lambda: fight.state().statuses[0, 1].sum(), "face W") == [2, 1, 0]


def test_terrain_acts_in_every_tick_and_its_status_outlasts_it(staged):
    tiles = {"^": {"status": "poisoned"}, "f": {"heal": 3, "mana": 7}}
    fight = staged("1^.F2", VEIL, tiles=tiles, units={"health": 50, "mana": 50})
    fight.play("run E", "run W")
    fight.play()
    assert (fight.health, fight.mana, fight.holds(0)) == ([46, 56], [50, 60], {"poisoned": 3})
    fight.play("run W")
    fight.play(times=4)
    assert (fight.health[0], fight.dealt) == (34, [0, 0])


def test_brush_hides_all_but_a_caster(staged):
    fight = staged("1~...2", {"shot": {"damage": 5, "windup": 1}}, tiles={"~": {"status": "veiled"}})
    sightings = [
        (fight.play(action), 0 in fight.told(1, "sighting"))[1] for action in ("run E", "shot", "idle", "idle")
    ]
    assert sightings == [False, True, True, False]


def test_a_pickup_that_hides_is_left_until_the_cast_is_over(staged):
    leap = {"leap": {"target": "self", "range": 0, "dash": 1}}
    fight = staged("1c...2", leap, tiles={"c": {"status": "veiled", "returns": 9}})
    fight.play("leap")
    assert (fight.x[0], fight.holds(0), fight.arena.world.pickups.wait.tolist()) == (1, {}, [[0]])
    fight.play()
    assert (fight.holds(0), fight.arena.world.pickups.wait.tolist()) == ({"veiled": 3}, [[9]])


def test_a_pickup_is_taken_and_returns(staged):
    fight = staged("1h..2", VEIL, tiles=PACK, units={"health": 10})
    fight.play("run E")
    assert (fight.health[0], fight.arena.world.pickups.wait.tolist()) == (50, [[4]])
    assert over(fight, 4, lambda: fight.health[0]) == [50, 50, 50, 90]


def test_a_health_pack_is_left_by_the_unhurt_and_nets_with_the_ticks_damage(staged):
    fight = staged("1h..2", {"kill": {"damage": 100}}, tiles=PACK)
    fight.play("run E")
    assert fight.arena.world.pickups.wait.tolist() == [[0]]
    fight.play("idle", "kill")
    assert fight.health == [40, 100]


def test_a_unit_can_be_pushed_onto_a_tile(staged):
    fight = staged("1.2.e", {"gust": {"push": 2}}, tiles={"e": {"status": "enraged", "returns": 9}})
    fight.play("gust")
    assert fight.holds(1) == {"enraged": 3}


def test_a_team_learns_of_a_pickup_only_by_seeing_its_cell(staged):
    fight = staged("1h.....2", VEIL, tiles=PACK, units={"health": 10, "facing": "E"})
    fight.play("run E")
    fight.play("run E")
    assert (fight.told(0, "pickup"), fight.told(1, "pickup")) == ({0: {"present": 0}}, {})
    assert [fight.state(team).pickups.present[0, 0] for team in (0, 1)] == [False, True]
    fight.play("idle", "face W")
    assert [fight.state(team).pickups.ready[0, 0] for team in (0, 1)] == [1 + 4, 3 + 4]
    fight.play(times=2)
    assert [fight.state(team).pickups.present[0, 0] for team in (0, 1)] == [True, True]


def test_each_team_numbers_pickups_and_places_areas_in_its_own_frame(staged):
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    skills = {"blast": {"damage": 1, "area": 1, "windup": 1}}
    fight = staged("1h...h2", skills, tiles=PACK, teams=teams, units={"health": 10})
    fight.play("run E", "blast")
    assert [fight.state(team).pickups.present[0].tolist() for team in (0, 1)] == [[False, True], [True, False]]
    assert [fight.state(team).roster.aim_x[0, 1] for team in (0, 1)] == [0, 6]
