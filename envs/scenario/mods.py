"""The base class of mods, and the data by which a scenario knows one without its code."""

import inspect
import math
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from fogline.envs.scenario.model import FrozenDict, Model, Name
from fogline.envs.scenario.problems import ScenarioError
from fogline.envs.support.errors import InputError, described
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_OBJECTIVES

SHIPPED = {"ctf-v0": "fogline.envs.mods.ctf:CaptureTheFlag"}  # These alone are found by the name in a file.
_HOOKS = ("start", "tick")
_WIDEST = 4096  # values per world, in an own column
_RESERVED_FIELDS = ("name", "where", "team", "session", "tick")  # `publish` and `latest` use these words.


class Mod:
    """A rule or a whole mode, in NumPy over a batch of worlds. See docs/mods.md.

    One object serves many arenas at once, so all that changes in a game belongs in `own_columns`.

    Attributes:
        own_columns: its integer state, 0 when a game begins: by name, one value per "world", "team" or "unit", or so
            many per world.
        event_fields: the events that it can publish: by name, the names of their fields.
        goal_names: what each of a team's goals is called. A mod with goals is the mode: it alone scores.
    """

    own_columns: Mapping[str, str | int] = FrozenDict()
    event_fields: Mapping[str, Sequence[str]] = FrozenDict()
    goal_names: Sequence[str] = ()

    def start(self, world: Any) -> None:
        """Set up the games that begin, before any team sees them. `world` is a `ModWorld` of those alone."""

    def tick(self, world: Any) -> None:
        """Change the `ModWorld` of all worlds, after a tick's fighting and before the game is judged and perceived."""


def is_cell(field: str) -> bool:
    """Whether a field of a mod's event holds a cell, which each team gets in its own frame."""
    return field == "cell" or field.endswith("_cell")


def is_team(field: str) -> bool:
    """Whether it holds a Team ID, which observations show as ours or theirs."""
    return field == "owner" or field.endswith("_team")


def _identifier(name: str) -> str:
    if not name.isidentifier() or name.startswith("_"):
        raise ValueError(f"must be a Python name that does not begin with _, not {name!r}")
    return name


def _fields(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names) or set(names) & set(_RESERVED_FIELDS):
        raise ValueError(f"must be different names, and none of {', '.join(_RESERVED_FIELDS)}; not {list(names)}")
    return names


def _width(per: Any) -> Any:
    if per not in ("world", "team", "unit") and not (type(per) is int and 1 <= per <= _WIDEST):
        raise ValueError(f"must be 'world', 'team', 'unit', or a number from 1 to {_WIDEST}, not {per!r:.80}")
    return per


def _frozen(value: Any) -> Any:
    """A hashable copy of plain data, such as a file can hold."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return FrozenDict({key: _frozen(value[key]) for key in sorted(value)})
    if type(value) in (type(None), bool, int, str) or (type(value) is float and math.isfinite(value)):
        return value
    raise ValueError(f"must be numbers, texts, lists or tables, not {value!r:.80}")


_Identifier = Annotated[str, AfterValidator(_identifier)]
_Fields = Annotated[tuple[_Identifier, ...], Field(max_length=MAX_EVENT_FIELDS), AfterValidator(_fields)]
_Width = Annotated[Any, AfterValidator(_width)]


@dataclass(frozen=True)
class _Code:
    mod: Mod | None = field(default=None, compare=False)  # A scenario is the same with and without it.


class ModSpec(Model):
    """A mod's class name, its arguments and what it declares. It carries the object along, but a file never does."""

    name: Name
    settings: Annotated[Mapping[str, Any], AfterValidator(_frozen)] = FrozenDict()
    own_columns: Annotated[Mapping[_Identifier, _Width], AfterValidator(_frozen)] = FrozenDict()
    event_fields: Annotated[Mapping[_Identifier, _Fields], AfterValidator(_frozen)] = FrozenDict()
    goal_names: Annotated[tuple[Name, ...], Field(max_length=MAX_OBJECTIVES)] = ()
    _code: _Code = PrivateAttr(_Code())

    @classmethod
    def of(cls, mod: Mod) -> "ModSpec":
        _check_hooks(mod)
        try:
            spec = cls(**_description(mod))
        except ScenarioError as error:
            raise InputError(f"mod {_name_of(type(mod))!r} is not declared well: {error}") from None
        spec._code = _Code(mod)
        return spec

    @classmethod
    def _complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        name, settings = values.get("name"), values.get("settings", {})
        if not isinstance(name, str) or not isinstance(settings, Mapping):
            return values
        if name in SHIPPED:
            return _description(_made(pkgutil.resolve_name(SHIPPED[name]), settings))
        return values | {"name": name.rpartition(":")[2]}  # A module's name depends on where a program is started.

    @property
    def has_code(self) -> bool:
        return self._code.mod is not None or self.name in SHIPPED

    @property
    def code(self) -> Mod:
        """The object, which only the program or the command line can give."""
        if self._code.mod is not None:
            return self._code.mod
        if self.name in SHIPPED:
            return _made(pkgutil.resolve_name(SHIPPED[self.name]), self.settings)
        raise InputError(
            f"this game has the mod {self.name!r}, and a file never imports code: "
            f"give it as mods=[{self.name}], or as --mod MODULE:{self.name}"
        )

    def without_code(self) -> "ModSpec":
        spec = self.model_copy()
        spec._code = _Code()
        return spec


