"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BEFORE_BAR = 0.5
SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. Quick jobs show nothing."""
    display = _Bar(label, total) if sys.stderr.isatty() else _Lines(label, total)
    try:
        yield display.update
    finally:
        display.close()


class _Lines:
    def __init__(self, label: str, total: float) -> None:
        self.label, self.total = label, max(total, 1)
        self.started = time.monotonic()
        self.due = SECONDS_BETWEEN_LINES

    def update(self, done: float) -> None:
        elapsed = time.monotonic() - self.started
        if elapsed >= self.due:
            # Lines thin out, so that a job of days leaves a short log.
            self.due = elapsed + max(SECONDS_BETWEEN_LINES, elapsed / 10)
            print(f"{self.label}: {done / self.total:.0%} after {elapsed:.0f} s", file=sys.stderr)

    def close(self) -> None:
        pass


class _Bar:
    def __init__(self, label: str, total: float) -> None:
        from rich import console, markup, progress

        self.started = time.monotonic()
        # No refresh thread: workers are forked while the bar is up.
        self.bar = progress.Progress(
            console=console.Console(stderr=True), transient=True, auto_refresh=False
        )
        self.task = self.bar.add_task(markup.escape(label), total=total)
        self.due = SECONDS_BEFORE_BAR

    def update(self, done: float) -> None:
        elapsed = time.monotonic() - self.started
        if elapsed >= self.due:
            self.due = elapsed + 0.1
            self.bar.start()
            self.bar.update(self.task, completed=done, refresh=True)

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
