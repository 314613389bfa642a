"""Picks each agent's Action from the score table, and hands agents over from one System to the next."""

from collections.abc import Sequence
from typing import Any, Generic, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fogline.baselines.common.compiled import at, inline, run
from fogline.baselines.common.components import Component, column
from fogline.baselines.utility.action import Context, System, Undecided
from fogline.baselines.utility.curves import Scores
from fogline.envs.support.columns import Array, Column, Rows, T, Table, read_only
from fogline.envs.support.errors import InputError, unknown

Ties = Literal["priority", "undecided"]
NO_ACTION = -1
LONGEST_RUN = 1023  # runtimes stop counting here, so that a decay curve is a look-up table
MOST_ACTIONS = 127


class Choice(Component):
    """What an `Orchestrator` remembers of each agent. `Choice.blank(agents)` makes one.

    Attributes:
        active: `(agents,)`: the index of the running Action, or -1 for none.
        runtime: `(agents,)`: the ticks for which it has been running.
        switches: `(agents,)`: how often the agent has changed from one Action to another.
    """

    active = column(np.int8, NO_ACTION)
    runtime = column(np.int16)
    switches = column(np.int32)


class Standing(Table[T]):
    """How an Action stands against the others."""

    rank = Column()  # The highest wins a tie. Undecided's is above all, but counts only in one.
    margin = Column(np.float32)
    decay = Column(np.float32, LONGEST_RUN + 1)


@inline
def choose(standings: Rows[Standing], scores: Array, active: int, runtime: int) -> int:
    """One agent's next Action. Lowers the running one's entry of `scores` by its decay."""
    if active != NO_ACTION:
        scores[at(active)] *= standings[at(active)].decay[at(runtime)]
    best = scores[0]
    for action in range(1, len(scores)):
        best = max(best, scores[action])
    if active != NO_ACTION:
        current, margin = scores[at(active)], standings[at(active)].margin
        if margin > 0 and current > 0 and best <= current + margin:
            return active
    picked, rank, leaders, last = 0, -1, 0, len(scores) - 1
    for action in range(len(scores)):
        if scores[action] == best:
            leaders += 1
            if standings[action].rank > rank:
                picked, rank = action, standings[action].rank
    return last if leaders > 1 and standings[last].rank == MOST_ACTIONS else picked


def _choose_all(standings: Any, scores: Array, active: Array, runtime: Array) -> None:
    for agent in range(len(active)):
        active[agent] = choose(standings, scores[agent], active[agent], runtime[agent])


def check_finite(names: Sequence[str], scores: Scores) -> None:
    """Refuse a table (actions, agents) from which nothing can be picked."""
    if not np.isfinite(scores.max(axis=0)).all():
        broken = names[int(np.isfinite(scores).all(axis=1).argmin())]
        raise InputError(f"the Action {broken} gave a score that is not a finite number")


