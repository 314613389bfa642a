"""`vision` and `radio`: each is one value for all teams, or differs between them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from fogline.envs.scenario.model import FrozenDict, Model, OrFalse, Real, Whole, find, fold, refuse_repeats
from fogline.envs.scenario.problems import Problem, ScenarioError, refuse
from fogline.envs.support.errors import unknown

BY_TEAM = ("vision", "radio")
VISIONS = ("fog", "full", "private")


class Radio(Model):
    """Each tick, a unit can say one of `symbols` to its allies within `range` cells, or to all of them.

    They hear it `delay` ticks later, but each misses it with the probability `loss`.
    """

    symbols: Annotated[Whole, Field(ge=1, le=1024)] = 8
    range: Annotated[Annotated[Whole, Field(ge=0, le=1000)] | None, OrFalse] = None
    delay: Annotated[Whole, Field(ge=0, le=50)] = 0
    loss: Annotated[Real, Field(ge=0, le=1)] = 0.0


class Change(NamedTuple):
    """A value that is given over a scenario's settled one."""

    old: Any
    new: Any


def of_teams(settled: Any, teams: Sequence[str]) -> tuple[Any, ...]:
    return tuple(settled[team] if isinstance(settled, Mapping) else settled for team in teams)


def settled_vision(given: Any, teams: Sequence[str]) -> Any:
    return _settled("vision", given, "fog", teams, lambda new: isinstance(new, Mapping), _vision)


def settled_radio(given: Any, teams: Sequence[str]) -> Any:
    return _settled("radio", given, None, teams, is_radio_by_team, _radio)


def is_radio_by_team(given: Any) -> bool:
    """Whether a table's values are radios. One radio has only numbers, but for a `range` that may be none."""

    def is_radio(key: Any, value: Any) -> bool:
        is_flag = isinstance(value, bool | None) and fold(key) not in Radio.model_fields
        return is_flag or isinstance(value, Mapping | Radio)

    return isinstance(given, Mapping) and any(is_radio(*item) for item in given.items())


def is_pair(given: Any) -> bool:
    return isinstance(given, list | tuple)


def plain(value: Any) -> Any:
    """A vision or a radio as JSON holds it, and as `vision=` and `radio=` take it."""
    if isinstance(value, Radio):
        return value.model_dump()
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, str):
        return fold(value)
    if is_pair(value):
        return list(map(plain, value))
    return value.item() if getattr(value, "shape", None) == () else value


def _settled(
    key: str,
    given: Any,
    default: Any,
    teams: Sequence[str],
    is_table: Callable[[Any], bool],
    read: Callable[[Any, Sequence[Any]], Any],
) -> Any:
    """One value if all teams have the same, or else a table by team. `read` also gets the old ones, its own first."""
    old, new = given if isinstance(given, Change) else (default, given)
    values = {team: old.get(team, default) if isinstance(old, Mapping) else old for team in teams}
    if is_pair(new):
        if len(new) not in (2, len(teams)):
            raise refuse(f"must be a pair, or have a value for each of the {len(teams)} teams, not {len(new)}", key)
        changes = [(team, new[min(place, len(new) - 1)], (key, place)) for place, team in enumerate(teams)]
    elif is_table(new):
        refuse_repeats(new, key)
        for name in new:
            if not find(name, teams):
                raise refuse(unknown("team", name, teams), key, name)
        changes = [(str(find(name, teams)), value, (key, name)) for name, value in new.items()]
    else:
        changes = [(team, new, (key,)) for team in teams]  # type: ignore[misc]
    olds = dict(values)
    for team, value, place in changes:
        try:
            values[team] = read(value, [olds[team], *olds.values()])
        except ScenarioError as error:
            raise ScenarioError(*(Problem((*place, *inner), cause) for inner, cause in error.problems)) from None
    return values[teams[0]] if len(set(values.values())) == 1 else FrozenDict(values)


def _vision(given: Any, _: Sequence[str]) -> str:
    if not isinstance(given, str) or fold(given) not in VISIONS:
        raise refuse(f"must be 'fog', 'full' or 'private', not {given!r:.80}")
    return fold(given)


def _radio(given: Any, olds: Sequence[Radio | None]) -> Radio | None:
    """True is the scenario's own, or else the default one. A table or a number of symbols changes that."""
    if given is None or given is False or isinstance(given, Radio):
        return given or None
    own = next(filter(None, olds), Radio())
    if given is True:
        return own
    if isinstance(given, int):
        given = {"symbols": given}
    if not isinstance(given, Mapping):
        raise refuse(f"must be true, false, a number of symbols, or a table such as {{symbols = 8}}, not {given!r:.80}")
    return Radio(**{key: value for key, value in own if not find(key, given)}, **given)
