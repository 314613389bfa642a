"""The training games: all that is needed to start them, here or on a worker."""

import copy
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from fogline.agents.observation import Observation
from fogline.envs import Policy, Scenario
from fogline.training.config import REFERENCE, TrainConfig

AGENTS = 6144  # learning at once, in all lanes together, unless the number of worlds is given
REFERENCE_AGENTS = 512  # The reference algorithms, with Adam and no warm start, need more updates for their steps.

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Games:
    """A scenario that is listed twice is played twice as often. These are the games of lane `part` of `parts`."""

    scenarios: tuple[Scenario, ...]
    config: TrainConfig
    opponents: Mapping[str, Policy]
    teacher: Policy | None
    observation: Observation
    reward: Any
    seed: int
    threads: int
    part: int = 0
    parts: int = 1

    def worlds(self, learners: int, portion: float = 1) -> int:
        """How many games make up a `portion` of this lane's, if each has so many learning agents."""
        agents = REFERENCE_AGENTS if self.config.algo in REFERENCE else AGENTS
        total = self.config.worlds or max(self.parts, agents // learners)
        return max(1, round(portion * (total // self.parts + (self.part < total % self.parts))))

    def portions(self, update: int) -> dict[Scenario, float]:
        """What this lane plays for an update. Together the lanes play every scenario, or steps would undo each other.

        Only the reference algorithms take them in turn, as their minibatches hold teams of one size.
        """
        if self.config.algo in REFERENCE:
            return {self.scenarios[(update * self.parts + self.part) % len(self.scenarios)]: 1}
        count, ordered = len(self.scenarios), sorted(self.scenarios, key=self.scenarios.index)
        own = Counter(ordered[piece // self.parts] for piece in range(self.part * count, (self.part + 1) * count))
        return {scenario: pieces / count for scenario, pieces in own.items()}

    def split(self, parts: int, threads: int) -> list["Games"]:
        """The same for each of so many lanes or workers."""
        seeds = np.random.default_rng([self.seed, 2]).integers(2**30, 2**31, size=parts).tolist()
        return [replace(self, seed=seed, threads=threads, part=part, parts=parts) for part, seed in enumerate(seeds)]

    def apart(self) -> "Games":
        """With its own copy of all that may remember a game."""
        opponents = {name: copied(policy) for name, policy in self.opponents.items()}
        users = {name: copied(getattr(self, name)) for name in ("teacher", "observation", "reward")}
        return replace(self, opponents=opponents, **users)

    def can_be_copied(self) -> bool:
        """Whether two lanes can play it at once."""
        things = [*self.opponents.values(), self.teacher, self.observation, self.reward]
        return copied(things) is not things

    def arena_options(self) -> dict[str, Any]:
        options = {"backend": self.config.backend, "threads": self.threads, "max_cycles": self.config.max_cycles}
        return options | {"observation": self.observation.source, "reward": self.reward}


def copied(thing: Thing) -> Thing:
    try:
        return copy.deepcopy(thing)
    except (TypeError, RuntimeError):  # It holds a lock, a file or the like, so one must serve for all.
        return thing
