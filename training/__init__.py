"""Training and evaluation. Names load on first use, so that evaluating needs no torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogline.training.algorithms.base import Algorithm as Algorithm
    from fogline.training.algorithms.ippo import IPPO as IPPO
    from fogline.training.algorithms.mappo import MAPPO as MAPPO
    from fogline.training.algorithms.ppo import PPO as PPO
    from fogline.training.algorithms.ppo import TrainConfig as TrainConfig
    from fogline.training.algorithms.qmix import QMIX as QMIX
    from fogline.training.algorithms.vdn import VDN as VDN
    from fogline.training.diagnosis.launch import diagnose as diagnose
    from fogline.training.diagnosis.result import Diagnosis as Diagnosis
    from fogline.training.evaluation.balance import Balance as Balance
    from fogline.training.evaluation.balance import balance as balance
    from fogline.training.evaluation.gauntlet import gauntlet as gauntlet
    from fogline.training.evaluation.gauntlet_result import Gauntlet as Gauntlet
    from fogline.training.evaluation.match import evaluate as evaluate
    from fogline.training.evaluation.result import Evaluation as Evaluation
    from fogline.training.evaluation.round_robin import TournamentError as TournamentError
    from fogline.training.evaluation.round_robin import tournament as tournament
    from fogline.training.evaluation.standings import Tournament as Tournament
    from fogline.training.exporting import export as export
    from fogline.training.offline import dataset as dataset
    from fogline.training.offline.environment import DatasetEnv as DatasetEnv
    from fogline.training.rollouts.batch import Batch as Batch
    from fogline.training.rollouts.rollout import Rollout as Rollout
    from fogline.training.runs.folder import Run as Run
    from fogline.training.runs.folder import TrainingError as TrainingError
    from fogline.training.runs.folder import load_run as load_run
    from fogline.training.sb3.entry import sb3_vec_env as sb3_vec_env
    from fogline.training.studies.launch import study as study
    from fogline.training.studies.results import Study as Study
    from fogline.training.studies.results import load_study as load_study
    from fogline.training.trainer.best_response import exploit as exploit
    from fogline.training.trainer.launch import train as train

_EXPORTS = {
    "Algorithm": "algorithms.base",
    "Balance": "evaluation.balance",
    "Batch": "rollouts.batch",
    "DatasetEnv": "offline.environment",
    "Diagnosis": "diagnosis.result",
    "Evaluation": "evaluation.result",
    "Gauntlet": "evaluation.gauntlet_result",
    "IPPO": "algorithms.ippo",
    "MAPPO": "algorithms.mappo",
    "PPO": "algorithms.ppo",
    "QMIX": "algorithms.qmix",
    "Rollout": "rollouts.rollout",
    "Run": "runs.folder",
    "Study": "studies.results",
    "Tournament": "evaluation.standings",
    "TournamentError": "evaluation.round_robin",
    "TrainConfig": "algorithms.ppo",
    "TrainingError": "runs.folder",
    "VDN": "algorithms.vdn",
    "balance": "evaluation.balance",
    "dataset": "offline",
    "diagnose": "diagnosis.launch",
    "evaluate": "evaluation.match",
    "exploit": "trainer.best_response",
    "export": "exporting",
    "gauntlet": "evaluation.gauntlet",
    "load_run": "runs.folder",
    "load_study": "studies.results",
    "sb3_vec_env": "sb3.entry",
    "study": "studies.launch",
    "tournament": "evaluation.round_robin",
    "train": "trainer.launch",
}
if not TYPE_CHECKING:  # Type checkers understand only a literal list, and go by the imports above.
    __all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
