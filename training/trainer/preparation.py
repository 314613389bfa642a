"""Turn a run's start into the games to play and the state to train, fresh or restored."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from fogline.agents.champion import champion_path
from fogline.agents.checkpoint import load_checkpoint
from fogline.agents.networks.base import Network, NetworkSpec
from fogline.agents.networks.making import make_network
from fogline.agents.observation import ANY_ROWS, Observation, OtherObservation, SlotsObservation, WholeSlotsObservation
from fogline.agents.signals import Signals
from fogline.agents.torch_state import seeded
from fogline.envs import Arena, Policy, Scenario, load_scenario, make_policy
from fogline.envs.arena.checks import checked_batch_size, machine_cores, machine_memory
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.policies.knowers import copy_policy
from fogline.envs.policies.seeds import seed_for
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import rules_of
from fogline.training.rollouts.games import Games
from fogline.training.rollouts.rollout import empty_columns
from fogline.training.rollouts.truth import Sizes
from fogline.training.runs.folder import Run, stored_scenarios
from fogline.training.settings.schema import SELF, is_code
from fogline.training.trainer.request import Start
from fogline.training.trainer.starting import with_map_count
from fogline.training.trainer.state import SavedState, TrainingState

_RESHAPING = ("kits", "radio")  # A resumed run may change these, unless its networks then have other sizes.


def prepare(start: Start) -> tuple[Games, TrainingState]:
    settings, code = start.settings, start.code
    device = _device(settings.device)
    policies = {
        setting: {name: _made(spec, settings.seed) for name, spec in specs.items()}
        for setting, specs in start.specs.items()
    }
    scenarios = tuple(with_map_count(scenario, settings.map_count) for scenario in start.scenarios)
    observation = _observation(scenarios, start)
    for scenario in scenarios:
        observation.check(rules_of(scenario))
    reward = settings.reward if code.reward is None else code.reward
    options: dict[str, Any] = {"backend": settings.backend, "max_cycles": settings.max_cycles, "reward": reward}
    sizes = Sizes.of([Arena(scenario, threads=1, **options) for scenario in scenarios])

    with seeded(settings.seed):
        network = make_network(_spec(start), observation, code.network)
        settings = _with_memory_of(network, start).settings
        if start.saved is None:
            network.check_trainable()
            if settings.init is not None:
                _start_from(settings.init, network, start)
        algorithm = start.algorithm(settings, network.to(device).torch_module, sizes)
    if "network" not in vars(algorithm):
        raise InputError(f"the __init__ of {settings.algo} must call super().__init__(settings, network, sizes)")
    algorithm.to(device)
    opponents = policies["opponent"] | policies["baselines"]
    state = TrainingState(network, algorithm, list(opponents))
    if start.saved is not None:
        _restore(state, start.saved, start)

    games = Games(
        scenarios,
        settings,
        sizes,
        opponents,
        policies["allies"],
        next(iter(policies["imitate"].values()), None),
        observation,
        reward,
        # A resumed run plays new games, and no run plays those that `evaluate` picks for a small seed.
        seed=int(np.random.default_rng([settings.seed, state.progress.steps]).integers(2**30, 2**31)),
        threads=settings.threads or machine_cores(),
    )
    _check_room(games, state)
    return games, state


def _restore(state: TrainingState, saved: SavedState, start: Start) -> None:
    try:
        state.restore(saved)
    except InputError as error:
        settings = start.settings
        before = {
            name: old for name, old in start.otherwise.items() if name in _RESHAPING and old != getattr(settings, name)
        }
        if not before:
            raise
        prepare(_as_stored(start, saved.path.parent, before))  # If that fails too, the change is not the cause.
        changes = " with ".join(f"{name}={getattr(settings, name)!r}" for name in before)
        raise InputError(
            f"{changes} changes the sizes of the networks in {saved.path.parent}, so it cannot be resumed with that; "
            "start a new run from it with --init"
        ) from error


def _as_stored(start: Start, folder: Path, settings: dict[str, Any]) -> Start:
    """With those settings, and the run's own scenarios. A run of format version 1 stores none, and had neither."""
    stored = [each.with_code(own_mods(*start.scenarios)) for each in stored_scenarios(Run(folder).config)]
    scenarios = stored or [load_scenario(each, kits="fixed", radio=False) for each in start.scenarios]
    return replace(start, scenarios=scenarios, settings=replace(start.settings, **settings))


def _made(spec: Any, seed: int) -> Policy:
    """An object is copied, so that it is the same when the run resumes, and never plays two sides."""
    policy = make_policy(spec, seed_for(spec, seed))
    return policy if isinstance(spec, str) else copy_policy(policy)


