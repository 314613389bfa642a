"""The keys for effects, statuses, tiles and drawn sizes, as someone who edits the example file meets them."""

import json
import pickle
from collections import Counter
from pathlib import Path

import pytest

from fogline.envs.scenario import FLOOR, Scenario, Skill, load_scenario, map_pool
from fogline.envs.scenario.maps import turn
from fogline.envs.scenario.model import table_keys
from fogline.envs.scenario.skills import Status
from fogline.envs.support.errors import InputError

EXAMPLE = Path(__file__).parents[3] / "examples" / "heroes.toml"
OWN = """
map = '''
11.h..#
..~~.#.
.....22
'''
[teams.red]
size = 2
[teams.blue]
size = 1
[kits.mage]
skills = ["bolt", "venom", "veil"]
[skills]
bolt = { target = "enemy", damage = 9, critical = { chance = 15 } }
venom = { target = "enemy", range = 3, status = "poisoned" }
veil = { target = "self", status = "veiled" }
[statuses]
poisoned = { ticks = 6, health = -4 }
veiled = { ticks = 8, hidden = true }
[tiles]
h = { heal = 40, returns = 30 }
"~" = { status = "veiled" }
"""


def from_text(folder, text, name="mine"):
    (folder / f"{name}.toml").write_text(text, encoding="utf-8")
    return load_scenario(folder / f"{name}.toml")


def extended(folder, *lines):
    from_text(folder, OWN, "base")
    return from_text(folder, "\n".join(['extends = "base.toml"', *lines]))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{ chance = 15 }", "15", "skills.bolt.critical: must be a table such as { chance = 15, percent = 200 }"),
        ("chance = 15", "chanse = 15", "critical.chanse: unknown key 'chanse' (did you mean 'chance'?)"),
        ("chance = 15", "chance = 0.15", "critical.chance: must be a whole number, not 0.15"),
        ("chance = 15", "chance = 15, percent = 2", "critical.percent: must be at least 101, not 2"),
        ("damage = 9", "stun = 1", "skills.bolt.critical: needs `damage` or `heal`"),
        ("damage = 9", "damage = 9, area = 7", "skills.bolt.area: must be at most 6, not 7"),
        ("damage = 9", "damage = 9, push = -9", "skills.bolt.push: must be at least -8, not -9"),
        ("damage = 9", "damage = 9, area = 1, heal = 1", "one area cannot both harm and help"),
        ("damage = 9", 'damage = 9, affects = "enemies"', "skills.bolt.affects: needs an `area`"),
        ("range = 3", "leech = 50", "skills.venom.leech: needs `damage`"),
        ('"poisoned" }', '"poisond" }', "unknown status 'poisond' (did you mean 'poisoned'?)"),
        ('"poisoned" }', "{ ticks = 2 } }", "skills.venom.status: must be the name of one status"),
        ('status = "poisoned"', 'statuses = "poisoned"', "(did you mean 'status'?)"),
        ('status = "poisoned"', "dash = 2, area = 1", "skills.venom.area: does nothing without one of"),
        ('status = "poisoned"', 'status = "veiled"', "only helps the enemy that gets it"),
        ('"enemy", range = 3', '"ally", range = 3', "only harms the caster or ally that gets it"),
        ('"self"', '"self", push = 1', "skills.veil.push: needs a target other than 'self'"),
        ("ticks = 6", "ticks = 0", "statuses.poisoned.ticks: must be at least 1, not 0"),
        ("health = -4", "rooted = false", "statuses.poisoned: does nothing"),
        ("health = -4", "health = -4, sight = 7", "statuses.poisoned.sight: does nothing"),
        ("heal = 40", "heal = 0", "tiles.h: does nothing"),
        ("heal = 40", "heal = -40", "tiles.h.heal: must be at least 0, not -40"),
        ("heal = 40", "mana = 40", "tiles.h.mana: does nothing: no skill has a `cost`"),
        ("h = { heal", "hp = { heal", "must be named by the one character"),
        ("h = { heal", "o = { heal", "cannot have the sign 'o', which is taken"),
        ('"~" = { status = "veiled"', '"~" = { status = "hidden"', "tiles.~.status: unknown status 'hidden'"),
        ("..~~.#.", "..~^.#.", "unknown sign '^' at x=3, y=1"),
        ("size = 1", "size = [2, 1]", "teams.blue.size: must be a range [fewest, most], not [2, 1]"),
        ("size = 1", "size = [0, 2]", "teams.blue.size: must be a number, or a range"),
        ("size = 1", "size = [1, 2, 3]", "teams.blue.size: must be a number, or a range"),
        ("size = 1", "size = [1, 3]", "teams.blue.size: the team 'blue' needs a spawn cell for each of its 3 units"),
        ("size = 1", "min_size = 1", "teams.blue.min_size: unknown key"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(old, new, cause, tmp_path):
    assert OWN.count(old) == 1
    line = OWN[: OWN.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=rf"^\S*mine\.toml, line {line}: ") as error:
        from_text(tmp_path, OWN.replace(old, new))
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("statuses.poisond.ticks = 3", "(did you mean 'poisoned'?)"),
        ("statuses.idle = { ticks = 3, rooted = true }", "no skill or tile gives the status 'idle'"),
        ("tiles.x.heal = 3", "the sign 'x' is nowhere on the map"),
        ("sight.near = 7", "'veiled' hides a unit only beyond sight.near"),
        ("teams.blue.size = [1, 99]", "teams.blue.size: the team 'blue' does not fit"),
        ('kits = "train"', "the key for generated kits is `kit_pool`"),
        (r'map = "11.22#h"', "the pickup at x=6, y=0 is unreachable"),
    ],
)
def test_so_is_one_in_a_file_that_extends_another(line, cause, tmp_path):
    with pytest.raises(InputError, match=r"mine\.toml, line 2: ") as error:
        extended(tmp_path, line)
    assert cause in str(error.value)


