"""The bots use any skill and tile by its numbers, in staged situations. The first unit is the one that is watched."""

from pathlib import Path

import pytest
from staging import Fight, seated

from fogline import envs
from fogline.envs.actions import CAST, action_label
from fogline.training import evaluate

EXAMPLE = Path(__file__).parents[2] / "examples" / "heroes.toml"
STATUSES = {
    "poisoned": {"ticks": 6, "health": -4},
    "mending": {"ticks": 6, "health": 4},
    "veiled": {"ticks": 8, "hidden": True},
    "enraged": {"ticks": 8, "damage_percent": 170},
    "armoured": {"ticks": 8, "taken_percent": 40},
    "rooted": {"ticks": 4, "rooted": True},
    "silenced": {"ticks": 4, "silenced": True},
    "blinded": {"ticks": 5, "sight": 1},
}
TILES = {"h": {"heal": 40, "returns": 30}, "e": {"status": "enraged", "returns": 30}, "s": {"heal": 4}}
TILES |= {"^": {"status": "poisoned"}, "q": {"status": "enraged", "returns": 1}}
SWORD = {"range": 1, "damage": 12, "cooldown": 2}
BOW = {"range": 5, "damage": 12, "cooldown": 2}
ON_SELF = {"target": "self", "range": 0}
THINKERS = ["utility", "goap", "utility-v0"]
thinkers = pytest.mark.parametrize("bot", THINKERS)
all_bots = pytest.mark.parametrize("bot", ["rush", *THINKERS])
steady_bots = pytest.mark.parametrize("bot", ["rush", "utility", "goap"])  # In v0, chance nearly doubles a worth.


def staged(drawing, ours=SWORD, special=None, theirs=SWORD, resting=False, statuses=None, units=None, **settings):
    """Our kit has an `attack` and a `special` skill, and theirs a `blow`. If `resting`, our attack is cooling down."""
    skills = {"attack": ours, "special": special or ours, "blow": theirs}
    skills = {name: {"target": "enemy", "range": 5, "cooldown": 9, **skill} for name, skill in skills.items()}
    kits = {
        name: {"skills": names, "potions": 0} for name, names in (("ours", ["attack", "special"]), ("theirs", ["blow"]))
    }
    line_up = {"kit": ["ours"] * drawing.count("1") + ["theirs"] * drawing.count("2")}
    tiles = {sign: tile for sign, tile in TILES.items() if sign in drawing}
    tables = {"kits": kits, "skills": skills, "statuses": STATUSES, "tiles": tiles}
    fight = Fight(drawing, units=line_up | (units or {}), **tables, **settings)
    with fight.arena.edit() as world:
        world.units.cooldown[0, 0, 0] = 2 * resting
        for unit, status in (statuses or {}).items():
            world.statuses.ticks[0, unit, fight.arena.rules.status_names.index(status)] = STATUSES[status]["ticks"]
    fight.play()
    return fight


def decision(fight, bot):
    """Such as "special 2", "attack 0" or "run E"."""
    rules = fight.arena.rules
    action = envs.make_policy(bot).act(fight.state())[0, 0]
    return action_label(action, rules.skill_names[fight.kit[0]], rules.target_slots).removeprefix("cast:")


def uses_special(fight, bot):
    return decision(fight, bot).startswith("special")


def walk(fight, bot, ticks):
    """The cells that it stands on, while all others idle."""
    policy, cells = envs.make_policy(bot), []
    for _ in range(ticks):
        fight.arena.step([[policy.act(fight.state())[0, 0], *[0] * (len(fight.x) - 1)]])
        cells.append((fight.x[0], fight.y[0]))
    return cells


@all_bots
def test_an_area_is_aimed_at_the_crowd_and_not_at_the_nearest(bot):
    fight = staged(".....2\n1.2..2\n.....2", special={"damage": 15, "area": 1})
    assert decision(fight, bot) == "special 1"


@steady_bots
def test_an_area_counts_enemies_that_are_in_no_target_slot(bot):
    settings = {"ours": BOW | {"cooldown": 9, "damage": 25}, "special": {"damage": 9, "area": 1}, "target_slots": 1}
    assert decision(staged("...22.\n1..22.\n...22.", **settings), bot) == "special 0"
    assert decision(staged("......\n1..2..\n......", **settings), bot) == "attack 0"


@all_bots
def test_an_area_around_the_caster_waits_for_an_enemy_within_it(bot):
    nova = ON_SELF | {"damage": 15, "area": 2}
    assert [uses_special(staged(drawing, special=nova), bot) for drawing in ("1.2", "1...2")] == [True, False]


