"""`fogline watch`: one game, as a page, a GIF or a replay file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Kits, Maps, Mods, OracleFile, OwnScenario, Radio, Vision, recording_to


@dataclass
class Args:
    """Play one game, and save it as an interactive page, a GIF or a replay file.

    A policy is a name from `fogline list`, a checkpoint, a training folder, or module:factory. Policies take the
    teams in turn. Given one .fogreplay file in their place, this shows that game.

    Example: fogline watch goap utility --scenario control --out match.html
    """

    policies: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="A B | REPLAY")]
    """A policy for each team, or a replay file."""
    scenario: OwnScenario = None
    out: Path = Path("match.html")
    """Ends in .html (the viewer, for any browser), .gif or .fogreplay."""
    seed: int | None = None
    """Picks the game. Without it, 0."""
    policy_seed: int | None = None
    """Seeds the policies. To see a game of `fogline eval` again, give the --seed of that run. Without it, 0."""
    team: str | None = None
    """Show only what the team of this name knows, or a unit such as red_1. The viewer can switch between all views."""
    session: int | None = None
    """With --team: show only what the unit at this place in the team knows, which differs under --vision private."""
    size: int = 480
    """A GIF's width, in pixels."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: str | None = None
    """numba or numpy. The game is the same; one game is over sooner on numpy, the default here."""
    oracle: OracleFile = None


def run(args: Args) -> None:
    from fogline.envs.replay.watching import watch

    options = ("scenario", "seed", "policy_seed", "maps", "kits", "vision", "radio", "backend")
    game = {name: getattr(args, name) for name in options} | {"mods": args.mods}
    sources = [os.path.expanduser(source) for source in args.policies]
    with recording_to(args.oracle) as recorder:
        replay = watch(sources, args.out, team=args.team, session=args.session, size=args.size, **game)
        if recorder is not None:
            recorder.learn(replay)
    print(f"{replay}\nwrote {args.out}")
