"""A run folder: what is in it, and how to read it. Needs no torch."""

import errno
import json
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from filelock import AcquireReturnProxy, FileLock, Timeout
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.mods import code_for
from fogline.envs.support.errors import InputError, check_version
from fogline.envs.support.files import user_path, write_atomically
from fogline.training.identity.namesakes import numbered
from fogline.training.runs.curves import learning_curve
from fogline.training.settings.checks import NonNegative, Positive, validated
from fogline.training.settings.schema import Settings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fogline.envs import Policy

FORMAT = "fogline-run"
# Version 1 has only the scenario's name, and policies' names as they were typed. Version 2 has one scenario.
# Version 3 lacks `files`, `objects`, `test_maps` and `observation_sample`.
# Version 4 has the settings of all algorithms, whichever it ran, and no preset.
VERSION = 5

CONFIG = "config.json"
PROGRESS = "progress.json"
STATE = "state.safetensors"
CURVE = "curve.png"
CHECKPOINTS = "checkpoints"
OPPONENTS = "opponents"
TENSORBOARD = "tensorboard"

Kind = TypeVar("Kind", bound=Settings)

FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class TrainingError(RuntimeError):
    """Training could not go on, for example because the loss became NaN.

    The run's last save is intact, and can be resumed. In the command this is exit status 1.
    """


class PolicyFile(BaseModel):
    """What an opponent or the teacher was loaded from."""

    PATH: ClassVar[str] = "<path>"
    pattern: str  # its name, with PATH in place of the path
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")


class _Config(BaseModel):
    scenario: str
    settings: dict[str, Any]
    other_scenarios: list[dict[str, Any]] = []
    files: dict[str, PolicyFile] = {}  # by the policy's name
    objects: dict[str, str | None] = {}  # a digest of each setting that was given as a policy object
    observation_sample: list[float | None] | None = None  # of a user's own
    mods_digest: str | None = None
    versions: dict[str, str] = {}
    map_counts: dict[str, PositiveInt] = {}  # how many generated maps each scenario has
    test_maps: bool = False  # whether its weights have ever trained on them
    test_kits: bool = False


class UpdateRow(BaseModel, extra="allow"):  # The losses differ by algorithm.
    steps: PositiveInt
    seconds: NonNegative
    games: NonNegativeInt
    score: float | None


class EvaluationRow(BaseModel):
    steps: NonNegativeInt
    seconds: NonNegative
    scenario: str | None = None  # in a run of several
    opponent: str
    score: float
    low: float
    high: float


class Member(BaseModel, extra="forbid", allow_inf_nan=False):
    """An opponent's standing. `score` is the learner's, in recent games."""

    name: str
    games: NonNegativeInt
    score: NonNegative
    rating: float


class Standings(BaseModel):
    rating: float
    members: list[Member]
    networks: list[str]


class Record(BaseModel):
    """What progress.json holds, and the header of state.safetensors."""

    steps: NonNegativeInt
    updates: NonNegativeInt
    seconds: NonNegative
    cpu_seconds: NonNegative
    learning_rate_scale: Positive = Field(alias="brake")
    history: list[UpdateRow]
    evaluations: list[EvaluationRow]
    league: Standings
    scenario_weights: dict[str, NonNegative] = {}  # as a callback has set them

    @classmethod
    def blank(cls) -> "Record":
        league = Standings(rating=0, members=[], networks=[])
        return cls(steps=0, updates=0, seconds=0, cpu_seconds=0, brake=1, history=[], evaluations=[], league=league)


