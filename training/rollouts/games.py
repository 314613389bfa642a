"""The training games: all that is needed to start them, here or on a worker, and who plays which for an update."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fogline.agents.observation import Observation
from fogline.envs import Policy, Scenario
from fogline.envs.policies.knowers import copy_policy
from fogline.envs.support.errors import PolicyError
from fogline.training.rollouts.league import Lineup
from fogline.training.rollouts.truth import Sizes
from fogline.training.settings.schema import SELF, Settings

_OFFSET = 2**0.5 - 1  # Its multiples spread evenly over [0, 1), and out of step with the choice of opponents.


@dataclass(frozen=True)
class Assignment:
    """So many games of one scenario against one kind of opponent, which give one rollout."""

    scenario: int  # its place among the run's
    lineup: Lineup
    worlds: int
    agents: int  # that learn in all those worlds


@dataclass(frozen=True)
class Games:
    scenarios: tuple[Scenario, ...]
    settings: Settings
    sizes: Sizes
    opponents: Mapping[str, Policy]
    allies: Mapping[str, Policy]
    teacher: Policy | None
    observation: Observation
    reward: Any
    seed: int
    threads: int

    def worlds(self, learners: int) -> int:
        """How many games all workers play at once, if each has so many learning agents."""
        return self.settings.worlds or max(1, self.settings.agents_in_budget // learners)

    def assignments(
        self, update: int, lineup: Lineup, weights: Sequence[float], workers: int
    ) -> list[list[Assignment]]:
        """What each worker plays for an update.

        The games are cut into equal parts, which go to the scenarios in proportion to their `weights`. So one update
        sees them all where the weights allow, and its steps do not undo the last one's.
        """
        per_worker = -(-len(self.scenarios) // workers)
        parts, ends = workers * per_worker, np.cumsum(weights) / sum(weights)
        marks = (np.arange(parts) + (0.5 + update * _OFFSET) % 1) / parts
        assignments = []
        for part, scenario in enumerate(np.searchsorted(ends[:-1], marks, side="right").tolist()):
            met = lineup.turn(update + part % per_worker)  # the same for all workers, so that none waits for long
            learners = sum(self.settings.learners_in(self.scenarios[scenario], met.kind == SELF).values())
            worlds = max(1, len(range(part, self.worlds(learners), parts)))
            assignments.append(Assignment(scenario, met, worlds, worlds * learners))
        return [assignments[first : first + per_worker] for first in range(0, parts, per_worker)]

    def split(self, workers: int, threads: int) -> list["Games"]:
        """The same for each of so many workers, each with a seed of its own."""
        seeds = np.random.default_rng([self.seed, 2]).integers(2**30, 2**31, size=workers).tolist()
        return [replace(self, seed=seed, threads=threads) for seed in seeds]

    def apart(self) -> "Games":
        """With its own copy of all that may remember a game."""
        # Not the reward: each arena makes copies of it, which follow what a callback changes in the original.
        return replace(
            self,
            opponents={name: _copied(policy) for name, policy in self.opponents.items()},
            allies={name: _copied(policy) for name, policy in self.allies.items()},
            teacher=_copied(self.teacher),
            observation=_copied(self.observation),
        )

    def can_be_copied(self) -> bool:
        """Whether two threads can play it at once."""
        try:
            copy.deepcopy([self.opponents, self.allies, self.teacher, self.observation, self.reward])
        except (TypeError, RuntimeError):  # It holds a lock, a file or the like.
            return False
        return True

    def arena_options(self) -> dict[str, Any]:
        return {
            "backend": self.settings.backend,
            "threads": self.threads,
            "max_cycles": self.settings.max_cycles,
            "observation": self.observation.source,
        }


def _copied(thing: Any) -> Any:
    """The copy shares only parts such as locks with the original."""
    try:
        return copy_policy(thing)
    except PolicyError:  # It is a trained model or one of Fogline's own, which keep teams apart by themselves.
        return thing