class Orchestrator(Generic[Context]):
    """Picks each agent's Action from the scores, and hands agents over from one System to the next.

    A policy has one, so you need this class only to run Systems outside Fogline's bots. It knows nothing of the game: a
    `context` is whatever its Systems need to see. One tick is `score`, `pick`, `switch` and `execute`, in that order.

    Its methods take two kinds of memory, which the caller keeps. `data` is a Component for each of `systems`, as made
    by `system.component.blank(agents)`. `choice` is a [`Choice`][fogline.baselines.utility.orchestrator.Choice].

    Args:
        systems: From 1 to 126 Actions, with different names.
        ties: `"priority"` gives a tie to the Action of the highest priority. With `"undecided"`, a tied agent idles in
            the Action `Undecided` until the tie is broken.
        hysteresis: False ignores every Action's `margin`.

    Attributes:
        actions: The Systems that it was given, as a tuple.
        systems: The same, followed by `Undecided` if ties are undecided. An Action's index refers to this.
        names: The name of each of `systems`.
    """

    def __init__(self, systems: Sequence[System[Context]], ties: Ties = "priority", hysteresis: bool = True) -> None:
        if ties not in ("priority", "undecided"):
            raise unknown("tie rule", ties, ("priority", "undecided"))
        if not 0 < len(systems) < MOST_ACTIONS:
            raise InputError(f"an orchestrator takes 1 to {MOST_ACTIONS - 1} Actions, not {len(systems)}")
        for system in systems:
            if not isinstance(system, System):
                raise InputError(f"an Action must be an instance of a System, such as Wait(), not {system!r}")
        self.actions = tuple(systems)
        self.systems = (*systems, Undecided()) if ties == "undecided" else self.actions
        self.names = [system.name for system in self.systems]
        if twice := {name for name in self.names if self.names.count(name) > 1}:
            raise InputError(f"two Actions are named {twice.pop()}; subclass one to give it another name")
        self.ties, self.hysteresis = ties, hysteresis
        ranks = np.argsort(sorted(range(len(systems)), key=lambda index: (systems[index].priority, -index)))
        runtimes = np.arange(LONGEST_RUN + 1)
        self._standings = Standing.fill(
            len(self.systems),
            rank=[*ranks, MOST_ACTIONS][: len(self.systems)],
            margin=[system.margin * hysteresis for system in self.systems],
            decay=[system.decay(runtimes) if system.decay else np.ones(len(runtimes)) for system in self.systems],
        )
        check_finite(self.names, self._standings["decay"])

    def score(self, context: Context, data: Sequence[Component], agents: int) -> Scores:
        """Let every System score every agent.

        Args:
            context: What the Systems see.
            data: Each System's Component.
            agents: How many agents there are.

        Returns:
            `(systems, agents)` float32: the scores, each multiplied by its System's weight.
        """
        scores = np.zeros((len(self.systems), agents), np.float32)
        for system, component, row in zip(self.systems, data, scores, strict=True):
            if system.weight and system.applies(context):
                returned = system.update_utility(context, component, row)
                if returned is not None and returned is not row:
                    raise InputError(f"the Action {system.name} returned its scores: write them, as in scores[:] = ...")
                row *= np.float32(system.weight)
        return scores

    def pick(self, scores: Scores, choice: Choice) -> NDArray[np.int8]:
        """Choose each agent's next Action, by the scores, the margins and the priorities.

        Args:
            scores: `(systems, agents)`. The running Actions' entries are multiplied by their decay, in place.
            choice: The agents' running Actions. It is not changed.

        Returns:
            `(agents,)` int8: indices into `systems`.
        """
        if scores.shape != (len(self.systems), len(choice.active)):
            raise InputError(f"scores must be {(len(self.systems), len(choice.active))}, not {scores.shape}")
        check_finite(self.names, scores)
        table = np.array(scores.T, np.float32, order="C")
        picked = np.clip(choice.active, NO_ACTION, len(self.systems) - 1).astype(np.int8)
        runtime = np.clip(choice.runtime, 0, LONGEST_RUN).astype(np.int16)
        run(_choose_all, [(read_only(self._standings), table, picked, runtime)])
        scores[:] = table.T
        return picked

    def switch(self, context: Context, data: Sequence[Component], choice: Choice, picked: NDArray[np.int8]) -> None:
        """Move agents to their next Actions: every deactivation first, and then every activation.

        Args:
            context: What the Systems see.
            data: Each System's Component.
            choice: The agents' running Actions. It is updated.
            picked: `(agents,)`: indices into `systems`, or -1 for no Action.
        """
        changed = np.flatnonzero(picked != choice.active)
        old, new = choice.active[changed], picked[changed]
        for index, (system, component) in enumerate(zip(self.systems, data, strict=True)):
            if type(system).deactivate is not System.deactivate and len(rows := changed[old == index]):
                system.deactivate(context, component, rows)
        choice.switches[changed] += (old != NO_ACTION) & (new != NO_ACTION)
        choice.active[changed] = new
        choice.runtime[changed] = 0
        for index, (system, component) in enumerate(zip(self.systems, data, strict=True)):
            if type(system).activate is not System.activate and len(rows := changed[new == index]):
                system.activate(context, component, rows)

    def execute(
        self, context: Context, data: Sequence[Component], choice: Choice, able: NDArray[np.bool_] | bool = True
    ) -> NDArray[np.int16]:
        """Let each System act for the agents that are in it.

        Args:
            context: What the Systems see.
            data: Each System's Component.
            choice: The agents' running Actions. Their `runtime` grows by 1.
            able: `(agents,)` bool, or one for all: who can act in this tick.

        Returns:
            `(agents,)` int16 game actions: 0 for an agent that has no Action, or is not able to act.
        """
        actions = np.zeros(len(choice.active), np.int16)
        active = (choice.active + np.int8(1)) * able - 1
        for index, (system, component) in enumerate(zip(self.systems, data, strict=True)):
            if len(rows := (active == index).nonzero()[0]):
                actions[rows] = _checked(system.name, system.execute(context, component, rows), len(rows))
        choice.runtime += choice.runtime < LONGEST_RUN
        return actions


def _checked(name: str, given: ArrayLike, count: int) -> Array:
    """What the Action `name` returned for `count` agents, as int16."""
    given = np.asarray(given)
    if given.shape not in ((), (1,), (count,)):
        raise InputError(f"the Action {name} must return an action for each of its {count} rows, not {given.shape}")
    if given.dtype.kind not in "biuf":
        raise InputError(f"the Action {name} must return numbers, not {given.item(0)!r}")
    with np.errstate(invalid="ignore"):
        actions = given.astype(np.int16)
    if (wrong := actions != given).any():
        raise InputError(f"the Action {name} returned {given[wrong][0]}, which is not an action")
    return actions
