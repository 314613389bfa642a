"""`fogline play`: a person against policies, in a window."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Kits, Maps, Mods, OracleFile, OwnScenario, Radio, Vision, mod_flags, recording_to


@dataclass
class Args:
    """Play one character yourself, with keyboard and mouse.

    The match is saved as a replay, so the next one can be against your own phantom: --opponent phantom:replays

    Example: fogline play skirmish --opponent goap --kit archer
    """

    scenario: Annotated[tyro.conf.Positional[OwnScenario], tyro.conf.arg(metavar="SCENARIO")] = None
    opponent: str = "utility"
    """The policy of the other teams."""
    allies: str = "utility"
    """The policy of the rest of your team."""
    team: str | None = None
    """The name of your team. Without it, the first."""
    kit: str | None = None
    """Your kit, such as guard, blade, archer or mender. Without it, as dealt."""
    pace: float = 4
    """Ticks a second; 0 plays by turns. + and - change it in the window."""
    out: Path = Path("replays")
    """A .fogreplay file, or a folder to add one to."""
    oracle: OracleFile = None
    seed: int | None = None
    """Picks the game. Without it, any."""
    size: int = 680
    """The map's width, in pixels."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: str | None = None
    """numba or numpy. The game is the same; it starts sooner on numpy, the default here."""


def run(args: Args) -> None:
    import shlex

    from fogline.agents.keyboard import play
    from fogline.envs.scenario.schema import CHANGED

    options = {name: value for name, value in vars(args).items() if name != "oracle" and value is not None}
    with recording_to(args.oracle) as recorder:
        played = play(**options, on_arena=recorder.attach if recorder else None)
    if played is None:
        print("nothing was played, so nothing was saved")
        return
    replay, path = played
    game = [args.scenario or replay.scenario.name.removesuffix(CHANGED), *mod_flags(args.mods)]
    rematch = shlex.join(["fogline", "play", *game, "--opponent", f"phantom:{path}"])
    print(f"{replay}\nwrote {path}\nto meet your phantom: {rematch}")
