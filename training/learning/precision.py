"""Products in bfloat16, which a CPU with instructions for them computes several times as fast."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch

from fogline.agents.networks.base import Network
from fogline.agents.networks.products import FastProducts
from fogline.envs.arena.checks import numba_compiles
from fogline.training.settings.schema import Settings


def precision_of(settings: Settings, device: torch.device, tolerates_rounding: bool) -> torch.dtype:
    """Unless it is chosen: only for an algorithm that tolerates it, and not for Ray, whose CPUs may be any."""
    if settings.precision is not None:
        return getattr(torch, settings.precision)
    pays = tolerates_rounding and settings.ray is None and device.type == "cpu"
    return torch.bfloat16 if pays and _cpu_has_bfloat16() else torch.float32


def _cpu_has_bfloat16() -> bool:
    if not numba_compiles():
        return False
    from llvmlite.binding import get_host_cpu_features

    return get_host_cpu_features().get("avx512bf16", False)


@contextmanager
def multiplying_fast(networks: Iterable[Network], precision: torch.dtype, fixed_weights: bool) -> Iterator[None]:
    """Outside it, a network plays as its checkpoint will."""
    with ExitStack() as stack:
        for network in networks:
            network.products = FastProducts(precision, fixed_weights)
            stack.callback(delattr, network, "products")
        yield
