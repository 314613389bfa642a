"""Training and evaluation. Names load on first use, so that evaluating needs no torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogline.training.config import TrainConfig
    from fogline.training.evaluation.match import evaluate
    from fogline.training.evaluation.result import Evaluation
    from fogline.training.evaluation.round_robin import TournamentError, tournament
    from fogline.training.evaluation.standings import Tournament
    from fogline.training.runs.folder import Run, TrainingError, load_run
    from fogline.training.sb3.entry import sb3_vec_env
    from fogline.training.trainer.best_response import exploit
    from fogline.training.trainer.launch import train

_EXPORTS = {
    "Evaluation": "evaluation.result",
    "Run": "runs.folder",
    "Tournament": "evaluation.standings",
    "TournamentError": "evaluation.round_robin",
    "TrainConfig": "config",
    "TrainingError": "runs.folder",
    "evaluate": "evaluation.match",
    "exploit": "trainer.best_response",
    "load_run": "runs.folder",
    "sb3_vec_env": "sb3.entry",
    "tournament": "evaluation.round_robin",
    "train": "trainer.launch",
}

__all__ = [
    "Evaluation",
    "Run",
    "Tournament",
    "TournamentError",
    "TrainConfig",
    "TrainingError",
    "evaluate",
    "exploit",
    "load_run",
    "sb3_vec_env",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
