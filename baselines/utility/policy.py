"""The `utility` policy: senses, orders, scores, the orchestrator's pick, and the game's actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.baselines.common.bot import Bot
from fogline.baselines.common.components import Component, blanks, column, pack, unpack
from fogline.baselines.utility.action import System
from fogline.baselines.utility.attacking import Attack, Engage, Interrupt, Kite
from fogline.baselines.utility.defending import Block, Dodge, Drink, Heal, Retreat
from fogline.baselines.utility.objectives import Search, own_orders
from fogline.baselines.utility.orchestrator import NO_ACTION, Choice, Orchestrator, Ties
from fogline.baselines.utility.questing import (
    CompleteObjective,
    EscapeZone,
    GotoObjective,
    GotoObjectiveCareful,
    OpenDoor,
    Wait,
)
from fogline.baselines.utility.senses import NO_CELL, Orders, Senses
from fogline.baselines.utility.supporting import AssistAlly, InvestigateNoise, Regroup
from fogline.envs.actions import IDLE, INTERACT
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown, whole_number

ACTIONS: tuple[System[Senses], ...] = (
    *(Wait(), GotoObjective(), GotoObjectiveCareful(), OpenDoor(), CompleteObjective(), EscapeZone()),
    *(Regroup(), AssistAlly(), InvestigateNoise()),
    *(Attack(), Interrupt(), Engage(), Kite(), Block(), Dodge(), Heal(), Drink(), Retreat()),
)
# By game mode: what multiplies the scores of the Actions named.
EMPHASIS: dict[str, dict[str, float]] = {
    "control": {
        **{"GotoObjective": 1.3, "GotoObjectiveCareful": 0.5, "OpenDoor": 1.3, "CompleteObjective": 0.4},
        **{"Engage": 0.5, "Kite": 0.3, "Retreat": 0.2, "AssistAlly": 0.3, "Regroup": 0.3, "InvestigateNoise": 0.4},
    },
}


@dataclass(frozen=True)
class Handicap:
    """An agent reconsiders its Action only every `reaction` ticks, and fumbles a share `mistakes` of its ticks."""

    reaction: int = 1
    mistakes: float = 0.0

    def __post_init__(self) -> None:
        whole_number("reaction", self.reaction, 1)
        if not 0 <= self.mistakes <= 1:
            raise InputError(f"mistakes must be a share from 0 to 1, not {self.mistakes}")


LEVELS = {"easy": Handicap(reaction=3, mistakes=0.25), "medium": Handicap(reaction=2, mistakes=0.08)}


class Journey(Component):
    goal = column(initial=NO_CELL)
    length = column()  # the farthest that the agent has been from it


class UtilityPolicy(Bot):
    """Each agent executes whichever of `actions` scores highest.

    Args:
        ties: "priority" or "undecided".
        hysteresis: False ignores every Action's margin.
    """

    name = "utility-custom"
    emphasis = EMPHASIS

    def __init__(
        self,
        actions: Sequence[System[Senses]] = ACTIONS,
        *,
        seed: int = 0,
        ties: Ties = "priority",
        hysteresis: bool = True,
        handicap: Handicap | None = None,
    ) -> None:
        self.seed, self.handicap = whole_number("seed", seed, 0), handicap or Handicap()
        self.orchestrator = Orchestrator(actions, ties, hysteresis)
        self._components = {"_choice": Choice, "_journey": Journey}
        self._components |= {system.name: system.component for system in self.orchestrator.systems}
        self.memory = Memory(self._team_blanks(), **blanks(self._components))

    def explain(self, world: int) -> list[dict[str, Any]]:
        """For each session of that row of the last `act`: the active Action, all scores, and its switches so far."""
        if not self._reasons:
            raise InputError("there is nothing to explain before the first act()")
        world = whole_number("world", world, 0, self._reasons[0].state.shape[0] - 1)
        return [told for reasons in self._reasons for told in self._explain(reasons, world)]

    def _decide(self, state: TeamWorldState) -> tuple[Array, SimpleNamespace]:
        senses, kept, orchestrator = Senses(state, self.seed), self.memory.load(state), self.orchestrator
        choice, journey, *data = parts = [unpack(kept, *each, senses.flat) for each in self._components.items()]
        senses.follow(self._orders(senses, kept), journey.goal, journey.length)

        scores = orchestrator.score(senses, data, senses.agents)
        senses.orders.weigh(scores)
        picked = np.where(self._attentive(senses, choice), orchestrator.pick(scores, choice), choice.active)
        picked[senses.me.alive == 0] = NO_ACTION
        orchestrator.switch(senses, data, choice, picked)
        actions = self._fumble(senses, orchestrator.execute(senses, data, choice, senses.able))
        actions *= senses.legal >> actions.astype(np.uint64) & np.uint64(1) > 0

        shape = (senses.sessions, senses.worlds)
        for prefix, part in zip(self._components, parts, strict=True):
            pack(kept, prefix, part, lambda values: values.reshape(shape).T)
        self.memory.store(state, kept)
        reasons = SimpleNamespace(scores=scores.reshape(-1, *shape), kept=kept, state=state)
        return actions.reshape(shape).T.astype(np.int64, order="C"), reasons

    def _explain(self, reasons: SimpleNamespace, world: int) -> list[dict[str, Any]]:
        scores, kept, names = reasons.scores, vars(reasons.kept), self.orchestrator.names
        return [
            {
                "action": names[active] if active != NO_ACTION else "dead",
                "scores": {name: round(float(score), 4) for name, score in zip(names, column, strict=True)},
                "switches": int(switches),
            }
            for active, switches, column in zip(
                kept["_choice.active"][world], kept["_choice.switches"][world], scores[:, :, world].T, strict=True
            )
        ]

    def _team_blanks(self) -> dict[str, Any]:
        """What is remembered per world."""
        return blanks({"_search": Search})

    def _orders(self, senses: Senses, kept: SimpleNamespace) -> Orders:
        orders = own_orders(senses, unpack(kept, "_search", Search))
        orders.weights = self._emphasis(senses)
        return orders

    def _emphasis(self, senses: Senses) -> Array:
        """(actions, 1)"""
        emphasis = self.emphasis.get(senses.rules.scenario.mode, {})
        return np.array([[emphasis.get(name, 1)] for name in self.orchestrator.names], np.float32)

    def _attentive(self, senses: Senses, choice: Choice) -> Array:
        """Who may change Action. One that is stunned or winding up has nothing to decide."""
        if self.handicap.reaction == 1:
            return senses.able
        return senses.able & ((choice.runtime >= self.handicap.reaction) | (choice.active == NO_ACTION))

    def _fumble(self, senses: Senses, actions: Array) -> Array:
        """A fumble is an aimless step or turn, or a moment's daze."""
        if not self.handicap.mistakes:
            return actions
        dice = senses.flat(senses.state.random(self.seed, purpose=1))
        aimless = (dice * (INTERACT / self.handicap.mistakes)).astype(np.int32) + IDLE
        return np.where(aimless < INTERACT, aimless, actions)


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """The shipped policy: `utility`, `utility:medium` or `utility:easy`."""
    if level is not None and level not in LEVELS:
        raise unknown("utility level", level, LEVELS)
    policy = UtilityPolicy(seed=seed, handicap=LEVELS[level] if level else None)
    policy.name = f"utility-v0:{level}" if level else "utility-v0"
    return policy
