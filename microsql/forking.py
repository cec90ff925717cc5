"""A forked process lacks the threads that polars started in its parent, and would wait for ever."""

import os

from microsql.errors import MicrosqlError

_owner_pid: int | None = None


def require_original_process() -> None:
    """Raise if this process was forked after the first call in its parent."""
    global _owner_pid
    _owner_pid = _owner_pid or os.getpid()
    if _owner_pid != os.getpid():
        raise MicrosqlError(
            "This process was forked from one that had used microsql, and it would hang. Start "
            'processes with multiprocessing.get_context("spawn"), as in '
            'multiprocessing.get_context("spawn").Pool(), or use threads.'
        )


def require_original_process_for_frames(*inputs: object) -> None:
    """For what needs polars only to read its input."""
    if any(type(value).__module__.startswith("polars.") for value in inputs):
        require_original_process()
