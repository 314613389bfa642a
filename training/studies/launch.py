"""`study`: train what is not yet trained, judge it, and keep each result as it comes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, product
from math import comb
from pathlib import Path
from typing import Any

from fogline.envs.arena.checks import machine_cores
from fogline.envs.scenario.loading import load_scenario, reload_scenario
from fogline.envs.support.errors import require_extra, whole_number
from fogline.envs.support.files import user_path
from fogline.envs.support.signals import exit_on_sigterm
from fogline.training.evaluation.progress import GameBar
from fogline.training.runs.folder import locked, new_folder, refuse_occupied
from fogline.training.studies import workers
from fogline.training.studies.jobs import Job, Outcome
from fogline.training.studies.plan import Plan, planned
from fogline.training.studies.protocols import protocol_called
from fogline.training.studies.records import FILE, TRAIN_ON, Failure, Findings, Trial
from fogline.training.studies.results import Study
from fogline.training.trainer.request import ScenarioSpec


def study(
    methods: Mapping[str, Mapping[str, Any]],
    scenarios: ScenarioSpec | Sequence[ScenarioSpec] | None = None,
    seeds: int | Iterable[int] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    protocol: str | None = None,
    train_on: ScenarioSpec | Sequence[ScenarioSpec] | None = None,
    against: Any = None,
    beside: Any = None,
    beside_learners: int | None = None,
    games: int | None = None,
    points: int | None = None,
    best_response: int | None = None,
    assume_unchanged: bool = False,
    processes: int | None = None,
    ray: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Study:
    """Train each method with each seed, and judge all the runs alike in each scenario.

    A run that fails is listed in the result's `failures`, and the others go on.

    Args:
        methods: a name for each, and its settings of `train`.
        seeds: how many (5), or which.
        out: the study's folder. Give it again to resume, to retry failures, or to add methods, scenarios or seeds.
        protocol: such as "script-v1" or "open-v0". It fixes the budget and the judging, and has reference results.
        train_on: the scenarios of one run per method and seed, which is judged in each of `scenarios`. A method may
            have its own. By default each of `scenarios` has runs that train in it alone.
        against: the policy or the gauntlet that judges. By default the opponent that all methods train against, or
            else the gauntlet, on `test` maps.
        beside: the allies of every run when it is judged, as `evaluate` takes them, or "self" for none. By default
            those that all methods train with.
        beside_learners: the units of its team that a run then plays. By default as in training, or else 1.
        games: against each opponent.
        points: on each learning curve (8).
        best_response: agent-steps of a search for a best response to each run (none).
        assume_unchanged: resume although your code or files have another fingerprint, as after a new Python.
        processes: runs at once, each on one core (default: all cores).
        ray: "local" or a cluster's address, in place of processes. All its workers must see `out`.
        settings: those of `train` that all methods share, such as `steps`. Runs use the CPU unless `device` is given.
            `mods` become part of every scenario. A pair for `vision` or `radio` is (learner, opponent), and methods
            may differ in the learner's.
    """
    require_extra("train", "torch", "safetensors", "tensorboard")
    if ray is not None:
        require_extra("ray", "ray")
    processes = machine_cores() if processes is None else whole_number("processes", processes, 1)
    judging = {"against": against, "games": games, "points": points, "best_response": best_response}
    judging |= {"beside": beside, "beside_learners": beside_learners}
    judging = {name: value for name, value in judging.items() if value is not None}
    track = None if protocol is None else protocol_called(protocol)
    load = reload_scenario if out is not None and (user_path(out) / FILE).exists() else load_scenario
    plan = planned(methods, scenarios, seeds, track, judging, settings | {TRAIN_ON: train_on}, load)

    folder = (new_folder("study") if out is None else user_path(out)).absolute()
    if not (folder / FILE).exists():
        refuse_occupied(folder, "study")
    with locked(folder), exit_on_sigterm():
        stored = Findings.read(folder / FILE) if (folder / FILE).exists() else None
        findings = plan.findings(stored, folder, assume_unchanged)
        findings.failures = []  # Each is tried again, or is no longer asked for.
        findings.write(folder / FILE)
        for title, due in (("runs", _runs_due), ("cross-play", _cross_play_due)):
            _work(list(due(plan, findings, folder)), title, findings, folder, processes, ray, progress)
        found = Study(findings, folder)
        found.save(folder)
    return found


def _runs_due(plan: Plan, findings: Findings, folder: Path) -> Iterator[Job]:
    """A job for each run that some scenario has yet to judge."""
    judged = {(each.method, each.scenario, each.seed) for each in findings.trials}
    for method, group in plan.groups():
        # A mixture's run may have been judged in a scenario that this call leaves out.
        judges = findings.scenarios if plan.methods[method].train_on else group
        for seed in plan.seeds:
            if due := [name for name in group if (method, name, seed) not in judged]:
                trained = any((method, name, seed) in judged for name in judges)
                yield _job(plan, findings, folder, method, due, [seed], trained)


def _cross_play_due(plan: Plan, findings: Findings, folder: Path) -> Iterator[Job]:
    """A job for each method and scenario in which two seeds have yet to meet."""
    for name, method in product(plan.scenarios, plan.methods):
        done = sorted(each.seed for each in findings.trials if (each.method, each.scenario) == (method, name))
        paired = sum((each.method, each.scenario) == (method, name) for each in findings.pairings)
        if paired < comb(len(done), 2):
            yield _job(plan, findings, folder, method, [name], done, trained=True)


def _job(
    plan: Plan, findings: Findings, folder: Path, method: str, names: list[str], seeds: list[int], trained: bool
) -> Job:
    scenarios = tuple(plan.scenarios[name] for name in names)
    return Job(
        folder=folder,
        method=method,
        settings=plan.settings(method, names[0]),
        options=plan.methods[method].options,
        train_on=plan.methods[method].train_on or scenarios,
        scenarios=scenarios,
        seeds=tuple(seeds),
        trained=trained,
        terms=plan.terms.model_copy(update={"seat": findings.terms.seat}),
        judge=plan.judge,
        allies=plan.allies,
    )


def _work(
    jobs: list[Job], title: str, findings: Findings, folder: Path, processes: int, ray: str | None, progress: bool
) -> None:
    total = sum(len(job.scenarios) for job in jobs)
    with GameBar(progress, total, title) as bar, closing(workers.outcomes(jobs, processes, ray)) as finished:
        for number, outcome in enumerate(chain.from_iterable(finished), 1):
            line = _keep(outcome, findings)
            findings.write(folder / FILE)
            bar.say(f"[{number}/{total}] {line}")
            bar.advance(1)


def _keep(outcome: Outcome, findings: Findings) -> str:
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
