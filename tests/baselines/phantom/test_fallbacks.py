"""Phantoms with an empty queue."""

from collections import Counter

import numpy as np
import pytest
from staging import KITS, SKILLS, Fight, scenario_on

from fogline import envs
from fogline.baselines import ActionOracle
from fogline.baselines.phantom import Action, Histories, Location, Phantom, State
from fogline.baselines.phantom.sources import fingerprints
from fogline.envs.actions import CAST, FACE, TARGET_SLOTS

HALL = "1...................2"


def at(x, action, facing=2):
    return State(Location(x, 0, facing), action)


START = at(0, "idle")


def remembering(fight, *triples, kit="brawler"):
    histories = Histories()
    for triple in triples:
        histories.of("ann", kit, fingerprints(fight.arena.rules)[0]).record(*triple)
    return histories


def oracle_of(*entries):
    oracle = ActionOracle()
    for entry in entries:
        oracle.record(*entry)
    return oracle


def notes(fight, phantom, ticks=1):
    said = []
    for _ in range(ticks):
        actions = np.zeros((1, fight.arena.num_units), int)
        actions[0, fight.arena.teams[0].units] = phantom.act(fight.state())
        assert not fight.arena.step(actions).illegal.any()
        said.append((phantom.explain(0)[0]["source"], phantom.explain(0)[0]["action"]))
    return said


LISTED = (START, START, at(0, "potion"))
KEYED = (START, at(3, "sneak"), at(3, "face"))
FORETOLD = ("idle", "idle", "run")


@pytest.mark.parametrize(
    ("triples", "potions", "entries", "expected"),
    [
        ([LISTED, KEYED], 1, [FORETOLD], ("history", "potion")),
        ([(START, at(2, "run"), START), KEYED, (at(1, "run"), START, LISTED[2])], 1, [], ("history keys", "run")),
        ([KEYED, (START, at(5, "run"), START)], 1, [FORETOLD], ("history keys", "sneak")),
        ([(START, at(0, "potion"), START)], 0, [FORETOLD], ("oracle", "run")),
        ([], 0, [("idle", "idle", "potion", 9), ("idle", "idle", "teleport", 9), FORETOLD], ("oracle", "run")),
    ],
)
def test_the_first_fall_back_with_something_available_chooses(triples, potions, entries, expected):
    fight = Fight(HALL, units={"health": 40, "potions": potions})
    phantom = Phantom(histories=remembering(fight, *triples), oracle=oracle_of(*entries), manner=False)
    assert notes(fight, phantom) == [expected]


def test_with_nothing_foretold_it_picks_any_available_action():
    oracle = oracle_of(("idle", "idle", "cast:jab"))
    picks = {notes(Fight(HALL, units={"health": 40}), Phantom(oracle=oracle, seed=seed))[0] for seed in range(20)}
    assert picks == {("random", "run"), ("random", "sneak"), ("random", "potion")}


def test_with_nothing_available_it_makes_an_idle_move_after_a_delay():
    fight = Fight("1.2#.", units={"x": [4, 2]})  # walled in, with nothing to see
    assert notes(fight, Phantom(delay=2), 6) == [("idle move", key) for key in ["idle", "idle", "face"] * 2]
    assert fight.arena.teams[0].world_state.last_actions[0, 0] >= FACE


def test_another_kits_history_is_not_used():
    fight = Fight(HALL, units={"health": 40})
    assert notes(fight, Phantom(histories=remembering(fight, LISTED, kit="ranger")))[0][0] == "random"


@pytest.mark.parametrize(("opening", "third"), [("potion", "run"), ("face", "sneak")])
def test_it_remembers_its_last_two_states(opening, third):
    fight = Fight(HALL, units={"health": 40})
    first, second = at(0, opening), at(1, "run")
    triples = [(START, START, first), (START, first, second)]
    triples += [(at(0, "potion"), second, at(3, "run")), (at(0, "face"), second, at(3, "sneak"))]
    said = notes(fight, Phantom(histories=remembering(fight, *triples)), 3)
    assert said == [("history", opening), ("history", "run"), ("history", third)]