def _entry(given: Any) -> Any:
    if isinstance(given, str):
        return {"name": given}
    return ModSpec.of(given) if isinstance(given, Mod) else given


ModEntry = Annotated[ModSpec, BeforeValidator(_entry)]  # in a scenario: a name, a table or an object


def with_mods(named: Sequence[ModSpec], given: Any) -> tuple[ModSpec, ...]:
    """The mods that a program gives: each takes the place of a `named` one of its name, or else comes after them.

    One may be an object, a class or "module:Class". A class is made with the settings of the one that it replaces.
    """
    specs, open_places = list(named), list(range(len(named)))
    for name, each in _named(given):
        place = next((place for place in open_places if specs[place].name == name), None)
        spec = _spec_of(each, {} if place is None else specs[place].settings)
        if place is None:
            specs.append(spec)
        else:
            specs[place] = spec
            open_places.remove(place)
    return tuple(specs)


def code_for(played: Sequence[ModSpec], given: Any, holder: object) -> list[ModSpec]:
    """The `given` mods, each of which must be one that the `holder`, a stored run or game, was `played` with."""
    specs = []
    for name, each in _named(given):
        namesakes = [mod for mod in played if mod.name == name]
        if not namesakes:
            names = ", ".join(dict.fromkeys(mod.name for mod in played)) or "none"
            raise InputError(f"the mod {name!r} is not among those of {holder}, which are: {names}")
        specs += [_spec_of(each, mod.settings) for mod in (namesakes if isinstance(each, type) else namesakes[:1])]
    for spec in (spec for spec in specs if spec not in played):
        stored = next(mod for mod in played if mod.name == spec.name)
        key, value = next((key, value) for key, value in stored if value != getattr(spec, key))
        raise InputError(f"the mod {spec.name!r} was played with the {key} {value}, not {getattr(spec, key)}")
    return specs


def _named(given: Any) -> Iterator[tuple[str, ModSpec | type[Mod]]]:
    """Each with its name. A class waits for its settings."""
    for each in given if isinstance(given, Iterable) and not isinstance(given, str | ModSpec) else [given]:
        found = each if isinstance(each, ModSpec) else _resolved(each)
        found = ModSpec.of(found) if isinstance(found, Mod) else found
        yield _name_of(found) if isinstance(found, type) else found.name, found


def _spec_of(given: ModSpec | type[Mod], settings: Mapping[str, Any]) -> ModSpec:
    return ModSpec.of(_made(given, settings)) if isinstance(given, type) else given


def _resolved(given: Any) -> Mod | type[Mod]:
    found = given
    if isinstance(given, str):
        if given not in SHIPPED and ":" not in given:
            raise InputError(f"unknown mod {given!r}: write module:Class, or choose from: {', '.join(SHIPPED)}")
        try:
            found = pkgutil.resolve_name(SHIPPED.get(given, given))
        except Exception as error:
            raise InputError(f"importing mod {given!r} raised {described(error)}") from error
    if isinstance(found, Mod) or (isinstance(found, type) and issubclass(found, Mod)):
        return found
    raise InputError(f"a mod must be a subclass of envs.Mod, an object of one, or 'module:Class'; not {given!r:.80}")


def _made(kind: type[Mod], settings: Mapping[str, Any]) -> Mod:
    try:
        return kind(**settings)
    except Exception as error:
        raise InputError(f"making mod {_name_of(kind)!r} raised {described(error)}") from error


def _name_of(kind: type) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    return next((name for name, shipped in SHIPPED.items() if shipped == path), kind.__name__)


def _check_hooks(mod: Mod) -> None:
    """Refuse a mod whose methods would never be called, as they are misspelt."""
    missing = [hook for hook in _HOOKS if not overrides(mod, hook)]
    methods = [name for name, _ in inspect.getmembers(type(mod), inspect.isfunction) if name[0] != "_"]
    for name in (name for name in methods if name not in _HOOKS):
        if len(missing) == len(_HOOKS) or sorted(name.lower()) in map(sorted, missing):
            raise InputError(
                f"mod {type(mod).__name__!r} has a method {name}(), but only start() and tick() are called"
            )


def overrides(mod: Mod, hook: str) -> bool:
    return getattr(getattr(mod, hook), "__func__", None) is not getattr(Mod, hook)


def _description(mod: Mod) -> dict[str, Any]:
    """Its settings are those arguments of its class that it keeps under their names, if they are plain data."""
    settings = {}
    for name in inspect.signature(type(mod)).parameters:
        try:
            settings[name] = _frozen(getattr(mod, name))
        except (AttributeError, ValueError):
            continue
    declared = {name: getattr(mod, name) for name in ("own_columns", "event_fields", "goal_names")}
    return {"name": _name_of(type(mod)), "settings": settings, **declared}
