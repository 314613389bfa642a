import numpy as np
import pytest
from tiny_training import lively_network, torch

from fogline import envs
from fogline.agents.draws import masked_log_probs, sample
from fogline.agents.networks.slot_parts import FixedFeatures, Steering, TargetScorer, columns
from fogline.agents.neural import NeuralPolicy
from fogline.agents.observation import blank_rows
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.observations.layout import LAYOUT, NUM_OBSERVED
from fogline.training import evaluate


def test_targets_that_swap_slots_swap_scores():
    torch.manual_seed(0)
    scorer, context, observations = TargetScorer(), torch.randn(5, TargetScorer.width), torch.randn(5, NUM_OBSERVED)
    swapped = observations.clone()
    for name in LAYOUT:
        if name.startswith(("enemies.", "allies.")):
            a, b = columns(name)[-2:]
            swapped[:, [a, b]] = observations[:, [b, a]]
    before, after = (scorer(context, x).view(5, 4, 4) for x in (observations, swapped))
    assert torch.allclose(after, before[..., [0, 1, 3, 2]], atol=1e-6)
    assert not torch.allclose(after, before)


@pytest.mark.parametrize(("dx", "dy", "direction"), [(0, -3, 0), (2, -2, 1), (5, 1, 2), (-1, 1, 5)])
def test_a_pull_toward_the_enemy_favours_its_direction_wherever_it_stands(dx, dy, direction):
    features, observations = FixedFeatures(), torch.zeros(1, NUM_OBSERVED)
    observations[0, [columns("enemies.dx")[0], columns("enemies.dy")[0]]] = torch.tensor([dx, dy]) / 8
    steering = Steering(features.pointers)
    pulls = torch.zeros(3, features.pointers)
    pulls[0, 1], pulls[1, 1] = 1, -1
    run, sneak, face = steering(pulls.view(1, -1), features(observations)[1]).view(3, 8)
    assert (run.argmax(), sneak.argmax()) == (direction, (direction + 4) % 8)
    assert not face.any()


def test_sampling_follows_the_probabilities_and_never_picks_a_masked_action():
    masks, logits = torch.zeros(1002, NUM_ACTIONS, dtype=torch.bool), torch.zeros(1002, NUM_ACTIONS)
    masks[:, [3, 20]], logits[:, 20], logits[:, 0] = True, np.log(3), 500
    uniform = np.array([0, 1 - 2**-24, *(np.arange(1000) + 0.5) / 1000], np.float32)
    actions = sample(masked_log_probs(logits, masks).softmax(1), uniform)
    assert (np.sum(actions == 3), np.sum(actions == 20)) == (251, 751)


def test_a_blind_network_sees_only_the_clock_and_its_identity():
    network, observations = lively_network(blind=True), torch.rand(1, NUM_OBSERVED).repeat(NUM_OBSERVED + 1, 1)
    observations[1:] += torch.eye(NUM_OBSERVED)
    logits = network(observations)[0]
    felt = set(np.flatnonzero((logits[1:] - logits[0]).abs().amax(1) > 1e-4))
    names = {name for name in LAYOUT if felt & set(columns(name))}
    assert names == {"game.clock", "me.slot", "me.guard", "me.blade", "me.archer", "me.mender"}


def test_a_recurrent_policy_remembers_within_a_game_and_forgets_after_it():
    arena, policy = envs.Arena("skirmish", num_worlds=2, threads=1), NeuralPolicy(lively_network(memory=8))
    state = arena.teams[0].world_state

    def explained(player):
        player.act(state)
        return player.explain(1)

    arena.reset(seed=0)
    first = explained(policy)
    arena.step(np.zeros((2, 6), int))
    saved = policy.snapshot()
    second = explained(policy)
    assert second != explained(NeuralPolicy(policy.network))
    policy.restore(saved)
    assert explained(policy) == second
    arena.reset(seed=0)
    assert explained(policy) == first


def test_explain_gives_the_distribution_over_the_legal_actions():
    arena, policy = envs.Arena("skirmish", num_worlds=3, threads=1), NeuralPolicy(lively_network())
    step = arena.reset(seed=0)
    policy.act(arena.teams[1].world_state.select(worlds=[2, 0]))
    for explanation, mask in zip(policy.explain(0), step.masks[2, 3:], strict=True):
        assert len(explanation["probabilities"]) == mask.sum()
        assert sum(explanation["probabilities"].values()) == pytest.approx(1, abs=0.005)
        assert explanation["action"] in explanation["probabilities"]


def test_a_network_plays_only_legal_actions():
    assert evaluate(NeuralPolicy(lively_network()), "rush", scenario="skirmish", games=8, threads=1).illegal == 0


class OnOneDevice(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        assert not any(isinstance(each, torch.Tensor) and each.is_cpu for each in arguments), function
        return function(*arguments, **(options or {}))


@pytest.mark.parametrize("memory", [0, 4])
@pytest.mark.parametrize("kind", ["skill", "team", "entity", "mlp"])
def test_a_network_takes_nothing_to_or_from_the_cpu(kind, memory):
    network = lively_network(kind=kind, memory=memory).to("meta")  # Reading a value there raises.
    observations = network.tensors(blank_rows(network.observation.space, 6))
    ended = torch.zeros(3, 2, dtype=torch.bool, device="meta")
    with OnOneDevice():
        outputs = network.decide_quickly(network.features(observations), network.blank_memory(2), ended)
        outputs.further["hidden"].sum().backward()
    assert (outputs.logits.shape, outputs.further["hidden"].shape) == ((6, NUM_ACTIONS), (6, 16))
    assert network.first.weight.grad.is_meta