def test_the_oracle_is_asked_about_the_last_two_actions():
    chain = ["idle", "idle", "cast:jab", "cast:shield", "cast:bash", "cast:jab", "potion"]
    oracle = oracle_of(*zip(chain, chain[1:], chain[2:], strict=False))
    said = notes(Fight("12", units={"health": 50}), Phantom(oracle=oracle), 5)
    assert said == [("oracle", key) for key in chain[2:]]


def first_choices(phantom, worlds=1800):
    arena = envs.Arena(scenario_on(HALL, kits={"brawler": KITS["brawler"]}), worlds, backend="numpy")
    arena.reset(seed=0)
    with arena.edit(restart=True) as world:
        world.units.health[:], world.units.facing[:] = 40, 2
    phantom.act(arena.teams[0].world_state)
    return Counter(phantom.explain(world)[0]["action"] for world in range(worlds))


def test_equal_weights_split_evenly():
    weights = {"run": 2, "sneak": 2, "potion": 2, "idle": 1}
    picks = first_choices(Phantom(oracle=oracle_of(*(("idle", "idle", *entry) for entry in weights.items()))))
    assert set(picks) == {"run", "sneak", "potion"}
    assert all(530 < count < 670 for count in picks.values())


def test_a_historys_list_is_drawn_from_as_often_as_it_happened():
    triples = [LISTED, LISTED, (START, START, at(3, "run")), (START, START, at(0, "cast:jab"))]
    picks = first_choices(Phantom(histories=remembering(Fight(HALL), *triples)))
    assert set(picks) == {"potion", "run"}
    assert 1130 < picks["potion"] < 1270


def test_a_run_with_no_location_leads_to_the_enemy_and_stops_in_reach():
    fight = Fight("1.....2")
    oracle = oracle_of(FORETOLD, ("idle", "run", "cast:jab"))
    assert notes(fight, Phantom(oracle=oracle), 6) == [("oracle", "run")] * 5 + [("oracle", "cast:jab")]


def test_interact_goes_to_a_door_within_its_radius():
    oracle = oracle_of(("idle", "idle", "interact"))
    near, far = Fight("1.+...2"), Fight("1...+.2")
    assert notes(near, Phantom(oracle=oracle), 2) == [("oracle", "interact")] * 2
    assert near.arena.world.match.closed[0] == 0
    assert notes(far, Phantom(oracle=oracle))[0][0] == "random"


def test_a_cast_picks_the_best_target():
    fight = Fight("1.2.2\n1....", units={"kit": "ranger", "health": [100, 30, 90, 60]})
    notes(fight, Phantom(oracle=oracle_of(("idle", "idle", "cast:shot"))), 2)
    assert fight.health[2:] == [90, 44]
    notes(fight, Phantom(oracle=oracle_of(("idle", "idle", "cast:mend"))))
    assert fight.health[1] == 80


def test_an_oracle_still_works_after_actions_are_added_and_renumbered(tmp_path):
    oracle_of(("idle", "idle", "cast:slam"), ("idle", "idle", "cast:jab", 0.5)).save(tmp_path / "o.json")
    skills = {**SKILLS, "axe": SKILLS["jab"]}
    for order in (["jab", "slam", "bash", "shield"], ["axe", "bash", "jab", "slam"]):
        fight = Fight("12", kits={"brawler": {**KITS["brawler"], "skills": order}}, skills=skills)
        action = envs.make_policy(f"oracle:{tmp_path / 'o.json'}").act(fight.state())
        assert action[0, 0] == CAST + order.index("slam") * TARGET_SLOTS


def test_a_user_adds_an_action():
    class Spin(Action):
        key = "spin"

        def available(self, around):
            return np.ones(around.count, bool)

        def resolve(self, around, task):
            return FACE + (around.facing + 2) % 8

        def finished(self, around, task):
            return task.attempts == 3

    fight = Fight(HALL)
    phantom = Phantom(oracle=oracle_of(("idle", "idle", "spin"), ("idle", "spin", "run")), actions=[Spin()])
    assert notes(fight, phantom, 3) == [("oracle", "spin")] * 3
    assert fight.facing[0] == 0
    assert notes(fight, phantom) == [("oracle", "run")]
