"""The `goap` policy: a planner gives each squad a Strategy, which gives its members' utility layer their orders."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from fogline.baselines.common.components import blanks, unpack
from fogline.baselines.goap.playbook import FACTS, GOALS, STRATEGIES, Goal, Reading, Strategy
from fogline.baselines.goap.situation import MOST_SQUADS, Doctrine, Posting, Situation, squad_sizes
from fogline.baselines.goap.squads import NONE, Commander, Squads, steps_of
from fogline.baselines.utility.action import System
from fogline.baselines.utility.objectives import Search
from fogline.baselines.utility.policy import ACTIONS, UtilityPolicy
from fogline.baselines.utility.senses import Orders, Senses
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import unknown


class GoapPolicy(UtilityPolicy):
    """Squads plan `strategies` toward `goals`, over `facts`. Other options are those of `UtilityPolicy`."""

    name = "goap-custom"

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
        self.strategies, self.goals, self.facts = tuple(strategies), tuple(goals), dict(facts)
        self.doctrine = doctrine or Doctrine()
        self.commander = Commander(list(facts), [goal.wants for goal in goals], strategies)
        names = self.orchestrator.names
        shipped = [action.name for action in ACTIONS]  # Weights of these may stay when the Action is left out.
        for name in {name for strategy in strategies for name in strategy.weights} - {*names, *shipped}:
            raise unknown("Action in a Strategy's weights", name, names)
        # The last column is for a squad with no plan.
        self._weights = np.array([[*(s.weights.get(name, 1) for s in strategies), 1] for name in names], np.float32)
        self._tasks = np.array([*(strategy.task for strategy in strategies), False])

    def _explain(self, reasons: SimpleNamespace, world: int) -> list[dict[str, Any]]:
        """What `UtilityPolicy` tells, and each session's squad, its goal, and the steps of its plan still to take."""
        told = super()._explain(reasons, world)
        squads, state = unpack(reasons.kept, "_squads", Squads), reasons.state
        sizes = squad_sizes(state.rules.game.mode, int(state.rules.teams.size[state.team]))
        for each, squad in zip(told, np.repeat(np.arange(len(sizes)), sizes)[state.slots], strict=True):
            goal = squads.goal[world, squad]
            each["squad"], each["goal"] = int(squad), self.goals[goal].name if goal != NONE else "no plan"
            each["plan"] = [self.strategies[step].name for step in steps_of(squads.plan[world, squad])]
            each["plans_made"] = int(squads.plans_made[world, squad])
        return told

    def _team_blanks(self) -> dict[str, Any]:
        squads = blanks({"_squads": Squads, "_posting": Posting}, (MOST_SQUADS,))
        return super()._team_blanks() | squads | {"_planned": np.int16(-1)}

    def _orders(self, senses: Senses, kept: SimpleNamespace) -> Orders:
        posting = unpack(kept, "_posting", Posting, np.transpose)
        situation = Situation(senses, self.doctrine, unpack(kept, "_search", Search), posting)
        step = self._plan(situation, kept)

        cells = np.array(situation.leader)
        for number in np.flatnonzero(np.bincount(step.ravel() + 1)[1:]):
            np.copyto(cells, self.strategies[number].destination(situation), where=step == number, casting="unsafe")
        usual = senses.rules.game.radius
        radii = np.array([*(usual if each.radius is None else each.radius for each in self.strategies), 2], np.int16)
        squad = situation.squad_of[senses.state.slots]
        step = step[squad].ravel()
        weights = self._weights * self._emphasis(senses)
        return Orders(cells[squad].ravel(), radii.take(step), self._tasks.take(step), weights, step)

    def _plan(self, situation: Situation, kept: SimpleNamespace) -> Array:
        """Each squad's Strategy, or NONE: (squads, worlds)."""
        shape = situation.shape
        facts = np.zeros(shape, np.int32)
        for bit, read in enumerate(self.facts.values()):
            facts |= np.asarray(read(situation), bool) * np.int32(1 << bit)
        priorities = np.empty((len(self.goals), *shape), np.float32)
        for row, goal in zip(priorities, self.goals, strict=True):
            row[:] = goal.priority(situation)
        priorities *= situation.strength > 0

        stored = unpack(kept, "_squads", Squads, lambda values: values.T[: shape[0]])
        squads = Squads({name: getattr(stored, name).flatten() for name in Squads.columns})
        self.commander.update(squads, facts.ravel(), priorities.reshape(len(self.goals), -1))
        # Sessions of one team may be asked for one after another: the squads move on only once a tick.
        due = kept._planned != situation.tick
        kept._planned = situation.tick
        for name in Squads.columns:
            np.copyto(getattr(stored, name), getattr(squads, name).reshape(shape), where=True if due.all() else due)
        return (stored.plan & 255) - 1


def make(seed: int = 0) -> GoapPolicy:
    """The shipped policy, `goap`."""
    policy = GoapPolicy(seed=seed)
    policy.name = "goap-v0"
    return policy
