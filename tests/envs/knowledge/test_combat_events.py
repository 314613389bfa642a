"""Who hit or healed whom, as far as a team could know."""

import numpy as np
import pytest
from staging import BACKENDS, Fight, seated

from fogline import envs

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
PLAIN = {"heal": 0, "behind": 0, "blocked": 0, "fatal": 0, "critical": 0, "aim_x": -1, "aim_y": -1}


def told(fight, *actions, times=1):
    """By team, the payloads of the combat events."""
    heard = []
    with fight.arena.broker.subscribe(heard.extend, kinds="combat"):
        fight.play(*actions)
        fight.play(times=times - 1)
    return [[event.payload for event in heard if event.team == team.id] for team in fight.arena.teams]


def test_both_teams_are_told_of_a_hit_in_plain_sight(backend):
    red, blue = told(Fight("12", backend), "jab", "shield")
    hit = PLAIN | {"caster": 0, "target": 1, "kit": 0, "skill": 0, "damage": 2, "blocked": 1}
    assert red == blue
    assert red[0] == hit
    assert (red[1]["caster"], red[1]["target"], red[1]["skill"]) == (1, 1, 3)


def test_hits_that_came_unseen_name_nobody_and_cannot_be_counted(backend):
    fight = Fight("1...2\n1....", backend, units={"kit": "ranger", "facing": "E"})
    red, blue = told(fight, "shot", "shot", times=2)
    assert [(hit["caster"], hit["damage"], hit["behind"]) for hit in red] == [(0, 12, 1), (1, 12, 1)]
    assert blue == [PLAIN | {"caster": -1, "target": 2, "kit": -1, "skill": -1, "damage": 24}]


def test_a_heal_is_told_to_an_enemy_only_if_it_sees_both(backend):
    units = {"kit": "ranger", "health": 50}
    for drawing, count in (("1.....22", 1), ("1......22", 0), ("1........22", 0)):
        red, blue = told(Fight(drawing, backend, units=units), "idle", "mend 1")
        assert (len(red), [(heal["caster"], heal["target"], heal["heal"]) for heal in blue]) == (count, [(1, 2, 25)])


def test_the_fallen_see_who_felled_them_and_each_hand_in_it_has_a_kill(backend):
    fight = Fight("12\n1.", backend, units={"health": [100, 100, 15]})
    _, blue = told(fight, "jab", "jab", "jab")
    assert [(hit["caster"], hit["fatal"]) for hit in blue] == [(0, 1), (1, 1), (2, 0)]
    red = fight.state(0).me
    assert (red.kills.tolist(), red.dealt.tolist(), red.taken.tolist()) == ([[1, 1]], [[10, 10]], [[10, 0]])
    assert fight.state(1).me.kills.tolist() == [[0]]


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_the_events_and_the_states_add_up_to_the_truth(backend, vision):
    arena, heard = envs.Arena("skirmish", 8, backend=backend, autoreset=False, vision=vision), []
    arena.broker.subscribe(heard.append, kinds="combat")
    arena.reset(seed=3)
    shared = envs.Arena("skirmish", 8, autoreset=False)
    shared.reset(seed=3)
    seating, kills = seated(shared, "rush"), 0
    for _ in range(40):
        heard.clear()
        ran, actions = ~arena.world.match.terminated, seating.act()
        shared.step(actions), arena.step(actions)
        units, dealt, taken = arena.world.units, np.zeros((8, 6), int), np.zeros((8, 6), int)
        for event in (event for events in heard for event in events):
            own = {3 * event.team + slot for slot in range(3) if event.session in (slot, -1)}
            for totals, unit in ((dealt, event.payload["caster"]), (taken, event.payload["target"])):
                totals[event.world, unit] += event.payload["damage"] * (unit in own)
        assert np.array_equal(dealt[ran], units.dealt[ran])
        assert np.array_equal(taken[ran], units.taken[ran])
        for name in ("dealt", "taken", "healed"):
            felt = np.concatenate([getattr(team.world_state.me, name) for team in arena.teams], axis=1)
            assert np.array_equal(felt, getattr(units, name))
        kills += sum(team.world_state.me.kills[ran].sum() for team in arena.teams)
    assert kills >= (arena.world.units.health == 0).sum() > 0
