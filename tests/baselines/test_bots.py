"""What `utility` and `goap` owe in every scenario: legal, repeatable, explainable play that beats weaker players."""

import copy
import json
import pickle

import numpy as np
import pytest
from staging import seated

from fogline import envs
from fogline.baselines.utility import Handicap
from fogline.envs.support.errors import InputError
from fogline.training import evaluate

BOTS = ("utility-v1", "goap-v1")
SCENARIOS = envs.scenario_names()


def played(arena, seating, ticks):
    """The actions of the next ticks: (ticks, worlds, units)."""
    history = []
    for _ in range(ticks):
        history.append(seating.act())
        assert not arena.step(history[-1]).illegal.any()
    return np.array(history)


def game(name, seeds, *policies, ticks=30, **options):
    arena = envs.Arena(name, len(seeds), threads=1, **options)
    arena.reset(seed=seeds)
    return played(arena, seated(arena, *policies), ticks)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_game_is_the_same_at_any_batch_size_and_place_in_the_batch(name):
    alone, among = (game(name, seeds, "goap", "utility:medium") for seeds in ([7], [3, 4, 7]))
    assert np.array_equal(alone[:, 0], among[:, 2])
    assert not np.array_equal(alone[:, 0], among[:, 1])


def test_a_game_is_the_same_on_both_back_ends():
    assert np.array_equal(*(game("raid", [1, 2], *BOTS, backend=backend) for backend in ("numpy", "numba")))


@pytest.mark.parametrize("name", ["skirmish", "control", "raid"])
def test_a_bot_that_is_reused_after_a_reset_acts_as_a_fresh_one(name):
    used = [envs.make_policy(bot) for bot in BOTS]
    game(name, [5, 6], *used)
    assert np.array_equal(game(name, [5, 9], *used), game(name, [5, 9], *BOTS))


def test_a_bot_forgets_a_world_that_restarts_by_itself():
    arena = envs.Arena("control", 2, threads=1, max_cycles=25)
    arena.reset(seed=0)
    seating = seated(arena, *BOTS)
    played(arena, seating, 25)
    twin = copy.deepcopy(arena)
    assert np.array_equal(played(arena, seating, 20), played(twin, seated(twin, *BOTS), 20))


@pytest.mark.parametrize("bot", BOTS)
def test_sessions_asked_one_by_one_act_as_the_team_does(bot):
    arena, whole = envs.Arena("raid", 3, threads=1), envs.make_policy(bot)
    arena.reset(seed=2)
    seating, shared = seated(arena, "rush"), envs.make_policy(bot)
    for session in range(4):
        seating.seat(shared, 0, sessions=[session])
    for _ in range(30):
        actions = seating.act()
        assert np.array_equal(actions[:, :4], whole.act(arena.teams[0].world_state))
        arena.step(actions)


def test_a_snapshot_replays_the_same_game_and_survives_pickling():
    arena, policies = envs.Arena("control", 4, threads=1), [envs.make_policy(bot) for bot in BOTS]
    arena.reset(seed=0)
    seating = seated(arena, *policies)
    played(arena, seating, 15)
    saved, memories = arena.snapshot(), pickle.dumps([policy.snapshot() for policy in policies])
    first = played(arena, seating, 20)
    arena.restore(saved)
    assert not np.array_equal(first, played(arena, seated(arena, *BOTS), 20))
    arena.restore(saved)
    copies = pickle.loads(pickle.dumps(policies))
    for policy, memory in zip(copies, pickle.loads(memories), strict=True):
        policy.restore(memory)
    assert np.array_equal(first, played(arena, seated(arena, *copies), 20))


def test_explanations_name_the_action_all_scores_the_goal_and_the_plan():
    arena, policy = envs.Arena("raid", 2, threads=1), envs.make_policy("goap-v0")
    arena.reset(seed=0)
    with pytest.raises(InputError, match="before the first act"):
        policy.explain(0)
    policy.act(arena.teams[0].world_state)
    screen, *_, runner = json.loads(json.dumps(policy.explain(1)))
    assert (screen["goal"], screen["plan"]) == ("win the fight", ["scout", "hunt", "assault"])
    assert runner["goal"] == "pull off the raid"
    assert runner["plan"] == ["infiltrate", "complete the objective", "extract"]
    assert runner["action"] == max(runner["scores"], key=runner["scores"].get) == "GotoObjective"
    assert list(runner["scores"]) == policy.orchestrator.names
    with pytest.raises(InputError, match="world must be"):
        policy.explain(2)


@pytest.mark.parametrize(
    "build", [lambda: envs.make_policy("utility:hard"), lambda: Handicap(reaction=0), lambda: Handicap(mistakes=2)]
)
def test_a_bad_level_is_refused(build):
    with pytest.raises(InputError):
        build()


@pytest.mark.parametrize("bot", BOTS)
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("maps", ["fixed", *(pytest.param(pool, marks=pytest.mark.slow) for pool in ("train", "test"))])
def test_a_bot_beats_an_idle_team_on_every_map(bot, name, maps):
    scenario = envs.load_scenario(name, maps=maps)
    if (bot, name) == ("utility-v1", "recon") and maps != "fixed":
        # Without a tip it waits at the nearest site until the hill is public, and may then have a whole map to cross.
        scenario = scenario.override(clock=60)
    arena = envs.Arena(scenario, 2 if maps == "fixed" else 640, threads=1, autoreset=False)
    seating, step = seated(arena, bot, *["idle"] * (len(arena.teams) - 1)), arena.reset(seed=0)
    while not step.terminated.all():
        step = arena.step(seating.act(worlds=~step.terminated))
    assert len(set(arena.world.match.map)) == len(arena.rules.maps)
    assert set(arena.world.match.map[step.winner != 0]) == set()


@pytest.mark.parametrize(
    ("policy", "opponent", "name", "least"),
    [
        ("utility", "random", "duel", 0.97),
        ("utility", "rush", "skirmish", 0.75),
        ("utility", "utility:medium", "duel", 0.55),
        ("utility:medium", "utility:easy", "duel", 0.55),
        ("goap-v0", "utility-v0", "control", 0.65),
        ("goap-v0", "utility-v0", "raid", 0.65),
        ("goap", "goap-v0", "duel", 0.55),
        ("goap", "goap-v0", "control", 0.6),
        ("goap", "utility", "control", 0.6),
        ("goap", "sentry", "control", 0.7),
    ],
)
def test_the_baselines_rank_as_documented(policy, opponent, name, least):
    """A small version of benchmarks/baselines.py."""
    result = evaluate(policy, opponent, name, games=400, seed=11, threads=1)
    assert result.score >= least
    assert result.illegal == 0
