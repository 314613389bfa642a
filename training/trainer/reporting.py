"""What a run prints: its progress, and its gauntlet at the end."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fogline.envs.scenario import load_scenario
from fogline.training.evaluation.gauntlet import gauntlet
from fogline.training.runs.folder import Run, stored_scenarios


def print_ending(run: Run) -> None:
    """Its last evaluation, and its gauntlet in each scenario: on `test` maps, if it trained on generated ones."""
    print(f"Trained for {run.steps:,} agent-steps in {run.seconds:.0f} seconds.")
    evaluations = run.evaluations
    for row in evaluations[evaluations.steps == run.steps].itertuples():
        where = f" in {row.scenario}" if "scenario" in evaluations else ""
        print(f"Score against {row.opponent}{where}: {row.score:.3f} (95%: {row.low:.3f} to {row.high:.3f})")
    print(f"The policy is {run.path}", flush=True)
    config = run.config
    settings = config["settings"]
    options = {name: settings[name] for name in ("seed", "backend", "threads")}
    for scenario in dict.fromkeys(stored_scenarios(config)) if settings["gauntlet_games"] else ():
        unseen = scenario if scenario.maps == "fixed" else load_scenario(scenario, maps="test")
        print(f"\n{gauntlet(run, unseen, settings['gauntlet_games'], **options)}", flush=True)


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