def test_a_status_that_no_kit_that_gets_it_can_use_is_refused(tmp_path):
    rage = [
        'skills.rage = { target = "self", status = "angry" }',
        "statuses.angry = { ticks = 3, damage_percent = 150 }",
    ]
    with pytest.raises(InputError, match=r"line 3: statuses\.angry\.damage_percent: does nothing: no kit that"):
        extended(tmp_path, *rage, 'kits.mage.skills = ["venom", "rage"]')
    assert "angry" in extended(tmp_path, *rage, 'kits.mage.skills = ["bolt", "rage"]').statuses


def test_a_team_in_a_list_over_several_lines_is_blamed_on_its_own(tmp_path):
    with pytest.raises(InputError, match=r"line 4: teams\[1\]\.size"):
        from_text(tmp_path, 'map = "1.2"\nteams = [\n{ name = "a", size = 1 },\n{ name = "b", size = [3, 1] },\n]')


def test_a_sign_without_quotes_gets_a_hint(tmp_path):
    with pytest.raises(InputError, match=r"line 22.*a tile's sign needs quotes"):
        from_text(tmp_path, OWN.replace('"~"', "~"))


@pytest.mark.parametrize(
    ("skill", "hostile"),
    [
        ({"target": "self", "status": "poisoned"}, True),
        ({"target": "ally", "status": "poisoned"}, True),
        ({"target": "enemy", "status": "veiled"}, False),
        ({"target": "self", "status": "veiled", "push": 1}, False),
        ({"target": "self", "status": "poisoned", "heal": 40}, False),
        ({"target": "self", "status": "veiled", "damage": 9}, True),
        ({"target": "self", "push": 1}, True),
        ({"target": "self", "push": 1, "affects": "allies"}, False),
    ],
)
def test_an_area_lands_on_the_side_that_its_effects_are_for(skill, hostile, tmp_path):
    scenario = from_text(tmp_path, OWN).override(
        skills={"cloud": skill | {"area": 2}}, kits={"mage": {"skills": ["cloud"]}}
    )
    assert scenario.skills["cloud"].hostile == hostile
    assert Skill(**scenario.skills["cloud"].model_dump()).hostile == hostile  # as a replay keeps it


