"""`fogline diagnose`: what information is worth in a scenario."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from fogline.cli.options import Kits, Maps, Mods, Radio, Scenario, Vision


@dataclass
class Args:
    """Measure what observing, memory, shared sight, the radio, full sight and known team-mates are worth.

    Learners that differ in one such thing train against one opponent, with equal steps and seeds. It also scores the
    tricks. Run it again to resume, or to add parts or seeds. The exit status is 1 if a run failed.

    Example: fogline diagnose control --parts radio memory --seeds 2 --out runs/diagnosis
    """

    scenario: Annotated[tyro.conf.Positional[Scenario], tyro.conf.arg(metavar="SCENARIO")]
    out: Path | None = None
    """The folder for the runs and the tables. By default a new one under runs/."""
    seeds: int = 5
    """Runs of each learner."""
    first_seed: int = 0
    """The others follow it."""
    parts: tuple[str, ...] | None = None
    """Some of observation, memory, shared-sight, radio, listening, full-sight and team-mates (default: all)."""
    opponent: str = "goap"
    """The policy that all learners train against. It keeps the scenario's vision and radio."""
    steps: int = 10_000_000
    """Agent-steps of each run."""
    memory: int = 64
    """Width of the learners' recurrent memory."""
    games: int = 1000
    """Games for each score."""
    seat: int | None = None
    """The Team ID that the learners play (default: 0)."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    assume_unchanged: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Resume although your code or files have another fingerprint, as after a new Python."""
    processes: int | None = None
    """Runs at once, each on one core (default: all cores)."""
    ray: str | None = None
    """Spread the runs over Ray workers: local, or a cluster's address."""


def run(args: Args) -> None:
    from fogline.envs.support.errors import whole_number
    from fogline.training import diagnose

    options = dict(vars(args))
    first, count = options.pop("first_seed"), whole_number("seeds", options.pop("seeds"), 1, 10_000)
    found = diagnose(seeds=range(first, first + count), **options)
    print(f"{found}\nTables and curves are in {found.study.path}")
    if failed := len(found.study.failures):
        sys.exit(f"fogline: {failed} of the diagnosis's jobs failed. Run it again to retry them")
