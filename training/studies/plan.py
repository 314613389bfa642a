"""What a study is asked to do, checked before any of it is done."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from fogline.agents.code import code_name
from fogline.envs import Scenario, load_scenario, make_policy, policy_name
from fogline.envs.support.errors import InputError, whole_number
from fogline.training.config import LEAGUE, SELF, TrainConfig, validated
from fogline.training.evaluation.gauntlet import OPPONENTS
from fogline.training.runs.folder import CONFIG
from fogline.training.studies.protocols import Protocol
from fogline.training.studies.records import Findings, Terms, runs_of
from fogline.training.trainer.request import listed_scenarios, read_settings

_YARDSTICK = "goap-v0"
_OWN_SETTINGS = ("seed", "out", "resume", "progress", "evaluations", "evaluation_games", "gauntlet_games")


@dataclass(frozen=True)
class Plan:
    methods: dict[str, dict[str, Any]]  # the settings of `train`, as given
    configs: dict[str, TrainConfig]
    scenarios: dict[str, Scenario]
    seeds: list[int]
    terms: Terms
    budgets: dict[str, int] | None = None  # a protocol's, by scenario

    def settings(self, method: str, scenario: str) -> dict[str, Any]:
        return self.methods[method] | ({"steps": self.budgets[scenario]} if self.budgets else {})

    def findings(self, stored: Findings | None, place: Path) -> Findings:
        """What is known so far. Methods, scenarios and seeds may be added to a study, but none may change."""
        methods = {name: _described(given, self.configs[name]) for name, given in self.methods.items()}
        digests = {name: _digest(scenario) for name, scenario in self.scenarios.items()}
        if stored is None:
            return Findings(terms=self.terms, methods=methods, scenarios=digests)
        _refuse_change(place, "judges with", stored.terms.model_dump(), self.terms.model_dump())
        judged = {trial.method for trial in stored.trials}
        for name in stored.methods.keys() & methods.keys():
            if name in judged or any(runs_of(place, name).glob(f"*/*/{CONFIG}")):
                _refuse_change(place, f"trained {name!r} with", stored.methods[name], methods[name])
        for name, digest in digests.items():
            if stored.scenarios.get(name, digest) != digest:
                raise InputError(f"the study in {place} has a {name} with other values: rename it, or change --out")
        return stored.model_copy(update={"methods": stored.methods | methods, "scenarios": stored.scenarios | digests})


def planned(
    methods: Any,
    scenarios: Any,
    seeds: Any,
    protocol: Protocol | None,
    judging: dict[str, Any],
    shared: dict[str, Any],
) -> Plan:
    """`judging` holds the terms that the user gave, and `shared` the settings of all methods."""
    if not (methods and isinstance(methods, Mapping) and all(isinstance(each, Mapping) for each in methods.values())):
        raise InputError('methods must map names to settings, as in {"ippo": {"algo": "ippo"}}')
    given = {str(name): shared | dict(settings) for name, settings in methods.items()}
    configs = {}
    for name, settings in given.items():
        try:
            configs[name] = _config(settings, protocol)
        except InputError as error:
            raise InputError(f"method {name!r}: {error}") from error
    if protocol:
        given = {name: settings | protocol.settings for name, settings in given.items()}
    if scenarios is None and protocol is None:
        raise InputError("a study needs scenarios, or a protocol")
    loaded = [load_scenario(each) for each in listed_scenarios(scenarios or (protocol and list(protocol.budgets)))]
    if len(by_name := {each.name: each for each in loaded}) < len(loaded):
        raise InputError("two of the scenarios have the same name")
    if protocol is None:
        return Plan(given, configs, by_name, _seeds(5 if seeds is None else seeds), _terms(configs.values(), judging))
    if judging:
        raise InputError(f"the protocol {protocol.terms.protocol} fixes {', '.join(judging)}")
    if strangers := [name for name in by_name if name not in protocol.budgets or by_name[name] != load_scenario(name)]:
        raise InputError(f"{protocol.terms.protocol} has only {', '.join(protocol.budgets)}, not this {strangers[0]}")
    chosen = _seeds(protocol.seeds if seeds is None else seeds)
    return Plan(given, configs, by_name, chosen, protocol.terms, protocol.budgets)


def _config(settings: dict[str, Any], protocol: Protocol | None) -> TrainConfig:
    if own := [name for name in _OWN_SETTINGS if name in settings]:
        raise InputError(f"a study sets {own[0]} itself")
    if protocol and (budget := [name for name in ("steps", "minutes") if name in settings]):
        raise InputError(f"the protocol fixes the budget, so give no {budget[0]}")
    fixed = protocol.settings if protocol else {}
    if changed := [name for name, value in fixed.items() if settings.get(name, value) != value]:
        raise InputError(f"the protocol fixes {changed[0]} at {fixed[changed[0]]!r}")
    config = read_settings({name: value for name, value in settings.items() if name != "callback"} | fixed).config()
    if protocol and config.maps == "test":
        raise InputError("under a protocol, nothing trains on the test maps")
    return config


def _terms(configs: Iterable[TrainConfig], judging: dict[str, Any]) -> Terms:
    """Methods that all train against one opponent are judged by it. Others face the gauntlet on unseen maps."""
    opponents, maps, visions = map(
        set, zip(*((each.opponent, each.maps, each.vision) for each in configs), strict=True)
    )
    if len(visions) > 1:
        raise InputError("all methods are judged under one vision: to compare visions, list a scenario for each")
    common = len(opponents) == 1 and not opponents & {LEAGUE, SELF}
    opponent = judging.get("against", next(iter(opponents)) if common else list(OPPONENTS)[-1])
    if not isinstance(opponent, str):
        raise InputError(f"against takes the name of a policy or of a gauntlet, not {opponent!r}")
    if opponent not in OPPONENTS:
        make_policy(opponent := policy_name(opponent))
    terms = {
        "opponent": opponent,
        "yardstick": _YARDSTICK if opponent in OPPONENTS else opponent,
        "maps": None if common and maps <= {None, "fixed"} else "test",
        "vision": visions.pop(),
        "games": (games := judging.get("games", 200 if opponent in OPPONENTS else 1000)),
        "curve_games": min(whole_number("games", games, 1), 200),
        "points": judging.get("points", 8),
        "best_response": judging.get("best_response", 0),
    }
    return validated(Terms, terms)


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Integral) or not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds, 1, 10_000)))
    if not (chosen := sorted({whole_number("a seed", seed, 0, 2**32 - 1) for seed in seeds})):
        raise InputError("the list of seeds is empty")
    return chosen


def _described(given: dict[str, Any], config: TrainConfig) -> dict[str, Any]:
    """The settings that shape its result, as JSON holds them."""
    settings = {name: value for name, value in asdict(config).items() if name in given}
    settings |= {"callback": code_name(given["callback"])} if given.get("callback") else {}
    return json.loads(json.dumps(settings))


def _digest(scenario: Scenario) -> str:
    return hashlib.sha256(scenario.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def _refuse_change(place: Path, deed: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    for name in old | new:
        if old.get(name) != new.get(name):
            raise InputError(
                f"the study in {place} {deed} {name}={old.get(name)!r}, not {new.get(name)!r}: "
                "choose another --out, or give a changed method another name"
            )
