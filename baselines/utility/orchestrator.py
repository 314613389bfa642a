"""Picks each agent's Action from the score table, and hands agents over from one System to the next."""

from collections.abc import Sequence
from typing import Generic, Literal

import numpy as np
from numpy.typing import NDArray

from fogline.baselines.common.components import Component, column
from fogline.baselines.utility.action import Context, System, Undecided
from fogline.baselines.utility.curves import Scores
from fogline.envs.support.errors import InputError, unknown

Ties = Literal["priority", "undecided"]
NO_ACTION = -1
LONGEST_RUN = 1023  # runtimes stop counting here, so that a decay curve is a look-up table
MOST_ACTIONS = 127


class Choice(Component):
    """What the orchestrator remembers of each agent."""

    active = column(np.int8, NO_ACTION)  # index of the running Action
    runtime = column(np.int16)  # ticks for which it has been executed
    switches = column(np.int32)  # changes from one Action to another


class Orchestrator(Generic[Context]):
    """Runs a list of Systems. It knows nothing of the game: `context` is whatever they need to see.

    Args:
        ties: "priority" gives a tie to the Action of the highest priority; "undecided" waits until it is broken.
        hysteresis: False ignores every margin.
    """

    def __init__(self, systems: Sequence[System[Context]], ties: Ties = "priority", hysteresis: bool = True) -> None:
        if ties not in ("priority", "undecided"):
            raise unknown("tie rule", ties, ("priority", "undecided"))
        if not 0 < len(systems) < MOST_ACTIONS:
            raise InputError(f"an orchestrator takes 1 to {MOST_ACTIONS - 1} Actions, not {len(systems)}")
        for system in systems:
            if not isinstance(system, System):
                raise InputError(f"an Action must be an instance of a System, such as Wait(), not {system!r}")
        self.systems: list[System[Context]] = [*systems, *([Undecided()] if ties == "undecided" else [])]
        self.names = [system.name for system in self.systems]
        if twice := {name for name in self.names if self.names.count(name) > 1}:
            raise InputError(f"two Actions are named {twice.pop()}; subclass one to give it another name")
        self.ties = ties
        self._margins = np.array([system.margin * hysteresis for system in self.systems], np.float32)
        runtimes = np.arange(LONGEST_RUN + 1)
        self._decays = np.array(
            [system.decay(runtimes) if system.decay else np.ones(len(runtimes)) for system in self.systems], np.float32
        )
        by_rank = sorted(range(len(self.systems)), key=lambda index: (self.systems[index].priority, -index))
        self._by_rank = np.array(by_rank, np.int8)
        self._ranks = np.argsort(by_rank).astype(np.uint8)[:, None]

    def score(self, context: Context, data: Sequence[Component], agents: int) -> Scores:
        """The weighted score table (actions, agents). `data` holds each System's Component."""
        scores = np.zeros((len(self.systems), agents), np.float32)
        for system, component, row in zip(self.systems, data, scores, strict=True):
            if system.weight and system.applies(context):
                system.update_utility(context, component, row)
                row *= np.float32(system.weight)
        return scores

    def pick(self, scores: Scores, choice: Choice) -> NDArray[np.int8]:
        """Each agent's next Action. Lowers the running Actions' entries of `scores` by their decay."""
        agents = scores.shape[1]
        running = np.maximum(choice.active, 0).astype(np.intp)
        entry = running * agents + np.arange(agents)
        # An agent with no Action yet is treated as running the first, undecayed and with no margin.
        started = choice.active != NO_ACTION
        decay = np.where(started, self._decays.take(running * (LONGEST_RUN + 1) + choice.runtime), np.float32(1))
        current = scores.take(entry) * decay
        scores.reshape(-1)[entry] = current

        best = scores.max(axis=0)
        if not np.isfinite(best).all():
            broken = self.names[np.isfinite(scores).all(axis=1).argmin()]
            raise InputError(f"the Action {broken} gave a score that is not a finite number")
        leaders = (scores == best).view(np.uint8)
        picked = self._by_rank.take((leaders * self._ranks).max(axis=0))
        if self.ties == "undecided":
            picked[leaders.sum(axis=0, dtype=np.uint8) > 1] = len(self.systems) - 1
        margin = self._margins.take(running)
        holds = started & (margin > 0) & (current > 0) & (best <= current + margin)
        return np.where(holds, choice.active, picked)

    def switch(self, context: Context, data: Sequence[Component], choice: Choice, picked: NDArray[np.int8]) -> None:
        """Moves agents to their `picked` Actions: every deactivation first, then every activation."""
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
        """The game's action for every agent: 0 for those with no Action, or not `able` to act."""
        actions = np.zeros(len(choice.active), np.int16)
        active = (choice.active + np.int8(1)) * able - 1
        for index, (system, component) in enumerate(zip(self.systems, data, strict=True)):
            if len(rows := (active == index).nonzero()[0]):
                actions[rows] = system.execute(context, component, rows)
        choice.runtime += choice.runtime < LONGEST_RUN
        return actions
