"""`fogline eval`: one policy against another."""

import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

from fogline.cli.by_team import parse_radio, parse_vision
from fogline.cli.options import (
    Backend,
    Json,
    Kits,
    Maps,
    Mods,
    OracleFile,
    OwnScenario,
    Radio,
    Seat,
    Threads,
    Vision,
    mod_flags,
    recording_to,
)

if TYPE_CHECKING:
    from fogline.training import Evaluation


@dataclass
class Args:
    """Score policy A against policy B, with a 95% interval.

    Every seed is played from both sides. A policy is a name from `fogline list`, a checkpoint, a training folder,
    or module:factory.

    Example: fogline eval goap utility --scenario control --games 1000
    """

    a: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="A")]
    """The policy that is scored."""
    b: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="B")]
    """Its opponent."""
    scenario: OwnScenario = None
    games: int = 1000
    """How many games to play; an odd number is rounded up."""
    seed: int = 0
    """Picks the games."""
    swap_sides: bool = True
    """Play every seed from both sides. Without it, A keeps the first side."""
    seat: Seat = None
    allies: tuple[str, ...] | None = None
    """Policies that play the rest of the scored policy's team. Several take the seeds in turn."""
    learners: int | None = None
    """With --allies: how many units of its team the scored policy plays (default: 1)."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    backend: Backend = None
    threads: Threads = None
    oracle: OracleFile = None
    json: Json = False


def run(args: Args) -> None:
    from rich.console import Console

    from fogline.training import evaluate

    options = {name: value for name, value in vars(args).items() if name not in ("a", "b", "oracle", "json")}
    with recording_to(args.oracle) as recorder:
        result = evaluate(args.a, args.b, **options, progress=True, on_arena=recorder.attach if recorder else None)
    if args.json:
        print(result.to_json())
    else:
        Console().print(result)
        if result.scores.min() < 0.5:
            words = _watch_arguments(args, result)
            print(f"To watch a game that {args.a} lost: {shlex.join(['fogline', 'watch', *words])}")


def _watch_arguments(args: Args, result: "Evaluation") -> list[str]:
    """The policies and seeds, which also show the players' reasons, if they repeat the game; else a replay file."""
    import numpy as np

    from fogline.envs import InputError, record
    from fogline.envs.policies.trained_on import scenario_for_specs
    from fogline.envs.scenario.by_team import is_pair
    from fogline.envs.scenario.option_text import option_text
    from fogline.training.evaluation.worst_game import worst_game

    replay = worst_game(result, args.backend)
    policies = [args.a if is_first else args.b for is_first in result.seats[result.scores.argmin()]]
    options = {"scenario": args.scenario, "maps": args.maps, "kits": args.kits}
    for name in ("vision", "radio"):  # A pair becomes the table of this game's seats.
        if getattr(args, name) is not None or is_pair(getattr(result, name)):
            options[name] = option_text(getattr(replay.scenario, name))
    with suppress(InputError, ValueError):
        vision = parse_vision(text) if (text := options.get("vision")) else None
        radio = parse_radio(text) if (text := options.get("radio")) else None
        game = scenario_for_specs(policies, args.scenario, args.maps, vision, args.kits, radio=radio, mods=args.mods)
        again = record(*policies, scenario=game, seed=replay.seed, policy_seed=args.seed, backend=args.backend)
        if not result.allies and game == replay.scenario and np.array_equal(again.actions, replay.actions):
            flags = [word for name, value in options.items() if value for word in (f"--{name}", value)]
            flags += mod_flags(args.mods)
            flags += ["--seed", str(replay.seed), *(["--policy-seed", str(args.seed)] if args.seed else [])]
            return policies + flags
    path = Path(tempfile.mkdtemp(prefix="fogline-")) / "lost.fogreplay"
    replay.save(path)
    return [str(path)]
