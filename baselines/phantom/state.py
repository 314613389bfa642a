"""A player's State, a Location and an Action, and the integer code that stands for it in arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fogline.baselines.phantom.oracle_file import clean_key
from fogline.envs.actions import CAST, IDLE, action_key
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import Rules

# A State's code is its Location's code, then 8 bits for its Action's place in a list of keys kept beside it.
KEY_BITS = 8
STATE_BITS = 24
MAX_KEYS = 1 << KEY_BITS
NO_LOCATION = 1 << 15  # in place of a Location's code
NO_STATE = -1
_MOST_NAMED = 64  # skills of one scenario that are told apart by their names


class Location(NamedTuple):
    """A place and a facing, in the team's frame. So a phantom can play from either side of a symmetric map.

    Attributes:
        x: The column, from 0 to 63. It grows eastward.
        y: The row, from 0 to 63. It grows southward.
        facing: The direction, from 0 (north) clockwise to 7.
    """

    x: int
    y: int
    facing: int = 0


class State(NamedTuple):
    """What a player is doing, and where: the unit in which phantoms record and repeat play.

    A player's State changes when its Action does, so ten ticks of running are one State. Idling through a wind-up, a
    stun or a slow step is no Action of its own.

    Attributes:
        location: Where the Action was performed, or for a move where it led. With None it is performed wherever the
            phantom is.
        action: The key of the [`Action`][fogline.baselines.phantom.Action], such as `"run"` or `"cast:smite"`.
    """

    location: Location | None
    action: str


def location_code(x: np.ndarray, y: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """The codes of Locations."""
    return y.astype(np.int32) << 9 | x.astype(np.int32) << 3 | facing


def location_parts(code: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x, y and facing of Location codes."""
    return code >> 3 & 63, code >> 9 & 63, code & 7


def state_code(location: np.ndarray, action: np.ndarray | int) -> np.ndarray:
    """The codes of States."""
    return location << KEY_BITS | action


def location_of(state: np.ndarray) -> np.ndarray:
    """The Location codes of State codes."""
    return state >> KEY_BITS


def action_of(state: np.ndarray) -> np.ndarray:
    """The Actions' places in their list of keys."""
    return state & (MAX_KEYS - 1)


def exist(states: np.ndarray, keys: Sequence[str]) -> np.ndarray:
    """Which of these numbers are the codes of States."""
    return (states >= 0) & (location_of(states) <= NO_LOCATION) & (action_of(states) < len(keys))


def encode(state: State, keys: list[str]) -> int:
    """The code of `state`. Its key is added to `keys` if it is new."""
    location = NO_LOCATION
    if state.location is not None:
        x, y, facing = state.location
        parts = whole_number("x", x, 0, 63), whole_number("y", y, 0, 63), whole_number("facing", facing, 0, 7)
        location = int(location_code(*map(np.array, parts)))
    return location << KEY_BITS | key_place(state.action, keys)


def decode(code: int, keys: Sequence[str]) -> State:
    """The State that `code` stands for."""
    packed = np.array(code)
    location = location_of(packed)
    place = None if location == NO_LOCATION else Location(*map(int, location_parts(location)))
    return State(place, keys[int(action_of(packed))])


def skill_keys(rules: Rules) -> tuple[tuple[str, ...], ...]:
    """[kit][slot]: the key of each skill. Where there are too many names, as in a pool of kits, it tells the slot."""
    named = len({name for names in rules.skill_names for name in names}) <= _MOST_NAMED
    return tuple(
        tuple(f"cast:{name if named else slot}" for slot, name in enumerate(names)) for names in rules.skill_names
    )


def action_places(rules: Rules, keys: list[str]) -> np.ndarray:
    """(kits, actions): the place in `keys` of each game action's key. A cast that a kit lacks has idle's."""
    plain = [key_place(action_key(action, (), rules.target_slots), keys) for action in range(CAST)]
    places = np.full((len(rules.kit_names), rules.num_actions), plain[IDLE])
    for row, skills in zip(places, skill_keys(rules), strict=True):
        casts = np.repeat([key_place(key, keys) for key in skills], rules.target_slots)
        row[: CAST + len(casts)] = [*plain, *casts]
    return places


def key_place(key: str, keys: list[str]) -> int:
    """The place of `key` in `keys`, to which it is added if it is new."""
    key = clean_key(key)
    if key not in keys:
        if len(keys) == MAX_KEYS:
            raise InputError(f"phantoms tell apart at most {MAX_KEYS} Actions, and {key!r} is one more")
        keys.append(key)
    return keys.index(key)


def rekey(states: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`states` under another list of keys, given each old key's new place; NO_STATE where that is -1."""
    action = places[action_of(states)]
    return np.where(action < 0, NO_STATE, state_code(location_of(states), action)).astype(np.int32)


def places_in(keys: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """The place of each of `keys` among `others`, or -1. For `rekey`, it has an entry for every possible key."""
    places = np.full(max(MAX_KEYS, len(keys)), -1, np.int32)
    first = {key: place for place, key in reversed(list(enumerate(others)))}
    places[: len(keys)] = [first.get(key, -1) for key in keys]
    return places
