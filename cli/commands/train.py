"""`fogline train`: train a policy."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import tyro

from fogline.cli.options import Mods, Radio, Vision

_NO_SETTINGS = ("scenario", "out", "resume", "policy", "games", "json")


@dataclass(frozen=True, kw_only=True)
class Args:
    """Train a policy. The run's folder is itself a policy, as in `fogline eval DIR utility`.

    Ctrl-C saves, and --resume goes on with the run's own settings.
    A pair for --vision or --radio is (learner, opponent).
    These are the settings that most runs need. --help-all lists all those of an --algo.

    Example: fogline train skirmish --minutes 15 --out runs/first
    """

    scenario: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="SCENARIO[,SCENARIO...]")]
    """Names from `fogline list`, or TOML files. One policy learns them all."""
    out: Path | None = None
    """The run's folder. By default a new one under runs/."""
    resume: Annotated[bool, tyro.conf.FlagCreatePairsOff] = False
    """Go on with the run in --out."""
    minutes: float | None = None
    """Train for this long in all. Without a budget, it is 3."""
    steps: int | None = None
    """Train for this many agent-steps instead. The same command then gives the same weights."""
    opponent: str | None = None
    """One policy to train against. By default a league: mostly self-play, with past selves and scripts."""
    init: str | None = None
    """Start from this run folder, checkpoint or champion."""
    preset: str | None = None
    """self-play, versus, cold-start, fine-tune or best-response. By default it suits --opponent and --init."""
    algo: str | None = None
    """ppo (the default), ippo, mappo, vdn, qmix, sb3, or module:Class."""
    network: str | None = None
    """skill (the default), team, entity, mlp, or module:Class."""
    allies: tuple[str, ...] | None = None
    """Policies that play the rest of the learner's team."""
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()
    seed: int | None = None
    """Seeds the weights, the games and every draw."""
    device: str | None = None
    """Where updates run: auto (the default), cpu, cuda, cuda:N or mps."""


def all_args(command: type, words: Sequence[str]) -> type:
    """`command` with an option for each further setting of the algorithm. One that is not given is None."""
    from fogline.envs.support.errors import require_extra

    require_extra("train", "torch")
    from fogline.training.trainer.own_code import ALGORITHMS, OwnCode, shipped_algorithm

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--algo", nargs="?")
    code, names = OwnCode.given({"algo": parser.parse_known_args(words)[0].algo})
    kinds = [code.algorithm(names.get("algo", "ppo").lower()).Settings]
    if "--help-all" not in words:  # A resumed run may be of any, and `train` says why it refuses a setting.
        kinds += [shipped_algorithm(name).Settings for name in ALGORITHMS]

    options: dict[str, Any] = {}
    for kind in kinds:
        hints, texts = get_type_hints(kind), kind.descriptions()
        for setting in (each for each in fields(kind) if not hasattr(command, each.name)):
            hint = "" if setting.default in (None, ()) else f"(default: {setting.default})"
            described = tyro.conf.arg(help=texts.get(setting.name, ""), help_behavior_hint=hint)
            option = bool if hints[setting.name] is bool and not setting.default else hints[setting.name] | None
            # What differs from its default counts as given, so a flag's is the opposite of the one that was typed.
            switched_off = f"--no-{setting.name}".replace("_", "-") in (word.replace("_", "-") for word in words)
            default = field(default=switched_off if option is bool else None)
            options.setdefault(setting.name, (setting.name, Annotated[option, described], default))
    return make_dataclass(
        "Args", options.values(), bases=(command,), namespace={"__doc__": command.__doc__}, frozen=True, kw_only=True
    )


def given_settings(args: Args) -> dict[str, Any]:
    settings = (each for each in fields(args) if each.name not in _NO_SETTINGS)
    return {each.name: value for each in settings if (value := getattr(args, each.name)) is not each.default}


def run(args: Args) -> None:
    from fogline.training import train

    train(args.scenario, out=args.out, resume=args.resume, **given_settings(args))
