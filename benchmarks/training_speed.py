"""The default run against the same with one more loss term, and against another revision's, in turn in one run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tyro
from revisions import ROOT, checked_out, install

# It imports PPO only if asked to, so that it runs on any revision. The first run compiles.
_WORKER = """
import json, sys
from fogline import training

scenario, subclassed, network, budget = json.loads(sys.argv[1])
settings = {"evaluations": 0, "progress": False} | ({"network": network} if network else {})
if subclassed:
    class Calm(training.PPO):
        def losses(self, batch):
            return super().losses(batch) | {"calm": 0.01 * batch.logits.square().mean()}
    settings["algo"] = Calm
training.train(scenario, out="warm", steps=1, **settings)
run = training.train(scenario, out="run", **settings, **budget)
print(run.steps / run.seconds)
"""


def speed(tree: Path, scenario: str, subclassed: bool, network: str | None, minutes: float, seed: int) -> float:
    """Agent-steps a second."""
    with tempfile.TemporaryDirectory() as site:
        install(tree, Path(site))
        job = json.dumps([scenario, subclassed, network, {"minutes": minutes, "seed": seed}])
        environment = os.environ | {"PYTHONPATH": site}
        return float(subprocess.check_output([sys.executable, "-c", _WORKER, job], cwd=site, env=environment))


def main(
    revision: str | None = None,
    scenario: str = "skirmish",
    network: str | None = None,
    minutes: float = 0.5,
    repeats: int = 5,
) -> None:
    """Args:
    revision: A commit or tag whose default run the others are measured against. By default this checkout's.
    scenario: A built-in scenario.
    network: In place of the default one.
    minutes: Of each run.
    repeats: Of each kind of run, with a seed each.
    """
    runs = {revision: (checked_out(revision), False)} if revision else {}
    runs |= {"the default run": (ROOT, False), "with one more loss term": (ROOT, True)}
    speeds = [
        [speed(tree, scenario, subclassed, network, minutes, seed) for tree, subclassed in runs.values()]
        for seed in range(repeats)
    ]
    print("| | thousands of agent-steps a second | ratio to the first |\n|---|---|---|")
    for place, name in enumerate(runs):
        thousands, ratios = [row[place] / 1000 for row in speeds], [row[place] / row[0] for row in speeds]
        print(f"| {name} | {_spread(thousands, 0)} | {_spread(ratios, 2)} |")


def _spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


if __name__ == "__main__":
    tyro.cli(main)
