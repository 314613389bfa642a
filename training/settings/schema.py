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
    """Everything about a run but its scenario and its folder."""

    preset: str | None = None
    """self-play, versus, cold-start, fine-tune or best-response: values for the settings that are not given."""
    algo: str = "ppo"
    """ppo, ippo, mappo, vdn, qmix, sb3 (MaskablePPO from Stable-Baselines3), or module:Class."""
    opponent: str = LEAGUE
    """"league": mostly self-play, with past selves and the baselines; "self": only self-play; or any policy."""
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
    """Generated maps to train on (default: 256, or with --maps the scenario's own number; fewer of large maps)."""
    kits: str | None = None
    """fixed, generated ones: train or test, or mixed: half fixed and half train (default: the scenario's)."""
    vision: Any = None
    """fog, full or private; a table by team; or a pair, (learner, opponent) (default: that of --init)."""
    radio: Any = None
    """True, False or a radio's settings; a table by team; or a pair, (learner, opponent) (default: that of --init)."""
    mods: tuple[str, ...] = ()
    """Mods to add, or the code of those that the scenario names. The run keeps only their names."""
    max_cycles: PositiveInt | None = None
    """Truncate training games after this many ticks."""
    seat: NonNegativeInt = 0
    """The Team ID that the learner plays against others. Where the sides differ, it is also scored in that seat."""
    allies: tuple[str, ...] = ()
    """Policies that play the rest of the learner's team. One is drawn for each game."""
    learners: PositiveInt | None = None
    """How many of a team's units learn beside the allies (default: 1)."""
    observation: str | None = None
    """slots, entities, entities-v1, grid or module:name (default: the network's own, or else slots)."""
    reward: str | None = None
    """dense or module:name, in place of the scenario's reward."""
    shaping: NonNegative = 1.0
    """Multiplies the shaped components of the scenario's reward at the start."""
    final_shaping: NonNegative | None = None
    """The same in the last fifth of the budget (default: 1, or as at the start if that is less)."""

    network: str | None = None
    """skill, team, entity, mlp or module:Class (default: that of --init, or skill if the other settings allow)."""
    hidden: Annotated[int, Field(ge=8, le=8192)] | None = None
    """Width of the two hidden layers (default: that of --init, or else 128)."""
    memory: Annotated[int, Field(ge=0, le=8192)] | None = None
    """Width of a recurrent memory (default: that of --init, or else 0 for none)."""

    agents: PositiveInt = 6144
    """Units that learn at once. By default a small --steps has fewer, so that it still makes many updates."""
    worlds: PositiveInt | None = None
    """Games at once, in place of --agents."""
    horizon: PositiveInt = 16
    """Ticks collected between updates."""
    minibatch: Annotated[int, Field(ge=2)] = 4096
    """Samples in a gradient step."""
    epochs: PositiveInt = 1
    """Passes over each rollout."""
    gamma: Share = 0.998
    """Discount per tick. With much less, a learner that always loses learns to put off the defeat."""
    gae_lambda: Share = 0.75
    """The lambda of generalised advantage estimation, and of the returns."""
    optimizer: Literal["muon", "adam"] = "muon"
    """"muon" orthogonalises the steps of the hidden layers, and leaves the rest to Adam."""
    learning_rate: Positive = 0.01
    """At the start. It falls linearly over the budget."""
    max_grad_norm: Positive = 1.0
    """Gradients are clipped to this norm."""
    average: Share = 0.05
    """The policy that is saved is a moving average of the weights, over this share of the run so far."""

    baselines: tuple[str, ...] = ("tricks", "utility")
    """The league's fixed members."""
    self_play: Share = 0.75
    """The league's share of self-play."""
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
    """Collect rollouts on Ray: "local", or a cluster's address."""
    workers: PositiveInt = 2
    """Ray workers, which share the worlds between them."""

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
        """With the values that follow from the others, and from the scenarios."""
        return self if self.final_shaping is not None else replace(self, final_shaping=min(1.0, self.shaping))

    def unused(self, scenarios: Sequence[Scenario]) -> dict[str, str]:
        """The settings that can have no effect in this run, each with what it needs. To change one is refused."""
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
        """How many units learn in each learning team, by Team ID."""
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
        """The length of the next rollout of so many agents. The last one ends with a budget in steps."""
        return self.horizon if self.steps is None else min(self.horizon, math.ceil((self.steps - steps_taken) / agents))

    def as_json(self) -> dict[str, Any]:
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
