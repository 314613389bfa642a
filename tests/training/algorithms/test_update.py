"""The gradient steps, whatever the algorithm: what they see, and the gradient that the threads find."""

import copy

import pytest
from tiny_training import torch
from watched_training import SELF_PLAY, watched

from fogline.envs.actions import NUM_ACTIONS
from fogline.training import MAPPO, PPO, QMIX

nn = torch.nn


class Guessing(nn.Module):
    """With a memory, and a further output."""

    memory_size = 8

    def __init__(self, observation_space, action_space):
        super().__init__()
        self.cell, self.head = nn.GRUCell(observation_space.shape[0], 8), nn.Linear(8, NUM_ACTIONS + 2)

    def forward(self, observations, memory):
        memory = self.cell(observations, memory)
        outputs = self.head(memory)
        return outputs[:, :-2], outputs[:, -2], memory, {"guess": outputs[:, -1]}


class WithOwnLayer(PPO):
    truth = ("me.health",)

    def __init__(self, *args):
        super().__init__(*args)
        self.probe, self.unused = nn.Linear(16, 1), nn.Linear(2, 2)

    def losses(self, batch):
        guess = batch.outputs["guess"] if "guess" in batch.outputs else self.probe(batch.outputs["hidden"])[:, 0]
        error = (guess - batch.truth["me.health"] / 100).square().mean()
        decay = sum(weight.square().sum() for weight in self.network.parameters())  # not by way of any output
        return super().losses(batch) | {"error": error, "decay": 0.01 * decay}


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "entity"},
        {"network": "mlp"},
        {"network": "team", "memory": 8},
        {"network": "skill", "memory": 8},
        {"network": "entity", "memory": 8},
        {"network": Guessing},
        {"blind": True},
    ],
)
def test_the_update_sees_the_policy_that_collected(tmp_path, settings):
    def look(algorithm, batch):
        torch.testing.assert_close(batch.log_probs.exp(), batch.old_log_probs.exp(), atol=1e-4, rtol=0)
        return algorithm.critic.head.weight.grad is not None and bool(algorithm.critic.head.weight.grad.any())

    # In two updates, so that memory is carried into the second rollout.
    small = {"worlds": 3, "horizon": 25, "max_cycles": 15, "minibatch": 128, "critic": "state", "precision": "float32"}
    seen = watched(tmp_path, "skirmish", look=look, updates=2, frozen=True, **small, **SELF_PLAY, **settings)
    assert all(seen.batches[1:])
    assert len(seen.batches) > 1


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        (PPO, {"critic": "tallies", "keep": 1}),
        (PPO, {"critic": "state", "memory": 8}),
        (MAPPO, {}),
        (QMIX, {"memory": 8, "precision": None}),
        (WithOwnLayer, {"keep": 1}),
        (WithOwnLayer, {"network": Guessing}),
    ],
)
def test_several_threads_find_the_gradient_of_one_plain_backward_pass(tmp_path, algo, settings):
    shards, expected, found = [], [], []

    def weights(algorithm):
        return [*algorithm.network.parameters(), *algorithm.parameters()]

    class Checked(algo):
        def values(self, batch):
            if torch.is_grad_enabled():
                shards.append(len(batch.logits))
            return super().values(batch)

        def after_update(self, means):
            found.extend(weight.grad.clone() for weight in weights(self))

    def look(algorithm, batch):
        plain, outputs = copy.copy(batch), batch.outputs_of(algorithm.network)
        plain.set_outputs(outputs.logits, outputs.values, lambda: outputs.further)
        plain.values = algo.values(algorithm, plain)
        loss = sum(algo.losses(algorithm, plain).values())
        expected[:] = torch.autograd.grad(loss, weights(algorithm), materialize_grads=True)
        return len(batch.logits)

    one_step = {"minibatch": 10**5, "epochs": 1, "max_grad_norm": 1e9, "precision": "float32"}
    small = {"worlds": 6, "horizon": 12, "max_cycles": 7, "threads": 3}
    seen = watched(tmp_path, "duel,skirmish", Checked, look, **one_step | small | SELF_PLAY | settings)
    assert (len(shards), [sum(shards)]) == (3, seen.batches)
    assert any(gradient.any() for gradient in expected)
    for ours, plain in zip(found, expected, strict=True):  # The rounding of a sum goes with its largest terms.
        torch.testing.assert_close(ours, plain, atol=1e-4 + 1e-6 * float(plain.abs().max()), rtol=1e-3)
