"""Fogline's PPO against MaskablePPO, with the same network, optimiser, batch and epochs."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import tyro
from matplotlib.figure import Figure

from fogline.envs.support.files import atomic_file
from fogline.training import train
from fogline.training.speed import Speed

ALGOS = ("ppo", "sb3")


@dataclass
class Args:
    """Print each trainer's samples per second, and plot score against wall time."""

    scenario: str = "skirmish"
    opponent: str = "rush"
    """Its cost is in both figures, so a slow one narrows the gap."""
    repeats: int = 5
    """Short runs of each trainer, in turn, for the speeds."""
    minutes: float = 0.75
    """Of each trainer's run for the plot."""
    threads: int = 2
    plot: Path = Path(__file__).parent.parent / "docs/images/trainers.png"


def history(args: Args, **settings: Any) -> pd.DataFrame:
    settings |= {"opponent": args.opponent, "threads": args.threads, "evaluations": 0}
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


def draw(args: Args) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for algo in ALGOS:
        rows = history(args, algo=algo, minutes=args.minutes)
        recent = rows.assign(points=rows.score.fillna(0) * rows.games).rolling(6, min_periods=1).sum()
        axes.plot(rows.seconds, recent.points / recent.games, label=algo)
    axes.set(title=f"{args.scenario} against {args.opponent}", xlabel="seconds", ylabel="score in training games")
    axes.set(ylim=(-0.02, 1.02), xlim=(0, None))
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    with atomic_file(args.plot) as file:
        figure.savefig(file, format="png", dpi=110)


if __name__ == "__main__":
    chosen = tyro.cli(Args)
    compare(chosen)
    draw(chosen)