def test_an_areas_side_follows_a_changed_status(tmp_path):
    cloud = extended(tmp_path, 'skills.veil = { area = 2, status = "poisoned" }')
    assert cloud.skills["veil"].hostile
    assert not cloud.override(statuses={"poisoned": {"health": 4}}).skills["veil"].hostile


def test_changes_merge_into_effects_and_false_takes_one_away(tmp_path):
    changes = ["skills.bolt.critical.percent = 300", "skills.venom.status = false", "tiles.H.heal = 5"]
    changed = extended(tmp_path, *changes)
    assert changed.skills["bolt"].critical.model_dump() == {"chance": 15, "percent": 300}
    assert changed.skills["venom"].status is None  # An inherited skill may be emptied.
    assert (changed.tiles["h"].heal, changed.tiles["h"].returns) == (5, 30)
    assert changed.override(skills={"bolt": {"critical": False}}).skills["bolt"].critical is None


def test_a_new_size_replaces_a_whole_range_and_gets_spawns_beside_the_tiles(tmp_path):
    base = from_text(tmp_path, OWN)
    drawn = base.override(teams={"red": {"size": [2, 7]}})
    assert (drawn.teams[0].min_size, drawn.teams[0].size, drawn.map.count("1")) == (2, 7, 7)
    assert map_pool(drawn)[0].tiles == map_pool(base)[0].tiles
    assert drawn.override(clock=9).teams == drawn.teams
    for size in (3, [3, 3]):
        assert drawn.override(teams={"red": {"size": size}}).teams[0].min_size is None


def test_copies_of_a_scenario_with_every_key_are_equal():
    scenario = load_scenario(EXAMPLE, kits="mixed").override(teams={"red": {"size": [1, 3]}}, target_slots=2)
    for twin in [
        pickle.loads(pickle.dumps(scenario)),
        Scenario.model_validate_json(scenario.model_dump_json()),
        Scenario.from_stored(json.loads(json.dumps(scenario.model_dump(), sort_keys=True))),
        Scenario(**scenario.model_dump(exclude_defaults=True)),
        Scenario(**dict(scenario)),
    ]:
        assert (twin, hash(twin)) == (scenario, hash(scenario))
        assert [*twin.statuses, *twin.tiles] == [*scenario.statuses, *scenario.tiles]


def test_the_example_uses_every_effect_on_a_fair_map():
    heroes = load_scenario(EXAMPLE)
    written = heroes.model_dump(exclude_defaults=True)
    assert {key for skill in written["skills"].values() for key in skill} >= set(table_keys(Skill)[-7:]) - {"affects"}
    assert {key for status in written["statuses"].values() for key in status} == set(table_keys(Status))
    assert {tile.returns > 0 for tile in heroes.tiles.values()} == {True, False}
    assert len({len(kit.skills) for kit in heroes.kits.values()}) == 4
    assert heroes.map[::-1] == heroes.map.translate(str.maketrans("12", "21"))


def test_generated_maps_have_the_tiles_on_free_floor_and_alike_for_both_sides():
    heroes = load_scenario(EXAMPLE)
    wanted = Counter(sign for _, sign in map_pool(heroes)[0].tiles)
    for drawn in map_pool(heroes.override(maps="test", generator={"count": 8})):
        tiles = dict(drawn.tiles)
        assert all(0 <= Counter(tiles.values())[sign] - count <= 1 for sign, count in wanted.items())
        assert all(tiles[turn(cell, 2, drawn.terrain.shape)] == sign for cell, sign in tiles.items())
        assert all(drawn.terrain[y, x] == FLOOR for x, y in tiles)
        assert map_pool(heroes.override(map=str(drawn))) == (drawn,)
