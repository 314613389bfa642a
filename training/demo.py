"""`make demo`: train a duel agent, score it on unseen games, and draw its learning curve and a match."""

import sys
from dataclasses import dataclass

import tyro

from fogline.envs.replay import record
from fogline.envs.support.errors import InputError, whole_number
from fogline.training import evaluate, train
from fogline.training.runs.folder import CURVE, Run, TrainingError

OPPONENTS = ("goap-v0", "utility-v0", "rush", "random")  # It trains against none of them.


@dataclass
class Args:
    """Train a duel agent by self-play, and score it. Each call writes to a new folder under runs/."""

    seed: int = 0
    """Seeds the training, and picks the games that score it."""
    minutes: float = 2.95
    """The training budget. The last update may overrun it by a second."""
    games: int = 1000
    """Unseen games against each opponent."""


def demo(args: Args) -> Run:
    whole_number("games", args.games, 1)
    print(f"Training a duel agent for {args.minutes * 60:.0f} seconds.", flush=True)
    run = train("duel", minutes=args.minutes, seed=args.seed, gauntlet_games=0)
    print(f"\n{run.steps:,} agent-steps in {run.seconds:.0f} seconds. Scores over {args.games:,} unseen games:")
    for opponent in OPPONENTS:
        result = evaluate(run.path, opponent, scenario="duel", games=args.games, seed=args.seed, threads=1)
        print(f"  against {opponent:<10} {result.score:.3f}  (95%: {result.low:.3f} to {result.high:.3f})", flush=True)
    match = run.path / "match.gif"
    record(run.path, OPPONENTS[0], scenario="duel", seed=args.seed, explain=False).save(match)
    print(f"\nLearning curve: {run.path / CURVE}\nA match (the agent is red): {match}")
    print(f"Next: fogline watch {run.path} goap --scenario duel --out match.html")
    return run


if __name__ == "__main__":
    try:
        demo(tyro.cli(Args))
    except (InputError, OSError, TrainingError) as error:
        print(f"fogline: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
