"""What a new run begins with: `preset | given`, and what follows from `init` and from the scenarios."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any

from fogline.agents.champion import champion_path
from fogline.agents.checkpoint import checkpoint_summary
from fogline.agents.shape import is_like_built_in
from fogline.baselines.common.tips import tip_events
from fogline.envs import Scenario
from fogline.envs.policies.trained_on import TrainedOn, scenario_for
from fogline.envs.scenario import load_scenario, map_pool
from fogline.envs.scenario.by_team import BY_TEAM
from fogline.envs.scenario.pools import generated_maps
from fogline.envs.scenario.problems import ScenarioError
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import rules_of
from fogline.training.runs.names import versioned_settings
from fogline.training.runs.opponents import policy_specs
from fogline.training.settings.presets import preset_for, preset_values
from fogline.training.settings.schema import HIDDEN, LEAGUE, SELF, Settings, is_code, settled
from fogline.training.trainer.own_code import shipped_algorithm, shipped_base
from fogline.training.trainer.request import Request, ScenarioSpec, Start
from fogline.training.trainer.teacher import earns_more_than_chance

if TYPE_CHECKING:
    from fogline.agents.networks.base import NetworkSpec
    from fogline.training.algorithms.base import Algorithm

_MAP_COUNT = 256
_MEMORY_FOR_TIPS = 64
_READS = {"skill": "entities-v1", "team": "entities", "entity": "slots"}


def started(request: Request, specs: Sequence[ScenarioSpec]) -> Start:
    given = request.given
    algorithm = request.code.algorithm(given.get("algo", Settings.algo))
    asked = algorithm.Settings.checked(given)
    mods = request.code.mods or asked.mods or None
    scenarios = [load_scenario(spec, maps=asked.maps, kits=asked.kits, mods=mods) for spec in specs]
    whole_number("seat", asked.seat, 0, min(len(scenario.teams) for scenario in scenarios) - 1)
    scenarios = list(map(asked.seated_in, scenarios))
    values = _preset_and_defaults(algorithm, request, asked, scenarios)
    settings = versioned_settings(algorithm.Settings.checked(values | given), request.objects)
    otherwise = asdict(versioned_settings(algorithm.Settings.checked({"memory": 0} | values)))

    inherited = None
    if settings.init is not None:
        spec, reads, inherited = checkpoint_summary(champion_path(settings.init, scenarios[0]) or settings.init)
        settings = _with_senses_of(inherited, _with_shape_of(spec, reads, settings), scenarios)
        scenarios = list(map(settings.seated_in, scenarios))
    # A tip is heard for only a tick. This goes by the game alone, so that runs with other sight or radios compare.
    remembers = shipped_base(algorithm) == "ppo" and any(tip_events(rules_of(each)) for each in scenarios)
    settings = _with_maps(_with_network(settings, scenarios, _MEMORY_FOR_TIPS * remembers), scenarios)
    scenarios = [load_scenario(each, maps=settings.maps) for each in scenarios]
    settings = with_maps_in_use(settings, scenarios, asked="map_count" in given)
    return Start(
        scenarios,
        algorithm,
        settings,
        {name: otherwise[name] for name in given},
        policy_specs(settings, request.objects),
        request.code.completed(asdict(settings)),
        met=inherited.met if inherited else {},
    ).completed()


def with_map_count(scenario: Scenario, count: int | None) -> Scenario:
    """The scenario as the training games have it."""
    if count is None or scenario.maps == "fixed":
        return scenario
    return scenario.model_copy(update={"generator": scenario.generator.model_copy(update={"count": count})})


def with_maps_in_use(settings: Settings, scenarios: Sequence[Scenario], asked: bool) -> Settings:
    """With the most maps that any scenario has. Large maps allow only a few, so a count `asked` for may be refused."""
    generated = [with_map_count(each, settings.map_count) for each in scenarios if each.maps != "fixed"]
    for scenario in generated:
        if asked and (most := generated_maps(scenario)) < scenario.generator.count:
            raise InputError(f"map_count can be at most {most} in {scenario.name}, as each map's tables take memory")
    if not generated or (settings.map_count is None and len(set(map(generated_maps, generated))) > 1):
        return settings
    return replace(settings, map_count=max(map(generated_maps, generated)))


def _preset_and_defaults(
    algorithm: type["Algorithm"], request: Request, asked: Settings, scenarios: Sequence[Scenario]
) -> dict[str, Any]:
    """The values that the given settings go on top of."""
    base, own_defaults = shipped_base(algorithm), _own_defaults(algorithm)
    chosen, alone = own_defaults | request.given, all(each.teams[asked.seat].size == 1 for each in scenarios)
    teacher = preset_values(asked.preset or preset_for(chosen, alone), base, chosen).get("imitate")
    is_new_task = request.code.reward or own_mods(scenarios[0])
    may_be_dropped = teacher and is_new_task and not any(name.startswith("imitate") for name in chosen)
    if may_be_dropped and not earns_more_than_chance(str(teacher), request.code.reward, scenarios[0], asked):
        chosen["imitate_steps"] = own_defaults["imitate_steps"] = 0

    usual = preset_for(chosen, alone)
    preset = asked.preset or usual
    values = preset_values(preset, base, chosen)
    if preset != usual and not (values or preset_values(usual, base, chosen)):
        raise InputError(f"preset={preset!r} would have no effect: it has no values for {asked.algo}")
    return {"preset": preset} | values | own_defaults


def _own_defaults(algorithm: type["Algorithm"]) -> dict[str, Any]:
    """What a user's subclass has set in its Settings. That outranks a preset."""
    shipped = shipped_algorithm(name).Settings if (name := shipped_base(algorithm)) else Settings
    own = {name for kind in algorithm.Settings.__mro__ if kind not in shipped.__mro__ for name in vars(kind)}
    names = [field.name for field in fields(shipped) if field.name in own]
    implied = {"critic": algorithm.critic_input, "keep": 1.0 if algorithm.whole_teams else None}
    defaults = {name: value for name, value in shipped.known(implied).items() if value is not None}
    return defaults | {name: settled(name, getattr(algorithm.Settings, name)) for name in names}


