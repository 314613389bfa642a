"""A stored game has only the data of its mods. To play it again, the program gives their code."""

from typing import Any

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.mods import with_mods
from fogline.envs.support.errors import InputError


def with_code(scenario: Scenario, mods: Any) -> Scenario:
    """An equal scenario that carries `mods`, each of which must be one that was played."""
    stored, given = scenario.mods, with_mods(scenario.mods, mods)
    if extra := given[len(stored) :]:
        had = ", ".join(mod.name for mod in stored) or "none"
        raise InputError(f"the mod {extra[0].name!r} is not among those of this replay, which are: {had}")
    for played, other in zip(stored, given, strict=True):
        theirs = other.model_dump(mode="json")
        for key, value in played.model_dump(mode="json").items():
            if value != theirs[key]:
                raise InputError(f"the mod {played.name!r} was played with the {key} {value}, not {theirs[key]}")
    return scenario.model_copy(update={"mods": given})


def require_code(scenario: Scenario) -> None:
    if lacking := [mod.name for mod in scenario.mods if not mod.has_code]:
        raise InputError(
            f"playing this game again needs the code of the mod {lacking[0]!r}, and a file never imports code: "
            f"open it with Replay.load(path, mods=[{', '.join(lacking)}])"
        )
