"""Getting a policy from a name or a module."""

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

def load(path, device="cpu"):
    return Turner(len(path))

def needy(path):
    return Turner()

def seeded(path, seed):
    return Turner(len(path) - seed)

instance = Turner(3)
"""


@pytest.fixture
def _turners(tmp_path, monkeypatch):
    (tmp_path / "my_turners.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.usefixtures("_turners")
@pytest.mark.parametrize(
    ("name", "action"),
    [
        *[("Turner", 21), ("factory", 18), ("function", 19), ("instance", 20)],
        *[("load:C:/a b", 23), ("load:", 17), ("seeded:my.zip", 19)],
    ],
)
def test_a_policy_can_come_from_a_users_module(arena, name, action):
    assert (envs.make_policy(f"my_turners:{name}", seed=4).act(arena.teams[0].world_state) == action).all()


@pytest.mark.usefixtures("_turners")
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("factory:x", "takes nothing after the colon"),
        ("Turner:3", "takes nothing after the colon"),
        ("instance:x", "takes no argument"),
        ("function:x", "with the one argument"),
        ("Turner.act.missing:x", "has no attribute 'missing'"),
        ("needy", "write my_turners:needy:ARGUMENT"),
    ],
)
def test_a_factory_that_does_not_fit_its_argument_says_so(name, cause):
    with pytest.raises(envs.InputError, match=cause):
        envs.make_policy(f"my_turners:{name}")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("rsh", r"did you mean 'rush'.*choose from: .*idle"),
        ("rush:hard", "takes nothing after the colon"),
        ("no_such_module:bot", "No module named 'no_such_module'"),
        ("json:nothing", "has no attribute 'nothing'"),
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
