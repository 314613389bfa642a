"""Train the shipped champions, and score them. Run from the repository's root, as in `champions.py duel raid`."""

import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro

from fogline.agents.champion import CHAMPIONS
from fogline.agents.checkpoint import load_checkpoint, save_checkpoint
from fogline.training import evaluate, exploit, load_run

COMMON = "--evaluations 0 --seed 0"
LEAGUE = "--opponent league --worlds 1024 --imitate goap --imitate-steps"
POLISH = "--opponent league --snapshots 0 --worlds 1024 --maps mixed --learning-rate 0.006 --shaping 4"
# Each stage starts from the policy of the one before.
RECIPES = {
    "duel": [
        "--opponent league --baselines utility goap random --worlds 2048 --imitate goap --imitate-steps 1000000 "
        "--steps 10000000 --maps mixed --shaping 4"
    ],
    "skirmish": [
        "--steps 20000000",
        f"{POLISH} --steps 40000000 --entropy 0.025 --horizon 12",
        "--opponent league --snapshots 0 --worlds 1024 --learning-rate 0.003 --shaping 2 "
        "--steps 8000000 --entropy 0.01",
    ],
    "control": [f"{LEAGUE} 2500000 --steps 18000000 --maps mixed --entropy 0.015 --gae-lambda 0.9"],
    "raid": [
        f"{LEAGUE} 2500000 --steps 20000000 --entropy 0.025 --gae-lambda 0.85",
        f"{POLISH} --steps 26000000 --entropy 0.02 --gae-lambda 0.85",
    ],
}
HELD_OUT = "rush"


@dataclass
class Args:
    names: tyro.conf.Positional[tuple[str, ...]] = CHAMPIONS
    train: bool = False
    """Replace agents/champions/NAME-v0.safetensors. A run under runs/champions/ is resumed."""
    games: int = 2000
    """0 skips the scoring."""
    exploit: int = 0
    """Agent-steps for a best response to each champion, or 0 for none."""


def train(name: str) -> None:
    commands, seconds, start = [], 0.0, ""
    for stage, arguments in enumerate(RECIPES[name], 1):
        out = f"runs/champions/{name}-{stage}"
        commands.append(f"fogline train {name} {COMMON} {arguments}{start} --out {out}")
        words = [*shlex.split(commands[-1])[1:], *["--resume"] * Path(out, "config.json").exists()]
        subprocess.run([sys.executable, "-m", "fogline.cli.main", *words], check=True)
        seconds, start = seconds + load_run(out).cpu_seconds, f" --init {out}"
    network, origin = load_checkpoint(out)
    origin |= {"command": " && ".join(commands), "cpu_seconds": round(seconds)}
    save_checkpoint(f"agents/champions/{name}-v0.safetensors", network, origin)


def score(name: str, games: int) -> None:
    for opponent, maps in [
        ("utility-v0", None),
        ("goap-v0", None),
        (HELD_OUT, None),
        ("utility-v0", "test"),
        ("goap-v0", "test"),
    ]:
        result = evaluate("champion", opponent, scenario=name, games=games, maps=maps, threads=1)
        interval = f"({result.low:.3f} to {result.high:.3f})"
        print(f"{name:10}{opponent:9}{maps or 'fixed':7}{result.score:.3f} {interval}", flush=True)


def best_response(name: str, steps: int, games: int) -> None:
    """It starts as a copy of the champion, so all of its budget goes into finding weaknesses."""
    settings = {"init": "champion", "steps": steps, "entropy": 0.02, "shaping": 2.0, "evaluations": 0}
    with tempfile.TemporaryDirectory() as folder:
        found = exploit("champion", name, games=games, out=folder, progress=False, **settings)
    print(f"{name:10}a best response scores {found.score:.3f} ({found.low:.3f} to {found.high:.3f})", flush=True)


if __name__ == "__main__":
    args = tyro.cli(Args)
    if strangers := set(args.names) - set(CHAMPIONS):
        sys.exit(f"unknown champions {sorted(strangers)}; choose from: {', '.join(CHAMPIONS)}")
    for name in args.names:
        if args.train:
            train(name)
        if args.games:
            score(name, args.games)
        if args.exploit:
            best_response(name, args.exploit, args.games or 2000)
