"""The settings that every algorithm has. Each algorithm's file adds its own."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, Self, dataclass_transform, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, TypeAdapter

from fogline.envs.policies.trained_on import Sides, checked_pair
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.by_team import BY_TEAM, is_pair, plain
from fogline.envs.support.errors import InputError, unknown
from fogline.training.settings.checks import NonNegative, Positive, Share, validated

DEFAULT_MINUTES = 3.0
HIDDEN = 128
_FEWEST_UPDATES = 40  # in a budget of steps, unless the number of worlds is given
LEAGUE, SELF = "league", "self"
NETWORKS = ("skill", "team", "entity", "mlp")
POLICY_SETTINGS = ("opponent", "baselines", "allies", "imitate")  # each names one policy or several

# Names that match in any letter case, as in scenario files.
_CHOICES = (
    *("preset", "algo", "network", "observation", "reward", "critic", "optimizer"),
    *("maps", "kits", "backend", "device", "precision"),
)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Fields:
    """Each subclass is a frozen dataclass. A new default for an inherited field needs no annotation."""

    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)

    def __init_subclass__(cls) -> None:
        inherited = get_type_hints(cls, include_extras=True)
        values = {name: value for name, value in vars(cls).items() if isinstance(value, int | float | str | tuple)}
        kinds = {name: inherited.get(name, type(value)) for name, value in values.items() if name[0] != "_"}
        cls.__annotations__ = cls.__annotations__ | kinds
        dataclass(frozen=True, kw_only=True)(cls)


class Settings(_Fields):
    """The settings that every algorithm has. Each is a keyword of `train`, and an option of `fogline train`.

    The defaults shown here are PPO's, except that PPO's `shaping` is 8. Another algorithm or a preset may replace them.
    The values in force are in `run.config["settings"]`.

    Training repeats one cycle, called an *update*: it plays many games at once for `horizon` ticks, which gives the
    *rollouts*, and then takes a gradient step on each minibatch of their samples. An *agent-step* is one tick of one
    learning unit, dead or alive. The *budget* is `minutes` or `steps`, and schedules follow the share of it that has
    been used.

    To give your own algorithm settings, subclass the `Settings` of the algorithm that it derives from. Each subclass
    becomes a frozen dataclass, and the docstring under a field is its help in `fogline train --help-all`.
    """

    preset: str | None = None
    """The preset that supplies the settings which you don't give. By default it suits `opponent` and `init`."""
    algo: str = "ppo"
    """ppo, ippo, mappo, vdn, qmix, sb3 (Stable-Baselines3's MaskablePPO), or your own class or module:Class."""
    opponent: str = LEAGUE
    """Any policy; "self" for pure self-play; or "league", the default: self-play, past selves and `baselines`."""
    minutes: Positive | None = None
    """The budget in minutes, a resumed run's past included (3 without any budget). Numba's compiling is not counted."""
    steps: PositiveInt | None = None
    """The budget in agent-steps, in place of `minutes`. A run exceeds it by less than one tick of its games."""
    seed: Annotated[int, Field(ge=0, le=2**32 - 1)] = 0
    """Seeds the weights, the games and every random draw."""
    init: str | None = None
    """Start from the weights of this checkpoint, run folder or champion, which may come from another scenario.

    The run inherits its network, observation, width, memory, vision and radio, unless you give others.
    """

    backend: str | None = None
    """The engine: numba (the default where it works) or numpy. Both play the same games."""
    maps: str | None = None
    """fixed (the scenario's own map), train or test (generated maps), or mixed (half fixed and half train).
    By default it is mixed in self-play and in the league, and the scenario's setting against a named opponent.
    """
    map_count: Annotated[int, Field(ge=1, le=1024)] | None = None
    """How many generated maps to train on (default: 256, or the scenario's own number if you give `maps`).
    Large maps allow fewer, and the run stores how many it has.
    """
    kits: str | None = None
    """fixed (the scenario's own kits), train or test (generated kits), or mixed (default: the scenario's setting)."""
    vision: Any = None
    """"fog" (shared sight), "private" or "full"; a dict by team name; or a pair, (learner, opponent).

    By default it is the scenario's, or that of `init` if the scenario states none.

    The first value of a pair is the learner's in any `seat`. Against itself and its past selves every team has that
    value, so it never learns under the second. Only with `algo="sb3"` do those selves get the second value, like any
    opponent. A dict by team is a rule of the game, so in self-play each team learns under its own value.
    """
    radio: Any = None
    """True, False, a number of symbols or a dict of a radio's settings; a dict by team name; or a pair.

    The default and a pair work as for `vision`. Every algorithm also trains what its units say.
    """
    mods: tuple[str, ...] = ()
    """Mods to add to every scenario, or the code of those that a scenario names.

    The `Run` that `train` returns carries their code, but the folder stores only their names. So give them again to
    resume the run, or to play its scenario from the folder. Other scenarios, `init` and an export don't need them.
    """
    max_cycles: PositiveInt | None = None
    """Truncate training games after this many ticks. The return is then bootstrapped from the last observation."""
    seat: NonNegativeInt = 0
    """The Team ID that the learner plays against others. Where the sides differ, it is also evaluated in that seat."""
    allies: tuple[str, ...] = ()
    """Policies that play the rest of the learner's team. One of them is drawn for each game.

    In self-play every team has such allies. The run's evaluations and its gauntlet are played beside them too.
    """
    learners: PositiveInt | None = None
    """How many of a team's units learn beside the allies, counted from its first unit (default: 1)."""
    observation: str | None = None
    """slots, entities, entities-v1, grid, or your own (default: the one that the network reads, or else slots)."""
    reward: str | None = None
    """The reward to learn from, in place of the scenario's: dense, or your own function or module:name."""
    shaping: NonNegative = 1.0
    """The factor on the scenario's rewards for damage, kills and objectives, at the start of the run."""
    final_shaping: NonNegative | None = None
    """That factor from 80 percent of the budget on. It moves there linearly (default: 1, or `shaping` if less)."""

    network: str | None = None
    """skill, team, entity, mlp, or your own class or module:Class.

    By default it is that of `init`, or else `skill` if the other settings allow it. See [the
    networks][fogline.agents.networks].
    """
    hidden: Annotated[int, Field(ge=8, le=8192)] | None = None
    """The width of a built-in network's two hidden layers (default: that of `init`, or else 128)."""
    memory: Annotated[int, Field(ge=0, le=8192)] | None = None
    """The width of a GRU that is added to a built-in network (default: that of `init`, or else 0 for none).

    In a game with tips, such as `recon`, `ppo` has 64 by default.
    """

    agents: PositiveInt = 6144
    """Units that learn at once, over all games. A small budget in steps lowers it, so as to make 40 updates."""
    worlds: PositiveInt | None = None
    """How many games are played at once, in place of `agents`."""
    horizon: PositiveInt = 16
    """The length of a rollout: the ticks that are played between two updates."""
    minibatch: Annotated[int, Field(ge=2)] = 4096
    """The approximate number of samples in a gradient step. A sample is one unit at one tick."""
    epochs: PositiveInt = 1
    """How many passes an update makes over its samples."""
    gamma: Share = 0.998
    """The discount per tick. With much less than 1, a learner that always loses learns to put off the defeat."""
    gae_lambda: Share = 0.75
    """The lambda of generalised advantage estimation, and of the returns."""
    optimizer: Literal["muon", "adam"] = "muon"
    """With "muon", Muon trains the hidden layers and Adam the other weights. With "adam", Adam trains them all."""
    learning_rate: Positive = 0.01
    """The learning rate at the start. It falls linearly over the budget, to no less than a fiftieth of this."""
    max_grad_norm: Positive = 1.0
    """Gradients are clipped to this norm."""
    average: Share = 0.05
    """The saved policy is a moving average of the weights over this share of the run so far. 0 turns that off."""

    baselines: tuple[str, ...] = ("tricks", "utility")
    """The league's fixed opponents, which may be any policies."""
    self_play: Share = 0.75
    """The share of the league's updates that are played against the learner itself or its past selves."""
    snapshots: NonNegativeInt = 3
    """How many past selves the league keeps. With 0 there is no self-play, only a mix of the baselines."""
    snapshot_every: PositiveInt = 40
    """Updates between two snapshots. A snapshot is a frozen copy of the learner, which becomes a past self."""

    evaluations: NonNegativeInt = 10
    """How many evaluations are spread evenly over the budget. Each keeps a checkpoint."""
    evaluation_games: NonNegativeInt = 200
    """Games against each fixed opponent in an evaluation, or 0 to keep only the checkpoint."""
    gauntlet_games: NonNegativeInt = 200
    """Games against each opponent of the gauntlet that is printed at the end, or 0 for no gauntlet."""
    save_seconds: NonNegative = 20.0
    """Seconds between saves of the state that resuming needs."""

    device: Annotated[str, BeforeValidator(lambda name: f"cuda:{name}" if isinstance(name, int) else name)] = "auto"
    """Where the gradient steps run: auto, cpu, cuda, cuda:N or mps. The games are played on the CPU.

    `auto` takes CUDA if a trial product works on it, and else the CPU.
    """
    precision: Literal["float32", "bfloat16"] | None = None
    """The precision of the hidden layers' matrix products in training. Weights, checkpoints and play are float32.
    The default is bfloat16 for ppo on a CPU with AVX-512 BF16 and without Ray, and else float32.
    """
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    """How many cores to use (default: all, and on a Ray worker one)."""
    ray: str | None = None
    """Collect the rollouts on Ray: "local", or a cluster's address."""
    workers: PositiveInt = 2
    """With `ray`, the number of workers, which share the games between them."""

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The settings with these values, or an InputError that names the wrong one. None means the default."""
        defaults = {field.name: field.default for field in fields(cls)}
        values = {name: settled(name, value) for name, value in values.items() if value is not None}
        for name, value in values.items():
            if name not in defaults:
                hints = [
                    f" (did you mean {close!r}?)"
                    for close in difflib.get_close_matches(name, defaults, n=1, cutoff=0.75)
                ]
                raise InputError(f"{values.get('algo', cls.algo)} has no setting {name!r}{''.join(hints)}")
            takes_flags = isinstance(defaults[name], bool) or name == "radio"
            if isinstance(value, bool) and not takes_flags:  # pydantic would take it for 0 or 1.
                raise InputError(f"{name} cannot be {value}")
        settings = validated(cls, values)
        if settings.minutes is not None and settings.steps is not None:
            raise InputError("give a budget in minutes or in steps, not both")
        if settings.opponent == LEAGUE and not (settings.baselines or settings.snapshots):
            raise InputError("a league needs members: give it baselines, or snapshots above 0")
        for option, pair in settings._pairs.items():
            if pair[0] != pair[1] and not (settings.policies()["opponent"] or settings.policies()["baselines"]):
                raise InputError(f"{option}={pair!r} is (learner, opponent): it needs an opponent other than 'self'")
        if settings.network is not None and not is_code(settings.network) and settings.network not in NETWORKS:
            raise InputError(f"{unknown('network', settings.network, NETWORKS)}, or module:Class")
        return settings

    @classmethod
    def known(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are settings of this class."""
        return {field.name: values[field.name] for field in fields(cls) if field.name in values}

    @classmethod
    def descriptions(cls) -> dict[str, str]:
        """The docstring under each setting, where its source can be read."""
        texts: dict[str, str] = {}
        for kind in reversed(cls.__mro__[:-2]):
            properties = TypeAdapter(kind).json_schema()["properties"]
            texts |= {name: each["description"] for name, each in properties.items() if "description" in each}
        return texts

    def completed(self, scenarios: Sequence[Scenario]) -> Self:
        """These settings, with the values filled in that follow from the others and from the run's `scenarios`."""
        return self if self.final_shaping is not None else replace(self, final_shaping=min(1.0, self.shaping))

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        """The settings that can have no effect in a run in these `scenarios`, each with a phrase for what it needs.

        `train` refuses a change to any of them. Override this to add your own.
        """
        needs = {}
        if not self.snapshots:
            needs["snapshot_every"] = "snapshots above 0"
        if not (self.snapshots and self.baselines):
            needs["self_play"] = "a league with both baselines and snapshots"
        if self.baselines and not self.self_play:
            needs |= dict.fromkeys(("snapshots", "snapshot_every"), "self_play above 0")
        if self.opponent != LEAGUE:
            needs |= dict.fromkeys(("baselines", "self_play", "snapshots", "snapshot_every"), "opponent='league'")
        if self.opponent == SELF:
            needs["seat"] = "an opponent other than 'self'"
        if all(scenario.maps == "fixed" for scenario in scenarios):
            needs["map_count"] = "generated maps, such as maps='mixed'"
        if not any(each.rewards.damage or each.rewards.kills or each.rewards.objective for each in scenarios):
            needs |= dict.fromkeys(("shaping", "final_shaping"), "a scenario that pays for more than the outcome")
        if self.reward == "dense":
            needs |= dict.fromkeys(("shaping", "final_shaping"), "a reward that reads the scenario's components")
        if is_code(self.network):
            needs["hidden"] = "a built-in network"
        if self.optimizer == "adam" and is_code(self.network):
            needs["precision"] = "optimizer='muon', or a built-in network"
        if self.agents > self.agents_in_budget:
            needs["agents"] = f"a budget of at least {self.agents * self.horizon * _FEWEST_UPDATES:,} steps"
        if self.worlds is not None:
            needs["agents"] = "no number of worlds"
        if self.ray is None:
            needs["workers"] = "ray"
        return needs

    @property
    def agents_in_budget(self) -> int:
        """`agents`, or fewer where a budget in steps would then have too few updates."""
        return min(self.agents, self.steps // (self.horizon * _FEWEST_UPDATES)) if self.steps else self.agents

    @property
    def plays_itself(self) -> bool:
        """Whether in some games every team learns."""
        in_league = self.snapshots > 0 and (self.self_play > 0 or not self.baselines)
        return self.opponent == SELF or (self.opponent == LEAGUE and in_league)

    def policies(self) -> dict[str, tuple[str, ...]]:
        """The names of the fixed policies that take part, by setting."""
        teacher = getattr(self, "imitate", None)
        return {
            "opponent": () if self.opponent in (LEAGUE, SELF) else (self.opponent,),
            "baselines": self.baselines if self.opponent == LEAGUE else (),
            "allies": self.allies,
            "imitate": (teacher,) if teacher else (),
        }

    def learners_in(self, scenario: Scenario, self_play: bool = False) -> dict[int, int]:
        """How many units learn in each learning team of `scenario`, by Team ID. With `self_play`, all teams learn."""
        teams = [team for team in range(len(scenario.teams)) if self_play or team == self.seat]
        return {team: self.learners or scenario.teams[team].size for team in teams}

    def seated_in(self, scenario: Scenario) -> Scenario:
        """The scenario with the run's `vision` and `radio`."""
        for_all = {option: getattr(self, option) for option in BY_TEAM if option not in self._pairs}
        return Sides(load_scenario(scenario, **for_all), self._pairs).seated([self.seat])

    def among_selves(self, scenario: Scenario) -> Scenario:
        """Such a scenario as the learner plays it against itself and its past selves."""
        own: dict[str, Any] = {"vision": scenario.visions[self.seat], "radio": scenario.radios[self.seat] or False}
        return load_scenario(scenario, **{option: own[option] for option in self._pairs})

    @property
    def _pairs(self) -> dict[str, tuple[Any, Any]]:
        return {option: value for option in BY_TEAM if is_pair(value := getattr(self, option))}

    def ticks(self, steps_taken: int, agents: int) -> int:
        """The length of the next rollout of so many `agents`, after `steps_taken`. The last ends with the budget."""
        return self.horizon if self.steps is None else min(self.horizon, math.ceil((self.steps - steps_taken) / agents))

    def as_json(self) -> dict[str, Any]:
        """Every setting, as the plain values that `config.json` holds."""
        return TypeAdapter(type(self)).dump_python(self, mode="json")


def is_code(name: str | None) -> bool:
    """Whether an algorithm, a network, an observation or a reward is a user's own."""
    return ":" in (name or "")


def settled(setting: str, value: Any) -> Any:
    """A setting's value, in lower case if it is one of Fogline's own words, and no path or name of code."""
    if setting in BY_TEAM:
        return checked_pair(setting, plain(value)) if is_pair(value) else plain(value)
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    is_choice = setting in _CHOICES and (not is_code(word) or setting == "device")
    return word if is_choice or (setting == "opponent" and word in (LEAGUE, SELF)) else value
