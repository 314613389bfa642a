"""The default run beside variants of it, and beside another revision's. They take turns, a few updates at a time."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import tyro
from revisions import ROOT, checked_out, install

UPDATES_PER_TURN = 4
# It imports PPO only if asked to, so that it runs on any revision. For each line of input it makes so many updates.
_WORKER = """
import json, os, sys, time
from fogline import training

settings, left, began = json.loads(sys.argv[1]), 1, (0, 0)
if settings.pop("subclassed", False):
    class Calm(training.PPO):
        def losses(self, batch):
            return super().losses(batch) | {"calm": 0.01 * batch.logits.square().mean()}
    settings["algo"] = Calm

def take_turns(row):
    global left, began
    if not (left := left - 1):
        print(row["steps"] - began[0], time.perf_counter() - began[1], flush=True)
        left = int(sys.stdin.readline() or os._exit(0))
        began = row["steps"], time.perf_counter()

training.train(out="run", callback=take_turns, evaluations=0, progress=False, save_seconds=3600, **settings)
"""
Turn = Callable[[int], tuple[int, float]]  # updates -> agent-steps and seconds


@contextmanager
def paused_run(tree: Path, **settings: Any) -> Iterator[tuple[int, Turn]]:
    """The id of a process that trains on that tree's code, and a function that lets it go on."""
    with tempfile.TemporaryDirectory() as site:
        install(tree, Path(site))
        command = [sys.executable, "-c", _WORKER, json.dumps(settings)]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=site, env=os.environ | {"PYTHONPATH": site}, **pipes) as process:

            def turn(updates: int) -> tuple[int, float]:
                print(updates, file=process.stdin, flush=True)
                steps, seconds = process.stdout.readline().split()
                return int(steps), float(seconds)

            process.stdout.readline()
            yield process.pid, turn


def main(revision: str | None = None, scenario: str = "control", turns: int = 30, variants: bool = True) -> None:
    """Args:
    revision: A commit or tag whose default run the others are measured against. By default this checkout's.
    scenario: A built-in scenario.
    turns: Of each run, after two in which it loads its code and makes its maps.
    variants: Whether to time a subclass with one more loss term too.
    """
    runs: dict[str, tuple[Path, dict[str, Any]]] = {revision: (checked_out(revision), {})} if revision else {}
    runs |= {"the default run": (ROOT, {}), '`network="team"`': (ROOT, {"network": "team"})}
    runs |= {"the default, with one more loss term": (ROOT, {"subclassed": True})} if variants else {}
    common = {"scenario": scenario, "steps": (turns + 3) * UPDATES_PER_TURN * 100_000}
    with ExitStack() as stack:
        players = [stack.enter_context(paused_run(tree, **common, **own))[1] for tree, own in runs.values()]
        rounds = [[turn(UPDATES_PER_TURN) for turn in players] for _ in range(turns + 2)][2:]
    speeds = [[steps / seconds for steps, seconds in results] for results in rounds]
    print("| | thousands of agent-steps a second | ratio to the first: median and quartiles |\n|---|---|---|")
    for place, name in enumerate(runs):
        steps, seconds = map(sum, zip(*(results[place] for results in rounds), strict=True))
        low, middle, high = statistics.quantiles(row[place] / row[0] for row in speeds)
        print(f"| {name} | {steps / seconds / 1000:.0f} | {middle:.2f} ({low:.2f} to {high:.2f}) |")


if __name__ == "__main__":
    tyro.cli(main)
