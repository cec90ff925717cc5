"""Ctrl-C. Python cannot interrupt a kernel, so the process ends without waiting for one.

That is safe, because every write is a transaction.
"""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

GRACE_SECONDS = 1.2
EXIT_STATUS = 130
STANDARD_ERROR = 2

_interrupt_message = ""
_exiting = threading.Lock()


def set_interrupt_message(message: str) -> None:
    global _interrupt_message
    _interrupt_message = message


@contextmanager
def handle_interrupts() -> Iterator[None]:
    """The block gets a moment to save its work, and then the process ends."""
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    interrupted = threading.Event()

    def watch() -> None:
        with listener:
            while signals := listener.recv(16):
                if signal.SIGINT in signals:
                    interrupted.set()
                    time.sleep(GRACE_SECONDS)
                    _terminate_process()

    # The signal itself writes to this socket, even while the main thread is in a kernel.
    signal.set_wakeup_fd(alarm.fileno())
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(-1)
        alarm.close()
        while watcher.is_alive() and not interrupted.is_set():
            watcher.join(0.01)
        if interrupted.is_set():
            _terminate_process()


def _terminate_process() -> NoReturn:
    _exiting.acquire()
    with suppress(OSError):
        os.write(STANDARD_ERROR, f"\nInterrupted. {_interrupt_message}".rstrip().encode() + b"\n")
    os._exit(EXIT_STATUS)
