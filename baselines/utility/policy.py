"""The `utility` policy: senses, orders, scores, the orchestrator's pick, and the game's actions."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from fogline.baselines.common.agent import Order, think
from fogline.baselines.common.compiled import routines
from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.common.minds import CompiledBot
from fogline.baselines.common.tips import tips_of
from fogline.baselines.utility.action import System, shipped_base
from fogline.baselines.utility.attacking import Attack, Engage, Interrupt, Kite
from fogline.baselines.utility.defending import Block, Dodge, Drink, Heal, Retreat
from fogline.baselines.utility.objectives import Ambition, Search, own_orders
from fogline.baselines.utility.orchestrator import NO_ACTION, Orchestrator, Ties
from fogline.baselines.utility.plugins import Plugins
from fogline.baselines.utility.provisioning import Bolster, FetchPickup
from fogline.baselines.utility.questing import (
    CompleteObjective,
    EscapeZone,
    GotoObjective,
    GotoObjectiveCareful,
    OpenDoor,
    Wait,
)
from fogline.baselines.utility.records import NOTES, record_of
from fogline.baselines.utility.routines import NEWEST, RATE, SETTINGS, archetype_weights, is_compiled, linked
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.supporting import AssistAlly, InvestigateNoise, Regroup
from fogline.baselines.utility.thinking import ACTING, SCORING, Conduct, Decision, Mind, deliberate
from fogline.baselines.utility.timing import FormUp, StandOff
from fogline.envs.actions import INTERACT
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.modes import MODDED
from fogline.envs.tables.rules import Rules

ACTIONS: tuple[System[Senses], ...] = (
    Wait(),
    GotoObjective(),
    GotoObjectiveCareful(),
    OpenDoor(),
    CompleteObjective(),
    EscapeZone(),
    Regroup(),
    AssistAlly(),
    InvestigateNoise(),
    Attack(),
    Interrupt(),
    Engage(),
    Kite(),
    Block(),
    Dodge(),
    Heal(),
    Drink(),
    Retreat(),
    StandOff(),
    FormUp(),
    Bolster(),
    FetchPickup(),
)
_SHIPPED_NAMES = {action.name for action in ACTIONS}
_DELIVERING = {"GotoObjective": 2.0, "OpenDoor": 2.0}  # so that a carrier does not stop to fight
Emphasis = Mapping[str, Mapping[str, float]]  # by game mode: what multiplies the scores of the Actions named


@dataclass(frozen=True)
class Handicap:
    """An agent reconsiders its Action only every `reaction` ticks, and fumbles a share `mistakes` of its ticks."""

    reaction: int = 1
    mistakes: float = 0.0

    def __post_init__(self) -> None:
        whole_number("reaction", self.reaction, 1)
        if not 0 <= self.mistakes <= 1:
            raise InputError(f"mistakes must be a share from 0 to 1, not {self.mistakes}")


class UtilityPolicy(CompiledBot):
    """Each agent executes whichever of `actions` scores highest. With no arguments, it plays as `utility` does.

    Args:
        ties: "priority" or "undecided".
        hysteresis: False ignores every Action's margin.
        emphasis: for each game mode, what multiplies the scores of the Actions that it names. A mod's mode goes by
            `scenario.mode_name`, and without an entry it has that of "modded", or else of "control".
        ambition: how an agent picks among several goals.
    """

    emphasis: Emphasis = NEWEST["emphasis"]
    ambition = Ambition()
    _CUSTOM_NAME = "utility-custom"
    _casts = -1  # a bit for each cast that its compiled Actions may use
    _given_name: str | None = None
    _stock: tuple[str, Any] | None = None  # the name of the versioned bot that it was made as, and that bot's settings

    def __init__(
        self,
        actions: Sequence[System[Senses]] = ACTIONS,
        *,
        seed: int = 0,
        ties: Ties = "priority",
        hysteresis: bool = True,
        handicap: Handicap | None = None,
        emphasis: Emphasis | None = None,
        ambition: Ambition | None = None,
    ) -> None:
        super().__init__()
        self.seed, self.handicap = whole_number("seed", seed, 0), handicap or Handicap()
        self.emphasis = copy.deepcopy(self.emphasis if emphasis is None else emphasis)
        self.ambition = ambition or self.ambition
        self._set_actions(actions, ties, hysteresis)

    @property
    def actions(self) -> tuple[System[Senses], ...]:
        return self.orchestrator.actions

    @property
    def name(self) -> str:
        """What results and replays call it. A versioned bot has its name only while its settings are that bot's."""
        if self._given_name is not None:
            return self._given_name
        return self._stock[0] if self._stock and self._stock[1] == self._settings() else self._CUSTOM_NAME

    @name.setter
    def name(self, name: str) -> None:
        self._given_name = name

    def extended(self, *, actions: Iterable[System[Senses]] = ()) -> Self:
        """A new policy with all of this one's settings, and these Actions too.

        One that has the name of an Action of this policy takes its place.
        """
        policy = copy.deepcopy(self, {id(self._reasons): ()})  # Not its reasons, which hold an arena's knowledge.
        ties, hysteresis = self.orchestrator.ties, self.orchestrator.hysteresis
        policy._set_actions(merged(policy.actions, actions, System), ties, hysteresis)
        return policy

    def explain(self, world: int) -> list[dict[str, Any]]:
        """For each session of that row of the last `act`: the active Action, all scores, and its switches so far."""
        if not self._reasons:
            raise InputError("there is nothing to explain before the first act()")
        world = whole_number("world", world, 0, self._reasons[0].state.shape[0] - 1)
        return [told for reasons in self._reasons for told in self._explain(reasons, world)]

    def _set_actions(self, actions: Sequence[System[Senses]], ties: Ties, hysteresis: bool) -> None:
        """It starts with no memory, which is laid out by Action."""
        self.orchestrator = Orchestrator(actions, ties, hysteresis)
        self._plugins = Plugins(actions)
        self._templates = [shipped_base(type(system)).__name__ for system in self.orchestrator.systems]
        self._postures = np.array([self._weighting(each, "a posture") for each in ({}, _DELIVERING)])
        self.memory, self.minds, self._reasons = Memory(**self._plugins.blanks), {}, ()

    def _named_as_stock(self, name: str) -> Self:
        self._stock = name, self._settings()
        return self

    def _settings(self) -> tuple[Any, ...]:
        """All but the seed that decides how it plays."""
        orchestration = self.actions, self.orchestrator.ties, self.orchestrator.hysteresis
        return orchestration, self.handicap, copy.deepcopy(self.emphasis), self.ambition, self._casts

    def _decide(self, state: TeamWorldState) -> tuple[Array, SimpleNamespace]:
        plugins, count = self._plugins, len(self.orchestrator.systems)
        tips, symbols = tips_of(state, self._uses_radio(state))
        orders, order_of, weightings = self._orders(state, tips)
        emphasis = self._weighting(self._emphasis_in(state.rules), "the emphasis")
        own_weights, table, _ = _program(self.orchestrator, state.rules, state.team)
        weights = np.concatenate([own_weights, weightings * emphasis], dtype=np.float32)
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
            active_score = np.take_along_axis(scores, made["active"][..., None], axis=-1)[..., 0]
            overdue = (active_score <= 0) & (self.handicap.reaction > 1)
            plugins.execute(senses, kept, data, made, overdue, actions)
            self.memory.store(state, kept)
        else:
            run(SCORING | ACTING)
        if symbols.any():
            actions += state.rules.num_actions * symbols[:, None]
        return actions, SimpleNamespace(scores=scores, made=made, state=state, symbols=symbols)

    def _uses_radio(self, state: TeamWorldState) -> bool:
        """Allies who share their sight have nothing to tell each other."""
        team = state.rules.teams
        return bool(state.private and team.symbols[state.team] and team.size[state.team] > 1)

    def _emphasis_in(self, rules: Rules) -> Mapping[str, float]:
        usual = self.emphasis.get("modded", self.emphasis.get("control", {})) if rules.game.mode == MODDED else {}
        return self.emphasis.get(rules.scenario.mode_name, usual)

    def _explain(self, reasons: SimpleNamespace, world: int) -> list[dict[str, Any]]:
        names, symbol = self.orchestrator.names, int(reasons.symbols[world])
        speech = {"says": symbol, "means": f"goal {symbol - 1} is the one that counts"} if symbol else {}
        return [
            {
                "action": names[made["active"]] if made["active"] != NO_ACTION else "dead",
                "scores": {name: round(float(score), 4) for name, score in zip(names, scores, strict=True)},
                "switches": int(made["switches"]),
                **speech,
            }
            for made, scores in zip(reasons.made[world], reasons.scores[world], strict=True)
        ]

    def _orders(self, state: TeamWorldState, tips: Array) -> tuple[Array, Array, Array]:
        """Orders (worlds, any), which of them each session has, and the sets of weights (any, actions) they name."""
        orders = np.zeros(state.shape, Order.dtype)
        searches = self._mind(state, "search", Search.dtype, shared=True)
        think(own_orders, state, self.seed, record_of(self.ambition, Ambition), tips, searches, orders)
        return orders, np.arange(state.shape[1]), self._postures

    def _weighting(self, weights: Mapping[str, float], where: str) -> Array:
        """(actions,) from weights by name. A subclass of a shipped Action has its base's, unless it is named itself."""
        names = self.orchestrator.names
        for name in weights.keys() - _SHIPPED_NAMES - set(names):  # A shipped Action may have been left out.
            raise unknown(f"Action in {where}", name, names)
        pairs = zip(names, self._templates, strict=True)
        return np.array([weights.get(name, weights.get(template, 1)) for name, template in pairs], np.float32)


