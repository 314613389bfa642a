"""Leaves out of a built-in observation what a model was trained without: the radio's messages, or the mods' events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.layout import BOUND, NUM_OBSERVED
from fogline.envs.policies.transforms import Parts
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.tables.rules import Rules

KEYS = {"radio": "messages", "events": "events"}  # by what can be left out: its key in a Dict


@dataclass
class Omit:
    """A transform that drops these `keys` of a Dict, or these `columns` of `slots`."""

    keys: set[str]
    columns: list[int]

    @classmethod
    def of(cls, rules: Rules, without: frozenset[str]) -> "Omit":
        appendix = appendix_of(rules)
        events, messages = appendix.starts["events"], appendix.starts["messages"]
        blocks = {"events": range(events, messages), "radio": range(messages, appendix.observed)}
        return cls({KEYS[name] for name in without}, [NUM_OBSERVED + each for name in without for each in blocks[name]])

    def __call__(self, state: TeamWorldState, parts: Parts) -> Parts:
        if None in parts:
            return {None: np.delete(parts[None], self.columns, axis=-1)}
        return {key: part for key, part in parts.items() if key not in self.keys}

    def spaces(self, parts: Parts) -> Parts:
        if None in parts:
            return {None: spaces.Box(-BOUND, BOUND, (parts[None].shape[0] - len(self.columns),), np.float32)}
        return {key: part for key, part in parts.items() if key not in self.keys}


def omissions(rules: Rules, without: frozenset[str], choices: int) -> list[frozenset[str]]:
    """What a model may have been trained without, of all that this game has, the likeliest first.

    `choices` is the size of its action space, or 0 if that is unknown.
    """
    guesses = [[], ["radio"], ["events"], ["radio", "events"]]
    if choices > rules.num_actions:
        guesses = [[], ["events"]]
    elif choices:  # It may have seen messages all the same, if only another team had a radio.
        guesses = [["radio"], ["radio", "events"], [], ["events"]]
    return list(dict.fromkeys(without.union(guess) & _present(rules) for guess in guesses))


def advice(rules: Rules, without: frozenset[str]) -> str:
    """What to add to the error of a model that may have failed for being shown too much."""
    if not (shown := sorted(_present(rules) - without)):
        return ""
    return f". If it was trained without the {' or the '.join(shown)}, say so: as_policy(model, without={shown})"


def checked_omissions(without: Any) -> frozenset[str]:
    names = [without] if isinstance(without, str) else without or ()
    if not isinstance(names, list | tuple | set | frozenset):
        raise InputError(f"without= takes 'radio', 'events' or a list of them, not {without!r}")
    for name in names:
        if not isinstance(name, str) or name not in KEYS:
            raise unknown("value of without=", name, KEYS)
    return frozenset(names)


def _present(rules: Rules) -> set[str]:
    return {name for name, has in (("radio", rules.has_radio), ("events", rules.event_fields)) if has}
