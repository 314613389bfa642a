"""`fogline oracle`: teach an oracle file, or look into one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro


@dataclass
class Args:
    """Add replays to an oracle file, or show its commonest sequences.

    An oracle holds how often each Action followed each two others. The policy oracle:FILE plays by it.

    Example: fogline oracle learn replays --out playtests.json

    Example: fogline oracle show playtests.json
    """

    verb: Annotated[tyro.conf.Positional[Literal["learn", "show"]], tyro.conf.arg(metavar="learn|show")]
    """What to do."""
    files: Annotated[tyro.conf.Positional[tuple[Path, ...]], tyro.conf.arg(metavar="REPLAY... | FILE")]
    """For learn, replay files or folders of them. For show, the oracle file."""
    out: Path | None = None
    """For learn: the oracle file to add to. It is made if it is missing."""
    player: str | None = None
    """For learn: only this character (red_0), team (red) or player (goap, you)."""
    top: int = 20
    """For show: how many sequences."""


def run(args: Args) -> None:
    from fogline.baselines.phantom import ActionOracle, recording
    from fogline.envs.support.errors import InputError

    if args.verb == "learn":
        if args.out is None or not args.files:
            raise InputError("usage: fogline oracle learn REPLAY... --out FILE")
        with recording(args.out) as recorder:
            recorder.learn(args.files, args.player)
        print(f"added {recorder.recorded} sequences to {args.out}, which holds {len(recorder.oracle)} different ones")
        return
    if len(args.files) != 1 or args.out or args.player:
        raise InputError("usage: fogline oracle show FILE [--top N]")
    oracle = ActionOracle.load(args.files[0])
    commonest = oracle.commonest(args.top)
    print(f"the commonest {len(commonest)} of {len(oracle)} sequences\n{'weight':>10}  sequence")
    for triple, weight in commonest:
        print(f"{weight:>10}  {' > '.join(key if key.isprintable() else repr(key) for key in triple)}")
