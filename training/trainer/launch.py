"""`train`: check the request, open or resume the run folder, and hand over to the trainer."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fogline.agents.checkpoint import POLICY_FILE
from fogline.agents.origin import task_of_run
from fogline.envs.arena.rehearsal import rehearse
from fogline.envs.scenario.pools import generated_maps
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.errors import InputError, require_extra
from fogline.envs.support.files import user_path
from fogline.training.identity.digests import mods_digest
from fogline.training.runs.folder import (
    CONFIG,
    FULL_DISK,
    OPPONENTS,
    PROGRESS,
    STATE,
    TENSORBOARD,
    Run,
    TrainingError,
    labels_of,
    load_run,
    locked,
    new_folder,
    refuse_occupied,
    title_of,
    write_config,
)
from fogline.training.runs.opponents import keep_files, object_digests
from fogline.training.trainer.reporting import print_ending, print_start, progress_bar
from fogline.training.trainer.request import Request, ScenarioSpec, Start, listed_scenarios
from fogline.training.trainer.starting import started


def train(
    scenario: ScenarioSpec | Sequence[ScenarioSpec],
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = True,
    callback: Callable[[dict[str, Any]], object] | None = None,
    **settings: Any,
) -> Run:
    """Train a policy in one scenario or in several, and return its run.

    By default it trains Fogline's PPO for three minutes, mostly by self-play. All the units of a team share one
    network.

    ```python
    run = train("skirmish", minutes=15, out="runs/first")
    print(evaluate(run, "goap"))
    ```

    Args:
        scenario: A scenario's name, the path of a TOML file, or a `Scenario`. With a list of these, or with names
            joined by commas, one policy learns them all. They are mixed within each update, and one that is listed
            twice gets twice the steps.
        out: The run's folder, which must be new or empty unless you resume. By default it is a new one under `runs/`.
        resume: Continue the run in `out`, with its own settings, changed by those that you give. See
            [resuming][fogline.training.trainer.resuming].
        progress: Show a progress bar. At the end, print the run's scores and play its
            [gauntlet][fogline.training.gauntlet], on `test` maps or kits if it trained on generated ones.
        callback: A function that is called after each update, as described below.
        **settings: Any of the [common settings][fogline.training.settings.schema.Settings], such as `opponent`,
            `minutes` or `algo`, and those of the algorithm, which for PPO are in
            [TrainConfig][fogline.training.TrainConfig]. Those that you leave out, or give as None, come from a
            [preset][fogline.training.settings.presets] or keep their defaults. A policy may be a name, a path or an
            object. `algo`, `network`, `observation`, `reward` and `mods` also take your own code.

    Returns:
        The [Run][fogline.training.Run], which can be given wherever a policy is asked for.

    Raises:
        InputError: A setting is unknown or invalid, or would have no effect, such as `clip` with `algo="vdn"` or `keep`
            with `memory`. Or the folder is occupied, or its run cannot be resumed.
        TrainingError: The loss or the weights became NaN or infinite, or the time ran out while Ray had no free CPU.
        OSError: The disk is full. The last save is intact.

    **The callback** gets one dict: the update's row of [Run.history][fogline.training.Run.history], and three more
    keys. `"network"` is the torch module, and `"run"` is the `Run`. `"scenario_weights"` is a dict from each scenario's
    name to its relative share of the steps. Change the weights to make a curriculum; they are saved with the run.
    Numbers and strings that the callback adds to the dict, or returns in a dict, become columns of the history, and the
    numbers also reach TensorBoard. If it returns `False`, the run saves and stops.

    **Reproducibility.** With a budget in `steps`, the same call gives the same weights on either back end, given the
    same type of CPU, version of torch and number of `threads`. A run that was resumed, or that lost a Ray worker,
    starts new games at that point, and so ends with other weights. Training on a GPU has been tested only with a
    stand-in for one.

    **Torch's settings.** Networks are built, trained, played and exported as in a new process: in float32, with
    gradients on and autocast off, and on the CPU unless `device` is another. So results don't depend on your calls of
    `set_default_dtype`, `set_default_device`, `set_grad_enabled`, `inference_mode` or `autocast`, nor, from torch 2.9
    on, of `set_float32_matmul_precision` on the CPU. Your own network, reward and callback run under these defaults
    too. Afterwards your settings are as they were, and so are the random generators of Python, NumPy, torch and the
    GPU.
    """
    require_extra("train", "torch", "safetensors", "tensorboard")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {callback!r}")
    if resume and out is None:
        raise InputError("to resume, name the run's folder with --out")
    folder, specs = None if out is None else user_path(out), listed_scenarios(scenario)
    request = Request.of(settings)

    from fogline.agents.torch_state import torch_defaults
    from fogline.training.trainer.loop import Trainer
    from fogline.training.trainer.preparation import prepare
    from fogline.training.trainer.resuming import resumed

    with torch_defaults(), ExitStack() as stack:
        if resume and folder is not None:
            run = load_run(folder)
            stack.enter_context(locked(folder))  # Before its state is read, which a live run would outdate.
            start = resumed(run, request, specs)
        else:
            if folder is not None:
                _refuse_occupied(folder)
            start = started(request, specs)
        if start.settings.algo == "sb3":
            require_extra("train", "sb3_contrib")
        digest = mods_digest(*start.scenarios)  # Before a game, in which a mod might fill a cache.
        games, state = prepare(start)
        for each in start.scenarios:
            rehearse(each, start.settings.backend)
        start, scenarios = replace(start, settings=games.settings), start.scenarios
        task = task_of_run(scenarios, start.settings.as_json(), start.met)

        folder = folder or new_folder(re.sub(r"[^\w-]", "_", title_of(scenarios))[:100])
        stack.enter_context(_disk_errors(folder))
        if not resume:
            stack.enter_context(locked(folder))
            _refuse_occupied(folder)
        if progress:
            print_start(start.settings, folder, resume)
        run = Run(folder, (*start.code.to_play, *own_mods(*scenarios)))
        report = stack.enter_context(progress_bar(title_of(scenarios), progress))
        trainer = Trainer(games, state, run, task)
        try:
            known_by: dict[str, Any] = {"objects": object_digests(request.objects), "mods_digest": digest, **task.met}
            known_by["observation_sample"] = games.observation.header().get("sample")
            labelled = zip(labels_of(games.scenarios), games.scenarios, strict=True)
            known_by["map_counts"] = {label: generated_maps(each) for label, each in labelled if each.maps != "fixed"}
            trainer.run(partial(_begin, folder, start, known_by), report, callback)
        except (KeyboardInterrupt, SystemExit):
            if progress and (folder / CONFIG).exists():
                print(f"Stopped. The run is saved in {folder}: add --resume to go on.", file=sys.stderr)
            raise
        except (OSError, TrainingError):
            raise
        except Exception:
            if not resume and not state.progress.history:  # Nothing was learnt: let the corrected command run.
                _clear(folder)
            raise
    if progress:
        print_ending(run, scenarios, trainer.final_scores(), [games.allies[name] for name in start.settings.allies])
    return run


def _refuse_occupied(folder: Path) -> None:
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a run: add --resume to go on with it, or choose another --out")
    refuse_occupied(folder, "run")


def _clear(folder: Path) -> None:
    """Remove what this call wrote. The folder held no visible file before."""
    for name in (TENSORBOARD, OPPONENTS):
        shutil.rmtree(folder / name, ignore_errors=True)
    for name in (CONFIG, PROGRESS, STATE, POLICY_FILE):
        (folder / name).unlink(missing_ok=True)


def _begin(folder: Path, start: Start, known_by: dict[str, Any]) -> None:
    """Write the configuration, once nothing more can refuse it."""
    if (folder / CONFIG).exists():
        for draft in list(folder.rglob(".*.????????.tmp")):  # What a kill left of an atomic write.
            draft.unlink()
    files = {name: file.model_dump() for name, file in keep_files(folder, start.specs).items()}
    write_config(folder, start.scenarios, start.settings, {"files": files, **known_by})


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        raise OSError(
            error.errno,
            f"training stopped, as the disk under {folder} is full ({error.strerror}). "
            "The last good save is intact: free some space, and add --resume",
        ) from error
