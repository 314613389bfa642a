"""Fogline's PPO against MaskablePPO, with the same network, optimiser, batch and epochs, on every sample."""

import tempfile
from dataclasses import dataclass
from typing import Any

import pandas as pd
import tyro

from fogline.training import train
from fogline.training.speed import Speed

ALGOS = ("ppo", "sb3")


@dataclass
class Args:
    """Print each trainer's samples per second."""

    scenario: str = "skirmish"
    opponent: str = "rush"
    """Its cost is in both figures, so a slow one narrows the gap."""
    repeats: int = 5
    """Short runs of each trainer, in turn."""
    threads: int = 2


def history(args: Args, **settings: Any) -> pd.DataFrame:
    settings |= {"opponent": args.opponent, "threads": args.threads, "evaluations": 0, "keep": 1.0}
    with tempfile.TemporaryDirectory() as folder:
        return train(args.scenario, out=folder, progress=False, **settings).history


def samples_per_second(rows: pd.DataFrame) -> float:
    first, last = rows.iloc[0], rows.iloc[-1]  # The first update loads compiled code, so it is left out.
    return (last.steps - first.steps) / (last.seconds - first.seconds)


def compare(args: Args) -> None:
    print("| network | `ppo` | `sb3` | ratio |\n|---|---|---|---|")
    for network in ("mlp", "entity"):
        rates = [
            [samples_per_second(history(args, algo=algo, network=network, steps=400_000, seed=seed)) for algo in ALGOS]
            for seed in range(args.repeats)
        ]
        ours, theirs = (Speed.of(list(each)) for each in zip(*rates, strict=True))
        cells = [f"{s.median / 1000:.0f} ({s.low / 1000:.0f} to {s.high / 1000:.0f})" for s in (ours, theirs)]
        print(f"| `{network}` | {' | '.join(cells)} | **{ours.median / theirs.median:.2f}** |", flush=True)


if __name__ == "__main__":
    compare(tyro.cli(Args))
