"""`fogline tournament`: a round robin with ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Backend, Json, Kits, Maps, Mods, OwnScenario, Radio, Threads, Vision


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
    scenario: OwnScenario = None
    games: int = 1000
    """Games per pair; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    anchor: str | None = None
    """The policy whose rating is 1000. By default utility, rush, random or the first, whichever takes part."""
    ray: str | None = None
    """Spread the pairs over Ray workers: local, or a cluster's address."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: Backend = None
    threads: Threads = None
    json: Json = False


def run(args: Args) -> None:
    from rich.console import Console

    from fogline.training import tournament

    result = tournament(**{name: value for name, value in vars(args).items() if name != "json"}, progress=True)
    if args.json:
        print(result.to_json())
    else:
        Console().print(result)
        print(f"Tables and plots are in {args.out}")
