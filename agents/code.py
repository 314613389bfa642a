"""A user's own network, observation or reward: how a file names it, and how the user hands it back.

A name in a file is only ever shown, or looked up in a module that the user has named. It is never imported.
"""

import inspect
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fogline.envs.policies.wrapping import accepts

_MADE_WITH_ARGUMENTS = "(...)"


def code_name(code: Any) -> str:
    """As in "module:name". An object goes by a variable that holds it, or else by its class."""
    named = code if inspect.isclass(code) or inspect.isroutine(code) else type(code)
    module, name = sys.modules.get(named.__module__), named.__qualname__
    if named is not code and not _as_if_new(code):
        holders = (key for key, value in getattr(module, "__dict__", {}).items() if value is code and key[0] != "_")
        name = next(holders, name + _MADE_WITH_ARGUMENTS)
    return f"{_module_name(named.__module__)}:{name}"


def has_name(code: Any, name: str) -> bool:
    """Whether `code_name` may have given `name` for it, in whatever module it then was."""
    wanted, found = (each.partition(":")[2] for each in (name, code_name(code)))
    kind = code.__qualname__ if inspect.isclass(code) else type(code).__qualname__
    made_with_arguments = found != kind and wanted == kind + _MADE_WITH_ARGUMENTS
    return wanted == found or made_with_arguments or found_beside([code], name) is code


def network_among(code: Iterable[Any]) -> Any:
    """The first that is no observation, or None."""
    return next((each for each in code if not hasattr(each, "space") and accepts(each, None, None)), None)


def observation_among(code: Sequence[Any], name: str) -> Any:
    """The first observation, or else the one called `name` that is `found_beside` them, or None."""
    return next((each for each in (*code, found_beside(code, name)) if hasattr(each, "space")), None)


def found_beside(code: Iterable[Any], name: str) -> Any:
    """What `name` means, if it is in the module of any of `code`, which the user has already imported. Else None."""
    wanted, _, attribute = name.partition(":")
    modules = (sys.modules.get(getattr(each, "__module__", "")) for each in code)
    beside = (vars(module).get(attribute) for module in modules if module and _module_name(module.__name__) == wanted)
    # Not what that module has itself imported, which could be anything.
    return next((each for each in beside if _module_name(getattr(each, "__module__", "")) == wanted), None)


def _as_if_new(instance: Any) -> bool:
    with suppress(Exception):
        return repr(getattr(instance, "__dict__", None)) == repr(getattr(type(instance)(), "__dict__", None))
    return False


def _module_name(module: str) -> str:
    """A script goes by the name under which it can be imported."""
    script = getattr(sys.modules.get(module), "__file__", None) if module == "__main__" else None
    return Path(script).stem if script else module
