"""Find the command, parse its arguments, run it, and turn bad input into exit status 2."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from fogline.cli import commands

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141
_OVERVIEW = """usage: fogline COMMAND [ARGUMENTS]

Team-versus-team reinforcement learning under fog of war.

commands:
{commands}

`fogline COMMAND --help` gives its arguments and an example. `fogline --version` gives the version."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `fogline` command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A user's names may have letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("fogline: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `| head` does. Python flushes once more at exit, so give it somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    return status


def _dispatch(words: list[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if words[0] == "--version":
        from importlib.metadata import version

        print(f"fogline {version('fogline')}")
        return 0
    name, *rest = words
    if name not in command_names():
        return _refuse(f"unknown command {name!r}; choose from: {', '.join(command_names())}")

    # For "module:factory" policies. Last, so that a user's file cannot shadow a library.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    command = _load(name)
    if {"-h", "--help"} & set(rest):  # Before anything heavy is imported.
        return _parsed(command.Args, name, rest)

    from fogline.cli.options import parse_mods
    from fogline.envs.support.errors import InputError
    from fogline.envs.support.files import user_path
    from fogline.training import TrainingError

    try:
        # A command may have further options, which depend on the words.
        args = _parsed(getattr(command, "all_args", lambda kind, _: kind)(command.Args, rest), name, rest)
        if isinstance(args, int):
            return args
        # A shell leaves the ~ of --out=~/results alone.
        vars(args).update({key: user_path(value) for key, value in vars(args).items() if isinstance(value, Path)})
        if hasattr(args, "mods"):
            vars(args)["mods"] = parse_mods(args.mods)
        command.run(args)
    except BrokenPipeError:
        raise
    except TrainingError as error:
        sys.exit(f"fogline: {error}")
    except (InputError, OSError) as error:
        if os.environ.get("FOGLINE_TRACEBACK"):
            raise
        return _refuse(str(error))
    return 0


def _parsed(kind: type, name: str, words: list[str]) -> Any:
    """The command's arguments, or an exit status once the help or an error has been printed."""
    import tyro

    words = ["--help" if word == "--help-all" else word for word in words]
    try:
        return tyro.cli(kind, prog=f"fogline {name}", args=words, config=(tyro.conf.DisallowNone,))
    except SystemExit as stop:
        return BAD_INPUT if stop.code else 0


def _refuse(cause: str) -> int:
    print(f"fogline: {cause}", file=sys.stderr)
    return BAD_INPUT


def command_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(commands.__path__) if not module.name.startswith("_"))


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{commands.__name__}.{name}")


def _overview() -> str:
    lines = [f"  {name:<12}{_load(name).Args.__doc__.strip().splitlines()[0]}" for name in command_names()]
    return _OVERVIEW.format(commands="\n".join(lines))


if __name__ == "__main__":
    sys.exit(main())