@thinkers
def test_a_healing_area_goes_to_the_wounded_crowd(bot):
    bloom = {"target": "ally", "heal": 20, "area": 1}
    fight = staged("11..11+2", special=bloom, units={"health": [100, 40, 50, 50, 100]})
    assert decision(fight, bot) in ("special 2", "special 3")


@thinkers
def test_an_agent_steps_out_of_a_hostile_area(bot):
    blast = {"damage": 30, "area": 1, "windup": 3}
    drawing = "........\n........\n..1...2.\n........\n........"
    fights = [staged(drawing, ours=BOW, theirs=blast) for _ in range(2)]
    for fight, player in zip(fights, (bot, "idle"), strict=True):
        fight.play("idle", "blow")
        walk(fight, player, 3)
    assert [fight.health[0] for fight in fights] == [100, 70]


@thinkers
def test_an_agent_does_not_walk_into_an_area_that_is_aimed_at_an_ally(bot):
    fight = staged("1.1....2", theirs={"damage": 30, "area": 1, "windup": 2})
    fight.play("idle", "idle", "blow")
    walk(fight, bot, 2)
    assert fight.health[:2] == [100, 70]


@thinkers
@pytest.mark.parametrize("tile", "hs")
def test_health_is_fetched_only_when_hurt(bot, tile):
    drawing = f"{tile}..1..............+2"
    assert (0, 0) in walk(staged(drawing, units={"health": [40, 100]}), bot, 4)
    assert (0, 0) not in walk(staged(drawing), bot, 4)


@thinkers
def test_health_is_left_where_an_enemy_is_nearer_or_it_is_gone(bot):
    def score(fight):
        policy = envs.make_policy(bot)
        policy.act(fight.state())
        return policy.explain(0)[0]["scores"]["FetchPickup"]

    hurt = {"health": [40, 100]}
    assert score(staged("1..h....2", units=hurt)) > 0
    assert score(staged("1..h2", units=hurt)) == 0
    fight = staged("1h.......+2", units={"health": [10, 100]})
    fight.play("run E")
    assert (fight.health[0], score(fight)) == (50, 0)


@thinkers
def test_a_pickup_that_gives_a_good_status_is_fetched(bot):
    assert (0, 0) in walk(staged("e.1..............+2"), bot, 3)


@thinkers
def test_harmful_terrain_is_walked_round_unless_there_is_no_other_way(bot):
    fight = staged("1..^......\n...^......\n...^.....2\n..........", vision="full")
    walk(fight, bot, 12)
    assert (fight.health[0], fight.x[0] > 4) == (100, True)
    assert walk(staged("1..^......2", vision="full"), bot, 8)[-1][0] > 4


@thinkers
def test_an_enemy_just_across_harmful_terrain_is_reached_the_long_way(bot):
    fight = staged("1^.2\n.^..\n.^..\n.^..\n....", vision="full")
    walk(fight, bot, 12)
    assert fight.health[0] == 100 > fight.health[1]


@thinkers
def test_a_pickup_that_is_soon_back_keeps_nobody_from_the_enemy(bot):
    fight = staged("1q" + "." * 30 + "+2")
    assert max(walk(fight, bot, 70))[0] > 25


@steady_bots
@pytest.mark.parametrize("effect", [{"status": "poisoned"}, {"critical": {"chance": 50, "percent": 400}}])
def test_poison_and_criticals_count_as_damage(bot, effect):
    slow = {"damage": 14, "cooldown": 9}
    assert uses_special(staged("1..2", ours=slow, special={"damage": 9} | effect), bot)
    assert not uses_special(staged("1..2", ours=slow, special={"damage": 9}), bot)


@pytest.mark.parametrize("bot", ["utility", "goap"])
def test_leech_counts_for_one_who_is_hurt(bot):
    skills = {"ours": {"damage": 16}, "special": {"damage": 11, "leech": 100}}
    assert [uses_special(staged("1..2", **skills, units={"health": [h, 100]}), bot) for h in (60, 100)] == [True, False]


@all_bots
def test_a_status_is_not_given_again_while_it_holds(bot):
    venom = {"status": "poisoned"}
    assert decision(staged("1.2.2", special=venom, statuses={1: "poisoned"}), bot) == "special 1"
    assert not uses_special(staged("1.2", special=venom, statuses={1: "poisoned"}), bot)


@thinkers
@pytest.mark.parametrize("status", ["enraged", "armoured"])
def test_a_buff_is_kept_for_a_fight(bot, status):
    buff = ON_SELF | {"status": status}
    assert uses_special(staged("1.2", special=buff), bot)
    assert not uses_special(staged("1+2", special=buff), bot)
    assert not uses_special(staged("1.2", special=buff, statuses={0: status}), bot)


