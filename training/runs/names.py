"""The policies' names in a run's settings. They are stored with their versions, as a bare one moves on to the next."""

import os
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fogline.envs.policies.registry import policy_name, registered, split_level
from fogline.training.runs.folder import Kind
from fogline.training.settings.schema import LEAGUE, POLICY_SETTINGS, SELF


def name_of(spec: Any) -> str:
    """What a run calls a policy that is a name, a path or an object."""
    if isinstance(spec, str):
        return spec
    name = policy_name(spec)
    if isinstance(spec, os.PathLike) and policy_name(name) != name:  # A folder called "rush" is no bot.
        return os.path.join(os.curdir, name)
    return f"{name} (object)" if name.lower() in (LEAGUE, SELF) else name


def renamed(value: Any, rename: Callable[[str], str]) -> Any:
    """A setting's value, with `rename` applied to the one name or the several in it."""
    return tuple(map(rename, value)) if isinstance(value, tuple) else value and rename(value)


def versioned_settings(
    settings: Kind, objects: Mapping[str, Container[str]] | None = None, resolve: Callable[[str], str] = policy_name
) -> Kind:
    """With `resolve` applied to each policy's name, but for those of `objects`, which are listed by setting."""

    def versioned(setting: str) -> Any:
        kept = (objects or {}).get(setting, ())
        return renamed(getattr(settings, setting), lambda name: name if name in kept else resolve(name))

    chosen = [setting for setting in POLICY_SETTINGS if hasattr(settings, setting)]
    if settings.init and settings.init.lower().partition(":")[0] == "champion":  # Any other word is a folder.
        chosen.append("init")
    return replace(settings, **{setting: versioned(setting) for setting in chosen})


def version_among(name: str, known: Sequence[str]) -> str | None:
    """The one of `known` that is `name`, or else a version of it: "utility-v0:easy" for "utility:easy"."""
    head, colon, argument = name.partition(":")
    pattern = re.compile(rf"(?i:{re.escape(head)})-v\d+{re.escape(colon + argument)}")
    is_level = split_level(name)[1] is not None  # It may have a version too.
    versions = (each for each in known if pattern.fullmatch(each.removesuffix("-v1") if is_level else each))
    return name if name in known else next(versions, None)


def first_version(name: str) -> str:
    """The `-v0` of a registered policy's bare name. Any other name is resolved as usual."""
    head, colon, argument = name.partition(":")
    return policy_name(f"{head}-v0{colon}{argument}" if registered(f"{head}-v0") else name)
