"""The `utility` policy: senses, orders, scores, the orchestrator's pick, and the game's actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.baselines.common.agent import Order, think
from fogline.baselines.common.compiled import routines
from fogline.baselines.common.minds import CompiledBot
from fogline.baselines.utility.action import System
from fogline.baselines.utility.attacking import Attack, Engage, Interrupt, Kite
from fogline.baselines.utility.defending import Block, Dodge, Drink, Heal, Retreat
from fogline.baselines.utility.objectives import Ambition, Search, own_orders
from fogline.baselines.utility.orchestrator import NO_ACTION, Orchestrator, Ties
from fogline.baselines.utility.plugins import Plugins
from fogline.baselines.utility.questing import (
    CompleteObjective,
    EscapeZone,
    GotoObjective,
    GotoObjectiveCareful,
    OpenDoor,
    Wait,
)
from fogline.baselines.utility.routines import NOTES, RATE, SETTINGS, is_compiled, linked, record_of, zeal
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.supporting import AssistAlly, InvestigateNoise, Regroup
from fogline.baselines.utility.thinking import ACTING, SCORING, Conduct, Decision, Mind, deliberate
from fogline.envs.actions import INTERACT
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.rules import Rules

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


class UtilityPolicy(CompiledBot):
    """Each agent executes whichever of `actions` scores highest.

    Args:
        ties: "priority" or "undecided".
        hysteresis: False ignores every Action's margin.
    """

    name = "utility-custom"
    emphasis, ambition = EMPHASIS, Ambition()
    _casts = -1  # a bit for each cast that its compiled Actions may use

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
        self._plugins = Plugins(actions)
        self.memory, self.minds = Memory(**self._plugins.blanks), {}

    def explain(self, world: int) -> list[dict[str, Any]]:
        """For each session of that row of the last `act`: the active Action, all scores, and its switches so far."""
        if not self._reasons:
            raise InputError("there is nothing to explain before the first act()")
        world = whole_number("world", world, 0, self._reasons[0].state.shape[0] - 1)
        return [told for reasons in self._reasons for told in self._explain(reasons, world)]

    def _decide(self, state: TeamWorldState) -> tuple[Array, SimpleNamespace]:
        plugins, count = self._plugins, len(self.orchestrator.systems)
        orders, order_of, weightings = self._orders(state)
        own_weights, table, _ = _program(self.orchestrator, state.rules, state.team)
        weights = np.concatenate([own_weights, weightings * self._emphasis(state.rules)], dtype=np.float32)
        minds, notes = self._mind(state, "mind", Mind.dtype), self._mind(state, "notes", np.int16, count, NOTES)
        scores, made = np.empty((*state.shape, count), np.float32), np.empty(state.shape, Decision.dtype)
        actions, standings = np.empty(state.shape, np.int64), read_only(self.orchestrator._standings)

        def run(stages: int) -> None:
            reaction, mistakes = self.handicap.reaction, self.handicap.mistakes
            conduct = np.array([(stages, reaction, self._casts, mistakes and INTERACT / mistakes)], Conduct.dtype)
            given = conduct, table, standings, weights, read_only(orders), order_of, minds, notes
            think(deliberate, state, self.seed, *given, scores, made, actions)

        if plugins.systems:
            run(SCORING)
            senses, kept = Senses(state, self.seed), self.memory.load(state)
            data = plugins.score(senses, kept, orders[:, order_of], minds[state.worlds[:, None], state.slots], scores)
            run(ACTING)
            plugins.execute(senses, kept, data, made, actions)
            self.memory.store(state, kept)
        else:
            run(SCORING | ACTING)
        return actions, SimpleNamespace(scores=scores, made=made, state=state)

    def _explain(self, reasons: SimpleNamespace, world: int) -> list[dict[str, Any]]:
        names = self.orchestrator.names
        return [
            {
                "action": names[made["active"]] if made["active"] != NO_ACTION else "dead",
                "scores": {name: round(float(score), 4) for name, score in zip(names, scores, strict=True)},
                "switches": int(made["switches"]),
            }
            for made, scores in zip(reasons.made[world], reasons.scores[world], strict=True)
        ]

    def _orders(self, state: TeamWorldState) -> tuple[Array, Array, Array]:
        """Orders (worlds, any), which of them each session has, and the sets of weights (any, actions) they name."""
        orders = np.zeros(state.shape, Order.dtype)
        searches = self._mind(state, "search", Search.dtype, shared=True)
        think(own_orders, state, self.seed, record_of(self.ambition, Ambition), searches, orders)
        return orders, np.arange(state.shape[1]), np.ones((1, 1), np.float32)

    def _emphasis(self, rules: Rules) -> Array:
        emphasis = self.emphasis.get(rules.scenario.mode, {})
        return np.array([emphasis.get(name, 1) for name in self.orchestrator.names], np.float32)


@lru_cache(maxsize=64)
def _program(orchestrator: Orchestrator[Senses], rules: Rules, team: int) -> tuple[Array, Array, Any]:
    """The Actions' zeal and weights (roles + 1, actions), their table of routines, and the settings it points to."""
    size, systems = int(rules.teams.size[team]), orchestrator.systems
    rows, weights = [[0] * (SETTINGS + len(ROLES))] * len(systems), np.ones((len(ROLES) + 1, len(systems)), np.float32)
    for number, system in enumerate(systems):
        weights[-1, number] = system.weight
        if is_compiled(system):
            rows[number], weights[:-1, number] = linked(system, rules, size), zeal(system, size)
            rows[number][RATE] = rows[number][RATE] if system.weight else 0
    return weights, routines(rows), rows


def make(level: str | None = None, seed: int = 0) -> UtilityPolicy:
    """`utility-v0`, `utility-v0:medium` or `utility-v0:easy`."""
    return at_level(ACTIONS, "utility-v0", level, seed)


def at_level(actions: Sequence[System[Senses]], name: str, level: str | None, seed: int) -> UtilityPolicy:
    if level is not None and level not in LEVELS:
        raise unknown("utility level", level, LEVELS)
    policy = UtilityPolicy(actions, seed=seed, handicap=LEVELS[level] if level else None)
    policy.name = f"{name}:{level}" if level else name
    return policy
