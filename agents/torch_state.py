"""Torch's process-wide settings and generators: Fogline runs under known ones, and leaves the caller's as they were.

Building, training, playing and exporting a network all run within `torch_defaults`. Whatever draws from the global
generators of Python, NumPy or torch runs within `seeded`. The docstring of `train` says what that means to a user.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch

_CPU = torch.device("cpu")


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Run as in a new process: new tensors are float32 and on the CPU, gradients are on, and no product is rounded."""
    with ExitStack() as stack:
        # Each is set only if it differs: the dtype is shared by all threads, and a device context slows every call.
        if (dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, dtype)
            torch.set_default_dtype(torch.float32)
        if torch.get_default_device() != _CPU:
            stack.enter_context(_CPU)
        if torch.is_inference_mode_enabled() or not torch.is_grad_enabled():
            stack.enter_context(torch.inference_mode(False))  # This turns gradients on too.
        for device_type in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device_type, enabled=False))
        # The CPU's side of set_float32_matmul_precision, which torch 2.8 does not set apart from the GPU's.
        products = getattr(torch.backends.mkldnn, "matmul", None)
        if products is not None and products.fp32_precision in ("bf16", "tf32"):
            stack.callback(setattr, products, "fp32_precision", products.fp32_precision)
            products.fp32_precision = "ieee"
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run torch on `count` threads for a while."""
    with ExitStack() as stack:
        if (before := torch.get_num_threads()) != count:  # Setting it empties oneDNN's cache.
            stack.callback(torch.set_num_threads, before)
            torch.set_num_threads(count)
        yield


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch for a while. Of the GPUs', only that of `device`."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(seed)
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        np.random.seed(seed % 2**32)  # noqa: NPY002
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(seed)  # torch.manual_seed would reseed every GPU.
        if device.type != "cpu":
            gpus = torch.get_device_module(device)
            stack.callback(gpus.set_rng_state, gpus.get_rng_state(device), device)
            gpus.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Take floats that are too small to be normal for 0, on this thread. Arithmetic on them is very slow."""
    were_flushed = sys.float_info.min / 2 == 0  # Torch has no call that tells.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(were_flushed)
