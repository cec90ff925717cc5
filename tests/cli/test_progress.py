import sys

import numpy as np
import pytest

from microsql.cli.progress import (
    MAX_LOG_INTERVAL_SECONDS,
    UNITS,
    ProgressEstimator,
    show_progress_bar,
)


def test_time_left_counts_only_the_progress_since_resuming():
    now = 100
    pace = ProgressEstimator(work_clock=lambda: now)
    assert pace.format_time_left(0.4) == ""
    now += 60
    assert pace.format_time_left(0.5) == ""
    now += 60
    assert pace.format_time_left(0.6) == "about 4 minutes left"


@pytest.mark.parametrize(("warm_up", "n_workers"), [(0, 1), (60, 1), (0, 64), (60, 64)])
def test_estimate_is_accurate_after_slow_start_or_with_many_workers(warm_up, n_workers):
    """Each worker computes 100 tasks of about five seconds."""
    ends = warm_up + np.random.default_rng(0).uniform(4, 6, (n_workers, 100)).cumsum(axis=1)
    now = 0
    pace = ProgressEstimator(work_clock=lambda: now)
    ratios = []
    for now in range(300):
        if left := pace.format_time_left((ends < now).mean()):
            _, number, unit, _ = left.split()
            ratios.append(int(number) * UNITS.get(unit, 1) / (ends.max() - now))
    assert 0.4 < min(ratios) <= max(ratios) < 2.5


def test_progress_is_logged_at_bounded_intervals():
    now = 0
    pace = ProgressEstimator(lambda: now, lambda: now)
    lines = {}
    for now in range(3600):
        if line := pace.format_log_line(now / 3600):
            lines[now] = line
    assert lines[15] == "0% done, about 60 minutes left"
    assert 3600 / MAX_LOG_INTERVAL_SECONDS <= len(lines) <= 25


def test_bars_title_is_text_and_not_markup(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with show_progress_bar("[/bold]{x}\x1b[2J") as progress:
        progress(0.5)
    assert "[/bold]{x}\\x1b[2J" in capsys.readouterr().err
