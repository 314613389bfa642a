"""What a format version stands for: its stock kits and skills, its defaults, and what bare names mean in it.

Version N is the file `builtin/stock-N.toml`, which never changes once it is released. To rebalance, add `stock-2.toml`,
raise `FORMAT_VERSION` in `schema.py`, and write `version = 2` in the new `duel-v1.toml`. The newest stock file also
says what a bare name means outside a file.

A file's `[defaults]` table holds the defaults that differ from version 1's, in a scenario's own shape. Those under
`teams`, `kits` and `skills` apply to each team, kit and skill.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from fogline.envs.scenario.model import find
from fogline.envs.scenario.skills import Kit, Skill


class Stock:
    """One version's file. Its `[defaults]` are those that differ from the classes' own, which are version 1's."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._defaults = values.pop("defaults", {})
        values = self.completed(values)
        self.scenarios: dict[str, str] = values["scenarios"]  # bare name -> versioned name
        self.kits = {name: Kit(**kit) for name, kit in values["kits"].items()}
        self.skills = {name: Skill(**skill) for name, skill in values["skills"].items()}

    def completed(self, values: dict[str, Any]) -> dict[str, Any]:
        """A scenario's unchecked values, with this version's defaults for what they leave out."""
        values = dict(values)
        for key, default in self._defaults.items():
            given = values.get(key)
            if key in ("kits", "skills") and isinstance(given, Mapping):
                values[key] = {name: _filled(table, default) for name, table in given.items()}
            elif key == "teams" and isinstance(given, list | tuple):
                values[key] = [_filled(table, default) for table in given]
            elif key in values or key not in ("kits", "skills", "teams", "zone"):  # A default adds none of these.
                values[key] = _filled(values.get(key, default), default)
        return values


@cache
def read_stock(path: Path) -> Stock:
    return Stock(tomllib.loads(path.read_text(encoding="utf-8")))


def _filled(table: Any, defaults: Any) -> Any:
    if not (isinstance(table, Mapping) and isinstance(defaults, Mapping)):
        return table
    return {**{key: value for key, value in defaults.items() if not find(key, table)}, **table}
