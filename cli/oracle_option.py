"""The `--oracle FILE` option that several commands share."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fogline.baselines.phantom import OracleRecorder


def recording_to(path: Path | None) -> "AbstractContextManager[OracleRecorder | None]":
    """A recorder that saves to that oracle file when the block ends, or None without a file."""
    if path is None:
        return nullcontext()
    from fogline.baselines.phantom import recording

    return recording(path)
