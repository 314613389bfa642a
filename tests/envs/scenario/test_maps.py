"""Map text, and the generated pools."""

import hashlib
import random

import numpy as np
import pytest

from fogline.envs.scenario import COVER, DOOR, FLOOR, WALL, Scenario, load_scenario, map_pool, pools, scenario_names
from fogline.envs.scenario.maps import turn
from fogline.envs.support.errors import InputError


def two_teams(text, red=None, **values):
    teams = [{"name": "red", "size": 1, **(red or {})}, {"name": "blue", "size": 1, "rotation": 180}]
    return Scenario(map=text, teams=teams, **values)


def open_field(width, height, sizes, rotations, objectives=0, **values):
    signs = "".join(str(team) * size for team, size in enumerate(sizes, 1)) + "*" * objectives
    cells = signs.ljust(width * height, ".")
    text = "\n".join(cells[start : start + width] for start in range(0, len(cells), width))
    teams = [{"name": f"t{i}", "size": size, "rotation": rotations[i]} for i, size in enumerate(sizes)]
    return Scenario(map=text, teams=teams, **values)


def assert_looks_alike_from_every_side(game_map, teams):
    def view(index):
        quarters, shape = teams[index].rotation // 90, game_map.terrain.shape
        return (
            np.rot90(game_map.terrain, -quarters).tolist(),
            [turn(cell, quarters, shape) for cell in game_map.spawns[index]],
            {turn(cell, quarters, shape) for cell in game_map.objectives},
        )

    assert all(view(index) == view(0) for index in range(1, len(teams)))


def assert_playable(game_map, scenario):
    """Its text passes every check that a user's map must, and reads back as the same map."""
    assert map_pool(scenario.override(map=str(game_map), maps="fixed")) == (game_map,)


def test_every_sign_is_read():
    (game_map,) = map_pool(two_teams("1#o\n.+*\n2.2"))
    assert game_map.terrain.tolist() == [[FLOOR, WALL, COVER], [FLOOR, DOOR, FLOOR], [FLOOR] * 3]
    assert game_map.spawns == (((0, 0),), ((2, 2), (0, 2)))
    assert game_map.objectives == ((2, 1),)


def test_coordinates_replace_a_teams_digits():
    assert map_pool(two_teams("1..2", {"spawns": [[2, 0]]}))[0].spawns == (((2, 0),), ((3, 0),))


@pytest.mark.parametrize("quarters", range(4))
def test_turn_agrees_with_numpy(quarters):
    grid = np.arange(6).reshape(2, 3)
    for (y, x), value in np.ndenumerate(grid):
        assert np.rot90(grid, -quarters)[turn((x, y), quarters, grid.shape)[::-1]] == value


@pytest.mark.parametrize(
    ("text", "red", "message"),
    [
        (" \n ", {}, "map: is empty"),
        ("1.\n...\n..2", {}, "ragged: the row y=0 has 2 cells, where others have 3"),
        ("1..\n\n..2", {}, "ragged: the row y=1 has 0 cells"),
        ("1..\n.x2", {}, "unknown sign 'x' at x=1, y=1"),
        ("1" + "." * 63 + "2", {}, "at most 64x64 cells, not 65x1"),
        ("1" + "+" * 32 + "2", {}, "at most 31 doors, not 32"),
        ("1" + "*" * 9 + "2", {}, "at most 8 objectives, not 9"),
        ("1.2", {"size": 2}, "'red' needs a spawn cell for each of its 2 units, but the map has 1 marked 1"),
        ("#.2", {"spawns": [[0, 0]]}, "teams[0].spawns: the spawn of 'red' at x=0, y=0 is in a wall"),
        ("+.2", {"spawns": [[0, 0]]}, "is in a door"),
        ("..2", {"spawns": [[-1, 0]]}, "is outside the 3x1 map"),
        ("..2", {"spawns": [[2, 0]]}, "is already a spawn of 'red'"),
        ("1.2o*", {}, "the objective at x=4, y=0 is unreachable"),
        ("1#.\n#22", {}, "the spawn of 'red' at x=0, y=0 is unreachable"),
    ],
)
def test_bad_maps_are_refused(text, red, message):
    with pytest.raises(InputError) as error:
        two_teams(text, red)
    assert message in str(error.value)


