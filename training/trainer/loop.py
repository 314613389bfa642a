"""The training loop, for every algorithm: budget, annealing, evaluations, saves, and stopping safely."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from fogline.agents.checkpoint import save_checkpoint
from fogline.agents.origin import origin_of
from fogline.agents.threads import torch_threads
from fogline.envs import load_scenario
from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.support.files import atomic_file
from fogline.envs.support.signals import exit_on_sigterm, uninterrupted
from fogline.training.algorithms.games import Games
from fogline.training.algorithms.learners import LaneLearner, Learner
from fogline.training.algorithms.schedules import LAST_RATE, entropy_at, is_warming_up, learning_rate_at
from fogline.training.cluster import NoFreeCpuError
from fogline.training.config import DEFAULT_MINUTES
from fogline.training.evaluation.result import Evaluation
from fogline.training.league import Results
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
)
from fogline.training.trainer.clock import Clock
from fogline.training.trainer.examiner import Examiner
from fogline.training.trainer.state import TrainingState

_HISTORY_ROWS = 4000


class Trainer:
    """Trains `state` on `games` until the budget is spent."""

    def __init__(self, games: Games, state: TrainingState, run: Run, task: TrainedOn) -> None:
        self.games, self.config, self.state, self.folder, self._run = games, games.config, state, run.path, run
        self._seconds = 60 * (self.config.minutes or DEFAULT_MINUTES)
        self._saved_at, self._clock = 0.0, Clock()
        self._task, self._examiner = task, Examiner(games, task)
        self._latest: list[tuple[str, Evaluation]] = []  # the evaluation of the present weights, if there is one

    def spent(self) -> float:
        """The share of the budget that is used."""
        if self.config.steps is not None:
            return self.state.progress.steps / self.config.steps
        return self.state.progress.seconds / self._seconds

    def run(
        self,
        begin: Callable[[], None],
        report: Callable[[float, dict[str, Any]], None],
        callback: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        """Train, calling `begin()` before anything is written, and the other two after each update.

        Ctrl-C, SIGTERM, and a failure of Ray or of a user's code save before they take effect.
        """
        with ExitStack() as cleanup:
            learner = self._learner(cleanup)
            # After Ray has started, as it installs a handler of its own.
            cleanup.enter_context(exit_on_sigterm())
            begin()
            self._set_aside_later_checkpoints()
            log = cleanup.enter_context(closing(ScalarLog(self.folder / TENSORBOARD, self.state.progress.steps + 1)))
            cleanup.enter_context(self._clock.running())
            try:
                self._save()
                while self.spent() < 1:
                    row = self._advance(learner, log)
                    report(self.spent(), row)
                    answer = callback and callback(row | {"network": self.state.network.torch_module, "run": self._run})
                    if isinstance(answer, bool | np.bool_) and not answer:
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

    def final_scores(self) -> list[tuple[str, Evaluation]]:
        """The last evaluation, by opponent; and where that was on generated maps, the same on the scenario's own."""
        if not self._latest:
            return []
        generated = [each for each in self.games.scenarios if each.maps != "fixed"]
        own_maps = [load_scenario(each, maps="fixed") for each in generated]
        return [*self._latest, *self._examiner.examine(self.state.policy, own_maps)]

    def _set_aside_later_checkpoints(self) -> None:
        """Those of steps that the saved state lacks, as after a kill. The run is about to take these steps again."""
        for path in (self.folder / CHECKPOINTS).glob("[0-9]" * 12 + ".safetensors"):
            if int(path.stem) > self.state.progress.steps:
                (undone := path.parent / "undone").mkdir(exist_ok=True)
                path.replace(undone / path.name)

    def _advance(self, learner: Learner, log: ScalarLog) -> dict[str, Any]:
        """One update, and the evaluation and the save that are then due."""
        config, progress, spent = self.config, self.state.progress, self.spent()
        steps, results = learner.collect(self.state.pool.lineup(), progress, spent)
        with uninterrupted():
            row = self._update(learner, steps, results, spent)
        log.write(progress.steps, {f"train/{name}": row[name] for name in row if name != "steps"})
        self._latest = []
        if is_due := int(min(self.spent(), 1) * config.evaluations) > int(spent * config.evaluations):
            self._evaluate(log)
        if is_due or progress.seconds - self._saved_at >= config.save_seconds:
            self._save()
        return row

    def _learner(self, cleanup: ExitStack) -> Learner:
        state = self.state
        if self.config.algo != "sb3":
            return LaneLearner(self.games, state.network, state.critic, state.optimizer, cleanup, self._overdue)
        from fogline.training.algorithms.sb3_learner import Sb3Learner

        cleanup.enter_context(torch_threads(self.games.threads))
        return Sb3Learner(self.games, state.network, state.optimizer, state.pool.lineup())

    def _overdue(self) -> bool:
        seconds = self.state.progress.seconds + self._clock.elapsed()
        return self.config.steps is None and seconds >= self._seconds

    def _update(self, learner: Learner, steps: int, results: Results, spent: float) -> dict[str, Any]:
        config, state, progress = self.config, self.state, self.state.progress
        for group in state.optimizer.param_groups:
            group["lr"] = learning_rate_at(config, spent) * progress.learning_rate_scale
        losses = learner.learn(progress, entropy_at(config, spent))
        if not (all(map(math.isfinite, losses.values())) and state.is_finite()):
            raise TrainingError(
                f"the loss became NaN or infinite after {progress.steps:,} steps. The last good save in {self.folder} "
                "is intact: resume it with a lower learning rate"
            )
        if "kl" in losses and not is_warming_up(config, progress.steps):  # A warm start must move fast.
            change = 0.8 if losses["kl"] > config.target_kl else 1.1
            progress.learning_rate_scale = min(1.0, max(LAST_RATE, progress.learning_rate_scale * change))
        state.advance(steps)
        state.pool.record(results)
        if progress.updates % config.snapshot_every == 0:
            state.pool.snapshot(progress.steps)
        self._clock.charge(progress)
        games = sum(games for games, _ in results.values())
        score = sum(points for _, points in results.values()) / games if games else None
        row = {"steps": progress.steps, "seconds": progress.seconds, "games": games, "score": score, **losses}
        row |= {"learning_rate": state.optimizer.param_groups[0]["lr"], "rating": state.pool.rating}
        progress.history.append(UpdateRow.model_validate(row))
        if len(progress.history) > _HISTORY_ROWS:  # Every save writes them all. TensorBoard keeps the full record.
            progress.history = _thinned(progress.history)
        return row

    def _evaluate(self, log: ScalarLog) -> None:
        progress = self.state.progress
        path = self.folder / CHECKPOINTS / f"{progress.steps:012d}.safetensors"
        save_checkpoint(path, self.state.policy, self._origin())
        scenarios = self.games.scenarios if self.config.evaluation_games else ()
        self._latest = list(self._examiner.examine(self.state.policy, scenarios))
        for opponent, result in self._latest:
            row = EvaluationRow.model_validate(
                {"steps": progress.steps, "seconds": progress.seconds, "opponent": opponent}
                | ({"scenario": result.scenario} if len(set(scenarios)) > 1 else {})
                | {"score": result.score, "low": result.low, "high": result.high}
            )
            progress.evaluations.append(row)
            log.write(progress.steps, {"/".join(filter(None, ["evaluation", row.scenario, row.opponent])): row.score})

    def _save(self) -> None:
        with uninterrupted():
            self.state.save(self.folder, self._origin())
        self._saved_at = self.state.progress.seconds

    def _origin(self) -> dict[str, Any]:
        return origin_of(self._task) | {"steps": self.state.progress.steps, "seed": self.config.seed}


def _thinned(history: list[UpdateRow]) -> list[UpdateRow]:
    """At most half as many rows, evenly spaced in steps."""
    slots = history[-1].steps / (_HISTORY_ROWS // 2 - 1)
    return list({int(row.steps / slots): row for row in history}.values())
