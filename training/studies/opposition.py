"""A study's methods may differ in the learner's vision and radio, but their opponents have the same."""

from collections.abc import Iterable, Mapping
from typing import Any

from fogline.envs import Scenario, load_scenario
from fogline.envs.scenario.by_team import BY_TEAM, is_pair
from fogline.envs.scenario.option_text import option_text
from fogline.envs.support.errors import InputError
from fogline.training.studies.records import Terms


def common_opposition(methods: Iterable[Mapping[str, Any]], scenarios: list[Scenario]) -> dict[str, Any]:
    """The opponents' `vision` and `radio`, from those settings of each method. None is each scenario's own."""
    first, *others = ({option: _opponents(settings[option]) for option in BY_TEAM} for settings in methods)
    for other in others:
        if difference := _difference(first, other, scenarios):
            option, scenario, one, another = difference
            raise InputError(
                f"all methods are judged against opponents with one {option}, but in {scenario} theirs have {one} and "
                f"{another}, which an `init` may bring. Give each a pair, (learner, opponent), or list a scenario for "
                "each value"
            )
    return first


def refuse_other_opposition(place: object, stored: Terms, wanted: Terms, scenarios: Iterable[Scenario]) -> None:
    old, new = (terms.model_dump(include={*BY_TEAM}) for terms in (stored, wanted))
    if difference := _difference(old, new, scenarios):
        option, scenario, before, now = difference
        raise InputError(
            f"the study in {place} judges {scenario} against opponents with the {option} {before}, not {now}: "
            "choose another --out"
        )


def _opponents(setting: Any) -> Any:
    return (False if setting[1] is None else setting[1]) if is_pair(setting) else setting


def _difference(
    first: Mapping[str, Any], second: Mapping[str, Any], scenarios: Iterable[Scenario]
) -> tuple[str, str, str, str] | None:
    """An option, a scenario, and the two values that the option comes to there."""
    for scenario in scenarios:
        games = [load_scenario(scenario, **options) for options in (first, second)]
        for option in BY_TEAM:
            one, another = (option_text(getattr(game, option)) for game in games)
            if one != another:
                return option, scenario.name, one, another
    return None
