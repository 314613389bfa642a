"""The compiled features and heads against the torch code that defines them, and the team network's symmetry."""

import numpy as np
import pytest
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.networks.team_features import ACTIONS_IN_FRAME, FRAMES
from fogline.agents.observation import as_rows
from fogline.envs.actions import RUN
from fogline.envs.observations.entities import Entities


def mid_game(scenario, observation):
    arena = envs.Arena(scenario, 6, threads=1, observation=observation)
    seating = envs.Seating(arena)
    for team in arena.teams:
        seating.seat("rush", team.id)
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
        logits, values, _, further = decide(defined, network.blank_memory(len(rows)), None)
        outputs = logits, values, further["hidden"]
        found.append([*outputs, *torch.autograd.grad(outputs, list(network.parameters()), gradients)])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)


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