def _with_shape_of(spec: "NetworkSpec", reads: str, settings: Settings) -> Settings:
    """With a checkpoint's network, observation, width and memory, unless they are given."""
    network = settings.network or spec.code or spec.kind
    observation = settings.observation or (reads if network == spec.kind or spec.code else None)
    settings = replace(settings, network=network, observation=observation)
    if is_code(network):
        return settings
    return replace(
        settings,
        hidden=settings.hidden or spec.hidden,
        memory=spec.memory if settings.memory is None else settings.memory,
    )


def _with_senses_of(task: TrainedOn | None, settings: Settings, scenarios: Sequence[Scenario]) -> Settings:
    """With a checkpoint's vision and radio, unless the settings or the scenarios state their own."""
    game = scenario_for([task], scenarios[0], mods=[])
    for option in BY_TEAM:
        is_stated = any(option in each.model_fields_set for each in scenarios)
        if not is_stated and (own := getattr(game, option)) != getattr(scenarios[0], option):
            settings = replace(settings, **{option: settled(option, own)})
    return settings


def _with_network(settings: Settings, scenarios: Sequence[Scenario], usual_memory: int) -> Settings:
    """With the best network and observation that the other settings and the scenarios allow, unless they are given."""
    network, observation, blind = settings.network, settings.observation, getattr(settings, "blind", False)
    only_slots = settings.algo == "sb3" or blind
    if network is None:
        wanted = observation or ("slots" if only_slots else None)
        like_built_in = all(is_like_built_in(rules_of(each)) for each in scenarios)
        fitting = (kind for kind, reads in _READS.items() if wanted in (reads, None))
        network = next((kind for kind in fitting if like_built_in or kind == "skill"), "mlp")
    observation = observation or _READS.get(network, "slots")

    if _READS.get(network, observation) != observation:
        raise InputError(
            f"the {network} network reads the observation {_READS[network]!r}, not {observation!r}: "
            "choose --network mlp, or a network of your own"
        )
    if only_slots and (observation != "slots" or (blind and is_code(network))):
        need = "blind=True needs a built-in network and" if blind else "algo='sb3' needs"
        raise InputError(f"{need} the observation 'slots', not the {network} network over {observation!r}")
    settings = replace(settings, network=network, observation=observation)
    if is_code(network):
        return settings
    memory = usual_memory if settings.memory is None else settings.memory
    return replace(settings, hidden=settings.hidden or HIDDEN, memory=memory)


def _with_maps(settings: Settings, scenarios: Sequence[Scenario]) -> Settings:
    """With generated maps for self-play, unless other maps are chosen or none can be made."""
    if settings.opponent not in (LEAGUE, SELF) or settings.maps or any(each.maps != "fixed" for each in scenarios):
        return settings
    count = settings.map_count or _MAP_COUNT
    try:
        for scenario in scenarios:
            map_pool(with_map_count(load_scenario(scenario, maps="mixed"), count))
    except ScenarioError as error:
        if settings.map_count is not None:
            raise
        logging.getLogger(__name__).warning("Training on the scenario's own map alone: %s", error)
        return settings
    return replace(settings, maps="mixed", map_count=count)
