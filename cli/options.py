"""The options that several commands share."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tyro.conf import FlagCreatePairsOff, arg

if TYPE_CHECKING:
    from fogline.baselines.phantom import OracleRecorder

Scenario = Annotated[str, arg(help="A name from `fogline list`, or a TOML file.")]
OwnScenario = Annotated[
    str | None, arg(help="A name from `fogline list`, or a TOML file (default: a learned policy's own, or else duel).")
]
Seat = Annotated[
    str | None,
    arg(help="The one team that the policy plays, or all (default: a run's own where the sides differ, or else all)."),
]
Maps = Annotated[str | None, arg(help="fixed (the scenario's own), train, test, or mixed: half fixed, half train.")]
Kits = Annotated[str | None, arg(help="fixed (the scenario's own), generated ones: train or test, or mixed.")]
Vision = Annotated[
    str | None, arg(help="fog, full (no fog) or private (each unit's own sight). A learned policy brings its own.")
]
Backend = Annotated[str | None, arg(help="numba (the default) or numpy. The result is the same.")]
Threads = Annotated[int | None, arg(help="Threads of the numba back end.")]
OracleFile = Annotated[Path | None, arg(help="An oracle file to add all players' Actions to; made if missing.")]
Json = Annotated[bool, FlagCreatePairsOff, arg(help="Print the result as JSON.")]


def recording_to(path: Path | None) -> "AbstractContextManager[OracleRecorder | None]":
    """A recorder that saves to that oracle file when the block ends, or None without a file."""
    if path is None:
        return nullcontext()
    from fogline.baselines.phantom import recording

    return recording(path)
