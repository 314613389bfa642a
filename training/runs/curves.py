"""A run's curves: the picture, and the TensorBoard log."""

import socket
import time
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHADES: list[dict[str, Any]] = [
    {"color": grey, "linestyle": dashes} for dashes in ("-", "--", ":") for grey in ("0.7", "0.4")
]


def learning_curve(history: "pd.DataFrame", evaluations: "pd.DataFrame", title: str) -> "Figure":
    """Score against agent-steps: in the training games, and in each evaluation with its 95% interval."""
    from fogline.envs.plots.figure import InlineFigure

    figure = InlineFigure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    # Runs of format 4 and before have only the score against all their opponents together.
    columns = [name for name in history.columns if name.startswith("score/")] or ["score"]
    for column, shade in zip(columns, cycle(_SHADES) if len(history) else (), strict=False):
        rows = history[history[column].notna()]
        window, games = max(1, len(rows) // 60), rows.games.astype(float)
        points = (rows[column].astype(float) * games).rolling(window, min_periods=1).sum()
        label = _legend(" against ".join(["training games", *column.split("/", 1)[1:]]))
        axes.plot(
            rows.steps / 1e6, points / games.rolling(window, min_periods=1).sum(), linewidth=1, label=label, **shade
        )
    keys = [key for key in ("opponent", "scenario") if key in evaluations]
    for names, rows in evaluations.groupby(keys, sort=False):
        label = _legend(f"evaluation against {' in '.join(map(str, names))}")
        (line,) = axes.plot(rows.steps / 1e6, rows.score, marker="o", markersize=4, label=label)
        axes.fill_between(rows.steps / 1e6, rows.low, rows.high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="million agent-steps", ylabel="score", ylim=(-0.02, 1.02))
    axes.set_xlim(left=0)
    axes.grid(alpha=0.25)
    if axes.lines:
        axes.legend(loc="best", frameon=False, fontsize="x-small" if len(axes.lines) > 5 else None)
    return figure


def _legend(text: str) -> str:
    """Short enough to fit, even with a long path in it."""
    from fogline.envs.plots.figure import literal

    return literal(text if len(text) <= 60 else f"{text[:24]}…{text[-35:]}")


class ScalarLog:
    """A TensorBoard event file. Unlike SummaryWriter it has no thread, so a full disk is an error in the caller."""

    def __init__(self, folder: Path, first_step: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.record_writer import RecordWriter

        folder.mkdir(exist_ok=True)
        self._file = (folder / f"events.out.tfevents.{time.time():.6f}.{socket.gethostname()}").open("ab", buffering=0)
        self._records = RecordWriter(self._file)
        self._records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        # This tells TensorBoard to drop what a killed run logged after its last save.
        start = Event(wall_time=time.time(), step=first_step, session_log=SessionLog(status=SessionLog.START))
        self._records.write(start.SerializeToString())

    def write(self, step: int, scalars: Mapping[str, object]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary

        numbers = {tag: value for tag, value in scalars.items() if isinstance(value, int | float)}
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in numbers.items()]
        self._records.write(Event(wall_time=time.time(), step=step, summary=Summary(value=values)).SerializeToString())

    def close(self) -> None:
        self._file.close()
