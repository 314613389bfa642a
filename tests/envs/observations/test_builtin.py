"""What holds for both `entities` and `grid`, over whole games."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from shapes import NARROW, WIDE
from staging import BACKENDS, KITS, SKILLS, Fight

from fogline import envs
from fogline.envs.actions import CAST, RUN

NAMES = ("entities", "grid")
SCENARIOS = ("duel", "skirmish", "control", "raid", "royale", "battle")
random_scenario = runpy.run_path(str(Path(__file__).parents[1] / "engine" / "test_invariants.py"))["random_scenario"]


def played(arenas, ticks, seed=0):
    """Each arena's steps through the same games, in which units lean to casts and to their first objective."""
    generator, steps = np.random.default_rng(seed), [arena.reset(seed=seed) for arena in arenas]
    for _ in range(ticks):
        yield steps
        states = [team.world_state for team in arenas[0].teams]
        way = np.hstack([state.path(state.me.cell, state.objectives.cell[..., 0])[1] for state in states])
        wish = generator.random(steps[0].masks.shape) + 0.4 * (
            np.arange(arenas[0].rules.num_actions) == RUN + way[..., None]
        )
        wish[..., CAST - 2 :] += 0.3
        actions = (wish * steps[0].masks).argmax(axis=-1)
        steps = [arena.step(actions) for arena in arenas]


def check_both_back_ends(name, scenario, worlds, ticks, seed=0, **options):
    arenas = [envs.Arena(scenario, worlds, backend=backend, observation=name, **options) for backend in BACKENDS]
    for ours, theirs in played(arenas, ticks, seed):
        for key, space in arenas[0].observation_space.items():
            assert ours.observations[key].tobytes() == theirs.observations[key].tobytes(), key
            assert ((space.low <= ours.observations[key]) & (ours.observations[key] <= space.high)).all(), key


@pytest.mark.parametrize("size", [(2, 24), pytest.param((8, 210), marks=pytest.mark.slow)], ids=["small", "large"])
@pytest.mark.parametrize("vision", ["fog", "full", "private"])
@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("name", NAMES)
def test_the_back_ends_agree_bit_for_bit(name, scenario, vision, size):
    worlds, ticks = size
    check_both_back_ends(name, scenario, worlds, ticks // (2 if scenario == "battle" else 1), vision=vision)


@pytest.mark.parametrize("vision", ["fog", "private"])
@pytest.mark.parametrize("scenario", [WIDE, NARROW, WIDE.override(target_slots=2)], ids=["wide", "narrow", "two slots"])
@pytest.mark.parametrize("name", NAMES)
def test_the_back_ends_agree_in_other_shapes(name, scenario, vision):
    check_both_back_ends(name, scenario, 2, 20, vision=vision)


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 60))])
@pytest.mark.parametrize("name", NAMES)
def test_random_scenarios_stay_within_the_space_on_both_back_ends(name, seed):
    scenario = random_scenario(np.random.default_rng(seed))
    check_both_back_ends(name, scenario, 3, scenario.clock, seed)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", NAMES)
def test_the_largest_numbers_stay_within_the_space(name, backend):
    timers = dict.fromkeys(("windup", "cooldown", "stun", "slow"), 250)
    skills = SKILLS | {"slam": SKILLS["slam"] | timers | {"damage": 2000, "cost": 2000, "range": 12}}
    kits = {"brawler": KITS["brawler"] | {"health": 2000, "mana": 2000, "mana_regen": 2000, "potions": 9}}
    settings = {"skills": skills, "kits": kits, "clock": 4000, "sight": {"radius": 12}, "vision": "full"}
    fight = Fight("111111\n111111\n111111\n..2...", backend, options={"observation": name}, **settings)
    step = fight.play(*["slam"] * 18)
    assert fight.windup[:18] == [250] * 18
    for unit in (0, 18):
        assert {key: part[0, unit] for key, part in step.observations.items()} in fight.arena.observation_space


@pytest.mark.parametrize("name", NAMES)
def test_no_scale_changes_with_an_undealt_giant_or_a_large_map(name):
    def observed(side, **kits):
        drawing = "\n".join(row.ljust(side, ".") for row in ["1..2", *[""] * (side - 1)])
        teams = [{"name": team, "size": 1, "kits": ["brawler"]} for team in ("red", "blue")]
        fight = Fight(drawing, options={"observation": name}, teams=teams, kits=KITS | kits, sight={"radius": 5})
        return fight.arena, {key: part[0, 0] for key, part in fight.play("run E", "shield").observations.items()}

    arena, usual = observed(20)
    for other, changed in (observed(20, giant=KITS["brawler"] | {"health": 1000, "mana": 1000}), observed(64)):
        assert other.observation_space == arena.observation_space
        for field, place in arena.layout.items():
            key = field.partition(".")[0]
            index = place if key == "grid" else (..., place)
            if "objective" not in field:  # The centre of a larger map is farther away.
                assert np.array_equal(usual[key][index], changed[key][index]), field


