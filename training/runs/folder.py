"""A run folder: what is in it, and how to read it. Needs no torch."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import InputError, check_version
from fogline.envs.support.files import user_path
from fogline.training.config import NonNegative, Positive, checked, validated
from fogline.training.runs.curves import learning_curve

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fogline.envs import Policy

FORMAT = "fogline-run"
VERSION = 2  # Version 1 has only the scenario's name, and policies' names as they were typed.

CONFIG = "config.json"
PROGRESS = "progress.json"
STATE = "state.safetensors"
CURVE = "curve.png"
CHECKPOINTS = "checkpoints"
TENSORBOARD = "tensorboard"
STORED_SCALE: Final = "brake"  # What the files call the learning-rate scale.


class TrainingError(RuntimeError):
    """Training could not go on. The run's last save is intact."""


class _Config(BaseModel):
    scenario: str
    settings: dict[str, Any]


class _Update(BaseModel):
    steps: PositiveInt
    seconds: NonNegative
    games: NonNegativeInt
    score: float | None


class _Evaluation(BaseModel):
    steps: NonNegativeInt
    seconds: NonNegative
    opponent: str
    score: float
    low: float
    high: float


class _Member(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    name: str
    games: NonNegativeInt
    score: NonNegative
    rating: float


class _League(BaseModel):
    rating: float
    members: list[_Member]
    networks: list[str]


class Record(BaseModel):
    """What progress.json holds, and the header of state.safetensors."""

    steps: NonNegativeInt
    updates: NonNegativeInt
    seconds: NonNegative
    cpu_seconds: NonNegative
    learning_rate_scale: Positive = Field(alias=STORED_SCALE)
    history: list[_Update]
    evaluations: list[_Evaluation]
    league: _League


@dataclass(frozen=True)
class Run:
    """A run folder. It is a path, so it can stand wherever a policy is named."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> dict[str, Any]:
        """The scenario's name and its values, every setting, and the versions of the libraries."""
        config = _read(self.path / CONFIG)
        if config.get("format") != FORMAT:
            raise InputError(f"{self.path / CONFIG} is not the configuration of a Fogline run")
        check_version(self.path, config.get("version"), VERSION)
        with reading(self.path / CONFIG):
            checked(validated(_Config, config).settings)
            stored_scenario(config)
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
        title = f"{self.config['scenario']}, {self.seconds:.0f} seconds of training"
        return learning_curve(self.history, self.evaluations, title)

    def _progress(self) -> dict[str, Any]:
        if not (self.path / PROGRESS).exists():
            return {}
        record = _read(self.path / PROGRESS)
        with reading(self.path / PROGRESS):
            validated(Record, record, strict=True)
        return record


def load_run(path: str | os.PathLike[str]) -> Run:
    """The run in this folder."""
    run = Run(user_path(path))
    if not (run.path / CONFIG).is_file():
        raise InputError(f"there is no training run in {run.path}: it has no {CONFIG}")
    _ = run.config
    return run


def stored_scenario(config: dict[str, Any]) -> Scenario | None:
    """The scenario in a run's configuration. Format version 1 has none."""
    if config["version"] == 1:
        return None
    if not isinstance(values := config.get("scenario_values"), dict):
        raise InputError("scenario_values is missing")
    return Scenario(**values)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames `path` for any wrong value that is met inside."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def new_folder(stem: str) -> Path:
    """runs/STEM, or runs/STEM-2 and so on: the first that is free. It is made here, so two runs never share it."""
    Path("runs").mkdir(exist_ok=True)
    paths = (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    while True:
        with suppress(FileExistsError):
            (path := next(paths)).mkdir()
            return path


def _read(path: Path) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_bytes())
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it holds no JSON object")
    return content


def _table(rows: list[dict[str, Any]] | None, columns: list[str]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
