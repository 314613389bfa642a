"""A run folder: what is in it, and how to read it. Needs no torch."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fogline.envs.errors import InputError, check_version

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fogline.envs import Policy

FORMAT = "fogline-run"
VERSION = 1

CONFIG = "config.json"
PROGRESS = "progress.json"
STATE = "state.safetensors"
CURVE = "curve.png"
CHECKPOINTS = "checkpoints"
TENSORBOARD = "tensorboard"


class TrainingError(RuntimeError):
    """Training could not go on. The run's last save is intact."""


@dataclass(frozen=True)
class Run:
    """A run folder. It is a path, so it can stand wherever a policy is named."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> dict[str, Any]:
        """The scenario, every setting, and the versions of the libraries."""
        config = _read(self.path / CONFIG)
        if config.get("format") != FORMAT or not isinstance(config.get("settings"), dict):
            raise InputError(f"{self.path / CONFIG} is not the configuration of a Fogline run")
        check_version(self.path, config.get("version"), VERSION)
        return config

    @property
    def steps(self) -> int:
        """Agent-steps trained."""
        return int(self._progress().get("steps", 0))

    @property
    def seconds(self) -> float:
        """Wall time spent training, with the evaluations and saves on the way."""
        return float(self._progress().get("seconds", 0))

    @property
    def cpu_seconds(self) -> float:
        """The same in this process's CPU time."""
        return float(self._progress().get("cpu_seconds", 0))

    @property
    def history(self) -> "pd.DataFrame":
        """A row per update: steps, seconds, the score in the games that ended, and the losses."""
        return _table(self._progress().get("history"), ["steps", "seconds", "games", "score"])

    @property
    def evaluations(self) -> "pd.DataFrame":
        """A row per evaluation and opponent: steps, seconds, opponent, and the score with its 95% interval."""
        return _table(self._progress().get("evaluations"), ["steps", "seconds", "opponent", "score", "low", "high"])

    @property
    def league(self) -> "pd.DataFrame":
        """A row per opponent: games played, the learner's recent score against it, and its Elo rating."""
        return _table(self._progress().get("league", {}).get("members"), ["name", "games", "score", "rating"])

    def policy(self, seed: int = 0) -> "Policy":
        """The latest policy."""
        from fogline.agents.checkpoint import load_policy

        return load_policy(self.path, seed=seed)

    def plot(self) -> "Figure":
        """The learning curve."""
        from fogline.training.curves import learning_curve

        return learning_curve(self)

    def _progress(self) -> dict[str, Any]:
        return _read(self.path / PROGRESS) if (self.path / PROGRESS).exists() else {}


def load_run(path: str | os.PathLike[str]) -> Run:
    """The run in this folder."""
    run = Run(Path(path))
    if not (run.path / CONFIG).is_file():
        raise InputError(f"there is no training run in {run.path}: it has no {CONFIG}")
    _ = run.config
    return run


def new_folder(stem: str) -> Path:
    """runs/STEM, or runs/STEM-2 and so on: the first that is free. It is made here, so two runs never share it."""
    number = 1
    while True:
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        path.parent.mkdir(exist_ok=True)
        try:
            path.mkdir()
        except FileExistsError:
            number += 1
        else:
            return path


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it holds no JSON object")
    return content


def _table(rows: list[dict[str, Any]] | None, columns: list[str]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
