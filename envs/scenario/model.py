"""What all scenario data shares: frozen tables, checked values, and names that match in any letter case."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from fogline.envs.scenario.problems import Problem, ScenarioError, refuse, translate
from fogline.envs.support.errors import unknown

Value = TypeVar("Value")

_LONGEST_NAME = 100


def tidy(text: str) -> str:
    """`text` without spaces round it, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", text).strip()


def fold(name: object) -> str:
    """The form in which names are compared."""
    return tidy(str(name)).casefold()


def find(name: object, names: Iterable[str]) -> str | None:
    """The one of `names` that `name` means, if any."""
    wanted = fold(name)
    return next((known for known in names if fold(known) == wanted), None)


def refuse_repeats(names: Iterable[object], *place: str | int) -> None:
    """Refuse two names that differ at most in letter case."""
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise refuse(f"{name!r} is given twice (letter case does not count)", *place)
        seen.add(fold(name))


def _name(text: str) -> str:
    name = tidy(text)
    if not 1 <= len(name) <= _LONGEST_NAME or any(unicodedata.category(char) == "Cc" for char in name):
        raise ValueError(f"must be a name of 1 to {_LONGEST_NAME} characters on one line, not {text[:120]!r}")
    return name


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


Name = Annotated[str, AfterValidator(_name)]
Whole = Annotated[int, BeforeValidator(_no_flag)]
Real = Annotated[float, BeforeValidator(_no_flag)]
AnyCase = BeforeValidator(lambda value: fold(value) if isinstance(value, str) else value)
OrFalse = BeforeValidator(lambda value: None if value is False else value)  # TOML has no null.


class FrozenDict(dict[str, Value]):
    """A hashable dict that cannot be changed, as scenarios are shared and are the keys of caches."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def _frozen(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a scenario cannot be changed: scenario.override(...) makes a changed copy")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _frozen


@cache
def table_keys(table: type[BaseModel]) -> tuple[str, ...]:
    """What a user may write. A field that dumps exclude is derived from the others."""
    return tuple(key for key, field in table.model_fields.items() if not field.exclude)


class Model(BaseModel):
    """A frozen table of checked values. Bad ones raise `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise translate(error) from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        refuse_repeats(given)
        keys = table_keys(cls)
        problems = [Problem((key,), str(unknown("key", key, keys))) for key in given if fold(key) not in keys]
        if problems:
            raise ScenarioError(*problems)
        return cls._complete({fold(key): value for key, value in given.items()})

    @classmethod
    def _complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A hook to fill in values before they are checked."""
        return values
