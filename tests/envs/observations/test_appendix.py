"""What `slots` appends for a scenario's own shape and effects."""

import numpy as np
import pytest
from shapes import NARROW, WIDE
from staging import BACKENDS, Fight

from fogline import envs
from fogline.envs.observations.layout import LAYOUT

on_both = pytest.mark.parametrize("backend", BACKENDS)
SCENARIOS = {
    "wide": WIDE,
    "narrow": NARROW,
    "private": WIDE.override(vision="private", target_slots=8),
    "generated": envs.load_scenario("skirmish", kits="train"),
}
in_every_shape = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)


def played(arenas, ticks):
    """Each arena's steps through the same random games, in which units lean to the middle of the map."""
    generator, steps = np.random.default_rng(0), [arena.reset(seed=0) for arena in arenas]
    for _ in range(ticks):
        wish = generator.random(steps[0].masks.shape)
        wish[..., envs.actions.RUN + 1 : envs.actions.RUN + 3] += 0.1
        actions = (wish * steps[0].masks).argmax(axis=-1)
        steps = [arena.step(actions) for arena in arenas]
        yield steps


def read(fight, name, unit=0):
    return fight.last.observations[0, unit, fight.arena.layout[name]].tolist()


@pytest.mark.parametrize("name", envs.scenario_names())
def test_the_built_in_scenarios_append_only_events_messages_and_recons_kit_and_status(name):
    arena = envs.Arena(name, backend="numpy")
    places = {field: place for field, place in arena.layout.items() if not field.startswith(("events.", "messages."))}
    places = {field: place for field, place in places.items() if not field.endswith(("_scout", "_nearsighted"))}
    assert (arena.observation_space.shape, places) == (({"ctf": 191, "recon": 208}.get(name, 176),), dict(LAYOUT))


@in_every_shape
def test_the_back_ends_agree_within_the_space_and_every_value_has_one_name(scenario):
    arenas = [envs.Arena(scenario, 3, backend=backend, max_cycles=25) for backend in BACKENDS]
    names = np.zeros(arenas[0].observation_space.shape, int)
    for place in arenas[0].layout.values():
        names[place] += 1
    assert names.max() == 1
    for ours, theirs in played(arenas, 30):
        assert ours.observations.tobytes() == theirs.observations.tobytes()
        assert ours.final_observations.tobytes() == theirs.final_observations.tobytes()
        assert np.array_equal(*(arena._batch.knowledge.appended.value for arena in arenas))
        assert abs(ours.observations).max() <= 8
        assert not ours.observations[..., names == 0].any()


def test_a_batch_too_large_for_the_cache_is_observed_like_a_small_one():
    large, small = (envs.Arena(WIDE, worlds, threads=1).reset(seed=range(worlds)) for worlds in (1000, 3))
    assert large.observations.size > 1 << 22
    assert np.array_equal(large.observations[:3], small.observations)


@in_every_shape
def test_the_groups_of_the_state_are_the_observation_unscaled(scenario):
    arena = envs.Arena(scenario, 3)
    *_, (step,) = played([arena], 15)
    state, slots = arena.teams[1].world_state, arena.rules.target_slots
    assert (state.enemies.unit.shape, state.allies.clear.shape) == ((*state.shape, slots), (*state.shape, slots - 1))
    assert np.array_equal(state.enemies.unit >= 0, state.enemies.known)
    for name, place in arena.layout.items():
        group, _, field = name.partition(".")
        observed, integers = step.observations[:, state.units][..., place], getattr(getattr(state, group), field)
        assert observed.shape[2] == {"enemies": slots, "allies": slots - 1}.get(group, observed.shape[2])
        assert np.array_equal(np.sign(observed), np.sign(integers).reshape(observed.shape)), name


@in_every_shape
def test_observations_are_rebuilt_from_a_subscription_alone(scenario):
    arena = envs.Arena(scenario, 2, max_cycles=20)
    session = 1 if arena.rules.teams.private.all() else None
    rebuilt = envs.TeamWorldState.blank(scenario, 1, 2, session)
    arena.broker.subscribe(rebuilt.fold, team=1, session=session)
    for (step,) in played([arena], 25):
        assert np.array_equal(rebuilt.observations, step.observations[:, rebuilt.units])
        assert np.array_equal(rebuilt.masks, step.masks[:, rebuilt.units])


