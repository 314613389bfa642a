import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.utils.conversions import parallel_to_aec
from staging import scenario_on

from fogline import envs
from fogline.envs.actions import DIRECTION_NAMES, FACE, IDLE, POTION, RUN


class Turn:
    """Faces one way, and notes the sessions that it was shown."""

    def __init__(self, direction):
        self.action, self.shown = FACE + direction, []

    def act(self, state):
        self.shown.append(state.units.tolist())
        return np.full(state.shape, self.action)


def test_a_dead_agent_stays_with_only_idle_and_its_ally_moves():
    env = envs.parallel_env(scenario_on("1.....2\n1.....2"))
    env.reset(seed=0)
    with env.arena.edit(restart=True) as world:
        world.units.health[0, 0] = 0
    east = RUN + DIRECTION_NAMES.index("E")
    *_, terminated, _, infos = env.step({"red_0": east, "red_1": east, "blue_0": IDLE, "blue_1": IDLE})
    assert env.arena.world.units.x[0, :2].tolist() == [0, 1]
    assert env.agents == env.possible_agents
    assert not any(terminated.values())
    assert np.flatnonzero(infos["red_0"]["action_mask"]).tolist() == [IDLE]
    assert [(infos[agent]["alive"], infos[agent]["illegal"]) for agent in ("red_0", "red_1")] == [
        (False, True),
        (True, False),
    ]


def test_infos_hide_an_unseen_enemy():
    infos = []
    for health in (100, 40):
        env = envs.parallel_env(scenario_on("1..+..2"))
        env.reset(seed=0)
        with env.arena.edit() as world:
            world.units.health[0, 1] = health
        *_, seen = env.step({"red_0": IDLE, "blue_0": POTION})
        infos.append({agent: {key: np.asarray(value).tolist() for key, value in seen[agent].items()} for agent in seen})
    assert infos[0]["red_0"] == infos[1]["red_0"]
    assert infos[0]["blue_0"] != infos[1]["blue_0"]


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"red_0": 0}, "no action for blue_0"),
        ({"red_0": 0, "blue_0": 0, "blue_1": 0}, "unknown agent 'blue_1'.*red_0, blue_0"),
        ({"red_0": 0, "blue0": 0}, "did you mean 'blue_0'"),
        ([0, 0], "must be a dict"),
        (np.zeros(2, int), "must be a dict"),
        ({"red_0": 1, "blue_0": None}, "the action of blue_0"),
    ],
)
def test_wrong_agents_are_refused(actions, cause):
    env = envs.parallel_env("duel")
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(envs.InputError, match=cause):
        env.step(actions)
    np.testing.assert_array_equal(env.state(), before)


def test_policies_play_the_teams_and_sessions_named():
    squad, loner, ally = Turn(1), Turn(2), Turn(3)
    env = envs.parallel_env("royale", opponent=squad, policies={"blue_1": loner, "Blue": ally, "green": None})
    assert env.possible_agents == ["red_0", "red_1", "green_0", "green_1"]
    env.reset(seed=0)
    observations, *_ = env.step(dict.fromkeys(env.agents, IDLE))
    assert (squad.shown, loner.shown, ally.shown) == ([[6, 7]], [[3]], [[2]])
    np.testing.assert_array_equal(observations["green_1"], env.arena.teams[2].world_state.observations[0, 1])


def test_gymnasium_seats_allies_and_opponents_round_any_agent():
    opponent, allies, loner = Turn(1), Turn(2), Turn(3)
    env = gymnasium.make(
        "fogline/Skirmish-v0", agent="blue_1", opponent=opponent, allies=allies, policies={"red_0": loner}
    )
    env.reset(seed=0)
    observation, *_ = env.step(FACE + 5)
    assert (opponent.shown, allies.shown, loner.shown) == ([[1, 2]], [[3, 5]], [[0]])
    blue = env.unwrapped.arena.teams[1].world_state
    assert blue.last_actions[0, 1] == FACE + 5
    np.testing.assert_array_equal(observation, blue.observations[0, 1])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: envs.parallel_env("duel", policies={"bleu": "rush"}), "did you mean 'blue'"),
        (lambda: envs.parallel_env("duel", policies="rush"), "maps teams or sessions"),
        (lambda: envs.parallel_env("duel", opponent="rush", policies={"red": "rush"}), "no agent is left"),
        (lambda: envs.parallel_env("duel", render_team="green"), "unknown team"),
        (lambda: envs.parallel_env("duel").action_space("green_0"), "unknown agent"),
        (lambda: envs.env("duel").last(), "before the first reset"),
        (lambda: gymnasium.make("fogline/Duel-v0", agent="red_1"), "unknown agent"),
        (lambda: gymnasium.make("fogline/Duel-v0", opponent=None), "no policy plays blue_0"),
        (lambda: gymnasium.make("fogline/Duel-v0", policies={"red_0": "rush"}), "the agent that you play"),
    ],
)
def test_a_bad_cast_is_refused(make, cause):
    with pytest.raises(envs.InputError, match=cause):
        make()


def test_aec_agents_learn_nothing_from_going_later_and_can_be_copied_mid_turn():
    env = envs.env("duel", vision="full")
    env.reset(seed=0)
    before = env.observe("blue_0")
    env.step(FACE + 3)
    np.testing.assert_array_equal(env.last()[0], before)
    twin = copy.deepcopy(env)
    for each in (env, twin):
        each.step(FACE + 4)
    np.testing.assert_array_equal(env.state(), twin.state())
    assert twin.arena.teams[0].world_state.last_actions[0, 0] == FACE + 3


def test_aec_turns_go_as_in_pettingzoos_own_conversion():
    def turns(env):
        for seed in (0, None):
            env.reset(seed=seed)
            for agent in env.agent_iter():
                _, _, terminated, truncated, info = last = env.last()
                yield agent, last, dict(env.rewards), tuple(env.agents)
                env.step(None if terminated or truncated else np.flatnonzero(info["action_mask"])[-1])

    scenario = "skirmish"
    ours, theirs = tuple(turns(envs.env(scenario))), tuple(turns(parallel_to_aec(envs.parallel_env(scenario))))
    assert any(last[1] for _, last, *_ in ours)
    assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_each_team_has_its_own_view(mode):
    frames = []
    for team in (None, "red", "blue", 1):
        env = envs.parallel_env("duel", render_mode=mode, render_team=team)
        env.reset(seed=0)
        frames.append(np.asarray(env.render()).tobytes())
    assert len(set(frames[:3])) == 3
    assert frames[2] == frames[3]
