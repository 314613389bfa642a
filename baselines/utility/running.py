"""Runs a routine, which is written for one agent, for some of the agents of a Senses."""

import copy
import warnings
from collections.abc import Callable, Hashable
from numbers import Real
from typing import Any

import numpy as np

from fogline.baselines.common.agent import Agent, Fields, Order, example_fields, fields_of, next_world, perceive
from fogline.baselines.common.compiled import (
    COMPILED,
    boxed,
    call,
    guarded_routine,
    inline,
    interpret,
    namespace,
    routines,
    run,
)
from fogline.baselines.utility.action import Rows
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.sensing import follow
from fogline.envs.support.columns import Array, read_only
from fogline.envs.tables.rules import Rules

Routine = Callable[[Any, Any, Agent], float]

_overrides: dict[Hashable, tuple[int, Any]] = {}  # what `guarded_routine` gave for each of the users' routines


def run_compiled(senses: Senses, rows: Rows, routine: Any, settings: list[Array], notes: Array) -> Array:
    """The results of a compiled routine for the agents `rows`.

    Args:
        settings: a record for each archetype.
        notes: a record for each of the rows, which the routine may change.
    """
    results, table = np.zeros(len(notes), np.float32), routines([[routine, *settings]])
    words = notes.view(np.int16).reshape(len(notes), notes.itemsize // 2)
    run(_each, [(*_agents(senses, rows), table, words, results)])
    return results


def run_override(
    senses: Senses, rows: Rows, function: Routine, variants: list[Any], settings: list[Array], notes: Array
) -> Array:
    """As `run_compiled`, for a user's routine. `variants` are the Actions that the `settings` were made from.

    It is compiled if Numba can, and else it runs as Python. So it does when it fails, to raise its own error.
    """
    if COMPILED and (address := _compiled(function, settings[0].dtype, notes.dtype, senses.rules)):
        before = notes.copy()
        results = run_compiled(senses, rows, address, settings, notes)
        if not np.isnan(results).any():
            return results
        notes[:] = before
    results, selves = np.zeros(len(notes), np.float32), list(map(_with_record, variants, settings))
    interpret(_each_in_python, (*_agents(senses, rows), function, selves, notes, results))
    return results


def _constants(function: Routine) -> tuple[Hashable, ...]:
    """The numbers that it names outside itself. Numba freezes them, so after a change it must be compiled anew."""
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    return tuple(np.asarray(each).tobytes() for each in values if isinstance(each, Real | np.ndarray))


def _compiled(function: Routine, settings: Any, notes: Any, rules: Rules) -> int:
    """The address of the compiled function, or 0 if Numba cannot compile it."""
    key = (function, _constants(function), settings, notes)
    if key not in _overrides:
        try:
            _overrides[key] = guarded_routine(function, settings, notes, example_fields(rules))
        except Exception as error:
            _overrides[key] = (0, None)
            causes = [line for line in str(error).splitlines() if line and not line.startswith("Failed in nopython")]
            warnings.warn(
                f"{function.__qualname__} runs as Python, hundreds of times slower, as Numba cannot compile it "
                f"({causes[0]}). To build on a shipped Action with super(), override update_utility or execute.",
                stacklevel=2,
            )
    return _overrides[key][0]


def _with_record(action: Any, settings: Array) -> Any:
    """A copy of an Action that reads as the record of its settings does, with tables, and curves for `respond`."""
    action, record = copy.copy(action), settings.view(np.recarray)[0]
    for name in settings.dtype.names or ():
        if not isinstance(getattr(action, name, None), int):
            vars(action)[name] = record[name]
    return action


def _agents(senses: Senses, rows: Rows) -> tuple[Any, Array, Array]:
    """The fields of an Agent that goes through `rows`, and their orders and progress."""
    state = senses.state
    session, world = np.divmod(np.arange(senses.agents)[rows], senses.worlds)
    usual, share = fields_of(state, senses.seed)[0]
    fields = Fields(usual, share._replace(worlds=state.worlds[world], sessions=state.slots[session]))
    orders, progress = np.zeros(len(world), Order.dtype), np.zeros(len(world), np.float32)
    if hasattr(senses, "orders"):
        progress[:] = senses.progress[rows]
        for name in Order.dtype.names or ():
            orders[name] = getattr(senses.orders, name)[rows] if hasattr(senses.orders, name) else 0
    return fields, read_only(orders), progress


def _each(fields: Any, orders: Array, progress: Array, table: Array, notes: Array, results: Array) -> None:
    agent: Agent = boxed(fields)
    while _next_agent(agent, orders, progress):
        results[agent.row] = call(table[0, 0], table[0, 1 + agent.archetype], notes[agent.row], agent)


def _each_in_python(
    fields: Any, orders: Array, progress: Array, function: Routine, selves: list[Any], notes: Array, results: Array
) -> None:
    agent: Agent = namespace(fields)
    while _next_agent(agent, orders, progress):
        results[agent.row] = function(selves[agent.archetype], notes[agent.row], agent)


@inline
def _next_agent(agent: Agent, orders: Array, progress: Array) -> bool:
    if not next_world(agent):
        return False
    perceive(agent, agent.sessions[agent.row])
    follow(agent, orders[agent.row])
    agent.progress = progress[agent.row]
    return True
