"""What a network reads, and how a checkpoint records that."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from fogline.agents.books import Books, renumbered
from fogline.agents.observation_sample import Sample, sample_of
from fogline.agents.shape import ActionShape, is_like_built_in
from fogline.agents.signals import KEYS, Signals
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.cohorts import Cohorts
from fogline.envs.arena.task import Observer
from fogline.envs.observations import Entities, EntitiesV1
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.entities_v1_fields import UNITS
from fogline.envs.observations.fields import ME
from fogline.envs.observations.layout import BOUND, LAYOUT, NUM_OBSERVED, scales_of
from fogline.envs.policies.transforms import flattened, parts_of
from fogline.envs.scenario import Scenario, load_scenario, scenario_names
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_SKILLS, MAX_TARGETS
from fogline.envs.tables.rules import Rules, rules_of

Arrays = dict[Any, Array]  # An observation by its space's keys, or under None if that is no Dict.
ANY_ROWS = ("skill", "team")  # the networks that take any number of rows
BOOK = "book"  # The key of `entities-v1`'s book of kits, beside the observation's own. It has no row per session.
# Shares of the map's side, the clock and the winning score. "Half way" means the same only by the game's own limits.
_SHARES = [LAYOUT[name].start for name in ("me.x", "me.y", "game.clock", "game.score", "game.rival_score")]
_NO_SIGNALS = Signals()


@dataclass(frozen=True, eq=False)
class SlotsObservation:
    """The `slots` observation by the scales of the scenario that a network learnt in, whichever one it plays.

    It is the fixed part and its `signals`, without what else a scenario may append. Without `scales`, it takes those
    of the scenario at hand, which must be the one called `trained_on`.
    """

    _not_in_fingerprint = ("signals",)  # The weights' shapes tell.
    name: ClassVar[str] = "slots"
    source: ClassVar[str] = "slots"
    book: ClassVar[None] = None
    shape = ActionShape()
    scales: Array | None = None  # (features,) float32
    trained_on: str | None = None
    signals: Signals = _NO_SIGNALS

    @classmethod
    def of(cls, rules: Rules, signals: Signals = _NO_SIGNALS) -> "SlotsObservation":
        """What an arena with these rules gives as its observations."""
        return cls(np.array(scales_of(rules)), signals=signals)

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "SlotsObservation":
        """What a checkpoint records. A ValueError or TypeError means that it is damaged."""
        _check_layout(header, LAYOUT)
        if header.get("scales") is not None:
            return cls(_scales(header, NUM_OBSERVED), signals=Signals.from_header(header))
        # Format 1 has only the scenario's name, which is enough for a built-in one: all were at v0, and stay so.
        scenario = dict(header.get("origin", {})).get("scenario")
        if scenario in [f"{name}-v0" for name in scenario_names()]:
            return cls.of(rules_of(load_scenario(str(scenario))))
        return cls(trained_on=scenario)

    def header(self) -> dict[str, Any]:
        scales = None if self.scales is None else self.scales.tolist()
        return {"observation": self.name, "layout": _places(LAYOUT), "scales": scales} | self.signals.header()

    @property
    def space(self) -> spaces.Box:
        return spaces.Box(-BOUND, BOUND, (NUM_OBSERVED + self.signals.width,), np.float32)

    @property
    def slot_field(self) -> tuple[int, float]:
        """Where a unit's place in its team lies, and its scale."""
        assert self.scales is not None
        return LAYOUT["me.slot"].start, float(self.scales[LAYOUT["me.slot"].start])

    @property
    def num_actions(self) -> int:
        return self.shape.num_actions

    def check(self, rules: Rules) -> None:
        """Refuse a scenario that a network which reads this cannot play."""
        self.shape.check(rules)

    def book_for(self, rules: Rules) -> Arrays:
        return {}

    def __call__(self, state: TeamWorldState, cohorts: Cohorts | None = None) -> Array:
        """A new array (worlds, sessions, features)."""
        self.check(state.rules)
        scales = self._scales_in(scales_of(state.rules))
        if self.scales is None and self.trained_on not in (None, state.rules.scenario.name):
            raise InputError(
                f"a checkpoint of {self.trained_on} that does not record its scales cannot play "
                f"{state.rules.scenario.name}, where those such as health's may differ: resume its run, or start one "
                "from it with --init in its own scenario, to save it with them"
            )
        if np.array_equal(scales, scales_of(state.rules)):
            fixed = np.array(state.observations[..., :NUM_OBSERVED], order="C")
        else:
            fixed = np.multiply(state.features[..., :NUM_OBSERVED], scales, order="C")
            fixed.clip(-BOUND, BOUND, out=fixed)  # No network has learnt from more.
        return self.signals.appended(fixed, state.observations, state.rules) if self.signals.listens else fixed

    def adapted(self, observed: Array, rules: Rules) -> Array:
        """The same, from what an arena with these rules hands out."""
        return self.signals.appended(self._rescaled(observed[..., :NUM_OBSERVED], scales_of(rules)), observed, rules)

    def _rescaled(self, observed: Array, theirs: Array) -> Array:
        scales = self._scales_in(theirs)
        return observed if np.array_equal(scales, theirs) else (observed * (scales / theirs)).clip(-BOUND, BOUND)

    def factors(self, other: "SlotsObservation") -> Array:
        """(features,): what turns `other`'s values into these."""
        if other.scales is None:
            return np.ones(NUM_OBSERVED, np.float32)
        return self._scales_in(other.scales) / other.scales

    def _scales_in(self, scenario_scales: Array) -> Array:
        scales = np.array(scenario_scales if self.scales is None else self.scales)
        scales[_SHARES] = scenario_scales[_SHARES]
        return scales


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeSlotsObservation(SlotsObservation):
    """`slots` with what a scenario appends. That names its kits and statuses, so only its like has the same fields."""

    scales: Array
    shape: ActionShape
    places: dict[str, Any]  # its layout

    @classmethod
    def of(cls, rules: Rules, signals: Signals = _NO_SIGNALS) -> SlotsObservation:
        """Or the plain one, where that will do."""
        if is_like_built_in(rules):
            return SlotsObservation.of(rules, signals)
        scales, shape = np.array(_scales_before_signals(rules)), ActionShape.of(rules)
        return cls(scales=scales, shape=shape, places=_places(appendix_of(rules).layout), signals=signals)

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> SlotsObservation:
        if "shape" not in header:
            return SlotsObservation.from_header(header)
        shape, places = ActionShape(*map(operator.index, header["shape"])), dict(header["layout"])
        if not (0 < shape.skill_slots <= MAX_SKILLS and 0 < shape.target_slots <= MAX_TARGETS):
            raise ValueError(f"no game has the shape {header['shape']}")
        scales = _scales(header, max(NUM_OBSERVED, len(header["scales"])))
        return cls(scales=scales, shape=shape, places=places, signals=Signals.from_header(header))

    def header(self) -> dict[str, Any]:
        return super().header() | {"layout": self.places, "shape": self.shape}

    @property
    def space(self) -> spaces.Box:
        return spaces.Box(-BOUND, BOUND, (len(self.scales) + self.signals.width,), np.float32)

    def check(self, rules: Rules) -> None:
        self.shape.check(rules)
        if differing := _differences(self.places, _places(appendix_of(rules).layout)):
            raise InputError(
                f"this network reads other fields of `slots` than {rules.scenario.name} has, such as {differing}: "
                "only the skill network plays any kits, statuses and tiles"
            )

    def __call__(self, state: TeamWorldState, cohorts: Cohorts | None = None) -> Array:
        self.check(state.rules)
        return self.adapted(np.array(state.observations, order="C"), state.rules)

    def adapted(self, observed: Array, rules: Rules) -> Array:
        rescaled = self._rescaled(observed[..., : len(self.scales)], _scales_before_signals(rules))
        return self.signals.appended(rescaled, observed, rules)