def merged(present: Sequence[Any], added: Iterable[Any], kind: Any) -> tuple[Any, ...]:
    """Those `present` and then those `added`, except that one with the name of a present one takes its place."""
    if isinstance(added, kind):
        raise InputError(f"give a list, even of one {kind.__name__}")
    result = list(present)
    places = {each.name: place for place, each in enumerate(present)}
    for each in added:
        if not isinstance(each, kind):
            raise InputError(f"expected an instance of {kind.__name__}, not {each!r}")
        if each.name in places:
            result[places.pop(each.name)] = each
        else:
            result.append(each)
    return tuple(result)


@lru_cache(maxsize=64)
def _program(orchestrator: Orchestrator[Senses], rules: Rules, team: int) -> tuple[Array, Array, Any]:
    """The Actions' weights by archetype and their own, their table of routines, and the settings that it points to."""
    size, systems = int(rules.teams.size[team]), orchestrator.systems
    rows, weights = (
        [[0] * (SETTINGS + len(ARCHETYPES))] * len(systems),
        np.ones((len(ARCHETYPES) + 1, len(systems)), np.float32),
    )
    system: Any
    for number, system in enumerate(systems):
        weights[-1, number] = system.weight
        if is_compiled(system):
            rows[number], weights[:-1, number] = linked(system, rules, size), archetype_weights(system, size)
            rows[number][RATE] = rows[number][RATE] if system.weight and system._has_use(rules) else 0
    return weights, routines(rows), rows
