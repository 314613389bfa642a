"""The installed policies by name. A bare name means the newest version."""

import os
import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

CHECKPOINT = "checkpoint"  # The entry point that opens paths.
WITH_LEVELS = ("utility-v", "goap-v", "champion-v")  # Only options follow their colon, where others may have a path.
_VERSIONED = re.compile(r"(.+)-v(\d+)")
_LEVELLED = re.compile(r"(.+):(easy|medium)(-v1)?", re.IGNORECASE)
# "utility-v0:easy" is a bot of its own. The level that all others have is "utility-v0:easy-v1" for these.
_WITH_OWN_LEVELS = ("utility-v0", "utility-v1")


@cache
def installed() -> dict[str, EntryPoint]:
    """The entry points of the group `fogline.policies`, by their own names in lower case."""
    return {point.name.lower(): point for point in entry_points(group="fogline.policies")}


def registered(name: str) -> EntryPoint | None:
    """The entry point that a bare or versioned name means."""
    return _by_name().get(name.lower())


def policy_names() -> list[str]:
    """Return the names of the installed policies, without their versions, in alphabetical order."""
    return sorted(name for name in _by_name() if name != CHECKPOINT and not _VERSIONED.fullmatch(name))


def policy_name(spec: Any) -> str:
    """Return what results and replays call a policy.

    Args:
        spec: Anything that [`make_policy`][fogline.envs.make_policy] takes.

    Returns:
        For an installed policy, its name with the version, such as `"rush-v0"` for `"rush"`. For a path or other text,
        that text. For an object, its `name`, or else the name of the function or class.
    """
    if isinstance(spec, str):
        head, colon, argument = spec.partition(":")
        if not (point := registered(head)):
            return spec
        plain, level = split_level(spec)
        is_levelled = level and point.name.startswith(WITH_LEVELS)
        return with_level(policy_name(plain), str(level)) if is_levelled else point.name + colon + argument
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    return str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))


def split_level(text: str) -> tuple[str, str | None]:
    """A name without the level that it ends in, and that level."""
    found = _LEVELLED.fullmatch(text)
    if not found or (found[1].lower() in _WITH_OWN_LEVELS and not found[3]):
        return text, None
    return found[1], found[2].lower()


def with_level(name: str, level: str) -> str:
    return f"{name}:{level}-v1" if name in _WITH_OWN_LEVELS else f"{name}:{level}"


def _by_name() -> dict[str, EntryPoint]:
    points = installed()
    versions = sorted((int(m[2]), m[1], m[0]) for m in map(_VERSIONED.fullmatch, points) if m)
    return {bare: points[name] for _, bare, name in versions} | points
