"""A compiled Action's other numbers for some agents: by the size of their team, by their archetype, or by both."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.common.tuning import Numbers, new_values
from fogline.envs.support.errors import unknown

_CROWD = 10  # the size from which a team is one
_LINEUPS = ("alone", "team", "crowd")
_CASES = {*_LINEUPS, *ARCHETYPES, *(f"{lineup} {archetype}" for lineup in _LINEUPS for archetype in ARCHETYPES)}
_SAME_FOR_ALL = {"margin", "decay", "priority", "variants"}


class Variants(Mapping[str, Numbers]):
    """Numbers by case, such as "alone", "crowd", "archer" or "alone archer".

    They remember the settings of the Action that they depart from, so that they can give way when one is changed.
    """

    def __init__(self, cases: Mapping[str, Numbers], action: Any) -> None:
        """`action` is an Action, or the class of one to stand for its defaults."""
        name = getattr(action, "__name__", type(action).__name__)
        for case in cases.keys() - _CASES:
            raise unknown(f"variant of {name}", case, _CASES)
        settings = [each.name for each in fields(action) if each.name not in _SAME_FOR_ALL]
        varied = sorted({setting for numbers in cases.values() for setting in numbers})
        for setting in set(varied).difference(settings):
            raise unknown(f"setting for a variant of {name}", setting, settings)
        self._cases = copy.deepcopy(dict(cases))
        self._usual = {setting: getattr(action, setting) for setting in varied}

    def __getitem__(self, case: str) -> Numbers:
        return self._cases[case]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def __repr__(self) -> str:
        return repr(self._cases)

    def given_to(self, action: Any) -> "Variants":
        """These, without the settings in which `action` differs from the one that they were made for."""
        kept = {setting for setting, usual in self._usual.items() if getattr(action, setting) == usual}
        cases = {case: {name: numbers[name] for name in numbers if name in kept} for case, numbers in self.items()}
        return Variants(cases, action)


def varied(action: Any, team_size: int, archetype: str) -> Any:
    """The Action as it is for an agent of that archetype, in a team of that size."""
    lineup = "alone" if team_size == 1 else "crowd" if team_size >= _CROWD else "team"
    for case in (lineup, archetype, f"{lineup} {archetype}"):
        if case in (action.variants or ()):
            action = copy.copy(action)
            vars(action).update(new_values(action, action.variants[case]))
    return action
