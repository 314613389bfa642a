"""Mods, the radio and sight by team, through every adapter."""

import copy
import pickle
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from adapter_rigs import ADAPTERS, Rig
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo import test as checks

from fogline import envs, training
from fogline.envs.actions import FACE, IDLE

every_adapter = pytest.mark.parametrize("adapter", ADAPTERS)
ACTIONS = 43


class Toll(envs.Mod):
    """Every tick costs a point of health, and is announced."""

    own_columns = {"paid": "world"}
    event_fields = {"paid": ("total",)}

    def __init__(self, fails_at=-1):
        self.fails_at = fails_at

    def tick(self, world):
        if (world.match.tick == self.fails_at).any():
            raise ValueError("no change")
        world.damage(1)
        world.own.paid[:] += 1
        world.publish("paid", total=world.own.paid)


GAMES = {
    "mod": {"mods": [Toll()]},
    "radio": {"radio": {"symbols": 2}, "vision": ("private", "fog")},
    "ctf": {"scenario": "ctf", "radio": True, "observation": "entities-v1", "mask_in_observation": True},
    "one radio": {"radio": (False, True), "mask_in_observation": True},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", GAMES)
def test_the_libraries_checks_pass(game):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    warnings.filterwarnings("ignore", "Observation (space for each agent probably should be|is not a NumPy array)")
    if game == "one radio":
        warnings.filterwarnings("ignore", "(Agents have different|Observations are different)")
    options = {"scenario": "skirmish", "max_cycles": 6} | GAMES[game]
    aec, parallel = (partial(make, **options) for make in (envs.env, envs.parallel_env))
    checks.api_test(aec(), num_cycles=8)
    checks.parallel_api_test(parallel(), num_cycles=8)
    checks.seed_test(aec, num_cycles=8)
    checks.state_test(aec(), parallel(), num_cycles=3)
    env = gymnasium.make("fogline/Scenario-v0", opponent="random", allies="random", agent="blue_1", **options).unwrapped
    check_env(env, skip_render_check=True)
    if game != "ctf":  # SB3 takes no nested Dict.
        sb3_check_env(env)


def rig_of(adapter, scenario="skirmish", **options):
    if adapter in ("parallel", "aec"):
        options["policies"] = {"red": "idle", "red_0": None}
    elif adapter != "sb3":
        options["allies"] = "idle"
    return Rig(adapter, scenario, **options)


@every_adapter
def test_an_agent_speaks_by_its_flat_choice_unless_it_is_dead(adapter):
    rig = rig_of(adapter, radio={"symbols": 2}, mask_in_observation=True)
    rig.reset()
    with pytest.raises(envs.InputError, match=f"actions are 0 to {3 * ACTIONS - 1}"):
        rig.step(3 * ACTIONS)
    seen, red = rig.step(FACE + 2 * ACTIONS).observation, rig.arena.teams[0].world_state
    assert (red.last_actions[0, 0], red.messages[0, 1, 0]) == (FACE, 2)
    assert seen in rig.space
    assert seen["action_mask"].tolist() == red.masks[0, 0].tolist() * 3
    for column, value, legal in (("stun", 2, [0, ACTIONS, 2 * ACTIONS]), ("health", 0, [IDLE])):
        with rig.arena.edit() as world:
            getattr(world.units, column)[0, 0] = value
        assert np.flatnonzero(rig.step(IDLE).observation["action_mask"]).tolist() == legal


@pytest.mark.parametrize("adapter", ADAPTERS[:-1])
@pytest.mark.parametrize(("radio", "blocks"), [(({"symbols": 2}, True), 3), ((False, True), 1)])
def test_the_masks_in_infos_follow_the_agents_own_team(adapter, radio, blocks):
    rig = rig_of(adapter, radio=radio)
    rig.reset()
    mask = rig.step(IDLE).info["action_mask"].tolist()
    assert mask == rig.arena.teams[0].world_state.masks[0, 0].tolist() * blocks
    if adapter not in ("parallel", "aec"):
        assert rig.env.unwrapped.action_masks().ravel().tolist() == mask
    with pytest.raises(envs.InputError, match="out of range"):
        rig.step(blocks * ACTIONS)


def test_pettingzoos_agents_have_their_own_teams_spaces():
    env = envs.parallel_env("duel", radio={"blue": {"symbols": 2}})
    assert [env.action_space(agent).n for agent in env.possible_agents] == [ACTIONS, 3 * ACTIONS]
    env.reset(seed=0)
    with pytest.raises(envs.InputError, match="action 43 of red_0 is out of range"):
        env.step({"red_0": ACTIONS, "blue_0": ACTIONS})
    env.step({"red_0": IDLE, "blue_0": ACTIONS})
    assert env.arena.teams[1].world_state.said.tolist() == [[1]]


def test_sb3s_slots_share_the_largest_space_and_a_symbol_that_a_team_lacks_is_silence():
    vec = training.sb3_vec_env("duel", 1, None, radio=({"symbols": 1}, {"symbols": 2}), threads=1)
    vec.reset()
    assert vec.action_masks()[:, ::ACTIONS].tolist() == [[True, True, False], [True, True, True]]
    assert vec.env_method("reset", indices=0)[0][1]["action_mask"].shape == (vec.action_space.n,)
    vec.step(np.array([FACE + 2 * ACTIONS] * 2))
    states = [team.world_state for team in vec.arena.teams]
    assert [(state.last_actions.item(), state.said.item()) for state in states] == [(FACE, 0), (FACE, 2)]


def test_sb3s_learner_gets_the_first_of_a_pair():
    vec = training.sb3_vec_env("duel", 4, "idle", radio=(False, True), threads=1)
    assert (vec.learner_teams.tolist(), vec.action_space.n) == ([0] * 4, ACTIONS)


@pytest.mark.parametrize("make", [envs.smac_env, envs.pymarl_env, envs.epymarl_env])
def test_smacs_agents_speak(make):
    env = make(map_name="skirmish", opponent="idle", radio=({"symbols": 2}, False), mods=[Toll], seed=0)
    env.reset()
    env.step([ACTIONS, 2 * ACTIONS, IDLE])
    red = env.arena.teams[0].world_state
    assert red.said.tolist() == [[1, 2, 0]]
    assert env.get_avail_actions() == np.tile(red.masks[0], 3).tolist()
    assert (env.get_env_info()["n_actions"], env.get_obs_size()) == (3 * ACTIONS, len(env.get_obs()[0]))


@every_adapter
def test_a_failing_mod_is_named_and_a_reset_goes_on(adapter):
    rig = Rig(adapter, "duel", mods=[Toll(fails_at=2)])
    rig.reset()
    first = rig.step(IDLE)
    with pytest.raises(envs.InputError, match="mod 'Toll' raised ValueError: no change"):
        rig.step(IDLE)
    with pytest.raises(envs.InputError, match=r"results are lost: call reset\(\)"):
        rig.step(IDLE)
    rig.reset()
    assert data_equivalence(vars(rig.step(IDLE)), vars(first), exact=True)


@every_adapter
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rig: pickle.loads(pickle.dumps(rig))])
def test_a_copy_keeps_the_mod_and_the_messages_under_way(adapter, clone):
    rig = rig_of(adapter, mods=[Toll()], radio={"delay": 2})
    rig.reset()
    rig.step(5 * ACTIONS)
    twin = clone(rig)
    np.testing.assert_array_equal(*([each.step(IDLE).observation for _ in range(2)] for each in (rig, twin)))
    assert twin.arena.own_columns().paid.tolist() == [3]
    assert twin.arena.teams[0].world_state.messages[0, 1, 0] == 5
