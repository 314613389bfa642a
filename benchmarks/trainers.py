"""Fogline's PPO against MaskablePPO, with the same network, optimiser, batch and epochs, for the same wall time."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro
from matplotlib.figure import Figure

from fogline.training import train


@dataclass
class Args:
    """Print each trainer's samples per second, and plot score against wall time."""

    scenario: str = "skirmish"
    opponent: str = "rush"
    """Its cost is in both figures, so a slow one narrows the gap."""
    network: Literal["entity", "mlp"] = "entity"
    minutes: float = 1.0
    """For each trainer."""
    seed: int = 0
    threads: int = 1
    plot: Path = Path("runs/trainers.png")


def main(args: Args) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    settings = {name: getattr(args, name) for name in ("opponent", "network", "minutes", "seed", "threads")}
    speeds = {}
    for algo in ("ppo", "sb3"):
        with tempfile.TemporaryDirectory() as folder:
            history = train(args.scenario, algo=algo, out=folder, evaluations=0, progress=False, **settings).history
        first, last = history.iloc[0], history.iloc[-1]  # The first update loads compiled code, so it is left out.
        speeds[algo] = (last.steps - first.steps) / (last.seconds - first.seconds)
        recent = history.assign(points=history.score.fillna(0) * history.games).rolling(8, min_periods=1).sum()
        score = recent.points / recent.games
        print(f"{algo}: {speeds[algo]:,.0f} samples/s, {last.steps:,.0f} in all, last score {score.iloc[-1]:.3f}")
        axes.plot(history.seconds, score, label=f"{algo}: {speeds[algo]:,.0f} samples/s")
    print(f"ppo / sb3: {speeds['ppo'] / speeds['sb3']:.2f}")
    axes.set(title=f"{args.scenario} against {args.opponent}", xlabel="seconds", ylabel="score in training games")
    axes.set(ylim=(-0.02, 1.02), xlim=(0, None))
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    args.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(args.plot)


if __name__ == "__main__":
    main(tyro.cli(Args))
