"""The result of a round robin: payoff matrix, ratings and Nash averages, as tables and files."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from rich.console import Group
from rich.table import Table
from rich.text import Text

from fogline.envs.scenario.option_text import option_text
from fogline.envs.support.errors import unknown
from fogline.envs.support.files import atomic_file, user_path, write_atomically, written_together
from fogline.training.evaluation.nash import nash_mixture
from fogline.training.evaluation.plots import payoff_figure, ratings_figure
from fogline.training.evaluation.ratings import ANCHOR_RATING, fit_ratings, rating_intervals
from fogline.training.evaluation.result import FORMAT_VERSION, Evaluation, setting_of


class Tournament:
    """The result of [tournament][fogline.training.tournament]. Every dict is by policy name, the best rating first.

    **Ratings** are a Bradley-Terry fit on the Elo scale: 400 points are odds of ten to one, and a draw is half a win.
    Each pair also plays one imaginary draw, which keeps the rating of a policy that never loses finite. Such a rating
    is in effect a lower bound, and its interval is wide. The intervals come from 1,000 bootstrap resamples of whole
    seeds, and are relative to the anchor.

    **Nash averaging** finds the equilibrium of the payoff matrix that has the greatest entropy. Unlike a rating, it can
    show a cycle, and copies of a policy don't shift it. All the weight on one policy means that it beats all others.
    Weight on several means that they are level, or beat each other in a cycle. The weights have no interval: between
    policies whose score is close to 0.5, luck decides.

    Attributes:
        names (list[str]): The policies' names.
        versions (dict[str, str]): What each name stood for, such as `"utility-v0"`.
        scenario (str): The scenario's name.
        anchor (str): The policy whose rating is fixed at 1000.
        ratings: Each policy's Elo rating.
        intervals: Each rating's 95% interval, as (low, high).
        scores: Each policy's mean score against the others.
        nash_weights: The mixture of policies that none of them beats.
        nash_scores: Each policy's score against that mixture: 0.5 for those in it, and no more for the rest.
        illegal: How many masked actions each policy chose.
        pairs (list[Evaluation]): The result of each pair.
    """

    def __init__(self, versions: dict[str, str], pairs: Sequence[Evaluation], anchor: str) -> None:
        """Rate the policies.

        Args:
            versions: Each policy's versioned name, by its name in the tournament.
            pairs: The result of each pair.
            anchor: The policy whose rating is fixed at 1000.
        """
        self.anchor = anchor
        self.pairs = sorted(pairs, key=lambda pair: (pair.policy, pair.opponent))
        self.scenario = self.pairs[0].scenario
        # Sorted, so that nothing depends on the order of entry.
        names = sorted(versions)
        points = np.zeros((len(self.pairs[0].by_seed()[0]), len(names), len(names)))  # (seeds, policies, policies)
        payoff = np.full((len(names), len(names)), 0.5)
        illegal = np.zeros(len(names), int)
        for side in self._both_sides():
            row, column = names.index(side.policy), names.index(side.opponent)
            points[:, row, column] = side.by_seed()[0]
            payoff[row, column] = side.score
            illegal[row] += side.illegal
        ratings = fit_ratings(points.sum(axis=0), names.index(anchor))
        intervals = rating_intervals(points, names.index(anchor), self.pairs[0].seed)
        mixture = nash_mixture(payoff)

        order = np.argsort(-ratings.round(6), kind="stable")
        self.names = [names[index] for index in order]

        def by_name(values: np.ndarray) -> dict[str, Any]:
            return dict(zip(self.names, values[order].tolist(), strict=True))

        self.versions = {name: versions[name] for name in self.names}
        self.ratings: dict[str, float] = by_name(ratings)
        self.intervals: dict[str, tuple[float, float]] = {k: (lo, hi) for k, (lo, hi) in by_name(intervals).items()}
        self.scores: dict[str, float] = by_name((payoff.sum(axis=1) - 0.5) / (len(names) - 1))
        self.nash_weights: dict[str, float] = by_name(mixture.round(6))
        self.nash_scores: dict[str, float] = by_name((payoff @ mixture).round(6))
        self.illegal: dict[str, int] = by_name(illegal)
        self._payoff = payoff[np.ix_(order, order)]

    @property
    def payoff(self) -> pd.DataFrame:
        """The payoff matrix: the score of each row's policy against each column's, with 0.5 on the diagonal."""
        return pd.DataFrame(self._payoff.copy(), index=pd.Index(self.names, name="policy"), columns=self.names)

    def pair(self, policy: str, opponent: str) -> Evaluation:
        """The games between two policies.

        Args:
            policy: The name of the one from whose side the result is.
            opponent: The other's name.

        Returns:
            Their [Evaluation][fogline.training.Evaluation].
        """
        if policy not in self.names:
            raise unknown("policy", policy, self.names)
        results = {side.opponent: side for side in self._both_sides() if side.policy == policy}
        if opponent not in results:
            raise unknown("opponent", opponent, results)
        return results[opponent]

    def table(self) -> pd.DataFrame:
        """A table with a row per policy.

        Its columns are `rating`, `low`, `high`, `score`, `nash_weight`, `nash_score`, `illegal` and `version`.
        """
        return pd.DataFrame(self._rows()).set_index("policy")

    def to_dict(self) -> dict[str, Any]:
        """What was played, the rows of `table()`, the payoff matrix and each pair's summary, as plain values."""
        first = self.pairs[0].to_dict()
        return {
            **{name: first[name] for name in ("scenario", "maps", "kits", "vision", "radio", "mods", "games", "seed")},
            "anchor": self.anchor,
            "policies": self._rows(),
            "payoff": self._payoff.tolist(),
            "pairs": [pair.to_dict() for pair in self.pairs],
        }

    def to_json(self) -> str:
        """`to_dict()` as JSON text, with the format's `"version"`."""
        return json.dumps({"version": FORMAT_VERSION} | self.to_dict(), indent=2)

    def plot_payoff(self) -> Figure:
        """The payoff matrix as a heat map, in a matplotlib figure."""
        return payoff_figure(self.names, self._payoff, self._title())

    def plot_ratings(self) -> Figure:
        """The ratings with their intervals, in a matplotlib figure."""
        return ratings_figure(self.ratings, self.intervals, self.anchor, self._title())

    @written_together()
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `tournament.json`, `ratings.csv`, `payoff.csv`, `pairs.csv`, `payoff.png` and `ratings.png`.

        `tournament(out=...)` calls this. In the CSV files, a name that a spreadsheet would run as a formula gets a
        leading `'`.

        Args:
            folder: Where to write them. They are replaced together or not at all.
        """
        folder = user_path(folder)
        write_atomically(folder / "tournament.json", self.to_json() + "\n")
        pairs = pd.DataFrame(pair.to_dict() for pair in self.pairs).drop(columns=["seat_scores", "seat"])
        lists = ("mods", "trained_on_test_maps", "trained_on_test_kits")
        texts = {name: pairs[name].map(" and ".join) for name in lists}
        options = {name: option_text(getattr(self.pairs[0], name)) for name in ("vision", "radio")}
        pairs = pairs.assign(**texts, **options).set_index("policy")
        for name, table in (("ratings", self.table()), ("payoff", self.payoff), ("pairs", pairs)):
            write_csv(folder / f"{name}.csv", table)
        for name, figure in (("payoff", self.plot_payoff()), ("ratings", self.plot_ratings())):
            with atomic_file(folder / f"{name}.png") as file:
                figure.savefig(file, format="png", dpi=130)

    def __repr__(self) -> str:
        ratings = ", ".join(f"{name} {rating:.0f}" for name, rating in self.ratings.items())
        return f"Tournament({self._title()}: {ratings})"

    def _repr_html_(self) -> str:
        return self.table().round(3).to_html()

    def __rich__(self) -> Group:
        standings, payoff = Table(box=None, pad_edge=False), Table(box=None, pad_edge=False)
        numbers = [str(place + 1) for place in range(len(self.names))]
        headings = ["Elo", "95% interval", "score", "Nash weight", "Nash score", "illegal"]
        for table, columns in ((standings, headings), (payoff, numbers)):
            table.add_column(justify="right")
            table.add_column("policy", overflow="fold")
            for heading in columns:
                table.add_column(heading, justify="right", no_wrap=True)
        for number, name, scores in zip(numbers, self.names, self._payoff, strict=True):
            interval = "anchor" if name == self.anchor else "{:.0f} to {:.0f}".format(*self.intervals[name])
            shares = (f"{column[name]:.3f}" for column in (self.scores, self.nash_weights, self.nash_scores))
            standings.add_row(
                number, Text(name), f"{self.ratings[name]:.0f}", interval, *shares, str(self.illegal[name])
            )
            cells = ("-" if other == number else f"{score:.3f}" for other, score in zip(numbers, scores, strict=True))
            payoff.add_row(number, Text(name), *cells)
        title = Text(f"{self._title()}; {self.anchor} is fixed at {ANCHOR_RATING:.0f}")
        return Group(title, standings, "", Text("Score of each row against each column"), payoff)

    def _title(self) -> str:
        return f"{setting_of(*self.pairs)}, {self.pairs[0].games} games per pair"

    def _both_sides(self) -> Iterable[Evaluation]:
        return (side for pair in self.pairs for side in (pair, pair.flipped()))

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "policy": name,
                "rating": self.ratings[name],
                "low": self.intervals[name][0],
                "high": self.intervals[name][1],
                "score": self.scores[name],
                "nash_weight": self.nash_weights[name],
                "nash_score": self.nash_scores[name],
                "illegal": self.illegal[name],
                "version": self.versions[name],
            }
            for name in self.names
        ]


def write_csv(path: os.PathLike[str], table: pd.DataFrame) -> None:
    inert = table.map(_as_text).rename(index=_as_text, columns=_as_text)
    write_atomically(path, inert.to_csv(lineterminator="\n"))


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
