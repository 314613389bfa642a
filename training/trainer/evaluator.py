"""The evaluations along a run, which draw its learning curve."""

import copy
from collections.abc import Iterable, Iterator

from fogline.agents.networks.base import Network
from fogline.agents.neural import NeuralPolicy
from fogline.envs import Scenario, make_policy
from fogline.envs.policies.trained_on import TrainedOn
from fogline.training.algorithms.games import Games
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.result import Evaluation

_SEED = 900_000_007  # Far from the seeds that people pick for their own evaluations.
_YARDSTICKS = ("random-v0", "utility-v1")  # for pure self-play, which has no opponent to measure itself by


class Examiner:
    def __init__(self, games: Games, task: TrainedOn) -> None:
        self._games, self._task = games, task
        # Copies, since the originals are always in the middle of the training games.
        self._opponents = games.apart().opponents or {name: make_policy(name) for name in _YARDSTICKS}

    def examine(self, network: Network, scenarios: Iterable[Scenario]) -> Iterator[tuple[str, Evaluation]]:
        """Each opponent's name and the result against it, in each scenario."""
        config = self._games.config
        seed = _SEED + config.seed
        policy = NeuralPolicy(copy.deepcopy(network).cpu(), seed)
        policy.trained_on = self._task
        for scenario in dict.fromkeys(scenarios):
            match = Match(scenario, config.evaluation_games, seed, True, config.backend, self._games.threads)
            for name, opponent in self._opponents.items():
                yield name, match.between(policy, opponent)
