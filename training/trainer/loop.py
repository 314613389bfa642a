"""The training loop, for every algorithm: budget, evaluations, saves, and stopping safely."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from fogline.agents.checkpoint import save_checkpoint
from fogline.agents.origin import origin_of
from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import atomic_file
from fogline.envs.support.signals import exit_on_sigterm, uninterrupted
from fogline.training.cluster import NoFreeCpuError
from fogline.training.learning.schedules import learning_rate_at
from fogline.training.rollouts.games import Games
from fogline.training.rollouts.league import summed
from fogline.training.runs.curves import ScalarLog
from fogline.training.runs.folder import (
    CHECKPOINTS,
    CURVE,
    FULL_DISK,
    TENSORBOARD,
    EvaluationRow,
    Run,
    TrainingError,
    UpdateRow,
    labels_of,
)
from fogline.training.settings.schema import DEFAULT_MINUTES
from fogline.training.trainer import history
from fogline.training.trainer.clock import Clock
from fogline.training.trainer.evaluator import Evaluator, Score
from fogline.training.trainer.history import Callback, Row
from fogline.training.trainer.learner import Learner, Played, RolloutLearner
from fogline.training.trainer.state import TrainingState


class Trainer:
    """Trains `state` on `games` until the budget is spent."""

    def __init__(self, games: Games, state: TrainingState, run: Run, task: TrainedOn) -> None:
        self.games, self.settings, self.state, self.folder, self._run = games, games.settings, state, run.path, run
        self._seconds = 60 * (self.settings.minutes or DEFAULT_MINUTES)
        self._saved_at, self._clock = 0.0, Clock()
        self._task, self._evaluator = task, Evaluator(games, task)
        self._labels = labels_of(games.scenarios)
        self._listed = Counter(self._labels)
        self._weights = {label: float(times) for label, times in self._listed.items()}
        if state.progress.scenario_weights.keys() == self._weights.keys():
            self._weights |= state.progress.scenario_weights
        self._latest: list[Score] = []  # the evaluation of the present weights, if there is one

    def spent(self) -> float:
        """The share of the budget that is used."""
        if self.settings.steps is not None:
            return self.state.progress.steps / self.settings.steps
        return self.state.progress.seconds / self._seconds

    def run(self, begin: Callable[[], None], report: Callable[[float, Row], None], callback: Callback | None) -> None:
        """Train, calling `begin()` before anything is written, and the other two after each update.

        Ctrl-C, SIGTERM, and a failure of Ray or of a user's code save before they take effect.
        """
        with ExitStack() as cleanup:
            learner = self._learner(cleanup)
            # After Ray has started, as it installs a handler of its own.
            cleanup.enter_context(exit_on_sigterm())
            begin()
            self._set_aside_later_checkpoints()
            self._log = ScalarLog(self.folder / TENSORBOARD, self.state.progress.steps + 1)
            cleanup.enter_context(closing(self._log))
            cleanup.enter_context(self._clock.running())
            try:
                self._save()
                while self.spent() < 1:
                    row = self._advance(learner)
                    report(self.spent(), row)
                    if callback is not None and not self._call_back(callback, row):
                        break
            except NoFreeCpuError as error:
                self._save()
                raise TrainingError(
                    f"the time ran out while {error}. The run is saved in {self.folder}: add --resume to go on"
                ) from error
            except BaseException as error:
                disk_is_full = getattr(error, "errno", None) in FULL_DISK
                if not (disk_is_full or isinstance(error, TrainingError)) and self.state.is_finite():
                    self._save()
                raise
            self._save()
            with atomic_file(self.folder / CURVE) as file:
                self._run.plot().savefig(file, format="png")

    def final_scores(self) -> list[Score]:
        """The last evaluation; and where that was on generated maps, the same on the scenario's own."""
        return [*self._latest, *self._evaluator.scores(self.state.policy, own_maps=True)] if self._latest else []

    def _advance(self, learner: Learner) -> Row:
        """One update, and the evaluation and the save that are then due."""
        settings, state, spent = self.settings, self.state, self.spent()
        algorithm, progress = state.algorithm, state.progress
        algorithm.spent, algorithm.steps, algorithm.updates = spent, progress.steps, progress.updates
        learning_rate = learning_rate_at(settings, spent) * algorithm.learning_rate_scale
        for group in state.optimizer.param_groups:
            group["lr"] = learning_rate

        played = learner.collect([self._weights[label] / self._listed[label] for label in self._labels])
        with uninterrupted():
            row = self._record(played, learner.learn(), learning_rate)

        self._latest = []
        if is_due := int(min(self.spent(), 1) * settings.evaluations) > int(spent * settings.evaluations):
            self._evaluate()
        if is_due or progress.seconds - self._saved_at >= settings.save_seconds:
            self._save()
        return row

    def _learner(self, cleanup: ExitStack) -> Learner:
        if self.settings.algo != "sb3":
            return RolloutLearner(self.games, self.state, cleanup, self._overdue)
        from fogline.training.trainer.sb3_learner import Sb3Learner

        return Sb3Learner(self.games, self.state, cleanup)

    def _overdue(self) -> bool:
        seconds = self.state.progress.seconds + self._clock.elapsed()
        return self.settings.steps is None and seconds >= self._seconds

    def _record(self, played: list[Played], means: dict[str, float], learning_rate: float) -> Row:
        """Count an update, tell the league its results, and add its row to the history."""
        state, progress = self.state, self.state.progress
        if (wrong := [name for name, mean in means.items() if not math.isfinite(mean)]) or not state.is_finite():
            raise TrainingError(
                f"the loss became NaN or infinite after {progress.steps:,} steps ({', '.join(wrong) or 'weights'}). "
                f"The last good save in {self.folder} is intact: resume it with a lower learning rate"
            )
        state.advance(sum(each.steps for each in played))
        state.pool.record(summed(each.results for each in played))
        if progress.updates % self.settings.snapshot_every == 0:
            state.pool.snapshot(progress.steps)
        self._clock.charge(progress)

        row = {"steps": progress.steps, "seconds": progress.seconds, **history.scores_of(played, self._labels)}
        row |= {"learning_rate": learning_rate, "rating": state.pool.rating}
        if len(self._weights) > 1:
            row |= {f"weight/{label}": weight for label, weight in self._weights.items()}
        if taken := row.keys() & means.keys():
            raise InputError(f"a loss cannot be called {min(taken)!r}, which is a column of the history already")
        row |= means
        progress.history.append(UpdateRow.model_validate(row))
        if len(progress.history) > history.MOST_ROWS:
            progress.history = history.thinned(progress.history)
        self._log.write(progress.steps, {f"train/{name}": row[name] for name in row if name != "steps"})
        return row

    def _call_back(self, callback: Callback, row: Row) -> bool:
        """Whether to go on."""
        progress, before = self.state.progress, dict(self._weights)
        handles = {"network": self.state.network.torch_module, "run": self._run}
        goes_on, logged = history.call_back(callback, row, handles, self._weights)
        if logged:
            progress.history[-1] = UpdateRow.model_validate(row | logged)
            self._log.write(progress.steps, {f"train/{name}": value for name, value in logged.items()})
        if self._weights != before:
            progress.scenario_weights = dict(self._weights)
        if (logged or self._weights != before) and self._saved_at == progress.seconds:  # That save lacks them.
            self._save()
        return goes_on

    def _evaluate(self) -> None:
        progress = self.state.progress
        path = self.folder / CHECKPOINTS / f"{progress.steps:012d}.safetensors"
        save_checkpoint(path, self.state.policy, self._origin())
        self._latest = list(self._evaluator.scores(self.state.policy))
        for scenario, opponent, result in self._latest:
            row = EvaluationRow.model_validate(
                {"steps": progress.steps, "seconds": progress.seconds, "opponent": opponent}
                | ({"scenario": scenario} if scenario else {})
                | {"score": result.score, "low": result.low, "high": result.high}
            )
            progress.evaluations.append(row)
            self._log.write(progress.steps, {"/".join(filter(None, ["evaluation", scenario, opponent])): row.score})

    def _set_aside_later_checkpoints(self) -> None:
        """Those of steps that the saved state lacks, as after a kill. The run is about to take these steps again."""
        for path in (self.folder / CHECKPOINTS).glob("[0-9]" * 12 + ".safetensors"):
            if int(path.stem) > self.state.progress.steps:
                (undone := path.parent / "undone").mkdir(exist_ok=True)
                path.replace(undone / path.name)

    def _save(self) -> None:
        with uninterrupted():
            self.state.save(self.folder, self._origin())
        self._saved_at = self.state.progress.seconds

    def _origin(self) -> dict[str, Any]:
        return origin_of(self._task) | {"steps": self.state.progress.steps, "seed": self.settings.seed}
