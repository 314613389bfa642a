"""The shipped Actions are compiled: each is written for one agent, and run for all of them in one batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from fogline.baselines.common.agent import Agent, Order, example_fields, fields_of, next_world, perceive
from fogline.baselines.common.compiled import boxed, call, routine, routines, run
from fogline.baselines.common.components import Component
from fogline.baselines.common.tuning import Numbers, retuned
from fogline.baselines.utility.action import Rows, System
from fogline.baselines.utility.curves import Curve, Response, Scores, response
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.sensing import follow
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.tables.rules import Rules

NOTES = 4  # the most columns of a compiled Action's Component, all of them int16 that start at 0
RATE, PERFORM, LEAVE, WHEN, SETTINGS = range(5)
ALWAYS, ALIVE, IN_A_FIGHT = range(3)  # when an agent needs rating: the last, only while it knows of an enemy
_ROUTINES = ("_rate", "_perform", "_leave")
_BATCHED = ("applies", "update_utility", "activate", "deactivate", "execute")
_ORCHESTRATED = {"variants", *(each.name for each in fields(System))}
_CROWD = 10  # the size from which a team is one
_CASES = {f"{lineup} {role}".strip() for lineup in ("", "alone", "team", "crowd") for role in ("", *ROLES)} - {""}


@dataclass(frozen=True, kw_only=True)
class CompiledSystem(System[Senses]):
    """Define `_rate` and `_perform`, and perhaps `_leave`, each of `(self, data, agent)`.

    In them `self` is a record of the settings, `data` is the agent's entry of the Component, and a curve is read with
    `respond`. The methods of a System run the same code, so a subclass in NumPy can build on them.

    Attributes:
        variants: other numbers for some agents, by line-up ("alone", "crowd"), role, or both, as in "alone archer".
    """

    _WHEN: ClassVar[int] = ALIVE

    variants: Mapping[str, Numbers] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        for case in self.variants.keys() - _CASES:
            raise unknown(f"variant of {self.name}", case, _CASES)

    def _for(self, team_size: int, role: str) -> Self:
        lineup, variant = "alone" if team_size == 1 else "crowd" if team_size >= _CROWD else "team", self
        for case in (lineup, role, f"{lineup} {role}"):
            variant = retuned(variant, self.variants[case]) if case in self.variants else variant
        return variant

    def _tables(self, rules: Rules) -> dict[str, Array]:
        """More for the record of settings: what depends on the rules, in the shapes of the class's `_TABLES`."""
        return {}

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        scores[:] = self._run(RATE, senses, data, np.arange(senses.agents))
        scores *= zeal(self, senses.team_size).take(senses.rules.kits.role.take(senses.kit))

    def deactivate(self, senses: Senses, data: Component, rows: Rows) -> None:
        self._run(LEAVE, senses, data, rows)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        return self._run(PERFORM, senses, data, rows).astype(np.int16)

    def _run(self, which: int, senses: Senses, data: Component, rows: Rows) -> Array:
        entries = linked(self, senses.rules, senses.team_size)
        notes, columns = np.zeros((len(rows), NOTES), np.int16), _notes(type(self)).names or ()
        for place, name in enumerate(columns):
            notes[:, place] = getattr(data, name)[rows]
        results = run_for(senses, rows, entries[which], entries[SETTINGS:], notes)
        for place, name in enumerate(columns):
            getattr(data, name)[rows] = notes[:, place]
        return results


def is_compiled(system: System[Any]) -> bool:
    """Whether all that it does is done by its routines."""
    kind = type(system)
    return issubclass(kind, CompiledSystem) and all(getattr(kind, n) is getattr(CompiledSystem, n) for n in _BATCHED)


