"""The task in a checkpoint's origin: how it is written, and how it is found for files that lack it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from fogline.envs.policies.trained_on import TEST_POOLS, TrainedOn
from fogline.envs.scenario import Scenario, load_scenario, scenario_names


class _Task(BaseModel):
    scenarios: list[dict[str, Any]]
    seat: NonNegativeInt | None
    test_maps: bool = False
    test_kits: bool = False


def task_of_run(scenarios: Sequence[Scenario], settings: Mapping[str, Any], met: Mapping[str, Any]) -> TrainedOn:
    """That of a run with these scenarios and settings, whose weights have `met` some test pools before."""
    # The setting `maps` is a way to train, and no part of the game.
    games = [each.model_copy(update={"maps": "fixed"}) if settings.get("maps") else each for each in scenarios]
    return TrainedOn(
        title=",".join(each.name for each in scenarios),
        scenarios=tuple(games),
        seat=None if settings.get("opponent") == "self" else settings.get("seat", 0),
        met={
            flag: bool(met.get(flag)) or any(getattr(each, key) == "test" for each in scenarios)
            for flag, key in TEST_POOLS.items()
        },
    )


def origin_of(task: TrainedOn) -> dict[str, Any]:
    """The entries of an origin that `task_in` reads."""
    scenarios = [scenario.model_dump(mode="json") for scenario in task.scenarios]
    stored = _Task(scenarios=scenarios, seat=task.seat, **task.met)
    return {"scenario": task.title, "task": stored.model_dump()}


def task_in(origin: Mapping[str, Any], file: Path, code: Sequence[Any] = ()) -> TrainedOn | None:
    """The task of the policy in `file`, with its mods among `code`. A ValueError or a TypeError means damage."""
    if not isinstance(title := origin.get("scenario"), str):
        return None
    if "task" in origin:
        task = _Task.model_validate(origin["task"])
        games = tuple(Scenario.from_stored(values).with_code(code) for values in task.scenarios)
        return TrainedOn(title, games, task.seat, task.model_dump(include={*TEST_POOLS}))
    # Checkpoints before version 4 have only the scenarios' names. The rest is in their run folder, if they are in it.
    run = _run_around(file, origin)
    settings = run.get("settings", {})
    if "scenario_values" in run:
        scenarios = list(map(Scenario.from_stored, (run["scenario_values"], *run.get("other_scenarios", ()))))
    elif set(title.split(",")) <= {f"{name}-v0" for name in scenario_names()}:
        options = {name: settings.get(name) for name in ("maps", "vision")}
        scenarios = [load_scenario(name, **options) for name in title.split(",")]
    else:
        return TrainedOn(title, met={"test_maps": settings.get("maps") == "test"})
    return task_of_run(scenarios, settings, met={})


def _run_around(file: Path, origin: Mapping[str, Any]) -> dict[str, Any]:
    """The configuration of the run that wrote `file`, or nothing."""
    folder = file.parent.parent if file.parent.name == "checkpoints" else file.parent
    try:
        run = json.loads((folder / "config.json").read_bytes())
        found = run["format"], run["scenario"], run["settings"]["seed"]
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    return run if found == ("fogline-run", origin["scenario"], origin.get("seed")) else {}
