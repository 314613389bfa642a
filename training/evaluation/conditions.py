"""The vision, the radio and the mods of a match, in words.

A vision or a radio is one value for all, a table by team, or a pair: the policy's and its opponent's.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from fogline.envs.scenario.by_team import Radio, is_pair
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.scenario.option_text import option_text
from fogline.envs.support.errors import InputError

_SIGHTS = {"fog": "shared sight", "full": "no fog", "private": "private sight"}


def refuse_pairs(why: str, **options: Any) -> None:
    for option, given in options.items():
        if is_pair(given):
            raise InputError(
                f"a pair for {option} is (policy, opponent), but {why}: give one value, or a table by team name"
            )


def in_words(scenario: str, vision: Any, radio: Any, mods: Iterable[ModSpec]) -> list[str]:
    """Nothing for fog, for no radio, and for the mod after which the scenario is named."""
    phrases = [_phrase(value) for value in (vision, radio) if value not in ("fog", None)]
    return phrases + [f"mod {mod_text(mod)}" for mod in mods if mod.name != scenario]


def mod_text(mod: ModSpec) -> str:
    """Such as "Regeneration(amount=2)"."""
    settings = ", ".join(f"{name}={value!r}" for name, value in mod.settings.items())
    return f"{mod.name}({settings})" if settings else mod.name


def _phrase(value: Any) -> str:
    if is_pair(value):
        return " against ".join(map(_phrase, value))
    if isinstance(value, Mapping):
        return " and ".join(f"{_phrase(each)} for {team}" for team, each in value.items())
    if isinstance(value, Radio):
        return f"radio {option_text(value)}"
    return "no radio" if value is None else _SIGHTS[value]
