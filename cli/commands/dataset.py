"""`fogline dataset`: games for offline RL and imitation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Backend, Kits, Maps, Mods, OwnScenario, Radio, Threads, Vision


@dataclass
class Args:
    """Write policy A's games against policy B as a Minari data set, with masks.

    Each unit of A has an episode in each game. Open it with minari.MinariDataset("OUT/data").

    Example: fogline dataset goap utility --scenario skirmish --games 1000 --out data/goap-v0
    """

    policy: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """The policy that is recorded."""
    opponent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """Its opponent."""
    out: Path
    """A new folder. Under Minari's root its path is the data set's id, and gets -v0 if it has no version."""
    scenario: OwnScenario = None
    games: int = 1000
    """How many games to play; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    observation: str = "slots"
    """slots, entities, grid or module:name."""
    reward: str | None = None
    """dense or module:name, in place of the scenario's reward."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: Backend = None
    threads: Threads = None


def run(args: Args) -> None:
    from fogline.training import dataset

    written = dataset(**vars(args), progress=True)
    print(written.storage.metadata["description"])
    folder = written.storage.data_path.parent
    print(f"Wrote {written.total_episodes:,} episodes of {written.total_steps:,} steps in all to {folder}")
