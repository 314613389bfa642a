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
"""The Actions of `utility` and `goap`: one of each shipped class, with its default settings.

| job | Actions |
|---|---|
| the objective | `Wait`, `GotoObjective`, `GotoObjectiveCareful`, `OpenDoor`, `CompleteObjective`, `EscapeZone` |
| the team | `Regroup`, `AssistAlly`, `InvestigateNoise` |
| attack | `Attack`, `Interrupt`, `Engage`, `Kite` |
| defence | `Block`, `Dodge`, `Heal`, `Drink`, `Retreat` |
| waiting for allies before a fight | `StandOff`, `FormUp` |
| statuses, dashes and pickups | `Bolster`, `FetchPickup` |

Each has the `weight`, `margin`, `decay` and `priority` of a [`System`][fogline.baselines.utility.System], the
`variants` of a [`CompiledSystem`][fogline.baselines.utility.routines.CompiledSystem], and settings of its own. All are
given by keyword, and each Action's signature shows the defaults. The scores that its description gives are those before
any weight. A setting of the type `Curve` takes a [`Ramp`][fogline.baselines.utility.Ramp], or any other curve.
"""
_SHIPPED_NAMES = {action.name for action in ACTIONS}
_DELIVERING = {"GotoObjective": 2.0, "OpenDoor": 2.0}  # so that a carrier does not stop to fight
Emphasis = Mapping[str, Mapping[str, float]]  # by game mode: what multiplies the scores of the Actions named


@dataclass(frozen=True)
class Handicap:
    """Makes a `UtilityPolicy` or a `GoapPolicy` weaker. The defaults are full strength.

    Attributes:
        reaction: An agent keeps an Action for at least this many ticks.
        mistakes: The share of its ticks that an agent fumbles, from 0 to 1. A fumble is a random step or turn, or
            idling.
    """

    reaction: int = 1
    mistakes: float = 0.0

    def __post_init__(self) -> None:
        whole_number("reaction", self.reaction, 1)
        if not 0 <= self.mistakes <= 1:
            raise InputError(f"mistakes must be a share from 0 to 1, not {self.mistakes}")


class UtilityPolicy(CompiledBot):
    """A policy in which each agent performs the Action that scores highest. With no arguments it plays as `utility`.

    Args:
        actions: From 1 to 126 instances of [`System`][fogline.baselines.utility.System], with different names.
        seed: Seeds its random choices.
        ties: `"priority"` gives a tie to the Action of the highest priority. With `"undecided"`, a tied agent idles in
            the Action `Undecided` until the tie is broken.
        hysteresis: False ignores every Action's `margin`.
        handicap: A [`Handicap`][fogline.baselines.utility.Handicap], or None for full strength.
        emphasis: For each game mode, factors for the scores of the Actions that it names, as in
            `{"control": {"Engage": 0.5}}`. It replaces the bot's own, which is `UtilityPolicy.emphasis`. The modes are
            `"elimination"`, `"control"` and `"raid"`. A mod's mode takes the entry of its `scenario.mode_name`, or else
            `"modded"`, or else `"control"`.
        ambition: How an agent picks among several goals. By default it is `Ambition()`.

    Attributes:
        emphasis: The policy's own copy of the emphasis, which you can edit.
        handicap: Its Handicap, which you can replace.
        ambition: Its [`Ambition`][fogline.baselines.utility.Ambition], which you can replace.
        seed: Its seed.
        orchestrator: The [`Orchestrator`][fogline.baselines.utility.Orchestrator] that holds its Actions.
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
        """Its Actions, as a tuple. `extended` makes a policy with others."""
        return self.orchestrator.actions

    @property
    def name(self) -> str:
        """What results and replays call it. You can set it.

        Until you do, a bot that was made by its name has that name, such as `utility-v1`, for as long as its settings
        are unchanged. Any other is `utility-custom` or `goap-custom`.
        """
        if self._given_name is not None:
            return self._given_name
        return self._stock[0] if self._stock and self._stock[1] == self._settings() else self._CUSTOM_NAME

    @name.setter
    def name(self, name: str) -> None:
        self._given_name = name

    def extended(self, *, actions: Iterable[System[Senses]] = ()) -> Self:
        """Make a new policy with all of this one's settings, and more Actions. This one is not changed.

        ```python
        from fogline import envs
        from fogline.baselines.utility import Attack, Kite

        steady = envs.make_policy("utility").extended(actions=[Attack(whim=0), Kite(weight=0)])
        ```

        Args:
            actions: The Actions to add. One with the name of an Action that the policy has takes its place, and a
                weight of 0 switches it off.

        Returns:
            The new policy, which remembers nothing yet.
        """
        policy = copy.deepcopy(self, {id(self._reasons): ()})  # Not its reasons, which hold an arena's knowledge.
        ties, hysteresis = self.orchestrator.ties, self.orchestrator.hysteresis
        policy._set_actions(merged(policy.actions, actions, System), ties, hysteresis)
        return policy

    def explain(self, world: int) -> list[dict[str, Any]]:
        """Tell what each session decided in the last `act`, and why.

        | key | value |
        |---|---|
        | `"action"` | the name of its Action, or `"dead"` |
        | `"scores"` | every Action's final score by name, after all weights and the decay |
        | `"switches"` | how often it has changed its Action in this game |
        | `"says"` | the symbol that it said on the radio, or 0 for none |
        | `"means"` | what that symbol means, in English |
        | `"squad"` | only in `goap`: the number of its squad |
        | `"goal"` | only in `goap`: the name of the squad's Goal, or `"no plan"` |
        | `"plan"` | only in `goap`: the names of the Strategies that are left, the running one first |
        | `"plans_made"` | only in `goap`: how many plans the squad has made in this game |

        `"says"` and `"means"` are there only when a session passes on a tip, or while `goap` reports by radio.

        Args:
            world: Which of the worlds of the last `act`, counted from 0.

        Returns:
            A dict for each session, in the order of the actions.
        """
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
