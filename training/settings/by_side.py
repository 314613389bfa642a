"""The settings `vision` and `radio`, in which a pair is (the learner's, its opponents')."""

from collections.abc import Mapping
from typing import Any

from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.by_team import Radio
from fogline.envs.support.errors import InputError

OPTIONS = ("vision", "radio")


def plain(option: str, value: Any) -> Any:
    """The value as a file can hold it. The scenario checks the rest."""
    if isinstance(value, list | tuple):
        if len(value) != 2:
            raise InputError(f"{option} must be one value, a table by team or a pair, not {len(value)} values")
        return tuple(plain(option, each) for each in value)
    if isinstance(value, Radio):
        return value.model_dump()
    if isinstance(value, Mapping):
        return {key: plain(option, each) for key, each in value.items()}
    if isinstance(value, str):
        return value.strip().lower()
    return value.item() if getattr(value, "shape", None) == () else value


def seated(scenario: Scenario, seat: int, values: Mapping[str, Any]) -> Scenario:
    """The scenario with these options, where the team `seat` gets the first of a pair."""
    sides = [0 if team == seat else 1 for team in range(len(scenario.teams))]
    by_team = {option: [pair[side] for side in sides] for option, pair in pairs_among(values).items()}
    return load_scenario(scenario, **{**values, **by_team})


def all_as_the_learner(scenario: Scenario, seat: int, values: Mapping[str, Any]) -> Scenario:
    """A `seated` scenario for self-play, in which every team has the first of each pair."""
    own: dict[str, Any] = {"vision": scenario.visions[seat], "radio": scenario.radios[seat] or False}
    return load_scenario(scenario, **{option: own[option] for option in pairs_among(values)})


def stated(scenario: Scenario) -> Scenario:
    """The same game, to which no learned policy brings a vision or a radio of its own."""
    return load_scenario(scenario, vision=scenario.vision, radio=scenario.radio or False)


def pairs_among(values: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {option: value for option, value in values.items() if isinstance(value, tuple)}
