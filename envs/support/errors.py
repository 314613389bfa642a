"""The error that bad input raises, and the checks that many entry points share."""

import difflib
import importlib.util
import os
import traceback
from collections.abc import Iterable
from numbers import Integral


class InputError(ValueError):
    """The error for all bad input. It is a `ValueError`, and its message names the cause.

    A bad argument is refused before anything changes. This error is also raised when your policy, observation, reward
    or mod fails, and then has the original exception as its `__cause__`.
    """


class PolicyError(InputError):
    """A policy raised, or returned something other than actions. Its own exception is the cause."""


def described(error: BaseException) -> str:
    """An exception of a user's code on one line, with its innermost place in the file that Fogline called."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(("fogline.", "importlib", "pkgutil"))
    ]
    places = [f" ({os.path.basename(file)}, line {line})" for file, line in frames if file == frames[0][0]]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"


def unknown(what: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not one of `choices`."""
    names = list(choices)
    close = difflib.get_close_matches(str(given), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {what} {given!r}{hint}; choose from: {', '.join(names)}")


def whole_number(what: str, given: object, low: int, high: int | None = None) -> int:
    """`given` as an int, if it is one within the bounds."""
    if isinstance(given, Integral) and not isinstance(given, bool):
        value = int(given)
        if value >= low and (high is None or value <= high):
            return value
    bounds = f"of {low} or more" if high is None else f"from {low} to {high}"
    raise InputError(f"{what} must be a whole number {bounds}, not {given!r}")


def check_version(what: object, found: object, newest: int) -> None:
    """Refuse the stored thing `what` if its format is newer than this Fogline reads."""
    if whole_number(f"the format version of {what}", found, 1) > newest:
        raise InputError(
            f"{what} has format version {found}, newer than this Fogline reads ({newest}): upgrade Fogline"
        )


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, naming the extra to install, unless all `modules` can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(f"this needs {module}: install Fogline's [{extra}] extra, as in pip install '.[{extra}]'")
