"""`fogline export`: a learned policy as ONNX."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro


@dataclass
class Args:
    """Write a learned policy as ONNX, with its description and test vectors.

    The model takes any batch size, masks and memory. The file is itself a policy, which plays without torch.

    Example: fogline export champion --out champion.onnx
    """

    policy: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="POLICY")]
    """A champion, a checkpoint, a training folder, or module:Network:PATH."""
    out: Path
    """The .onnx file."""
    scenario: str | None = None
    """Where the file plays by default. It picks among a champion's networks (default: a run's own, or else duel)."""


def run(args: Args) -> None:
    from fogline.training import export

    path = export(**vars(args))
    print(f"Wrote {path}, {path.with_suffix('.onnx.json')} and {path.with_suffix('.vectors.npz')}")
