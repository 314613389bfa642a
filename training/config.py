"""The settings of a training run. Imports nothing heavy, because `fogline train --help` reads it."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args, get_origin

DEFAULT_MINUTES = 3.0

# What a resumed run may not change: the saved weights, optimiser or league would no longer fit.
FIXED = ("algo", "opponent", "baselines", "seed", "init", "network", "hidden", "memory", "blind", "critic", "optimizer")

_LEAST_WHOLE = {
    "steps": 1,
    "seed": 0,
    "seat": 0,
    "hidden": 8,
    "memory": 0,
    "worlds": 1,
    "horizon": 1,
    "minibatch": 2,
    "epochs": 1,
    "imitate_steps": 1,
    "snapshots": 0,
    "snapshot_every": 1,
    "evaluations": 0,
    "evaluation_games": 2,
    "max_cycles": 1,
    "threads": 1,
    "workers": 1,
}
_MOST_WHOLE = {"seed": 2**32 - 1, "hidden": 8192, "memory": 8192, "threads": 1024}
_POSITIVE = ("minutes", "learning_rate", "target_kl", "clip", "max_grad_norm")
_NOT_NEGATIVE = ("entropy", "shaping", "value_weight", "save_seconds")
_SHARES = ("gamma", "gae_lambda")


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Everything about a run but its scenario and its folder."""

    algo: Literal["ppo", "sb3"] = "ppo"
    """Fogline's own PPO, or MaskablePPO from Stable-Baselines3 on the same network."""
    opponent: str = "utility"
    """Any policy, or "league": the latest self, past snapshots and the baselines."""
    minutes: float | None = None
    """Train for this long in all, a resumed run's past included (3 if no budget is given)."""
    steps: int | None = None
    """Train for this many agent-steps in all. The same command then gives the same weights."""
    seed: int = 0
    """Seeds the weights, the games and every draw."""
    init: str | None = None
    """Start from this checkpoint, run folder or champion, which may come from another scenario."""

    backend: str | None = None
    """numba or numpy."""
    maps: str | None = None
    """fixed, train, test, or mixed: half fixed and half train."""
    vision: str | None = None
    """"full" lifts the fog."""
    max_cycles: int | None = None
    """Truncate training games after this many ticks."""
    seat: int = 0
    """The Team ID that the learner plays. It matters only where the sides differ."""

    network: Literal["entity", "mlp"] = "entity"
    """"entity" adds a scorer of targets and one of directions to the plain "mlp"."""
    hidden: int = 128
    """Width of the two hidden layers."""
    memory: int = 0
    """Width of a recurrent memory, or 0 for none (ppo only)."""
    critic: Literal["observation", "state"] = "observation"
    """"state" also shows the critic the truth (ppo only). The policy never sees it."""
    blind: bool = False
    """An ablation: see only the clock and one's own identity, without masks (ppo only)."""

    worlds: int | None = None
    """Games played at once (default: enough for 1,024 learning agents, and at least 512)."""
    horizon: int = 16
    """Ticks collected between updates."""
    minibatch: int = 2048
    """Samples in a gradient step."""
    epochs: int = 1
    """Passes over each rollout."""
    optimizer: Literal["muon", "adam"] = "muon"
    """"muon" orthogonalises the steps of the hidden layers, and leaves the rest to Adam."""
    learning_rate: float = 0.01
    """At the start. It falls linearly over the budget."""
    target_kl: float = 0.01
    """The learning rate is held back while updates move the policy further than this."""
    gamma: float = 0.998
    """Discount per tick. With much less, a learner that always loses learns to put off the defeat."""
    shaping: float = 8.0
    """Multiplies the scenario's shaped rewards at the start. It falls to 1 over the budget."""
    gae_lambda: float = 0.75
    """The lambda of generalised advantage estimation."""
    clip: float = 0.2
    """How far the probability ratio may move from 1."""
    entropy: float = 0.04
    """Weight of the entropy bonus at the start. It falls with the square of the budget left."""
    value_weight: float = 2.0
    """Weight of the value loss."""
    max_grad_norm: float = 1.0
    """Gradients are clipped to this norm."""

    imitate: str | None = None
    """A warm start: this policy labels the states that the learner visits (ppo only)."""
    imitate_steps: int = 4_000_000
    """Agent-steps over which imitation fades out."""

    baselines: tuple[str, ...] = ("utility", "goap")
    """The league's fixed members."""
    snapshots: int = 3
    """Past selves that the league keeps. With 0 there is no self-play, only a mix of the baselines."""
    snapshot_every: int = 40
    """Updates between snapshots."""

    evaluations: int = 10
    """Evaluations, each with a kept checkpoint, spread evenly over the budget."""
    evaluation_games: int = 200
    """Games per opponent in each."""
    save_seconds: float = 20.0
    """Seconds between saves of the state that --resume needs."""

    device: str = "auto"
    """Where updates run: auto, cpu, cuda, cuda:N or mps."""
    threads: int = 1
    """Threads for torch, and for the world step."""
    ray: str | None = None
    """Collect rollouts on Ray: "local", or a cluster's address (ppo only)."""
    workers: int = 2
    """Ray workers, which share the worlds between them."""


def checked(settings: dict[str, Any]) -> TrainConfig:
    """The configuration with these settings, or an InputError that names the wrong one."""
    from fogline.envs.errors import InputError, unknown, whole_number

    known = {field.name: field for field in fields(TrainConfig)}
    clean = {}
    for name, value in settings.items():
        if name not in known:
            raise unknown("training setting", name, known)
        kind = known[name].type
        if value is None and known[name].default is None:
            continue
        if name in _LEAST_WHOLE:
            value = whole_number(name, value, _LEAST_WHOLE[name], _MOST_WHOLE.get(name))
        elif name in _POSITIVE + _NOT_NEGATIVE + _SHARES:
            if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{name} must be a finite number, not {value!r}")
            value = float(value)
            if value < 0 or (value == 0 and name in _POSITIVE) or (value > 1 and name in _SHARES):
                bounds = "above 0" if name in _POSITIVE else "from 0 to 1" if name in _SHARES else "0 or more"
                raise InputError(f"{name} must be {bounds}, not {value:g}")
        elif get_origin(kind) is Literal and value not in get_args(kind):
            raise unknown(name, value, get_args(kind))
        elif name == "baselines":
            value = (value,) if isinstance(value, str) else tuple(map(str, value))
        clean[name] = value

    config = TrainConfig(**clean)
    if config.minutes is not None and config.steps is not None:
        raise InputError("give a budget in minutes or in steps, not both")
    if config.opponent == "league" and not (config.baselines or config.snapshots):
        raise InputError("a league needs members: give it baselines, or snapshots above 0")
    if config.algo == "sb3":
        for name in ("memory", "critic", "blind", "imitate", "ray"):
            if getattr(config, name) != known[name].default:
                raise InputError(f"{name}={getattr(config, name)!r} needs the ppo algorithm; sb3 does not support it")
    return config
