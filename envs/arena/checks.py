"""Checks of what users hand to an arena. All run before anything changes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import loky
import numpy as np

from fogline.envs.knowledge.records import KnownStatuses, Roster, Situation, Slots
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.layout import Features
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.model import find
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.support.limits import MAX_WORLDS
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import HeldStatuses, Hits, Units, World

JIT_DISABLED = "NUMBA_DISABLE_JIT is set"
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")  # cgroup v2 and v1


def checked_actions(actions: Any, out: Array, names: Sequence[str], num_actions: int) -> None:
    """Copy `actions` into `out`, an int64 (worlds, units) array, if all are actions. `names` names the units."""
    try:
        given = np.asarray(actions)
    except (ValueError, TypeError) as error:
        raise InputError(f"actions must be integers of shape {out.shape}: {error}") from None
    if given.shape != out.shape:
        raise InputError(f"actions must have the shape {out.shape}, one per world and unit, not {given.shape}")
    if given.dtype.kind not in "iu":
        raise InputError(f"actions must be integers from 0 to {num_actions - 1}, not of type {given.dtype}")
    out[...] = given
    unsigned = out.view(np.uint64)  # A negative number becomes a huge one.
    worst = unsigned.argmax()
    if unsigned.item(worst) >= num_actions:
        world, unit = divmod(int(worst), out.shape[1])
        raise InputError(
            f"action {given[world, unit]} of {names[unit]} in world {world} is out of range: "
            f"actions are 0 to {num_actions - 1}"
        )


def checked_speech(
    rules: Rules, actions: Any, messages: Any, shape: tuple[int, ...], names: Sequence[str]
) -> tuple[Array, Array]:
    """Each unit's action and symbol, from the two, or from choices that hold both."""
    chosen, symbols = np.empty(shape, np.int64), rules.teams.symbols[rules.team_of]
    if messages is None:
        checked_actions(actions, chosen, names, max(map(rules.num_choices, range(rules.num_teams))))
        said = chosen // rules.num_actions
        chosen -= said * rules.num_actions
    else:
        checked_actions(actions, chosen, names, rules.num_actions)
        try:
            said = np.asarray(messages)
        except (ValueError, TypeError) as error:
            raise InputError(f"messages must be integers of shape {shape}: {error}") from None
        if said.shape != shape or said.dtype.kind not in "iu":
            raise InputError(f"messages must be integers of shape {shape}, not {said.dtype} of shape {said.shape}")
    if (wrong := (said < 0) | (said > symbols)).any():
        world, unit = np.argwhere(wrong)[0]
        cause = f"symbols are 1 to {symbols[unit]}" if symbols[unit] else "its team has no radio"
        raise InputError(
            f"message {said[world, unit]} of {names[unit]} in world {world} is out of range: {cause}, and 0 is silence"
        )
    return chosen, said


def checked_seeds(seed: Any, count: int) -> Array:
    """(count,) uint64 game seeds, from one seed for all worlds or one for each."""
    if isinstance(seed, np.ndarray):
        seed = seed.tolist()
    if not isinstance(seed, Sequence) or isinstance(seed, str):
        return rng.draws(rng.draws(whole_number("seed", seed, 0, 2**64 - 1), 0), rng.FIRST_GAME, np.arange(count))
    if len(seed) != count:
        raise InputError(f"give one seed, or one for each of the {count} worlds, not {len(seed)}")
    return np.array([whole_number("each seed", each, 0, 2**64 - 1) for each in seed], np.uint64)


def checked_team(scenario: Scenario, team: Any) -> int:
    """The Team ID that a number or a name means."""
    names = [setup.name for setup in scenario.teams]
    if not isinstance(team, str):
        return whole_number("team", team, 0, len(names) - 1)
    if (name := find(team, names)) is None:
        raise unknown("team", team, names)
    return names.index(name)


def checked_world_mask(worlds: Any, count: int) -> Array:
    """(count,) bool."""
    mask = np.asarray(worlds)
    if mask.dtype != bool or mask.shape != (count,):
        raise InputError(f"worlds must be a bool mask of shape ({count},), not {mask.dtype} of shape {mask.shape}")
    return mask


def checked_batch_size(rules: Rules, num_worlds: Any, observed: int) -> int:
    """`observed` is the bytes of an observation other than `slots`."""
    count = whole_number("num_worlds", num_worlds, 1)
    scenario, units, knowers = rules.scenario, rules.num_units, rules.num_knowers
    truth = [Units, *[Hits] * rules.most_hits, *[HeldStatuses] * rules.num_statuses]
    known = [Roster, *[KnownStatuses] * rules.num_statuses]
    per_unit = sum(table.dtype.itemsize for table in (*truth * 2, Slots, Features, *known * knowers))
    appendix = appendix_of(rules)
    per_unit += 2 * appendix.scales.nbytes + 2 * appendix.size + rules.num_actions + 16 + 2 * observed
    additions = sum(table.records.nbytes for table in World.empty(rules, 1, packed=True).additions)
    per_world, memory = units * per_unit + knowers * Situation.dtype.itemsize + 3 * additions, machine_memory()
    if count * per_world > memory:
        raise InputError(
            f"{count:,} worlds of {scenario.name} need {count * per_world / 1e9:,.1f} GB of memory, but there is "
            f"{memory / 1e9:.1f} GB: set num_worlds below {min(MAX_WORLDS, int(memory // per_world)):,}"
        )
    return whole_number("num_worlds", count, 1, MAX_WORLDS)


@cache
def why_numba_is_off() -> str | None:
    """The reason that nothing can be compiled in this process, if there is one."""
    try:
        import numba
    except ImportError as error:
        return f"Numba can't be imported ({error})"
    return JIT_DISABLED if numba.config.DISABLE_JIT else None


def numba_compiles() -> bool:
    return why_numba_is_off() is None


def machine_cores() -> int:
    """Those that this process may use, by its affinity and its container's quota."""
    return loky.cpu_count()


def machine_memory() -> float:
    """The bytes that this machine, or the container on it, has."""
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError):
        return float("inf")
    for limit in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            memory = min(memory, int(Path(limit).read_text()))
    return memory