@pytest.mark.parametrize("name", scenario_names())
@pytest.mark.parametrize("stride", [8, pytest.param(1, marks=pytest.mark.slow)])
def test_built_in_maps_and_pools_are_fair_connected_and_disjoint(name, stride):
    scenario = load_scenario(name)
    (fixed,), train, test = (map_pool(load_scenario(name, maps=maps)) for maps in ("fixed", "train", "test"))
    assert len(train) == len(test) == 64
    assert len({game_map.terrain.tobytes() for game_map in (fixed, *train, *test)}) == 129
    for game_map in (fixed, *train, *test)[::stride]:
        terrain = game_map.terrain
        assert terrain.shape == fixed.terrain.shape
        assert len(game_map.objectives) == len(fixed.objectives)
        assert terrain[terrain.shape[0] // 2, terrain.shape[1] // 2] == FLOOR
        assert_looks_alike_from_every_side(game_map, scenario.teams)
        assert_playable(game_map, scenario)
        walls = np.pad(terrain == WALL, 1, constant_values=True)
        flanked = walls[:-2, 1:-1] & walls[2:, 1:-1] | walls[1:-1, :-2] & walls[1:-1, 2:]
        assert (terrain == DOOR).any() == (name != "recon")
        assert flanked[terrain == DOOR].all()


@pytest.mark.parametrize("seed", [*range(25), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(25, 400))])
def test_any_scenario_of_fair_size_has_a_pool(seed):
    draw = random.Random(seed)
    width = draw.randint(11, 30)
    height = draw.choice([width, draw.randint(11, 30)])
    teams = draw.randint(2, 8 if min(width, height) >= 20 else 3 if min(width, height) >= 15 else 2)
    sizes = [draw.randint(1, 5) for _ in range(teams)]
    rotations = [draw.choice([0, 90, 180, 270]) for _ in range(teams)]
    scenario = open_field(width, height, sizes, rotations, draw.randint(1, 8), mode="raid", generator={"count": 4})
    for game_map in map_pool(scenario.override(maps="train")):
        assert game_map.terrain.shape == (height, width)
        assert np.array_equal(game_map.terrain, np.rot90(game_map.terrain, 2))
        assert_playable(game_map, scenario)


def test_pools_are_the_same_on_every_machine():
    scenarios = [
        open_field(19, 19, [5, 5], [0, 180], 3, maps="train"),
        open_field(15, 15, [2] * 4, [0, 90, 180, 270], maps="test", generator={"seed": 7, "opening": 2, "count": 8}),
    ]
    text = "\n\n".join(str(game_map) for scenario in scenarios for game_map in map_pool(scenario))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "7c5a8b280dd85a72"


def test_another_seed_gives_another_pool():
    pools = [map_pool(open_field(15, 15, [1, 1], [0, 180], maps="train", generator={"seed": s})) for s in (0, 1)]
    assert set(pools[0]).isdisjoint(pools[1])


def test_a_pool_of_the_largest_maps_keeps_to_its_memory():
    assert len(map_pool(open_field(64, 64, [64, 64], [0, 180], maps="train"))) == 4


def test_a_map_too_small_for_a_pool_says_so():
    with pytest.raises(InputError, match="whose map is 3x1: draw a larger map"):
        map_pool(two_teams("1.2", maps="train"))


@pytest.mark.parametrize("side", [2, 5])
def test_a_hopeless_pool_is_refused_after_few_attempts(side, monkeypatch):
    attempts, generate = [], pools.generate
    monkeypatch.setattr(pools, "generate", lambda brief, seed: attempts.append(seed) or generate(brief, seed))
    with pytest.raises(InputError, match="of 1024 different 'train' maps"):
        map_pool(open_field(side, side, [1, 1], [0, 180], maps="train", generator={"count": 1024}))
    assert 0 < len(attempts) <= 400


def test_a_pool_that_takes_nearly_all_the_maps_there_are_is_still_found():
    """Its last map comes after the search has first been reviewed."""
    assert len(map_pool(open_field(5, 5, [1, 1], [0, 180], maps="train", generator={"count": 32}))) == 32


def test_the_mixed_pool_is_half_the_own_map_and_half_the_train_pool():
    (fixed,), train, mixed = (map_pool(load_scenario("duel", maps=maps)) for maps in ("fixed", "train", "mixed"))
    assert list(map(str, mixed)) == [*map(str, train), *[str(fixed)] * len(train)]
