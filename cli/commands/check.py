"""`fogline check`: whether a scenario file is valid, and what it says."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Kits, Maps, Mods, Scenario


@dataclass
class Args:
    """Check a scenario file, draw its map, and list its mods and kits.

    For a bad file, this prints the line and the cause of each mistake, and the exit status is 1. Mods that are given
    with --mod play a trial game.

    Example: fogline check examples/heroes.toml --picture heroes.png
    """

    scenario: Annotated[tyro.conf.Positional[Scenario], tyro.conf.arg(metavar="FILE")]
    picture: Path | None = None
    """Also save the map as a picture: .png, .jpg or .webp."""
    maps: Maps = None
    kits: Kits = None
    mods: Mods = ()


def run(args: Args) -> None:
    from fogline.envs import InputError, load_scenario
    from fogline.envs.arena.rehearsal import rehearse
    from fogline.envs.render.overview import map_picture
    from fogline.envs.render.pictures import save_picture
    from fogline.envs.render.summary import summary

    try:
        scenario = load_scenario(args.scenario, maps=args.maps, kits=args.kits, mods=args.mods)
        print(summary(scenario, color=sys.stdout.isatty()))
        if all(mod.has_code for mod in scenario.mods):
            rehearse(scenario)
    except InputError as error:
        sys.exit(str(error))
    if args.picture:
        save_picture(args.picture, map_picture(scenario))
        print(f"\nwrote {args.picture}")
