"""A user's module as a network: its memory, further outputs, buffers and wrappers."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tiny_training import torch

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
from fogline.agents.networks.base import NetworkSpec
from fogline.agents.networks.making import make_network
from fogline.agents.neural import NeuralPolicy
from fogline.agents.observation import SlotsObservation
from fogline.envs.observations.layout import NUM_OBSERVED

nn = torch.nn
ROWS = torch.randn(12, NUM_OBSERVED, generator=torch.Generator().manual_seed(0))


class Plain(nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.body, self.head = nn.Linear(observation_space.shape[0], 8), nn.Linear(8, action_space.n + 1)

    def outputs(self, hidden):
        outputs = self.head(hidden)
        return outputs[:, 1:], outputs[:, 0]

    def forward(self, observations):
        return self.outputs(self.body(observations))


class Recurrent(Plain):
    memory_size = 8

    def __init__(self, *spaces):
        super().__init__(*spaces)
        self.cell = nn.GRUCell(8, 8)

    def forward(self, observations, memory):
        memory = self.cell(self.body(observations), memory)
        return *self.outputs(memory), memory, {"twice": 2 * memory}


class Normalised(Plain):
    def __init__(self, *spaces):
        super().__init__(*spaces)
        self.body = nn.Sequential(self.body, nn.LazyBatchNorm1d(), nn.Dropout())


class Running(Plain):
    """In any mode it counts in place, and assigns a mean that holds a graph and has a new shape."""

    def __init__(self, *spaces):
        super().__init__(*spaces)
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("floor", torch.tensor(-torch.inf))

    def track(self, hidden):
        self.count += 1
        self.mean = 0.5 * self.mean + 0.5 * hidden.mean(0)

    def forward(self, observations):
        hidden = self.body(observations).maximum(self.floor)
        centred = hidden - self.mean
        self.track(hidden)
        return self.outputs(centred)


class Guarded(Running):
    def track(self, hidden):
        if self.training:
            super().track(hidden)


class OnlyForPairs(Running):
    """No trial sees it write."""

    def track(self, hidden):
        if len(hidden) == 2:
            super().track(hidden)


def own(factory, seed=0):
    torch.manual_seed(seed)
    return make_network(NetworkSpec("own", code="mine:Net"), SlotsObservation(), factory)


def variant(forward, **attributes):
    return type("Variant", (Plain,), {"forward": forward, **attributes})


def reloaded(network, factory, folder):
    save_checkpoint(folder / "a.safetensors", network, {})
    return load_checkpoint(folder / "a.safetensors", [factory])[0]


def learn(network):
    with network.learning():
        for _ in range(2):
            network.decide({None: ROWS}).logits.square().mean().backward()


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_sequences_are_unrolled_and_wiped_where_a_game_ends():
    network, ended = own(Recurrent), torch.zeros(4, 3, dtype=torch.bool)
    ended[1, 0] = ended[3, 2] = True
    memory = start = torch.ones(3, 8, requires_grad=True)
    whole, ticks = network.decide({None: ROWS}, start, ended), []
    for rows, over in zip(ROWS.chunk(4), ended, strict=True):
        ticks.append(network.module(rows, memory))
        memory = ticks[-1][2] * ~over[:, None]
    assert network.spec.memory == 8
    assert_same(whole.logits, torch.cat([tick[0] for tick in ticks]))
    assert_same(whole.further["twice"], torch.cat([tick[3]["twice"] for tick in ticks]))
    assert_same(whole.memory, memory)
    (gradient,) = torch.autograd.grad(whole.values[-3:].sum(), start)
    assert gradient.any(1).tolist() == [False, True, True]
    assert any(matrix is network.module.cell.weight_hh for matrix in network.hidden_matrices())


def test_a_saved_policy_remembers_within_a_game_and_forgets_after_it(tmp_path):
    save_checkpoint(path := tmp_path / "a.safetensors", own(Recurrent), {})
    arena, policy = envs.Arena("duel", 2, threads=1), load_policy(path, code=[Recurrent])

    def explained(player):
        player.act(arena.teams[0].world_state)
        return player.explain(1)

    arena.reset(seed=0)
    first = explained(policy)
    arena.step(np.zeros((2, 2), int))
    saved, second = policy.snapshot(), explained(policy)
    assert second != explained(NeuralPolicy(policy.network))
    policy.restore(saved)
    assert explained(policy) == second
    arena.reset(seed=0)
    assert explained(policy) == first


def test_code_that_uses_its_memory_otherwise_is_refused(tmp_path):
    class Forgetful(Recurrent):
        def forward(self, observations, memory):
            return super().forward(observations, 0 * memory)

    with pytest.raises(envs.InputError, match="computes other logits"):
        reloaded(own(Recurrent), Forgetful, tmp_path)
    with pytest.raises(envs.InputError, match="its memory_size is 8, but in the code given it is 0"):
        reloaded(own(Recurrent), Plain, tmp_path)


def test_an_optional_memory_without_a_size_loads_but_does_not_train(tmp_path):
    def forward(self, x, h=None):
        return Plain.forward(self, x)

    network = reloaded(own(Plain), lambda *spaces: nn.DataParallel(variant(forward)(*spaces)), tmp_path)
    with pytest.raises(envs.InputError, match=r"never be given its `h`.*memory_size = 64"):
        network.check_trainable()
    for fine in (Plain, Recurrent, variant(forward, memory_size=0)):
        own(fine).check_trainable()


@pytest.mark.parametrize(
    ("factory", "cause"),
    [
        (variant(lambda self, x, h: None), "needs `h` in its forward, but has no memory_size"),
        (variant(lambda self, x, h=None: (*Plain.forward(self, x), x)), "returned.*memory_size = 64"),
        (variant(Plain.forward, memory_size=4), r"must take \(observations, memory\).*raised TypeError"),
        (variant(lambda self, x, h: Plain.forward(self, x), memory_size=4), r"\(5, 4\)\), but it returned"),
        (variant(lambda self, x, h: (*Plain.forward(self, x), h[None]), memory_size=4), r"returned.*\(1, 5, 4\)"),
        (variant(Plain.forward, memory_size=-1), "memory_size of network"),
        (variant(Plain.forward, memory_size=(2, 4)), "memory_size of network"),
        (variant(lambda self, x: (*Plain.forward(self, x), {"mean": x.mean()})), r"5 rows, its 'mean' is \(\)"),
        (variant(lambda self, x: (*Plain.forward(self, x), {"note": 3})), "its 'note' is int"),
    ],
)
def test_a_module_that_does_not_fit_is_told_why(factory, cause):
    with pytest.raises(envs.InputError, match=cause):
        own(factory)


def test_only_layers_that_keep_state_are_ever_in_training_mode():
    network = own(Normalised)
    with network.learning():
        assert [name for name, layer in network.module.named_modules() if layer.training] == ["", "body", "body.1"]
        frozen = network.with_module(copy.deepcopy(network.torch_module))
        assert network.module.training
    assert not any(layer.training for each in (network, frozen) for layer in each.modules())
    assert (network.keeps_state, own(Plain).keeps_state) == (True, False)


@pytest.mark.parametrize("factory", [Normalised, Running, Guarded])
def test_buffers_change_as_in_plain_torch_while_it_learns_and_never_else(factory, tmp_path):
    network = own(factory)
    torch.manual_seed(0)
    plain = factory(network.observation.space, envs.Arena("duel").action_space)
    for _ in range(2):
        plain(ROWS)
    learn(network)
    expected = {name: buffer.detach() for name, buffer in plain.named_buffers()}
    frozen = network.with_module(copy.deepcopy(network.torch_module))
    for each in (network, frozen, pickle.loads(pickle.dumps(network)), reloaded(network, factory, tmp_path)):
        with ThreadPoolExecutor(3) as threads:
            logits = list(threads.map(lambda rows, each=each: each.decide({None: rows}).logits, [ROWS] * 12))
        assert_same(logits, [network(ROWS)[0]] * 12)
        assert_same(dict(each.module.named_buffers()), expected)


@pytest.mark.parametrize("factory", [Running, OnlyForPairs])
def test_a_policy_carries_nothing_in_its_buffers(factory):
    arena, policy = envs.Arena("duel", 2, threads=1), NeuralPolicy(own(factory))
    arena.reset(seed=0)
    for team in arena.teams:
        policy.act(team.world_state)
    assert (policy.network.module.count, policy.network.module.mean) == (0, 0)


def compiled(*spaces):
    return torch.compile(Recurrent(*spaces), backend="eager")


def parallel(*spaces):
    return nn.DataParallel(Recurrent(*spaces))


def wrapped_inside(*spaces):
    module = Recurrent(*spaces)
    module.body, module.head = torch.compile(module.body, backend="eager"), nn.DataParallel(module.head)
    return module


@pytest.mark.parametrize("factory", [compiled, parallel, wrapped_inside])
def test_a_wrapped_module_is_the_same_network_as_the_plain_one(factory, tmp_path):
    wrapped, plain = own(factory, seed=1), own(Recurrent, seed=2)
    assert (list(wrapped.state_dict()), wrapped.spec) == (list(plain.state_dict()), plain.spec)
    assert_same(reloaded(plain, factory, tmp_path)(ROWS), plain(ROWS))
    assert_same(reloaded(wrapped, Recurrent, tmp_path)(ROWS), wrapped(ROWS))

    path, stored = tmp_path / "a.safetensors", wrapped.module.state_dict(prefix="module.")  # as older files name them
    write_tensors(path, FORMAT, VERSION, read_tensors(path, FORMAT, VERSION)[0], stored)
    for code in (factory, Recurrent):
        assert_same(load_checkpoint(path, [code])[0].state_dict(), wrapped.state_dict())
        both = nn.ModuleDict({"network": own(code), "critic": nn.Linear(1, 1)})
        critic = both.critic.state_dict(prefix="critic.")
        both.load_state_dict({f"network.{name}": tensor for name, tensor in stored.items()} | critic)
        assert_same(both.state_dict(), wrapped.state_dict(prefix="network.") | critic)


def test_a_layer_that_is_called_module_is_not_taken_for_a_wrapper(tmp_path):
    class Nested(Plain):
        def __init__(self, *spaces):
            super().__init__(*spaces)
            self.module = Plain(*spaces)

    wrapped = own(lambda *spaces: nn.DataParallel(Nested(*spaces)), seed=1)
    plain = own(Nested)
    plain.load_state_dict(wrapped.module.state_dict(prefix="module."))
    assert_same(plain.module.state_dict(), wrapped.module.module.state_dict())
    assert_same(reloaded(wrapped, Nested, tmp_path).state_dict(), plain.state_dict())


def test_an_export_has_the_memory_and_the_saved_state(tmp_path):
    pytest.importorskip("onnxruntime")
    from fogline.agents.onnx.writing import write_onnx

    class Both(Running):
        memory_size = 8

        def forward(self, observations, memory):
            logits, values = super().forward(observations)
            return logits, values + memory.sum(1), memory + self.body(observations).tanh(), {"unused": logits}

    network = own(lambda *spaces: torch.compile(Both(*spaces), backend="eager"))
    learn(network)
    before = copy.deepcopy(network.state_dict())
    write_onnx(path := tmp_path / "a.onnx", network, envs.load_scenario("duel"), {})
    assert_same(network.state_dict(), before)
    games = [envs.record(each, "idle", max_cycles=5) for each in (NeuralPolicy(network), load_policy(path))]
    np.testing.assert_allclose(*([row[0]["value"] for row in game.explanations] for game in games), atol=1e-3)
