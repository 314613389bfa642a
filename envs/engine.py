"""What a back end works on, and what it must do. `Arena` checks all input before an engine sees it."""

from typing import Protocol

import numpy as np

from fogline.envs.broker import EventBroker
from fogline.envs.events import Events
from fogline.envs.knowledge import Knowledge
from fogline.envs.layout import NUM_OBSERVED
from fogline.envs.rules import REWARD_COMPONENTS, Rules
from fogline.envs.table import Array
from fogline.envs.world import World


class Batch:
    """All arrays of an arena that change."""

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        teams, units = rules.num_teams, rules.num_units
        self.rules = rules
        self.broker = EventBroker(teams)
        self.world = World.empty(rules, worlds, packed)
        self.knowledge = Knowledge(rules, worlds, packed)
        # The last step's results, as they were before any restart.
        self.final_world = World.empty(rules, worlds, packed)
        self.final_observations = np.zeros((worlds, units, NUM_OBSERVED), np.float32)
        self.rewards = np.zeros((worlds, units), np.float32)
        self.reward_components = np.zeros((worlds, teams, len(REWARD_COMPONENTS)), np.float32)
        self.illegal = np.zeros((worlds, units), bool)
        self.terminated = np.zeros(worlds, bool)
        self.truncated = np.zeros(worlds, bool)
        self.winner = np.zeros(worlds, np.int64)
        self.ranks = np.zeros((worlds, teams), np.int64)
        self.alive = np.zeros((worlds, units), bool)  # after any restart, like the observations

    def arrays(self) -> list[Array]:
        """Everything, in an order that is the same for both layouts."""
        known = self.knowledge
        tables = (*self.world, *self.final_world, known.situation, known.roster, known.views)
        plain = [array for array in vars(self).values() if isinstance(array, np.ndarray)]
        return [
            *(column for table in tables for column in table.columns.values()),
            *plain,
            known.observations,
            known.masks,
        ]

    def clear_results(self, worlds: Array) -> None:
        for result in (self.rewards, self.reward_components, self.illegal, self.terminated, self.truncated):
            result[worlds] = 0
        self.winner[worlds] = self.ranks[worlds] = -1


class Engine(Protocol):
    """With `record`, each call returns its events. They reach the teams through the broker either way."""

    def step(self, actions: Array, max_cycles: int, autoreset: bool, record: bool) -> Events | None:
        """Play one tick in the worlds that have not ended, and fill in the results."""

    def begin(self, worlds: Array, set_up: bool, record: bool) -> Events | None:
        """Let the teams start afresh in these worlds: in a new game from each one's seed, or as they stand."""