@on_both
def test_further_slots_and_cooldowns_follow_the_first(backend):
    kits = {"mage": {"skills": ["jab", "bash", "shield", "shot", "slam"]}}
    fight = Fight("111111222222", backend, vision="full", target_slots=6, kits=kits)
    fight.play(*["idle"] * 5, "slam", "slam")
    assert read(fight, "enemies.dx", 5) == [n / 8 for n in range(1, 7)]
    assert fight.state().allies.unit[0, 5].tolist() == [4, 3, 2, 1, 0]
    assert (read(fight, "me.cooldown_4", 5), read(fight, "nearest.cooldown_4")) == ([6 / 8], [6 / 8])


@on_both
def test_statuses_show_their_ticks_left_and_run_down_out_of_sight(backend):
    skills = {"venom": {"target": "enemy", "range": 5, "status": "sick"}}
    effects = {"kits": {"snake": {"skills": ["venom"]}}, "statuses": {"sick": {"ticks": 4, "health": -1}}}
    fight = Fight("1...22", backend, skills=skills, **effects)
    fight.play("venom 1")
    assert read(fight, "enemies.status_sick") == [0, 1, 0, 0]
    fight.play("face W")
    assert (read(fight, "enemies.visible")[1], read(fight, "enemies.status_sick")[1]) == (0, 0.75)
    assert (read(fight, "me.status_sick", 2), read(fight, "allies.status_sick", 1)) == ([0.75], [0.75, 0, 0])


@on_both
def test_kits_without_a_role_get_a_flag(backend):
    kits = {"a": {"skills": ["jab"]}, "b": {"skills": ["jab"], "role": "guard"}, "c": {"skills": ["slam"]}}
    fight = Fight("1222", backend, kits=kits, vision="full", units={"kit": ["c", "a", "b", "c"]})
    assert [read(fight, f"enemies.{name}")[:3] for name in ("kit_a", "guard", "kit_c")] == np.eye(3).tolist()
    assert (read(fight, "me.kit_a"), read(fight, "me.kit_c")) == ([0], [1])
    assert not any("kit_" in name for name in envs.Arena(SCENARIOS["generated"]).layout)


@on_both
def test_a_hostile_area_shows_to_those_in_it_until_they_step_out(backend):
    skills = {"blast": {"target": "enemy", "range": 6, "windup": 4, "damage": 30, "area": 1}}
    fight = Fight(".111..22", backend, vision="full", kits={"mage": {"skills": ["blast"]}}, skills=skills)
    fight.play("idle", "idle", "idle", "blast")
    fight.play("idle", "idle", "idle", "idle", "blast 1")
    area = fight.state().area
    assert [area.windup[0].tolist(), area.dx[0].tolist(), area.threat[0].tolist()] == [
        [4, 3, 3],
        [1, 1, 0],
        [30, 60, 60],
    ]
    assert not fight.state(1).area.present.any()
    fight.play("run W")
    assert area.present[0].tolist() == [0, 1, 1]


@on_both
def test_the_way_leads_to_the_nearest_pickup_that_is_thought_to_be_there(backend):
    tiles = {"h": {"heal": 5, "returns": 9}, "m": {"mana": 5, "returns": 9}}
    fight = Fight("h..1h.m......2", backend, tiles=tiles, units={"health": 50})
    ways = fight.state().nearest_pickups
    assert [ways.heading_x[0, 0].tolist(), ways.path[0, 0].tolist()] == [[1, 1], [1, 3]]
    fight.play("run E")
    assert [ways.heading_x[0, 0].tolist(), ways.path[0, 0].tolist()] == [[-1, 1], [4, 2]]


@on_both
def test_terrain_shows_under_and_beside_a_unit(backend):
    fight = Fight("^...\n1~.2", backend, tiles={"^": {"mana": 1}, "~": {"heal": 1}})
    assert [read(fight, f"tiles.{name}") for name in ("N", "E", "W", "under")] == [[1, 0], [0, 1], [0, 0], [0, 0]]
    fight.play("run E")
    assert [read(fight, f"tiles.{name}") for name in ("NW", "under")] == [[1, 0], [0, 1]]
