"""`train`: check the request, open or resume the run folder, and hand over to the trainer."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from filelock import AcquireReturnProxy, FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fogline.agents.checkpoint import POLICY_FILE
from fogline.envs import Scenario
from fogline.envs.policies import policy_name
from fogline.envs.scenario import load_scenario
from fogline.envs.support.errors import InputError, require_extra, whole_number
from fogline.envs.support.files import user_path
from fogline.training.config import TrainConfig, checked
from fogline.training.runs.folder import CONFIG, PROGRESS, STATE, TENSORBOARD, Run, load_run, new_folder, write_config
from fogline.training.runs.names import paths_as_text, versioned_settings


def train(
    scenario: str | os.PathLike[str] | Scenario,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train a policy, and return its run folder, which is itself a policy.

    `settings` are the fields of `TrainConfig`, such as `opponent`, `algo`, `minutes` or `steps`, and `seed`.
    `opponent` and `imitate` may also be policy objects. `out` defaults to a new folder under runs/.
    With `resume`, the run in `out` goes on with its own settings, changed by those given here.
    """
    require_extra("train", "torch", "safetensors", "tensorboard")
    named = {name: settings.get(name) for name in ("opponent", "imitate")}
    policies = {name: spec for name, spec in named.items() if not isinstance(spec, str | os.PathLike | None)}
    settings = paths_as_text(settings) | {name: policy_name(policy) for name, policy in policies.items()}
    if resume and out is None:
        raise InputError("to resume, name the run's folder with --out")
    folder = None if out is None else user_path(out)

    from fogline.agents.network import torch_threads
    from fogline.training.trainer.loop import Trainer
    from fogline.training.trainer.preparation import prepare
    from fogline.training.trainer.resuming import resumed

    with ExitStack() as stack:
        if resume and folder is not None:
            run = load_run(folder)
            stack.enter_context(_locked(folder))  # Before its state is read, which a live run would outdate.
            game, config, saved = resumed(run, scenario, settings, policies)
        else:
            config, saved = versioned_settings(checked(settings), policies), None
            game = load_scenario(scenario, maps=config.maps, vision=config.vision)
            if folder is not None:
                _refuse_occupied(folder)
        if config.algo == "sb3":
            require_extra("train", "sb3_contrib")
        whole_number("seat", config.seat, 0, len(game.teams) - 1)
        stack.enter_context(torch_threads(config.threads))
        games, state = prepare(game, config, policies, saved)

        folder = folder or new_folder(re.sub(r"[^\w-]", "_", game.name))
        stack.enter_context(_disk_errors(folder))
        if not resume:
            stack.enter_context(_locked(folder))
            _refuse_occupied(folder)
        report = stack.enter_context(_progress_bar(game.name, progress))
        try:
            Trainer(games, state, folder).run(partial(_begin, folder, game, config), report)
        except (KeyboardInterrupt, SystemExit):
            if progress and (folder / CONFIG).exists():
                print(f"Stopped. The run is saved in {folder}: add --resume to go on.", file=sys.stderr)
            raise
        except InputError:
            if not resume and state.progress.steps == 0:  # Nothing was learnt: let the corrected command run.
                _clear(folder)
            raise
    return Run(folder)


def _refuse_occupied(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a run: add --resume to go on with it, or choose another --out")
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder for the run")


def _clear(folder: Path) -> None:
    """Remove what this call wrote. The folder held no visible file before."""
    shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)
    for name in (CONFIG, PROGRESS, STATE, POLICY_FILE):
        (folder / name).unlink(missing_ok=True)


def _begin(folder: Path, scenario: Scenario, config: TrainConfig) -> None:
    """Write the configuration, once nothing more can refuse it."""
    if (folder / CONFIG).exists():
        for draft in list(folder.rglob(".*.????????.tmp")):  # What a kill left of an atomic write.
            draft.unlink()
    write_config(folder, scenario, config)


def _locked(folder: Path) -> AcquireReturnProxy:
    """Holds the folder, which it makes if need be, until its `with` block ends."""
    try:
        return FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(
            error.errno,
            f"training stopped, as the disk under {folder} is full ({error.strerror}). "
            "The last good save is intact: free some space, and add --resume",
        ) from error


@contextmanager
def _progress_bar(title: str, shown: bool) -> Iterator[Callable[[float, dict[str, Any]], None]]:
    """A bar on a terminal, and elsewhere a line for each tenth of the budget."""
    console = Console(stderr=True)
    live = shown and console.is_terminal
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(text, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), console=console, disable=not live)
    task = bar.add_task(title, total=1)
    tenths, games, points = 0, 0.0, 0.0

    def report(spent: float, row: dict[str, Any]) -> None:
        nonlocal tenths, games, points
        games, points = 0.8 * games + row["games"], 0.8 * points + row["games"] * (row["score"] or 0)
        line = f"{title}  {row['steps']:,} steps  {row['steps'] / row['seconds']:,.0f}/s"
        line += f"  score {points / games:.2f}" if games else ""
        bar.update(task, completed=spent, description=line)
        if shown and not live and int(spent * 10) > tenths:
            tenths = int(spent * 10)
            print(f"{min(spent, 1):4.0%}  {line}", file=sys.stderr, flush=True)

    with bar if live else nullcontext():
        yield report
