"""The evaluations along a run, which draw its learning curve."""

import copy
from collections.abc import Iterator

from fogline.agents.networks.base import Network
from fogline.agents.neural import NeuralPolicy
from fogline.envs import make_policy
from fogline.training.algorithms.games import Games
from fogline.training.evaluation.match import Match
from fogline.training.runs.folder import EvaluationRow, Record

_SEED = 900_000_007  # Far from the seeds that people pick for their own evaluations.
_YARDSTICKS = ("random-v0", "utility-v1")  # for pure self-play, which has no opponent to measure itself by


class Examiner:
    def __init__(self, games: Games) -> None:
        self._games = games
        # Copies, since the originals are always in the middle of the training games.
        self._opponents = games.apart().opponents or {name: make_policy(name) for name in _YARDSTICKS}

    def examine(self, network: Network, progress: Record) -> Iterator[EvaluationRow]:
        """Its score in each scenario against each opponent."""
        config, scenarios = self._games.config, dict.fromkeys(self._games.scenarios)
        seed = _SEED + config.seed
        policy = NeuralPolicy(copy.deepcopy(network).cpu(), seed)
        for scenario in scenarios:
            match = Match(scenario, config.evaluation_games, seed, True, config.backend, self._games.threads)
            moment = {"steps": progress.steps, "seconds": progress.seconds}
            where = {"scenario": scenario.name} if len(scenarios) > 1 else {}
            for name, opponent in self._opponents.items():
                result = match.between(policy, opponent)
                figures = {"score": result.score, "low": result.low, "high": result.high}
                yield EvaluationRow.model_validate(moment | where | {"opponent": name} | figures)
