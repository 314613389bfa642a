"""Results that follow from a network's weights, kept in play for as long as those stay the same."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

_MOST_RESULTS = 32
_KEPT: WeakKeyDictionary[nn.Module, tuple[list[Tensor], dict[Any, Any]]] = WeakKeyDictionary()

Result = TypeVar("Result")


def recalled(network: nn.Module, weights: list[Tensor], key: Any, compute: Callable[[], Result]) -> Result:
    """The weights are compared by value, since torch keeps no count of a change through `.data`."""
    known, results = _KEPT.get(network, ([], {}))
    if not known or len(results) > _MOST_RESULTS or not all(map(torch.equal, known, weights)):
        _KEPT[network] = _, results = [each.clone() for each in weights], {}
    if key not in results:
        results[key] = compute()
    return results[key]
