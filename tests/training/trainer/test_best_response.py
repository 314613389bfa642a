"""`exploit` starts from a copy of a learned policy."""

import pytest
from tiny_training import TINY, UPDATE, module_fixture, same_weights, tiny_run

from fogline.agents.champion import champion_path
from fogline.envs import load_scenario
from fogline.training import exploit

MODULE = """
import torch


class Net(torch.nn.Linear):
    def __init__(self, observation_space, action_space):
        super().__init__(observation_space.shape[0], action_space.n + 1)

    def forward(self, observations):
        outputs = super().forward(observations)
        return outputs[:, 1:], outputs[:, 0]
"""
SMALL = {name: value for name, value in TINY.items() if name not in ("opponent", "hidden")}
SMALL |= {"games": 2, "progress": False, "out": "response", "steps": UPDATE, "learning_rate": 1e-30}


victim = module_fixture("victim", MODULE, autouse=True)


@pytest.mark.parametrize("kind", ["champion", "run", "run with own network", "victim:Net:run"])
def test_it_starts_from_a_copy_and_the_same_call_resumes_it(victim, kind):
    if kind == "champion":
        policy, weights = kind, champion_path(kind, load_scenario("duel"))
    else:
        weights = tiny_run("run", updates=1, network=None if kind == "run" else victim.Net)
        policy = kind if ":" in kind else weights
    run = exploit(policy, **SMALL).run
    assert run.config["settings"]["preset"] == "best-response"
    if run.code:
        ours, theirs = (each.policy().network.torch_module for each in (run, weights))
        assert (ours.weight - theirs.weight).abs().max() < 1e-20
    else:
        assert same_weights(run, weights, tolerance=1e-20)
    assert exploit(policy, resume=True, **SMALL | {"steps": 2 * UPDATE}).run.steps == 2 * UPDATE


@pytest.mark.parametrize(
    ("trained", "given", "preset"),
    [
        ({}, {"preset": "Best-Response", "algo": "ppo"}, "best-response"),
        ({}, {"hidden": 8}, "versus"),
        ({"algo": "vdn"}, {}, "versus"),
        (None, {}, "versus"),
    ],
)
def test_it_starts_afresh_only_if_asked_to_or_if_there_is_nothing_to_copy(trained, given, preset):
    policy = "rush" if trained is None else tiny_run("run", updates=1, **trained)
    used = exploit(policy, **SMALL, **given).run.config["settings"]
    assert (used["preset"], used["init"]) == (preset, "run" if preset == "best-response" else None)
