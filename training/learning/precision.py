"""Products in bfloat16, which a CPU with instructions for them computes several times as fast."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch

from fogline.agents.networks.base import Network
from fogline.agents.networks.products import FastProducts, cpu_features
from fogline.training.settings.schema import Settings


def precision_of(settings: Settings, device: torch.device, tolerates_rounding: bool) -> torch.dtype:
    """Unless it is chosen: only for an algorithm that tolerates it, and not for Ray, whose CPUs may be any."""
    if settings.precision is not None:
        return getattr(torch, settings.precision)
    pays = tolerates_rounding and settings.ray is None and device.type == "cpu"
    return torch.bfloat16 if pays and "avx512bf16" in cpu_features() else torch.float32


@contextmanager
def multiplying_fast(networks: Iterable[Network], precision: torch.dtype, fixed_weights: bool) -> Iterator[None]:
    """Outside it, a network plays as its checkpoint will."""
    with ExitStack() as stack:
        for network in networks:
            network.products = FastProducts(precision, fixed_weights)
            stack.callback(delattr, network, "products")
        yield
