"""Connect to Ray. This module loads without it; `jobs` needs it."""

import os
import pickle
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from fogline.envs.support.errors import InputError, require_extra

CONNECT_SECONDS = 10


class NoFreeCpuError(TimeoutError):
    """The caller's time ran out while Ray had no CPUs for it."""


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Ray on this machine ("local") or at a cluster's address, with usage reporting off.

    A connection that the caller already made with `ray.init` is used as it is, and left open.
    """
    require_extra("ray", "ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Read when Ray is imported: listen on loopback, not on the machine's outward-facing address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    elif address != "auto":
        _check_reachable(address)
    import ray

    if ray.is_initialized():
        yield
        return
    options = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address=address, logging_level="ERROR", log_to_driver=False, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot connect to Ray at {address!r}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Refuse a wrong address at once: Ray itself retries one for minutes."""
    host, _, port = str(address).removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(f"a Ray address is 'local', 'auto', HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address!r}: {error}") from error


def pickled(value: object, what: str = "this") -> bytes:
    """All that travels does so as bytes. Given arrays, Ray would hand back read-only views of its own store."""
    from ray import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(f"{what} cannot be sent to or from Ray workers: {error}") from error
