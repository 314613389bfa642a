"""The `goap` policy: a planner gives each squad a Strategy, which gives its members' utility layer their orders."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fogline.baselines.common.agent import Order, think
from fogline.baselines.common.tips import tip_events
from fogline.baselines.goap.doctrine import Doctrine, squad_sizes
from fogline.baselines.goap.playbook import FACTS, GOALS, NEWEST, STRATEGIES, Goal, Reading, Strategy
from fogline.baselines.goap.reconnaissance import reconnoitre
from fogline.baselines.goap.reports import Campaign, Report
from fogline.baselines.goap.routes import waypoints
from fogline.baselines.goap.situation import Situation
from fogline.baselines.goap.squads import NONE, Commander, Squad, steps_of
from fogline.baselines.goap.vocabulary import NO_WORD, meaning, vocabulary_of
from fogline.baselines.utility.action import System
from fogline.baselines.utility.policy import ACTIONS, UtilityPolicy, merged
from fogline.baselines.utility.records import record_of
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.steering import check_cells
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.tables.modes import MODDED, RAID

_SILENCE = np.zeros((0, 0), np.int16)
_BLANK = np.zeros(1, Report.dtype)


class GoapPolicy(UtilityPolicy):
    """A policy whose squads plan Strategies toward Goals. With no arguments it plays as `goap`.

    It is a [`UtilityPolicy`][fogline.baselines.utility.UtilityPolicy], and has that class's `act`, `name`, `snapshot`
    and `restore`. Its [`explain`][fogline.baselines.utility.UtilityPolicy.explain] adds each session's squad, Goal and
    plan.

    Lambdas work as facts, priorities and destinations. But `pickle` can't store them, so use functions of a module for
    a policy that is to be pickled.

    Args:
        strategies: From 1 to 127 Strategies.
        goals: From 1 to 127 Goals.
        facts: From 1 to 20 functions of the Situation, by name. They must include every fact that a Strategy or a Goal
            names.
        actions: The Actions of the squads' members.
        doctrine: How the team splits and reads its situation. By default it is `Doctrine()`.
        **options: `seed`, `ties`, `hysteresis`, `handicap` and `emphasis`, as for `UtilityPolicy`. The default emphasis
            is `GoapPolicy.emphasis`.

    Attributes:
        doctrine: Its [`Doctrine`][fogline.baselines.goap.Doctrine], which you can replace.
    """

    emphasis = NEWEST["emphasis"]
    _CUSTOM_NAME = "goap-custom"

    def __init__(
        self,
        strategies: Sequence[Strategy] = STRATEGIES,
        goals: Sequence[Goal] = GOALS,
        facts: Mapping[str, Reading] = FACTS,
        *,
        actions: Sequence[System[Senses]] = ACTIONS,
        doctrine: Doctrine | None = None,
        **options: Any,
    ) -> None:
        super().__init__(actions, **options)
        self.doctrine = doctrine or Doctrine()
        self._set_playbook(strategies, goals, facts)
        self._own_playbook = (self.strategies, self.goals, self.facts) != (STRATEGIES, GOALS, FACTS)

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        """Its Strategies, as a tuple."""
        return self._strategies

    @property
    def goals(self) -> tuple[Goal, ...]:
        """Its Goals, as a tuple."""
        return self._goals

    @property
    def facts(self) -> Mapping[str, Reading]:
        """Its facts by name, as a read-only mapping."""
        return MappingProxyType(self._facts)

    def extended(
        self,
        *,
        actions: Iterable[System[Senses]] = (),
        strategies: Iterable[Strategy] = (),
        goals: Iterable[Goal] = (),
        facts: Mapping[str, Reading] | None = None,
    ) -> Self:
        """Make a new policy with all of this one's settings, and more parts. This one is not changed.

        A part with the name of one that the policy has takes its place.

        Args:
            actions: The Actions to add.
            strategies: The Strategies to add.
            goals: The Goals to add.
            facts: The facts to add, by name.

        Returns:
            The new policy, which remembers nothing yet.
        """
        policy = super().extended(actions=actions)
        playbook = (
            merged(policy.strategies, strategies, Strategy),
            merged(policy.goals, goals, Goal),
            {**policy.facts, **(facts or {})},
        )
        policy._own_playbook |= playbook != (policy.strategies, policy.goals, policy.facts)
        policy._set_playbook(*playbook)
        return policy

    def _set_playbook(
        self, strategies: Sequence[Strategy], goals: Sequence[Goal], facts: Mapping[str, Reading]
    ) -> None:
        self._strategies, self._goals, self._facts = tuple(strategies), tuple(goals), dict(facts)
        self.commander = Commander(list(facts), [goal.wants for goal in goals], strategies)
        # The last row is for a squad with no plan.
        weights = [*(strategy.weights for strategy in strategies), {}]
        self._weights = np.array([self._weighting(each, "a Strategy's weights") for each in weights])

    def _named_as_stock(self, name: str) -> Self:
        self._own_playbook = False
        return super()._named_as_stock(name)

    def _settings(self) -> tuple[Any, ...]:
        return *super()._settings(), self._strategies, self._goals, self._facts, self.doctrine

    def _decide(self, state: TeamWorldState) -> tuple[Array, SimpleNamespace]:
        actions, reasons = super()._decide(state)
        reasons.words = None
        if self._talks(state):
            reasons.words = words = self._campaigns(state)["news"]["word"][state.worlds, state.slots[0]]
            reasons.symbols = (words.astype(np.int64) % state.rules.teams.symbols[state.team] + 1) * (words != NO_WORD)
            actions += state.rules.num_actions * reasons.symbols[:, None]
        return actions, reasons

    def _uses_radio(self, state: TeamWorldState) -> bool:
        return self.doctrine.talks and super()._uses_radio(state)

    def _talks(self, state: TeamWorldState) -> bool:
        """Whether it reports what it sees. In a game with tips, the symbols stand for those."""
        return self._uses_radio(state) and not tip_events(state.rules)

    def _campaigns(self, state: TeamWorldState) -> Array:
        return self._mind(state, "campaign", Campaign.dtype, shared=True)

    def _explain(self, reasons: SimpleNamespace, world: int) -> list[dict[str, Any]]:
        """What `UtilityPolicy` tells, and each session's squad, its goal, the rest of its plan, and what it says."""
        told = super()._explain(reasons, world)
        state = reasons.state
        sizes, (squads, rows) = self._sizes(state), self._squads(state)
        for each, number in zip(told, np.repeat(np.arange(len(sizes)), sizes)[state.slots], strict=True):
            squad = squads.reshape(-1)[rows[number, world]]
            each["squad"] = int(number)
            each["goal"] = self.goals[squad["goal"]].name if squad["goal"] != NONE else "no plan"
            each["plan"] = [self.strategies[step].name for step in steps_of(squad["plan"])]
            each["plans_made"] = int(squad["plans_made"])
            if reasons.words is not None:
                word = int(reasons.words[world])
                each["says"] = int(reasons.symbols[world])
                each["means"] = "nothing" if word == NO_WORD else meaning(state.rules, state.team, word)
        return told

    def _sizes(self, state: TeamWorldState) -> tuple[int, ...]:
        return squad_sizes(state.rules.game.mode, int(state.rules.teams.size[state.team]), self.doctrine)

    def _squads(self, state: TeamWorldState) -> tuple[Array, Array]:
        """The Squads of the whole arena, and the flat places (squads, worlds) of those that `state` shows."""
        count, body = len(self._sizes(state)), state._knower("squads") - state.rules.knower(state.team)
        squads = self._mind(state, "squads", Squad.dtype, count, shared=True)
        return squads, (state.worlds * squads.shape[1] + body) * count + np.arange(count)[:, None]

    def _orders(self, state: TeamWorldState, tips: Array) -> tuple[Array, Array, Array]:
        squads, rows = self._squads(state)
        situation = self._read(state, squads, tips)
        step = self._plan(situation, squads.reshape(-1), rows)
        usual, orders = state.rules.game.radius, np.zeros(len(self._weights), Order.dtype)
        orders["radius"] = [*(usual if each.radius is None else each.radius for each in self.strategies), 2]
        orders["task"] = [*(each.task for each in self.strategies), False]
        orders["weighting"] = range(len(orders))
        orders, reports = orders.take(step.T), situation._reports
        if state.rules.game.mode == MODDED:  # Each goal has a radius of its own.
            of_goal = np.array([*(each.radius is None for each in self.strategies), False])
            np.copyto(orders["radius"], reports["radius"], where=of_goal.take(step.T))
        orders["cell"] = self._destinations(situation, step).T
        orders["party"], orders["mark"] = reports["party"], reports["mark"]
        return orders, situation.squad_of[state.slots], self._weights

    def _destinations(self, situation: Situation, step: Array) -> Array:
        """(squads, worlds) cells. Strategies that have the same function of a destination share one call of it."""
        cells = np.array(situation.leader, np.int64)
        takers: dict[int, tuple[Strategy, Any]] = {}  # A function need not be hashable.
        for number in np.flatnonzero(np.bincount(step.ravel() + 1)[1:]):
            strategy = self.strategies[number]
            _, others = takers.get(id(strategy.destination), (None, False))
            takers[id(strategy.destination)] = strategy, others | (step == number)
        for strategy, taken in takers.values():
            what = f"the destination of the Strategy {strategy.name!r}"
            np.copyto(cells, _by_squad(what, strategy.destination(situation), cells.shape), "unsafe", taken)
            if self._own_playbook:
                check_cells(what, cells, situation.rules.num_cells)
        return cells

    def _read(self, state: TeamWorldState, squads: Array, tips: Array) -> Situation:
        rules, sizes = state.rules, self._sizes(state)
        reports, ends = np.empty((state.shape[0], len(sizes)), Report.dtype), np.cumsum([0, *sizes])
        # Where there are no errands, only a user's playbook needs the whole of the reconnaissance.
        thorough = rules.game.mode in (RAID, MODDED) or self._own_playbook
        options = waypoints(rules) if thorough else waypoints(rules)[:, :0].copy()
        heard = np.array(state.messages[:, 0], np.int16, order="C") if self._talks(state) else _SILENCE
        given = record_of(self.doctrine, Doctrine), ends, options, vocabulary_of(rules, state.team), heard
        think(reconnoitre, state, self.seed, *given, tips, self._campaigns(state), squads, _BLANK, reports)
        return Situation(state, self.seed, self.doctrine, reports)

    def _plan(self, situation: Situation, squads: Array, rows: Array) -> Array:
        """Each squad's Strategy, or NONE: (squads, worlds)."""
        shape = situation.shape
        facts = np.zeros(shape, np.int32)
        for bit, (name, read) in enumerate(self._facts.items()):
            if (true := read(situation)) is not False:
                facts |= np.asarray(_by_squad(f"the fact {name!r}", true, shape), bool) * np.int32(1 << bit)
        wanted = {}  # Most goals have no use in this mode, and give a plain False or 0.
        for number, goal in enumerate(self.goals):
            if np.ndim(priority := goal.priority(situation)) or priority:
                wanted[number] = np.array(_by_squad(f"the Goal {goal.name!r}", priority, shape), np.float32)
        priorities, alive = np.empty((len(wanted), *shape), np.float32), situation.strength > 0
        for row, priority in zip(priorities, wanted.values(), strict=True):
            np.multiply(priority, alive, out=row)
        due = np.where(situation.due, rows, NONE).ravel()
        self.commander.update(squads, due, facts.ravel(), list(wanted), priorities.reshape(len(wanted), len(due)))
        return (squads["plan"][rows] & 255) - 1


def _by_squad(what: str, values: ArrayLike, shape: tuple[int, ...]) -> ArrayLike:
    """The `values` that a function of the Situation gave, if they broadcast to its `shape`."""
    given = np.shape(values)
    if given != shape and (
        len(given) > 2 or any(n not in (1, m) for n, m in zip(given[::-1], shape[::-1], strict=False))
    ):
        raise InputError(f"{what} must give one number for each of the (squads, worlds) {shape}, not the shape {given}")
    return values
