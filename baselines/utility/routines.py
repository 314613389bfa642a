"""The shipped Actions are compiled: each is written for one agent, and run for all of them in one batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from fogline.baselines.common.agent import example_fields
from fogline.baselines.common.compiled import routine
from fogline.baselines.common.components import Component
from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.common.tuning import Numbers, shipped
from fogline.baselines.utility.action import Rows, System, shipped_base
from fogline.baselines.utility.curves import Scores
from fogline.baselines.utility.records import notes_dtype, settings_dtype, settings_of
from fogline.baselines.utility.running import run_compiled, run_override
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.variants import Variants, varied
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules

NEWEST = shipped(__file__, "v1")  # the numbers of the bare `utility`
RATE, PERFORM, LEAVE, WHEN, SETTINGS = range(5)
ALWAYS, ALIVE, IN_A_FIGHT = range(3)  # when an agent needs rating: the last, only while it knows of an enemy
_ROUTINES = ("_rate", "_perform", "_leave")
_BEHAVIOUR = (*_ROUTINES, "component", "applies", "update_utility", "activate", "deactivate", "execute")


@dataclass(frozen=True, kw_only=True)
class CompiledSystem(System[Senses]):
    """The base of the shipped Actions: a `System` that is written for one agent at a time, and compiled by Numba.

    A subclass of a shipped Action has its base's settings and variants. It also has its base's weights in the emphasis
    and in the Strategies, unless they name the subclass itself. Since it has a name of its own, `extended` adds it
    beside its base: give the base a weight of 0 to replace it.

    A subclass can override the methods of a [`System`][fogline.baselines.utility.System], which work on the whole batch
    in NumPy and can call `super()`. It can also override any of the three **routines** that the shipped Actions are
    written in:

    | routine | is called | returns |
    |---|---|---|
    | `_rate(self, data, agent)` | each tick, for every living agent | the score before any weight; a bool will do |
    | `_perform(self, data, agent)` | for an agent that is in this Action and able to act | its game action |
    | `_leave(self, data, agent)` | for an agent that leaves this Action | 0, which is ignored |

    ```python
    from dataclasses import dataclass

    from fogline import envs
    from fogline.baselines.utility import Drink
    from fogline.baselines.utility.curves import respond
    from fogline.baselines.utility.sensing import health_share
    from fogline.envs.actions import POTION


    @dataclass(frozen=True, kw_only=True)
    class DrinkUnseen(Drink):
        clearance: int = 4

        def _rate(self, data, agent):
            if agent.legal >> POTION & 1 and agent.in_sight > self.clearance:
                return respond(self.urgency, health_share(agent))
            return 0.0


    shy = envs.make_policy("utility").extended(actions=[DrinkUnseen(), Drink(weight=0)])
    ```

    The arguments of a routine are these:

    - `self` is a record of the settings, as they are in this agent's variant. It has every field that is declared as a
      `float`, `int`, `bool`, `Curve` or a dataclass of those, except `weight`, `margin`, `decay` and `priority`. It has
      no methods. Numbers arrive as floats, and a curve is read with
      [`respond`][fogline.baselines.utility.curves.respond].
    - `data` is this agent's entry of the Component, with a scalar for each column. A routine can assign to them. For
      more columns, set `component` to a subclass of the base's, as in `class Notes(Attack.component)`.
    - `agent` is an [`Agent`][fogline.baselines.common.agent.Agent].

    `Attack`, `Interrupt`, `Block`, `Heal` and `Bolster` take their aim while they score: `_rate` stores a cast in
    `data.cast`, and `_perform` returns `CAST + data.cast`. If you override their `_rate`, set `data.cast` too.

    Numba compiles your routine at its first use in each process. One that it can't compile, such as one that calls
    `super()` or a plain Python function, runs as Python with a warning. The results are the same, but it is far slower.

    Attributes:
        variants: Other settings for some agents, as in `{"crowd": {"whim": 0}}`. A key is a line-up, an
            [archetype][fogline.baselines], or both, as in `"alone ranged"`. The line-ups are `"alone"` (a team of one),
            `"team"` and `"crowd"` (ten or more). Where several keys fit, the archetype's overrides the line-up's, and
            the one with both overrides either. `margin`, `decay` and `priority` can't vary. None stands for the
            variants of `utility`, and `{}` for none. A setting that you change holds for every agent, unless you give
            `variants` too.
    """

    _WHEN: ClassVar[int] = ALIVE

    variants: Mapping[str, Numbers] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        variants, base = self.variants, shipped_base(type(self))
        if variants is None:
            variants = Variants(NEWEST["actions"].get(base.__name__, {}).get("variants", {}), base)
        elif not isinstance(variants, Variants):
            variants = Variants(variants, self)
        object.__setattr__(self, "variants", variants.given_to(self))

    def _tables(self, rules: Rules) -> dict[str, Array]:
        """More for the record of settings: what depends on the rules, in the shapes of the class's `_TABLES`."""
        return {}

    def _has_use(self, rules: Rules) -> bool:
        """False spares rating it, in a scenario in which it could never score."""
        return True

    def update_utility(self, senses: Senses, data: Component, scores: Scores) -> None:
        """Run `_rate` for the agents of `senses`, with their Component `data`, and write the results to `scores`."""
        rows = np.flatnonzero((senses.me.alive > 0) | (self._WHEN == ALWAYS))
        scores[rows] = self._run("_rate", senses, data, rows)
        scores *= archetype_weights(self, senses.team_size).take(senses.kits.archetype.take(senses.kit))

    def deactivate(self, senses: Senses, data: Component, rows: Rows) -> None:
        """Run `_leave`, if there is one, for the agents `rows` of `senses`, with their Component `data`."""
        self._run("_leave", senses, data, rows)

    def execute(self, senses: Senses, data: Component, rows: Rows) -> Array:
        """Run `_perform` for the agents `rows` of `senses`, with their Component `data`, and return the actions."""
        return self._run("_perform", senses, data, rows).astype(np.int16)

    def _run(self, name: str, senses: Senses, data: Component, rows: Rows) -> Array:
        """The results of the routine `name` for the agents `rows`."""
        function = getattr(type(self), name, None)
        if function is None:
            return np.zeros(len(rows), np.float32)
        base = shipped_base(type(self))
        inherited = function is getattr(base, name, None)
        kind: Any = base if inherited else type(self)
        variants = [varied(self, senses.team_size, each) for each in ARCHETYPES]
        settings = settings_for(variants, kind, senses.rules)
        notes = np.zeros(len(rows), notes_dtype(kind.component))
        for column in kind.component.columns:
            notes[column] = getattr(data, column)[rows]
        if inherited:
            results = run_compiled(senses, rows, _routine(kind, name, senses.rules), settings, notes)
        else:
            results = run_override(senses, rows, function, variants, settings, notes)
            if name != "_leave" and np.isnan(results).any():
                raise InputError(f"the {name} of {self.name} must return a number")
        for column in kind.component.columns:
            getattr(data, column)[rows] = notes[column]
        return results