@thinkers
def test_regeneration_goes_to_the_wounded(bot):
    mend = {"target": "ally", "status": "mending"}
    assert decision(staged("11+2", special=mend, units={"health": [100, 50, 100]}), bot) == "special 1"
    assert not uses_special(staged("11+2", special=mend), bot)


@thinkers
@pytest.mark.parametrize("effect", [{"push": 3}, {"dash": -3}])
def test_an_archer_gets_away_from_a_swordsman(bot, effect):
    assert uses_special(staged("....12....", ours=BOW, special=effect, resting=True), bot)


@thinkers
def test_an_archer_does_not_dash_into_a_wall_or_a_hazard(bot):
    for drawing in ("..#12....", "^...12..."):
        assert not uses_special(staged(drawing, ours=BOW, special={"dash": -4}, resting=True), bot)


@thinkers
def test_a_push_goes_to_the_enemy_with_a_hazard_behind_it(bot):
    fight = staged("1.2.^\n.....\n2....\n.....\n.....", special={"push": 2}, options={"vision": "full"})
    pushed = fight.state().enemies.unit[0, 0, int(decision(fight, bot).removeprefix("special "))]
    assert pushed == 1


@all_bots
@pytest.mark.parametrize("effect", [{"push": -4}, {"dash": 4}])
def test_a_swordsman_pulls_or_dashes_into_reach(bot, effect):
    assert uses_special(staged("1....2", special=effect, theirs=BOW), bot)


@thinkers
def test_one_who_is_nearly_dead_dashes_away(bot):
    leap = ON_SELF | {"dash": -3}
    fights = [staged("....12", special=leap, resting=True, units={"health": [health, 100]}) for health in (15, 100)]
    assert [uses_special(fight, bot) for fight in fights] == [True, False]


@thinkers
def test_hiding_serves_to_approach_and_to_escape(bot):
    veil = {"special": ON_SELF | {"status": "veiled"}, "theirs": BOW, "resting": True}
    assert uses_special(staged("1.....2", **veil), bot)
    assert uses_special(staged("..1.2", **veil, units={"health": [15, 100]}), bot)
    assert not uses_special(staged("..12", **veil), bot)
    assert not uses_special(staged("1.....2", **veil, vision="full"), bot)


@all_bots
@pytest.mark.parametrize(("status", "theirs"), [("rooted", SWORD), ("silenced", BOW), ("blinded", BOW)])
def test_an_enemy_is_rooted_silenced_or_blinded(bot, status, theirs):
    assert uses_special(staged("1...2", ours=BOW, special={"status": status}, theirs=theirs, resting=True), bot)


@thinkers
def test_a_kit_whose_attack_is_always_ready_still_uses_a_better_skill(bot):
    assert uses_special(staged("1..2", ours=BOW | {"cooldown": 0, "damage": 6}, special={"damage": 20}), bot)


@pytest.mark.parametrize("special", [ON_SELF | {"status": "armoured"}, ON_SELF | {"heal": 30}, {"dash": -3}])
def test_rush_never_defends_or_retreats(special):
    assert not uses_special(staged("....12", special=special, resting=True, units={"health": [9, 100]}), "rush")


def test_with_respawn_nobody_lies_low_while_the_others_fight():
    def blows(respawn):
        arena = envs.Arena(envs.load_scenario("royale").override(respawn=respawn), 8)
        seating = seated(arena, "goap")
        arena.reset(seed=0)
        count = 0
        for _ in range(25):
            actions = seating.act()
            count += (actions >= CAST).sum()
            arena.step(actions)
        return count

    assert blows(respawn=5) > 5 * blows(respawn=0)


def test_in_the_example_goap_beats_rush_and_casts_every_skill():
    result = evaluate("goap", "rush", EXAMPLE, games=24, stats=True)
    casts = result.skill_stats.query("player == 'goap-v1'").groupby("skill", observed=True).casts.sum()
    assert result.score >= 0.85
    assert set(casts.index[casts > 0]) == set(envs.load_scenario(EXAMPLE).skills)


def test_goap_beats_rush_with_generated_kits():
    assert evaluate("goap", "rush", "skirmish", games=100, kits="test").score >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "kits"), [(EXAMPLE, None), ("skirmish", "test")])
def test_with_effects_goap_favours_no_seat(scenario, kits):
    scores = evaluate("goap", "goap", scenario, games=2000, kits=kits, swap_sides=False).seat_scores
    assert all(abs(score - 0.5) <= 0.04 for score in scores.values())
