"""Training and evaluation. Names load on first use, so that evaluating needs no torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogline.training.evaluation.match import evaluate
    from fogline.training.evaluation.result import Evaluation
    from fogline.training.evaluation.round_robin import TournamentError, tournament
    from fogline.training.evaluation.standings import Tournament
    from fogline.training.sb3_env import sb3_vec_env

_EXPORTS = {
    "Evaluation": "evaluation.result",
    "Tournament": "evaluation.standings",
    "TournamentError": "evaluation.round_robin",
    "evaluate": "evaluation.match",
    "sb3_vec_env": "sb3_env",
    "tournament": "evaluation.round_robin",
}

__all__ = [
    "Evaluation",
    "Tournament",
    "TournamentError",
    "evaluate",
    "sb3_vec_env",
    "tournament",
]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
