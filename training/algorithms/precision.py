"""Products in bfloat16, which a CPU with instructions for them computes several times as fast."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fogline.agents.networks.base import Network
from fogline.envs.arena.checks import numba_compiles
from fogline.training.config import TrainConfig


def precision_of(config: TrainConfig, device: torch.device) -> torch.dtype:
    """Unless it is chosen: not for action values, whose gaps are small, nor for Ray, whose CPUs may be any."""
    if config.precision is not None:
        return getattr(torch, config.precision)
    pays = config.algo == "ppo" and config.ray is None and device.type == "cpu"
    return torch.bfloat16 if pays and _cpu_has_bfloat16() else torch.float32


def _cpu_has_bfloat16() -> bool:
    if not numba_compiles():
        return False
    from llvmlite.binding import get_host_cpu_features

    return get_host_cpu_features().get("avx512bf16", False)


@contextmanager
def multiplying_in(precision: torch.dtype, network: Network) -> Iterator[None]:
    """Outside it, the network plays as its checkpoint will."""
    network.precision = precision
    try:
        yield
    finally:
        network.precision = torch.float32
