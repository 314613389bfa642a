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
    """Train several methods over several seeds, and evaluate all their runs on the same games.

    A *method* is a set of settings of [train][fogline.training.train]. To *judge* a run is to score it in one scenario
    against the study's opponents. It needs the `[train]` extra.

    ```python
    methods = {"ippo": {"algo": "ippo"}, "qmix": {"algo": "qmix"}}
    found = study(methods, ["skirmish", "control"], seeds=5, opponent="rush", steps=2_000_000, out="paper")
    print(found.table())
    ```

    Args:
        methods: By name, each method's settings, which outrank the shared `settings`.
        scenarios: One scenario or a list, in which the runs are judged. They need distinct names. Under a protocol, the
            default is all of its own.
        seeds: How many seeds, or a list of them. By default 5.
        out: The study's folder. By default it is a new one under `runs/`. Give it again to resume.
        protocol: A benchmark protocol, such as `"script-v1"` or `"open-v0"`. It fixes the scenarios, the budget and the
            judging, and has reference results.
        train_on: The scenarios of one run per method and seed, which is then judged in each of `scenarios`. It may also
            be a setting of one method. By default each of `scenarios` has runs that train in it alone.
        against: The policy that judges, which may be an object, or a gauntlet's name. By default it is the opponent
            that all methods train against, or else `gauntlet-v0`. Learning curves are measured against that policy, or
            under a gauntlet against `goap-v0`.
        beside: The allies of every run when it is judged, as `evaluate` takes them, or `"self"` to let each run play
            its whole team. By default they are those that all methods train with.
        beside_learners: How many units of its team a run then plays. By default as in training, or else 1.
        games: Games against each opponent that judges. By default 1,000, or 200 under a gauntlet. A point of a curve,
            and a pair of seeds in cross-play, get as many but at most 200.
        points: The points on each learning curve. By default 8.
        best_response: The agent-steps for a fresh learner that trains against each run, to measure how far that can be
            exploited. By default there is none.
        assume_unchanged: Resume although your code or files have another fingerprint. Use it if the change is harmless,
            such as a new Python or a log that has grown.
        processes: How many runs train at once, each on one core. By default there is one for each core.
        ray: `"local"` or a cluster's address, to train on Ray in place of local processes. All its workers must see
            `out`.
        progress: Show a bar, and a line for each result, on standard error.
        **settings: The settings of `train` that all methods share, such as `steps`. Runs use the CPU unless you give
            `device`. The study itself sets `seed`, `resume`, `evaluations`, `evaluation_games` and `gauntlet_games`.

    Returns:
        A [Study][fogline.training.Study]. The folder gets the files of its `save`, `study.json`, which `load_study`
        reads, and the run folders under `runs/`.

    **Judging.** Runs are judged on the scenario's own maps if all train there against one named opponent, and else on
    `test` maps. If any method gives generated `kits`, all are judged with `test` kits. Where the sides differ, all are
    judged in the `seat` that they trained in, or in every seat after pure self-play.

    **Resuming.** Give the same `out` again. Finished runs are kept, and the others go on from their last save. You may
    add methods, scenarios and seeds. Changed settings are refused. So is a judge, an opponent, an ally, a mod or other
    code of your own with another [fingerprint][fogline.training.identity], while a file that has only moved is
    accepted.

    **Failures.** A run that fails, or takes its process down, is listed with its cause in the result's `failures`, and
    the others go on. The next call tries it again. The command's exit status is then 1. A figure that lacks runs says
    so, as in `1.00, 1 of 3 runs`.

    **Training on a mixture.** With `train_on`:

    - The column `held_out` of `runs` and `curves` is true where the run never trained in that scenario. Scenarios are
      compared by their values, so a mixture may hold unnamed variants from `scenario.override(...)`.
    - The budget is that of the whole run. Curves, cross-play and best responses are measured in each scenario that
      judges.
    - A scenario that is added later judges the runs that exist. A change to `train_on`, or to one of its values, is
      refused.
    - The bootstrap draws a run with all its scores, so judging it in more scenarios does not count as more seeds.
    - A protocol takes no `train_on`.

    **Vision and radio.** A pair for `vision` or `radio` is (learner, opponent). Methods may differ in the learner's
    value, and each is judged with its own. Their opponents must all have the same, so to change it for both sides, list
    a scenario for each value. The columns `vision` and `radio` have the learner's value. In cross-play both runs have
    that value, and a best response has the opponent's.

    **Mods.** The study's `mods` become part of all its scenarios, whose names then end in `+custom`. A method with a
    `train_on` may have `mods` of its own in their place, for its training only.

    **Allies.** Methods that all train with the same `allies` and `learners` are judged beside those. Methods that
    differ in them need `beside` or `beside_learners`. `beside` may also name allies that no method has met. Scores and
    curves are measured beside the allies. In cross-play and against a best response, runs play their whole team.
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
