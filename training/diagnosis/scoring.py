"""The scores that a diagnosis compares, from its finished study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fogline.envs import Scenario
from fogline.envs.policies.trained_on import sides_differ
from fogline.training.diagnosis.ablations import LISTENING, TEAM_MATES, Ablation
from fogline.training.diagnosis.result import Scores
from fogline.training.diagnosis.shuffled import Shuffled
from fogline.training.evaluation.gauntlet import TRICKS
from fogline.training.runs.folder import Run
from fogline.training.studies.jobs import SEED, judging_match, score_in
from fogline.training.studies.records import run_folder
from fogline.training.studies.results import Study


@dataclass(frozen=True)
class Scorer:
    study: Study
    folder: Path
    scenario: Scenario
    seat: int
    baseline: Ablation
    opposed: Ablation  # the senses of the opponent
    opponent: Any
    code: Any  # the user's, with which a run plays

    def as_trained(self, learner: Ablation) -> Scores:
        runs = self._rows(self.study.runs, learner)
        return Scores(learner.name(self.baseline), {(run.seed,): run.score for run in runs})

    def without(self, part: str, learner: Ablation) -> Scores:
        """Two parts take something away only when the runs are tested."""
        if part == TEAM_MATES:
            pairs = self._rows(self.study.cross_play(), learner)
            return Scores("mixed seeds", {(pair.seed, pair.other): pair.together for pair in pairs})
        if part == LISTENING:
            runs = self._rows(self.study.runs, learner)
            return Scores(Shuffled.name, {(run.seed,): self._shuffled(learner, run.seed) for run in runs})
        return self.as_trained(learner)

    def tricks(self) -> pd.Series:
        """The score of each in the baseline's place, the best first."""
        scores = pd.Series({trick: self._play(trick, self.baseline) for trick in TRICKS}, name="score")
        return scores.rename_axis("trick").sort_values(ascending=False, kind="stable")

    def _rows(self, table: pd.DataFrame, learner: Ablation) -> list[Any]:
        return list(table[table.method == learner.name(self.baseline)].itertuples())

    def _shuffled(self, learner: Ablation, seed: int) -> float:
        run = Run(run_folder(self.folder, learner.name(self.baseline), self.scenario.name, seed), self.code)
        return self._play(Shuffled(run.policy(SEED)), learner)

    def _play(self, policy: Any, learner: Ablation) -> float:
        terms, seat = self.study._findings.terms, self.seat if sides_differ(self.scenario) else None
        match = judging_match(terms, self.scenario, learner.senses(self.opposed), terms.games, seat)
        return score_in(match, policy, self.opponent)