@dataclass(frozen=True)
class Run:
    """A training run, which reads its records from its folder. `train` and `load_run` return one.

    It is path-like, and can be given wherever a policy is asked for. Reading its records needs no torch.

    | file | content |
    |---|---|
    | `config.json` | each scenario's name and all its values, every setting, and the libraries' versions |
    | `policy.safetensors` | the latest checkpoint: the moving average of the weights, unless `average` is 0 |
    | `checkpoints/` | a checkpoint for each of the `evaluations`, named after its agent-steps |
    | `checkpoints/undone/` | those that were ahead of the saved state when the run was resumed |
    | `opponents/` | a copy of each checkpoint or ONNX file that the run meets or imitates |
    | `state.safetensors` | what resuming restores: weights, optimiser, the algorithm's state, league and counters |
    | `progress.json` | the history, the evaluations and the league's standings |
    | `tensorboard/` | the history and the evaluations, for TensorBoard |
    | `curve.png` | the learning curve, which is drawn when the run finishes |

    A run saves every `save_seconds`, after each evaluation, on Ctrl-C and SIGTERM, and when an opponent, your own code
    or Ray fails. Files are replaced whole, so SIGKILL loses only the time since the last save. A full disk or a NaN
    loss stops the run with its last save intact. A second process in a live run's folder is refused.

    Attributes:
        path: The run's folder.
        code: Your own network, observation and mods, which the folder only names.
    """

    path: Path
    code: tuple[Any, ...] = field(default=(), repr=False, compare=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def config(self) -> dict[str, Any]:
        """The content of `config.json`.

        `"settings"` has every setting in force, `"scenario"` the scenarios' names, `"scenario_values"` the first one's
        values, `"other_scenarios"` those of the rest, and `"versions"` the libraries' versions.
        """
        with reading(self.path / CONFIG):
            config = json_object(self.path / CONFIG)
        if config.get("format") != FORMAT:
            raise InputError(f"{self.path / CONFIG} is not the configuration of a Fogline run")
        check_version(self.path, config.get("version"), VERSION)
        with reading(self.path / CONFIG):
            Settings.checked(Settings.known(validated(_Config, config).settings))
            stored_scenarios(config)
        return config

    @property
    def steps(self) -> int:
        """The agent-steps trained so far. An agent-step is one tick of one learning unit, dead or alive."""
        return self._record().steps

    @property
    def seconds(self) -> float:
        """The wall time spent training, with the evaluations and saves on the way, but without Numba's compiling."""
        return self._record().seconds

    @property
    def cpu_seconds(self) -> float:
        """The CPU time that the training process spent on the same."""
        return self._record().cpu_seconds

    @property
    def history(self) -> "pd.DataFrame":
        """A table with a row for each update. Beyond 4,000 rows it is thinned evenly; TensorBoard keeps them all.

        | column | meaning |
        |---|---|
        | `steps`, `seconds` | the agent-steps and the time so far |
        | `opponent` | whom this update's games were against |
        | `games`, `score` | the training games that ended in this update, and the learner's score in them |
        | `score/OPPONENT` | that score by opponent, as in `score/utility-v1` |
        | `score/OPPONENT/SCENARIO` | the same, in a run of several scenarios |
        | `weight/SCENARIO` | in such a run, each scenario's relative share of the steps |
        | `learning_rate`, `rating` | the learning rate in force, and the learner's Elo rating in its league |
        | `policy_loss`, `value_loss`, ... | the mean of each weighted term of the algorithm's `losses` |
        | `entropy`, `kl`, ... | the mean of each value that the algorithm gave to `batch.log` |
        | `shaped_reward` | the mean shaped reward per agent-step, before `shaping` multiplies it |

        A callback may add further columns. A score is missing where no such game ended. Different scenarios of one name
        are numbered, as in `skirmish-v0+custom #2`.
        """
        return _table(self._record().history, UpdateRow)

    @property
    def evaluations(self) -> "pd.DataFrame":
        """A table with a row for each evaluation and opponent.

        Its columns are `steps`, `seconds`, `opponent`, `score`, and `low` and `high`, the ends of the score's 95%
        interval. A run of several scenarios has rows for each, and the column `scenario`.
        """
        table = _table(self._record().evaluations, EvaluationRow)
        return table if table.scenario.notna().any() else table.drop(columns="scenario")

    @property
    def league(self) -> "pd.DataFrame":
        """A table with a row for each opponent in the league.

        Its columns are the opponent's `name`, the `games` against it, the learner's recent `score` in them, and the
        opponent's Elo `rating`. The first baseline is fixed at 1000. A past self is called `self@STEPS`.
        """
        return _table(self._record().league.members, Member)

    def policy(self, seed: int = 0) -> "Policy":
        """Load the latest checkpoint as a policy.

        Args:
            seed: Seeds the policy's draws of actions.

        Returns:
            A [LearnedPolicy][fogline.agents.learned.LearnedPolicy].
        """
        from fogline.agents.checkpoint import load_policy

        return load_policy(self.path, seed=seed, code=self.code)

    def plot(self) -> "Figure":
        """The learning curve as a matplotlib figure: the scores in training games and in evaluations, by
        agent-steps.
        """
        title = f"{self.config['scenario']}, {self.seconds:.0f} seconds of training"
        return learning_curve(self.history, self.evaluations, title)

    def _record(self) -> Record:
        if not (path := self.path / PROGRESS).exists():
            return Record.blank()
        with reading(path):
            return validated(Record, json_object(path), strict=True)


def load_run(path: str | os.PathLike[str], *, network: Any = None, observation: Any = None, mods: Any = None) -> Run:
    """Open the run in a folder, finished or not.

    A file never causes an import, so a run that was trained with your own code can play only if you give that code
    again.

    Args:
        path: The run's folder.
        network: Your network's class, if the run has one.
        observation: Your observation, if the run has one.
        mods: Your mods, if the run has any. They are needed only to play the run's own scenario.

    Returns:
        The [Run][fogline.training.Run].

    Raises:
        InputError: The folder holds no run, or a damaged one.
    """
    run = Run(user_path(path), tuple(code for code in (network, observation) if code is not None))
    if not (run.path / CONFIG).is_file():
        raise InputError(f"there is no training run in {run.path}: it has no {CONFIG}")
    stored = stored_scenarios(run.config)
    if mods is None:
        return run
    played = [mod for scenario in stored for mod in scenario.mods]
    return Run(run.path, (*run.code, *code_for(played, mods, run.path)))


def write_config(folder: Path, scenarios: Sequence[Scenario], settings: Settings, more: Mapping[str, Any]) -> None:
    """What `Run.config` reads."""
    versions = {"python": platform.python_version()}
    for library in ("fogline", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "ray"):
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    first, *others = (scenario.model_dump(mode="json") for scenario in scenarios)
    content = {"format": FORMAT, "version": VERSION, "scenario": title_of(scenarios), "settings": settings.as_json()}
    content |= {"scenario_values": first, "other_scenarios": others, **more, "versions": versions}
    write_atomically(folder / CONFIG, json.dumps(content, indent=2) + "\n")


def title_of(scenarios: Sequence[Scenario]) -> str:
    return ",".join(scenario.name for scenario in scenarios)


def labels_of(scenarios: Sequence[Scenario]) -> list[str]:
    """Their names. Different scenarios of one name are numbered, to tell them apart."""
    return numbered((scenario.name for scenario in scenarios), scenarios)


def stored_scenarios(config: dict[str, Any]) -> list[Scenario]:
    """The scenarios in a run's configuration. Format version 1 has none."""
    if config["version"] == 1:
        return []
    if not isinstance(first := config.get("scenario_values"), dict):
        raise InputError("scenario_values is missing")
    return [Scenario.from_stored(values) for values in (first, *validated(_Config, config).other_scenarios)]


def stored_settings(config: dict[str, Any], kind: type[Kind]) -> Kind:
    """The settings in a run's configuration, as those of its algorithm. Any that are newer have their defaults."""
    values = config["settings"]
    if config["version"] < 5:  # What it had in force where it has no setting, or None.
        baselines = values.get("baselines") or ()
        implied = {
            "observation": "slots",
            "agents": 6144 if values.get("algo") in ("ppo", "sb3") else 512,
            "final_shaping": values.get("shaping"),
            "final_credit": values.get("credit"),
            "credit_taken": 1.0,
            "self_play": 1 / (len(baselines) + 1) if "self_play" in values else None,  # The selves counted as one.
        }
        values = implied | {name: value for name, value in values.items() if value is not None}
    return kind.checked(kind.known(values))


def stored_files(config: dict[str, Any]) -> dict[str, PolicyFile]:
    return validated(_Config, config).files


@contextmanager
def reading(path: Path, verdict: str = "damaged", remedy: str = "") -> Iterator[None]:
    """Blames `path` for any wrong value that is met inside."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is {verdict}: {error}{remedy and '; '}{remedy}") from error


def refuse_occupied(folder: Path, newcomer: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a {newcomer} needs a folder")
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder for the {newcomer}")


def new_folder(stem: str) -> Path:
    """runs/STEM, or runs/STEM-2 and so on: the first that is free. It is made here, so two runs never share it."""
    Path("runs").mkdir(exist_ok=True)
    paths = (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    while True:
        with suppress(FileExistsError):
            (path := next(paths)).mkdir()
            return path


def locked(folder: Path) -> AcquireReturnProxy:
    """Holds the folder, which it makes if need be, until its `with` block ends."""
    try:
        return FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None


def json_object(path: Path) -> dict[str, Any]:
    if not isinstance(content := json.loads(path.read_bytes()), dict):
        raise InputError("it holds no JSON object")
    return content


def _table(rows: Sequence[BaseModel], kind: type[BaseModel]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(map(dict, rows)) if rows else pd.DataFrame(columns=list(kind.model_fields))
