"""The result of a study: its estimates, as tables, curves and files. Needs no torch."""

import json
import os
from collections.abc import Hashable, Iterator
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.files import atomic_file, user_path, write_atomically, written_together
from fogline.training.evaluation.standings import write_csv
from fogline.training.settings.schema import DEFAULT_MINUTES
from fogline.training.studies import marl_eval, tables
from fogline.training.studies.plots import Curve, curves_figure
from fogline.training.studies.protocols import PROTOCOLS
from fogline.training.studies.records import FILE, TRAIN_ON, CrossPlay, Failure, Findings, Trial
from fogline.training.studies.setting_columns import SettingColumns
from fogline.training.studies.statistics import interquartile_mean, probability_of_improvement

_METRICS = ("score", "worst", "best_response")
_REFERENCE = "{} (reference)"
_RUNS = ("method", "scenario", "seed", "steps", "seconds", *_METRICS, "held_out")
_CURVES = ("method", "scenario", "seed", "steps", "seconds", "score", "held_out")
_TABLE = ("method", "scenario", "iqm", "low", "high", "runs", "missing")


class Study:
    """The result of [study][fogline.training.study] or of [load_study][fogline.training.load_study].

    Each run has three *metrics* in each scenario that judges it:

    | metric | meaning |
    |---|---|
    | `"score"` | its mean score over the opponents that judge it |
    | `"worst"` | its lowest score against any of them |
    | `"best_response"` | the score of a learner that was trained against it, if the study has one. Less is better |

    Every interval is a 95% one from the stratified bootstrap, which draws each scenario's seeds anew (Agarwal et al.,
    2021). With few seeds it is too narrow: with three, it spans no more than the runs do. With one it is NaN.

    **Sweeps.** `runs`, `curves`, their CSV files and `table()` end with a column for each setting that the methods
    vary, so that `study.runs.groupby("hidden").score.mean()` sums up a sweep.

    | case | the column |
    |---|---|
    | a method leaves the setting out | has the value that its run had in force |
    | another column has the name, as `steps` | is `setting_steps` |
    | the value is a list | is text, such as `tricks-v0, utility-v1`, or `none` |
    | different functions, policies or scenarios have one name | numbers them, as in `my_reward #2` |
    | the runs in a row of `table()` differ in it | is empty |

    Attributes:
        path (Path | None): The study's folder, or None for a protocol's reference results.
        protocol (str | None): The name of its protocol, if it has one.
    """

    def __init__(self, findings: Findings, path: Path | None = None, references: tuple[str, ...] = ()) -> None:
        """`study` and `load_study` make it.

        Args:
            findings: The content of `study.json`.
            path: The study's folder.
            references: The names of the methods that are a protocol's reference results.
        """
        self.path, self.protocol = path, findings.terms.protocol
        self._findings, self._references = findings, references
        self._trials: dict[str, dict[str, list[Trial]]] = {}  # by method and scenario
        for method in findings.methods:
            for scenario in findings.scenarios:
                if own := [each for each in findings.trials if (each.method, each.scenario) == (method, scenario)]:
                    self._trials.setdefault(method, {})[scenario] = sorted(own, key=lambda trial: trial.seed)
        self._scenarios = [name for name in findings.scenarios if any(name in own for own in self._trials.values())]
        self._failed = [each for each in findings.failures if each.seed is not None]  # Not the cross-play.
        self._varied = SettingColumns(findings, path, taken={*_RUNS, *_CURVES, *_TABLE})
        self._all = "all"  # What the tables call all scenarios together.
        while self._all in findings.scenarios:
            self._all = f"({self._all})"

    @property
    def runs(self) -> pd.DataFrame:
        """A table with a row for each finished run and each scenario that judged it.

        Its columns are `method`, `scenario`, `seed`, `steps`, `seconds`, the three metrics, and `held_out`, which is
        true if the run never trained in that scenario.
        """
        rows = []
        for each in self._each_trial():
            figures = each.curve[-1].steps, each.curve[-1].seconds, *_metrics(each)
            rows.append((each.method, each.scenario, each.seed, *figures, each.held_out, *self._varied.cells([each])))
        return pd.DataFrame(rows, columns=[*_RUNS, *self._varied.headings])

    @property
    def curves(self) -> pd.DataFrame:
        """A table with a row for each point of each learning curve.

        Its columns are `method`, `scenario`, `seed`, `steps`, `seconds`, `score` and `held_out`. Under a gauntlet, the
        score is against `goap-v0` alone.
        """
        rows = [
            (each.method, each.scenario, each.seed, *dict(at).values(), each.held_out, *self._varied.cells([each]))
            for each in self._each_trial()
            for at in each.curve
        ]
        return pd.DataFrame(rows, columns=[*_CURVES, *self._varied.headings])

    @property
    def failures(self) -> pd.DataFrame:
        """A table with a row for each failure: its `method`, `scenario`, `seed` and `cause`. Cross-play has no seed."""
        return pd.DataFrame(map(dict, self._findings.failures), columns=list(Failure.model_fields))

    def table(self, metric: str = "score") -> pd.DataFrame:
        """Sum up each method by the interquartile mean, which is the mean of the middle half of its runs.

        Args:
            metric: `"score"`, `"worst"` or `"best_response"`.

        Returns:
            A table indexed by `method` and `scenario`. Its columns are `iqm`, the ends `low` and `high` of its
            interval, the number of `runs` that it rests on, and how many more are `missing` because they failed or are
            yet to finish. In a study of several scenarios, a method with runs in each also has the row `all`, or
            `(all)` if a scenario has that name.
        """
        rows = []
        for method, scores in self._scores(metric).items():
            seeds, own = self._seed_count(method), self._trials[method]
            groups = {scenario: ([scenario], seeds) for scenario in scores}
            if 1 < len(scores) == len(self._scenarios):
                failed = {each.scenario for each in self._failed if each.method == method}
                groups[self._all] = list(scores), seeds * len(scores.keys() | failed)
            for scenario, (names, planned) in groups.items():
                trials = [each for name in names for each in own[name]]
                estimate = interquartile_mean([scores[name] for name in names], self._run_labels(method, names))
                figures = *map(float, estimate), len(trials), planned - len(trials)
                rows.append((method, scenario, *figures, *self._varied.cells(trials)))
        return pd.DataFrame(rows, columns=[*_TABLE, *self._varied.headings]).set_index(["method", "scenario"])

    def improvement(self, metric: str = "score") -> pd.DataFrame:
        """Estimate the probability that a run of one method is better than a run of another.

        It is the mean over the scenarios that both have, and a tie counts half.

        Args:
            metric: `"score"`, `"worst"` or `"best_response"`.

        Returns:
            A table indexed by `method` and `over`, the other method, with the columns `probability`, `low` and `high`.
        """
        rows, sign = [], -1 if metric == "best_response" else 1
        for (method, ours), (other, theirs) in permutations(self._scores(metric).items(), 2):
            if shared := [name for name in ours if name in theirs]:
                first, second = ([sign * each[name] for name in shared] for each in (ours, theirs))
                labels = [*self._run_labels(method, shared), *self._run_labels(other, shared)]
                rows.append((method, other, *map(float, probability_of_improvement(first, second, labels))))
        columns = ["method", "over", "probability", "low", "high"]
        return pd.DataFrame(rows, columns=columns).set_index(columns[:2])

    def cross_play(self) -> pd.DataFrame:
        """Compare the seeds of each method with each other.

        Returns:
            A table with a row for each `method`, `scenario` and pair of seeds, `seed` and `other`. `against` is the
            first one's score against the other. `together` is the score of a team in which their units alternate,
            against the opponent of the learning curves. It is empty if a team has only one unit.
        """
        rows = pd.DataFrame(map(dict, self._findings.pairings), columns=list(CrossPlay.model_fields))
        return rows.sort_values(["method", "scenario", "seed", "other"], ignore_index=True)

    def with_reference(self) -> "Study":
        """A study that also has its protocol's reference results, as methods called `NAME (reference)`.

        Raises:
            InputError: The study has no protocol.
        """
        if self.protocol not in PROTOCOLS:
            raise InputError(f"only a study under a protocol has reference results: {', '.join(PROTOCOLS)}")
        if self._references or self.path is None:
            return self
        ours, shipped = self._findings, Findings.read(PROTOCOLS[self.protocol].reference)
        methods = {_REFERENCE.format(name): settings for name, settings in shipped.methods.items()}
        trials = [each.model_copy(update={"method": _REFERENCE.format(each.method)}) for each in shipped.trials]
        both = ours.model_copy(update={"methods": ours.methods | methods, "trials": ours.trials + trials})
        return Study(both, self.path, tuple(methods))

    def plot(self, x: str = "steps", reference: bool = True) -> Figure:
        """Draw the learning curves: the interquartile mean over the seeds, with its interval.

        Args:
            x: The horizontal axis: `"steps"` or `"seconds"`.
            reference: Under a protocol, also draw its reference results.

        Returns:
            A matplotlib figure, with a panel for each scenario.
        """
        if x not in ("steps", "seconds"):
            raise unknown("axis", x, ("steps", "seconds"))
        # A new protocol has none while the study that makes them runs.
        shipped = self.protocol in PROTOCOLS and PROTOCOLS[self.protocol].reference.exists()
        shown = self.with_reference() if reference and shipped else self
        panels: dict[str, list[Curve]] = {scenario: [] for scenario in shown._scenarios}
        for number, (method, own) in enumerate(shown._trials.items()):
            for scenario, trials in own.items():
                places, scores = self._aligned(trials, x)
                panels[scenario].append(
                    Curve(method, number, method in shown._references, places, interquartile_mean([scores]))
                )
        return curves_figure(panels, x, f"score against {self._findings.terms.yardstick}")

    def to_markdown(self, metric: str = "score") -> str:
        """`table(metric)` as Markdown text, with a row per method and a column per scenario."""
        return tables.markdown(self._cells(metric))

    def to_latex(self, metric: str = "score") -> str:
        """`table(metric)` as a LaTeX tabular of the same form, which needs the booktabs package."""
        return tables.latex(self._cells(metric))

    def to_marl_eval(self) -> dict[str, Any]:
        """The results as the dict that marl-eval reads: by environment, scenario, method, seed and step.

        It has one metric, `score`. Under `absolute_metrics` that is the run's final score, and at each step that of its
        curve. Give marl-eval `metrics_to_normalize=[]` to get the figures of `table()`.

        marl-eval needs an environment to have one step axis, and every method in every scenario with the same seeds. So
        each run is in exactly one of these environments:

        | environment | holds |
        |---|---|
        | `fogline` | a study with one budget |
        | `fogline-2000000-steps`, `fogline-180-seconds`, ... | each budget of a study with several |
        | one of those, then `-partial-1`, `-partial-2`, ... | methods that lack a scenario or a seed there |

        Under a budget in minutes, `step_count` counts seconds. marl-eval draws the first point of any curve at 0, one
        interval early. It refuses commas and ignores letter case, so the name `a, b` becomes `a; b`, and `ippo` after
        `IPPO` becomes `ippo (2)`.
        """
        study, scores = [], self._scores("score")
        for method, own in self._trials.items():
            for scenario, trials in own.items():
                budget, seeds = self._budget(method, scenario), tuple(trial.seed for trial in trials)
                places, curves = self._aligned(trials, budget.unit)
                study.append(marl_eval.Runs(method, scenario, budget, seeds, scores[method][scenario], places, curves))
        return marl_eval.environments(study)

    @written_together()
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the curves. `study` calls this.

        The files are `table.md`, `table.tex`, `curves.png`, `marl-eval.json`, `runs.csv`, `curves.csv`,
        `cross-play.csv` and `improvement.csv`.

        Args:
            folder: Where to write them. They are replaced together or not at all.
        """
        folder = user_path(folder)
        write_atomically(folder / "table.md", self.to_markdown())
        write_atomically(folder / "table.tex", self.to_latex())
        write_atomically(folder / "marl-eval.json", json.dumps(self.to_marl_eval(), indent=1) + "\n")
        frames = {"runs": self.runs, "curves": self.curves, "cross-play": self.cross_play()}
        for name, table in (frames | {"improvement": self.improvement().reset_index()}).items():
            write_csv(folder / f"{name}.csv", table.set_index("method"))
        with atomic_file(folder / "curves.png") as file:
            self.plot().savefig(file, format="png", dpi=130)

    def __repr__(self) -> str:
        terms = self._findings.terms
        title = f"Score against {terms.opponent}{f' on {terms.maps} maps' if terms.maps == 'test' else ''}"
        title += " with test kits" * (terms.kits == "test")
        if terms.beside:
            title += f", with learners={terms.beside_learners} beside {' or '.join(dict.fromkeys(terms.beside))}"
        failed = map(str, self._findings.failures)
        heading = f"{title}: the interquartile mean over seeds, with its 95% interval"
        table = self._cells("score").to_string() if self._trials else "No run has finished."
        seats = {f"In {each.scenario}, every run plays {each.seat}." for each in self._each_trial() if each.seat}
        unseen = {f"{each.method} never trained in {each.scenario}." for each in self._each_trial() if each.held_out}
        notes = [*sorted(seats), *self._conditions(), *self._rewards(), *sorted(unseen), *failed]
        return "\n".join([heading, table, *notes])

    def _rewards(self) -> Iterator[str]:
        """Under a protocol, what each method was trained on."""
        methods: dict[str, list[str]] = {}
        for method, own in self._trials.items() if self.protocol else ():
            settings = self._findings.methods[method] | next(iter(own.values()))[0].settings
            if reward := _reward_in_words(settings):
                methods.setdefault(reward, []).append(method)
        yield from (f"{', '.join(names)} trained on {reward}." for reward, names in methods.items())

    def _conditions(self) -> Iterator[str]:
        """The vision, the radio and the mods of each scenario, by method where those differ."""
        for scenario in self._scenarios:
            trials = [each for each in self._each_trial() if each.scenario == scenario and each.vision]
            told = {each.method: ", ".join(each.conditions) for each in trials}
            if len(set(told.values())) == 1:
                told = {"every run": told[trials[0].method]}
            yield from (f"In {scenario}, {who} plays with {words}." for who, words in told.items() if words)

    def _cells(self, metric: str) -> pd.DataFrame:
        failed = {(each.method, each.scenario) for each in self._failed}
        cells = tables.cells(
            self.table(metric), failed, [*self._findings.methods], [*self._findings.scenarios, self._all]
        )
        return cells.rename(index=self._with_caveat)

    def _with_caveat(self, method: str) -> str:
        """Its name, and whether it has trained on what it is judged on."""
        terms, trials = self._findings.terms, [each for each in self._each_trial() if each.method == method]
        familiar = ["maps"] * (terms.maps == "test" and any(each.trained_on_test_maps for each in trials))
        familiar += ["kits"] * (terms.kits == "test" and any(each.trained_on_test_kits for each in trials))
        return f"{method} (trained on the test {' and '.join(familiar)})" if familiar else method

    def _seed_count(self, method: str) -> int:
        """How many seeds its study has tried. The reference results are a study of their own."""
        is_reference = method in self._references
        tried: list[Trial | Failure] = [*self._each_trial(), *self._failed]
        return len({each.seed for each in tried if (each.method in self._references) == is_reference})

    def _run_labels(self, method: str, scenarios: list[str]) -> list[Hashable]:
        """One for each scenario, equal for those that judged the same runs."""
        if TRAIN_ON not in self._findings.methods[method]:
            return [(method, name) for name in scenarios]
        return [(method, *(trial.seed for trial in self._trials[method][name])) for name in scenarios]

    def _budget(self, method: str, scenario: str) -> marl_eval.Budget:
        """As it was given. The runs themselves are a little longer."""
        settings = self._findings.methods[method]
        steps = PROTOCOLS[self.protocol].budgets[scenario] if self.protocol in PROTOCOLS else settings.get("steps")
        if steps:
            return marl_eval.Budget(steps, "steps")
        return marl_eval.Budget(round(60 * (settings.get("minutes") or DEFAULT_MINUTES)), "seconds")

    def _each_trial(self) -> list[Trial]:
        return [trial for own in self._trials.values() for trials in own.values() for trial in trials]

    def _scores(self, metric: str) -> dict[str, dict[str, np.ndarray]]:
        if metric not in _METRICS:
            raise unknown("metric", metric, _METRICS)
        if metric == "best_response" and not self._findings.terms.best_response:
            raise InputError("this study searched for no best response: give it best_response=STEPS")
        at = _METRICS.index(metric)
        return {
            method: {name: np.array([_metrics(each)[at] for each in trials]) for name, trials in own.items()}
            for method, own in self._trials.items()
        }

    def _aligned(self, trials: list[Trial], x: str) -> tuple[np.ndarray, np.ndarray]:
        """Places (points,) and scores (runs, points), at equal shares of each run's length."""
        shares = np.arange(1, self._findings.terms.points + 1) / self._findings.terms.points
        curves = [np.array([(getattr(at, x), at.score) for at in trial.curve]).T for trial in trials]
        scores = [np.interp(shares * places[-1], places, scores) for places, scores in curves]
        return shares * fmean(places[-1] for places, _ in curves), np.array(scores)


def load_study(source: str | os.PathLike[str]) -> Study:
    """Open a study, finished or not. It needs no torch.

    Args:
        source: The study's folder. Or a protocol's versioned name, such as `"script-v1"`, for its reference results.

    Returns:
        The [Study][fogline.training.Study].
    """
    if isinstance(source, str) and source in PROTOCOLS:
        return Study(Findings.read(PROTOCOLS[source].reference))
    if not ((folder := user_path(source)) / FILE).is_file():
        raise InputError(f"there is no study in {folder}: it has no {FILE}. The protocols are {', '.join(PROTOCOLS)}")
    return Study(Findings.read(folder / FILE), folder)


def _reward_in_words(settings: dict[str, Any]) -> str | None:
    if settings.get("reward"):
        return f"the reward {settings['reward']!r}"
    if "shaping" not in settings:
        return None
    first, last = settings["shaping"], settings.get("final_shaping")
    change = "" if last in (first, None) else f" at first and {last:g} at the end"
    return f"the scenario's reward, with its shaping times {first:g}{change}"


def _metrics(trial: Trial) -> tuple[float, float, float]:
    response = np.nan if trial.best_response is None else trial.best_response
    return fmean(trial.scores.values()), min(trial.scores.values()), response
