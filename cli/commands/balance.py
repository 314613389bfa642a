"""`fogline balance`: what kits and skills are worth."""

from dataclasses import dataclass
from typing import Annotated

import tyro

from fogline.cli.options import Backend, Json, Kits, Maps, Mods, Radio, Scenario, Threads, Vision


@dataclass
class Args:
    """Measure each kit's and each skill's effect on winning, and play kit against kit.

    One policy plays both sides. A kit's effect comes from the luck of the deal, and a skill's from playing the same
    games again while one side may not use it. Kit against kit, all units of a side have the same one.

    Example: fogline balance skirmish
    """

    scenario: Annotated[tyro.conf.Positional[Scenario], tyro.conf.arg(metavar="SCENARIO")]
    policy: str = "champion"
    """A name from `fogline list`, a checkpoint, a training folder, or module:factory."""
    games: int | None = None
    """Games for all kits, and again for each kit and skill in focus (default: 2,000, or 100 a kit if that is more)."""
    focus: tuple[str, ...] | None = None
    """Kits to play against each other, and whose skills to ban (default: the scenario's own, if at most 16)."""
    seed: int = 0
    """Picks the games."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: Backend = None
    threads: Threads = None
    json: Json = False


def run(args: Args) -> None:
    from fogline.training import balance

    result = balance(**{name: value for name, value in vars(args).items() if name != "json"}, progress=True)
    print(result.to_json() if args.json else result)
