"""The default optimiser: Muon for the hidden layers, Adam for everything else.

Muon replaces a weight matrix's momentum by the nearest orthogonal matrix, so rare inputs are learnt as fast as common
ones. torch's own Muon is absent from torch 2.8 and always computes in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from fogline.training.learning.threads import ThreadPool

_MOMENTUM = 0.9
_SQUARES = 0.99
_DECAY = 0.05  # Steps of a fixed size would otherwise grow the weights, and with them the effect of each step.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_RMS = 0.2  # An Adam step's typical size, which lets both kinds of step share a learning rate.


def orthogonalised(matrix: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
    """`matrix` with its singular values pushed to about 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = (x / (x.norm() + 1e-12)).to(precision)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """Takes orthogonalised steps for `matrices`, and Adam's for `others`."""

    def __init__(
        self, matrices: Iterable[Tensor], others: Iterable[Tensor], lr: float, precision: torch.dtype = torch.float32
    ) -> None:
        groups = [{"params": list(matrices), "orthogonal": True}, {"params": list(others), "orthogonal": False}]
        super().__init__(groups, {"lr": lr})
        self._precision = precision

    def step(self, closure: Callable[[], float] | None = None, threads: ThreadPool | None = None) -> Any:
        """With `threads`, each takes some of the matrices, and the last all the other weights too."""
        matrices, others = (
            [(weight, group["lr"]) for weight in group["params"] if weight.grad is not None]
            for group in self.param_groups
        )
        matrices.sort(key=lambda pair: -pair[0].numel())
        if threads is None:
            return self._step(matrices, others)
        shares = [matrices[first :: threads.size] for first in range(threads.size)]
        threads.map(self._step, shares, [*[[]] * (threads.size - 1), others])

    @torch.no_grad()
    def _step(self, matrices: list[tuple[Any, float]], others: list[tuple[Any, float]]) -> None:
        for weight, rate in matrices:
            direction = orthogonalised(weight.grad.lerp(self._momentum(weight), _MOMENTUM), self._precision)
            weight.mul_(1 - rate * _DECAY).sub_(direction, alpha=rate * _ADAM_RMS * max(weight.shape) ** 0.5)
        for weight, rate in others:
            momentum, state = self._momentum(weight), self.state[weight]
            if "step" not in state:
                state["squares"], state["step"] = torch.zeros_like(weight), torch.zeros((), device="cpu")
            count = float(state["step"].add_(1))
            squares = state["squares"].lerp_(weight.grad.square(), 1 - _SQUARES)
            spread = (squares / (1 - _SQUARES**count)).sqrt_().add_(1e-8)
            weight.addcdiv_(momentum, spread, value=-rate / (1 - _MOMENTUM**count))

    def _momentum(self, weight: Any) -> Tensor:
        if "momentum" not in (state := self.state[weight]):
            state["momentum"] = torch.zeros_like(weight)
        return state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
