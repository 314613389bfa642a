"""The numbers that a bot is tuned by: tables that follow the nesting of its dataclasses."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

Numbers = Mapping[str, Any]
Settings = TypeVar("Settings", bound=Any)


def shipped(module_file: str, name: str) -> Numbers:
    """From the `data` folder beside a module."""
    return json.loads((Path(module_file).parent / "data" / f"{name}.json").read_text(encoding="utf-8"))


def retuned(settings: Settings, numbers: Numbers) -> Settings:
    """A copy of a dataclass with these numbers in place of its own."""
    return replace(settings, **new_values(settings, numbers))


def new_values(settings: Any, numbers: Numbers) -> dict[str, Any]:
    """The fields that `numbers` names, as they become. A table of numbers retunes a field that is a dataclass."""
    return {
        name: retuned(getattr(settings, name), value)
        if is_dataclass(getattr(settings, name)) and isinstance(value, Mapping)
        else value
        for name, value in numbers.items()
    }
