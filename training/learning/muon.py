"""The default optimiser: Muon for the hidden layers, Adam for everything else.

Muon replaces a weight matrix's momentum by the nearest orthogonal matrix, so rare inputs are learnt as fast as common
ones. torch's own Muon is absent from torch 2.8 and always computes in bfloat16, which most CPUs only emulate.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from fogline.training.learning.threads import ThreadPool

_MOMENTUM = 0.9
_SQUARES = 0.99
_DECAY = 0.05  # Steps of a fixed size would otherwise grow the weights, and with them the effect of each step.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_RMS = 0.2  # An Adam step's typical size, which lets both kinds of step share a learning rate.
_MOST_BATCHED, _BATCH_STEP = 512, 64  # of a matrix's longer side, and of its shorter one


def orthogonalised(matrices: Sequence[Tensor], precision: torch.dtype = torch.float32) -> list[Tensor]:
    """Each with its singular values pushed to about 1. They go in one batch, as padding with zeros changes nothing."""
    wide = [each.T if each.shape[0] > each.shape[1] else each for each in matrices]
    x = wide[0].new_zeros(len(wide), max(each.shape[0] for each in wide), max(each.shape[1] for each in wide))
    for padded, each in zip(x, wide, strict=True):
        padded[: each.shape[0], : each.shape[1]] = each
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(precision)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return [
        (padded.T if each.shape[0] > each.shape[1] else padded)[: each.shape[0], : each.shape[1]]
        for padded, each in zip(x.float(), matrices, strict=True)
    ]


class Muon(torch.optim.Optimizer):
    """Takes orthogonalised steps for `matrices`, and Adam's for `others`."""

    def __init__(
        self, matrices: Iterable[Tensor], others: Iterable[Tensor], lr: float, precision: torch.dtype = torch.float32
    ) -> None:
        groups = [{"params": list(matrices), "orthogonal": True}, {"params": list(others), "orthogonal": False}]
        super().__init__(groups, {"lr": lr})
        self._precision = precision

    def step(self, closure: Callable[[], float] | None = None, threads: ThreadPool | None = None) -> Any:
        """The `threads` share the work."""
        matrices, others = self.param_groups
        batches = defaultdict[Any, list[Tensor]](list)
        for weight in _with_gradients(matrices):
            # A small matrix takes less time than the calls for it, so those of a like size share the calls.
            is_small = max(weight.shape) <= _MOST_BATCHED
            batches[-(-min(weight.shape) // _BATCH_STEP) if is_small else weight.shape].append(weight)
        jobs = [partial(self._orthogonal_step, batch, matrices["lr"]) for batch in batches.values()]
        jobs.append(partial(self._adam_step, _with_gradients(others), others["lr"]))
        list((threads.map if threads else map)(operator.call, jobs))

    @torch.no_grad()
    def _orthogonal_step(self, weights: list[Any], rate: float) -> None:
        gradients, momenta = [weight.grad for weight in weights], self._states(weights, "momentum")
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        directions = orthogonalised(torch._foreach_lerp(gradients, momenta, _MOMENTUM), self._precision)
        torch._foreach_mul_(weights, 1 - rate * _DECAY)
        sizes = [rate * _ADAM_RMS * max(weight.shape) ** 0.5 for weight in weights]
        torch._foreach_sub_(weights, torch._foreach_mul(directions, sizes))

    @torch.no_grad()
    def _adam_step(self, weights: list[Any], rate: float) -> None:
        gradients = [weight.grad for weight in weights]
        momenta, squares, steps = (self._states(weights, name) for name in ("momentum", "squares", "step"))
        options: Any = {"beta1": _MOMENTUM, "beta2": _SQUARES, "eps": 1e-8, "weight_decay": 0}
        options |= {"amsgrad": False, "maximize": False}
        adam(weights, gradients, momenta, squares, [], steps, foreach=True, lr=rate, **options)

    def _states(self, weights: list[Tensor], name: str) -> list[Tensor]:
        for weight in weights:
            if name not in self.state[weight]:
                self.state[weight][name] = torch.zeros((), device="cpu") if name == "step" else torch.zeros_like(weight)
        return [self.state[weight][name] for weight in weights]


def _with_gradients(group: dict[str, Any]) -> list[Tensor]:
    return [weight for weight in group["params"] if weight.grad is not None]
