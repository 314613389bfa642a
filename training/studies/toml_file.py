"""A study as a TOML file. Its keys are the arguments of `study`, in any letter case."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from fogline.envs.policies.names import PolicyName
from fogline.envs.scenario.model import fold
from fogline.envs.scenario.toml_file import TomlFile
from fogline.envs.support.errors import InputError
from fogline.training.settings.schema import POLICY_SETTINGS
from fogline.training.trainer.own_code import SETTINGS

_OF_THE_COMMAND = ("out", "assume_unchanged", "processes", "ray", "progress")
_CODE = (*SETTINGS, "mods")
_POLICIES = (*POLICY_SETTINGS, "against", "beside")


def arguments_in(path: Path, trusted: Collection[str]) -> dict[str, Any]:
    """Code that the file names must be in a `trusted` module, since a file never causes an import by itself."""
    if not path.is_file():
        raise InputError(f"there is no study file at {path}")
    values = _in_lower_case(TomlFile(path).values, path)
    if not isinstance(methods := values.get("methods"), dict):
        raise InputError(f"{path} has no methods: give each a table of its settings, such as [methods.mine]")
    for name, settings in methods.items():
        methods[name] = _in_lower_case(settings, path) if isinstance(settings, dict) else settings
    if misplaced := [name for name in _OF_THE_COMMAND if name in values]:
        raise InputError(f"{path}: {misplaced[0]} belongs on the command line")
    tables = [values, *(each for each in methods.values() if isinstance(each, dict))]
    if any("ray" in table for table in tables):
        raise InputError(f"{path}: ray belongs on the command line")
    if modules := sorted({module for table in tables for module in _modules(table)} - {*trusted}):
        raise InputError(
            f"{path} names code, and a file never causes an import. If you trust it, add: --trust {' '.join(modules)}"
        )
    return values


def _in_lower_case(table: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """With its keys in lower case."""
    settings = {}
    for key, value in table.items():
        if (setting := fold(key)) in settings:
            raise InputError(f"{path}: {key!r} is given twice (letter case does not count)")
        settings[setting] = value
    return settings


def _modules(table: Mapping[str, Any]) -> Iterator[str]:
    for setting in (*_CODE, *_POLICIES):
        values = table.get(setting)
        for text in values if isinstance(values, list | dict) else [values]:
            if isinstance(text, str) and ":" in text:
                yield from text.split(":")[:1] if setting in _CODE else PolicyName.of(text).modules
