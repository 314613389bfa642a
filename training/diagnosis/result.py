"""The result of a diagnosis."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from fogline.envs.support.files import user_path, write_atomically, written_together
from fogline.training.evaluation.standings import write_csv
from fogline.training.studies import tables
from fogline.training.studies.results import Study
from fogline.training.studies.statistics import jackknife

_COLUMNS = ("part", "learner", "score", "without", "score_without", "gain", "low", "high", "seeds")


class Scores(NamedTuple):
    """Those of one learner, by the seeds of the runs that played: one, or two in a mixed team."""

    name: str
    by_seeds: Mapping[tuple[int, ...], float]

    @property
    def seeds(self) -> set[int]:
        return set().union(*self.by_seeds)

    def mean(self, seeds: list[int]) -> float:
        """NaN if these seeds played no game."""
        return pd.Series([score for own, score in self.by_seeds.items() if {*own} <= {*seeds}], dtype=float).mean()


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The result of [diagnose][fogline.training.diagnose]: what each kind of information is worth in one scenario.

    A gain shows what this trainer makes of the information in so many steps. So a printed "not shown" is no proof that
    the scenario doesn't need it.

    Attributes:
        scenario: The scenario's name.
        opponent: The opponent's name.
        study: The runs, with their curves and their failures.
        tricks: The score of each of the gauntlet's tricks in the learner's place, the best first.
    """

    scenario: str
    opponent: str
    study: Study
    tricks: pd.Series
    _compared: Mapping[str, tuple[Scores, Scores]]  # by part: with it, and without

    def table(self) -> pd.DataFrame:
        """A table with a row for each part.

        `learner` names the learner that has the information, and `without` the one that lacks it. `score` and
        `score_without` are their mean scores, and `gain` is the difference. `low` and `high` are the ends of its 95%
        interval over so many paired `seeds`. That is Student's interval, by the jackknife. It needs two seeds, and for
        `team-mates` three.
        """
        return pd.DataFrame([_row(part, *both) for part, both in self._compared.items()], columns=_COLUMNS).set_index(
            "part"
        )

    def to_markdown(self) -> str:
        """The table as Markdown text. A part is marked as needed if its whole interval is above 0."""
        return tables.markdown(self._cells())

    @written_together()
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `diagnosis.md`, `diagnosis.csv` and `tricks.csv`. `diagnose` calls this.

        Args:
            folder: Where to write them. They are replaced together or not at all.
        """
        folder = user_path(folder)
        write_atomically(folder / "diagnosis.md", self.to_markdown())
        write_csv(folder / "diagnosis.csv", self.table())
        write_csv(folder / "tricks.csv", self.tricks.to_frame())

    def __repr__(self) -> str:
        return "\n".join(
            [
                f"What information is worth in {self.scenario}: mean scores against {self.opponent}",
                self._cells().rename_axis(None).to_string(),
                f"The best trick is {self.tricks.index[0]}, with {self.tricks.iloc[0]:.2f}.",
                *map(str, self.study._findings.failures),
            ]
        )

    def _cells(self) -> pd.DataFrame:
        def cells(row: pd.Series) -> dict[str, str]:
            if not row.seeds:
                return dict.fromkeys(("with", "without", "gain (95% interval)", "needed"), "-")
            return {
                "with": f"{row.score:.2f} ({row.learner})",
                "without": f"{row.score_without:.2f} ({row.without})",
                "gain (95% interval)": f"{row.gain:+.2f}" + f" ({row.low:+.2f} to {row.high:+.2f})" * pd.notna(row.low),
                "needed": "too few seeds" if pd.isna(row.low) else "yes" if row.low > 0 else "not shown",
            }

        return self.table().apply(cells, axis=1, result_type="expand")


def _row(part: str, having: Scores, lacking: Scores) -> tuple[object, ...]:
    seeds = sorted(having.seeds & lacking.seeds)
    gain = jackknife(lambda some: having.mean(some) - lacking.mean(some), seeds)
    return part, having.name, having.mean(seeds), lacking.name, lacking.mean(seeds), *map(float, gain), len(seeds)
