"""Timing a call."""

import time
from collections.abc import Callable


def measure_seconds(
    work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The least of `repeats` timings."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def measure_cpu_seconds(work: Callable[[], object]) -> float:
    """Of this thread alone."""
    return measure_seconds(work, clock=time.thread_time)
