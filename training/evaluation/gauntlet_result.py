"""The result of a gauntlet: each score, their mean and the worst, with intervals."""

import json
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.support.scores import score_interval
from fogline.training.evaluation.result import Evaluation, player_of, setting_of

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_COLUMNS = ("score", "low", "high", "wins", "draws", "losses", "illegal")


@dataclass(frozen=True, repr=False)
class Gauntlet:
    """The result of [gauntlet][fogline.training.gauntlet]. Whatever is by opponent has the worst score first.

    Attributes:
        version: The name of the set of opponents.
        evaluations: By opponent, the [Evaluation][fogline.training.Evaluation], which has every game's seed.
    """

    version: str
    evaluations: dict[str, Evaluation]

    @property
    def scores(self) -> dict[str, float]:
        """By opponent, the policy's score."""
        return {name: result.score for name, result in self.evaluations.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """By opponent, the score's 95% interval, as (low, high)."""
        return {name: (result.low, result.high) for name, result in self.evaluations.items()}

    @property
    def mean(self) -> float:
        """The mean of the scores."""
        return fmean(self.scores.values())

    @property
    def mean_interval(self) -> tuple[float, float]:
        """The mean's 95% interval.

        All opponents are met on the same seeds, so it counts a seed's games against all of them as one observation.
        """
        points, games = np.sum([result.by_seed() for result in self.evaluations.values()], axis=0)
        low, high = score_interval(points, games)
        return min(low, self.mean), max(high, self.mean)  # The two sums may differ in their last bit.

    @property
    def worst(self) -> float:
        """The lowest score."""
        return min(self.scores.values())

    @property
    def worst_opponent(self) -> str:
        """The opponent against which the score is lowest."""
        return min(self.scores, key=self.scores.__getitem__)

    @property
    def worst_interval(self) -> tuple[float, float]:
        """A 95% interval for the lowest of the true scores.

        The lowest of many measured scores tends to be too low by luck, so the upper end has Bonferroni's correction.
        The lower end needs none: it is too high only if that of the truly worst opponent is.
        """
        results = self.evaluations.values()
        z = NormalDist().inv_cdf(1 - 0.025 / len(results))
        return min(each.low for each in results), min(score_interval(*each.by_seed(), z)[1] for each in results)

    @property
    def ally_scores(self) -> dict[str, float]:
        """By ally, the mean over the opponents of the score beside it. It is empty without allies."""
        by_opponent = [result.ally_scores for result in self.evaluations.values()]
        return {ally: fmean(scores[ally] for scores in by_opponent) for ally in self._any.allies}

    def table(self) -> "pd.DataFrame":
        """A table with a row per opponent: `score`, `low`, `high`, `wins`, `draws`, `losses` and `illegal`."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._rows(), orient="index").rename_axis("opponent")

    def to_dict(self) -> dict[str, Any]:
        """The summary, as plain values."""
        shared = ["policy", "scenario", "maps", "kits", "vision", "radio", "mods", "seed", "games", "seat"]
        shared += ["allies", "learners", "trained_on_test_maps", "trained_on_test_kits"]
        terms = {name: value for name, value in self._any.to_dict().items() if name in shared}
        figures = ("worst", "worst_interval", "worst_opponent", "mean", "mean_interval", "scores")
        summary = {name: getattr(self, name) for name in figures}
        if self.ally_scores:
            summary["ally_scores"] = self.ally_scores
        return {"gauntlet": self.version, **terms, **summary, "opponents": self._rows()}

    def to_json(self) -> str:
        """`to_dict()` as JSON text, with the format's `"version"`."""
        return json.dumps({"version": FORMAT_VERSION} | self.to_dict(), indent=2)

    def __repr__(self) -> str:
        def figure(score: float, interval: tuple[float, float]) -> str:
            return f"{score:.3f} (95%: {interval[0]:.3f} to {interval[1]:.3f})"

        terms, width = self._any, max(map(len, self.evaluations))
        lines = [
            f"{player_of(terms)} in {self.version}: {terms.games} games of {setting_of(terms)} against each",
            f"{'worst':<{width}}  {figure(self.worst, self.worst_interval)} against {self.worst_opponent}",
            f"{'mean':<{width}}  {figure(self.mean, self.mean_interval)}",
            "",
            *(f"{name:<{width}}  {figure(self.scores[name], ends)}" for name, ends in self.intervals.items()),
        ]
        if beside := ", ".join(f"{ally} {score:.3f}" for ally, score in self.ally_scores.items()):
            lines.append(f"Mean by ally: {beside}.")
        if illegal := sum(result.illegal for result in self.evaluations.values()):
            lines.append(f"It chose {illegal} illegal actions, which were played as idle.")
        return "\n".join(lines)

    @property
    def _any(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    def _rows(self) -> dict[str, dict[str, float]]:
        return {name: {key: getattr(result, key) for key in _COLUMNS} for name, result in self.evaluations.items()}
