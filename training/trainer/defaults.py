"""The settings whose defaults depend on others. A new run settles them once, and stores them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from fogline.agents.champion import champion_path
from fogline.agents.checkpoint import checkpoint_shape, checkpoint_task
from fogline.envs import Scenario
from fogline.envs.policies import policy_name
from fogline.envs.policies.trained_on import TrainedOn, scenario_for
from fogline.envs.scenario import load_scenario, map_pool
from fogline.envs.scenario.problems import ScenarioError
from fogline.envs.support.errors import InputError
from fogline.training.config import LEAGUE, TrainConfig

_HIDDEN = 128
_MAP_COUNT = 256
_TEACHER = "utility"
_READS = {"team": "entities", "entity": "slots"}


def initial_task(config: TrainConfig, scenario: Scenario) -> TrainedOn | None:
    """What the weights of `init` were trained on."""
    return None if config.init is None else checkpoint_task(champion_path(config.init, scenario) or config.init)


def with_vision(config: TrainConfig, scenarios: Sequence[Scenario]) -> TrainConfig:
    """`config` with the vision that `init` was trained under, unless the settings or a scenario name one."""
    if config.vision is not None or any("vision" in each.model_fields_set for each in scenarios):
        return config
    vision = scenario_for([initial_task(config, scenarios[0])], scenarios[0]).vision
    return config if vision == scenarios[0].vision else replace(config, vision=vision)


def with_network(config: TrainConfig, scenario: Scenario) -> TrainConfig:
    """`config` with its network, observation and width: those of `init`, or else the best that the rest allows."""
    network, observation, hidden = config.network, config.observation, config.hidden
    only_slots = config.algo == "sb3" or config.blind
    if config.init is not None:
        spec, read = checkpoint_shape(champion_path(config.init, scenario) or config.init)
        network = network or spec.code or spec.kind
        observation = observation or (read if network == (spec.code or spec.kind) or spec.code else None)
        hidden = hidden or spec.hidden
    if network is None:
        fitting = (kind for kind, read in _READS.items() if observation in (read, None))
        network = next((kind for kind in fitting if not (only_slots and kind == "team")), "mlp")
    observation = observation or _READS.get(network, "slots")

    if _READS.get(network, observation) != observation:
        raise InputError(
            f"the {network} network reads the observation {_READS[network]!r}, not {observation!r}: "
            "choose --network mlp, or a network of your own"
        )
    if only_slots and (observation != "slots" or (config.blind and ":" in network)):
        wish = "blind=True needs a built-in network and" if config.blind else "algo='sb3' needs"
        raise InputError(f"{wish} the observation 'slots', not the {network} network over {observation!r}")
    if config.memory and ":" in network:
        raise InputError(f"memory is added to a built-in network, not to {network}")
    tallied = network in _READS and config.algo == "ppo" and not config.blind
    critic = config.critic or ("tallies" if tallied else "observation")
    return replace(config, network=network, observation=observation, hidden=hidden or _HIDDEN, critic=critic)


def with_teacher(config: TrainConfig) -> TrainConfig:
    """`config` with a warm start, unless it has one already, or its league is to meet no script."""
    wanted = config.opponent == LEAGUE and config.baselines and config.imitate_steps and config.algo == "ppo"
    if not wanted or config.imitate or config.init or config.blind:
        return config
    return replace(config, imitate=policy_name(_TEACHER))


def with_maps(config: TrainConfig, scenarios: Sequence[Scenario]) -> TrainConfig:
    """`config` with generated maps for self-play, unless other maps are chosen or none can be made."""
    if config.maps is not None or any(scenario.maps != "fixed" for scenario in scenarios):
        return config
    mixed = replace(config, maps="mixed", map_count=config.map_count or _MAP_COUNT)
    try:
        for scenario in scenarios:
            map_pool(with_map_count(load_scenario(scenario, maps="mixed"), mixed))
    except ScenarioError as error:
        logging.getLogger(__name__).warning("Training on the scenario's own map alone: %s", error)
        return config
    return mixed


def with_map_count(scenario: Scenario, config: TrainConfig) -> Scenario:
    """The scenario as the training games have it."""
    if config.map_count is None or scenario.maps == "fixed":
        return scenario
    return scenario.model_copy(update={"generator": scenario.generator.model_copy(update={"count": config.map_count})})
