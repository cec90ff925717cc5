"""A clock that excludes compilation time, for progress estimates. It does not import numba."""

import time


class PausingClock:
    """Monotonic seconds, excluding pauses. Pauses can nest."""

    def __init__(self) -> None:
        self._pauses = 0
        self._paused_at = self._skipped = 0.0

    def __call__(self) -> float:
        return (self._paused_at if self._pauses else time.monotonic()) - self._skipped

    def pause(self) -> None:
        if not self._pauses:
            self._paused_at = time.monotonic()
        self._pauses += 1

    def resume(self) -> None:
        if self._pauses == 1:
            self._skipped += time.monotonic() - self._paused_at
        self._pauses -= 1


working_clock = PausingClock()
"""Paused while kernels compile, which would make a run look hundreds of times longer."""
