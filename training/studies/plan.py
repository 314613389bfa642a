"""What a study is asked to do, checked before any of it is done."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from fogline.agents.code import code_name
from fogline.envs import Scenario, load_scenario, make_policy, policy_name
from fogline.envs.policies.trained_on import sides_differ, sides_for
from fogline.envs.scenario.by_team import BY_TEAM
from fogline.envs.support.errors import InputError, whole_number
from fogline.training.evaluation.allies import checked_learners
from fogline.training.evaluation.conditions import mod_text
from fogline.training.evaluation.gauntlet import OPPONENTS
from fogline.training.identity.digests import mods_digest, policy_digest, scenario_digest
from fogline.training.identity.fingerprint import fingerprint
from fogline.training.runs.folder import CONFIG
from fogline.training.settings.checks import validated
from fogline.training.settings.schema import SELF, Settings, settled
from fogline.training.studies.opposition import common_opposition, refuse_other_opposition
from fogline.training.studies.protocols import Protocol
from fogline.training.studies.records import TRAIN_ON, VERSION, Findings, Terms, Trial, runs_of
from fogline.training.studies.team_mates import TeamMates, judged_team_mates, policies_digest
from fogline.training.trainer.own_code import SETTINGS
from fogline.training.trainer.request import Request, listed_scenarios
from fogline.training.trainer.starting import started

_YARDSTICK = "goap-v0"
_OWN_SETTINGS = ("seed", "out", "resume", "progress", "evaluations", "evaluation_games", "gauntlet_games")
_ADVICE = "choose another --out, or give a changed method another name"


@dataclass(frozen=True)
class Method:
    settings: dict[str, Any]  # those of `train`, as given
    config: Settings  # the same, checked, and with the vision and the radio in force
    opponent: Any  # what its one opponent is made from; None for a league or self-play
    fingerprints: dict[str, str | None]  # of the settings that are policies or a user's code, and of `train_on`
    lineup: TeamMates  # in training
    train_on: tuple[Scenario, ...]  # empty if it has a run of its own in each scenario that judges
    effective: frozenset[str]  # the settings, given or not, that can have an effect on any of its runs

    @classmethod
    def of(
        cls,
        settings: dict[str, Any],
        scenarios: list[Scenario],
        train_on: tuple[Scenario, ...] = (),
        defaults: Mapping[str, Any] | None = None,
    ) -> "Method":
        """`defaults` are those of the protocol."""
        settings = {name: value for name, value in settings.items() if value is not None}
        request = Request.of({**(defaults or {}), **settings, "callback": None})
        starts = [started(request, group) for group in ([train_on] if train_on else zip(scenarios))]
        start = starts[0]
        in_force = {option: getattr(start.settings, option) for option in BY_TEAM}
        config = replace(start.algorithm.Settings.checked(request.given), **in_force)
        specs = {
            setting: [own[name] for name in start.settings.policies()[setting]] for setting, own in start.specs.items()
        }
        code = {name: getattr(request.code, name) for name in SETTINGS} | {"callback": settings.get("callback")}

        fingerprints = {"init": policy_digest(config.init)} if config.init else {}
        for setting in (name for name in specs if name in request.given and specs[name]):
            several = isinstance(request.given[setting], tuple)
            fingerprints[setting] = policies_digest(specs[setting]) if several else policy_digest(specs[setting][0])
        fingerprints |= {
            name: fingerprint(each, files=name != "callback") for name, each in code.items() if each is not None
        }
        if train_on:
            fingerprints[TRAIN_ON] = ",".join(map(scenario_digest, train_on))
        if (of_mods := mods_digest(*train_on)) != "":
            fingerprints["mods"] = of_mods
        lineup = TeamMates(tuple(specs["allies"]), start.settings.learners)
        unused = set.intersection(*(set(each.settings.unused(each.scenarios)) for each in starts))
        effective = frozenset({*config.as_json(), "callback", TRAIN_ON} - unused)
        return cls(settings, config, next(iter(specs["opponent"]), None), fingerprints, lineup, train_on, effective)

    @property
    def options(self) -> dict[str, Any]:
        """The `vision` and the `radio` with which it is judged."""
        return {option: getattr(self.config, option) for option in BY_TEAM}

    def sides_differ_in(self, scenario: Scenario) -> bool:
        return sides_differ(sides_for([], [], scenario, **self.options).scenario)

    def described(self) -> dict[str, Any]:
        """The settings that shape its result, as JSON holds them."""
        values = {name: value for name, value in self.config.as_json().items() if name in self.settings}
        values |= {"callback": code_name(self.settings["callback"])} if self.settings.get("callback") else {}
        values |= {TRAIN_ON: [each.name for each in self.train_on]} if self.train_on else {}
        if mods := [mod_text(mod) for each in self.train_on for mod in each.mods]:
            values["mods"] = list(dict.fromkeys(mods))
        return json.loads(json.dumps(values))


@dataclass(frozen=True)
class Plan:
    methods: dict[str, Method]
    scenarios: dict[str, Scenario]
    seeds: list[int]
    terms: Terms
    judge: Any = None  # what the one judging policy is made from; None for a gauntlet
    protocol: Protocol | None = None
    allies: tuple[Any, ...] = ()  # what each of `terms.beside` is made from
    mod_fingerprints: dict[str, str | None] = field(default_factory=dict)  # as in `Findings`

    def groups(self) -> Iterator[tuple[str, list[str]]]:
        """Each method, with each group of scenarios that judge the same runs of it."""
        for name, method in self.methods.items():
            groups = [list(self.scenarios)] if method.train_on else [[scenario] for scenario in self.scenarios]
            yield from ((name, group) for group in groups)

    def settings(self, method: str, scenario: str) -> dict[str, Any]:
        if self.protocol is None:
            return self.methods[method].settings
        of_protocol = self.protocol.defaults(type(self.methods[method].config)) | {
            "steps": self.protocol.budgets[scenario]
        }
        return of_protocol | self.methods[method].settings

    def findings(self, stored: Findings | None, place: Path, assume_unchanged: bool = False) -> Findings:
        """What is known so far. Methods, scenarios and seeds may be added to a study, but none may change."""
        wanted = Findings(
            terms=self.terms,
            methods={name: method.described() for name, method in self.methods.items()},
            scenarios={name: scenario_digest(scenario) for name, scenario in self.scenarios.items()},
            judge_fingerprint=None if self.judge is None else policy_digest(self.judge),
            beside_fingerprint=policies_digest(self.allies) if self.allies else None,
            fingerprints={name: method.fingerprints for name, method in self.methods.items()},
            mod_fingerprints=self.mod_fingerprints,
        )
        if stored is None:
            return wanted

        _refuse_change(f"the study in {place} judges with", _judging(stored), _judging(wanted), assume_unchanged)
        refuse_other_opposition(place, stored.terms, self.terms, self.scenarios.values())
        if None not in (stored.terms.seat, self.terms.seat) and stored.terms.seat != self.terms.seat:
            raise InputError(f"the study in {place} judges in seat {stored.terms.seat}: choose another --out")
        judged = {trial.method for trial in stored.trials}
        for name in stored.methods.keys() & wanted.methods.keys():
            if name in judged or any(runs_of(place, name).glob(f"*/*/{CONFIG}")):
                old, new = (_Settings(each.methods[name], each.fingerprints.get(name, {})) for each in (stored, wanted))
                # A stored setting that had no effect would be refused if it were given again, so it may be left out.
                compared = self.methods[name].effective | new.values.keys()
                old = old._replace(values={key: value for key, value in old.values.items() if key in compared})
                _refuse_other_scenarios(f"the study in {place} trained {name!r}", old, new)
                _refuse_change(f"the study in {place} trained {name!r} with", old, new, assume_unchanged)
        for name, digest in wanted.scenarios.items():
            if stored.scenarios.get(name, digest) != digest:
                raise InputError(f"the study in {place} has a {name} with other values: rename it, or change --out")
        if not assume_unchanged:
            _refuse_other_mods(place, stored, wanted)
        growing = ("methods", "scenarios", "fingerprints", "mod_fingerprints")
        grown = {key: getattr(stored, key) | getattr(wanted, key) for key in growing}
        renewed = {key: getattr(wanted, key) for key in ("judge_fingerprint", "beside_fingerprint")}
        return stored.model_copy(update=grown | renewed | {"version": VERSION, "trials": self._with_visions(stored)})

    def _with_visions(self, stored: Findings) -> list[Trial]:
        """Its trials. One from before version 3 lacks its vision, which was that of the terms."""
        visions = {name: stored.terms.vision or scenario.vision for name, scenario in self.scenarios.items()}
        return [
            trial if trial.vision else trial.model_copy(update={"vision": visions.get(trial.scenario)})
            for trial in stored.trials
        ]


def planned(
    methods: Any,
    scenarios: Any,
    seeds: Any,
    protocol: Protocol | None,
    judging: dict[str, Any],
    shared: dict[str, Any],
    load: Callable[[Any], Scenario] = load_scenario,
) -> Plan:
    """`judging` holds the terms that the user gave, and `shared` the settings of all methods."""
    if not (methods and isinstance(methods, Mapping) and all(isinstance(each, Mapping) for each in methods.values())):
        raise InputError('methods must map names to settings, as in {"ippo": {"algo": "ippo"}}')
    if scenarios is None and protocol is None:
        raise InputError("a study needs scenarios, or a protocol")
    if protocol is not None and shared.get("mods"):
        raise InputError("the protocol fixes the rules, so give no mods")
    loaded = _loaded(scenarios or (protocol and list(protocol.budgets)), shared.get("mods"), load)
    if len(by_name := {each.name: each for each in loaded}) < len(loaded):
        raise InputError("two of the scenarios have the same name")
    checked = {}
    for name, settings in methods.items():
        try:
            if "mods" in settings and (shared | dict(settings)).get(TRAIN_ON) is None:
                raise InputError(
                    "all methods are judged in the same games, so give mods to the whole study; "
                    f"or, to only train with these, give the method a {TRAIN_ON} too"
                )
            checked[str(name)] = _method(shared | dict(settings), loaded, protocol, load)
        except InputError as error:
            raise InputError(f"method {str(name)!r}: {error}") from error
    if protocol is None:
        trained = [method.lineup for method in checked.values()]
        lineup = judged_team_mates(trained, judging.get("beside"), judging.get("beside_learners"))
        terms, judge = _terms(list(checked.values()), loaded, judging, lineup)
        for scenario in loaded:
            _check_teams(scenario, terms, any(method.sides_differ_in(scenario) for method in checked.values()))
        of_mods = {name: digest for name, each in by_name.items() if (digest := mods_digest(each)) != ""}
        chosen = _seeds(5 if seeds is None else seeds)
        return Plan(checked, by_name, chosen, terms, judge, allies=lineup.allies, mod_fingerprints=of_mods)
    if judging:
        raise InputError(f"the protocol {protocol.terms.protocol} fixes {', '.join(judging)}")
    if strangers := [name for name in by_name if name not in protocol.budgets or by_name[name] != load_scenario(name)]:
        raise InputError(f"{protocol.terms.protocol} has only {', '.join(protocol.budgets)}, not this {strangers[0]}")
    judge = None if protocol.terms.opponent in OPPONENTS else protocol.terms.opponent
    chosen = _seeds(protocol.seeds if seeds is None else seeds)
    return Plan(checked, by_name, chosen, protocol.terms, judge, protocol)


def _loaded(specs: Any, mods: Any, load: Callable[[Any], Scenario]) -> list[Scenario]:
    """The scenarios carry the mods and their code, so `train` is not given those again."""
    return [load_scenario(load(each), mods=mods or None) for each in listed_scenarios(specs)]


def _method(
    settings: dict[str, Any], scenarios: list[Scenario], protocol: Protocol | None, load: Callable[[Any], Scenario]
) -> Method:
    if own := [name for name in _OWN_SETTINGS if name in settings]:
        raise InputError(f"a study sets {own[0]} itself")
    train_on, mods = settings.pop(TRAIN_ON, None), settings.pop("mods", None)
    if protocol is None:
        return Method.of(settings, scenarios, () if train_on is None else tuple(_loaded(train_on, mods, load)))
    if train_on is not None:
        raise InputError(f"under a protocol, a run trains in the scenario that judges it, so give no {TRAIN_ON}")
    if budget := [name for name in ("steps", "minutes") if name in settings]:
        raise InputError(f"the protocol fixes the budget, so give no {budget[0]}")
    given = {name: value for name, value in settings.items() if value is not None}
    request = Request.of(protocol.settings | given | {"callback": None})
    defaults = protocol.defaults(request.code.algorithm(request.given.get("algo", Settings.algo)).Settings)
    config = started(replace(request, given=defaults | request.given), scenarios[:1]).settings
    for name, value in protocol.settings.items():
        if name in request.objects or getattr(config, name, None) != value:
            raise InputError(f"the protocol fixes {name} at {value!r}")
    if config.radio not in (None, False):
        raise InputError("the protocol fixes the rules, so give no radio")
    if config.allies:
        raise InputError("under a protocol, a method plays its whole team, so give no allies")
    if config.maps == "test":
        raise InputError("under a protocol, nothing trains on the test maps")
    return Method.of(settings | protocol.settings, scenarios, defaults=defaults)


def _terms(
    methods: list[Method], scenarios: list[Scenario], judging: dict[str, Any], lineup: TeamMates
) -> tuple[Terms, Any]:
    """Methods that all train against one opponent are judged by it. Others face the gauntlet on unseen maps."""
    opposition = common_opposition((method.options for method in methods), scenarios)
    seats = {method.config.seat for method in methods if method.config.opponent != SELF}
    if len(seats) > 1 and any(method.sides_differ_in(each) for method in methods for each in scenarios):
        raise InputError("where the sides differ, all methods are judged in one seat: make a study for each")
    common = _common_opponent(methods)
    judge = judging.get("against", list(OPPONENTS)[-1] if common is None else common)
    is_gauntlet = isinstance(judge, str) and judge.lower() in OPPONENTS
    if not is_gauntlet:
        make_policy(judge)
    name = judge.lower() if is_gauntlet else policy_name(judge)
    terms = {
        "opponent": name,
        "yardstick": _YARDSTICK if is_gauntlet else name,
        "maps": None if common is not None and all(each.config.maps in (None, "fixed") for each in methods) else "test",
        "kits": None if all(each.config.kits in (None, "fixed") for each in methods) else "test",
        **opposition,
        "seat": seats.pop() if len(seats) == 1 else None,
        "beside": lineup.names(),
        "beside_learners": lineup.learners,
        "games": (games := judging.get("games", 200 if is_gauntlet else 1000)),
        "curve_games": min(whole_number("games", games, 1), 200),
        "points": judging.get("points", 8),
        "best_response": judging.get("best_response", 0),
    }
    return validated(Terms, terms), None if is_gauntlet else judge


def _check_teams(scenario: Scenario, terms: Terms, in_one_seat: bool) -> None:
    """Refuse a scenario that lacks the seat to judge in, or a unit for the allies."""
    teams = list(range(len(scenario.teams)))
    if terms.seat is not None and in_one_seat:
        teams = [whole_number(f"the seat in {scenario.name}", terms.seat, 0, teams[-1])]
    checked_learners(scenario, teams, bool(terms.beside), terms.beside_learners)


def _common_opponent(methods: list[Method]) -> Any:
    identities = {method.fingerprints.get("opponent") or id(method.opponent) for method in methods}
    return methods[0].opponent if len(identities) == 1 else None


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Integral) or not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds, 1, 10_000)))
    if not (chosen := sorted({whole_number("a seed", seed, 0, 2**32 - 1) for seed in seeds})):
        raise InputError("the list of seeds is empty")
    return chosen


class _Settings(NamedTuple):
    values: Mapping[str, Any]
    fingerprints: Mapping[str, str | None]  # of some of them


def _judging(findings: Findings) -> _Settings:
    has_fingerprint = findings.version > 1 and findings.terms.opponent not in OPPONENTS
    judges = ("opponent", "yardstick") if has_fingerprint else ()
    fingerprints = dict.fromkeys(judges, findings.judge_fingerprint)
    fingerprints |= {"beside": findings.beside_fingerprint} if findings.terms.beside else {}
    return _Settings(findings.terms.model_dump(exclude={"seat", *BY_TEAM}), fingerprints)


def _refuse_other_mods(place: Path, stored: Findings, wanted: Findings) -> None:
    for name, digest in wanted.mod_fingerprints.items():
        if name in stored.scenarios and (digest is None or digest != stored.mod_fingerprints.get(name)):
            cause = "state cannot be read" if digest is None else "files, state or code have changed since"
            raise InputError(
                f"the study in {place} plays {name} with mods whose {cause}: choose another --out. If you know that "
                "they do what they did, add --assume-unchanged"
            )


def _refuse_other_scenarios(start: str, old: _Settings, new: _Settings) -> None:
    """Their digests are of plain values, so no change to one can be assumed to be harmless."""
    names = old.values.get(TRAIN_ON)
    if names == new.values.get(TRAIN_ON) and old.fingerprints.get(TRAIN_ON) != new.fingerprints.get(TRAIN_ON):
        raise InputError(f"{start} on {names}, with other values than these have: {_ADVICE}")


def _refuse_change(start: str, old: _Settings, new: _Settings, assume_unchanged: bool) -> None:
    """A setting with a fingerprint on both sides is compared by that, so its files may move. Others go by value."""
    for name in {**old.values, **new.values}:
        before, now = (settled(name, each.values.get(name)) for each in (old, new))
        both = [each.fingerprints[name] for each in (old, new) if name in each.fingerprints]
        if len(both) == 2 and both[0] is not None and both[0] == both[1]:
            continue
        if before != now:
            raise InputError(f"{start} {name}={before!r}, not {now!r}: {_ADVICE}")
        if len(both) == 2 and not assume_unchanged:
            cause = "state cannot be read" if None in both else "files, state or code have changed since"
            raise InputError(
                f"{start} {name}={before!r}, whose {cause}: {_ADVICE}. If you know that it does what it did, "
                "add --assume-unchanged"
            )
