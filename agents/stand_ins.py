"""A game whose mods do nothing, to get observations of the right form where the mods' code is not at hand."""

from fogline.envs import Mod, Scenario
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.scenario.schema import own_mods


def with_idle_mods(scenario: Scenario) -> Scenario:
    """An equal scenario, in which each mod that is not shipped declares the same, and changes nothing."""
    return scenario.with_code(map(_idle, own_mods(scenario)))


def _idle(mod: ModSpec) -> ModSpec:
    return ModSpec.of(Mod()).model_copy(update=dict(mod))
