"""The installed policies by name. A bare name means the newest version."""

import os
import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

CHECKPOINT = "checkpoint"  # The entry point that opens paths.
_VERSIONED = re.compile(r"(.+)-v(\d+)")


@cache
def installed() -> dict[str, EntryPoint]:
    """The entry points of the group `fogline.policies`, by their own names in lower case."""
    return {point.name.lower(): point for point in entry_points(group="fogline.policies")}


def registered(name: str) -> EntryPoint | None:
    """The entry point that a bare or versioned name means."""
    return _by_name().get(name.lower())


def policy_names() -> list[str]:
    """The installed policies, by their bare names."""
    return sorted(name for name in _by_name() if name != CHECKPOINT and not _VERSIONED.fullmatch(name))


def policy_name(spec: Any) -> str:
    """What results and replays call a policy: for a registered one, its versioned name."""
    if isinstance(spec, str):
        head, colon, argument = spec.partition(":")
        return point.name + colon + argument if (point := registered(head)) else spec
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    return str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))


def _by_name() -> dict[str, EntryPoint]:
    points = installed()
    versions = sorted((int(m[2]), m[1], m[0]) for m in map(_VERSIONED.fullmatch, points) if m)
    return {bare: points[name] for _, bare, name in versions} | points
