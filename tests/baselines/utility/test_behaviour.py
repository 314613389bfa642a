"""What emerges from the scores, in staged situations."""

from dataclasses import replace

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.utility import ACTIONS, UtilityPolicy, v0
from fogline.envs.actions import FACE, INTERACT, SNEAK

# Two of red's units run to their site in the east. The third stands beside an enemy, half way there.
ERRAND = """
    1..............................*
    1...............................
    *..................12...........
"""


def choice(fight, policy, *texts):
    """The Action of red's first unit. It then does as `texts` say, and so do the others."""
    policy.act(fight.state())
    fight.play(*texts)
    return policy.explain(0)[0]["action"]


def errand(steps):
    """The first unit of `utility-v0` has run `steps` of the 31 to its site when its ally is struck."""
    fight, policy = Fight(ERRAND, mode="raid"), v0.make()
    for _ in range(steps):
        choice(fight, policy, "run E", "run E")
    choice(fight, policy, "idle", "idle", "idle", "jab")
    return fight, policy


def test_far_from_its_objective_an_agent_helps_an_ally_in_danger():
    assert choice(*errand(9)) == "AssistAlly"


def test_close_to_its_objective_an_agent_finishes_although_an_ally_is_in_danger():
    fight, policy = errand(29)
    assert choice(fight, policy, "run E", "idle", "idle", "jab") == "GotoObjective"
    assert choice(fight, policy, "interact", "idle", "idle", "jab") == "CompleteObjective"


def test_far_from_every_ally_an_agent_goes_back_to_the_nearest():
    drawing = "1.1.........1.................*\n*############################.2"
    fight, policy = Fight(drawing, mode="raid", units={"x": [14, 0, 2, 30]}), UtilityPolicy()
    assert policy.act(fight.state())[0, 0] == fight.action(0, "run W")
    assert [told["action"] for told in policy.explain(0)] == ["Regroup", "GotoObjective", "GotoObjective"]


def test_without_a_floor_wait_beats_the_quest_and_nobody_sets_out():
    bare = [replace(action, floor=0) if action.name == "GotoObjective" else action for action in ACTIONS]
    fight = Fight("1..........*\n*#########.2", mode="raid")
    assert [choice(fight, UtilityPolicy(actions)) for actions in (bare, ACTIONS)] == ["Wait", "GotoObjective"]


def test_a_closed_door_on_the_way_is_opened():
    fight, policy = Fight("1+.........*\n*#########.2", mode="raid"), UtilityPolicy()
    assert policy.act(fight.state())[0, 0] == INTERACT
    assert policy.explain(0)[0]["action"] == "OpenDoor"


def test_a_careful_agent_sneaks_and_looks_toward_a_noise_between_steps():
    drawing = "1...................\n###################.\n22.................."
    fight, policy = Fight(drawing), UtilityPolicy()
    fight.play("idle", "idle", "run E")
    step = policy.act(fight.state())[0, 0]
    assert (policy.explain(0)[0]["action"], step) == ("GotoObjectiveCareful", SNEAK + 2)
    fight.play("sneak E", "idle", "idle")
    assert policy.act(fight.state())[0, 0] == FACE + 3


@pytest.mark.parametrize(
    ("drawing", "units", "enemy", "expected"),
    [
        ("12", {}, "idle", "Attack"),
        ("1...2", {}, "idle", "Engage"),
        ("12", {"kit": ["ranger", "brawler"]}, "slam", "Interrupt"),
        ("12", {"cooldown": [[0, 0, 6, 0], [0] * 4]}, "slam", "Block"),
        ("...12", {"cooldown": [[6] * 4, [0] * 4]}, "slam", "Dodge"),
        ("...1.2", {"kit": ["ranger", "brawler"], "cooldown": [[6] * 4, [0] * 4]}, "idle", "Kite"),
        ("12", {"health": [20, 100]}, "idle", "Drink"),
        ("1.........2", {"kit": "ranger", "health": [40, 100], "potions": 0}, "idle", "Heal"),
        ("1.12", {"x": [2, 0, 3], "health": [9, 100, 100], "potions": 0, "cooldown": 6}, "idle", "Retreat"),
    ],
)
def test_each_threat_has_its_answer(drawing, units, enemy, expected):
    fight = Fight(drawing, units=units)
    fight.play(*["idle"] * (len(fight.x) - 1), enemy)
    assert choice(fight, v0.make()) == expected