class OtherObservation:
    """Any observation but `slots`, in the one space that serves all of `scenarios`.

    Only the two kinds of `entities` may differ between scenarios. Their rows are padded or cut to that space, unless a
    network takes `any_rows`. The `skill` network does, but its features have as many rows, so for it they are padded.
    """

    _not_in_fingerprint = ("shape", "_books", "signals")
    slot_field = ME.at.slot, float(ME.scale[ME.at.slot])  # in the "me" of every built-in one

    def __init__(
        self,
        name: str,
        source: Any,
        scenarios: Sequence[Scenario],
        any_rows: bool = False,
        signals: Signals = _NO_SIGNALS,
    ) -> None:
        self.name, self.any_rows, self.signals = name, any_rows, signals
        self.scenarios = [load_scenario(scenario, maps="fixed").without_code() for scenario in scenarios]
        self.source = (first := Observer(source, rules_of(self.scenarios[0]))).source
        self.built_in, self.space = first.built_in, first.space
        self._observer: tuple[Rules, Observer] | None = None
        if self._has_rows:
            found: list[Any] = [self.source.space(rules_of(scenario)) for scenario in self.scenarios]
            keys = _without_signals(found[0])
            self.space = spaces.Dict({key: max((each[key] for each in found), key=_shape) for key in keys})
        if self.built_in:
            self.space = spaces.Dict(_without_signals(self.space) | signals.spaces)
        for scenario in self.scenarios:
            self.check(rules_of(scenario))

    @classmethod
    def from_header(cls, header: Mapping[str, Any], source: Any, any_rows: bool) -> "OtherObservation":
        """What a checkpoint records. A ValueError or TypeError means that it is damaged."""
        is_team = any_rows and header["observation"] == Entities.name
        scenarios = [load_scenario("duel-v0")] if is_team else list(map(Scenario.from_stored, header["scenarios"]))
        observation = cls(header["observation"], source, scenarios, any_rows, Signals.from_header(header))
        if observation.built_in:
            _check_layout(header, observation._layout)
        return observation

    def header(self) -> dict[str, Any]:
        scenarios = [] if self._is_for_team else [scenario.model_dump(mode="json") for scenario in self.scenarios]
        layout = _places(self._layout) if self.built_in else None
        header = {"observation": self.name, "layout": layout, "scenarios": scenarios, "sample": self.sample}
        return header | self.signals.header()

    @cached_property
    def sample(self) -> Sample | None:
        """What a user's own is recognised by."""
        return None if self.built_in else sample_of(self.source, self.scenarios[0])

    @cached_property
    def shape(self) -> ActionShape | None:
        """None for the `skill` network, which plays any."""
        if self.any_rows:
            return ActionShape() if self._is_for_team else None
        return ActionShape.of(rules_of(self.scenarios[0]))

    @property
    def num_actions(self) -> int:
        """The most in any of its scenarios."""
        return self.shape.num_actions if self.shape else self._books.num_actions

    @property
    def book(self) -> Array | None:
        """The kits of all its scenarios, if the observation has a book. `adapted` numbers kits by this one."""
        return self._books.whole if type(self.source) is EntitiesV1 else None

    def book_for(self, rules: Rules) -> Arrays:
        """What a network must be given beside the observations, to play by these rules."""
        return {} if self.book is None else {BOOK: self._books.find(rules)[0]}

    def check(self, rules: Rules) -> None:
        """Refuse a scenario that a network which reads this cannot play."""
        self._observer_for(rules)

    def __call__(self, state: TeamWorldState, cohorts: Cohorts | None = None) -> Any:
        """A new array (worlds, sessions, ...), or a dict of them. `cohorts` has what it remembers for one policy."""
        return self.adapted(self._observer_for(state.rules)(state, cohorts), state.rules)

    def adapted(self, observed: Any, rules: Rules) -> Any:
        """The same, from what an arena with these rules hands out."""
        if not self.built_in:
            return observed
        signals = self.signals.fitted(observed, rules, any_speakers=self.any_rows)
        return self._with_own_rows(_without_signals(observed), rules) | signals

    def _with_own_rows(self, observed: dict[str, Array], rules: Rules) -> dict[str, Array]:
        if self._is_for_team or not self._has_rows:
            return observed
        shapes = _without_signals(shapes_of(self.space))
        if self.any_rows:
            shapes |= {key: min(shapes[key], (MAX_TARGETS, UNITS.width)) for key in ("enemies", "allies")}
            shapes = {key: max(shape, observed[key].shape[2:]) for key, shape in shapes.items()}
        observed = {key: _resized(observed[key], shape) for key, shape in shapes.items()}
        return observed if self.book is None else renumbered(observed, self._books.find(rules)[1])

    @property
    def _layout(self) -> Mapping[str, Any]:
        return self.source.layout_in(rules_of(self.scenarios[0]))

    @property
    def _has_rows(self) -> bool:
        return type(self.source) in (Entities, EntitiesV1)

    @property
    def _is_for_team(self) -> bool:
        return self.any_rows and type(self.source) is Entities

    @cached_property
    def _books(self) -> Books:
        return Books([rules_of(scenario) for scenario in self.scenarios])

    def _observer_for(self, rules: Rules) -> Observer:
        if (known := self._observer) is None or known[0] is not rules:
            if self.shape:
                self.shape.check(rules)
            observer = Observer(self.source, rules)
            if not self.built_in and (found := shapes_of(observer.space)) != (needed := shapes_of(self.space)):
                raise InputError(
                    f"observation {self.name!r} has the shape {found} in {rules.scenario.name}, "
                    f"but the network takes {needed}, as in {self.scenarios[0].name}"
                )
            known = self._observer = rules, observer
        return known[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_observer": None}  # It holds a scenario's tables, which are large.


Observation = SlotsObservation | OtherObservation


def as_rows(observed: Any) -> Arrays:
    """An array (worlds, sessions, ...) or a dict of them, with one axis for worlds and sessions."""
    return flattened(parts_of(observed))


def blank_rows(space: spaces.Space[Any], rows: int) -> Arrays:
    """Observations that lie within `space`, and are 0 where that allows it."""
    parts = {key: (part, np.zeros((rows, *part.shape), part.dtype)) for key, part in parts_of(space).items()}
    return {
        key: zeros.clip(part.low, part.high) if isinstance(part, spaces.Box) else zeros + getattr(part, "start", 0)
        for key, (part, zeros) in parts.items()
    }


def shapes_of(space: spaces.Space[Any], *leading: Any) -> Any:
    """A shape, or a dict of them."""
    shapes = {key: (*leading, *part.shape) for key, part in parts_of(space).items()}
    return shapes.get(None, shapes)


def _without_signals(parts: Any) -> dict[str, Any]:
    """Of a built-in `Dict` observation, or of its space."""
    return {key: part for key, part in parts.items() if key not in KEYS}


def _scales_before_signals(rules: Rules) -> Array:
    appendix = appendix_of(rules)
    return appendix.scales[: NUM_OBSERVED + appendix.starts["events"]]


def _shape(space: Any) -> tuple[int, ...]:
    return space.shape


def _resized(array: Array, shape: tuple[int, ...]) -> Array:
    if array.shape[2:] == shape:
        return array
    resized = np.zeros((*array.shape[:2], *shape), array.dtype)
    resized[:, :, : array.shape[2]] = array[:, :, : shape[0]]
    return resized


def _places(layout: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON: an index, [start, stop, step] for a slice, or {"indices": [...]}. `Signals` describe the rest."""

    def written(at: Any) -> Any:
        if isinstance(at, slice):
            return [at.start, at.stop, at.step]
        return {"indices": at} if isinstance(at, list) else at

    return {name: written(at) for name, at in layout.items() if name.partition(".")[0] not in KEYS}


def _scales(header: Mapping[str, Any], count: int) -> Array:
    scales = np.array(header["scales"], np.float32)
    if scales.shape != (count,) or not ((scales > 1e-9) & (scales < 1e9)).all():
        raise ValueError(f"its scales are not {count} positive numbers")
    return scales


def _check_layout(header: Mapping[str, Any], layout: Mapping[str, int | slice]) -> None:
    if not isinstance(theirs := header.get("layout"), dict):
        raise ValueError("it has no observation layout")
    if differing := _differences(theirs, _places(layout)):
        raise InputError(f"its observation layout differs in {differing}")


def _differences(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> str:
    """The first fields in which two layouts differ, or nothing."""
    differing = [name for name in {**ours, **theirs} if theirs.get(name) != ours.get(name)]
    return ", ".join(differing[:3]) + (f" and {len(differing) - 3} more" if len(differing) > 3 else "")
