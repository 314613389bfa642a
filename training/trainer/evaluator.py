"""The evaluations along a run, which draw its learning curve."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

from fogline.agents.networks.base import Network
from fogline.agents.neural import NeuralPolicy
from fogline.envs import make_policy
from fogline.envs.policies.trained_on import TrainedOn, stated
from fogline.training.evaluation.match import evaluate
from fogline.training.evaluation.result import Evaluation
from fogline.training.rollouts.games import Games
from fogline.training.runs.folder import labels_of

_SEED = 900_000_007  # Far from the seeds that people pick for their own evaluations.
_YARDSTICKS = ("random-v0", "utility-v1")  # for pure self-play, which has no opponent to measure itself by


class Score(NamedTuple):
    scenario: str | None  # in a run of several
    opponent: str
    result: Evaluation


class Evaluator:
    def __init__(self, games: Games, task: TrainedOn) -> None:
        self._games, self._task = games.apart(), task
        self._opponents = self._games.opponents or {name: make_policy(name) for name in _YARDSTICKS}

    def scores(self, network: Network, own_maps: bool = False) -> Iterator[Score]:
        """Against each opponent in each scenario, or with `own_maps` on the own map of each that has generated ones."""
        games, settings = self._games, self._games.settings
        seed = _SEED + settings.seed
        policy = NeuralPolicy(copy.deepcopy(network).cpu(), seed)
        policy.trained_on = self._task
        options = {name: getattr(settings, name) for name in ("backend", "learners")}
        options |= {"threads": games.threads, "allies": [games.allies[name] for name in settings.allies] or None}
        scenarios = dict(zip(labels_of(games.scenarios), map(stated, games.scenarios), strict=True))
        for label, scenario in scenarios.items():
            if not settings.evaluation_games or (own_maps and scenario.maps == "fixed"):
                continue
            options["maps"] = "fixed" if own_maps else None
            for name, opponent in self._opponents.items():
                result = evaluate(policy, opponent, scenario, settings.evaluation_games, seed, **options)
                yield Score(label if len(scenarios) > 1 else None, name, result)
