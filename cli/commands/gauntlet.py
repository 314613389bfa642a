"""`fogline gauntlet`: one policy against a versioned set of opponents."""

from dataclasses import dataclass
from typing import Annotated

import tyro

from fogline.cli.options import Backend, Json, Kits, Maps, Mods, OwnScenario, Radio, Seat, Threads, Vision


@dataclass
class Args:
    """Score a policy against scripts and tricks, worst case first.

    It gives each score, their mean and the worst, with 95% intervals. A policy is a name from `fogline list`, a
    checkpoint, a training folder, or module:factory.

    Example: fogline gauntlet goap --scenario control --games 100
    """

    policy: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="POLICY")]
    """The policy that is scored."""
    scenario: OwnScenario = None
    games: int = 400
    """How many games to play against each opponent; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    version: str = "gauntlet-v0"
    """The set of opponents."""
    swap_sides: bool = True
    """Play every seed from both sides. Without it, the policy keeps the first side."""
    seat: Seat = None
    allies: tuple[str, ...] | None = None
    """Policies that play the rest of the scored policy's team. Several take the seeds in turn."""
    learners: int | None = None
    """With --allies: how many units of its team the scored policy plays (default: 1)."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: Backend = None
    threads: Threads = None
    json: Json = False


def run(args: Args) -> None:
    from fogline.training import gauntlet

    result = gauntlet(**{name: value for name, value in vars(args).items() if name != "json"}, progress=True)
    print(result.to_json() if args.json else result)
