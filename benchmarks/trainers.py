"""Our trainers beside JaxMARL's, Stable-Baselines3's and BenchMARL's, in turn. Run `make build/benchmarl` first."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from operator import truediv
from pathlib import Path
from typing import Any

import tyro
from peers import IPPO_TICKS, IPPO_UPDATES, IPPO_WORLDS
from revisions import ROOT
from speed import peer
from training_speed import paused_run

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


# As in its script: a GRU of 128 between layers of 128, and four minibatches. Five units learn, against a script.
_UNITS = 5
_LIKE_JAXMARL = {"algo": "ippo", "network": "mlp", "hidden": 128, "memory": 128, "precision": "float32"}
_LIKE_JAXMARL |= {"scenario": "control", "opponent": "rush-v0", "worlds": IPPO_WORLDS, "horizon": IPPO_TICKS}
_LIKE_JAXMARL |= {"minibatch": IPPO_WORLDS * IPPO_TICKS * _UNITS // 4, "steps": 100_000_000}


def compare(name: str, pair: tuple[Callable[[], float], Callable[[], float]], repeats: int) -> None:
    rates = [[measure() for measure in pair] for _ in range(repeats)]
    ours, theirs = (Speed.of(list(each)) for each in zip(*rates, strict=True))
    cells = [f"{s.median / 1000:.0f} ({s.low / 1000:.0f} to {s.high / 1000:.0f})" for s in (ours, theirs)]
    print(f"| {name} | {' | '.join(cells)} | {ours.median / theirs.median:.1f} |", flush=True)


def against_jaxmarl(python: Path, clone: Path, epochs: int, repeats: int) -> None:
    runs = {
        f"recurrent `ippo` and JaxMARL's, with `epochs={epochs}`": (IPPO_UPDATES, _LIKE_JAXMARL | {"epochs": epochs})
    }
    if epochs == 1:
        runs["the default run and that of JaxMARL"] = 8, {"scenario": "control", "steps": (repeats + 2) * 800_000}
    with peer(python, "ippo", str(clone), str(epochs)) as theirs:
        for name, (updates, settings) in runs.items():
            with paused_run(ROOT, **settings) as (_, turn):
                turn(updates)  # It loads its code and makes its maps.
                pair = lambda n=updates, turn=turn: truediv(*turn(n)), lambda: _UNITS * theirs[IPPO_WORLDS]()
                compare(name, pair, repeats)


def main(
    jaxmarl: Path | None = None, peers: Path = ROOT / ".venv-peers/bin/python", others: bool = True, repeats: int = 3
) -> None:
    """Print the median, lowest and highest speeds, in thousands of agent-steps a second.

    Args:
        jaxmarl: A clone of JaxMARL's repository, as its package has no training script.
        peers: The Python that has the packages of peers.txt.
        others: Whether to time Stable-Baselines3 and BenchMARL.
        repeats: Of each run.
    """
    print("| | ours | theirs | ratio |\n|---|---|---|---|")
    if jaxmarl:
        for epochs in (1, 4):
            against_jaxmarl(peers, jaxmarl, epochs, repeats)
    for name, pair in PAIRS.items() if others else ():
        compare(name, pair, repeats)


if __name__ == "__main__":
    tyro.cli(main)
