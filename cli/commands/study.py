"""`fogline study`: methods x scenarios x seeds."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro


@dataclass
class Args:
    """Train several methods over scenarios and seeds, and compare them.

    Writes a Markdown and a LaTeX table, the curves, CSV and marl-eval's JSON. Run it again to resume, to retry runs
    that failed, or to add methods, scenarios or seeds. The exit status is 1 if a run failed.

    Example: fogline study examples/study.toml --out paper
    """

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE.toml")]
    """The scenarios, the seeds, the budget, and a [methods.NAME] table for each method."""
    out: Path
    """The study's folder."""
    trust: tuple[str, ...] = ()
    """The modules that may be imported, if the file names code of your own."""
    assume_unchanged: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Resume although your code or files have another fingerprint, as after a new Python."""
    processes: int | None = None
    """Runs at once, each on one core (default: all cores)."""
    ray: str | None = None
    """Spread the runs over Ray workers: local, or a cluster's address."""


def run(args: Args) -> None:
    from fogline.training import study
    from fogline.training.studies.toml_file import arguments_in

    options = {name: getattr(args, name) for name in ("out", "assume_unchanged", "processes", "ray")}
    found = study(**arguments_in(args.file, args.trust), **options)
    print(f"{found}\nTables and curves are in {args.out}")
    if failed := len(found.failures):
        sys.exit(f"fogline: {failed} of the study's jobs failed. Run it again to retry them")
