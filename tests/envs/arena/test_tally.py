import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_games import eager_actions, random_scenario
from staging import EffectFight, Fight, seated

from fogline import envs
from fogline.envs.arena.tally import Tally


def counted(fight, *ticks, by="unit"):
    tally = Tally(fight.arena)
    for texts in ticks:
        fight.play(*texts)
        tally.note(np.ones(1, bool))
    return tally.table(np.zeros(1), ["someone"] * fight.arena.num_units, by)


def test_a_block_a_miss_and_an_interrupt_go_to_the_right_unit_and_skill():
    moves = [("jab", "shield"), ("idle", "idle"), ("idle", "idle"), ("slam", "idle"), ("idle", "bash")]
    table = counted(Fight("12...."), *moves, by="skill").set_index(["unit", "skill"])
    told = table.select_dtypes(int).stack().loc[lambda counts: counts > 0].to_dict()
    assert told.pop(("red_0", "jab", "damage")) < 10
    assert told == {
        **{("red_0", "jab", name): 1 for name in ("casts", "hits", "blocked")},
        **{("red_0", "slam", name): 1 for name in ("casts", "cut_short")},
        **{("blue_0", "shield", name): 1 for name in ("casts", "hits", "blocks")},
        **{("blue_0", "bash", name): 1 for name in ("casts", "hits", "interrupts")},
        ("blue_0", "bash", "damage"): 4,
    }
    dodged = counted(Fight("12...."), ("slam", "run E"), ("idle", "run E"), ("idle", "idle"))
    assert dodged[["casts", "misses", "damage"]].values.tolist() == [[1, 1, 0], [0, 0, 0]]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.sampled_from(["duel", "skirmish", "control", "raid", "royale"]),
    st.sampled_from(["random", "utility-v0"]),
    st.integers(0, 2**32),
)
def test_statistics_add_up_to_the_changes_in_the_truth(scenario, policy, seed):
    arena = envs.Arena(scenario, 6, autoreset=False, threads=1)
    step, seating, units = arena.reset(seed=seed), seated(arena, policy, "goap-v0"), arena.world.units
    tally, health, potions, deaths = Tally(arena), units.health.ravel().copy(), units.potions.ravel().copy(), 0
    while (running := ~step.terminated).any():
        alive = units.health > 0
        step = arena.step(seating.act())
        tally.note(running)
        deaths += alive & (units.health == 0)
    t = tally.table(np.arange(6), arena.agents)
    assert (t.healed - t.overheal - t.taken + t.overkill + t.respawn_health == units.health.ravel() - health).all()
    assert (t.cut_short >= 0).all()
    assert (t.deaths >= deaths.ravel()).all()
    if not arena.scenario.respawn:
        assert (t.deaths == deaths.ravel()).all()
        assert (t.potions == potions - units.potions.ravel()).all()
    games = t.groupby("game").sum(numeric_only=True)
    assert (games.damage + games.zone_damage == games.taken).all()
    assert (games.cut_short <= games.interrupts + games.deaths + arena.num_units).all()
    assert (games.blocks == games.blocked).all()
    assert (games.healing <= games.healed).all()
    assert games.zone_damage.any() <= bool(arena.scenario.zone)
    assert games.ticks_on_objective.any() == (scenario in ("control", "raid"))
    assert games.damage.any() or policy == "random"


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 100))])
def test_statistics_add_up_with_any_effects(seed):
    generator = np.random.default_rng(seed)
    arena = envs.Arena(random_scenario(generator), 8, autoreset=False)
    step, units = arena.reset(seed=seed), arena.world.units
    tally, playing, health, felt = Tally(arena), arena.world.taking_part(arena.rules), units.health.copy(), 0
    while (running := ~step.terminated).any():
        step = arena.step(eager_actions(generator, step.masks))
        tally.note(running)
        felt += np.array([units.dealt, units.kills]) * running[:, None]
    t, by_skill = (tally.table(np.arange(8), arena.agents, by) for by in ("unit", "skill"))
    assert (t.healed - t.overheal - t.taken + t.overkill + t.respawn_health == (units.health - health)[playing]).all()
    assert np.array_equal([t.damage, t.kills], felt[:, playing])
    games = t.groupby("game").sum(numeric_only=True)
    assert (games.damage + games.zone_damage + games.hazard_damage == games.taken).all()
    assert (games.healing + games.tile_healing + games.potions * arena.rules.game.potion == games.healed).all()
    assert (games.blocks == games.blocked).all()
    assert (t.zone_damage % (arena.rules.game.zone_damage or 1 << 30) == 0).all()
    assert (by_skill.cut_short >= 0).all()
    assert len(by_skill) == arena.rules.kits.skills[units.kit[playing]].sum()


def test_a_status_counts_for_the_skill_that_gave_it_and_a_tile_for_nobody():
    tiles = {"^": {"status": "poisoned"}, "h": {"heal": 9, "returns": 9}}
    skills = {"jab": {"damage": 1}, "venom": {"status": "poisoned"}}
    fight = EffectFight("1^h.2", "numpy", skills, tiles=tiles, units={"health": [100, 12]})
    table = counted(fight, ["venom"], ["run E"], ["run E"], [])
    assert table[["damage", "kills", "hazard_damage", "tile_healing", "pickups"]].values.tolist()[0] == [12, 1, 8, 9, 1]


def test_a_unit_that_an_edit_revives_is_counted_once():
    match = envs.live("skirmish", "idle", player="idle", seed=0)
    for health in (0, 50):
        match.edit("blue_0", health=health)
        match.step()
    row, health = match.replay().stats().set_index("unit").loc["blue_0"], match.replay().truth.units.health[:, 3]
    assert (row.edited, row.respawn_health) == (50 - int(health[0]), 0)


def test_an_evaluation_and_a_replay_of_one_of_its_games_agree():
    from fogline.training import evaluate

    result = evaluate("goap-v0", "rush", "skirmish", games=6, num_worlds=2, stats=True)
    assert result == evaluate("goap-v0", "rush", "skirmish", games=6)
    assert result.stats.query("player == 'goap-v0'").groupby("game").score.mean().tolist() == result.scores.tolist()
    replay = envs.record("rush", "goap-v0", scenario="skirmish", seed=result.game_seeds[3])
    for table, by in ((result.stats, "unit"), (result.skill_stats, "skill")):
        assert table.query("game == 3").assign(game=0).reset_index(drop=True).equals(replay.stats(by))
    with pytest.raises(envs.InputError, match="unknown way"):
        replay.stats("team")
