"""Generated kits: varied, apart from each other and from a scenario's own, and the same for ever."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fogline import envs
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.ineffective import ineffective_values, undealt_kits
from fogline.envs.scenario.kit_pools import POOL_SIZE, with_dealt_kits
from fogline.envs.scenario.kit_worth import log2
from fogline.training import balance

EXAMPLE = Path(__file__).parents[3] / "examples" / "heroes.toml"
OF_SKILLS = ("area", "push", "dash", "leech", "critical", "block", "heal", "stun", "slow", "interrupt", "pierce")
OF_STATUSES = ("health", "hidden", "damage_percent", "taken_percent", "rooted", "silenced", "sight")
each_pool = pytest.mark.parametrize("pool", ["train", "test"])


def book_of(pool, scenario="skirmish", **changes):
    return with_dealt_kits(load_scenario(scenario, kits=pool).override(**changes))


def numbers_of(book):
    """Each kit without its names, its health and the order of its skills."""
    return {
        (kit.mana, frozenset(book.skills[name].model_copy(update={"status": None}) for name in kit.skills))
        for kit in book.kits.values()
    }


@each_pool
def test_a_pool_is_a_scenario_that_a_user_could_have_written(pool):
    book = book_of(pool)
    values = Scenario(**book.model_dump()).model_dump()
    assert values == book.model_dump()
    assert [finding for finding in ineffective_values(values) if finding.places[0][0] in ("skills", "statuses")] == []
    assert list(undealt_kits(values)) == []


@each_pool
def test_every_effect_is_in_a_tenth_of_the_kits(pool):
    book, counts = book_of(pool), Counter()
    for kit in book.kits.values():
        skills = [book.skills[name] for name in kit.skills]
        parts = skills + [book.statuses[skill.status] for skill in skills if skill.status]
        counts.update({key for part in parts for key in part.model_dump(exclude_defaults=True)})
    assert [key for key in (*OF_SKILLS, "windup", *OF_STATUSES) if counts[key] < POOL_SIZE / 10] == []


@each_pool
def test_kits_vary_in_size_health_and_the_place_of_their_attack(pool):
    book = book_of(pool)
    kits = book.kits.values()
    assert len(numbers_of(book)) == POOL_SIZE
    assert {len(kit.skills) for kit in kits} == set(range(1, 9))
    assert max(kit.health for kit in kits) > 3 * min(kit.health for kit in kits)
    assert {np.argmin([book.skills[name].cooldown for name in kit.skills]) for kit in kits} >= set(range(7))


@pytest.mark.parametrize(("pool", "golden"), [("train", "b64cf8c718921133"), ("test", "0e9f314381939221")])
def test_the_pools_are_the_same_on_every_machine_and_in_every_release(pool, golden):
    tables = book_of(pool).model_dump(include={"kits", "skills", "statuses"}, exclude_defaults=True)
    assert hashlib.sha256(json.dumps(tables).encode()).hexdigest()[:16] == golden


def test_no_test_kit_is_in_a_train_pool_of_any_seed():
    train, test = (
        set().union(*(numbers_of(book_of(pool, generator={"seed": seed})) for seed in (0, 1)))
        for pool in ("train", "test")
    )
    assert min(len(train), len(test)) > 1.9 * POOL_SIZE
    assert not train & test
    assert not book_of("train").kits.keys() & book_of("test").kits.keys()


def test_no_skill_reaches_farther_than_a_short_sight():
    own = {"map": "1.2", "teams": {"a": {"size": 1}, "b": {"size": 1}}, "kits": {"own": {"skills": ["strike"]}}}
    book = with_dealt_kits(Scenario(**own, sight={"radius": 2, "near": 1}, kit_pool="test"))
    assert max(skill.range for skill in book.skills.values()) == 2
    assert book.statuses["blinded"].sight == 1


def test_kits_follow_a_scenario_of_a_larger_scale():
    usual = book_of("test")
    large = book_of("test", kits={name: {"health": 2000} for name in load_scenario("skirmish").kits})
    assert [kit.health for kit in large.kits.values()] == [10 * kit.health for kit in usual.kits.values()]
    assert [skill.damage for skill in large.skills.values()] == [10 * skill.damage for skill in usual.skills.values()]
    assert large.statuses["poisoned"].health == 10 * usual.statuses["poisoned"].health
    assert Scenario(**large.model_dump()).kits == large.kits


def test_kits_that_are_in_no_deck_do_not_set_the_scale():
    decks = {team: {"kits": ["guard"]} for team in ("red", "blue")}
    usual, large = book_of("test"), book_of("test", kits={"guard": {"health": 1130}}, teams=decks)
    assert [kit.health for kit in large.kits.values()] == [10 * kit.health for kit in usual.kits.values()]


def test_half_of_a_mixed_deal_is_the_scenarios_own():
    arena = envs.Arena(load_scenario("skirmish", kits="mixed"), 200, backend="numpy")
    arena.reset(seed=0)
    own = np.isin(np.array(arena.rules.kit_names)[arena.world.units.kit], list(arena.rules.scenario.kits))
    assert 0.45 < own.mean() < 0.55
    assert numbers_of(arena.rules.book) > numbers_of(book_of("train"))


def test_a_scenarios_own_names_keep_their_meaning():
    heroes = load_scenario(EXAMPLE)
    name, taken = list(book_of("mixed", heroes).kits.items())[-1]
    skill = taken.skills[0].upper()
    own = heroes.override(
        kits={name.upper(): {"skills": [skill]}}, skills={skill: {"target": "enemy", "damage": 777}}, kit_pool="mixed"
    )
    book = with_dealt_kits(own)
    for table in ("kits", "skills", "statuses"):
        assert getattr(book, table).items() >= getattr(own, table).items()
    assert f"{taken.skills[0]} (generated)" in book.kits[f"{name} (generated)"].skills
    assert len(book.statuses) == 15
    assert Scenario(**book.model_dump()).skills.keys() == book.skills.keys()
    assert book_of("train", heroes).statuses["burning"] == heroes.statuses["burning"]  # A tile gives it.


def test_with_no_room_for_statuses_the_generated_kits_give_none():
    statuses = {f"s{number}": {"ticks": 1, "health": 1} for number in range(15)}
    tiles = {sign: {"status": name} for sign, name in zip("abcdefghijklmnp", statuses, strict=True)}
    book = book_of("train", "duel", map=f"1{''.join(tiles)}2", statuses=statuses, tiles=tiles)
    assert (len(book.kits), book.statuses.keys()) == (POOL_SIZE, statuses.keys())
    assert not any(skill.status for skill in book.skills.values())


def test_too_many_kits_for_a_mixed_pool_are_refused_on_its_line(tmp_path):
    kits = [f'kits.k{number}.skills = ["strike"]' for number in range(769)]
    lines = ['map = "1.2"', 'kit_pool = "mixed"', "teams.red.size = 1", "teams.blue.size = 1", *kits]
    (tmp_path / "mine.toml").write_text("\n".join(lines))
    with pytest.raises(envs.InputError, match=r"mine\.toml, line 2: kit_pool: .* room for 768 kits .* not 769"):
        load_scenario(tmp_path / "mine.toml")


def test_the_logarithm_is_in_hundredths():
    assert [log2(number) for number in (1, 3, 128, 1000)] == [0, 158, 700, 996]


@pytest.mark.slow
def test_nine_test_kits_in_ten_are_about_even():
    scores = balance(load_scenario("skirmish", kits="test"), "goap", 40_000).kits.score
    assert scores.between(0.4, 0.6).mean() >= 0.9
