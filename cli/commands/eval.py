"""`fogline eval`: one policy against another."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

if TYPE_CHECKING:
    from fogline.training import Evaluation


@dataclass
class Args:
    """Score policy A against policy B, with a 95% interval.

    Every seed is played from both sides. A policy is a name from `fogline list`, a checkpoint, a training folder,
    or module:factory.

    Example: fogline eval goap utility --scenario control --games 1000
    """

    a: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """The policy that is scored."""
    b: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """Its opponent."""
    scenario: str = "duel"
    """A name from `fogline list`, or a TOML file."""
    games: int = 1000
    """How many games to play; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    swap_sides: bool = True
    """Play every seed from both sides. Without it, A keeps the first side."""
    maps: str | None = None
    """fixed (the scenario's own map), the train or test pool, or mixed: half fixed and half train."""
    vision: str | None = None
    """full lifts the fog."""
    backend: str | None = None
    """numba (the default) or numpy. The result is the same."""
    threads: int | None = None
    """Threads of the numba back end."""
    oracle: Path | None = None
    """An oracle file to add all players' Actions to. It is made if it is missing."""
    json: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Print the result as JSON."""


def run(args: Args) -> None:
    from rich.console import Console

    from fogline.cli.oracle_option import recording_to
    from fogline.training import evaluate

    with recording_to(args.oracle) as recorder:
        result = evaluate(
            args.a,
            args.b,
            scenario=args.scenario,
            games=args.games,
            seed=args.seed,
            swap_sides=args.swap_sides,
            maps=args.maps,
            vision=args.vision,
            backend=args.backend,
            threads=args.threads,
            progress=True,
            on_arena=recorder.attach if recorder else None,
        )
    if args.json:
        print(result.to_json())
    else:
        Console().print(result)
        if result.scores.min() < 0.5:
            print(f"To watch a game that {args.a} lost: {_watch_command(args, result, int(result.scores.argmin()))}")


def _watch_command(args: Args, result: "Evaluation", game: int) -> str:
    policies = [args.a if is_first else args.b for is_first in result.seats[game]]
    options = {"scenario": args.scenario, "maps": args.maps, "vision": args.vision}
    flags = [word for name, value in options.items() if value for word in (f"--{name}", value)]
    flags += ["--seed", str(result.game_seeds[game]), *(["--policy-seed", str(args.seed)] if args.seed else [])]
    return shlex.join(["fogline", "watch", *policies, *flags])
