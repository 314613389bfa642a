"""What a run prints: its preset, its progress, and its gauntlet at the end."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fogline.envs import Policy, Scenario, load_scenario
from fogline.envs.policies.trained_on import stated
from fogline.training.evaluation.gauntlet import gauntlet
from fogline.training.runs.folder import Run
from fogline.training.settings.schema import Settings

if TYPE_CHECKING:
    from fogline.training.trainer.evaluator import Score

_MAPS = {
    "fixed": "the scenario's own map",
    "mixed": "its training maps, half of them generated",
    "train": "its generated training maps",
    "test": "the test maps, which it trained on",
}


def print_start(settings: Settings, folder: Path, resumed: bool) -> None:
    preset = f"the preset {settings.preset}" if settings.preset else "its own settings"
    teacher = "".join(f", with {name} as its teacher" for name in settings.policies()["imitate"])
    print(f"{'Resuming' if resumed else 'Training'} {settings.algo} in {folder} by {preset}{teacher}.", flush=True)


def print_ending(run: Run, scenarios: Sequence[Scenario], scores: Sequence["Score"], allies: list[Policy]) -> None:
    """Its scores by opponent, and its gauntlet in each scenario: with `test` maps or kits, if it trained on such."""
    print(f"Trained for {run.steps:,} agent-steps in {run.seconds:.0f} seconds.")
    for label, opponent, result in scores:
        where = (f" as {result.seat}" if result.seat else "") + (f" in {label}" if label else "")
        figure = f"{result.score:.3f} (95%: {result.low:.3f} to {result.high:.3f})"
        print(f"Score against {opponent}{where}: {figure} on {_MAPS[result.maps]}")
    print(f"The policy is {run.path}", flush=True)
    settings = run.config["settings"]
    options = {name: settings[name] for name in ("seed", "backend", "threads", "learners")}
    for scenario in dict.fromkeys(map(stated, scenarios)) if settings["gauntlet_games"] else ():
        unseen = scenario if scenario.maps == "fixed" else load_scenario(scenario, maps="test")
        unseen = unseen if scenario.kit_pool == "fixed" else load_scenario(unseen, kits="test")
        print(f"\n{gauntlet(run, unseen, settings['gauntlet_games'], allies=allies or None, **options)}", flush=True)


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callable[[float, dict[str, Any]], None]]:
    """A bar on a terminal, and elsewhere a line for each tenth of the budget."""
    console = Console(stderr=True)
    live = shown and console.is_terminal
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(text, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), console=console, disable=not live)
    task = bar.add_task(title, total=1)
    tenths, games, points = 0, 0.0, 0.0

    def report(spent: float, row: dict[str, Any]) -> None:
        nonlocal tenths, games, points
        games, points = 0.8 * games + row["games"], 0.8 * points + row["games"] * (row["score"] or 0)
        line = f"{title}  {row['steps']:,} steps  {row['steps'] / row['seconds']:,.0f}/s"
        line += f"  score {points / games:.2f}" if games else ""
        bar.update(task, completed=spent, description=line)
        if shown and not live and int(spent * 10) > tenths:
            tenths = int(spent * 10)
            print(f"{min(spent, 1):4.0%}  {line}", file=sys.stderr, flush=True)

    with bar if live else nullcontext():
        yield report
