"""Finding a scenario by name or path, and following `extends`."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fogline.envs.scenario.ineffective import ineffective_values, refuse_written, undealt_kits
from fogline.envs.scenario.kit_pools import with_dealt_kits
from fogline.envs.scenario.model import find, fold
from fogline.envs.scenario.mods import with_mods
from fogline.envs.scenario.pools import map_pool
from fogline.envs.scenario.problems import Place, Problem, ScenarioError, refuse
from fogline.envs.scenario.schema import BUILTIN, FIRST_VERSION, FORMAT_VERSION, OPTIONS, Scenario, stock_of
from fogline.envs.scenario.stock import Stock
from fogline.envs.scenario.toml_file import TomlFile
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.files import user_path

DEFAULT_SCENARIO = "duel-v0"


class _Reading(NamedTuple):
    strict: bool  # whether values that do nothing are refused
    extending: tuple[str, ...] = ()  # the real paths of the files that are waiting for this one


def scenario_names() -> list[str]:
    """Return the names of the built-in scenarios, without their versions, such as `"duel"`."""
    return list(_bare_names(stock_of(FORMAT_VERSION)))


def load_scenario(
    spec: str | os.PathLike[str] | Scenario,
    *,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
) -> Scenario:
    """Return the scenario that a name or a file describes, with the options of a run applied.

    Args:
        spec: A built-in name such as `"duel"` or `"duel-v0"`, the path of a TOML file, or a
            [`Scenario`][fogline.envs.Scenario]. A name without a version means the newest.
        maps: Replaces the scenario's `maps`. `"fixed"` is its own map, `"train"` and `"test"` are pools of generated
            maps, and `"mixed"` is half `"fixed"` and half `"train"`.
        kits: Replaces the scenario's `kit_pool`. `"fixed"` is its own decks, `"train"` and `"test"` are pools of
            [generated kits][fogline.envs.scenario.kit_pools], and `"mixed"` is half `"fixed"` and half `"train"`.
        vision: `"fog"` shares sight within a team, `"private"` gives each session only its own, and `"full"` shows
            everything. It may also be a dict by team name, or a pair: for the first team, and for all others.
        radio: A dict with any of `symbols`, `range`, `delay` and `loss`, or a number of symbols. False is no radio.
            True is the scenario's own, or else the default one. Like `vision`, it may be a dict by team name or a pair.
        mods: [`Mod`][fogline.envs.Mod] objects, classes or `"module:Class"` names. One that the scenario names supplies
            that mod's code, and any other is added.

    Returns:
        The scenario. Adding a mod puts `+custom` after its name, and the other options leave the name as it is.

    Raises:
        InputError: If the scenario has a mistake. The message has the file, the line and the cause, as in `bridge.toml,
            line 25: kits.knight.health: must be at most 2000, not 70000`.

    **What the reader accepts.** A file may be UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a byte-order mark
    and with any line ending. Indentation, trailing spaces and blank lines round the map don't count, nor does the
    letter case of keys and names. TOML needs quotes round a key with accents, as in `[kits."épéiste"]`.

    **Values that would do nothing** are refused. A file, [`Scenario.override`][fogline.envs.Scenario.override] and
    `Scenario(...)` all refuse a skill that costs more than the `mana` of a kit that has it. A file and `override` also
    refuse:

    - a skill that is in no kit;
    - in a game without mods, a key of another mode: `objective.capture` outside `control`; `objective.work`,
      `objective.extract` and `noise.work` outside `raid`; `objective.score` in `raid`; and `objective.score` and
      `rewards.objective` in `elimination` without `respawn`;
    - a status that nothing gives in a game without mods, or a tile that is not on the map;
    - an `area` with no effect on those in it;
    - a skill whose only effect is a status that only helps an enemy, or only harms an ally;
    - `hidden` if `sight.near` equals `sight.radius`, a status's `sight` that equals `sight.radius`, `damage_percent`
      for kits without damage, and a tile's `mana` if no skill has a cost;
    - a `zone.start` at or after the `clock`;
    - a `range` above 1 for a skill whose target is `"self"`.

    A file also refuses a kit that is in no team's deck.

    Only a value that differs from the parent's, or from the default, is refused. So `clock = 20` may cut off an
    inherited zone, and a new deck may leave inherited kits out. A replay, a run or a checkpoint opens with its scenario
    as it was stored. A run, a tournament or a study resumes with the file that it began with.

    **Versions.** A scenario's `version` fixes its defaults, its stock kits and skills, and what a name without a
    version means in `extends`. In version 1, `extends = "duel"` is `duel-v0`. A file or a `Scenario(...)` that states
    no version is of version 1 in every release, and so are the defaults of `Kit(...)` and `Skill(...)`. A file with
    `extends` has its parent's version unless it states one. A version that is newer than this release is refused.
    """
    scenario = _load(spec, _Reading(strict=True))
    options = {key: value for key, value in zip(OPTIONS, (maps, kits, vision, radio), strict=True) if value is not None}
    if mods is not None:
        options["mods"] = with_mods(scenario.mods, mods)
    return scenario.override(**options) if options else scenario


def reload_scenario(spec: str | os.PathLike[str] | Scenario) -> Scenario:
    """As `load_scenario`, to resume stored work, whose file must not change: values that do nothing are accepted."""
    return _load(spec, _Reading(strict=False))


def _load(spec: object, reading: _Reading) -> Scenario:
    if isinstance(spec, Scenario):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"a scenario must be a name, the path of a TOML file or a Scenario, not {spec!r}")
    return _find(spec, stock_of(FORMAT_VERSION), Path(), reading)


def _bare_names(stock: Stock) -> dict[str, str]:
    """What each means in a format version. A scenario that was added after it means its first version."""
    later = {path.stem.removesuffix("-v0"): path.stem for path in sorted(BUILTIN.glob("*-v0.toml"))}
    return stock.scenarios | {name: first for name, first in later.items() if name not in stock.scenarios}


def _versioned(name: str, stock: Stock) -> str | None:
    """The versioned name of the built-in scenario that `name` means in a format version, if any."""
    return _bare_names(stock).get(fold(name)) or find(name, (path.stem for path in BUILTIN.glob("*-v*.toml")))


@cache
def _builtin(name: str) -> Scenario:
    path = BUILTIN / f"{name}.toml"
    return _build(tomllib.loads(path.read_text(encoding="utf-8")), path, _Reading(strict=True))


def _find(spec: str | os.PathLike[str], stock: Stock, folder: Path, reading: _Reading) -> Scenario:
    if isinstance(spec, str) and (name := _versioned(spec, stock)):
        return _builtin(name)
    path = folder / user_path(spec)
    is_bare_word = isinstance(spec, str) and Path(spec).name == spec and not path.suffix
    if is_bare_word and not os.path.isfile(path):
        if os.path.isfile(f"{path}.toml"):
            raise InputError(f"{spec!r} is not a built-in scenario; for the file, write {spec}.toml")
        raise InputError(f"{unknown('scenario', spec, _bare_names(stock))}, or give the path of a TOML file")
    scenario = _read(path, reading)
    # An edited copy of a built-in file still has the built-in's name in it.
    name = _versioned(scenario.name, stock_of(scenario.version))
    return scenario._apart_from(_builtin(name)) if name else scenario


def _read(path: Path, reading: _Reading) -> Scenario:
    file = TomlFile(path)
    if os.path.realpath(path) in reading.extending:
        raise InputError(f"{path} extends itself")
    try:
        scenario = _build(dict(file.values), path, reading)
        map_pool(scenario)  # a pool that cannot be generated is refused now, with the file's name
        with_dealt_kits(scenario)
    except ScenarioError as error:
        raise file.blame(map(_with_advice, error.problems)) from None
    return scenario


def _with_advice(problem: Problem) -> Problem:
    """In TOML, a key that is added at the end of a file lands in the file's last table."""
    place, cause = problem
    top_keys = {"extends", *Scenario.model_fields} - {"statuses"}  # In a skill or a tile, that is meant as `status`.
    if len(place) > 1 and cause.startswith("unknown key") and find(place[-1], top_keys):
        return Problem(place, f"{place[-1]!r} belongs at the top of the file, above the first [table]")
    return problem


