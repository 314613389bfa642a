"""An update stays on its device. Torch's "meta" device, which holds no data, stands in for a GPU."""

import sys
import threading
from collections import Counter

import pytest
from tiny_training import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from watched_training import REFERENCE, quick_run

from fogline.agents.torch_state import seeded
from fogline.training import PPO

aten = torch.ops.aten


class StandIn(TorchDispatchMode):
    """Counts what passes between the CPU and the device. Whatever is read from the device is 1.

    An operation whose shape depends on the data, which would wait for a GPU too, raises an error.
    """

    def __init__(self):
        super().__init__()
        self.transfers = Counter()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if function is aten._local_scalar_dense.default and args[0].is_meta:
            self.transfers["to the CPU"] += 1
            return torch.ones((), dtype=args[0].dtype).item()
        if function is aten._to_copy.default and args[0].is_meta and kwargs.get("device") == torch.device("cpu"):
            self.transfers["to the CPU"] += 1
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype") or args[0].dtype)
        if function is aten.copy_.default and args[1].is_meta and args[0].is_cpu:
            self.transfers["to the CPU"] += 1
            return args[0].fill_(1)
        result = function(*args, **kwargs)
        if any(isinstance(each, torch.Tensor) and each.is_meta for each in tree_leaves(result)):
            is_transfer = function in (aten._to_copy.default, aten.copy_.default)
            self.transfers["to the device"] += any(each.is_cpu and (each.ndim or is_transfer) for each in given)
        return result


@pytest.fixture(autouse=True)
def _let_the_stand_in_pass(monkeypatch):
    """It has no random generator, and torch does not list it among the devices that have a fused Adam."""
    monkeypatch.setattr(sys.modules[torch.optim.Adam.__module__], "_device_dtype_check_for_fused", lambda weight: None)
    monkeypatch.setattr("fogline.training.trainer.learner.seeded", lambda seed, device=None: seeded(seed))


def transfers_by_minibatches(folder, **settings):
    """Of a whole run of one update, with few minibatches and with more."""
    found = {}
    for minibatch in (48, 12):
        steps = []
        with register_optimizer_step_post_hook(lambda *_, steps=steps: steps.append(1)), StandIn() as device:
            quick_run(folder, "skirmish", device="meta", steps=48, worlds=8, horizon=2, minibatch=minibatch, **settings)
        found[len(steps)] = device.transfers
    assert len(found) == 2
    return found.values()


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "muon", "keep": 1, "imitate_steps": 0},
        {"optimizer": "adam", "keep": 1, "imitate": "rush", "critic": "state"},
        {"memory": 4},
        *({"algo": algo, "epochs": 1} for algo in REFERENCE),
    ],
    ids=str,
)
def test_more_minibatches_make_no_more_trips_between_devices(tmp_path, settings):
    few, many = transfers_by_minibatches(tmp_path, **settings)
    assert few == many
    assert few["to the CPU"] > 0 < few["to the device"]


@pytest.mark.parametrize(
    ("trip", "way"),
    [
        (lambda batch: batch.logits.mean().item(), "to the CPU"),
        (lambda batch: batch.logits.cpu(), "to the CPU"),
        (lambda batch: torch.zeros(3).to(batch.logits.device), "to the device"),
    ],
)
def test_a_loss_that_makes_a_trip_would_be_noticed(tmp_path, trip, way):
    class Travelling(PPO):
        def losses(self, batch):
            trip(batch)
            return super().losses(batch)

    few, many = transfers_by_minibatches(tmp_path, algo=Travelling, keep=1, network="mlp")
    assert many - few == {way: 3}


def test_beside_a_device_every_thread_collects(tmp_path):
    together, collecting, learning = threading.Barrier(3, timeout=120), set(), set()

    class Meeting(PPO):
        def behaviour(self, batch):
            together.wait()
            collecting.add((threading.get_ident(), batch.logits.device.type))
            return super().behaviour(batch)

        def losses(self, batch):
            learning.add(batch.logits.device.type)
            return super().losses(batch)

    with StandIn():
        quick_run(tmp_path, algo=Meeting, device="meta", threads=3, worlds=384, steps=384, minibatch=4096)
    assert [device for _, device in collecting] == ["cpu"] * 3
    assert learning == {"meta"}
