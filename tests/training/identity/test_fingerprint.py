"""A fingerprint changes with state and code, and with nothing else."""

import importlib
import os
import sqlite3
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from fogline import envs
from fogline.training.identity.fingerprint import fingerprint

BOTS = """
import dataclasses
import functools
import random

import helpers

LIMIT = 1
UNRELATED = 1
LUCK = random.Random()
SKILLS = {"jab", "guard", "mend"}


@functools.cache
def aim(distance):
    return distance + 1


@dataclasses.dataclass
class Bot:
    caution: float = 0.5
    reach = 2

    @property
    def eager(self):
        return self.caution < 0.7

    def act(self, state):
        import late

        return aim(LIMIT) + helpers.SPEED + len(SKILLS) + late.BONUS + LUCK.random()


class Bots:
    @staticmethod
    def make():
        return Bot(caution=0.6)
"""
FILES = {"bots": BOTS, "helpers": "SPEED = 1\nSPARE = 1", "late": "BONUS = 1"}


@pytest.fixture
def of_bots(tmp_path, monkeypatch):
    """The fingerprint of bots:Bots.make, with one piece of text replaced in the three modules."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in FILES:
            sys.modules.pop(name, None)

    def edited(old="", new=""):
        forget()
        assert old in "".join(FILES.values())
        for name, source in FILES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
        importlib.invalidate_caches()
        return fingerprint(importlib.import_module("bots").Bots.make)

    yield edited
    forget()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("caution=0.6", "caution=0.9"),
        ("reach = 2", "reach = 3"),
        ("< 0.7", "> 0.7"),
        ("distance + 1", "distance - 1"),
        ("LIMIT = 1", "LIMIT = 2"),
        ("SPEED = 1", "SPEED = 2"),
        ("BONUS = 1", "BONUS = 2"),
        ('"mend"', '"burn"'),
    ],
)
def test_an_edit_to_anything_that_the_code_reaches_changes_it(of_bots, old, new):
    assert len({None, of_bots(), of_bots(old, new)}) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UNRELATED = 1", "UNRELATED = 2"),
        ("UNRELATED = 1", "caution = 2"),
        ("SPARE = 1", "SPARE = 2"),
        ("class Bots:", "# A comment.\n\nclass Bots:"),
        ("def eager(self):", "def eager(self):\n        'A docstring.'"),
    ],
)
def test_other_edits_do_not(of_bots, old, new):
    assert of_bots() == of_bots(old, new)


def test_it_is_the_same_in_another_process(of_bots, tmp_path):
    here = of_bots()
    script = f"import bots; from {fingerprint.__module__} import fingerprint; print(fingerprint(bots.Bots.make))"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONHASHSEED": "7"}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", script], **options).strip() == here


def test_arguments_closures_and_arrays_count():
    def reward(state, sign):
        return sign

    def scaled(factor):
        return lambda state: factor

    def things():
        arrays = [np.zeros(3), np.ones(3), np.zeros(3, int), np.zeros((1, 3))]
        return [partial(reward, sign=1), partial(reward, sign=-1), scaled(1), scaled(2), scaled(1.0), *arrays]

    assert len(set(map(fingerprint, things())) - {None}) == len(things())
    assert list(map(fingerprint, things())) == list(map(fingerprint, things()))


def test_weights_count_also_where_the_state_dict_lacks_them():
    torch = pytest.importorskip("torch")

    def network(plain=0.0, buffer=0.0):
        module = torch.nn.Identity()
        module.layers = [torch.full((2,), plain, dtype=torch.bfloat16)]
        module.register_buffer("unsaved", torch.tensor(buffer), persistent=False)
        return module

    assert fingerprint(network()) == fingerprint(network())
    assert len({None, fingerprint(network()), fingerprint(network(plain=1.0)), fingerprint(network(buffer=1.0))}) == 4


@pytest.mark.parametrize("name", ["rush", "utility", "goap", "phantom", "oracle", "tricks", "champion"])
def test_a_bot_that_has_played_is_the_same_bot(name):
    bot = envs.make_policy(name)
    envs.record(bot, scenario="skirmish", max_cycles=3)
    assert fingerprint(bot) == fingerprint(envs.make_policy(name)) != fingerprint(envs.make_policy(name, seed=1))


@pytest.mark.parametrize("named", ["weights.txt", "."])
def test_a_file_that_is_only_named_counts_if_asked(tmp_path, named):
    found, path = [], tmp_path / named
    for content in ("a", "bb"):
        (tmp_path / "weights.txt").write_text(content)
        found.append((fingerprint(path), fingerprint(path, files=True)))
    assert [first == second for first, second in zip(*found, strict=True)] == [True, False]


def test_a_cycle_has_one_and_hidden_state_has_none():
    cycle = []
    cycle.append(cycle)
    assert fingerprint(cycle)
    assert fingerprint([sqlite3.connect(":memory:")]) is None
