"""Finding a scenario by name or path, and following `extends`."""

import difflib
import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from fogline.envs.scenario.model import find, fold
from fogline.envs.scenario.pools import map_pool
from fogline.envs.scenario.problems import Problem, ScenarioError, refuse
from fogline.envs.scenario.schema import BUILTIN, FIRST_VERSION, FORMAT_VERSION, Scenario, stock_of
from fogline.envs.scenario.stock import Stock
from fogline.envs.scenario.toml_file import TomlFile
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.files import user_path


def scenario_names() -> list[str]:
    """The names of the built-in scenarios."""
    return list(stock_of(FORMAT_VERSION).scenarios)


def load_scenario(
    spec: str | os.PathLike[str] | Scenario, *, maps: str | None = None, vision: str | None = None
) -> Scenario:
    """The scenario that `spec` means: a name ("duel", "duel-v0"), the path of a TOML file, or a Scenario.

    `maps` ("fixed", "train", "test" or "mixed") and `vision` ("fog", "full" or "private") replace the scenario's own.
    """
    if isinstance(spec, Scenario):
        scenario = spec
    elif isinstance(spec, str | os.PathLike):
        scenario = _find(spec, stock_of(FORMAT_VERSION), Path(), ())
    else:
        raise InputError(f"a scenario must be a name, the path of a TOML file or a Scenario, not {spec!r}")
    options = {key: value for key, value in [("maps", maps), ("vision", vision)] if value is not None}
    return scenario.override(**options) if options else scenario


def _versioned(name: str, stock: Stock) -> str | None:
    """The versioned name of the built-in scenario that `name` means in a format version, if any."""
    return stock.scenarios.get(fold(name)) or find(name, (path.stem for path in BUILTIN.glob("*-v*.toml")))


@cache
def _builtin(name: str) -> Scenario:
    path = BUILTIN / f"{name}.toml"
    return _build(tomllib.loads(path.read_text(encoding="utf-8")), path, ())


def _find(spec: str | os.PathLike[str], stock: Stock, folder: Path, extending: tuple[str, ...]) -> Scenario:
    if isinstance(spec, str) and (name := _versioned(spec, stock)):
        return _builtin(name)
    path = folder / user_path(spec)
    is_bare_word = isinstance(spec, str) and Path(spec).name == spec and not path.suffix
    if is_bare_word and not os.path.isfile(path):
        if os.path.isfile(f"{path}.toml"):
            raise InputError(f"{spec!r} is not a built-in scenario; for the file, write {spec}.toml")
        raise InputError(f"{unknown('scenario', spec, stock.scenarios)}, or give the path of a TOML file")
    scenario = _read(path, extending)
    # An edited copy of a built-in file still has the built-in's name in it.
    name = _versioned(scenario.name, stock_of(scenario.version))
    return scenario._apart_from(_builtin(name)) if name else scenario


def _read(path: Path, extending: tuple[str, ...]) -> Scenario:
    """The scenario in a file. `extending` holds the real paths of the files that are waiting for it."""
    file = TomlFile(path)
    if os.path.realpath(path) in extending:
        raise InputError(f"{path} extends itself")
    try:
        scenario = _build(dict(file.values), path, extending)
        map_pool(scenario)  # a pool that cannot be generated is refused now, with the file's name
    except ScenarioError as error:
        raise file.blame(map(_with_advice, error.problems)) from None
    return scenario


def _with_advice(problem: Problem) -> Problem:
    """In TOML, a key that is added at the end of a file lands in the file's last table."""
    place, cause = problem
    if len(place) > 1 and cause.startswith("unknown key") and find(place[-1], ["extends", *Scenario.model_fields]):
        return Problem(place, f"{place[-1]!r} belongs at the top of the file, above the first [table]")
    return problem


def _build(values: dict[str, Any], path: Path, extending: tuple[str, ...]) -> Scenario:
    stock = stock_of(values.get(find("version", values) or "", FIRST_VERSION))
    if not find("name", values):
        values["name"] = path.stem[:90]
    if not (key := find("extends", values)):
        if close := difflib.get_close_matches("extends", values, n=1, cutoff=0.7):
            raise refuse(unknown("key", close[0], ["extends", *Scenario.model_fields]), close[0])
        return Scenario(**values)
    parent = values.pop(key)
    if not isinstance(parent, str):
        raise refuse(f"must be a scenario's name or a file's path, not {parent!r}", "extends")
    try:
        base = _find(parent, stock, path.parent, (*extending, os.path.realpath(path)))
    except InputError as error:
        raise refuse(error, "extends") from None
    return base.override(**values)
