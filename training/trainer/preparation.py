"""Turn a checked configuration into the games to play and the state to train, fresh or restored."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import torch

from fogline.agents.champion import champion_path
from fogline.agents.checkpoint import load_checkpoint
from fogline.agents.networks.base import Network, NetworkSpec
from fogline.agents.networks.making import make_network
from fogline.agents.observation import Observation, OtherObservation, SlotsObservation
from fogline.agents.torch_state import seeded
from fogline.envs import Arena, Policy, Scenario, make_policy
from fogline.envs.arena.checks import checked_batch_size, machine_cores, machine_memory
from fogline.envs.policies.knowers import copy_policy
from fogline.envs.policies.seeds import seed_for
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import rules_of
from fogline.training.algorithms.critic import TALLIES, TALLY_HIDDEN, Critic, StateCritic
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.reference import METHODS
from fogline.training.config import SELF, TrainConfig
from fogline.training.trainer.defaults import with_map_count
from fogline.training.trainer.own_code import OwnCode
from fogline.training.trainer.state import SavedState, TrainingState

_BYTES_PER_STEP = 320  # besides the cues: the log-probabilities and a few numbers


def prepare(
    scenarios: Sequence[Scenario],
    config: TrainConfig,
    opponents: Sequence[str],
    specs: Mapping[str, Any],
    code: OwnCode,
    saved: SavedState | None,
) -> tuple[Games, TrainingState]:
    """`specs` holds what each of the `opponents`, and the teacher, is made from."""
    device = _device(config.device)

    def made(name: str) -> Policy:
        """An object is copied, so that it is the same when the run resumes, and never plays two sides."""
        policy = make_policy(specs[name], seed_for(specs[name], config.seed))
        return policy if isinstance(specs[name], str) else copy_policy(policy)

    policies = {name: made(name) for name in opponents}
    teacher = made(config.imitate) if config.imitate else None
    played = tuple(with_map_count(scenario, config) for scenario in scenarios)
    observation = _observation(played, config, code)
    reward = config.reward if code.reward is None else code.reward
    probes = [
        Arena(each, backend=config.backend, threads=1, max_cycles=config.max_cycles, reward=reward) for each in played
    ]

    with seeded(config.seed):
        network = make_network(_spec(config), observation, code.network)
        critic = _critic(config, probes)
    if config.init is not None and saved is None:
        _start_from(config.init, network, scenarios[0], code)
    state = TrainingState(config, network.to(device), critic and critic.to(device), list(policies))
    if saved is not None:
        state.restore(saved)

    # A resumed run plays new games, and no run plays those that `evaluate` picks for a small seed.
    seed = int(np.random.default_rng([config.seed, state.progress.steps]).integers(2**30, 2**31))
    games = Games(played, config, policies, teacher, observation, reward, seed, config.threads or machine_cores())
    _check_memory(games, network, self_play=SELF in state.pool.networks)
    if config.algo in METHODS and SELF in state.pool.networks:
        _check_sizes(config.algo, scenarios)
    return games, state


def _spec(config: TrainConfig) -> NetworkSpec:
    assert config.network
    assert config.hidden
    q_values = config.algo in METHODS and METHODS[config.algo].q_values
    if ":" in config.network:
        return NetworkSpec("own", config.hidden, code=config.network, q_values=q_values)
    return NetworkSpec(cast(Any, config.network), config.hidden, config.memory, config.blind, q_values=q_values)


def _critic(config: TrainConfig, probes: Sequence[Arena]) -> Critic | None:
    assert config.hidden
    features = max(probe.state_space.shape[0] for probe in probes)
    if config.algo in METHODS:
        return METHODS[config.algo](config, max(int(probe.rules.teams.size.max()) for probe in probes), features)
    if config.critic == "tallies":
        return StateCritic(TALLIES, TALLY_HIDDEN)
    return StateCritic(features, config.hidden) if config.critic == "state" else None


def _check_sizes(algo: str, scenarios: Sequence[Scenario]) -> None:
    for scenario in scenarios:
        if len({team.size for team in scenario.teams}) > 1:
            raise InputError(f"{algo} plays itself only where all teams are of one size, unlike in {scenario.name}")


def _observation(scenarios: Sequence[Scenario], config: TrainConfig, code: OwnCode) -> Observation:
    assert config.observation
    if config.observation == SlotsObservation.name:
        return SlotsObservation.of(rules_of(scenarios[0]))
    source = config.observation if code.observation is None else code.observation
    return OtherObservation(config.observation, source, scenarios, any_rows=config.network == "team")


def _check_memory(games: Games, network: Network, self_play: bool) -> None:
    config = games.config
    per_step = _BYTES_PER_STEP + sum(part.nbytes for part in network.empty_cues(1).values())
    for scenario in games.scenarios:
        learners = sum(team.size for team in scenario.teams) if self_play else scenario.teams[config.seat].size
        worlds = games.worlds(learners)
        if (needed := worlds * learners * config.horizon * per_step) > machine_memory() / 2:
            raise InputError(
                f"a rollout of {worlds:,} worlds and {config.horizon:,} ticks needs {needed / 1e9:,.1f} GB, more than "
                "half of this machine's memory: lower --worlds or --horizon"
            )
        checked_batch_size(scenario, worlds, observed=0)


def _start_from(source: str, network: Network, scenario: Scenario, code: OwnCode) -> None:
    start, _ = load_checkpoint(champion_path(source, scenario) or source, code.to_play)
    theirs, ours = start.spec, network.spec
    if theirs.q_values != ours.q_values:
        found, needed = ("action values" if spec.q_values else "probabilities" for spec in (theirs, ours))
        raise InputError(f"the checkpoint {source} gives {found}, but this run's algorithm learns {needed}")
    own = theirs.kind == ours.kind == "own"
    fits = own or ((theirs.kind, theirs.hidden) == (ours.kind, ours.hidden) and theirs.memory in (0, ours.memory))
    if not fits or type(start.observation.source) is not type(network.observation.source):
        raise InputError(
            f"the checkpoint {source} does not fit this run's network: it needs --network {theirs.code or theirs.kind} "
            f"--hidden {theirs.hidden} --memory {theirs.memory} --observation {start.observation.name}"
        )
    try:
        network.start_from(start)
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
