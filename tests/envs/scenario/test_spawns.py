"""Teams that outgrow their map's spawn cells."""

import numpy as np
import pytest
from staging import BACKENDS, scenario_on

from fogline import envs
from fogline.envs.scenario import load_scenario, map_pool, scenario_names
from fogline.envs.scenario.maps import turn


def sized(scenario, *sizes, **changes):
    scenario = load_scenario(scenario)
    teams = {team.name: {"size": size} for team, size in zip(scenario.teams, sizes, strict=True)}
    return scenario.override(teams=teams, **changes)


def camps(scenario):
    """Each team's spawn cells, in its own frame."""
    (game_map,) = map_pool(scenario)
    return [
        {turn(cell, team.rotation // 90, game_map.terrain.shape) for cell in cells}
        for team, cells in zip(scenario.teams, game_map.spawns, strict=True)
    ]


@pytest.mark.parametrize("maps", ["fixed", "train", "test", "mixed"])
def test_ten_against_eleven_play_the_skirmish(maps, tmp_path):
    scenario = sized("skirmish", 10, 11, maps=maps, generator={"count": 2})
    arenas = [envs.Arena(scenario, 4, backend=backend, threads=1) for backend in BACKENDS]
    assert np.array_equal(*(arena.reset(seed=0).observations for arena in arenas))
    units = arenas[0].world.units
    assert [len(set(zip(x, y, strict=True))) for x, y in zip(units.x, units.y, strict=True)] == [21] * 4
    replay = envs.record("rush", scenario=scenario, max_cycles=3)
    assert envs.Replay.load(replay.save(tmp_path / "a.fogreplay")).verify()


@pytest.mark.parametrize("name", scenario_names())
def test_larger_teams_start_alike_on_every_built_in_map(name):
    old = camps(load_scenario(name))
    size, teams = len(old[0]) + 15, len(old)
    first, *others = camps(sized(name, *[size] * teams))
    assert len(first) == size
    assert first > old[0]
    assert all(camp == first for camp in others)
    uneven = [size, size - 7, 1, 2][:teams]
    assert camps(sized(name, *uneven)) == camps(sized(name, *uneven[::-1]))[::-1]
    assert len(map_pool(sized(name, *[size] * teams, maps="test", generator={"count": 2}))) == 2


@pytest.mark.parametrize("name", scenario_names())
def test_teams_that_fit_the_spawn_cells_keep_the_map(name):
    scenario = load_scenario(name)
    assert sized(name, *map(len, camps(scenario))).map == scenario.map


def test_the_nearest_cells_are_by_path_and_never_a_door_an_objective_or_taken():
    drawing = """
        1#...
        *+.2.
        o#...
    """
    assert sized(scenario_on(drawing), 2, 1).map.split() == ["1#...", "*+12.", "o#..."]


def test_a_cell_as_near_to_both_teams_is_the_last_to_go():
    field = scenario_on("...\n1.2\n...")
    assert sized(field, 3, 3).map.split() == ["1.2"] * 3
    assert sized(field, 5, 4).map.count(".") == 0


def test_a_file_may_enlarge_a_team(tmp_path):
    (tmp_path / "crowd.toml").write_text('extends = "duel"\n[teams.blue]\nsize = 9')
    assert list(map(len, camps(load_scenario(tmp_path / "crowd.toml")))) == [4, 9]


def test_a_size_that_does_not_fit_is_refused():
    with pytest.raises(envs.InputError, match=r"teams\[1\].size: the team 'blue' does not fit: .* 93 of its 120 units"):
        sized("duel", 1, 120)
    with pytest.raises(envs.InputError, match="the teams' sizes"):
        map_pool(sized("duel", 46, 46, maps="train"))
