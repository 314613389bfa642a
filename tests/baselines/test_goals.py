"""The bots play a mod's mode, which they have never seen, from its goals alone."""

from dataclasses import dataclass

import numpy as np
import pytest

from fogline import envs
from fogline.baselines.goap import GoapPolicy
from fogline.baselines.utility import UtilityPolicy
from fogline.envs import GoalKind
from fogline.envs.actions import INTERACT
from fogline.training import evaluate

SEEKERS = ["rush", "utility", "goap", "utility-v0", "goap-v0", "runner", "oracle"]


@dataclass(frozen=True)
class Hill(envs.Mod):
    """It moves every 30 ticks. Three landmarks at home fill the objective slots of a unit that stands there."""

    radius: int = 2
    kind: int = GoalKind.STAND

    goal_names = ("home", "home", "home", "hill")

    def start(self, world):
        world.goals.cell[:, :, :3], world.goals.kind[:, :, :3] = world.homes[..., None], GoalKind.LANDMARK
        world.goals.radius[:, :, 3], world.goals.kind[:, :, 3] = self.radius, self.kind
        world.goals.cell[:, :, 3] = world.random_cell("hill", 1)

    def tick(self, world):
        units, hill = world.units, world.goals.cell[:, :1, 3]
        there = units.alive & (world.steps(units.cell, hill) <= self.radius)
        world.sides.score += world.by_team(units.worked if self.kind == GoalKind.WORK else there) > 0
        moves = world.match.tick[:, None] % 30 == 0
        world.goals.cell[:, :, 3] = np.where(moves, world.random_cell("hill", 1), hill)


class Courier(envs.Mod):
    """The first team's last unit carries from the start, and scores in a corner room. Nobody else has a goal."""

    goal_names = ("drop",)

    def start(self, world):
        world.units.carrying[:, world.rules.teams.size[0] - 1] = 1
        world.goals.cell[:, 0, 0], world.goals.kind[:], world.goals.radius[:] = (
            world.objectives[:, 0],
            GoalKind.CARRY,
            0,
        )

    def tick(self, world):
        there = (world.units.carrying > 0) & (world.units.cell == world.objectives[:, [0]])
        world.sides.score += world.by_team(there)


class Flicker(envs.Mod):
    """Every few ticks, any goals of any kind, or none; and anyone carries."""

    goal_names = tuple("abcdefgh")

    def tick(self, world):
        goals, shape = world.goals, world.goals.cell.shape[1:]
        if world.match.tick[0] % 2:
            present = world.random("present", *shape) < world.random("share", shape[0], 1) * 1.5 - 0.3
            goals.cell[:] = np.where(present, world.random_cell("cell", *shape), -1)
            goals.kind[:] = np.floor(world.random("kind", *shape) * 4)
            goals.radius[:] = np.floor(world.random("radius", *shape) * 5)
            goals.owner[:] = np.floor(world.random("owner", *shape) * (shape[0] + 1)) - 1
            world.units.carrying[:] = world.units.alive & (world.random("load", world.rules.num_units) < 0.2)


def played(policy, scenario, ticks, opponent="idle", worlds=4, **options):
    arena = envs.Arena(scenario, worlds, autoreset=False, **options)
    seating = envs.Seating(arena)
    for team in arena.teams:
        seating.seat(opponent if team.id else policy, team.id)
    arena.reset(seed=1)
    for _ in range(ticks):
        assert not arena.step(seating.act()).illegal.any()
    return arena.teams[0].world_state


@pytest.mark.parametrize("policy", [*SEEKERS, "sentry"])
@pytest.mark.parametrize("hill", [Hill(radius=0), Hill(radius=3, kind=GoalKind.WORK)], ids=["stand", "work"])
def test_a_bot_follows_a_goal_that_moves(policy, hill):
    assert played(policy, "control", 60, mods=[hill]).scores[:, 0].mean() >= 10


@pytest.mark.parametrize("policy", [*SEEKERS, "latecomer"])
def test_a_carrier_delivers(policy):
    assert (played(policy, "control", 35, mods=[Courier()]).scores[:, 0] > 0).all()


@pytest.mark.parametrize("policy", SEEKERS)
def test_a_bot_captures_flags(policy):
    assert (played(policy, "ctf", 70).scores[:, 0] > 0).all()


@pytest.mark.parametrize("policy", ["rush", "utility", "goap"])
def test_a_team_with_no_goal_hunts(policy):
    state = played("idle", "control", 70, opponent=policy, mods=[Courier()])
    assert (state.me.carrying == 0).all()  # The carrier has died at home.


def beside_a_carrier(policy, carrier, x, y):
    """Four of the first team play for 25 ticks, while all others stand still."""
    arena = envs.Arena("control", mods=[Courier()], vision="full")
    arena.reset(seed=0)
    with arena.edit() as world:
        world.units.carrying[:] = np.arange(10) == carrier
        world.units.x[:, carrier], world.units.y[:, carrier] = x, y
    bot, actions, state = envs.make_policy(policy), np.zeros((1, 10), int), arena.teams[0].world_state
    for _ in range(25):
        arena.step(actions)
        actions[:, :4] = bot.act(state)[:, :4]
    return state


@pytest.mark.parametrize("policy", ["utility", "goap"])
def test_a_bot_kills_the_enemys_carrier(policy):
    assert beside_a_carrier(policy, 9, 0, 7).roster.alive[0, 9] == 0


@pytest.mark.parametrize("policy", ["utility", "goap"])
def test_escorts_keep_near_their_carrier_and_out_of_its_way(policy):
    state = beside_a_carrier(policy, 4, 12, 18)
    steps, _ = state.path(state.me.cell[:, :4], state.me.cell[:, 4:])
    assert 2 <= steps.min() <= steps.max() <= 8


@pytest.mark.parametrize("policy", ["rush", "utility", "goap", "goap-v0", "tricks", "phantom"])
def test_any_goals_of_four_teams_give_legal_actions_that_are_the_same_in_any_batch(policy):
    few, more = (played(policy, "royale", 12, policy, worlds, mods=[Flicker()]) for worlds in (2, 5))
    assert np.array_equal(few.features, more.features[:2])


def test_work_is_done_within_the_goals_own_radius():
    arena = envs.Arena("control", 8, mods=[Hill(radius=40, kind=GoalKind.WORK)])
    arena.reset(seed=0)
    for policy in ("rush", "utility", "goap"):
        assert (envs.make_policy(policy).act(arena.teams[0].world_state) == INTERACT).mean() > 0.5


@pytest.mark.parametrize("kind", [UtilityPolicy, GoapPolicy])
def test_the_emphasis_of_a_mods_mode_goes_by_its_name(kind):
    arena = envs.Arena("control", mods=[Hill()])
    arena.reset(seed=0)
    still, keen = {"GotoObjective": 0.0}, {"GotoObjective": 1.0}
    for emphasis, goes in [
        ({"Hill": still, "modded": keen}, False),
        ({"modded": keen, "control": still}, True),
        ({"control": still}, False),
        ({"elimination": still}, True),
    ]:
        policy = kind(emphasis=emphasis)
        policy.act(arena.teams[0].world_state)
        assert (policy.explain(0)[0]["scores"]["GotoObjective"] > 0) == goes


@pytest.mark.slow
@pytest.mark.parametrize("maps", ["fixed", "test"])
def test_goap_beats_rush_at_capture_the_flag(maps):
    assert evaluate("goap", "rush", "ctf", 600, maps=maps).score >= 0.75
