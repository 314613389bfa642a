"""What observations are worth: equal training when blind, in fog, with the fog lifted, and with memory."""

import tempfile
from dataclasses import dataclass

import tyro

from fogline.training import evaluate, train

VARIANTS = {"fog": {}, "blind": {"blind": True}, "no-fog": {"vision": "full"}, "memory": {"memory": 64}}


@dataclass
class Args:
    """Train each variant against one opponent, and score it there on unseen games."""

    variants: tuple[str, ...] = tuple(VARIANTS)
    """Lifting the fog lifts it for the opponent too."""
    scenario: str = "skirmish"
    opponent: str = "utility-v0"
    steps: int = 10_000_000
    games: int = 2000
    seed: int = 0


def main(args: Args) -> None:
    if strangers := set(args.variants) - set(VARIANTS):
        raise SystemExit(f"unknown variants {sorted(strangers)}; choose from: {', '.join(VARIANTS)}")
    for name in args.variants:
        settings = {"opponent": args.opponent, "steps": args.steps, "seed": args.seed, **VARIANTS[name]}
        with tempfile.TemporaryDirectory() as folder:
            run = train(args.scenario, out=folder, evaluations=0, progress=False, **settings)
            result = evaluate(
                run, args.opponent, args.scenario, args.games, args.seed, vision=settings.get("vision"), threads=1
            )
            interval = f"({result.low:.3f} to {result.high:.3f})"
            print(f"{name:8}{result.score:.3f} {interval} after {run.steps:,} steps, {run.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main(tyro.cli(Args))
