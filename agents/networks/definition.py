"""Whether a network's torch code is still what its compiled twin was written for.

A twin stands in only for that very code. So an edit, a patch, a subclass or a hook always takes effect, even one that
changes the results only in rare states, where no comparison of outputs would find it.
"""

import hashlib
import inspect
import logging
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter, is_
from types import ModuleType
from typing import Any

from torch import nn


class Definition:
    """Some `methods` of the class `kind`, and the `modules` whose functions and constants they use, as they are now.

    `sources` are the modules and functions that the twin repeats, and `digest` is that of their text as it knows it.
    """

    def __init__(
        self, kind: type, methods: Sequence[str], modules: Sequence[ModuleType], sources: Sequence[Any], digest: str
    ) -> None:
        self._kind, self._methods, self._sources, self._digest = kind, methods, sources, digest
        names = [(module, [name for name in vars(module) if not name.startswith("__")]) for module in modules]
        readers = [(owner, attrgetter(*members)) for owner, members in [(kind, methods), *names]]
        self._members = [(owner, read, read(owner)) for owner, read in readers]

    def describes(self, network: nn.Module) -> bool:
        """It takes microseconds, so each call of a twin can ask."""
        return (
            type(network) is self._kind
            and vars(network).keys().isdisjoint(self._methods)
            and not has_hooks(network)
            and all(all(map(is_, read(owner), originals)) for owner, read, originals in self._members)
            and self._is_unedited
        )

    def source_digest(self) -> str:
        return hashlib.sha256("".join(map(inspect.getsource, self._sources)).encode()).hexdigest()[:16]

    @cached_property
    def _is_unedited(self) -> bool:
        try:
            found = self.source_digest()
        except OSError:  # The package was installed without its source.
            return True
        if found != self._digest:
            logging.getLogger(__name__).warning(
                "%s was edited, so it runs in torch, which is slower. If its compiled twin still agrees with it "
                "(tests/agents/test_twins.py), set its digest in agents/networks/numba/__init__.py to %s.",
                self._kind.__name__,
                found,
            )
        return found == self._digest


def has_hooks(module: nn.Module) -> bool:
    return bool(
        module._forward_hooks or module._forward_pre_hooks or module._backward_hooks or module._backward_pre_hooks
    )


def is_plain_linear(layer: nn.Module, bias: bool = True) -> bool:
    """Whether a product with its weights may stand in for a call of it. Without `bias`, it must have none."""
    return (
        type(layer) is nn.Linear
        and (bias or layer.bias is None)
        and "forward" not in vars(layer)
        and not has_hooks(layer)
    )
