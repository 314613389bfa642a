"""`fogline train`: train a policy."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import tyro

from fogline.training.config import TrainConfig


@dataclass(frozen=True, kw_only=True)
class Args(TrainConfig):
    """Train a policy. The run's folder is itself a policy, as in `fogline eval DIR utility`.

    Ctrl-C saves, and --resume goes on with the run's own settings.

    Example: fogline train skirmish --minutes 15 --out runs/first
    """

    scenario: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="SCENARIO[,SCENARIO...]")]
    """Names from `fogline list`, or TOML files. One policy learns them all."""
    out: Path | None = None
    """The run's folder (default: a new one under runs/)."""
    resume: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Go on with the run in --out."""


def given_settings(args: TrainConfig, words: Sequence[str]) -> dict[str, Any]:
    """The training settings that the user gave, so that a resumed run keeps the others."""
    options = (word[2:].partition("=")[0].replace("-", "_") for word in words if word.startswith("--"))
    typed = {option.removeprefix("no_") for option in options}
    return {
        field.name: getattr(args, field.name)
        for field in fields(TrainConfig)
        if field.name in typed or getattr(args, field.name) != field.default
    }


def run(args: Args, words: Sequence[str] = ()) -> None:
    from fogline.training import train

    train(args.scenario, out=args.out, resume=args.resume, **given_settings(args, words))