def test_self_defence_outranks_waiting_at_an_achieved_objective():
    fight, policy = Fight("1*.........2", mode="control"), UtilityPolicy()
    fight.play(times=6)
    assert choice(fight, policy) == "Wait"
    for _ in range(10):
        fight.play("idle", "run W")
    assert choice(fight, policy) == "Attack"


@pytest.mark.parametrize("bot", ["utility", "goap"])
def test_a_team_files_through_one_door_and_makes_room_inside(bot):
    fight = Fight("111#...#.2\n11.+.*.#..\n...#...+..", mode="control", objective={"capture": 90})
    seating = seated(fight.arena, bot, "idle")
    for _ in range(25):
        fight.arena.step(seating.act())
    assert min(fight.x[:5]) > 3


def test_those_who_have_arrived_move_up_for_an_ally_who_queues():
    fight = Fight("##1..#.2\n1.1*.#..\n##1..+..", mode="control", objective={"capture": 90})
    seating = seated(fight.arena, "utility", "idle")
    for _ in range(12):
        fight.arena.step(seating.act())
    assert min(fight.x[:4]) >= 2


def test_an_agent_goes_the_long_way_round_an_ally_who_will_not_move():
    fight, policy = Fight("11........*\n.#.#######.\n...*######2", mode="raid"), UtilityPolicy()
    for _ in range(30):
        fight.arena.step([[policy.act(fight.state().select(sessions=0))[0, 0], 0, 0]])
    assert fight.x[0] > 4


@pytest.mark.parametrize("bot", ["utility", "goap"])
@pytest.mark.parametrize("name", ["control", "raid"])
@pytest.mark.parametrize(("maps", "worlds"), [("fixed", 16), pytest.param("test", 512, marks=pytest.mark.slow)])
def test_no_bot_stays_stuck_at_a_door_or_behind_an_ally(bot, name, maps, worlds):
    """Stuck: on its way, with no enemy near, and still within a cell of where it was 20 ticks ago."""
    arena, policy = envs.Arena(name, worlds, maps=maps, threads=1), envs.make_policy(bot)
    arena.reset(seed=3)
    seating, state = seated(arena, policy, "idle"), arena.teams[0].world_state
    anchor, stalled = np.zeros((2, *state.shape), int), np.zeros(state.shape, int)
    names = np.array([*policy.orchestrator.names, "dead"])
    for _ in range(80):
        actions = seating.act()
        active = names[policy._reasons[0].made["active"]]  # what `explain` tells, for all worlds at once
        assert active[-1].tolist() == [told["action"] for told in policy.explain(worlds - 1)]
        travelling = np.isin(active, ["GotoObjective", "GotoObjectiveCareful", "OpenDoor"])
        place = np.array([state.me.x, state.me.y])
        stays = (abs(place - anchor).max(axis=0) <= 1) & travelling & (state.enemies.visible[..., 0] == 0)
        anchor, stalled = np.where(stays, anchor, place), (stalled + 1) * stays
        assert stalled.max() < 20
        arena.step(actions)


def test_hysteresis_lowers_the_switches_per_game():
    switches = []
    for hysteresis in (True, False):
        arena, policy = envs.Arena("control", 64, threads=1, autoreset=False), UtilityPolicy(hysteresis=hysteresis)
        arena.reset(seed=0)
        seating = seated(arena, policy, "rush")
        for _ in range(100):
            arena.step(seating.act())
        switches.append(sum(told["switches"] for world in range(64) for told in policy.explain(world)))
    assert switches[0] < switches[1]
