"""The user's own DuckDB connections, in the process that calls us.

POSIX drops all of a process's locks on a file when any of its handles is closed. Opening and
closing the warehouse would therefore let another writer in under such a connection.
"""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

HANDLES = Path("/dev/fd")


def list_open_handles(path: Path) -> list[int]:
    """None on Windows, where a lock belongs to its handle."""
    handles = []
    with suppress(OSError):
        target_status = path.stat()
        for handle in [int(entry.name) for entry in HANDLES.iterdir()]:
            with suppress(OSError):
                if os.path.samestat(os.fstat(handle), target_status):
                    handles.append(handle)
    return handles


def can_share(path: Path, *, read_only: bool) -> bool:
    """Whether we may open the file too: only readers can share it."""
    modes = [
        fcntl.fcntl(handle, fcntl.F_GETFL) & os.O_ACCMODE for handle in list_open_handles(path)
    ]
    return all(read_only and mode == os.O_RDONLY for mode in modes)


def keep_readers_locks(path: Path) -> None:
    """On Linux, tie each lock to its handle, so that it lasts. Elsewhere, take it again."""
    for handle in list_open_handles(path):
        with suppress(OSError):
            if sys.platform == "linux":
                whole_file = struct.pack("hhqqi4x", fcntl.F_RDLCK, os.SEEK_SET, 0, 0, 0)
                fcntl.fcntl(handle, fcntl.F_OFD_SETLK, whole_file)
            else:
                fcntl.lockf(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
