"""This checkout's trainer against another revision's, each with its own defaults, in turn in one run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import tyro
from revisions import ROOT, checked_out, install

from fogline.training import train

SETTINGS: dict[str, Any] = {"opponent": "utility-v0", "network": "entity", "evaluations": 0, "progress": False}
# Only released names, so that it runs on any revision. The first run compiles.
_WORKER = """
import json, sys
from fogline.training import evaluate, train

scenario, settings, budget = json.loads(sys.argv[1])
train(scenario, out="warm", steps=1, **settings)
run = train(scenario, out="run", **settings, **budget)
score = evaluate(run, settings["opponent"], scenario=scenario, games=2000, seed=budget["seed"]).score
print(json.dumps([run.steps / run.seconds, score]))
"""


def trained(tree: Path, scenario: str, minutes: float, seed: int) -> list[float]:
    """Agent-steps per second, and the score on unseen games."""
    with tempfile.TemporaryDirectory() as site:
        install(tree, Path(site))
        command = [sys.executable, "-c", _WORKER, json.dumps([scenario, SETTINGS, {"minutes": minutes, "seed": seed}])]
        return json.loads(subprocess.check_output(command, cwd=site, env=os.environ | {"PYTHONPATH": site}))


def share_in_products(scenario: str, updates: int = 20) -> float:
    """Of one thread's wall time, by torch's profiler, after the games have spread out."""
    profiler, marks = torch.profiler.profile(), []

    def callback(row: dict[str, Any]) -> bool:
        marks.append(time.perf_counter())
        if len(marks) == updates:
            profiler.start()
            marks[-1] = time.perf_counter()
        if len(marks) == 2 * updates:
            profiler.stop()
        return len(marks) < 2 * updates

    with tempfile.TemporaryDirectory() as folder:
        train(scenario, out=folder, threads=1, callback=callback, **SETTINGS)
    products = (each for each in profiler.key_averages() if each.key in ("aten::mm", "aten::addmm", "aten::addmm_"))
    return sum(each.self_cpu_time_total for each in products) / 1e6 / (marks[-1] - marks[updates - 1])


def main(
    revision: str, /, scenario: str = "skirmish", minutes: float = 3.0, seeds: tuple[int, ...] = (0, 1, 2)
) -> None:
    """Args:
    revision: A commit or tag.
    scenario: A built-in scenario.
    minutes: The other revision's budget. This checkout gets a third of it.
    seeds: One pair of runs each.
    """
    rows = []
    print("| seed | their steps/s | their score | our steps/s | our score | ratio of speeds |\n" + "|---" * 6 + "|")
    for seed in seeds:
        theirs, ours = (
            trained(checked_out(revision), scenario, minutes, seed),
            trained(ROOT, scenario, minutes / 3, seed),
        )
        rows.append([*theirs, *ours, ours[0] / theirs[0]])
        _print(seed, rows[-1])
    _print("median", [statistics.median(column) for column in zip(*rows, strict=True)])
    print(f"Matrix products take {share_in_products(scenario):.0%} of the time on one thread.")


def _print(label: object, row: list[float]) -> None:
    print("| {} | {:,.0f} | {:.3f} | {:,.0f} | {:.3f} | {:.2f} |".format(label, *row), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
