"""The policies' names in a run's settings. They are stored with their versions, as a bare one moves on to the next."""

import os
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from typing import Any

from fogline.envs.policies.registry import policy_name, registered
from fogline.training.config import TrainConfig


def paths_as_text(settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` as JSON can hold them, with a lone baseline in a tuple."""
    settings = {name: _text(value) for name, value in settings.items()}
    if isinstance(baselines := settings.get("baselines"), Iterable):
        settings["baselines"] = (baselines,) if isinstance(baselines, str) else tuple(map(_text, baselines))
    return settings


def versioned_settings(
    config: TrainConfig, skip: Container[str] = (), resolve: Callable[[str], str] = policy_name
) -> TrainConfig:
    """`config` with `resolve` applied to each policy's name, but for the settings in `skip`."""
    changes: dict[str, Any] = {
        "opponent": resolve(config.opponent),
        "baselines": tuple(map(resolve, config.baselines)),
        "imitate": config.imitate and resolve(config.imitate),
    }
    if config.init and config.init.lower().partition(":")[0] == "champion":  # Any other word is a folder.
        changes["init"] = resolve(config.init)
    return replace(config, **{name: value for name, value in changes.items() if name not in skip})


def version_among(name: str, known: Sequence[str]) -> str | None:
    """The one of `known` that is `name`, or else a version of it: "utility-v0:easy" for "utility:easy"."""
    head, colon, argument = name.partition(":")
    pattern = re.compile(rf"(?i:{re.escape(head)})-v\d+{re.escape(colon + argument)}")
    return name if name in known else next(filter(pattern.fullmatch, known), None)


def first_version(name: str) -> str:
    """The `-v0` of a registered policy's bare name. Any other name is resolved as usual."""
    head, colon, argument = name.partition(":")
    return policy_name(f"{head}-v0{colon}{argument}" if registered(f"{head}-v0") else name)


def _text(value: Any) -> Any:
    if not isinstance(value, os.PathLike):
        return value
    text = os.fspath(value)
    return text if policy_name(text) == text else os.path.join(os.curdir, text)  # A folder called "rush" is no bot.
