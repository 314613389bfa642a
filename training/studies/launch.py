"""`study`: train what is not yet trained, judge it, and keep each result as it comes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from math import comb
from pathlib import Path
from typing import Any

from fogline.envs.arena.checks import machine_cores
from fogline.envs.scenario.loading import reload_scenario
from fogline.envs.support.errors import require_extra, whole_number
from fogline.envs.support.files import user_path
from fogline.envs.support.signals import exit_on_sigterm
from fogline.training.evaluation.progress import GameBar
from fogline.training.runs.folder import locked, new_folder, refuse_occupied
from fogline.training.studies.plan import Plan, planned
from fogline.training.studies.protocols import protocol_called
from fogline.training.studies.records import FILE, Failure, Findings, Trial
from fogline.training.studies.results import Study
from fogline.training.trainer.request import ScenarioSpec, listed_scenarios


def study(
    methods: Mapping[str, Mapping[str, Any]],
    scenarios: ScenarioSpec | Sequence[ScenarioSpec] | None = None,
    seeds: int | Iterable[int] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    protocol: str | None = None,
    against: Any = None,
    games: int | None = None,
    points: int | None = None,
    best_response: int | None = None,
    assume_unchanged: bool = False,
    processes: int | None = None,
    ray: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Study:
    """Train each method in each scenario with each seed, and judge all the runs alike.

    A run that fails is listed in the result's `failures`, and the others go on.

    Args:
        methods: a name for each, and its settings of `train`.
        seeds: how many (5), or which.
        out: the study's folder. Give it again to resume, to retry failures, or to add methods, scenarios or seeds.
        protocol: "script-v0" or "open-v0", which fix the budget and the judging, and come with reference results.
        against: the policy or the gauntlet that judges. By default the opponent that all methods train against, or
            else the gauntlet, on `test` maps.
        games: against each opponent.
        points: on each learning curve (8).
        best_response: agent-steps of a search for a best response to each run (none).
        assume_unchanged: resume although your code or files have another fingerprint, as after a new Python.
        processes: runs at once, each on one core (default: all cores).
        ray: "local" or a cluster's address, in place of processes. All its workers must see `out`.
        settings: those of `train` that all methods share, such as `steps`. Runs use the CPU unless `device` is given.
    """
    require_extra("train", "torch", "safetensors", "tensorboard")
    if ray is not None:
        require_extra("ray", "ray")
    processes = machine_cores() if processes is None else whole_number("processes", processes, 1)
    judging = {"against": against, "games": games, "points": points, "best_response": best_response}
    judging = {name: value for name, value in judging.items() if value is not None}
    if scenarios and out is not None and (user_path(out) / FILE).exists():
        scenarios = list(map(reload_scenario, listed_scenarios(scenarios)))
    plan = planned(
        methods, scenarios, seeds, None if protocol is None else protocol_called(protocol), judging, settings
    )

    folder = (new_folder("study") if out is None else user_path(out)).absolute()
    if not (folder / FILE).exists():
        refuse_occupied(folder, "study")
    with locked(folder), exit_on_sigterm():
        stored = Findings.read(folder / FILE) if (folder / FILE).exists() else None
        findings = plan.findings(stored, folder, assume_unchanged)
        findings.failures = []  # Each is tried again, or is no longer asked for.
        findings.write(folder / FILE)
        for crosswise in (False, True):
            _work(plan, findings, folder, crosswise, processes, ray, progress)
        found = Study(findings, folder)
        found.save(folder)
    return found


def _work(
    plan: Plan, findings: Findings, folder: Path, crosswise: bool, processes: int, ray: str | None, progress: bool
) -> None:
    from fogline.training.studies.jobs import Job
    from fogline.training.studies.workers import outcomes

    jobs, terms = [], plan.terms.model_copy(update={"seat": findings.terms.seat})
    for name, scenario in plan.scenarios.items():
        for method in plan.methods:
            done = sorted(each.seed for each in findings.trials if (each.method, each.scenario) == (method, name))
            paired = sum((each.method, each.scenario) == (method, name) for each in findings.pairings)
            due = [tuple(done)] * (paired < comb(len(done), 2))
            due = due if crosswise else [(seed,) for seed in plan.seeds if seed not in done]
            settings = plan.settings(method, name)
            jobs += [Job(folder, method, settings, scenario, seeds, terms, plan.judge) for seeds in due]
    title = "cross-play" if crosswise else "runs"
    with GameBar(progress, len(jobs), title) as bar, closing(outcomes(jobs, processes, ray)) as finished:
        for number, outcome in enumerate(finished, 1):
            line = _keep(outcome, findings)
            findings.write(folder / FILE)
            bar.say(f"[{number}/{len(jobs)}] {line}")
            bar.advance(1)


def _keep(outcome: Any, findings: Findings) -> str:
    """Add it to the findings, and say what it is."""
    if isinstance(outcome, Failure):
        findings.failures.append(outcome)
        return str(outcome)
    if isinstance(outcome, Trial):
        findings.trials.append(outcome)
        score = sum(outcome.scores.values()) / len(outcome.scores)
        return f"{outcome.method} in {outcome.scenario}, seed {outcome.seed}: {score:.3f}"
    method, scenario = outcome[0].method, outcome[0].scenario
    findings.pairings = [each for each in findings.pairings if (each.method, each.scenario) != (method, scenario)]
    findings.pairings += outcome
    return f"{method} in {scenario}: cross-play"
