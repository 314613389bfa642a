"""How a network multiplies by its weights: plainly in play, and by the fastest way in training.

Training multiplies in bfloat16 where the run allows it. In float32, large products go to oneDNN on a CPU with AVX-512.
During a rollout, whatever follows from the weights alone is computed once.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from fogline.agents.networks.definition import is_plain_linear

_ROWS = 64  # oneDNN compiles its products anew for each shape, so their rows come in multiples of this.
# In float32 torch calls MKL, which uses AVX-512 only on Intel's CPUs. oneDNN uses it on all, and is then twice as fast.
_ONEDNN_PAYS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_SMALLEST_FOR_ONEDNN = 1 << 21  # multiplications. A call of it costs more.

Derived = TypeVar("Derived")


class Products:
    """The plain way, in which each layer is called."""

    precision = torch.float32  # of the inputs and the results. The weights are always float32.

    def __call__(self, layer: nn.Module, inputs: Tensor) -> Tensor:
        """The layer's results, which the caller may change in place."""
        return layer(inputs) if is_plain_linear(layer) else layer(inputs.float()).to(self.precision, copy=True)

    def padded_rows(self, rows: int) -> int:
        return rows

    def joined(self, parts: Sequence[Tensor]) -> Tensor:
        """Side by side, as the inputs of a product."""
        return torch.cat(list(parts), dim=1) if parts[1:] else parts[0]

    def unpadded(self, results: Tensor, rows: int) -> Tensor:
        return results

    def derived(self, key: Any, compute: Callable[[], Derived]) -> Derived:
        """Something that follows from the weights alone."""
        return compute()


class FastProducts(Products):
    """They agree with the plain ones to within the rounding of their `precision`.

    With `fixed_weights`, as during a rollout, whatever is derived from the weights is computed only once.
    """

    def __init__(self, precision: torch.dtype, fixed_weights: bool) -> None:
        self.precision, self._fixed_weights = precision, fixed_weights
        self._derived: dict[Any, Any] = {}

    def __call__(self, layer: nn.Module, inputs: Tensor) -> Tensor:
        weights = self.derived(layer, lambda: self._rounded(layer))
        return super().__call__(layer, inputs) if weights is None else linear(inputs, *weights)

    def padded_rows(self, rows: int) -> int:
        return rows + -rows % _ROWS

    def joined(self, parts: Sequence[Tensor]) -> Tensor:
        whole = super().joined([part.to(self.precision) for part in parts])
        spare = -whole.shape[0] % _ROWS
        return nn.functional.pad(whole, (0, 0, 0, spare)) if spare else whole

    def unpadded(self, results: Tensor, rows: int) -> Tensor:
        return results if results.shape[0] == rows else results[:rows]  # Any slice would copy the gradient.

    def derived(self, key: Any, compute: Callable[[], Derived]) -> Derived:
        if not self._fixed_weights:
            return compute()
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def _rounded(self, layer: Any) -> tuple[Tensor, Tensor | None] | None:
        if not is_plain_linear(layer):
            return None
        return layer.weight.to(self.precision), None if layer.bias is None else layer.bias.to(self.precision)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As torch's, from the faster of its two libraries."""
    is_large = inputs.shape[0] * weight.numel() >= _SMALLEST_FOR_ONEDNN
    if not (_ONEDNN_PAYS and is_large and inputs.dtype is torch.float32 and inputs.is_cpu):
        return nn.functional.linear(inputs, weight, bias)
    if torch.is_grad_enabled():
        return _LinearInOneDnn.apply(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")


def weight_gradient(inputs: Tensor, gradient: Tensor) -> Tensor:
    """That of `linear`. It copies its first argument, so that is the narrower."""
    return linear(inputs.T, gradient.T).T if inputs.shape[1] < gradient.shape[1] else linear(gradient.T, inputs.T)


class _LinearInOneDnn(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), needs = context.saved_tensors, context.needs_input_grad
        return (
            linear(gradient, weight.T) if needs[0] else None,
            weight_gradient(inputs, gradient) if needs[1] else None,
            gradient.sum(0) if needs[2] else None,
        )
