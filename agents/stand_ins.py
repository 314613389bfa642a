"""A game whose mods do nothing, to get observations of the right form where the mods' code is not at hand."""

from fogline.envs import Mod, Scenario
from fogline.envs.scenario.mods import SHIPPED, ModSpec


def with_idle_mods(scenario: Scenario) -> Scenario:
    """An equal scenario, in which each mod that is not shipped declares the same, and changes nothing."""
    mods = tuple(mod if mod.name in SHIPPED else _idle(mod) for mod in scenario.mods)
    return scenario.model_copy(update={"mods": mods}) if mods else scenario


def _idle(mod: ModSpec) -> ModSpec:
    return ModSpec.of(Mod()).model_copy(update=dict(mod))
