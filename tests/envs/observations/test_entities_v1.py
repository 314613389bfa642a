"""`entities-v1`: its twins, what cannot change it, and staged scenes."""

import numpy as np
import pytest
from rich_games import brawl, rich_scenario
from staging import BACKENDS, KITS, SKILLS, Fight

from fogline import envs
from fogline.envs.observations import EntitiesV1

NAME, LAYOUT = EntitiesV1.name, EntitiesV1.layout
SCENARIOS = {
    **{name: (name, {}) for name in ("duel", "control", "raid", "royale", "battle")},
    "generated kits": ("skirmish", {"kits": "train"}),
    "rich": (rich_scenario(), {}),
}


@pytest.mark.parametrize("vision", ["fog", "private"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_back_ends_agree_bit_for_bit_within_the_space(name, vision):
    scenario, options = SCENARIOS[name]
    scenario = envs.load_scenario(scenario, vision=vision, **options)
    arenas = [envs.Arena(scenario, 3, backend=backend, observation=NAME) for backend in BACKENDS]
    for ours, theirs in brawl(arenas, 12 if name == "battle" else 30):
        for key, space in arenas[0].observation_space.items():
            np.testing.assert_array_equal(ours.observations[key], theirs.observations[key], key)
            assert ours.observations[key].tobytes() == theirs.observations[key].tobytes(), key
            assert (abs(ours.observations[key]) <= space.high).all(), key


def test_the_rich_scenario_shows_every_field_that_it_can():
    arena, shown = envs.Arena(rich_scenario(), 16, observation=NAME), set()
    for (step,) in brawl([arena], 40):
        shown |= {name for name, at in LAYOUT.items() if step.observations[name.partition(".")[0]][..., at].any()}
    assert {name for name in LAYOUT if name not in shown} == {
        *("me.private", "enemies.hurt", "enemies.mana", "enemies.potions", "enemies.carrying", "allies.carrying"),
        *("goals.stand", "goals.work", "goals.carry", "goals.progress", "allies.age", "allies.threat"),
        *("places.slow", "places.block", "places.interrupt", "places.pierce", "places.status_rooted"),
    }


def test_ten_times_all_health_changes_nothing():
    arenas = [envs.Arena(rich_scenario(scale), 8, observation=NAME) for scale in (1, 10)]
    assert EntitiesV1.book(arenas[0].rules).tobytes() == EntitiesV1.book(arenas[1].rules).tobytes()
    for plain, scaled in brawl(arenas, 40):
        for key, values in plain.observations.items():
            np.testing.assert_array_equal(values, scaled.observations[key], key)


def test_orders_names_and_roles_change_only_the_pointers():
    arenas = [envs.Arena(rich_scenario(backwards=backwards), 8, observation=NAME) for backwards in (False, True)]
    pointers = np.r_[LAYOUT["allies.kit"], LAYOUT["allies.casting"], LAYOUT["allies.cooldown"]]
    for plain, backwards in brawl(arenas, 30, backwards=arenas[1:]):
        ours, theirs = plain.observations, backwards.observations
        for key in ("me", "goals", "places"):
            np.testing.assert_array_equal(ours[key], theirs[key], key)
        for key in ("enemies", "allies"):
            np.testing.assert_array_equal(*(np.delete(each[key], pointers, axis=-1) for each in (ours, theirs)))
        np.testing.assert_array_equal(np.sort(ours["skills"], axis=2), np.sort(theirs["skills"], axis=2))


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_a_target_of_a_cast_is_that_row_of_the_enemies_or_the_allies(vision):
    arena, filled = envs.Arena(rich_scenario(vision=vision), 4, observation=NAME), 0
    for (step,) in brawl([arena], 25):
        for state in (part for team in arena.teams for part in team.world_state.apart()):
            slots = state._knowledge.slots
            caster = np.where(state.me.alive, state.units, -1)[..., None]
            targets = {
                "enemies": slots.enemy[:, state.units],
                "allies": np.dstack([caster, slots.ally[:, state.units]]),
            }
            for key, unit in targets.items():
                world, session, _ = slotted = np.nonzero(unit >= 0)
                rows = step.observations[key][:, state.units][slotted]
                offset = state.roster.x[world, unit[slotted]] - state.me.x[world, session]
                assert np.array_equal(rows[:, LAYOUT["allies.dx"]] * 8, offset)
                assert np.array_equal(rows[:, LAYOUT["allies.kit"]] * 1024, state.roster.kit[world, unit[slotted]])
                filled += (slotted[2] > 3).sum()
    assert filled > 50


def field(fight, name, unit=0):
    return fight.last.observations[name.partition(".")[0]][0, unit, ..., LAYOUT[name]].tolist()


def staged(drawing, backend, skill, **settings):
    """Every unit has 100 health, and `skill` as its first."""
    kits = {"brawler": KITS["brawler"] | {"skills": ["special", "slam", "bash", "shield"]}}
    skills = SKILLS | {"special": {"target": "enemy", "range": 5, **skill}}
    return Fight(drawing, backend, options={"observation": NAME}, kits=kits, skills=skills, **settings)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_status_is_told_by_its_numbers_in_the_book_and_on_its_victim(backend):
    statuses = {"sick": {"ticks": 5, "health": -5, "taken_percent": 150, "rooted": True}}
    fight = staged("1..2\n....", backend, {"status": "sick"}, statuses=statuses)
    fight.play("special")
    fight.play()
    skill = EntitiesV1.book(fight.arena.rules)[round(field(fight, "enemies.kit", unit=1)[0] * 1024), 0]
    assert (skill[LAYOUT["skills.status_health"]], skill[LAYOUT["skills.status_taken"]]) == (-0.25, 0.5)
    assert field(fight, "enemies.status_health") == pytest.approx([-0.2], abs=0.001)
    assert (field(fight, "enemies.status_rooted"), field(fight, "enemies.status_taken")) == ([4 / 8], [0.5])
    assert field(fight, "allies.status_ticks") == [0]


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_area_is_a_place_until_it_lands(backend):
    fight = staged("1..2...\n.......", backend, {"area": 1, "windup": 3, "damage": 25})
    fight.play("special")
    told = [field(fight, f"places.{name}", unit=1)[0] for name in ("area", "inside", "affects_me", "damage", "wait")]
    assert told == [1, 1, 1, 0.25, 3 / 16]
    assert field(fight, "places.affects_me") == [0, 0]
    fight.play("idle", "run E", times=2)
    assert [field(fight, f"places.{name}", unit=1)[0] for name in ("inside", "dx", "wait")] == [0, -2 / 8, 1 / 16]
    fight.play()
    assert field(fight, "places.present", unit=1) == [0, 0]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_taken_pickup_tells_when_it_returns_and_a_rare_tile_is_not_crowded_out(backend):
    tiles = {"h": {"heal": 50, "returns": 16}, "~": {"mana": 5}, "^": {"heal": 25}}
    fight = staged("1h....2\n~~~~~.^", backend, {"damage": 1}, tiles=tiles, units={"health": 10})
    fight.play("run E")
    assert (field(fight, "places.pickup"), field(fight, "places.wait")) == ([1, 0, 0, 0, 0], [1, 0, 0, 0, 0])
    assert field(fight, "places.heal") == [0.5, 0, 0.25, 0, 0]


@pytest.mark.parametrize(("scenario", "task"), [("control", [1, 0, 0]), ("raid", [0, 1, 0]), ("duel", [0, 0, 0])])
def test_a_goal_says_what_to_do_there(scenario, task):
    goal = envs.Arena(scenario, observation=NAME).reset(seed=0).observations["goals"][0, 0, 0]
    assert [goal[LAYOUT[f"goals.{name}"]] for name in ("stand", "work", "carry")] == task


def test_it_is_rebuilt_from_a_teams_own_events():
    arena, heard = envs.Arena(rich_scenario(), 3, observation=NAME), []
    arena.broker.subscribe(heard.append, team=1)
    state = envs.TeamWorldState.blank(arena.scenario, 1, num_worlds=3)
    for (step,) in brawl([arena], 20):
        state.fold(heard.pop())
        for key, values in EntitiesV1()(state).items():
            np.testing.assert_array_equal(values, step.observations[key][:, state.units], key)


def test_threads_and_selections_change_nothing():
    arenas = [envs.Arena(rich_scenario(), 130, observation=NAME, threads=threads) for threads in (1, 3)]
    *_, (one, three) = brawl(arenas, 12)
    state = arenas[0].teams[1].world_state.select([3, 0, 3], [4, 1, 2])
    for key, values in EntitiesV1()(state).items():
        assert np.array_equal(one.observations[key], three.observations[key])
        assert np.array_equal(values, one.observations[key][np.ix_(state.worlds, state.units)])
