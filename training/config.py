"""The settings of a training run. Imports nothing heavy, because `fogline train --help` reads it."""

import reprlib
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

Kind = TypeVar("Kind")

DEFAULT_MINUTES = 3.0
LEAGUE, SELF = "league", "self"
NETWORKS = ("team", "entity", "mlp")
REFERENCE = ("ippo", "mappo", "vdn", "qmix")

# What a resumed run may not change: the saved weights, optimiser or league would no longer fit.
FIXED = (
    *("algo", "opponent", "baselines", "seed", "init"),
    *("network", "observation", "hidden", "memory", "blind", "critic", "optimizer"),
)
# A run that starts from nothing against one opponent must explore until it first wins, and has no cycles to damp.
COLD_START = {
    **{"keep": 0.15, "minibatch": 1536, "target_kl": 0.03, "kl_weight": 0.0},
    **{"entropy": 0.2, "entropy_floor": 0.0, "credit": 0.2},
}
# No ally's noise dilutes a lone unit's advantages. Without more entropy it learns to hide before it has ever won.
COLD_START_ALONE = COLD_START | {"keep": 0.25, "minibatch": 2048, "entropy": 0.4, "worlds": 1024}

# Names that match in any letter case, as in scenario files. They are settled before anything compares them.
_CHOICES = (
    *("algo", "network", "observation", "reward", "critic", "optimizer"),
    *("maps", "vision", "backend", "device", "precision"),
)

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Everything about a run but its scenario and its folder."""

    algo: Literal["ppo", "sb3", "ippo", "mappo", "vdn", "qmix"] = "ppo"
    """Fogline's own PPO; MaskablePPO from Stable-Baselines3; or a reference algorithm, with defaults of its own."""
    opponent: str = LEAGUE
    """"league": mostly self-play, with past selves and the baselines; "self": only self-play; or any policy.
    Against a policy, ppo without --init or --imitate makes a cold start, for which some defaults differ.
    Some differ again if the learner is alone in its team."""
    minutes: Positive | None = None
    """Train for this long in all, a resumed run's past included (3 if no budget is given)."""
    steps: PositiveInt | None = None
    """Train for this many agent-steps in all. The same command then gives the same weights."""
    seed: Annotated[int, Field(ge=0, le=2**32 - 1)] = 0
    """Seeds the weights, the games and every draw."""
    init: str | None = None
    """Start from this checkpoint, run folder or champion, which may come from another scenario."""

    backend: str | None = None
    """numba or numpy."""
    maps: str | None = None
    """fixed, train, test, or mixed: half fixed and half train (default: mixed, but fixed for a named opponent)."""
    map_count: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Generated maps to train on (default: 256, or with --maps the scenario's own number)."""
    vision: str | None = None
    """"full" lifts the fog; "private" gives each unit only its own sight (default: that of --init)."""
    max_cycles: PositiveInt | None = None
    """Truncate training games after this many ticks."""
    seat: NonNegativeInt = 0
    """The Team ID that the learner plays against others. Where the sides differ, it is also scored in that seat."""
    observation: str | None = None
    """slots, entities, grid or module:name (default: entities for the team network, and else slots)."""
    reward: str | None = None
    """dense or module:name, in place of the scenario's reward."""

    network: str | None = None
    """team, entity, mlp or module:Class (default: that of --init, or else team where the other settings allow)."""
    hidden: Annotated[int, Field(ge=8, le=8192)] | None = None
    """Width of the two hidden layers (default: that of --init, or else 128)."""
    memory: Annotated[int, Field(ge=0, le=8192)] = 0
    """Width of a recurrent memory, or 0 for none (not sb3)."""
    critic: Literal["observation", "tallies", "state"] | None = None
    """What else the critic sees: every team's "tallies" (default for team and entity) or the "state" (ppo only)."""
    blind: bool = False
    """An ablation: see only the clock and one's own identity, without masks (ppo only)."""

    worlds: PositiveInt | None = None
    """Games at once against each kind of opponent (cold start alone: 1024).
    By default there are enough for 6,144 learners, or for 512 in a reference algorithm."""
    horizon: PositiveInt = 16
    """Ticks collected between updates."""
    minibatch: Annotated[int, Field(ge=2)] = 4096
    """Samples in a gradient step (cold start: 1536; cold start alone: 2048)."""
    epochs: PositiveInt = 1
    """Passes over each rollout."""
    keep: Annotated[Share, Field(gt=0)] = 0.5
    """The share of the samples that is learnt from (ppo only; cold start: 0.15; cold start alone: 0.25).
    They are those with the largest advantages."""
    optimizer: Literal["muon", "adam"] = "muon"
    """"muon" orthogonalises the steps of the hidden layers, and leaves the rest to Adam."""
    learning_rate: Positive = 0.01
    """At the start. It falls linearly over the budget."""
    target_kl: Positive = 0.01
    """The learning rate is held back while updates move the policy further than this (cold start: 0.03)."""
    gamma: Share = 0.998
    """Discount per tick. With much less, a learner that always loses learns to put off the defeat."""
    shaping: NonNegative = 8.0
    """Multiplies the scenario's shaped rewards at the start."""
    final_shaping: NonNegative | None = None
    """The same at the end (default: as at the start)."""
    credit: NonNegative = 0.5
    """How much a unit's own lead in damage over its allies adds to its advantage (ppo only; cold start: 0.2)."""
    credit_taken: Share = 1.0
    """The weight in that lead of the damage that it takes. Large teams need less, or nobody will stand in front."""
    gae_lambda: Share = 0.75
    """The lambda of generalised advantage estimation."""
    clip: Positive = 0.2
    """How far the probability ratio may move from 1."""
    entropy: NonNegative = 0.04
    """Weight of the entropy bonus at the start (cold start: 0.2; cold start alone: 0.4).
    It falls with the square of the budget left."""
    entropy_floor: NonNegative = 0.015
    """What that weight falls to (cold start: 0). With 0, self-play ends in a policy that is easy to exploit."""
    kl_weight: NonNegative = 0.1
    """Weight of the divergence from the policy that played the rollout (ppo only; cold start: 0)."""
    average: Share = 0.05
    """The policy that is saved is a moving average of the weights, over this share of the run so far."""
    value_weight: NonNegative = 2.0
    """Weight of the value loss."""
    max_grad_norm: Positive = 1.0
    """Gradients are clipped to this norm."""

    exploration: Annotated[Share, Field(gt=0)] = 0.1
    """The share of the budget over which the chance of a random action falls from 1 (vdn and qmix)."""
    final_epsilon: Share = 0.05
    """What that chance falls to."""

    imitate: str | None = None
    """A warm start: this policy labels the states that the learner visits (default: utility, in a new league)."""
    imitate_steps: NonNegativeInt = 4_000_000
    """Agent-steps over which imitation fades out. With 0, a league gets no teacher by default (ppo only)."""
    imitate_floor: NonNegative = 0.01
    """What its weight fades to. It keeps the learner on course where no action has a clear advantage."""

    baselines: tuple[str, ...] = ("tricks", "utility")
    """The league's fixed members."""
    self_play: Share | None = 0.75
    """The league's share of self-play. With None, all selves together count as one baseline."""
    snapshots: NonNegativeInt = 3
    """Past selves that the league keeps. With 0 there is no self-play, only a mix of the baselines."""
    snapshot_every: PositiveInt = 40
    """Updates between snapshots."""

    evaluations: NonNegativeInt = 10
    """Evaluations, each with a kept checkpoint, spread evenly over the budget."""
    evaluation_games: NonNegativeInt = 200
    """Games per opponent in each, or 0 to keep only the checkpoint."""
    gauntlet_games: NonNegativeInt = 200
    """Games per opponent in the gauntlet that is printed at the end, or 0 for none."""
    save_seconds: NonNegative = 20.0
    """Seconds between saves of the state that --resume needs."""

    device: Annotated[str, BeforeValidator(lambda name: f"cuda:{name}" if isinstance(name, int) else name)] = "auto"
    """Where updates run: auto, cpu, cuda, cuda:N or mps."""
    precision: Literal["float32", "bfloat16"] | None = None
    """Of a built-in network's products in training (default: bfloat16 for ppo without Ray, if the CPU has it)."""
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Cores to use (default: all, and on a Ray worker one)."""
    ray: str | None = None
    """Collect rollouts on Ray: "local", or a cluster's address (ppo only)."""
    workers: PositiveInt = 2
    """Ray workers, which share the worlds between them."""


def validated(kind: type[Kind], values: object, strict: bool = False) -> Kind:
    """`values` as a `kind`, or an InputError that names the first wrong one."""
    from fogline.envs.support.errors import InputError

    try:
        return TypeAdapter(kind).validate_python(values, strict=strict)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['msg'].replace('Input should', 'must')}, not {reprlib.repr(first['input'])}"
        place = ".".join(map(str, first["loc"])) or "its content"
        raise InputError(f"{place} {'is missing' if first['type'] == 'missing' else cause}") from None


