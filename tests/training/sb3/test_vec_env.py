import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecNormalize

from fogline import envs
from fogline.training import evaluate, sb3_vec_env


def test_maskable_ppo_trains_on_four_worlds_with_no_wrapper_and_is_a_policy():
    vec = sb3_vec_env("skirmish", num_worlds=4, opponent="rush", max_cycles=20, threads=1)
    model = MaskablePPO("MlpPolicy", vec, n_steps=32, batch_size=128, n_epochs=1, seed=0).learn(12 * 32)
    buffer = model.rollout_buffer
    assert buffer.action_masks[np.arange(12 * 32), buffer.actions.ravel().astype(int)].all()
    assert len(model.ep_info_buffer) == 12
    assert evaluate(model, "random", scenario="skirmish", games=4, threads=1).illegal == 0


@pytest.mark.parametrize(
    ("options", "units"),
    [
        ({}, [0, 1, 2, 3, 4, 5, 6, 7]),
        ({"team": "blue"}, [2, 3] * 4),
        ({"team": 3}, [6, 7] * 4),
        ({"opponent": None}, list(range(8)) * 4),
    ],
)
def test_slots_are_the_learners_characters(options, units):
    vec = sb3_vec_env("royale", 4, **{"opponent": "idle", "threads": 1} | options)
    assert vec.slot_units.tolist() == units
    vec.reset()
    actions = np.array([np.flatnonzero(mask)[1 + slot % 5] for slot, mask in enumerate(vec.action_masks())])
    observations, *_ = vec.step(actions)
    states = [team.world_state for team in vec.arena.teams]
    executed = np.hstack([state.last_actions for state in states])
    np.testing.assert_array_equal(executed[vec.slot_worlds, units], actions)
    assert np.count_nonzero(executed) == len(units)
    np.testing.assert_array_equal(observations, np.hstack([s.observations for s in states])[vec.slot_worlds, units])


def test_uneven_teams_give_uneven_shares_of_slots():
    scenario = envs.load_scenario("skirmish").override(teams={"blue": {"size": 1}})
    vec = sb3_vec_env(scenario, 2, "rush", threads=1)
    assert (vec.slot_worlds.tolist(), vec.slot_units.tolist()) == ([0, 0, 0, 1], [0, 1, 2, 3])


@pytest.mark.parametrize(("learner", "opponent", "score"), [("idle", "rush", 0), ("rush", "idle", 1)])
def test_each_ended_world_is_reported_once_with_the_learners_score(learner, opponent, score):
    reported, done = [], []
    vec = sb3_vec_env(
        "duel", 4, opponent, seed=0, threads=1, on_result=lambda *result: reported.extend(zip(*result, strict=True))
    )
    vec.reset()
    policy = envs.make_policy(learner)
    for _ in range(110):
        actions = np.hstack([policy.act(team.world_state) for team in vec.arena.teams])
        _, _, dones, infos = vec.step(actions[vec.slot_worlds, vec.slot_units])
        assert [bool(info) for info in infos] == dones.tolist()
        done += [(slot, infos[slot]["score"]) for slot in np.flatnonzero(dones)]
    assert reported == done
    assert set(done) == {(world, score) for world in range(4)}


def test_a_seed_fixes_the_games_and_later_resets_move_on():
    first, second = (sb3_vec_env("control", 2, "rush", seed=3, threads=1) for _ in range(2))
    start = first.reset()
    np.testing.assert_array_equal(start, second.reset())
    assert not np.array_equal(start, first.reset())


def test_a_shipped_opponent_plays_with_the_seed_itself_as_it_was_released():
    states = []
    for opponent in ("random", envs.make_policy("random", 7), envs.make_policy("random", 8)):
        vec = sb3_vec_env("duel", 4, opponent, seed=7, threads=1)
        vec.reset()
        for _ in range(5):
            vec.step([0] * 4)
        states.append(vec.arena.state().tolist())
    assert states[0] == states[1] != states[2]


def test_masks_reach_through_sb3s_wrappers():
    vec = VecNormalize(sb3_vec_env("duel", 4, "idle", threads=1))
    vec.reset()
    assert vec.has_attr("action_masks")
    assert not vec.has_attr("no_such_thing")
    np.testing.assert_array_equal(vec.env_method("action_masks", indices=[2]), vec.venv.action_masks()[[2]])


class Stand:
    def predict(self, observations, **options):
        return np.zeros(len(observations), int), None


@pytest.mark.filterwarnings("error")
def test_evaluate_policy_reads_true_returns_through_wrappers():
    bare, wrapped = (sb3_vec_env("duel", 2, "rush", seed=0, threads=1) for _ in range(2))
    wrapped = VecNormalize(VecFrameStack(VecCheckNan(wrapped), 2))
    returns, expected = (evaluate_policy(Stand(), vec, 2, return_episode_rewards=True) for vec in (wrapped, bare))
    assert returns == expected
    assert all(-3 < each < -1 for each in returns[0])


def test_resetting_a_slot_restarts_only_its_world_and_its_statistics():
    vec = sb3_vec_env("skirmish", 2, "idle", seed=0, max_cycles=4, threads=1)
    vec.reset()
    idle = np.zeros(6, int)
    vec.step(idle)
    ((observation, info),) = vec.env_method("reset", indices=[4])
    blue = vec.arena.teams[1].world_state
    assert blue.tick.tolist() == [1, 0]
    np.testing.assert_array_equal(observation, blue.observations[1, 1])
    np.testing.assert_array_equal(info["action_mask"], blue.masks[1, 1])
    *_, third, fourth = (vec.step(idle)[3] for _ in range(4))
    assert [info and info["episode"]["l"] for info in third + fourth] == [4] * 3 + [{}] * 6 + [4] * 3
    single = envs.parallel_env("skirmish").reset(seed=9)[0]
    np.testing.assert_array_equal(vec.env_method("reset", seed=9, indices=np.int64(0))[0][0], single["red_0"])


def test_each_slot_gets_a_picture_of_its_own_world():
    vec = sb3_vec_env("skirmish", 2, "idle", seed=0, render_mode="rgb_array", threads=1)
    vec.reset()
    first, second = (envs.Renderer(vec.arena, world).render() for world in range(2))
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(VecNormalize(vec).get_images(), [first] * 3 + [second] * 3)
    np.testing.assert_array_equal(vec.env_method("render", indices=[3]), [second])
    with pytest.warns(UserWarning, match="rgb_array"):
        assert sb3_vec_env("duel", 2, "idle", threads=1).get_images() == [None, None]


def test_what_is_meant_for_some_slots_never_reaches_the_others():
    vec = sb3_vec_env("duel", 3, "idle", threads=1)
    vec.set_attr("note", "all")
    vec.set_attr("note", "one", indices=1)
    assert vec.get_attr("note") == ["all", "one", "all"]
    for attempt in (lambda: vec.set_attr("on_result", print, [0]), lambda: vec.env_method("seed", 1, indices=[0])):
        with pytest.raises(envs.InputError, match="only some slots"):
            attempt()
    with pytest.raises(envs.InputError, match="slots from 0 to 2"):
        vec.env_method("reset", indices=[3])


def test_the_slots_cannot_be_rearranged():
    vec = sb3_vec_env("duel", 2, "idle", threads=1)
    for name in ("slot_worlds", "slot_units", "learner_teams"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(vec, name)[0] = 1


def test_actions_are_played_only_once():
    vec = sb3_vec_env("duel", 2, "idle", threads=1)
    vec.reset()
    vec.step([1, 1])
    with pytest.raises(envs.InputError, match="step_async"):
        vec.step_wait()
