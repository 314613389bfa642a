"""Turn a checked configuration into the games to play and the state to train, fresh or restored."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from fogline.agents.champion import champion_path
from fogline.agents.checkpoint import load_checkpoint
from fogline.agents.network import Network, NetworkSpec
from fogline.agents.observation import SlotsObservation
from fogline.envs import Arena, Scenario, make_policy
from fogline.envs.arena.checks import checked_batch_size, machine_memory
from fogline.envs.policies import policy_name
from fogline.envs.policies.seeds import seed_for
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.critic import StateCritic
from fogline.training.algorithms.learners import Games
from fogline.training.config import TrainConfig
from fogline.training.trainer.state import SavedState, TrainingState

_BYTES_PER_STEP = 1024  # An observation, a mask and a few numbers.


def prepare(
    scenario: Scenario, config: TrainConfig, policies: Mapping[str, Any], saved: SavedState | None
) -> tuple[Games, TrainingState]:
    """`policies` holds the opponent or the teacher where it was given as an object."""
    device = _device(config.device)
    if config.opponent == "league" and "opponent" not in policies:
        specs = list(config.baselines)
    else:
        specs = [policies.get("opponent", config.opponent)]
    opponents = {policy_name(spec): make_policy(spec, seed_for(spec, config.seed)) for spec in specs}
    imitated = policies.get("imitate", config.imitate)
    teacher = None if config.imitate is None else make_policy(imitated, seed_for(imitated, config.seed))
    probe = Arena(scenario, num_worlds=1, backend=config.backend, threads=1, max_cycles=config.max_cycles)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        network = Network(
            NetworkSpec(config.network, config.hidden, config.memory, config.blind), SlotsObservation.of(probe.rules)
        )
        critic = StateCritic(probe.state_space.shape[0], config.hidden).to(device) if config.critic == "state" else None
    if config.init is not None and saved is None:
        _start_from(config.init, network, scenario)
    state = TrainingState(config, network.to(device), critic, list(opponents))
    if saved is not None:
        state.restore(saved)

    size = scenario.teams[config.seat].size
    worlds = config.worlds or max(1024 // size, min(512, 4096 // size))
    needed = worlds * size * config.horizon * _BYTES_PER_STEP
    if needed > machine_memory() / 2:
        raise InputError(
            f"a rollout of {worlds:,} worlds and {config.horizon:,} ticks needs {needed / 1e9:,.1f} GB, more than half "
            "of this machine's memory: lower --worlds or --horizon"
        )
    checked_batch_size(scenario, worlds, observed=0)
    # A resumed run plays new games, and no run plays those that `evaluate` picks for a small seed.
    seed = int(np.random.default_rng([config.seed, state.progress.steps]).integers(2**30, 2**31))
    return Games(scenario, config, opponents, teacher, worlds, seed), state


def _start_from(source: str, network: Network, scenario: Scenario) -> None:
    start, _ = load_checkpoint(champion_path(source, scenario) or source)
    theirs, ours = start.spec, network.spec
    if (theirs.kind, theirs.hidden) != (ours.kind, ours.hidden) or theirs.memory not in (0, ours.memory):
        raise InputError(
            f"the checkpoint {source} does not fit this run's network: "
            f"it needs --network {theirs.kind} --hidden {theirs.hidden} --memory {theirs.memory}"
        )
    network.start_from(start)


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
