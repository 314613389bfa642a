"""The base class of mods, and the data by which a scenario knows one without its code."""

import inspect
import math
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from fogline.envs.scenario.model import FrozenDict, Model, Name
from fogline.envs.scenario.problems import ScenarioError
from fogline.envs.support.errors import InputError, described
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_OBJECTIVES

# These alone are found by the name in a file.
SHIPPED = {"ctf-v0": "fogline.envs.mods.ctf:CaptureTheFlag", "recon-v0": "fogline.envs.mods.recon:HiddenHill"}
_HOOKS = ("start", "tick")
_UNSTORED = "<no plain data>"  # in place of such a setting as an array or a function
_WIDEST = 4096  # values per world, in an own column
_RESERVED_FIELDS = ("name", "where", "team", "session", "tick")  # `publish` and `latest` use these words.


class Mod:
    """The base class of a new rule or a whole mode, written in NumPy over a batch of worlds.

    Override `start`, `tick` or both, and give the mod to an environment as `mods=[...]`. It runs on both back ends.
    Several mods run in the order given.

    ```python
    class Regeneration(envs.Mod):
        def tick(self, world):
            health = world.units.health  # (worlds, units)
            health[(health > 0) & (health < 50)] += 1
    ```

    One object serves many arenas and threads, so keep what changes during a game in `own_columns`, and not in
    attributes. Draw random numbers only with `world.random`. A mod under which a seed doesn't repeat its game is
    refused by evaluation, training and `record`.

    The arguments of your `__init__` are the mod's *settings*. A scenario, run or replay stores the mod's class name,
    settings and declarations, but never its code.

    Attributes:
        own_columns: The mod's state, by name. Each is one integer per `"world"`, `"team"` or `"unit"`, or a number of
            integers per world, up to 4,096. They are 0 when a game begins, are read and written as `world.own.NAME`,
            and are copied and snapshotted with the world. No team is told of them.
        event_fields: The events that it can publish: by name, the names of up to 8 fields. A field cannot be called
            `name`, `where`, `team`, `session` or `tick`. All mods together may declare 32 events.
        goal_names: The names of up to 8 goals, which each team then has in `world.goals`. A mod with goals is the mode:
            the scenario's own `mode` sets no goals and scores nothing. Only one mod of a scenario can have them.
    """

    own_columns: Mapping[str, str | int] = FrozenDict()
    event_fields: Mapping[str, Sequence[str]] = FrozenDict()
    goal_names: Sequence[str] = ()
    _arguments: dict[str, Any]

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        """Note the arguments, which are its settings under whatever names it keeps them."""
        mod = super().__new__(cls)
        vars(mod)["_arguments"] = _arguments(cls, args, kwargs)
        return mod

    def __init__(self) -> None:  # Beside a `__new__`, that of `object` would ignore any arguments.
        super().__init__()

    def start(self, world: Any) -> None:
        """Set up games as they begin, before any team sees them. It also runs after `arena.edit(restart=True)`.

        Args:
            world: A [`ModWorld`][fogline.envs.ModWorld] of only the games that begin.
        """

    def tick(self, world: Any) -> None:
        """Apply the rule in each step.

        It runs after the fighting, the respawns and the mode's scoring, and before the game is judged and the teams
        perceive it. `world.match.tick` is 1 in a game's first call.

        Args:
            world: A [`ModWorld`][fogline.envs.ModWorld] of all worlds. Changes to a world whose game has ended are
                dropped.
        """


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

    def fills(self, named: "ModSpec") -> bool:
        """Whether it is the mod that `named` stands for. A file states only a name, and perhaps some settings."""
        if named.has_code or named != ModSpec(name=named.name, settings=named.settings):
            return self == named
        return self.name == named.name and named.settings.items() <= self.settings.items()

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
    """The mods that a program gives: each is the code of a `named` one of its name, or else comes after them.

    One may be an object, a class or "module:Class". A class is made with the named settings, which an object must have.
    """
    specs, open_places = list(named), list(range(len(named)))
    for name, each in _named(given):
        place = next((place for place in open_places if specs[place].name == name), None)
        spec = _spec_of(each, {} if place is None else specs[place].settings)
        if place is None:
            specs.append(spec)
        else:
            _refuse_other_settings(specs[place], spec)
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


def _refuse_other_settings(named: ModSpec, given: ModSpec) -> None:
    if named == ModSpec(name=named.name):  # A shipped mod's defaults are no choice.
        return
    if other := {
        key: given.settings.get(key) for key, value in named.settings.items() if given.settings.get(key) != value
    }:
        stated = {key: named.settings[key] for key in other}
        raise InputError(
            f"this game has the mod {named.name!r} with the settings {stated}, not {other}: give its class, which is "
            "then made with those, or change the game with scenario.override(mods=[...])"
        )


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
    name = _name_of(kind)
    if unstored := [key for key, value in settings.items() if value == _UNSTORED]:
        raise InputError(
            f"the mod {name!r} was made with a {unstored[0]!r} that no file can hold: give it as an object"
        )
    try:
        mod = kind(**settings)
    except Exception as error:
        raise InputError(f"making mod {name!r} raised {described(error)}") from error
    for key, kept in _settings(mod).items():
        if settings.get(key, kept) != kept:
            raise InputError(
                f"the mod {name!r} is made with {key}={settings[key]!r}, but then has {kept!r} in that attribute, "
                "which counts as its setting: keep the changed value under another name"
            )
    return mod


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
    declared = {name: getattr(mod, name) for name in ("own_columns", "event_fields", "goal_names")}
    return {"name": _name_of(type(mod)), "settings": _settings(mod), **declared}


def _settings(mod: Mod) -> dict[str, Any]:
    """Its arguments. An attribute of the same name counts in place of one, as it may have been set since."""
    settings = dict(mod._arguments)
    for name in [*settings, *_positional(type(mod))]:
        with suppress(AttributeError, ValueError):
            settings[name] = _frozen(getattr(mod, name))
    return settings


def _arguments(kind: type[Mod], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """By name and as plain data, with the defaults that are plain."""
    arguments, positional = {}, _positional(kind)
    for name, parameter in inspect.signature(kind.__init__).parameters.items():
        with suppress(ValueError):
            arguments[name] = _frozen(parameter.default)
    if len(args) > len(positional):
        arguments["*args"] = _UNSTORED
    for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
        arguments[name] = _UNSTORED
        with suppress(ValueError):
            arguments[name] = _frozen(value)
    return dict(sorted(arguments.items()))


def _positional(kind: type[Mod]) -> list[str]:
    _, *parameters = inspect.signature(kind.__init__).parameters.values()
    return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
