"""Getting a policy, seating it, and what it remembers."""

import pickle

import numpy as np
import pytest

from fogline import envs

MODULE = """
import numpy as np

class Turner:
    def __init__(self, seed=0):
        self.seed = seed
    def act(self, state):
        return np.full(state.shape, 17 + self.seed)

def factory():
    return Turner(1)

def function(observations, masks):
    return np.full(masks.shape[:2], 19)

instance = Turner(3)
"""


@pytest.fixture
def arena():
    arena = envs.Arena("skirmish", 3, max_cycles=4)
    arena.reset(seed=0)
    return arena


@pytest.mark.parametrize(("name", "action"), [("Turner", 21), ("factory", 18), ("function", 19), ("instance", 20)])
def test_a_policy_can_come_from_a_users_module(arena, tmp_path, monkeypatch, name, action):
    (tmp_path / "my_turners.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    assert (envs.make_policy(f"my_turners:{name}", seed=4).act(arena.teams[0].world_state) == action).all()


def test_a_bare_name_is_the_newest_version():
    assert [envs.policy_name(name) for name in ("rush", "rush-v0", "utility:easy")] == [
        *("rush-v0", "rush-v0", "utility-v0:easy")
    ]
    assert {"idle", "random", "rush"} <= set(envs.policy_names())


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("rsh", r"did you mean 'rush'.*choose from: .*idle"),
        ("rush:hard", "takes nothing after the colon"),
        ("no_such_module:bot", "No module named 'no_such_module'"),
        ("json:nothing", "has no 'nothing'"),
        ("", "unknown policy"),
        ("x" * 300, "unknown policy"),
        ("bots/mine.py:Bot", "as in mine:Bot"),
        ("mine.py", "as module:factory"),
        ("game.fogreplay", "phantom:game.fogreplay"),
        (lambda state: 0, "must take observations and masks"),
        (3, "is not a policy"),
        (dict, "is a class"),
    ],
)
def test_a_bad_policy_is_named(spec, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.make_policy(spec)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda o, m: 1 / 0, r"'mine' raised ZeroDivisionError: .* \(test_policy.py, line \d+\)"),
        (lambda o, m: np.zeros(3, int), r"'mine' returned bad actions.*shape \(3, 3\)"),
        (lambda o, m: np.full((3, 3), 99), "action 99 of blue_0"),
    ],
)
def test_a_seated_policy_that_fails_is_named(arena, function, cause):
    seating = envs.Seating(arena)
    seating.seat(function, 1, name="mine")
    with pytest.raises(envs.InputError, match=cause):
        seating.act()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nimport no_such_library", r"ModuleNotFoundError: No module named 'no_such_library' \(faulty.py, line 2\)"),
        ("def bot(:", r"SyntaxError: .* \(faulty.py, line 1\)"),
        ("import json\ndef bot():\n    json.loads('')", r"JSONDecodeError: .* \(faulty.py, line 3\)"),
    ],
)
def test_a_module_that_fails_is_not_taken_for_an_unknown_one(tmp_path, monkeypatch, source, cause):
    (tmp_path / "faulty.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(envs.InputError, match=f"'faulty:bot' cannot be made: {cause}"):
        envs.make_policy("faulty:bot")


def test_a_seating_takes_a_teams_name_and_refuses_other_teams_and_masks(arena):
    seating = envs.Seating(arena)
    assert seating.seat("idle", "Blue").state.team == 1
    for team, cause in ((2, "from 0 to 1"), (-1, "from 0 to 1"), ("green", "choose from: red, blue")):
        with pytest.raises(envs.InputError, match=cause):
            seating.seat("idle", team)
    with pytest.raises(envs.InputError, match="bool mask"):
        seating.act(worlds=[0, 1, 2])


def test_a_model_plays_as_in_its_own_environment_with_normalisation_and_memory():
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import VecNormalize

    from fogline.training import sb3_vec_env

    vec = VecNormalize(sb3_vec_env("skirmish", 3, "idle", team=0, max_cycles=5, threads=1))
    shape = {"lstm_hidden_size": 8, "n_lstm_layers": 2, "net_arch": []}
    model = RecurrentPPO("MlpLstmPolicy", vec, n_steps=4, batch_size=36, n_epochs=1, policy_kwargs=shape, seed=0)
    model.learn(36)
    for weight in model.policy.lstm_actor.parameters():
        weight.data *= 5  # So that what it remembers decides.
    vec.training = False
    policy, state = pickle.loads(pickle.dumps(envs.as_policy(model))), vec.venv.arena.teams[0].world_state
    observations, lstm, starts, chosen = vec.reset(), None, None, set()
    for _ in range(12):
        actions, lstm = model.predict(observations, lstm, starts, deterministic=True)
        assert policy.act(state).ravel().tolist() == actions.tolist()
        observations, _, starts, _ = vec.step(actions)
        chosen |= set(actions.tolist())
    assert len(chosen) > 3


def test_each_session_and_world_can_have_its_own_policy(arena):
    seating = envs.Seating(arena)
    seating.seat(lambda o, m: np.full(m.shape[:2], 17), 1)
    seating.seat(lambda o, m: np.full(m.shape[:2], 18), 1, sessions=[0, 2], worlds=[2, 0])
    actions = seating.act(worlds=np.array([False, True, True]))
    assert actions.tolist() == [[0] * 6, [0, 0, 0, 17, 17, 17], [0, 0, 0, 18, 17, 18]]


def test_memory_follows_worlds_through_selections_and_forgets_finished_games(arena):
    memory, state, counts = envs.Memory({"calls": 0}, acted=np.int8(0)), arena.teams[0].world_state, []
    for worlds in ([0, 1, 2], [2, 0], [2], [1, 2, 0], [0, 1, 2]):
        shown = state.select(worlds, sessions=[2, 0])
        fields = memory.load(shown)
        fields.calls += 1
        fields.acted = fields.acted + 1
        memory.store(shown, fields)
        assert np.array_equal(fields.acted[:, 1], fields.calls)
        counts.append(fields.calls.tolist())
        arena.step(np.zeros((3, 6), int))
    assert counts == [[1, 1, 1], [2, 2], [3], [2, 4, 3], [1, 1, 1]]
