"""The compiled features and heads against the torch code that defines them, and the team network's symmetry."""

import copy

import numpy as np
import pytest
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.networks import activation, team, team_features
from fogline.agents.networks.definition import Definition
from fogline.agents.networks.numba import TEAM_DIGEST
from fogline.agents.networks.products import FastProducts, Products
from fogline.agents.networks.ramps import ACTIONS_IN_FRAME, FRAMES
from fogline.agents.observation import as_rows
from fogline.envs.actions import RUN
from fogline.envs.observations.entities import Entities


def mid_game(scenario, observation):
    arena = envs.Arena(scenario, 6, threads=1, observation=observation)
    seating = envs.Seating(arena)
    for side in arena.teams:
        seating.seat("rush", side.id)
    arena.reset(seed=0)
    for _ in range(18):
        step = arena.step(seating.act())
    return {key: part.copy() for key, part in as_rows(step.observations).items()}


@pytest.mark.parametrize("scenario", ["duel", "control", "battle"])
@pytest.mark.parametrize("spec", [{"kind": "team"}, {"kind": "team", "hidden": 72}, {"kind": "team", "memory": 4}])
def test_a_twin_gives_the_same_features_outputs_and_gradients(scenario, spec):
    network = lively_network(**spec)
    observations = mid_game(scenario, network.observation.source)
    rows = np.array([7, 0, 3, 11, 3, 10])
    features = network.empty_features(len(rows))
    network.compiled_features(observations, rows, features)
    defined = network.features(network.tensors({key: part[rows] for key, part in observations.items()}))
    torch.testing.assert_close(network.tensors(features), defined)

    gradients, found = (
        (torch.randn(len(rows), 43), torch.randn(len(rows)), torch.randn(len(rows), network.spec.hidden)),
        [],
    )
    for decide in (network.decide, network.compiled_decide):
        logits, values, _, further, _ = decide(defined, network.blank_memory(len(rows)), None)
        outputs = logits, values, further["hidden"]
        found.append([*outputs, *torch.autograd.grad(outputs, list(network.parameters()), gradients)])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)


def test_the_twin_is_used_for_the_source_as_it_is():
    assert team.DEFINITION.source_digest() == TEAM_DIGEST, "if the twin passes the test above, enter the new digest"
    network = copy.deepcopy(lively_network(kind="team"))
    outputs = network.decide_quickly(network.features(network.tensors(mid_game("duel", "entities"))))
    assert outputs.logits.grad_fn.name() == "LogitsBackward"


def test_the_twin_is_not_used_for_an_edited_source(caplog):
    edited = Definition(team.TeamNetwork, ("decide", "logits"), [team], [team], TEAM_DIGEST)
    assert not edited.describes(lively_network(kind="team"))
    assert edited.source_digest() in caplog.text


def halved(function):
    return lambda *arguments: tuple(part / 2 for part in function(*arguments))


class Subclass(team.TeamNetwork):
    logits = halved(team.TeamNetwork.logits)


def squash(layer, inputs, output):
    return output.tanh()


