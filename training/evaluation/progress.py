"""A progress bar that counts games."""

from contextlib import ExitStack

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


class GameBar(ExitStack):
    """Draws on standard error, so that standard output holds only results, until its `with` block ends."""

    def __init__(self, shown: bool, total: int, title: str) -> None:
        super().__init__()
        console = Console(stderr=True, quiet=not shown)
        self.display = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and (console.is_terminal or console.is_jupyter)),
        )
        self._task = self.display.add_task(title, total=total)
        if not self.display.disable:
            self.enter_context(self.display)

    def advance(self, games: int) -> None:
        self.display.advance(self._task, games)

    def move_to(self, games: int) -> None:
        self.display.update(self._task, completed=games)

    def say(self, line: str) -> None:
        """Print a line that stays, also where no bar can be drawn."""
        self.display.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)
