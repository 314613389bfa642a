"""The routines of all shipped Actions, which are compiled into the tick. It calls each by its number."""

from typing import Any

from fogline.baselines.common.compiled import switch
from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.utility import attacking, defending, provisioning, questing, supporting, timing
from fogline.baselines.utility.action import shipped_base
from fogline.baselines.utility.routines import ROUTINES, routine_of, settings_for
from fogline.baselines.utility.variants import varied
from fogline.envs.tables.rules import Rules

_KINDS = [
    kind
    for module in (attacking, defending, provisioning, questing, supporting, timing)
    for kind in vars(module).values()
    if isinstance(kind, type) and kind.__module__ == module.__name__
]
# For each name of a routine: all that there are, each once. Number 0 stands for none.
_NUMBERED: dict[str, list[Any]] = {
    name: list(dict.fromkeys([None, *(routine_of(kind, name) for kind in _KINDS)])) for name in ROUTINES
}
rate, perform, leave = (switch(_NUMBERED[name][1:]) for name in ROUTINES)


def linked(system: Any, rules: Rules, team_size: int) -> list[Any]:
    """Its row of a table of `routines`, which ends in the settings for each archetype."""
    kind, variants = shipped_base(type(system)), [varied(system, team_size, each) for each in ARCHETYPES]
    numbers = [_NUMBERED[name].index(routine_of(kind, name)) for name in ROUTINES]
    return [*numbers, system._WHEN, *settings_for(variants, kind, rules)]
