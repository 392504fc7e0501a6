"""A progress bar on standard error. Where that is not a terminal, a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

LINE_SECONDS = 30

Report = Callable[[float, str], None]


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Report]:
    """Gives a function to call with the share that is done, and a note."""
    console, started = Console(stderr=True), time.monotonic()
    last_line = started
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not (shown and console.is_terminal)
    ) as bar:
        task = bar.add_task("", total=1)

        def report(done: float, note: str) -> None:
            nonlocal last_line
            now, done = time.monotonic(), min(max(done, 1e-6), 1)
            minutes, seconds = divmod(round((now - started) * (1 - done) / done), 60)
            note = f"{minutes}:{seconds:02d} left  {note}"
            bar.update(task, completed=done, description=note)
            if shown and not console.is_terminal and now - last_line > LINE_SECONDS:
                console.out(f"{title} {done:.0%}  {note}")
                last_line = now

        yield report
