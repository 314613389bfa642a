import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.checkpoint import (
    FORMAT,
    VERSION,
    load_checkpoint,
    load_policy,
    read_tensors,
    save_checkpoint,
    write_tensors,
)
from fogline.envs.observations.layout import NUM_OBSERVED
from fogline.envs.support.errors import InputError

SAMPLES = Path(__file__).parents[1] / "samples"
OBSERVATIONS = torch.linspace(-1, 1, 2 * NUM_OBSERVED).view(2, -1)
LOGITS = """
import sys, torch
from fogline import envs
network = envs.make_policy(sys.argv[1]).network
print(network(torch.linspace(-1, 1, 2 * int(sys.argv[2])).view(2, -1))[0].tolist())
"""


@pytest.fixture
def path(tmp_path):
    save_checkpoint(tmp_path / "a.safetensors", lively_network(memory=4), {"steps": 7})
    return tmp_path / "a.safetensors"


def test_a_new_process_gets_the_same_logits(path):
    printed = subprocess.check_output([sys.executable, "-c", LOGITS, path, str(NUM_OBSERVED)])
    assert json.loads(printed) == lively_network(memory=4)(OBSERVATIONS)[0].tolist()


def test_the_first_format_still_gives_its_logits():
    network, origin = load_checkpoint(SAMPLES / "checkpoint-v1.safetensors")
    np.testing.assert_allclose(network(OBSERVATIONS)[0].detach(), origin["logits"], atol=1e-3)


def test_the_second_format_still_gives_its_logits_and_its_scales():
    network, origin = load_checkpoint(SAMPLES / "checkpoint-v2.safetensors")
    np.testing.assert_allclose(network(OBSERVATIONS)[0].detach(), origin["logits"], atol=1e-3)
    arena = envs.Arena("duel", threads=1)
    arena.reset(seed=0)
    state = arena.teams[0].world_state
    health = network.observation(state)[..., arena.layout["me.health"].start]
    np.testing.assert_allclose(health, state.me.health / 1000, rtol=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(version=VERSION + 1), f"format version {VERSION + 1}"),
        (lambda header, _: header.update(format="other"), "is a other file"),
        (lambda header, _: header["layout"].update({"me.health": [0, 1, 1]}), "does not fit.*me.health"),
        (lambda header, _: header.update(observation="sonar", layout=None), "unknown observation 'sonar'.*slots"),
        (lambda header, _: header.update(observation=["slots"]), "damaged"),
        (lambda header, _: header.update(scales=[1.0] * 3), "damaged.*scales"),
        (lambda header, _: header.update(scales=[0.0] * NUM_OBSERVED), "damaged.*scales"),
        (lambda header, _: header.update(scales={"me.health": 1}), "damaged"),
        (lambda header, _: header.update(origin=3), "damaged"),
        (lambda header, _: header.update(actions=48), "does not fit.*48 actions"),
        (lambda header, _: header["network"].update(hidden=10**9), "damaged"),
        (lambda _, tensors: tensors.pop("head.bias"), "damaged"),
        (lambda _, tensors: tensors["head.bias"].fill_(np.nan), "NaN"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused_by_name(path, change, cause):
    header, tensors = read_tensors(path, FORMAT, VERSION)
    change(header, tensors)
    write_tensors(path, FORMAT, VERSION, header, tensors)
    with pytest.raises(InputError, match=rf"a\.safetensors.*{cause}"):
        envs.make_policy(path)


def test_other_files_are_refused_and_nothing_is_unpickled(path, tmp_path):
    for content in (b"", b"hello", path.read_bytes()[:-9]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a Fogline checkpoint"):
            envs.make_policy(path)
    torch.save({}, path)
    with pytest.raises(InputError, match="could run any code"):
        envs.make_policy(path)
    with pytest.raises(InputError, match="not a training run"):
        envs.make_policy(tmp_path)


def test_the_third_format_still_gives_its_values_with_the_team_network():
    path = SAMPLES / "checkpoint-v3.safetensors"
    notes = envs.record(path, "rush-v0", scenario="control-v0", max_cycles=20).explanations
    np.testing.assert_allclose([row[0]["value"] for row in notes], load_checkpoint(path)[1]["values"], atol=2e-3)


def test_a_checkpoint_of_version_4_knows_its_task_and_its_observation():
    class Vitals:
        def __init__(self, full=100):
            self.full = full

        def space(self, rules):
            return spaces.Box(0, 9, (2,))

        def __call__(self, state):
            return np.stack([state.me.health / self.full, state.enemies.visible.sum(-1)], axis=-1)

    policy = load_policy(SAMPLES / "checkpoint-v4.safetensors", code=[Vitals])
    assert policy.trained_on.scenarios == (envs.load_scenario("skirmish", vision="private"),)
    with pytest.raises(InputError, match="gives other values"):
        load_policy(SAMPLES / "checkpoint-v4.safetensors", code=[Vitals(99)])


def test_a_checkpoint_of_version_5_still_hears_and_says_the_same():
    path = SAMPLES / "checkpoint-v5.safetensors"
    notes = envs.record(path, "rush-v0", max_cycles=40).explanations
    found = [row[0]["symbol_probabilities"] for row in notes]
    np.testing.assert_allclose(found, load_checkpoint(path)[1]["symbol_probabilities"], atol=2e-3)
