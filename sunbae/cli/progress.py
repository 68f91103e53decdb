"""Progress bars for a sync, or a line now and then where there is no terminal."""

import time
from threading import Lock

from rich import progress as rich
from rich.console import Console

from ingest.source import Progress
from sunbae.cli.terminal import note, printable

# Without a terminal, how often each source's progress is printed.
_SECONDS_BETWEEN_LINES = 15


class ProgressBars:
    """One progress bar for each source, on standard error. Safe to share between threads."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bars = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.MofNCompleteColumn(),
            rich.TextColumn("{task.fields[label]}", markup=False),
            rich.TimeRemainingColumn(elapsed_when_finished=True),
            console=console,
            redirect_stdout=False,
            speed_estimate_period=300,
        )
        self._is_terminal = console.is_terminal
        self._tasks: dict[str, rich.TaskID] = {}
        self._last_line_time: dict[str, float] = {}
        self._lock = Lock()

    def advance(self, name: str, progress: Progress) -> None:
        label = printable(progress.label)
        with self._lock:
            now = time.monotonic()
            if name not in self._tasks:
                self._tasks[name] = self._bars.add_task(name, total=None, label=label)
                self._last_line_time[name] = now
            self._bars.update(
                self._tasks[name], completed=progress.done, total=progress.total, label=label
            )
            if not self._is_terminal and now - self._last_line_time[name] >= _SECONDS_BETWEEN_LINES:
                self._last_line_time[name] = now
                note(f"{name}: {progress.done} of {progress.total or '?'} {label}")

    def __enter__(self) -> "ProgressBars":
        if self._is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_terminal:
            self._bars.stop()
