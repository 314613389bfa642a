"""A user's Actions: they score before the compiled orchestrator picks, and execute after."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.baselines.common.agent import Order
from fogline.baselines.common.components import blanks, pack, unpack
from fogline.baselines.common.masks import allowed
from fogline.baselines.utility.action import System
from fogline.baselines.utility.orchestrator import NO_ACTION, Choice, Orchestrator, check_finite
from fogline.baselines.utility.routines import is_compiled
from fogline.baselines.utility.senses import Senses
from fogline.envs.actions import IDLE
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError


class Plugins:
    """Those of `systems` that are not compiled. Tables are (worlds, sessions, ...), as compiled code has them."""

    def __init__(self, systems: Sequence[System[Senses]]) -> None:
        self.numbers = [number for number, system in enumerate(systems) if not is_compiled(system)]
        self.systems = [systems[number] for number in self.numbers]
        self.blanks = blanks({system.name: system.component for system in self.systems})
        # From an Action's number, or Undecided's, or NO_ACTION at the end, to its place here.
        self._places = np.full(len(systems) + 2, NO_ACTION, np.int8)
        self._places[self.numbers] = range(len(self.numbers))
        if self.systems:
            self._orchestrator = Orchestrator(self.systems)

    def score(self, senses: Senses, kept: SimpleNamespace, orders: Array, minds: Array, scores: Array) -> list[Any]:
        """Write their columns of `scores`. Returns their Components, for `execute`."""
        given = Order[Array].constant(senses.flat(orders)).view(np.copy)
        vars(given)["task"] = given.task > 0
        senses.follow(given, senses.flat(minds["goal"]), senses.flat(minds["length"]))
        data = [unpack(kept, system.name, system.component, senses.flat) for system in self.systems]
        own = self._orchestrator.score(senses, data, senses.agents)
        check_finite(self._orchestrator.names, np.maximum(own, 0))
        scores[..., self.numbers] = own.reshape(-1, senses.sessions, senses.worlds).T
        return data

    def execute(
        self, senses: Senses, kept: SimpleNamespace, data: list[Any], made: Array, overdue: Array, actions: Array
    ) -> None:
        """Hand agents over as the Decisions `made` say, and write the `actions` of those in a plugin.

        A masked action is passed on, so that the arena counts it as illegal. But an agent that is `overdue` is still
        in its Action only because it reacts slowly. That is not the Action's fault, so it idles.
        """

        def arranged(values: Array) -> Array:
            return values.reshape(senses.sessions, senses.worlds).T

        choice = Choice.blank(senses.agents)
        choice.active[:] = self._places[senses.flat(made["before"])]
        self._orchestrator.switch(senses, data, choice, self._places[senses.flat(made["active"])])
        own = self._orchestrator.execute(senses, data, choice, senses.able)
        count = senses.rules.num_actions
        for agent in np.flatnonzero((own < 0) | (own >= count)):
            name = self.systems[choice.active[agent]].name
            raise InputError(f"the Action {name} returned {own[agent]}, but actions are from 0 to {count - 1}")
        masked = ~allowed(own, senses.legal, senses.casts)
        own[masked & senses.flat(overdue)] = IDLE
        actions += arranged(own) * ~made["fumbled"]
        for system, component in zip(self.systems, data, strict=True):
            pack(kept, system.name, component, arranged)