def linked(system: Any, rules: Rules, team_size: int) -> list[Any]:
    """Its row of a table of `routines`, which ends in the settings for each role."""
    shipped = [kind for kind in type(system).__mro__ if kind.__module__.startswith("fogline.baselines.")]
    entries: list[Any] = []
    for name in _ROUTINES:
        # A subclass's settings begin with those of its base, so an inherited routine can read them as they are.
        owner = next((kind for kind in shipped if name in vars(kind)), None)
        entries.append(routine(vars(owner)[name], _layout(owner), _notes(owner), example_fields(rules)) if owner else 0)
    variants = [system._for(team_size, role) for role in ROLES]
    made = {id(each): each for each in variants}
    records = {key: settings_of(each, shipped[0], each._tables(rules)) for key, each in made.items()}
    return [*entries, system._WHEN, *(records[id(each)] for each in variants)]


def zeal(system: Any, team_size: int) -> Array:
    """(roles,): the weight of each variant, over the Action's own."""
    return np.array([system._for(team_size, role).weight / (system.weight or 1) for role in ROLES], np.float32)


@lru_cache(maxsize=64)
def record_of(source: Any, kind: type) -> Array:
    return settings_of(source, kind, {})


def settings_of(source: Any, kind: type, tables: dict[str, Array]) -> Array:
    """An array of one record, with the fields of the dataclass `kind` as `source` has them."""
    settings = np.zeros(1, _layout(kind))
    _fill(settings, source, tables)
    return settings


@cache
def _layout(kind: Any) -> np.dtype[Any]:
    def dtype(annotation: Any) -> Any:
        nested: bool = is_dataclass(annotation)
        return _layout(annotation) if nested else Response.dtype if annotation == Curve else float

    settings = [(each.name, dtype(each.type)) for each in fields(kind) if each.name not in _ORCHESTRATED]
    tables = [(name, np.float32, shape) for name, shape in getattr(kind, "_TABLES", {}).items()]
    return np.dtype([("_", float), *tables, *settings], align=True)  # A record can't be empty.


def _fill(record: Array, source: Any, tables: dict[str, Array]) -> None:
    for name in (record.dtype.names or ())[1:]:
        value, kind = tables[name] if name in tables else getattr(source, name), record.dtype[name]
        if kind == Response.dtype:
            record[name] = response(getattr(source, name))
            finite = np.isfinite(record[name]["table"]).all()
        elif kind.names:
            _fill(record[name], value, {})
            finite = True
        else:
            record[name] = value
            finite = not np.isnan(record[name]).any()
        if not finite:
            raise InputError(f"the {name} of {type(source).__name__} gives what is not a finite number")


@lru_cache(maxsize=256)
def _notes(kind: Any) -> np.dtype[Any]:
    shipped = next(each for each in kind.__mro__ if each.__module__.startswith("fogline.baselines."))
    return notes_dtype(*shipped.component.columns)


def notes_dtype(*names: str) -> np.dtype[Any]:
    return np.dtype({"names": names, "formats": [np.int16] * len(names), "itemsize": 2 * NOTES})


def run_for(senses: Senses, rows: Rows, function: Any, settings: list[Array], notes: Array) -> Array:
    """The results of a routine for the agents `rows`, each with its row of `notes`."""
    results, state = np.zeros(len(notes), np.float32), senses.state
    if function:
        session, world = np.divmod(np.arange(senses.agents)[rows], senses.worlds)
        given = fields_of(state, senses.seed)[0]._replace(worlds=state.worlds[world], sessions=state.slots[session])
        orders, progress = np.zeros(len(notes), Order.dtype), np.zeros(len(notes), np.float32)
        if hasattr(senses, "orders"):
            progress[:] = senses.progress[rows]
            for name in Order.dtype.names or ():
                orders[name] = getattr(senses.orders, name)[rows] if hasattr(senses.orders, name) else 0
        run(_each, [(given, routines([[function, *settings]]), read_only(orders), progress, notes, results)])
    return results


def _each(given: Any, table: Array, orders: Array, progress: Array, notes: Array, results: Array) -> None:
    agent: Agent = boxed(given)
    while next_world(agent):
        perceive(agent, agent.sessions[agent.row])
        follow(agent, orders[agent.row])
        agent.progress = progress[agent.row]
        results[agent.row] = call(table[0, 0], table[0, 1 + agent.me.role], notes[agent.row], agent)
