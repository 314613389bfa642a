"""Train the shipped champions, and score them. Run from the repository's root, as in `champions.py duel raid`."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import tyro

from fogline.agents.champion import CHAMPIONS
from fogline.agents.checkpoint import load_checkpoint, save_checkpoint
from fogline.training import evaluate, load_run

# The arguments of `fogline train` for each stage. A stage starts from the one before.
LEAGUE = "--opponent league --snapshots 1 --worlds 1024 --minibatch 4096 --shaping 3"
RECIPES = {
    "duel": ["--steps 3500000 --imitate utility --imitate-steps 1000000 --shaping 4"],
    "skirmish": [
        "--steps 8000000 --imitate goap --imitate-steps 2000000 --entropy 0.02",
        f"--steps 60000000 {LEAGUE} --entropy 0.03 --gae-lambda 0.8",
    ],
    "control": [
        "--steps 5000000 --opponent goap --imitate goap --imitate-steps 2500000 --entropy 0.015 --gae-lambda 0.9",
    ],
    "raid": [
        "--steps 4000000 --opponent goap --imitate goap --imitate-steps 2000000 --entropy 0.015 --gae-lambda 0.85",
    ],
}
HELD_OUT = "rush"


@dataclass
class Args:
    names: tyro.conf.Positional[tuple[str, ...]] = CHAMPIONS
    train: bool = False
    """Replace agents/champions/NAME-v0.safetensors. Stages under runs/champions/ are resumed."""
    games: int = 2000
    """0 skips the scoring."""


def train(name: str) -> None:
    commands, runs = [], []
    for stage, arguments in enumerate(RECIPES[name], 1):
        out = Path(f"runs/champions/{name}-{stage}")
        start = f" --init {runs[-1].path}" if runs else ""
        commands.append(f"fogline train {name} {arguments}{start} --evaluations 0 --seed 0 --out {out}")
        words = shlex.split(commands[-1])[1:] + ["--resume"] * (out / "config.json").exists()
        subprocess.run([sys.executable, "-m", "fogline.cli.main", *words], check=True)
        runs.append(load_run(out))
    network, origin = load_checkpoint(runs[-1])
    origin |= {"commands": commands, "steps": sum(run.steps for run in runs)}
    origin["cpu_seconds"] = round(sum(run.cpu_seconds for run in runs))
    save_checkpoint(f"agents/champions/{name}-v0.safetensors", network, origin)


def score(name: str, games: int) -> None:
    for opponent, maps in [("utility", None), ("goap", None), (HELD_OUT, None), ("utility", "test"), ("goap", "test")]:
        result = evaluate("champion", opponent, scenario=name, games=games, maps=maps, threads=1)
        interval = f"({result.low:.3f} to {result.high:.3f})"
        print(f"{name:10}{opponent:9}{maps or 'fixed':7}{result.score:.3f} {interval}", flush=True)


if __name__ == "__main__":
    args = tyro.cli(Args)
    if strangers := set(args.names) - set(CHAMPIONS):
        sys.exit(f"unknown champions {sorted(strangers)}; choose from: {', '.join(CHAMPIONS)}")
    for name in args.names:
        if args.train:
            train(name)
        if args.games:
            score(name, args.games)
