"""`fogline tournament`: a round robin with ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro


@dataclass
class Args:
    """Play a round robin, and rate the policies.

    Writes JSON, CSV, a heat map and a rating plot. Run it again to resume, or to add policies: finished pairs are
    not replayed.

    Example: fogline tournament random rush utility goap --scenario skirmish --out results
    """

    policies: Annotated[tyro.conf.Positional[list[str]], tyro.conf.arg(metavar="POLICY POLICY [POLICY ...]")]
    """Names from `fogline list`, checkpoints, training folders, or module:factory."""
    out: Path
    """The folder for the results."""
    scenario: str = "duel-v0"
    """A name from `fogline list`, or a TOML file."""
    games: int = 1000
    """Games per pair; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    anchor: str | None = None
    """The policy whose rating is 1000. By default utility, rush, random or the first, whichever takes part."""
    ray: str | None = None
    """Spread the pairs over Ray workers: local, or a cluster's address."""
    maps: str | None = None
    """fixed (the scenario's own map), the train or test pool, or mixed: half fixed and half train."""
    vision: str | None = None
    """full lifts the fog."""
    backend: str | None = None
    """numba (the default) or numpy. The result is the same."""
    threads: int | None = None
    """Threads of the numba back end."""
    json: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Print the result as JSON."""


def run(args: Args) -> None:
    from rich.console import Console

    from fogline.training import tournament

    result = tournament(
        args.policies,
        scenario=args.scenario,
        games=args.games,
        seed=args.seed,
        out=args.out,
        anchor=args.anchor,
        ray=args.ray,
        maps=args.maps,
        vision=args.vision,
        backend=args.backend,
        threads=args.threads,
        progress=True,
    )
    if args.json:
        print(result.to_json())
    else:
        Console().print(result)
        print(f"Tables and plots are in {args.out}")