@pytest.mark.parametrize("vision", ["fog", "private"])
@pytest.mark.parametrize("scenario", ["control", "royale", WIDE, NARROW], ids=["control", "royale", "wide", "narrow"])
def test_the_rows_of_entities_are_the_units_and_objectives_of_the_target_slots(scenario, vision):
    arena, filled = envs.Arena(scenario, 4, observation="entities", vision=vision), 0
    slots = arena.rules.target_slots
    for (step,) in played([arena], 40):
        for state in (part for team in arena.teams for part in team.world_state.apart()):
            rows = step.observations["units"][:, state.units]
            field = {name.partition(".")[2]: rows[..., at] for name, at in arena.layout.items() if "units." in name}
            caster = np.where(state.me.alive, state.units, -1)[..., None]
            unit = np.concatenate([state.enemies.unit, caster, state.allies.unit], axis=-1)
            present = np.dstack([field["present"][..., :slots], field["visible"][..., slots : 2 * slots]])
            assert np.array_equal(present, unit >= 0)
            world, session, row = slotted = np.nonzero(unit >= 0)
            for name, place in (("dx", "x"), ("dy", "y")):
                offset = getattr(state.roster, place)[world, unit[slotted]] - getattr(state.me, place)[world, session]
                assert np.array_equal(field[name][slotted] * 8, offset)
            assert np.array_equal(field["clear"][..., :slots], state.enemies.clear)
            if not arena.rules.skills.area.any():
                assert np.array_equal(field["threat"][..., :slots] * 32, state.enemies.threat)
            paths = step.observations["objectives"][:, state.units, :3][..., arena.layout["objectives.path"]]
            assert np.array_equal(paths * 16, state.objectives.path)
            filled += (row == 1).sum()
    assert filled > 50


@pytest.mark.parametrize("name", NAMES)
def test_me_tells_what_slots_does(name):
    arena, plain = envs.Arena("raid", 4, observation=name), envs.Arena("raid", 4)
    pairs = {
        slot_field: field
        for slot_field in plain.layout
        for field in ("me." + slot_field.replace(".", "_"), "me." + slot_field.partition(".")[2])
        if field in arena.layout and not slot_field.startswith(("allies", "enemies", "objectives", "nearest.cooldown"))
        if field.count("_") > slot_field.count("_") or slot_field.startswith(("me", "terrain", "game"))
    }
    assert len(pairs) == 47
    for ours, slots in played([arena, plain], 40):
        for slot_field, field in pairs.items():
            told = slots.observations[..., plain.layout[slot_field]]
            shown = ours.observations["me"][..., arena.layout[field]].reshape(told.shape)
            assert np.allclose(shown * abs(told).max(), told * abs(shown).max()), field
            assert np.array_equal(np.sign(shown), np.sign(told)), field


@pytest.mark.parametrize("vision", ["fog", "private"])
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", NAMES)
def test_any_selection_of_a_state_is_observed_as_the_arena_has_it(name, backend, vision):
    arena = envs.Arena("control", 4, backend=backend, observation=name, vision=vision)
    *_, (step,) = played([arena], 15)
    observation = envs.observations.OBSERVATIONS[name]()
    for worlds, sessions in ((None, None), ([3, 0, 3], [4, 1, 2]), (2, 0), ([], None), (None, [])):
        state = arena.teams[1].world_state.select(worlds, sessions)
        for key, values in observation(state).items():
            assert np.array_equal(values, step.observations[key][np.ix_(state.worlds, state.units)])


@pytest.mark.parametrize("name", NAMES)
def test_threads_change_nothing(name):
    arenas = [envs.Arena("battle", 43, backend="numba", observation=name, threads=threads) for threads in (1, 3)]
    for one, three in played(arenas, 20):
        assert all(np.array_equal(one.observations[key], three.observations[key]) for key in one.observations)


@pytest.mark.parametrize("name", NAMES)
def test_an_unknown_field_is_refused_by_name(name):
    with pytest.raises(KeyError, match=r"observation field 'me\.helth'"):
        envs.Arena("duel", observation=name, backend="numpy").layout["me.helth"]
