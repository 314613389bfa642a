"""The options that several commands share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import FlagCreatePairsOff, UseAppendAction, arg
from tyro.constructors import PrimitiveConstructorSpec

from fogline.cli.by_team import parse_radio, parse_vision

if TYPE_CHECKING:
    from fogline.baselines.phantom import OracleRecorder


def _read_by(parse: Callable[[str], Any], metavar: str) -> PrimitiveConstructorSpec[Any]:
    """For an option of one word, which the command gets as `parse` reads it."""
    return PrimitiveConstructorSpec(
        nargs=1,
        metavar=metavar,
        instance_from_str=lambda words: parse(words[0]),
        is_instance=lambda _: True,
        str_from_instance=lambda value: [str(value)],
    )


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
    Any,
    _read_by(parse_vision, "VISION"),
    arg(
        help="fog, full (no fog) or private (each unit's own sight); a pair, as in fog,private; or by team, as in "
        "red=private. A learned policy brings its own."
    ),
]
Radio = Annotated[
    Any,
    _read_by(parse_radio, "RADIO"),
    arg(
        help="on, off or a number of symbols, then any of range=, delay= and loss=, as in 8,delay=2; a pair, as in "
        "on,off; or by team, as in red=8,blue=off. A learned policy brings its own."
    ),
]
Mods = Annotated[  # Its default is (), and a command gets it as `parse_mods` reads it.
    tuple[str, ...],
    UseAppendAction,
    arg(
        name="mod",
        metavar="MODULE:CLASS",
        help="A mod to add, or the code of one that the game names. With off, a learned policy brings none.",
    ),
]
Backend = Annotated[str | None, arg(help="numba (the default) or numpy. The result is the same.")]
Threads = Annotated[int | None, arg(help="Threads of the numba back end.")]
OracleFile = Annotated[Path | None, arg(help="An oracle file to add all players' Actions to; made if missing.")]
Json = Annotated[bool, FlagCreatePairsOff, arg(help="Print the result as JSON.")]


def parse_mods(words: tuple[str, ...]) -> list[str] | None:
    """What `mods=` takes for the words of --mod."""
    return [] if words == ("off",) else list(words) or None


def mod_flags(mods: Sequence[str] | None) -> list[str]:
    """The reverse."""
    return [] if mods is None else [word for mod in mods or ("off",) for word in ("--mod", mod)]


def recording_to(path: Path | None) -> "AbstractContextManager[OracleRecorder | None]":
    """A recorder that saves to that oracle file when the block ends, or None without a file."""
    if path is None:
        return nullcontext()
    from fogline.baselines.phantom import recording

    return recording(path)
