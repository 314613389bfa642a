"""`fogline balance`: what kits and skills are worth."""

from dataclasses import dataclass
from typing import Annotated

import tyro

from fogline.cli.options import Backend, Json, Kits, Maps, Scenario, Threads, Vision


@dataclass
class Args:
    """Measure each kit's and each skill's effect on winning, with 95% intervals.

    One policy plays both sides. A kit's effect comes from the luck of the deal, and a skill's from playing the same
    games again while one side may not use it.

    Example: fogline balance skirmish --policy goap
    """

    scenario: Annotated[tyro.conf.Positional[Scenario], tyro.conf.arg(metavar="SCENARIO")]
    policy: str = "utility"
    """A name from `fogline list`, a checkpoint, a training folder, or module:factory."""
    games: int = 2000
    """Games for the kits, and again for each skill."""
    seed: int = 0
    """Picks the games."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    backend: Backend = None
    threads: Threads = None
    json: Json = False


def run(args: Args) -> None:
    from fogline.training import balance

    result = balance(**{name: value for name, value in vars(args).items() if name != "json"}, progress=True)
    print(result.to_json() if args.json else result)
