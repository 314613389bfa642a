"""What a network knows of the radio and of mods' events, and how those of another game are fitted to that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field, TypeAdapter

from fogline.envs.observations.bulletins import EVENT_WIDTH, HEADER, message_shape, parts_of_field
from fogline.envs.observations.layout import BOUND
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_UNITS
from fogline.envs.tables.rules import Rules, per_rules

MESSAGES, EVENTS = KEYS = "messages", "events"  # in a built-in observation
Event = tuple[str, Annotated[tuple[str, ...], Field(max_length=MAX_EVENT_FIELDS)]]  # its name and its fields


@dataclass(frozen=True)
class Signals:
    """By default none: the network is silent and deaf.

    Attributes:
        symbols: how many it can say, beside silence.
        speakers: its rows of "messages", one for each place in a team.
        events: its rows of "events".
    """

    symbols: Annotated[int, Field(ge=0, le=1024)] = 0
    speakers: Annotated[int, Field(ge=0, le=MAX_UNITS)] = 0
    events: tuple[Event, ...] = ()

    @classmethod
    def for_training(cls, learners: Iterable[tuple[Rules, Sequence[int]]], listens: bool) -> "Signals":
        """Those of a network that learns in these teams of these games. Unless it `listens`, it only speaks."""
        counts, speakers, events = set[int](), 0, dict[str, tuple[str, ...]]()
        for rules, teams in learners:
            counts |= {int(rules.teams.symbols[team]) for team in teams} - {0}
            speakers = max(speakers, message_shape(rules)[0])
            for name, fields in rules.event_fields.items():
                if events.setdefault(name, fields) != fields and listens:
                    raise InputError(f"the event {name!r} has other fields in {rules.scenario.name} than in the rest")
        if len(counts) > 1:
            found = " and ".join(map(str, sorted(counts)))
            raise InputError(f"one network speaks one set of symbols, but its teams' radios have {found}")
        symbols = max(counts, default=0)
        return cls(symbols, speakers if symbols else 0, tuple(events.items())) if listens else cls(symbols)

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "Signals":
        """What a checkpoint records. A ValueError means that it is damaged."""
        signals = TypeAdapter(cls).validate_python(header.get("signals", {}))
        if signals.speakers and not signals.symbols:
            raise ValueError("it has speakers without symbols")
        return signals

    def header(self) -> dict[str, Any]:
        return {} if self == Signals() else {"signals": asdict(self)}

    @property
    def listens(self) -> bool:
        return bool(self.speakers or self.events)

    @property
    def speech_logits(self) -> int:
        """One for silence and one for each symbol, or none."""
        return self.symbols + 1 if self.symbols else 0

    def split(self, logits: Any) -> tuple[Any, Any]:
        """A network's logits as those of the actions, and those of speech or None."""
        count = self.speech_logits
        return (logits[:, :-count], logits[:, -count:]) if count else (logits, None)

    def speaks_in(self, rules: Rules, team: int) -> bool:
        """Whether both it and the team have a radio. One with other symbols is refused."""
        symbols = int(rules.teams.symbols[team])
        if symbols and self.symbols not in (0, symbols):
            raise InputError(
                f"this network was trained with a radio of {self.symbols} symbols, but its team's in "
                f"{rules.scenario.name} has {symbols}: give it one of {self.symbols}, or none"
            )
        return bool(symbols and self.symbols)

    @property
    def spaces(self) -> dict[str, spaces.Box]:
        """Its keys of a `Dict` observation."""
        found = {
            EVENTS: spaces.Box(-BOUND, BOUND, (len(self.events), EVENT_WIDTH), np.float32),
            MESSAGES: spaces.Box(-1, 1, (self.speakers, self.symbols), np.float32),
        }
        return {key: space for key, space in found.items() if space.shape[0]}

    @property
    def event_features(self) -> list[tuple[str, str, str]]:
        """The event, field and part of each feature of the events, in the order of `slots`."""
        headers = [(name, "", part) for name, _ in self.events for part in HEADER]
        return headers + [
            (name, field, part) for name, fields in self.events for field in fields for part in parts_of_field(field)
        ]

    @property
    def event_places(self) -> Array:
        """Where each of those lies in "events", once that is flattened."""
        ends = {name: row * EVENT_WIDTH for row, (name, _) in enumerate(self.events)}
        places = []
        for name, _, _ in self.event_features:
            places.append(ends[name])
            ends[name] += 1
        return np.array(places, np.int64)

    @property
    def width(self) -> int:
        """How many features `slots` ends with."""
        return len(self.event_features) + self.speakers * self.symbols

    def fitted(self, observed: Mapping[str, Array], rules: Rules, any_speakers: bool = False) -> dict[str, Array]:
        """Its keys, from a `Dict` observation (worlds, sessions, ...) by these rules. What the game lacks is zeros."""
        leading, fitted = next(iter(observed.values())).shape[:2], {}
        if self.events == _observed_in(rules).events != ():
            fitted[EVENTS] = observed[EVENTS]
        elif self.events:
            fitted[EVENTS] = np.zeros((*leading, len(self.events), EVENT_WIDTH), np.float32)
            for ours, theirs in self._common_events(rules):
                fitted[EVENTS][:, :, ours] = observed[EVENTS][:, :, theirs]
        if self.speakers:
            heard = observed.get(MESSAGES, np.zeros((*leading, 0, 0), np.float32))[..., : self.symbols]
            heard = heard if any_speakers else heard[:, :, : self.speakers]
            missing = max(0, self.speakers - heard.shape[2]), self.symbols - heard.shape[3]
            fitted[MESSAGES] = np.pad(heard, [(0, 0), (0, 0), *((0, n) for n in missing)]) if any(missing) else heard
        return fitted

    def appended(self, features: Array, slots: Array, rules: Rules) -> Array:
        """`features` (worlds, sessions, ...), followed by its signals from the end of `slots` by these rules."""
        if not self.listens:
            return features
        theirs = _observed_in(rules)
        end = slots[..., slots.shape[-1] - theirs.width :]
        if theirs != self:
            end = self._packed(self.fitted(theirs._unpacked(end), rules))
        return np.concatenate([features, end], axis=-1)

    def _common_events(self, rules: Rules) -> list[tuple[int, int]]:
        """The row of each, here and in the game."""
        common = []
        for row, (name, fields) in enumerate(self.events):
            if (found := rules.event_fields.get(name)) is None:
                continue
            if found != fields:
                raise InputError(
                    f"this network was trained on an event {name!r} with the fields {list(fields)}, "
                    f"but in {rules.scenario.name} it has {list(found)}"
                )
            common.append((row, list(rules.event_fields).index(name)))
        return common

    def _unpacked(self, end: Array) -> dict[str, Array]:
        leading, places = end.shape[:2], self.event_places
        events = np.zeros((*leading, len(self.events) * EVENT_WIDTH), np.float32)
        events[..., places] = end[..., : len(places)]
        return {
            EVENTS: events.reshape(*leading, len(self.events), EVENT_WIDTH),
            MESSAGES: end[..., len(places) :].reshape(*leading, self.speakers, self.symbols),
        }

    def _packed(self, parts: Mapping[str, Array]) -> Array:
        flat = {key: part.reshape(*part.shape[:2], -1) for key, part in parts.items()}
        if EVENTS in flat:
            flat[EVENTS] = flat[EVENTS][..., self.event_places]
        return np.concatenate(list(flat.values()), axis=-1)


@per_rules
def _observed_in(rules: Rules) -> Signals:
    """All that a built-in observation has by these rules."""
    speakers, symbols = message_shape(rules)
    return Signals(symbols, speakers if symbols else 0, tuple(rules.event_fields.items()))