def settled(setting: str, value: Any) -> Any:
    """A setting's value, in lower case if it is one of Fogline's own words, and no path or name of code."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    is_choice = setting in _CHOICES and (":" not in word or setting == "device")
    return word if is_choice or (setting == "opponent" and word in (LEAGUE, SELF)) else value


def checked(settings: dict[str, Any]) -> TrainConfig:
    """The configuration with these settings, or an InputError that names the wrong one."""
    from fogline.envs.support.errors import InputError, unknown

    defaults = {field.name: field.default for field in fields(TrainConfig)}
    for name, value in settings.items():
        if name not in defaults:
            raise unknown("training setting", name, defaults)
        if isinstance(value, bool) and not isinstance(defaults[name], bool):  # pydantic would take it for 0 or 1.
            raise InputError(f"{name} cannot be {value}")
    config = validated(TrainConfig, {name: settled(name, value) for name, value in settings.items()})
    if config.minutes is not None and config.steps is not None:
        raise InputError("give a budget in minutes or in steps, not both")
    if config.opponent == LEAGUE and not (config.baselines or config.snapshots):
        raise InputError("a league needs members: give it baselines, or snapshots above 0")
    if config.network is not None and ":" not in config.network and config.network not in NETWORKS:
        raise InputError(f"{unknown('network', config.network, NETWORKS)}, or module:Class")
    if config.algo != "ppo":
        own = {"critic": "state" if config.algo in ("mappo", "qmix") else "observation"}
        for name in ("critic", "blind", "imitate", "ray", *["memory"] * (config.algo == "sb3")):
            if (value := getattr(config, name)) not in (defaults[name], own.get(name)):
                raise InputError(f"{name}={value!r} needs the ppo algorithm; {config.algo} does not support it")
    return config
