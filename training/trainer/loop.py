"""The training loop, for either algorithm: budget, annealing, evaluations, saves, and stopping safely."""

import copy
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from fogline.agents.checkpoint import save_checkpoint
from fogline.envs import Policy
from fogline.envs.support.errors import PolicyError
from fogline.envs.support.files import atomic_file
from fogline.envs.support.signals import exit_on_sigterm, uninterrupted
from fogline.training.algorithms.learners import Games, Learner, PpoLearner
from fogline.training.cluster import NoFreeCpuError
from fogline.training.config import DEFAULT_MINUTES
from fogline.training.evaluation.match import Match
from fogline.training.league import Results
from fogline.training.runs.curves import ScalarLog
from fogline.training.runs.folder import CHECKPOINTS, CURVE, TENSORBOARD, EvaluationRow, Run, TrainingError, UpdateRow
from fogline.training.trainer.state import TrainingState

_EVALUATION_SEED = 900_000_007  # Far from the seeds that people pick for their own evaluations.
_LAST_RATE = 0.02  # Of the first learning rate.
_HISTORY_ROWS = 4000


class Trainer:
    """Trains `state` on `games` until the budget is spent."""

    def __init__(self, games: Games, state: TrainingState, folder: Path) -> None:
        self.games, self.config, self.state, self.folder = games, games.config, state, folder
        self._batch = games.worlds * games.scenario.teams[self.config.seat].size * self.config.horizon
        self._clocks = (0.0, 0.0)
        self._seconds = 60 * (self.config.minutes or DEFAULT_MINUTES)
        self._saved_at = 0.0
        # Copies, since the originals are always in the middle of the training games.
        self._evaluation_opponents = {name: _copy(opponent) for name, opponent in games.opponents.items()}

    def spent(self) -> float:
        """The share of the budget that is used."""
        if self.config.steps is not None:
            return self.state.progress.steps / self.config.steps
        return self.state.progress.seconds / self._seconds

    def run(self, begin: Callable[[], None], report: Callable[[float, dict[str, Any]], None]) -> None:
        """Train, calling `begin()` before anything is written, and `report(spent, row)` after each update.

        Ctrl-C, SIGTERM, and a failure of Ray or of an opponent save before they take effect.
        """
        progress = self.state.progress
        with ExitStack() as cleanup:
            learner = self._learner(cleanup)
            # After Ray has started, as it installs a handler of its own.
            cleanup.enter_context(exit_on_sigterm())
            begin()
            log = cleanup.enter_context(closing(ScalarLog(self.folder / TENSORBOARD, progress.steps + 1)))
            self._clocks = (time.perf_counter(), time.process_time())
            try:
                self._save()
                while (spent := self.spent()) < 1:
                    shaping = 1 + (self.config.shaping - 1) * (1 - spent)
                    results = learner.collect(self.state.pool.lineup(), progress.steps, shaping)
                    with uninterrupted():
                        row = self._update(learner, results, spent)
                    log.write(progress.steps, {f"train/{name}": row[name] for name in row if name != "steps"})
                    if int(min(self.spent(), 1) * self.config.evaluations) > int(spent * self.config.evaluations):
                        self._evaluate(log)
                    if progress.seconds - self._saved_at >= self.config.save_seconds:
                        self._save()
                    report(self.spent(), row)
            except NoFreeCpuError as error:
                self._save()
                raise TrainingError(
                    f"the time ran out while {error}. The run is saved in {self.folder}: add --resume to go on"
                ) from error
            except (KeyboardInterrupt, SystemExit, ChildProcessError, PolicyError):
                if self.state.is_finite():
                    self._save()
                raise
            self._save()
            with atomic_file(self.folder / CURVE) as file:
                Run(self.folder).plot().savefig(file, format="png")

    def _learner(self, cleanup: ExitStack) -> Learner:
        state = self.state
        if self.config.algo == "ppo":
            return PpoLearner(self.games, state.network, state.critic, state.optimizer, cleanup, self._overdue)
        from fogline.training.algorithms.sb3_learner import Sb3Learner

        return Sb3Learner(self.games, state.network, state.optimizer, state.pool.lineup())

    def _overdue(self) -> bool:
        seconds = self.state.progress.seconds + time.perf_counter() - self._clocks[0]
        return self.config.steps is None and seconds >= self._seconds

    def _update(self, learner: Learner, results: Results, spent: float) -> dict[str, Any]:
        config, state, progress = self.config, self.state, self.state.progress
        rate = max(1 - spent, _LAST_RATE)
        for group in state.optimizer.param_groups:
            group["lr"] = config.learning_rate * rate * progress.learning_rate_scale
        losses = learner.learn(progress.steps, config.entropy * rate**2)
        if not (all(map(math.isfinite, losses.values())) and state.is_finite()):
            raise TrainingError(
                f"the loss became NaN or infinite after {progress.steps:,} steps. The last good save in {self.folder} "
                "is intact: resume it with a lower learning rate"
            )
        if not losses.get("imitation_loss"):  # Imitation is meant to move the policy fast.
            change = 0.8 if losses["kl"] > config.target_kl else 1.1
            progress.learning_rate_scale = min(1.0, max(_LAST_RATE, progress.learning_rate_scale * change))
        progress.steps += self._batch
        progress.updates += 1
        state.pool.record(results)
        if progress.updates % config.snapshot_every == 0:
            state.pool.snapshot(progress.steps)
        self._read_clocks()
        games = sum(games for games, _ in results.values())
        score = sum(points for _, points in results.values()) / games if games else None
        row = {"steps": progress.steps, "seconds": progress.seconds, "games": games, "score": score, **losses}
        row |= {"learning_rate": state.optimizer.param_groups[0]["lr"], "rating": state.pool.rating}
        progress.history.append(UpdateRow.model_validate(row))
        if len(progress.history) > _HISTORY_ROWS:  # Every save writes them all. TensorBoard keeps the full record.
            progress.history = _thinned(progress.history)
        return row

    def _evaluate(self, log: ScalarLog) -> None:
        progress, config = self.state.progress, self.config
        path = self.folder / CHECKPOINTS / f"{progress.steps:012d}.safetensors"
        save_checkpoint(path, self.state.network, self._origin())
        seed = _EVALUATION_SEED + config.seed
        match = Match(self.games.scenario, config.evaluation_games, seed, True, config.backend, config.threads)
        for name, opponent in self._evaluation_opponents.items():
            result = match.between(path, opponent)
            row = result.to_dict() | {"steps": progress.steps, "seconds": progress.seconds, "opponent": name}
            progress.evaluations.append(EvaluationRow.model_validate(row))
            log.write(progress.steps, {f"evaluation/{name}": result.score})

    def _save(self) -> None:
        with uninterrupted():
            self.state.save(self.folder, self._origin())
        self._saved_at = self.state.progress.seconds

    def _origin(self) -> dict[str, Any]:
        return {"scenario": self.games.scenario.name, "steps": self.state.progress.steps, "seed": self.config.seed}

    def _read_clocks(self) -> None:
        now = (time.perf_counter(), time.process_time())
        self.state.progress.seconds += now[0] - self._clocks[0]
        self.state.progress.cpu_seconds += now[1] - self._clocks[1]
        self._clocks = now


def _copy(policy: Policy) -> Policy:
    try:
        return copy.deepcopy(policy)
    except (TypeError, RuntimeError):  # It holds a lock, a file or the like, so it must serve for both.
        return policy


def _thinned(history: list[UpdateRow]) -> list[UpdateRow]:
    """At most half as many rows, evenly spaced in steps."""
    slots = history[-1].steps / (_HISTORY_ROWS // 2 - 1)
    return list({int(row.steps / slots): row for row in history}.values())
