"""Fogline's trainers beside Stable-Baselines3's and BenchMARL's, in turn. Run `make build/benchmarl` first."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from typing import Any

import tyro
from revisions import ROOT

from fogline.training import train
from fogline.training.speed import Speed


def trained(**settings: Any) -> float:
    """Agent-steps a second in `skirmish` against `rush-v0`, with a gradient for every sample."""
    settings |= {"opponent": "rush-v0", "steps": 480_000, "evaluations": 0}
    with tempfile.TemporaryDirectory() as folder:
        rows = train("skirmish", out=folder, progress=False, **settings).history
    first, last = rows.iloc[0], rows.iloc[-1]  # The first update loads compiled code, so it is left out.
    return (last.steps - first.steps) / (last.seconds - first.seconds)


def benchmarl() -> float:
    command, libraries = [sys.executable, ROOT / "examples/benchmarl_mappo.py"], str(ROOT / "build/benchmarl")
    with tempfile.TemporaryDirectory() as folder:
        told = subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": libraries}, text=True)
    return float(told.splitlines()[-1].split()[0].replace(",", ""))


# As in the example: its task, its two layers of 256, and two passes over 256 x 32 ticks in minibatches of 512 ticks.
_LIKE_BENCHMARL = {"vision": "private", "reward": "dense", "network": "mlp", "hidden": 256}
_LIKE_BENCHMARL |= {"worlds": 256, "horizon": 32, "epochs": 2, "minibatch": 3 * 512}
_ALIKE: dict[str, Any] = {"network": "entity", "minibatch": 4096, "worlds": 2048}
_LIKE_SB3 = {"critic": "observation", "keep": 1.0, "precision": "float32", "imitate_steps": 0}
PAIRS = {
    "`ppo` and `sb3`": (partial(trained, **_ALIKE, **_LIKE_SB3), partial(trained, algo="sb3", **_ALIKE)),
    "`mappo` and BenchMARL's": (partial(trained, algo="mappo", **_LIKE_BENCHMARL), benchmarl),
}


def main(repeats: int = 3) -> None:
    """Print the median, lowest and highest speeds, in thousands of agent-steps a second."""
    print("| | ours | theirs | ratio |\n|---|---|---|---|")
    for name, pair in PAIRS.items():
        rates = [[measure() for measure in pair] for _ in range(repeats)]
        ours, theirs = (Speed.of(list(each)) for each in zip(*rates, strict=True))
        cells = [f"{s.median / 1000:.0f} ({s.low / 1000:.0f} to {s.high / 1000:.0f})" for s in (ours, theirs)]
        print(f"| {name} | {' | '.join(cells)} | {ours.median / theirs.median:.1f} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