def _build(values: dict[str, Any], path: Path, reading: _Reading) -> Scenario:
    stock = stock_of(values.get(find("version", values) or "", FIRST_VERSION))
    if not find("name", values):
        values["name"] = path.stem[:90]
    if key := find("extends", values):
        base = _parent(values.pop(key), stock, path, reading)
        with _teams_by_name(values, [team.name for team in base.teams]):
            scenario = base._merged(values)
    elif close := difflib.get_close_matches("extends", values, n=1, cutoff=0.7):
        raise refuse(unknown("key", close[0], ["extends", *Scenario.model_fields]), close[0])
    else:
        with _teams_by_name(values):
            scenario = Scenario.from_stored(values)
        base = _defaults(scenario.version)
    if reading.strict:
        # A file is a whole game, so it must deal its kits too. A program may deal one later, or by `arena.edit`.
        written = scenario.model_dump()
        refuse_written([*ineffective_values(written), *undealt_kits(written)], written, inherited=base.model_dump())
    scenario.model_fields_set.discard("mods")  # Unlike a program's list, a file's leaves room for a run's further ones.
    return scenario


@contextmanager
def _teams_by_name(values: dict[str, Any], inherited: Sequence[str] = ()) -> Iterator[None]:
    """Where a file has `[teams.blue]` tables, a problem of `teams[1]` is told as one of `teams.blue`."""
    try:
        yield
    except ScenarioError as error:
        teams = values.get(find("teams", values) or "")
        if not isinstance(teams, dict):
            raise
        places: dict[Place, Place] = {
            ("teams", index): ("teams", name) for index, name in enumerate(inherited or teams)
        }
        problems = [Problem(places.get(place[:2], place[:2]) + place[2:], cause) for place, cause in error.problems]
        raise ScenarioError(*problems) from None


def _parent(spec: object, stock: Stock, child: Path, reading: _Reading) -> Scenario:
    if not isinstance(spec, str):
        raise refuse(f"must be a scenario's name or a file's path, not {spec!r}", "extends")
    waiting = (*reading.extending, os.path.realpath(child))
    try:
        return _find(spec, stock, child.parent, reading._replace(extending=waiting))
    except InputError as error:
        raise refuse(error, "extends") from None


def _defaults(version: int) -> Scenario:
    """What a file that extends nothing inherits."""
    return Scenario(version=version, map="12", teams=[{"name": name, "size": 1} for name in ("red", "blue")])
