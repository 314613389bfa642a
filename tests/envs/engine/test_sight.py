"""What a team sees, hears and remembers."""

import numpy as np
import pytest
from staging import BACKENDS, Fight

pytestmark = pytest.mark.parametrize("backend", BACKENDS)


def sees(fight, team=0):
    return bool(fight.state(team).enemies.visible[0, 0, 0])


@pytest.mark.parametrize(
    ("drawing", "facing", "seen"),
    [
        ("1......2", "E", True),
        ("1.......2", "E", False),
        ("1..2", "W", False),
        ("1.2", "W", True),
        ("1.#.2\n.....", "E", False),
        ("1.o.2\n.....", "E", True),
        ("1.+.2", "E", False),
        ("....\n.1#.\n.#2.\n....", "SE", False),
        ("....\n.1#.\n..2.\n....", "SE", True),
    ],
)
def test_sight_is_a_cone_and_a_small_circle_that_walls_and_doors_cut(backend, drawing, facing, seen):
    assert sees(Fight(drawing, backend, units={"facing": facing})) == seen


def test_full_vision_lifts_the_fog(backend):
    assert sees(Fight("1.+.......2", backend, vision="full"))


def test_only_the_enemy_never_seen_has_an_empty_slot(backend):
    fight = Fight("1..2+2", backend)
    observation, layout = fight.last.observations[0, 0], fight.arena.layout
    assert observation[layout["enemies.known"]].tolist() == [1, 0, 0, 0]
    assert observation[layout["enemies.health"]].tolist() == [1, 0, 0, 0]


def test_a_team_shares_its_sight(backend):
    fight = Fight("1+1..2", backend, units={"kit": "ranger"})
    assert fight.state().enemies.visible[0, :, 0].tolist() == [1, 1]
    assert (fight.can(0, "shot"), fight.can(1, "shot")) == (False, True)


def test_an_enemy_is_remembered_where_it_was_last_seen_until_memory_fades(backend):
    fight = Fight("1...2..", backend, sight={"memory": 3})
    fight.play("face W", "run E")
    fight.play("idle", "run E")
    enemies = fight.state().enemies
    assert [int(a[0, 0, 0]) for a in (enemies.known, enemies.visible, enemies.age, enemies.dx)] == [1, 0, 2, 4]
    fight.play(times=2)
    assert (enemies.known[0, 0, 0], fight.state().roster.x[0, 1]) == (0, 4)


def test_a_door_is_remembered_as_last_seen(backend):
    fight = Fight("1...+2", backend)
    fight.play("face W", "interact")
    assert fight.state().door.closed[0, 0] == 1
    fight.play("face E")
    assert fight.state().door.closed[0, 0] == 0


@pytest.mark.parametrize(("gait", "heard"), [("run", [1, 0]), ("sneak", [0, 0])])
def test_running_is_heard_through_a_wall_and_sneaking_is_not(backend, gait, heard):
    fight = Fight("1.#.2\n.....", backend)
    fight.play("idle", f"{gait} W")
    noise = fight.state().noise
    assert [noise.x[0, 0], noise.y[0, 0]] == heard
    assert not sees(fight)


def test_whom_an_enemy_heals_is_not_told(backend):
    fight = Fight("1......2.2", backend, units={"kit": "ranger"})
    fight.play("idle", "mend 1")
    roster = fight.state().roster
    assert (roster.skill[0, 1], roster.target[0, 1], fight.target[1]) == (3, -1, 2)


def test_mirrored_states_give_both_teams_equal_observations_and_results(backend):
    teams = [{"name": "red", "size": 2}, {"name": "blue", "size": 2, "rotation": 180}]
    units = {"x": [0, 1, 6, 5], "y": [0, 2, 2, 0], "kit": ["ranger", "brawler"] * 2, "luck": [1, 2, 1, 2]}
    fight = Fight("1.#..2.\n..+.+..\n.1..#.2", backend, units=units, teams=teams)
    generator = np.random.default_rng(0)
    for _ in range(60):
        step = fight.last
        assert np.array_equal(step.observations[0, :2], step.observations[0, 2:])
        assert np.array_equal(step.masks[0, :2], step.masks[0, 2:])
        assert np.array_equal(step.rewards[0, :2], step.rewards[0, 2:])
        # The centre cell is its own mirror image, so only one side could have it.
        actions = [generator.choice(np.flatnonzero(mask)) for mask in step.masks[0, :2]]
        saved = fight.arena.snapshot()
        fight.arena.step([actions * 2])
        if (3, 1) in zip(fight.x, fight.y, strict=True):
            fight.arena.restore(saved)


def test_a_sight_of_one_cell_reaches_no_farther(backend):
    rest = {"target": "self", "range": 0, "heal": 1}
    kits = {"monk": {"role": "mender", "skills": ["rest"] * 4}}
    options = {"sight": {"radius": 1, "near": 1, "cone": 360}, "kits": kits, "skills": {"rest": rest}}
    for x, seen in ((2, 1), (3, 0), (6, 0)):
        units = {"x": [1, x], "y": [1, 2]}
        fight = Fight("....#...\n.1..#.2.\n........\n........", backend, units=units, **options)
        assert [fight.state(team).enemies.known.sum() for team in (0, 1)] == [seen, seen]