def is_compiled(system: System[Any]) -> bool:
    """Whether it is a shipped Action but for its settings, so that the compiled tick can do all that it does."""
    kind, base = type(system), shipped_base(type(system))
    unchanged = all(getattr(kind, name, None) is getattr(base, name, None) for name in _BEHAVIOUR)
    return issubclass(kind, CompiledSystem) and unchanged


def archetype_weights(system: Any, team_size: int) -> Array:
    """(archetypes,): the weight of each archetype's variant, over the Action's own."""
    weights = [varied(system, team_size, each).weight for each in ARCHETYPES]
    return np.array([weight / (system.weight or 1) for weight in weights], np.float32)


def linked(system: Any, rules: Rules, team_size: int) -> list[Any]:
    """Its row of a table of `routines`, which ends in the settings for each archetype."""
    kind, variants = shipped_base(type(system)), [varied(system, team_size, each) for each in ARCHETYPES]
    return [*(_routine(kind, name, rules) for name in _ROUTINES), system._WHEN, *settings_for(variants, kind, rules)]


def _routine(kind: type, name: str, rules: Rules) -> Any:
    """The shipped routine of that name that a class has, or 0."""
    owner: Any = next((each for each in kind.__mro__ if name in vars(each)), None)
    if owner is None:
        return 0
    # A subclass's settings begin with those of its base, so an inherited routine can read them as they are.
    return routine(vars(owner)[name], settings_dtype(owner), notes_dtype(owner.component), example_fields(rules))


def settings_for(variants: list[Any], kind: type, rules: Rules) -> list[Array]:
    """A record for each. Archetypes that have the same variant share one."""
    distinct = {id(each): each for each in variants}
    records = {key: settings_of(each, kind, each._tables(rules)) for key, each in distinct.items()}
    return [records[id(each)] for each in variants]
