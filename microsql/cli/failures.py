"""Errors that are the machine's or the user's, and so get a message and no traceback."""

import errno
import re

from microsql.errors import DataError, MicrosqlError

DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Under a cap, whatever asks next fails in its own way: a thread, a library being loaded, polars.
OUT_OF_MEMORY_PATTERN = re.compile(
    r"out of memory|bad_alloc|(cannot|could not|failed to|unable to) (allocate|map segment)"
    r"|(can't start new|spawn( worker)?) thread|Resource temporarily unavailable",
    re.IGNORECASE,
)
RESUME_MESSAGE = "Nothing that was stored is lost"


def explain_error(error: BaseException) -> str | None:
    """The message for a user or resource error; None for a bug, which keeps its traceback."""
    cause = error.__cause__ or error.__context__
    # A DataError may be caused by a full disk or memory, and not by the file.
    if isinstance(error, DataError) and cause and (message := _describe_resource_error(cause)):
        return message
    return str(error) if isinstance(error, MicrosqlError) else _describe_resource_error(error)


def _describe_resource_error(error: BaseException) -> str | None:
    detail = f"\n({str(error).strip().splitlines()[-1]})" if str(error).strip() else ""
    if isinstance(error, OSError) and error.errno in DISK_FULL_ERRNOS:
        return (
            f"A disk is full. {RESUME_MESSAGE}: free some space, also in the temporary directory, "
            f"and repeat the command.{detail}"
        )
    if isinstance(error, MemoryError) or OUT_OF_MEMORY_PATTERN.search(str(error)):
        return (
            f"There is not enough memory. {RESUME_MESSAGE}: repeat the command with more.{detail}"
        )
    cause = error.__cause__ or error.__context__
    return _describe_resource_error(cause) if cause else None