def _observation(scenarios: tuple[Scenario, ...], start: Start) -> Observation:
    name, signals = str(start.settings.observation), _signals(scenarios, start)
    if name == SlotsObservation.name:
        kind = SlotsObservation if start.settings.network == "entity" else WholeSlotsObservation
        return kind.of(rules_of(scenarios[0]), signals)
    source = name if start.code.observation is None else start.code.observation
    return OtherObservation(name, source, scenarios, start.settings.network in ANY_ROWS, signals)


def _signals(scenarios: tuple[Scenario, ...], start: Start) -> Signals:
    """Those of the teams that the network plays. A user's own observation has what it needs of them."""
    settings = start.settings
    learners = [(rules_of(scenario), [settings.seat]) for scenario in scenarios]
    for scenario in scenarios if settings.plays_itself else ():
        learners.append((rules_of(settings.among_selves(scenario)), list(range(len(scenario.teams)))))
    is_built_in = settings.observation in (SlotsObservation.name, *OBSERVATIONS)
    return Signals.for_training(learners, listens=is_built_in and not getattr(settings, "blind", False))


def _spec(start: Start) -> NetworkSpec:
    settings, q_values = start.settings, start.algorithm.q_values
    if is_code(settings.network):
        return NetworkSpec("own", code=settings.network, q_values=q_values)
    shape = cast(Any, settings.network), cast(int, settings.hidden), cast(int, settings.memory)
    return NetworkSpec(*shape, blind=getattr(settings, "blind", False), q_values=q_values)


def _with_memory_of(network: Network, start: Start) -> Start:
    """That of a user's own network is known only once it has been made."""
    given, size = start.settings.memory, network.spec.memory
    if given not in (None, size):
        raise InputError(f"memory={given} is added to a built-in network: {network.spec.code} has its own memory_size")
    if size and start.settings.algo == "sb3":
        raise InputError("a network with memory needs another algorithm than sb3")
    return start if given == size else start.completed(memory=size)


def _check_room(games: Games, state: TrainingState) -> None:
    settings = games.settings
    columns = empty_columns(state.network, state.algorithm, 1, keep_observations=is_code(settings.algo))
    per_step = sum(column.nbytes for column in columns.values())
    for scenario in games.scenarios:
        learners = sum(settings.learners_in(scenario, self_play=SELF in state.pool.networks).values())
        worlds = games.worlds(learners)
        if (needed := worlds * learners * settings.horizon * per_step) > machine_memory() / 2:
            raise InputError(
                f"a rollout of {worlds:,} worlds and {settings.horizon:,} ticks needs {needed / 1e9:,.1f} GB, more "
                "than half of this machine's memory: lower --worlds or --horizon"
            )
        checked_batch_size(rules_of(scenario), worlds, observed=0)


def _start_from(source: str, network: Network, start: Start) -> None:
    trained, _ = load_checkpoint(champion_path(source, start.scenarios[0]) or source, start.code.to_play)
    theirs, ours = trained.spec, network.spec
    if theirs.q_values != ours.q_values:
        found, needed = ("action values" if spec.q_values else "probabilities" for spec in (theirs, ours))
        raise InputError(f"the checkpoint {source} gives {found}, but this run's algorithm learns {needed}")
    symbols = trained.observation.signals.symbols, network.observation.signals.symbols
    if all(symbols) and symbols[0] != symbols[1]:
        raise InputError(f"the checkpoint {source} speaks {symbols[0]} symbols, but this run's radio has {symbols[1]}")
    own = theirs.kind == ours.kind == "own"
    fits = own or ((theirs.kind, theirs.hidden) == (ours.kind, ours.hidden) and theirs.memory in (0, ours.memory))
    if not fits or type(trained.observation.source) is not type(network.observation.source):
        shape = "" if theirs.code else f" --hidden {theirs.hidden} --memory {theirs.memory}"
        raise InputError(
            f"the checkpoint {source} does not fit this run's network: it needs --network {theirs.code or theirs.kind}"
            f"{shape} --observation {trained.observation.name}"
        )
    try:
        network.start_from(trained)
    except RuntimeError as error:  # as when its first layer is as wide as another scenario's observation
        raise InputError(f"the checkpoint {source} does not fit this run's network: {error}") from error


def _device(name: str) -> torch.device:
    if name == "auto":
        try:
            return _device("cuda" if torch.cuda.is_available() else "cpu")
        except InputError as error:
            logging.getLogger(__name__).warning("Training on the CPU, as the GPU fails: %s", error.__cause__)
            return torch.device("cpu")
    try:
        device = torch.device(name)
        # Arithmetic, since a GPU that this build of torch has no kernels for still lends its memory.
        probe = torch.ones(2, 2, device=device)
        (probe @ probe).sum().item()
    except (RuntimeError, AssertionError, TypeError, ImportError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0][:120]
        raise InputError(f"the device {name!r} cannot be used ({cause}); try auto, cpu or cuda") from error
    return device
