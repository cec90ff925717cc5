"""Showing how far a run is: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from microsql.cli.output import print_note
from microsql.cli.terminal import escape_control_characters
from microsql.kernels.clock import working_clock

MIN_MEASURED_SECONDS = 3
FIRST_LINE_SECONDS = 15
MAX_LOG_INTERVAL_SECONDS = 300
UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60}


def format_duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for unit, size in UNITS.items():
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


class ProgressEstimator:
    """Time left, from the progress since the first result. What came before was warming up."""

    def __init__(
        self,
        clock: Callable[[], float] = time.monotonic,
        work_clock: Callable[[], float] = working_clock,
    ) -> None:
        self._clock, self._work_clock = clock, work_clock
        self._started: float | None = None
        self._marks: list[tuple[float, float]] = []
        """The working time and the fraction at the first report, and at the first result."""
        self._next_line = FIRST_LINE_SECONDS

    def format_time_left(self, fraction: float) -> str:
        now = self._work_clock()
        if not self._marks or (len(self._marks) == 1 and fraction > self._marks[0][1]):
            self._marks.append((now, fraction))
        (start, _), (since, initial_fraction) = self._marks[0], self._marks[-1]
        # Workers that began together end together, which says little until they have gone on.
        if not initial_fraction < fraction < 1 or now - since < max(
            since - start, MIN_MEASURED_SECONDS
        ):
            return ""
        return (
            "about "
            f"{format_duration((now - since) * (1 - fraction) / (fraction - initial_fraction))} "
            "left"
        )

    def format_log_line(self, fraction: float) -> str | None:
        """A line for a log, when one is due. They come less often as the run goes on."""
        left = self.format_time_left(fraction)
        if self._started is None:
            self._started = self._clock()
        elapsed = self._clock() - self._started
        if elapsed < self._next_line:
            return None
        self._next_line = int(
            elapsed + min(elapsed / 2 + FIRST_LINE_SECONDS, MAX_LOG_INTERVAL_SECONDS)
        )
        return ", ".join(filter(None, [f"{fraction:.0%} done", left]))


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields the function that takes the completed fraction."""
    estimator = ProgressEstimator()
    if not sys.stderr.isatty():

        def log_progress(fraction: float) -> None:
            if line := estimator.format_log_line(fraction):
                print_note(f"{title}: {line}.")

        yield log_progress
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        # A forced exit would leave the cursor hidden.
        console.show_cursor(True)
        task = bar.add_task(escape_control_characters(title), total=1.0, left="")
        yield lambda fraction: bar.update(
            task, completed=fraction, left=estimator.format_time_left(fraction)
        )
