"""What is wrong with a scenario: each problem as a place and a cause, in plain words."""

import difflib
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from fogline.envs.support.errors import InputError

Place = tuple[str | int, ...]  # keys from the top, such as ("teams", 1, "size"); ("map", 3) is a row of the map

_SHOWN = 5
_CAUSES = {
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "int_from_float": "must be a whole number",
    "int_parsing_size": "is far too large",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "finite_number": "must be a finite number",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "tuple_type": "must be a list",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "literal_error": "must be {expected}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
}


class Problem(NamedTuple):
    place: Place
    cause: str

    def __str__(self) -> str:
        if self.place[:1] == ("map",):  # the cause gives the row, in the map's own coordinates
            return f"map: {self.cause}"
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.place).lstrip(".")
        return f"{path}: {self.cause}" if path else self.cause


class ScenarioError(InputError):
    """Problems that keep their places, so that the file reader can add line numbers."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return summary([str(problem) for problem in self.problems])


def refuse(cause: object, *place: str | int) -> ScenarioError:
    """The error for one problem."""
    return ScenarioError(Problem(place, str(cause)))


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest of the `known` names as a question in brackets, if one is near."""
    spellings = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" (did you mean {spellings[close[0]]!r}?)" if close else ""


def summary(lines: Sequence[str]) -> str:
    """The first few of `lines`, and a count of the rest."""
    rest = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    return "\n".join([*lines[:_SHOWN], *rest])


def translate(error: ValidationError) -> ScenarioError:
    """Pydantic's findings as problems."""
    return ScenarioError(*(problem for finding in error.errors() for problem in _problems(finding)))


def _problems(finding: Any) -> list[Problem]:
    place = tuple(key for key in finding["loc"] if key != "[key]")
    kind, context = finding["type"], finding.get("ctx", {})
    if isinstance(inner := context.get("error"), ScenarioError):
        return [Problem(place + problem.place, problem.cause) for problem in inner.problems]
    if inner is not None:
        cause = str(inner)
    elif kind == "missing":
        cause = "is missing"
    elif kind in _CAUSES:
        cause = f"{_CAUSES[kind].format(**context)}, not {reprlib.repr(finding['input'])}"
    else:
        cause = finding["msg"]
    return [Problem(place, cause)]