CHANGES = {
    "subclass": lambda network, patch: patch(network, "__class__", Subclass),
    "class": lambda network, patch: patch(team.TeamNetwork, "pooled", halved(team.TeamNetwork.pooled)),
    "instance": lambda network, patch: patch(network, "logits", halved(network.logits)),
    "function": lambda network, patch: patch(
        team_features, "_contest", lambda units, _: torch.ones(len(units), team_features.CONTEST)
    ),
    "constant": lambda network, patch: patch(team_features, "SOFTNESS", 1),
    "leak": lambda network, patch: patch(activation, "LEAK", 0.5),
    "layer": lambda network, patch: patch(network, "embed", torch.nn.Sequential(network.embed, torch.nn.Tanh())),
    "hook on score": lambda network, patch: network.score.register_forward_hook(squash),
    "hook on first": lambda network, patch: network.first.register_forward_hook(squash),
    "hook on second": lambda network, patch: network.second.register_forward_hook(squash),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_definition_takes_effect_in_play_and_in_training(change, monkeypatch):
    network, observations = lively_network(kind="team"), mid_game("control", "entities")
    before = network.act(observations, None)[0]
    CHANGES[change](network, monkeypatch.setattr)
    defined = network(network.tensors(observations))[0]
    assert not torch.allclose(defined, before, atol=0.01)

    features = network.empty_features(len(before))
    network.write_features(observations, np.arange(len(before)), features)
    trained = network.decide_quickly(network.tensors(features)).logits
    trained.sum().backward()
    torch.testing.assert_close([trained, network.act(observations, None)[0]], [defined] * 2, rtol=1e-3, atol=1e-3)


def turned(observations, frame):
    """What the same unit would observe if the whole game were turned or mirrored."""
    result, layout = {key: part.copy() for key, part in observations.items()}, Entities.layout
    for name in layout:
        if name.endswith(("_x", "dx")):
            key, pair = name.partition(".")[0], [layout[name], layout[name[:-1] + "y"]]
            result[key][..., pair] = observations[key][..., pair] @ FRAMES[frame].T
    free = layout["me.free"].start
    result["me"][:, free + ACTIONS_IN_FRAME[frame, RUN : RUN + 8] - RUN] = observations["me"][:, free : free + 8]
    return result


@pytest.mark.parametrize("frame", range(1, 8))
def test_the_team_network_plays_a_turned_game_alike(frame):
    network = lively_network(kind="team")
    observations = mid_game("battle", "entities")
    x, y = (observations["units"][:, 0, Entities.layout[f"units.d{axis}"]] for axis in "xy")
    askew = (x != 0) & (y != 0) & (abs(x) != abs(y))  # On an axis or a diagonal, two frames are equally good.
    plain, changed = (network.act(each, None)[0][askew] for each in (observations, turned(observations, frame)))
    assert askew.sum() > 20
    torch.testing.assert_close(changed[:, ACTIONS_IN_FRAME[frame]], plain, rtol=1e-3, atol=1e-3)
    assert not torch.allclose(changed, plain, atol=0.1)


@pytest.mark.parametrize(("ticks", "sequences", "width"), [(1, 5, 4), (9, 3, 20), (10, 128, 128)])
def test_the_fast_products_and_the_fused_gru_agree_with_the_plain_ones(ticks, sequences, width):
    network, generator = lively_network(kind="mlp", hidden=width + 8, memory=width), torch.Generator().manual_seed(0)
    for weight in network.parameters():  # With larger ones it is chaotic, and rounding errors grow.
        weight.detach().mul_(2 / width**0.5)
    observations = {None: torch.randn(ticks * sequences, *network.observation.space.shape, generator=generator)}
    memory = torch.randn(sequences, width, generator=generator, requires_grad=True)
    ended, found = torch.rand(ticks, sequences, generator=generator) < 0.3, []
    for products in (Products(), FastProducts(torch.float32, fixed_weights=False)):
        network.products = products
        outputs = network.decide(observations, memory, ended)[:3]
        loss = sum(each.sin().mean() for each in outputs)
        found.append([*outputs, *torch.autograd.grad(loss, [memory, *network.parameters()])])
    assert "Recurrence" in outputs[2].grad_fn.name()
    for plain, fast in zip(*found, strict=True):
        assert (plain - fast).norm() <= 1e-3 * plain.norm()


@pytest.mark.parametrize("spec", [{"kind": "team"}, {"kind": "team", "memory": 4}])
def test_a_twin_in_bfloat16_gives_nearly_the_outputs_and_gradients_of_the_definition(spec):
    network = lively_network(**spec)
    features, found = network.features(network.tensors(mid_game("control", "entities"))), []
    for products, decide in [
        (Products(), network.decide),
        (FastProducts(torch.bfloat16, False), network.compiled_decide),
    ]:
        network.products = products
        logits = decide(features, None, None).logits
        gradients = torch.autograd.grad(logits.square().mean(), [network.embed.weight, network.first.weight])
        found.append([logits, *gradients])
    for exact, rounded in zip(*found, strict=True):
        assert 0 < (exact - rounded).norm() < 0.1 * exact.norm()
